import json
import math
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import chalkwork as cw
from chalkwork import distributions as d

TOSSES = [1, 1, 0, 1, 1, 0, 1, 1, 0, 1]
X = [1.2, 0.4, 2.9, 1.7]
ROWS = np.array([[1.0, 2.0], [0.5, 0.1], [2.5, 3.0]])
COV = np.array([[2.0, 0.6], [0.6, 1.0]])
# Our prior, SciPy's, the family, what is known, SciPy's probability of a value, the data and a next value.
PAIRS = [
    (d.Beta(2, 3), stats.beta(2, 3), d.Bernoulli, {}, stats.bernoulli.pmf, TOSSES, 1),
    (d.Beta(2, 3), stats.beta(2, 3), d.Binomial, {"n": 6}, lambda x, p: stats.binom.pmf(x, 6, p), [2, 5], 4),
    (d.Gamma(3, 2), stats.gamma(3, 0, 0.5), d.Poisson, {}, stats.poisson.pmf, [2, 0, 5], 3),
    (
        d.Gamma(3, 2),
        stats.gamma(3, 0, 0.5),
        d.Exponential,
        {},
        lambda x, t: stats.expon.pdf(x, 0, 1 / t),
        X,
        0.7,
    ),
    (d.Normal(1, 3), stats.norm(1, 3), d.Normal, {"sd": 2}, lambda x, t: stats.norm.pdf(x, t, 2), X, 0.7),
    (
        d.InverseGamma(3, 2),
        stats.invgamma(3, 0, 2),
        d.Normal,
        {"mean": 1},
        lambda x, t: stats.norm.pdf(x, 1, t**0.5),
        X,
        0.7,
    ),
]


def sound(result, page=False):
    assert result.explain().check() >= 1
    assert result.explain("zh").markdown() != result.explain().markdown()
    json.dumps(result.to_dict(), allow_nan=False)
    assert not page or "<svg" in result.report().html()


def test_seven_heads_in_ten():
    found = d.estimate(d.Bernoulli, TOSSES, prior=d.Normal(0.5, math.sqrt(0.1)))
    assert found.distribution.p == pytest.approx(0.663496, abs=5e-7) and found.mle.distribution.p == 0.7
    after = d.posterior(d.Beta(2, 2), d.Bernoulli, TOSSES)
    assert after.distribution == d.Beta(9, 5)
    assert after.evidence == Fraction(6 * math.factorial(8) * math.factorial(4), math.factorial(13))
    assert d.estimate(d.Bernoulli, TOSSES, "beta(2, 2)").parameters == {"p": Fraction(2, 3)}
    sound(found, page=True)
    sound(after, page=True)


@pytest.mark.parametrize(("prior", "peer", "family", "known", "chance", "x", "following"), PAIRS)
def test_conjugate_updates_against_integration(prior, peer, family, known, chance, x, following):
    found = d.posterior(prior, family, x, level=0.9, **known)
    low, high = peer.ppf([1e-13, 1 - 1e-9])

    def joint(t):
        return peer.pdf(t) * chance(np.array(x)[:, None], t).prod(axis=0)

    def area(function, upto=high):
        return integrate.tanhsinh(
            lambda t: function(t.ravel()).reshape(t.shape), low, upto, minlevel=6
        ).integral

    evidence, grid = area(joint), peer.ppf([0.2, 0.5, 0.8])
    assert float(found.evidence) == pytest.approx(evidence, rel=1e-7)
    assert found.log_evidence == pytest.approx(math.log(evidence))
    assert found.distribution.prob(grid) == pytest.approx(joint(grid) / evidence)
    assert found.predictive.prob(following) == pytest.approx(
        area(lambda t: joint(t) * chance(following, t)) / evidence
    )
    assert [area(joint, end) / evidence for end in next(iter(found.intervals.values()))] == pytest.approx(
        [0.05, 0.95]
    )
    peak = d.estimate(family, x, prior, **known)
    (value,) = peak.parameters.values()
    searched = optimize.minimize_scalar(
        lambda t: -np.log(joint(np.array([t]))[0]), bounds=found.distribution.interval(0.999)
    )
    assert float(value) ** (1 + ("mean" in known)) == pytest.approx(searched.x, rel=1e-4)
    sound(found)
    sound(peak)


