"""An arm at the common size, mounted at the table and holding a tool."""

from functools import cached_property

import numpy as np

from envs.data import Data
from envs.robots.arm import Arm, Frame, Joint
from envs.robots.kinematics import Chain
from envs.workspace import CENTRE, TOOL_DOWN, TOOL_LENGTH

#: How fast the tool is turned back to vertical and the spare joints back to `home`, in 1/s.
_POSTURE_GAIN = 1.5


class Robot(Data):
    """`arm` is already multiplied by `scale`. At `home` its tool is at the workspace's centre."""

    arm: Arm
    scale: float
    mount: Frame
    home: tuple[float, ...]

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.arm, self.mount, TOOL_LENGTH)

    @property
    def joint_scale(self) -> np.ndarray:
        """From the real arm's joint values to this one's: only sliding joints grow."""
        return np.array([self.scale if j.kind == "slide" else 1.0 for j in self.arm.joints])

    def reach(
        self, tips: np.ndarray, start: np.ndarray | None = None, iterations: int = 8
    ) -> np.ndarray:
        """The joint positions that put the tool, pointing down, at `tips` (N, 3)."""
        return self.chain.inverse(tips, TOOL_DOWN, np.array(self.home), start, iterations)

    def joint_velocity(self, q: np.ndarray, tip_velocity: np.ndarray, period: float) -> np.ndarray:
        """The command that moves the tip at `tip_velocity` for `period` with the tool kept down.

        The Jacobian is taken half way along the step, so that fast moves stay straight.
        """
        pose = self.chain.forward(q)
        twist = _POSTURE_GAIN * self.chain.error(pose, pose.position, TOOL_DOWN)
        twist[:, :3] = tip_velocity
        drift = _POSTURE_GAIN * (np.array(self.home) - q)
        halfway = q + period / 2 * self._within_speed(self.chain.resolve(pose, twist, drift))
        return self._within_speed(self.chain.resolve(self.chain.forward(halfway), twist, drift))

    def _within_speed(self, velocity: np.ndarray) -> np.ndarray:
        return velocity / np.maximum(1, np.abs(velocity / self.chain.speed).max(1, keepdims=True))


def flying_tool() -> Robot:
    """The body of base-abstracted modelling (BAM): a tool that moves freely along three axes."""
    joints = tuple(
        Joint(
            name=name,
            kind="slide",
            axis=axis,
            range=(-0.6, 0.6),
            speed=2.0,
            force=400.0,
            mass=4.0,
            radius=0.02,
        )
        for name, axis in (("x", (1, 0, 0)), ("y", (0, 1, 0)), ("z", (0, 0, 1)))
    )
    return Robot(
        arm=Arm(joints=joints, flange=Frame.of(np.zeros(3), TOOL_DOWN)),
        scale=1.0,
        mount=Frame.of(CENTRE + np.array([0, 0, TOOL_LENGTH]), np.eye(3)),
        home=(0.0, 0.0, 0.0),
    )
