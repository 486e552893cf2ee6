import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.special import softmax

from diayn_serving import InvalidInputError, NamedState, NotFoundError
from diayn_serving.graph import open_graph
from diayn_serving.inference.answers import posterior
from diayn_serving.inference.resampling import Resampler

JOINTS = ["bthigh", "bshin", "bfoot", "fthigh", "fshin", "ffoot"]
POSITIONS, SPEEDS = ([f"{joint}.{kind}" for joint in JOINTS] for kind in ("pos", "vel"))
BASE = ["rootz.pos", "rooty.pos", "rootx.vel", "rootz.vel", "rooty.vel"]


@pytest.mark.parametrize("length", [1, 2, 2048, 2049, 4097])
def test_the_answer_is_the_argmax_of_the_summed_log_q(cheetah, length):
    rows = np.random.default_rng(length).normal(size=(length, 17)).astype(np.float32)
    graph = open_graph((cheetah.bundle.path / "discriminator.onnx").read_bytes())
    log_q = graph.run(["log_probs"], {"obs": rows})[0].astype(float)
    view = cheetah.bundle.manifest.views[0]
    weights = softmax(log_q.mean(0) * view.evidence_scale * length**view.evidence_power)

    answer = cheetah.infer(rows)
    assert answer.skill == log_q.sum(0).argmax()
    assert answer.probabilities == pytest.approx(weights, abs=1e-4)


def test_twice_the_evidence_squares_the_odds():
    assert posterior(np.log([0.75, 0.25]), 2.0) == pytest.approx([0.9, 0.1])


def test_foreign_motion_is_unknown(cheetah, fastest, gym_rollout):
    rng = np.random.default_rng(0)
    own, _ = gym_rollout(lambda row: cheetah.act(row, fastest.id))
    flailing, _ = gym_rollout(lambda _: rng.uniform(-1, 1, 6))
    assert cheetah.infer(own).known
    assert not cheetah.infer(flailing).known
    assert not cheetah.infer(rng.permuted(own, axis=0)).known
    assert not cheetah.infer(own[:1]).known


@pytest.fixture(scope="module")
def table(cheetah, motion):
    return pd.DataFrame(motion("forward"), columns=cheetah.info().observation_names)


@pytest.mark.parametrize(
    ("columns", "view"),
    [
        (SPEEDS + BASE + POSITIONS, "observation"),
        (SPEEDS + POSITIONS, "joints"),
        (BASE, "base"),
        (POSITIONS, "joint-positions"),
        (["rootx.vel"], "velocity"),
    ],
)
def test_the_columns_choose_the_view(skills, table, columns, view):
    answer = skills.infer(table[columns].rename(columns=str.upper).assign(battery=np.nan))
    assert (answer.name, answer.known, answer.view) == ("forward", True, view)
    assert answer == skills.infer(table, view=view)


def test_a_missing_joint_is_named_and_not_worked_around(skills, table):
    with pytest.raises(InvalidInputError, match=r"for 'bshin.vel'. It has 16 of the 17.*'base'"):
        skills.infer(table.rename(columns={"bshin.vel": "bshin.vel (deg/s)"}))
    assert skills.infer(table.drop(columns="bshin.vel"), view="base").name == "forward"
    with pytest.raises(InvalidInputError, match=r"lacks the joints of half-cheetah: bthigh, bshin"):
        skills.infer(table[BASE].assign(**{"wheel.pos": 0.0}))
    with pytest.raises(InvalidInputError, match=r"'bshin.vel' 2 times"):
        skills.infer(table.assign(BSHIN_velocity=0.0))
    with pytest.raises(NotFoundError, match="joints, base"):
        skills.infer(table, view="eyes")


