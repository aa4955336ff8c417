"""`orchestrate dataset`: the goals to play on a real arm, and the import of what it recorded."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands import tell, write_output
from orchestrator.errors import BadInputError, choose

app = typer.Typer(help="Align a robot from its own recordings.", no_args_is_help=True)

_Robot = Annotated[str, typer.Option(help="A built-in arm or a description file.")]
#: In radians. A servo's lag stays far under it, and another goal or elbow is far over it.
_ASTRAY = 0.15


@app.command()
def goals(
    robot: _Robot,
    count: Annotated[int, typer.Option(min=20, max=50_000, help="Reaches, of about 1 s.")] = 600,
    output: Annotated[Path | None, typer.Option(show_default="standard output")] = None,
) -> None:
    """Write the goal list, as CSV, whose recordings pair with ours."""
    from envs.episodes.fitness import shortcoming
    from envs.robots.placement import place
    from orchestrator.deploy.real_frame import goal_list
    from orchestrator.inputs.roster import resolve_robot
    from orchestrator.runs.export import csv_bytes

    mounted = place(resolve_robot(robot).arm)
    if reason := shortcoming(mounted, {}):
        raise BadInputError(f"{robot} cannot reach the goals: {reason}")
    content = csv_bytes(goal_list(mounted, count))
    if output:
        write_output(output, content)
    else:
        sys.stdout.buffer.write(content)


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="Files in order, or a LeRobot folder.")],
    robot: _Robot,
    output: Annotated[Path, typer.Option(help="The folder to give to --robots afterwards.")],
    units: Annotated[str, typer.Option(help="radians or degrees.")] = "radians",
    rate: Annotated[
        float | None,
        typer.Option(min=2, max=1e5, help="Samples a second, if no column is the time."),
    ] = None,
    count: Annotated[int | None, typer.Option(help="How many goals were played.")] = None,
) -> None:
    """Read reaching recordings: CSV, Parquet, a ROS export, LeRobot, or bare rows of numbers."""
    from envs.robots.placement import place
    from orchestrator.inputs.datasets import dataset_files
    from orchestrator.inputs.recordings.reaches import distance_from_goals, import_recordings
    from orchestrator.inputs.roster import resolve_robot

    degrees = choose("units", units, ["radians", "rad", "degrees", "deg"]).startswith("deg")
    entrant = resolve_robot(robot)
    recording = import_recordings(files, entrant.arm, degrees, rate, count)
    mounted = place(entrant.arm)
    astray = distance_from_goals(recording, mounted)
    contents = dataset_files(entrant.arm, entrant.meshes, recording.scaled(mounted.joint_scale))
    if clash := {file.resolve() for file in files} & {(output / n).resolve() for n in contents}:
        raise BadInputError(f"the import would overwrite its own input, {clash.pop()}")
    for name, content in contents.items():
        write_output(output / name, content)
    seconds = sum(times[-1] for times in recording.times)
    print(
        f"{len(recording.times)} reaches, {seconds:.1f} s, ending {astray:.3f} rad from their goals"
    )
    if astray > _ASTRAY:
        tell(
            "warning: these do not follow `orchestrate dataset goals`, so they will not align with"
            " simulated robots; check the order of the files, the units and the joints' zeros"
        )
