"""Every format gives the same dataset, and the commands lose no file."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter

from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.simulation.reaching import reaching_goals, reaching_seconds
from envs.workspace import SETUPS
from orchestrator.api import run_grid
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import read_dataset
from orchestrator.inputs.recordings.trajectories import rates_of
from orchestrator.store.tables import from_parquet
from orchestrator.transfer.results import Run
from pipelines.alignment.record import record
from pipelines.alignment.recording import Recording, common_reaches
from tests.orchestrator import logs
from tests.orchestrator.logs import REACHES, assert_same, load, messages, saved
from tests.support import in_process


@pytest.fixture(scope="module")
def robot(robots):
    return robots["ur10"]


@pytest.fixture(scope="module")
def joints(robot):
    return robot.arm.joint_names


@pytest.fixture(scope="module")
def stream(robot):
    return logs.motion(robot)


@pytest.fixture
def table(stream):
    return logs.labelled(stream)


@pytest.fixture(scope="module")
def truth(stream):
    return Recording.from_frame(logs.labelled(stream))


def semicolons(table):
    return table.to_csv(index=False, sep=";", decimal=",")


def relabelled(name):
    return name if name in ("trajectory", "time_s") or "." in name else f"{name} position (rad)"


SAVED_AS = {
    "clean": lambda t: t.to_csv(index=False),
    "reversed": lambda t: t.iloc[:, ::-1].to_csv(index=False),
    "semicolons": semicolons,
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "spaces": lambda t: "# " + t.to_csv(index=False, sep=" "),
    "excel": lambda t: "\ufeffsep=;\r\n" + semicolons(t).replace("\n", "\r\n"),
    "title and gaps": lambda t: (
        "Arm 2, Tuesday;;\n\n" + semicolons(t).replace("\n3;", "\n;;;\n\n3;")
    ),
    "upper case": lambda t: t.rename(columns=lambda c: f" {c.upper()} ").to_csv(),
    "labels": lambda t: t.rename(columns=relabelled).to_csv(),
    "one column in degrees": lambda t: (
        t.assign(elbow_joint_deg=np.degrees(t["elbow_joint"])).drop(columns="elbow_joint").to_csv()
    ),
    "milliseconds": lambda t: (
        t.assign(time_s=t["time_s"] * 1000).rename(columns={"time_s": "Time [ms]"}).to_csv()
    ),
    "dates": lambda t: t.assign(time_s=pd.to_datetime(t["time_s"] + 1e6, unit="s")).to_csv(),
    "counted from 1": lambda t: t.assign(trajectory=t["trajectory"] + 1).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_people_save_it(form, robot, table, truth, tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED_AS[form](table).encode())
    assert_same(load(robot, tmp_path / "a.csv"), truth)


def parquet(path, stream, _):
    logs.labelled(stream).to_parquet(path / "a.parquet")
    return path / "a.parquet"


def thesis(path, stream, _):
    np.savetxt(path / "a.txt", stream.iloc[:, 2:])
    return path / "a.txt"


def ros1(other):
    return lambda p, s, j: logs.ros1_echo(p / "a.csv", messages(s, j, other))


def resaved_ros1(path, stream, joints):
    """A spreadsheet pads the short rows to the longest."""
    file = ros1(["finger"])(path, stream, joints)
    pd.read_csv(file, names=range(28), dtype=str).to_csv(file, header=False, index=False, sep=";")
    return file


def bag(name, storage):
    return lambda p, s, j: logs.bag(p / name, {"/joint_states": messages(s, j)}, storage)


def two_publishers(stream, joints):
    """The first joint has a driver of its own, as a rail has."""
    parts = [messages(stream, part, other=None) for part in (joints[:1], joints[1:])]
    return [message for pair in zip(*parts, strict=True) for message in pair]


FORMATS = {
    "Parquet": parquet,
    "the thesis's": thesis,
    "ROS 1, the arm alone": ros1(None),
    "ROS 1, a finger first": ros1(["finger"]),
    "ROS 1, a hand of as many joints first": ros1(logs.HAND[:6]),
    "ROS 1, a hand of twice as many first": ros1([f"finger{i}" for i in range(12)]),
    "ROS 1, from a spreadsheet": resaved_ros1,
    "ROS 1, two drivers": lambda p, s, j: logs.ros1_echo(p / "a", two_publishers(s, j)),
    "ROS 2 echo": lambda p, s, j: logs.ros2_echo(p / "a.csv", messages(s, j)),
    "PlotJuggler": lambda p, s, j: logs.plotjuggler(p / "a.csv", {"/arm/js": messages(s, j)}),
    "RTDE": lambda p, s, j: logs.rtde(p / "a.csv", s, j),
    "ROS 1 bag": bag("a.bag", "ROS1"),
    "MCAP bag": bag("a", "MCAP"),
    "SQLite bag": bag("a", "SQLITE3"),
    "a bag's MCAP file": lambda p, s, j: next(bag("a", "MCAP")(p, s, j).glob("*.mcap")),
    "a bag's SQLite file": lambda p, s, j: next(bag("a", "SQLITE3")(p, s, j).glob("*.db3")),
}


@pytest.mark.parametrize("form", FORMATS)
def test_the_same_motion_in_each_format(form, robot, stream, joints, truth, tmp_path):
    assert_same(load(robot, FORMATS[form](tmp_path, stream, joints)), truth)


def test_a_split_bag_is_one_recording(robot, stream, joints, truth, tmp_path):
    parts = [
        logs.bag(tmp_path / f"{i}.bag", {"/joint_states": messages(part, joints)}, "ROS1")
        for i, part in enumerate((stream[:500], stream[500:]))
    ]
    assert_same(load(robot, *parts), truth)


@pytest.mark.parametrize("write", [logs.ros1_echo, logs.ros2_echo])
def test_efforts_are_not_taken_for_missing_velocities(
    write, robot, stream, joints, truth, tmp_path
):
    sent = ((t, names, q, [], effort) for t, names, q, _, effort in messages(stream, joints))
    assert_same(load(robot, write(tmp_path / "a.csv", sent)), truth, velocity=0.04)


@pytest.mark.parametrize("write", [logs.plotjuggler, lambda *given: logs.bag(*given, "MCAP")])
def test_topics(write, robot, stream, joints, truth, tmp_path):
    asked = stream.assign(**(stream[joints] + 0.05))
    topics = {"/a/commands": messages(asked, joints), "/a/states": messages(stream, joints)}
    file = write(tmp_path / "a", topics)
    assert_same(load(robot, file, topic="a/states"), truth)
    for topic in (None, "/b"):
        with pytest.raises(BadInputError, match=r"/a/\w+, /a/\w+.*--topic"):
            load(robot, file, topic=topic)


def test_a_damaged_bag_and_a_missing_extra(robot, stream, joints, tmp_path, monkeypatch):
    file = FORMATS["a bag's MCAP file"](tmp_path, stream[:50], joints)
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(BadInputError, match="cannot read the bag"):
        load(robot, file)
    monkeypatch.setitem(sys.modules, "rosbags.highlevel", None)
    with pytest.raises(BadInputError, match=r"\[bags\]"):
        load(robot, file)


def test_columns_are_mapped_to_joints(robot, table, stream, joints, truth, tmp_path):
    names = [f"{kind}[{i}]" for kind in ("q", "dq") for i in range(6)]
    file = saved(table.set_axis(["trajectory", "t", *names], axis=1), tmp_path)
    with pytest.raises(BadInputError, match=r"no column for .* q\[0\].*--columns"):
        load(robot, file)
    assert_same(load(robot, file, columns=[",".join(names)]), truth)
    pairs = [f"{joint}=q[{i}]" for i, joint in enumerate(joints)]
    assert_same(load(robot, file, columns=pairs[::-1]), truth, velocity=0.04)
    with pytest.raises(BadInputError, match="one name of its own"):
        load(robot, file, columns=[f"{joint}=q[0]" for joint in joints])

    left = stream.rename(columns=lambda name: name.replace("elbow", "left_elbow"))
    sent = messages(left, [joint.replace("elbow", "left_elbow") for joint in joints])
    file = logs.ros2_echo(tmp_path / "a.csv", sent)
    with pytest.raises(BadInputError, match=r"no message names elbow_joint; .*left_elbow_joint"):
        load(robot, file)
    assert_same(load(robot, file, columns=["elbow_joint=left_elbow_joint"]), truth)


def test_one_file_for_each_reach_with_no_clock(robot, table, truth, tmp_path):
    for number, reach in table.groupby("trajectory"):
        reach.iloc[:, 2:].to_csv(tmp_path / f"{number:02}.csv")
    assert_same(load(robot, *sorted(tmp_path.iterdir()), rate=40), truth)


@pytest.mark.parametrize("wrap", [lambda names: names, lambda names: {"motors": names}])
def test_lerobot_in_degrees_from_the_hubs_cache(wrap, robot, table, joints, truth, tmp_path):
    table = table.assign(gripper=0, **np.degrees(table[joints]))
    names = wrap([f"{joint}.pos" for joint in (*joints, "gripper")])
    folder = logs.lerobot(tmp_path / "mine", table, [*joints, "gripper"], names)
    assert_same(load(robot, folder, degrees=True), truth, velocity=0.04)
    with pytest.raises(BadInputError, match=r"file-000.parquet, row 1: .*look like degrees"):
        load(robot, folder)
    cache = logs.into_hub_cache(folder, tmp_path / "datasets--lab--mine")
    for given in (cache, cache / "snapshots" / "abc123"):
        assert_same(load(robot, given, degrees=True), truth, velocity=0.04)


def test_the_goal_list_is_what_our_own_recordings_play(robot, capsys, tmp_path):
    _, out, _ = in_process(capsys, "dataset", "goals", "--robot", "ur10", "--count", REACHES)
    goals, played = pd.read_csv(io.StringIO(out))[1:], record(robot, REACHES, seed=0)
    np.testing.assert_allclose(goals["duration_s"], reaching_seconds(reaching_goals(REACHES, 0)))
    np.testing.assert_allclose(
        goals[played.columns[:6]][:-1], [s[0, :6] for s in played.states[1:]], atol=1e-4
    )
    np.testing.assert_allclose(goals["pointing_z"], -1, atol=1e-5)
    assert_same(load(robot, saved(played.to_frame(), tmp_path)), played)


def imported(table, folder, capsys, *options, output="mine"):
    file, output = saved(table, folder), folder / output
    command = ("dataset", "import", file, "--robot", "ur10", "--output", output, *options)
    return in_process(capsys, *command)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_failed_import_keeps_the_good_dataset(table, tmp_path, capsys, monkeypatch):
    assert imported(table, tmp_path, capsys)[::2] == (0, "")
    good = contents(tmp_path / "mine")
    status, _, error = imported(table.assign(trajectory=23 - table["trajectory"]), tmp_path, capsys)
    assert status == 2
    assert "--free-motion" in error
    assert contents(tmp_path / "mine") == good

    def fill_the_disk(path, content, write=Path.write_bytes):
        if content.startswith(b"{"):
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert imported(table, tmp_path, capsys, "--leave-out", 3)[0] == 2
    assert contents(tmp_path / "mine") == good


def test_outputs_replace_nothing_but_their_own_kind(table, tmp_path, capsys):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "dataset.json").write_text(json.dumps({"images": []}))
    table.to_parquet(tmp_path / "reaching.parquet")
    saved(table, tmp_path)
    before = contents(tmp_path)
    for output, cause in {"theirs": "not a dataset's", "x.csv": "a folder"}.items():
        status, _, error = imported(table, tmp_path, capsys, output=output)
        assert (status, cause in error) == (2, True)
    command = ("dataset", "import", tmp_path / "reaching.parquet", "--robot", "ur10")
    assert "its own input" in in_process(capsys, *command, "--output", tmp_path)[2]
    goals = ("dataset", "goals", "--robot", "ur10", "--count", 20, "--output")
    for output, cause in {"mine.csv": "not a goal list", "goals.xlsx": "not a .xlsx"}.items():
        status, _, error = in_process(capsys, *goals, tmp_path / output)
        assert (status, cause in error) == (2, True)
    assert contents(tmp_path) == before
    assert [in_process(capsys, *goals, tmp_path / "goals.csv")[0] for _ in range(2)] == [0, 0]


def test_a_dataset_with_reaches_left_out_pairs_by_their_numbers(table, truth, tmp_path, capsys):
    imported(table, tmp_path, capsys, "--leave-out", "3,15-16")
    dataset = read_dataset(tmp_path / "mine")
    dataset.check_pairing(None, by_time=True)
    assert (dataset.goal_count, len(dataset.numbers)) == (REACHES, REACHES - 3)
    assert_same(*common_reaches(Recording.from_frame(from_parquet(dataset.parquet)), truth))


def test_a_true_size_set_up_that_turns_the_tool(tmp_path, capsys):
    setup = SETUPS["bench"].turning(["yaw"])
    paced = logs.motion(place(builtin_arm("ur10"), setup), rate=10, pace=1.5, pause=0.5)
    options = ("--setup", "bench", "--freedoms", "yaw")
    assert imported(logs.unlabelled(paced), tmp_path, capsys)[0] == 2
    assert imported(logs.unlabelled(paced), tmp_path, capsys, *options)[0] == 0
    dataset = read_dataset(tmp_path / "mine")
    assert (dataset.setup, dataset.goal_count) == (setup, REACHES)


def test_recordings_at_another_pace_need_dtw(robot, tmp_path, capsys):
    imported(logs.labelled(logs.motion(robot, pace=1.5)), tmp_path, capsys)
    read_dataset(tmp_path / "mine").check_pairing(None, by_time=False)
    command = ("full-grid", "--robots", tmp_path / "mine", "--tasks", "gutter", "--dry-run")
    assert "use --align dtw" in in_process(capsys, *command, "--out", tmp_path / "run")[2]


def test_a_grid_aligns_a_robot_from_its_recordings(table, tmp_path, capsys):
    imported(table, tmp_path, capsys, "--leave-out", 5)
    mine, out = tmp_path / "mine", tmp_path / "run"
    axes = {"tasks": "ball-catch", "delays": 0, "delay_modes": "unaware", "align": "time,dtw"}
    results = run_grid([mine], out=out, preset="smoke", **axes)
    assert results[["target", "status"]].to_numpy().tolist() == [["mine", "ok"]] * 2
    run = Run.open(out)
    for fitted in run.alignments().itertuples():
        assert run.manifests[fitted.key].inputs["second"].startswith("import-")
    pairing = run.table(fitted.key, "pairing").groupby("trajectory")["first_time_s"].max()
    listed = np.delete(reaching_seconds(reaching_goals(REACHES, 0)), 5)
    assert np.corrcoef(pairing, listed)[0, 1] > 0.99


@pytest.mark.parametrize("rows", [5, 6, 41])
def test_derived_velocities_match_scipys_filter(rows):
    positions = np.random.default_rng(rows).normal(size=(rows, 3))
    expected = savgol_filter(positions, 5, 3, deriv=1, delta=0.025, axis=0)
    np.testing.assert_allclose(rates_of(positions), expected, atol=1e-8)
