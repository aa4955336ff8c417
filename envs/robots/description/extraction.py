"""Turns the arm found in a description into our own data, and says what had to be assumed."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from envs.robots.arm import Arm
from envs.robots.description.document import LEAST_MASS, DescriptionError, Document, read_document
from envs.robots.description.topology import MOVABLE, Tool, Topology
from envs.robots.parts import Frame, Joint, Vector, as_vector

MOST_JOINTS = 12
_ASSUMED_SPEED = {"hinge": 2.0, "slide": 0.5}
#: Of a link whose mass is not given, in kg/m³: a hollow aluminium tube with its motor.
_DENSITY = 1200.0
#: A joint whose force is not given can hold this many times its load at full stretch.
_STRENGTH = 3.0


class Mesh(Frame):
    """A file that shows a link, posed in its joint's frame. Link -1 is the base."""

    link: int
    path: str
    scale: Vector


@dataclass(frozen=True)
class Described:
    arm: Arm
    tip: str
    tip_candidates: list[str]
    #: The file's other joints, which stay as they are.
    locked: list[str]
    assumptions: list[str]
    meshes: tuple[Mesh, ...]


def describe(path: Path, tip: str | None = None, direction: Vector | None = None) -> Described:
    """`direction` is where the tool points, in the frame of the last joint's link."""
    document = read_document(path)
    model = document.model
    data = mujoco.MjData(model)
    movable = np.flatnonzero(np.isin(model.jnt_type, MOVABLE))
    data.qpos[model.jnt_qposadr[movable]] = 0
    mujoco.mj_kinematics(model, data)
    if not (np.isfinite(data.xpos).all() and np.isfinite(data.xmat).all()):
        raise DescriptionError("some of its positions or angles are not finite numbers")
    topology = Topology(model, data)
    tool = topology.find_tool(tip)
    if not 2 <= len(tool.joints) <= MOST_JOINTS:
        raise DescriptionError(
            f"its chain has {len(tool.joints)} joints; 2 to {MOST_JOINTS} will do"
        )
    extraction = _Extraction(document, topology, tool)
    arm = Arm(joints=extraction.joints(), flange=extraction.flange(direction))
    locked = [extraction.name(joint) for joint in movable.tolist() if joint not in tool.joints]
    notes = [f"{what}: {', '.join(names)}" for what, names in extraction.assumed.items()]
    if document.missing_meshes:
        notes.append(f"{document.missing_meshes} meshes are missing or not STL, OBJ or MSH files")
    return Described(arm, tool.frame.name, tool.candidates, locked, notes, extraction.meshes())


