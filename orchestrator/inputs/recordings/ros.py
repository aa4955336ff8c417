"""ROS's JointState messages as a sheet, and the bags that hold them."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.sheets import Sheet

_JOINT_STATE = "sensor_msgs/msg/JointState"


class Message(NamedTuple):
    #: Its row in the file, or its place on the topic.
    number: int
    #: In seconds: the driver's own stamp, and the time of arrival. Either is 0 if unknown.
    stamp: float
    arrival: float
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float]
    #: Whether `velocities` might be the efforts.
    in_doubt: bool = False


def message_sheet(path: Path, messages: Iterable[Message], layout: Layout, unit: str) -> Sheet:
    """A row for each message about the arm. Each lists its joints in an order of its own."""
    wanted = [name.lower() for name in layout.names]
    table, others, in_doubt = array("d"), dict[str, None](), False
    for message in messages:
        held = {name.lower(): slot for slot, name in enumerate(message.names)}
        slots = [held.get(name) for name in wanted]
        others |= dict.fromkeys(message.names) if len(others) < 50 else {}
        if slots.count(None) == len(slots):
            continue  # Other publishers, such as a gripper's driver, share the topic.
        count = len(message.names)
        if len(message.positions) != count or len(message.velocities) not in (0, count):
            raise BadInputError(
                f"{path}, {unit} {message.number}: it names {count} joints, but has"
                f" {len(message.positions)} positions and {len(message.velocities)} velocities"
            )
        # NaN marks a joint that the message leaves out, so a position of NaN is kept as infinity.
        positions = [math.inf if math.isnan(value) else value for value in message.positions]
        table.extend((message.number, message.stamp, message.arrival))
        for values in (positions, message.velocities):
            table.extend(math.nan if s is None or not values else values[s] for s in slots)
        in_doubt |= message.in_doubt
    columns = [*layout.names, *(f"{name} velocity" for name in layout.names)]
    rows = np.frombuffer(table).reshape(-1, 3 + len(columns))
    cells = pd.DataFrame(rows[:, 3:], rows[:, 0].astype(int), columns)
    if lacking := [name for name in layout.names if cells[name].isna().all()]:
        raise BadInputError(
            f"{path}: no message names {', '.join(lacking)}; they name"
            f" {', '.join(others) or 'nothing':.400}. --columns gives joints other names"
        )
    # The driver's own stamp is nearer to the truth than the time of arrival.
    if clocks := [clock for clock in rows[:, 1:3].T if clock.all() and np.ptp(clock)]:
        cells["time_s"] = clocks[0]
    return Sheet(path, cells, unit, sparse=True, velocities_in_doubt=in_doubt)


def is_bag(path: Path) -> bool:
    return path.suffix in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").is_file()


def read_bags(paths: Sequence[Path], layout: Layout) -> Sheet:
    """One ROS 1 or ROS 2 bag, or the parts of one."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise BadInputError(
            f"reading the bag {paths[0]} takes `pip install 'skill-transfer-orchestrator[bags]'`"
        ) from None
    try:
        # Bags from before ROS 2 Iron do not hold their messages' definitions.
        with AnyReader(paths, default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            topics = [name for name, info in reader.topics.items() if info.msgtype == _JOINT_STATE]
            if not topics:
                raise BadInputError(
                    f"{paths[0]} has no JointState topic; it has {', '.join(reader.topics):.400}"
                )
            messages = _bag_messages(reader, layout.choose_topic(topics, paths[0]))
            return message_sheet(paths[0], messages, layout, "message")
    except BadInputError:
        raise
    except Exception as error:  # A damaged bag fails in SQLite, a decompressor or a parser.
        raise BadInputError(f"cannot read the bag {paths[0]}: {error!s:.300}") from None


def _bag_messages(reader: Any, topic: str) -> Iterator[Message]:
    found = reader.messages(reader.topics[topic].connections)
    for number, (connection, arrival, raw) in enumerate(found, 1):
        state = reader.deserialize(raw, connection.msgtype)
        stamp = state.header.stamp.sec + state.header.stamp.nanosec / 1e9
        values = state.position.tolist(), state.velocity.tolist()
        yield Message(number, stamp, arrival / 1e9, state.name, *values)
