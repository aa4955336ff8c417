"""Where a task wants the tool to slow down, or to come to rest."""

from typing import NamedTuple

#: Seconds by which a driver's position target may run ahead of the tool.
LOOK_AHEAD = 0.25
#: The most of the last command that lingers in a servo when such a task is trained. The arm then
#: trails its commands by 0.23 s, as a position servo behind a slow link does.
LONGEST_SERVO_LAG = 0.7


class Approach(NamedTuple):
    """A limit on the tool's speed, which falls as two observed points meet and then is zero.

    With the points d metres apart, it is `arrival + rate * (d - stop)` m/s. A driver adds
    velocities up into position targets, so a command that outlasts a contact becomes a force that
    grows without end. No network's output is ever exactly zero, but this limit is.
    """

    #: The names of the two points in the task's observation.
    moving: str
    goal: str
    #: The arm rests within this distance, in metres.
    stop: float
    #: In 1/s. An arm that answers t seconds late overshoots if this is much over 0.4 / t.
    rate: float
    #: For a soft landing: d is then the height, only the descent is limited, and at `stop` the
    #: tool creeps on at `arrival`.
    from_above: bool = False
    #: The name of a part of the observation that lifts the limit while it is 1.
    unless: str = ""
    #: The limit just outside `stop`, in m/s. At zero the tool would never quite arrive.
    arrival: float = 0.01
