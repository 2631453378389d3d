"""DBSCAN, hierarchical clustering and the silhouette, against scikit-learn, SciPy and brute force."""

import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw
from chalkwork.io import model_file
from chalkwork.models.cluster.dbscan.trace import waves
from chalkwork.models.cluster.neighbours.tree import Tree
from chalkwork.models.cluster.silhouette.widths import widths
from chalkwork.working.figures import drawing, inline_svg
from chalkwork.working.steps import Frames

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
LINKAGES = ["single", "complete", "average", "ward"]
SETS = ["mk1", "mk2", "circles", "isolation", "graph", "labirynth", "windows"]
both_models = pytest.mark.parametrize("model", [cw.DBSCAN(), cw.Hierarchical(3)], ids=repr)


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def blobs(n=150, d=2):
    return make_blobs(n, d, centers=8 * np.eye(3, d), random_state=0)


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr("chalkwork.models.cluster.neighbours.tree._LEAVES_PER_TASK", 2)
    monkeypatch.setattr("chalkwork.models.cluster.neighbours.tree._DEPTH_IN_CACHE", 6)


def assert_like_scikit_learn(X, eps, enough):
    ours = cw.DBSCAN(eps, enough).fit(X)
    theirs = cluster.DBSCAN(eps, min_samples=enough).fit(X)
    assert_array_equal(core := ours.core_sample_indices_, theirs.core_sample_indices_)
    assert same_partition(ours.labels_[core], theirs.labels_[core])
    assert_array_equal(ours.labels_ < 0, theirs.labels_ < 0)


@pytest.mark.parametrize("name", SETS)
def test_dbscan_on_the_reference_sets(shared, name):
    X = shared(f"clusters/{name}.csv")[["x", "y"]].to_numpy()
    eps = cw.DBSCAN().fit(X).eps_
    for factor, enough in (0.5, 3), (1, 5), (3, 30):
        assert_like_scikit_learn(X, eps * factor, enough)


@pytest.mark.parametrize("seed", range(30))
def test_dbscan_with_ties_at_eps(seed):
    rng = np.random.default_rng(seed)
    n, d, step = rng.choice([40, 700, 9000]), rng.integers(1, 6), rng.choice([1, 0.25, 0.1])
    X = rng.integers(0, 2 + int((4 * n) ** (1 / d)), (n, d)) * step
    assert_like_scikit_learn(X, rng.choice([1, 2, 3 if d > 2 else 5]) * step, int(rng.integers(1, 12)))


@pytest.mark.parametrize(("n", "d", "eps"), [(1, 1, 1), (17, 2, 2), (150, 2, 1), (130, 3, 2), (70, 17, 14)])
def test_dbscan_matches_an_enumeration_of_pairs(small_tasks, n, d, eps):
    X = np.random.default_rng(n).integers(0, 12, (n, d)).astype(float)
    model, gaps = cw.DBSCAN(eps, 4).fit(X), cdist(X, X)
    core = np.flatnonzero((gaps <= eps).sum(axis=1) >= 4)
    assert_array_equal(model.core_sample_indices_, core)
    assert same_partition(model.labels_[core], connected_components(gaps[core][:, core] <= eps)[1])
    nearest = [min(zip(row[core], model.labels_[core], strict=True), default=(np.inf, -1)) for row in gaps]
    assert model.labels_.tolist() == [label if gap <= eps else -1 for gap, label in nearest]
    assert_array_equal(model.predict(X), model.labels_)
    tree, k = Tree(X), min(n, 3)
    assert_allclose(tree.kth_distances(k), np.sort(gaps)[tree.order, k - 1])


@pytest.mark.parametrize(
    "model", [cw.DBSCAN(1, 4), cw.DBSCAN(), *(cw.Hierarchical(4, way) for way in LINKAGES)], ids=repr
)
def test_ties_do_not_depend_on_row_order(model):
    rng = np.random.default_rng(0)
    X, order = rng.integers(0, 25, (500, 2)), rng.permutation(500)
    assert_array_equal(model.fit_predict(X[order]), model.fit_predict(X)[order])


@pytest.mark.parametrize("kind", ["uniform", "equal"])
def test_dbscan_s_memory_is_linear(kind):
    X = np.random.default_rng(0).random((100_000, 2)) * (kind == "uniform")
    cw.DBSCAN(0.5).fit(X[:99]).predict(X[:99])
    tracemalloc.start()
    model = cw.DBSCAN(0.5).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.sizes_.tolist() == [len(X)] and not model.predict(X).any() and peak < 400 * len(X)


