import math
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats
from scipy.spatial.distance import jensenshannon

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.information import cross_entropy, entropy, js, kl


def test_the_26_letters():
    p, q = [1 / 26] * 26, np.random.default_rng(0).dirichlet(np.ones(26))
    assert kl(p, q).value == approx(stats.entropy(p, q, base=2))
    assert kl(p, q).value == approx(cross_entropy(p, q).value - entropy(p).value)
    assert js(p, q).value == approx(jensenshannon(p, q, base=2) ** 2)
    assert js(p, p).value == kl(p, p).value == 0
    assert js([1, 5e-324], [1, 0]).value < 1e-300
    assert js([1 / 13] * 13 + [0] * 13, [0] * 13 + [1 / 13] * 13).value == approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([3, 1], [0.25, 0.75]),
        ([3, 1], d.Categorical([0.25, 0.75])),
        ({"a": 3, "b": 1}, {"b": 0.75, "a": 0.25}),
        ("aaab", "bbab"),
        (["b", "a", "a", "a"], d.Categorical([0.75, 0.25], ["b", "a"])),
        ([0.75, 0.25], d.Categorical([0.25, 0.75], ["b", "a"])),
        ([0, 0, 1, 0], d.Bernoulli(0.75)),
        ([0.75, 0.25], "bernoulli(3/4)"),
        (d.Bernoulli(0.25), d.Binomial(1, 0.75)),
        (d.Bernoulli(0.25), [1, 1, 0, 1]),
    ],
)
def test_outcomes_are_matched_by_name_or_else_by_position(p, q):
    assert kl(p, q).value == approx(math.log2(3) / 2)
    assert cross_entropy(p, q).value == approx(1.5 - math.log2(0.75) / 4)
    assert js(p, q).value == approx(jensenshannon([3, 1], [1, 3], base=2) ** 2)
    assert all(measure(p, q).explain().check() for measure in (kl, cross_entropy, js))


def integrated(p, q):
    cuts = p.ppf([0, 1e-6, 0.01, 0.3, 0.7, 0.99, 1 - 1e-6, 1])
    return sum(
        integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *ends, epsabs=1e-9)[0]
        for ends in pairwise(cuts)
    )


@pytest.mark.parametrize(
    ("p", "q", "peers", "method"),
    [
        (d.Normal(), d.Normal(1, 2), (stats.norm(), stats.norm(1, 2)), "formula"),
        (
            d.LogNormal(0, 0.5),
            d.LogNormal(1, 2),
            (stats.lognorm(0.5), stats.lognorm(2, 0, math.e)),
            "formula",
        ),
        (d.Exponential(2), d.Exponential(5), (stats.expon(0, 0.5), stats.expon(0, 0.2)), "formula"),
        (d.Gamma(3, 2), d.Gamma(1.5, 4), (stats.gamma(3, 0, 0.5), stats.gamma(1.5, 0, 0.25)), "formula"),
        (d.InverseGamma(3, 2), d.InverseGamma(5, 1), (stats.invgamma(3, 0, 2), stats.invgamma(5)), "formula"),
        (d.Beta(2, 5), d.Beta(3, 0.5), (stats.beta(2, 5), stats.beta(3, 0.5)), "formula"),
        (d.Uniform(1, 2), d.Uniform(0, 5), (stats.uniform(1, 1), stats.uniform(0, 5)), "formula"),
        (d.Normal(1, 2), d.StudentT(3), (stats.norm(1, 2), stats.t(3)), "quadrature"),
        (d.Beta(2, 3), d.Exponential(2), (stats.beta(2, 3), stats.expon(0, 0.5)), "quadrature"),
        (d.ChiSquared(3), d.LogNormal(0, 1), (stats.chi2(3), stats.lognorm(1)), "quadrature"),
    ],
)
def test_densities_against_integration(p, q, peers, method):
    found = kl(p, q, "e")
    assert found.method == method and found.value == approx(integrated(*peers), rel=1e-6)
    assert cross_entropy(p, q, "e").value == approx(found.value + peers[0].entropy())
    assert found.explain().check() == 1


@pytest.mark.parametrize(
    ("p", "q", "peers"),
    [
        (d.Poisson(3), d.Poisson(5), (stats.poisson(3), stats.poisson(5))),
        (d.Binomial(9, 0.2), d.Binomial(9, 0.6), (stats.binom(9, 0.2), stats.binom(9, 0.6))),
        (d.Bernoulli(0), d.Bernoulli(0.6), (stats.bernoulli(0), stats.bernoulli(0.6))),
        (d.Geometric(0.2), d.Geometric(0.6), (stats.geom(0.2), stats.geom(0.6))),
        (d.Binomial(20, 0.1), d.Poisson(2), (stats.binom(20, 0.1), stats.poisson(2))),
        (d.Binomial(500, 0.9), d.Poisson(2), (stats.binom(500, 0.9), stats.poisson(2))),
    ],
)
def test_discrete_distributions_against_summation(p, q, peers):
    k = np.arange(600)[peers[0].pmf(np.arange(600)) > 0]
    expected = peers[0].pmf(k) @ (peers[0].logpmf(k) - peers[1].logpmf(k))
    assert kl(p, q, "e").value == approx(expected, rel=1e-9)
    assert js(p, q).value == approx(
        jensenshannon(*(peer.pmf(range(600)) + 1e-300 for peer in peers), base=2) ** 2
    )
    assert all(measure(p, q).explain().check() for measure in (kl, cross_entropy, js))


