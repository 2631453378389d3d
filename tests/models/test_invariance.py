"""The answer must not depend on units, origin, float width, row order or the names of levels.

Every model and statistic goes through these tests: add a new one to MODELS or STATISTICS.
"""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from oracles import COVARIANCES, sticky_hmm, with_gaps
from sklearn.metrics import mutual_info_score

import chalkwork as cw

MODELS = [
    *(
        kind(2, covariance=covariance, random_state=0)
        for kind in (cw.Mixture, cw.HMM)
        for covariance in COVARIANCES
    ),
    *(
        kind(2, family, random_state=0)
        for kind in (cw.Mixture, cw.HMM)
        for family in ("exponential", "gamma")
    ),
    cw.Mixture(random_state=0),
    cw.HMM(random_state=0),
    cw.KMeans(2, random_state=0),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(repr(model).split()))


def data(model, seed=0):
    return with_gaps(sticky_hmm(getattr(model, "family", "gaussian")).sample(200, rng=seed).X, 0.05)


def answer(model, X):
    """Something free of units that depends on every parameter."""
    model.fit(X)
    if isinstance(model, cw.KMeans):
        return model.transform(X) / np.sqrt(model.inertia_ / len(X))
    return model.smooth(X) if isinstance(model, cw.HMM) else model.predict_proba(X)


@every_model
@settings(max_examples=8)
@given(
    seed=st.integers(0, 1000),
    powers=st.lists(st.sampled_from([-6, -2.5, 0, 3.3, 6]), min_size=3, max_size=3),
    shift=st.sampled_from([0, 1e3, 1e9, -1e9]),
)
def test_units_and_origin(model, seed, powers, shift):
    X = data(model, seed)
    one_unit = isinstance(model, cw.KMeans) or model.covariance == "spherical"
    units = 10.0 ** np.array(powers[:1] * 3 if one_unit else powers)
    moved = (X + shift * (getattr(model, "family", "gaussian") == "gaussian")) * units
    before = answer(model, X)
    log_likelihood = getattr(model, "log_likelihood_", None)
    assert_allclose(answer(model, moved), before, atol=1e-4)
    if log_likelihood is not None:
        jacobian = (~np.isnan(X) * np.log(units)).sum()
        assert model.log_likelihood_ + jacobian == pytest.approx(log_likelihood, abs=1e-3)
    assert model.explain(moved).check() > 0


@every_model
def test_float_width_and_layout(model):
    X = data(model).astype(np.float32)
    frozen = np.asfortranarray(X.astype(">f8"))
    frozen.flags.writeable = False
    assert (
        answer(model, X).tolist() == answer(model, X.astype(float)).tolist() == answer(model, frozen).tolist()
    )


@every_model
def test_row_order(model):
    X = data(model)
    if isinstance(model, cw.HMM):  # The order of the sequences, that is.
        first, second = (model.fit(rows, [100, 100]).transition_ for rows in (X, np.roll(X, 100, axis=0)))
        assert_allclose(first, second, atol=1e-3)
    else:
        order = np.random.default_rng(0).permutation(len(X))
        assert_allclose(answer(model, X[order]), answer(model, X)[order], atol=1e-7)


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM])
def test_names_of_levels(kind):
    X = sticky_hmm("categorical", 4).sample(300, rng=0).X
    renamed = np.vectorize({"a": "z", "b": "k", "c": "B"}.get)(X)
    model = kind(2, "categorical", random_state=0)
    # The levels now sort the other way, and so do the components.
    assert_allclose(answer(model, renamed)[:, ::-1], answer(model, X), atol=2e-3)


def standardised(values, x):
    return (np.asarray(values, dtype=float) - x.mean()) / x.std()


def level(x, _y):
    return standardised(cw.KalmanFilter.local_level().fit(x).smooth(x).means[:, 0], x)


def fitted_shares(family):
    return lambda x, _y: cw.distributions.estimate(family, x).distribution.cdf(np.sort(x))


def distances(x, y):
    rows = np.column_stack([x, y])
    normal = cw.distributions.estimate("mvn", rows).distribution
    return np.sort(normal.mahalanobis(rows).value)


def diagnosis(x, _y):
    found = cw.sampling.diagnose(x.reshape(4, -1))
    return [found.r_hat, found.ess / len(x)]


