import pickle
import warnings
from datetime import date
from decimal import Decimal
from enum import Enum
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

import chalkwork as cw
from chalkwork.io import model_file
from chalkwork.models.crf import read_tagged, word_features
from chalkwork.models.crf.parts import corpus
from chalkwork.models.crf.training import Objective, Settings
from chalkwork.models.crf.vocabulary import Vocabulary, entries_of
from chalkwork.models.crf.weights import Weights

WORDS = [s.split() for s in ("the dog runs", "a cat sleeps", "dogs run", "the run ends", "a dog sleeps")]
TAGS = [s.split() for s in ("DET NOUN VERB", "DET NOUN VERB", "NOUN VERB", "DET NOUN VERB", "DET NOUN VERB")]


def readings(count=30, length=6, k=3, d=3, seed=0):
    rng = np.random.default_rng(seed)
    y = np.cumsum(rng.random((count, length)) < 0.4, axis=1) % k
    return list(rng.normal(size=(k, d))[y] + rng.normal(size=(count, length, d))), y.tolist()


def as_dicts(X):
    return [[{f"x{a}": value for a, value in enumerate(row, 1)} for row in rows.tolist()] for rows in X]


def mixed(count=40, seed=0):
    """Every form of feature that CRFsuite takes."""
    rng = np.random.default_rng(seed)
    y = [[str(j) for j in np.cumsum(rng.random(rng.integers(1, 7)) < 0.6) % 4] for _ in range(count)]

    def item(label):
        near = int(label) + int(rng.integers(3))
        found = {"bias": 1.0, "-1:w": f"w{near}", "flag": bool(near % 2), "size": rng.random() * near}
        extras = {"in": {"a": f"{near // 2}", "b": 0.5, "c": ["x"]}, "set": {"p", f"q{near}"}, "-1:w:w2": 2}
        return found | {key: value for key, value in extras.items() if rng.random() < 0.5}

    return [[item(label) for label in labels] for labels in y], y


def with_weights(model, state, transition):
    model._weights = Weights(model._weights.starts, model._weights.labels, state, transition)
    return model


def all_paths(model, sentence):
    """The log-probability of each path, from the public weights."""
    state, moves = model.state_features_, model.transition_features_
    paths = list(product(model.classes_, repeat=len(sentence)))
    scores = np.array(
        [
            sum(
                v * state.get((f, j), 0)
                for item, j in zip(sentence, path, strict=True)
                for f, v in item.items()
            )
            + sum(moves.get(move, 0) for move in pairwise(path))
            for path in paths
        ]
    )
    return paths, scores - logsumexp(scores)


def table(marginals):
    return np.array([list(item.values()) for sentence in marginals for item in sentence])


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(("state_size", "move_size"), [(1, 1), (1, 1000), (1000, 1000), (2000, 1)])
def test_inference_matches_enumeration_for_weights_of_any_size(dense, state_size, move_size):
    arrays, y = readings(3, 4)
    X, rng = arrays if dense else as_dicts(arrays), np.random.default_rng(1)
    model = cw.CRF(max_iter=2, tol=0, all_possible_states=True).fit(X, y)
    k = len(model.classes_)
    with_weights(model, state_size * rng.normal(size=3 * k), move_size * rng.normal(size=(k, k)))
    log_likelihood = 0
    for dicts, labels, best, marginals in zip(
        as_dicts(arrays), y, model.predict(X), model.predict_marginals(X), strict=True
    ):
        paths, logs = all_paths(model, dicts)
        assert tuple(best) == paths[logs.argmax()]
        expected = [[np.exp(logs)[np.array(paths)[:, t] == j].sum() for j in range(k)] for t in range(4)]
        assert table([marginals]) == pytest.approx(np.array(expected), abs=1e-9)
        log_likelihood += logs[paths.index(tuple(labels))]
    assert model.log_likelihood(X, y) == pytest.approx(log_likelihood, rel=1e-10)


def test_one_off_features_match_enumeration():
    X, y = [[{"a:x": 1.0}, {"b": 2.0}], [{"c": 1.0}, {"a:x": 0.5}]], [["p", "q"], ["q", "q"]]
    model = cw.CRF(c1=0.01).fit(X, y)
    paths, logs = all_paths(model, X[0])
    assert model.log_likelihood([[{"a": "x"}, {"a": "new", "b": 2}]], y[:1]) == pytest.approx(
        logs[paths.index(("p", "q"))]
    )


