"""`orchestrate identify`."""

from typing import Annotated

from orchestrator.commands import studies
from orchestrator.commands.studies import option


def identify(
    env: Annotated[
        str | None, option("hopper, or an arm task such as gutter.", "hopper", "NAME")
    ] = None,
    robot: Annotated[str | None, option("The arm, for an arm task.", "panda", "ROBOT")] = None,
    params: Annotated[
        str | None,
        option("Sets of 2, 5, 10 or 13; or names, each with an optional =LOW:HIGH.", "5"),
    ] = None,
    dummy_params: Annotated[int | None, option("More that affect nothing.", "0", "N")] = None,
    embedding_dims: Annotated[str | None, option("Sizes of the embedding.", "1,3")] = None,
    methods: Annotated[
        str | None, option("nominal, randomized, oracle, up-osi, embedded.", "all")
    ] = None,
    simulators: Annotated[str | None, option("To evaluate in: mujoco, dart.", "mujoco")] = None,
    seeds: studies.Seeds = None,
    seed: studies.Seed = None,
    episodes: studies.Episodes = None,
    preset: studies.Preset = None,
    config: studies.Config = None,
    assignments: studies.Assignments = None,
    sweeps: studies.Sweeps = None,
    name: studies.Name = None,
    out: studies.Out = "runs/default",
    address: studies.Address = None,
    dry_run: studies.DryRun = False,
) -> None:
    """Train policies across physics, identify the physics online, and rank its parameters."""
    flags = {
        **{"env": env, "robot": robot, "params": params, "dummy_params": dummy_params},
        **{"embedding_dims": embedding_dims, "methods": methods, "simulators": simulators},
        **{"seeds": seeds, "seed": seed, "episodes": episodes, "preset": preset},
    }
    studies.carry_out("identify", flags, config, assignments, sweeps, name, out, address, dry_run)
