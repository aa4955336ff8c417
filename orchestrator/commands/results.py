"""The commands that read what a run has stored: `status`, `list`, `export`, `compare`, `report`
and `gc`.
"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands import JsonOption, RunArgument, check_output, tell, write_output
from orchestrator.errors import BadInputError, choose

_Grid = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which grid.", show_default="the latest")
]
_Format = Annotated[
    str | None,
    typer.Option(
        "--format", help="md, csv, json, parquet or latex.", show_default="by suffix, else md"
    ),
]
_Output = Annotated[Path | None, typer.Option(show_default="standard output")]


def status(location: RunArgument, grid: _Grid = None, as_json: JsonOption = False) -> None:
    """Show how many steps are done, failed and pending, and where the time went."""
    from orchestrator.runs.grids import find_grid
    from orchestrator.runs.status import status_of, status_text
    from orchestrator.runs.stored_steps import StoredSteps
    from orchestrator.store.steps import Store

    store = Store(location)
    found = status_of(StoredSteps(store, find_grid(store, grid)))
    print(json.dumps(found, indent=1) if as_json else status_text(found).rstrip())


def list_grids(location: RunArgument, as_json: JsonOption = False) -> None:
    """Show a run's grids, how far each has come, and how they differ."""
    from orchestrator.runs.listing import grid_list, grid_list_text
    from orchestrator.store.steps import Store

    entries = grid_list(Store(location))
    print(json.dumps(entries, indent=1) if as_json else grid_list_text(entries).rstrip())


def _checked_format(given: str | None, output: Path | None) -> str:
    from orchestrator.runs.export import SUFFIXES

    suffix = output.suffix.lower() if output else ""
    implied = [name for name, suffixes in SUFFIXES.items() if suffix in suffixes]
    name = choose("format", given or (*implied, "md")[0], SUFFIXES)
    if output:
        fitting = SUFFIXES[name] if given else [s for each in SUFFIXES.values() for s in each]
        check_output(output, tuple(dict.fromkeys(fitting)))
    elif name == "parquet" and sys.stdout.isatty():
        raise BadInputError("Parquet is not text; give --output FILE")
    return name


def _write(content: bytes, output: Path | None) -> None:
    if output:
        write_output(output, content)
    else:
        sys.stdout.buffer.write(content)


def export(
    location: RunArgument,
    format_name: _Format = None,
    output: _Output = None,
    table: Annotated[
        str,
        typer.Option(
            help="results, summary, episodes, curves or settings; after full-grid, methods or"
            " alignments; after identify, relevance or identifier."
        ),
    ] = "results",
    grid: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which grid, or all.", show_default="the latest"),
    ] = None,
) -> None:
    """Write a table: arranged for people as md or latex, or its rows as csv, json or parquet."""
    from orchestrator.runs.export import exported
    from orchestrator.studies import open_table

    format_name = _checked_format(format_name, output)
    found, runs = open_table(location, table, grid)
    content = exported(found, format_name, runs[0].record.name if len(runs) == 1 else "")
    for run in runs:
        if pending := len(run.record.cells) - len(run.cells):
            cells = f"{pending} of {len(run.record.cells)} cells"
            tell(f"{cells} have not run yet and are left out of {run.record.name}")
    _write(content, output)


def compare(
    locations: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="What was given as --out.")
    ],
    by: Annotated[
        str,
        typer.Option(metavar="AXIS", help="method, alignment, delay_mode, grid, or a setting."),
    ],
    baseline: Annotated[
        str | None, typer.Option(metavar="VALUE", show_default="the axis's first value")
    ] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST", help="Which grids, or all.", show_default="the latest; by grid, all"
        ),
    ] = None,
    measure: Annotated[
        str | None, typer.Option(help="One of a task's measures.", show_default="the score")
    ] = None,
    table: Annotated[str, typer.Option(help="differences or profiles.")] = "differences",
    format_name: _Format = None,
    output: _Output = None,
) -> None:
    """Set each value of an axis against a baseline: paired differences with 95% intervals."""
    from orchestrator.runs.export import exported
    from orchestrator.studies import open_comparison

    format_name = _checked_format(format_name, output)
    grids = [name.strip() for names in grid or () for name in names.split(",") if name.strip()]
    tables = open_comparison(locations, by, baseline, grids, measure).tables()
    _write(exported(tables[choose("table", table, tables)], format_name, by), output)


def report(
    location: RunArgument,
    output: Annotated[Path | None, typer.Option(show_default="in the run")] = None,
    figures: Annotated[Path | None, typer.Option(help="A folder for each plot as a file.")] = None,
    figure_format: Annotated[str, typer.Option(help="pdf, svg or png.")] = "pdf",
    grid: _Grid = None,
) -> None:
    """Write a grid as one HTML file that works offline."""
    from orchestrator.report.page import Report
    from orchestrator.runs.publishing import save_report
    from orchestrator.studies import open_run

    figure_format = choose("figure format", figure_format, ["pdf", "svg", "png"])
    if output:
        check_output(output, (".html", ".htm"))
    run = open_run(location, grid)
    drawn = Report(run)
    page = drawn.html().encode()
    if output:
        write_output(output, page)
    print(output or f"{location.rstrip('/')}/{save_report(run, page)}")
    if figures:
        for name, content in drawn.figure_files(figure_format):
            write_output(figures / name, content)
            print(figures / name)


def gc(
    location: RunArgument,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List it; remove nothing.")] = False,
    only_latest: Annotated[
        bool,
        typer.Option("--only-latest", help="Also forget every grid but the last one asked for."),
    ] = False,
    forget: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also forget this grid; repeatable.")
    ] = None,
) -> None:
    """Remove the stored files that no recorded grid uses."""
    from orchestrator.runs.garbage import find_garbage
    from orchestrator.store.steps import Store
    from orchestrator.study_list import PUBLISHED

    store = Store(location)
    garbage = find_garbage(store, PUBLISHED, only_latest, forget or ())
    for name in garbage:
        print(name)
        if not dry_run:
            store.storage.delete(name)
    amount = f"{len(garbage)} files, {sum(garbage.values()) / 1e6:.1f} MB"
    tell(f"would remove {amount}" if dry_run else f"removed {amount}")
