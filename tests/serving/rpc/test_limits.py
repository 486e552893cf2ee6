"""Callers who ask too much, say nothing, or vanish."""

import subprocess
import sys
import threading

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from diayn_serving import Client, DeadlineError, InvalidInputError, LimitError, NamedState
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc.wire import MAX_MESSAGE_BYTES, MAX_ROWS

MODEL, ROW = "builtin:half-cheetah", np.zeros(17)
HOLDER = """
import sys, diayn_serving
client = diayn_serving.Client(sys.argv[1])
goals = [client.execute(0, 5) for _ in range(2)]
print(flush=True)
input()
"""


def test_streams_at_the_limit_lock_out_nothing_else_and_go_with_their_client(serving, eventually):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        serving(MODEL, "--max-streams", "2") as process,
        Client(process.address) as client,
        grpc.insecure_channel(process.address) as channel,
    ):
        with subprocess.Popen([sys.executable, "-c", HOLDER, process.address], **pipes) as holder:
            holder.stdout.readline()
            with pytest.raises(LimitError, match="limit of 2 streams"):
                client.execute(0, 5)
            assert client.act(ROW, 0).shape == (6,)
            assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
            holder.kill()
        eventually(lambda: sum(event["event"] == "call" for event in process.events()) == 3)
        with client.execute(0, 5), client.execute(0, 5) as second:
            assert second.step(ROW).shape == (6,)


def test_an_idle_stream_is_ended_and_a_busy_one_is_not(serving, eventually):
    with (
        serving(MODEL, "--idle-s", "1") as process,
        Client(process.address) as client,
        client.execute(0, 10**6) as busy,
        client.execute(0, 5) as idle,
    ):
        eventually(lambda: busy.step(ROW).size and "DEADLINE" in str(process.events()))
        with pytest.raises(DeadlineError, match="idle for over 1 s"):
            idle.step(ROW)
        assert busy.step(ROW).shape == (6,)


def test_callers_who_never_send_their_trajectory_hold_up_no_one(server):
    never = threading.Event()
    with grpc.insecure_channel(server) as channel, Client(server) as client:
        method = channel.stream_unary("/diayn.v1.Skills/InferSkill")
        silent = [method.future(iter(never.wait, True)) for _ in range(2)]
        assert client.infer(np.zeros((500, 17))).name
        assert not any(call.done() for call in silent)
        never.set()


def test_a_client_that_does_not_read_holds_up_no_one(server):
    rows = pb.Matrix(columns=17, data=bytes(68))
    request = pb.WatchSkillRequest(motion=pb.Motion(rows=rows)).SerializeToString()
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 256)]
    with grpc.insecure_channel(server, options) as channel, Client(server) as client:
        deaf = channel.stream_stream("/diayn.v1.Skills/WatchSkill")(iter([request] * 2000))
        with client.execute(0, 200) as goal:
            assert len([goal.step(ROW) for _ in range(200)]) == 200
        assert not deaf.done()


def test_what_is_too_large_is_refused_by_name(server):
    with Client(server) as client:
        with pytest.raises(InvalidInputError, match="over 5,000,000 rows"):
            client.act(np.zeros((MAX_ROWS + 1, 1), np.float32), 0)
        with pytest.raises(InvalidInputError, match="over 5,000,000 rows"):
            client.infer(np.zeros((MAX_ROWS + 1, 1), np.float32), ["rootx.vel"])
        names = [f"joint-{number}" for number in range(20_000)]
        state = NamedState(names, np.zeros(len(names)), np.zeros(len(names)))
        with client.execute(0, 5) as goal, pytest.raises(InvalidInputError, match="65536 bytes"):
            goal.command(state)
    with grpc.insecure_channel(server) as channel, pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary("/diayn.v1.Skills/InferSkill")(bytes(MAX_MESSAGE_BYTES + 1))
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
