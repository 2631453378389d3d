from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
either = pytest.mark.parametrize("covariance", ["full", "tied"])


def clouds(n=900, d=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    shapes = rng.normal(size=(3, d, d)) + 2 * np.eye(d)
    return np.einsum("nab,nb->na", shapes[y], rng.normal(size=(n, d))) + rng.normal(size=(3, d))[y], y


def by_the_book(X, y, weights, covariance, rows):
    shares = np.bincount(y, weights) / weights.sum()
    means = [np.average(X[y == j], 0, weights[y == j]) for j in range(3)]
    covs = [np.atleast_2d(np.cov(X[y == j].T, aweights=weights[y == j], bias=True)) for j in range(3)]
    covs = covs if covariance == "full" else [np.average(covs, 0, shares)] * 3
    logs = [
        [
            multivariate_normal(m[s], c[np.ix_(s, s)]).logpdf(row[s]) if s.any() else 0
            for m, c in zip(means, covs, strict=True)
        ]
        for row, s in zip(rows, ~np.isnan(rows), strict=True)
    ]
    return softmax(logs + np.log(shares), axis=1)


@parametrize_with_checks([cw.GaussianDiscriminant(), cw.GaussianDiscriminant("tied"), cw.NaiveBayes()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@either
@pytest.mark.parametrize("d", [1, 2, 7])
def test_weights_and_gaps(covariance, d, small_chunks):
    (X, y), rng = clouds(d=d, seed=d), np.random.default_rng(0)
    weights, holed = rng.random(900), np.where(rng.random(X.shape) < 0.1, np.nan, X)
    model, used = cw.GaussianDiscriminant(covariance).fit(X, y, weights), ~np.isnan(holed).all(axis=1)
    expected = by_the_book(X, y, weights, covariance, holed[-40:])
    assert_allclose(model.predict_proba(holed)[-40:], expected, atol=1e-10)

    model.fit(holed, y, weights)
    assert (model.n_used_, model.n_dropped_, model.notes_) == (used.sum(), (~used).sum(), [])
    assert_allclose(model.priors_, np.bincount(y, weights * used) / (weights @ used))
    # At the maximum, the likelihood of the observed cells has no slope.
    by_mean, by_covariance = np.zeros((3, d)), np.zeros((3, d, d))
    for row, j, weight in zip(holed[used], y[used], weights[used], strict=True):
        seen = ~np.isnan(row)
        precision = np.linalg.inv(model.covariances_[j][np.ix_(seen, seen)])
        pull = precision @ (row - model.means_[j])[seen]
        by_mean[j, seen] += weight * pull
        by_covariance[j][np.ix_(seen, seen)] += weight * (np.outer(pull, pull) - precision)
    assert_allclose(by_mean, 0, atol=1e-4)
    assert_allclose(by_covariance if covariance == "full" else by_covariance.sum(axis=0), 0, atol=1e-3)


@either
def test_no_row_is_whole(covariance, tmp_path):
    X, y = clouds(d=5)
    holed = np.where(np.arange(900)[:, None] % 5 == np.arange(5), np.nan, X)
    model = cw.GaussianDiscriminant(covariance)
    best = model.fit(X, y).score(X, y)
    model.fit(holed, y).save(tmp_path / "m.cw")
    twin = cw.load(tmp_path / "m.cw")
    assert twin.score(X, y) > best - 0.03 and "Too few rows are whole" in twin.notes_[0]
    assert "have a gap: 900" in str(twin.summary()) and twin.explain(holed, "zh").check()
    with pytest.raises(cw.InputError, match="“x6” has no values"):
        model.fit(np.c_[X, np.full(900, np.nan)], y)


def test_the_linear_form():
    X, y = clouds()
    model, peer = cw.GaussianDiscriminant("tied").fit(X, y), LinearDiscriminantAnalysis("lsqr").fit(X, y)
    assert_allclose(softmax(X @ model.coef_.T + model.intercept_, axis=1), peer.predict_proba(X), atol=1e-10)
    assert not hasattr(cw.GaussianDiscriminant().fit(X, y), "coef_")


@either
def test_constant_and_repeated_columns_change_nothing(covariance):
    X, y = clouds()
    wider, model = np.c_[X, X @ [1, 2, 3], np.full(900, 0.1)], cw.GaussianDiscriminant(covariance)
    expected = model.fit(X, y).predict_proba(X)
    assert len(model.fit(wider, y).notes_) == 2
    wider[:, -1] = 1e6
    assert_allclose(model.predict_proba(wider), expected, atol=2e-3)
    assert model.explain(wider).check()


@either
def test_classes_with_too_few_rows(covariance):
    model = cw.GaussianDiscriminant(covariance)
    X, y = load_digits(return_X_y=True)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    assert model.fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.4 and model.notes_
    X, y = clouds()
    assert model.fit(np.r_[X, [[50, 50, 50]]], np.r_[y, 3]).predict([[49, 52, 50]]) == [3]
    assert model.fit([[1, 2]], ["only"]).predict_proba([[3, 4]]).tolist() == [[1]]
    assert model.report([[3, 4]]).html()


@either
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_working(covariance, lang):
    for d in 1, 3, 8:
        X, y = clouds(d=d)
        page = (
            cw.GaussianDiscriminant(covariance).fit(X, y).report(X, lang, y=y, sample_weight=np.ones(len(y)))
        )
        assert page.check() > 4 and page.latex() and page.markdown() and (d == 8 or "<svg" in page.html())


@either
def test_batches_files_and_dask(covariance, tmp_path, cluster):
    X, y = clouds()
    X, y = X[np.argsort(y)] + 1e4, np.sort(y)
    X[5:9, 0] = np.nan
    exactly = 1e-9 if covariance == "full" else 1e-3  # Later batches do not refill earlier gaps.
    expected = cw.GaussianDiscriminant(covariance).fit(X, y).predict_proba(X)
    first = cw.GaussianDiscriminant(covariance).partial_fit(X[:500], y[:500], classes=[0, 1, 2])
    assert not first.predict_proba(X)[:, 2].any()
    first.save(tmp_path / "first.cw")
    assert_allclose(
        cw.load(tmp_path / "first.cw").partial_fit(X[500:], y[500:]).predict_proba(X), expected, atol=exactly
    )
    parts = da.from_array(X, ((5, 4, 0, 700, 191), 3))
    found = cw.GaussianDiscriminant(covariance).fit(parts, da.from_array(y, 400)).predict_proba(parts)
    assert_allclose(found.compute(), expected, atol=1e-9)


def test_the_stored_file():
    (X, y), model = clouds(), cw.load(Path(__file__).parent / "stored/v1-discriminant.cw")
    assert_allclose(model.predict_proba(X[:5]), by_the_book(X, y, np.ones(900), "full", X[:5]))


def test_a_search_prefers_curved_boundaries_where_the_covariances_differ():
    steps = make_pipeline(StandardScaler(), cw.GaussianDiscriminant())
    search = GridSearchCV(steps, {"gaussiandiscriminant__covariance": ["tied", "full"]}, cv=2).fit(*clouds())
    assert search.best_index_ == 1


@either
def test_bad_input(covariance):
    model = cw.GaussianDiscriminant(covariance).fit(*clouds())
    with pytest.raises(cw.InputError, match="Row 2 of column “x3” is inf"):
        model.predict([[1, 2, 3], [1, 2, np.inf]])
    with pytest.raises(cw.LimitError):
        model.fit(np.zeros((2, 20_000)), [0, 1])
    assert model.n_features_in_ == 3
    with pytest.raises(cw.InputError, match="full, tied"):
        cw.GaussianDiscriminant("diagonal").fit(*clouds())


def test_the_commands(chalkwork):
    facts = chalkwork("fit discriminant --example penguins --target species --save m.cw --json")
    assert (facts["n_used"], facts["n_dropped"]) == (342, 2) and facts["cross_validation"]["accuracy"] > 0.97
    assert sum(chalkwork("apply m.cw --example penguins --json")["counts"].values()) == 344
