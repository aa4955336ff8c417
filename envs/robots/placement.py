"""The search for where to mount an arm so that its tool covers the workspace.

Any posture with the tool pointing down fixes a mount: the one that puts that tool at the
workspace's centre, straight ahead of the base. So the search runs over postures. It scores each
by solving for the workspace's corners and edges from there, and refines the best ones.
"""

from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from envs.robots.arm import Arm, Frame, builtin_arm
from envs.robots.kinematics import Chain, Pose, pseudo_inverse
from envs.robots.robot import Robot
from envs.workspace import CENTRE, TABLE_HALF_SIZE, TOOL_DOWN, TOOL_LENGTH, lattice

_PROBES = lattice(2, 3, 2, margin=0.01) - CENTRE
_TOLERANCE = 2e-3  # metres and radians

# A mount is as good as the worst of its margins, each relative to what is plenty.
_PLENTY_OF_TRAVEL = 0.5  # radians to a joint limit
_PLENTY_OF_SPEED = 1.5  # m/s that the tip can reach in its slowest direction
_PLENTY_OF_CLEARANCE = 0.15  # metres


def reach_of(arm: Arm) -> float:
    """The flange's greatest distance from the shoulder: the first joint that does not swivel."""
    chain = Chain(arm)
    shoulder = 0 if arm.planar else 1

    def distance(q: np.ndarray) -> np.ndarray:
        pose = chain.forward(np.atleast_2d(q))
        return np.linalg.norm(pose.position - pose.origins[:, shoulder], axis=1)

    samples = np.random.default_rng(0).uniform(chain.lower, chain.upper, (2000, arm.dof))
    start = samples[distance(samples).argmax()]
    bounds = list(zip(chain.lower, chain.upper, strict=True))
    return float(-minimize(lambda q: -distance(q)[0], start, bounds=bounds).fun)


@cache
def place(arm: Arm) -> Robot:
    """Scale `arm` to the UR10's reach and give it the best mount that the search finds."""
    scale = arm.scale or round(reach_of(builtin_arm("ur10")) / reach_of(arm), 4)
    chain = Chain(arm.scaled(scale), tool_length=TOOL_LENGTH)
    rng = np.random.default_rng(0)
    middle = (chain.lower + chain.upper) / 2
    spread = 0.8 * np.minimum((chain.upper - chain.lower) / 2, np.pi)
    postures = _point_down(chain, middle + spread * rng.uniform(-1, 1, (400, arm.dof)))
    scores = _score(chain, postures)
    for noise in (0.3, 0.15, 0.08, 0.04, 0.02):
        best = np.argsort(-scores, kind="stable")[:8]
        parents = np.repeat(postures[best], 10, axis=0)
        children = _point_down(chain, rng.normal(parents, noise))
        postures = np.vstack([postures[best], children])
        scores = np.concatenate([scores[best], _score(chain, children)])
    return _mounted(chain, scale, postures[scores.argmax()])


def reachable_share(robot: Robot) -> float:
    """The share of the workspace that the tool reaches while pointing down, 0 to 1."""
    goals = lattice(5, 13, 5)
    pose = robot.chain.forward(robot.reach(goals, iterations=20))
    return float((_miss(robot.chain, robot.chain.error(pose, goals, TOOL_DOWN)) == 0).mean())


def _miss(chain: Chain, error: np.ndarray) -> np.ndarray:
    return np.maximum(0, np.abs(error[:, chain.rows]).max(axis=1) - _TOLERANCE)


def _point_down(chain: Chain, q: np.ndarray) -> np.ndarray:
    """The postures near `q` that could be home."""
    q = np.clip(q, chain.lower, chain.upper)
    for _ in range(12):
        unmet, slope = _home_conditions(chain, chain.forward(q))
        step = pseudo_inverse(slope, 1e-3) @ unmet[:, :, None]
        q = np.clip(q + np.clip(step[:, :, 0], -0.5, 0.5), chain.lower, chain.upper)
    return q


