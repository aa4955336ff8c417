"""Resolves an experiment from its layers: the preset, a file, `--set`, and then the flags."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from orchestrator.errors import BadInputError, choose
from orchestrator.identify.settings import IdentifyExperiment, identify_defaults
from orchestrator.inputs.user_yaml import Model, merge, parse_yaml, read_mapping, respell, validate
from orchestrator.transfer.settings import PRESETS, Experiment, grid_defaults

Layer = dict[str, Any]


def resolve_experiment(
    flags: Layer, config: Path | None = None, assignments: Sequence[str] = ()
) -> Experiment:
    return _resolve(Experiment, grid_defaults, flags, config, assignments)


def resolve_identification(
    flags: Layer, config: Path | None = None, assignments: Sequence[str] = ()
) -> IdentifyExperiment:
    return _resolve(IdentifyExperiment, identify_defaults, flags, config, assignments)


def _resolve(
    model: type[Model],
    defaults: Callable[[str, Layer], list[Layer]],
    flags: Layer,
    config: Path | None,
    assignments: Sequence[str],
) -> Model:
    """Flags whose value is None were not given."""
    layers = [read_mapping(config)] if config else []
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BadInputError(f"--set takes KEY=VALUE, as in seeds=3, not {key!r}")
        layers.append({key: parse_yaml(value, f"the value of --set {key}")})
    layers.append({name: value for name, value in flags.items() if value is not None})
    given = reduce(merge, (respell(model, layer) for layer in layers))
    preset = choose("preset", str(given.get("preset", "standard")), PRESETS)
    return validate(model, reduce(merge, [*defaults(preset, given), given]))
