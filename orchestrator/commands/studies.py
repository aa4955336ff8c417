"""What `full-grid` and `identify` share: their options, and carrying out a plan."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.commands import tell

if TYPE_CHECKING:
    from orchestrator.engine.plan import Planned
    from orchestrator.store.steps import Store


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
Out = Annotated[str, typer.Option(help="A folder, or s3://bucket/prefix.")]
Address = Annotated[
    str | None, option("A running Ray cluster.", "this machine's, else embedded", "HOST:PORT")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan and stop.")]


def carry_out(plan: "Planned", out: str, address: str | None, dry_run: bool) -> None:
    from orchestrator.execution import run_plan
    from orchestrator.runs.export import plain_text
    from orchestrator.runs.status import failure_text, status_of
    from orchestrator.store.steps import Store

    store = Store(out)
    for note in plan.notes:
        tell(note)
    if dry_run:
        print(_plan_text(plan, store), end="")
        return
    run = run_plan(plan, store, address, ["orchestrate", *sys.argv[1:]])
    shown = [table for name, table in run.tables().items() if name in ("results", "relevance")]
    print(
        "\n".join(plain_text(text) for table in shown for text in table.texts()), end="", flush=True
    )
    tell(f"The results are in {out.rstrip('/')}/results.parquet, with report.html beside it")
    if run.failures:
        tell(failure_text(status_of(run)["failures"]).rstrip())
        raise typer.Exit(1)


def _plan_text(plan: "Planned", store: "Store") -> str:
    from orchestrator.runs.export import plain_text
    from orchestrator.transfer.matrices import TextTable

    committed = store.committed()
    planned = Counter(step.stage for step in plan.steps.values())
    missing = [step for key, step in plan.steps.items() if key not in committed]
    to_run = Counter(step.stage for step in missing)
    rows = [[s, str(count), str(count - to_run[s]), str(to_run[s])] for s, count in planned.items()]
    title = (
        f"{len(plan.cells)} cells; {len(missing)} of {len(plan.steps)} steps to run,"
        f" roughly {sum(step.cost for step in missing) / 60:.0f} minutes of one core"
    )
    return plain_text(TextTable(title, ["stage", "steps", "stored", "to run"], rows))
