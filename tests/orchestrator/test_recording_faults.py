"""Faulty recordings are refused with their cause, and those of an ordinary arm pass."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from envs.simulation.reaching import reaching_goals
from orchestrator.errors import BadInputError
from pipelines.alignment.recording import Recording
from tests.orchestrator import logs
from tests.orchestrator.logs import REACHES, assert_same, labelled, load, saved, unlabelled

PAN, ELBOW, WRIST = "shoulder_pan_joint", "elbow_joint", "wrist_3_joint"


@pytest.fixture(scope="module")
def robot(robots):
    return robots["ur10"]


@pytest.fixture(scope="module")
def stream(robot):
    return logs.motion(robot)


@pytest.fixture(scope="module")
def truth(stream):
    return Recording.from_frame(labelled(stream))


def changed(table, column, value, rows=8):
    table = table.astype(object)
    table.loc[rows, column] = value
    return table


def positions(table):
    return table.iloc[:, :8]


def renumbered(table, order):
    """The reaches of `order`, counted anew."""
    parts = [table[table["trajectory"] == old].assign(trajectory=i) for i, old in enumerate(order)]
    return pd.concat(parts)


def times(factor):
    return lambda t: t.assign(**{f"{PAN}.velocity": t[f"{PAN}.velocity"] * factor})


def in_reach(table, number):
    return table.index[table["trajectory"] == number]


def without(*numbers):
    return [number for number in range(REACHES) if number not in numbers]


MISTAKES = {
    r"row 10: elbow_joint is 'nan', not a number": lambda t: changed(t, ELBOW, "nan"),
    r"row 10: elbow_joint is empty": lambda t: changed(t, ELBOW, ""),
    r"row 10: elbow_joint mixes decimal points": lambda t: changed(t, ELBOW, "1,5"),
    r"row 10: elbow_joint.velocity is 'nan'": lambda t: changed(t, f"{ELBOW}.velocity", "nan"),
    r"row 10: trajectory is '#REF!'": lambda t: changed(t, "trajectory", "#REF!"),
    r"row 10: time runs backwards": lambda t: changed(t, "time_s", 0.01),
    r"row 3: time stands still": lambda t: t.assign(time_s=1.7e9),
    r"row 3: time jumps by 25 s": lambda t: t.assign(time_s=t["time_s"] * 1000),
    r"row 2: .* look like degrees; give": lambda t: t.assign(**np.degrees(t.iloc[:, 2:])),
    r"row \d+: reach 6 stands where 5 should.*--leave-out 5`": lambda t: t[t["trajectory"] != 5],
    r"reach 1 stands where 0 should": lambda t: t[t["trajectory"] != 0],
    r"23 reaches cannot pair with 24 goals": lambda t: t[t["trajectory"] != 23],
    r"no column for elbow_joint": lambda t: t.drop(columns=ELBOW),
    r"no time column": lambda t: t.drop(columns="time_s"),
    r"no rows of data": lambda t: t[:0],
    r"reach 15 is missing.*--leave-out 15`": lambda t: renumbered(t, without(15)),
    r"reach 0 is missing.*--leave-out 0`": lambda t: renumbered(t, without(0)),
    r"reach 2 is missing.*--leave-out 2,3,9`": lambda t: renumbered(t, without(2, 3, 9)),
    r"reach 22 is missing": lambda t: renumbered(t, without(22)),
    r"reach 7 and reach 8 are swapped": lambda t: renumbered(t, [*range(7), 8, 7, *range(9, 24)]),
    r"reach 9 comes again": lambda t: renumbered(t, [*range(10), *range(9, 24)]),
    r"reach 4 is mispaired": lambda t: renumbered(t, [0, 1, 2, 3, 19, *range(5, 24)]),
    r"reach 6: it ends .* from its goal": lambda t: t.drop(in_reach(t, 6)[-22:]),
    r"reach 0: wrist_3_joint does not move": lambda t: positions(t).assign(**{WRIST: t[WRIST][0]}),
    r"reach 12: shoulder_pan_joint does not move": lambda t: changed(
        positions(t), PAN, t[PAN][in_reach(t, 12)[0]], in_reach(t, 12)
    ),
    r"row 22: shoulder_pan_joint jumps .* stalled": lambda t: changed(
        positions(t), PAN, t[PAN][8], slice(8, 19)
    ),
    r"row 10: wrist_3_joint jumps": lambda t: changed(t, WRIST, t[WRIST][8] + 0.15),
    r"row 10: .* a second node publishes": lambda t: changed(t, list(t)[2:], 0),
    r"wrist_3_joint is .* from the listed posture.*zeros.*--free-motion": lambda t: t.assign(
        **{WRIST: t[WRIST] + 0.5}
    ),
    r"shoulder_pan_joint.velocity look like degrees a second": times(180 / np.pi),
    r"shoulder_pan_joint.velocity have the opposite sign": times(-1),
    r"shoulder_pan_joint.velocity add up to": times(0.6),
    r"shoulder_pan_joint.velocity add up": lambda t: times(0.2)(
        t.assign(time_s=t["time_s"] * 10, **(t.filter(like="velocity").iloc[:, 1:] / 10))
    ),
    r"elbow_joint.velocity add up to": lambda t: changed(t, f"{ELBOW}.velocity", 20),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_name_the_file_the_row_and_the_cause(message, robot, stream, tmp_path):
    with pytest.raises(BadInputError, match=rf"mine\.csv.*{message}"):
        load(robot, saved(MISTAKES[message](labelled(stream)), tmp_path), count=REACHES)


@pytest.mark.parametrize("stamp", [0, 4_000_000])
def test_a_second_publisher_is_found_even_at_the_same_stamp(stamp, robot, stream, tmp_path):
    sent = list(logs.messages(stream, robot.arm.joint_names, other=None))
    sent.insert(101, (sent[100][0] + stamp, sent[100][1], *np.zeros((3, 6))))
    with pytest.raises(BadInputError, match=r"row 103: .* a second node"):
        load(robot, logs.ros1_echo(tmp_path / "a.csv", sent))


@pytest.mark.parametrize("write", [logs.ros1_echo, logs.ros2_echo])
@pytest.mark.parametrize("value", ["n/a", "", "nan"])
def test_a_bad_value_shifts_no_message(write, value, robot, stream, tmp_path):
    sent = list(logs.messages(stream, robot.arm.joint_names))
    stamp, names, q, *rest = sent[1]
    sent[1] = (stamp, names, [value, *q[1:]], *rest)
    with pytest.raises(BadInputError, match=r"row [23]: .*(not a number|NaN|missing)"):
        load(robot, write(tmp_path / "a.csv", sent))


LEFT_OUT = {
    "faulty": lambda t: changed(t, ELBOW, "nan", [in_reach(t, n)[9] for n in (0, 14, 15)]),
    "absent": lambda t: t[~t["trajectory"].isin([0, 14, 15])],
    "numbered over": lambda t: renumbered(t, without(0, 14, 15)),
    "faulty, in a stream": lambda t: unlabelled(LEFT_OUT["faulty"](t)),
    "cut from a stream": lambda t: unlabelled(LEFT_OUT["absent"](t)),
}


@pytest.mark.parametrize("how", LEFT_OUT)
def test_the_others_keep_their_pairing(how, robot, stream, truth, tmp_path):
    file = saved(LEFT_OUT[how](labelled(stream)), tmp_path)
    with pytest.raises(BadInputError):
        load(robot, file)
    found = load(robot, file, left_out=[0, 14, 15], count=REACHES)
    assert_same(found, truth.only(without(0, 14, 15)), position=0.01, velocity=0.05)


def approach(robot, stream):
    """Two seconds of moving to the list's starting pose, then `stream`."""
    lead = logs.motion(robot, goals=reaching_goals(1, 5)[::-1], pause=1.0).assign(trajectory=-1)
    return pd.concat([lead, stream.assign(time_s=stream["time_s"] + lead["time_s"].max())])


