"""Lists a small scene's possible contacts in its model, so that no step has to search for them."""

from itertools import combinations

import mujoco
import numpy as np


def list_contact_pairs(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Replace the geoms' collision masks by explicit pairs that make the very same contacts.

    `model` is the spec as last compiled. This covers geoms with no margin and equal `solmix`, of
    bodies that are not parent and child.
    """
    solids = [geom for geom in spec.geoms if geom.contype or geom.conaffinity]
    for geom in solids:
        geom.name = geom.name or f"solid {geom.id}"
    for pair in combinations(solids, 2):
        first, second = pair
        bodies = {model.body_weldid[model.geom_bodyid[geom.id]] for geom in pair}
        meet = first.contype & second.conaffinity or first.conaffinity & second.contype
        if meet and len(bodies) == 2 and any(model.body_dofnum[body] for body in bodies):
            highest = max(geom.priority for geom in pair)
            ruling = [geom for geom in pair if geom.priority == highest]
            spec.add_pair(
                geomname1=first.name,
                geomname2=second.name,
                condim=max(geom.condim for geom in ruling),
                friction=np.max([geom.friction for geom in ruling], axis=0)[[0, 0, 1, 2, 2]],
                solref=np.mean([geom.solref for geom in ruling], axis=0),
                solimp=np.mean([geom.solimp for geom in ruling], axis=0),
            )
    for geom in solids:
        geom.contype = geom.conaffinity = 0
