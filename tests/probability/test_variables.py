import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork import probability as pr
from chalkwork.distributions import Exponential, Normal, Poisson, StudentT

CELLS = {("a", "p"): 1, ("a", "q"): 2, ("b", "p"): 3, ("b", "q"): 4}
ROWS = [key for key, count in CELLS.items() for _ in range(count)]
FRAME = pd.DataFrame([*ROWS, ("a", None)], columns=["u", "v"])
AXES = {"names": "u, v", "values": ["a b", ["p", "q"]]}


@pytest.mark.parametrize(
    "make",
    [
        lambda: pr.joint([[0.1, 0.2], [0.3, 0.4]], **AXES),
        lambda: pr.joint(np.array([[0.1, 0.2], [0.3, 0.4]]), **AXES),
        lambda: pr.joint("1/10 1/5; 0.3 40%", **AXES),
        lambda: pr.joint(CELLS, ["u", "v"]),
        lambda: pr.joint({"a": {"p": 1, "q": 2}, "b": {"q": 4, "p": 3}}, ["u", "v"]),
        lambda: pr.joint(pd.crosstab(FRAME.u, FRAME.v)),
        lambda: pr.joint(pl.DataFrame({"u": ["a", "b"], "p": [1, 3], "q": [2, 4]}), "u, v"),
        lambda: pr.tabulate(FRAME[::-1]),
        lambda: pr.tabulate(pl.DataFrame(FRAME.to_dict("list") | {"v": [*FRAME.v[:-1], None]})),
        lambda: pr.space(ROWS, names="u, v"),
    ],
)
def test_every_way_to_give_a_table(make):
    table = make()
    assert table.names == ["u", "v"] and table.explain().check() == 6
    assert table.probabilities == pytest.approx({key: count / 10 for key, count in CELLS.items()})
    assert pr.marginal(table, "v").probabilities == pytest.approx({"p": 0.4, "q": 0.6})
    assert pr.conditional(table, "v", "u").probabilities["b"] == pytest.approx({"p": 3 / 7, "q": 4 / 7})
    assert pr.conditional(table, "u", "v = p").probabilities == pytest.approx({"a": 1 / 4, "b": 3 / 4})


def test_the_working_of_a_table(worked):
    table = pr.tabulate(FRAME)
    assert "left out for a gap: 1" in worked(table, 6, page=True)
    assert worked(pr.conditional(table, "u", "v"), 2) and worked(pr.marginal(table, same="u = a"), 2)
    assert pr.conditional("x, y = 1, 2", "x + y", "x").probabilities[1] == {2: F(1, 2), 3: F(1, 2), 4: 0}


def test_the_sum_of_two_dice(worked):
    total = pr.random_variable(pr.space(x=range(1, 7), y="1..6"), "x + y")
    assert total.probabilities == {s: F(6 - abs(s - 7), 36) for s in range(2, 13)}
    assert (total.mean, total.variance, total.median, total.modes) == (7, F(35, 6), 7, [7])
    worked(total, 6, page=True)
    assert pr.random_variable("1..6").median == F(7, 2)
    assert pr.expectation("x, y = 1..6", "x", given="x + y = 10").value == 5
    assert pr.random_variable({"H": "1/3", "T": "2/3"}, {"H": 5, "T": -1}).mean == 1
    words = pr.random_variable("H, T, T")
    assert (words.modes, words.mean) == (["T"], None) and worked(words, page=True)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e9)])
@pytest.mark.parametrize("n", [40, 3000])
def test_summaries_of_data_in_any_units(scale, shift, n, worked):
    rng = np.random.default_rng(0)
    rows = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 2]], n)
    moved = np.vstack([rng.permutation(rows * scale + shift), [np.nan, 1]])
    found, column = pr.covariance(moved), pr.random_variable(moved[:, 0])
    assert_allclose(found.value, np.cov(rows.T, ddof=0)[0, 1] * scale**2, 1e-6)
    assert_allclose([found.correlation, math.cos(math.radians(found.angle))], np.corrcoef(rows.T)[0, 1], 1e-6)
    assert_allclose([column.mean, column.median], [np.nanmean(moved[:, 0]), np.nanmedian(moved[:, 0])], 1e-12)
    assert_allclose(column.sd, rows[:, 0].std() * scale, 1e-6)
    assert found.explain().check() == 7 and column.explain().check() == 6


@pytest.mark.parametrize("source", [Normal(0, 1), "-1, 0, 1"])
def test_x_and_its_square_are_uncorrelated_yet_dependent(source, worked):
    found = pr.covariance(source, "x", "x^2")
    assert (found.value, found.angle) == (0, 90) and "yet dependent" in worked(found, 7, page=True)


@pytest.mark.parametrize(
    ("source", "formula", "value"),
    [
        (Exponential(2), "x^3", 0.75),
        (Normal(1e9, 1), "(x - 1e9)^2", 1),
        (Normal(0, 1), "1 < x < 1.001", stats.norm.cdf(1.001) - stats.norm.cdf(1)),
        (Poisson(3), "2^x", math.exp(3)),
        ("geometric(1/6)", None, 6),
        ("binomial(4, 1/3)", "x^2", F(8, 3)),
    ],
)
def test_expectations_under_a_distribution(source, formula, value):
    found = pr.expectation(source, formula)
    assert found.value == pytest.approx(value, rel=1e-6) and found.explain().check()


