"""Kendall's W: how far several judges agree in ranking the same items."""

import math
from typing import Any

import numpy as np
from scipy import special

from chalkwork.errors import InputError
from chalkwork.io.columns import as_columns, complete
from chalkwork.language import _
from chalkwork.stats.association import exact
from chalkwork.stats.association.inference import Correlation
from chalkwork.stats.association.kinds import as_scale, need_rows
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.ranking import rank, tie_sum
from chalkwork.stats.tails import Null
from chalkwork.working.later import later


def kendall_w(frame: Any, *, confidence: float = 0.95) -> Correlation:
    """A row is an item and a column is a judge, whose scores or ranks it holds."""
    columns, confidence = as_columns(frame), as_confidence(confidence)
    if (m := len(columns)) < 2:
        raise InputError(_("Kendall's W needs a column for each of two or more judges."))
    columns, dropped = complete(columns)
    need_rows(n := len(columns[0].values), 2)
    rankings = [rank(as_scale(column, "kendall")) for column in columns]
    ranks, ties = np.array([one.ranks for one in rankings]), sum(tie_sum(one.ties) for one in rankings)
    if all(len(one.ties) == 1 for one in rankings):
        raise InputError(_("Every judge gives all the items one score, so there are no rankings to compare."))
    spread = float(np.square(ranks.sum(axis=0) - m * (n + 1) / 2).sum())
    W = min(12 * spread / (m * m * (n**3 - n) - m * ties), 1.0)
    statistic, is_exact = m * (n - 1) * W, m <= exact.MOST_JUDGES.get(n, 0)
    p_value = exact.agreement_p_value(ranks) if is_exact else Null("χ^{2}", (n - 1,)).p_value(statistic)
    effect = Effect("kendall_w", W, *_interval(W, m, n, confidence), confidence)
    return Correlation(
        *(W, n, dropped, statistic, n - 1, float(p_value), "kendall_w", effect, is_exact),
        _picture=later("stats.association.pictures.agreement_picture", columns, ranks),
    )._shown("set_steps.agreement", columns, ranks, ties, spread)


def _interval(W: float, m: int, n: int, confidence: float) -> tuple[float, float]:
    """For these judges on other such items. (m − 1)W/(1 − W) is the ranks' F ratio, as in an intraclass r."""
    if W == 1 or n < 4:
        return math.nan, math.nan
    df = (n - 1 - 2 / m) / (1 + W * W / 2)  # Widened as Spearman's is.
    ends = W / special.fdtri(df, (m - 1) * df, np.array([1 + confidence, 1 - confidence]) / 2)
    low, high = (ends / (ends + 1 - W)).tolist()
    return low, high