@pytest.mark.parametrize("size", [0.5, 400])
@pytest.mark.parametrize("data", [mixed(), readings(), readings(2, 700)], ids=["dicts", "dense", "long"])
def test_the_gradient_matches_finite_differences(data, size, small_chunks):
    parts, _kind, classes, vocabulary = corpus(*data, None)
    objective = Objective(parts, len(vocabulary), len(classes), Settings(0, 0.3, 1, 0, False, True, 0))
    point = size * np.random.default_rng(0).normal(size=len(objective.observed))
    nudges = 1e-4 * np.eye(len(point))
    slopes = [(objective(point + nudge)[0] - objective(point - nudge)[0]) / 2e-4 for nudge in nudges]
    assert objective(point)[1] == pytest.approx(slopes, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"c2": 0.05, "all_possible_states": True},
        {"all_possible_transitions": True},
        {"min_freq": 4, "all_possible_states": True},
        {"c1": 0.5, "c2": 0.1},
    ],
)
def test_the_same_weights_and_objective_as_crfsuite(options):
    X, y = mixed()
    peer = pytest.importorskip("sklearn_crfsuite").CRF(epsilon=1e-9, delta=1e-12, **options).fit(X, y)
    model = cw.CRF(**options).fit(X, y)
    assert model.converged_ and model.to_dict()["n_weights"] == peer.training_log_.featgen_num_features
    assert model.objective_ == pytest.approx(peer.training_log_.last_iteration["loss"], rel=2e-6)
    assert model.state_features_ == pytest.approx(peer.state_features_, abs=0.01)
    assert model.transition_features_ == pytest.approx(peer.transition_features_, abs=0.01)
    expected = [[item[j] for j in model.classes_] for s in peer.predict_marginals(X) for item in s]
    assert table(model.predict_marginals(X)) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize("treebank", ["en_ewt", "zh_gsdsimp"])
def test_as_accurate_as_crfsuite_on_a_treebank(treebank, shared_path):
    (words, tags), test = (
        read_tagged(shared_path(f"tagging/{treebank}-ud-{p}.conllu.gz")) for p in ("dev", "test")
    )
    words, tags = words[:700], tags[:700]
    peer = pytest.importorskip("sklearn_crfsuite").CRF().fit(list(map(word_features, words)), tags)
    model = cw.CRF().fit(words, tags)
    assert model.converged_ and model.objective_ <= peer.training_log_.last_iteration["loss"] * (1 + 1e-6)
    assert model.score(*test) == pytest.approx(
        peer.score(list(map(word_features, test[0])), test[1]), abs=0.002
    )


def test_a_feature_trained_at_1_and_met_at_2000():
    model = cw.CRF().fit([[{"a": 1}, {"b": 1}]] * 5, [["A", "B"]] * 5)
    ((first, second),) = model.predict_marginals([[{"a": 2000}, {"b": 2000}]])
    assert (first["A"], second["B"]) == pytest.approx((1, 1))


NAMES = st.sampled_from(["a", "b", "a:b", "", ":", "字", "a\0b", "3", "\ud800"])
VALUES = st.one_of(
    NAMES,
    NAMES.map(np.str_),
    st.sampled_from(
        [True, False, 0, 2**40, -(2**70), -1.5, np.float32(0.5), np.True_, None, np.nan, float("nan"), pd.NA]
    ),
    st.lists(NAMES, max_size=2),
    st.dictionaries(NAMES, NAMES | st.integers(0, 2), max_size=2),
)
ITEMS = [st.dictionaries(NAMES, values, max_size=3) for values in (NAMES, st.integers(-2, 2), VALUES)]
NESTED = st.lists(NAMES, max_size=2), st.dictionaries(st.sampled_from("ab"), VALUES)
ITEMS += [st.dictionaries(st.sampled_from("ab"), values) for values in NESTED]
ITEMS += [st.lists(NAMES, max_size=3), st.one_of(*ITEMS, st.sets(NAMES))]


def spelt_out(item, prefix=""):
    for key, value in item.items() if isinstance(item, dict) else ((name, 1) for name in item):
        if isinstance(value, str):
            yield f"{prefix}{key}:{value}", 1.0
        elif isinstance(value, list | dict):
            yield from spelt_out(value, f"{prefix}{key}:")
        elif not pd.isna(value):
            yield prefix + key, float(value)


