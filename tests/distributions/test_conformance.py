"""One battery for every distribution, against SciPy."""

import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.distributions.exponential_families import FORMS
from chalkwork.distributions.symbolic import density_of
from chalkwork.distributions.typed import as_distribution, families

COV = np.array([[2.0, 0.6], [0.6, 1.0]])
SINGLE = [
    (d.Bernoulli(0.3), stats.bernoulli(0.3)),
    (d.Binomial(12, "1/3"), stats.binom(12, 1 / 3)),
    (d.Binomial(50_000, 0.2), stats.binom(50_000, 0.2)),
    (d.Geometric(0.2), stats.geom(0.2)),
    (d.Poisson(3.5), stats.poisson(3.5)),
    (d.NegativeBinomial(2.5, 0.3), stats.nbinom(2.5, 0.3)),
    (d.BetaBinomial(9, 2, 3.5), stats.betabinom(9, 2, 3.5)),
    (d.Categorical({5: 0.2, -1: 0.5, 2: 0.3}), stats.rv_discrete(values=([-1, 2, 5], [0.5, 0.3, 0.2]))()),
    (d.Uniform(-1, 3), stats.uniform(-1, 4)),
    (d.Exponential(2), stats.expon(scale=0.5)),
    (d.Normal(3, 2), stats.norm(3, 2)),
    (d.LogNormal(0.5, 0.4), stats.lognorm(0.4, scale=math.exp(0.5))),
    (d.Gamma(3, 2), stats.gamma(3, scale=0.5)),
    (d.Gamma(1, 2), stats.gamma(1, scale=0.5)),
    (d.Gamma(0.4, 2), stats.gamma(0.4, scale=0.5)),
    (d.InverseGamma(7, 2), stats.invgamma(7, scale=2)),
    (d.Beta(2, 5), stats.beta(2, 5)),
    (d.Beta(0.5, 1), stats.beta(0.5, 1)),
    (d.Beta(3e4, 2e4), stats.beta(3e4, 2e4)),
    (d.ChiSquared(4), stats.chi2(4)),
    (d.StudentT(7, 1, 2), stats.t(7, 1, 2)),
    (d.F(5, 20), stats.f(5, 20)),
    (d.Lomax(9, 2), stats.lomax(9, scale=2)),
]
SEVERAL = [
    (d.Multinomial(7, [0.2, 0.5, 0.3]), stats.multinomial(7, [0.2, 0.5, 0.3]).logpmf),
    (d.DirichletMultinomial(7, [2, 0.5, 3]), stats.dirichlet_multinomial([2, 0.5, 3], 7).logpmf),
    (d.Dirichlet([2, 1, 3]), stats.dirichlet([2, 1, 3]).logpdf),
    (d.Dirichlet([2e4, 1e4, 3e4]), stats.dirichlet([2e4, 1e4, 3e4]).logpdf),
    (d.MultivariateNormal([1, -2], COV), stats.multivariate_normal([1, -2], COV).logpdf),
    (d.MultivariateT(9, [1, -2], COV), stats.multivariate_t([1, -2], COV, 9).logpdf),
    (d.InverseWishart(14, COV), stats.invwishart(14, COV).logpdf),
    (d.NormalInverseGamma(1, 3, 8, 2), lambda x: stats.normal_inverse_gamma(1, 3, 8, 2).logpdf(*x)),
    (d.Independent([d.Poisson(1), d.Poisson(4)]), lambda x: stats.poisson([1, 4]).logpmf(x).sum()),
]
PAIR = d.NormalInverseWishart([1, -2], 3, 14, COV)
EVERY = [*(ours for ours, _theirs in SINGLE + SEVERAL), PAIR, d.Categorical({"<b>": "1/3", "y": "2/3"})]
single = pytest.mark.parametrize("ours, theirs", SINGLE, ids=[repr(pair[0]) for pair in SINGLE])
several = pytest.mark.parametrize("ours, theirs", SEVERAL, ids=[pair[0].title.template for pair in SEVERAL])
every = pytest.mark.parametrize("ours", EVERY, ids=[type(ours).__name__ for ours in EVERY])


def test_the_battery_has_every_family():
    assert {type(ours) for ours in EVERY} == {*families().values(), d.Independent}


