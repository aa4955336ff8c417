"""The commands that work on what a run has stored: `status`, `export` and `gc`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands import JsonOption, RunArgument, tell, write_output
from orchestrator.errors import BadInputError, choose


def status(location: RunArgument, as_json: JsonOption = False) -> None:
    """Show how many steps are done, failed and pending, and where the time went."""
    from orchestrator.runs.status import status_of, status_text
    from orchestrator.studies import open_run

    found = status_of(open_run(location))
    print(json.dumps(found, indent=1) if as_json else status_text(found).rstrip())


def export(
    location: RunArgument,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format", help="md, csv, json, parquet or latex.", show_default="by suffix, else md"
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option(show_default="standard output")] = None,
    table: Annotated[
        str, typer.Option(help="results; alignments; after identify, relevance or identifier.")
    ] = "results",
) -> None:
    """Write the results: matrices as md or latex, rows as csv, json or parquet."""
    from orchestrator.runs.export import FORMATS, SUFFIXES
    from orchestrator.studies import open_run

    implied = SUFFIXES.get(output.suffix.lower(), "md") if output else "md"
    format_name = choose("format", format_name or implied, FORMATS)
    if format_name == "parquet" and not output and sys.stdout.isatty():
        raise BadInputError("Parquet is not text; give --output FILE")
    run = open_run(location)
    tables = run.tables()
    content = FORMATS[format_name](tables[choose("table", table, tables)])
    if pending := len(run.record.cells) - len(run.cells):
        tell(f"{pending} of {len(run.record.cells)} cells have not run yet and are left out")
    if output:
        write_output(output, content)
    else:
        sys.stdout.buffer.write(content)


def gc(
    location: RunArgument,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List it; remove nothing.")] = False,
    only_latest: Annotated[
        bool,
        typer.Option("--only-latest", help="Also forget every grid but the last one asked for."),
    ] = False,
) -> None:
    """Remove the stored files that no recorded grid uses."""
    from orchestrator.runs.garbage import find_garbage
    from orchestrator.store.steps import Store
    from orchestrator.studies import PUBLISHED

    store = Store(location)
    garbage = find_garbage(store, only_latest, PUBLISHED)
    for name in garbage:
        print(name)
        if not dry_run:
            store.storage.delete(name)
    amount = f"{len(garbage)} files, {sum(garbage.values()) / 1e6:.1f} MB"
    tell(f"would remove {amount}" if dry_run else f"removed {amount}")
