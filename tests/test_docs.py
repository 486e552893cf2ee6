import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from diayn_serving import Model, NamedState
from diayn_serving import cli as serving_cli
from diayn_training import cli as training_cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "forward-fast True"), ("docs/grpc.md", "backward velocity\nbackward \n")],
)
def test_the_python_examples_run(page, printed, server, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    exec(code.replace("127.0.0.1:50051", server), {})
    assert printed in capsys.readouterr().out


def test_every_link_leads_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text())
    ]
    local = [page.parent / link for page, link in links if "://" not in link]
    assert local
    assert [path for path in local if not path.exists()] == []


def test_every_command_in_the_docs_has_the_options_that_it_is_given():
    apps = {"diayn": serving_cli.app, "diayn-train": training_cli.app}
    text = "".join(re.findall(r"```sh\n(.*?)```", "".join(p.read_text() for p in PAGES), re.DOTALL))
    lines = re.findall(r"^(diayn|diayn-train) (\w+)((?:.|\n +)*)", text, re.MULTILINE)
    assert len(lines) > 20
    for name, command, rest in lines:
        known = {o for p in apps[name].commands[command].params for o in p.opts}
        assert set(re.findall(r"--[\w-]+", re.sub("#.*", "", rest))) <= known, (name, command)


def test_skills_for_a_place_are_made_as_the_docs_say_and_see_it(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    section = (ROOT / "docs/tasks.md").read_text().partition("## Skills for a place")[2]
    block = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].replace("\\\n", "")
    skills, meta = re.sub(r"--steps \d+", "--steps 1000", block).splitlines()
    for line in (f"{skills} --set discriminator_updates=10", meta):
        assert (done := command(*shlex.split(line))).returncode == 0, done.stderr
    model = Model("runs/hurdles/bundle")
    assert model.bundle.task("hurdles").recipe.settings["horizon_s"] == 2.5

    def command_at(x):
        state = NamedState(model.bundle.robot.joint_names, [x] + [0] * 8, np.zeros(9))
        return model.execute(1, 1).command(state)

    assert command_at(1.0) == pytest.approx(command_at(7.0))
    assert command_at(1.0) != pytest.approx(command_at(2.0))
