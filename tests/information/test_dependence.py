import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import integrate, stats
from sklearn.metrics import mutual_info_score

import chalkwork as cw
from chalkwork.information import conditional_entropy, entropy, joint_entropy, mutual_information

# Cover and Thomas's example, in 32nds, with a row for each X.
TABLE = np.array([[4, 2, 2, 8], [2, 4, 2, 0], [1, 1, 2, 0], [1, 1, 2, 0]])
X, Y = np.divmod(np.arange(16).repeat(TABLE.ravel()), 4)


@pytest.mark.parametrize(
    "given",
    [
        [TABLE],
        [TABLE / 32],
        ["4 2 2 8; 2 4 2 0; 1 1 2 0; 1 1 2 0"],
        [[[f"{cell}/32" for cell in row] for row in TABLE]],
        [pd.crosstab(X, Y)],
        [{key: cell for key, cell in np.ndenumerate(TABLE) if cell}],
        [{x: dict(enumerate(row)) for x, row in enumerate(TABLE)}],
        [X, Y],
        [np.int8(X * 80 - 120), Y * 10**12],
        [[*np.array(list("abcd"))[X], None, "e"], [*Y, 9, np.nan]],
        [pd.Series(X, dtype="category"), pl.Series(Y / 4)],
    ],
)
def test_one_table_in_every_form(given):
    found = [measure(*given) for measure in (joint_entropy, conditional_entropy, mutual_information)]
    assert [result.value for result in found] == [27 / 8, 11 / 8, 3 / 8]
    assert [result.explain().check() for result in found] == [4, 4, 4]


@pytest.mark.parametrize(("levels", "n"), [(2, 4), (5, 200), (50, 1000), (300, 5000)])
def test_labels_against_scikit_learn(levels, n):
    x, y = np.random.default_rng(n).integers(0, levels, (2, n))
    assert mutual_information(x, y, "e").value == approx(mutual_info_score(x, y), abs=1e-12)


def correlated(rho, n=4000):
    x, noise = np.random.default_rng(0).normal(size=(2, n))
    return x, rho * x + math.sqrt(1 - rho**2) * noise


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
@pytest.mark.parametrize("decimals", [(12, 12), (2, 2), (1, 12), (1, 1)])
def test_measurements_against_the_normal_formula(rho, decimals):
    x, y = (column.round(places) for column, places in zip(correlated(rho), decimals, strict=True))
    found = mutual_information(x, y, "e")
    assert found.read == ("measurements",) * 2
    assert found.value == approx(-math.log(1 - rho**2) / 2, abs=0.04)
    assert conditional_entropy(x, y, "e").value == approx(
        stats.norm(0, math.sqrt(1 - rho**2)).entropy(), abs=0.06
    )
    assert joint_entropy(x, y).value == approx(conditional_entropy(x, y).value + entropy(y).value)


def test_independent_columns_share_nothing_whatever_they_hold():
    rng = np.random.default_rng(0)
    for draw in (
        lambda: rng.random(2000),
        lambda: rng.standard_cauchy(2000),
        lambda: rng.normal(size=2000).clip(0),
        lambda: rng.integers(20_000, 90_000, 2000),
        lambda: rng.normal(170, 10, 2000).round(),
    ):
        assert mutual_information(draw(), draw()).value < 0.05
        assert mutual_information(rng.integers(0, 4, 2000), draw()).value < 0.05


@pytest.mark.parametrize("decimals", [12, 1])
def test_units_origin_order_and_names_do_not_matter(decimals):
    x, y = (column.round(decimals) for column in correlated(0.6, 400))
    labels, order = np.argsort(np.argsort(y)) // 100, np.random.default_rng(1).permutation(400)
    renamed = np.array(list("cadb"))[labels]
    for scale, shift in (1e-6, 0), (1e6, 0), (1, 1e9):
        moved = (x * scale + shift)[order]
        assert mutual_information(y[order], moved).value == approx(mutual_information(x, y).value, abs=1e-12)
        assert mutual_information(moved, renamed[order]).value == approx(
            mutual_information(labels, x).value, abs=1e-12
        )


@pytest.mark.parametrize("decimals", [12, 1])
def test_labels_and_measurements_against_integration(decimals):
    rng = np.random.default_rng(0)
    labels = rng.random(6000) < 0.3
    x = rng.normal(2 * labels).round(decimals)

    def term(x):
        density = 0.7 * stats.norm.pdf(x) + 0.3 * stats.norm.pdf(x, 2)
        return -density * math.log(density)

    expected = integrate.quad(term, -10, 12)[0] - stats.norm.entropy()
    assert mutual_information(labels, x, "e").value == approx(expected, abs=0.03)
    assert conditional_entropy(x, labels, "e").value == approx(stats.norm.entropy(), abs=0.04)
    assert conditional_entropy(x > 1, x).value == approx(0, abs=0.01)


def test_rare_labels():
    labels = ["a"] * 50 + ["b"] * 2 + ["c"] + ["d"] * 3 + ["e"] * 2
    found = mutual_information(labels, np.arange(58) + 0.5)
    assert 0.5 < found.value <= entropy(labels).value and "only once: 1." in str(found.explain())


@pytest.mark.parametrize(
    "given",
    [
        ([1, 2], [1, 2, 3]),
        ([1, np.nan], [np.nan, 2]),
        ([0.1, 0.2, 0.3], [0.4, 0.1, 0.9]),
        ([1, 2, 3],),
        ([[1, 2], [3]],),
        ("1 2; 3",),
        ([[0.5, 0.2], [0.1, 0.1]],),
        ([[1, -2], [3, 4]],),
        (np.ones((100, 2)),),
        ({"a": 1},),
        (pd.DataFrame({"a": [1, 2, 2], "b": [3, 4, 4]}),),  # Three pairs, or a table of counts.
        (pd.crosstab(X, Y, margins=True),),
    ],
)
def test_bad_input(given):
    with pytest.raises(cw.InputError):
        mutual_information(*given)


def test_pairs_in_a_frame_in_text_or_as_a_space():
    expected = approx(mutual_info_score(X, Y))
    for frame in pd.DataFrame, pl.DataFrame:
        assert mutual_information(frame({"a": X, "b": Y}), base="e").value == expected
        assert mutual_information(frame({"a": list("ppqq"), "b": list("uuvv")})).value == 1
        assert mutual_information(frame({"a": [1, 1], "b": [1, 1]}), read="counts").value == 0
    assert mutual_information(cw.probability.joint(TABLE), base="e").value == expected
    assert mutual_information("0 0 1 1", "0 1 0 1").value == 0