@single
def test_density_and_tails_inside_at_the_ends_and_outside(ours, theirs):
    inside = theirs.ppf([1e-6, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6])
    x = np.concatenate([inside, inside + 0.5, [-7.0, -1.0, 0.0, 1.0, 3.0]])
    log_density = theirs.logpmf if ours.discrete else theirs.logpdf
    for name, expected in ("log_prob", log_density), ("cdf", theirs.cdf), ("survival", theirs.sf):
        found = getattr(ours, name)
        assert_allclose(found(x), expected(x), rtol=1e-9, atol=1e-14)
        assert_allclose([found(value) for value in x.tolist()], found(x), rtol=1e-12)
        assert_allclose(found(np.tile(inside, (20_000, 1)))[-1], expected(inside), rtol=1e-9, atol=1e-14)
    with np.errstate(divide="ignore"):
        assert_allclose(ours.log_cdf(inside), np.log(theirs.cdf(inside)), rtol=1e-8, atol=1e-14)
        assert_allclose(ours.log_survival(inside), np.log(theirs.sf(inside)), rtol=1e-8, atol=1e-14)
    edges = [-np.inf, np.inf, np.nan]
    assert_array_equal(ours.log_prob(edges), [-np.inf, -np.inf, 0])
    assert_array_equal(ours.cdf(edges), [0, 1, np.nan])
    assert_array_equal(ours.log_survival(edges), [0, -np.inf, np.nan])
    assert ours.log_prob([]).shape == ours.cdf([]).shape == ours.quantile([]).shape == (0,)


@single
def test_summaries_and_quantiles(ours, theirs):
    assert_allclose([ours.mean, ours.variance], theirs.stats(), rtol=1e-12)
    if hasattr(theirs, "pmf"):  # SciPy's own sum stops too soon on wide ones.
        entropy = special.entr(theirs.pmf(np.arange(theirs.ppf(1e-15), theirs.isf(1e-15) + 1))).sum()
    else:
        entropy = theirs.entropy()
    assert_allclose(ours.entropy, entropy, rtol=1e-7)
    shares = [1e-9, 0.025, 0.31, 0.55, 0.999]
    assert_allclose(ours.quantile(shares), theirs.ppf(shares), rtol=1e-7)
    assert (ours.quantile(0), ours.quantile(1)) == ours.support == theirs.support()
    grid = ours.quantile(np.linspace(0.01, 0.99, 99))
    assert_allclose(ours.quantile(ours.cdf(grid)), grid, rtol=1e-9, atol=1e-12)
    assert ours.log_prob(ours.mode) >= ours.log_prob(grid).max() - 1e-12


@single
def test_draws_follow_the_cdf(ours, theirs):
    draws = ours.sample(40_000, rng=1)
    points = np.unique(theirs.ppf(np.linspace(0.05, 0.95, 10)))
    assert_allclose((draws[:, None] <= points).mean(axis=0), theirs.cdf(points), atol=0.01)


@single
def test_the_symbolic_density_is_the_same(ours, theirs):
    x, point = sp.Symbol("x"), sp.Rational(str(ours.quantile(0.6)))
    if ours.mean < 1e3 and ours.sd > 0.01:
        assert float(density_of(ours, x).subs(x, point)) == pytest.approx(ours.prob(float(point)))


@single
def test_the_probability_of_a_range(ours, theirs):
    low, high = theirs.ppf([0.35, 0.93]).tolist()
    at_low = theirs.pmf(low) if ours.discrete else 0
    for ends, expected in [
        ((low, high), theirs.cdf(high) - theirs.cdf(low) + at_low),
        ((low, low), at_low),
        ((None, high), theirs.cdf(high)),
        ((low, None), theirs.sf(low) + at_low),
        ((-1e9, 1e9), 1),
        ((-1e9, -1e8), theirs.cdf(-1e8)),
    ]:
        found = ours.probability(*ends)
        assert float(found) == pytest.approx(expected, rel=1e-9)
        found.explain().check()
        assert found.explain("zh").latex()
    assert ours.probability(low, high).explain().check()
    ours.critical_value(0.9).explain().check()


@several
def test_several_values(ours, theirs):
    draws = ours.sample(60_000, rng=2)
    expected = [theirs(point) for point in draws[:5]]
    assert_allclose(ours.log_prob(draws)[:5], expected, rtol=1e-9)
    assert_allclose([ours.log_prob(point) for point in draws[:5]], expected, rtol=1e-9)
    assert (np.abs(draws.mean(axis=0) - ours.mean) < 0.02 * ours.sd).all()
    assert_allclose(draws.var(axis=0), ours.variance, rtol=0.08)
    assert ours.log_prob(np.full(draws.shape[1:], np.nan)) == 0
    assert ours.log_prob(np.full(draws.shape[1:], np.inf)) == -np.inf
    if not isinstance(ours, d.DirichletMultinomial):
        assert ours.entropy == pytest.approx(-ours.log_prob(draws).mean(), abs=0.03)
        assert ours.log_prob(ours.mode) >= ours.log_prob(draws).max() - 1e-12


