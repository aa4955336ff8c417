"""Logs that follow no goal list."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from envs.simulation.reaching import reaching_goals
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import read_dataset
from orchestrator.store.tables import from_parquet
from pipelines.alignment.recording import Recording
from tests.orchestrator import logs
from tests.support import in_process


@pytest.fixture(scope="module")
def robot(robots):
    return robots["panda"]


@pytest.fixture(scope="module")
def table(robot):
    """Five episodes of teleoperation, at 20 Hz."""
    table = logs.motion(robot, rate=20, goals=reaching_goals(30, seed=7), pace=1.5)
    return table.assign(trajectory=table["trajectory"] // 6)


@pytest.fixture
def imported(tmp_path, capsys):
    def run(file, *options):
        command = ("dataset", "import", file, "--robot", "panda", "--output", tmp_path / "set")
        status, out, error = in_process(capsys, *command, *options)
        if status:
            assert status == 2
            return None, error
        frame = from_parquet(read_dataset(tmp_path / "set").parquet)
        return Recording.from_frame(frame), out + error

    return run


def logged_tool(robot, table):
    """A point 4 cm beside the tip, at the arm's real size, in a world of the logger's own."""
    pose = robot.chain.forward(table[robot.arm.joint_names].to_numpy())
    points = pose.position / robot.scale + pose.rotation @ [0.04, 0, -0.1]
    return Rotation.from_euler("z", 2.0).apply(points) + np.array([0.5, -1, 0.9])


def assert_tools_are_in_the_task_frame(recording, robot):
    pose = robot.chain.forward(np.vstack(recording.states)[:, :7].astype(float))
    tools = np.vstack(recording.tools)
    np.testing.assert_allclose(tools[:, :3], pose.position, atol=2e-3)
    np.testing.assert_allclose(
        Rotation.from_quat(tools[:, 3:]).as_matrix(), pose.rotation, atol=1e-4
    )


def test_free_motion_takes_its_flag_and_pairs_with_nothing(table, imported, tmp_path):
    for file in (logs.saved(shape(table), tmp_path) for shape in (logs.unlabelled, logs.labelled)):
        recording, said = imported(file)
        assert recording is None
        assert "--free-motion" in said
    recording, said = imported(file, "--free-motion", "--leave-out", 2)
    assert (len(recording.times), recording.tools, recording.anchors) == (4, None, None)
    with pytest.raises(BadInputError, match="--align unpaired"):
        read_dataset(tmp_path / "set").check_pairing(None, by_time=False)


def test_coverage_is_the_share_of_the_workspace_that_is_visited(robot, imported, tmp_path):
    def said(goals):
        table = logs.unlabelled(logs.motion(robot, goals=goals, rate=10))
        return imported(logs.saved(table, tmp_path), "--free-motion")[1]

    goals = reaching_goals(400, seed=7)
    goals[:, 1] = np.abs(goals[:, 1]) + 0.002
    assert "covering 50% of the workspace" in said(goals)
    good = (tmp_path / "set" / "reaching.parquet").read_bytes()
    assert "only 0% of the workspace" in said(goals[:40] + np.array([0, 0, 0.25]))
    assert (tmp_path / "set" / "reaching.parquet").read_bytes() == good


def test_lerobot_with_the_tools_pose(robot, table, imported, tmp_path):
    tool = logged_tool(robot, table)
    folder = logs.lerobot(tmp_path / "a", table, robot.arm.joint_names, ee_pos=tool)
    recording, said = imported(folder, "--free-motion")
    assert "with the tool's pose" in said
    assert_tools_are_in_the_task_frame(recording, robot)


def test_named_tool_columns_must_agree_with_the_joints(robot, table, imported, tmp_path):
    table, named = table.copy(), ("--free-motion", "--tool-columns", "a,b,c")
    table[["a", "b", "c"]] = 1000 * logged_tool(robot, table)
    assert_tools_are_in_the_task_frame(imported(logs.saved(table, tmp_path), *named)[0], robot)
    table[["a", "b", "c"]] = table[["a", "b", "c"]].to_numpy()[::-1]
    assert "from where the joints put it" in imported(logs.saved(table, tmp_path), *named)[1]


def test_robomimic(robot, table, imported, tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_group("data").attrs["env_args"] = json.dumps(
            {"env_kwargs": {"control_freq": 20}}
        )
        for number, demo in table.groupby("trajectory"):
            obs = file.create_group(f"data/demo_{3 * number}/obs")
            obs["robot0_joint_pos"] = demo[robot.arm.joint_names].to_numpy()
            obs["robot0_joint_pos_cos"] = np.cos(obs["robot0_joint_pos"])
            obs["robot0_eef_pos"] = logged_tool(robot, demo)
            obs["agentview_image"] = np.zeros((len(demo), 4, 4, 3), np.uint8)
    recording, _ = imported(tmp_path / "a.hdf5", "--free-motion")
    assert_tools_are_in_the_task_frame(recording, robot)
    for states, (_, demo) in zip(recording.states, table.groupby("trajectory"), strict=True):
        np.testing.assert_allclose(states[::2, :7], demo[robot.arm.joint_names], atol=1e-5)


@pytest.mark.parametrize("dropped", ["trajectory", "x_m"])
def test_matching_postures(dropped, robot, table, imported, tmp_path, capsys):
    listed = in_process(capsys, "dataset", "goals", "--robot", "panda", "--count", 20)[1]
    postures = pd.read_csv(io.StringIO(listed)).drop(columns=dropped).iloc[[0, 3, 4, 9]]
    postures.to_csv(tmp_path / "postures.csv", index=False)
    options = (
        logs.saved(table, tmp_path),
        "--free-motion",
        "--postures",
        tmp_path / "postures.csv",
    )
    recording, goals = imported(*options)[0], reaching_goals(20, 0)[[0, 3, 4, 9]]
    np.testing.assert_allclose(recording.anchors, np.hstack([goals, robot.reach(goals)]), atol=1e-4)
    assert len(recording.times) == 5
    postures.loc[3, recording.columns[0]] += 0.5
    postures.to_csv(tmp_path / "postures.csv", index=False)
    assert "postures.csv, row 3: these joints put the tool" in imported(*options)[1]


def test_free_motion_is_checked_too(robot, table, imported, tmp_path):
    joint = robot.arm.joint_names[0]
    dead = table.assign(**{joint: table[joint][0], f"{joint}.velocity": 0})
    assert f"{joint} never changes" in imported(logs.saved(dead, tmp_path), "--free-motion")[1]
    glitch = table.assign(**{joint: table[joint] + (table.index == 30)})
    assert f"row 32: {joint} jumps" in imported(logs.saved(glitch, tmp_path), "--free-motion")[1]