@pytest.mark.parametrize("first", [-1, 0, 1])
def test_the_move_to_the_starting_pose_may_be_recorded(first, robot, stream, truth, tmp_path):
    table = approach(robot, labelled(stream))
    table["trajectory"] += first + 1
    assert_same(load(robot, saved(table, tmp_path)), truth)


def test_a_stream_with_a_lead_in_and_pauses_keeps_the_lists_times(robot, truth, tmp_path):
    pauses = np.random.default_rng(0).uniform(0, 2, REACHES)
    table = approach(robot, logs.motion(robot, rate=100, pause=pauses))
    idle = pd.concat([table[-1:]] * 200).assign(time_s=table["time_s"].max() + np.arange(200) / 20)
    found = load(robot, saved(unlabelled(pd.concat([table, idle])), tmp_path))
    assert_same(found, truth, position=0.01, velocity=0.05)


def test_a_stream_that_skips_a_goal_or_goes_on_elsewhere(robot, truth, tmp_path):
    goals = reaching_goals(REACHES, 0)
    file = saved(unlabelled(logs.motion(robot, goals=np.delete(goals, 16, axis=0))), tmp_path)
    with pytest.raises(BadInputError, match=r"reach 15 leaves the line.*--leave-out 15,16"):
        load(robot, file)
    assert_same(load(robot, file, left_out=[15, 16]), truth.only(without(15, 16)), 0.01, 0.05)
    parked = logs.motion(robot, goals=np.vstack([goals, [0, -0.2, 0.5]]))
    assert_same(load(robot, saved(unlabelled(parked), tmp_path), count=REACHES), truth)


