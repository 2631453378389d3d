"""Entropy, KL and mutual information, beside SciPy, scikit-learn and the standard library."""

import gzip
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from harness import Row, timed
from scipy import stats
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

from chalkwork import information

BOOK = Path(__file__).resolve().parents[2] / "shared/data/text/moby_dick.txt.gz"


def row(
    work: str, peer: str, theirs: Callable[[], Any], ours: Callable[[], Any], within: float = 1e-9
) -> Row:
    (their_time, expected), (our_time, found) = timed(theirs), timed(ours)
    error = abs(found.value - float(np.ravel(expected)[0]))
    return Row(work, peer, their_time, our_time, 2, f"within {error:.0e}", error < within)


def sums(n: int) -> Iterator[Row]:
    rng = np.random.default_rng(n)
    p, q = rng.dirichlet(np.ones(n), 2)
    yield row(
        f"Entropy: {n:,} probabilities",
        "scipy.stats.entropy",
        lambda: stats.entropy(p, base=2),
        lambda: information.entropy(p),
    )
    yield row(
        f"KL: {n:,} probabilities",
        "scipy.stats.entropy",
        lambda: stats.entropy(p, q, base=2),
        lambda: information.kl(p, q),
    )
    counts = rng.integers(0, 10 * n, n)
    yield row(
        f"Entropy: {n:,} counts, with read= given",
        "scipy.stats.entropy",
        lambda: stats.entropy(counts, base=2),
        lambda: information.entropy(counts, read="counts"),
    )
    x = rng.integers(0, 10, n)
    y = (x + rng.integers(0, 4, n)) % 10
    yield row(
        f"Mutual information: {n:,} pairs of labels",
        "mutual_info_score",
        lambda: mutual_info_score(x, y),
        lambda: information.mutual_information(x, y, "e"),
    )


def neighbours(n: int) -> Iterator[Row]:
    """The estimates differ by sampling error, since ours works on ranks."""
    rng = np.random.default_rng(n)
    x, labels = rng.normal(size=n), rng.integers(0, 3, n)
    y, z = x + rng.normal(size=n), x + labels
    yield row(
        f"Mutual information: {n:,} pairs of measurements",
        "mutual_info_regression",
        lambda: mutual_info_regression(x[:, None], y, random_state=0),
        lambda: information.mutual_information(x, y, "e"),
        2 / math.sqrt(n),
    )
    yield row(
        f"Mutual information: {n:,} labels and measurements",
        "mutual_info_classif",
        lambda: mutual_info_classif(z[:, None], labels, random_state=0),
        lambda: information.mutual_information(labels, z, "e"),
        2 / math.sqrt(n),
    )


def counted(symbols: Any) -> float:
    return stats.entropy(list(Counter(symbols).values()), base=2)


def book() -> Iterator[Row]:
    text = gzip.decompress(BOOK.read_bytes()).decode()
    yield row(
        "Moby-Dick: characters given the two before",
        "Counter",
        lambda: counted(zip(text, text[1:], text[2:], strict=False)) - counted(pairwise(text[:-1])),
        lambda: information.text_entropy(text, context=2),
    )
    yield row(
        "Moby-Dick: words",
        "re and Counter",
        lambda: counted(re.findall("[a-z]+", text.lower())),
        lambda: information.text_entropy(text, "words"),
    )


def rows() -> Iterator[Row]:
    yield from sums(100)
    yield from sums(1_000_000)
    yield from neighbours(100)
    yield from neighbours(100_000)
    if BOOK.exists():
        yield from book()
