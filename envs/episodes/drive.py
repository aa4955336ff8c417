"""What happens to a command on its way to the links: latency, backlash and an unknown load."""

from collections import deque
from typing import NamedTuple

import numpy as np

from envs.episodes.imperfections import Imperfections
from envs.simulation.physics import Simulation
from envs.workspace import CONTROL_PERIOD


class Stretch(NamedTuple):
    """A part of a control period, over which the servos ramp to `velocity`."""

    seconds: float
    velocity: np.ndarray  #: (count, joints), in rad/s
    #: The switches of the command that arrives as the stretch begins, or None if none does.
    switches: np.ndarray | None


class _Command(NamedTuple):
    #: (2, count, joints): the velocity of each link, and of its motor across the play.
    velocities: np.ndarray
    switches: np.ndarray


class Drive:
    """Turns each command into the stretches of motion that fill the coming control period.

    Backlash is the play operator: a link stands still until its motor has crossed the play, and
    each episode starts in the middle of it. With latency the arm does just what it would have
    done, that much later.
    """

    def __init__(self, simulation: Simulation, switches: int, imperfections: Imperfections) -> None:
        joints = simulation.robot.arm.joints
        self._half_play = imperfections.backlash / 2 * np.array([j.kind == "hinge" for j in joints])
        # In microseconds, so that 0.3 s is three whole periods.
        period = round(CONTROL_PERIOD * 1e6)
        self._periods_late, rest = divmod(round(imperfections.latency * 1e6), period)
        self._share_late = rest / period
        self._rest = _Command(
            np.zeros((2, simulation.count, len(joints))),
            np.zeros((simulation.count, switches), dtype=bool),
        )
        if imperfections.payload:
            _attach_payload(simulation, imperfections.payload)
        self.reset()

    def reset(self) -> None:
        self._on_the_way = deque([self._rest] * (self._periods_late + 2))
        #: How far each motor is ahead of its link in radians, and how fast that grows.
        self.slack = self.slack_velocity = self._slack_sent = self._rest.velocities[1]

    def send(self, velocity: np.ndarray, switches: np.ndarray) -> list[Stretch]:
        slack = self._slack_sent + velocity * CONTROL_PERIOD
        slack = slack.clip(-self._half_play, self._half_play)
        crossing, self._slack_sent = (slack - self._slack_sent) / CONTROL_PERIOD, slack
        self._on_the_way.append(_Command(np.array([velocity - crossing, crossing]), switches))
        self._on_the_way.popleft()
        earlier, arriving, late = self._on_the_way[0], self._on_the_way[1], self._share_late
        if not late:
            return [self._stretch(1.0, *arriving)]
        partly = late * earlier.velocities + (1 - late) * arriving.velocities
        return [
            self._stretch(late, earlier.velocities, None),
            self._stretch(1 - late, partly, arriving.switches),
        ]

    def _stretch(self, share: float, ends: np.ndarray, switches: np.ndarray | None) -> Stretch:
        velocity, crossing = ends
        seconds = share * CONTROL_PERIOD
        self.slack = self.slack + (self.slack_velocity + crossing) / 2 * seconds
        self.slack_velocity = crossing
        return Stretch(seconds, velocity, switches)


def _attach_payload(simulation: Simulation, mass: float) -> None:
    """Add a point mass at the tool's centre of mass. The servos keep the gains that they were
    tuned to without it, and go on compensating the bare tool's weight.
    """
    tool, batch = simulation.model.body("tool"), simulation.batch
    batch.expand("body_mass")[:, tool.id] = tool.mass[0] + mass
    batch.expand("body_gravcomp")[:, tool.id] *= tool.mass[0] / (tool.mass[0] + mass)
    batch.set_const()
