"""Limits that an export has and the simulated policy had not, and what they cost in success."""

import copy

from envs.episodes.environment import Environment
from envs.task import Task
from orchestrator.deploy.real_time import on_the_clock
from orchestrator.errors import BadInputError
from pipelines.body import Body
from pipelines.evaluate import evaluate
from rllib_models.policy.policy import QuickAct, new_task_module
from rllib_models.policy.task_module import TaskModule

#: The share of episodes that a working policy may lose to them, and how many are played.
_BEARABLE_LOSS, _EPISODES = 0.1, 200


def within_real_limits(
    task: type[Task], body: Body, module: TaskModule, time_scale: float, delay: int, seed: int
) -> tuple[Body, TaskModule, float | None]:
    """The body at the real arm's speeds, the module with its task's approaches, and their success
    rate if either has changed. A policy that works only without those limits is refused.
    """
    real_body = Body(on_the_clock(body.robot, time_scale), body.bases)
    real_module = _with_approaches(task, body, module)
    if real_body.robot is body.robot and real_module is module:
        return body, module, None

    def success(body: Body, module: TaskModule) -> float:
        act, delays = QuickAct(body.policy(module)), range(delay, delay + 1)
        return float(evaluate(act, task, body.robot, delays, _EPISODES, seed)["success"].mean())

    simulated, real = success(body, module), success(real_body, real_module)
    if simulated >= 0.5 and simulated - real > _BEARABLE_LOSS:
        loss = f"it succeeds in {real:.0%} of episodes, not {simulated:.0%}"
        raise BadInputError(
            f"this policy cannot work on the real arm. Its scene is {body.robot.scale:.3g} times"
            f" smaller than the simulated one, so under real gravity the arm must move"
            f" {time_scale:.3g} times as fast, and within its speed limits {loss}. Choose a larger"
            " or faster --target"
            if time_scale > 1
            else "this policy was trained with no limit on how it meets things, and would force a"
            f" real arm. With that limit {loss}. Train it again with the standard preset"
        )
    return real_body, real_module, real


def _with_approaches(task: type[Task], body: Body, module: TaskModule) -> TaskModule:
    """Modules of format 1, and those without offset features, trained with none."""
    shape = module.shape
    if shape.approaches or not task.approaches:
        return module
    settings = shape.settings.model_copy(update={"offset_features": True})
    environment = Environment(task, body.robot, 64)
    new = new_task_module(environment, body.bases, settings, shape.delay_mode).shape
    limited = copy.deepcopy(module)
    limited.shape = shape.model_copy(
        update={"approaches": new.approaches, "tip_velocities": new.tip_velocities}
    )
    limited.tip_velocities = module.tip_velocities.new_tensor(new.tip_velocities)
    return limited
