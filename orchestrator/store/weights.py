"""Networks and training state as safetensors bytes, each with the JSON that describes it."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from orchestrator.store.steps import FORMAT_VERSION
from pipelines.training.trained import Trained
from rllib_models.bases.interface import Bases
from rllib_models.identify.identifier import Identifier, IdentifierShape
from rllib_models.identify.universal import UniversalPolicy, UniversalShape
from rllib_models.policy.task_module import ModuleShape, TaskModule

_MODULES: dict[str, tuple[Any, Any]] = {
    "TaskModule": (TaskModule, ModuleShape),
    "UniversalPolicy": (UniversalPolicy, UniversalShape),
}


def _pack(tensors: dict[str, Tensor], **description: Any) -> bytes:
    # One entry, because safetensors writes several in an order that changes from run to run.
    metadata = {"description": json.dumps({"format_version": FORMAT_VERSION} | description)}
    return safetensors.torch.save({n: t.contiguous() for n, t in tensors.items()}, metadata)


def _unpack(content: bytes) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors = safetensors.torch.load(content)
    header = json.loads(content[8 : 8 + int(np.frombuffer(content, "<u8", 1)[0])])
    return tensors, json.loads(header["__metadata__"]["description"])


def _flat(groups: dict[str, dict[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}


def _groups(tensors: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for path, tensor in sorted(tensors.items()):
        group, _, name = path.rpartition("/")
        groups[group][name] = tensor
    return groups


def bases_bytes(bases: Bases) -> bytes:
    # Tied weights are stored apart, as safetensors refuses tensors that share memory.
    return _pack({name: tensor.clone() for name, tensor in bases.state_dict().items()})


def load_bases(content: bytes) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The `state_dict`, for `Method.restore`, and the file's description."""
    return _unpack(content)


def trained_bytes(trained: Trained, resumable: bool = False) -> bytes:
    """Tensors are named `module/…`, `snapshot/STEPS/…` and, if resumable, `optimizer/N/…`."""
    groups = {"module": trained.module.state_dict()}
    groups |= {f"snapshot/{steps}": weights for steps, weights in trained.snapshots.items()}
    if resumable:
        groups |= {f"optimizer/{number}": state for number, state in trained.optimizer.items()}
    return _pack(
        _flat(groups),
        kind=type(trained.module).__name__,
        shape=trained.module.shape.model_dump(),
        curve=trained.curve,
    )


def load_trained(content: bytes) -> Trained:
    tensors, description = _unpack(content)
    groups, (kind, shape) = _groups(tensors), _MODULES[description["kind"]]
    with torch.random.fork_rng(devices=[]):
        module = kind(shape.model_validate(description["shape"]))
    module.load_state_dict(groups["module"])

    def numbered(kind: str) -> dict[int, dict[str, Tensor]]:
        return {int(g.partition("/")[2]): t for g, t in groups.items() if g.startswith(f"{kind}/")}

    return Trained(module, description["curve"], numbered("snapshot"), numbered("optimizer"))


def identifiers_bytes(rounds: list[Identifier]) -> bytes:
    """Tensors are named `ROUND/…`, from 1."""
    groups = {str(number): each.state_dict() for number, each in enumerate(rounds, 1)}
    return _pack(_flat(groups), shape=rounds[0].shape.model_dump())


def load_identifiers(content: bytes) -> list[Identifier]:
    tensors, description = _unpack(content)
    groups, shape = _groups(tensors), IdentifierShape.model_validate(description["shape"])
    with torch.random.fork_rng(devices=[]):
        rounds = [Identifier(shape) for _ in groups]
    for number, identifier in enumerate(rounds, 1):
        identifier.load_state_dict(groups[str(number)])
    return rounds
