import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import chalkwork as cw
from chalkwork.engine.sequence_parts import by_sequences, sequence_parts

LENGTHS = np.array([7, 1, 30, 2, 12, 8])
NAMES = np.repeat(list("fedcba"), LENGTHS)
FRAME = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60), "who": NAMES})
GIVEN = np.arange(60.0)
CHUNKS = (5, 0, 10, 3, 42)


def running_totals(rows):
    values = np.asarray(rows.X, float).reshape(-1) + (0 if rows.y is None else np.asarray(rows.y, float))
    return np.concatenate([piece.cumsum() for piece in np.split(values, np.cumsum(rows.lengths)[:-1])])


def uneven(frame):
    ends = np.cumsum(CHUNKS)
    return dd.from_map(lambda end, size: frame.iloc[end - size : end], ends, CHUNKS, meta=frame.iloc[:0])


def pieces(values):
    return np.split(np.asarray(values), LENGTHS.cumsum()[:-1])


@pytest.mark.parametrize("with_y", [False, True])
def test_no_form_of_data_splits_a_sequence(with_y, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 9)
    np.save(tmp_path / "x.npy", FRAME[["x"]])
    mixed, y = FRAME.sample(frac=1, random_state=0), GIVEN if with_y else None
    bags = [
        db.from_sequence(pieces(values), npartitions=count) for values, count in [(FRAME.x, 4), (GIVEN, 2)]
    ]
    for frame, X, given, marks in [
        (FRAME, np.load(tmp_path / "x.npy", mmap_mode="r"), y, {"lengths": LENGTHS}),
        (FRAME, da.from_array(FRAME.x.to_numpy(), chunks=(CHUNKS,)), y, {"lengths": LENGTHS}),
        (FRAME, uneven(FRAME[["x"]]), y, {"lengths": LENGTHS}),
        (FRAME, bags[0], bags[1] if with_y else None, {}),
        (mixed, mixed, y, {"sequence": "who"}),
        (mixed, uneven(mixed), y, {"sequence": "who"}),
        (mixed, uneven(mixed), uneven(pd.Series(GIVEN)) if with_y else None, {"sequence": "who"}),
    ]:
        wanted = (frame.x + with_y * GIVEN).groupby(frame.who).cumsum().to_numpy()
        total = sequence_parts(X, given, **marks).sum(lambda rows: running_totals(rows).sum())
        assert total == pytest.approx(wanted.sum())
        found = by_sequences(running_totals, np.empty(0), X, given, **marks)
        assert isinstance(found, da.Array) == hasattr(X, "dask")
        assert np.asarray(found) == pytest.approx(wanted)


def test_a_row_with_no_sequence_is_named():
    frame = FRAME.assign(who=FRAME.who.where(GIVEN != 20))
    for X in frame, uneven(frame):
        with pytest.raises(cw.InputError, match="Row 21 of column “who” is empty"):
            sequence_parts(X, sequence="who").sum(len)
