"""The base of every typed record and group of settings."""

import contextlib
import types
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator


class Data(BaseModel):
    """An immutable record that rejects unknown fields and non-finite numbers.

    Values may be as people type them: `1e6` for an integer, and `64,64` or `64` for a list.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        return _read_as(field.annotation, value, field.metadata)


def _read_as(kind: Any, value: Any, annotations: Sequence[Any] = ()) -> Any:
    """`value` in the form that pydantic takes for the type `kind`, or else unchanged.

    A type with a reader of its own among its `annotations` is left to that.
    """
    if not isinstance(value, str | int | float | list | dict):
        return value
    if any(isinstance(annotation, BeforeValidator) for annotation in annotations):
        return value
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is Annotated:
        return _read_as(parts[0], value, parts[1:])
    if origin in (Union, types.UnionType):
        kinds = [part for part in parts if part is not types.NoneType]
        return _read_as(kinds[0], value) if len(kinds) == 1 else value
    if origin is int and isinstance(value, str) and "e" in value.lower():
        with contextlib.suppress(ValueError):
            return float(value)
    if origin in (dict, Mapping) and parts and isinstance(value, dict):
        return {key: _read_as(parts[1], item) for key, item in value.items()}
    if origin in (tuple, list, set, frozenset, Sequence):
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",") if item.strip()]
        elif isinstance(value, int | float):
            value = [value]
        if isinstance(value, list) and parts:
            kinds = list(parts) if origin is tuple and ... not in parts else [parts[0]] * len(value)
            if len(kinds) == len(value):
                return list(map(_read_as, kinds, value))
    return value
