"""Turns the arm found in a description into our own data, and says what had to be assumed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from envs.robots.arm import Arm
from envs.robots.description.base import base_frame, fixed_frame, footing, upright
from envs.robots.description.document import read_document
from envs.robots.description.errors import DescriptionError
from envs.robots.description.layout import BASE, Layout
from envs.robots.description.links import extract_links
from envs.robots.description.mechanism import Mechanism, NamedFrame
from envs.robots.description.meshes import Mesh
from envs.robots.description.solids import Solids
from envs.robots.description.tip import frames_on, joint_frame, likeliest_tip, tool_direction
from envs.robots.description.topology import arm_path, refuse_unusable
from envs.robots.parts import Frame, Vector

MOST_JOINTS = 12
MOST_FOLLOWERS = 12


@dataclass(frozen=True)
class Described:
    arm: Arm
    tip: str
    tip_candidates: list[str]
    #: The file's other joints, which stay as they are.
    locked: list[str]
    assumptions: list[str]
    meshes: tuple[Mesh, ...]


def describe(
    path: Path,
    tip: str | None = None,
    direction: Vector | None = None,
    *,
    base: str | None = None,
    up: Vector | None = None,
    locks: Mapping[str, float | None] | None = None,
    arguments: Mapping[str, str] | None = None,
) -> Described:
    """Read the arm in a URDF, xacro or MJCF file.

    `tip` and `base` name frames of the file. `direction` is where the tool points, in the last
    link's frame, and `up` is against gravity, in the base frame. `locks` holds joints still, at a
    value or at rest. `arguments` are xacro's.
    """
    mechanism = Mechanism(read_document(path, arguments or {}), locks or {})
    try:
        return _describe(mechanism, tip, direction, base, up)
    except ValidationError as error:
        first = error.errors()[0]
        raise DescriptionError(
            f"a link's {[*first['loc'], 'range'][0]} cannot be {first['input']}"
        ) from None


def _describe(
    mechanism: Mechanism,
    tip: str | None,
    direction: Vector | None,
    base: str | None,
    up: Vector | None,
) -> Described:
    chain, tip_frame = _find_chain(mechanism, tip)
    pointing = tool_direction(mechanism, chain, tip_frame)
    own_base = base_frame(mechanism, chain)
    named_base = fixed_frame(mechanism, base) if base else own_base
    mechanism.rest_all_but(chain)
    above = named_base.rotation @ _unit(up, "up") if up else upright(mechanism, chain, own_base)
    layout = Layout(mechanism, chain, footing(mechanism, chain, own_base, above), tip_frame)
    solids = Solids(layout)
    joints, followers = extract_links(layout, solids)
    flange = _flange(layout, direction or layout.turned(len(chain) - 1, pointing))
    gripper_shapes, gripper_reach = solids.gripper(flange)
    arm = Arm(
        joints=tuple(joints),
        followers=tuple(followers),
        flange=flange,
        flange_name=tip_frame.name or "an unnamed frame",
        base=layout.relative(BASE, named_base.position, named_base.rotation),
        base_name=named_base.name or "an unnamed body",
        base_shapes=solids.link_shapes(BASE),
        gripper_shapes=gripper_shapes,
        gripper_reach=gripper_reach,
    )
    leaders = {mechanism.leader(joint) for joint in chain}
    locked = [mechanism.names[j] for j in mechanism.movable if mechanism.leader(j) not in leaders]
    notes = [f"{what}: {', '.join(names)}" for what, names in layout.assumed.items()]
    if missing := sum(file.path is None for file in mechanism.document.meshes.values()):
        notes.append(f"{missing} meshes are missing or of an unknown format; capsules stand in")
    if not up and above[2] < 0.99:
        notes.append(
            "it stands upright, though its file tilts it; if the real one is tilted too, override"
            f" `up: {(named_base.rotation[2].round(4) + 0).tolist()}`"
        )
    candidates = [frame.name for frame in frames_on(mechanism, chain[-1]) if frame.name]
    return Described(arm, tip_frame.name, candidates, locked, notes, solids.meshes())


def _find_chain(mechanism: Mechanism, tip: str | None) -> tuple[list[int], NamedFrame]:
    """The joints from the base to the tip, and the tip's frame."""
    if not any(mechanism.paths):
        raise DescriptionError("it is not an arm: it has no hinge or sliding joints")
    frames = {f.name: f for f in mechanism.frames if f.name and mechanism.paths[f.body]}
    at_joints = {
        mechanism.names[p[-1]]: joint_frame(mechanism, p[-1]) for p in mechanism.paths if p
    }
    frame = None if tip is None else (at_joints | frames).get(tip)
    if tip is not None and frame is None:
        raise DescriptionError(f"it has no frame {tip!r}; choose from {', '.join(frames)}")
    chain = mechanism.paths[frame.body] if frame else arm_path(mechanism)
    refuse_unusable(mechanism, chain)
    dof = len({mechanism.leader(joint) for joint in chain})
    if not 2 <= dof <= MOST_JOINTS:
        raise DescriptionError(f"its chain has {dof} joints; 2 to {MOST_JOINTS} will do")
    if len(chain) - dof > MOST_FOLLOWERS:
        raise DescriptionError(f"its chain has over {MOST_FOLLOWERS} coupled joints, the limit")
    return chain, frame or likeliest_tip(mechanism, chain)


def _unit(vector: Vector | np.ndarray, name: str) -> np.ndarray:
    if not 0 < (length := np.linalg.norm(vector)) < np.inf:
        raise DescriptionError(f"{name} cannot be zero or endless")
    return np.asarray(vector) / length


def _flange(layout: Layout, pointing: Vector | np.ndarray) -> Frame:
    turn, _ = Rotation.align_vectors(_unit(pointing, "the tool's direction"), [0, 0, 1])
    return Frame.of(layout.local(len(layout.path) - 1, layout.tip.position), turn.as_matrix())
