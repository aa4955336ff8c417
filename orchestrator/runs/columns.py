"""How a study declares the columns of its results. Tables, statistics and plots follow from it."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

#: The problem that stands for all of a grid's problems together.
ALL_PROBLEMS = "all"


class Column(NamedTuple):
    name: str
    dtype: str = "float64"
    #: How a title gives its value, after a separator. A space alone ties it to the axis before.
    phrase: str = ", {}"
    #: A value that titles leave out.
    usual: Any = ""


class Quantity(NamedTuple):
    """A column of figures that is averaged over seeds and shown."""

    name: str
    label: str
    unit: str = ""
    #: Whether it is a share of episodes, from 0 to 1. People see it in percent.
    rate: bool = False
    form: str = "{:z,.3f}"
    #: What it cannot be less than.
    least: float = -math.inf

    @property
    def heading(self) -> str:
        unit = "%" if self.rate else self.unit
        return f"{self.label} ({unit})" if unit else self.label

    def text(self, value: float) -> str:
        return percent(value) if self.rate else self.form.format(value)


SUCCESS = Quantity("success_rate", "success", rate=True)


@dataclass(frozen=True)
class Design:
    """The part that each column plays. Every study also has `seed`, `status` and `episodes`."""

    #: The axis that says what was solved, such as the task.
    problem: str
    #: The axes whose values are never averaged together, in the order that titles give them.
    conditions: tuple[str, ...]
    #: The axes that a summary averages over, such as the source and the target.
    robots: tuple[str, ...]
    #: The axes that a training belongs to, whatever it is then evaluated on.
    training: tuple[str, ...]
    #: What a summary and a comparison are of.
    score: Quantity
    #: In their order in the results.
    columns: tuple[Column, ...]
    #: The conditions that are not the study's own, such as swept settings.
    added: tuple[str, ...] = ()

    @property
    def axes(self) -> list[str]:
        return [self.problem, *self.conditions, *self.robots, "seed"]

    def with_conditions(self, names: Iterable[str]) -> "Design":
        """With those of `names` that are not axes yet as further conditions. The number of seeds
        is none: it only says which seeds there are.
        """
        new = [name for name in dict.fromkeys(names) if name not in (*self.axes, "seeds")]
        return replace(self, conditions=(*self.conditions, *new), added=(*self.added, *new))

    def describe(self, values: Mapping[str, Any]) -> str:
        """Some axes' values as a title, such as `gutter, latent (time), delay 0.3 s`."""
        own = [name for name in self.axes if name not in self.added]
        declared = {column.name: column for column in self.columns if column.name in own}
        parts = []
        for name, value in values.items():
            column = declared.get(name, Column(name, phrase=""))
            if pd.isna(value) or value == column.usual:
                continue
            everything = (name, value) == (self.problem, ALL_PROBLEMS)
            text = f"all {name}s" if everything else value_text(value)
            adrift = column.phrase.startswith(" ") and own[own.index(name) - 1] not in values
            plain = adrift or not column.phrase
            parts.append(f", {name}={text}" if plain else column.phrase.format(text))
        return "".join(parts).lstrip(", ")


def percent(rate: float) -> str:
    """To one decimal, and 100.0 only if no episode failed."""
    return f"{min(100 * rate, 99.9 if rate < 1 else 100):.1f}"


def value_text(value: Any) -> str:
    """A setting's or an axis's value as it would be typed."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def setting_column(values: Sequence[Any]) -> pd.api.extensions.ExtensionArray:
    """A setting's JSON values as one column: numbers or booleans where they all are, else text."""
    kinds = set(map(type, values))
    if kinds == {bool}:
        return pd.array(values, "boolean")
    if kinds == {int}:
        return pd.array(values, "Int64")
    if kinds <= {int, float}:
        return pd.Series(values, dtype="float64").array
    return pd.array(list(map(value_text, values)), "str")


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each setting by its dotted key."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return flat


def varying(rows: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Those of the columns that hold more than one value."""
    return [name for name in names if rows[name].nunique(dropna=False) > 1]


def groups(rows: pd.DataFrame, by: Sequence[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of values with its rows, in their order. An empty value is one too."""
    if not by:
        return [({}, rows)] if len(rows) else []
    grouped = rows.groupby(list(by), sort=False, dropna=False)
    return [(dict(zip(by, values, strict=True)), group) for values, group in grouped]