@settings(max_examples=200)
@given(st.one_of(*(st.lists(item, min_size=1, max_size=12) for item in ITEMS)))
def test_entries_match_enumeration_of_the_plain_meaning(items):
    def named(entries, table):
        return sorted(
            (table.names()[f].decode(errors="surrogatepass"), t, v) for f, t, v in zip(*entries, strict=True)
        )

    expected = sorted((name, t, value) for t, item in enumerate(items) for name, value in spelt_out(item))
    assert named(*entries_of(items)) == expected
    known = sorted({name for name, _t, _value in expected})[1:]
    table = pickle.loads(pickle.dumps(Vocabulary(known))).table
    assert named(*entries_of(items, table)) == [row for row in expected if row[0] in known and row[2]]


@pytest.mark.parametrize("beside", [{}, {7: None}], ids=["packed", "made plain first"])
def test_features_of_every_size_and_type(beside):
    numbers = [
        sign * 2**power + nudge for sign in (1, -1) for power in (5, 7, 8, 15, 16, 31) for nudge in (0, -1)
    ]
    item = {f"n{number}": number for number in numbers} | {"x" * size: 0.1 for size in (31, 32, 256, 70_000)}
    odd = {"day": date(2020, 1, 2), "kind": Enum("Kind", {"A": "a"}).A, "price": Decimal("1.5")}
    many = {"k" * 200: [str(place) for place in range(300)]}
    entries, table = entries_of([item | odd | many | beside])
    expected = item | {"day:2020-01-02": 1, "kind:a": 1, "price": 1.5} | dict(spelt_out(many))
    assert dict(zip(map(bytes.decode, table.names()), entries.values, strict=True)) == expected


def test_arrays_frames_and_dicts_are_one_model_and_nan_is_missing():
    X, y = readings()
    X[0][1, 2] = X[3][0, :] = np.nan
    frames = [pd.DataFrame(rows, columns=["x1", "x2", "x3"]) for rows in X]
    forms = X, frames, as_dicts(X), [rows.astype(np.float32).tolist() for rows in X], np.nan_to_num(X)
    first, *others = (cw.CRF().fit(form, y) for form in forms)
    for model in others:
        assert model.state_features_ == pytest.approx(first.state_features_, abs=1e-3)
    assert others[0].predict([frame[["x3", "x1", "x2"]] for frame in frames]) == first.predict(X)


@pytest.mark.parametrize(("dense", "origin"), [(True, 0), (True, 1e5), (False, 0)])
def test_without_a_penalty_units_and_origin_do_not_matter(dense, origin):
    X, y = readings(60, k=2)
    plain = [np.column_stack([rows, np.ones(6)]) for rows in X]
    moved = [(rows + origin * np.array([1, -1, 1, 0])) * [1e-6, 1, 1e6, 1] for rows in plain]
    moved = moved if dense else as_dicts(moved)
    expected, model = cw.CRF(c2=0).fit(plain, y), cw.CRF(c2=0).fit(moved, y)
    assert model.converged_ and model.objective_ == pytest.approx(expected.objective_, rel=1e-6)
    assert table(model.predict_marginals(moved)) == pytest.approx(
        table(expected.predict_marginals(plain)), abs=1e-3
    )


def test_order_and_names_do_not_matter():
    X, y = mixed()
    names = {"0": 7, "1": "a\0b", "2": "a\0c", "3": -1.5}
    turned = [[dict(reversed(item.items())) for item in sentence] for sentence in X[::-1]]
    model, other = cw.CRF().fit(X, y), cw.CRF().fit(turned, [[names[j] for j in s] for s in y[::-1]])
    assert other.classes_ == [-1.5, 7, "a\0b", "a\0c"] and other.objective_ == pytest.approx(model.objective_)
    assert other.predict(X) == [[names[j] for j in s] for s in model.predict(X)]
    spelt = [[[["p", "q", word][::way] for word in words] for words in WORDS] for way in (1, -1)]
    assert cw.CRF().fit(spelt[0], TAGS).state_features_ == cw.CRF().fit(spelt[1], TAGS).state_features_


@pytest.mark.parametrize(
    "data", [mixed(300), readings(300), readings(1, 1500)], ids=["dicts", "dense", "long"]
)
def test_the_same_bits_on_any_number_of_threads(data, small_chunks, monkeypatch):
    fits = []
    for threads in "1", "3":
        monkeypatch.setenv("CHALKWORK_THREADS", threads)
        fits.append(cw.CRF(c1=0.1, max_iter=15, tol=0).fit(*data).state_features_)
    assert fits[0] == fits[1]


