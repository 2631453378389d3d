"""A multivariate normal keeps the names of its variables."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import chalkwork as cw
from chalkwork import distributions as d

NAMES = ("bill_length_mm", "bill_depth_mm", "body_mass_g")
TABLE = cw.examples.load("penguins")
X = TABLE[list(NAMES)].dropna()
NORMAL = d.estimate(d.MultivariateNormal, X).distribution


def test_points_are_matched_by_name():
    expected = stats.multivariate_normal(X.mean(), X.cov(ddof=0)).logpdf(X)
    assert NORMAL.names == NAMES
    for rows in X.to_numpy(), X[X.columns[::-1]], TABLE.loc[X.index], X.set_axis(list("abc"), axis=1):
        assert NORMAL.log_prob(X[:3].to_dict("list")) == approx(expected[:3])
        assert NORMAL.log_prob(rows) == approx(expected)
    for row in X.iloc[0][::-1], X.iloc[0][::-1].to_dict():
        assert NORMAL.log_prob(row) == approx(expected[0])


def test_a_labelled_covariance_follows_the_mean():
    normal = d.MultivariateNormal(X.mean(), X[X.columns[::-1]].cov())
    assert (normal.names, normal.cov) == (NAMES, approx(np.cov(X.T)))
    assert d.MultivariateNormal({"a": 1, "b": 2}, "3 1; 1 3").marginal("b").distribution.mean == [2]


def test_names_pick_variables_and_are_shown():
    slope, intercept = np.polyfit(X.body_mass_g, X.bill_length_mm, 1)
    given = NORMAL.condition({"body_mass_g": 5000})
    assert given.distribution.names == NAMES[:2]
    assert given.distribution.mean[0] == approx(intercept + 5000 * slope)
    backwards = NORMAL.marginal(NAMES[::-1])
    squared = NORMAL.product(backwards.distribution)
    assert squared.distribution.cov == approx(NORMAL.cov / 2)
    for result in NORMAL, given, backwards, squared, NORMAL.joint([[1, 0, 0]], [[1]]):
        assert result.explain().check() and "bill_length_mm" in str(result.summary())
    for result in NORMAL, given, NORMAL.ellipse():
        assert result.plot().axes[0].get_xlabel() == "bill_length_mm"


def test_wrong_names_are_refused():
    with pytest.raises(cw.InputError, match="choose from"):
        NORMAL.marginal("mass")
    for names in ["a"], ["a", "a"]:
        with pytest.raises(cw.InputError, match="2 different names"):
            d.MultivariateNormal([0, 0], np.eye(2), names)


FEW, BACK = X[:9], X[list(NAMES[::-1])]


@pytest.mark.parametrize(
    "work",
    [
        lambda of: d.estimate(d.MultivariateNormal, FEW, mean=of.mean()),
        lambda of: d.estimate(d.MultivariateNormal, FEW, cov=of.cov()),
        lambda of: d.estimate(
            d.MultivariateNormal, FEW, d.MultivariateNormal(of.mean(), of.cov()), cov=X.cov()
        ),
        lambda of: d.posterior(
            d.MultivariateNormal(of.mean(), of.cov()), d.MultivariateNormal, FEW, cov=of.cov()
        ),
        lambda of: d.posterior(d.NormalInverseWishart(of.mean(), 2, 6, of.cov()), d.MultivariateNormal, FEW),
        lambda of: NORMAL.affine(of[:2]),
    ],
)
def test_priors_and_known_values_are_matched_by_name(work):
    by_position = work(X.set_axis(range(3), axis=1)).distribution.parameters
    result = work(BACK)
    for name, value in result.distribution.parameters.items():
        assert value == approx(by_position[name])
    assert result.explain().check()


def test_other_distributions_match_names_too():
    student = d.MultivariateT(4, X.mean(), BACK.cov())
    assert student.log_prob(BACK) == approx(stats.multivariate_t(X.mean(), X.cov(), 4).logpdf(X))
    wishart = d.InverseWishart(6, X.cov())
    assert wishart.log_prob(BACK.cov()) == approx(stats.invwishart(6, X.cov()).logpdf(X.cov()))
    assert d.Dirichlet({"a": 2, "b": 9}).log_prob({"b": 0.8, "a": 0.2}) == approx(
        stats.beta(2, 9).logpdf(0.2)
    )
    assert d.Categorical({"a": 0.2, "b": 0.8}, ["b", "c", "a"]).probabilities.tolist() == [0.8, 0, 0.2]
