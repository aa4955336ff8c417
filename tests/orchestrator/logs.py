"""Motion along the goal list, and writers that log it as labs' tools do."""

import json

import numpy as np
import pandas as pd
import pytest

from envs.simulation.reaching import reaching_goals, reaching_progress, reaching_seconds
from orchestrator.inputs.recordings.layout import Layout, parse_aliases
from orchestrator.inputs.recordings.reaches import import_reaches

REACHES = 24
EPOCH = 1_700_000_000
HAND = [f"finger{i}" for i in range(8)]


def motion(robot, count=REACHES, rate=40, pace=1.0, pause=0.0, lag=0.0, goals=None):
    """One unbroken play of the list: `trajectory`, `time_s`, and each joint and its velocity.

    Each reach takes `pace` times as long as listed, after a `pause`; both may be arrays.
    """
    goals = reaching_goals(count, 0, robot.setup) if goals is None else goals
    seconds = reaching_seconds(goals, robot.setup) * pace
    ends = np.cumsum(seconds + pause)
    times = np.arange(round(ends[-1] * rate) + 1) / rate

    def postures(times):
        reach = np.minimum(np.searchsorted(ends, times - 1e-9), len(ends) - 1)
        share = reaching_progress(1 - (ends[reach] - times) / seconds[reach])[:, None]
        return robot.reach(goals[reach] + share * np.diff(goals, axis=0)[reach]) / robot.joint_scale

    q, joints = postures(times - lag), robot.arm.joint_names
    table = pd.DataFrame(q, columns=joints)
    table[velocities(joints)] = (postures(times - lag + 1e-4) - q) / 1e-4
    table.insert(0, "time_s", times)
    table.insert(0, "trajectory", np.minimum(np.searchsorted(ends, times - 1e-9), len(ends) - 1))
    return table


def velocities(joints):
    return [f"{joint}.velocity" for joint in joints]


def labelled(table):
    """With each reach's last sample as the next one's first, too."""
    lasts = table.groupby("trajectory").tail(1)[:-1]
    both = pd.concat([table, lasts.assign(trajectory=lasts["trajectory"] + 1)])
    return both.sort_values(["trajectory", "time_s"]).reset_index(drop=True)


def unlabelled(table):
    return table.drop(columns="trajectory")


def load(robot, *paths, count=None, left_out=(), columns=(), **layout):
    layout = Layout(robot.arm, aliases=parse_aliases(columns, robot.arm), **layout)
    return import_reaches(paths, robot, layout, count, frozenset(left_out)).recording


def saved(table, folder):
    table.to_csv(folder / "mine.csv", index=False)
    return folder / "mine.csv"


def assert_same(recording, truth, position=1e-5, velocity=1e-4):
    assert recording.reach_numbers == truth.reach_numbers
    assert [len(times) for times in recording.times] == [len(times) for times in truth.times]
    error = np.abs(np.vstack(recording.states) - np.vstack(truth.states))
    assert error[:, : truth.dof].max() < position
    assert error[:, truth.dof :].max() < velocity


def messages(table, joints, other=HAND):
    """(nanoseconds, names, positions, velocities, efforts). Another publisher speaks first, and
    each of the arm's messages has an order of its own.
    """
    rng = np.random.default_rng(0)
    values = table[["time_s"]].to_numpy(), table[joints].to_numpy(), table[velocities(joints)]
    for i, ((time,), q, qd) in enumerate(zip(*map(np.asarray, values), strict=True)):
        stamp, order = EPOCH * 10**9 + round(time * 1e9), rng.permutation(len(joints))
        if other and i % 7 == 0:
            yield stamp - 1000, other, *np.full((3, len(other)), 0.01)
        yield stamp, [joints[j] for j in order], q[order], qd[order], np.full(len(q), 9.0)


def _lines(path, rows, mark=","):
    path.write_text("".join(mark.join(map(str, row)) + "\n" for row in rows))
    return path


def ros1_echo(path, sent):
    rows = []
    for seq, (stamp, *arrays) in enumerate(sent):
        if not rows:
            kinds = zip(("name", "position", "velocity", "effort"), arrays, strict=True)
            fields = [f"field.{kind}{i}" for kind, array in kinds for i in range(len(array))]
            stamps = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id"]
            rows.append(stamps + fields)
        rows.append([stamp + 3000, seq, stamp, "", *(cell for array in arrays for cell in array)])
    return _lines(path, rows)


def ros2_echo(path, sent):
    rows = (
        [*divmod(stamp, 10**9), "base", *(",".join(map(str, array)) for array in arrays)]
        for stamp, *arrays in sent
    )
    return _lines(path, rows)


def plotjuggler(path, topics):
    rows = [
        {"__time": stamp / 1e9}
        | {f"{topic}/{name}/position": value for name, value in zip(names, q, strict=True)}
        | {f"{topic}/{name}/velocity": value for name, value in zip(names, qd, strict=True)}
        for topic, sent in topics.items()
        for stamp, names, q, qd, _ in sent
    ]
    pd.DataFrame(rows).sort_values("__time").to_csv(path, index=False)
    return path


def rtde(path, table, joints):
    log = {"timestamp": table["time_s"] + 4000}
    log |= {f"target_q_{i}": table[joint] + 0.05 for i, joint in enumerate(joints)}
    log |= {f"actual_q_{i}": table[joint] for i, joint in enumerate(joints)}
    log |= {f"actual_qd_{i}": table[name] for i, name in enumerate(velocities(joints))}
    pd.DataFrame(log).to_csv(path, sep=" ", index=False)
    return path


def bag(path, topics, storage):
    """`storage` is MCAP, SQLITE3 or ROS1."""
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    ros1, kind = storage == "ROS1", "sensor_msgs/msg/JointState"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        writer, serialise, seq = rosbag1.Writer(path), store.serialize_ros1, {"seq": 0}
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        serialise, seq = store.serialize_cdr, {}
    with writer:
        for topic, sent in topics.items():
            connection = writer.add_connection(topic, kind, typestore=store)
            for stamp, names, *arrays in sent:
                time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
                header = store.types["std_msgs/msg/Header"](stamp=time, frame_id="", **seq)
                state = store.types[kind](header, names, *map(np.array, arrays))
                writer.write(connection, stamp + 3000, serialise(state, kind))
    return path


def lerobot(folder, table, joints, names=None, **features):
    (folder / "meta").mkdir(parents=True)
    info = {"fps": 40, "features": {"observation.state": {"names": names or joints}}}
    (folder / "meta" / "info.json").write_text(json.dumps(info))
    frame = table[["trajectory", "time_s"]].set_axis(["episode_index", "timestamp"], axis=1)
    for name, values in {"state": table[joints], **features}.items():
        frame[f"observation.{name}"] = list(np.asarray(values))
    (folder / "data" / "chunk-000").mkdir(parents=True)
    for file, part in frame.groupby(frame["episode_index"] // 10):
        part.to_parquet(folder / "data" / "chunk-000" / f"file-{file:03}.parquet")
    return folder


def into_hub_cache(folder, cache):
    """Move the folder's files into blobs, and link to them from a snapshot, as the Hub does."""
    (cache / "blobs").mkdir(parents=True)
    (cache / "refs").mkdir()
    (cache / "refs" / "main").write_text("abc123")
    for i, file in enumerate([file for file in folder.rglob("*") if file.is_file()]):
        link = cache / "snapshots" / "abc123" / file.relative_to(folder)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.rename(cache / "blobs" / f"{i:040x}"))
    return cache
