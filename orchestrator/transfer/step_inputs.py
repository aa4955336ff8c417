"""Loads what a transfer step reads from the store, as the objects that the pipelines take."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from envs.data import Data
from envs.robots.robot import Robot
from envs.task import Task
from orchestrator.engine.stage import StepContext
from orchestrator.inputs.mounting import mounted_robot
from orchestrator.inputs.plugins.plugin import METHOD, TASK, Loader, Plugin
from orchestrator.inputs.plugins.trust import vet_stored_code
from orchestrator.store.steps import Manifest, Store

if TYPE_CHECKING:
    from pipelines.body import Body
    from pipelines.training.trained import Trained
    from rllib_models.policy.policy import Policy


class OnRobot(Data):
    """The settings of every step that puts a task on a robot behind its bases.

    Its inputs are the `robot`, the fitted `bases` if the method has any, and often a `module`.
    """

    task: Plugin
    #: The method whose bases they are, and which of the two that its fit gave.
    bases: Plugin
    side: str = ""
    seed: int


class StepInputs:
    """Each attribute is loaded when it is first asked for. `prefix` begins the inputs' names."""

    def __init__(
        self, context: StepContext, step: OnRobot, loader: Loader | None = None, prefix: str = ""
    ) -> None:
        self._context, self._step, self._prefix = context, step, prefix
        self.loader = loader or Loader(context.store, scope=context)
        #: All of the step's settings.
        self.settings: dict[str, Any] = step.model_dump()

    @staticmethod
    def of(store: Store, manifest: Manifest, trust_code: bool = False) -> "StepInputs":
        """What a finished step was given. The run's stored code must be the user's own, or trusted.

        Use it in a `with` block wherever the task is played, so that its relative paths work.
        """
        context, settings = StepContext(store, manifest.inputs), manifest.settings
        if manifest.format_version == 1:
            settings = settings | _bases_of_format_1(context, settings["bases"])
        step = OnRobot.model_validate({name: settings[name] for name in OnRobot.model_fields})
        given = StepInputs(
            context, step, Loader(store, partial(vet_stored_code, trust_code=trust_code))
        )
        given.settings = settings
        return given

    def __enter__(self) -> Self:
        self.loader.scope = self._context
        return self

    def __exit__(self, *error: Any) -> None:
        self._context.close()
        self.loader.scope = None

    @cached_property
    def task(self) -> type[Task]:
        return self.loader.load(TASK, self._step.task).in_setup(self.robot.setup)

    @cached_property
    def robot(self) -> Robot:
        return mounted_robot(self._context, f"{self._prefix}robot")

    @cached_property
    def body(self) -> "Body":
        from orchestrator.store.weights import load_bases
        from pipelines.body import Body

        method = self.loader.load(METHOD, self._step.bases)
        if not self._step.side:
            return Body(self.robot, method.bases(self.robot))
        state, _ = load_bases(
            self._context.read(f"{self._prefix}bases", f"{self._step.side}.safetensors")
        )
        return Body(self.robot, method.restore(self.robot, state))

    @cached_property
    def trained(self) -> "Trained":
        from orchestrator.store.weights import load_trained

        return load_trained(self._context.read(f"{self._prefix}module", "module.safetensors"))

    @property
    def policy(self) -> "Policy":
        return self.body.policy(self.trained.module)


def _bases_of_format_1(context: StepContext, kind: str) -> dict[str, Any]:
    """Format 1 named the kind of bases, and kept a VAE's settings in its file."""
    from orchestrator.store.weights import load_bases

    if kind in ("joint", "cartesian"):
        return {"bases": {"name": "scratch" if kind == "joint" else "cartesian"}, "side": ""}
    _, description = load_bases(context.read("bases", f"{kind}.safetensors"))
    return {"bases": {"name": "latent", "settings": {"vae": description["settings"]}}, "side": kind}
