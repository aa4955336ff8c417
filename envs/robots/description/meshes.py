"""Finds and reads the mesh files that a description names."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from envs.robots.description.packages import Packages
from envs.robots.parts import Frame, Vector

LARGEST_MESH = 64 * 2**20
_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".msh")


class Mesh(Frame):
    """A file that shows a link, posed in its joint's frame. Link -1 is the base."""

    link: int
    path: str
    scale: Vector
    #: A collision mesh, which is drawn only if the link's visual ones cannot be.
    collision: bool = False


def find_mesh(name: str, folders: Sequence[Path], packages: Packages) -> Path | None:
    """A path is relative to one of `folders`, the first of which holds the description.

    Where a `package://NAME/` has lost its manifest and its name, each folder above stands for it.
    """
    scheme, _, rest = name.replace("\\", "/").rpartition("://")
    candidates = [folder / rest for folder in folders]
    if scheme in ("package", "model"):
        package, _, inside = rest.partition("/")
        homes = [packages.find(package), folders[0], *folders[0].parents]
        candidates = [home / inside for home in homes if home] + candidates
    candidates += [folder / Path(rest).name for folder in folders[1:]]
    readable = (path for path in candidates if path.suffix.lower() in _SUFFIXES)
    return next((path.absolute() for path in filter(os.path.isfile, readable)), None)


def read_mesh(path: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """The vertices (V, 3) and triangles (F, 3), or None if the file cannot be read."""
    try:
        if path.stat().st_size > LARGEST_MESH:
            return None
        vertices, faces = (_read_msh if path.suffix.lower() == ".msh" else _read_any)(path)
    except Exception:  # Each format's parser has errors of its own.
        return None
    return (vertices, faces) if len(faces) and np.isfinite(vertices).all() else None


def _read_any(path: Path) -> tuple[np.ndarray, np.ndarray]:
    import trimesh

    scene = trimesh.load_scene(path, skip_materials=True)
    mesh = scene.to_mesh()
    # Only COLLADA states its unit, which ROS applies.
    unit = trimesh.units.unit_conversion(scene.units, "meters") if scene.units else 1.0
    return unit * np.asarray(mesh.vertices), np.asarray(mesh.faces)


def _read_msh(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """MuJoCo's old format: four counts, then vertices, normals, texture points and triangles."""
    words = np.fromfile(path, "<i4")
    vertices, _, _, faces = words[:4]
    points = words[4 : 4 + 3 * vertices].view("<f4").astype(float)
    return points.reshape(-1, 3), words[len(words) - 3 * faces :].reshape(-1, 3)