def test_the_suggested_eps_finds_shapes_among_noise():
    X, truth = make_moons(1000, noise=0.05, random_state=0)
    noise = np.r_[np.random.default_rng(0).uniform(-2, 3, (100, 2)), [[1e9, 0]]]
    labels = cw.DBSCAN().fit_predict(np.r_[X, noise])
    assert adjusted_rand_score(truth, labels[:1000]) > 0.98 and (labels[1000:] < 0).mean() > 0.8
    assert cw.DBSCAN(min_samples=3).fit(np.arange(50) / 10).sizes_.tolist() == [50]


@pytest.mark.parametrize("seed", range(10, 13))
def test_the_suggested_eps_bridges_most_gaps_in_rings_but_not_between_wide_blobs(seed):
    rng = np.random.default_rng(seed)
    angles, truth = rng.uniform(0, 2 * np.pi, 4000), np.arange(4000) % 2
    rings = np.c_[np.cos(angles), np.sin(angles)] * (1 + truth[:, None])
    assert cw.DBSCAN().fit(rings).n_clusters_ <= 8  # The 5-distance would give dozens.
    wide = rng.normal(size=(400, 20)) + 9 * truth[:400, None] * np.eye(1, 20)
    assert adjusted_rand_score(truth[:400], cw.DBSCAN().fit_predict(wide)) > 0.9


def test_dbscan_tells_other_rows_from_its_own_though_the_core_points_agree():
    model = cw.DBSCAN(1, 3).fit(own := [0, 0, 0, 9])
    assert "Row 4 is noise" in str(model.explain(own))
    assert "Placing new rows" in str(model.explain([0, 0, 0, 0.5]))


@both_models
def test_predictions_are_lazy_and_outlast_edits_to_the_labels(model):
    array, (X, _truth) = pytest.importorskip("dask.array"), blobs()
    expected = model.fit_predict(X).copy()
    model.labels_[:] = 7
    assert_array_equal(model.predict(array.from_array(X, (40, 2))).compute(), expected)


@pytest.mark.parametrize("seed", range(8))
def test_the_silhouette_that_chose_k_is_that_of_the_clusters_returned(seed):
    X = np.random.default_rng(seed).random((80, 4))
    model = cw.KMeans("auto", random_state=seed).fit(X)
    assert max(model.silhouettes_.values()) == pytest.approx(silhouette_samples(X, model.labels_).mean())


def test_waves_count_the_steps_from_the_first_core_point():
    X = make_moons(200, noise=0.05, random_state=0)[0]
    model = cw.DBSCAN(0.25, 1).fit(X)
    firsts = [np.where(model.labels_ == j, X[:, 0], np.inf).argmin() for j in range(model.n_clusters_)]
    steps = shortest_path(cdist(X, X) <= 0.25, unweighted=True, indices=firsts).min(axis=0)
    assert_array_equal(waves(X, model.labels_, 0.25), steps)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("n", [2, 30, 1100])
def test_merges_are_scipy_s(linkage, n):
    X, k = np.random.default_rng(n).normal(size=(n, 3)), min(n, 5)
    model, expected = cw.Hierarchical(k, linkage).fit(X), hierarchy.linkage(X, linkage)
    assert_allclose(model.merges_, expected)
    assert same_partition(model.labels_, cluster.AgglomerativeClustering(k, linkage=linkage).fit_predict(X))
    assert model.explain(X).check() > 0


@pytest.mark.parametrize(
    ("name", "index"), [("mk2", 1), ("isolation", 1), ("graph", 0.0347), ("labirynth", 0.7612)]
)
def test_single_linkage_on_the_reference_sets(shared, name, index):
    table = shared(f"clusters/{name}.csv")
    labels = cw.Hierarchical(table.label.nunique(), "single").fit_predict(table[["x", "y"]])
    assert adjusted_rand_score(table.label, labels) == pytest.approx(index, abs=1e-4)


def test_doubtful_fits_are_noted():
    for model, X, words in [
        (cw.Hierarchical(2, "single"), np.arange(6), "equal height"),
        (cw.DBSCAN(0.5), np.arange(6), "all are noise"),
        (cw.DBSCAN(), np.arange(60) % 3, "suggested eps is 0"),
    ]:
        with pytest.warns(cw.FitWarning, match=words):
            model.fit(X)
        assert words in model.report(X).html()


