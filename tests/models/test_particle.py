import json
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm

import chalkwork as cw
from chalkwork.sampling.resampling import SCHEMES

every_scheme = pytest.mark.parametrize("scheme", SCHEMES)


def level(sd=1.0, unit=1.0, origin=0.0):
    """A random walk of unit steps from N(0, 1), read with noise."""
    return (
        lambda rng, n: origin + unit * rng.standard_normal(n),
        lambda rng, t, x: x + unit * rng.standard_normal(len(x)),
        lambda t, y, x: norm.logpdf(y, x, sd * unit),
    )


def readings():
    rng = np.random.default_rng(0)
    y = rng.standard_normal(30).cumsum() + rng.standard_normal(30)
    y[[0, 7, 8, 29]] = np.nan
    return y


def exact(y, sd=1.0):
    """The filtered moments and the likelihood, by conditioning the joint Gaussian."""
    steps = np.arange(len(y))
    cov, moments = np.minimum.outer(steps, steps) + 1.0, []
    for t in steps:
        seen = steps[~np.isnan(y) & (steps <= t)]
        among = cov[np.ix_(seen, seen)] + sd**2 * np.eye(len(seen))
        gain = np.linalg.solve(among, cov[seen, t])
        moments.append((gain @ y[seen], cov[t, t] - gain @ cov[seen, t]))
    return *np.transpose(moments), multivariate_normal(cov=among).logpdf(y[seen])


@every_scheme
def test_shares_equal_the_weights(scheme):
    weights, rng = [0.45, 0.30, 0.15, 0.10], np.random.default_rng(0)
    counts = np.array(
        [np.bincount(cw.sampling.resample(weights, 4, scheme, rng), minlength=4) for _ in range(5000)]
    )
    assert_allclose(counts.mean(axis=0) / 4, weights, atol=0.012)
    multinomial = 4 * 0.45 * 0.55
    assert (counts[:, 0].var() == pytest.approx(multinomial, rel=0.1)) == (scheme == "multinomial")


@every_scheme
@given(
    st.lists(st.sampled_from([0, 0, 1e-300, 0.1, 1, 3, 1e300]), min_size=1, max_size=20).filter(any),
    st.integers(0, 40),
)
def test_resampling_enumerated(scheme, weights, n):
    indices = cw.sampling.resample(weights, n, scheme, rng=n)
    counts, expected = np.bincount(indices, minlength=len(weights)), n * (np.array(weights) / sum(weights))
    assert len(indices) == n and not counts[np.array(weights) == 0].any()
    assert abs(counts - expected).max() <= {"systematic": 1, "stratified": 2}.get(scheme, n)
    assert scheme != "residual" or (counts >= np.floor(expected)).all()


@pytest.mark.parametrize("weights", [[0, 0], [-1, 2], [np.nan, 1], [], [[1, 2]]])
def test_bad_weights(weights):
    with pytest.raises(cw.InputError, match="weights"):
        cw.sampling.resample(weights, 2)


def test_without_resampling_the_weights_are_enumerated():
    x, y = np.random.default_rng(0).standard_normal((21, 2)), np.array([[0.5, -1], [np.nan, 0.3]])
    fits = [np.nansum(norm.logpdf(row, x), axis=1) for row in y]
    result = cw.particle_filter(
        y, lambda rng, n: x, lambda rng, t, x: x, lambda t, y, x: fits[t], 21, threshold=0
    )
    weights = softmax(sum(fits))
    assert_allclose(result.weights, weights)
    assert_allclose(result.means[1], weights @ x)
    assert_allclose(result.variances[1], np.cov(x.T, aweights=weights, bias=True).diagonal())
    assert_allclose(
        [result.ess[1], result.log_likelihood], [1 / (weights @ weights), logsumexp(sum(fits)) - np.log(21)]
    )


@every_scheme
@pytest.mark.parametrize("threshold", [0.5, 1])
def test_agrees_with_the_exact_filter(scheme, threshold):
    means, variances, log_likelihood = exact(y := readings())
    result = cw.particle_filter(y, *level(), 20_000, rng=1, resampling=scheme, threshold=threshold)
    assert abs((result.means - means) / np.sqrt(variances / result.ess)).max() < 6
    assert_allclose(result.variances, variances, rtol=0.12)
    assert result.log_likelihood == pytest.approx(log_likelihood, abs=0.25)
    assert result.resampled[1:].tolist() == ((result.ess[:-1] < 10_000) | (threshold == 1)).tolist()


def test_the_likelihood_is_unbiased():
    y, rng = readings()[:7], np.random.default_rng(0)
    functions = *level()[:2], lambda t, y, x: -0.5 * ((y - x) ** 2 + np.log(2 * np.pi))
    with warnings.catch_warnings(action="ignore"):
        estimates = [cw.particle_filter(y, *functions, 10, rng).log_likelihood for _ in range(3000)]
    assert np.exp(np.array(estimates) - exact(y)[2]).mean() == pytest.approx(1, abs=0.06)


