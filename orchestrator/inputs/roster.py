"""Turns the entries of `--robots` into arms."""

import dataclasses
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from envs.robots.arm import Arm, builtin_arm, builtin_arm_names
from envs.robots.description import Mesh
from orchestrator.errors import BadInputError, plain, unknown, user_path
from orchestrator.inputs.datasets import Dataset, read_dataset
from orchestrator.inputs.robot_files import read_robot_file

MOST_ROBOTS = 100


@dataclass(frozen=True)
class GridRobot:
    """A robot of a grid. Its name is only a label: the store knows it by its content."""

    name: str
    arm: Arm
    #: Recordings to align it from, in place of simulated ones.
    dataset: Dataset | None = None
    meshes: tuple[Mesh, ...] = field(default=(), compare=False)
    path: Path | None = field(default=None, compare=False)


def resolve_robot(given: str, arguments: Mapping[str, str] | None = None) -> GridRobot:
    """A built-in arm, a description file or a dataset's folder, with or without `NAME=`.

    A dataset wins over a built-in arm of the same name, which is then `built-in:NAME`. `arguments`
    are for a xacro file.
    """
    name, what = _split(given.strip())
    path, built_in = user_path(what), plain(what).removeprefix("built-in:")
    if built_in in builtin_arm_names():
        datasets = (file.parent for file in Path().glob("*/dataset.json"))
        namesake = next((folder for folder in datasets if plain(folder.name) == plain(what)), None)
        if not namesake:
            return GridRobot(name or built_in, builtin_arm(built_in))
        path = path if path.is_dir() else namesake
    if path.is_dir():
        dataset = read_dataset(path)
        return GridRobot(name or path.resolve().name, dataset.arm, dataset, dataset.meshes, path)
    if not path.exists():
        raise unknown("robot", what, [*builtin_arm_names(), "or the path of a URDF or MJCF file"])
    described = read_robot_file(path, None, arguments or {})
    return GridRobot(
        name or path.name.partition(".")[0], described.arm, None, described.meshes, path
    )


def _split(given: str) -> tuple[str, str]:
    """A name may hold `=`, and so may a path, so the split is the first that leaves a real one."""
    if len(given) > 1000 or not given.isprintable():
        raise BadInputError(f"{given!r:.60} cannot name a robot: it is too long or not printable")
    splits = [("", given), *((given[:i], given[i + 1 :]) for i, c in enumerate(given) if c == "=")]
    splits = [(name.strip(), what.strip()) for name, what in splits]
    real = (s for s in splits if s[1] and os.path.exists(os.path.expanduser(s[1])))  # noqa: PTH110, PTH111
    return next(real, splits[-1])


def resolve_robots(given: Sequence[str]) -> list[GridRobot]:
    """Files that would share a name get their folder's name, or their suffix, added to it."""
    if len(given) > MOST_ROBOTS:
        raise BadInputError(f"{len(given)} robots were given, and the limit is {MOST_ROBOTS}")
    named = {resolve_robot(entry): bool(_split(entry.strip())[0]) for entry in given}
    robots, fixed = list(named), list(named.values())
    for depth in (1, 2, 3):
        uses = Counter(plain(robot.name) for robot in robots)
        for i, robot in enumerate(robots):
            if robot.path and not fixed[i] and uses[plain(robot.name)] > 1:
                longer = "/".join(robot.path.resolve().parts[-depth:])
                robots[i] = dataclasses.replace(robot, name=longer)
    for name, count in Counter(plain(robot.name) for robot in robots).items():
        if count > 1:
            raise BadInputError(f"two robots are named {name!r}; tell them apart with NAME=FILE")
    return robots
