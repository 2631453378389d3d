"""Timing, and the table of results."""

import logging
import math
import os
import platform
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

window = 1.5  # seconds


class Row(NamedTuple):
    work: str
    peer: str
    theirs: float
    ours: float
    target: float  # the least acceptable value of theirs / ours
    answer: str
    agrees: bool


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The least time of the warm runs that fill the window: at least three, unless they are slow."""
    time.sleep(0.3)  # Lets the last library's threads stop spinning.
    job()
    least, spent, runs = math.inf, 0.0, 0
    while spent < window or (runs < 3 and spent < 8):
        start = time.perf_counter()
        result = job()
        taken = time.perf_counter() - start
        least, spent, runs = min(least, taken), spent + taken, runs + 1
    return least, result


def fastest(peers: Mapping[str, Callable[[], Any]]) -> tuple[str, float, Any]:
    """Each peer is tried with its BLAS on one thread and on all, and keeps its better time."""
    results = []
    for name, job in peers.items():
        for threads in 1, None:
            with threadpool_limits(threads, "blas"):
                results.append((name, *timed(job)))
    return min(results, key=lambda result: result[1])


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def announce() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    packages = ["numba", "numpy", "scipy", "scikit-learn", "hmmlearn", "dynamax", "statsmodels", "filterpy"]
    packages += ["particles", "python-crfsuite", "pyagrum", "emcee"]
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()},",
        ", ".join(f"{p} {version(p)}" for p in packages),
    )


def run(groups: Iterable[Callable[[], Iterable[Row]]]) -> int:
    print("\n| Work | Against | Theirs | Ours | Ratio | Target | Answers |\n|---|---|--:|--:|--:|--:|---|")
    failures = 0
    for group in groups:
        for row in group():
            ratio = float(row.theirs / row.ours)
            failures += ratio < row.target or not row.agrees
            cells = [row.work, row.peer, seconds(row.theirs), seconds(row.ours)]
            cells += [
                f"{ratio:.3g}×" + " MISSED" * (ratio < row.target),
                f"{row.target:.2g}×" if row.target else "none",
            ]
            print("|", " | ".join([*cells, row.answer + " DIFFER" * (not row.agrees)]), "|", flush=True)
    return int(failures > 0)
