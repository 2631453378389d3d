import json

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from oracles import FAMILIES, log_density, two_components, with_gaps
from scipy import stats

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.engine.parallel import map_reduce


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("columns", [1, 2, 7])
def test_log_prob_is_exact_with_gaps(family, columns):
    distribution = two_components(family, columns)[1]
    X = with_gaps(distribution.sample(40, rng=0))
    assert_allclose(
        distribution.log_prob(X), [log_density(distribution, row) for row in X], rtol=1e-11, atol=1e-13
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (d.Normal(3, 2), stats.norm(3, 2)),
        (d.Poisson(4), stats.poisson(4)),
        (d.Poisson(0), stats.poisson(0)),
        (d.Bernoulli(0.3), stats.bernoulli(0.3)),
        (d.Bernoulli(1), stats.bernoulli(1)),
        (d.Exponential(2), stats.expon(scale=0.5)),
        (d.Gamma(3, 2), stats.gamma(3, scale=0.5)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_one_column_distributions_agree_with_scipy(ours, theirs):
    x = np.array([[-1, 0, 0.5], [1, 3, 40]])
    assert_allclose(
        ours.log_prob(x), (theirs.logpdf if hasattr(theirs, "pdf") else theirs.logpmf)(x), rtol=1e-12
    )
    assert_allclose([ours.mean, ours.variance], theirs.stats("mv"))
    assert abs(ours.sample(10_000, rng=0).mean() - theirs.mean()) <= 4 * theirs.std() / 100
    assert json.loads(json.dumps(ours.to_dict()))["distribution"] == type(ours).__name__


def test_multivariate_normal_samples_have_its_covariance():
    cov = [[4, 1.8], [1.8, 1]]
    assert_allclose(np.cov(d.MultivariateNormal([1, 2], cov).sample(100_000, rng=0).T), cov, rtol=0.02)


def test_a_covariance_is_judged_by_its_shape_and_not_its_units():
    assert d.MultivariateNormal([0, 0], np.diag([1e8, 1e-4])).log_prob([0, 0]) == pytest.approx(
        -np.log(200 * np.pi)
    )
    with pytest.raises(cw.InputError, match="symmetric"):
        d.MultivariateNormal([0, 0], [[1, 0.9], [0, 1]])


@pytest.mark.parametrize(
    "make",
    [
        lambda: d.Normal(0, 0),
        lambda: d.Normal("one", 1),
        lambda: d.Poisson(-1),
        lambda: d.Bernoulli(1.1),
        lambda: d.Gamma(0, 1),
        lambda: d.Categorical([0.5, 0.6]),
        lambda: d.Categorical([1.5, -0.5]),
        lambda: d.Categorical([0.5, 0.5], "aa"),
        lambda: d.MultivariateNormal([0, 0], [[1, 2], [2, 1]]),
        lambda: d.MultivariateNormal([0, 0], np.eye(3)),
        lambda: d.Independent([d.Normal(), d.Poisson(1)]),
    ],
)
def test_bad_parameters_are_refused(make):
    with pytest.raises(cw.InputError):
        make()


@given(seed=st.integers(0, 10**6), columns=st.integers(1, 9), cuts=st.sets(st.integers(1, 59), max_size=4))
def test_statistics_add_over_any_cut_of_the_rows(seed, columns, cuts):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(60, columns)) + 1e8, rng.random(60) * (rng.random(60) < 0.8)
    family = GaussianFamily(["x"] * columns)
    chunks = family.chunks(X, weights, [0, *sorted(cuts), 60])
    current = family.calibrate(chunks)
    sums = map_reduce(lambda chunk: family.statistics(chunk, chunk.weights[None], current), chunks)
    assert_allclose(sums.mean[0] - 1e8, np.average(X - 1e8, axis=0, weights=weights), atol=1e-7)
    assert_allclose(
        sums.scatter[0] / weights.sum(), np.cov((X - 1e8).T, aweights=weights, bias=True), atol=1e-7
    )


@pytest.mark.parametrize("shape", [0.05, 1, 7, 5000])
def test_the_gamma_estimate_is_scipy_s(shape):
    x = np.random.default_rng(0).gamma(shape, 3, 500)
    fitted, (expected_shape, _origin, scale) = (
        cw.Mixture(1, "gamma").fit(x).components_[0],
        stats.gamma.fit(x, floc=0),
    )
    assert_allclose([fitted.shape, fitted.rate], [expected_shape, 1 / scale], rtol=1e-8)


def test_a_density_of_one_has_a_logarithm_with_no_minus_sign():
    assert not np.signbit([d.Uniform().log_prob(0.5), *d.Uniform().log_prob([0.2, 1])]).any()
