"""`orchestrate full-grid`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.commands import tell

if TYPE_CHECKING:
    from orchestrator.plan import Plan
    from orchestrator.store import Store


def _option(text: str, default: str, metavar: str = "LIST") -> Any:
    return typer.Option(help=text, show_default=default, metavar=metavar)


def full_grid(
    robots: Annotated[
        str | None,
        _option("panda, ur10, braccio, planar, FILE or NAME=FILE.", "panda,ur10,braccio"),
    ] = None,
    sources: Annotated[str | None, _option("The robots to train on.", "all")] = None,
    tasks: Annotated[
        str | None,
        _option("pick-place, peg-insertion, ball-catch, gutter or MODULE:CLASS.", "all built in"),
    ] = None,
    methods: Annotated[
        str | None, _option("latent, cartesian, bam, scratch, naive.", "latent")
    ] = None,
    align: Annotated[str | None, _option("time, dtw.", "time")] = None,
    delays: Annotated[str | None, _option("Seconds, in steps of 0.1 up to 1.", "per task")] = None,
    delay_modes: Annotated[
        str | None, _option("unaware, aware, history.", "unaware,history")
    ] = None,
    seeds: Annotated[int | None, _option("Independent repeats.", "1", "N")] = None,
    seed: Annotated[int | None, _option("The first repeat's seed.", "0", "S")] = None,
    episodes: Annotated[int | None, _option("Episodes for each cell.", "the preset's", "N")] = None,
    finetune: Annotated[
        bool | None, typer.Option("--finetune/--no-finetune", help="Also fine-tune each transfer.")
    ] = None,
    preset: Annotated[str | None, _option("smoke, standard or paper.", "standard", "NAME")] = None,
    config: Annotated[Path | None, typer.Option(help="Settings in YAML; flags win.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any one setting.")
    ] = None,
    out: Annotated[str, typer.Option(help="A folder, or s3://bucket/prefix.")] = "runs/default",
    address: Annotated[
        str | None, _option("A running Ray cluster.", "this machine's, else embedded", "HOST:PORT")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and stop.")] = False,
) -> None:
    """Train task modules and evaluate every source, target and delay. Stored steps are reused."""
    flags = {
        **{"robots": robots, "tasks": tasks, "methods": methods, "align": align, "delays": delays},
        **{"delay_modes": delay_modes, "seeds": seeds, "seed": seed, "episodes": episodes},
        **{"finetune": finetune, "preset": preset, "sources": sources},
    }
    from orchestrator.configuration import resolve_experiment
    from orchestrator.export import plain_text
    from orchestrator.grid import run_plan
    from orchestrator.matrices import result_tables
    from orchestrator.plan import Plan
    from orchestrator.status import failure_text, status_of
    from orchestrator.store import Store

    plan = Plan(resolve_experiment(flags, config, assignments or ()))
    store = Store(out)
    for note in plan.notes:
        tell(note)
    if dry_run:
        print(_plan_text(plan, store), end="")
        return
    run = run_plan(plan, store, address, ["orchestrate", *sys.argv[1:]])
    print("\n".join(map(plain_text, result_tables(run.results))), end="", flush=True)
    tell(f"The results are in {out.rstrip('/')}/results.parquet, with report.html beside it")
    if run.failures:
        tell(failure_text(status_of(run)["failures"]).rstrip())
        raise typer.Exit(1)


def _plan_text(plan: "Plan", store: "Store") -> str:
    from collections import Counter

    from orchestrator.export import plain_text
    from orchestrator.matrices import TextTable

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
