"""Transfer methods. Each module here is a built-in one, written as a user's own would be.

The driver imports them to plan, so they import torch only inside their functions.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

from pipelines.pluggable import Pluggable, classes_in

if TYPE_CHECKING:
    from torch import Tensor

    from envs.robots.robot import Robot
    from envs.task import Task
    from pipelines.alignment.recorded import Recorded
    from pipelines.body import Body
    from pipelines.training.settings import FinetuneSettings, TrainSettings
    from pipelines.training.together import Lesson
    from pipelines.training.trained import Trained
    from rllib_models.bases.interface import Bases
    from rllib_models.policy.task_module import TaskModule

METHODS = classes_in(__name__, __path__)

Needs = Literal["recordings", "kinematics", "nothing"]
TrainedOn = Literal["source", "target", "tool", "others"]


class Method(Pluggable, ABC):
    """A way to give each robot its bases, so that one task module works between all of them."""

    #: What it must have of each robot. Only with `recordings` is `fit` called.
    needs: ClassVar[Needs] = "recordings"
    #: That in words, for the `methods` table, where the usual ones will not do.
    data_needed: ClassVar[str | None] = None
    #: Where its modules train: on each source, on each target, once on a free-flying tool, or with
    #: `train_together` on all the other pairs of a robot and a task.
    trained_on: ClassVar[TrainedOn] = "source"
    #: A built-in method that has the same bases, and so the same modules.
    shares_modules_with: ClassVar[str | None] = None
    #: How often `fit` is tried, each time on new bases, while it raises `PoorFitError`.
    attempts: int = 1
    #: A guess at the seconds that `fit` takes, for the time remaining.
    cost: float = 20.0
    _choices = {"needs": get_args(Needs), "trained_on": get_args(TrainedOn)}

    @abstractmethod
    def bases(self, robot: Robot) -> Bases:
        """New bases for a robot. Stored ones are rebuilt by loading a `state_dict` into these."""

    def fit(self, first: Any, second: Any, data: Recorded) -> dict[str, Any] | None:
        """Train two robots' bases in place, so that they agree. It may return figures to keep.

        Unless `data.founding`, `first` is the first founder's finished bases and must not change.
        """
        raise NotImplementedError(f"{type(self).__name__} needs recordings, so it must define fit")

    def shared_state(self, bases: Any, states: Tensor) -> Tensor:
        """What `fit` makes agree between robots, for states (N, 2 * joints). For the report."""
        return bases.input_base(*states.chunk(2, dim=1))

    def restore(self, robot: Robot, state: dict[str, Tensor]) -> Bases:
        """A robot's frozen bases, from their `state_dict`. A buffer takes the shape that it had."""
        import torch

        with torch.random.fork_rng(devices=[]):
            bases = self.bases(robot)
        for name, buffer in bases.named_buffers():
            if name in state:
                buffer.resize_(state[name].shape)
        bases.load_state_dict(state)
        return bases.requires_grad_(False).eval()

    def training(self, settings: TrainSettings) -> TrainSettings:
        """The settings that its new modules train with."""
        return settings

    def transplant(
        self, task: type[Task], module: TaskModule, target: Body, seed: int
    ) -> TaskModule:
        """What a target starts from, where a source's module does not fit its bases as it is.

        A method that overrides this is always fine-tuned.
        """
        return module

    @classmethod
    def adapts(cls) -> bool:
        """Whether a source's module only starts a target's, which is then always trained on."""
        return cls.transplant is not Method.transplant

    def finetuning(self, settings: FinetuneSettings, train: TrainSettings) -> FinetuneSettings:
        """The settings that its transfers are fine-tuned with."""
        return settings

    def freeze(self, module: TaskModule) -> None:
        """Fix whatever fine-tuning must not change, with `requires_grad_(False)`."""

    def guidance(self, bases: list[Any], states: list[Tensor]) -> Tensor:
        """What fine-tuning adds to each episode's reward, shape (episodes,).

        If a method overrides this, the source plays the target's episodes in step with it. Both
        lists hold the source's and then the target's; a state is positions, then velocities.
        """
        raise NotImplementedError

    def train_together(self, lesson: Lesson) -> tuple[Bases, Trained]:
        """The bases and the module for `lesson.tested`, from training on `lesson.others` alone."""
        raise NotImplementedError(f"{type(self).__name__} must define train_together")
