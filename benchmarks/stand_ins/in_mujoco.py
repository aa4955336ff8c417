"""Somebody else's MJCF arm, with its own inertias and position servos, in policy.json's scene."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation
from world import About, Touch, solid_shapes

_SUBSTEPS = 3
_STIFF = {"solref": [0.004, 1], "solimp": [0.99, 0.999, 0.001, 0.5, 2]}


def _quaternion(matrix: Any) -> np.ndarray:
    return Rotation.from_matrix(matrix).as_quat(scalar_first=True)


def _add_shapes(body: mujoco.MjsBody, shapes: list[dict[str, Any]], **contact: Any) -> None:
    for shape in shapes:
        x, y, z = np.array(shape["size_m"]) / 2
        sizes = {"capsule": [x, z - x, 0], "cylinder": [x, z, 0]}
        body.add_geom(
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape['kind'].upper()}"),
            size=sizes.get(shape["kind"], [x, y, z]),
            pos=shape["position_m"],
            quat=shape["quaternion_wxyz"],
            friction=[shape["friction"], 0.005, 0.0001],
            **(_STIFF | contact),
        )


class MujocoWorld:
    """The model's first actuators must be position servos on the policy's joints, in their order.

    Its weight is compensated, as a driver does. A mesh whose file is missing is left out.
    """

    def __init__(self, about: About, path: Path, objects: tuple[str, ...]) -> None:
        spec, scene, dof = mujoco.MjSpec.from_file(str(path)), about["scene"], len(about["joints"])
        missing = [m for m in spec.meshes if not (path.parent / spec.meshdir / m.file).is_file()]
        names = {mesh.name or Path(mesh.file).stem for mesh in missing}
        for element in [*(g for g in spec.geoms if g.meshname in names), *missing, *spec.keys]:
            spec.delete(element)
        (base,) = spec.worldbody.bodies
        base.set_frame(
            spec.worldbody.add_frame(
                pos=scene["base"]["position_m"], quat=_quaternion(scene["base"]["rotation"])
            )
        )
        joints = [servo.target for servo in spec.actuators[:dof]]
        flange, axes = about["frames"]["flange"], np.array(about["frames"]["flange"]["rotation"])
        tip = flange["position_m"] + about["frames"]["real_tool_length_m"] * axes[:, 2]
        tool = spec.joint(joints[-1]).parent.add_body(name="tool", pos=tip, quat=_quaternion(axes))
        _add_shapes(tool, solid_shapes(scene["tool"]["tool"]), density=500)
        for body in spec.bodies:
            body.gravcomp = 1
        _add_shapes(spec.worldbody, [shape for shape in scene["fixed"] if shape["solid"]])
        for name in objects:
            part = scene["objects"][name]
            body = spec.worldbody.add_body(name=name, mocap="joints" not in part)
            if body.mocap:
                _add_shapes(body, solid_shapes(part))
                continue
            body.add_freejoint(name=name)
            _add_shapes(
                body, solid_shapes(part), mass=part["mass_kg"], priority=1, solref=[0.004, 1.5]
            )
            weld = spec.add_equality(name=name, name1="tool", name2=name, active=False, **_STIFF)
            weld.type, weld.objtype = mujoco.mjtEq.mjEQ_WELD, mujoco.mjtObj.mjOBJ_BODY
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._positions = [self.model.joint(name).qposadr[0] for name in joints]
        self._velocities = [self.model.joint(name).dofadr[0] for name in joints]
        self._tool, self._held = self.model.body("tool").id, ""
        self._is_link = self.model.body_rootid == self.model.body_rootid[self._tool]
        self._is_link[self._tool] = False
        self._is_link &= self.model.body_weldid != 0

    def set_joints(self, position: np.ndarray) -> None:
        self.data.qpos[self._positions], self.data.qvel[self._velocities] = position, 0
        mujoco.mj_kinematics(self.model, self.data)

    def place(self, name: str, position: np.ndarray, velocity: np.ndarray | None = None) -> None:
        if (mocap := self.model.body(name).mocapid[0]) >= 0:
            self.data.mocap_pos[mocap] = position
        else:
            self.data.joint(name).qpos = [*position, 1, 0, 0, 0]
            self.data.joint(name).qvel = [*(np.zeros(3) if velocity is None else velocity), 0, 0, 0]
        mujoco.mj_kinematics(self.model, self.data)

    def joints(self) -> tuple[np.ndarray, np.ndarray]:
        return self.data.qpos[self._positions], self.data.qvel[self._velocities]

    def pose(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        body = self.data.body(name)
        return body.xpos.copy(), body.xmat.reshape(3, 3).copy()

    def hold(self, name: str | None) -> None:
        if self._held:
            self.data.eq_active[self.model.equality(self._held).id] = False
        self._held = name or ""
        if name:
            (tip, axes), (position, turn) = self.pose("tool"), self.pose(name)
            weld = self.model.equality(name)
            weld.data[:10] = [0, 0, 0, *axes.T @ (position - tip), *_quaternion(axes.T @ turn)]
            self.data.eq_active[weld.id] = True

    def follow(self, target: np.ndarray, seconds: float) -> Touch:
        self.data.ctrl[: len(target)], self.model.opt.timestep = target, seconds / _SUBSTEPS
        mujoco.mj_step(self.model, self.data, _SUBSTEPS)
        mujoco.mj_kinematics(self.model, self.data)
        if not self.data.ncon:
            return Touch(0.0, False)
        mujoco.mj_rnePostConstraint(self.model, self.data)
        carried = [self._tool, *([self.model.body(self._held).id] if self._held else [])]
        force = np.linalg.norm(self.data.cfrc_ext[carried, 3:].sum(axis=0))
        touching = self.model.geom_bodyid[self.data.contact.geom]
        return Touch(float(force), bool(self._is_link[touching].any()))
