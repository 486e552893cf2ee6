"""Trajectories in ROS 2 bags, mcap or sqlite, with no ROS installed."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from diayn_serving.arrays import CHUNK_ROWS
from diayn_serving.errors import InvalidInputError
from diayn_serving.inference.resampling import LONGEST_GAP_S
from diayn_serving.merging import Merger, Stream, stream_of
from diayn_serving.recording import Chunk, Recording
from diayn_serving.ros_messages import IMU, JOINTS, ODOMETRY, read_columns, stamp_of

_KINDS = {
    "sensor_msgs/msg/JointState": JOINTS,
    "sensor_msgs/msg/Imu": IMU,
    "nav_msgs/msg/Odometry": ODOMETRY,
}
_SURVEYED = 10_000

_Message = tuple[str, tuple[str, ...], float, list[float]]


def read_bag(path: Path, topics: Sequence[str] = ()) -> Recording:
    """Its columns are those of the sensors that report steadily among its first messages."""
    path.stat()
    messages = _messages(path, topics)
    first = list(itertools.islice(messages, _SURVEYED))
    stamps: dict[Stream, list[float]] = defaultdict(list)
    for kind, columns, stamp_s, _ in first:
        stamps[stream_of(kind, columns)[0]].append(stamp_s)
    steady = [s for s, at in stamps.items() if at[-1] - at[0] < LONGEST_GAP_S * (len(at) - 1)]
    if not stamps:
        raise InvalidInputError(f"{path} has no messages with joint, IMU or odometry values.")
    merger = Merger(steady or stamps)
    chunks = _chunks(path, merger, itertools.chain(first, messages))
    return Recording(str(path), merger.columns, chunks)


def _chunks(path: Path, merger: Merger, messages: Iterator[_Message]) -> Iterator[Chunk]:
    total, final = 0, False
    while not final:
        batch = list(itertools.islice(messages, CHUNK_ROWS))
        for message in batch:
            merger.add(*message)
        rows, stamps = merger.take(final := not batch)
        total += len(rows)
        if len(rows):
            yield rows, stamps
    if not total:
        raise InvalidInputError(
            f"The topics of {path} have no stamps within {LONGEST_GAP_S} s of each other. "
            "Choose those that share a clock, with --topic."
        )


def _messages(path: Path, topics: Sequence[str]) -> Iterator[_Message]:
    # Imported here, since that takes longer than most files do.
    try:
        from rosbags.rosbag2 import Reader
        from rosbags.typesys import Stores, get_typestore
    except ModuleNotFoundError as error:
        raise InvalidInputError(
            f"Reading {path} as a ROS 2 bag needs rosbags. Install diayn-skills with its 'bags' "
            "extra."
        ) from error

    # These three types are the same in every ROS 2, so the bag's own definitions are not needed.
    types = get_typestore(Stores.ROS2_JAZZY)
    try:
        with Reader(path) as bag:
            for connection, logged_ns, data in bag.messages(_choose(path, bag.connections, topics)):
                message, kind = types.deserialize_cdr(data, connection.msgtype), connection.msgtype
                columns, values = read_columns(_KINDS[kind], message)
                if columns:
                    yield _KINDS[kind], columns, stamp_of(message) or 1e-9 * logged_ns, values
    except InvalidInputError:
        raise
    except Exception as error:  # rosbags passes on those of sqlite, struct and its codecs.
        raise InvalidInputError(
            f"Cannot read {path} as a ROS 2 bag: {error or type(error).__name__}. If its recording "
            "was cut short, try `ros2 bag reindex` or `mcap recover`."
        ) from error


def _choose(path: Path, connections: Sequence[Any], topics: Sequence[str]) -> list[Any]:
    usable = [c for c in connections if c.msgtype in _KINDS and c.msgcount]
    names = sorted({c.topic for c in usable})
    wanted = {f"/{topic.lstrip('/')}" for topic in topics}
    if not usable or wanted - {f"/{name.lstrip('/')}" for name in names}:
        raise InvalidInputError(
            f"{path} has these topics of JointState, Imu or Odometry: {', '.join(names) or 'none'}."
        )
    if wanted:
        return [c for c in usable if f"/{c.topic.lstrip('/')}" in wanted]
    for kind in _KINDS:
        if len(rivals := sorted({c.topic for c in usable if c.msgtype == kind})) > 1:
            raise InvalidInputError(
                f"{path} has several topics of {kind}: {', '.join(rivals)}. "
                "Give --topic for each topic to be read."
            )
    return usable
