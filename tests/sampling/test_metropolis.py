import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork.distributions import Beta, MultivariateNormal, Poisson
from chalkwork.sampling import metropolis

pytestmark = pytest.mark.filterwarnings("error")
SCALES = np.geomspace(1e-6, 1e6, 5)


def gaussian(size, scales=1.0, rho=0.0, mean=0.0):
    whiten = np.linalg.inv(np.linalg.cholesky(rho ** np.abs(np.subtract.outer(range(size), range(size))))).T
    return lambda x: -0.5 * ((((x - mean) / scales) @ whiten) ** 2).sum(axis=1)


def assert_follows(run, law):
    """Kolmogorov's distance in each variable, against what that many independent draws would give."""
    assert run.reliable
    for shares, ess in zip(law.cdf(run.draws).reshape(-1, len(run.names)).T, run.ess, strict=True):
        assert stats.kstest(shares, "uniform").statistic < 2.2 / math.sqrt(ess)


AWKWARD = {
    "scales": (gaussian(5, SCALES, 0.99), [1] * 5, None, stats.norm(0, SCALES)),
    "ridge": (gaussian(2, rho=0.999999), [5, -5], None, stats.norm()),
    "far and narrow": (gaussian(3, 1e-3, 0.9, 1e6), [0] * 3, None, stats.norm(1e6, 1e-3)),
    "far start": (gaussian(3, rho=0.9), [1e9, -1e9, 1], None, stats.norm()),
    "ten": (gaussian(10, rho=0.9), [0] * 10, None, stats.norm()),
    "walls": (lambda x: np.where((x > 0) & (x < 1e-6), 0, -np.inf), 1e-9, None, stats.uniform(0, 1e-6)),
    "pole": (lambda x: -0.9 * np.log(x) - x, 1, (0, None), stats.gamma(0.1)),
    "two poles": (lambda x: -0.7 * np.log(x * (1 - x)), 0.5, (0, 1), stats.beta(0.3, 0.3)),
    "on the bound": (lambda x: x, 3, (None, 3), stats.weibull_max(1, 3)),
    "distant bounds": (gaussian(1), [0], (-1e30, 1e30), stats.norm()),
    "cauchy": (lambda x: -np.log1p(x * x), 1e8, None, stats.cauchy()),
    "student": (lambda x: -4 * np.log1p((x * x).sum(axis=1) / 3), [100] * 5, None, stats.t(3)),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_the_defaults_are_right_on_awkward_targets(name):
    density, start, bounds, law = AWKWARD[name]
    run = metropolis(density, start, 1000, vectorized=True, rng=0, bounds=bounds)
    assert run.draws.shape == (32, 1000, np.size(start))
    assert_follows(run, law)
    assert run.explain().check() >= 3


def test_a_formula_a_function_and_a_distribution_are_the_same_target():
    def density(p):
        return 700 * math.log(p) + 300 * math.log(1 - p)

    settings = {"start": 0.5, "n_draws": 600, "rng": 1, "bounds": (0, 1)}
    runs = [metropolis(one, **settings) for one in (density, "700 ln p + 300 ln(1-p)", "beta(701, 301)")]
    runs.append(metropolis("p^7000 (1-p)^3000 / (p^6300 (1 - p)^2700)", log=False, **settings))
    for run in runs:
        assert_follows(run, stats.beta(701, 301))
    assert [run.names for run in runs] == [["x"], ["p"], ["x"], ["p"]]


def test_correlation_is_recovered():
    run = metropolis(MultivariateNormal([1, -1], [[1, 1.6], [1.6, 4]]), {"a": 0, "b": 0}, 1500, rng=0)
    assert_allclose(np.cov(run.draws.reshape(-1, 2).T), [[1, 1.6], [1.6, 4]], rtol=0.06)
    assert_allclose(run.mean, [1, -1], atol=4 * run.standard_error.max())


@pytest.mark.parametrize(
    "target", [lambda x: 0.0 if 0 < x[0] < 1 else -math.inf, "uniform(0, 1)", lambda x: np.log(x * (1 - x))]
)
def test_a_uniform_started_at_50_is_refused(target):
    with pytest.raises(cw.InputError, match="at the start, x = 50"):
        metropolis(target, [50.0], 100)


@pytest.mark.parametrize("start", [0, 20, [[-20], [20]] * 2])
def test_two_distant_modes_draw_a_bad_verdict(start):
    with pytest.warns(cw.FitWarning):
        run = metropolis("exp(-(x-20)^2/2) + exp(-(x+20)^2/2)", start, 300, rng=0, log=False, warm_up=500)
    assert not run.reliable and run.r_hat[0] > 1.05


def test_nan_is_outside_the_support_and_is_named():
    with pytest.warns(cw.FitWarning, match="no finite value at x = -"):
        run = metropolis(lambda x: 2 * math.log(x) - x, 1, 1500, rng=0)
    assert_follows(run, stats.gamma(3))
    assert "no finite value" in str(run.summary())


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_asymmetric_proposal_is_corrected_for(vectorized):
    run = metropolis(
        *(lambda x: 2 * np.log(x) - x, 1.0, 1500, 8, vectorized, 0),
        proposal=lambda rng, x: x * np.exp(rng.standard_normal(np.shape(x))),
        log_proposal=lambda y, x: -np.log(y) - np.log(y / x) ** 2 / 2,
    )
    assert_follows(run, stats.gamma(3))


def test_proposals_from_a_distribution_and_on_whole_numbers():
    assert_follows(metropolis(Beta(2, 5), 0.5, 800, rng=0, proposal="beta(1, 2)"), stats.beta(2, 5))
    run = metropolis(Poisson(2), 0, 2000, rng=0, proposal=lambda rng, k: k + rng.integers(-2, 3))
    shares = np.bincount(run.draws.ravel().astype(int)) / run.draws.size
    assert_allclose(shares[:5], stats.poisson(2).pmf(range(5)), atol=0.02)


def test_the_working_shows_the_decisions_that_were_made():
    run = metropolis("-x^2/2", 3, 3000, rng=0, step=2.4, warm_up=0)
    assert run.acceptance_rate == pytest.approx(2 / math.pi * math.atan(2 / 2.4), abs=0.015)
    for row, draw in zip(run.explain().steps[2].content[0].rows, run.draws[0, :, 0], strict=False):
        x, y, r, u = row[1:5]
        assert float(r.value) == pytest.approx(math.exp((x.value**2 - y.value**2) / 2))
        assert draw == (y.value if u.value < r.value else x.value)


def test_a_function_that_writes_to_its_argument_does_no_harm():
    def density(x):
        x -= 5
        return -(x @ x) / 2

    assert_follows(metropolis(density, [0], 500, rng=0), stats.norm(5))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"log_density": "x^2"}, "infinity"),
        ({"log_density": "-(x - y)^2"}, "infinity"),
        ({"log_density": lambda x: 0.0}, "infinity"),
        ({"log_density": "0", "start": 1, "bounds": (0, None)}, "infinity"),
        ({"log_density": lambda x: None}, "must return"),
        ({"log_density": lambda x: np.sum(x), "vectorized": True}, "must return"),
        ({"log_density": 3}, "function or a formula"),
        ({"log_density": "poisson(2)"}, "discrete"),
        ({"log_density": "-a^2 - b^2", "start": [0, 0, 0]}, "variables a, b"),
        ({"log_density": "normal(0, 1)", "start": {"a": 0, "b": 0}}, "each of x"),
        ({"log_density": "dirichlet(1, 2)", "start": 0.5}, "fixed sum"),
        ({"start": math.nan}, "finite"),
        ({"start": []}, "start"),
        ({"start": [[0], [1]], "chains": 3}, "one start"),
        ({"n_draws": 10**8}, "limit"),
        ({"bounds": (1, 0)}, "low end"),
        ({"bounds": {"y": (0, 1)}}, "“y”"),
        ({"step": 0}, "positive"),
        ({"step": 1, "proposal": "normal(0, 1)"}, "either"),
        ({"proposal": "uniform(0, 1)", "start": 0.5}, "never reaches"),
        ({"proposal": lambda rng, x: math.nan}, "no finite value"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(cw.InputError, match=words):
        metropolis(**{"log_density": "-x^2", "start": 0, "n_draws": 10, "rng": 0, **arguments})