def test_the_normal_inverse_wishart():
    means, covs = PAIR.sample(60_000, rng=3)
    expected = [
        stats.invwishart(14, COV).logpdf(cov) + stats.multivariate_normal([1, -2], cov / 3).logpdf(mean)
        for mean, cov in zip(means[:5], covs, strict=False)
    ]
    logs = PAIR.log_prob((means, covs))
    assert_allclose(logs[:5], expected)
    assert_allclose(means.var(axis=0), PAIR.variance[0], rtol=0.05)
    assert PAIR.entropy == pytest.approx(-logs.mean(), abs=0.03)
    assert PAIR.log_prob(PAIR.mode) >= logs.max()


def test_points_outside_a_support_of_several_values():
    assert_array_equal(d.Dirichlet([2, 2]).log_prob([[0.5, 0.6], [-0.5, 1.5], [0, 1]]), -np.inf)
    assert_array_equal(d.Multinomial(3, [0.5, 0.5]).log_prob([[1, 1], [1.5, 1.5], [-1, 4]]), -np.inf)
    assert d.Multinomial(3, [0, 1]).log_prob([0, 3]) == pytest.approx(0)
    matrices = [COV, [[1, 2], [2, 1]], [[1, 0.5], [0, 1]], -COV]
    assert np.isfinite(d.InverseWishart(5, COV).log_prob(matrices)).tolist() == [True, False, False, False]


@every
def test_the_working_the_picture_and_copies(ours):
    assert pickle.loads(pickle.dumps(ours)) == ours
    assert eval(repr(ours), {name: getattr(d, name) for name in [*families(), "Independent"]}) == ours
    ours.explain().check()
    assert "<b>" not in ours.report("zh").html() and ours.explain().markdown()


@pytest.mark.parametrize("ours", [ours for ours in EVERY if type(ours).__name__ in FORMS], ids=repr)
def test_the_exponential_form_gives_the_density(ours):
    form, x = ours.exponential_form(), ours.sample(4, rng=0)
    pairs = zip(form.natural_parameters, form.statistics(x), strict=True)
    exponent = sum((eta * statistic).reshape(4, -1).sum(axis=1) for eta, statistic in pairs)
    assert_allclose(form.log_base(x) + exponent - form.log_partition, ours.log_prob(x), atol=1e-7)
    assert form.explain().check() >= 2


def test_far_tails():
    assert d.Poisson(3).log_survival(400) == pytest.approx(-1568.9436, abs=1e-4)
    assert d.ChiSquared(4).log_survival(2000) == pytest.approx(-993.0912, abs=1e-4)
    with mpmath.workdps(60):

        def beta(a, b, x):
            return mpmath.betainc(a, b, 0, x, regularized=True)

        one = mpmath.mpf(1)
        for found, expected in [
            (d.Poisson(2000).log_cdf(30), mpmath.gammainc(31, 2000, mpmath.inf, regularized=True)),
            (d.Gamma(900, 1).log_cdf(50), mpmath.gammainc(900, 0, 50, regularized=True)),
            (d.InverseGamma(3, 900).log_cdf(1), mpmath.gammainc(3, 900, mpmath.inf, regularized=True)),
            (d.Binomial(5000, 0.25).log_survival(3000), beta(3001, 2000, 0.25)),
            (d.Binomial(5000, 0.25).log_cdf(100), beta(4900, 101, 0.75)),
            (d.Beta(700, 3).log_cdf(0.125), beta(700, 3, 0.125)),
            (d.StudentT(300).log_survival(900), beta(150, 0.5, one * 300 / 810_300) / 2),
            (d.StudentT(1).log_cdf(-1e280), mpmath.atan(one / 1e280) / mpmath.pi),
            (d.F(4, 600).log_survival(9000), beta(300, 2, one * 600 / 36_600)),
            (d.Normal().log_survival(100), mpmath.ncdf(-100)),
            (d.Geometric(0.5).log_survival(5000), one / 2**5000),
            (d.Normal().log_cdf(9), mpmath.ncdf(9)),
        ]:
            assert found == pytest.approx(float(mpmath.log(expected)), rel=1e-11, abs=0)


def test_large_parameters_keep_their_digits():
    with mpmath.workdps(60):
        k, rate = mpmath.mpf(10**13 + 10**6), mpmath.mpf(10**13)
        expected = k * mpmath.log(rate) - rate - mpmath.loggamma(k + 1)
        assert d.Poisson(1e13).log_prob(float(k)) == pytest.approx(float(expected), abs=1e-8)
        expected = (2 * rate - 2) * mpmath.log(0.5) - 2 * mpmath.loggamma(rate) + mpmath.loggamma(2 * rate)
        assert d.Beta(1e13, 1e13).log_prob(0.5) == pytest.approx(float(expected), abs=1e-8)
    assert d.StudentT(1e14).log_prob(1) == pytest.approx(stats.norm.logpdf(1), abs=1e-12)


