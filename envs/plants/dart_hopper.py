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
        rest, forces = self.model.qpos0, np.zeros(9)
        for row in rows:
            world = self._worlds[row]
            hopper = world.getSkeleton(0)
            # The last three joints are the rotors, which turn with their joints.
            position, velocity = self.position[row] - rest, self.velocity[row]
            hopper.setPositions(np.concatenate([position, position[3:]]))
            hopper.setVelocities(np.concatenate([velocity, velocity[3:]]))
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
    hopper, bodies, joints = dartpy.dynamics.Skeleton("hopper"), [None], []
    for i in range(model.njnt):
        sliding = model.jnt_type[i] == mujoco.mjtJoint.mjJNT_SLIDE
        joint, body = _joint(
            hopper, bodies[-1], f"joint{i}", data.xanchor[i], data.xaxis[i], sliding
        )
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
    for i, damping in enumerate(dampings, 3):
        joints[i].setDampingCoefficient(0, damping)
        joints[i].setPositionLowerLimit(0, model.jnt_range[i, 0])
        joints[i].setPositionUpperLimit(0, model.jnt_range[i, 1])
        joints[i].setLimitEnforcement(True)
        _rotor(hopper, bodies[i], joints[i], data.xanchor[i], model.dof_armature[i])

    floor = dartpy.dynamics.Skeleton("floor")
    _, ground = floor.createWeldJointAndBodyNodePair()
    _solid(ground, dartpy.dynamics.BoxShape([1000, 10, 2]), np.array([0, 0, -1.0]), friction)
    world = dartpy.simulation.World()
    world.setTimeStep(model.opt.timestep)
    world.setGravity(model.opt.gravity)
    world.getConstraintSolver().setCollisionDetector(dartpy.collision.DARTCollisionDetector())
    world.addSkeleton(hopper)
    world.addSkeleton(floor)
    return world


def _joint(
    skeleton: Any, parent: Any, name: str, anchor: np.ndarray, axis: np.ndarray, sliding: bool
) -> tuple[Any, Any]:
    """A joint, and the weightless body that it carries."""
    kind = "Prismatic" if sliding else "Revolute"
    properties = getattr(dartpy.dynamics, f"{kind}JointProperties")()
    properties.mName, properties.mAxis = name, axis
    place = dartpy.math.Isometry3()
    place.set_translation(anchor)
    properties.mT_ParentBodyToJoint = properties.mT_ChildBodyToJoint = place
    named = dartpy.dynamics.BodyNodeProperties(dartpy.dynamics.BodyNodeAspectProperties(name))
    joint, body = getattr(skeleton, f"create{kind}JointAndBodyNodePair")(parent, properties, named)
    body.setInertia(dartpy.dynamics.Inertia(_NOTHING, anchor, _NOTHING * np.eye(3)))
    return joint, body


def _rotor(skeleton: Any, parent: Any, driven: Any, anchor: np.ndarray, inertia: float) -> None:
    """DART has no armature, so a rotor is geared to the joint. Its axis lies in the Hopper's plane,
    where its spin and the links' pitching do not meet.
    """
    up = np.array([0, 0, 1.0])
    joint, body = _joint(skeleton, parent, f"{driven.getName()}_rotor", anchor, up, sliding=False)
    body.setInertia(
        dartpy.dynamics.Inertia(_NOTHING, anchor, np.diag([_NOTHING, _NOTHING, inertia]))
    )
    joint.setActuatorType(dartpy.dynamics.ActuatorType.MIMIC)
    joint.setMimicJoint(driven)
    joint.setUseCouplerConstraint(True)


def _solid(body: Any, shape: Any, centre: np.ndarray, friction: float) -> None:
    node = body.createShapeNode(shape)
    node.setRelativeTranslation(centre)
    node.createCollisionAspect()
    node.createDynamicsAspect().setFrictionCoeff(friction)
