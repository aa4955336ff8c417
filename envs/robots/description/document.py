"""Gets a description file through MuJoCo's parser, whatever it lacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import mujoco
import numpy as np
from numpy.polynomial import Polynomial
from scipy.spatial.transform import RigidTransform, Rotation

from envs.mujoco_log import without_log_file
from envs.robots.description import mjcf
from envs.robots.description.errors import DescriptionError
from envs.robots.description.joint_rules import Coupling, Limits
from envs.robots.description.markup import read_xml
from envs.robots.description.meshes import find_mesh
from envs.robots.description.packages import Packages
from envs.robots.description.urdf import STAND_IN_RADIUS, Urdf
from envs.robots.description.xacro_files import expand_xacro, is_xacro

MOST_BODIES = 1000
#: What MuJoCo gives a body that has less, in kilograms.
LEAST_MASS = 1e-6


@dataclass(frozen=True)
class MeshFile:
    """A geom's mesh. `path` is None if it was not found."""

    path: Path | None
    scale: np.ndarray
    #: The scaled mesh's pose in the geom's frame.
    pose: RigidTransform = field(default_factory=RigidTransform.identity)


@dataclass(frozen=True)
class Document:
    """A description's model, in which a tiny sphere stands for each mesh. Numbers are its ids."""

    model: mujoco.MjModel
    limits: list[Limits]
    #: Each joint's range before safety limits and servos narrow it.
    stops: list[Limits]
    couplings: dict[int, Coupling]
    #: The joints that cannot be part of an arm, and why not.
    unusable: dict[int, str]
    meshes: dict[int, MeshFile]

    @property
    def joint_names(self) -> list[str]:
        return _joint_names(self.model)


def read_document(path: Path, arguments: Mapping[str, str]) -> Document:
    without_log_file()
    root, packages = read_xml(path), Packages(path)
    if is_xacro(path, root):
        root = expand_xacro(path, arguments, packages)
    elif arguments:
        raise DescriptionError("it is not a xacro file, so it takes no arguments")
    if root.tag not in ("robot", "mujoco"):
        raise DescriptionError(
            f"it is not a robot: its root is <{root.tag}>, not <robot> or <mujoco>"
        )
    try:
        return (_read_urdf if root.tag == "robot" else _read_mjcf)(root, path.absolute(), packages)
    except DescriptionError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise DescriptionError(f"MuJoCo cannot read it: {' '.join(str(error).split())}") from None


def _joint_names(model: mujoco.MjModel) -> list[str]:
    return [model.joint(joint).name or f"joint_{joint}" for joint in range(model.njnt)]


def _read_urdf(root: Element, path: Path, packages: Packages) -> Document:
    if len(root.findall("link")) > MOST_BODIES:
        raise DescriptionError(f"it has over {MOST_BODIES} links, which is the limit")
    urdf = Urdf(root)
    model = _compile(mujoco.MjSpec.from_string(tostring(root, encoding="unicode")))
    ids = {name: joint for joint, name in enumerate(_joint_names(model))}
    couplings, unusable = {}, {}
    for name, (leader, offset, multiplier) in urdf.mimics.items():
        if leader in urdf.joint_names:
            polynomial = Polynomial([offset, multiplier if leader in ids else 0])
            couplings[ids[name]] = Coupling(ids.get(leader), polynomial)
        else:
            unusable[ids[name]] = f"mimics {leader!r}, and there is no such joint"
    folders = [path.resolve().parent / folder for folder in ("", *urdf.mesh_folders)]
    meshes = {
        model.geom(geom).id: MeshFile(find_mesh(file, folders, packages), scale)
        for geom, (file, scale) in urdf.meshes.items()
    }
    stops = [urdf.limits.get(name, Limits()) for name in ids]
    soft = [urdf.soft_limits.get(name, Limits()) for name in ids]
    return Document(
        model, list(map(Limits.within, stops, soft)), stops, couplings, unusable, meshes
    )


def _read_mjcf(root: Element, path: Path, packages: Packages) -> Document:
    # MuJoCo goes by the suffix, so it is shown an .xml file in the same folder.
    attached = root.findall("asset/model")
    for asset in attached:
        if asset.get("file", "").lower().endswith(".mjcf"):
            asset.set("content_type", "text/xml")
    shown = f"{path}.xml"
    spec = mujoco.MjSpec.from_file(shown, include={shown: tostring(root)})
    homes = [path.parent, *((path.parent / asset.get("file", "")).parent for asset in attached)]
    files = {
        mesh.name or Path(mesh.file).stem: _mesh_file(mesh, homes, packages) for mesh in spec.meshes
    }
    with_mesh = [(geom, files[geom.meshname]) for geom in spec.geoms if geom.meshname in files]
    _strip_assets(spec)
    model = _compile(spec)
    return Document(
        model,
        [mjcf.joint_limits(model, joint) for joint in range(model.njnt)],
        [mjcf.joint_stops(model, joint) for joint in range(model.njnt)],
        mjcf.joint_couplings(model),
        dict.fromkeys(
            mjcf.tendon_bound_joints(model), "is coupled by a tendon; write it as a joint equality"
        ),
        {geom.id: file for geom, file in with_mesh},
    )


def _mesh_file(mesh: mujoco.MjsMesh, homes: list[Path], packages: Packages) -> MeshFile:
    folders = [home / mesh.compiler.meshdir for home in homes]
    undo = Rotation.from_quat(mesh.refquat, scalar_first=True).inv()
    pose = RigidTransform.from_components(-mesh.scale * undo.apply(mesh.refpos), undo)
    return MeshFile(find_mesh(mesh.file, folders, packages), mesh.scale.copy(), pose)


def _strip_assets(spec: mujoco.MjSpec) -> None:
    """Leave nothing that needs another file."""
    for geom in spec.geoms:
        if geom.meshname or geom.hfieldname:
            geom.type, geom.size = mujoco.mjtGeom.mjGEOM_SPHERE, [STAND_IN_RADIUS, 0, 0]
            geom.meshname = geom.hfieldname = ""
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for element in [*spec.meshes, *spec.textures, *spec.hfields, *spec.skins, *spec.keys]:
        spec.delete(element)


def _compile(spec: mujoco.MjSpec) -> mujoco.MjModel:
    if len(spec.bodies) > MOST_BODIES:
        raise DescriptionError(f"it has {len(spec.bodies)} bodies; the limit is {MOST_BODIES}")
    # An attached model keeps compiler settings of its own.
    for compiler in [spec.compiler, *(body.compiler for body in spec.bodies)]:
        compiler.fusestatic = compiler.discardvisual = False
        compiler.balanceinertia = True
        compiler.boundmass, compiler.boundinertia = LEAST_MASS, 1e-12
    return spec.compile()
