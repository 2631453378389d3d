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
