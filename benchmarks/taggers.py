"""The CRF beside CRFsuite, from lists of feature dicts. The treebanks are the reference data's."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sklearn_crfsuite
from harness import Row, timed

import chalkwork as cw
from chalkwork.models.crf import read_tagged, word_features

TREEBANKS = Path(__file__).resolve().parents[2] / "shared" / "data" / "tagging"
Tagged = tuple[list[Any], list[Any]]


def nine_templates(words: list[str]) -> list[dict[str, Any]]:
    lower = ["<s>", *(word.lower() for word in words), "</s>"]
    return [
        {
            "bias": 1.0,
            "word": lower[t + 1],
            "suffix3": word[-3:],
            "suffix2": word[-2:],
            "upper": word.isupper(),
            "title": word.istitle(),
            "digit": word.isdigit(),
            "-1:word": lower[t],
            "+1:word": lower[t + 2],
        }
        for t, word in enumerate(words)
    ]


def treebank(name: str, target: str = "upos", features: Callable[..., Any] = nine_templates) -> Tagged:
    words, tags = read_tagged(TREEBANKS / f"{name}.conllu.gz", target)
    return list(map(features, words)), tags


def once(job: Callable[[], Any]) -> tuple[float, Any]:
    """For a peer that is slow, and has nothing to warm."""
    start = time.perf_counter()
    result = job()
    elapsed = time.perf_counter() - start
    return (elapsed, result) if elapsed > 1 else timed(job)


def compared(
    work: str, train: Tagged, test: Tagged, target: float, steps: int | None = None, **settings: Any
) -> Iterator[Row]:
    """Training and then tagging. With ``steps``, both take that many; without, each its default."""
    theirs, peer = once(lambda: sklearn_crfsuite.CRF(max_iterations=steps, **settings).fit(*train))
    limit: dict[str, Any] = {"max_iter": steps, "tol": 0} if steps else {}
    ours, model = timed(lambda: cw.CRF(**limit, **settings).fit(*train))
    loss, accuracy = peer.training_log_.last_iteration["loss"], (peer.score(*test), model.score(*test))
    answer = (
        f"objective {loss:.2f} and {model.objective_:.2f}; accuracy {accuracy[0]:.4f} and {accuracy[1]:.4f}"
    )
    agrees = model.objective_ <= loss * (1 + 1e-6) and accuracy[1] > accuracy[0] - 0.002
    yield Row(f"CRF training, {work}", "CRFsuite", theirs, ours, target, answer, agrees)
    if steps and model.objective_ < loss:
        needed = int(np.argmax(model.history_ <= loss))
        ours, early = timed(lambda: cw.CRF(max_iter=needed, tol=0, **settings).fit(*train))
        answer = f"{needed} steps; accuracy {accuracy[0]:.4f} and {early.score(*test):.4f}"
        yield Row(
            "The same, only as far as its objective",
            "CRFsuite",
            theirs,
            ours,
            target,
            answer,
            early.objective_ <= loss,
        )
    if steps:
        (theirs, expected), (ours, found) = (
            timed(lambda: peer.predict(test[0])),
            timed(lambda: model.predict(test[0])),
        )
        same = np.mean(np.concatenate(expected) == np.concatenate(found))
        yield Row(
            f"CRF tagging, {work}", "CRFsuite", theirs, ours, 2, f"{same:.2%} of tags the same", same > 0.98
        )


def readings(count: int, columns: int = 20, k: int = 8) -> Tagged:
    """Sentences of 50 rows of positive real features, around a mean for each label."""
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=(count, 10)).repeat(5, axis=1)
    rows = np.abs(rng.random((k, columns))[labels] + rng.normal(size=(count, 50, columns)))
    return list(rows), labels.astype(str).tolist()


def treebank_rows() -> Iterator[Row]:
    train, dev, test = (treebank(f"en_ewt-ud-{part}") for part in ("train", "dev", "test"))
    yield from compared("English, 9 templates, c2 0.1, 100 steps", train, test, 4, 100, c2=0.1)
    yield from compared("English dev, the default call", dev, test, 1)
    yield from compared("English dev, c1 0.1, c2 0.1, 100 steps", dev, test, 4, 100, c1=0.1, c2=0.1)
    chinese = (treebank(f"zh_gsdsimp-ud-{part}", "xpos", word_features) for part in ("dev", "test"))
    yield from compared("Chinese XPOS, built-in features, 100 steps", *chinese, 4, 100, c2=0.1)

    few = dev[0][:5], dev[1][:5]
    work = f"{sum(map(len, few[0]))} words"
    yield from compared(work, few, few, 1)
    peer, model = sklearn_crfsuite.CRF(max_iterations=10).fit(*dev), cw.CRF().fit(*dev)
    theirs, ours = timed(lambda: peer.predict(few[0]))[0], timed(lambda: model.predict(few[0]))[0]
    accuracy = model.score(*few)
    yield Row(f"CRF tagging, {work}", "CRFsuite", theirs, ours, 1, f"accuracy {accuracy:.2f}", accuracy > 0.9)

    short = cw.CRF(max_iter=10, tol=0)
    tenth, whole = (
        timed(lambda: short.fit(train[0][::10], train[1][::10]))[0],
        timed(lambda: short.fit(*train))[0],
    )
    answer = f"{short.n_iter_} steps"
    yield Row(
        "Growth, CRF: English",
        "12 × a tenth of the sentences",
        12 * tenth,
        whole,
        1,
        answer,
        short.n_iter_ == 10,
    )


def dense_row() -> Row:
    X, y = readings(400)
    dicts = [[{f"x{a}": value for a, value in enumerate(row)} for row in rows.tolist()] for rows in X]
    theirs, peer = once(lambda: sklearn_crfsuite.CRF().fit(dicts, y))
    ours, model = timed(lambda: cw.CRF().fit(X, y))
    loss = peer.training_log_.last_iteration["loss"]
    answer, agrees = f"objective {loss:.2f} and {model.objective_:.2f}", model.objective_ <= loss * (1 + 1e-6)
    return Row("CRF training, 20,000 rows of 20 real columns", "CRFsuite", theirs, ours, 4, answer, agrees)


def rows() -> Iterator[Row]:
    yield dense_row()
    if TREEBANKS.exists():
        yield from treebank_rows()