def test_empty_sentences_and_unseen_features():
    model = cw.CRF().fit([[], [{"a": 1}, {}], []], [[], ["A", "B"], []])
    assert model.predict([[], [{"new": "x", "b": 2}, []], []]) == [[], ["A", "B"], []]
    assert model.predict([]) == [] and model.predict_marginals([[]]) == [[]]
    assert model.predict_marginals([[{"new": 1}]]) == [[{"A": pytest.approx(0.5), "B": pytest.approx(0.5)}]]
    assert model.to_dict()["n_features"] == 1
    assert cw.CRF().fit([[{}]], [[0]]).predict([[{}, {}]]) == [[0, 0]]


def test_it_says_why_it_stopped():
    X, y = readings()
    with pytest.warns(cw.FitWarning, match="max_iter = 2"):
        model = cw.CRF(max_iter=2).fit(X, y)
    assert (model.converged_, model.stop_reason_, model.n_iter_) == (False, "max_iter", 2)
    with pytest.warns(cw.FitWarning, match="No best weights"):
        assert cw.CRF(c2=0).fit(WORDS, TAGS).stop_reason_ == "unbounded"
    singles, labels = [[{"x": 1}], [{"x": -2}], [{}]], [["A"], ["A"], ["B"]]
    assert cw.CRF(c2=0, all_possible_transitions=True).fit(singles, labels).converged_
    with pytest.warns(cw.FitWarning, match="No best weights"):
        cw.CRF(c2=0).fit([[{"x": 1}], [{"x": 2}], [{}]], labels)
    for scale, origin in (1e-6, 0), (1, 1e4):
        moved = [rows * [1, scale, 1] + [0, origin, 0] for rows in X]
        dicts = [[dict(zip(["x1", "x2", "x3"], row, strict=True)) for row in rows] for rows in moved]
        for sentences in moved, dicts:
            with pytest.warns(cw.FitWarning, match="values of x2 vary so little"):
                cw.CRF().fit(sentences, y)
    assert cw.CRF(c1=1e4).fit(X, y).strongest_features() == []


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        ([{"a": 1}], ["A"], "list of its own"),
        ([[{"a": 1}]], [["A"], ["B"]], "y has 2"),
        ([[{"a": 1}]], [["A", "B"]], "Sentence 1 has 1 items"),
        ([[{"a": 1}]], [[None]], "label must be"),
        ([[{"a": 1}]], [[["A"]]], "label must be"),
        ([[{"a": np.inf}]], [["A"]], "“a” is inf"),
        ([[{"a": [0.5, 1.0]}]], [["A"]], "Feature “a”"),
        ([[{"a": np.ones(2)}]], [["A"]], "Feature “a”"),
        ([[{"a": 1j}]], [["A"]], "Feature “a”"),
        ([[{"a": 1}, "word"]], [["A", "B"]], "“word”"),
        ([["word", 3]], [["A", "B"]], "“3”"),
        ([np.ones((1, 2)), np.ones((1, 3))], [["A"], ["B"]], "Sentence 2 has 3 columns"),
        ([[]], [[]], "no rows"),
    ],
)
def test_bad_input_is_named(X, y, words):
    with pytest.raises(cw.InputError, match=words):
        cw.CRF().fit(X, y)


def test_a_model_takes_only_its_own_kind_of_sentence():
    model = cw.CRF().fit(WORDS, TAGS)
    for X in ["the", "dog"], ["a b"], [[{"word": "dog"}]]:
        with pytest.raises(cw.InputError, match="lists of words"):
            model.predict(X)
    assert model.predict([["a"]]) == [["DET"]]
    assert cw.CRF().fit(["北京人", "上海"], ["BES", "BE"]).predict(["上海人"]) == [list("BES")]


def test_it_works_with_scikit_learn():
    X, y = mixed(60)
    search = GridSearchCV(cw.CRF(), {"c1": [0, 1e4]}, cv=3).fit(X, y)
    assert search.best_params_ == {"c1": 0}
    assert cross_val_score(clone(search.best_estimator_), X, y, cv=3).mean() == search.best_score_


@pytest.mark.parametrize("data", [mixed(), readings(), (WORDS, TAGS)], ids=["dicts", "dense", "words"])
def test_saving_and_pickling_keep_everything(data, tmp_path):
    model = cw.CRF(c1=0.2).fit(*data)
    model.save(tmp_path / "m.cw")
    for copy in cw.load(tmp_path / "m.cw"), pickle.loads(pickle.dumps(model)):
        assert copy.predict_marginals(data[0]) == model.predict_marginals(data[0])
        assert (copy.to_dict(), copy.get_params()) == (model.to_dict(), model.get_params())
        assert str(copy.explain(data[0])) == str(model.explain(data[0]))


