"""Mixtures, HMMs and k-means on Dask and on mapped files, against the same fits in memory."""

import gc
import tracemalloc

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.naive_bayes import MultinomialNB

import chalkwork as cw

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
UNEVEN = (0, 300, 0, 1, *[20] * 9, 119, 0)
LENGTHS = [150, 1, 249, 37, 163]


def regimes(family="gaussian", n=600):
    rng = np.random.default_rng(0)
    state = (np.arange(n) // 30 % 2)[:, None] + np.zeros(2)
    X = {
        "gaussian": lambda: rng.normal(2.5 * state),
        "poisson": lambda: rng.poisson(2 + 5 * state),
        "bernoulli": lambda: rng.random((n, 2)) < 0.2 + 0.6 * state,
        "categorical": lambda: rng.binomial(3, 0.2 + 0.6 * state),
        "exponential": lambda: rng.exponential(1 + 9 * state),
        "gamma": lambda: rng.gamma(3 + 9 * state),
    }[family]().astype(float)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X


def numbers(model):
    if isinstance(model, cw.KMeans):
        return np.r_[model.cluster_centers_.ravel(), model.history_, model.sizes_]
    *chances, components = model._parameters
    return np.concatenate([*chances, *components.parameters, model.history_], axis=None)


def assert_same(found, expected):
    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-9, atol=1e-12)


def scattered(X):
    return da.from_array(X, chunks=(UNEVEN, 1))


def framed(table):
    ends = np.cumsum(UNEVEN)
    return dd.from_map(lambda a, b: table.iloc[a:b], ends - UNEVEN, ends, meta=table[:0])


def mapped(X, folder):
    np.save(folder / "x.npy", X)
    return np.load(folder / "x.npy", mmap_mode="r")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 400)


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr("chalkwork.models.cluster.sampling._MOST_ROWS", 2000)


@pytest.mark.parametrize(
    "family", ["gaussian", "poisson", "bernoulli", "categorical", "exponential", "gamma"]
)
@pytest.mark.parametrize(("kind", "data"), [(cw.Mixture, {}), (cw.HMM, {"lengths": LENGTHS})])
def test_every_family_gives_the_answer_in_memory(kind, data, family, tmp_path, small_blocks):
    X = regimes(family)
    start = kind(2, family, max_iter=1, n_init=1, random_state=0).fit(X, **data)
    expected = kind(init=start, max_iter=3, tol=0).fit(X, **data)
    for outside in scattered(X), mapped(X, tmp_path):
        found = kind(init=start, max_iter=3, tol=0).fit(outside, **data)
        assert_same(found, expected)
        assert found.bic(outside, **data) == pytest.approx(expected.bic(X, **data), rel=1e-12)
        assert np.asarray(found.predict(outside, **data)).tolist() == expected.predict(X, **data).tolist()


def test_a_weighted_mixture_on_workers(cluster):
    X = pd.DataFrame(regimes(), columns=["a", "b"])
    weights = np.r_[np.zeros(301), np.random.default_rng(1).random(299) * 3]
    start = cw.Mixture(2, max_iter=1, random_state=0).fit(X)
    expected = cw.Mixture(init=start).fit(X, sample_weight=weights)
    frame = framed(X[["b", "a"]])
    found = cw.Mixture(init=start).fit(frame, sample_weight=da.from_array(weights, 250))
    assert_same(found, expected)
    assert found.columns_ == ["a", "b"]
    assert found.score(frame, sample_weight=weights) == pytest.approx(expected.score(X, None, weights), 1e-9)
    for method in "predict", "predict_proba", "score_samples":
        np.testing.assert_allclose(
            getattr(found, method)(frame).compute(), getattr(expected, method)(X), atol=1e-9
        )


