"""Naive Bayes and discriminant analysis beside scikit-learn, and spelling beside symspellpy."""

import string
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from harness import Row, fastest, timed
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from symspellpy import SymSpell, Verbosity

import chalkwork as cw


def compared(work: str, model: Any, peers: Mapping[str, Any], X: Any, y: np.ndarray) -> Iterator[Row]:
    target = 2 if len(y) > 100 else 1
    ours, _fitted = timed(lambda: model.fit(X, y))
    name, theirs, peer = fastest({name: partial(one.fit, X, y) for name, one in peers.items()})
    error = abs(model.predict_proba(X) - peer.predict_proba(X)).max()
    answer = f"within {error:.0e}", error < 1e-6
    yield Row(f"{work}: fit", name, theirs, ours, target, *answer)
    ours, _shares = timed(lambda: model.predict_proba(X))
    _name, theirs, _shares = fastest({name: lambda: peer.predict_proba(X)})
    yield Row(f"{work}: probabilities", name, theirs, ours, target, *answer)


def numbers(n: int, d: int, k: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    y = rng.integers(0, k, n)
    X, shape = rng.normal(0.3 * rng.normal(size=(k, d))[y]), f"{n:,} × {d}, {k} classes"
    yield from compared(f"Naive Bayes, {shape}", cw.NaiveBayes(), {"GaussianNB": GaussianNB()}, X, y)
    # Each with its quickest solver.
    linear, quadratic = LinearDiscriminantAnalysis("lsqr"), QuadraticDiscriminantAnalysis(solver="eigen")
    yield from compared(f"Tied, {shape}", cw.GaussianDiscriminant("tied"), {"scikit-learn": linear}, X, y)
    yield from compared(f"Full, {shape}", cw.GaussianDiscriminant(), {"scikit-learn": quadratic}, X, y)


def tables(n: int, d: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 6, (n, d)), rng.integers(0, 2, n)
    for family, peer in ("categorical", CategoricalNB()), ("multinomial", MultinomialNB()):
        work = f"Dense {family}, {n:,} × {d}"
        yield from compared(work, cw.NaiveBayes(family), {type(peer).__name__: peer}, X, y)


def chinese(n: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    points = 0x4E00 + (3000 ** rng.random((n, 30))).astype(int)
    messages, y = ["".join(map(chr, row)) for row in points.tolist()], rng.integers(0, 2, n)
    peers = {
        "CountVectorizer and MultinomialNB": make_pipeline(
            CountVectorizer(analyzer="char", ngram_range=(1, 2)), MultinomialNB()
        )
    }
    yield from compared(f"Chinese messages, {n:,}", cw.NaiveBayes(), peers, messages, y)


def prose(rng: np.random.Generator, shape: Any) -> tuple[np.ndarray, np.ndarray]:
    """Made-up words, and places among them that follow Zipf's law."""
    words = ["".join(rng.choice(list(string.ascii_lowercase), size)) for size in rng.integers(3, 10, 20_000)]
    return np.array(words, object), (20_000 ** rng.random(shape)).astype(np.int32) - 1


def texts(n: int, k: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    (words, places), y = prose(rng, (n, 20)), rng.integers(0, k, n)
    counts = sparse.csr_array((np.ones(20 * n), places.ravel().copy(), np.arange(n + 1) * 20))
    counts.sum_duplicates()
    work = f"Word counts, {n:,} rows, {k} classes"
    yield from compared(work, cw.NaiveBayes(), {"MultinomialNB": MultinomialNB()}, counts, y)
    messages = [" ".join(row).capitalize() + "." for row in words[places[:20_000]]]
    peer = make_pipeline(CountVectorizer(token_pattern="[a-z0-9]+"), MultinomialNB())
    work = f"Messages, {len(messages):,}, {k} classes"
    yield from compared(
        work, cw.NaiveBayes(), {"CountVectorizer and MultinomialNB": peer}, messages, y[:20_000]
    )


def spelling() -> Iterator[Row]:
    words, places = prose(np.random.default_rng(0), 200_000)
    model, peer = cw.SpellingCorrector().fit(words[places]), SymSpell()
    for word, count in model.counts_.items():
        peer.create_dictionary_entry(word, count)
    typed = [word[1::-1] + word[2 : None if at % 5 else -1] for at, word in enumerate(words[:500])]
    ours, found = timed(lambda: model.predict(typed))
    theirs, expected = timed(lambda: [peer.lookup(word, Verbosity.TOP)[0].term for word in typed])
    same = np.mean(np.array(found) == expected)
    work = "Spelling, 500 words, with the index built"
    yield Row(work, "symspellpy", theirs, ours, 1, f"{same:.0%} the same", same > 0.9)


def rows() -> Iterator[Row]:
    for shape in (100, 4, 3), (1_000_000, 8, 3), (50_000, 64, 10):
        yield from numbers(*shape)
    for size in (100, 2), (300_000, 2), (300_000, 20):
        yield from texts(*size)
    for n in 100, 200_000:
        yield from tables(n, 20)
    yield from chinese(5000)
    yield from spelling()