@pytest.mark.parametrize(("n", "d", "k"), [(3, 1, 2), (50, 2, 30), (64, 20, 3)])
def test_silhouette_matches_an_enumeration_of_pairs(n, d, k):
    rng = np.random.default_rng(n)
    X, labels = rng.integers(0, 4, (n, d)), rng.permutation(n) % k
    expected = silhouette_samples(cdist(X, X), labels, metric="precomputed")
    for origin in 0, 1e12:
        found = cw.silhouette(X + origin, labels)
        assert_allclose(found.widths, expected, atol=1e-14)
        assert float(found) == pytest.approx(expected.mean()) and found.explain().check() >= 4
    copies = rng.integers(1, 4, n)
    repeated = cw.silhouette(X.repeat(copies, axis=0), labels.repeat(copies)).widths
    assert_allclose(widths(X * 1.0, labels, copies * 1.0).widths.repeat(copies), repeated, atol=1e-14)


def test_silhouette_takes_words_and_drops_gaps():
    X, codes = blobs(3000, 3)
    labels, X[5, 1] = pd.Series(np.array(["a", "b", "c"])[codes]).mask(np.arange(3000) == 9), np.nan
    found, kept = cw.silhouette(X, labels), np.delete(np.arange(3000), [5, 9])
    expected = pd.Series(silhouette_samples(X[kept], codes[kept]), kept)
    assert_allclose(found.widths, expected.reindex(range(3000)))
    assert found.by_cluster == pytest.approx(expected.groupby(labels).mean().to_dict())
    assert (found.n_used, found.n_dropped) == (2998, 2)
    noisy = cw.silhouette(np.zeros(4), [0, 0, -1, -1]).report()
    assert noisy.check() > 0 and "-1 counts as a cluster" in str(noisy)


