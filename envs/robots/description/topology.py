"""Finds the arm among a model's joints, and the tool at its end, from their geometry alone."""

from typing import NamedTuple

import mujoco
import numpy as np

from envs.robots.description.document import DescriptionError

MOVABLE = [int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE)]
_CLOSING = [int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)]
#: It takes five joints to point a tool down anywhere, so a shorter chain is not ended early.
_FULL_ARM = 5
#: A wrist turns further than this, in radians, and a jaw does not.
_WIDEST_JAW = 2.6


class NamedFrame(NamedTuple):
    """A body or a site, at its place when every joint is at zero."""

    name: str
    body: int
    position: np.ndarray


class Tool(NamedTuple):
    joints: list[int]
    frame: NamedFrame
    direction: np.ndarray
    #: The frames fixed to the last link, any of which could be the tip.
    candidates: list[str]


class Topology:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data
        coupled = model.eq_type == mujoco.mjtEq.mjEQ_JOINT
        self._mimics = set(model.eq_obj1id[coupled].tolist())
        #: The hinges and slides from the world to each body.
        self.paths: list[list[int]] = [[]]
        for body in range(1, model.nbody):
            own = np.flatnonzero((model.jnt_bodyid == body) & np.isin(model.jnt_type, MOVABLE))
            self.paths.append(self.paths[model.body_parentid[body]] + own.tolist())
        self.frames = [
            NamedFrame(model.body(b).name, b, data.xpos[b]) for b in range(1, model.nbody)
        ]
        self.frames += [
            NamedFrame(model.site(site).name, body, data.site_xpos[site])
            for site, body in enumerate(model.site_bodyid)
        ]

    def find_tool(self, tip: str | None) -> Tool:
        if not any(self.paths):
            raise DescriptionError("it is not an arm: it has no hinge or sliding joints")
        if tip is None:
            path = self._arm_path()
            frame = self._likeliest_tip(path[-1])
        else:
            frames = {f.name: f for f in self.frames if f.name and self.paths[f.body]}
            if tip not in frames:
                raise DescriptionError(f"it has no frame {tip!r}; choose from {', '.join(frames)}")
            frame = frames[tip]
            path = self.paths[frame.body]
        self._refuse_loops(path)
        joints = [joint for joint in path if joint not in self._mimics]
        if not joints:
            raise DescriptionError("every joint on the way to its tool only mimics another")
        candidates = [other.name for other in self._fixed_to(path[-1]) if other.name]
        return Tool(joints, frame, self._direction(path, frame), candidates)

    def _fixed_to(self, joint: int) -> list[NamedFrame]:
        return [frame for frame in self.frames if self.paths[frame.body][-1:] == [joint]]

    def _arm_path(self) -> list[int]:
        """The longest chain, up to where it forks into fingers and without a single jaw."""
        path = max(self.paths, key=len)
        for other in self.paths:
            shared = len(set(path) & set(other))
            if shared < min(len(path), len(other)):
                if shared >= _FULL_ARM or len(other) == len(path) <= shared + 2:
                    path = path[:shared] or path
                elif len(other) - shared >= _FULL_ARM:
                    ends = [f.name for f in self.frames if len(self.paths[f.body]) >= _FULL_ARM]
                    raise DescriptionError(
                        f"it has several arms; give a tip from {', '.join(ends)}"
                    )
        while len(path) > _FULL_ARM and self._is_jaw(*path[-2:]):
            path = path[:-1]
        return path

    def _is_jaw(self, wrist: int, last: int) -> bool:
        model, data = self.model, self.data
        narrow = model.jnt_limited[last] and np.ptp(model.jnt_range[last]) < _WIDEST_JAW
        # A tool frame on the link before, further out than this joint, says that the tool is there.
        beyond = (self._likeliest_tip(wrist).position - data.xanchor[wrist]) @ data.xaxis[wrist]
        along = (data.xanchor[last] - data.xanchor[wrist]) @ data.xaxis[wrist]
        overtaken = beyond * along > 0 and abs(beyond) > 1.5 * abs(along)
        return bool(
            narrow or last in self._mimics or (overtaken and len(self._fixed_to(last)) == 1)
        )

    def _likeliest_tip(self, joint: int) -> NamedFrame:
        """The furthest frame near the joint's axis; cameras and the like sit beside it."""
        frames = self._fixed_to(joint)
        offsets = np.array([frame.position for frame in frames]) - self.data.xanchor[joint]
        along = np.abs(offsets @ self.data.xaxis[joint])
        aside = np.linalg.norm(np.cross(offsets, self.data.xaxis[joint]), axis=1)
        on_axis = aside <= 0.25 * along + 1e-6
        # A last joint that pitches or swings has its only frame at right angles to its axis.
        if len(frames) == 2 and along[1] < 0.1 * aside[1] and aside[1] > 0.08 * self._size(joint):
            return frames[1]
        return frames[int(np.argmax(np.where(on_axis, along.round(6), -1)))]

    def _size(self, joint: int) -> float:
        anchors = self.data.xanchor[self.paths[self.model.jnt_bodyid[joint]]]
        return float(np.linalg.norm(np.diff(anchors, axis=0), axis=1).sum())

    def _direction(self, path: list[int], tip: NamedFrame) -> np.ndarray:
        """Along the last joint's axis, towards the tip, the fingers, or away from the wrist."""
        data, last = self.data, path[-1]
        axis, anchor = data.xaxis[last], data.xanchor[last]
        offset = tip.position - anchor
        if abs(offset @ axis) < 0.5 * np.linalg.norm(offset) and np.linalg.norm(offset) > 1e-6:
            return offset / np.linalg.norm(offset)
        carried = [body for body, joints in enumerate(self.paths) if last in joints]
        # A tool frame may be sunk behind the last joint's origin, but not behind the wrist.
        hints = [tip.position - data.xanchor[joint] for joint in path[-2:-1]]
        hints += [offset, data.xpos[carried].mean(axis=0) - anchor]
        hints += [data.xipos[carried].mean(axis=0) - anchor, axis]
        return axis * next(np.sign(hint @ axis) for hint in hints if abs(hint @ axis) > 1e-4)

    def _refuse_loops(self, path: list[int]) -> None:
        """A loop inside a gripper is harmless, since the gripper is locked."""
        model, arm = self.model, set(path)
        closing = np.isin(model.eq_type, _CLOSING)
        for equality in np.flatnonzero(closing & model.eq_active0.astype(bool)):
            ends = [model.eq_obj1id[equality], model.eq_obj2id[equality]]
            if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE:
                ends = model.site_bodyid[ends]
            spanned = set(self.paths[ends[0]]) ^ set(self.paths[ends[1]])
            if arm & spanned and (model.body_mocapid[ends] < 0).all():
                first, second = (model.body(end).name for end in ends)
                raise DescriptionError(
                    f"it has a kinematic loop, closed from {first!r} to {second!r}"
                )
        body = model.jnt_bodyid[path[-1]]
        while body:
            if (model.jnt_type[model.jnt_bodyid == body] == mujoco.mjtJoint.mjJNT_BALL).any():
                raise DescriptionError(f"{model.body(body).name!r} has a ball joint, not a servo's")
            body = model.body_parentid[body]