def test_k_means_on_workers(cluster, tmp_path):
    X, start = regimes(), [[0, 1], [1, 0], [50, 50]]  # The last begins empty.
    expected, found = (cw.KMeans(3, init=start, max_iter=5).fit(data) for data in (X, scattered(X)))
    assert_same(found, expected)
    assert found.labels_.compute().tolist() == expected.labels_.tolist()
    assert found.score(scattered(X)) == pytest.approx(expected.score(X), rel=1e-9)
    np.testing.assert_allclose(found.transform(scattered(X)).compute(), expected.transform(X), 1e-9)
    found.save(tmp_path / "k.cw")
    assert cw.load(tmp_path / "k.cw").to_dict() == found.to_dict()


@pytest.mark.parametrize("form", ["bag", "frame", "pandas"])
def test_sequences_on_workers(form, cluster):
    X, names = pd.DataFrame(regimes(), columns=["a", "b"]), np.repeat(list("pqrst"), LENGTHS)
    start = cw.HMM(2, max_iter=1, random_state=0).fit(X, LENGTHS)
    expected = cw.HMM(init=start, max_iter=3, tol=0).fit(X, LENGTHS)
    order, named = np.arange(600), {}
    if form == "bag":
        data = db.from_sequence([part for _name, part in X.groupby(names)] + [X[:0]], partition_size=1)
    else:  # Interleaved, so that every sequence straddles partitions.
        order, named = X.groupby(names).cumcount().argsort(kind="stable").to_numpy(), {"sequence": "who"}
        data = X.assign(who=names).iloc[order].reset_index(drop=True)
        data = framed(data) if form == "frame" else data
    found = cw.HMM(init=start, max_iter=3, tol=0).fit(data, **named)
    assert_same(found, expected)
    assert found.log_likelihood(data, **named) == pytest.approx(expected.log_likelihood_, rel=1e-9)
    for method in "predict", "filter", "smooth":
        answer = np.asarray(getattr(found, method)(data, **named))
        np.testing.assert_allclose(answer, getattr(expected, method)(X, LENGTHS)[order], 1e-7)
    assert found.explain(data, **named).check() > 10


