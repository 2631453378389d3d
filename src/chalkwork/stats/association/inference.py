"""From a coefficient to its p-value and interval. The formulas take one pair, or a whole matrix at once."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from chalkwork.stats.results import Effect, Test
from chalkwork.stats.tails import Null
from chalkwork.working.later import later
from chalkwork.working.result import Valued


@dataclass(frozen=True, eq=False)
class Correlation(Test, Valued):
    """``effect`` is ``value`` with its interval. ``exact`` says that the p-value comes from counting."""

    method: str
    effect: Effect
    exact: bool
    alternative: str = field(default="two-sided", kw_only=True)
    _working: Any = field(default=None, repr=False, kw_only=True)

    def _shown(self, steps: str, *facts: Any) -> Self:
        """With its working, which is given the facts and then this result. Unlike a closure, it pickles."""
        return replace(self, _working=later(f"stats.association.{steps}", *facts, self))


class Inference(NamedTuple):
    null: Null
    statistic: Any
    p_value: Any
    error: Any  # the standard error of Fisher's z
    low: Any
    high: Any
    alternative: str


def tidied(r: Any) -> Any:
    """Rounding must neither take a coefficient past 1, nor leave a perfect line just short of it."""
    return np.where(abs(r) > 1 - 1e-15, np.sign(r), r)[()]


def kendall_variance(ties: np.ndarray) -> Any:
    """Of C − D, when x and y are independent."""
    n, squares, cubes = ties[..., 0, 0], ties[..., 1], ties[..., 2]
    twos, threes = n * (n - 1), n * (n - 1) * (n - 2)
    untied_twos, untied_threes = twos[..., None] - squares, threes[..., None] - cubes + 3 * squares
    return untied_twos.prod(axis=-1) / (2 * twos) + untied_threes.prod(axis=-1) / (9 * threes)


def infer(
    method: str, r: Any, n: Any, confidence: float, ties: Any = None, alternative: str = "two-sided"
) -> Inference:
    """``n`` is the number of rows, less one for each column held fixed."""
    n = np.where(n > 2, n, np.nan)[()]
    with np.errstate(all="ignore"):
        if method == "kendall":
            untied = ties[..., 0] * (ties[..., 0] - 1) - ties[..., 1]
            variance = 4 * kendall_variance(ties) / untied.prod(axis=-1)
            null, statistic = Null("Z"), r / np.sqrt(variance)
            # Fieller, Hartley and Pearson's, widened by as much as ties widen the null distribution.
            error = np.sqrt(0.437 / (n - 4) * variance * 9 * n * (n - 1) / (4 * n + 10))
        else:
            null, statistic = Null("T", (n - 2,)), r * np.sqrt((n - 2) / ((1 - r) * (1 + r)))
            error = np.sqrt((1 + r * r / 2 if method == "spearman" else 1) / (n - 3))  # Bonett and Wright's.
        if ties is not None and ties[..., 1].any():
            error = error * np.sqrt(_tie_widening(r, ties))
        # Ranks in perfect order do not show that the population's are.
        known = (error < np.inf) & ((abs(r) < 1) | (method not in ("spearman", "kendall")))
        error = np.where(known, error, np.nan)[()]
        p_value = null.p_value(statistic, alternative)
        return Inference(null, statistic, p_value, error, *fisher_interval(r, error, confidence), alternative)


def fisher_interval(r: Any, error: Any, confidence: float) -> tuple[Any, Any]:
    reach = np.tanh(Null("Z").critical(confidence) * error)
    return (r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)


def _tie_widening(r: Any, ties: np.ndarray) -> Any:
    """Coarse scores make a strong relation less sure. For a 2 × 2 table this is near the delta method."""
    n, r = ties[..., 0], abs(r)
    tied = ties[..., 1] / (n * (n - 1))
    skews = np.sqrt(np.maximum(4 * tied - 2, 0) / (1 - tied)).prod(axis=-1)
    return 1 + (np.minimum(4 * tied.prod(axis=-1), 1) * r * r + skews * r * (1 - r / 2) / (1 + r)) / (
        1 - r * r
    )


def multiple_interval(R: float, k: float, n: int, confidence: float) -> tuple[float, float]:
    """For R on k predictors that are drawn along with the response.

    R²/(1 − R²) is close to a multiple of F, whose size and degrees of freedom match two moments.
    """
    if R >= 1:
        return 1.0, 1.0
    odds, spare, tails = R * R / (1 - R * R), n - k - 1, np.array([1 + confidence, 1 - confidence]) / 2
    low, high = np.zeros(2), np.ones(2)
    for _refinement in range(5):  # Each narrows both ends to a sixty-fourth.
        grid = low + (high - low) * np.arange(64)[:, None] / 64
        theta = grid**2 / (1 - grid**2)
        mean = k + (n - 1) * theta
        below = special.fdtr(mean**2 / (k + (n - 1) * theta * (theta + 2)), spare, odds * spare / mean)
        step = (high - low) / 64
        low = low + step * (below[1:] > tails).sum(axis=0)
        high = low + step
    return low[0].item(), max(low[1].item(), R)  # Else an R smaller than chance would give 0 to 0.
