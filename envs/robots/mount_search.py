"""How good a mount is, for the search in `placement`.

Any posture with the tool pointing down fixes a mount: the one that puts that tool at the
workspace's centre, straight ahead of the base. A posture is scored by solving for the workspace's
corners and edges from there. At true size the base must be on the table, or on a riser.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from envs.robots.arm import Arm
from envs.robots.kinematics import Chain, Pose, pseudo_inverse
from envs.robots.leaning import MOST_LEAN, lean
from envs.robots.parts import Frame
from envs.robots.robot import Robot, tool_length
from envs.robots.tool_angles import rotation_at
from envs.simulation.self_contact import SelfContact
from envs.workspace import TABLE_HALF_SIZE, TOOL_DOWN, Setup

#: A riser is a multiple of the first height, up to the second, in metres.
RISER_STEP, TALLEST_RISER = 0.01, 0.5
_TOLERANCE = 2e-3  # metres and radians

# A mount is as good as the worst of its margins, each relative to what is plenty.
_PLENTY_OF_TRAVEL = 0.5  # radians to a joint limit
_PLENTY_OF_SPEED = 2.5  # that the tip can reach in its slowest direction, in the set-up's paces
_PLENTY_OF_CLEARANCE = 0.15  # metres
#: How far an object, such as the peg's block, may reach beyond the area where it is put.
_OBJECT_REACH = 0.08
#: Probes inside the workspace, for a singular posture that lies between its corners.
_INNER_PROBES = 48


def shortfall(chain: Chain, setup: Setup, error: np.ndarray) -> np.ndarray:
    """By how much each error (N, 6) is too large for its goal to count as reached."""
    tolerance = np.repeat([_TOLERANCE, MOST_LEAN if setup.exacting else _TOLERANCE], 3)
    return np.maximum(0, (np.abs(error) - tolerance)[:, chain.rows].max(axis=1))


def _heading(tips: np.ndarray) -> Rotation:
    """The turn about the vertical from the task's x axis to each tip, seen from the base."""
    return Rotation.from_rotvec(np.arctan2(tips[:, 1], tips[:, 0])[:, None] * [0, 0, 1])