def _home_conditions(chain: Chain, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    """What is still to be met, and its Jacobian. The tool points down, unless the arm is planar,
    and is as far and as high as a given standing asks.
    """
    pointing, weight = pose.rotation[:, :, 2], not chain.arm.planar
    unmet = [weight * (TOOL_DOWN[:, 2] - pointing)]
    slopes = [weight * np.cross(pose.jacobian[:, 3:], pointing[:, :, None], axis=1)]
    if standing := chain.arm.standing:
        outward = _heading(pose.position).as_matrix()[:, :, ::2].swapaxes(1, 2)
        reached = (outward @ pose.position[:, :, None])[:, :, 0]
        unmet.append(np.array([standing.distance, CENTRE[2] - standing.height]) - reached)
        slopes.append(outward @ pose.jacobian[:, :3])
    return np.hstack(unmet), np.hstack(slopes)


def _heading(tips: np.ndarray) -> Rotation:
    """The turn about the vertical from the task's x axis to each tip, seen from the base."""
    return Rotation.from_rotvec(np.arctan2(tips[:, 1], tips[:, 0])[:, None] * [0, 0, 1])


def _score(chain: Chain, postures: np.ndarray) -> np.ndarray:
    """Higher is better; positive where every probe is reached with room to spare."""
    count, probes = len(postures), len(_PROBES)
    home = chain.forward(postures)
    offsets = (_heading(home.position).as_matrix() @ _PROBES.T).swapaxes(1, 2)
    goals = (home.position[:, None] + offsets).reshape(-1, 3)
    rotations = np.repeat(home.rotation, probes, axis=0)
    q = chain.inverse(goals, rotations, np.repeat(postures, probes, axis=0), iterations=7)
    pose = chain.forward(q)

    miss = _miss(chain, chain.error(pose, goals, rotations)).reshape(count, probes).mean(axis=1)
    unmet, _ = _home_conditions(chain, home)
    miss += np.maximum(0, np.linalg.norm(unmet, axis=1) - _TOLERANCE / 4)

    linear = sum(row < 3 for row in chain.rows)
    effort = np.linalg.norm(pseudo_inverse(pose.jacobian[:, chain.rows])[:, :, :linear], axis=2)
    # The base stands clear of the table, and the elbow and wrist stay above the tool.
    standoff = np.linalg.norm(home.position[:, :2], axis=1) - TABLE_HALF_SIZE[0] - 0.15
    beyond_shoulder = pose.origins[:, min(3, chain.arm.dof - 1) :, 2]
    margins = np.stack(
        [
            np.minimum(q - chain.lower, chain.upper - q).min(axis=1) / _PLENTY_OF_TRAVEL,
            (chain.speed / (effort + 1e-9)).min(axis=1) / _PLENTY_OF_SPEED,
            (beyond_shoulder.min(axis=1) - goals[:, 2]) / (0.75 * TOOL_LENGTH),
            (pose.origins[:, :, 2].max(axis=1) - pose.origins[:, -2:, 2].max(axis=1)) / 0.3 + 0.8,
            np.repeat(standoff, probes) / _PLENTY_OF_CLEARANCE,
        ],
        axis=1,
    )
    worst = np.minimum(1, margins.reshape(count, probes, -1).min(axis=1))
    # Among equally good mounts, take the one whose joints move least, nearest their middles.
    travel = np.ptp(q.reshape(count, probes, -1), axis=1).mean(axis=1)
    off_middle = (2 * (postures - chain.lower) / (chain.upper - chain.lower) - 1) ** 2
    awkwardness = 0.1 * travel + 0.3 * off_middle.mean(axis=1)
    return worst.min(axis=1) + 0.2 * worst.mean(axis=1) - awkwardness - 20 * miss - (miss > 0)


def _mounted(chain: Chain, scale: float, home: np.ndarray) -> Robot:
    """The robot whose tool is at the workspace's centre at `home`, its x axis facing forward."""
    pose = chain.forward(home[None])
    turn = _heading(pose.position).inv().as_matrix()[0]
    arm = chain.arm
    if not arm.planar:
        forward = (turn @ pose.rotation[0])[0]
        roll = Rotation.from_rotvec([0, 0, np.arctan2(forward[1], forward[0])])
        flange = Frame.of(np.array(arm.flange.xyz), (arm.flange.rotation * roll).as_matrix())
        arm = arm.model_copy(update={"flange": flange})
    mount = Frame.of(CENTRE - turn @ pose.position[0], turn)
    return Robot(arm=arm, scale=scale, mount=mount, home=tuple(home.tolist()))
