import shutil
from importlib.resources import files

import numpy as np
import pytest

from diayn_training.errors import RobotError
from diayn_training.export.views import view_columns
from diayn_training.scaffold.writer import write_robot_file
from diayn_training.simulation.model import open_model, pack_model
from diayn_training.simulation.world import World
from diayn_training.tasks.loading import load_task


@pytest.fixture
def model_text(pytestconfig):
    return (pytestconfig.rootpath / "tests/models/quadruped.xml").read_text()


@pytest.fixture
def edited(robot_files):
    """Loads the quadruped's robot file, with a change."""

    def load(old, new, encoding="utf-8"):
        text = robot_files["quadruped"].read_text()
        assert old in text
        path = robot_files["quadruped"].with_suffix(".edited")
        path.write_bytes(text.replace(old, new).encode(encoding))
        return World.load(str(path))

    return load


def test_a_legged_robot_gets_what_a_real_one_needs(robot_files):
    world = World.load(str(robot_files["quadruped"]))
    robot = world.robot
    assert (robot.base, robot.command_mode, robot.pd_loop, robot.rest) == (
        "free",
        "position",
        "driver",
        "home",
    )
    assert {column.frame for column in robot.observation} == {"base", "joint", "action"}
    assert not any(name.startswith("base.vel") for name in robot.observation_names)
    assert [actuator.home for actuator in robot.actuators] == [0.7, -1.4] * 4
    assert world.turns

    simulation = world.simulation(4, np.random.default_rng(0), randomized=False)
    for _ in range(100):
        simulation.advance(np.tile([0.7, -1.4], (4, 4)))
    assert not simulation.endings(simulation.state()).fell.any()
    assert simulation.state().position[:, 2] == pytest.approx(0.32 * np.cos(0.7) + 0.02, abs=0.04)


def test_an_arm_keeps_its_gains_and_moves_its_tool(robot_files):
    world = World.load(str(robot_files["arm"]))
    assert (world.file.tip, world.robot.base, world.robot.rest) == ("tool", "fixed", "hold")
    assert not world.file.physics.add_floor
    assert {(a.stiffness, a.damping, a.effort_limit) for a in world.robot.actuators} == {
        (80, 2, 10)
    }


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("walker2d_v5", "planar"),
        ("humanoid", "free"),
        ("ant", "free"),
        ("swimmer", "planar"),
        ("reacher", "fixed"),
    ],
)
def test_init_copes_with_other_peoples_models(tmp_path, name, base):
    model = files("gymnasium") / f"envs/mujoco/assets/{name}.xml"
    write_robot_file(model, tmp_path / "robot.yaml")
    world = World.load(str(tmp_path / "robot.yaml"))
    simulation = world.simulation(4, np.random.default_rng(0))
    simulation.advance(np.tile([actuator.home for actuator in world.robot.actuators], (4, 1)))
    assert world.robot.base == base
    assert not simulation.endings(simulation.state()).fell.any()


def test_init_says_what_it_guessed_and_keeps_an_existing_file(
    tmp_path, model_text, command, refusal
):
    (model := tmp_path / "dog.xml").write_text(model_text)
    said = command("diayn-train", "init", model, "--out", tmp_path / "robot.yaml").stdout
    assert "no floor" in said
    assert "keyframe 'home'" in said
    assert "exists" in refusal("diayn-train", "init", model, "--out", tmp_path / "robot.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("actuator>", "custom>", "MuJoCo cannot load"),
        ("<motor joint", "<!-- <motor joint", "MuJoCo cannot load"),
        (
            "<worldbody>",
            '<asset><mesh file="shell.stl"/></asset><worldbody><geom type="mesh" mesh="shell"/>',
            r"shell\.stl.*meshdir",
        ),
        (
            "<freejoint/>",
            '<freejoint/><body name="tail"><joint/><geom/></body>',
            "'tail' has no name.*name=",
        ),
        ('<motor joint="fl_knee"/>', '<motor joint="fl_hip"/>', "fl_hip.*one actuator"),
    ],
)
def test_a_bad_model_is_refused_with_the_remedy(tmp_path, model_text, old, new, cause):
    (tmp_path / "bad.xml").write_text(model_text.replace(old, new))
    with pytest.raises(RobotError, match=cause):
        write_robot_file(tmp_path / "bad.xml", tmp_path / "robot.yaml")
    assert not (tmp_path / "robot.yaml").exists()


