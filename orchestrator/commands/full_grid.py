"""`orchestrate full-grid`."""

from typing import Annotated

import typer

from orchestrator.commands import studies
from orchestrator.commands.studies import option


def full_grid(
    robots: Annotated[
        str | None,
        option("panda, ur10, braccio, planar, FILE or NAME=FILE.", "panda,ur10,braccio"),
    ] = None,
    sources: Annotated[str | None, option("The robots to train on.", "all")] = None,
    tasks: Annotated[
        str | None,
        option("pick-place, peg-insertion, ball-catch, gutter or MODULE:CLASS.", "all built in"),
    ] = None,
    methods: Annotated[
        str | None, option("latent, cartesian, bam, scratch, naive.", "latent")
    ] = None,
    align: Annotated[str | None, option("time, dtw.", "time")] = None,
    delays: Annotated[str | None, option("Seconds, in steps of 0.1 up to 1.", "per task")] = None,
    delay_modes: Annotated[
        str | None, option("unaware, aware, history.", "unaware,history")
    ] = None,
    seeds: studies.Seeds = None,
    seed: studies.Seed = None,
    episodes: studies.Episodes = None,
    finetune: Annotated[
        bool | None, typer.Option("--finetune/--no-finetune", help="Also fine-tune each transfer.")
    ] = None,
    preset: studies.Preset = None,
    config: studies.Config = None,
    assignments: studies.Assignments = None,
    out: studies.Out = "runs/default",
    address: studies.Address = None,
    dry_run: studies.DryRun = False,
) -> None:
    """Train task modules and evaluate every source, target and delay. Stored steps are reused."""
    flags = {
        **{"robots": robots, "tasks": tasks, "methods": methods, "align": align, "delays": delays},
        **{"delay_modes": delay_modes, "seeds": seeds, "seed": seed, "episodes": episodes},
        **{"finetune": finetune, "preset": preset, "sources": sources},
    }
    from orchestrator.configuration import resolve_experiment
    from orchestrator.transfer.plan import Plan

    plan = Plan(resolve_experiment(flags, config, assignments or ()))
    studies.carry_out(plan, out, address, dry_run)
