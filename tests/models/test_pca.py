from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import decomposition
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

both_methods = pytest.mark.parametrize("method", ["eig", "svd"])
NAMES = ("components", "explained_variance", "explained_variance_ratio", "singular_values", "mean")


def table(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 6)) @ rng.normal(size=(6, d)) + rng.normal(size=(n, d)) + rng.normal(size=d)


def birds():
    return cw.examples.load("penguins").filter(regex="_mm|_g")


def assert_same(model, other):
    for name in (*NAMES, "noise_variance", "n_samples"):
        assert_allclose(getattr(model, name + "_"), getattr(other, name + "_"), rtol=1e-9, atol=1e-9)


@both_methods
@pytest.mark.parametrize(
    ("n", "d", "k"),
    [(2, 1, 1), (50, 4, None), (50, 9, 0.8), (40_000, 5, 2), (12, 300, 11), (12, 12, 3), (3000, 70, 4)],
)
def test_it_agrees_with_scikit_learn(n, d, k, method):
    X = table(n, d)
    model, peer = cw.PCA(k, method=method).fit(X), decomposition.PCA(k, svd_solver="full").fit(X)
    assert_same(model, peer)
    assert_allclose(model.transform(X), peer.transform(X), atol=1e-8)
    assert_allclose(model.reconstruct(X), peer.inverse_transform(peer.transform(X)), atol=1e-8)


@both_methods
@pytest.mark.parametrize("X", [table(8, 30), np.tile(table(4, 30), (2, 1)), np.tile(table(30, 3), 2)])
def test_the_axes_are_orthonormal_even_with_no_variance_along_them(X, method):
    model = cw.PCA(method=method).fit(X)
    assert_allclose(model.components_ @ model.components_.T, np.eye(min(X.shape)), atol=1e-10)
    assert_allclose(model.reconstruct(X), X, atol=1e-10)
    assert 0 <= model.explained_variance_[-1] < 1e-12


@pytest.mark.parametrize("repeated", [False, True])
def test_a_few_components_of_a_large_square(repeated):
    X = np.vstack([np.diag(np.r_[[9.0] * 5, np.linspace(1, 2, 600)])] * 2) if repeated else table(700, 620)
    X[605:] *= -1
    expected = np.linalg.eigvalsh(np.cov(X.T))[::-1][:6]
    assert_allclose(cw.PCA(6).fit(X).explained_variance_, expected, rtol=1e-10)


@both_methods
def test_a_far_origin_costs_nothing(method):
    X = np.random.default_rng(0).normal(size=(60_000, 3)) * [3, 2, 1]
    model = cw.PCA(method=method).fit(X + 1.7e9)
    assert_allclose(model.explained_variance_, [9, 4, 1], rtol=0.03)
    assert_allclose(model.explained_variance_, np.linalg.eigvalsh(np.cov(X.T))[::-1], rtol=1e-8)
    assert_allclose(model.transform(X + 1.7e9), cw.PCA().fit_transform(X), atol=1e-5)


@pytest.mark.parametrize(
    ("method", "mixing"),
    [("eig", np.diag([1e-4, 1e5, 1, 1e3])), ("svd", np.ones((4, 4)) + np.diag([0, 1e-3, 1e-6, 1e-8]))],
)
def test_small_variances_beside_large_ones(method, mixing):
    X = table(30, 4) @ mixing
    with mpmath.workdps(60):
        centred = (mpmath.eye(30) - mpmath.ones(30) / 30) * mpmath.matrix(X.tolist())
        expected = [float(value) for value in mpmath.eigsy(centred.T * centred / 29)[0]][::-1]
    assert_allclose(cw.PCA(method=method).fit(X).explained_variance_, expected, rtol=1e-6)


def test_standardised_loadings_are_correlations_and_gaps_are_counted():
    frame = birds()
    model = cw.PCA(2, standardize=True).fit(frame)
    scores, whole = model.transform(frame), frame.notna().all(axis=1).to_numpy()
    assert (model.n_used_, model.n_dropped_) == (342, 2) and np.isnan(scores[~whole]).all()
    assert_allclose(model.loadings_, np.corrcoef(frame[whole].T, scores[whole].T)[:4, 4:])
    assert_allclose(model.explained_variance_, np.linalg.eigvalsh(frame.corr())[:1:-1])
    assert_allclose(model.transform(frame.iloc[:, ::-1]), scores)