def test_moments_that_do_not_exist():
    assert math.isnan(d.StudentT(1).mean) and d.StudentT(2).variance == d.InverseGamma(1, 1).mean == math.inf
    assert "too heavy" in str(d.StudentT(1).explain())


SIZES = st.floats(-3, 6).map(lambda power: float(f"{10**power:.3g}"))
CHANCES = st.sampled_from([0, 1e-9, 0.001, 0.3, 0.5, 0.999, 1])


@given(
    st.one_of(
        *(
            st.builds(kind, SIZES, SIZES)
            for kind in (d.Gamma, d.InverseGamma, d.Beta, d.F, d.Normal, d.Lomax)
        ),
        *(st.builds(kind, SIZES) for kind in (d.Poisson, d.Exponential, d.ChiSquared, d.StudentT)),
        st.builds(d.Binomial, st.integers(0, 10**6), CHANCES),
        st.builds(d.Bernoulli, CHANCES),
        st.builds(d.Geometric, CHANCES.filter(bool)),
    ),
    st.floats(allow_nan=False),
)
def test_any_parameters_give_sound_tails_and_a_true_working(ours, x):
    assert ours.cdf(x) + ours.survival(x) == pytest.approx(1)
    assert ours.log_cdf(x) <= 0 and ours.log_survival(x) <= 0 and not np.isnan(ours.log_prob(x))
    assert ours.explain().check()
    ours.probability(1, 3).explain().check()


@pytest.mark.parametrize(
    "text, expected",
    [
        ("N(0, 2)", d.Normal(0, 2)),
        ("normal", d.Normal()),
        ("Exponential(λ = 2)", d.Exponential(rate=2)),
        ("gamma(rate=1/2, shape=3)", d.Gamma(3, 0.5)),
        ("chi-squared(4)", d.ChiSquared(4)),
        ("二项分布（１０，０.５）", d.Binomial(10, 0.5)),
        ("categorical({rain: 40%, sun: 3/5})", d.Categorical({"rain": 0.4, "sun": 0.6})),
        ("dirichlet(1, 2, 3)", d.Dirichlet([1, 2, 3])),
        ("mvn([0 1], [2 1; 1 2])", d.MultivariateNormal([0, 1], [[2, 1], [1, 2]])),
    ],
)
def test_typed_distributions(text, expected):
    assert as_distribution(text) == expected


@given(st.sampled_from(sorted(families())), st.text("0123456789.,;-/[]{}():=enp ", max_size=14))
def test_any_typed_text_gives_a_distribution_or_an_input_error(name, arguments):
    try:
        assert isinstance(as_distribution(f"{name}({arguments})"), d.Distribution)
    except cw.InputError as error:
        assert str(error)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: d.Binomial(2.5, 0.5), "whole number"),
        (lambda: d.Uniform(1, 1), "below high"),
        (lambda: d.Normal().quantile(1.5), "from 0 to 1"),
        (lambda: d.Normal().cdf(["one"]), "not a number"),
        (lambda: d.Normal().probability(2, 1), "below high"),
        (lambda: d.Uniform().exponential_form(), "no exponential form"),
        (lambda: d.Bernoulli(0).exponential_form(), "no logarithm"),
        (lambda: d.Dirichlet([1, 1]).log_prob([0.5, np.nan]), "partly missing"),
        (lambda: d.InverseWishart(1, COV), "> 1"),
        (lambda: as_distribution("gamma(2, scale=3)"), r"Gamma\(shape, rate\)"),
        (lambda: as_distribution("__import__('os')"), "no distribution"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


@pytest.mark.parametrize("law", [d.StudentT(2.5), d.StudentT(7), d.Beta(2, 5), d.F(6, 7)], ids=repr)
def test_far_quantiles_undo_the_cdf(law):
    shares = 10.0 ** -np.array([300, 250, 200, 100, 30, 3])
    assert law.log_cdf(law.quantile(shares)) == pytest.approx(np.log(shares))


def test_quantiles_of_widely_spread_counts():
    shares = np.random.default_rng(0).random(300)
    assert d.Poisson(3e6).quantile(shares).tolist() == stats.poisson(3e6).ppf(shares).tolist()
    assert (
        d.NegativeBinomial(0.01, 1e-4).quantile(shares).tolist()
        == stats.nbinom(0.01, 1e-4).ppf(shares).tolist()
    )
    assert d.Geometric(1e-15).quantile(1 - 2**-20) == pytest.approx(20 * np.log(2) * 1e15)


@pytest.mark.filterwarnings("error")
def test_a_lomax_draw_beyond_the_doubles_is_infinite_without_a_warning():
    assert np.isinf(d.Lomax(0.001, 1).sample(100, rng=0)).any()
