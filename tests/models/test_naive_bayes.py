import json
import re
from itertools import pairwise
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import softmax
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import chalkwork as cw
from chalkwork.models.classify.naive_bayes.words import numbered_words

NAMED = {"visits": "poisson", "paid": "bernoulli", "wait": "exponential", "size": "gamma"}
SPAM = ["Win CASH now!", "win a prize, win now", "lunch at 12?", "see you at lunch"], list("sshh")
CHINESE = (
    ["免费领取大奖", "点击链接，免费抽奖", "今晚一起吃饭吗", "明天开会，别迟到"],
    ["垃圾", "垃圾", "正常", "正常"],
)


def customers(n=240, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n)
    frame = pd.DataFrame(
        {
            "height": rng.normal(y, 1 + y),
            "town": [rng.choice(["<b>", "New York", "北京", "z"][: 2 + j]) for j in y],
            "visits": rng.poisson(1 + y),
            "paid": rng.binomial(1, 0.2 + 0.3 * y),
            "wait": rng.exponential(1 + y),
            "size": rng.gamma(2 + y),
            "note": [" ".join(f"w{w}" for w in rng.integers(0, 20 + 9 * j, 5)) for j in y],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), np.array(["a", "b", "c"])[y]


def by_the_book(train, y, test):
    scores = np.zeros((len(test), 3))
    for j, name in enumerate("abc"):
        own = train[y == name]
        height, town, visits, paid, wait, size, note = (own[column].dropna() for column in own)
        words, known = " ".join(note).split(), set(" ".join(train.note.dropna()).split())
        logs = [
            stats.norm(height.mean(), height.std(ddof=0)).logpdf(test.height),
            test.town.map(
                {t: np.log(((town == t).sum() + 1) / (len(town) + 4)) for t in train.town.dropna()}
            ),
            stats.poisson((visits.sum() + 1) / len(visits)).logpmf(test.visits),
            stats.bernoulli((paid.sum() + 1) / (len(paid) + 2)).logpmf(test.paid),
            stats.expon(0, wait.mean()).logpdf(test.wait),
            stats.gamma(*stats.gamma.fit(size, floc=0)).logpdf(test["size"]),
            [
                sum(
                    np.log((words.count(w) + 1) / (len(words) + len(known)))
                    for w in text.split()
                    if w in known
                )
                for text in test.note.fillna("")
            ],
        ]
        scores[:, j] = np.nansum(np.array(logs, float), axis=0) + np.log(len(own))
    return softmax(scores, axis=1)


@pytest.mark.parametrize("seed", range(3))
def test_every_family_with_gaps(seed):
    (train, y), (test, _) = customers(seed=seed), customers(50, 9)
    test.loc[0, "town"], test.loc[1] = "nowhere", np.nan
    model, expected = cw.NaiveBayes(NAMED).fit(train, y), by_the_book(train, y, test)
    assert model.families_ == {"height": "gaussian", "town": "categorical", **NAMED, "note": "words"}
    assert_allclose(model.predict_proba(test[test.columns[::-1]].assign(more=1)), expected, atol=1e-7)
    plain = train.astype(object).where(train.notna(), None)
    for X in pl.DataFrame(plain.to_dict("list")), plain.to_dict("list"), plain.to_numpy().tolist():
        twin = cw.NaiveBayes([NAMED.get(name, "auto") for name in train]).fit(X, y)
        assert_allclose(twin.predict_proba(test), expected, atol=1e-7)


@pytest.mark.parametrize("k", [2, 5])
def test_against_scikit_learn(k, small_chunks, monkeypatch):
    monkeypatch.setattr("chalkwork.models.classify.naive_bayes.bags._ENTRIES_PER_PIECE", 50)
    rng = np.random.default_rng(k)
    y, weights = rng.integers(0, k, 1500), rng.random(1500)
    counts = rng.poisson(rng.random((k, 9))[y])
    for family, peer, X in [
        ("auto", naive_bayes.GaussianNB(var_smoothing=0), rng.normal(counts)),
        ("auto", naive_bayes.MultinomialNB(alpha=0.3), sparse.csr_array(counts)),
        ("auto", naive_bayes.MultinomialNB(alpha=0.3), sparse.coo_matrix(counts.astype("f4"))),
        ("multinomial", naive_bayes.MultinomialNB(alpha=0.3), np.asfortranarray(counts)),
        ("bernoulli", naive_bayes.BernoulliNB(alpha=0.3), counts > 0),
        ("categorical", naive_bayes.CategoricalNB(alpha=0.3), counts.clip(0, 2)),
    ]:
        found = cw.NaiveBayes(family, 0.3).fit(X, y, weights).predict_proba(X)
        assert_allclose(found, peer.fit(X.astype(float), y, weights).predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("kind", [int, float, np.float32, np.uint8, bool])
def test_whole_matrices_with_odd_cells(kind, small_chunks):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (900, 4)).astype(kind), rng.integers(0, 3, 900)
    for family, peer, odd in [
        ("categorical", naive_bayes.CategoricalNB(), [np.nan, -1, 0.5, 9]),
        ("multinomial", naive_bayes.MultinomialNB(), [np.nan, 0, -0.0, np.nan]),
    ]:
        model, expected = cw.NaiveBayes(family).fit(X, y), peer.fit(X, y).predict_proba(X)
        assert_allclose(model.predict_proba(pd.DataFrame(X)), expected, atol=1e-6)
        for cell in odd:
            found = model.predict_proba(np.r_[X, [[cell] * 4]])
            assert_allclose(found, np.r_[expected, [np.bincount(y) / 900]], atol=1e-6)
    with pytest.raises(cw.InputError, match="Row 901 of column “x2” is -1"):
        model.predict(np.r_[X, [[0, -1, 0, 0]]])


def test_a_label_is_the_same_as_text_or_as_a_number():
    for known, asked in (["1", "2"], [2, 1]), ([1, 2], ["2", "1"]):
        assert cw.NaiveBayes("categorical").fit(known, ["a", "b"]).predict(asked).tolist() == ["b", "a"]


def test_text_that_never_repeats_is_not_taken_for_labels():
    links = cw.NaiveBayes().fit(["a.com/win/cash", "b.org/lunch"], ["spam", "ham"])
    assert links.predict(["c.net/win", "c.net/lunch"]).tolist() == ["spam", "ham"]


def test_reasons_add_up_to_the_log_odds():
    X, y = customers()
    model = cw.NaiveBayes(NAMED).fit(X, y)
    ranked = np.argsort(-(logs := np.log(by_the_book(X, y, X))))
    logs = np.take_along_axis(logs - np.log(model.priors_), ranked, 1)
    assert_allclose([sum(own.values()) for own in model.reasons(X)], logs[:, 0] - logs[:, 1], atol=1e-5)


def test_the_sms_error_counts(shared):
    labels, messages = (column.tolist() for _name, column in shared("text/sms_spam.tsv").items())
    assert (labels.count("ham"), labels.count("spam")) == (4827, 747)
    counted = make_pipeline(CountVectorizer(token_pattern="[a-z0-9]+"), cw.NaiveBayes())
    for model in counted, cw.NaiveBayes():
        wrong = model.fit(messages[:4000], labels[:4000]).predict(messages[4000:]) != labels[4000:]
        assert pd.Series(wrong).groupby(labels[4000:]).sum().to_dict() == {"ham": 8, "spam": 16}
    assert counted[-1].n_features_in_ == 7363


def test_the_words_that_decide():
    model = cw.NaiveBayes().fit(*SPAM)
    # 8 words of spam, 7 of ham, and 10 different ones.
    win, lunch = np.log(4 / 18 / (1 / 17)), np.log(1 / 18 / (3 / 17))
    assert model.reasons("ＷＩＮ,win—lunch zebra") == [pytest.approx({"win": 2 * win, "lunch": lunch})]
    assert model.predict_proba(["", None, "\0\ud800"]).tolist() == [[0.5, 0.5]] * 3
    model = cw.NaiveBayes().fit(*CHINESE)
    assert model.predict(["免费大奖等你拿", "明天一起吃饭"]).tolist() == ["垃圾", "正常"]
    assert next(iter(model.reasons("iPhone免费")[0])) == "免费"
    (group,) = cw.NaiveBayes("words").fit(["Café_x❤️ हिन्दी a好的b"], [0]).to_dict()["groups"]
    assert set(group["symbols"]) == {"café", "x", "हिन्दी", "a", "b", "好", "的", "好的"}


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_working(lang):
    X, y = customers()
    counts = sparse.random_array((240, 30), density=0.2, rng=0)
    for model, rows in [
        (cw.NaiveBayes(NAMED), X),
        (cw.NaiveBayes(), X[["height", "town"]]),
        (cw.NaiveBayes(NAMED), X[list(NAMED)]),
        (cw.NaiveBayes(alpha=0), X[["town"]].assign(flag=y == "a")),
        (cw.NaiveBayes(), counts),
    ]:
        page = model.fit(rows, y).report(rows, lang, y=y)
        assert page.check() > 6 and page.latex() and page.markdown() and str(page)
        assert "<svg" in (html := page.html()) and "<b>" not in html
        json.dumps(model.to_dict(), allow_nan=False)
    assert "免费" in str(cw.NaiveBayes().fit(*CHINESE).explain(["免费", ""], lang))


def test_batches_and_files(tmp_path):
    X, y = customers()
    order = np.argsort(y, kind="stable")  # So that later batches bring new classes, levels and words.
    cw.NaiveBayes(NAMED, 0.5).fit(X.iloc[order[:40]], y[order[:40]]).save(tmp_path / "part.cw")
    model, whole = cw.load(tmp_path / "part.cw"), cw.NaiveBayes(NAMED, 0.5).fit(X, y)
    with pytest.raises(cw.InputError, match="Row 1 of column “visits”"):
        model.partial_fit(X[:1].assign(visits=-1), y[:1])
    for rows in np.array_split(order[40:], 7):
        model.partial_fit(X.iloc[rows], y[rows])
    assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-12)
    whole.save(tmp_path / "whole.cw")
    twin = cw.load(tmp_path / "whole.cw")
    assert (twin.to_dict(), twin.get_params()) == (whole.to_dict(), whole.get_params())
    stored = cw.load(Path(__file__).parent / "stored/v1-naive-bayes.cw")
    assert_allclose(stored.predict_proba(X), by_the_book(X, y, X), atol=1e-7)


