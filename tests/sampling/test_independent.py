import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork.sampling import importance, integrate, inverse_cdf, rejection

pytestmark = pytest.mark.filterwarnings("error")

CDFS = {
    "ramp": ("2x", (0, 1), lambda x: x**2),
    "named": ("gamma(2, 3)", None, stats.gamma(2, scale=1 / 3).cdf),
    "truncated far out": ("normal(0, 1)", (40, None), stats.truncnorm(40, np.inf).cdf),
    "underflowing": ("x^7000 (1-x)^3000", (0, 1), stats.beta(7001, 3001).cdf),
    "far and narrow": ("exp(-(x - 123456)^2 * 10^6 / 2)", None, stats.norm(123456, 1e-3).cdf),
    "tiny": (lambda x: math.exp(-abs(x) * 1e9), None, stats.laplace(0, 1e-9).cdf),
    "cauchy": ("1/(1 + x^2)", None, stats.cauchy.cdf),
    "poles": ("1/sqrt(x(1-x))", (0, 1), stats.arcsine.cdf),
    "steps": (
        "1 if 0 < x < 1 or 3 < x < 4 else 0",
        None,
        lambda x: np.interp(x, [0, 1, 3, 4], [0, 0.5, 0.5, 1]),
    ),
    "two modes": (
        "exp(-x^2/2) + exp(-(x - 5000)^2/2)",
        None,
        lambda x: (stats.norm.cdf(x) + stats.norm.cdf(x - 5000)) / 2,
    ),
}


@pytest.mark.parametrize("name", CDFS)
def test_inversion_undoes_the_cdf(name):
    density, bounds, cdf = CDFS[name]
    draws = inverse_cdf(density, 2000, bounds=bounds, rng=0).draws
    assert_allclose(cdf(draws), np.random.default_rng(0).random(2000), atol=1e-6)


def test_inversion_of_counts_and_in_closed_form():
    u = np.random.default_rng(0).random(500)
    assert_allclose(inverse_cdf("poisson(3)", 500, rng=0).draws, stats.poisson(3).ppf(u))
    none = math.exp(-3)
    assert_allclose(
        inverse_cdf("poisson(3)", 500, bounds=(1, None), rng=0).draws,
        stats.poisson(3).ppf(none + u * (1 - none)),
    )
    working = inverse_cdf("2x", bounds=(0, 1), rng=0).explain()
    assert "F is x²" in str(working) and "gives √u" in str(working) and working.check() == 1


@pytest.mark.parametrize(
    ("density", "settings", "law", "multiplier", "rate"),
    [
        ("x(1-x)", {"bounds": (0, 1)}, stats.beta(2, 2), 0.25, 2 / 3),
        ("beta(2, 2)", {"multiplier": "3/2"}, stats.beta(2, 2), 1.5, 2 / 3),
        ("normal(0, 1)", {"proposal": "t(1)"}, stats.norm(), 1.52035, 1 / 1.52035),
        ("exp(-x^2/2)", {"proposal": "normal(0, 1)"}, stats.norm(), math.sqrt(2 * math.pi), 1),
        (
            lambda x: -x * x / 2,
            {"proposal": "exponential(1)", "bounds": (0, None), "log": True},
            stats.halfnorm(),
            1.6487,
            0.7602,
        ),
    ],
)
def test_rejection(density, settings, law, multiplier, rate):
    run = rejection(density, 5000, rng=0, **settings)
    assert len(run.draws) == 5000 and stats.kstest(run.draws, law.cdf).pvalue > 0.01
    assert run.multiplier == pytest.approx(multiplier, rel=0.002)
    assert run.acceptance_rate == pytest.approx(rate, abs=0.02)
    assert run.explain().check() == 4 and run.r_hat < 1.01


def test_rejection_of_counts():
    draws = rejection("binomial(4, 1/2)", 8000, proposal="poisson(2)", rng=0).draws
    assert_allclose(np.bincount(draws) / 8000, np.array([1, 4, 6, 4, 1]) / 16, atol=0.015)


def test_a_peak_that_only_the_proposals_find_raises_the_envelope():
    def density(x):
        return np.where((x > 0.70011) & (x < 0.70021), 50.0, 1.0)

    run = rejection(density, 20_000, bounds=(0, 1), vectorized=True, rng=0)
    assert run.multiplier == pytest.approx(50, rel=0.002)
    assert (density(run.draws) > 1).mean() == pytest.approx(0.005, abs=0.0015)
    with pytest.raises(cw.InputError, match=r"does not cover the density: at x = 0\.700"):
        rejection(density, 50_000, bounds=(0, 1), multiplier=2, vectorized=True, rng=0)


