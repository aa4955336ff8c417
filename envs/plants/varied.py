"""The family by its environment's name, as the identify plan still spells it."""

from typing import Any

from pydantic import model_validator

from envs.plants import family
from envs.plants.episodes import PlantEpisodes as Varied
from envs.plants.family import HOPPER, Simulator
from envs.plants.plant import Parameter
from envs.tasks import TASKS

__all__ = ["HOPPER", "Family", "Simulator", "Varied", "parameters_of"]


def parameters_of(env: str) -> dict[str, Parameter]:
    return family.parameters_of(TASKS.get(env))


class Family(family.Family):
    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = dict(given)
        task = TASKS.get(given.pop("env"))
        return given | {"task": task}
