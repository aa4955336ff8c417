import io
import json

import numpy as np
import pandas as pd
import pytest
from orchestrator.configuration import resolve_experiment

from envs.robots.arm import builtin_arm
from envs.simulation.reaching import reaching_goals, reaching_seconds
from orchestrator.api import run_grid
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.reaches import import_recordings
from orchestrator.transfer.plan import Plan
from orchestrator.transfer.results import Run
from pipelines.alignment.record import record
from tests.support import in_process

ARM = builtin_arm("ur10")
JOINTS = ARM.joint_names
REACHES = 24


@pytest.fixture(scope="module")
def truth(robots):
    return record(robots["ur10"], REACHES, seed=0)


@pytest.fixture
def table(truth):
    """The joints' positions under their own names, in reverse order."""
    frame = truth.to_frame().rename(columns=lambda name: name.removesuffix(".position_rad"))
    return frame[["trajectory", "time_s", *reversed(JOINTS)]].copy()


def stream(truth):
    """The reaches back to back, as a real arm would play them."""
    return np.vstack([*(states[:-1] for states in truth.states), truth.states[-1][-1:]])


def assert_cut_into_its_reaches(recording, truth):
    """In a stream, each reach's last sample is the next one's first."""
    for found, played in zip(recording.states, truth.states, strict=True):
        np.testing.assert_allclose(found[:-1], played[:-1], atol=1e-4)


def load(*paths, degrees=False, rate=None, count=None):
    return import_recordings(paths, ARM, degrees, rate, count)


def assert_close(recording, truth, position=1e-5, velocity=0.04):
    error = np.abs(np.vstack(recording.states) - np.vstack(truth.states))
    assert error[:, :6].max() < position
    assert error[:, 6:].max() < velocity


def semicolons(table):
    return table.to_csv(index=False, sep=";", decimal=",")


