"""Plays an exported policy on somebody else's model of its arm, knowing only policy.json.

    python benchmarks/stand_ins/play.py EXPORTED_FOLDER --mujoco ARM.xml
    python benchmarks/stand_ins/play.py EXPORTED_FOLDER --pybullet franka_panda/panda.urdf

Nothing in this folder imports the rest of the project. The scene is real in size and gravity.
Commands are ramped and integrated into position targets at about 200 Hz, as a driver does.
"""

import argparse
import json
from collections import Counter, deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from scipy.optimize import least_squares
from trials import TRIALS, Trial
from world import About, World

SERVO_RATE = 200


class Episode(NamedTuple):
    outcome: str
    #: In newtons: the force at the end, and the greatest that lasted the force rule's time.
    final_force: float
    lasting_force: float


def start_posture(about: About, world: World, tip: np.ndarray) -> np.ndarray:
    """The joint positions near `home` that put the tip there, with the tool turned as at home."""
    home = np.array(about["home"])
    world.set_joints(home)
    _, axes = world.pose("tool")

    def misses(position: np.ndarray) -> np.ndarray:
        world.set_joints(position)
        at, turned = world.pose("tool")
        # An arm with five joints can keep the tool down, but not its heading.
        heading = (turned - axes)[:, 0] * (len(home) > 5)
        return np.hstack([at - tip, (turned - axes)[:, 2], heading, 0.003 * (position - home)])

    def jacobian(position: np.ndarray) -> np.ndarray:
        """With long steps, since PyBullet gives poses in single precision."""
        steps = 1e-3 * np.eye(len(home))
        return np.array([misses(position + s) - misses(position - s) for s in steps]).T / 2e-3

    return least_squares(misses, home, jacobian, max_nfev=12).x


def play_episode(
    about: About,
    session: onnxruntime.InferenceSession,
    world: World,
    trial: Trial,
    latency: float,
    force_rule: bool,
) -> Episode:
    """`latency` is the seconds that each target and switch takes to reach the arm."""
    period, rule = 1 / about["control_rate_hz"], about["force_stop"]
    ticks = round(period * SERVO_RATE)
    seconds, (target, _) = period / ticks, world.joints()
    most_change = period * np.array([j["acceleration"] or np.inf for j in about["joints"]])
    on_the_way: deque = deque([(target, None)] * round(latency / seconds))
    forces = deque([0.0], maxlen=round(rule["seconds"] / seconds))
    last, lasting, parts = np.zeros_like(target), 0.0, trial.observe()
    trial.begin()
    for _ in range(about["episode"]["steps"]):
        position, velocity = world.joints()
        task = np.hstack([parts[name] for name in about["task_observation"]])
        known = {"joint_position": position, "joint_velocity": velocity, "task": task}
        # The policy is told of no delay, so nothing is in flight for it.
        known |= dict.fromkeys(("travel", "mean_travel", "last_command"), 0 * position)
        known["delay"] = np.zeros(1)
        feed = {name: known[name][None].astype(np.float32) for name in about["inputs"]}
        (command,), (switches,) = session.run(None, feed)
        change = (command - last) / max(1, np.abs((command - last) / most_change).max())
        for tick in range(ticks):
            target = target + (last + change * (tick + 0.5) / ticks) * seconds
            on_the_way.append((target, None if tick else switches > 0))
            arrived, switched = on_the_way.popleft()
            if switched is not None:
                trial.switch(switched)
            touch = world.follow(arrived, seconds)
            trial.advance(seconds)
            forces.append(touch.force)
            lasting = max(lasting, min(forces))
            if force_rule and (touch.link_hit or lasting > rule["newtons"]):
                reason = "a link hit something" if touch.link_hit else "too much force"
                return Episode(reason, touch.force, lasting)
        last, parts = last + change, trial.observe()
    return Episode("success" if trial.success() else "missed", float(np.mean(forces)), lasting)


def play(
    folder: Path, simulator: str, model: Path, episodes: int, latency: float, force_rule: bool
) -> list[Episode]:
    about = json.loads((folder / "policy.json").read_text(encoding="utf-8"))
    if about["task"] not in TRIALS:
        raise SystemExit(f"there is no trial of {about['task']}, only of {', '.join(TRIALS)}")
    kind, options = TRIALS[about["task"]], onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "policy.onnx", options)
    world: World
    if simulator == "mujoco":
        from in_mujoco import MujocoWorld

        world = MujocoWorld(about, model, kind.objects)
    else:
        from in_pybullet import PybulletWorld

        world = PybulletWorld(about, model, kind.objects)
    played, rng = [], np.random.default_rng(0)
    for _ in range(episodes):
        world.set_joints(start_posture(about, world, rng.uniform(**about["scene"]["tip_start_m"])))
        trial = kind(about, world, rng)
        played.append(play_episode(about, session, world, trial, latency, force_rule))
    return played


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    simulators = parser.add_mutually_exclusive_group(required=True)
    simulators.add_argument("--mujoco", type=Path, help="an MJCF file with position servos")
    simulators.add_argument("--pybullet", type=Path, help="a URDF file within pybullet_data")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--latency", type=float, default=0.0, help="in seconds")
    parser.add_argument(
        "--force-rule", action="store_true", help="fail on too much force, or on a link's contact"
    )
    given = parser.parse_args()
    simulator, model = ("mujoco", given.mujoco) if given.mujoco else ("pybullet", given.pybullet)
    played = play(given.folder, simulator, model, given.episodes, given.latency, given.force_rule)
    outcomes, final, lasting = zip(*played, strict=True)
    figures = {
        "success_rate": outcomes.count("success") / len(played),
        "outcomes": Counter(outcomes),
        "median_final_force_n": round(float(np.median(final)), 1),
        "median_lasting_force_n": round(float(np.median(lasting)), 1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
