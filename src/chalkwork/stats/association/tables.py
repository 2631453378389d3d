"""Phi and Cramér's V, which are sizes for the chi-squared test of independence."""

import math
from functools import partial

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.association.inference import Correlation, fisher_interval, tidied
from chalkwork.stats.association.kinds import as_groups
from chalkwork.stats.results import Effect
from chalkwork.stats.significance.counts import chi2_test, fisher_test

_MOST_CODES = 30


def table_correlation(
    columns: list[Column], method: str, confidence: float, dropped: int, alternative: str
) -> Correlation:
    groups, series = [as_groups(column) for column in columns], []
    for column, (name, codes, levels, _ordered) in zip(columns, groups, strict=True):
        count = len(levels or ())
        if count > (2 if method == "phi" else count if column.levels else _MOST_CODES):
            raise InputError(
                _(
                    "Column “{column}” has {count} values, too many for this coefficient: choose the method "
                    "auto.",
                    column=name,
                    count=count,
                )
            )
        series.append(pd.Series(pd.Categorical.from_codes(codes, levels), name=name))
    run = chi2_test if alternative == "two-sided" else partial(fisher_test, alternative=alternative)
    test = run(series[0], series[1], confidence=confidence)
    effect = _phi(test.observed, confidence) if method == "phi" else test.effect
    figures = (
        test.n_used,
        dropped,
        test.statistic,
        test.df,
        test.p_value,
        method,
        effect,
        test.p_method == "exact",
    )
    result = Correlation(effect.value, *figures, alternative=alternative, _picture=test.plot)
    return result._shown("pair_steps.table_working", groups, test)


def _phi(cells: np.ndarray, confidence: float) -> Effect:
    """Fisher's z, with the delta method's error where uneven margins make that the larger."""

    def moments(counts: np.ndarray) -> tuple[float, float]:
        shares = counts / counts.sum()
        x, y = (
            np.sqrt(margin[::-1] / margin) * [-1, 1] for margin in (shares.sum(axis=1), shares.sum(axis=0))
        )
        r = x @ shares @ y
        return r, (shares * (np.outer(x, y) - r * np.add.outer(x * x, y * y) / 2) ** 2).sum()

    value, n = float(tidied(moments(cells)[0])), cells.sum()
    padded, variance = moments(cells + 0.5)  # An empty cell would make the error far too small.
    spare = n - 3 if n > 3 and abs(value) < 1 else math.nan
    error = math.sqrt(max(variance / (1 - padded**2) ** 2, 1) / spare)
    low, high = map(float, fisher_interval(value, error, confidence))
    return Effect("phi", value, low, high, confidence)
