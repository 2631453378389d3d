import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import chalkwork as cw
from chalkwork import distributions as d

TOSSES = [1, 1, 0, 1, 1, 0, 1, 1, 0, 1]
# The family, SciPy's version of it, true parameters, and those that are given.
ONE_COLUMN = [
    (d.Bernoulli, stats.bernoulli, {"p": 0.3}, ()),
    (d.Binomial, stats.binom, {"n": 12, "p": 0.3}, ("n",)),
    (d.Geometric, stats.geom, {"p": 0.3}, ()),
    (d.Poisson, lambda rate: stats.poisson(rate), {"rate": 4}, ()),
    *(
        (d.NegativeBinomial, lambda r, p: stats.nbinom(r, p), {"r": 2, "p": 0.3}, k)
        for k in ((), ("r",), ("p",))
    ),
    (d.Exponential, lambda rate: stats.expon(0, 1 / rate), {"rate": 4}, ()),
    *(
        (d.Normal, lambda mean, sd: stats.norm(mean, sd), {"mean": 3, "sd": 2}, k)
        for k in ((), ("sd",), ("mean",))
    ),
    (
        d.LogNormal,
        lambda log_mean, log_sd: stats.lognorm(log_sd, 0, np.exp(log_mean)),
        {"log_mean": 1, "log_sd": 0.5},
        (),
    ),
    *(
        (d.Gamma, lambda shape, rate: stats.gamma(shape, 0, 1 / rate), {"shape": 3, "rate": 2}, k)
        for k in ((), ("shape",), ("rate",))
    ),
    (d.InverseGamma, lambda shape, scale: stats.invgamma(shape, 0, scale), {"shape": 3, "scale": 2}, ()),
    (d.ChiSquared, stats.chi2, {"df": 3}, ()),
    *((d.Beta, stats.beta, {"a": 0.3, "b": 4}, k) for k in ((), ("b",))),
    *(
        (
            d.StudentT,
            lambda df, location, scale: stats.t(df, location, scale),
            {"df": 3, "location": 5, "scale": 2},
            k,
        )
        for k in ((), ("df",), ("location", "scale"))
    ),
    (d.F, lambda df1, df2: stats.f(df1, df2), {"df1": 4, "df2": 7}, ()),
]
each_family = pytest.mark.parametrize(
    ("family", "peer", "truth", "given"),
    ONE_COLUMN,
    ids=[f"{case[0].__name__}{case[3]}" for case in ONE_COLUMN],
)
COV = np.array([[2.0, 0.6], [0.6, 1.0]])
SEVERAL = {
    d.Categorical: list("abracadabra"),
    d.Multinomial: [[3, 0, 2], [1, 1, 3]],
    d.Dirichlet: stats.dirichlet([2, 0.5, 5]).rvs(60, 0),
    d.MultivariateNormal: stats.multivariate_normal([1, 5], COV).rvs(60, 0),
    d.InverseWishart: stats.invwishart(6, COV).rvs(60, 0),
    d.Uniform: [0.3, 2.5, 1.0],
}


def peer_log_likelihood(frozen, x):
    return (frozen.logpdf if hasattr(frozen, "logpdf") else frozen.logpmf)(x).sum()


def curvature_errors(function, at):
    steps = np.diag(1e-4 * np.abs(at))
    second = [
        [
            (function(at + a + b) - function(at + a - b) - function(at - a + b) + function(at - a - b))
            / (4 * a.sum() * b.sum())
            for a in steps
        ]
        for b in steps
    ]
    return np.sqrt(np.linalg.inv(-np.array(second)).diagonal())


def sound(result, least=3):
    assert result.explain().check() >= least
    assert result.explain("zh").markdown() != result.explain().markdown()
    assert "nan" not in result.explain().latex().lower()
    json.dumps(result.to_dict(), allow_nan=False)


def test_seven_heads_in_ten():
    found = d.estimate(d.Bernoulli, TOSSES)
    assert found.distribution == d.Bernoulli(0.7) and found.parameters == {"p": Fraction(7, 10)}
    assert found.standard_errors["p"] == pytest.approx(math.sqrt(0.021))
    assert found.intervals["p"] == pytest.approx(tuple(stats.binomtest(7, 10).proportion_ci()))
    assert "7 / p - (10 - 7) / (1 - p) = 0" in str(found.explain())
    assert d.estimate("binomial", 7, n=10).parameters == found.parameters


