import json
import subprocess
import sys

import numpy as np
import pytest

MODEL = "builtin:half-cheetah"


def test_inspect_lists_observations_and_skills(command, cheetah):
    shown = json.loads(command("diayn", "inspect", MODEL, "--json").stdout)
    assert (shown["path"], shown["version"]) == (str(cheetah.bundle.path), cheetah.bundle.version)
    assert shown["observation_names"][:3] == ["rootz.pos", "rooty.pos", "bthigh.pos"]
    assert [(s["id"], s["name"]) for s in shown["skills"]] == [
        *enumerate(cheetah.info().skill_names)
    ]
    assert "forward-fast" in command("diayn", "inspect", MODEL).stdout


def test_the_expert_gets_a_skill_of_about_its_speed(
    command, server, cheetah, expert_file, gym_rollout
):
    remote = json.loads(command("diayn", "infer", expert_file, "--server", server, "--json").stdout)
    local = json.loads(command("diayn", "infer", expert_file, "--model", MODEL, "--json").stdout)
    assert remote == local
    assert set(remote) >= {"skill", "name", "known", "probabilities"}

    def speed(skill):
        _, infos = gym_rollout(lambda row: cheetah.act(row, skill))
        return (infos[-1]["x_position"] - infos[0]["x_position"]) / 10

    speeds = np.array([speed(skill) for skill in range(16)])
    nearest = np.abs(speeds - 4.4).argsort()[:3]
    print(f"{remote['name']}: {speeds[remote['skill']]:.2f} m/s. Nearest: {speeds[nearest]}")
    assert remote["skill"] in nearest
    assert speeds[remote["skill"]] == pytest.approx(4.4, rel=0.15)
    assert not remote["known"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.zeros((5, 11)), "11 values"),
        (np.full((5, 17), np.nan), "nan for 'rootz.pos' in row 0"),
        (np.zeros((0, 17)), "empty"),
    ],
)
def test_a_bad_trajectory_is_one_line(refusal, server, tmp_path, rows, cause):
    np.save(path := tmp_path / "walk.npy", rows)
    assert cause in refusal("diayn", "infer", path, "--model", MODEL)
    assert cause in refusal("diayn", "infer", path, "--server", server)


def test_infer_prints_the_view_and_the_segments(command, server, motion, cheetah, tmp_path):
    rows, names = motion("forward", "backward")[:, 2:8], cheetah.info().observation_names[2:8]
    np.savetxt(path := tmp_path / "walk.csv", rows, delimiter=",", header=",".join(names))
    printed = command("diayn", "infer", path, "--model", MODEL).stdout
    assert printed == command("diayn", "infer", path, "--server", server).stdout
    assert "by the view 'joint-positions'" in printed
    assert printed.split()[-2:] == ["9.95", "backward"]


def test_other_mistakes_are_one_line(refusal, bundle_copy):
    assert "No such file" in refusal("diayn", "infer", "absent.npy", "--model", MODEL)
    assert "--model" in refusal("diayn", "infer", "absent.npy")
    assert "HOST:PORT" in refusal("diayn", "serve", MODEL, "--listen", "50051")
    (bundle_copy / "policy.onnx").write_bytes(b"")
    assert "policy.onnx is truncated" in refusal("diayn", "inspect", bundle_copy)
    assert "policy.onnx is truncated" in refusal("diayn", "serve", bundle_copy)


def test_a_missing_extra_is_named():
    program = (
        "import sys; sys.modules['onnxruntime'] = None; from diayn_serving.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "inspect", MODEL], capture_output=True)
    assert done.returncode == 1
    assert b"'cpu' or 'gpu' extra" in done.stderr
