"""The joints and followers of a description's arm, with limits assumed where it has none."""

from typing import Any

import numpy as np

from envs.robots.description.joint_rules import Limits
from envs.robots.description.layout import Layout
from envs.robots.description.masses import weigh
from envs.robots.description.solids import Solids
from envs.robots.parts import Follower, Joint, as_vector

_ASSUMED_SPEED = {"hinge": 2.0, "slide": 0.5}
#: A joint whose force is not given can hold this many times its load at full stretch.
_STRENGTH = 3.0
#: A bound beyond this stands for no bound: it is too large even for degrees.
_ENDLESS = 900.0


def extract_links(layout: Layout, solids: Solids) -> tuple[list[Joint], list[Follower]]:
    mechanism, path = layout.mechanism, layout.path
    links = [_link(layout, solids, link) for link in range(len(path))]
    masses = np.array([link["mass"] for link in links])
    leaders = [
        mechanism.leader(joint)
        for joint in path
        if joint not in mechanism.followers or mechanism.leader(joint) not in path
    ]
    leaders = list(dict.fromkeys(leaders))
    joints: list[Joint] = []
    followers: list[Follower] = []

    def follow(link: dict[str, Any], leader: int, polynomial: tuple[float, ...]) -> None:
        index, place = len(joints) + len(followers), leaders.index(leader)
        followers.append(Follower(**link, index=index, leader=place, polynomial=polynomial))

    for i, (joint, link) in enumerate(zip(path, links, strict=True)):
        leader = mechanism.leader(joint)
        if joint == leader:
            joints.append(Joint(**link, **_limits(layout, masses, i, joint)))
            continue
        if leader not in path and leaders.index(leader) == len(joints):
            # A crank beside the chain drives this joint. In the chain, a follower undoes its turn.
            crank = {name: link[name] for name in ("axis", "radius")}
            crank |= {"kind": _kind(layout, leader), "mass": link["mass"] / 100}
            place = {name: link.pop(name) for name in ("xyz", "rpy_deg")}
            name = mechanism.names[leader]
            joints.append(Joint(**crank, **place, name=name, **_limits(layout, masses, i, leader)))
            follow(crank | {"name": f"{name} undone"}, leader, (0, -1))
        follow(link, leader, mechanism.followers[joint].coefficients)
    return joints, followers


def _kind(layout: Layout, joint: int) -> str:
    return "hinge" if layout.mechanism.is_hinge(joint) else "slide"


def _link(layout: Layout, solids: Solids, link: int) -> dict[str, Any]:
    joint, frame = layout.path[link], layout.frames[link]
    mass, inertia = weigh(layout, link)
    return layout.relative(link - 1, frame.position, frame.rotation).model_dump() | {
        "name": layout.mechanism.names[joint],
        "kind": _kind(layout, joint),
        "axis": as_vector(layout.turned(link, layout.mechanism.data.xaxis[joint])),
        "mass": mass,
        "radius": layout.radii[link],
        "inertia": inertia,
        "shapes": solids.link_shapes(link),
    }


def _limits(layout: Layout, masses: np.ndarray, link: int, joint: int) -> dict[str, Any]:
    """The limits of `joint`, which moves `link`, kept within those of its followers in the arm."""
    mechanism, kind = layout.mechanism, _kind(layout, joint)
    limits = mechanism.document.limits[joint]
    for follower, coupling in mechanism.followers.items():
        if coupling.leader == joint and follower in layout.path:
            limits = limits.within(coupling.on_leader(mechanism.document.limits[follower]))
    speed, force = limits.speed, limits.force
    travel = _range(layout, joint, limits)
    stops = _range(layout, joint, mechanism.document.stops[joint])
    if max(map(abs, limits[:2])) >= _ENDLESS:
        layout.assume("no limits, so a full turn or reach each way", joint)
    if np.isinf(speed):
        speed, unit = _ASSUMED_SPEED[kind], "rad" if kind == "hinge" else "m"
        layout.assume(f"no speed limit, so {speed:g} {unit}/s", joint)
    if np.isinf(force):
        lever = np.cumsum(layout.lengths[link:]) + layout.radii[link] if kind == "hinge" else 1.0
        force = _STRENGTH * 9.81 * np.sum(masses[link:] * lever)
        force += 0.02 * masses.sum() * layout.radii[0] * 9.81
        layout.assume("no force limit, so 3 times the load", joint)
    return {
        "range": travel,
        "stops": None if stops == travel else stops,
        "speed": speed,
        "force": force,
        "acceleration": limits.acceleration if np.isfinite(limits.acceleration) else None,
    }


def _range(layout: Layout, joint: int, limits: Limits) -> tuple[float, float]:
    lower, upper = (bound if abs(bound) < _ENDLESS else None for bound in limits[:2])
    travel = 2 * np.pi if layout.mechanism.is_hinge(joint) else layout.length / 2
    return (
        min(upper or 0, 0) - travel if lower is None else lower,
        max(lower or 0, 0) + travel if upper is None else upper,
    )
