import json
import multiprocessing
import queue
import random
import shutil
import subprocess
import time

import numpy as np
import pytest

from diayn_serving import BundleError, Client, DeploymentError, Model
from diayn_serving.bundle import Bundle, locate
from diayn_serving.deployment.live import LiveModel
from diayn_serving.deployment.pointer import read_history
from diayn_serving.deployment.repository import deploy, rollback

OLD, NEW = "builtin:half-cheetah", "builtin:cheetah-hurdles"


@pytest.fixture
def repository(tmp_path):
    deploy(OLD, tmp_path / "models")
    return tmp_path / "models"


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def test_deploy_inspect_and_rollback(command, refusal, repository):
    old, new = Bundle(OLD).version, Bundle(NEW).version
    assert "no version before" in refusal("diayn", "rollback", repository)
    printed = command("diayn", "deploy", NEW, repository).stdout
    assert "forward-fast" in printed
    assert printed.split()[-1] == new
    assert command("diayn", "deploy", NEW, repository).returncode == 0
    assert read_history(repository) == (old, new)
    assert command("diayn", "rollback", repository).stdout.split()[-1] == old
    shown = json.loads(command("diayn", "inspect", repository, "--json").stdout)
    assert shown["version"] == old
    assert [(v["version"], v["status"]) for v in shown["versions"]] == [
        (old, "current"),
        (new, "unused"),
    ]


def swap(document):
    first, second = document["skills"][4], document["skills"][12]
    first["features"], second["features"] = second["features"], first["features"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (swap, "forward does something else; backward does something else"),
        (lambda m: m["skills"][3].update(name="trot"), "no longer the name of skill 3"),
        (lambda m: m["skills"][8].update(fall_rate=1.0), "forward-fast now falls"),
        (lambda m: m["views"][1].update(name="legs"), "the view joints has gone"),
    ],
)
def test_a_change_of_meaning_must_be_forced(repository, bundle_copy, reseal, edit, cause):
    reseal(bundle_copy, edit)
    with pytest.raises(DeploymentError, match=cause):
        deploy(bundle_copy, repository)
    assert Bundle(repository).version == Bundle(OLD).version
    assert deploy(bundle_copy, repository, force=True) == Bundle(repository).version


def test_a_task_may_not_go(repository):
    deploy(NEW, repository)
    with pytest.raises(DeploymentError, match="the task hurdles has gone"):
        deploy(OLD, repository)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "puma"}, "name is puma"),
        ({"rate_hz": 50.0}, "rate is 50.0, not 20.0"),
        ({"command_mode": "position"}, "command mode is position"),
    ],
)
def test_another_robot_cannot_be_forced(repository, bundle_copy, reseal, change, cause):
    reseal(bundle_copy, lambda manifest: manifest["robot"].update(change))
    with pytest.raises(DeploymentError, match=cause):
        deploy(bundle_copy, repository, force=True)


def test_damage_is_refused_and_can_be_repaired(tmp_path, repository, bundle_copy):
    (bundle_copy / "model.mjz").write_bytes(b"")
    with pytest.raises(BundleError, match=r"model\.mjz"):
        deploy(bundle_copy, repository)
    with pytest.raises(DeploymentError, match="neither a repository nor an empty folder"):
        deploy(OLD, tmp_path)
    (locate(repository) / "policy.onnx").unlink()
    deploy(NEW, repository)
    with pytest.raises(BundleError, match=r"policy\.onnx"):
        rollback(repository)
    assert deploy(OLD, repository, force=True) == Bundle(repository).version


def test_a_bad_version_that_got_in_is_reported_while_the_old_one_serves(repository):
    news, old = queue.SimpleQueue(), Bundle(OLD).version
    live, ant = LiveModel(repository, news.put), Bundle("builtin:ant")
    shutil.copytree(ant.path, repository / "versions" / ant.version)
    for version, cause in ((ant.version, "another robot"), ("0" * 12, "Cannot read")):
        (repository / "next").write_text(json.dumps({"history": [old, version]}))
        (repository / "next").replace(repository / "current.json")
        assert cause in news.get(timeout=30)
        assert live.model.bundle.version == old
    (restarted := LiveModel(repository, print)).close()
    assert restarted.model.bundle.version == old
    rollback(repository)
    until(lambda: not live.problem)
    live.close()


def test_a_server_takes_up_a_deploy_and_a_stream_keeps_its_version(start, repository):
    arguments = "serve", repository, "--listen", "127.0.0.1:0"
    with start("diayn", *arguments, stdout=subprocess.PIPE) as process:
        try:
            with Client(process.stdout.readline().split()[-1]) as client, client.watch() as watch:
                old = watch.add(np.zeros(17)).version
                with client.execute(1, 5) as goal:
                    new = deploy(NEW, repository)
                    until(lambda: client.info().version == new)
                    assert goal.step(np.zeros(17)).shape == (6,)
                assert (goal.version, watch.add(np.zeros(17)).version) == (old, old)
                assert client.infer(np.zeros(17)).version == new != old
        finally:
            process.terminate()


def churn(repository, bundles, ready):
    ready.set()
    while True:
        deploy(random.choice(bundles), repository, force=True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_deploys_that_are_killed_two_at_a_time_leave_a_repository_that_opens(
    tmp_path, repository, reseal
):
    bundles = [shutil.copytree(locate(OLD), tmp_path / str(n)) for n in range(4)]
    for number, folder in enumerate(bundles):
        reseal(folder, lambda manifest, steps=number: manifest["recipe"].update(steps=steps))
    context, rng, seen = multiprocessing.get_context("fork"), random.Random(0), set()
    for _ in range(50):
        ready = context.Event()
        rivals = [context.Process(target=churn, args=(repository, bundles, ready)) for _ in "ab"]
        for process in rivals:
            process.start()
        ready.wait()
        for process in rivals:
            time.sleep(rng.uniform(0, 0.12))
            process.kill()
            process.join()
            assert process.exitcode == -9
        seen.add(current := Model(repository).bundle.version)
        # So that the next ones have something to copy.
        for folder in (repository / "versions").glob("[!.]*"):
            if folder.name != current:
                shutil.rmtree(folder)
    assert len(seen) > 1