def test_a_dead_encoder_in_a_stream(robot, stream, tmp_path):
    table = changed(positions(stream), PAN, stream[PAN][400], slice(400, None))
    with pytest.raises(BadInputError, match=rf"{PAN} never changes from here on"):
        load(robot, saved(unlabelled(table), tmp_path))


def test_joints_that_wrap_and_velocities_that_are_not_measured(robot, stream, truth, tmp_path):
    table = labelled(stream)
    table[robot.arm.joint_names] %= 2 * np.pi
    table[PAN] -= 2 * np.pi * (table[PAN] > table[PAN].median())
    table[WRIST] += 6 * np.pi
    table[f"{PAN}.velocity"], table[f"{ELBOW}.velocity"] = np.nan, 0
    assert_same(load(robot, saved(table, tmp_path)), truth, velocity=0.04)


@pytest.mark.parametrize("seed", range(12))
def test_ordinary_noise_and_tracking_error_pass_at_any_pace(seed, robots, tmp_path):
    rng = np.random.default_rng(seed)
    robot = robots[("ur10", "panda", "braccio")[seed % 3]]
    joints, rate = robot.arm.joint_names, rng.choice([10, 30, 100])
    pace = (1, 4, rng.uniform(0.8, 2.5, REACHES))[seed // 4]
    table = logs.motion(robot, REACHES, rate, pace, rng.choice([0, 0.7]), rng.uniform(0, 0.1))
    sag, shape = rng.uniform(-0.02, 0.02, len(joints)), (len(table), len(joints))
    table[joints] += rng.normal(sag, 0.003, shape)
    kept, speeds = np.exp(-1 / rate / 0.04), logs.velocities(joints)
    table[speeds] = rng.normal(lfilter([1 - kept], [1, -kept], table[speeds], axis=0), 0.03)
    found = load(robot, saved((labelled, unlabelled)[seed % 2](table), tmp_path))
    ends = [states[-1, : len(joints)] for states in found.states]
    np.testing.assert_allclose(ends, robot.reach(reaching_goals(REACHES, 0))[1:], atol=0.05)
    if seed % 2 == 0:
        swapped = renumbered(labelled(table), [*range(11), 12, 11, *range(13, REACHES)])
        with pytest.raises(BadInputError, match="--leave-out 11,12`"):
            load(robot, saved(swapped, tmp_path))
