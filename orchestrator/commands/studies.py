"""What `full-grid` and `identify` share: their options, and carrying out a plan."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from orchestrator.commands import tell


def option(text: str, default: str, metavar: str = "LIST") -> Any:
    return typer.Option(help=text, show_default=default, metavar=metavar)


Seeds = Annotated[int | None, option("Independent repeats.", "1", "N")]
Seed = Annotated[int | None, option("The first repeat's seed.", "0", "S")]
Episodes = Annotated[int | None, option("Episodes for each cell.", "the preset's", "N")]
Preset = Annotated[str | None, option("smoke, standard or paper.", "standard", "NAME")]
Config = Annotated[Path | None, typer.Option(help="Settings in YAML; flags win.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any one setting.")
]
Sweeps = Annotated[
    list[str] | None,
    typer.Option("--sweep", metavar="KEY=V1,V2", help="Make any setting an axis."),
]
Name = Annotated[str | None, option("What to call this grid.", "a short made-up name", "NAME")]
Out = Annotated[str, typer.Option(help="A folder, or s3://bucket/prefix.")]
Address = Annotated[
    str | None, option("A running Ray cluster.", "this machine's, else embedded", "HOST:PORT")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan and stop.")]


def carry_out(
    study: str,
    flags: dict[str, Any],
    config: Path | None,
    assignments: list[str] | None,
    sweeps: list[str] | None,
    name: str | None,
    out: str,
    address: str | None,
    dry_run: bool,
    trust_code: bool = False,
) -> None:
    from orchestrator.engine.cluster import head_start

    with contextlib.nullcontext() if dry_run else head_start(address, out):
        from orchestrator.inputs.configuration import Request
        from orchestrator.runs.planning import plan_grid
        from orchestrator.store.steps import Store
        from orchestrator.study_list import PUBLISHED, STUDIES

        request = Request(flags, config, assignments or (), sweeps or ())
        plan = plan_grid(STUDIES[study], request, name, out, trust_code)
        store = Store(out)
        for note in plan.notes:
            tell(note)
        if dry_run:
            from orchestrator.runs.dry_run import dry_run_text
            from orchestrator.runs.recording import check_unused

            check_unused(store, PUBLISHED)
            print(dry_run_text(plan, store), end="")
            return

        from orchestrator.execution import run_plan
        from orchestrator.runs.status import failure_text, status_of

        run = run_plan(plan, store, address, ["orchestrate", *sys.argv[1:]])
    print(run.terminal_text(), end="", flush=True)
    tell(
        f"The results are in {out.rstrip('/')}/results.parquet, with report.html beside it;"
        f" the grid is named {run.record.name}"
    )
    if run.failures:
        tell(failure_text(status_of(run)["failures"]).rstrip())
        raise typer.Exit(1)
