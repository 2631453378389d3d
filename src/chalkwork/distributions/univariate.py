"""Distributions of one number. A family gives formulas for inside its support, and this does the rest."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from chalkwork.distributions.base import Distribution, as_points, extremes, in_blocks
from chalkwork.distributions.tails import FAR, KnownTail, Tail
from chalkwork.io.arrays import as_count, as_number
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.distributions.questions import Moments, Question

MOST_TERMS = 10**7
_SCORES = np.sinh(np.linspace(-4.5, 4.5, 257))  # Out to 45 standard deviations, and closest about the mean.
_NEAR_ONE = 0.999  # Above it, a logarithm has lost three digits, which the other tail still has.
_LAST_COUNT = 1e17  # No family has any probability to speak of beyond it.


def as_shares(q: Any) -> tuple[np.ndarray, bool]:
    """And whether all of them are above 0 and below 1."""
    shares = as_points(q)
    least, most = extremes(shares) if shares.size else (0.5, 0.5)
    if not (inner := least > 0 and most < 1) and (wrong := (shares < 0) | (shares > 1)).any():
        as_number(shares[wrong].flat[0], "q", 0, 1)
    return shares, inner


class Univariate(Distribution):
    """Each formula takes an algebra ``m`` (math, SymPy or `textbook.WRITTEN`), and then the parameters."""

    discrete: ClassVar[bool] = False
    density_formula: ClassVar[Any]  # with the value before the parameters
    mean_formula: ClassVar[Any]
    variance_formula: ClassVar[Any]
    support: Any = (0.0, math.inf)
    _moments_below: Any = math.inf  # Those of this order and above do not exist.
    _is_cheap: ClassVar[bool] = False  # whether a block takes less time than handing it to a thread

    @abstractmethod
    def _log_density(self, x: Any) -> Any:
        """For a float or an array."""

    @abstractmethod
    def _tail(self, x: Any, upper: bool) -> Tail:
        """P(X > x) if ``upper``, and otherwise P(X ≤ x)."""

    @abstractmethod
    def _quantile(self, q: np.ndarray) -> np.ndarray:
        """For shares above 0 and below 1."""

    def _moment(self, order: int, parameters: Any) -> Any:
        if self._moments_below > order:
            try:
                return (self.mean_formula if order == 1 else self.variance_formula)(math, *parameters)
            except (OverflowError, ZeroDivisionError):
                return math.inf
        return math.nan if self._moments_below <= 1 and self.support[0] == -math.inf else math.inf

    def _exact_moments(self) -> list[Any]:
        return [self._moment(order, self.exact.values()) for order in (1, 2)]

    @cached_property
    def mean(self) -> Any:
        return np.float64(self._moment(1, self.parameters.values()))

    @cached_property
    def variance(self) -> Any:
        return np.float64(self._moment(2, self.parameters.values()))

    @property
    def median(self) -> Any:
        return self.quantile(0.5)

    def log_prob(self, x: Any) -> Any:
        low, high = self.support
        if isinstance(x, float | int) and low <= x <= high and abs(x) < 1e100:
            point = float(x)
            if point.is_integer() if self.discrete else point - low > 1e-100 < high - point:
                return np.float64(self._log_density(point))
        return self._each(self._log_probs, x)

    def _log_probs(self, x: np.ndarray) -> np.ndarray:
        (low, high), (least, most), logs = self.support, extremes(x), self._log_density(x)
        whole = not self.discrete or not np.count_nonzero(x - np.floor(x))
        if whole and low <= least and most <= high and logs.item(logs.argmax()) < math.inf:
            return logs
        inside = (low <= x) & (x <= high) & np.isfinite(x) & ~np.isnan(logs)
        if self.discrete:
            inside &= x == np.floor(x)
        return np.where(inside, logs, np.where(np.isnan(x), 0.0, -np.inf))

    def _each(self, function: Callable[[np.ndarray], np.ndarray], x: Any) -> Any:
        points = as_points(x)
        return in_blocks(function, points.ravel(), self._is_cheap).reshape(points.shape)[()]

    def _tails(self, x: np.ndarray, upper: bool) -> np.ndarray:
        (low, high), (least, most) = self.support, extremes(x)
        inside = self._tail(np.floor(x) if self.discrete else x, upper).value()
        if low <= least > -math.inf and most < high:
            return inside
        return np.where((x < low) | (x == -np.inf), upper, np.where(x >= high, not upper, inside + 0 * x))

    def _log_tails(self, x: np.ndarray, upper: bool) -> np.ndarray:
        (low, high), tails = self.support, self._tails(x, upper)
        logs, (least, most) = np.log(tails), extremes(tails)
        if not most <= _NEAR_ONE and len(near := (tails > _NEAR_ONE).nonzero()[0]):
            logs[near] = np.log1p(0.0 - self._tails(x[near], not upper))
        if not least >= FAR and (far := (tails < FAR) & (low <= x) & (x < high)).any():
            found = self._tail(np.floor(x[far]) if self.discrete else x[far], upper).far_log()
            logs[far] = np.where(np.isnan(found), -np.inf, found)
        return logs

    def cdf(self, x: Any) -> Any:
        """P(X ≤ x)."""
        return self._each(lambda block: self._tails(block, False), x)

    def survival(self, x: Any) -> Any:
        """P(X > x), with all its digits however small it is."""
        return self._each(lambda block: self._tails(block, True), x)

    def log_cdf(self, x: Any) -> Any:
        return self._each(lambda block: self._log_tails(block, False), x)

    def log_survival(self, x: Any) -> Any:
        return self._each(lambda block: self._log_tails(block, True), x)

    def quantile(self, q: Any) -> Any:
        """The least x with P(X ≤ x) ≥ q."""
        (shares, inner), (low, high) = as_shares(q), self.support
        asked = shares[()] if inner else np.where((shares > 0) & (shares < 1), shares, 0.5)
        if self.discrete:  # Rounding in the CDF must not carry a share that it meets on to the next count.
            asked = asked - np.minimum(8e-16 * asked, 5e-14 - 5e-14 * asked)
        found = in_blocks(self._quantile, asked.ravel(), self._is_cheap).reshape(shares.shape)
        if not inner:
            found = np.select([shares == 0, shares == 1, np.isnan(shares)], [low, high, np.nan], found)
        are_counts = self.discrete and (inner or np.isfinite(found).all())
        return (found.astype(np.int64) if are_counts else found)[()]

    def interval(self, level: Any = 0.95) -> tuple[Any, Any]:
        """The values between which ``level`` of the probability lies, with equal shares left on each side."""
        outside = (1 - as_number(level, "level", 0, 1)) / 2
        low, high = self.quantile([outside, 1 - outside]).tolist()
        return low, high

    def moments(self) -> "Moments":
        """The mean and variance with their working, as fractions where they are rational."""
        from chalkwork.distributions.questions import moments

        return moments(self)

    def probability(self, low: Any = None, high: Any = None) -> "Question":
        """P(low ≤ X ≤ high) with its working, as a fraction where it is a short sum of them."""
        from chalkwork.distributions.questions import probability

        return probability(self, low, high)

    def critical_value(self, q: Any) -> "Question":
        """The `quantile` with its working."""
        from chalkwork.distributions.questions import critical_value

        return critical_value(self, q)


class Decaying(Univariate):
    """A family with no negative values, whose upper tail is simplest as a logarithm."""

    @abstractmethod
    def _log_survival(self, x: Any) -> Any:
        """For x of 0 or more."""

    def _tail(self, x: Any, upper: bool) -> Tail:
        logs = self._log_survival(x)
        return KnownTail(np.exp(logs), logs) if upper else KnownTail(0.0 - np.expm1(logs))

    def _log_tails(self, x: np.ndarray, upper: bool) -> np.ndarray:
        if not upper:
            return super()._log_tails(x, upper)
        return 0.0 + self._log_survival(np.maximum(np.floor(x) if self.discrete else x, 0.0))


class Continuous(Univariate):
    pass


class Discrete(Univariate):
    discrete = True

    def _each(self, function: Callable[[np.ndarray], np.ndarray], x: Any) -> Any:
        def by_table(block: np.ndarray) -> np.ndarray:
            """Counts repeat, so each is worked out once."""
            if len(block) > 200 and block.max() - (least := block.min()) < len(block) / 4 and least % 1 == 0:
                places = (offsets := block - least).astype(np.intp)
                if (places == offsets).all():
                    return function(least + np.arange(places.max() + 1.0)).take(places)
            return function(block)

        return super()._each(by_table, x)

    def _grid(self, points: np.ndarray) -> tuple[np.ndarray, ...]:
        """Rising counts, their CDF, and whether any count lies between each and the one before."""
        counts = np.unique(np.floor(points))
        # The factor ends the search where doubles no longer hold every count.
        return counts, self._tails(counts, False), counts * (1 - 2**-51) - 1 > np.roll(counts, 1)

    @cached_property
    def _milestones(self) -> tuple[np.ndarray, ...]:
        """Counts from below the support to its end, which are all of them if they are few."""
        before, last = self.support[0] - 1, min(self.support[1], _LAST_COUNT)
        spread = np.append(self.mean + max(self.sd, 1) * _SCORES, [before, last])
        return self._grid(spread.clip(before, last))

    def _quantile(self, q: np.ndarray) -> np.ndarray:
        return self._search(self._milestones, q)

    def _search(self, grid: tuple[np.ndarray, ...], shares: np.ndarray) -> np.ndarray:
        """Wherever a share falls between counts that are not neighbours, look again on a finer grid."""
        counts, sums, is_apart = grid
        found = counts[places := sums.searchsorted(shares)]
        if len(loose := is_apart[places].nonzero()[0]):
            cells = np.unique(places[loose])
            cuts = 3 + (32 + len(loose) // 4) // len(cells)
            finer = self._grid(np.linspace(counts[cells - 1], counts[cells], cuts))
            found[loose] = self._search(finer, shares[loose])
        return found

    def likely_values(self) -> np.ndarray:
        """All but a negligible share."""
        least, most = self.quantile([1e-17, 1 - 1e-15])
        return least + np.arange(
            as_count(int(most - least) + 9, _("The number of terms"), most=MOST_TERMS) + 0.0
        )

    @cached_property
    def entropy(self) -> float:
        logs = self.log_prob(self.likely_values())
        logs = logs[logs > -np.inf]
        return float(0.0 - np.exp(logs) @ logs)
