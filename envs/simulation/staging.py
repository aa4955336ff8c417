"""A scene dressed for pictures: motors, a pedestal, table legs, lights, and the arm's own meshes.

Nothing added here has mass or collides, and the model's state has the same layout as the one that
was simulated.
"""

from collections.abc import Container, Sequence
from itertools import product
from pathlib import Path

import mujoco
import numpy as np

from envs.robots.arm import Arm
from envs.robots.description.meshes import Mesh, read_mesh
from envs.robots.robot import Robot
from envs.simulation.scene import build_spec
from envs.task import Task
from envs.workspace import FLOOR_HEIGHT

_CYLINDER = mujoco.mjtGeom.mjGEOM_CYLINDER
_STEEL = (0.35, 0.36, 0.4, 1)


def staged_model(task: type[Task], robot: Robot, meshes: Sequence[Mesh] = ()) -> mujoco.MjModel:
    """Each link is drawn with its meshes if they can be read, and otherwise as capsules."""
    spec = _staged_spec(task, robot)
    drawn = _add_meshes(spec, robot, meshes)
    _add_motors(spec, robot, drawn)
    if robot.setup.true_size and len(robot.arm.links) - 1 not in drawn:
        _add_gripper(spec, robot.arm)
    try:
        return spec.compile()
    except ValueError:
        if not meshes:
            raise
        return staged_model(task, robot)


def camera(task: type[Task], robot: Robot) -> mujoco.MjvCamera:
    """The task's own view, or at true size one that holds the workspace and the arm at home."""
    view = mujoco.MjvCamera()
    x, view.distance = task.view
    view.lookat[:] = x, 0, 0.36
    view.azimuth, view.elevation = 118, -20
    if robot.setup.true_size:
        joints = robot.chain.forward(np.array([robot.home])).origins[0]
        points = np.vstack([joints, robot.setup.lattice(2, 2, 2, margin=0.08)])
        view.lookat[:] = (points.min(axis=0) + points.max(axis=0)) / 2
        view.distance = 1.4 * np.linalg.norm(np.ptp(points, axis=0))
    return view


def _staged_spec(task: type[Task], robot: Robot) -> mujoco.MjSpec:
    spec = build_spec(robot, task.tool, task.scene)
    spec.stat.extent, spec.memory = 2.0, 2**22
    spec.visual.global_.offwidth = spec.visual.global_.offheight = 1024
    spec.visual.quality.shadowsize, spec.visual.quality.offsamples = 1024, 0
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.4] * 3, [0.35] * 3
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=[0.8, 0.84, 0.9],
        rgb2=[0.8, 0.84, 0.9],
        width=8,
        height=8,
    )
    spec.geom("floor").rgba = (0.62, 0.65, 0.7, 1)
    world = spec.worldbody
    world.add_light(pos=[0.3, -0.8, 3], dir=[-0.15, 0.25, -1], diffuse=[0.4] * 3, castshadow=False)
    table = spec.geom("table")
    sides = zip(table.pos[:2], table.size[:2] - 0.04, strict=True)
    for x, y in product(*((middle - half, middle + half) for middle, half in sides)):
        world.add_geom(
            type=_CYLINDER, size=[0.025], fromto=[x, y, FLOOR_HEIGHT, x, y, -0.1], rgba=_STEEL
        )
    first = robot.arm.links[0]
    if first.kind == "hinge" and not robot.setup.true_size:
        x, y, z = top = robot.mount.rotation.apply([*first.xyz[:2], 0]) + robot.mount.xyz
        floor = [x, y, min(FLOOR_HEIGHT, z - 0.01)]
        world.add_geom(
            type=_CYLINDER, size=[1.5 * first.radius], fromto=[*floor, *top], rgba=_STEEL
        )
    return spec


def _add_motors(spec: mujoco.MjSpec, robot: Robot, drawn: Container[int]) -> None:
    """A column for the base and a drum on each joint, but for the links that meshes show."""
    arm, first = robot.arm, robot.arm.links[0]
    if np.linalg.norm(first.xyz) > 1e-3 and -1 not in drawn:
        column = [*first.xyz[:2], -1e-3, *first.xyz]
        spec.frame("base").add_geom(
            type=_CYLINDER, size=[first.radius], fromto=column, rgba=(*arm.colour, 1)
        )
    for i, joint in enumerate(arm.links):
        if i not in drawn:
            half = (0.5 if i == len(arm.links) - 1 else 1.3) * joint.radius * np.array(joint.axis)
            spec.body(f"link{i}").add_geom(
                type=_CYLINDER,
                size=[1.18 * joint.radius],
                fromto=[*-half, *half],
                mass=0,
                rgba=(*arm.joint_colour, 1),
            )


def _add_gripper(spec: mujoco.MjSpec, arm: Arm) -> None:
    """The arm's own locked gripper, as the shapes that enclose it."""
    for shape in arm.gripper_shapes:
        spec.body(f"link{len(arm.links) - 1}").add_geom(
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
            size=[*shape.size, 0][:3],
            pos=shape.xyz,
            quat=shape.rotation.as_quat(scalar_first=True),
            mass=0,
            rgba=(*arm.joint_colour, 1),
        )


def _readable(meshes: Sequence[Mesh]) -> list[tuple[Mesh, np.ndarray, np.ndarray]]:
    """A link's visual meshes with their vertices and faces, or else its collision meshes."""
    for collision in (False, True):
        read = [(m, read_mesh(Path(m.path))) for m in meshes if m.collision == collision]
        if read and all(surface for _, surface in read):
            return [(mesh, *surface) for mesh, surface in read if surface]
    return []


def _add_meshes(spec: mujoco.MjSpec, robot: Robot, meshes: Sequence[Mesh]) -> set[int]:
    """Show meshes in place of capsules, and return the links that have them."""
    drawn = set()
    for link in sorted({mesh.link for mesh in meshes}):
        if not (surfaces := _readable([mesh for mesh in meshes if mesh.link == link])):
            continue
        drawn.add(link)
        holder = spec.body(f"link{link}") if link >= 0 else spec.frame("base")
        for capsule in holder.geoms if link >= 0 else []:
            capsule.group = 4
        for i, (mesh, vertices, faces) in enumerate(surfaces):
            spec.add_mesh(
                name=f"mesh {i} of link {link}",
                uservert=vertices.ravel(),
                userface=faces.ravel(),
                scale=robot.scale * np.array(mesh.scale),
                inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
            holder.add_geom(
                type=mujoco.mjtGeom.mjGEOM_MESH,
                meshname=f"mesh {i} of link {link}",
                pos=robot.scale * np.array(mesh.xyz),
                quat=mesh.rotation.as_quat(scalar_first=True),
                mass=0,
                rgba=(*robot.arm.colour, 1),
            )
    return drawn
