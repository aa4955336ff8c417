"""Finds where an arm's last link holds its tool, and which way the tool points.

An MJCF body's frame can be anywhere, so the joints' axes and the link's shapes are trusted first.
"""

import numpy as np

from envs.robots.description.mechanism import Mechanism, NamedFrame, split

#: Lengths under this are rounding, in metres.
_SLACK = 1e-4


def frames_on(mechanism: Mechanism, joint: int) -> list[NamedFrame]:
    """The frames that are fixed to the link that `joint` moves, its own body's first."""
    return [frame for frame in mechanism.frames if mechanism.paths[frame.body][-1:] == [joint]]


def joint_frame(mechanism: Mechanism, joint: int) -> NamedFrame:
    """A frame at the joint, with its body's axes, and its body's name if that is there too."""
    body, anchor = (
        mechanism.frames[mechanism.model.jnt_bodyid[joint]],
        mechanism.data.xanchor[joint],
    )
    if body.name and np.linalg.norm(body.position - anchor) < 1e-6:
        return body
    return body._replace(name=mechanism.names[joint], position=anchor)


def likeliest_tip(mechanism: Mechanism, path: list[int]) -> NamedFrame:
    """The furthest frame near the last joint's axis; cameras and the like sit beside it."""
    link = _LastLink(mechanism, path)
    axis = link.outward()

    def ahead(point: np.ndarray) -> float:
        return round(float((point - link.anchor) @ axis), 6)

    def rank(frame: NamedFrame) -> tuple[float, float, bool]:
        """Of frames in one place, a tool's has its z axis along the tool."""
        along, aside = np.round(split(frame.position - link.anchor, axis), 6)
        return abs(along), -aside, frame.rotation[:, 2] @ axis > 0.99

    # A tool frame may be sunk behind the last joint, but not behind the wrist.
    in_line = [f for f in link.in_line() if ahead(f.position) >= ahead(link.wrist) - _SLACK]
    beyond = [frame for frame in in_line if ahead(frame.position) > 0]
    if apart := beyond or [frame for frame in in_line if ahead(frame.position)]:
        return max(apart, key=rank)
    if swung := [frame for frame in link.markers if link.swings(frame.position, 0.08)]:
        return max(swung, key=lambda frame: float(np.linalg.norm(frame.position - link.anchor)))
    at_joint = joint_frame(mechanism, path[-1])
    if tools := [frame for frame in in_line if rank(frame)[2]]:
        return tools[0]
    if ahead(link.body.position) > max(0, ahead(link.wrist)) and not rank(link.body)[1]:
        return link.body
    if link.bulk is not None and ahead(link.wrist) > _SLACK:
        # An MJCF joint may be given by any point of its axis, even one far behind its link.
        middle = link.anchor + ahead(link.bulk) * axis
        return at_joint._replace(name=f"the middle of {at_joint.name}'s link", position=middle)
    return at_joint


def tool_direction(mechanism: Mechanism, path: list[int], tip: NamedFrame) -> np.ndarray:
    """Along the last joint's axis, away from the wrist, unless that joint swings the tool."""
    link = _LastLink(mechanism, path)
    offset = tip.position - link.anchor
    if np.linalg.norm(offset) <= 1e-6 and link.bulk is not None and link.swings(link.bulk, 0.04):
        offset = link.bulk - link.anchor - link.axis * ((link.bulk - link.anchor) @ link.axis)
    if abs(offset @ link.axis) < 0.5 * np.linalg.norm(offset) and np.linalg.norm(offset) > 1e-6:
        return offset / np.linalg.norm(offset)
    return link.outward()


class _LastLink:
    def __init__(self, mechanism: Mechanism, path: list[int]) -> None:
        model, data, last = mechanism.model, mechanism.data, path[-1]
        self.anchor, self.axis = data.xanchor[last], data.xaxis[last]
        self._size = mechanism.length(path)
        before = path[-2:][0]
        self._previous = data.xanchor[before]
        #: A point that the tool is in front of. A parallel joint, as a SCARA's, gives none.
        self.wrist = self.anchor if abs(data.xaxis[before] @ self.axis) > 0.99 else self._previous
        self.body, *others = frames_on(mechanism, last)
        bodies = [body for body, joints in enumerate(mechanism.paths) if last in joints]
        # Where the link's own frame is not at its joint, frames left at it mark nothing.
        adrift = np.linalg.norm(self.body.position - self.anchor) > _SLACK
        sites = {id(site) for site in mechanism.frames[model.nbody :]}
        #: The frames that someone put on the link.
        self.markers = [
            frame
            for frame in others
            if id(frame) in sites or not adrift or (frame.position != self.body.position).any()
        ]
        if adrift:
            self.markers = [f for f in self.markers if id(f) in sites] or self.markers
        placed = np.isin(model.geom_bodyid, bodies) & model.geom_pos.any(axis=1)
        placed[list(mechanism.document.meshes)] = False
        #: The middle of the link's simple shapes. A mesh may be missing, so it decides nothing.
        self.bulk = data.geom_xpos[placed].mean(axis=0) if placed.any() else None
        self._centres = data.xpos[bodies].mean(axis=0), data.xipos[bodies].mean(axis=0)

    def in_line(self) -> list[NamedFrame]:
        parts = [split(frame.position - self.anchor, self.axis) for frame in self.markers]
        near = [aside <= 0.25 * abs(along) + 1e-6 for along, aside in parts]
        return [frame for frame, kept in zip(self.markers, near, strict=True) if kept]

    def swings(self, point: np.ndarray, share: float) -> bool:
        """Whether the joint pitches `point`, which is `share` of the arm's length or more away."""
        along, aside = split(point - self.anchor, self.axis)
        led_along, led_aside = split(self.anchor - self._previous, self.axis)
        rolls = abs(led_along) > led_aside + _SLACK
        return not rolls and abs(along) < 0.1 * aside and aside > share * self._size

    def outward(self) -> np.ndarray:
        """The joint's axis, turned towards the tool. The shapes, the joint and the frames vote."""
        marked = [frame.position for frame in self.in_line()]
        furthest = max(marked, key=lambda p: abs((p - self.anchor) @ self.axis), default=None)
        bulk = self.bulk
        if bulk is not None and split(bulk - self.anchor, self.axis)[1] > 0.03 * self._size:
            bulk = None
        votes = [self._side(point, self.wrist) for point in (bulk, self.anchor, furthest)]
        hints = [sum(votes), *votes, self._side(self.anchor, self._previous)]
        hints += [self._side(centre, self.anchor) for centre in self._centres]
        return self.axis * np.sign(next(filter(None, hints), 1))

    def _side(self, point: np.ndarray | None, origin: np.ndarray) -> int:
        along = 0.0 if point is None else (point - origin) @ self.axis
        return int(np.sign(along)) if abs(along) > _SLACK else 0
