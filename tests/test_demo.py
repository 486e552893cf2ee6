import platform
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(
    platform.machine() != "x86_64" or sys.platform != "linux", reason="no ROS 2 wheels"
)
def test_the_demo_names_the_skill_that_it_ran(fastest):
    demo = Path(__file__).parents[1] / "examples/demo.py"
    isolated = [sys.executable, "-m", "diayn_ros.isolation", sys.executable]
    # The output ends only when every process that holds it has.
    done = subprocess.run(
        [*isolated, demo, "--bundle", "builtin:half-cheetah"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert "Using builtin:half-cheetah" in done.stdout
    assert f"{fastest.name} ran 300 steps" in done.stdout
    assert f"that motion was {fastest.name}, " in done.stdout
