"""The inertias, collision shapes and meshes that are read from a description."""

import mujoco
import numpy as np
import pytest
import trimesh

from envs.robots.description import describe
from envs.robots.description.enclosing import enclose, volume
from envs.robots.placement import place
from envs.simulation.scene import build_spec
from envs.simulation.staging import staged_model
from envs.tasks import TASKS
from envs.workspace import BENCH
from tests.envs.generated_arms import GeneratedArm
from tests.envs.test_description import attached, written
from tests.support import urdf


def holds(shapes, points):
    inside = np.zeros(len(points), dtype=bool)
    for shape in shapes:
        local = np.abs(shape.rotation.apply(points - shape.xyz, inverse=True))
        if shape.kind == "box":
            inside |= (local <= shape.size).all(axis=1)
        else:
            local[:, 2] = np.maximum(local[:, 2] - shape.size[1], 0)
            inside |= np.linalg.norm(local, axis=1) <= shape.size[0]
    return inside.all()


def part(kind, geometry, xyz="0 0 0"):
    return f'<{kind}><origin xyz="{xyz}"/><geometry>{geometry}</geometry></{kind}>'


def with_parts(text, link, parts):
    return text.replace(f'<link name="{link}"/>', f'<link name="{link}">{parts}</link>')


@pytest.mark.parametrize("seed", range(6))
def test_fitted_shapes_hold_the_whole_surface_and_beat_its_bounding_box(seed):
    rng = np.random.default_rng(seed)
    ends = np.cumsum(rng.normal(0, 0.2, (4, 3)), axis=0)
    tubes = [
        trimesh.creation.cylinder(rng.uniform(0.02, 0.05), segment=ends[i : i + 2])
        for i in range(3)
    ]
    mesh = trimesh.util.concatenate(tubes)
    shapes = enclose(mesh.triangles)
    assert holds(
        shapes, np.vstack([mesh.vertices, trimesh.sample.sample_surface(mesh, 5000, seed=0)[0]])
    )
    assert sum(map(volume, shapes)) < 0.8 * mesh.extents.prod()


def test_a_link_is_enclosed_where_its_scaled_collision_mesh_is(tmp_path):
    trimesh.creation.box([100, 60, 400]).export(tmp_path / "link.stl")
    parts = part("collision", '<mesh filename="link.stl" scale=".001 .001 .001"/>', "0 0.1 0.2")
    parts += part("visual", '<sphere radius="1"/>')
    (shape,) = describe(written(tmp_path, with_parts(urdf(), "link2", parts))).arm.joints[1].shapes
    assert (shape.kind, shape.xyz) == ("box", (0, 0.1, 0.2))
    assert shape.size == pytest.approx((0.05, 0.03, 0.2), abs=1e-4)


@pytest.mark.parametrize(
    ("geometry", "reach"),
    [('<box size=".02 .02 .06"/>', 0.08), ('<mesh filename="lost.stl"/>', 0.12)],
)
def test_the_grippers_reach_is_measured_or_else_estimated(geometry, reach, tmp_path):
    text = urdf(extra="".join(attached(name, "link6", "prismatic", "0 0 0.02") for name in "ab"))
    for name in "ab":
        text = with_parts(text, name, part("collision", geometry, "0 0 0.03"))
    arm = describe(written(tmp_path, text)).arm
    assert arm.gripper_reach == pytest.approx(reach)
    assert holds(arm.gripper_shapes, np.array([[0, 0, 0.03], [0, 0, reach - 1e-3]]))


@pytest.mark.parametrize("seed", range(3))
def test_the_true_size_arm_has_the_mass_matrix_of_its_file(seed, tmp_path):
    rng = np.random.default_rng(seed)
    lump = '<body pos=".05 .02 0" euler="1 2 3"><geom type="box" size=".02 .03 .05"/></body>'
    text = GeneratedArm(rng).mjcf().replace('<body name="l2"', f'{lump}<body name="l2"')
    robot = place(describe(written(tmp_path, text, "arm.xml")).arm, BENCH)
    bare = robot.model_copy(update={"arm": robot.arm.model_copy(update={"gripper_reach": 0})})
    ours, theirs = build_spec(bare).compile(), mujoco.MjModel.from_xml_string(text)
    ours.dof_armature, q, matrices = 0, rng.uniform(-1, 1, theirs.nq), []
    for model in (ours, theirs):
        data, matrix = mujoco.MjData(model), np.empty((model.nv, model.nv))
        data.qpos[:] = q
        mujoco.mj_forward(model, data)
        mujoco.mj_fullM(model, data, matrix)
        matrices.append(matrix)
    np.testing.assert_allclose(*matrices, atol=1e-6)


@pytest.mark.parametrize("moments", ['ixx="1" iyy="1" izz="1"', 'ixx="0" iyy="0" izz="-1"'])
def test_a_placeholder_inertia_is_not_used(moments, tmp_path):
    inertial = f'<inertial><mass value="0.5"/><inertia {moments}/></inertial>'
    link = describe(written(tmp_path, with_parts(urdf(), "link2", inertial))).arm.joints[1]
    assert (link.mass, link.inertia) == (0.5, None)


def test_a_dae_mesh_is_drawn_in_its_own_unit_and_otherwise_the_collision_mesh(tmp_path):
    collada = trimesh.exchange.dae.export_collada(trimesh.creation.box([100, 100, 400])).decode()
    written(tmp_path, collada.replace("<asset>", '<asset><unit name="mm" meter="0.001"/>'), "a.dae")
    trimesh.creation.box([0.1, 0.1, 0.2]).export(tmp_path / "a.stl", "stl_ascii")
    parts = part("visual", '<mesh filename="a.dae"/>') + part(
        "collision", '<mesh filename="a.stl"/>'
    )
    described = describe(written(tmp_path, with_parts(urdf(), "link2", parts)))
    robot = place(described.arm)

    def drawn_length():
        model = staged_model(TASKS["gutter"], robot, described.meshes)
        assert model.nmesh == 1
        return np.ptp(model.mesh_vert, axis=0).max() / robot.scale

    assert drawn_length() == pytest.approx(0.4, rel=1e-4)
    written(tmp_path, "not COLLADA", "a.dae")
    assert drawn_length() == pytest.approx(0.2, rel=1e-4)
