"""Each link's mass and inertia, with everything that is fixed or locked to it."""

import numpy as np

from envs.robots.description.document import LEAST_MASS
from envs.robots.description.layout import Layout, rounded
from envs.robots.parts import Inertia, as_vector

#: Of a link whose mass is not given, in kg/m³: a hollow aluminium tube with its motor.
_DENSITY = 1200.0


def weigh(layout: Layout, link: int) -> tuple[float, Inertia | None]:
    """The inertia is None where the file gives none, or a placeholder that the link cannot have."""
    model, data = layout.mechanism.model, layout.mechanism.data
    bodies = np.flatnonzero((layout.link_of == link) & (model.body_mass > 2 * LEAST_MASS))
    masses, radius = model.body_mass[bodies], layout.radii[link]
    mass = float(sum(masses))
    estimate = _DENSITY * np.pi * radius**2 * (layout.lengths[link] + radius)
    if mass < estimate / 100:
        layout.assume("no mass or a tiny one, so estimated from the link's size", layout.path[link])
        return float(estimate), None
    places = layout.local(link, data.xipos[bodies])
    centre = masses @ places / mass
    tensor = np.zeros((3, 3))
    for body, own, offset in zip(bodies, masses, places - centre, strict=True):
        axes = layout.turned(link, data.ximat[body].reshape(3, 3))
        tensor += axes * model.body_inertia[body] @ axes.T
        tensor += own * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    least, _, most = np.sqrt(np.abs(np.linalg.eigvalsh(tensor)) / mass)
    if least < 1e-3 * layout.length or max(most, np.linalg.norm(centre) / 2) > layout.length / 2:
        layout.assume("no inertia that the link could have, so a capsule's", layout.path[link])
        return mass, None
    moments = rounded(tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)])
    return mass, Inertia(centre=as_vector(rounded(centre)), tensor=tuple(moments.tolist()))
