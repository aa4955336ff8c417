"""`orchestrate full-grid`."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from orchestrator.commands import studies
from orchestrator.commands.studies import option


class ListingBuiltIns(TyperCommand):
    """Loads the built-in names for the options' help only when that is shown."""

    def format_help(self, *arguments: Any) -> None:
        from envs.tasks import TASK_CLASSES
        from pipelines.aligners import ALIGNERS
        from pipelines.methods import METHODS

        built_in = {"tasks": TASK_CLASSES, "methods": METHODS, "align": ALIGNERS}
        for parameter in self.params:
            if names := built_in.get(str(parameter.name)):
                vars(parameter)["help"] = f"{', '.join(names)} or MODULE:CLASS."
        super().format_help(*arguments)


def full_grid(
    robots: Annotated[
        str | None,
        option("panda, ur10, braccio, planar, FILE or NAME=FILE.", "panda,ur10,braccio"),
    ] = None,
    setup: Annotated[
        str | None, option("thesis (arms scaled to one size), bench or desk (true size).", "thesis")
    ] = None,
    sources: Annotated[str | None, option("The robots to train on.", "all")] = None,
    tasks: Annotated[str | None, option("", "the set-up's own")] = None,
    methods: Annotated[str | None, option("", "latent")] = None,
    align: Annotated[str | None, option("", "time")] = None,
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
    sweeps: studies.Sweeps = None,
    name: studies.Name = None,
    out: studies.Out = "runs/default",
    address: studies.Address = None,
    dry_run: studies.DryRun = False,
    trust_code: Annotated[
        bool,
        typer.Option(
            "--trust-code", help="Run the code that the run has stored of a module you lack."
        ),
    ] = False,
) -> None:
    """Train task modules and evaluate every source, target and delay. Stored steps are reused."""
    flags = {
        **{"robots": robots, "tasks": tasks, "methods": methods, "align": align, "delays": delays},
        **{"delay_modes": delay_modes, "seeds": seeds, "seed": seed, "episodes": episodes},
        **{"finetune": finetune, "preset": preset, "sources": sources, "setup": setup},
    }
    studies.carry_out(
        "full-grid", flags, config, assignments, sweeps, name, out, address, dry_run, trust_code
    )
