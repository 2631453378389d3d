"""Intervals for effects: the noncentralities, and the shares, that a statistic would not reject."""

import math

import numpy as np
from scipy import special

from chalkwork.stats.results import Effect
from chalkwork.stats.tails import Null


def normal_reach(confidence: float) -> float:
    return float(Null("Z").critical(confidence))


def t_noncentralities(t: float, df: float, confidence: float) -> list[float]:
    tails = np.array([1 + confidence, 1 - confidence]) / 2
    if abs(t) <= 200:
        ends = special.nctdtrinc(min(df, 1e8), tails, abs(t))
    else:  # SciPy's series would take minutes. The noncentrality is Z + t·√(χ²/df): add the parts' reaches.
        by_spread = abs(t) * (np.sqrt(special.chdtri(df, tails) / df) - 1)
        ends = abs(t) + np.hypot(normal_reach(confidence), by_spread) * [-1, 1]
    return sorted((ends if t >= 0 else -ends).tolist())


def chi2_noncentralities(statistic: float, df: float, confidence: float) -> tuple[float, float]:
    """The upper end is at least the statistic and df, or a very good fit would give an interval of 0 to 0."""
    if statistic > 1e5:  # The series is slow, and the statistic is nearly normal with variance 2·df + 4λ.
        z = normal_reach(confidence)
        reach = z * math.sqrt(max(4 * statistic - 2 * df, 0) + 4 * z * z)
        low, high = (statistic - df + 2 * z * z + side * reach for side in (-1, 1))
    else:
        tails = (1 + confidence) / 2, (1 - confidence) / 2
        low, high = (
            float(special.chndtrinc(statistic, df, tail)) if special.chdtr(df, statistic) > tail else 0.0
            for tail in tails
        )
    return max(low, 0.0), max(high, statistic, df)


def wilson(name: str, share: float, n: float, confidence: float) -> Effect:
    """The shares from which ``share`` of ``n`` is within the normal reach. It is sound at 0 and 1 too."""
    weight = normal_reach(confidence) ** 2 / n
    middle, reach = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low = (middle - reach) / (1 + weight) if share > 0 else 0.0
    return Effect(name, share, low, (middle + reach) / (1 + weight) if share < 1 else 1.0, confidence)