def test_constant_columns_are_named():
    with pytest.warns(cw.FitWarning, match="constant.*x3"):
        model = cw.PCA(standardize=True).fit(np.c_[table(70, 2), np.full(70, 0.1)])
    assert model.explained_variance_.sum() == pytest.approx(2)
    with pytest.warns(cw.FitWarning, match="arbitrary"):
        assert cw.PCA().fit(np.ones((3, 5))).report(np.ones((3, 5))).html()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cw.PCA().fit([[1, 2], [3, None]]), "two rows"),
        (lambda: cw.PCA(3).fit(table(9, 2)), "limit is 2"),
        (lambda: cw.PCA(1.5).fit(table(9, 2)), "n_components"),
        (lambda: cw.PCA().fit(np.r_[table(50_000, 2), [[0, np.inf]]]), "Row 50001 of column “x2” is inf"),
        (lambda: cw.PCA().fit(table(9, 2)).transform([[np.inf, 0]]), "Row 1 of column “x1”"),
        (lambda: cw.PCA().fit(table(9, 2) * 1e-150), "rescale"),
        (lambda: cw.PCA().fit(np.broadcast_to(0.0, (30_000, 30_000))), "limit"),
        (lambda: cw.PCA(1).fit(table(30, 40_000)).partial_fit(table(2, 40_000)), "from the start"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cw.InputError, match=message):
        call()


@both_methods
@pytest.mark.parametrize("d", [5, 60])
def test_batches_give_the_whole_fit_even_through_a_file(tmp_path, d, method):
    X, model = table(40, d), cw.PCA(3, standardize=True, method=method)
    X[2] = np.nan
    for batch in np.split(X, [2, 3, 4, 25]):
        model.partial_fit(batch).save(tmp_path / "pca.cw")
        twin = cw.load(tmp_path / "pca.cw")
        assert twin.to_dict() == model.to_dict()
        model = twin
    assert_same(model, cw.PCA(3, standardize=True).fit(X))
    assert model.n_dropped_ == 1


@both_methods
def test_dask_and_a_mapped_file_give_the_same_fit(cluster, tmp_path, monkeypatch, method):
    X = table(500, 4) + 1000
    X[:3, 1] = np.nan
    np.save(tmp_path / "rows.npy", X)
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 500)
    expected = cw.PCA(2, method=method).fit(X)
    for data in (
        da.from_array(X, chunks=((3, 0, 1, 400, 96), 2)),
        dd.from_pandas(pd.DataFrame(X, columns=list("abcd")), 3),
        np.load(tmp_path / "rows.npy", mmap_mode="r"),
    ):
        model = cw.PCA(2, method=method).fit(data)
        assert_same(model, expected)
        scores = model.transform(data)
        assert isinstance(scores, np.ndarray) == isinstance(data, np.memmap)
        assert_allclose(np.asarray(scores), expected.transform(X), atol=1e-9)


@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
@parametrize_with_checks([cw.PCA(), cw.PCA(1, standardize=True, method="svd")])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_search():
    search = GridSearchCV(make_pipeline(cw.PCA(), KNeighborsClassifier()), {"pca__n_components": [1, 3]})
    assert search.fit(*load_iris(return_X_y=True)).best_params_ == {"pca__n_components": 3}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("X", [birds(), table(9, 1), table(9, 40) + 1.7e9], ids=["birds", "one", "wide"])
def test_the_working_is_true(X, lang):
    report = cw.PCA(0.9, standardize=lang == "zh").fit(X).report(X, lang)
    assert report.check() >= 6 and "<svg" in report.html() and report.latex() and report.markdown()
    assert ("特征向量" if lang == "zh" else "eigenvectors") in str(report)


def test_the_stored_file_opens():
    model = cw.load(Path(__file__).parent / "stored" / "v1-pca.cw")
    assert_allclose(model.explained_variance_, np.linalg.eigvalsh(birds().corr())[:1:-1])
    assert model.partial_fit(birds()).n_used_ == 684


def test_the_commands(chalkwork):
    facts = chalkwork("fit pca --example penguins -k 2 --standardize --save m.cw --output a.csv --json")
    assert (facts["n_rows"], facts["n_dropped"]) == (344, 2)
    assert_allclose(facts["explained_variance"], np.linalg.eigvalsh(birds().corr())[:1:-1])
    assert "Used 342 rows" in chalkwork("apply m.cw --example penguins --output b.csv --explain")
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert pd.read_csv("b.csv").PC1.var() == pytest.approx(facts["explained_variance"][0])
    assert "standardize them" in chalkwork("fit pca --example penguins -k 0.9")
    assert "-k is 5" in chalkwork("fit pca --example penguins -k 5", 2)
