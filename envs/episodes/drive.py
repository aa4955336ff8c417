"""What happens to a command on its way to the links: latency, backlash and an unknown load."""

from typing import NamedTuple

import numpy as np

from envs.episodes.imperfections import Imperfections
from envs.simulation.physics import Simulation
from envs.workspace import CONTROL_PERIOD


class Stretch(NamedTuple):
    """A part of a control period, over which the servos ramp to `velocity`."""

    seconds: np.ndarray | float  #: one for all episodes, or (count,)
    velocity: np.ndarray  #: (count, joints), in rad/s
    #: The switches of the command that arrives as the stretch begins, or None if none does.
    switches: np.ndarray | None


class Drive:
    """Turns each command into the stretches of motion that fill the coming control period.

    Backlash is the play operator: a link stands still until its motor has crossed the play, and
    each episode starts in the middle of it. With latency the arm does just what it would have
    done, that much later.
    """

    def __init__(self, simulation: Simulation, switches: int, imperfections: Imperfections) -> None:
        hinges = np.array([joint.kind == "hinge" for joint in simulation.robot.arm.joints])
        self._half_play = imperfections.backlash / 2 * hinges
        self._dof, self._rows = len(hinges), np.arange(simulation.count)
        # A ring of the latest commands. Each has the links' velocities, the motors' velocities
        # across the play, and the switches.
        length = int(imperfections.latency / CONTROL_PERIOD) + 3
        self._sent = np.zeros((length, simulation.count, 2 * self._dof + switches))
        self._direct = not (imperfections.latency or imperfections.backlash)
        if imperfections.payload:
            _attach_payload(simulation, imperfections.payload)

    def reset(self, latency: np.ndarray | float) -> None:
        """`latency` is in seconds, for all episodes or for each, and at most the imperfections'."""
        # In whole microseconds, so that 0.3 s is exactly three periods.
        period = round(CONTROL_PERIOD * 1e6)
        self._periods_late, rest = np.divmod(np.rint(np.multiply(latency, 1e6)).astype(int), period)
        self._share_late = np.maximum(rest, 1) / period if rest.any() else None
        self._sent[:], self._now = 0, 0
        #: How far each motor is ahead of its link in radians, and how fast that grows.
        self.slack = np.zeros((len(self._rows), self._dof))
        self.slack_velocity = self._slack_sent = self.slack

    def send(self, velocity: np.ndarray, switches: np.ndarray) -> list[Stretch]:
        if self._direct:
            return [Stretch(CONTROL_PERIOD, velocity, switches)]
        slack = self._slack_sent + velocity * CONTROL_PERIOD
        slack = slack.clip(-self._half_play, self._half_play)
        crossing, self._slack_sent = (slack - self._slack_sent) / CONTROL_PERIOD, slack
        self._now += 1
        self._sent[self._now % len(self._sent)] = np.hstack(
            [velocity - crossing, crossing, switches]
        )
        arriving = self._sent_before(self._periods_late)
        switches, late = arriving[:, 2 * self._dof :] > 0, self._share_late
        if late is None:
            return [self._stretch(1.0, arriving, switches)]
        earlier = self._sent_before(self._periods_late + 1)
        partly = arriving + np.reshape(late, (-1, 1)) * (earlier - arriving)
        return [self._stretch(late, earlier, None), self._stretch(1 - late, partly, switches)]

    def _sent_before(self, periods: np.ndarray) -> np.ndarray:
        return self._sent[(self._now - periods) % len(self._sent), self._rows]

    def _stretch(
        self, share: np.ndarray | float, command: np.ndarray, switches: np.ndarray | None
    ) -> Stretch:
        seconds, crossing = share * CONTROL_PERIOD, command[:, self._dof : 2 * self._dof]
        self.slack = self.slack + (self.slack_velocity + crossing) / 2 * np.reshape(
            seconds, (-1, 1)
        )
        self.slack_velocity = crossing
        return Stretch(seconds, command[:, : self._dof], switches)


def _attach_payload(simulation: Simulation, mass: float) -> None:
    """Add a point mass at the tool's centre of mass. The servos keep the gains that they were
    tuned to without it, and go on compensating the bare tool's weight.
    """
    tool, batch = simulation.model.body("tool"), simulation.batch
    batch.expand("body_mass")[:, tool.id] = tool.mass[0] + mass
    batch.expand("body_gravcomp")[:, tool.id] *= tool.mass[0] / (tool.mass[0] + mass)
    batch.set_const()
