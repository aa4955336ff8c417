"""Reads from a URDF what MuJoCo's parser drops, and takes out what it would refuse."""

from math import inf
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from envs.robots.description.errors import DescriptionError
from envs.robots.description.joint_rules import Limits

_MOVING = ("revolute", "continuous", "prismatic")
_SIZES = {
    "box": ["size"],
    "sphere": ["radius"],
    "cylinder": ["radius", "length"],
    "capsule": ["radius", "length"],
}
_MOMENTS = [["ixx", "ixy", "ixz"], ["ixy", "iyy", "iyz"], ["ixz", "iyz", "izz"]]
#: Of the sphere that stands where a mesh was, in metres.
STAND_IN_RADIUS = 1e-4


class Mimic(NamedTuple):
    leader: str
    offset: float
    multiplier: float


class Urdf:
    """Making one changes `root` into a URDF that MuJoCo reads with no other file."""

    def __init__(self, root: Element) -> None:
        #: By joint name.
        self.limits: dict[str, Limits] = {}
        self.soft_limits: dict[str, Limits] = {}
        self.mimics: dict[str, Mimic] = {}
        #: The file name and scale of each mesh, by the name of the geom that stands in for it.
        self.meshes: dict[str, tuple[str, np.ndarray]] = {}
        self.joint_names = {joint.get("name", "") for joint in root.findall("joint")}
        self.mesh_folders = [c.get("meshdir", "") for c in root.iterfind("mujoco/compiler")]
        _keep(root, "link", "joint")
        if not len(root):
            raise DescriptionError(
                "it has no links; if it only defines a xacro macro, give the file that calls it"
            )
        _refuse_loops(root)
        for joint in root.findall("joint"):
            self._read_joint(joint)
        for link in root.findall("link"):
            self._read_link(link)
        for origin in root.iterfind(".//origin[@quat_xyzw]"):
            turn = Rotation.from_quat(_numbers(origin.attrib.pop("quat_xyzw")))
            origin.set("rpy", _text(turn.as_euler("xyz", suppress_warnings=True)))
        settings = SubElement(root, "mujoco")
        SubElement(settings, "compiler", discardvisual="false", fusestatic="false")

    def _read_joint(self, joint: Element) -> None:
        name, kind = joint.get("name", ""), joint.get("type")
        if kind in _MOVING:
            self.limits[name] = _limits(joint)
            if (soft := joint.find("safety_controller")) is not None and kind != "continuous":
                lower, upper = soft.get("soft_lower_limit", -inf), soft.get("soft_upper_limit", inf)
                self.soft_limits[name] = Limits(float(lower), float(upper))
            if (mimic := joint.find("mimic")) is not None:
                offset, multiplier = mimic.get("offset", 0), mimic.get("multiplier", 1)
                self.mimics[name] = Mimic(mimic.get("joint", ""), float(offset), float(multiplier))
            _keep(joint, "parent", "child", "origin", "axis")
        elif kind in ("fixed", "floating", "planar"):
            # No servo drives the last two: they say where a mobile base may go.
            joint.set("type", "fixed")
            _keep(joint, "parent", "child", "origin")

    def _read_link(self, link: Element) -> None:
        _keep(link, "inertial", "visual", "collision")
        for inertial in link.findall("inertial"):
            _mend_inertia(inertial)
        for part in [*link.findall("visual"), *link.findall("collision")]:
            part.attrib.clear()
            _keep(part, "origin", "geometry")
            shape = part.find("geometry/*")
            if shape is not None and shape.tag == "mesh":
                part.set("name", name := f"mesh {len(self.meshes)}")
                scale = np.broadcast_to(_numbers(shape.get("scale") or "1"), 3)
                self.meshes[name] = shape.get("filename", ""), scale
                shape.tag, shape.attrib = "sphere", {"radius": str(STAND_IN_RADIUS)}
            elif shape is None or not _mend_size(shape):
                link.remove(part)


def _keep(element: Element, *tags: str) -> None:
    element[:] = [child for child in element if child.tag in tags]


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(), dtype=float)


def _text(numbers: np.ndarray) -> str:
    return " ".join(map(repr, numbers.tolist()))


def _limits(joint: Element) -> Limits:
    """A bound that is left out is zero, as in ROS. Zero and -1 stand for no limit on a rate."""
    limit = joint.find("limit")
    given = {} if limit is None else limit.attrib
    rates = (float(given.get(name, inf)) for name in ("velocity", "effort", "acceleration"))
    limits = Limits().within(Limits(-inf, inf, *rates))
    if joint.get("type") == "continuous":
        return limits
    lower, upper = (float(given.get(name, 0)) for name in ("lower", "upper"))
    if lower > upper:
        lower, upper = float(given.get("lower", -inf)), float(given.get("upper", inf))
    return limits.within(Limits(lower, upper))


def _mend_size(shape: Element) -> bool:
    """Give a flat shape some thickness. False for an unknown shape, or one of no size at all."""
    sizes = {name: _numbers(shape.get(name, "0")) for name in _SIZES.get(shape.tag, [])}
    shape.attrib = {name: _text(np.maximum(size, 1e-6)) for name, size in sizes.items()}
    return any((size > 0).any() for size in sizes.values())


def _mend_inertia(inertial: Element) -> None:
    """A tensor that no body can have becomes a point mass's, which counts as unknown."""
    given = {name: text for e in inertial.findall("inertia") for name, text in e.attrib.items()}
    tensor = np.array([[float(given.get(name, 0)) for name in row] for row in _MOMENTS])
    if not np.isfinite(tensor).all() or np.linalg.eigvalsh(tensor)[0] < 1e-12:
        tensor = 1e-12 * np.eye(3)
    _keep(inertial, "origin", "mass")
    moments = zip(np.ravel(_MOMENTS).tolist(), map(repr, tensor.ravel().tolist()), strict=True)
    SubElement(inertial, "inertia", dict(moments))


def _refuse_loops(root: Element) -> None:
    parents: dict[str, str] = {}
    for joint in root.findall("joint"):
        parent, child = (joint.find(end) for end in ("parent", "child"))
        if parent is not None and child is not None:
            link = above = child.get("link", "")
            if link not in parents:
                above = parent.get("link", "")
                while above != link and above in parents:
                    above = parents[above]
            if above == link:
                raise DescriptionError(f"it has a kinematic loop at the link {link!r}")
            parents[link] = parent.get("link", "")
