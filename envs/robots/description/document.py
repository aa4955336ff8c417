"""Gets a description file through MuJoCo's parser, whatever it lacks."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

LARGEST_FILE = 8 * 2**20
MOST_BODIES = 1000
#: What MuJoCo gives a body that has less, in kilograms.
LEAST_MASS = 1e-6


class DescriptionError(ValueError):
    """The file does not describe an arm that can be used."""


@dataclass(frozen=True)
class MeshFile:
    """A mesh that was found on disk, and the geom that stands in for it."""

    geom: int
    path: Path
    scale: np.ndarray


@dataclass(frozen=True)
class Document:
    model: mujoco.MjModel
    #: URDF's speed limits by joint name, which MuJoCo does not keep.
    speeds: dict[str, float]
    meshes: list[MeshFile]
    missing_meshes: int


def read_document(path: Path) -> Document:
    root = _parse(path)
    urdf = root.tag == "robot"
    try:
        speeds = _prepare_urdf(root) if urdf else {}
        if urdf:
            spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
        elif path.suffix.lower() == ".xml" or root.find(".//include") is not None:
            spec = mujoco.MjSpec.from_file(str(path))
        else:
            spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
        if len(spec.bodies) > MOST_BODIES:
            raise DescriptionError(f"it has {len(spec.bodies)} bodies; the limit is {MOST_BODIES}")
        stand_ins = _strip(spec, path.parent)
        model = spec.compile()
    except DescriptionError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise DescriptionError(f"MuJoCo cannot read it: {' '.join(str(error).split())}") from None
    meshes = [MeshFile(geom.id, file, scale) for geom, file, scale in stand_ins if file]
    return Document(model, speeds, meshes, len(stand_ins) - len(meshes))


def _parse(path: Path) -> ElementTree.Element:
    try:
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise DescriptionError(f"it is {size / 2**20:.0f} MiB, and the limit is 8 MiB")
        root = ElementTree.fromstring(path.read_bytes().lstrip(b" \t\r\n"))
    except OSError as error:
        raise DescriptionError(f"it cannot be read: {error.strerror}") from None
    except (ElementTree.ParseError, LookupError) as error:
        raise DescriptionError(f"it is not well-formed XML: {error}") from None
    if path.suffix.lower() == ".xacro" or any("xacro}" in str(e.tag) for e in root.iter()):
        root = _expand_xacro(path)
    if root.tag not in ("robot", "mujoco"):
        raise DescriptionError(
            f"it is not a robot: its root is <{root.tag}>, not <robot> or <mujoco>"
        )
    return root


def _expand_xacro(path: Path) -> ElementTree.Element:
    try:
        from xacrodoc import XacroDoc
    except ImportError:
        raise DescriptionError(
            "reading xacro needs the `xacro` extra: pip install '.[xacro]'"
        ) from None
    try:
        text = XacroDoc.from_file(str(path), resolve_packages=False).to_urdf_string()
    except Exception as error:
        raise DescriptionError(f"its xacro does not expand: {error}") from None
    return ElementTree.fromstring(text)


def _prepare_urdf(root: ElementTree.Element) -> dict[str, float]:
    """Check that the links form a tree, have MuJoCo keep them all, and return the speed limits."""
    if len(root.findall("link")) > MOST_BODIES:
        raise DescriptionError(f"it has over {MOST_BODIES} links, which is the limit")
    parents: dict[str, str] = {}
    speeds = {}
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
        if (limit := joint.find("limit")) is not None:
            speeds[joint.get("name", "")] = float(limit.get("velocity", 0))
    for settings in root.findall("mujoco"):
        root.remove(settings)
    settings = ElementTree.SubElement(root, "mujoco")
    ElementTree.SubElement(settings, "compiler", discardvisual="false", fusestatic="false")
    # Only the masses are used, and an impossible tensor would stop MuJoCo.
    for inertia in root.iterfind("link/inertial/inertia"):
        inertia.attrib = {"ixx": "1", "iyy": "1", "izz": "1", "ixy": "0", "ixz": "0", "iyz": "0"}
    return speeds


def _strip(
    spec: mujoco.MjSpec, folder: Path
) -> list[tuple[mujoco.MjsGeom, Path | None, np.ndarray]]:
    """Leave nothing that needs another file, and return the geoms that had meshes to show."""
    compiler = spec.compiler
    compiler.fusestatic = compiler.discardvisual = False
    compiler.balanceinertia = True
    compiler.boundmass, compiler.boundinertia = LEAST_MASS, 1e-12
    meshes = {mesh.name or Path(mesh.file).stem: mesh for mesh in spec.meshes}
    stand_ins = []
    for body in spec.bodies:
        with_mesh = [geom for geom in body.geoms if geom.meshname in meshes]
        for geom in [g for g in with_mesh if not g.contype] or with_mesh:
            mesh = meshes[geom.meshname]
            stand_ins.append((geom, _find_mesh(mesh.file, folder, spec.meshdir), mesh.scale.copy()))
    for geom in spec.geoms:
        if geom.meshname or geom.hfieldname:
            geom.type, geom.size = mujoco.mjtGeom.mjGEOM_SPHERE, [1e-4, 0, 0]
            geom.meshname = geom.hfieldname = ""
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for element in [*spec.meshes, *spec.textures, *spec.hfields, *spec.skins, *spec.keys]:
        spec.delete(element)
    return stand_ins


def _find_mesh(name: str, folder: Path, mesh_folder: str) -> Path | None:
    """A `package://NAME/` path is looked for from each folder above the file, as NAME or in it."""
    scheme, _, rest = name.rpartition("://")
    candidates = [folder / mesh_folder / rest]
    if scheme == "package":
        inside = rest.partition("/")[2]
        above = [folder.resolve(), *folder.resolve().parents]
        candidates = [parent / tail for parent in above for tail in (rest, inside)]
    readable = (path for path in candidates if path.suffix.lower() in (".stl", ".obj", ".msh"))
    return next((path.resolve() for path in readable if path.is_file()), None)
