"""Every setting of an `identify` run."""

from typing import Annotated, Any, Literal

from pydantic import Field

from envs.plants.family import Simulator
from orchestrator.inputs.fields import Distinct, GridSettings, Keyword, Names
from pipelines.identify.settings import IdentifierSettings, PolicySettings
from rllib_models.settings import EmbeddingSettings

Method = Literal["nominal", "randomized", "oracle", "up-osi", "embedded"]
_Some = Field(min_length=1)


class IdentifyExperiment(GridSettings, coerce_numbers_to_str=True):
    env: Annotated[str, Keyword] = Field("hopper", description="`hopper`, or a built-in arm task")
    robot: str = Field("panda", description="the arm, for an arm task")
    params: Names | None = Field(
        None, description="sizes of sets, or names with optional `=LOW:HIGH`; by default 5, or all"
    )
    dummy_params: int = Field(0, ge=0, le=100, description="further ones that affect nothing")
    embedding_dims: Annotated[tuple[Annotated[int, Field(ge=1, le=16)], ...], _Some, Distinct] = (
        Field((1, 3), description="sizes of the `embedded` method's embedding")
    )
    methods: Annotated[tuple[Annotated[Method, Keyword], ...], _Some, Distinct] = Field(
        ("nominal", "randomized", "oracle", "up-osi", "embedded"), description="what to compare"
    )
    simulators: Annotated[tuple[Annotated[Simulator, Keyword], ...], _Some, Distinct] = Field(
        ("mujoco",), description="where to evaluate; training is always in MuJoCo"
    )
    episodes: int = Field(200, ge=1, le=100_000, description="evaluation episodes for each cell")
    policy: PolicySettings = PolicySettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    identifier: IdentifierSettings = IdentifierSettings()


PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "smoke": {
        "episodes": 3,
        "policy": {"ppo": {"steps": 1600, "batch_size": 800, "minibatch_size": 400, "epochs": 2}},
        "identifier": {"rounds": 2, "episodes": 4, "episode_steps": 30, "steps": 10},
    },
    "paper": {
        "policy": {"ppo": {"posture_cost": 0.0, "fall_cost": 0.0}},
        "embedding": {"reconstruction": 1.0, "decoder_spread": False},
        "identifier": {"retention": 0.0},
    },
}
#: An arm's episodes are short, its steps long, and its moves fine.
ARM_TASK = {
    "policy": {
        "module": {"initial_log_std": -1.4},
        "ppo": {
            **{"steps": 500_000, "batch_size": 3000, "minibatch_size": 300},
            **{"learning_rate": 3e-3, "gamma": 0.95, "gae_lambda": 0.8},
        },
    },
    "identifier": {"episodes": 200, "steps": 1500},
}
