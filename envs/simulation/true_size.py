"""Simulation at true size: the arm follows position targets, and stops when it hits something."""

from typing import Any

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.physics import Simulation
from envs.simulation.true_size_scene import servo_lead

#: The arm stops once the force on its tool has been over this many newtons for this many seconds.
FORCE_LIMIT, FORCE_SECONDS = 50.0, 0.02
#: In short physics steps a stiff contact flickers. A lull of up to this many seconds is no release.
_FLICKER = 0.01
LINK_HIT, TOO_FORCEFUL = "a link hit something", "too much force"


def simulation_class(robot: Robot) -> type[Simulation]:
    """The kind of simulation that the robot's set-up asks for."""
    return TrueSizeSimulation if robot.setup.true_size else Simulation


class TrueSizeSimulation(Simulation):
    """As a real arm's driver does, this integrates the ramped commands into position targets.

    Every physics step is checked for a link's contact and for the force on the tool. An arm that
    has stopped stays where it is until the next reset.
    """

    def __init__(self, robot: Robot, count: int, *scene: Any) -> None:
        super().__init__(robot, count, *scene)
        model = self.model
        self._aim, self._target = np.zeros((2, count, robot.arm.dof))
        self._force = model.sensor("tool_force").adr[0] + np.arange(3)
        names = ("arm_contacts", "tool_contacts", "tool_on_arm_contacts")
        self._contacts = [model.sensor(name).adr[0] for name in names]
        self._tool_weight = model.body("tool").subtreemass[0] * -model.opt.gravity[2]
        #: The seconds since the force went over the limit, and since it last was.
        self._pressing = np.zeros((2, count))
        #: The greatest force on each tool so far, less the tool's own weight, in newtons.
        self.peak_force = np.zeros(count)

    def reset(self, tips: np.ndarray) -> None:
        super().reset(tips)
        self._aim[:] = self._pressing[:] = self.peak_force[:] = 0
        self.stops[:] = ""

    def refresh(self) -> None:
        super().refresh()
        self._target[:] = self.joint_position

    def measures(self) -> dict[str, np.ndarray]:
        return {"peak_force_n": self.peak_force.copy()}

    def _changes_nothing(self, command: np.ndarray) -> np.ndarray:
        """Any command at all moves the position targets on."""
        return super()._changes_nothing(command) & ~command.any(axis=1)

    def _advance(
        self, groups: dict[int, np.ndarray], ramp: np.ndarray, seconds: np.ndarray
    ) -> None:
        for steps, mask in groups.items():
            self._follow(np.flatnonzero(mask), steps, ramp[mask], seconds[mask])

    def _follow(self, rows: np.ndarray, steps: int, ramp: np.ndarray, seconds: np.ndarray) -> None:
        chain, dof = self.robot.chain, self.robot.arm.dof
        step = seconds[:, None, None]
        # The mean velocity in each step, and the target as that step ends.
        aims = self._aim[rows, None] + ramp[:, None] * step * (np.arange(steps)[:, None] + 0.5)
        aims *= (self.stops[rows] == "")[:, None, None]
        targets = self._target[rows, None] + step * aims.cumsum(axis=1)
        controls = np.repeat(self.batch.ctrl[rows, None], steps, axis=1)
        controls[:, :, :dof] = targets + servo_lead(self.robot.arm) * aims
        self._aim[rows] += ramp * step[:, 0] * steps
        self._target[rows] = targets[:, -1].clip(chain.lower, chain.upper)
        readings = self.batch.rollout(steps, controls, record=("sensordata",), ids=rows)
        self._guard(rows, readings["sensordata"], seconds)

    def _guard(self, rows: np.ndarray, readings: np.ndarray, seconds: np.ndarray) -> None:
        """`readings` are the sensors' at each physics step, (rows, steps, sensors)."""
        weight = self._tool_weight * self.tool_rotation[rows, None, 2]
        forces = np.linalg.norm(readings[:, :, self._force] - weight, axis=2)
        moving = self.stops[rows] == ""
        self.peak_force[rows] = np.maximum(self.peak_force[rows], forces.max(axis=1) * moving)
        (pressed_for, lull), too_long = self._pressing[:, rows], np.zeros(len(rows), dtype=bool)
        overs = forces > FORCE_LIMIT
        for over in overs.T if overs.any() or pressed_for.any() else ():
            lull = (lull + seconds) * ~over
            pressing = over | ((pressed_for > 0) & (lull < _FLICKER + 1e-9))
            pressed_for = (pressed_for + seconds) * pressing
            too_long |= over & (pressed_for > FORCE_SECONDS - 1e-9)
        self._pressing[:, rows] = pressed_for, lull
        hit = (readings[:, :, self._contacts] @ [1, -1, 1]).any(axis=1)
        for reason, happened in ((TOO_FORCEFUL, too_long), (LINK_HIT, hit)):
            if len(stopped := rows[happened & moving]):
                self.stops[stopped] = reason
                self._target[stopped] = self._link_position[stopped][:, self._driven]
