import functools
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from rich.console import Console

from diayn_serving import Client, Model
from diayn_serving.bundle import locate
from diayn_serving.manifest import version_of

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MODELS = Path(__file__).parent / "models"
COMMANDS = Path(sys.executable).parent
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def cheetah():
    return Model("builtin:half-cheetah")


@pytest.fixture(scope="session")
def shared_data():
    path = Path(__file__).parents[2] / "shared/data"
    if not path.exists():
        pytest.skip("the recording is in ../shared, which is absent")
    return path


@pytest.fixture(scope="session")
def expert_file(shared_data):
    return shared_data / "half_cheetah_expert.npz"


@pytest.fixture(scope="session")
def command():
    """Runs an installed command to its end."""

    def run(name, *arguments):
        words = [COMMANDS / name, *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture(scope="session")
def refusal(command):
    """Runs a command that must fail with one line, and returns that line."""

    def run(name, *arguments):
        done = command(name, *arguments)
        assert done.returncode != 0
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        return line

    return run


@pytest.fixture(scope="session")
def start():
    """Starts an installed command, which the caller must end."""

    def run(name, *arguments, **options):
        return subprocess.Popen([COMMANDS / name, *map(str, arguments)], text=True, **options)

    return run


@pytest.fixture(scope="session")
def serving(start, tmp_path_factory):
    """A `with` block around `diayn serve`. Its process has an `address`, and its log's `events`."""

    @contextmanager
    def run(*arguments, **options):
        log, words = tmp_path_factory.mktemp("server") / "log", ("--listen", "127.0.0.1:0")
        with (
            log.open("w") as errors,
            start(
                "diayn",
                "serve",
                *words,
                *arguments,
                stdout=subprocess.PIPE,
                stderr=errors,
                **options,
            ) as process,
        ):
            try:
                line = process.stdout.readline()
                assert line, log.read_text()
                process.address = line.split()[-1]
                process.events = lambda: list(map(json.loads, log.read_text().split("\n")[:-1]))
                yield process
                process.terminate()
                assert process.wait(30) == 0, "the server must outlive every bad request"
                assert [e for e in process.events() if e["event"] == "failure"] == []
            finally:
                process.kill()

    return run


@pytest.fixture(scope="session")
def server(serving):
    """The address of `diayn serve builtin:half-cheetah`."""
    with serving("builtin:half-cheetah") as process:
        yield process.address


@pytest.fixture(scope="session")
def ant_server(serving):
    with serving("builtin:ant-waypoints") as process:
        yield process.address


@pytest.fixture(scope="session")
def eventually():
    """Waits for a condition, and gives its value."""

    def wait(condition):
        for _ in range(600):
            if value := condition():
                return value
            time.sleep(0.05)
        raise AssertionError("it never happened")

    return wait


@pytest.fixture(scope="session")
def ant():
    return Model("builtin:ant-waypoints")


@pytest.fixture(params=["local", "grpc"])
def skills(request, cheetah):
    """The cheetah, in this process and through a server, which must behave alike."""
    if request.param == "local":
        yield cheetah
    else:
        with Client(request.getfixturevalue("server")) as client:
            yield client


@pytest.fixture(scope="session")
def motion(cheetah, gym_rollout):
    """The observations of the cheetah in Gymnasium, running each of these skills for 5 s."""

    @functools.cache
    def run(*names):
        steps = itertools.count()

        def act(row):
            return cheetah.act(row, names[next(steps) // 100])

        return gym_rollout(act, 100 * len(names), seed=1)[0]

    return run


@pytest.fixture
def bundle_copy(tmp_path):
    return Path(shutil.copytree(locate("builtin:half-cheetah"), tmp_path / "bundle"))


@pytest.fixture(scope="session")
def reseal():
    """Changes a manifest as a faulty exporter would: with a version that matches."""

    def change(folder, edit):
        document = json.loads((folder / "manifest.json").read_text())
        edit(document)
        document["version"] = version_of(document)
        (folder / "manifest.json").write_text(json.dumps(document))

    return change


@pytest.fixture(scope="session")
def gym_rollout():
    """The observations of a policy in Gymnasium's own environment, and each step's info."""
    import gymnasium

    def run(act, steps=200, seed=0, name="HalfCheetah-v5", **options):
        observations, infos = [], []
        with gymnasium.make(name, max_episode_steps=steps, **options) as environment:
            observation, info = environment.reset(seed=seed)
            ended = False
            while not ended:
                observations.append(observation)
                infos.append(info)
                observation, _, fell, over, info = environment.step(act(observation))
                ended = fell or over
        return np.array(observations), [*infos, info]

    return run


@pytest.fixture(scope="session")
def fastest(cheetah):
    return max(cheetah.bundle.manifest.skills, key=lambda skill: abs(skill.displacement[0]))


@pytest.fixture(scope="session")
def robot_files(tmp_path_factory):
    """What `init` makes of the models in tests/models, by name."""
    from diayn_training.scaffold.writer import write_robot_file

    folder = tmp_path_factory.mktemp("robots")
    for model in MODELS.glob("*.xml"):
        write_robot_file(model, folder / f"{model.stem}.yaml")
    return {path.stem: path for path in folder.glob("*.yaml")}


def _train(folder, robot_file, steps, **changes):
    from diayn_training.plan import Budget, Plan, make_settings
    from diayn_training.run import Run
    from diayn_training.simulation.world import World

    chosen = make_settings({"discriminator_updates": 300, "replay": steps, **changes})
    plan = Plan(robot=robot_file.name, settings=chosen, budget=Budget(steps=steps))
    with closing(Run.create(folder, plan, World.load(str(robot_file)))) as run:
        run.learn(Console(quiet=True))
        run.export()
    return run


@pytest.fixture(scope="session")
def arm_run(tmp_path_factory, robot_files):
    """Long enough to learn."""
    return _train(tmp_path_factory.mktemp("arm"), robot_files["arm"], 150_000, skills=4)


@pytest.fixture(scope="session")
def quadruped_run(tmp_path_factory, robot_files):
    """Too short to learn: its skills hold the home pose."""
    return _train(tmp_path_factory.mktemp("quadruped"), robot_files["quadruped"], 2_000, skills=2)


@pytest.fixture(scope="session")
def quadruped_goto(tmp_path_factory, quadruped_run):
    """Its bundle with the task goto, which it has not learned either."""
    from diayn_training.meta.q_learning import MetaSettings
    from diayn_training.meta.run import MetaRun
    from diayn_training.plan import Budget

    folder, source = tmp_path_factory.mktemp("goto"), str(quadruped_run.folder / "bundle")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("diayn_training.tasks.builtin.Goto.limit_s", 1.0)
        with closing(MetaRun(folder, source, "goto", MetaSettings(), Budget(steps=1))) as run:
            run.export()
    return folder / "bundle"
