"""Tests and descriptions, beside SciPy and pandas."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dask.array
import numpy as np
import pandas as pd
from harness import Row, timed
from scipy import stats

import chalkwork as cw


def compared(work: str, ours: Any, peer: Any, samples: Any, target: float, **settings: Any) -> Row:
    mine, found = timed(partial(ours, *samples))
    theirs, expected = timed(partial(peer, *samples, **settings))
    error = abs(found.p_value / expected.pvalue - 1)
    return Row(work, "SciPy", theirs, mine, target, f"p within {error:.0e}", error < 1e-6)


def rows() -> Iterator[Row]:
    for n, target in (100, 1), (1_000_000, 2):
        x, y, z = np.random.default_rng(0).normal(size=(3, n))
        for name, peer, samples, settings in [
            ("t_test", stats.ttest_ind, (x, y), {"equal_var": False}),
            ("t_test, paired", stats.ttest_rel, (x, y), {}),
            ("mann_whitney", stats.mannwhitneyu, (x, y), {}),
            ("wilcoxon", stats.wilcoxon, (x, y), {"correction": True}),
            ("kruskal_wallis", stats.kruskal, (x, y, z), {}),
            ("equal_variances", stats.levene, (x, y, z), {}),
            ("normality", stats.shapiro if n <= 5000 else stats.jarque_bera, (x,), {}),
        ]:
            ours = partial(cw.stats.t_test, paired=True) if "paired" in name else getattr(cw.stats, name)
            yield compared(f"{name}: {n:,} a group", ours, peer, samples, target, **settings)
    yield compared(
        "chi2_test: 2 × 3", cw.stats.chi2_test, stats.chi2_contingency, [[[20, 15, 9], [12, 18, 26]]], 1
    )
    yield compared("fisher_test: 2 × 2", cw.stats.fisher_test, stats.fisher_exact, [[[8, 2], [1, 5]]], 1)


def descriptions() -> Iterator[Row]:
    for n, d, target in (100, 5, 1), (1_000_000, 5, 2):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.normal(size=(n, d))).mask(rng.random((n, d)) < 0.02)
        ours, found = timed(partial(cw.stats.describe, frame))
        theirs, expected = timed(frame.describe)
        same = np.allclose(found.table[["mean", "sd", "median"]], expected.T[["mean", "std", "50%"]], 1e-9, 0)
        yield Row(f"describe: {n:,} × {d}, 2% gaps", "pandas", theirs, ours, target, "within 1e-9", same)
    outside, other = timed(partial(cw.stats.describe, dask.array.from_array(frame.to_numpy(), (n // 8, d))))
    same = np.allclose(other.table, found.table, 1e-9, 0)
    yield Row("describe: the same, in 8 Dask parts", "in memory", ours, outside, 0, "within 1e-9", same)
