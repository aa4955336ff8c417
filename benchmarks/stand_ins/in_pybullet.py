"""One of the arms that PyBullet ships, under its position control, in policy.json's scene."""

import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pybullet
import pybullet_data
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation
from world import About, Touch, solid_shapes

_SUBSTEPS = 2
_UNTURNED = (0, 0, 0, 1)


def _origin(position: Any, rotation: Rotation) -> str:
    angles = rotation.as_euler("xyz", suppress_warnings=True)
    return f'<origin xyz="{" ".join(map(str, position))}" rpy="{" ".join(map(str, angles))}"/>'


def _link(shapes: list[dict[str, Any]], mass: float) -> str:
    """A URDF link named `part`. PyBullet works out its inertia from its shapes."""
    collisions = ""
    for shape in shapes:
        x, y, z = shape["size_m"]
        geometry = {
            "box": f'<box size="{x} {y} {z}"/>',
            "sphere": f'<sphere radius="{x / 2}"/>',
            "capsule": f'<capsule radius="{x / 2}" length="{z - x}"/>',
            "cylinder": f'<cylinder radius="{x / 2}" length="{z}"/>',
        }[shape["kind"]]
        turn = Rotation.from_quat(shape["quaternion_wxyz"], scalar_first=True)
        origin = _origin(shape["position_m"], turn)
        collisions += f"<collision>{origin}<geometry>{geometry}</geometry></collision>"
    inertia = '<inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>'
    return (
        f'<link name="part"><inertial><mass value="{mass}"/>{inertia}</inertial>{collisions}</link>'
    )


def _with_tool(path: Path, about: About) -> str:
    """The arm's URDF, with the tool fixed to its flange."""
    robot, frames = ElementTree.parse(path).getroot(), about["frames"]
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(path.parent / mesh.attrib["filename"].removeprefix("package://")))
    flange, tool = frames["flange"], about["scene"]["tool"]["tool"]
    if (child := robot.find(f"joint[@name='{flange['joint']}']/child")) is None:
        raise SystemExit(f"{path} has no joint {flange['joint']}; the policy is for another arm")
    axes = np.array(flange["rotation"])
    tip = flange["position_m"] + frames["real_tool_length_m"] * axes[:, 2]
    mount = f"""<joint name="tool" type="fixed">{_origin(tip, Rotation.from_matrix(axes))}
                  <parent link="{child.attrib["link"]}"/><child link="part"/></joint>"""
    robot.extend(map(ElementTree.fromstring, (_link(solid_shapes(tool), tool["mass_kg"]), mount)))
    return ElementTree.tostring(robot, encoding="unicode")


