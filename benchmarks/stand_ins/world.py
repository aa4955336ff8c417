"""What a simulator must offer to stand in for a lab. Lengths are metres in the table frame."""

from typing import Any, NamedTuple, Protocol

import numpy as np

#: A parsed policy.json.
About = dict[str, Any]


class Touch(NamedTuple):
    #: Newtons on the tool and on whatever it holds.
    force: float
    link_hit: bool


class World(Protocol):
    def set_joints(self, position: np.ndarray) -> None:
        """Put the arm at rest there."""

    def place(self, name: str, position: np.ndarray, velocity: np.ndarray | None = None) -> None:
        """Put one of the scene's objects there, unturned."""

    def joints(self) -> tuple[np.ndarray, np.ndarray]:
        """Their positions and velocities."""

    def pose(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The position and rotation matrix of an object, or of the `tool`'s tip."""

    def hold(self, name: str | None) -> None:
        """Fix an object to the tool as it now lies, or let go."""

    def follow(self, target: np.ndarray, seconds: float) -> Touch:
        """Run the position servos towards `target`."""


def solid_shapes(part: dict[str, Any]) -> list[dict[str, Any]]:
    return [shape for shape in part["shapes"] if shape["solid"]]
