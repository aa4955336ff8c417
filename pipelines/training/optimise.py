"""The loop around RLlib's PPO that both studies share: a curve, and checkpoints to resume from."""

from collections.abc import Iterator

from pipelines.training.trained import Checkpoints, Trained
from rllib_models.ppo.training import Training
from rllib_models.rllib.importing import importing_rllib


def resume(training: Training, checkpoints: Checkpoints | None) -> Trained:
    """Bring `training` to where the last checkpoint was, if there is one."""
    progress = (checkpoints and checkpoints.load()) or Trained(training.module)
    training.module.load_state_dict(progress.module.state_dict())
    training.iteration = progress.steps // training.batch_size
    progress.module = training.module
    return progress


def updates(
    training: Training, progress: Trained, checkpoints: Checkpoints | None
) -> Iterator[dict[str, float]]:
    """Update until `training.iterations`. Each yields its row of the curve, to be added to."""
    if training.iteration >= training.iterations:
        return
    with importing_rllib():
        from rllib_models.rllib.algorithm import build_ppo

    algorithm = build_ppo(training)
    try:
        optimizer = algorithm.optimizer
        for name, values in progress.optimizer.get(0, {}).items():
            optimizer.state[name].copy_(values)
        while training.iteration < training.iterations:
            algorithm.train()
            progress.curve.append({"steps": training.iteration * training.batch_size})
            progress.curve[-1] |= algorithm.figures
            yield progress.curve[-1]
            progress.optimizer = {0: optimizer.state}
            if checkpoints and training.resumable:
                checkpoints.offer(progress)
    finally:
        algorithm.stop()
