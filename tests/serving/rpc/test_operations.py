"""What an operator relies on."""

import asyncio
import re
import signal
import urllib.request

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from prometheus_client.parser import text_string_to_metric_families

from diayn_serving import Client, DeviceError, Model, NotFoundError, UnavailableError
from diayn_serving.deployment.repository import deploy
from diayn_serving.rpc.batching import Batcher

ROW = np.zeros(17)
STATUS = health_pb2.HealthCheckResponse


@pytest.fixture(scope="module")
def two(serving):
    with serving("builtin:half-cheetah", "pogo=builtin:hopper", "--metrics", "0") as process:
        yield process


def scrape(process):
    address = next(event for event in process.events() if event["event"] == "serving")["metrics"]
    assert address.startswith("127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{address}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_health_and_reflection_are_the_standard_ones(two):
    with grpc.insecure_channel(two.address) as channel:
        for name in ("", "diayn.v1.Skills", "pogo"):
            request = health_pb2.HealthCheckRequest(service=name)
            assert health_pb2_grpc.HealthStub(channel).Check(request).status == STATUS.SERVING
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert {"diayn.v1.Skills", "grpc.health.v1.Health"} <= set(reflected.get_services())
        (service,) = reflected.FindFileContainingSymbol("diayn.v1.Skills").service
        assert "Execute" in [method.name for method in service.method]


def test_each_model_answers_to_its_name(two):
    with Client(two.address) as first, Client(two.address, model="pogo") as second:
        assert first.info().name == "half-cheetah"
        assert (second.info().name, second.info().model_names) == ("pogo", ("half-cheetah", "pogo"))
        row = np.ones(11)
        np.testing.assert_array_equal(second.act(row, 2), Model("builtin:hopper").act(row, 2))


def test_two_models_of_one_name_are_refused(refusal):
    assert "NAME=builtin:ant" in refusal("diayn", "serve", "builtin:ant", "builtin:ant")


def test_calls_are_counted_and_logged_by_model(two, eventually):
    with Client(two.address) as client, Client(two.address, model='"\nforged') as stranger:
        with client.execute(0, 3) as goal:
            goal.step(ROW)
            assert scrape(two)["diayn_open_streams", "Execute", "half-cheetah"] == 1
            goal.step(ROW), goal.step(ROW)
        with pytest.raises(NotFoundError):
            stranger.act(ROW, 0)
        version = client.info().version
    seen = scrape(two)
    assert seen["diayn_calls_total", "Execute", "OK", "half-cheetah"] == 1
    assert seen["diayn_answer_seconds_count", "Execute", "half-cheetah"] == 4
    assert seen["diayn_open_streams", "Execute", "half-cheetah"] == 0
    assert seen["diayn_calls_total", "Act", "NOT_FOUND", ""] == 1
    assert seen["diayn_model_info", "half-cheetah", version] == 1
    (event,) = eventually(lambda: [e for e in two.events() if e.get("code") == "NOT_FOUND"])
    assert (event["level"], event["call"]) == ("warning", "Act")
    assert "forged" in event["message"]


def test_sigterm_lets_a_goal_end_and_then_cuts_the_rest(serving):
    with (
        serving("builtin:half-cheetah", "--grace-s", "3") as process,
        Client(process.address) as client,
        grpc.insecure_channel(process.address) as channel,
        client.execute(0, 2) as short,
        client.execute(0, 10**6) as endless,
    ):
        statuses = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(statuses).status == STATUS.SERVING
        process.send_signal(signal.SIGTERM)
        assert next(statuses).status == STATUS.NOT_SERVING
        short.step(ROW), short.step(ROW)
        assert short.outcome is not None
        assert process.wait(30) == 0
        with pytest.raises(UnavailableError):
            endless.step(ROW)


def test_two_replicas_share_a_repository_and_a_clients_calls(serving, tmp_path, eventually):
    deploy("builtin:half-cheetah", tmp_path)
    with serving(tmp_path, "--metrics", "0") as one, serving(tmp_path, "--metrics", "0") as other:
        counted = "diayn_calls_total", "Act", "OK", "half-cheetah"
        with Client(f"ipv4:{one.address},{other.address}") as client:
            eventually(
                lambda: client.act(ROW, 0).size and counted in scrape(one).keys() & scrape(other)
            )
            version = deploy("builtin:cheetah-hurdles", tmp_path)
            served = "diayn_model_info", "half-cheetah", version
            eventually(lambda: served in scrape(one).keys() & scrape(other))
            one.terminate()
            one.wait(30)
            assert {client.info().version for _ in range(10)} == {version}


def test_a_batch_is_one_policy_call_and_gives_each_its_own_action(cheetah, monkeypatch):
    rows, sizes = np.random.default_rng(0).normal(size=(5, 17)).astype(np.float32), []
    wanted, policy = [cheetah.act(row, z) for z, row in enumerate(rows)], cheetah.bundle.policy
    monkeypatch.setattr(cheetah.bundle, "policy", lambda *a: sizes.append(len(a[0])) or policy(*a))

    async def ask():
        batcher = Batcher()
        return await asyncio.gather(
            *(batcher.act(cheetah.bundle, r, z) for z, r in enumerate(rows))
        )

    np.testing.assert_allclose(asyncio.run(ask()), wanted, atol=1e-5)
    assert sizes == [5]


def test_cuda_is_never_quietly_the_cpu(refusal):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this onnxruntime has CUDA")
    assert "CPU build" in refusal("diayn", "serve", "builtin:ant", "--device", "cuda")
    with pytest.raises(DeviceError, match=re.escape("give cpu or cuda")):
        Model("builtin:ant", "gpu")
