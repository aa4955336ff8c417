"""A description's bodies and joints at the zero posture, with locks and couplings applied."""

from collections.abc import Mapping
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from envs.robots.description.document import Document
from envs.robots.description.errors import DescriptionError
from envs.robots.description.joint_rules import Coupling, resolved

_HINGE, _SLIDE = int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE)


class NamedFrame(NamedTuple):
    """A body or a site, in the file's world."""

    name: str
    body: int
    position: np.ndarray
    rotation: np.ndarray


class Mechanism:
    """`locks` holds joints still, by name, at a value or (for None) as near zero as they go."""

    def __init__(self, document: Document, locks: Mapping[str, float | None]) -> None:
        self.document, self.names = document, document.joint_names
        self.model = model = document.model
        self.data = data = mujoco.MjData(model)
        self.movable: list[int] = np.flatnonzero(np.isin(model.jnt_type, [_HINGE, _SLIDE])).tolist()
        couplings = resolved(document.couplings | self._locked(locks), self.names)
        #: The joints that follow another.
        self.followers = {j: c for j, c in couplings.items() if c.leader is not None}
        #: The values of the joints that cannot move.
        self.held = {j: c.polynomial(0) for j, c in couplings.items() if c.leader is None}
        self._pose(dict.fromkeys(self.movable, 0.0) | self.held)
        #: The joints that can move, from the world to each body.
        self.paths: list[list[int]] = [[] for _ in range(model.nbody)]
        for joint in self.movable:
            if joint not in self.held:
                self.paths[model.jnt_bodyid[joint]].append(joint)
        for body in range(1, model.nbody):
            self.paths[body] = self.paths[model.body_parentid[body]] + self.paths[body]
        #: Each body's frame, under its own id, and then the sites.
        self.frames = [
            NamedFrame(model.body(body).name, body, data.xpos[body], data.xmat[body].reshape(3, 3))
            for body in range(model.nbody)
        ]
        self.frames += [
            NamedFrame(model.site(i).name, body, data.site_xpos[i], data.site_xmat[i].reshape(3, 3))
            for i, body in enumerate(model.site_bodyid.tolist())
        ]

    def _locked(self, locks: Mapping[str, float | None]) -> dict[int, Coupling]:
        ids, couplings = {self.names[joint]: joint for joint in self.movable}, {}
        for name, value in locks.items():
            if name not in ids:
                raise DescriptionError(f"it has no joint {name!r}; choose from {', '.join(ids)}")
            joint = ids[name]
            if (coupling := self.document.couplings.get(joint)) and coupling.leader is not None:
                raise DescriptionError(f"{name} follows {self.names[coupling.leader]}; lock that")
            lower, upper = self.document.limits[joint][:2]
            if self.is_hinge(joint) and np.isinf(upper - lower):
                lower, upper = max(lower, -2 * np.pi), min(upper, 2 * np.pi)
            value = self._rest(joint) if value is None else value
            if not lower <= value <= upper:
                unit = "radians, not degrees" if self.is_hinge(joint) else "metres"
                raise DescriptionError(
                    f"{name} cannot be locked at {value:g}: it goes from"
                    f" {lower:g} to {upper:g} {unit}"
                )
            couplings[joint] = Coupling(None, Polynomial([value]))
        return couplings

    def _rest(self, joint: int) -> float:
        return float(np.clip(0, *self.document.limits[joint][:2]))

    def _pose(self, values: Mapping[int, float]) -> None:
        self.data.qpos[self.model.jnt_qposadr[list(values)]] = list(values.values())
        mujoco.mj_kinematics(self.model, self.data)
        if not (np.isfinite(self.data.xpos).all() and np.isfinite(self.data.xmat).all()):
            raise DescriptionError("some of its positions or angles are not finite numbers")

    def rest_all_but(self, path: list[int]) -> None:
        """Put the other joints, such as fingers, as near zero as their limits allow."""
        values = {joint: self._rest(joint) for joint in self.movable} | self.held
        values |= {j: c.polynomial(values[self.leader(j)]) for j, c in self.followers.items()}
        self._pose(values | dict.fromkeys(path, 0.0))

    def is_hinge(self, joint: int) -> bool:
        return bool(self.model.jnt_type[joint] == _HINGE)

    def leader(self, joint: int) -> int:
        """The free joint that moves `joint`, which may be itself."""
        leader = self.followers[joint].leader if joint in self.followers else None
        return joint if leader is None else leader

    def ancestors(self, body: int) -> list[int]:
        """`body`, its parent and so on, ending with the world."""
        line = [int(body)]
        while line[-1]:
            line.append(int(self.model.body_parentid[line[-1]]))
        return line

    def length(self, path: list[int]) -> float:
        """From the first joint through each to the last, in metres."""
        return float(np.linalg.norm(np.diff(self.data.xanchor[path], axis=0), axis=1).sum())


def split(vector: np.ndarray, axis: np.ndarray) -> tuple[float, float]:
    """How far `vector` goes along the unit `axis`, and how far aside from it."""
    return float(vector @ axis), float(np.linalg.norm(np.cross(vector, axis)))
