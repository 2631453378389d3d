"""Correlation matrices beside pandas, and single coefficients beside SciPy, pingouin and statsmodels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pingouin
import scipy.stats
from harness import Row, timed
from statsmodels.multivariate.cancorr import CanCorr

import chalkwork as cw

TARGETS = {"pearson": 3, "spearman": 15, "kendall": 10}
PEERS = {
    "pearson": scipy.stats.pearsonr,
    "spearman": scipy.stats.spearmanr,
    "kendall": scipy.stats.kendalltau,
}


def table(n: int, width: int, gaps: float = 0.0, tied: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(n)
    cells = rng.normal(size=(n, width)) + rng.normal(size=(n, 1))
    cells[rng.random(cells.shape) < gaps] = np.nan
    return pd.DataFrame(cells.round() if tied else cells).add_prefix("c")


def row(work: str, peer: str, theirs: Callable[[], Any], ours: Callable[[], Any], target: float) -> Row:
    (slow, expected), (fast, found) = timed(theirs), timed(ours)
    error = np.abs(np.asarray(found) - np.asarray(expected)).max()
    return Row(work, peer, slow, fast, target, f"within {error:.0e}", error < 1e-10)


def matrix(method: str, target: float, n: int, width: int, gaps: float = 0.0, tied: bool = False) -> Row:
    frame = table(n, width, gaps, tied)
    work = f"{method.title()} matrix: {n:,} × {width}, {gaps:.0%} gaps" + ", many ties" * tied
    return row(
        work,
        "pandas",
        lambda: frame.corr(method),
        lambda: cw.stats.correlation_matrix(frame, method).matrix,
        target,
    )


def pair(method: str, n: int) -> Row:
    x, y = table(n, 2).to_numpy().T.copy()
    theirs, ours = lambda: PEERS[method](x, y).statistic, lambda: cw.stats.correlation(x, y, method).value
    return row(f"{method.title()}: {n:,} rows", "SciPy", theirs, ours, 1)


def sets(n: int) -> Iterator[Row]:
    frame = table(n, 6)
    x, y = list(frame)[:3], list(frame)[3:]
    yield row(
        f"Partial: {n:,} rows, 3 fixed",
        "pingouin",
        lambda: pingouin.partial_corr(frame, "c0", "c1", y)["r"],
        lambda: cw.stats.partial_correlation(frame, "c0", "c1", y).value,
        1,
    )
    yield row(
        f"Canonical: {n:,} × (3 + 3)",
        "statsmodels",
        lambda: CanCorr(frame[y], frame[x]).corr_test().stats.iloc[:, 0],
        lambda: cw.stats.canonical_correlation(frame, x, y).correlations,
        1,
    )


def rows() -> Iterator[Row]:
    for method, target in TARGETS.items():
        yield matrix(method, target, 100_000, 20, 0.02)
        yield matrix(method, 2, 30_000, 12, 0.1, tied=True)
        yield matrix(method, 1, 100, 5, 0.02)
        yield pair(method, 1_000_000)
    yield from sets(500_000)