def test_a_proposal_rescues_sharp_readings():
    y, sd = readings(), 0.01
    variance = 1 / (1 + sd**-2)

    def best(rng, t, x, y):
        mean = variance * (x + y / sd**2)
        new = rng.normal(mean, np.sqrt(variance))
        return new, norm.logpdf(new, x) - norm.logpdf(new, mean, np.sqrt(variance))

    result = cw.particle_filter(y, *level(sd), 2000, rng=0, proposal=best)
    assert result.log_likelihood == pytest.approx(exact(y, sd)[2], abs=0.3) and result.explain().check()


def test_a_reading_far_from_every_particle():
    with pytest.warns(cw.FitWarning, match="collapsed at step 1"):
        result = cw.particle_filter([0, 50, 0], *level(0.1), 500, rng=0)
    assert np.isfinite([*result.means, result.log_likelihood]).all() and result.collapsed[0] == 1
    assert result.explain().check() and "collapsed" in str(result.summary())


@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_units_and_origin(unit, origin):
    plain = cw.particle_filter(readings(), *level(), 100, rng=0)
    moved = cw.particle_filter(origin + unit * readings(), *level(1, unit, origin), 100, rng=0)
    assert_allclose((moved.means - origin) / unit, plain.means, atol=1e-4)
    assert_allclose(moved.variances / unit**2, plain.variances, rtol=1e-4)
    assert moved.explain().check()


@given(st.integers(1, 40), st.integers(0, 99), st.sampled_from([1e-9, 1e-3, 1, 1e4]), st.integers(1, 30))
def test_the_working_holds(n, seed, sd, length):
    with warnings.catch_warnings(action="ignore"):
        result = cw.particle_filter(pd.Series(readings()[:length], name="$y$"), *level(sd), n, seed)
    assert result.explain().check() and "粒子" in result.explain("zh").latex()
    json.dumps(result.to_dict(), allow_nan=False)


def test_the_page():
    assert "<svg" in cw.particle_filter(readings(), *level(), rng=0).report().html()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"initial": lambda rng, n: 0.0}, "initial must return"),
        ({"transition": lambda rng, t, x: None}, "step 1, transition must return"),
        ({"transition": lambda rng, t, x: x[:, None] + x}, r"\(50, 50\)"),
        ({"initial": lambda rng, n: [[0]] + [[0, 1]] * (n - 1)}, "initial must return"),
        ({"transition": lambda rng, t, x: x * np.inf, "y": [0, np.nan]}, "step 1 a particle's state"),
        ({"log_likelihood": lambda t, y, x: 0.0}, "log_likelihood must return"),
        ({"log_likelihood": lambda t, y, x: np.where(x > 0, np.nan, 0)}, "log-weight is nan"),
        ({"log_likelihood": lambda t, y, x: x - np.inf}, "impossible for every particle"),
        ({"log_likelihood": lambda t, y, x: x + y.sum(), "y": [[1, np.nan]]}, "partly missing"),
        ({"proposal": lambda rng, t, x, y: x}, "a pair"),
        ({"transition": 3}, "must be a function"),
        ({"n_particles": 10**12}, "limit"),
        ({"threshold": 25}, "from 0 to 1"),
        ({"y": []}, "y has no rows"),
    ],
)
def test_bad_input(change, message):
    settings = dict(zip(("initial", "transition", "log_likelihood"), level(), strict=True))
    with pytest.raises(cw.InputError, match=message):
        cw.particle_filter(**{"y": [0, 1], **settings, "n_particles": 50, "rng": 0, **change})


def test_the_command_agrees_with_the_kalman_filter_on_the_nile(chalkwork):
    result = chalkwork("fit particle --example nile --output level.csv --report r.html --json")
    assert result["log_likelihood"] == pytest.approx(-632.5456, abs=0.5)
    assert cw.read_table("level.csv").level.iloc[-1] == pytest.approx(798.37, abs=5)
    assert "--prices" in chalkwork("fit particle --example co2 --model volatility", 2)
    assert "--particles" in chalkwork("fit particle --example nile --particles 0", 2)


def test_the_command_tracks_volatility(chalkwork):
    rng = np.random.default_rng(0)
    states = lfilter([0.3], [1, -0.95], rng.standard_normal(3000)) - 9
    pd.DataFrame({"price": np.exp(np.cumsum(np.exp(states / 2) * rng.standard_normal(3000)))}).to_csv(
        "p.csv", index=False
    )
    result = chalkwork("fit particle p.csv --model volatility --prices --particles 500 --json")
    assert_allclose(
        [result["parameters"][name] for name in ("centre", "persistence", "sd")], [-9, 0.95, 0.3], atol=0.3
    )
    assert result["parameters"]["persistence"] == pytest.approx(0.95, abs=0.03)
    assert np.corrcoef(result["means"], states)[0, 1] > 0.7


@pytest.mark.filterwarnings("ignore:The sample collapsed")
@pytest.mark.parametrize("outlier", [1e3, 1e4, 1e7])
def test_the_working_holds_for_a_wild_reading_and_always_starts_with_the_draw(outlier):
    working = cw.particle_filter([np.nan, outlier, 0], *level(0.1), 100, rng=0).explain()
    assert working.check() > 2 and "Draw 100 particles" in str(working)
