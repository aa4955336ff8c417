"""A kind of step, in one definition: its name, typed settings, function and way of running."""

import typing
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Generic, TypeVar

from envs.data import Data
from orchestrator.engine.checkpoints import StoredCheckpoints
from orchestrator.engine.step import Output
from orchestrator.store.steps import Store

Settings = TypeVar("Settings", bound=Data)


class StepContext(ExitStack):
    """What a step has besides its settings: its inputs, and somewhere to keep unfinished work.

    Whatever is entered on it ends with the step.
    """

    checkpoints: StoredCheckpoints

    def __init__(self, store: Store, keys: dict[str, str]) -> None:
        super().__init__()
        self.store = store
        #: Of its inputs, by the part that each plays.
        self.manifests = {role: store.require(key) for role, key in keys.items()}

    def read(self, role: str, name: str) -> bytes:
        """One file of an input."""
        return self.store.read(self.manifests[role], name)


@dataclass(frozen=True)
class Stage(Generic[Settings]):
    """`Plan.add` makes steps of it. It has no version: its code is part of their keys."""

    name: str
    run: Callable[[Settings, StepContext], Output]
    #: Whether its steps are Tune trials, and not Ray tasks.
    trial: bool
    #: Whether its steps are long trainings, which may use cores that would otherwise idle.
    trains: bool

    @property
    def settings_type(self) -> type[Settings]:
        return typing.get_type_hints(self.run)["settings"]


def stage(
    name: str, *, trial: bool = False, trains: bool = False
) -> Callable[[Callable[[Settings, StepContext], Output]], Stage[Settings]]:
    """Make a stage of a module's function `(settings, context) -> Output`.

    The driver imports that module to plan, so it leaves torch to the function's body.
    """
    return lambda run: Stage(name, run, trial, trains)
