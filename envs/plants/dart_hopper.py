"""The same Hopper in DART, built from the MuJoCo model's own numbers.

DART's contacts are rigid, so `contact_softness` and `contact_damping` do nothing here.
"""

from collections.abc import Mapping
from typing import Any

import dartpy
import mujoco
import numpy as np

from envs.plants.hopper import LINKS, MASSES, SUBSTEPS, Hopper, joint_values

_NOTHING = 1e-6
#: How far a rotor's nut slides for each radian, in metres.
_LEAD = 30.0
#: The 15 joints from the Hopper's 6: each motor also has a screw, a slide back, and an idle slide.
_GEARING = np.vstack([np.eye(6), np.kron(np.eye(6)[3:], [[1], [_LEAD], [0]])])


class DartHopper(Hopper):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.position, self.velocity = np.tile(self.model.qpos0, (count, 1)), np.zeros((count, 6))
        self._worlds: list[Any] = [None] * count

    def _restart(self, rows: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        masses = np.column_stack([values[name] for name in MASSES])
        settings = zip(
            rows, masses, joint_values(values, "damping"), values["friction"], strict=True
        )
        for row, *physics in settings:
            self._worlds[row] = _world(self.model, *physics)

    def advance(self, torque: np.ndarray, rows: np.ndarray) -> None:
        rest, forces = self.model.qpos0, np.zeros(len(_GEARING))
        for row in rows:
            world = self._worlds[row]
            hopper = world.getSkeleton(0)
            hopper.setPositions(_GEARING @ (self.position[row] - rest))
            hopper.setVelocities(_GEARING @ self.velocity[row])
            forces[3:6] = torque[row]
            for _ in range(SUBSTEPS):
                hopper.setForces(forces)
                world.step()
            self.position[row] = hopper.getPositions()[:6] + rest
            self.velocity[row] = hopper.getVelocities()[:6]


def _world(model: mujoco.MjModel, masses: np.ndarray, dampings: np.ndarray, friction: float) -> Any:
    """Every body's frame is the world's in the zero pose."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    hopper, joints = dartpy.dynamics.Skeleton("hopper"), []
    bodies: list[Any] = [None]
    for i in range(model.njnt):
        kind = "Prismatic" if model.jnt_type[i] == mujoco.mjtJoint.mjJNT_SLIDE else "Revolute"
        joint, body = _joint(hopper, bodies[-1], kind, data.xanchor[i], data.xaxis[i])
        bodies.append(body)
        joints.append(joint)
    for name, body, mass in zip(LINKS, bodies[3:], masses, strict=True):
        link, axes = model.body(name), data.body(name).ximat.reshape(3, 3)
        inertia = axes @ np.diag(link.inertia * mass / link.mass) @ axes.T
        body.setInertia(dartpy.dynamics.Inertia(mass, data.body(name).xipos, inertia))
        # A capsule meets a plane with its two ends. DART's own detector has no capsules.
        geom, (radius, half, _) = data.geom(f"{name}_geom"), model.geom(f"{name}_geom").size
        for end in (-half, half):
            centre = geom.xpos + end * geom.xmat.reshape(3, 3)[:, 2]
            _solid(body, dartpy.dynamics.SphereShape(radius), centre, friction)
    ties = []
    for i, damping in enumerate(dampings, 3):
        joints[i].setPositionLowerLimit(0, model.jnt_range[i, 0])
        joints[i].setPositionUpperLimit(0, model.jnt_range[i, 1])
        joints[i].setLimitEnforcement(True)
        place, armature = (data.xanchor[i], data.xaxis[i]), model.dof_armature[i]
        ties.append(_rotor(hopper, (bodies[i], bodies[i + 1]), *place, armature, damping))

    floor = dartpy.dynamics.Skeleton("floor")
    _, ground = floor.createWeldJointAndBodyNodePair()
    _solid(ground, dartpy.dynamics.BoxShape([1000, 10, 2]), np.array([0, 0, -1.0]), friction)
    world = dartpy.simulation.World()
    world.setTimeStep(model.opt.timestep)
    world.setGravity(model.opt.gravity)
    world.getConstraintSolver().setCollisionDetector(dartpy.collision.DARTCollisionDetector())
    world.addSkeleton(hopper)
    world.addSkeleton(floor)
    for tie in ties:
        world.getConstraintSolver().addConstraint(tie)
    return world


def _joint(
    skeleton: Any, parent: Any, kind: str, anchor: np.ndarray, axis: np.ndarray
) -> tuple[Any, Any]:
    """A joint, and the weightless body that it carries."""
    name, properties = (
        f"joint{skeleton.getNumJoints()}",
        getattr(dartpy.dynamics, f"{kind}JointProperties")(),
    )
    properties.mName, properties.mAxis = name, axis
    place = dartpy.math.Isometry3()
    place.set_translation(anchor)
    properties.mT_ParentBodyToJoint = properties.mT_ChildBodyToJoint = place
    named = dartpy.dynamics.BodyNodeProperties(dartpy.dynamics.BodyNodeAspectProperties(name))
    joint, body = getattr(skeleton, f"create{kind}JointAndBodyNodePair")(parent, properties, named)
    body.setInertia(dartpy.dynamics.Inertia(_NOTHING, anchor, _NOTHING * np.eye(3)))
    return joint, body


def _rotor(
    skeleton: Any,
    links: tuple[Any, Any],
    anchor: np.ndarray,
    axis: np.ndarray,
    armature: float,
    damping: float,
) -> Any:
    """DART has no armature, and its gears lag by a step. So the joint turns a screw along its own
    axis, whose nut weighs a gram and slides out of the Hopper's plane with the rotor's energy.

    Returns the constraint by which the child turns the screw, through a crank that stays in place.
    """
    parent, child = links
    screw, nut = _joint(skeleton, parent, "Screw", anchor, axis)
    screw.setPitch(2 * np.pi * _LEAD)
    screw.setDampingCoefficient(0, damping)
    nut.setMass(armature / _LEAD**2)
    _, back = _joint(skeleton, nut, "Prismatic", anchor, -axis)
    outwards = np.array([1.0, 0, 0])
    _, crank = _joint(skeleton, back, "Prismatic", anchor, outwards)
    return dartpy.constraint.BallJointConstraint(crank, child, anchor + outwards)


def _solid(body: Any, shape: Any, centre: np.ndarray, friction: float) -> None:
    node = body.createShapeNode(shape)
    node.setRelativeTranslation(centre)
    node.createCollisionAspect()
    node.createDynamicsAspect().setFrictionCoeff(friction)
