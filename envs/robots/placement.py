"""Where to mount an arm so that its tool covers the workspace."""

from functools import cache

import numpy as np
from scipy.optimize import minimize

from envs.robots.arm import Arm
from envs.robots.kinematics import Chain
from envs.robots.mount_search import MountSearch, shortfall
from envs.robots.robot import Robot
from envs.robots.tool_angles import pose_at
from envs.workspace import THESIS, Setup

#: `reach_of` the built-in UR10, in metres.
UR10_REACH = 1.343536889100247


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
def place(arm: Arm, setup: Setup = THESIS) -> Robot:
    """Give `arm` the best mount that the search finds. Unless the set-up is at true size, first
    scale it to the UR10's reach. The search scores random postures, and refines the best.
    """
    if not setup.true_size and (free := arm.free_to_its_stops()) != arm:
        # Safety limits move the mount, and with it the goal list, only if they are in the way.
        found = place(free, setup)
        limited = found.arm.model_copy(update={"joints": arm.scaled(found.scale).joints})
        robot = Robot(
            arm=limited, scale=found.scale, mount=found.mount, home=found.home, setup=setup
        )
        at_home = (robot.chain.lower <= robot.home) & (robot.home <= robot.chain.upper)
        if at_home.all() and reachable_share(robot) == 1:
            return robot
    scale = 1.0
    if not setup.true_size:
        scale = arm.scale or round(UR10_REACH / reach_of(arm), 4)
    search = MountSearch(arm.scaled(scale), setup)
    chain, rng = search.chain, np.random.default_rng(0)
    middle = (chain.lower + chain.upper) / 2
    spread = 0.8 * np.minimum((chain.upper - chain.lower) / 2, np.pi)
    postures = search.point_down(middle + spread * rng.uniform(-1, 1, (400, arm.dof)))
    if setup.freedoms:
        # Turning the tool takes many more probes, so they go only to the most promising postures.
        upright = MountSearch(chain.arm, setup.turning(())).score(postures)
        postures = postures[np.argsort(-upright, kind="stable")[:100]]
    scores = search.score(postures)
    # A small arm only just covers a desk, so the search goes on there until millimetres count.
    for noise in (0.3, 0.15, 0.08, 0.04, 0.02) + (0.04, 0.02, 0.01) * (setup.name == "desk"):
        best = np.argsort(-scores, kind="stable")[:8]
        parents = np.repeat(postures[best], 10, axis=0)
        children = search.point_down(rng.normal(parents, noise))
        postures = np.vstack([postures[best], children])
        scores = np.concatenate([scores[best], search.score(children)])
    return search.mounted(scale, postures[scores.argmax()])


def reachable_share(robot: Robot) -> float:
    """The share of the workspace that the tool reaches, 0 to 1: pointing down, or turned to the
    limits of the set-up's freedoms.
    """
    setup, chain = robot.setup, robot.chain
    goals = setup.lattice(5, 13, 5)
    if setup.freedoms:
        goals = setup.at_extreme_angles(setup.lattice(3, 7, 3))
    pose = chain.forward(robot.reach(goals, iterations=20))
    return float((shortfall(chain, setup, chain.error(pose, *pose_at(goals))) == 0).mean())
