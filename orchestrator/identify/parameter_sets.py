"""Reads `--params`: the sizes of named sets, or the names and ranges of one set."""

import math

from envs.plants import hopper
from envs.plants.family import HOPPER, parameters_of
from envs.plants.plant import Parameter, Range
from envs.task import Task
from orchestrator.errors import BadInputError, choose

Ranges = tuple[tuple[str, Range], ...]


def parameter_sets(
    env: str, task: type[Task] | None, items: tuple[str, ...] | None
) -> list[Ranges]:
    """Beside sizes, a name only changes that parameter's range."""
    parameters = parameters_of(task)
    known = hopper.SETS if env == HOPPER else (len(parameters),)
    items = items or (str(5 if env == HOPPER else len(parameters)),)
    sizes = [int(choose("set of parameters", i, map(str, known))) for i in items if i.isdecimal()]
    ranges: dict[str, Range] = {}
    for item in (item for item in items if not item.isdecimal()):
        spelled, equals, text = item.partition("=")
        name = choose(f"parameter of {env}", spelled, parameters)
        if name in ranges:
            raise BadInputError(f"the parameter {name} is given twice")
        ranges[name] = _range(name, text, parameters[name]) if equals else parameters[name].usual
    sets = [list(parameters)[:size] for size in sizes] or [[n for n in parameters if n in ranges]]
    if unused := [name for name in ranges if not any(name in names for names in sets)]:
        raise BadInputError(
            f"{unused[0]} is in none of the sets asked for; list every parameter by name"
        )
    return [tuple((n, ranges.get(n, parameters[n].usual)) for n in names) for names in sets]


def _range(name: str, text: str, parameter: Parameter) -> Range:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if math.isnan(low + high):
        example = "{}={:g}:{:g}".format(name, *parameter.usual)
        raise BadInputError(
            f"the range of {name} is {text!r}; write it as LOW:HIGH, like {example}"
        )
    if low >= high:
        fault = "empty" if low == high else "inverted"
        raise BadInputError(f"the range of {name}, {text}, is {fault}; LOW must be less than HIGH")
    least, most = parameter.possible
    if low < least or high > most:
        raise BadInputError(f"the range of {name}, {text}, must lie within {least:g}:{most:g}")
    return low, high