def grouped(x, y):
    ranks = x.argsort().argsort()
    return {"x": x, "y": y, "a": ranks // 80, "b": ranks % 3}


def chances(model):
    def of(x, y):
        rows = np.column_stack([x, y])[np.argsort(x)]
        return model.fit(rows, np.arange(len(x)) % 5 < np.arange(len(x)) / 40).predict_proba(rows)

    return of


def other_correlations(x, y):
    table = {"x": x, "y": y, "high": x > np.median(x), "far": abs(y - y.mean()) > y.std()}
    found = [
        cw.stats.correlation(table["high"], y, "biserial"),
        cw.stats.partial_correlation(table, "x", "high", ["y", "far"]),
        cw.stats.multiple_correlation(table, "x", ["y", "far"]),
        cw.stats.canonical_correlation(table, ["x", "far"], ["y", "high"]),
        cw.stats.kendall_w(table),
    ]
    return [one.effect.low for one in found]


# Each gives something free of units from two columns, and says whether their rows may be shuffled.
def significance(x, y):
    groups, about = grouped(x, y), cw.stats.describe(x)
    found = [
        cw.stats.t_test(y, by=groups["b"] > 0),
        cw.stats.z_test(y, by=groups["b"] > 0),
        cw.stats.mann_whitney(y, by=groups["b"] > 0),
        cw.stats.wilcoxon(x, median=about.mean),
        cw.stats.kruskal_wallis(y, by=groups["b"]),
        cw.stats.equal_variances(y, by=groups["a"]),
        cw.stats.normality(y),
        cw.stats.chi2_test(groups["b"], y > np.median(y)),
    ]
    shape = [about.skewness, about.kurtosis, (about.median - about.mean) / about.sd]
    return [*shape, *(test.effect.low for test in found), *(test.effect.value for test in found)]


STATISTICS = {
    "significance": (significance, True),
    "dbscan": (lambda x, _y: cw.DBSCAN().fit(x).sizes_, True),
    "hierarchical": (lambda x, _y: cw.Hierarchical(4).fit(x).sizes_, True),
    "silhouette": (lambda x, y: cw.silhouette(x, y > np.median(y)).value, True),
    "kalman": (level, False),
    "diagnosis": (diagnosis, False),
    "gp": (lambda x, y: standardised(cw.GaussianProcess().fit(x[:, None], y).predict(np.sort(x)), y), True),
    "svm": (lambda x, y: cw.SVM().fit(x[:, None], y > np.median(y)).decision_function(np.sort(x)), True),
    **{family: (fitted_shares(family), True) for family in ("normal", "t", "uniform")},
    "anova": (lambda x, y: cw.stats.anova(grouped(x, y), "y", ["a", "b"], 3).table.F[:3], True),
    "welch anova": (lambda x, y: cw.stats.anova(grouped(x, y), "y", "a", welch=True).statistic, True),
    "tukey": (lambda x, y: cw.stats.tukey(grouped(x, y), "y", "b", "a").table.p_value, True),
    "regress": (lambda x, y: cw.stats.regress(grouped(x, y), "y", "x", 3).table.t.iloc[-1], True),
    "ridge": (lambda x, y: cw.LinearRegression(2, ridge=9).fit(x[:, None], y).score(x[:, None], y), True),
    "evidence": (
        lambda x, y: list(cw.stats.bayesian_regress(grouped(x, y), "y", "x").log_evidence.values()),
        True,
    ),
    "naive bayes": (chances(cw.NaiveBayes()), True),
    **{f"discriminant {kind}": (chances(cw.GaussianDiscriminant(kind)), True) for kind in ("full", "tied")},
    "mahalanobis": (distances, True),
    "pca": (lambda x, y: cw.PCA(standardize=True).fit(np.c_[x, y]).loadings_, True),
    "logistic": (lambda x, y: cw.LogisticRegression().fit(x[:, None], y > np.median(y)).table().z["x"], True),
    "separable": (lambda x, y: [cw.separable(X, y > np.median(y)).value for X in (x, np.c_[x, y])], True),
    "correlation": (
        lambda x, y: cw.probability.covariance(np.column_stack([x, y]), "x", "y").correlation,
        True,
    ),
    **{
        f"{method} correlation": (lambda x, y, m=method: cw.stats.correlation(x, y, m).statistic / 10, True)
        for method in ("pearson", "spearman", "kendall")
    },
    "correlation matrix": (lambda x, y: cw.stats.correlation_matrix({"x": x, "y": y}).low["x"]["y"], True),
    "other correlations": (other_correlations, True),
    "mutual information": (lambda x, y: cw.information.mutual_information(x, y).value, True),
    "ranking": (
        lambda x, _y: (
            [one.family for one in cw.distributions.rank_families(x).candidates][:1] == ["StudentT"]
        ),
        True,
    ),
}


@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
@pytest.mark.parametrize("name", STATISTICS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 1000),
    powers=st.lists(st.sampled_from([-6, -2.5, 0, 3.3, 6]), min_size=2, max_size=2),
    shift=st.sampled_from([0, 1e3, 1e9, -1e9]),
)
def test_statistics(name, seed, powers, shift):
    (statistic, any_order), rng = STATISTICS[name], np.random.default_rng(seed)
    x = rng.standard_t(3, 200) + 0.2 * rng.normal(size=200).cumsum() * (not any_order)
    rows = np.column_stack([x, x + rng.normal(size=200)])
    moved = ((rng.permutation(rows) if any_order else rows) + shift) * 10.0 ** np.array(powers)
    assert_allclose(statistic(*moved.T), statistic(*rows.T), atol=1e-4)


@pytest.mark.parametrize("origin", [0, 2, 1900])
def test_whole_numbers_are_counted_from_any_origin(origin):
    x, y = np.random.default_rng(0).integers(0, 100, (2, 2000)) + origin
    assert cw.information.mutual_information(x, y, "e").value == pytest.approx(mutual_info_score(x, y))
    shares = np.bincount(x - origin) / len(x)
    assert cw.information.entropy(pd.Series(x)).value == pytest.approx(-shares @ np.log2(shares))