@pytest.mark.parametrize(
    "spoil", [lambda pairs: pairs + 10**6, lambda pairs: pairs[::-1], lambda pairs: pairs - 9]
)
def test_a_file_whose_indices_are_wrong_is_refused(spoil, tmp_path):
    cw.CRF().fit(WORDS, TAGS).save(tmp_path / "m.cw")
    contents = model_file.read(tmp_path / "m.cw")
    contents.arrays["pairs"] = spoil(contents.arrays["pairs"])
    model_file.write(tmp_path / "m.cw", contents)
    with pytest.raises(cw.InputError, match="damaged"):
        cw.load(tmp_path / "m.cw")


def test_frames_arrays_and_lists_with_gaps_are_the_same_columns():
    rows, labels = [[None, 1.0], [2.0, -1.0], [-1.0, 2.0]], [["A", "B", "A"]]
    frame = pd.DataFrame(rows, columns=["p", "q"])
    model, expected = cw.CRF().fit([rows], labels), cw.CRF().fit([frame], labels).predict_marginals([frame])
    for sentence in rows, frame, frame.set_axis(["x1", "x2"], axis=1)[["x2", "x1"]]:
        assert model.predict_marginals([sentence]) == expected
    with pytest.raises(cw.InputError, match="y holds frames"):
        cw.CRF().fit([frame], [pd.DataFrame({"tag": labels[0]})])
    with pytest.raises(cw.InputError):
        cw.CRF().fit([["the", "big", "dog"], frame], labels * 2)


def test_the_stored_model_opens_and_its_features_still_mean_the_same():
    model = cw.load(Path(__file__).parent / "stored" / "v1-crf.cw")
    assert model.predict([["the", "cat", "runs"]]) == [["DET", "NOUN", "VERB"]]
    assert model.log_likelihood(WORDS, TAGS) == pytest.approx(model.log_likelihood_, rel=1e-9)


@settings(max_examples=40)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 5, 14]),
    st.sampled_from([1, 2, 6]),
    st.sampled_from([1e-3, 1, 2000, 1e7, 1e30]),
    st.sampled_from([(0, 1), (0.3, 0.1), (1, 0), (0, 0), (1e4, 0)]),
)
def test_the_working_holds(seed, length, k, size, penalties):
    X, y = readings(4, length, k, 8, seed)
    form = as_dicts if seed % 2 else list
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cw.FitWarning)
        model = cw.CRF(*penalties, max_iter=30).fit(form(X), y)
    working = model.explain(form([rows * size for rows in X]), y=y[::-1])
    assert working.check() >= 3 and str(working)


def test_the_working_shows_the_enumerated_probability():
    X = [[{"a": 1.0}, {"b": 2.0}, {"a": 1.0, "b": 1.0}]]
    model = cw.CRF().fit(X, [["p", "q", "p"]])
    assert f"≈ {np.exp(all_paths(model, X[0])[1].max()):.4f}\n" in str(model.explain(X))


def test_names_stay_text_on_the_page():
    model = cw.CRF().fit([["<b>", "$x$", "a#_b"]], [["<i>", "\\bad", "%&"]])
    page = model.report([["<b>", "$x$", "a#_b"]], "zh").html()
    assert page.count("<figure>") == 3 and "<b>" not in page and "<i>" not in page
    assert "\\bad" not in model.explain([["<b>", "$x$"]]).latex()


@pytest.mark.filterwarnings("ignore:The values of")
@pytest.mark.parametrize("origin", [0, 2000, 1e6])
def test_with_a_bias_and_no_penalty_a_features_origin_changes_nothing(origin):
    """Sentences of one item make it a logistic regression."""
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    x, coin = rng.normal(size=300), rng.random(300) < 0.3
    labels = (x + coin + rng.logistic(size=300) > 0).astype(int)
    columns = np.column_stack([x, coin])
    chances = LogisticRegression(C=1e12, tol=1e-10).fit(columns, labels).predict_proba(columns)
    X = [[{"bias": 1, "x": origin + a, "coin": b}] for a, b in columns.tolist()]
    model = cw.CRF(c2=0).fit(X, labels[:, None].tolist())
    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(np.log(chances[np.arange(300), labels]).sum(), abs=1e-3)