@pytest.mark.parametrize(
    ("f", "over", "value", "sd"),
    [
        ("sin x", (0, math.pi), 2, math.sqrt(math.pi**2 / 2 - 4)),
        ("x^2 + y^2 < 1", (-1, 1), math.pi, math.sqrt(math.pi * (4 - math.pi))),
        ("a", {"b": (0, 2), "a": (0, 1)}, 1, 2 / math.sqrt(12)),
        (lambda x: x[0] * x[1], [(0, 1), (0, 1)], 1 / 4, math.sqrt(1 / 9 - 1 / 16)),
        ("x^2", "normal(0, 1)", 1, math.sqrt(2)),
        ("x y", "mvn([0, 0], [[1, 0.5], [0.5, 1]])", 0.5, math.sqrt(1.25)),
    ],
)
def test_integration_and_its_standard_error(f, over, value, sd):
    found = integrate(f, over, rng=0)
    assert found.reliable and found.standard_error == pytest.approx(sd / 100, rel=0.06)
    assert abs(float(found) - value) < 3.5 * found.standard_error and found.explain().check() >= 2


def test_a_rare_event_needs_importance_sampling():
    with pytest.warns(cw.FitWarning, match="Every term is the same"):
        assert not integrate("x > 6", "normal(0, 1)", rng=0).reliable
    for proposal in "normal(6, 1)", "uniform(6, 12)":
        found = importance(
            lambda x: (x > 6) & (x < 12), "normal(0, 1)", proposal, 10**5, vectorized=True, rng=0
        )
        assert (
            found.reliable
            and abs(found.value - stats.norm.sf(6)) < 3.5 * found.standard_error < 0.5 * found.value
        )


def test_the_intervals_of_self_normalised_estimates_cover():
    def log_density(x):
        return -5000 - (x - 1) ** 2 / 2

    runs = [
        importance(np.square, log_density, "normal(0, 2)", 1000, log=True, vectorized=True, rng=i)
        for i in range(300)
    ]
    assert 0.92 < np.mean([abs(run.value - 2) < 1.96 * run.standard_error for run in runs]) < 0.98
    assert np.mean([run.log_total for run in runs]) == pytest.approx(
        math.log(2 * math.pi) / 2 - 5000, abs=0.01
    )
    assert runs[0].explain().check() == 4 and runs[0].weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: integrate("x^(-0.9)", (0, 1), rng=0),
        lambda: integrate("x", "t(1)", rng=0),
        lambda: importance("x", "exp(-(x-6)^2/2)", "normal(0, 1)", rng=0),
        lambda: importance("x^2", "normal(0, 3)", "normal(0, 1)", rng=0),
    ],
)
def test_an_estimate_that_a_few_terms_dominate_is_doubted(call):
    with pytest.warns(cw.FitWarning, match="Do not trust"):
        assert not call().reliable


def test_a_negative_density_is_named():
    with pytest.warns(cw.FitWarning, match="negative or has no finite value at x = -"):
        assert stats.kstest(inverse_cdf("x(1-x)", rng=0).draws, stats.beta(2, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rejection("beta(2, 2)", 1, multiplier=1.49), "does not cover the density: at x = 0.5 "),
        (lambda: rejection("t(1)", proposal="normal(0, 1)", multiplier=100), "does not cover"),
        (lambda: rejection("t(1)", proposal="normal(0, 1)"), "would accept too few"),
        (lambda: rejection("beta(1/2, 1/2)"), "would accept too few"),
        (lambda: rejection("normal(0, 1)", proposal="exponential(1)"), "never reaches x = -"),
        (lambda: rejection("binomial(2, 1/2)", proposal="categorical(1/2, 0, 1/2)"), "never reaches x = 1,"),
        (lambda: rejection("normal(0, 1)"), "Give a proposal"),
        (lambda: rejection("poisson(1)", proposal="normal(0, 1)"), "discrete"),
        (lambda: importance("x", "normal(0, 1)", "exponential(1)"), "never reaches"),
        (lambda: importance("x", "1", "normal(0, 1)", bounds=(50, 51)), "No draw"),
        (lambda: inverse_cdf("1/x", bounds=(0, 1)), "no finite total"),
        (lambda: inverse_cdf("1/x", bounds=(1, None)), "no finite total"),
        (lambda: inverse_cdf("-1 - x^2"), "positive at no point"),
        (lambda: inverse_cdf("x y"), "variables x, y"),
        (lambda: integrate("ln x", (-1, 1)), "no finite value at x = -"),
        (lambda: integrate("exp(-x)", (0, math.inf)), "finite volume"),
        (lambda: integrate("x", (0, 1), 10**9), "limit"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


def test_the_table_of_draws_is_headed_by_the_formulas_own_letter():
    assert "f(p)" in str(integrate("p^2", (0, 1), rng=0).explain())


@pytest.mark.parametrize("scheme", ["systematic", "stratified", "residual", "multinomial"])
@pytest.mark.parametrize("unit", [5e-324, 7.0, 4e307])
def test_resampling_in_any_units(scheme, unit):
    weights = np.array([0, 3, 0, 1, 4, 0]) * unit
    counts = np.bincount(cw.sampling.resample(weights, 8001, scheme, rng=0), minlength=6)
    assert counts == pytest.approx([0, 3000, 0, 1000, 4000, 0], rel=0.1) and weights[1] == 3 * unit


def test_the_exponential_is_inverted_as_a_textbook_writes_it():
    working = cw.sampling.inverse_cdf("exp(-2x)", 20, bounds=(0, np.inf), rng=0).explain()
    assert working.check() and "-ln(1 - u)/2" in str(working) and "1·0." not in str(working)