class _Extraction:
    def __init__(self, document: Document, topology: Topology, tool: Tool) -> None:
        self._document, self._tool = document, tool
        self._model, self._data = model, data = topology.model, topology.data
        bodies = model.jnt_bodyid[tool.joints]
        # The base's frame comes first; it stands where the file puts it, with the world's axes.
        self._origins = np.vstack(
            [data.xpos[model.body_parentid[bodies[0]]], data.xanchor[tool.joints]]
        )
        self._rotations = np.concatenate([np.eye(3)[None], data.xmat[bodies].reshape(-1, 3, 3)])
        #: The link that carries each body: 0 for the base.
        self._link_of = np.array([len(set(path) & set(tool.joints)) for path in topology.paths])
        points = np.vstack([self._origins[1:], tool.frame.position])
        self._lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
        if not 0.01 < self._lengths.sum() < 100:
            raise DescriptionError(f"it is {self._lengths.sum():g} m long; are its units metres?")
        self.assumed: dict[str, list[str]] = {}

    def name(self, joint: int) -> str:
        return self._model.joint(joint).name or f"joint_{joint}"

    def _relative(self, link: int, position: np.ndarray, rotation: np.ndarray) -> Frame:
        inverse = self._rotations[link].T
        return Frame.of(inverse @ (position - self._origins[link]), inverse @ rotation)

    def _assume(self, what: str, joint: int, value: float) -> float:
        self.assumed.setdefault(what, []).append(self.name(joint))
        return float(value)

    def joints(self) -> tuple[Joint, ...]:
        model, ids = self._model, self._tool.joints
        radii = self._lengths.sum() * np.linspace(0.045, 0.025, len(ids))
        masses = self._masses(radii)
        joints = []
        for i, joint in enumerate(ids):
            hinge = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE
            low, high = model.jnt_range[joint].tolist()
            if not model.jnt_limited[joint]:
                travel = 2 * np.pi if hinge else self._lengths.sum() / 2
                high = self._assume("no limits, so a full turn or reach each way", joint, travel)
                low = -high
            speed = self._document.speeds.get(self.name(joint), 0)
            if not 0 < speed < np.inf:
                speed = _ASSUMED_SPEED["hinge" if hinge else "slide"]
                self._assume(
                    f"no speed limit, so {speed:g} {'rad' if hinge else 'm'}/s", joint, speed
                )
            lever = np.cumsum(self._lengths[i:]) + radii[i] if hinge else 1.0
            load = (
                _STRENGTH * 9.81 * np.sum(masses[i:] * lever)
                + 0.02 * masses.sum() * radii[0] * 9.81
            )
            force = self._force(joint) or self._assume(
                "no force limit, so 3 times the load", joint, load
            )
            frame = self._relative(i, self._origins[i + 1], self._rotations[i + 1])
            joints.append(
                Joint(
                    **frame.model_dump(),
                    name=self.name(joint),
                    kind="hinge" if hinge else "slide",
                    axis=as_vector(self._rotations[i + 1].T @ self._data.xaxis[joint]),
                    range=(low, high),
                    speed=speed,
                    force=force,
                    mass=masses[i],
                    radius=radii[i],
                )
            )
        return tuple(joints)

    def _masses(self, radii: np.ndarray) -> np.ndarray:
        known = np.where(self._model.body_mass > 2 * LEAST_MASS, self._model.body_mass, 0)
        masses = np.bincount(self._link_of, known, len(radii) + 1)[1:]
        estimates = _DENSITY * np.pi * radii**2 * (self._lengths + radii)
        for i in np.flatnonzero(masses < estimates / 100):
            what = "no mass or a tiny one, so estimated from the link's size"
            masses[i] = self._assume(what, self._tool.joints[i], estimates[i])
        return masses

    def _force(self, joint: int) -> float:
        """The joint's own force limit, or else its actuators'; 0 if neither has one."""
        model = self._model
        if model.jnt_actfrclimited[joint]:
            return float(np.abs(model.jnt_actfrcrange[joint]).max())
        on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
        total = 0.0
        for i in np.flatnonzero(on_joint & (model.actuator_trnid[:, 0] == joint)):
            actuator = model.actuator(i)
            if actuator.forcelimited.item():
                total += np.abs(actuator.forcerange * actuator.gear[0]).max()
            elif actuator.ctrllimited.item() and not actuator.biastype.item():
                total += np.abs(actuator.ctrlrange * actuator.gainprm[0] * actuator.gear[0]).max()
        return float(total)

    def flange(self, direction: Vector | None) -> Frame:
        last = self._rotations[-1]
        pointing = last.T @ self._tool.direction if direction is None else np.array(direction)
        if not pointing.any():
            raise DescriptionError("the tool's direction cannot be zero")
        turn, _ = Rotation.align_vectors(pointing, [0, 0, 1])
        return self._relative(-1, self._tool.frame.position, last @ turn.as_matrix())

    def meshes(self) -> tuple[Mesh, ...]:
        meshes = []
        for file in self._document.meshes:
            link, geom = (
                self._link_of[self._model.geom_bodyid[file.geom]],
                self._data.geom(file.geom),
            )
            frame = self._relative(link, geom.xpos, geom.xmat.reshape(3, 3))
            scale = as_vector(file.scale)
            meshes.append(
                Mesh(**frame.model_dump(), link=link - 1, path=str(file.path), scale=scale)
            )
        return tuple(meshes)
