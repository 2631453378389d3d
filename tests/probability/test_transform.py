import math
from fractions import Fraction as F

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork import probability as pr
from chalkwork.distributions import Beta, ChiSquared, Exponential, Gamma, MultivariateNormal, Normal
from chalkwork.probability.transforms import jacobian, scalar, solving
from chalkwork.symbolic import deadline

NORMAL, UNIFORM = Normal(0, 1), "uniform(0, 1)"


def at(result, formula, *point):
    values = dict(zip(result.names, point, strict=True))
    return float(formula.subs({x: values[x.name] for x in formula.free_symbols}))


def test_the_square_of_a_normal(worked):
    result = pr.transform(NORMAL, "x^2")
    assert len(result.density.free_symbols) == 1 and result.distribution == ChiSquared(1)
    for y in -1, 0.3, 2, 9:
        assert at(result, result.density, y) == pytest.approx(stats.chi2(1).pdf(y))
        assert at(result, result.cdf, y) == pytest.approx(stats.chi2(1).cdf(y))
    text = worked(result, 4, page=True)
    assert "By the CDF" in text and "By the Jacobian" in text and "x = -√y" in text
    assert "By the CDF" not in str(pr.transform(NORMAL, "x^2", method="jacobian").explain())


@pytest.mark.parametrize(
    ("source", "formula", "peer", "named"),
    [
        (UNIFORM, "t = -ln(u)/2", stats.expon(scale=0.5), Exponential(2)),
        (UNIFORM, "tan(pi(x - 1/2))", stats.cauchy(), None),
        (UNIFORM, "sin(2 pi x)", stats.arcsine(-1, 2), None),
        (UNIFORM, "4x(1 - x)", stats.beta(1, 0.5), Beta(1, 0.5)),
        (NORMAL, "|x - 1|", stats.foldnorm(1), None),
        ("normal(1e9, 1)", "3 - 2x", stats.norm(3 - 2e9, 2), Normal(3 - 2e9, 2)),
        ("normal(0, 1e-6)", "x^2", stats.chi2(1, scale=1e-12), Gamma(0.5, 5e11)),
        ("x, y = exponential(1)", "x + y", stats.gamma(2), Gamma(2, 1)),
        ("x, y = exponential(1)", "x/(x + y)", stats.uniform(), cw.distributions.Uniform(0, 1)),
        ("x, y = uniform(0, 1)", "x + y", stats.triang(0.5, 0, 2), None),
        ({"a": Normal(9, 3e-4), "b": Normal(50, 5)}, "a - b", stats.norm(-41, math.hypot(3e-4, 5)), ...),
        ([NORMAL, NORMAL], "x/y", stats.cauchy(), None),
    ],
)
def test_densities_against_scipy(source, formula, peer, named):
    result = pr.transform(source, formula, method="jacobian")
    points = [*peer.ppf([0.01, 0.3, 0.6, 0.97]), peer.ppf(0.01) - 3 * np.ptp(peer.ppf([0.01, 0.9]))]
    assert_allclose([at(result, result.density, y) for y in points], peer.pdf(points), 1e-5, 1e-200)
    assert named in (..., result.distribution) and result.explain().check() >= 2


def test_pieces_that_cover_different_ranges():
    result = pr.transform("uniform(-1, 2)", "x^2")
    assert [at(result, result.density, y) for y in (0.25, 2.25, 5)] == pytest.approx([2 / 3, 1 / 9, 0])
    assert at(result, result.cdf, 2.25) == pytest.approx(2.5 / 3) and result.explain().check() == 7


def test_a_cube_takes_the_real_root():
    result = pr.transform(NORMAL, "x^3", method="jacobian")
    assert [at(result, result.density, y) for y in (-8, 8)] == pytest.approx([stats.norm.pdf(2) / 12] * 2)


def test_a_level_piece_is_a_value_with_its_own_probability(worked):
    result = pr.transform(NORMAL, "max(0, x)")
    assert result.probabilities == {0: 0.5} and at(result, result.cdf, 0) == 0.5
    assert at(result, result.density, 1) == pytest.approx(stats.norm.pdf(1)) and worked(result)


def test_a_typed_density():
    assert pr.transform("3x^2", "x^2", support="0, 1").distribution == Beta(1.5, 1)


def test_several_variables(worked):
    polar = pr.transform([NORMAL, NORMAL], "r = sqrt(x^2 + y^2), theta = atan2(y, x)")
    assert at(polar, polar.density, 2, -3) == pytest.approx(stats.rayleigh.pdf(2) / (2 * math.pi))
    assert at(polar, polar.density, 2, 4) == at(polar, polar.density, -2, 1) == 0 and worked(polar, 3, True)
    folded = pr.transform([Normal(1, 1), Exponential(1)], ["x^2", "y"])
    assert at(folded, folded.density, 4, 1) == pytest.approx(stats.ncx2(1, 1).pdf(4) / math.e)
    A, mean, cov = np.array([[1, 1], [2, -1]]), [1, 2], np.array([[2, 1], [1, 3]])
    linear = pr.transform(MultivariateNormal(mean, cov), {"s": "x + y", "d": "2x - y"})
    peer = stats.multivariate_normal(A @ mean, A @ cov @ A.T)
    assert at(linear, linear.density, 1, 2) == pytest.approx(peer.pdf([1, 2]))


