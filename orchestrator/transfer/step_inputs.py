"""Loads what a step reads from the store, as the objects that the stages take."""

from functools import cached_property
from typing import Any

import pyarrow

from envs.robots.robot import Robot
from envs.task import Task
from orchestrator.inputs.task_code import TaskCode
from orchestrator.store.steps import Manifest, Store
from orchestrator.store.tables import from_parquet
from orchestrator.store.weights import load_trained, load_vae
from pipelines.alignment.recording import Recording
from pipelines.body import Body
from pipelines.training.trained import Trained
from rllib_models.bases.interface import CartesianBases, JointBases
from rllib_models.bases.vae import Vae
from rllib_models.policy.policy import Policy


class StepInputs:
    def __init__(self, store: Store, settings: dict[str, Any], keys: dict[str, str]) -> None:
        self.store = store
        self.settings = settings
        self.manifests = {role: store.require(key) for role, key in keys.items()}

    @staticmethod
    def of(store: Store, manifest: Manifest) -> "StepInputs":
        """What a finished step was given."""
        return StepInputs(store, manifest.settings, manifest.inputs)

    def read(self, role: str, name: str) -> bytes:
        return self.store.read(self.manifests[role], name)

    @property
    def task(self) -> type[Task]:
        return TaskCode.model_validate(self.settings["task"]).load()

    @cached_property
    def robot(self) -> Robot:
        return Robot.model_validate_json(self.read("robot", "robot.json"))

    @cached_property
    def body(self) -> Body:
        kind = self.settings["bases"]
        if kind in ("first", "second"):
            return Body(self.robot, self.vae("bases", kind))
        return Body(
            self.robot, {"joint": JointBases, "cartesian": CartesianBases}[kind](self.robot)
        )

    @cached_property
    def trained(self) -> Trained:
        return load_trained(self.read("module", "module.safetensors"))

    @property
    def policy(self) -> Policy:
        return self.body.policy(self.trained.module)

    def vae(self, role: str, side: str) -> Vae:
        return load_vae(self.read(role, f"{side}.safetensors"))

    def recording(self, role: str) -> Recording:
        recording = Recording.from_frame(from_parquet(self.read(role, "reaching.parquet")))
        # Arrow would keep twice the recording's size, for a next table that never comes.
        pyarrow.default_memory_pool().release_unused()
        return recording
