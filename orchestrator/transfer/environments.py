"""Gymnasium environments of a task and a robot that are named as on the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from envs.episodes.gymnasium_env import ArmEnv, ArmVectorEnv
from orchestrator.errors import BadInputError
from orchestrator.inputs.plugins.catalogue import load_task
from orchestrator.inputs.roster import resolve_robot

Delay = float | Sequence[float]


def make_env(task: str, robot: str | Path = "panda", delay: Delay = 0.0, **options: Any) -> ArmEnv:
    """A Gymnasium environment. Of several delays, in seconds, each episode draws one.

    It has the robot's own joint spaces, and `options` may be `setup` and the task's `settings`.
    With `run`, the robot is one of that run's, behind its bases, and the spaces are the same on
    every arm. Then `options` may be `delay_mode`, `grid`, `method`, `alignment`, `seed`, `sweep`
    and `trust_code`. Both kinds take `render_mode` and `servo_spread`.
    """
    arguments = _arguments(task, str(robot), **options)
    environment = ArmEnv(delay=delay, **arguments)
    plain = {name: str(v) if isinstance(v, Path) else v for name, v in options.items()}
    environment.spec = EnvSpec(
        f"orchestrate/{arguments['task'].__name__}-v0",
        f"{__name__}:make_env",
        kwargs={"task": task, "robot": str(robot), "delay": np.asarray(delay).tolist()} | plain,
    )
    return environment


def make_vector_env(
    task: str, robot: str | Path = "panda", delay: Delay = 0.0, *, count: int, **options: Any
) -> ArmVectorEnv:
    """`count` of `make_env`'s environments, which step together in one MuJoCo batch."""
    return ArmVectorEnv(delay=delay, num_envs=count, **_arguments(task, str(robot), **options))


def _arguments(
    task: str,
    robot: str,
    render_mode: str | None = None,
    servo_spread: float = 0.0,
    **options: Any,
) -> dict[str, Any]:
    options = {name: value for name, value in options.items() if value is not None}
    parts = _behind_bases if "run" in options else _in_joint_spaces
    common = {"render_mode": render_mode, "servo_spread": servo_spread}
    return common | parts(task, robot, **options)


def _in_joint_spaces(
    task: str,
    robot: str,
    setup: str | None = None,
    settings: dict[str, Any] | None = None,
    **others: Any,
) -> dict[str, Any]:
    if others:
        raise BadInputError(
            f"without `run`, the run that holds the bases, there is no option {next(iter(others))}"
        )
    return {"task": load_task(task, settings), "robot": resolve_robot(robot).arm, "setup": setup}


def _behind_bases(
    task: str,
    robot: str,
    run: str | Path,
    grid: str | None = None,
    delay_mode: str = "unaware",
    trust_code: bool = False,
    **choices: Any,
) -> dict[str, Any]:
    from orchestrator.transfer.stored_space import StoredSpace

    space = StoredSpace(run, grid, task, delay_mode, trust_code, **choices)
    given = space.inputs(space.arm(robot))
    return {"task": given.task, "robot": given.robot, "spaces": space.spaces(given)}
