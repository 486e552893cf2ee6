import io
import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diayn_serving import InvalidInputError
from diayn_serving.trajectories import read_trajectory

ROWS = np.arange(51.0).reshape(3, 17)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda file: np.save(file, ROWS)),
        ("A.NPY", lambda file: np.save(file, np.asfortranarray(ROWS.astype(">f4")))),
        ("a.npy", lambda file: np.save(file, ROWS.astype(int))),
        ("a.npz", lambda file: np.savez(file, ROWS)),
        ("a.npz", lambda file: np.savez_compressed(file, actions=ROWS[:, :6], Obs=ROWS)),
        ("a.npz", lambda file: np.savez(file, infos=np.array([{}]), observations=ROWS)),
    ],
)
def test_the_ways_of_saving_give_the_same_rows(tmp_path, name, save):
    with (tmp_path / name).open("wb") as file:
        save(file)
    ((rows, times),) = read_trajectory(tmp_path / name).chunks
    assert (rows.tolist(), times) == (ROWS.tolist(), None)


@pytest.mark.parametrize(
    ("name", "save", "cause"),
    [
        ("a.npy", lambda file: None, "Cannot read"),
        ("a.npy", lambda file: np.save(file, np.zeros((0, 17))), "empty"),
        ("a.npy", lambda file: np.save(file, np.array([{}])), "Python objects"),
        ("a.npz", lambda file: np.savez(file, obs=np.array([{}])), "Python objects"),
        ("a.npy", lambda file: pickle.dump(ROWS, file), "Python objects"),
        ("a.npz", lambda file: np.savez(file, left=ROWS, right=ROWS), "left, right"),
        ("a.npz", lambda file: np.savez(file, obs=ROWS, states=ROWS), "obs, states"),
        ("a.npz", lambda file: np.savez(file, obs=ROWS, time=[0, 1]), "3 rows, but 2 stamps"),
        ("a.npz", lambda file: np.savez(file, obs=ROWS, columns=["a"]), "1 column names"),
        ("a.npz", lambda file: np.savez(file, a_pos=[1], b_pos=[1, 2]), "of one length"),
        ("a.pkl", lambda file: pickle.dump(ROWS, file), r"give \.npy, \.npz"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, name, save, cause):
    with (tmp_path / name).open("wb") as file:
        save(file)
    with pytest.raises(InvalidInputError, match=cause):
        read_trajectory(tmp_path / name)


def test_names_and_times_may_be_saved_beside_the_rows(tmp_path, cheetah, motion):
    rows, names = motion("forward"), cheetah.info().observation_names
    doubled, times = np.repeat(rows, 2, axis=0)[:, ::-1], 25 * np.arange(200)
    columns = dict(zip(names[::-1], doubled.T, strict=True))
    dates = np.datetime64("2026-03-01") + times.astype("timedelta64[ms]")
    np.savez(tmp_path / "a.npz", obs=doubled, columns=names[::-1], time_ms=times)
    np.savez(tmp_path / "b.npz", time=dates, **columns)
    np.save(tmp_path / "c.npy", np.rec.fromarrays([times, *doubled.T], names=["t_ms", *columns]))
    for path in tmp_path.iterdir():
        answer = cheetah.infer(read_trajectory(path))
        assert answer.probabilities == pytest.approx(cheetah.infer(rows).probabilities)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([np.save, np.savez, np.savez_compressed]), st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_refused(tmp_path, save, share):
    save(buffer := io.BytesIO(), ROWS)
    (tmp_path / "cut.npz").write_bytes(buffer.getvalue()[: int(share * buffer.tell())])
    with pytest.raises(InvalidInputError, match=r"cut\.npz"):
        read_trajectory(tmp_path / "cut.npz")


def test_a_header_with_a_negative_shape_is_refused(tmp_path):
    np.save(buffer := io.BytesIO(), ROWS)
    (tmp_path / "bad.npy").write_bytes(buffer.getvalue().replace(b"(3, 17)", b"(3, -7)"))
    with pytest.raises(InvalidInputError, match=r"bad\.npy"):
        read_trajectory(tmp_path / "bad.npy")
