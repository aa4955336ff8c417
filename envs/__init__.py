"""Robots, tasks and delay, on MuJoCo. Importing this registers the Gymnasium environments."""

import gymnasium

from envs.tasks import TASKS

for _task in TASKS.values():
    gymnasium.register(
        f"orchestrate/{_task.__name__}-v0",
        "envs.episodes.gymnasium_env:ArmEnv",
        kwargs={"task": _task},
    )
