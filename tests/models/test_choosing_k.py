"""k for k-means, by the silhouette."""

import numpy as np
import pytest
from oracles import with_gaps
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw


def groups(n, k):
    """Round groups on a grid, ten standard deviations apart."""
    return np.random.default_rng(0).normal(size=(n, 2)) + 10 * np.column_stack(divmod(np.arange(n) % k, 4))


def auto(**settings):
    return cw.KMeans("auto", random_state=0, **settings)


@pytest.mark.parametrize(("n", "k"), [(12, 3), (300, 2), (2000, 20), (30_000, 7)])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_it_finds_the_groups(n, k, gaps):
    assert auto().fit(with_gaps(groups(n, k), gaps * (n > 12))).n_clusters_ == k


def test_the_scores_are_scikit_learn_s_and_weights_are_copies():
    X, copies = groups(200, 4), np.arange(200) % 3
    repeated = X.repeat(copies, axis=0)
    expected = silhouette_score(repeated, KMeans(4, n_init=5, random_state=0).fit_predict(repeated))
    for model in auto().fit(repeated), auto().fit((X + 1e6) / 8, sample_weight=copies):
        assert model.n_clusters_ == 4 and model.silhouettes_[4] == pytest.approx(expected)
    assert auto().fit(X, sample_weight=copies / 1000).n_clusters_ == 4


@pytest.mark.parametrize(
    ("X", "k"), [([1], 1), ([1, 2], 1), ([5] * 9, 1), ([0, 1, 5] * 9, 3), ([0, 1, 9], 2)]
)
def test_few_distinct_rows(X, k):
    model = auto().fit(X)
    assert model.n_clusters_ == k and model.report(X).check() > 0


def test_a_start_fixes_k():
    assert auto(init=[[0, 0], [9, 9]]).fit(groups(60, 4)).n_clusters_ == 2
    for init in None, cw.KMeans():
        with pytest.raises(cw.InputError):
            auto(init=init).fit(groups(60, 4))


def test_on_dask(monkeypatch, tmp_path):
    array = pytest.importorskip("dask.array")
    monkeypatch.setattr("chalkwork.models.cluster.sampling._MOST_ROWS", 1000)
    X = array.from_array(groups(5000, 5), ((3000, 0, 2000), 2))
    model = auto().fit(X, checkpoint=tmp_path / "fit.cw")
    assert model.sizes_.tolist() == [1000] * 5
    assert cw.load(tmp_path / "fit.cw").silhouettes_ == model.silhouettes_


def test_the_command(chalkwork):
    np.savetxt("t.csv", groups(90, 3), delimiter=",", header="a,b", comments="")
    assert chalkwork("fit kmeans t.csv --save m.cw --json")["n_clusters"] == 3
    assert "The silhouette chose k = 3" in str(cw.load("m.cw").summary())
    assert "轮廓系数" in chalkwork("fit kmeans t.csv --lang zh --explain --report r.html")


@parametrize_with_checks([cw.KMeans("auto")])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)
