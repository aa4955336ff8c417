"""A task's scene at its real size, for a lab to build. It is read from the simulated one."""

import inspect
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from envs.episodes.environment import Environment
from envs.robots.real_base import base_pose
from envs.robots.robot import Robot
from envs.simulation.true_size_scene import SHAPE_GROUP
from envs.task import Task

#: The ranges are those of this many starts.
_STARTS = 1000


def _rounded(values: ArrayLike) -> Any:
    return (np.round(np.asarray(values, dtype=float), 6) + 0.0).tolist()


def _range(rows: np.ndarray) -> dict[str, Any]:
    return {"low": _rounded(rows.min(axis=0)), "high": _rounded(rows.max(axis=0))}


class RealScene:
    """Lengths are real metres in the *table frame*: the task frame, divided by the arm's scale."""

    def __init__(self, task: type[Task], robot: Robot, time_scale: float) -> None:
        environment = Environment(task.without_shortcuts(), robot, _STARTS)
        self._task, self._robot = environment.task, robot
        self._scale, self._time_scale = robot.scale, time_scale
        simulation = environment.simulation
        self._model, batch = simulation.model, simulation.batch
        positions, turns = batch.xpos, batch.xquat
        simulation.refresh()
        self._tips, self._positions = simulation.tool_position.copy(), positions.copy()
        self._turns = turns.copy()
        self._observed = {name: np.array(part) for name, part in self._task.observe().items()}
        # Whatever is thrown leaves as the first step begins.
        self._task.before_step(np.zeros((_STARTS, len(task.switches)), dtype=bool))
        self._velocities = batch.qvel.copy()

    def observation(self) -> dict[str, Any]:
        """What each part of the task's observation is, and its range at the start."""
        notes = self._task.observation_notes
        return {
            name: {"meaning": notes.get(name, ""), "at_start": _range(part)}
            for name, part in self._observed.items()
        }

    def description(self) -> dict[str, Any]:
        model, setup = self._model, self._robot.setup
        position, rotation = base_pose(self._robot)
        tool, arm = model.body("tool").id, model.body("link0").id
        in_tool = [body for body in range(tool, model.nbody) if self._is_within(body, tool)]
        objects = [body for body in range(1, model.nbody) if model.body_rootid[body] != arm]
        return {
            "frame": "real metres, in the task frame divided by frames.scale: the origin is on the"
            " table top, x points away from the arm, and z points up",
            "base": {
                "position_m": self._metres(position),
                "rotation": _rounded(rotation.as_matrix()),
            },
            "workspace_m": {"low": self._metres(setup.low), "high": self._metres(setup.high)},
            "tip_start_m": _range(self._tips / self._scale),
            "rules": " ".join((inspect.getdoc(type(self._task)) or "").split())
            + " (Lengths and times in these words are the task frame's.)",
            "dimensions": self._dimensions(),
            "tool_frame": "the origin is the tip, and the axes are frames.flange's; at work z"
            " points down, and x away from the arm unless the arm lacks the joint for that",
            "tool": {self._name(body): self._part(body, tool) for body in in_tool},
            "fixed": self._shapes(0),
            "objects": {self._name(body): self._object(body) for body in objects},
        }

    def _metres(self, lengths: ArrayLike) -> Any:
        return _rounded(np.asarray(lengths) / self._scale)

    def _name(self, body: int) -> str:
        return self._model.body(body).name or f"body {body}"

    def _is_within(self, body: int, ancestor: int) -> bool:
        while body > ancestor:
            body = self._model.body_parentid[body]
        return body == ancestor

    def _dimensions(self) -> dict[str, Any]:
        units = {"m": self._scale, "s": self._time_scale}
        return {
            name: _rounded(np.asarray(value) / units.get(name.rpartition("_")[2], 1))
            for name, value in self._task.dimensions().items()
        }

    def _part(self, body: int, root: int = 0) -> dict[str, Any]:
        """Its mass is that of the same material. A joint's axis is in the part's own frame."""
        model = self._model
        part = {
            "mass_kg": _rounded(model.body_mass[body] / self._scale**3),
            "shapes": self._shapes(body),
        }
        if body != root and (parent := model.body_parentid[body]):
            part |= {"on": self._name(parent), "position_m": self._metres(model.body_pos[body])}
        for joint in np.flatnonzero(model.jnt_bodyid == body):
            kind = mujoco.mjtJoint(model.jnt_type[joint]).name.removeprefix("mjJNT_").lower()
            entry: dict[str, Any] = {"kind": kind}
            if kind in ("hinge", "slide"):
                entry["axis"] = _rounded(model.jnt_axis[joint])
            if model.jnt_limited[joint]:
                convert = self._metres if kind == "slide" else _rounded
                entry["range"] = convert(model.jnt_range[joint])
            part.setdefault("joints", []).append(entry)
        return part

    def _object(self, body: int) -> dict[str, Any]:
        model, part = self._model, self._part(body)
        if not model.body_jntnum[body]:
            del part["mass_kg"]
        turns = Rotation.from_quat(self._turns[:, body], scalar_first=True).as_rotvec()
        part["start_position_m"] = _range(self._positions[:, body] / self._scale)
        part["start_rotation_vector"] = _range(turns)
        if part.get("joints") == [{"kind": "free"}]:
            velocities = self._velocities[:, model.body_dofadr[body] :][:, :3]
            part["start_velocity_m_per_s"] = _range(velocities * self._time_scale / self._scale)
        return part

    def _shapes(self, body: int) -> list[dict[str, Any]]:
        """`size_m` is a shape's whole extent along its own axes. A capsule lies along its z."""
        model = self._model
        geoms = np.flatnonzero((model.geom_bodyid == body) & (model.geom_group != SHAPE_GROUP))
        return [
            {
                "name": model.geom(geom).name,
                "kind": mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower(),
                "size_m": self._metres(2 * model.geom_aabb[geom, 3:]),
                "position_m": self._metres(model.geom_pos[geom]),
                "quaternion_wxyz": _rounded(model.geom_quat[geom]),
                "solid": bool(model.geom_contype[geom] or model.geom_conaffinity[geom]),
                "friction": _rounded(model.geom_friction[geom, 0]),
            }
            for geom in geoms
            if model.geom_type[geom] != mujoco.mjtGeom.mjGEOM_PLANE
        ]
