"""Turns the names in `--robots` into arms."""

from collections.abc import Sequence
from dataclasses import dataclass

from envs.arm import Arm, builtin_arm, builtin_arm_names
from orchestrator.errors import plain, unknown


@dataclass(frozen=True)
class Entrant:
    """A robot of a grid. Its name is only a label: the store knows it by its content."""

    name: str
    arm: Arm


def resolve_robot(given: str) -> Entrant:
    if plain(given) in builtin_arm_names():
        return Entrant(plain(given), builtin_arm(plain(given)))
    raise unknown("robot", given, builtin_arm_names())


def resolve_robots(given: Sequence[str]) -> list[Entrant]:
    return list(dict.fromkeys(map(resolve_robot, given)))
