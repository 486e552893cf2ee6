"""Runs docs/guide.md. `ros2` is not on PyPI, so the test does what its lines say."""

import re
import shlex
import shutil
from pathlib import Path

import yaml
from diayn_skills.msg import Catalogue
from rclpy.qos import DurabilityPolicy, QoSProfile

from diayn_serving.bundle import Bundle, locate

ROOT = Path(__file__).parents[2]


def test_the_guide_works(robot, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests/models/arm.xml", tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide.md").read_text(), re.DOTALL)
    quick, versions = "--steps 150000 --set discriminator_updates=300", []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    catalogues = robot.listen_to(Catalogue, "diayn/catalogue", latched)

    def is_current():
        return catalogues and catalogues[-1].model_version == locate("models").name

    for line in "".join(blocks).replace("--minutes 2", quick).splitlines():
        match words := shlex.split(line):
            case ["ros2", "launch", "diayn_skills", file, *arguments]:
                # The first launch's simulator stays, in place of a real robot's drivers.
                for process in robot.processes[1:]:
                    process.terminate()
                    assert process.wait(30) == 0
                robot.until(lambda: not robot.action.server_is_ready())
                robot.launch_file(file, **dict(word.split(":=") for word in arguments))
            case ["ros2", "service", "call", "/diayn/preflight", "std_srvs/srv/Trigger"]:
                robot.preflight(lambda message: message == "Ready.")
            case ["ros2", "action", "send_goal", "/diayn/execute_skill", _, goal]:
                robot.listen(50)
                robot.until(is_current)
                result = robot.run(**yaml.safe_load(goal))
                assert (result.error_msg, result.steps_done) == ("", 50)
                versions.append(result.model_version)
            case _:
                done = command(*words)
                assert done.returncode == 0, done.stdout + done.stderr
    first, second = (Bundle(f"runs/{name}/bundle") for name in ("first", "second"))
    assert versions == [first.version] * 3 + [second.version]
    assert second.skill_names == first.skill_names
    assert Bundle("models").version == first.version != second.version
