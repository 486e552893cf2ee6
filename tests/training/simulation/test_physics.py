import gymnasium
import numpy as np
import pytest

from diayn_serving.executor import RobotInterface
from diayn_training.simulation.world import World

PRESETS = [
    ("half-cheetah", "HalfCheetah-v5", {}),
    ("hopper", "Hopper-v5", {}),
    ("ant", "Ant-v5", {"include_cfrc_ext_in_observation": False}),
]


@pytest.mark.parametrize(("preset", "name", "options"), PRESETS)
def test_a_preset_is_gymnasiums_environment(preset, name, options):
    world, rng = World.load(preset), np.random.default_rng(0)
    interface, simulation = RobotInterface(world.robot), world.simulation(1, rng)
    environment = gymnasium.make(name, **options).unwrapped
    assert world.robot.period_s == pytest.approx(environment.dt)
    environment.reset(seed=0)
    errors, falls = [], 0
    for _ in range(400):
        simulation.batch.qpos[0], simulation.batch.qvel[0] = (
            environment.data.qpos,
            environment.data.qvel,
        )
        action = rng.uniform(-1, 1, environment.action_space.shape)
        expected, _, ended, _, _ = environment.step(action)
        simulation.advance(interface.command(action[None]))
        state = simulation.state()
        errors.append(np.abs(interface.observation(state)[0] - expected).max())
        if fell := simulation.endings(state).fell[0]:
            environment.reset()
        assert fell or not ended
        falls += ended
    # A packed model keeps six digits, and now and then a contact turns on one of them.
    assert np.quantile(errors, 0.98) < 1e-3
    assert falls > 0 or preset == "half-cheetah"


@pytest.mark.parametrize(("preset", "name", "options"), PRESETS)
def test_a_preset_starts_as_gymnasium_does(preset, name, options):
    world, environment = World.load(preset), gymnasium.make(name, **options)
    theirs = np.array([environment.reset(seed=seed)[0] for seed in range(1000)])
    ours = RobotInterface(world.robot).observation(
        world.simulation(1000, np.random.default_rng(0)).state()
    )
    assert ours.std(0) == pytest.approx(theirs.std(0), rel=0.12)
    assert (np.abs(ours.mean(0) - theirs.mean(0)) < 0.2 * theirs.std(0)).all()


def varied(robot_files, **only):
    """Sixteen quadrupeds from the same start, with one kind of randomization, after a second."""
    world = World.load(str(robot_files["quadruped"]))
    randomize = dict.fromkeys(type(world.file.randomize).model_fields, 0) | only
    start = world.file.start.model_copy(update={"joint_noise": 0, "velocity_noise": 0})
    changes = {"randomize": world.file.randomize.model_copy(update=randomize), "start": start}
    world = World(world.file.model_copy(update=changes), world.packed_model)
    simulation = world.simulation(16, np.random.default_rng(0))
    for step in range(50):
        simulation.advance(np.tile([0.7, -1.4], (16, 4)) + 0.3 * np.sin(step / 2))
    sensed = simulation.sense(simulation.state())
    return np.ptp(RobotInterface(world.robot).observation(sensed, np.zeros((16, 8))), axis=0).max()


def test_every_kind_of_randomization_has_an_effect(robot_files):
    defaults = World.load(str(robot_files["quadruped"])).file.randomize.model_dump()
    assert varied(robot_files) == 0
    assert [
        key for key, value in defaults.items() if varied(robot_files, **{key: value}) < 1e-3
    ] == []


def test_a_servo_keeps_to_its_effort_limit(robot_files):
    simulation = World.load(str(robot_files["quadruped"])).simulation(8, np.random.default_rng(0))
    forces = simulation.batch.actuator_force
    simulation.advance(np.full((8, 8), 50.0))
    assert np.abs(forces).max() == 20


def test_an_arm_that_hits_the_table_has_failed(robot_files):
    simulation = World.load(str(robot_files["arm"])).simulation(2, np.random.default_rng(0))
    failed = np.zeros(2, bool)
    for _ in range(50):
        simulation.advance(np.array([[1.0, 0, 0], [0, 1.5, 0]]))
        failed |= simulation.endings(simulation.state()).fell
    assert failed.tolist() == [False, True]
    assert simulation.state().tip_position[0] == pytest.approx([0.135, 0.21, 0.4], abs=0.02)


@pytest.mark.parametrize("costly", ["integrator", "cone"])
def test_draft_physics_is_the_cheap_options_and_can_be_taken_back(costly):
    def after(drafts, **options):
        world = World.load("half-cheetah")
        for option, value in options.items():
            setattr(world.model.opt, option, value)
        simulation = world.simulation(1, np.random.default_rng(0))
        for draft in drafts:
            simulation.use_draft_physics(draft)
        for _ in range(20):
            simulation.advance(np.full((1, 6), 30.0))
        return simulation.poses().tolist()

    # Runge-Kutta and elliptic cones are both 1. implicitfast is 3, and pyramidal cones are 0.
    own, cheap = {costly: 1}, {costly: 3 if costly == "integrator" else 0}
    assert after([True], **own) == after([], **cheap) != after([], **own)
    assert after([True, False], **own) == after([], **own)
