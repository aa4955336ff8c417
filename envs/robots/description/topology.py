"""Finds the arm among a model's joints: the chain from the base to the link that holds the tool."""

import re

import mujoco
import numpy as np

from envs.robots.description.errors import DescriptionError
from envs.robots.description.mechanism import Mechanism, split
from envs.robots.description.tip import frames_on, likeliest_tip

_CLOSING = [int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)]
#: It takes five joints to point a tool down anywhere, so a shorter chain is not ended early.
_FULL_ARM = 5
#: A longer one is too long for an arm, with or without its jaw.
_LONGEST_CHAIN = 30
#: A wrist turns further than this, in radians, and a jaw does not.
_WIDEST_JAW = 2.6
_JAW_NAME = re.compile("jaw|finger|claw|gripper(?!.*(roll|pitch|yaw|rot|wrist))", re.IGNORECASE)


def arm_path(mechanism: Mechanism) -> list[int]:
    """The longest chain, up to where it forks into fingers and without a single jaw."""
    path = max(mechanism.paths, key=len)
    for other in mechanism.paths:
        shared = len(set(path) & set(other))
        # A piston or a parallelogram's bar is a branch that only follows the arm's joints.
        if all(mechanism.leader(joint) in path[:shared] for joint in other[shared:]):
            continue
        if shared < len(path):
            if shared >= _FULL_ARM or len(other) == len(path) <= shared + 2:
                path = path[:shared] or path
            elif len(other) - shared >= _FULL_ARM:
                ends = [
                    frame.name
                    for frame in mechanism.frames
                    if frame.name and len(mechanism.paths[frame.body]) >= _FULL_ARM
                ]
                raise DescriptionError(f"it has several arms; give a tip from {', '.join(ends)}")
    while len(path) <= _LONGEST_CHAIN:
        # Joints that only follow an earlier one, such as a second knuckle, go where that one goes.
        own = [i for i, joint in enumerate(path) if mechanism.leader(joint) not in path[:i]]
        if len(own) < 3 or not _is_jaw(mechanism, path[: own[-1] + 1], len(own)):
            break
        path = path[: own[-1]]
    return path


def _is_jaw(mechanism: Mechanism, path: list[int], dof: int) -> bool:
    """Whether the last joint of `path` opens a gripper, where a wrist's would turn the tool."""
    anchors, axes = mechanism.data.xanchor, mechanism.data.xaxis
    forearm, wrist, last = path[-3:]
    offset, size = anchors[last] - anchors[wrist], mechanism.length(path)
    lower, upper = mechanism.document.limits[last][:2]
    named = bool(_JAW_NAME.search(mechanism.names[last]))
    crosswise = abs(axes[last] @ axes[wrist]) < 0.2
    if not mechanism.is_hinge(last):
        return named or dof > _FULL_ARM or (upper - lower < 0.15 * size and (crosswise or dof > 4))
    along, aside = split(offset, axes[last])
    tip_along, tip_aside = split(
        likeliest_tip(mechanism, path).position - anchors[last], axes[last]
    )
    if abs(along) > 2 * aside + 1e-6 or abs(tip_along) > 2 * tip_aside + 0.02 * size:
        return False  # It rolls the tool about the tool's own axis.
    # A wrist's axis meets the axis that rolls it, and a jaw's passes just beside that.
    rolled = np.abs(split(anchors[wrist] - anchors[forearm], axes[wrist]))
    miss = abs(offset @ np.cross(axes[last], axes[wrist]))
    beside = crosswise and rolled[0] > 2 * rolled[1] and 0.01 * size < miss < 0.08 * size
    # A tool frame on the link before, further out than this joint, says that the tool is there.
    beyond = (likeliest_tip(mechanism, path[:-1]).position - anchors[wrist]) @ axes[wrist]
    reached = offset @ axes[wrist]
    overtaken = beyond * reached > 0 and abs(beyond) > 1.5 * abs(reached)
    unmarked = len(frames_on(mechanism, last)) == 1
    narrow = upper - lower < _WIDEST_JAW
    return bool(named or (dof > 4 and (narrow or beside or (overtaken and unmarked))))


def refuse_unusable(mechanism: Mechanism, path: list[int]) -> None:
    """Refuse loops, ball joints and the like in the arm. In its locked gripper they do no harm."""
    model = mechanism.model
    for joint, reason in mechanism.document.unusable.items():
        if joint in path:
            raise DescriptionError(f"its joint {mechanism.names[joint]!r} {reason}")
    for equality in np.flatnonzero(
        np.isin(model.eq_type, _CLOSING) & model.eq_active0.astype(bool)
    ):
        ends = [model.eq_obj1id[equality], model.eq_obj2id[equality]]
        if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE:
            ends = model.site_bodyid[ends]
        spanned = set(mechanism.paths[ends[0]]) ^ set(mechanism.paths[ends[1]])
        if set(path) & spanned and (model.body_mocapid[ends] < 0).all():
            first, second = (model.body(end).name for end in ends)
            raise DescriptionError(f"it has a kinematic loop, closed from {first!r} to {second!r}")
    for body in mechanism.ancestors(model.jnt_bodyid[path[-1]]):
        if (model.jnt_type[model.jnt_bodyid == body] == mujoco.mjtJoint.mjJNT_BALL).any():
            raise DescriptionError(f"{model.body(body).name!r} has a ball joint, not a servo's")
