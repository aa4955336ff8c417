"""An arm's geometry: simple shapes that enclose it for collisions, and its meshes for pictures."""

from collections.abc import Iterable
from functools import cache
from itertools import product

import mujoco
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import RigidTransform, Rotation

from envs.robots.description.document import LEAST_MASS
from envs.robots.description.enclosing import enclose, shape_at, volume
from envs.robots.description.layout import BASE, Layout
from envs.robots.description.meshes import Mesh, read_mesh
from envs.robots.parts import Frame, Shape, as_vector

_GEOM = mujoco.mjtGeom
#: A part made of more simple shapes than this is enclosed as a whole.
_MOST_KEPT = 4
_MOST_TRIANGLES = 2_000_000
#: Of a finger whose shape is not known, in metres.
_FINGER_LENGTH = 0.1
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_CUBE = _CORNERS[ConvexHull(_CORNERS).simplices]


class Solids:
    def __init__(self, layout: Layout) -> None:
        self._layout, mechanism = layout, layout.mechanism
        self._model, self._data, self._files = (
            mechanism.model,
            mechanism.data,
            mechanism.document.meshes,
        )
        self._read = cache(read_mesh)
        path, last = layout.path, len(layout.path) - 1
        leaders = {mechanism.leader(joint) for joint in path}
        #: The bodies of each link and of the base, without the scene around the arm.
        self._bodies: dict[int, list[int]] = {link: [] for link in range(BASE, last + 1)}
        self._fingers: list[int] = []
        base = layout.frames[BASE].body
        for body, link in enumerate(layout.link_of.tolist()):
            beyond = mechanism.paths[body][link + 1 :]
            # A piston or a parallelogram's bar moves with the arm, but with none of its links.
            if any(mechanism.leader(joint) in leaders for joint in beyond):
                continue
            if link == last and beyond:
                self._fingers.append(body)
            elif link != BASE or (base and not beyond and base in mechanism.ancestors(body)):
                self._bodies[link].append(body)

    def link_shapes(self, link: int) -> tuple[Shape, ...]:
        """Empty if the link has no geometry, or a mesh of it cannot be read."""
        return self._shapes(link, self._bodies[link])

    def gripper(self, flange: Frame) -> tuple[tuple[Shape, ...], float]:
        """The shapes of the locked fingers, and how far they or the last link pass `flange`."""
        layout, last = self._layout, len(self._layout.path) - 1
        origin, direction = np.array(flange.xyz), flange.rotation.apply([0, 0, 1])
        shapes = self._shapes(last, self._fingers)
        points = [self._surface(last, bodies) for bodies in (self._bodies[last], self._fingers)]
        ends = [((p - origin) @ direction).max() for p in points if p is not None and len(p)]
        if self._fingers and not shapes:
            layout.assume("no shapes for the fingers, so their reach is estimated", layout.path[-1])
            ends.append(end := self._finger_end(last, origin, direction))
            start, radius = min(0.0, -origin @ direction), layout.radii[-1]
            size = np.array([radius, max((end - start) / 2 - radius, 0)])
            centre = origin + direction * (end - size.sum())
            shapes = (shape_at("capsule", centre, flange.rotation.as_matrix(), size),)
        return shapes, round(float(max([0.0, *ends])), 5)

    def _finger_end(self, link: int, origin: np.ndarray, direction: np.ndarray) -> float:
        """A finger is twice as long as from its root to its centre of mass, if that is given."""
        roots, centres = (
            (self._layout.local(link, places[self._fingers]) - origin) @ direction
            for places in (self._data.xpos, self._data.xipos)
        )
        weighed = self._model.body_mass[self._fingers] > 2 * LEAST_MASS
        lengths = np.where(
            weighed & (centres > roots + 1e-3), 2 * (centres - roots), _FINGER_LENGTH
        )
        return float((roots + lengths).max())

    def _collides(self, geom: int) -> bool:
        return bool(self._model.geom_contype[geom] or self._model.geom_conaffinity[geom])

    def _geoms(self, bodies: Iterable[int]) -> list[int]:
        model = self._model
        solid = np.isin(model.geom_bodyid, [*bodies]) & (model.geom_type != _GEOM.mjGEOM_PLANE)
        return np.flatnonzero(solid).tolist()

    def _solid_geoms(self, bodies: list[int]) -> list[int]:
        """The collision geoms, or the visual ones of a part that has no others."""
        geoms = self._geoms(bodies)
        return [geom for geom in geoms if self._collides(geom)] or geoms

    def _shapes(self, link: int, bodies: list[int]) -> tuple[Shape, ...]:
        geoms = self._solid_geoms(bodies)
        if len(geoms) <= _MOST_KEPT and not any(geom in self._files for geom in geoms):
            return tuple(self._simple_shape(link, geom) for geom in geoms)
        surface = self._surface(link, bodies)
        return () if surface is None else enclose(surface)

    def _surface(self, link: int, bodies: list[int]) -> np.ndarray | None:
        """Triangles (F, 3, 3) in the link's frame, or None if they cannot all be read."""
        parts, count = [np.empty((0, 3, 3))], 0
        for geom in self._solid_geoms(bodies):
            centre, half = self._model.geom_aabb[geom].reshape(2, 3)
            triangles = centre + half * _CUBE
            if file := self._files.get(geom):
                if not file.path or (mesh := self._read(file.path)) is None:
                    return None
                triangles = (mesh[0] * file.scale)[mesh[1]]
            parts.append(self._pose(link, geom).apply(triangles.reshape(-1, 3)).reshape(-1, 3, 3))
            if (count := count + len(triangles)) > _MOST_TRIANGLES:
                return None
        return np.concatenate(parts)

    def _pose(self, link: int, geom: int) -> RigidTransform:
        """Of the geom, or of its mesh, in the link's frame."""
        layout, data = self._layout, self._data
        axes = Rotation.from_matrix(layout.turned(link, data.geom_xmat[geom].reshape(3, 3)))
        pose = RigidTransform.from_components(layout.local(link, data.geom_xpos[geom]), axes)
        return pose * self._files[geom].pose if geom in self._files else pose

    def _simple_shape(self, link: int, geom: int) -> Shape:
        pose, kind = self._pose(link, geom), self._model.geom_type[geom]
        at, size = (pose.translation, pose.rotation.as_matrix()), self._model.geom_size[geom]
        shapes = [shape_at("box", *at, self._model.geom_aabb[geom, 3:])]
        if kind in (_GEOM.mjGEOM_SPHERE, _GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER):
            shapes.append(shape_at("capsule", *at, size[:2] * [1, kind != _GEOM.mjGEOM_SPHERE]))
        return min(shapes, key=volume)

    def meshes(self) -> tuple[Mesh, ...]:
        """The files that were found, of each link's visual set and its collision set."""
        last, meshes = len(self._layout.path) - 1, []
        for link, bodies in self._bodies.items():
            for geom in self._geoms(bodies + (self._fingers if link == last else [])):
                if (file := self._files.get(geom)) and file.path:
                    pose = self._pose(link, geom)
                    mesh = Mesh(
                        **Frame.of(pose.translation, pose.rotation.as_matrix()).model_dump(),
                        link=link,
                        path=str(file.path),
                        scale=as_vector(file.scale),
                        collision=self._collides(geom),
                    )
                    meshes.append(mesh)
        return tuple(meshes)
