import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diayn_serving import InvalidInputError, read_trajectory


@pytest.fixture(scope="module")
def table(cheetah, motion):
    return pd.DataFrame(motion("forward"), columns=cheetah.info().observation_names)


def fast(table):
    """At 100 Hz."""
    return table.loc[table.index.repeat(5)].reset_index(drop=True)


def dated(table):
    return fast(table).set_index(pd.date_range("2026-03-01 23:59:58", periods=500, freq="10ms"))


def plain(table):
    return table.to_csv(index=False)


SAVES = {
    "plain": plain,
    "index": lambda t: t.to_csv(),
    "tabs": lambda t: t.to_csv(sep="\t"),
    "spaces": lambda t: t.to_string(index=False, float_format="{:.17g}".format),
    "decimal commas": lambda t: t.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(decimal=","),
    "all quoted": lambda t: t.to_csv(quoting=csv.QUOTE_ALL),
    "windows": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda t: "Run 3, hip velocity\nsaved;2026;3\n\n" + t.to_csv(sep=";", decimal=","),
    "units": lambda t: plain(t).replace("\n", "\n" + "rad," * 16 + "rad\n", 1),
    "empty rows": lambda t: plain(t).replace("\n", "\n\n" + "," * 16 + "\n"),
    "two files joined": lambda t: plain(t[:50]) + plain(t[50:]),
    "reordered": lambda t: plain(t.iloc[:, ::-1].rename(columns=str.upper)),
    "spelling": lambda t: plain(t.rename(columns=lambda n: n.replace(".pos", " Position (rad)"))),
    "notes": lambda t: plain(t.assign(note='left; "fast",\nthen 3', gaps=[np.nan, 1] * 50)),
    "no header": lambda t: t.to_csv(index=False, header=False),
    "no header, decimal commas": lambda t: t.to_csv(None, index=False, header=False, sep=";"),
    "numbered": lambda t: pd.DataFrame(t.to_numpy()).to_csv(),
    "seconds": lambda t: plain(fast(t).assign(Time=1.8e9 + np.arange(500) / 100)),
    "milliseconds": lambda t: plain(fast(t).assign(**{"time (ms)": 10 * np.arange(500)})),
    "dates": lambda t: dated(t).to_csv(),
    "durations": lambda t: plain(fast(t).assign(time=pd.to_timedelta(np.arange(500) * 10, "ms"))),
}


@pytest.mark.parametrize("way", SAVES)
def test_every_way_of_saving_gives_the_same_answer(tmp_path, cheetah, table, way):
    (path := tmp_path / "walk.CSV").write_bytes(SAVES[way](table).encode())
    answer, clean = cheetah.infer(read_trajectory(path)), cheetah.infer(table)
    assert answer.probabilities == pytest.approx(clean.probabilities, rel=1e-4, abs=0)
    assert (answer.view, answer.known) == ("observation", True)
    assert answer.segments[-1].end_s == pytest.approx(4.95, abs=1e-4)


def spoil(table, cell):
    spoiled = table.astype(object)
    spoiled.loc[70, "bshin.vel"] = cell
    return plain(spoiled)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda t: "", "no numbers"),
        (lambda t: plain(t[:0]), "no numbers"),
        (lambda t: spoil(t, "#DIV/0!"), "Line 72 .* '#DIV/0!' for 'bshin.vel'"),
        (lambda t: spoil(t, ""), "nan for 'bshin.vel' in row 70"),
        (lambda t: plain(t).replace(".", ",").replace(",pos", ".pos"), "Line 2 .* decimal commas"),
        (lambda t: plain(t)[:-100], "Line 101 .* 17 columns"),
        (lambda t: t.set_index(t.index / 100).to_csv(), "call it time"),
        (lambda t: plain(t.assign(time=0, sim_time=0)), "several time columns"),
        (lambda t: plain(t.set_axis(list("abcdefghijklmnopq"), axis=1)), "no column of numbers"),
        (lambda t: pd.DataFrame(t.to_numpy()[:, :11]).to_csv(), "no column of numbers"),
        (lambda t: "1," * 100_000, "a line of over"),
        (lambda t: plain(t).encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted_says_why(tmp_path, cheetah, table, save, cause):
    (path := tmp_path / "walk.csv").write_bytes(save(table).encode("latin-1"))
    with pytest.raises(InvalidInputError, match=cause):
        cheetah.infer(read_trajectory(path))


def test_a_long_file_is_read_in_chunks_and_whole(tmp_path, table):
    long = pd.concat([table] * 100).assign(note="a\nb")
    long.to_csv(path := tmp_path / "long.tsv", sep="\t", decimal=",")
    chunks = [rows for rows, _ in read_trajectory(path).chunks]
    assert len(chunks) > 2
    assert np.vstack(chunks).tolist() == long.drop(columns="note").to_numpy().tolist()


CELLS = st.sampled_from(["rootx.vel", "time", "1", "0,5", "", '"', "x", "nan", "1:2", "\n", "\r"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=6), st.sampled_from(",;\t "))
def test_any_text_gets_an_answer_or_a_refusal(tmp_path, cheetah, rows, separator):
    (path := tmp_path / "any.csv").write_text("\n".join(map(separator.join, rows)))
    try:
        outcome = cheetah.infer(read_trajectory(path)).view
    except InvalidInputError as error:
        outcome = str(error)
    assert outcome == "velocity" or "any.csv" in outcome
