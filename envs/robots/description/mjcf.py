"""The joint limits and couplings of a compiled MJCF model."""

from math import inf

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from envs.robots.description.joint_rules import Coupling, Limits

_ON_JOINT = [int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)]
#: A servo's range that is this near to its joint's is the same one, rounded.
_ROUNDING = 1e-3


def joint_stops(model: mujoco.MjModel, joint: int) -> Limits:
    return Limits(*model.jnt_range[joint].tolist()) if model.jnt_limited[joint] else Limits()


def joint_limits(model: mujoco.MjModel, joint: int) -> Limits:
    """The tightest of the joint's own limits and its actuators'."""
    limits = joint_stops(model, joint)
    if model.jnt_actfrclimited[joint]:
        limits = limits.within(Limits(force=_magnitude(model.jnt_actfrcrange[joint])))
    actuators = [_actuator_limits(model, i) for i in _actuators(model, joint)]
    forces = [actuator.force for actuator in actuators if actuator.force < inf]
    for lower, upper, speed, *_ in actuators:
        lower = lower if lower > limits.lower + _ROUNDING else -inf
        upper = upper if upper < limits.upper - _ROUNDING else inf
        limits = limits.within(Limits(lower, upper, speed))
    return limits.within(Limits(force=sum(forces)))


def _actuators(model: mujoco.MjModel, joint: int) -> list[int]:
    on_joint = np.isin(model.actuator_trntype, _ON_JOINT) & (model.actuator_trnid[:, 0] == joint)
    return np.flatnonzero(on_joint & (model.actuator_gear[:, 0] != 0)).tolist()


def _magnitude(ends: np.ndarray) -> float:
    return float(np.abs(ends).max())


def _actuator_limits(model: mujoco.MjModel, index: int) -> Limits:
    """`ctrlrange` bounds a motor's force, a position servo's range and a velocity servo's speed."""
    actuator = model.actuator(index)
    gear, gain = actuator.gear[0], actuator.gainprm[0]
    limits = Limits()
    if actuator.forcelimited.item():
        limits = Limits(force=_magnitude(actuator.forcerange * gear))
    if not actuator.ctrllimited.item() or not gain:
        return limits
    drive = actuator.ctrlrange * gain
    _, stiffness, damping = -actuator.biasprm[:3] * bool(actuator.biastype.item())
    integrates = actuator.dyntype.item() == mujoco.mjtDyn.mjDYN_INTEGRATOR
    if stiffness and integrates:
        return limits.within(Limits(speed=_magnitude(drive / stiffness / gear)))
    if stiffness:
        ends = (drive + actuator.biasprm[0]) / stiffness / gear
        return limits.within(Limits(*sorted(ends.tolist())))
    if integrates:
        return limits
    if damping:
        return limits.within(Limits(speed=_magnitude(drive / damping / gear)))
    return limits.within(Limits(force=_magnitude(drive * gear)))


def joint_couplings(model: mujoco.MjModel) -> dict[int, Coupling]:
    """The active joint equalities. Of two joints, the one with an actuator leads."""
    couplings: dict[int, Coupling] = {}
    active = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & model.eq_active0.astype(bool)
    rest = model.qpos0[model.jnt_qposadr]
    for equality in np.flatnonzero(active):
        first, second = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
        polynomial = (Polynomial(model.eq_data[equality, :5]) + rest[first]).trim()
        if second < 0:
            couplings[first] = Coupling(None, polynomial.cutdeg(0))
            continue
        polynomial = polynomial(Polynomial([-rest[second], 1]))
        leads = first in couplings or (_actuators(model, first) and not _actuators(model, second))
        if leads and polynomial.degree() == 1 and second not in couplings:
            offset, ratio = polynomial.coef
            couplings[second] = Coupling(first, Polynomial([-offset, 1]) / ratio)
        else:
            couplings[first] = Coupling(second, polynomial)
    return couplings


def tendon_bound_joints(model: mujoco.MjModel) -> set[int]:
    """The joints that an active equality holds through a fixed tendon."""
    active = (model.eq_type == mujoco.mjtEq.mjEQ_TENDON) & model.eq_active0.astype(bool)
    tendons = {*model.eq_obj1id[active].tolist(), *model.eq_obj2id[active].tolist()} - {-1}
    return {
        int(model.wrap_objid[wrap])
        for tendon in tendons
        for wrap in model.tendon_adr[tendon] + np.arange(model.tendon_num[tendon])
        if model.wrap_type[wrap] == mujoco.mjtWrap.mjWRAP_JOINT
    }
