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
    assert read_trajectory(tmp_path / name).tolist() == ROWS.tolist()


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
        ("a.pkl", lambda file: pickle.dump(ROWS, file), r"give \.npy or \.npz"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, name, save, cause):
    with (tmp_path / name).open("wb") as file:
        save(file)
    with pytest.raises(InvalidInputError, match=cause):
        read_trajectory(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([np.save, np.savez, np.savez_compressed]), st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_refused(tmp_path, save, share):
    save(buffer := io.BytesIO(), ROWS)
    (tmp_path / "cut.npz").write_bytes(buffer.getvalue()[: int(share * buffer.tell())])
    with pytest.raises(InvalidInputError, match=r"cut\.npz"):
        read_trajectory(tmp_path / "cut.npz")
