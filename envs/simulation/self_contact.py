"""Whether an arm at true size touches itself, wherever it may come to be mounted."""

import mujoco
import numpy as np

from envs.robots.arm import Arm
from envs.robots.parts import Frame
from envs.robots.robot import Robot
from envs.simulation.batch import new_batch
from envs.simulation.scene import lean_model
from envs.workspace import TOOL_LENGTH, Setup

#: The gap that the parts must keep, in metres.
_CLEARANCE = 0.005
_TOOL = f'<geom class="solid" type="capsule" size="0.02" fromto="0 0 {-TOOL_LENGTH} 0 0 -0.02"/>'
_AT_ONCE = 512


class SelfContact:
    """The arm with a plain tool, on a riser so tall that the table is out of its reach."""

    def __init__(self, arm: Arm, setup: Setup) -> None:
        mount, home = Frame(xyz=(0, 0, 100)), (0.0,) * arm.dof
        self._robot = Robot(arm=arm, scale=1, mount=mount, home=home, setup=setup)
        model = lean_model(self._robot, _TOOL, "")
        model.geom_margin[:] = _CLEARANCE / 2
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self._batch = new_batch(model, _AT_ONCE)
        self._contacts = self._batch.sensor("arm_contacts").data

    def touches(self, q: np.ndarray) -> np.ndarray:
        """For each posture of `q` (N, joints)."""
        touching = []
        for first in range(0, len(q), _AT_ONCE):
            links = self._robot.chain.link_positions(q[first : first + _AT_ONCE])
            self._batch.qpos[: len(links)] = links
            self._batch.forward(np.arange(len(links)), mujoco.mjtStage.mjSTAGE_POS)
            touching.append(self._contacts[: len(links), 0] > 0)
        return np.concatenate(touching)
