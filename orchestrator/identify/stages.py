"""Calls the `identify` stage that a step names, and turns its output into files and figures."""

import pandas as pd

from envs.plants.varied import Family
from orchestrator.engine.checkpoints import StoredCheckpoints
from orchestrator.engine.step import Output
from orchestrator.store.tables import to_parquet
from orchestrator.store.weights import identifiers_bytes, load_identifiers, trained_bytes
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.identify.identifier import train_identifier
from pipelines.identify.playing import assess, identifier_error
from pipelines.identify.settings import IdentifierSettings, PolicySettings
from rllib_models.settings import EmbeddingSettings


def _family(given: StepInputs) -> Family:
    robot = given.robot if "robot" in given.manifests else None
    return Family.model_validate(given.settings["family"] | {"robot": robot})


def _universal(given: StepInputs, checkpoints: StoredCheckpoints) -> Output:
    from pipelines.identify.policy import train_policy

    settings = given.settings
    trained = train_policy(
        _family(given),
        settings["context"],
        PolicySettings.model_validate(settings["policy"]),
        settings["seed"],
        settings["embedding"] and EmbeddingSettings.model_validate(settings["embedding"]),
        settings["embedding_dim"],
        checkpoints,
    )
    curve = to_parquet(pd.DataFrame(trained.curve))
    files = {"module.safetensors": trained_bytes(trained), "curve.parquet": curve}
    return Output(files, {"train_steps": trained.steps, "resumed_at": checkpoints.resumed_at})


def _identifier(given: StepInputs, _: StoredCheckpoints) -> Output:
    settings = IdentifierSettings.model_validate(given.settings["identifier"])
    rounds = train_identifier(
        given.trained.module, _family(given), settings, given.settings["seed"]
    )
    return Output({"identifier.safetensors": identifiers_bytes(rounds)}, {})


def _assess(given: StepInputs, _: StoredCheckpoints) -> Output:
    settings, policy, family, identifier = (
        given.settings,
        given.trained.module,
        _family(given),
        None,
    )
    if number := settings["round"]:
        identifier = load_identifiers(given.read("identifier", "identifier.safetensors"))[
            number - 1
        ]
    episodes = assess(
        policy, family, identifier, settings["simulator"], settings["episodes"], settings["seed"]
    )
    figures = episodes.filter(["success_rate", "tracking_error"]).mean().to_dict() | {
        "episodes": len(episodes),
        "mean_return": float(episodes["return"].mean()),
        "osi_error": identifier and identifier_error(policy, family, episodes),
        "train_steps": given.manifests["module"].figures["train_steps"],
    }
    return Output({"episodes.parquet": to_parquet(episodes)}, figures)


def _relevance(given: StepInputs, _: StoredCheckpoints) -> Output:
    from pipelines.identify.relevance import relevance

    episodes, seed = given.settings["episodes"], given.settings["seed"]
    rows, examples = relevance(given.trained.module, _family(given), episodes, seed)
    return Output(
        {"relevance.parquet": to_parquet(rows), "examples.parquet": to_parquet(examples)}, {}
    )


STAGES = {
    "universal": _universal,
    "identifier": _identifier,
    "assess": _assess,
    "relevance": _relevance,
}