def test_a_model_with_no_actuators_is_refused(tmp_path, model_text):
    (tmp_path / "limp.xml").write_text(model_text.partition("<actuator>")[0] + "</mujoco>")
    with pytest.raises(RobotError, match=r"no actuators.*Add an <actuator>"):
        write_robot_file(tmp_path / "limp.xml", tmp_path / "robot.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rate_hz:", "rate_hs:", "unknown key 'rate_hs'. Did you mean 'rate_hz'"),
        (
            "  friction:",
            "  frcition:",
            "randomize: unknown key 'frcition'. Did you mean 'friction'",
        ),
        ("rate_hz: 50.0", "rate_hz: 50.0\nrate_hz: 100", "'rate_hz' is given twice"),
        ("fl_hip:", "fl_hop:", "no joint 'fl_hop'. Did you mean 'fl_hip'"),
        ("base.yaw_rate", "base.yawrate", "features.*Did you mean 'base.yaw_rate'"),
        ("base.yaw_rate", "fl_hip.action", "only state"),
        (", '*.action'", "", "smoothing_s needs the last action"),
        ("rate_hz: 50.0", "rate_hz: 60", "whole number"),
        ("rate_hz: 50.0", "rate_hz: .nan", "rate_hz"),
        ("home: 0.7", "home: 40", "outside the range"),
        ("base: free", "base: fixed", "has a free joint"),
        ("base: free", "base: [free", "not valid YAML"),
        ("base: free", "base: !!python/name:os.system", "not valid YAML"),
        ("base.pos.z: [", "base.pos.z: [9, null]\n  base.pos.x: [", "starts outside"),
    ],
)
def test_a_mistake_in_a_robot_file_is_named(edited, old, new, cause):
    with pytest.raises(RobotError, match=cause):
        edited(old, new)


def test_a_choice_may_be_in_any_letter_case(edited):
    assert edited("implicitfast", "RK4").file.physics.integrator == "rk4"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_robot_file_saved_on_windows_is_the_same(edited, encoding):
    assert edited("\n", "\r\n", encoding).file == edited("\n", "\n").file


def test_any_named_state_can_be_the_features(edited):
    world = edited(
        "base.heading_vel.x, base.heading_vel.y, base.yaw_rate", "base.pos.z, '*_knee.pos'"
    )
    assert [column.name for column in world.features][:3] == [
        "base.pos.z",
        "fl_knee.pos",
        "fr_knee.pos",
    ]
    assert not world.travels


def test_a_bundle_needs_none_of_the_users_files(tmp_path, model_text):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/dog.xml").write_text(model_text)
    (tmp_path / "source/scene.xml").write_text('<mujoco><include file="dog.xml"/></mujoco>')
    write_robot_file(tmp_path / "source/scene.xml", tmp_path / "source/robot.yaml")
    world = World.load(str(tmp_path / "source/robot.yaml"))
    shutil.rmtree(tmp_path / "source")
    for name, content in world.files().items():
        (tmp_path / name).write_bytes(content)
    again = World.load(str(tmp_path / "robot.yaml"))
    assert (again.robot, again.files()) == (world.robot, world.files())


def test_skills_can_be_learned_among_a_tasks_scenery_and_see_it():
    flat, world = World.load("half-cheetah"), World.load("cheetah-among-hurdles")
    scenery = load_task("hurdles", world).scenery
    assert world.model.ngeom == flat.model.ngeom + 150 == world.with_scenery(scenery).model.ngeom
    assert world.robot.observation_names == ["rootx.pos", *flat.robot.observation_names]
    assert world.robot.observation[0].wrap == 3
    assert view_columns(world) == view_columns(flat)


def test_only_an_observed_column_can_be_wrapped(edited):
    with pytest.raises(RobotError, match=r"wrap: add base\.pos\.x to observation"):
        edited("features:", "wrap: {base.pos.x: 2}\nfeatures:")


@pytest.mark.parametrize("inertia", ["auto", "true"])
def test_a_shape_that_is_only_for_show_keeps_its_mass(tmp_path, inertia):
    (path := tmp_path / "model.xml").write_text(f"""
      <mujoco><compiler inertiafromgeom="{inertia}"/><worldbody><body><joint/>
        <geom size="0.1" mass="1"/><geom size="0.2" mass="2" contype="0" conaffinity="0"/>
      </body></worldbody></mujoco>""")
    model = open_model(pack_model(path)).compile()
    assert (model.ngeom, model.body_mass[1]) == (1, 3)
    assert model.body_inertia[1, 0] == pytest.approx(0.4 * (0.1**2 + 2 * 0.2**2))