def test_normal_inverse_gamma_against_integration():
    prior = d.NormalInverseGamma(1, 2, 3, 4)
    found = d.posterior(prior, d.Normal, X)
    mean, variance = np.meshgrid(np.linspace(-25, 25, 1001), np.exp(np.linspace(-4, 6, 201)))
    density = stats.invgamma.pdf(variance, 3, 0, 4) * stats.norm.pdf(mean, 1, np.sqrt(variance / 2))
    density *= stats.norm.pdf(np.array(X)[:, None, None], mean, np.sqrt(variance)).prod(axis=0)
    mass = density * variance * 0.05 * 0.05
    assert found.evidence == pytest.approx(mass.sum())
    assert found.distribution.log_prob([mean[80, 520], variance[80, 520]]) == pytest.approx(
        np.log(density[80, 520] / mass.sum())
    )
    assert found.predictive.prob(0.7) == pytest.approx(
        np.average(stats.norm.pdf(0.7, mean, variance**0.5), weights=mass)
    )
    assert found.marginals["mean"].variance == pytest.approx(
        np.cov(mean.ravel(), aweights=mass.ravel(), ddof=0), rel=1e-5
    )
    exact = d.estimate(d.Normal, X, prior)
    searched = d.estimate(d.Normal, X, lambda mean, sd: prior.log_prob([mean, sd**2]))
    assert searched.parameters == pytest.approx(exact.parameters, rel=1e-6)
    sound(found)
    sound(exact, page=True)
    sound(searched)


def test_dirichlet_against_integration():
    found = d.posterior(d.Dirichlet({"a": 2, "b": 1, "c": 3}), d.Categorical, "a a b a")
    counted = d.posterior(d.Dirichlet([2, 1, 3]), d.Multinomial, [3, 1, 0])

    def area(a, b, c):  # The prior's constant is Γ(6) / (Γ(2) Γ(1) Γ(3)).
        return integrate.dblquad(
            lambda q, p: 60 * p ** (1 + a) * q**b * (1 - p - q) ** (2 + c), 0, 1, 0, lambda p: 1 - p
        )[0]

    assert found.distribution == d.Dirichlet({"a": 5, "b": 2, "c": 3})
    assert [float(found.evidence), math.exp(found.log_evidence), counted.evidence / 4] == pytest.approx(
        [area(3, 1, 0)] * 3
    )
    assert found.predictive.prob("c") == pytest.approx(area(3, 1, 1) / area(3, 1, 0))
    assert counted.predictive.prob([0, 0, 4]) == pytest.approx(area(3, 1, 4) / area(3, 1, 0))
    prior = d.Dirichlet([2, 2, 3])
    exact = d.estimate(d.Categorical, [0, 0, 1], prior)
    assert exact.parameters["probabilities"].tolist() == [Fraction(3, 7), Fraction(2, 7), Fraction(2, 7)]
    searched = d.estimate(d.Categorical, [0, 0, 1], prior.log_prob, symbols=[0, 1, 2])
    assert searched.distribution.probabilities == pytest.approx(exact.distribution.probabilities)
    for result in found, counted, exact, searched:
        sound(result, page=result is exact)


def test_normal_inverse_wishart_by_bayes_rule_at_every_point():
    def log_density(at, mean, cov):
        given = stats.multivariate_normal(at.location, cov / at.count).logpdf(mean)
        return given + stats.invwishart(at.df, at.scale).logpdf(cov)

    prior = d.NormalInverseWishart([0, 1], 2, 5, COV)
    found = d.posterior(prior, d.MultivariateNormal, ROWS)
    # The ratio is the same everywhere only if the posterior is right, and is then the integral.
    for mean, cov in ([0, 0], np.eye(2)), ([3, -1], COV), ([1, 2], 3 * COV[::-1, ::-1]):
        joint = log_density(prior, mean, cov) + stats.multivariate_normal(mean, cov).logpdf(ROWS).sum()
        assert joint - log_density(found.distribution, mean, cov) == pytest.approx(found.log_evidence)
    more = d.posterior(prior, d.MultivariateNormal, [*ROWS.tolist(), [0.3, 0.9]])
    assert found.predictive.log_prob([0.3, 0.9]) == pytest.approx(more.log_evidence - found.log_evidence)
    exact = d.estimate(d.MultivariateNormal, ROWS, prior)
    searched = d.estimate(d.MultivariateNormal, ROWS, lambda mean, cov: prior.log_prob((mean, cov)))
    assert searched.distribution.cov == pytest.approx(exact.distribution.cov, rel=1e-5)
    for result in found, exact, searched:
        sound(result, page=result is found)


