"""What a user asks of a grid, resolved into typed settings for each point of its sweep.

The layers, each over the last, are the preset, a file, `--set`, the flags and the swept values.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import create_model

from envs.data import Data
from orchestrator.errors import BadInputError, plain
from orchestrator.inputs.plugins.catalogue import Found
from orchestrator.inputs.user_yaml import merge, parse_yaml, read_mapping, respell, validate

Layer = dict[str, Any]
MOST_POINTS = 1000


class Point(NamedTuple):
    #: The swept values, by their dotted keys.
    values: Layer
    settings: Any


class Request:
    """The layers as the user wrote them. A flag whose value is None was not given.

    `sweeps` are `KEY=V1,V2`. A `sweep` among the flags or in the file maps keys to lists.
    """

    def __init__(
        self,
        flags: Layer,
        config: Path | None = None,
        assignments: Sequence[str] = (),
        sweeps: Sequence[str] = (),
    ) -> None:
        in_file = read_mapping(config) if config else {}
        given = {name: value for name, value in flags.items() if value is not None}
        self._file_sweeps, self._sweeps = _take_sweeps(in_file), _take_sweeps(given)
        for key, values in (_split("--sweep", sweep, "seed=1,2") for sweep in sweeps):
            self._sweeps.append((key, parse_yaml(f"[{values}]", f"the values of --sweep {key}")))
        self._layers = [in_file]
        for key, value in (_split("--set", item, "seeds=3") for item in assignments):
            self._layers.append({key: parse_yaml(value, f"the value of --set {key}")})
        self._layers.append(given)

    def mentions(self, model: type[Data], field: str) -> list[str]:
        """The items of a list setting, at any point of the sweep."""
        given = [v for layer in self._layers for k, v in layer.items() if plain(str(k)) == field]
        swept = [v for k, vs in self._file_sweeps + self._sweeps if plain(k) == field for v in vs]
        lists = (getattr(validate(model, {field: value}), field) for value in given[-1:] + swept)
        return [item for items in lists for item in items or ()]

    def points(self, model: type[Data], defaults: Callable[[Layer], list[Layer]]) -> list[Point]:
        """`defaults` gives the layers under what the user gave."""
        in_file, *typed = (respell(model, layer) for layer in self._layers)
        fixed = reduce(merge, typed)
        # What is typed overrides a file's sweep, as it does any other of its settings.
        axes = {p: v for p, v in _axes(model, self._file_sweeps).items() if not _holds(fixed, p)}
        for path, values in _axes(model, self._sweeps).items():
            if _holds(fixed, path):
                raise BadInputError(f"{'.'.join(path)} is both swept and given one value")
            axes[path] = values

        def point(combination: Sequence[Any]) -> Point:
            swept = (
                respell(model, {".".join(p): v}) for p, v in zip(axes, combination, strict=True)
            )
            given = reduce(merge, [in_file, fixed, *swept])
            settings = validate(model, reduce(merge, [*defaults(given), given]))
            resolved: Any = settings.model_dump(mode="json")
            return Point(
                {".".join(p): reduce(lambda at, name: at.get(name), p, resolved) for p in axes},
                settings,
            )

        lists = list(axes.values())
        first = [values[0] for values in lists]
        combinations: Iterable[Sequence[Any]] = product(*lists)
        count = math.prod(map(len, lists))
        if lists and point(first).settings.one_at_a_time:
            combinations = (
                [*first[:i], v, *first[i + 1 :]] for i, vs in enumerate(lists) for v in vs
            )
            count = sum(map(len, lists))
        if count > MOST_POINTS:
            raise BadInputError(f"the sweep has {count:,} points and the limit is {MOST_POINTS:,}")
        return list({repr(each.values): each for each in map(point, combinations)}.values())


def _split(option: str, text: str, example: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise BadInputError(f"{option} takes KEY=VALUE, as in {example}, not {key!r}")
    return key, value


def _take_sweeps(layer: Layer) -> list[tuple[str, list[Any]]]:
    """Remove a layer's `sweep`, and return its keys and values."""
    sweeps = []
    for name in [name for name in layer if plain(str(name)) == "sweep"]:
        if not isinstance(mapping := layer.pop(name) or {}, Mapping):
            raise BadInputError("sweep must map each setting to a list of its values")
        sweeps += _unfolded(mapping, "")
    return sweeps


def _unfolded(mapping: Mapping[Any, Any], prefix: str) -> list[tuple[str, list[Any]]]:
    sweeps = []
    for key, values in mapping.items():
        if isinstance(values, Mapping):
            sweeps += _unfolded(values, f"{prefix}{key}.")
        elif isinstance(values, str):
            sweeps.append((f"{prefix}{key}", parse_yaml(f"[{values}]", f"the sweep of {key}")))
        else:
            sweeps.append(
                (f"{prefix}{key}", [*values] if isinstance(values, Iterable) else [values])
            )
    return sweeps


def _axes(
    model: type[Data], sweeps: list[tuple[str, list[Any]]]
) -> dict[tuple[str, ...], list[Any]]:
    """The values of each sweep, by the path to its setting as the model spells it."""
    axes: dict[tuple[str, ...], list[Any]] = {}
    for key, values in sweeps:
        path: tuple[str, ...] = ()
        level: Any = respell(model, {key: None})
        while level is not None:
            ((name, level),) = level.items()
            path += (name,)
        if not values:
            raise BadInputError(f"the sweep of {key} has no values")
        if path == ("seeds",):
            raise BadInputError(
                "seeds counts the repeats of every point; give --seeds, or sweep seed"
            )
        if any(path[: len(other)] == other[: len(path)] for other in axes):
            raise BadInputError(f"{key} is swept twice; give all its values at once")
        axes[path] = values
    return axes


def _holds(layer: Any, path: tuple[str, ...]) -> bool:
    return not path or (
        isinstance(layer, dict) and path[0] in layer and _holds(layer[path[0]], path[1:])
    )


def with_sections(model: type[Data], plugins: Iterable[Found]) -> type[Data]:
    """`model`, with a section for the settings of each plug-in that has any."""
    fields: dict[str, Any] = {}
    owners: dict[str, Found] = {}
    for found in plugins:
        settings, section = found.plugin_class.Settings, found.section
        added = {section: (settings, settings())} if section and settings.model_fields else {}
        if not section:
            added = {name: (info.annotation, info) for name, info in settings.model_fields.items()}
        if section in model.model_fields and model.model_fields[section].annotation is settings:
            continue
        for name, field in added.items():
            owner = owners.setdefault(name, found)
            taken = hasattr(model, name) or name in model.model_fields
            if taken or owner.plugin_class.Settings is not settings:
                raise BadInputError(
                    f"{found.name} and {'the grid' if taken else owner.name} both have settings"
                    f" named {name!r}; give the class another name, or a `section` of its own"
                )
            fields[name] = field
    return create_model(model.__name__, __base__=model, **fields)
