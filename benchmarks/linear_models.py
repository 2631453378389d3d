"""Tukey's comparisons, analysis of variance and regression."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from harness import Row, fastest, timed
from scipy import stats
from sklearn.linear_model import LinearRegression

import chalkwork as cw
from chalkwork.stats.linear import studentized


def row(work: str, job: Callable[[], Any], peers: Mapping[str, Callable[[], Any]], target: float) -> Row:
    ours, found = timed(job)
    name, theirs, expected = fastest(peers)
    error = np.abs(np.asarray(found) - expected).max() / np.abs(expected).max()
    return Row(work, name, theirs, ours, target, f"within {error:.0e}", error < 1e-7)


def groups(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.arange(n) % 10, "b": rng.integers(0, 2, n)})
    return frame.assign(y=rng.normal(size=n) + frame.a / 4)


def tukey() -> Row:
    frame = groups(200)
    samples, (b, a) = [y.to_numpy() for _a, y in frame.groupby("a").y], np.triu_indices(10, 1)

    def ours() -> np.ndarray:
        studentized.critical.cache_clear()  # As in a first call.
        studentized._series.cache_clear()
        return cw.stats.tukey(frame, "y", "a").table[["low", "high", "p_value"]].to_numpy()

    def theirs() -> np.ndarray:
        found = stats.tukey_hsd(*samples)
        return np.column_stack([square[a, b] for square in (*found.confidence_interval(), found.pvalue)])

    return row("Tukey's intervals and p-values: 10 groups", ours, {"SciPy": theirs}, 20)


def analyses(n: int) -> Iterator[Row]:
    frame, target = groups(n), 2 if n > 100 else 1
    peers = {"SciPy": lambda: stats.f_oneway(*(y for _a, y in frame.groupby("a").y)).statistic}
    yield row(f"One-way ANOVA: {n:,} rows", lambda: cw.stats.anova(frame, "y", "a").statistic, peers, target)
    if n > 100:
        frame = frame.assign(a=frame.a.astype(str), y=frame.y.round(2)).sample(frac=1, random_state=0)
        work = f"One-way ANOVA: {n:,} rows of text and decimals"
        yield row(work, lambda: cw.stats.anova(frame, "y", "a").statistic, peers, target)
    frame = groups(min(2 * n, 20_000))
    peers = {
        "statsmodels": lambda: sm.stats.anova_lm(smf.ols("y ~ C(a) * C(b)", frame).fit(), typ=2).sum_sq.values
    }
    work = f"Two-way ANOVA: {len(frame):,} rows"
    yield row(work, lambda: cw.stats.anova(frame, "y", ["a", "b"]).table.sum_sq, peers, target)


def regressions(n: int, d: int) -> Iterator[Row]:
    rng, target = np.random.default_rng(0), 2 if n > 100 else 1
    X = rng.normal(size=(n, d))
    y, names = X @ rng.normal(size=d) + rng.normal(size=n), [f"x{j}" for j in range(d)]
    frame = pd.DataFrame(X, columns=names).assign(y=y)
    peers = {"scikit-learn": lambda: LinearRegression().fit(X, y).coef_}
    yield row(f"LinearRegression: {n:,} × {d}", lambda: cw.LinearRegression().fit(X, y).coef_, peers, target)
    if d > 10:  # statsmodels would take most of the benchmark's time.
        return
    peers = {"statsmodels": lambda: sm.OLS(frame.y, sm.add_constant(frame[names])).fit().bse.values}
    yield row(
        f"regress: {n:,} × {d}", lambda: cw.stats.regress(frame, "y", names).standard_errors, peers, target
    )


def rows() -> Iterator[Row]:
    yield tukey()
    for n in 100, 1_000_000:
        yield from analyses(n)
    for n, d in (100, 3), (1_000_000, 10), (50_000, 200):
        yield from regressions(n, d)
