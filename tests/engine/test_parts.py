import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import chalkwork as cw
from chalkwork.engine.parts import by_rows, row_parts, spaced_rows
from chalkwork.io.columns import as_column

X = np.random.default_rng(0).normal(size=(100, 3))
Y = np.arange(100.0)
UNEVEN = (40, 0, 1, *[5] * 11, 4)


def forms(cells, folder, monkeypatch):
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 50)
    np.save(folder / "x.npy", cells)
    array = da.from_array(cells, chunks=(UNEVEN, (2, 1)))
    return [
        cells,
        np.load(folder / "x.npy", mmap_mode="r"),
        array,
        dd.from_dask_array(array.rechunk({1: -1})),
    ]


def weighed(rows, factor):
    return factor * np.asarray(rows.y) @ np.asarray(rows.X)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_every_form_of_data_gives_the_same_sum(on_cluster, request, tmp_path, monkeypatch):
    if on_cluster:
        request.getfixturevalue("cluster")
    for data in forms(X, tmp_path, monkeypatch):
        for y in Y, da.from_array(Y, chunks=33), dd.from_pandas(pd.Series(Y), npartitions=3):
            parts = row_parts(data, y)
            assert parts.sum(weighed, 2) == pytest.approx(2 * Y @ X)
        assert sum(parts.map(weighed, 3).collect(np.negative)) == pytest.approx(-3 * Y @ X)
        few = spaced_rows(parts, 10)
        assert (np.asarray(few.y) // 10).tolist() == list(range(10))
        assert np.asarray(few.X).tolist() == X[np.asarray(few.y, int)].tolist()


def test_an_error_names_the_row_in_the_whole(tmp_path, monkeypatch):
    for data in forms(np.where(Y[:, None] == 57, np.inf, X), tmp_path, monkeypatch):
        with pytest.raises(cw.InputError, match="Row 58 of"):
            row_parts(data).map(lambda rows: as_column(np.asarray(rows.X)[:, 0], "x")).collect(len)
    with pytest.raises(cw.InputError, match="y has 99 entries, but X has 100"):
        row_parts(data, Y[1:])


@pytest.mark.parametrize("how", ["shuffle", "sort_values", "merge"])
def test_columns_of_a_shuffled_frame_stay_in_step(how):
    """With no cluster, Dask shuffles through files, in whatever order its threads finish."""
    table = pd.DataFrame({"x": np.arange(3000.0), "key": np.arange(3000) % 37})
    frame, keys = (dd.from_pandas(rows, npartitions=10) for rows in (table, table[["key"]][:37]))
    frame = frame.merge(keys, broadcast=False) if how == "merge" else getattr(frame, how)("key")
    parts = row_parts(frame[["x"]], frame["x"].rename("y"), 2 * frame["x"])
    assert parts.first(lambda rows: (list(rows.X), rows.y.name)) == (["x"], "y")
    assert parts.sum(lambda rows: rows.X["x"].to_numpy() @ (rows.y + rows.weights).to_numpy()) == 3 * (
        table["x"] @ table["x"]
    )
    with pytest.raises(cw.InputError, match="persist"):
        row_parts(frame[["x"]].to_dask_array(), frame["x"].to_dask_array())


def test_masks_outlive_a_new_cut():
    masked = da.ma.masked_greater(da.from_array(Y, chunks=33), 89)
    assert row_parts(da.from_array(X, chunks=50), masked).sum(lambda rows: np.ma.count_masked(rows.y)) == 10


def test_a_lazy_value_that_is_no_table_is_refused():
    for value in da.from_array(X).sum(), da.from_array(X).to_delayed()[0, 0]:
        with pytest.raises(cw.InputError, match="an array, a frame or a bag"):
            row_parts(value)


class Doubler:
    factor = 2

    def _check_fitted(self):
        pass

    @by_rows(lambda _model: np.empty((0, 3)))
    def predict(self, X):
        assert len(X) > 0 and type(X) in (np.ndarray, pd.DataFrame)
        return self.factor * np.asarray(X)


def test_answers_are_lazy_and_are_those_of_the_model_when_asked(tmp_path, monkeypatch):
    for data in forms(X, tmp_path, monkeypatch):
        model = Doubler()
        answer = model.predict(data)
        model.factor = 3
        assert isinstance(answer, da.Array) == hasattr(data, "dask")
        assert np.asarray(answer).tolist() == (2 * X).tolist()
    Doubler().predict(da.from_array(X).map_blocks(lambda _block: 1 / 0, meta=X[:0]))