def test_known_states_and_words_that_some_parts_lack():
    wet = np.arange(600) >= 310
    table = pd.DataFrame({"sky": np.where(wet, "rain", "sun"), "who": np.arange(600) // 200})
    table.loc[::7, "sky"], table["state"] = "cloud", np.where(wet, "wet", "dry")
    expected = cw.HMM(family="categorical").fit(table[["sky"]], [200] * 3, table["state"])
    frame = framed(table)
    found = cw.HMM(family="categorical").fit(frame[["sky", "who"]], states=frame["state"], sequence="who")
    assert_same(found, expected)
    assert found.predict(frame, sequence="who").compute().tolist() == table["state"].tolist()


def test_parquet_files_which_dask_cuts_anew_for_each_choice_of_columns(tmp_path):
    table = pd.DataFrame(regimes(), columns=["a", "b"]).assign(who=np.arange(600) // 140, state=-1)
    table.loc[[5, 40], "state"] = [1, 0]
    for number in range(6):
        table[100 * number : 100 * number + 100].to_parquet(tmp_path / f"{number}.parquet")
    frame, columns = dd.read_parquet(tmp_path), ["a", "b", "who"]
    start = cw.HMM(2, max_iter=1, random_state=0).fit(table[columns], sequence="who")
    found, expected = (
        cw.HMM(init=start, max_iter=2).fit(data[columns], states=data["state"], sequence="who")
        for data in (frame, table)
    )
    assert_same(found, expected)
    for states in None, frame["state"]:
        given = None if states is None else table["state"]
        path = found.predict(frame, states=states, sequence="who").compute()
        assert path.tolist() == expected.predict(table, states=given, sequence="who").tolist()


def test_small_data_gets_the_starts_that_it_would_in_memory(tmp_path, small_blocks):
    X = regimes()
    for model, data in (cw.Mixture(max_k=3), {}), (cw.HMM(2), {"lengths": LENGTHS}), (cw.KMeans(3), {}):
        expected = numbers(model.set_params(random_state=0).fit(X, **data))
        np.testing.assert_allclose(numbers(model.fit(mapped(X, tmp_path), **data)), expected, 1e-6, 1e-9)


def test_k_is_chosen_on_workers_from_starts_in_a_sample(cluster, small_samples):
    X = regimes(n=6000)
    found = cw.Mixture(max_k=3, n_init=2, tol=1e-4, random_state=0).fit(da.from_array(X, (3000, 2)))
    expected = cw.Mixture(2, random_state=0).fit(X)
    assert found.selection_["k"].tolist() == [1, 2, 3] and found.n_components_ == 2
    assert found.log_likelihood_ == pytest.approx(expected.log_likelihood_, abs=1)


def test_k_means_chooses_k_from_a_sample(small_samples):
    X = np.random.default_rng(0).normal(size=(6000, 2)) + 9 * (np.arange(6000) // 2000)[:, None]
    assert cw.KMeans("auto", random_state=0).fit(da.from_array(X, (2500, 2))).sizes_.tolist() == [2000] * 3


@pytest.mark.parametrize("kind", [cw.KMeans, cw.Mixture])
def test_the_sample_does_not_miss_a_small_distant_group(kind, small_samples):
    X = np.random.default_rng(0).normal(size=(100_000, 2)) + 8 * (np.arange(100_000) % 2)[:, None]
    X[70_000:70_010] += 3000
    labels = kind(3, random_state=0).fit(da.from_array(X, (40_000, 2))).predict(X)
    assert np.bincount(labels).tolist() == [49_995, 49_995, 10]


def test_a_symbol_or_a_known_state_that_the_sample_lacks(small_samples):
    X, states = regimes("categorical", 60_000), np.full(60_000, None)
    X[41_234, 0], states[[40_000, 40_030]] = 9, ["z", "a"]  # High values, then low ones.
    model = cw.HMM(2, "categorical", n_init=2, tol=1e-4, random_state=0)
    expected = model.fit(X, [600] * 100, states).log_likelihood_
    assert model.fit(da.from_array(X, (30_000, 2)), [600] * 100, states).log_likelihood_ == pytest.approx(
        expected, abs=10
    )


def test_a_floor_does_not_depend_on_the_cuts():
    X = np.r_[np.zeros(1500), np.random.default_rng(0).normal(5, 1, 3000), 1e7]
    start = cw.Mixture.from_parameters([0.3, 0.7], [cw.distributions.Normal(m, 0.01 + m) for m in (0, 5)])
    found, expected = (cw.Mixture(init=start, max_iter=4).fit(data) for data in (da.from_array(X, 1111), X))
    assert "floor" in " ".join(expected.notes_)
    assert_same(found, expected)


def test_a_lazy_answer_keeps_a_persisted_frame_alive(cluster):
    table = pd.DataFrame(regimes(), columns=["a", "b"]).assign(who=np.arange(600) // 250)
    model = cw.HMM(2, random_state=0).fit(table, sequence="who")
    path = model.predict(dd.from_pandas(table, npartitions=2).persist(), sequence="who")
    gc.collect()
    assert path.compute().tolist() == model.predict(table, sequence="who").tolist()


def test_predictions_compute_nothing():
    X = pd.DataFrame(regimes(), columns=["a", "b"])
    mixture, hmm, kmeans = (kind(2, random_state=0).fit(X) for kind in (cw.Mixture, cw.HMM, cw.KMeans))
    frame, bag = framed(X.assign(who=0)), db.from_sequence([X, X])
    with dask.config.set(scheduler=lambda *_graph, **_options: pytest.fail("computed")):
        answers = [call(frame) for call in (mixture.predict, mixture.predict_proba, kmeans.transform)]
        for call in hmm.predict, hmm.filter, hmm.smooth:
            answers += [call(frame, sequence="who"), call(bag), call(scattered(X.to_numpy()), LENGTHS)]
    assert all(isinstance(answer, da.Array) for answer in answers)
    with pytest.raises(cw.InputError, match="needs its rows in memory"):
        mixture.impute(frame)


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM, cw.KMeans])
def test_a_mapped_file_is_not_copied_to_fit_or_to_show(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 2**16)
    monkeypatch.setattr("chalkwork.models.cluster.sampling._MOST_ROWS", 2000)
    X = mapped(np.tile(regimes(n=6000), (50, 8)) + np.random.default_rng(0).random((300_000, 16)), tmp_path)
    model = kind(2, n_init=1, max_iter=2, random_state=0)
    model.set_params(**{} if kind is cw.KMeans else {"covariance": "diagonal"})
    data = {"lengths": [3000] * 100} if kind is cw.HMM else {}
    model.fit(X[:900]).explain(X[:900])  # Imports are not the fit's memory.
    tracemalloc.start()
    try:
        working = model.fit(X, **data).explain(X, **data)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 3
    finally:
        tracemalloc.stop()
    assert working.check() and "count those alone" in str(working)


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM, cw.KMeans])
def test_a_report_says_which_rows_it_shows(kind, monkeypatch):
    for module in "outside", "hmm.sampling":
        monkeypatch.setattr(f"chalkwork.models.{module}.ROWS_SHOWN", 50)
    model, X = kind(2, random_state=0).fit(regimes()), scattered(regimes())
    assert "use 50 rows" in model.report(X, time=np.arange(600)).markdown()
    assert "50 行" in str(model.explain(X, "zh"))
    assert model.plot(X).axes


def test_errors_name_the_row_in_the_whole(cluster):
    X = regimes("poisson")
    X[432, 1] = -1
    table = pd.DataFrame(X, columns=["a", "b"]).assign(who=np.arange(600) % 3)
    with pytest.raises(cw.InputError, match="Row 433 of column “x2” is -1"):
        cw.Mixture(2, "poisson").fit(scattered(X))
    for frame in table, framed(table):
        with pytest.raises(cw.InputError, match="Row 433 of column “b” is -1"):
            cw.HMM(2, "poisson").fit(frame, sequence="who")


def test_a_lazy_answers_error_names_the_partition_and_its_row():
    table = pd.DataFrame({"n": np.where(np.arange(600) == 303, -1, 2), "who": np.arange(600) % 3})
    model = cw.HMM(1, "poisson").fit(table[["n"]][:9])
    with pytest.raises(cw.InputError, match="In partition 4: Row 3 of"):
        model.smooth(framed(table), sequence="who").compute()
    with pytest.raises(cw.InputError, match="In partition 1: Row 2 of"):
        model.predict(db.from_sequence([[1, 2], [1, -2]], partition_size=1)).compute(scheduler="sync")


def test_bad_input_is_refused():
    X, silent = scattered(regimes("poisson")), cw.distributions.Poisson(0)
    for kind in cw.Mixture, cw.KMeans:
        with pytest.raises(cw.InputError, match="Every weight is zero"):
            kind(2).fit(X, sample_weight=np.zeros(600))
    with pytest.raises(cw.InputError, match="X has 3 features"):
        cw.HMM(2).fit(db.from_sequence([np.ones((9, 2)), np.ones((9, 3))], partition_size=1))
    late = da.from_array(np.arange(600.0) // 500, 200)
    with pytest.raises(cw.InputError, match="Row 501 has probability 0"):
        cw.HMM.from_parameters([1], [[1]], [silent]).fit(late, LENGTHS)
    with pytest.raises(cw.InputError, match="Row 501 has probability 0"):
        cw.Mixture.from_parameters([1], [silent]).fit(late)


def test_sparse_blocks_are_scored_and_explained_or_refused_by_name():
    rng = np.random.default_rng(0)
    counts, y = rng.poisson(0.2, (300, 40)), rng.integers(3, size=300)
    blocks = da.from_array(counts, chunks=(70, 40)).map_blocks(csr_array, meta=csr_array((0, 0)))
    model = cw.NaiveBayes("multinomial").fit(blocks, y)
    expected = MultinomialNB().fit(counts, y).predict_proba(counts)
    np.testing.assert_allclose(model.predict_proba(blocks).compute(), expected, atol=1e-12)
    assert model.explain(blocks).check() > 0
    with pytest.raises(cw.InputError, match="sparse"):
        cw.HMM(2).fit(blocks)