def test_an_affine_map_against_the_space_that_it_maps(worked):
    space = pr.joint("1 2 0; 3 1 5")
    moments = [pr.expectation(space, x).value for x in "xy"]
    cov = [[pr.covariance(space, a, b).value for b in "xy"] for a in "xy"]
    found, rows = (
        pr.affine("1 1; 2 -1/3; 0 1", "0 1 2", mean=moments, cov=cov),
        ["x + y", "2x - y/3 + 1", "y + 2"],
    )
    assert list(found.mean) == [pr.expectation(space, row).value for row in rows]
    assert found.cov.tolist() == [[pr.covariance(space, a, b).value for b in rows] for a in rows]
    worked(found, 2, page=True)
    assert pr.affine(2, 1, mean=0.5, cov=3).cov.tolist() == [[12.0]]
    assert worked(pr.affine(np.eye(9), mean=np.ones(9), cov=np.eye(9)), 0)


def test_chebyshevs_sample_size(worked):
    size = pr.chebyshev_sample_size(0.75 * 0.25, 0.01, 0.9)
    assert (size.value, size.normal, size.markov) == (18750, 5073, 187500)
    assert "18750" in worked(size, 3, page=True)
    assert pr.chebyshev_sample_size(0.1 * 0.9, "1/100", "90%").value == 9000


def test_bounds_beside_the_tails(worked):
    markov, chebyshev = pr.markov_bound(Exponential(1), 3), pr.chebyshev_bound("-2: 1/8; 0: 3/4; 2: 1/8", 2)
    assert (markov.value, markov.exact) == (F(1, 3), pytest.approx(math.exp(-3)))
    assert chebyshev.value == chebyshev.exact == F(1, 4)  # The case that makes it tight.
    assert worked(markov, 2, page=True) and worked(chebyshev, 2, page=True)
    assert pr.chebyshev_bound(np.arange(1.0, 7), 2.5).exact == pytest.approx(1 / 3)
    assert pr.chebyshev_bound("binomial(10, 1/2)", 3).exact == F(112, 1024)
    assert pr.markov_bound("x, y = 1..6", "21/2", variable="x + y").exact == F(1, 12)
    alone = pr.chebyshev_bound(variance=9, distance=2)
    assert (alone.value, alone.exact) == (1, None) and "says nothing" in worked(alone, page=True)


@pytest.mark.parametrize(
    ("source", "mean", "sd"),
    [
        (Exponential(2), 0.5, 0.5),
        ("1..6", 3.5, (35 / 12) ** 0.5),
        (np.array([0, 0, 0, 4, np.nan]) + 1e9, 1e9 + 1, 3**0.5),
    ],
)
def test_the_limit_theorems(source, mean, sd, worked):
    running = pr.large_numbers(source, 400, runs=2000, rng=0)
    assert_allclose(running.means.std(axis=0), sd / np.sqrt(running.sizes), 0.1)
    assert abs(running.means[:, -1].mean() - mean) < 4 * sd / math.sqrt(400 * 2000)
    few, many = (pr.central_limit(source, n, runs=4000, rng=0) for n in (2, 600))
    assert few.distance > 0.08 > 0.035 > many.distance
    assert many.distance == pytest.approx(
        stats.kstest(many.means, stats.norm(mean, sd / 600**0.5).cdf).statistic, 1e-3
    )
    assert (many.means == pr.central_limit(source, 600, runs=4000, rng=0).means).all()
    assert worked(running, 2, page=True) and worked(few, page=True)


def test_the_limit_theorems_say_when_they_do_not_apply(worked):
    assert "does not apply" in worked(pr.large_numbers(StudentT(1), 100, rng=0), page=True)
    assert "does not apply" in worked(pr.central_limit(StudentT(2), runs=100, rng=0), 0, page=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pr.joint("0.1 0.2; 0.3 0.3"), "add up to 0.9"),
        (lambda: pr.joint("1 2; 3"), "equal length"),
        (lambda: pr.joint("1 -2; 3 4"), "from 0 to 1"),
        (lambda: pr.joint("1 2; 3 4", values=["a a", None]), "different values"),
        (lambda: pr.tabulate({"a": [1, 2], "b": [1]}), "equal length"),
        (lambda: pr.tabulate([np.nan]), "No row"),
        (lambda: pr.expectation("0..3", "1/x"), "at the outcome 0"),
        (lambda: pr.expectation("H, T"), "in words"),
        (lambda: pr.expectation("x, y = 1..6"), "which variable"),
        (lambda: pr.expectation(StudentT(1)), "may not exist"),
        (lambda: pr.expectation(Normal(0, 1), "1/x"), "may not exist"),
        (lambda: pr.expectation("uniform(0, 1)", "x^-2"), "may not exist"),
        (lambda: pr.expectation("uniform(0, 1)", "-1/|x - 1/2|^1.01"), "may not exist"),
        (lambda: pr.joint(pd.crosstab(FRAME.u, FRAME.v, margins=True)), "hold totals"),
        (lambda: pr.joint(5), "a matrix"),
        (lambda: pr.expectation("geometric(1/2)", "2^x"), "may not exist"),
        (lambda: pr.affine("1 1", mean="0 0", cov="1 2; 2 1"), "no covariance"),
        (lambda: pr.affine("1 1 1", mean="0 0", cov="1 0; 0 1"), "2 columns"),
        (lambda: pr.markov_bound(Normal(5, 1), 9), "never negative"),
        (lambda: pr.chebyshev_bound(StudentT(2), 1), "no finite variance"),
        (lambda: pr.chebyshev_sample_size(1, 0.1, 90), "under 1"),
        (lambda: pr.chebyshev_sample_size(1, 0, 0.9), "above 0"),
        (lambda: pr.central_limit([3, 3]), "constant"),
        (lambda: pr.central_limit("1..6", 10**6), "limit"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()