def test_several_values_against_integration():
    one, other = ([0, 1], [[2, 0.6], [0.6, 1]]), ([1, -1], [[1, -0.3], [-0.3, 3]])
    p, q = stats.multivariate_normal(*one), stats.multivariate_normal(*other)
    grid = np.mgrid[-12:12:0.1, -12:12:0.1].reshape(2, -1).T
    found = kl(d.MultivariateNormal(*one), d.MultivariateNormal(*other), "e")
    assert found.value == approx(p.pdf(grid) @ (p.logpdf(grid) - q.logpdf(grid)) / 100)
    p, q = stats.dirichlet([3, 4, 5]), stats.dirichlet([2, 1, 3])
    a, b = np.mgrid[0.002:1:0.004, 0.002:1:0.004].reshape(2, -1)
    grid = np.array([a, b, 1 - a - b])[:, a + b < 0.999]
    found = kl(d.Dirichlet([3, 4, 5]), d.Dirichlet([2, 1, 3]), "e")
    assert found.value == approx(p.pdf(grid) @ (p.logpdf(grid) - q.logpdf(grid)) * 0.004**2, rel=1e-4)


@pytest.mark.parametrize("df", [2.1, 3, 30])
@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (0, 1e-6), (1e9, 1e6), (1e6, 1)])
def test_heavy_tails_in_any_units(df, shift, scale):
    expected = (math.log(2 * math.pi) + df / (df - 2)) / 2 - stats.t(df).entropy()
    assert kl(d.StudentT(df, shift, scale), d.Normal(shift, scale), "e").value == approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([0.5, 0.5], [1, 0]),
        ("abc", "ab"),
        (d.Normal(), d.Exponential(1)),
        (d.Uniform(0, 2), d.Uniform(0, 1)),
        (d.Poisson(1), d.Binomial(1000, 0.001)),
        (d.Bernoulli(0.5), d.Bernoulli(1)),
        (d.StudentT(2), d.Normal()),
        (d.StudentT(1), d.Normal()),
        (d.Exponential(1), d.InverseGamma(2, 1)),
        ([-0.5, 1.5, 2.2], d.Exponential(1)),
    ],
)
def test_infinite_divergence_is_said_and_explained(p, q):
    for found in kl(p, q), cross_entropy(p, q):
        assert found.value == math.inf and "∞" in found.report().markdown().replace(r"\infty", "∞")


def test_a_density_that_is_infinite_at_both_ends():
    assert kl(d.Beta(0.5, 0.5), d.Uniform(0, 1), "e").value == approx(math.log(4 / math.pi), abs=1e-5)


def test_js_of_densities():
    x = np.linspace(-20, 20, 4001)
    expected = jensenshannon(stats.norm.pdf(x), stats.norm.pdf(x, 1, 2), base=2) ** 2
    assert js(d.Normal(), d.Normal(1, 2)).value == approx(expected, rel=1e-8)
    assert js(d.Uniform(0, 2), d.Uniform(1, 3)).value == approx(0.5)
    assert js(d.Normal(), d.Normal(1e4, 1e-3)).value == approx(1)
    assert js(d.Beta(0.5, 0.5), d.Beta(0.5, 0.5)).value == approx(0, abs=1e-12)


def test_least_kl_is_greatest_likelihood():
    x = np.random.default_rng(0).normal(3, 2, 2000)
    best, other = d.Normal(x.mean(), x.std()), d.Normal(2, 3)
    assert cross_entropy(x, other, "e").value == approx(-stats.norm(2, 3).logpdf(x).mean())
    assert kl(x, best).value < 0.05 and kl(x, other).value == approx(kl(best, other).value, abs=0.05)
    for found in kl(x, other), cross_entropy(x, other), kl([1, 0, 4, 2, 2], d.Poisson(2)):
        assert "least KL is the one with the greatest likelihood" in str(found.explain())
        assert found.explain().check() >= 2


@pytest.mark.parametrize("decimals", [12, 1])
def test_two_samples(decimals):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=6000).round(decimals), rng.normal(1, 2, 9000).round(decimals)
    for measure in kl, js, cross_entropy:
        assert measure(x, y).value == approx(measure(d.Normal(), d.Normal(1, 2)).value, abs=0.06)
    for measure in kl, js:
        assert measure(rng.permutation(x) * 1e-6 + 1e-3, y * 1e-6 + 1e-3).value == measure(x, y).value