def test_odometry_gives_the_columns_that_a_view_needs(ant, gym_rollout):
    options = {"name": "Ant-v5", "include_cfrc_ext_in_observation": False}
    rows, _ = gym_rollout(lambda row: ant.act(row, "left"), 60, **options)
    table = pd.DataFrame(rows, columns=ant.info().observation_names).filter(like="base.")
    turn = Rotation.from_quat(table.filter(like="quat").to_numpy(), scalar_first=True)
    world = table.filter(like="world_vel")
    local = turn.inv().apply(world.to_numpy(copy=True))
    odometry = table.drop(columns=world.columns)
    odometry[["base.vel.x", "base.vel.y", "base.vel.z"]] = local
    assert ant.infer(odometry).view == "base"
    assert ant.infer(odometry).probabilities == pytest.approx(ant.infer(table).probabilities, 1e-3)


def test_a_long_recording_is_cut_where_the_skill_changes(skills, motion):
    rows = motion("forward", "backward-slow", "forward-slow")
    noise = np.random.default_rng(0).permuted(rows[:100], axis=0)
    segments = skills.infer(np.tile(np.vstack([rows, noise]), (6, 1))).segments
    assert [s.name if s.known else None for s in segments] == 6 * [
        "forward",
        "backward-slow",
        "forward-slow",
        None,
    ]
    assert [s.start_s for s in segments] == pytest.approx(5 * np.arange(24), abs=1)
    assert [s.end_s for s in segments] == [*(s.start_s for s in segments[1:]), 119.95]


def test_a_change_of_skill_is_followed_within_a_second(skills, cheetah, motion):
    names = cheetah.bundle.robot.joint_names
    with skills.watch() as watch:
        answers = [
            watch.add(NamedState(names, [0, *row[:8]], row[8:], 7 + step / 20))
            for step, row in enumerate(motion("forward-slow", "backward-slow"))
        ]
    assert not answers[0].known
    assert {(a.name, a.known) for a in answers[30:100]} == {("forward-slow", True)}
    assert {(a.name, a.known) for a in answers[120:]} == {("backward-slow", True)}
    assert answers[-1].probabilities[answers[-1].skill] > 0.5


@given(st.lists(st.integers(1, 199), max_size=6, unique=True))
def test_watching_does_not_depend_on_how_the_rows_are_parted(cheetah, motion, cuts):
    rows, watch = motion("forward", "backward"), cheetah.watch()
    for end, part in zip([*sorted(cuts), 200], np.split(rows, sorted(cuts)), strict=True):
        answer, whole = watch.add(part), cheetah.watch().add(rows[:end])
        assert (answer.skill, answer.known) == (whole.skill, whole.known)
        assert answer.probabilities == pytest.approx(whole.probabilities, abs=1e-4)


@given(st.sampled_from([7, 16, 30, 100, 333]), st.integers(5, 400))
def test_resampling_gives_the_signal_at_each_tick(rate_hz, size):
    times = np.arange(3 * rate_hz + 1) / rate_hz
    resample, rows = Resampler(0.05, ""), times.astype(np.float32)[:, None]
    parts = [
        resample(rows[at : at + size], 1.8e9 + times[at : at + size], at)
        for at in range(0, len(times), size)
    ]
    values, ticks = (np.concatenate(part) for part in zip(*parts, strict=True))
    assert values[:, 0] == pytest.approx(np.arange(61) / 20, abs=1e-4)
    assert ticks == pytest.approx(np.arange(61) / 20, abs=1e-4)


def test_jitter_blurs_nothing_and_a_pause_invents_nothing(skills, table):
    stamps = 0.0502 * np.arange(100) + np.random.default_rng(0).uniform(-0.008, 0.008, 100)
    stamps[60:] += 1e6
    answer = skills.infer(table, stamps_s=stamps)
    assert answer.probabilities == skills.infer(table).probabilities
    assert answer.segments[-1].end_s > 1e6


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (np.arange(100) % 50 / 20, "back in time at row 50"),
        (50.0 * np.arange(100), "50 s apart.*time_ms"),
        (np.arange(100) // 20, "repeats its times"),
        (np.full(100, np.nan), "no time in row 0"),
    ],
)
def test_times_that_make_no_sense_are_refused(skills, table, times, cause):
    with pytest.raises(InvalidInputError, match=cause):
        skills.infer(table.assign(time=times))
