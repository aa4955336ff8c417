"""The stages of `identify`: a policy, its identifier, their evaluation, and what matters to it."""

from typing import TYPE_CHECKING, Literal

from envs.data import Data
from envs.plants.family import Family, Simulator
from envs.plants.plant import Range
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.inputs.mounting import mounted_robot
from orchestrator.inputs.plugins.plugin import TASK, Loader, Plugin
from orchestrator.store.tables import to_parquet
from pipelines.identify.settings import IdentifierSettings, PolicySettings
from rllib_models.settings import EmbeddingSettings

if TYPE_CHECKING:
    from rllib_models.identify.universal import UniversalPolicy


class OnFamily(Data):
    """The settings of every step here: the Hopper or a task, and what varies in it."""

    task: Plugin | None
    ranges: tuple[tuple[str, Range], ...]
    dummies: int
    seed: int

    def family(self, context: StepContext) -> Family:
        if not self.task:
            return Family(ranges=self.ranges, dummies=self.dummies)
        task, robot = Loader(context.store).load(TASK, self.task), mounted_robot(context)
        return Family(ranges=self.ranges, dummies=self.dummies, task=task, robot=robot)


def _policy(context: StepContext) -> "UniversalPolicy":
    from orchestrator.store.weights import load_trained

    return load_trained(context.read("module", "module.safetensors")).module


class Universal(OnFamily):
    context: Literal["nothing", "memory", "parameters", "embedding"]
    policy: PolicySettings
    embedding: EmbeddingSettings | None
    embedding_dim: int


@stage("universal", trains=True)
def universal(settings: Universal, context: StepContext) -> Output:
    from pipelines.identify.policy import train_policy

    trained = train_policy(
        settings.family(context),
        settings.context,
        settings.policy,
        settings.seed,
        settings.embedding,
        settings.embedding_dim,
        context.checkpoints,
    )
    return Output(
        context.checkpoints.final_files(trained),
        {"train_steps": trained.steps, "resumed_at": context.checkpoints.resumed_at},
    )


class Identifying(OnFamily):
    identifier: IdentifierSettings


@stage("identifier")
def identifier(settings: Identifying, context: StepContext) -> Output:
    from orchestrator.store.weights import identifiers_bytes
    from pipelines.identify.identifier import train_identifier

    family = settings.family(context)
    rounds = train_identifier(_policy(context), family, settings.identifier, settings.seed)
    return Output({"identifier.safetensors": identifiers_bytes(rounds)}, {})


class Assessment(OnFamily):
    simulator: Simulator
    #: Which round's identifier the policy runs on, if any.
    round: int | None
    episodes: int


@stage("assess", trial=True)
def assess(settings: Assessment, context: StepContext) -> Output:
    from orchestrator.store.weights import load_identifiers
    from pipelines.identify.playing import assess, identifier_error, mean_measures

    policy, family, estimator = _policy(context), settings.family(context), None
    if settings.round:
        rounds = load_identifiers(context.read("identifier", "identifier.safetensors"))
        estimator = rounds[settings.round - 1]
    episodes = assess(
        policy, family, estimator, settings.simulator, settings.episodes, settings.seed
    )
    measures = mean_measures(family, episodes)
    figures = {
        "episodes": len(episodes),
        "mean_return": float(episodes["return"].mean()),
        "success_rate": measures.pop("success_rate", None),
        "measures": measures,
        "metrics": family.task.metrics if family.task else (),
        "osi_error": estimator and identifier_error(policy, family, episodes),
        "train_steps": context.manifests["module"].figures["train_steps"],
    }
    return Output({"episodes.parquet": to_parquet(episodes)}, figures)


class Relevance(OnFamily):
    episodes: int


@stage("relevance", trial=True)
def relevance(settings: Relevance, context: StepContext) -> Output:
    from pipelines.identify.relevance import relevance

    family = settings.family(context)
    rows, examples = relevance(_policy(context), family, settings.episodes, settings.seed)
    files = {"relevance.parquet": to_parquet(rows), "examples.parquet": to_parquet(examples)}
    return Output(files, {})
