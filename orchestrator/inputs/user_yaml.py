"""Reads settings that people type, and explains what is wrong with them."""

import math
import typing
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from orchestrator.errors import BadInputError, plain, unknown, user_path

Model = TypeVar("Model", bound=BaseModel)

LARGEST_FILE = 2**20


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last, and aliases that stand for
    more than a file may hold. It reads 010 as ten, not as octal.
    """

    def construct_document(self, node: yaml.Node) -> Any:
        _written_out(node, {})
        return super().construct_document(node)

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        return int(node.value) if node.value.isdecimal() else super().construct_yaml_int(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def _written_out(node: yaml.Node, sizes: dict[yaml.Node, float]) -> float:
    """About how many characters `node` would take with every alias replaced by its value."""
    if node not in sizes:
        sizes[node] = math.inf  # Which is what a value that holds itself comes to.
        if isinstance(node, yaml.ScalarNode):
            sizes[node] = 1 + len(node.value)
        else:
            parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            sizes[node] = 1 + sum(_written_out(part, sizes) for part in parts)
    if sizes[node] > LARGEST_FILE:
        problem = "its aliases stand for over 1 MiB of settings"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
    return sizes[node]


def parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None


def read_mapping(path: Path) -> dict[Any, Any]:
    try:
        with user_path(path).open("rb") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > LARGEST_FILE:
        raise BadInputError(f"{path} is over 1 MiB, too large for a settings file")
    content = parse_yaml(text, str(path))
    if not isinstance(content, dict | None):
        raise BadInputError(f"{path} must hold lines of `setting: value`")
    return content or {}


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if nested else value
    return merged


def respell(model: type[BaseModel], values: dict[Any, Any], prefix: str = "") -> dict[str, Any]:
    """`values` under the model's own field names, with dotted keys unfolded."""
    names = {plain(name): name for name in model.model_fields}
    spelled: dict[str, Any] = {}
    for key, value in values.items():
        head, _, rest = str(key).partition(".")
        if plain(head) not in names:
            raise unknown("setting", prefix + head.strip(), model.model_fields)
        name = names[plain(head)]
        value = {rest: value} if rest else value
        kind = model.model_fields[name].annotation
        if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, BaseModel):
            value = respell(kind, value, f"{prefix}{name}.")
        elif isinstance(value, str) and typing.get_origin(kind) is typing.Literal:
            value = plain(value)
        if name in spelled and not isinstance(value, dict):
            raise BadInputError(f"the setting {prefix}{name} is given twice")
        spelled = merge(spelled, {name: value})
    return spelled


def validate(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(part for part in first["loc"] if isinstance(part, str))
        if first["type"] == "value_error":
            raise BadInputError(f"{name}: {first['ctx']['error']}") from None
        reason = first["msg"].replace("Input", "it").replace("Tuple", "the list")
        reason = reason.replace("Value", "it").replace(" after validation", "")
        raise BadInputError(f"{name} cannot be {first['input']!r:.80}: {reason}") from None