class PybulletWorld:
    """The motors have PyBullet's default gains and the URDF's effort limits, and get no velocity.

    Links collide with the scene, and with each other unless they touch at the home posture.
    """

    def __init__(self, about: About, path: Path, objects: tuple[str, ...]) -> None:
        self._bullet = bullet = BulletClient(pybullet.DIRECT)
        bullet.setGravity(0, 0, -9.81)
        scene, base = about["scene"], about["scene"]["base"]
        self._arm = arm = self._load(
            _with_tool(Path(pybullet_data.getDataPath(), path), about),
            basePosition=base["position_m"],
            baseOrientation=Rotation.from_matrix(base["rotation"]).as_quat(),
            useFixedBase=True,
            flags=pybullet.URDF_USE_SELF_COLLISION,
        )
        joints = [bullet.getJointInfo(arm, i) for i in range(bullet.getNumJoints(arm))]
        index = {joint[1].decode(): joint[0] for joint in joints}
        self._joints, self._tool = [index[j["name"]] for j in about["joints"]], index["tool"]
        self._efforts = [joints[i][10] for i in self._joints]
        # PyBullet multiplies two bodies' frictions, and the scene gives that of a contact.
        bullet.changeDynamics(arm, self._tool, lateralFriction=1)
        table = self._add([shape for shape in scene["fixed"] if shape["solid"]], 0)
        bullet.changeDynamics(table, -1, lateralFriction=1)
        self._objects = {
            name: self._add(solid_shapes(part), part.get("mass_kg", 0))
            for name, part in scene["objects"].items()
            if name in objects
        }
        self._held, self._grip = -1, -1
        self.set_joints(np.array(about["home"]))
        for _, _, _, first, second, *_ in bullet.getClosestPoints(arm, arm, 0.002):
            bullet.setCollisionFilterPair(arm, arm, first, second, False)
        for link in range(-1, self._joints[0]):
            bullet.setCollisionFilterPair(arm, table, link, -1, False)

    def _load(self, urdf: str, **options: Any) -> int:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.urdf").write_text(urdf)
            return self._bullet.loadURDF(str(Path(folder, "model.urdf")), **options)

    def _add(self, shapes: list[dict[str, Any]], mass: float) -> int:
        body = self._load(
            f'<robot name="part">{_link(shapes, mass)}</robot>', useFixedBase=not mass
        )
        self._bullet.changeDynamics(
            body, -1, lateralFriction=shapes[0]["friction"], linearDamping=0, angularDamping=0
        )
        return body

    def set_joints(self, position: np.ndarray) -> None:
        for joint, value in zip(self._joints, position, strict=True):
            self._bullet.resetJointState(self._arm, joint, value)

    def place(self, name: str, position: np.ndarray, velocity: np.ndarray | None = None) -> None:
        self._bullet.resetBasePositionAndOrientation(self._objects[name], position, _UNTURNED)
        if velocity is not None:
            self._bullet.resetBaseVelocity(self._objects[name], velocity)

    def joints(self) -> tuple[np.ndarray, np.ndarray]:
        states = self._bullet.getJointStates(self._arm, self._joints)
        position, velocity = np.array([state[:2] for state in states]).T
        return position, velocity

    def pose(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        if name == "tool":
            state = self._bullet.getLinkState(self._arm, self._tool, computeForwardKinematics=True)
            position, turn = state[4:6]
        else:
            position, turn = self._bullet.getBasePositionAndOrientation(self._objects[name])
        return np.array(position), np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))

    def hold(self, name: str | None) -> None:
        if self._held >= 0:
            self._bullet.removeConstraint(self._grip)
        self._held = self._objects[name] if name else -1
        if name:
            (tip, axes), (position, turn) = self.pose("tool"), self.pose(name)
            self._grip = self._bullet.createConstraint(
                *(self._arm, self._tool, self._held, -1, pybullet.JOINT_FIXED, (0, 0, 0)),
                parentFramePosition=axes.T @ (position - tip),
                childFramePosition=(0, 0, 0),
                parentFrameOrientation=Rotation.from_matrix(axes.T @ turn).as_quat(),
            )

    def follow(self, target: np.ndarray, seconds: float) -> Touch:
        bullet = self._bullet
        bullet.setTimeStep(seconds / _SUBSTEPS)
        bullet.setJointMotorControlArray(
            self._arm, self._joints, pybullet.POSITION_CONTROL, target, forces=self._efforts
        )
        for _ in range(_SUBSTEPS):
            bullet.stepSimulation()
        on_arm = [contact for contact in bullet.getContactPoints(self._arm) if contact[9] > 0]
        carried = [c for c in on_arm if c[3] == self._tool and c[2] not in (self._arm, self._held)]
        if self._held >= 0:
            carried += [c for c in bullet.getContactPoints(self._held) if c[2] != self._arm]
        # Each contact's normal force and its two frictions, times their directions.
        force = sum(c[size] * np.array(c[axis]) for c in carried for size, axis in _COMPONENTS)
        link_hit = any(c[3] != self._tool or c[2] == self._arm for c in on_arm)
        return Touch(float(np.linalg.norm(force)), link_hit)


_COMPONENTS = ((9, 7), (10, 11), (12, 13))
