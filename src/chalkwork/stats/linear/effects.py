"""The share of variation that a term explains, with its interval from the noncentral F distribution."""

import math

from scipy import special

from chalkwork.language import Message, _
from chalkwork.stats.results import Effect
from chalkwork.stats.words import effect_words


def explained_share(
    name: str, sum_sq: float, df: float, left: float, df_left: float, confidence: float
) -> Effect:
    """``left`` is the residual sum of squares. A noncentrality λ is the share λ / (λ + df + df_left + 1)."""
    share = sum_sq / (sum_sq + left) if sum_sq + left else math.nan
    if not (df and df_left and left):
        end = share if df and df_left else math.nan
        return Effect(name, share, end, end, confidence)
    tails = (1 + confidence) / 2, (1 - confidence) / 2
    low, high = (_noncentrality(sum_sq / df / (left / df_left), df, df_left, tail) for tail in tails)
    count = df + df_left + 1
    return Effect(name, share, low / (low + count), high / (high + count), confidence)


def effect_sentence(name: Message, effect: Effect) -> Message:
    size = effect_words(name, effect)
    if effect.value > effect.high:
        return _("{size} Chance inflates the sample's share, and the interval allows for that.", size=size)
    return size


def _noncentrality(statistic: float, df: float, df_left: float, below: float) -> float:
    # SciPy's own inverse has four digits, and stops at 10,000.
    from scipy.optimize import brentq

    def excess(log: float) -> float:
        if (shift := math.expm1(log)) > 1e5:  # Patnaik's central F is as good here, and the series is slow.
            scale = 1 + shift / df
            return special.fdtr((df + shift) ** 2 / (df + 2 * shift), df_left, statistic / scale) - below
        chance = special.ncfdtr(df, df_left, shift, statistic)
        return (0 if math.isnan(chance) else chance) - below  # It gives NaN for underflow.

    most = math.log(1000 + 100 * df * statistic)
    return math.expm1(brentq(excess, 0, most, xtol=1e-10)) if excess(0) > 0 else 0.0
