"""`orchestrate report` and `orchestrate render`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator import commands
from orchestrator.deploy.opengl import has_screen, load_opengl
from orchestrator.errors import BadInputError, choose


def report(
    location: commands.RunArgument,
    output: Annotated[Path | None, typer.Option(show_default="RUN/report.html")] = None,
    figures: Annotated[Path | None, typer.Option(help="A folder for each plot as a file.")] = None,
    figure_format: Annotated[str, typer.Option(help="pdf, svg or png.")] = "pdf",
) -> None:
    """Write the run as one HTML file that works offline."""
    from orchestrator.report.page import figure_files, report_html
    from orchestrator.studies import open_run

    figure_format = choose("figure format", figure_format, ["pdf", "svg", "png"])
    run = open_run(location)
    page = report_html(run).encode()
    if output:
        commands.write_output(output, page)
    else:
        run.store.storage.write("report.html", page)
    print(output or f"{location.rstrip('/')}/report.html")
    if figures:
        for name, content in figure_files(run, figure_format):
            commands.write_output(figures / name, content)
            print(figures / name)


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
) -> None:
    """Film one episode on the source and on every target, side by side."""
    if not viewer and (output is None or output.suffix.lower() not in (".mp4", ".gif")):
        raise BadInputError(f"give --output FILE.mp4 or FILE.gif, or --viewer; not {output}")
    if viewer and not has_screen():
        raise BadInputError("the viewer needs a screen; without one, give --output FILE.mp4")
    load_opengl()

    from orchestrator.deploy.film import film, replay_cells, show
    from orchestrator.transfer.results import Run
    from orchestrator.transfer.selection import Selection

    selection = Selection(task, source, target, method, align, delay, delay_mode, stage, seed)
    takes = replay_cells(Run.open(location), selection, episode, failed)
    if output and not viewer:
        commands.write_output(output, film(takes, width, output.suffix.lower()))
        print(output)
    else:
        show(takes[-1] if target else takes[0])
