"""Runs a user's plug-in briefly, so that a slip in it shows at once and not in every worker."""

import contextlib
import hashlib
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Integral
from types import FrameType
from typing import TYPE_CHECKING, Any

import numpy as np

from envs.episodes.delay import delay_steps
from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.robots.robot import Robot, flying_tool
from envs.task import Metric, Task
from envs.workspace import SETUPS
from pipelines.aligners import Aligner
from pipelines.alignment.settings import BasesSettings, DtwSettings, RecordSettings
from pipelines.methods import Method
from pipelines.methods.latent import Latent

if TYPE_CHECKING:
    from pipelines.alignment.recording import Recording

LONGEST_EPISODE = 10_000
#: The processor seconds after which a fit is taken to work, and is cut short.
_PATIENCE = 0.5
_EPISODES, _REACHES = 3, 40
_BRIEF = BasesSettings(steps=2, dtw=DtwSettings(steps=2), largest_error=1e9)


def try_task(task: type[Task]) -> str:
    """Play three episodes with a tool that stands still, and return a digest of how they went."""
    if not (isinstance(task.steps, Integral) and 1 <= task.steps <= LONGEST_EPISODE):
        raise ValueError(f"`steps` is {task.steps}, and must be an int from 1 to {LONGEST_EPISODE}")
    if not task.setups or not set(task.setups) <= set(SETUPS):
        raise ValueError(f"`setups` must be a tuple of some of {', '.join(SETUPS)}")
    if not all(isinstance(metric, Metric) for metric in task.metrics):
        raise ValueError("`metrics` must be a tuple of envs.task.Metric")
    for delay in (*task.delays, task.delay_range):
        delay_steps(delay)
    tool = flying_tool(SETUPS[task.setups[0]].turning(task.freedoms))
    Environment(task.for_training(), tool, 1)
    environment = Environment(task, tool, _EPISODES)
    named = {name for offset in task.offsets for name in offset if isinstance(name, str)}
    if missing := named - set(environment.layout):
        raise ValueError(f"`offsets` names {sorted(missing)}, which observe() does not return")
    still, course = np.zeros((_EPISODES, tool.arm.dof + len(task.switches))), hashlib.sha256()
    for _ in range(environment.task.steps):
        sensed, reward = environment.step(still)
        course.update(sensed.task.tobytes() + reward.tobytes())
    course.update(str(environment.outcomes()).encode())
    measures = environment.task.measures()
    for name in (*measures, *(metric.name for metric in task.metrics)):
        if np.shape(measures.get(name))[:1] != (_EPISODES,):
            raise ValueError(f"measures() must give {name!r} one value for each episode")
    return course.hexdigest()


def try_method(method: Method) -> None:
    """Pass a few states through new bases, and begin to found a space and to join it."""
    import torch

    if method.trained_on == "tool" and method.needs == "recordings":
        raise ValueError("the flying tool has no recordings, so `trained_on` cannot be 'tool'")
    widths = set()
    for robot in _robots():
        position = torch.tensor([robot.home] * _EPISODES)
        with torch.random.fork_rng(devices=[]):
            bases = method.bases(robot)
            centre, scale = bases.command_range()
            state = bases.input_base(position, torch.zeros_like(position), torch.Generator())
            velocity = bases.output_base((centre + scale).expand(_EPISODES, -1), position)
        if state.ndim != 2 or len(state) != _EPISODES or state.dtype != torch.float32:
            raise ValueError("input_base() must return a row of float32 for each episode")
        if velocity.shape != position.shape:
            raise ValueError("output_base() must return a velocity for each episode and joint")
        widths.add((state.shape[1], len(centre)))
    if len(widths) > 1 and method.trained_on != "target" and not method.adapts():
        raise ValueError("input_base() and command_range() must be as wide on every robot")
    if method.needs == "recordings":
        _begin_to_align(method, Aligner())


def try_aligner(aligner: Aligner) -> None:
    _begin_to_align(Latent(_BRIEF), aligner)


TRIAL_RUNS: dict[str, Callable[[Any], str | None]] = {
    "task": try_task,
    "method": try_method,
    "alignment": try_aligner,
}


@cache
def _robots() -> tuple[Robot, Robot]:
    return place(builtin_arm("braccio")), place(builtin_arm("panda"))


def _begin_to_align(method: Method, aligner: Aligner) -> None:
    import torch

    from pipelines.alignment.align import align
    from pipelines.alignment.pairing import AlignmentError
    from pipelines.alignment.record import record

    def recording(robot: Robot) -> "Recording":
        if aligner.shared == "nothing":
            return aligner.record(robot, RecordSettings(trajectories=_REACHES), 0, False)
        return record(robot, _REACHES, 0)

    first, second = map(recording, _robots())
    # The first optimiser imports for a second, which is none of the plug-in's time.
    torch.optim.Adam([torch.zeros(1, requires_grad=True)]).zero_grad()
    reference = method.bases(_robots()[0])
    with contextlib.suppress(AlignmentError), _cut_short():
        reference = align(method, aligner, _robots(), (first, second), 0, None, _BRIEF).bases[0]
    with contextlib.suppress(AlignmentError), _cut_short():
        align(method, aligner, _robots(), (first, second), 0, reference, _BRIEF)


class _LongEnough(BaseException):
    pass


@contextlib.contextmanager
def _cut_short() -> Iterator[None]:
    """Leave the block once it has had its time, at a call that no library is in the middle of."""
    deadline = time.thread_time() + _PATIENCE

    def on_call(frame: FrameType, *_: Any) -> None:
        if time.thread_time() > deadline and not frame.f_code.co_name.startswith(("__", "<")):
            caller = frame.f_back.f_code.co_filename if frame.f_back else "<"
            in_library = caller.startswith(("<", sys.base_prefix)) or "-packages" in caller
            if not in_library or "pipelines" in caller:
                raise _LongEnough

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        with contextlib.suppress(_LongEnough):
            yield
    finally:
        sys.settrace(before)