@both_models
def test_rows_with_gaps_are_dropped(model):
    X = blobs()[0]
    clean, gappy = model.fit_predict(X), np.insert(X, [0, 40], [np.nan, 1], axis=0)
    assert_array_equal(model.fit_predict(gappy), np.insert(clean, [0, 40], -1))
    assert_array_equal(model.predict(gappy), model.labels_)
    assert (model.n_used_, model.n_dropped_) == (150, 2) and "dropped 2" in str(model.summary())
    assert model.explain(gappy).check() > 2 and model.predict(gappy[:1]).tolist() == [-1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: cw.DBSCAN(-1).fit(x), cw.InputError, "eps"),
        (lambda x: cw.DBSCAN(1, 0).fit(x), cw.InputError, "min_samples"),
        (lambda x: cw.DBSCAN(min_samples=11).fit(x), cw.InputError, "too few rows"),
        (lambda x: cw.DBSCAN(1).fit([1, np.nan, np.inf]), cw.InputError, "Row 3"),
        (lambda x: cw.DBSCAN(1e-200).fit(x * 1e-200), cw.InputError, "smaller units"),
        (lambda x: cw.DBSCAN().fit(np.c_[x, x * np.nan]), cw.InputError, "“x2” has no values"),
        (lambda x: cw.Hierarchical(11).fit(x), cw.InputError, "too few rows"),
        (lambda x: cw.Hierarchical(linkage="median").fit(x), cw.InputError, "choose from single"),
        (lambda x: cw.Hierarchical().fit(np.zeros(20_001)), cw.LimitError, "20000"),
        (lambda x: cw.silhouette(x, [0] * 10), cw.InputError, "at least 2 clusters"),
        (lambda x: cw.silhouette(x, range(10)), cw.InputError, "fewer clusters"),
        (lambda x: cw.silhouette(x, [None] * 10), cw.InputError, "holds no labels"),
        (lambda x: cw.silhouette(x, [0, 1]), cw.InputError, "2 entries"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(np.arange(10.0))


@parametrize_with_checks([cw.DBSCAN(), cw.Hierarchical()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_they_work_in_a_pipeline_and_a_search():
    for model, setting, values in (cw.DBSCAN(), "eps", [0.4, 9]), (cw.Hierarchical(), "n_clusters", [3, 2]):
        name, steps = f"{type(model).__name__.lower()}__{setting}", make_pipeline(StandardScaler(), model)
        search = GridSearchCV(steps, {name: values[::-1]}, scoring="adjusted_rand_score", cv=2)
        assert search.fit(*blobs()).best_params_ == {name: values[0]}


@both_models
def test_files(model, tmp_path):
    birds = cw.examples.load("penguins")[["bill_length_mm", "bill_depth_mm"]]
    model.fit(birds).save(path := tmp_path / "model.cw")
    for opened in (
        cw.load(path),
        cw.load(Path(__file__).parent / f"stored/v1-{type(model).__name__.lower()}.cw"),
    ):
        assert opened.to_dict() == json.loads(json.dumps(model.to_dict()))
        assert str(opened.explain(birds)) == str(model.explain(birds))
        assert_array_equal(opened.predict(birds), model.labels_)
    contents = model_file.read(path)
    contents.arrays["members"] += 999
    model_file.write(path, contents)
    with pytest.raises(cw.InputError, match="damaged"):
        cw.load(path)


@pytest.mark.parametrize(("lang", "d"), [("en", 2), ("zh", 1)])
def test_the_working(lang, d):
    X, labels = blobs(60, d)
    reports = [model.fit(X).report(X, lang) for model in (cw.DBSCAN(), cw.Hierarchical(3))]
    reports += [cw.DBSCAN(2).fit(X).explain(X[:9] + 1, lang), cw.silhouette(X, labels).report(lang)]
    for report in reports:
        assert report.check() > 0 and "<math" in report.html() and "$" in report.markdown()
        assert ("cluster" in report.latex()) == ("cluster" in str(report)) == (lang == "en")
    assert reports[0].html().count('type="radio"') == 6


def test_the_commands(chalkwork):
    X, truth = blobs()
    pd.DataFrame({"a": X[:, 0], "b": [None, *X[1:, 1]]}).to_csv("t.csv", index=False)
    for model in "dbscan t.csv --eps 1.5 --min-samples 4", "hierarchical t.csv -k 3 --linkage Average":
        fitted = chalkwork(f"fit {model} --output o.csv --save m.cw --json")
        assert (fitted["n_clusters"], fitted["n_rows"], fitted["n_dropped"]) == (3, 150, 1)
        labels = pd.read_csv("o.csv").cluster
        assert np.isnan(labels[0]) and adjusted_rand_score(labels[1:], truth[1:]) > 0.95
        assert chalkwork("apply m.cw t.csv --json")["counts"]["0"] == fitted["sizes"][0]
        found = chalkwork("stats silhouette o.csv --output s.csv --json")
        assert_allclose(pd.read_csv("s.csv").silhouette[1:], silhouette_samples(X[1:], labels[1:]))
        assert found["columns"] == ["a", "b"]
    assert "--min-samples" in chalkwork("fit dbscan t.csv --min-samples 0", 2)


@pytest.mark.parametrize("kind", [cw.KMeans, cw.Mixture])
def test_a_page_steps_through_the_fit_s_own_iterations(kind):
    X = np.random.default_rng(0).normal(size=(300, 2))
    model = kind(3, random_state=0).fit(X)

    def frames(rows):
        blocks = [
            block for part in model.explain(rows).steps for step in part.steps for block in step.content
        ]
        return [block for block in blocks if isinstance(block, Frames)]

    (found,) = frames(X)
    assert found.labels[:3] == [0, 1, 2] and found.labels[-1] == model.n_iter_ and len(found.labels) <= 8
    drawn = [picture.draw("en").axes[0].lines for picture in found.pictures]
    crosses = [next(line for line in lines if line.get_marker() == "X").get_xydata() for lines in drawn]
    if kind is cw.KMeans:
        inertias = [cdist(X, centres, "sqeuclidean").min(axis=1).sum() for centres in crosses]
        assert_allclose(inertias, model.history_[found.labels])
    else:
        assert_allclose(crosses[-1], [part.mean for part in model.components_])
        assert len({centres.tobytes() for centres in crosses}) == len(crosses)
    assert "button" not in str(model.explain(X))
    assert not frames(X[:200])


def test_a_page_says_the_style_of_its_dots_once():
    with drawing("en", 2) as figure:
        figure.subplots().plot(*blobs()[0].T, "o", color="#123456")
    (dots,) = re.findall(r'<g style="fill: #123456[^>]*>(.*?)</g>', svg := inline_svg(figure))
    assert dots.count("<use") == 150 and svg.count("fill: #123456") == 1