def test_a_vector_mean_with_known_covariance():
    prior = d.MultivariateNormal([0, 1], np.diag([3.0, 2.0]))
    found = d.posterior(prior, d.MultivariateNormal, ROWS, cov=COV)
    stacked = np.kron(np.ones((3, 3)), prior.cov) + np.kron(np.eye(3), COV)
    assert found.log_evidence == pytest.approx(
        stats.multivariate_normal([0, 1] * 3, stacked).logpdf(ROWS.ravel())
    )
    gain = np.tile(prior.cov, 3) @ np.linalg.inv(stacked)
    assert found.distribution.mean == pytest.approx(prior.mean + gain @ (ROWS - prior.mean).ravel())
    sound(found)
    sound(d.estimate(d.MultivariateNormal, ROWS, prior, cov=COV))


def test_updating_twice_is_updating_once_and_stays_exact():
    prior = d.NormalInverseGamma("1/3", 1, 2, "0.1")
    half = d.posterior(prior, d.Normal, "1.5 2").distribution
    assert (
        d.posterior(half, d.Normal, "0.1 7").parameters
        == d.posterior(prior, d.Normal, "1.5 2 0.1 7").parameters
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(scale, shift):
    def answers(scale, shift):
        x = np.array(X) * scale + shift
        after = d.posterior(d.NormalInverseGamma(shift, 2, 3, 4 * scale**2), d.Normal, x)
        one = d.estimate(d.Normal, x, d.StudentT(3, shift, scale), sd=scale)
        both = d.estimate(d.Normal, x, {"mean": d.Normal(shift, scale), "sd": d.Exponential(1 / scale)})
        assert after.explain().check() and one.explain().check()
        places = np.array([*after.intervals["mean"], one.distribution.mean, both.distribution.mean])
        return [
            *(places - shift) / scale,
            both.distribution.sd / scale,
            after.log_evidence + 4 * math.log(scale),
        ]

    assert answers(scale, shift) == pytest.approx(answers(1, 0), rel=1e-3 if shift else 1e-6)


@pytest.mark.parametrize(
    ("family", "x", "prior", "known", "expected"),
    [
        (d.Bernoulli, TOSSES, d.Uniform(0.2, 0.6), {}, 0.6),
        (d.Bernoulli, TOSSES, d.Categorical({0.5: 0.5, 0.75: 0.4, 0.9: 0.1}), {}, 0.75),
        (d.Bernoulli, TOSSES, lambda p: math.log(p) + math.log(1 - p), {}, 2 / 3),
        (d.Bernoulli, [1, 1], d.Normal(0.9, 1), {}, 1),
        (d.Bernoulli, [0, 0], d.Beta(0.5, 0.5), {}, 0),
        (d.Poisson, [0, 0], d.Exponential(1), {}, 0),
        (d.Poisson, [3, 4, 4], d.Geometric(0.1), {}, 4),
        (d.Normal, [0.5], lambda mean: -abs(mean), {"sd": 1}, 0),
        (d.Normal, [3.0], lambda mean: -abs(mean), {"sd": 1}, 2),
        (
            d.Normal,
            [6.0],
            d.StudentT(1, 0, 1e-9),
            {"sd": 1},
            0,
        ),  # a taller, far narrower peak than the data's
        (d.Uniform, [1, 3], d.Lomax(2, 1), {"low": 0}, 3),
        (d.Exponential, [0.0], d.Normal(0, 1), {}, 1),
        (d.Geometric, [2, 5], d.Beta(3, 2), {}, 0.4),
    ],
)
def test_the_peak_under_awkward_priors(family, x, prior, known, expected):
    found = d.estimate(family, x, prior, **known)
    assert [*found.parameters.values()] == pytest.approx([expected], abs=1e-6)
    sound(found)
    assert found.plot().axes


def test_a_prior_gives_an_estimate_where_the_data_alone_cannot():
    found = d.estimate(d.Normal, [5.0], {"variance": d.InverseGamma(2, 7)})
    assert found.mle is None and (found.distribution.mean, found.distribution.variance) == pytest.approx(
        (5, 2)
    )
    sound(found, page=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: d.posterior(d.Normal(0.5, 1), d.Bernoulli, TOSSES), "not conjugate.*Beta"),
        (lambda: d.posterior(d.Normal(0, 1), d.Normal, X), "not conjugate"),
        (lambda: d.posterior(d.Dirichlet({"a": 1, "b": 1}), d.Categorical, "a z"), "“z”"),
        (lambda: d.posterior(d.Dirichlet([1, 1]), d.Categorical, "a b c"), "about 2 values"),
        (lambda: d.estimate(d.Categorical, [0], d.Dirichlet([0.5, 0.5])), "no single peak"),
        (lambda: d.estimate(d.Bernoulli, TOSSES, d.Uniform(2, 3)), "rules out"),
        (lambda: d.estimate(d.Gamma, X, d.Gamma(1, 1)), "say which"),
        (lambda: d.estimate(d.Gamma, X, {"scale": d.Gamma(1, 1)}), "choose from shape, rate"),
        (lambda: d.estimate(d.Gamma, X, lambda shape: 0), "each unknown"),
        (lambda: d.estimate(d.Normal, X, 3), "must be a distribution"),
        (lambda: d.estimate(d.Normal, [1.0], d.Normal(0, 1)), "without end"),
        (lambda: d.estimate(d.Normal, [1.0], lambda sd: 0, mean=1), "without end"),
        (lambda: d.estimate(d.Exponential, [0.0], lambda rate: 0), "without end"),
    ],
)
def test_bad_priors_are_named(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


@pytest.mark.parametrize("size", [10**6, 10**12])
def test_large_counts_keep_their_digits_and_their_working(size):
    x = d.Poisson(size).sample(20, 0).tolist()
    found, after = d.estimate(d.Poisson, x), d.posterior(d.Gamma(2, Fraction(1, size)), d.Poisson, x)
    with mpmath.workdps(50):
        total, rate, orders = mpmath.mpf(sum(x)), 1 / mpmath.mpf(size), sum(mpmath.loggamma(k + 1) for k in x)
        best = total * mpmath.log(total / 20) - total - orders
        evidence = (
            2 * mpmath.log(rate) - (total + 2) * mpmath.log(rate + 20) + mpmath.loggamma(total + 2) - orders
        )
    assert found.log_likelihood == pytest.approx(float(best), rel=1e-9)
    assert after.log_evidence == pytest.approx(float(evidence), rel=1e-9)
    assert found.explain().check() and after.explain().check()


def test_the_next_count_after_a_vast_number():
    assert d.posterior(d.Gamma(1, 1), d.Poisson, [3], weights=[1e18]).predictive.mean == pytest.approx(3)
    with pytest.raises(cw.InputError, match=r"Row 2 .* whole numbers from 0 to 1000000000000000"):
        d.posterior(d.Gamma(1, 1), d.Poisson, [1, 10**18])


def test_a_dirichlet_is_matched_to_the_outcomes_by_name():
    prior, table = d.Dirichlet({"b": 1, "a": 10}), pd.DataFrame({"a": [1], "b": [2]})
    assert d.posterior(prior, d.Multinomial, table).distribution == d.Dirichlet({"a": 11, "b": 3})
    assert d.posterior(prior, d.Multinomial, [2, 1]).distribution == d.Dirichlet({"b": 3, "a": 11})
    assert d.posterior(prior, d.Categorical, "a b b", symbols="a b").distribution == d.Dirichlet(
        {"a": 11, "b": 3}
    )
    die = d.posterior(d.Dirichlet([1] * 6), d.Categorical, [2, 6, 6]).distribution
    assert die == d.Dirichlet([1, 2, 1, 1, 1, 3], range(1, 7))
    with pytest.raises(cw.InputError, match="mentions “b”"):
        d.posterior(prior, d.Multinomial, table.rename(columns={"b": "c"}))
