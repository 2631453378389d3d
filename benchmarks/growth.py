"""Ten times the rows may cost twelve times the time, and a mixture needs no array of n × k."""

import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import problems
from harness import Row, timed

import chalkwork as cw


def row(work: str, X: Any, fit: Callable[[Any], Any], most_doubles: float) -> Row:
    tenth, whole = timed(lambda: fit(X[: len(X) // 10]))[0], timed(lambda: fit(X))[0]
    tracemalloc.start()
    fit(X)
    doubles = tracemalloc.get_traced_memory()[1] / 8 / len(X)
    tracemalloc.stop()
    answer = f"peak memory {doubles:.1f} doubles a row"
    return Row(
        f"Growth, {work}", "12 × a tenth of the rows", 12 * tenth, whole, 1, answer, doubles < most_doubles
    )


def rows() -> Iterator[Row]:
    X = problems.blobs(4_000_000, 2, 16)
    mixture = cw.Mixture(16, max_iter=1, tol=0, random_state=0).fit(X[:1000])
    yield row("mixture: n 4,000,000, d 2, k 16", X, cw.Mixture(init=mixture, max_iter=10, tol=0).fit, 16)
    yield row("k-means: n 4,000,000, d 2, k 16", X, cw.KMeans(16, init=X[:16], max_iter=20, tol=0).fit, 16)
    hmm = problems.hmm("gaussian", 1, 4, 0.6, seed=1)
    X = problems.series("gaussian", 4_000_000, 1, 4)
    yield row("HMM: T 4,000,000, d 1, k 4", X, cw.HMM(init=hmm, max_iter=5, tol=0).fit, 5 * 4)
