"""What only a raw gRPC caller, or a failing server, can bring about."""

import re
import signal
import subprocess
from pathlib import Path

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diayn_serving import Client, NotFoundError, ServiceError
from diayn_serving.rpc import diayn_pb2 as pb
from diayn_serving.rpc import wire

REFUSALS = {grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND}
GOAL = pb.ExecuteRequest(goal=pb.Goal(skill="0", steps=5))
STEP = pb.ExecuteRequest(observation=pb.Matrix(columns=17, data=bytes(68)))


@pytest.fixture(scope="module")
def channel(server):
    with grpc.insecure_channel(server) as opened:
        yield opened


@given(
    st.sampled_from(["Act", "InferSkill", "InferRecording", "Execute", "WatchSkill"]),
    st.binary(max_size=40),
)
def test_arbitrary_bytes_get_a_proper_status(channel, method, content):
    with pytest.raises(grpc.RpcError) as caught:
        list(channel.stream_stream(f"/diayn.v1.Skills/{method}")(iter([content]), timeout=10))
    assert caught.value.code() in REFUSALS


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([], "must be a goal"),
        ([STEP], "must be a goal"),
        ([GOAL, GOAL], "send a state or an observation"),
        ([pb.ExecuteRequest(goal=pb.Goal(skill="0"))], "steps is 0"),
        (
            [GOAL, pb.ExecuteRequest(observation=pb.Matrix(columns=17, data=bytes(67)))],
            "whole rows",
        ),
        ([GOAL, pb.ExecuteRequest(observation=pb.Matrix(data=bytes(68)))], "whole rows"),
        ([GOAL, pb.ExecuteRequest(observation=pb.Matrix(columns=17, data=bytes(136)))], "not 2"),
    ],
)
def test_a_stream_out_of_order_is_refused(channel, requests, cause):
    execute = channel.stream_stream("/diayn.v1.Skills/Execute", pb.ExecuteRequest.SerializeToString)
    with pytest.raises(grpc.RpcError) as caught:
        list(execute(iter(requests), timeout=10))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in caught.value.details()


def test_a_model_is_asked_for_by_name(server):
    with Client(server, model="half-cheetah") as client:
        assert client.info().name == "half-cheetah"
    with Client(server, model="ant") as client, pytest.raises(NotFoundError, match="half-cheetah"):
        client.info()


def test_a_trajectory_over_grpcs_default_limit_is_answered(server, channel, cheetah):
    rows = np.random.default_rng(0).normal(size=(100_000, 17))
    stamps, wanted = np.arange(len(rows)) / 30, cheetah.infer(rows)
    whole = pb.InferSkillRequest()
    wire.fill_matrix(whole.motion.rows, rows, "")
    answer = channel.unary_unary("/diayn.v1.Skills/InferSkill")(whole.SerializeToString())
    assert wire.decode_inference(pb.InferSkillResponse.FromString(answer)) == wanted
    with Client(server) as client:
        in_parts, timed = client.infer(rows), client.infer(rows, stamps_s=stamps)
    for got, local in ((in_parts, wanted), (timed, cheetah.infer(rows, stamps_s=stamps))):
        assert (got.skill, got.known, got.segments) == (local.skill, local.known, local.segments)
        assert got.probabilities == pytest.approx(local.probabilities)


def test_a_frozen_or_dead_server_is_an_error_and_not_a_hang(start):
    arguments = "serve", "builtin:half-cheetah", "--listen", "127.0.0.1:0"
    with start("diayn", *arguments, stdout=subprocess.PIPE) as process:
        try:
            client = Client(process.stdout.readline().split()[-1], timeout_s=2)
            with client.execute(0, 5) as goal:
                goal.step(np.zeros(17))
                process.send_signal(signal.SIGSTOP)
                with pytest.raises(ServiceError, match="did not answer within 2"):
                    goal.step(np.zeros(17))
        finally:
            process.kill()
    with client, pytest.raises(ServiceError, match="UNAVAILABLE"):
        client.info()


def test_a_second_server_on_the_port_exits(server, refusal):
    assert "in use" in refusal("diayn", "serve", "builtin:half-cheetah", "--listen", server)


def test_an_address_that_others_can_reach_must_be_asked_for_by_name(refusal):
    line = refusal("diayn", "serve", "builtin:half-cheetah", "--listen", "0.0.0.0:0")
    assert "--allow-insecure-remote" in line


def test_every_part_of_the_protocol_has_a_comment():
    text = (Path(__file__).parents[3] / "proto/diayn/v1/diayn.proto").read_text()
    lines = text.splitlines()
    parts = [
        i for i, line in enumerate(lines) if re.search(r"= \d+;|^\s*(rpc|message|enum) ", line)
    ]
    assert len(parts) > 50
    assert [lines[i] for i in parts if not lines[i - 1].strip().startswith("//")] == []