@pytest.mark.parametrize(
    "call",
    [
        lambda: kl([0.5, 0.5], [0.2, 0.3, 0.5]),
        lambda: kl(["a", "b"], [0.5, 0.5]),
        lambda: kl(["a", "b"], d.Poisson(1)),
        lambda: kl(d.Poisson(1), d.Normal()),
        lambda: kl(d.Beta(2, 0.01), d.Uniform(0, 1)),  # Finite, but most of it is within 1e-16 of 1.
        lambda: kl(pd.Series([1, 2, 3, 4, 5] * 5), [0.1] * 5 + [0.5]),  # A die, or classes from 0.
        lambda: kl(d.LogNormal(0, 12), d.Normal()),
        lambda: cross_entropy([0, 0.4], d.Beta(0.5, 0.5)),
        lambda: kl(d.Normal(), np.linspace(-1, 2, 50)),
        lambda: kl(d.MultivariateNormal([0, 0], np.eye(2)), d.MultivariateNormal([0], np.eye(1))),
        lambda: js(d.Dirichlet([1, 2]), d.Dirichlet([2, 2])),
        lambda: js(d.Geometric(1e-9), d.Poisson(1)),
    ],
)
def test_bad_input(call):
    with pytest.raises(cw.InputError):
        call()


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.2), (2, 0.05)])
def test_a_steep_density_against_another_family(a, b):
    beta = stats.beta(a, b)
    assert kl(d.Beta(a, b), d.Uniform(0, 1), "e").value == approx(-beta.entropy(), rel=1e-5)
    cross = (math.log(2 * math.pi) + beta.moment(2)) / 2
    assert kl(d.Beta(a, b), d.Normal(), "e").value == approx(cross - beta.entropy(), rel=1e-5)


def test_probabilities_with_names_are_matched_by_them():
    for names in ["a", "b"], [1, 2]:
        p = pd.Series([0.2, 0.8], names, name="p")
        assert kl(p, p.iloc[::-1]).value == 0
    assert kl("a: 0.2, b: 0.8", "b: 1/2, a: 1/2").value == approx(stats.entropy([1, 4], [1, 1], base=2))


def test_samples_that_hardly_overlap_are_refused():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    # The truths are 50, 4.5, 8.7 and over 5 nats, and ranks could show no more than about 4.
    for p, q in (x, y + 10), (x + 3, y), (x / 1e4, y), (3 * x, y + 8 * np.sign(y) * (np.abs(y) > 0.3)):
        for measure in kl, cross_entropy:
            with pytest.raises(cw.InputError, match="where q has no values"):
                measure(p, q)
    assert js(x, y + 10).value == approx(1, abs=0.01)
    assert kl(x + 10, d.estimate("normal", y).distribution, "e").value == approx(50, rel=0.2)
    assert kl(x / 10, y, "e").value == approx(np.log(10) - 0.495, abs=0.25)


def test_samples_of_one_distribution_are_never_refused():
    rng = np.random.default_rng(0)
    for n, m in [(5, 5), (500, 6), (6, 500), (30, 30)] * 50:
        assert kl(rng.normal(size=n), rng.normal(size=m), read="measurements").value < 6


def test_samples_that_partly_overlap_are_said_to_understate_kl():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    assert "may be far more" in str(kl(2 * x, y).summary())
    assert "may be far more" not in str(kl(x, y).summary())


@pytest.mark.parametrize(
    ("first", "second"),
    [(np.asarray, np.round), (lambda x: x.round(1), lambda x: (2 * x).round() / 2), (np.float32, np.asarray)],
)
@pytest.mark.parametrize("shift", [0, 3])
def test_rounding_does_not_tell_two_samples_apart(first, second, shift):
    x, y = np.random.default_rng(1).normal(0, 3, (2, 2000))
    x, y = (x.round(1), y.round(1)) if first is np.float32 else (x, y)
    p, q, truth = first(x + shift), second(y), js(d.Normal(shift, 3), d.Normal(0, 3)).value
    for pair in (p, q), (q, p):
        assert kl(*pair, "e").value == approx(shift**2 / 18, abs=0.08)
        assert js(*pair).value == approx(truth, abs=0.04)
    assert ("rounded to steps of" in str(kl(p, q).explain())) == (first is not np.float32)


def test_samples_that_overlap_enough_are_seldom_refused():
    rng = np.random.default_rng(0)
    for mean, sd in (1.5, 1), (1, 0.15):
        found = []
        for _ in range(100):
            with suppress(cw.InputError):
                found.append(kl(rng.normal(mean, sd, 100), rng.normal(size=100), "e").value)
        assert len(found) >= 80
        assert np.mean(found) == approx((sd**2 + mean**2 - 1) / 2 - np.log(sd), rel=0.2)
