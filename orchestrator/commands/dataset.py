"""`orchestrate dataset`: the goals to play on a real arm, and the import of what it recorded."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.commands import check_output, tell, write_output, write_outputs
from orchestrator.commands.robot import ArgOption, xacro_arguments
from orchestrator.errors import BadInputError, choose

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from orchestrator.inputs.roster import GridRobot
    from pipelines.alignment.recording import Recording

app = typer.Typer(help="Align a robot from its own recordings.", no_args_is_help=True)

_Robot = Annotated[str, typer.Option(help="A built-in arm or a description file.")]
_Setup = Annotated[str, typer.Option(help="thesis, bench or desk.")]
_Freedoms = Annotated[
    str, typer.Option(help="tilt, yaw or both, for tasks that turn the tool.", show_default=False)
]
_Names = Annotated[
    list[str] | None,
    typer.Option(help="The files' names for the joints: JOINT=NAME,... or all names in order."),
]
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", ".xlsx", ".zip", ".hdf5", ".yaml")
#: Free motion that covers less of the workspace than this is unlikely to align.
_LITTLE = 0.1


@app.command()
def goals(
    robot: _Robot,
    count: Annotated[int, typer.Option(min=20, max=50_000, help="Reaches, of about 1 s.")] = 600,
    output: Annotated[Path | None, typer.Option(show_default="standard output")] = None,
    setup: _Setup = "thesis",
    freedoms: _Freedoms = "",
    arg: ArgOption = None,
) -> None:
    """Write the goal list, as CSV, whose recordings pair with ours."""
    from envs.episodes.fitness import unreachable
    from orchestrator.deploy.real_frame import goal_legend, goal_list
    from orchestrator.runs.export import csv_bytes

    if output and (target := check_output(output, (".csv", ".txt"), [robot])).is_file():
        with target.open(encoding="utf-8-sig", errors="replace") as existing:
            if not re.match(r"trajectory,duration_s,x_m,|$", existing.read(100)):
                raise BadInputError(f"cannot write {output}: it exists, and is not a goal list")
    _, mounted = _mount(robot, arg, setup, freedoms)
    if reason := unreachable(mounted):
        raise BadInputError(f"{robot} cannot reach the goals: {reason}")
    content = csv_bytes(goal_list(mounted, count))
    if output:
        write_output(output, content)
    else:
        sys.stdout.buffer.write(content)
    tell(goal_legend(mounted))


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="Files in order, a bag or a LeRobot folder.")],
    robot: _Robot,
    output: Annotated[Path, typer.Option(help="The folder to give to --robots afterwards.")],
    units: Annotated[str, typer.Option(help="radians or degrees.")] = "radians",
    rate: Annotated[
        float | None,
        typer.Option(min=2, max=1e5, help="Samples a second, if no column is the time."),
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="How many goals were played.")] = None,
    topic: Annotated[str | None, typer.Option(help="The ROS topic of the joint states.")] = None,
    columns: _Names = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(help="Reaches or episodes to go without, such as 3,15-17.")
    ] = None,
    free_motion: Annotated[
        bool, typer.Option("--free-motion", help="The logs follow no goal list.")
    ] = False,
    tool_columns: Annotated[
        str | None,
        typer.Option(help="Of free motion: the tool's X,Y,Z, or none.", show_default="looked for"),
    ] = None,
    postures: Annotated[
        Path | None, typer.Option(help="Of free motion: a CSV file of matching postures.")
    ] = None,
    setup: _Setup = "thesis",
    freedoms: _Freedoms = "",
    arg: ArgOption = None,
) -> None:
    """Read recordings: CSV, Parquet, ROS bags and exports, RTDE logs, LeRobot or robomimic."""
    from dataclasses import replace

    import numpy as np

    from orchestrator.inputs.datasets import DATASET_FILES, check_replaceable, dataset_files
    from orchestrator.inputs.recordings.anchors import read_anchors
    from orchestrator.inputs.recordings.free_motion import coverage, import_free_motion
    from orchestrator.inputs.recordings.layout import Layout, parse_aliases
    from orchestrator.inputs.recordings.reaches import import_reaches

    degrees = choose("units", units, ["radians", "rad", "degrees", "deg"]).startswith("deg")
    if not free_motion and (tool_columns or postures):
        raise BadInputError("--tool-columns and --postures go with --free-motion")
    if free_motion and count:
        raise BadInputError("--count is the number of goals, and --free-motion has none")
    left_out, tool = _numbers(leave_out or []), _tool_names(tool_columns)
    if output.suffix.lower() in _FILE_SUFFIXES and not output.is_dir():
        raise BadInputError(
            f"cannot write {output}: a dataset is a folder, not a {output.suffix} file"
        )
    for name in DATASET_FILES:
        check_output(output / name, inputs=[*files, *filter(None, [postures])])
    check_replaceable(output)

    given, mounted = _mount(robot, arg, setup, freedoms)
    layout = Layout(given.arm, degrees, rate, topic, parse_aliases(columns or [], given.arm))
    if free_motion:
        anchors = read_anchors(postures, mounted, layout) if postures else None
        recording = import_free_motion(files, mounted, layout, tool, left_out)
        recording = replace(recording, anchors=anchors)
        covered = coverage(recording, mounted)
        summary = f"episodes, {_seconds(recording)}, covering {covered:.0%} of the workspace"
        summary += ", with the tool's pose" * bool(recording.tools)
        summary += f", with {len(anchors)} matching postures" if anchors is not None else ""
        if covered < _LITTLE:
            _doubt_coverage(covered, output, (output / DATASET_FILES[0]).exists())
    else:
        recording, misses = import_reaches(files, mounted, layout, count, left_out)
        summary = (
            f"reaches, {_seconds(recording)}, ending {np.median(misses):.3f} rad from their goals"
            f" (at worst {misses.max():.3f}, reach {recording.reach_numbers[misses.argmax()]})"
        )
    scaled = recording.scaled(mounted.joint_scale)
    contents = dataset_files(given.arm, given.meshes, scaled, free_motion, mounted.setup)
    write_outputs({output / name: content for name, content in contents.items()})
    print(len(recording.times), summary)


def _mount(
    robot: str, arg: list[str] | None, setup: str, freedoms: str
) -> tuple["GridRobot", "Robot"]:
    """The arm as it was given, and mounted in the set-up."""
    from envs.robots.placement import place
    from envs.workspace import FREEDOMS, SETUPS
    from orchestrator.inputs.roster import resolve_robot

    wanted = [choose("freedom", name, FREEDOMS) for name in _items(freedoms)]
    chosen = SETUPS[choose("set-up", setup, SETUPS)].turning(wanted)
    given = resolve_robot(robot, xacro_arguments(arg))
    return given, place(given.arm, chosen)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _numbers(given: list[str]) -> frozenset[int]:
    numbers: set[int] = set()
    for item in _items(",".join(given)):
        span = re.fullmatch(r"(\d{1,6})(?: *- *(\d{1,6}))?", item)
        if not span or int(span[2] or span[1]) < int(span[1]):
            raise BadInputError(
                f"--leave-out takes numbers and ranges, as in 3,15-17, not {item!r}"
            )
        numbers.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return frozenset(numbers)


def _tool_names(given: str | None) -> list[str] | None:
    if given is None:
        return None
    if given.strip().lower() == "none":
        return []
    if len(names := _items(given)) != 3:
        raise BadInputError(f"--tool-columns takes three names, X,Y,Z, or none, not {given!r}")
    return names


def _seconds(recording: "Recording") -> str:
    return f"{sum(times[-1] for times in recording.times):.1f} s"


def _doubt_coverage(covered: float, output: Path, replacing: bool) -> None:
    doubt = (
        f"the tool points down in only {covered:.0%} of the workspace, so these logs are unlikely"
        " to align; `orchestrate dataset goals` lists where the workspace lies"
    )
    if replacing:
        raise BadInputError(f"{doubt}. The dataset in {output} is kept; give another --output")
    tell(f"warning: {doubt}")
