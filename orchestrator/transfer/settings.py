"""Every setting of a grid. One model serves the command line, the docs and the run's record."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, PositiveFloat, field_validator

from envs.data import Data
from envs.episodes.delay import delay_steps
from envs.workspace import CONTROL_PERIOD, SetupName
from orchestrator.inputs.fields import Distinct, GridSettings, Keyword, Names
from orchestrator.transfer.stages.training import DelayMode
from pipelines.alignment.settings import BasesSettings, RecordSettings
from pipelines.settings import EvaluationSettings
from pipelines.training.settings import FinetuneSettings, TrainSettings

_Delay = Annotated[float, AfterValidator(lambda s: round(delay_steps(s) * CONTROL_PERIOD, 6))]


class Studies(Data):
    along_training: bool = Field(False, description="also test each check's module on every robot")
    episodes: int = Field(200, ge=1, le=10_000, description="episodes for each of those tests")
    latent_sizes: Any = Field((), exclude=True)

    @field_validator("latent_sizes")
    @classmethod
    def _is_now_a_sweep(cls, sizes: Any) -> tuple[()]:
        if sizes:
            raise ValueError("give these sizes as --sweep bases.vae.latent_size=2,4,6")
        return ()


class Experiment(GridSettings):
    setup: Annotated[SetupName, Keyword] = Field(
        "thesis", description="arms scaled to one size, or at true size on a `bench` or a `desk`"
    )
    robots: Names = Field(("panda", "ur10", "braccio"), description="sources and targets")
    sources: Names | None = Field(None, description="the robots to train on; by default, all")
    tasks: Names | None = Field(None, description="by default, the set-up's own")
    methods: Names = Field(("latent",), description="how a module meets a robot")
    align: Names = Field(
        ("time",), description="how methods that need recordings pair their states"
    )
    delays: Annotated[tuple[_Delay, ...], Field(min_length=1), Distinct] | None = Field(
        None, description="seconds; by default, each task's own"
    )
    delay_modes: Annotated[
        tuple[Annotated[DelayMode, Keyword], ...], Field(min_length=1), Distinct
    ] = Field(("unaware", "history"), description="what modules know of the delay")
    episodes: int = Field(1000, ge=1, le=1_000_000, description="evaluation episodes for each cell")
    finetune: bool = Field(False, description="also fine-tune each transfer on its target")
    founders: tuple[str, str] | None = Field(
        None,
        description="found the latent space, and others are fitted to the first; by default"
        " braccio and panda, or panda and ur10 at true size or where the tool turns",
    )
    speeds: dict[str, Annotated[PositiveFloat, Field(ge=0.25, le=2)]] = Field(
        {"ur10": 1.0, "panda": 1.2, "braccio": 1.4},
        description="with `dtw`: how fast each robot reaches; 1 unless listed",
    )
    record: RecordSettings = RecordSettings()
    bases: BasesSettings = BasesSettings()
    train: TrainSettings = TrainSettings()
    finetuning: FinetuneSettings = FinetuneSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    studies: Studies = Studies()


#: What each preset changes from the defaults above.
PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "smoke": {
        "episodes": 8,
        "record": {"trajectories": 60},
        "bases": {"steps": 80, "dtw": {"steps": 30}, "largest_error": 2.0},
        "train": {
            "ppo": {"steps": 800, "batch_size": 400, "minibatch_size": 200, "epochs": 2},
            "precision": {"share": 1.0},
            "imitation": {"steps": 400, "rounds": 2, "updates": 10},
            "validations": 1,
            "validation_episodes": 4,
            "undelayed_share": 1.0,
        },
        "finetuning": {"steps": 400, "validations": 1, "validation_episodes": 4},
        "studies": {"episodes": 4},
    },
    "paper": {
        "delay_modes": ["unaware", "aware"],
        "bases": {
            "vae": {"architecture": "plain", "hidden": [128, 128, 128]},
            "weights": {"kl": 0.00015, "soft_dtw": 0.0025, "goals": 0.0},
            "dtw": {"steps": 9400, "gamma": 1.0, "pair_states": False},
            "steps": 90_000,
            "batch_size": 100,
            "learning_rate": 5e-4,
            "one_cycle": False,
            "input_noise": 0.0,
            "largest_error": 0.5,
        },
        "train": {
            "precision": {"episode_steps": 1000, "share": 1.0, "effort": 0.0, "state_bias": 0.0},
            "module": {
                "hidden": [225, 225, 225],
                "offset_features": False,
                "action_limit": 3.0,
                "initial_log_std": 0.0,
            },
            "ppo": {
                "steps": 6_500_000,
                "batch_size": 40_960,
                "minibatch_size": 2048,
                "epochs": 6,
                "learning_rate": 3e-4,
                "gamma": 0.99,
                "gae_lambda": 0.95,
                "entropy": 0.01,
                "decay_clip": True,
                "effort": 0.0,
                "servo_spread": 0.0,
                "reward": "thesis",
            },
            "imitation": {"steps": 0},
            "settled_at": None,
            "undelayed_share": 1.0,
        },
        "finetuning": {"steps": 3_000_000, "learning_rate": 3e-4},
    },
}
