"""Transfers when the target's kinematic model is wrong, while its recordings are true.

    python benchmarks/wrong_model.py RUN [--grid NAME]

Each link is 3% too long or too short, and each joint's zero is 3 degrees off, one way or the other.
Methods that need kinematics are played again with such models, on the true arm. The others read no
model, so their stored results stand. Prints the success rates over the grid's zero-shot transfers.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from envs.robots.parts import Frame
from envs.robots.robot import Robot
from orchestrator.transfer.results import Run
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.body import Body
from pipelines.evaluate import evaluate
from rllib_models.bases.interface import CartesianBases

LENGTH_ERROR, ZERO_ERROR = 0.03, np.radians(3)


def wrong_model(robot: Robot, rng: np.random.Generator) -> Robot:
    def stretched(frame: Frame, turn: Rotation) -> dict[str, object]:
        length = 1 + LENGTH_ERROR * rng.choice([-1, 1])
        return dict(Frame.of(length * np.array(frame.xyz), (frame.rotation * turn).as_matrix()))

    arm, joints = robot.arm, []
    for joint in arm.joints:
        angle = ZERO_ERROR * rng.choice([-1, 1]) * (joint.kind == "hinge")
        turn = Rotation.from_rotvec(angle * np.array(joint.axis))
        joints.append(joint.model_copy(update=stretched(joint, turn)))
    flange = arm.flange.model_copy(update=stretched(arm.flange, Rotation.identity()))
    arm = arm.model_copy(update={"joints": tuple(joints), "flange": flange})
    return Robot(arm=arm, scale=robot.scale, mount=robot.mount, home=robot.home, setup=robot.setup)


def success_with_wrong_models(run: Run, key: str, models: int) -> float:
    """A cell's success rate, with its episodes shared out among that many wrong models."""
    with StepInputs.of(run.store, run.manifests[key]) as given:
        delay, episodes, seed = (given.settings[name] for name in ("delay", "episodes", "seed"))
        rng, delays, rates = np.random.default_rng(seed), range(delay, delay + 1), []
        for model in range(models):
            body = Body(given.robot, CartesianBases(wrong_model(given.robot, rng)))
            act, count = body.policy(given.trained.module).act, max(1, episodes // models)
            played = evaluate(act, given.task, given.robot, delays, count, seed * models + model)
            rates.append(played["success"].mean())
    return float(np.mean(rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--grid")
    parser.add_argument("--models", type=int, default=10, help="wrong models for each transfer")
    arguments = parser.parse_args()
    run = Run.open(arguments.run, arguments.grid)
    cells = run.results.query("source != target and stage == 'zero-shot'")
    wrong = [
        success_with_wrong_models(run, cell.key, arguments.models)
        if cell.method in ("cartesian", "bam")
        else cell.success_rate
        for cell in cells.itertuples()
    ]
    rates = pd.DataFrame({"true model": cells["success_rate"], "wrong model": wrong})
    print((100 * rates.groupby([cells["task"], cells["method"]]).mean()).round(1).to_string())


if __name__ == "__main__":
    main()
