"""The part of every_path.py that infers: from rows, and from each kind of file."""

import shutil
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from paths_serving import DIAYN, OPENING, opening, serving
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from timing import beside, command, medians_s, show

from diayn_serving import Client, Model, read_trajectory
from diayn_serving.arrays import CHUNK_ROWS, Floats
from diayn_serving.bundle import Bundle
from diayn_serving.graph import open_graph
from diayn_serving.manifest import View
from diayn_training.evaluation.rollouts import roll_out, switching_schedule
from diayn_training.simulation.world import World

TYPES, JOINTS = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/JointState"


def _write_bag(path: Path, bundle: Bundle, rows: Floats, storage: StoragePlugin) -> None:
    """`rows` have the driven joints' positions, and then their velocities."""
    kinds: Any = TYPES.types
    shutil.rmtree(path, ignore_errors=True)
    with Writer(path, version=9, storage_plugin=storage) as bag:
        topic = bag.add_connection("/joint_states", JOINTS, typestore=TYPES)
        for step, row in enumerate(rows.astype(float), 1):
            stamp_ns = round(1e9 * step * bundle.robot.period_s)
            stamp = kinds["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
            header, names = kinds["std_msgs/msg/Header"](stamp, ""), bundle.robot.actuator_names
            message = kinds[JOINTS](header, names, *np.split(row, 2), np.zeros(0))
            bag.write(topic, stamp_ns, TYPES.serialize_cdr(message, JOINTS))


def _read_bag(path: Path) -> None:
    with Reader(path) as bag:
        for _, _, data in bag.messages():
            TYPES.deserialize_cdr(data, JOINTS)


def _judging(bundle: Bundle, view: View, rows: Floats) -> Callable[[], object]:
    graph, starts = open_graph(bundle.read(view.file)), range(0, len(rows), CHUNK_ROWS)

    def judge() -> None:
        for start in starts:
            graph.run(None, {"obs": rows[start : start + CHUNK_ROWS]})

    return judge


def _infer(model: Model, path: Path) -> None:
    model.infer(read_trajectory(path))


def measure(options: Namespace) -> None:
    model, out, rng = Model(options.bundle), options.out, np.random.default_rng(0)
    bundle, views = model.bundle, {view.name: view for view in model.bundle.manifest.views}
    main, joints = views["observation"], views["joints"]
    schedule = switching_schedule(bundle.robot, len(bundle.skill_names), 1, 5.0, rng)[:, :16]
    motion = roll_out(World.of_bundle(bundle), bundle.policy, schedule, rng, main.columns).sensed
    rows = np.resize(motion.swapaxes(0, 1), (options.rows, len(main.columns)))
    legs = np.ascontiguousarray(rows[:, [main.columns.index(name) for name in joints.columns]])
    judge = _judging(bundle, main, rows)

    beside("`infer`, Python", partial(model.infer, rows), "onnxruntime", judge)
    with serving(options.bundle) as address, Client(address) as client:
        beside("`infer`, gRPC", partial(client.infer, rows), "onnxruntime", judge)
    np.save(out / "rows.npy", rows)
    call = command(DIAYN, "infer", out / "rows.npy", "--model", options.bundle)
    seconds, *floors_s = medians_s(call, opening(options.bundle), judge)
    show("`infer`, command line", seconds, f"{OPENING}, and onnxruntime", sum(floors_s))

    np.savez_compressed(out / "rows.npz", observations=rows)
    np.savetxt(out / "rows.csv", rows, "%.7g", ",", header=",".join(main.columns), comments="")
    _write_bag(out / "rows.mcap", bundle, legs, StoragePlugin.MCAP)
    _write_bag(out / "rows.db3", bundle, legs, StoragePlugin.SQLITE3)
    readers: dict[str, Callable[[Path], object]] = {
        "npy": np.load,
        "npz": lambda path: np.load(path)["observations"],
        "csv": partial(np.loadtxt, delimiter=",", skiprows=1),
        "mcap": _read_bag,
        "db3": _read_bag,
    }
    for kind, read in readers.items():
        path, bag = out / f"rows.{kind}", read is _read_bag
        bare = partial(read, path), _judging(bundle, joints, legs) if bag else judge
        seconds, *floors_s = medians_s(partial(_infer, model, path), *bare)
        tracemalloc.start()
        _infer(model, path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        floor = f"{'rosbags' if bag else 'numpy'}, and onnxruntime"
        show(f"`infer` on .{kind}, holding {peak / 1e6:.1f} MB", seconds, floor, sum(floors_s))