def test_dask_frames(cluster):
    X, y = customers()
    table = X.assign(y=y, w=np.arange(240) >= 3).sort_values("y", ignore_index=True)
    table.loc[100:119, ["town", "note"]], table.loc[120:124, "y"], table.loc[:2, "w"] = np.nan, np.nan, False
    parts = dd.from_map(
        lambda cut: table.iloc[slice(*cut)], [(0, 3), (3, 3), (3, 100), (100, 120), (120, 125), (125, 240)]
    )
    found, whole = (cw.NaiveBayes(NAMED).fit(data[list(X)], data.y, data.w) for data in (parts, table))
    assert (found.families_, found.n_used_, found.n_dropped_) == (whole.families_, 235, 5)
    assert_allclose(found.predict_proba(parts[list(X)]).compute(), whole.predict_proba(table), atol=1e-9)


def test_columns_that_do_not_vary():
    X = pd.DataFrame({"x": [1, 1, 1, 2, 3, 4], "same": 0.1, "none": np.nan, "half": [None] * 3 + [1, 2, 3]})
    with pytest.warns(cw.FitWarning) as caught:
        model = cw.NaiveBayes().fit(X, list("aaabbb"))
    assert ["same, none" in str(caught[0].message), "within a" in str(caught[1].message)] == [True, True]
    rows = pd.DataFrame({"x": [1.1], "same": 1e9, "none": 5, "half": 7})
    expected = stats.norm([1, 3], np.sqrt([1 / 3, 2 / 3])).pdf(1.1)
    assert_allclose(model.predict_proba(rows)[0], expected / expected.sum())
    assert model.explain(rows).check()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cw.NaiveBayes("cauchy").fit([[1]], [0]), "choose from auto"),
        (lambda: cw.NaiveBayes({"b": "poisson"}).fit({"a": [1]}, [0]), "no column “b”"),
        (lambda: cw.NaiveBayes(["poisson"]).fit([[1, 2]], [0]), "each of the 2 columns"),
        (lambda: cw.NaiveBayes().fit([[1e-170], [3e-170]], [0, 1]), "rescale it"),
        (lambda: cw.NaiveBayes(alpha=-1).fit([[1]], [0]), "alpha"),
        (lambda: cw.NaiveBayes("poisson").fit([[1], [2], [0.5]], [1, 0, 0]), "Row 3 of column “x” is 0.5"),
        (lambda: cw.NaiveBayes().fit(sparse.csr_array([[0, 1], [0, -1]]), [0, 1]), "Row 2 of column “x2”"),
        (lambda: cw.NaiveBayes().fit(sparse.csr_array([[1j]]), [0]), "Complex"),
        (lambda: cw.NaiveBayes().partial_fit([[1]], [0], classes=3), "classes must be"),
        (lambda: cw.NaiveBayes().fit([[1], ["two"]], [0, 1]), "Row 2 of column “x” is “two”"),
        (lambda: cw.NaiveBayes().fit([[1], [2]], [None, None]), "No row is left"),
        (lambda: cw.NaiveBayes().fit({"a": [1], "b": []}, [0]), "equal length"),
        (lambda: cw.NaiveBayes(alpha=0).fit(*SPAM).predict(["win", "win lunch"]), "Row 2 has probability 0"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cw.InputError, match=message):
        call()


