"""Resolves an experiment from its layers: the preset, a file, `--set`, and then the flags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import BadInputError, choose
from orchestrator.experiment import PRESETS, Experiment
from orchestrator.user_yaml import merge, parse_yaml, read_mapping, respell, validate


def resolve_experiment(
    flags: dict[str, Any], config: Path | None = None, assignments: Sequence[str] = ()
) -> Experiment:
    """Flags whose value is None were not given."""
    layers = [read_mapping(config)] if config else []
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BadInputError(f"--set takes KEY=VALUE, as in train.ppo.steps=1000, not {key!r}")
        layers.append({key: parse_yaml(value, f"the value of --set {key}")})
    layers.append({name: value for name, value in flags.items() if value is not None})
    given: dict[str, Any] = {}
    for layer in layers:
        given = merge(given, respell(Experiment, layer))
    preset = choose("preset", str(given.get("preset", "standard")), PRESETS)
    defaults = merge({"speeds": Experiment().speeds}, PRESETS[preset])
    return validate(Experiment, merge(defaults, given))