def test_discrete_variables(worked):
    result = pr.transform("binomial(3, 1/2)", "(k - 1)^2")
    assert result.probabilities == {0: F(3, 8), 1: F(1, 2), 4: F(1, 8)} and worked(result, 3, page=True)
    assert pr.transform("poisson(2)", "x mod 2").probabilities[0] == pytest.approx((1 + math.exp(-4)) / 2)
    assert pr.transform("x, y = 1..6", "min(x, y), max(x, y)").probabilities[2, 5] == F(1, 18)


@pytest.mark.parametrize(
    ("source", "formula"), [(NORMAL, "sin x"), (NORMAL, "floor(x)"), ([NORMAL] * 2, "x + y, 2x + 2y")]
)
def test_could_not_solve(source, formula, worked):
    result = pr.transform(source, formula)
    assert (result.solved, result.density) == (False, None) and "Could not solve" in worked(result, 0, True)


def test_work_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(solving, "attempt", lambda work: deadline.attempt(work, 0.3))
    monkeypatch.setattr(sp, "solve", lambda *_, **__: any(False for _ in iter(int, 1)))
    assert not pr.transform(NORMAL, "x^2").solved


def test_a_wrong_density_is_never_given(monkeypatch):
    branches, inverses = scalar.branches, jacobian._inverses
    monkeypatch.setattr(scalar, "branches", lambda *given: branches(*given)[:1])
    assert not pr.transform(NORMAL, "x^2").solved  # Half the mass.
    monkeypatch.setattr(scalar, "branches", lambda formula, *rest: branches(1.01 * formula, *rest))
    assert not pr.transform(NORMAL, "x^2").solved  # All the mass, in the wrong place.
    monkeypatch.setattr(jacobian, "_inverses", lambda *given: inverses(*given)[:1])
    assert not pr.transform([NORMAL, NORMAL], "x^2, y").solved
    monkeypatch.setattr(jacobian, "_inverses", inverses)
    monkeypatch.setattr(jacobian, "_range", lambda _formula: (-sp.oo, sp.oo))
    assert not pr.transform(
        [NORMAL, NORMAL], "x^2 + y^2, atan2(y, x)"
    ).solved  # Right, but on too wide a region.


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("lambda*2", [4]),
        ("2beta", [4]),
        ("N*2", [4]),
        ("I*I", [4]),
        ("e^x", [math.e**2]),
        ("x²＋２ｘ", [8]),
        ("sin^2 x", [math.sin(2) ** 2]),
    ],
)
def test_typed_maths_has_its_plain_reading(typed, values):
    certain = cw.distributions.Binomial(2, 1)
    assert [y for y, p in pr.transform(certain, typed).probabilities.items() if p] == pytest.approx(values)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pr.transform(NORMAL, "ln x"), "no real value"),
        (lambda: pr.transform(Normal(10, 1), "sqrt x"), "no real value"),
        (lambda: pr.transform(NORMAL, "a x"), "uses a, x"),
        (lambda: pr.transform(NORMAL, "len('abc')"), "no function"),
        (lambda: pr.transform(NORMAL, "9^9^9^9 x"), "too large"),
        (lambda: pr.transform([NORMAL, "poisson(1)"], "x + y"), "all discrete or all continuous"),
        (lambda: pr.transform("x", "x^2", support="0, 1"), "0.5, not 1"),
        (lambda: pr.transform("2x", "x^2", support="1"), "two numbers"),
        (lambda: pr.transform("3x^2", "x^2"), "support"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


@pytest.mark.parametrize(
    ("source", "formula", "density"),
    [
        ("x, y = uniform(0, 1)", "max(x, y)", lambda z: 2 * z),
        ("x, y = uniform(0, 1)", "abs(x - y)", lambda z: 2 - 2 * z),
        ("x = exponential(1); y = exponential(2)", "min(x, y)", stats.expon(scale=1 / 3).pdf),
        ("x = uniform(0, 1); y = uniform(0, 2)", "min(x, y)", lambda z: 1.5 - z),
    ],
)
def test_the_larger_the_smaller_and_the_gap(source, formula, density, worked):
    result = pr.transform(source, formula)
    assert_allclose([at(result, result.density, z) for z in (-1, 0.2, 0.7)], [0, density(0.2), density(0.7)])
    assert "Each part of the map" in worked(result)


def test_box_muller_and_a_point_in_a_disc(worked):
    normal = pr.transform("x, y = uniform(0, 1)", "sqrt(-2 ln x) cos(2 pi y), sqrt(-2 ln x) sin(2 pi y)")
    disc = pr.transform("r, t = uniform(0, 1)", "sqrt(r) sin(2 pi t), sqrt(r) cos(2 pi t)")
    for point in (0.3, 0.4), (-0.3, 0.4), (-2, -1), (0.1, -0.9):
        assert at(normal, normal.density, *point) == pytest.approx(stats.norm.pdf(point).prod())
        assert at(disc, disc.density, *point) == pytest.approx((math.hypot(*point) < 1) / math.pi)
    assert "all values" in worked(normal, 3)