def test_a_search_over_messages():
    search = GridSearchCV(cw.NaiveBayes(), {"alpha": [1e9, 1]}, cv=2, scoring="neg_log_loss")
    assert search.fit(*SPAM).best_params_ == {"alpha": 1}


def test_the_commands(chalkwork):
    pd.DataFrame({"label": CHINESE[1] * 3, "短信": CHINESE[0] * 3}).to_csv(
        "sms.csv", index=False, encoding="gbk"
    )
    Path("new.csv").write_text('短信\n"免费大奖,等你拿"\n一起吃饭\n', encoding="utf-8")
    assert "免费" in chalkwork("fit naive-bayes sms.csv --target label --save m.cw --lang zh")
    assert "decided by" in chalkwork("apply m.cw new.csv --output out.csv --explain")
    assert cw.read_table("out.csv").predicted.tolist() == ["垃圾", "正常"]
    assert [words[:3] for words in cw.read_table("out.csv").decided_by] == ["免费,", "一起,"]
    facts = chalkwork("fit naive-bayes --example penguins --target species --family Body_Mass_G=gamma --json")
    assert facts["cross_validation"]["accuracy"] > 0.95 and facts["groups"][2]["family"] == "gamma"


def test_the_command_reads_the_sms_file_as_it_is(chalkwork, shared_path):
    facts = chalkwork(f"fit naive-bayes {shared_path('text/sms_spam.tsv')} --target column1 --json")
    assert np.sum(facts["cross_validation"]["confusion"], axis=1).tolist() == [4827, 747]
    assert facts["cross_validation"]["accuracy"] > 0.98


@given(st.lists(st.text("abAB1 _.\n\0", max_size=60) | st.text("aBé 好的𠀀，。😀", max_size=60), min_size=1))
def test_words_are_those_of_the_usual_pattern(messages):
    bounds, places, words = numbered_words(messages)
    for text, (start, stop) in zip(messages, pairwise(bounds), strict=True):
        expected = re.findall("[a-z0-9é]+|[好的𠀀]", text.lower()) + re.findall("(?=([好的𠀀]{2}))", text)
        assert sorted(words[place] for place in places[start:stop]) == sorted(expected)
    assert len(set(words)) == len(words)
