"""Robots, tasks and delay, on MuJoCo. Importing this registers the Gymnasium environments."""

import gymnasium

from envs.tasks import TASK_CLASSES

# By name alone, so that neither MuJoCo nor any task is loaded until an environment is made.
for _name, _class in TASK_CLASSES.items():
    gymnasium.register(
        f"orchestrate/{_class.partition(':')[2]}-v0",
        entry_point="envs.episodes.gymnasium_env:ArmEnv",
        vector_entry_point="envs.episodes.gymnasium_env:ArmVectorEnv",
        kwargs={"task": _name},
    )