def test_a_coin_loads_nothing_heavy():
    code = (
        "import sys, chalkwork as cw; d = cw.distributions; x = [1, 0, 1]\n"
        "for r in d.estimate(d.Bernoulli, x), d.estimate(d.Bernoulli, x, d.Normal(0.5, 1)), "
        "d.posterior(d.Beta(2, 2), d.Bernoulli, x): str(r.explain())\n"
        "assert not {'numba', 'sympy', 'pandas', 'matplotlib', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@each_family
def test_the_peak_and_its_curvature_are_those_of_scipys_density(family, peer, truth, given):
    x, known = peer(**truth).rvs(150, random_state=1), {name: truth[name] for name in given}
    found = d.estimate(family, x, **known)

    def height(values):
        return peer_log_likelihood(peer(**known, **dict(zip(found.parameters, values, strict=True))), x)

    at = np.array(list(found.parameters.values()), float)
    assert found.log_likelihood == pytest.approx(height(at), rel=1e-10)
    for step in np.diag(1e-5 * at):
        assert max(height(at + step), height(at - step)) < height(at)
    assert list(found.standard_errors.values()) == pytest.approx(curvature_errors(height, at), rel=1e-4)
    assert all(low < found.parameters[name] < high for name, (low, high) in found.intervals.items())
    sound(found)


@each_family
def test_weights_repeat_values_and_gaps_are_skipped(family, peer, truth, given):
    x, known = peer(**truth).rvs(80, random_state=2), {name: truth[name] for name in given}
    weights = np.random.default_rng(0).integers(0, 4, 80)
    repeated = d.estimate(family, np.repeat(x, weights), **known)
    weighted = d.estimate(family, [*x.tolist(), math.nan], weights=[*weights.tolist(), 3], **known)
    assert weighted.parameters == pytest.approx(repeated.parameters, rel=1e-5)
    assert weighted.standard_errors == pytest.approx(repeated.standard_errors, rel=1e-4)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood)
    assert weighted.explain().check() and "1 missing" in str(weighted.summary())


@pytest.mark.parametrize(("family", "x"), SEVERAL.items())
def test_the_other_families_show_their_working(family, x):
    found = d.estimate(family, x)
    assert found.log_likelihood == pytest.approx(found.distribution.log_prob(x).sum())
    sound(found, least=2)
    assert "<svg" in found.report("zh").html()


@pytest.mark.parametrize(
    ("family", "x"), [(d.Gamma, [1.5, 2.0, 4.0]), (d.Poisson, [0, 0]), (d.Geometric, "1 4 2")]
)
def test_the_page_has_the_likelihood_curve(family, x):
    assert "likelihood</text>" in d.estimate(family, x).report().html()


def test_shares_and_matrices():
    assert d.estimate(d.Categorical, "a b a c", symbols="a b c d").distribution == d.Categorical(
        {"a": 0.5, "b": 0.25, "c": 0.25, "d": 0}
    )
    assert d.estimate(d.Multinomial, [3, 5, 2]).distribution == d.Multinomial(10, [0.3, 0.5, 0.2])
    x = SEVERAL[d.MultivariateNormal]
    normal = d.estimate(d.MultivariateNormal, x)
    assert normal.distribution.cov == pytest.approx(np.cov(x.T, ddof=0))
    assert normal.standard_errors["mean"] == pytest.approx(stats.sem(x, ddof=0))
    assert d.estimate(d.MultivariateNormal, x, mean=[0, 0]).distribution.cov == pytest.approx(x.T @ x / 60)
    assert d.estimate("mvn", "1 2; 2 1; 4 4").parameters["cov"][0, 0] == Fraction(14, 9)


@pytest.mark.parametrize("family", [d.Dirichlet, d.InverseWishart])
def test_newton_and_the_profile_search_reach_the_peak(family):
    x = SEVERAL[family]
    found, lower = d.estimate(family, x), np.tril_indices(2)

    def flat(named):
        return (
            named.get("concentrations")
            if family is d.Dirichlet
            else np.append(named["df"], named["scale"][lower])
        )

    def height(v):
        if family is d.Dirichlet:
            return stats.dirichlet(v).logpdf(x.T).sum()
        return stats.invwishart(v[0], [[v[1], v[2]], [v[2], v[3]]]).logpdf(x.transpose(1, 2, 0)).sum()

    at = flat(found.parameters)
    assert optimize.minimize(lambda v: -height(v), at, method="Nelder-Mead").fun > -height(at) - 1e-9
    assert flat(found.standard_errors) == pytest.approx(curvature_errors(height, at), rel=1e-3)


