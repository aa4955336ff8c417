"""Lists a small scene's possible contacts in its model, so that no step has to search for them."""

from itertools import combinations

import mujoco
import numpy as np


def list_contact_pairs(spec: mujoco.MjSpec) -> None:
    """Replace the geoms' collision masks by explicit pairs that make the very same contacts.

    This covers geoms with no margin and equal `solmix`, of bodies that are not parent and child.
    """
    solids = [geom for geom in spec.geoms if geom.contype or geom.conaffinity]
    for number, geom in enumerate(solids):
        geom.name = geom.name or f"solid {number}"
    model = spec.compile()
    for pair in combinations([model.geom(geom.name) for geom in solids], 2):
        first, second = pair
        bodies = {model.body_weldid[geom.bodyid[0]] for geom in pair}
        meet = first.contype & second.conaffinity or first.conaffinity & second.contype
        if meet and len(bodies) == 2 and any(model.body_dofnum[body] for body in bodies):
            highest = max(geom.priority[0] for geom in pair)
            ruling = [geom for geom in pair if geom.priority[0] == highest]
            spec.add_pair(
                geomname1=first.name,
                geomname2=second.name,
                condim=max(geom.condim[0] for geom in ruling),
                friction=np.max([geom.friction for geom in ruling], axis=0)[[0, 0, 1, 2, 2]],
                solref=np.mean([geom.solref for geom in ruling], axis=0),
                solimp=np.mean([geom.solimp for geom in ruling], axis=0),
            )
    for geom in solids:
        geom.contype = geom.conaffinity = 0
