"""Calls the stage that a step names, and turns its output into files and figures.

Training is imported where it is used, because RLlib takes seconds to load and most workers only
evaluate.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from envs.robots.arm import Arm
from envs.robots.placement import place, reachable_share
from envs.robots.robot import flying_tool
from orchestrator.engine.checkpoints import StoredCheckpoints
from orchestrator.engine.step import Output
from orchestrator.identify import stages as identify
from orchestrator.store.tables import to_parquet
from orchestrator.store.weights import trained_bytes, vae_bytes
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.alignment.align import Aligned, found_space, join_space
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings
from pipelines.evaluate import evaluate, failure_map
from pipelines.settings import EvaluationSettings
from pipelines.training.along_training import success_along_training
from pipelines.training.settings import FinetuneSettings, TrainSettings
from pipelines.training.trained import Trained
from rllib_models.settings import PpoSettings

_SIDES = ("first", "second")


def _mount(given: StepInputs, _: StoredCheckpoints) -> Output:
    arm = given.settings["arm"]
    robot = place(Arm.model_validate(arm)) if arm else flying_tool()
    files = {"robot.json": robot.model_dump_json(indent=1).encode()}
    return Output(files, {"scale": robot.scale, "reachable": reachable_share(robot)})


def _record(given: StepInputs, _: StoredCheckpoints) -> Output:
    frame = record(given.robot, **given.settings).to_frame()
    return Output({"reaching.parquet": to_parquet(frame)}, {"states": len(frame)})


def _align(given: StepInputs, _: StoredCheckpoints) -> Output:
    first, second = map(given.recording, _SIDES)
    alignment, seed = given.settings["alignment"], given.settings["seed"]
    settings = BasesSettings.model_validate(given.settings["bases"])
    if "space" in given.manifests:
        aligned = join_space(given.vae("space", "first"), first, second, alignment, settings, seed)
    else:
        aligned = found_space(first, second, alignment, settings, seed)
    files = {
        f"{side}.safetensors": vae_bytes(v) for side, v in zip(_SIDES, aligned.vaes, strict=True)
    }
    files["latents.parquet"] = to_parquet(_latents(aligned))
    if alignment == "dtw":
        files["pairing.parquet"] = to_parquet(aligned.pairing)
    figures = {
        "cross_decoding_error": dict(zip(_SIDES, aligned.cross_decoding_errors, strict=True)),
        "reconstruction_error": dict(zip(_SIDES, aligned.reconstruction_errors, strict=True)),
        "speed_ratio": float(aligned.pairing["speed_ratio"].median()),
        "attempts": aligned.attempts,
    }
    return Output(files, figures)


def _latents(aligned: Aligned) -> pd.DataFrame:
    frames = [
        pd.DataFrame(latents).add_prefix("z").assign(side=side)
        for side, latents in zip(_SIDES, aligned.held_out_latents, strict=True)
    ]
    return pd.concat(frames)


def _module_output(trained: Trained, **figures: Any) -> Output:
    files = {
        "module.safetensors": trained_bytes(trained),
        "curve.parquet": to_parquet(pd.DataFrame(trained.curve)),
    }
    reached = {f"steps_to_{percent}": trained.steps_to(percent / 100) for percent in (95, 98)}
    return Output(files, reached | figures)


def _train(given: StepInputs, checkpoints: StoredCheckpoints) -> Output:
    from pipelines.training.train import train

    mode, longest, seed = (given.settings[n] for n in ("delay_mode", "longest_delay", "seed"))
    settings = TrainSettings.model_validate(given.settings["train"])
    trained = train(given.task, given.body, mode, longest, settings, seed, checkpoints)
    resumed_at = checkpoints.resumed_at
    return _module_output(
        trained, train_steps=trained.steps, finetune_steps=0, resumed_at=resumed_at
    )


def _transplant(given: StepInputs, _: StoredCheckpoints) -> Output:
    from pipelines.training.train import transplant

    module = transplant(given.task, given.trained.module, given.body, given.settings["seed"])
    return _module_output(Trained(module), train_steps=given.trained.steps, finetune_steps=0)


def _finetune(given: StepInputs, checkpoints: StoredCheckpoints) -> Output:
    from pipelines.training.train import finetune

    module = given.trained.module
    for layer in module.hidden_layers():
        layer.requires_grad_(not given.settings["freeze_hidden"])
    trained = finetune(
        given.task,
        module,
        given.body,
        given.settings["longest_delay"],
        PpoSettings.model_validate(given.settings["ppo"]),
        FinetuneSettings.model_validate(given.settings["finetuning"]),
        given.settings["seed"],
        checkpoints,
    )
    train_steps = given.manifests["module"].figures["train_steps"]
    return _module_output(trained, train_steps=train_steps, finetune_steps=trained.steps)


def _evaluate(given: StepInputs, _: StoredCheckpoints) -> Output:
    delay = given.settings["delay"]
    episodes = evaluate(
        given.policy.act,
        given.task,
        given.robot,
        range(delay, delay + 1),
        given.settings["episodes"],
        given.settings["seed"],
        EvaluationSettings.model_validate(given.settings["evaluation"]),
    )
    figures = given.manifests["module"].figures | {
        "episodes": len(episodes),
        "successes": int(episodes["success"].sum()),
        "mean_return": float(episodes["return"].mean()),
        "failures": failure_map(given.task, episodes),
        "map_axes": given.task.map_axes,
    }
    if "tracking_error" in episodes:
        figures["tracking_error"] = float(episodes["tracking_error"].mean())
    compact = episodes.astype(dict.fromkeys(episodes.select_dtypes(float), np.float32))
    return Output({"episodes.parquet": to_parquet(compact)}, figures)


def _along_training(given: StepInputs, _: StoredCheckpoints) -> Output:
    episodes, seed = given.settings["episodes"], given.settings["seed"]
    frame = success_along_training(given.task, given.trained, given.body, episodes, seed)
    return Output({"success.parquet": to_parquet(frame)}, {})


_STAGES: dict[str, Callable[[StepInputs, StoredCheckpoints], Output]] = {
    "mount": _mount,
    "record": _record,
    "found": _align,
    "join": _align,
    "train": _train,
    "transplant": _transplant,
    "finetune": _finetune,
    "evaluate": _evaluate,
    "along-training": _along_training,
    **identify.STAGES,
}


def run_stage(stage: str, given: StepInputs, checkpoints: StoredCheckpoints) -> Output:
    torch.set_num_threads(1)
    return _STAGES[stage](given, checkpoints)