def test_a_row_with_a_gap_counts_through_the_cells_it_has():
    x = SEVERAL[d.MultivariateNormal].copy()
    x[x[:, 0] > 1.5, 1] = np.nan
    found, whole = d.estimate(d.MultivariateNormal, x), x[~np.isnan(x[:, 1])]
    line = stats.linregress(*whole.T)  # Anderson's factored likelihood
    mean = x[:, 0].mean()
    assert found.distribution.mean == pytest.approx([mean, line.intercept + line.slope * mean], rel=1e-5)
    assert found.distribution.cov[0, 1] == pytest.approx(line.slope * x[:, 0].var(), rel=1e-4)
    sound(found, least=2)


@pytest.mark.parametrize(
    ("source", "known"),
    [
        (d.Normal(3, 2), {}),
        (d.Normal(3, 2), {"mean": 3}),
        (d.Exponential(2), {}),
        (d.Uniform(1, 4), {}),
        (d.Uniform(1, 4), {"low": 1}),
    ],
)
def test_exact_intervals_cover_as_often_as_they_say_on_three_values(source, known):
    found = [
        d.estimate(type(source), x, level=0.8, **known).intervals
        for x in source.sample(4500, 0).reshape(-1, 3)
    ]
    for name in found[0]:
        covered = np.mean([one[name][0] <= getattr(source, name) <= one[name][1] for one in found])
        assert covered == pytest.approx(0.8, abs=0.035)


def test_intervals_for_counts_leave_the_stated_tails():
    low, high = d.estimate(d.Poisson, [2, 0, 3]).intervals["rate"]
    assert [stats.poisson.sf(4, 3 * low), stats.poisson.cdf(5, 3 * high)] == pytest.approx([0.025, 0.025])
    low, high = d.estimate(d.Geometric, [2, 1, 5]).intervals["p"]
    assert [stats.nbinom.cdf(5, 3, low), stats.nbinom.sf(4, 3, high)] == pytest.approx([0.025, 0.025])


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize(
    "family", [d.Normal, d.StudentT, d.Uniform, d.Gamma, d.InverseGamma, d.LogNormal, d.Exponential]
)
def test_units_origin_and_order_do_not_matter(family, scale):
    x = np.random.default_rng(0).lognormal(0, 0.6, 300)
    shift = 1e9 * scale * (family in (d.Normal, d.StudentT, d.Uniform))
    plain, moved = d.estimate(family, x), d.estimate(family, x[::-1] * scale + shift)
    quartiles = plain.distribution.quantile([0.25, 0.75])
    assert (moved.distribution.quantile([0.25, 0.75]) - shift) / scale == pytest.approx(quartiles, rel=1e-5)
    assert moved.log_likelihood + 300 * math.log(scale) == pytest.approx(plain.log_likelihood, rel=1e-6)
    ratios = np.divide(list(moved.standard_errors.values()), list(plain.standard_errors.values()))
    assert all(min(abs(ratio / factor - 1) for factor in (1, scale, 1 / scale)) < 1e-3 for ratio in ratios)
    assert moved.explain().check()


@pytest.mark.parametrize(
    ("name", "mean", "sd"),
    [("1", 10000002, 1), ("2", 1.2, 0.1), ("3", 1000000.2, 0.1), ("4", 10000000.2, 0.1)],
)
def test_nist_certified_values(shared_path, name, mean, sd):
    texts = shared_path(f"nist/NumAcc{name}.dat").read_text().rpartition("---")[2].split()
    for x, digits in (texts, 1e-15), (np.array(texts, float), 1e-8):
        found = d.estimate(d.Normal, x)
        assert found.distribution.mean == pytest.approx(mean, rel=1e-15)
        assert found.distribution.sd * math.sqrt(len(x) / (len(x) - 1)) == pytest.approx(sd, rel=digits)
        assert found.explain().check()


@pytest.mark.parametrize(
    ("family", "x", "value", "interval"),
    [
        (d.Bernoulli, [1] * 10, 1, (0.025**0.1, 1)),
        (d.Bernoulli, [0.0], 0, (0, 0.975)),
        (d.Poisson, [0] * 4, 0, (0, -math.log(0.025) / 4)),
        (d.Geometric, [1, 1], 1, (0.025**0.5, 1)),
    ],
)
def test_an_estimate_at_the_edge_has_an_interval_and_no_standard_error(family, x, value, interval):
    found = d.estimate(family, x)
    (name,) = found.parameters
    assert (found.parameters[name], found.log_likelihood) == (value, 0)
    assert found.intervals[name] == pytest.approx(interval) and math.isnan(found.standard_errors[name])
    sound(found)


