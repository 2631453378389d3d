import json
import math
import re
import statistics
from collections import Counter

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pytest import approx
from scipy import stats as peer

import chalkwork as cw
from chalkwork.stats import describe, missing
from chalkwork.stats.summaries import pieces

FIGURES = ("mean", "sd", "skewness", "kurtosis", "autocorrelation")


@pytest.mark.parametrize("name", ["NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4", "Michelso", "PiDigits"])
def test_every_certified_digit(name, shared_path):
    header, _mark, body = shared_path(f"nist/{name}.dat").read_text().rpartition("Data:")
    found = describe(np.array(body.rpartition("--")[2].split(), dtype=float))
    certified = [float(value) for value in re.findall(r"^Sample .*: *(\S+)", header, re.MULTILINE)]
    # NIST rounds to 15 digits.
    assert [found.mean, found.sd, found.autocorrelation] == approx(certified, rel=5e-15, abs=0)
    assert found.explain().check()


def test_decimals_with_many_leading_digits():
    found = describe([10000000.2] + [10000000.1, 10000000.3] * 500)
    assert (found.mean, found.sd, found.autocorrelation) == approx(
        (10000000.2, 0.1, -0.999), rel=1e-15, abs=0
    )


@pytest.mark.parametrize("n", [2, 5, 9, 70_001])
def test_against_numpy_and_scipy(n):
    x = np.random.default_rng(n).gamma(2, size=n)
    found, d = describe(x, [0, 0.07, 1]), x - x.mean()
    expected = x.mean(), x.std(ddof=1), peer.skew(x), peer.kurtosis(x), d[1:] @ d[:-1] / (d @ d)
    assert [getattr(found, name) for name in FIGURES] == approx(expected, rel=1e-10, abs=1e-13)
    assert list(found.quantiles.values()) == approx(np.quantile(x, list(found.quantiles)), rel=1e-14)
    assert found.modes == [] and found.explain().check() >= 8
    for unit in 1e-200, 1e200:
        scaled = describe(x * unit)
        assert (scaled.sd / unit, scaled.kurtosis) == approx((found.sd, found.kurtosis))


def test_gaps_modes_and_degenerate_columns():
    found = describe([1, 2, None, 2, 7, 7, 5])
    assert (found.n_used, found.n_dropped, found.mean, found.modes) == (6, 1, 4, [2, 7])
    assert found.autocorrelation == approx((6 - 6 + 9 + 3) / 36)  # No pair spans the gap.
    assert describe("1/2 0.25 75%").mean == 0.5
    table = describe({"one": [3, None], "same": [0.1, 0.1], "none": [None, None], "word": ["b", "b"]})
    assert (table["one"].mean, table["same"].sd, table["none"].n_used, table["word"].modes) == (
        3,
        0,
        0,
        ["b"],
    )
    assert math.isnan(table["one"].sd) and math.isnan(table["none"].mean) and table.report().html()


def test_a_rare_mode_is_found_or_said_to_be_uncounted():
    x = np.append(np.arange(50_000.0), [1234, 1234, 77])
    assert (describe(x).modes, describe(x).counts) == ([1234], {1234: 3, 77: 2})
    outside = describe(da.from_array(x, 30_000))
    assert outside.modes is None and "too rare" in str(outside.summary())
    with pytest.raises(cw.InputError, match="no rows"):
        describe({})


def test_reading_decimals_moves_the_sd_no_more_than_rounding_does():
    rng = np.random.default_rng(0)
    whole = 10**10 + rng.integers(0, 90, 40)
    for unit in 1, 10, 1000, 3, 7e5, 1024:
        x = whole / unit
        found = describe(x).sd
        assert found == approx(statistics.stdev(whole.tolist()) / unit, rel=0, abs=np.spacing(x[0]))
        for same_values in rng.permutation(x), da.from_array(x, ((1, 0, 39),)):
            assert describe(same_values).sd == approx(found, rel=1e-13)


def test_penguins():
    frame = cw.examples.load("penguins").assign(day=pd.date_range("2020", periods=344))
    found = describe(frame)
    assert (found.mean["body_mass_g"], found.sd["body_mass_g"]) == approx((4201.754386, 801.954536))
    assert found["species"].counts == Counter(frame.species) and not found["day"].is_numeric
    gaps = frame.isna().to_numpy(int)
    assert found.missing.n_complete == 333 and (found.missing.together == gaps.T @ gaps).all()
    for first, second, _both, phi in missing(frame).pairs():
        assert phi == approx(frame[first].isna().corr(frame[second].isna()))
    assert "go missing together:" in str(found.summary()) and json.dumps(found.to_dict(), allow_nan=False)
    assert found.report("zh").html().count("<figure>") == 2
    assert found.explain().markdown() and found["sex"].explain("zh").latex()


def awkward():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "wild": rng.standard_cauchy(3000) * 10.0 ** rng.integers(-40, 40, 3000),
            "tied": rng.poisson(1, 3000) - 1.0,
            "far": 1e7 + rng.integers(0, 50, 3000) / 10,
            "word": rng.choice(["a", "b", "c"], 3000),
        }
    ).mask(rng.random((3000, 4)) < 0.1)
    frame.iloc[:8, 1:] = np.nan
    return frame


def same(found, expected):
    for one, other in zip(found.descriptions.values(), expected.descriptions.values(), strict=True):
        for name in FIGURES:
            assert getattr(one, name) == approx(getattr(other, name), rel=1e-9, nan_ok=True)
        for name in "n_used", "n_dropped", "quantiles":
            assert getattr(one, name) == getattr(other, name)
        if one.modes is None:
            assert max(other.counts.values(), default=1) <= one.n_used / pieces.RAREST_MODE
        else:
            assert one.modes == other.modes and one.counts.items() <= other.counts.items()
    assert found.missing.to_dict() == expected.missing.to_dict()
    assert (found.missing._shares == expected.missing._shares).all()


def test_a_dask_frame_on_a_cluster(cluster):
    frame = awkward()
    parts = dd.from_map(lambda cut: frame.iloc[cut[0] : cut[1]], [(0, 7), (7, 7), (7, 2000), (2000, 3000)])
    same(describe(parts, [0.01]), describe(frame, [0.01]))
    assert describe(parts["far"]).median == frame.far.median()


def test_a_dask_array_and_a_mapped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "RAREST_MODE", 40)
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 2000)
    X = awkward().iloc[:, :3].to_numpy()
    np.save(tmp_path / "x.npy", X)
    for outside in da.from_array(X, ((1, 0, 2500, 499), 2)), np.load(tmp_path / "x.npy", mmap_mode="r"):
        same(describe(outside), describe(X))


@given(
    st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.0, -0.0, 1.0, 5e-324]), min_size=1, max_size=12)
)
def test_narrowing_finds_every_order_statistic(values):
    from chalkwork.engine.parts import Rows, Streamed

    x = np.array(values)
    parts = Streamed([Rows(x[at : at + 5]) for at in range(0, len(x), 5)]).map(pieces._pieces)
    (found,) = pieces.order_statistics(parts, [np.arange(len(x))], [(x.min(), x.max())])
    assert found.tolist() == sorted(values)
