"""`orchestrate render`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator import commands
from orchestrator.errors import BadInputError


def render(
    location: commands.RunArgument,
    task: commands.TaskOption,
    source: commands.SourceOption,
    output: Annotated[Path | None, typer.Option(help="An .mp4 or .gif file.")] = None,
    target: Annotated[str | None, typer.Option(show_default="every target")] = None,
    episode: Annotated[int, typer.Option(min=0, help="Which evaluation episode.")] = 0,
    failed: Annotated[
        bool, typer.Option("--failed", help="Count only the episodes that fail on some target.")
    ] = False,
    width: Annotated[int, typer.Option(min=128, max=1024, help="Pixels for each robot.")] = 384,
    viewer: Annotated[bool, typer.Option("--viewer", help="Open MuJoCo's viewer instead.")] = False,
    method: commands.MethodOption = None,
    align: commands.AlignOption = None,
    delay: commands.DelayOption = None,
    delay_mode: commands.DelayModeOption = None,
    stage: commands.StageOption = None,
    seed: commands.SeedOption = None,
    grid: commands.PolicyGridOption = None,
    sweep: commands.SweptValueOption = None,
    trust_code: commands.TrustCodeOption = False,
) -> None:
    """Film one episode on the source and on every target, side by side."""
    from envs.opengl import has_screen
    from orchestrator.deploy.opengl import load_opengl

    if not viewer and (output is None or output.suffix.lower() not in (".mp4", ".gif")):
        raise BadInputError(f"give --output FILE.mp4 or FILE.gif, or --viewer; not {output}")
    if viewer and not has_screen():
        raise BadInputError("the viewer needs a screen; without one, give --output FILE.mp4")
    if output and not viewer:
        commands.check_output(output)
    load_opengl()

    from orchestrator.deploy.film import film, replay_cells, show
    from orchestrator.transfer.selection import Selection

    swept = commands.swept_values(sweep)
    selection = Selection(
        task, source, target, method, align, delay, delay_mode, stage, seed, swept
    )
    takes = replay_cells(selection.find(location, grid), selection, episode, failed, trust_code)
    if output and not viewer:
        commands.write_output(output, film(takes, width, output.suffix.lower()))
        print(output)
    else:
        show(takes[-1] if target else takes[0])