class MountSearch:
    def __init__(self, arm: Arm, setup: Setup) -> None:
        self.chain = Chain(arm, tool_length=tool_length(arm, setup))
        self._setup = setup
        # A small arm's elbow folds furthest level with its shoulder, between top and bottom.
        tips = setup.lattice(2, 3, 3 if setup.name == "desk" else 2, setup.margin)
        self._probes = setup.at_extreme_angles(tips - setup.centre)
        if "tilt" in setup.freedoms:
            inner = np.random.default_rng(0).uniform(-1, 1, (_INNER_PROBES, 6))
            inner[:, 3:5] /= np.linalg.norm(inner[:, 3:5], axis=1, keepdims=True)
            inner *= [*setup.size / 2, setup.tilt, setup.tilt, setup.yaw] * setup.free
            self._probes = np.vstack([self._probes, inner])
        self._contact = SelfContact(arm, setup) if setup.true_size else None

    def point_down(self, q: np.ndarray) -> np.ndarray:
        """The postures near `q` that could be home."""
        chain = self.chain
        q = np.clip(q, chain.lower, chain.upper)
        for _ in range(12):
            unmet, slope = self._home_conditions(chain.forward(q))
            step = pseudo_inverse(slope, 1e-3) @ unmet[:, :, None]
            q = np.clip(q + np.clip(step[:, :, 0], -0.5, 0.5), chain.lower, chain.upper)
        return q

    def _riser(self, tips: np.ndarray) -> np.ndarray:
        """The height of the base that comes nearest to putting each tip level with the centre."""
        if standing := self.chain.arm.standing:
            return np.full(len(tips), standing.height)
        steps = np.round((self._setup.centre[2] - tips[:, 2]) / RISER_STEP)
        return np.clip(RISER_STEP * steps, 0, TALLEST_RISER)

    def _home_conditions(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """What is still to be met, and its Jacobian. The tool points down, unless the arm is
        planar, and is as far and as high as a given standing, or a riser, asks.
        """
        arm = self.chain.arm
        pointing, weight = pose.rotation[:, :, 2], not arm.planar
        unmet = [weight * (TOOL_DOWN[:, 2] - pointing)]
        slopes = [weight * np.cross(pose.jacobian[:, 3:], pointing[:, :, None], axis=1)]
        height = self._setup.centre[2] - self._riser(pose.position)
        if arm.standing:
            outward = _heading(pose.position).as_matrix()[:, :, ::2].swapaxes(1, 2)
            reached = (outward @ pose.position[:, :, None])[:, :, 0]
            unmet.append(np.c_[np.full_like(height, arm.standing.distance), height] - reached)
            slopes.append(outward @ pose.jacobian[:, :3])
            if arm.standing.turn_deg is not None:
                # Seen from the base, the workspace lies the other way round by the base's turn.
                bearing = -np.radians(arm.standing.turn_deg)
                centre = arm.standing.distance * np.array([np.cos(bearing), np.sin(bearing)])
                unmet[-1] = np.c_[np.tile(centre, (len(height), 1)), height] - pose.position
                slopes[-1] = pose.jacobian[:, :3]
        elif self._setup.true_size:
            unmet.append(height[:, None] - pose.position[:, 2:])
            slopes.append(pose.jacobian[:, 2:3])
        return np.hstack(unmet), np.hstack(slopes)

    def score(self, postures: np.ndarray) -> np.ndarray:
        """Higher is better; positive where every probe is reached with room to spare."""
        chain, setup = self.chain, self._setup
        count, probes = len(postures), len(self._probes)
        home = chain.forward(postures)
        heading = _heading(home.position).as_matrix()
        offsets = (heading @ self._probes[:, :3].T).swapaxes(1, 2)
        goals = (home.position[:, None] + offsets).reshape(-1, 3)
        rotations = np.repeat(home.rotation, probes, axis=0)
        if setup.freedoms:
            turns = heading[:, None] @ rotation_at(self._probes[:, 3:]) @ TOOL_DOWN
            rotations = (turns @ heading[:, None].swapaxes(2, 3)).reshape(-1, 3, 3) @ rotations
        q = chain.inverse(goals, rotations, np.repeat(postures, probes, axis=0), iterations=7)
        if setup.exacting:
            q = lean(chain, q, goals, rotations)
        pose = chain.forward(q)

        error = chain.error(pose, goals, rotations)
        misses = shortfall(chain, setup, error).reshape(count, probes)
        miss = (misses + 0.1 * setup.exacting * (misses > 0)).mean(axis=1)
        if self._contact:
            miss += 0.1 * self._contact.touches(q).reshape(count, probes).mean(axis=1)
        unmet, _ = self._home_conditions(home)
        miss += np.maximum(0, np.linalg.norm(unmet, axis=1) - _TOLERANCE / 4)

        margins = self._margins(q, pose, goals, np.repeat(home.position, probes, axis=0))
        margins = margins.reshape(count, probes, -1)
        worst = np.minimum(1, margins.min(axis=1))
        # Among equally good mounts, take the one whose joints move least, nearest their middles.
        travel = np.ptp(q.reshape(count, probes, -1), axis=1).mean(axis=1)
        off_middle = (2 * (postures - chain.lower) / (chain.upper - chain.lower) - 1) ** 2
        awkwardness = 0.1 * travel + 0.3 * off_middle.mean(axis=1)
        if setup.exacting:
            # Where no mount has room to spare, keep the tool true, and its wrist from locking.
            awkwardness += 30 * np.abs(error[:, chain.rows]).max(axis=1).reshape(count, -1).mean(1)
        if "tilt" in setup.freedoms:
            awkwardness += 0.3 * np.sqrt(np.mean(margins[:, :, 1] ** -2, axis=1))
        if setup.true_size:
            # A lab would rather have no riser, and an elbow that is not swung out to one side.
            sideways = np.abs(np.einsum("nji,ni->nj", home.origins, heading[:, :, 1])).max(axis=1)
            riser = self._riser(home.position)
            awkwardness += 0.03 * (riser > 0) + 0.2 * riser + 0.5 * sideways
        return worst.min(axis=1) + 0.2 * worst.mean(axis=1) - awkwardness - 20 * miss - (miss > 0)

    def _margins(
        self, q: np.ndarray, pose: Pose, goals: np.ndarray, centres: np.ndarray
    ) -> np.ndarray:
        """(N, 5). `goals` and the workspace's `centres` are in the base frame."""
        chain, setup = self.chain, self._setup
        linear = sum(row < 3 for row in chain.rows)
        inverse = pseudo_inverse(pose.jacobian[:, chain.rows])
        effort = np.linalg.norm(inverse[:, :, :linear], axis=2)
        if setup.freedoms and not chain.arm.planar:
            turning = np.linalg.norm(inverse[:, :, 3:][:, :, setup.free[3:]], axis=2)
            effort = np.maximum(effort, turning * setup.pace[1] / setup.pace[0])
        # The base stands clear of the table, or on it clear of the objects.
        distance = np.linalg.norm(centres[:, :2], axis=1)
        standoff = (distance - TABLE_HALF_SIZE[0] - 0.15) / _PLENTY_OF_CLEARANCE
        if setup.true_size:
            girth = 1.5 * chain.arm.joints[0].radius
            standoff = (distance - setup.area[0] - _OBJECT_REACH - girth) / (2 * girth)
        # The elbow and wrist stay above the tool.
        beyond_shoulder = pose.origins[:, min(3, chain.arm.dof - 1) :, 2]
        margins = [
            np.minimum(q - chain.lower, chain.upper - q).min(axis=1) / _PLENTY_OF_TRAVEL,
            (chain.speed / (effort + 1e-9)).min(axis=1) / (_PLENTY_OF_SPEED * setup.pace[0]),
            (beyond_shoulder.min(axis=1) - goals[:, 2]) / (0.75 * setup.tool_length),
            (pose.origins[:, :, 2].max(axis=1) - pose.origins[:, -2:, 2].max(axis=1)) / 0.3 + 0.8,
            standoff,
        ]
        return np.stack(margins, axis=1)

    def mounted(self, scale: float, home: np.ndarray) -> Robot:
        """The robot whose tool is at the workspace's centre at `home`, facing forward."""
        pose, arm, setup = self.chain.forward(home[None]), self.chain.arm, self._setup
        turn = _heading(pose.position).inv().as_matrix()[0]
        if not arm.planar:
            forward = (turn @ pose.rotation[0])[0]
            roll = Rotation.from_rotvec([0, 0, np.arctan2(forward[1], forward[0])])
            flange = Frame.of(np.array(arm.flange.xyz), (arm.flange.rotation * roll).as_matrix())
            arm = arm.model_copy(update={"flange": flange})
        base = setup.centre - turn @ pose.position[0]
        if setup.true_size:
            base[2] = self._riser(pose.position)[0]
        mount = Frame.of(base, turn)
        return Robot(arm=arm, scale=scale, mount=mount, home=tuple(home.tolist()), setup=setup)
