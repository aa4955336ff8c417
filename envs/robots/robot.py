"""An arm at its set-up's size, mounted at the table and holding a tool."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from envs.data import Data
from envs.robots.arm import Arm
from envs.robots.kinematics import Chain, rotation_error
from envs.robots.leaning import lean
from envs.robots.parts import Frame, Joint
from envs.robots.tool_angles import angles_of, pose_at, rotation_at
from envs.workspace import THESIS, TOOL_DOWN, Setup

#: How fast the tool is turned back to vertical and the spare joints back to `home`, in 1/s.
_POSTURE_GAIN = 1.5
#: A joint with no known acceleration limit takes this many seconds to reach full speed.
_RUN_UP = 0.25


def within(rates: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Each row of `rates`, shrunk as a whole until it keeps to `limits`, so its direction stays."""
    return rates / np.maximum(1, np.abs(rates / limits).max(1, keepdims=True))


def tool_length(arm: Arm, setup: Setup) -> float:
    """From the flange to the tool's tip. At true size, the tool clears the arm's own gripper."""
    return setup.tool_length + setup.true_size * arm.gripper_reach


class Robot(Data):
    """`arm` is already multiplied by `scale`. At `home` its tool is at the workspace's centre."""

    arm: Arm
    scale: float
    mount: Frame
    home: tuple[float, ...]
    setup: Setup = THESIS

    @property
    def tool_length(self) -> float:
        """From the flange to the tool's tip."""
        return tool_length(self.arm, self.setup)

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.arm, self.mount, self.tool_length)

    @property
    def joint_scale(self) -> np.ndarray:
        """From the real arm's joint values to this one's: only sliding joints grow."""
        return np.array([self.scale if j.kind == "slide" else 1.0 for j in self.arm.joints])

    @cached_property
    def acceleration(self) -> np.ndarray:
        """Each joint's limit, which commands keep to at true size."""
        return np.array([joint.acceleration or joint.speed / _RUN_UP for joint in self.arm.joints])

    def reach(
        self, goals: np.ndarray, start: np.ndarray | None = None, iterations: int = 8
    ) -> np.ndarray:
        """The joint positions that put the tool at `goals`: coordinates (N, 6), or tips (N, 3)
        with the tool pointing down.
        """
        pose = pose_at(goals)
        q = self.chain.inverse(*pose, np.array(self.home), start, iterations)
        return lean(self.chain, q, *pose) if self.setup.exacting else q

    def joint_velocity(self, q: np.ndarray, velocity: np.ndarray, period: float) -> np.ndarray:
        """The command that changes the tool's coordinates at `velocity`, (N, 6) or (N, 3), for
        `period`. Angles that are not given, or not free in the set-up, are drawn back to zero.

        The Jacobian is taken half way along the step, so that fast moves stay straight. In an
        exacting set-up, the tool leans where a joint would pass its limit.
        """
        pose = self.chain.forward(q)
        twist = _POSTURE_GAIN * self.chain.error(pose, pose.position, TOOL_DOWN)
        twist[:, :3] = velocity[:, :3]
        if velocity.shape[1] > 3:
            angles, rates = self.setup.free[3:] * [angles_of(pose.rotation), velocity[:, 3:]]
            now, later = rotation_at(angles), rotation_at(angles + period * rates)
            twist[:, 3:] = _POSTURE_GAIN * rotation_error(now, pose.rotation)
            twist[:, 3:] += rotation_error(later, now) / period
        drift = _POSTURE_GAIN * (np.array(self.home) - q)
        halfway = q + period / 2 * self._within_speed(self.chain.resolve(pose, twist, drift))
        midway = self.chain.forward(halfway)
        command = self._within_speed(self.chain.resolve(midway, twist, drift))
        if not self.setup.exacting:
            return command
        way, turn = np.hsplit(period * np.einsum("nij,nj->ni", midway.jacobian, command), 2)
        goal = pose.position + way, Rotation.from_rotvec(turn).as_matrix() @ pose.rotation
        return self._within_speed((lean(self.chain, q + period * command, *goal) - q) / period)

    def _within_speed(self, velocity: np.ndarray) -> np.ndarray:
        return within(velocity, self.chain.speed)


def flying_tool(setup: Setup = THESIS) -> Robot:
    """The body of base-abstracted modelling (BAM): a tool that moves freely along three axes, and
    turns as the set-up's freedoms ask.
    """
    axes = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}
    # Two hinges would tilt the tool, but yaw it too.
    turning = "xyz" if "tilt" in setup.freedoms else "z" * len(setup.freedoms)
    link: dict[str, Any] = {"speed": 2.0, "force": 400.0, "mass": 4.0, "radius": 0.02}
    joints = [Joint(name=n, kind="slide", axis=axes[n], range=(-0.6, 0.6), **link) for n in axes]
    link |= {"force": 40.0, "mass": 0.5}
    joints += [Joint(name=f"about_{n}", axis=axes[n], range=(-1.5, 1.5), **link) for n in turning]
    return Robot(
        arm=Arm(joints=tuple(joints), flange=Frame.of(np.zeros(3), TOOL_DOWN)),
        scale=1.0,
        mount=Frame.of(setup.centre + np.array([0, 0, setup.tool_length]), np.eye(3)),
        home=(0.0,) * len(joints),
        setup=setup,
    )
