"""Correlation matrices with gaps, against pandas and against one pair at a time."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import chalkwork as cw
from chalkwork import stats

every_method = pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])


def gappy(n, width, gaps, seed=0):
    """Every other column is tied, and the first two have the same gaps."""
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(n, width)) + rng.normal(size=(n, 1))
    cells[:, ::2] = cells[:, ::2].round()
    missing = rng.random(cells.shape) < gaps
    missing[:, 1] = missing[:, 0]
    return pd.DataFrame(np.where(missing, np.nan, cells)).add_prefix("c")


@every_method
@pytest.mark.parametrize(
    "shape", [(9, 8, 0.4), (15, 4, 0), (16, 4, 0), (256, 5, 0), (70, 50, 0.1), (70_000, 4, 0.02)]
)
def test_as_pandas(method, shape):
    frame = gappy(*shape)
    found = stats.correlation_matrix(frame, method)
    pd.testing.assert_frame_equal(found.matrix, frame.corr(method), atol=1e-12, rtol=0)
    present = frame.notna().astype(int)
    pd.testing.assert_frame_equal(found.counts, present.T @ present)
    assert (found.n_used, found.n_dropped) == (used := (present.sum(axis=1) > 1).sum(), len(frame) - used)


@every_method
@pytest.mark.parametrize("n", [10, 30, 80])
def test_each_cell_is_its_pairs_own_answer(method, n):
    frame = gappy(n, 5, 0.1)
    found = stats.correlation_matrix(frame, method, confidence=0.9)
    for x, y in combinations(frame, 2):
        one = stats.correlation(frame[x], frame[y], method, confidence=0.9)
        cells = [part.loc[y, x] for part in (found.matrix, found.p_values, found.low, found.high)]
        assert_allclose(cells, [one.value, one.p_value, one.effect.low, one.effect.high], atol=1e-12)
    assert found.pairs["value"].abs().is_monotonic_decreasing
    assert_allclose(found.pairs["p_bonferroni"], np.minimum(10 * found.pairs["p_value"], 1))


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_the_interpreter_gives_what_the_compiler_does(method, monkeypatch):
    """As plain Python, a loop that reads past an array's end fails where the compiled one would not."""
    for frame in gappy(300, 4, 0.1), gappy(17, 4, 0.05).assign(empty=np.nan, flat=1.0):
        answers = []
        for most in -1, math.inf:
            monkeypatch.setattr("chalkwork.stats.association.loops._MOST_INTERPRETED", most)
            answers.append(stats.correlation_matrix(frame, method).matrix)
        assert_array_equal(*answers)


@every_method
def test_columns_with_nothing_to_correlate(method):
    frame = gappy(12, 2, 0).assign(flat=0.1, empty=np.nan, lone=[1] + [None] * 11, step=[0.3] * 3 + [7] * 9)
    frame["early"] = [1, 2, 4] + [None] * 9
    found = stats.correlation_matrix(frame, method)
    assert found.matrix[["flat", "empty", "lone"]].isna().all(axis=None)
    assert np.isnan(found.matrix.loc["step", "early"]) and np.isnan(found.p_values.loc["step", "early"])
    assert "step × early" in str(stats.correlation_matrix(frame[["step", "early"]], method).summary())
    assert stats.correlation_matrix(frame[:1], method).matrix.isna().all(axis=None)


@pytest.mark.parametrize(
    "move", [lambda x: x * 1e200, lambda x: x * 1e-200, lambda x: x * 1e-158, lambda x: x + 2**30]
)
def test_units_and_origin(move):
    frame = (gappy(200, 4, 0.1) * 64).round() / 64
    assert_allclose(stats.correlation_matrix(move(frame)).matrix, frame.corr(), atol=1e-12)


def test_a_pair_whose_rows_lie_far_from_the_rest():
    frame = gappy(200, 2, 0)
    expected = frame[150:].corr().iloc[0, 1]
    frame.iloc[:150] = [1e12, np.nan]
    assert stats.correlation_matrix(frame).matrix.iloc[0, 1] == pytest.approx(expected, rel=1e-12)


@every_method
def test_any_kind_of_table(method):
    frame = gappy(30, 3, 0.1).astype(np.float32)
    expected = frame.astype(float).corr(method)
    for table in (
        frame,
        frame.to_numpy(),
        frame.astype("Float64"),
        frame.to_dict("list"),
        pl.DataFrame(frame.to_dict("list")),
    ):
        assert_allclose(stats.correlation_matrix(table, method).matrix, expected)


def test_a_category_of_numbers_keeps_its_order():
    frame = pd.DataFrame(
        {"a": pd.Categorical([1, 2, 3, 1, 2], [3, 2, 1], ordered=True), "b": [2, 3, 7, 1, 5]}
    )
    expected = frame.assign(a=frame.a.cat.codes).corr("spearman")
    assert_allclose(stats.correlation_matrix(frame, "spearman").matrix, expected)


def test_the_working_shows_no_numbers_that_came_later():
    cells = gappy(20, 2, 0).to_numpy(copy=True)
    found = stats.correlation_matrix(cells)
    assert "working of the strongest pair" in str(found.explain())
    cells[0] = 12345
    assert "12345" not in str(found.explain())


def test_the_bits_do_not_depend_on_the_threads():
    frame, answers = gappy(30_000, 9, 0.02), []
    for threads in 1, 3, None:
        cw.set_threads(threads)
        answers.append(stats.correlation_matrix(frame, "spearman").matrix)
    assert_array_equal(answers[0], answers[1])