SAVED_AS = {
    "clean": lambda t: t.to_csv(index=False),
    "semicolons": semicolons,
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "excel": lambda t: "\ufeffsep=;\r\n" + semicolons(t).replace("\n", "\r\n"),
    "title and gaps": lambda t: (
        "Arm 2, Tuesday;;\n\n" + semicolons(t).replace("\n3;", "\n;;;\n\n3;")
    ),
    "upper case": lambda t: t.rename(columns=lambda c: f" {c.upper()} ").to_csv(),
    "labels": lambda t: t.rename(columns={j: f"{j} position (rad)" for j in JOINTS}).to_csv(),
    "milliseconds": lambda t: (
        t.assign(time_s=t["time_s"] * 1000).rename(columns={"time_s": "Time [ms]"}).to_csv()
    ),
    "dates": lambda t: t.assign(time_s=pd.to_datetime(t["time_s"] + 1e6, unit="s")).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_people_save_it(form, table, truth, tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED_AS[form](table).encode())
    assert_close(load(tmp_path / "a.csv"), truth)


def test_parquet_with_velocities_is_kept_as_it_is(truth, tmp_path):
    truth.to_frame().to_parquet(tmp_path / "a.parquet")
    assert_close(load(tmp_path / "a.parquet", count=REACHES), truth, velocity=1e-5)


def test_one_file_for_each_reach_with_no_clock(table, truth, tmp_path):
    for number, reach in table.groupby("trajectory"):
        reach[JOINTS].to_csv(tmp_path / f"{number:02}.csv")
    assert_close(load(*sorted(tmp_path.iterdir()), rate=40), truth)


def test_ros_export_whose_messages_order_the_joints_as_they_like(truth, tmp_path):
    rng, rows = np.random.default_rng(0), []
    for i, state in enumerate(stream(truth)):
        row = {"%time": 1_700_000_000 * 10**9 + 25_000_000 * i}
        for slot, joint in enumerate(rng.permutation(6)):
            row |= {f"field.name{slot}": JOINTS[joint], f"field.position{slot}": state[joint]}
            row[f"field.velocity{slot}"] = state[6 + joint]
        rows += [row, {"%time": row["%time"], "field.name0": "finger", "field.position0": 0.1}]
    pd.DataFrame(rows).to_csv(tmp_path / "joint_states.csv", index=False)
    assert_cut_into_its_reaches(load(tmp_path / "joint_states.csv"), truth)


def test_the_thesis_format(truth, tmp_path):
    np.savetxt(tmp_path / "ur10.txt", stream(truth))
    assert_cut_into_its_reaches(load(tmp_path / "ur10.txt"), truth)


@pytest.mark.parametrize("wrap", [lambda names: names, lambda names: {"motors": names}])
def test_lerobot_in_degrees(wrap, table, truth, tmp_path):
    names = [f"{joint}.pos" for joint in (*JOINTS, "gripper")]
    (tmp_path / "meta").mkdir()
    info = {"fps": 40, "features": {"observation.state": {"names": wrap(names)}}}
    (tmp_path / "meta" / "info.json").write_text(json.dumps(info))
    frame = table[["trajectory", "time_s"]].set_axis(["episode_index", "timestamp"], axis=1)
    frame["observation.state"] = list(np.degrees(table[JOINTS].assign(gripper=0).to_numpy()))
    (tmp_path / "data" / "chunk-000").mkdir(parents=True)
    for file, part in frame.groupby(frame["episode_index"] // 10):
        part.to_parquet(tmp_path / "data" / "chunk-000" / f"file-{file:03}.parquet")
    assert_close(load(tmp_path, degrees=True), truth)
    with pytest.raises(BadInputError, match=r"file-000.parquet, row 1: .*look like degrees"):
        load(tmp_path)


def with_cell(table, column, value):
    table = table.astype(object)
    table.loc[8, column] = value
    return table


MISTAKES = {
    r"row 10: elbow_joint is 'nan', not a number": lambda t: with_cell(t, "elbow_joint", "nan"),
    r"row 10: elbow_joint is empty": lambda t: with_cell(t, "elbow_joint", ""),
    r"row 10: elbow_joint mixes decimal points": lambda t: with_cell(t, "elbow_joint", "1,5"),
    r"row 10: time runs backwards": lambda t: with_cell(t, "time_s", 0.01),
    r"row 3: time jumps by 25 s": lambda t: t.assign(time_s=t["time_s"] * 1000),
    r"row 2: .* look like degrees": lambda t: t.assign(**np.degrees(t[JOINTS])),
    r"row \d+: reach 6 stands where 5 should": lambda t: t[t["trajectory"] != 5],
    r"23 reaches cannot pair with 24 goals": lambda t: t[t["trajectory"] != 23],
    r"no column for elbow_joint": lambda t: t.drop(columns="elbow_joint"),
    r"no time column": lambda t: t.drop(columns="time_s"),
    r"no rows of data": lambda t: t[:0],
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_name_the_file_the_row_and_the_cause(message, table, tmp_path):
    MISTAKES[message](table).to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(BadInputError, match=rf"mine\.csv.*{message}"):
        load(tmp_path / "mine.csv", count=REACHES)


def test_the_goal_list_is_what_our_own_recordings_play(truth, capsys):
    _, out, _ = in_process(capsys, "dataset", "goals", "--robot", "ur10", "--count", REACHES)
    goals = pd.read_csv(io.StringIO(out))[1:]
    np.testing.assert_allclose(goals["duration_s"], reaching_seconds(reaching_goals(REACHES, 0)))
    np.testing.assert_allclose(
        goals[truth.columns[:6]][:-1], [s[0, :6] for s in truth.states[1:]], atol=1e-4
    )
    np.testing.assert_allclose(goals["pointing_z"], -1, atol=1e-5)


def imported(table, folder, capsys):
    table.to_csv(folder / "a.csv", index=False)
    arguments = [
        "dataset",
        "import",
        folder / "a.csv",
        "--robot",
        "ur10",
        "--output",
        folder / "mine",
    ]
    status, _, error = in_process(capsys, *arguments)
    assert (status, error) == (0, "")
    return folder / "mine"


def test_recordings_at_another_pace_need_dtw(table, tmp_path, capsys):
    mine = imported(table.assign(time_s=table["time_s"] * 1.3), tmp_path, capsys)
    with pytest.raises(BadInputError, match="use --align dtw"):
        Plan(resolve_experiment({"robots": str(mine), "tasks": "gutter"}))


def test_a_grid_aligns_a_robot_from_its_recordings(table, tmp_path, capsys):
    mine, out = imported(table, tmp_path, capsys), tmp_path / "run"
    axes = {"tasks": "ball-catch", "delays": 0, "delay_modes": "unaware", "align": "time,dtw"}
    results = run_grid([mine], out=out, preset="smoke", **axes)
    assert results[["target", "status"]].to_numpy().tolist() == [["mine", "ok"]] * 2
    run = Run.open(out)
    for fitted in run.alignments().itertuples():
        assert run.manifests[fitted.key].inputs["second"].startswith("import-")
    assert run.table(fitted.key, "pairing")["trajectory"].nunique() == REACHES