@pytest.mark.parametrize("x", [[0.1], [0.1] * 3, np.full(1000, 0.1)])
@pytest.mark.parametrize(
    "family",
    [
        d.Normal,
        d.LogNormal,
        d.Uniform,
        d.Gamma,
        d.InverseGamma,
        d.Beta,
        d.StudentT,
        d.F,
        d.MultivariateNormal,
    ],
)
def test_equal_values_have_no_estimate_of_spread(family, x):
    with pytest.raises(cw.InputError, match="no maximum-likelihood estimate"):
        d.estimate(family, x)


@pytest.mark.parametrize(
    ("family", "x", "settings", "words"),
    [
        (d.Exponential, [0, 0], {}, "no maximum"),
        (d.StudentT, np.linspace(0, 1, 50), {}, "Use Normal"),
        (d.NegativeBinomial, [2, 3, 2], {}, "Use Poisson"),
        (d.Poisson, pd.Series([1, None, 2.5], name="calls"), {}, "Row 3 of “calls” is 2.5"),
        (d.Gamma, [1.0, 0.0], {}, "Row 2"),
        (d.Normal, [1.0, math.inf], {}, "finite"),
        (d.Gamma, [1e-200, 3e-200], {}, "rescale"),
        (d.Normal, [math.nan], {}, "no values"),
        (d.Normal, [], {}, "no rows"),
        (d.Normal, "1 two", {}, "two"),
        (d.Normal, [[1, 2], [3, 4]], {}, "one column"),
        (d.Normal, [1, 2], {"sigma": 1}, "no parameter “sigma”"),
        (d.Normal, [1, 2], {"sd": 0}, "sd must be"),
        (d.Normal, [1, 2], {"sd": 1, "mean": 0}, "nothing to estimate"),
        (d.Normal, [1, 2], {"weights": [1]}, "weights has 1"),
        (d.Normal, [1, 2], {"level": 95}, "level"),
        (d.Binomial, [1, 2], {}, "number of trials"),
        (d.Binomial, [1, 7], {"n": 5}, "Row 2"),
        (d.Uniform, [1, 7], {"high": 5}, "Row 2"),
        (d.Multinomial, [[1, 2], [2, 2]], {}, "Row 2 adds up to 4"),
        (d.Dirichlet, [[0.5, 0.5], [0.5, math.nan]], {}, "whole rows"),
        (d.MultivariateNormal, [[1, 2], [2, 4], [3, 6]], {}, "every direction"),
        (d.InverseWishart, [[[1, 2], [2, 1]]], {}, "positive definite"),
        (d.Normal(0, 1), [1, 2], {}, "family cannot be"),
    ],
)
def test_bad_input_is_named(family, x, settings, words):
    with pytest.raises(cw.InputError, match=words):
        d.estimate(family, x, **settings)


def test_weights_that_add_up_to_one_give_an_estimate_but_no_interval():
    found = d.estimate(d.Normal, [1, 2, 5], weights="1/2 1/4 1/4")
    assert found.parameters["mean"] == Fraction(9, 4) and np.isnan(found.intervals["mean"]).all()
    sound(found)


@pytest.mark.parametrize("family", [d.Normal, d.Poisson])
@pytest.mark.parametrize("size", [10, 200_000])
def test_changing_the_array_afterwards_changes_nothing(family, size):
    x = np.random.default_rng(0).poisson(5, size).astype(float)
    expected, found = d.estimate(family, x).to_dict(), d.estimate(family, x)
    x[:] = 0
    assert found.to_dict() == expected


@pytest.mark.parametrize(
    ("family", "peer", "fixed"), [(d.Gamma(60, 1), stats.gamma, {"floc": 0}), (d.StudentT(3), stats.t, {})]
)
def test_a_curve_is_the_profile_likelihood(family, peer, fixed):
    x = family.sample(100, 0)
    found = d.estimate(type(family), x)
    grid, heights = found.plot().axes[1].lines[0].get_data()
    for value, height in zip(grid[25:90:20], heights[25:90:20], strict=True):
        best = peer.logpdf(x, *peer.fit(x, f0=value, **fixed)).sum()
        assert height == pytest.approx(math.exp(best - found.log_likelihood), abs=0.02)


@pytest.mark.parametrize("typed", ["1,5 2,5 3,1", "1,200 3,400"])
def test_a_comma_that_may_be_part_of_a_number_is_refused(typed):
    with pytest.raises(cw.InputError, match="comma"):
        d.estimate(d.Normal, typed)
