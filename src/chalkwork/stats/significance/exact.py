"""Null distributions that are counted out, case by case, where a curve would be too rough."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from chalkwork.errors import LimitError
from chalkwork.io.arrays import as_generator
from chalkwork.language import _

DRAWS = 20_000
MOST_CELLS = 2_500  # of a table that is drawn at random
_MOST_WORK = 4_000_000  # cells compared in one step of counting


class Exact(NamedTuple):
    """Every value of a statistic with its chance; or, with ``draws``, that many values drawn at random."""

    values: np.ndarray
    chances: np.ndarray
    draws: int = 0

    def beyond(self, statistic: float, upper: bool, blur: float = 1e-9) -> np.ndarray:
        return self.values >= statistic - blur if upper else self.values <= statistic + blur

    def tail(self, statistic: float, upper: bool = True, blur: float = 1e-9) -> float:
        share = min(float(self.chances[self.beyond(statistic, upper, blur)].sum()), 1.0)
        # The data are one more draw, so that a simulated p is never 0.
        return (share * self.draws + 1) / (self.draws + 1) if self.draws else share

    def p_value(self, statistic: float, alternative: str = "greater") -> float:
        if alternative == "two-sided":
            return min(2 * self.tail(statistic), 2 * self.tail(statistic, False), 1.0)
        return self.tail(statistic, alternative == "greater")


def wants_exact(exact: bool | None, is_small: bool, is_possible: bool) -> bool:
    if exact and not is_possible:
        raise LimitError(
            _("There is too much data for an exact p-value: leave out exact, and the curve will do.")
        )
    return is_possible and is_small if exact is None else bool(exact)


def p_method(null: Any) -> str:
    return "approximate" if not isinstance(null, Exact) else "simulated" if null.draws else "exact"


@lru_cache(64)
def signed_sums(doubled: tuple[int, ...]) -> Exact:
    """The sum of the ranks that are positive, when each is so with chance 1/2. Ranks come ``doubled``."""
    chances = np.eye(1, sum(doubled) + 1)[0]
    for rank in doubled:
        chances[rank:] += chances[:-rank]
    return _possible(chances, 0)


@lru_cache(64)
def chosen_sums(doubled: tuple[int, ...], count: int) -> Exact:
    """The sum of ``count`` of the ranks, chosen at random, less 1 + 2 + … + count. They come rising."""
    ways = np.zeros((count + 1, sum(doubled[-count:]) + 1))
    ways[0, 0] = 1
    for rank in doubled:
        reach = min(count * rank + 1, ways.shape[1])
        ways[1:, rank:reach] += ways[:-1, : reach - rank]
    return _possible(ways[count], count * (count + 1) / 2)


def _possible(ways: np.ndarray, least: float) -> Exact:
    doubled = np.flatnonzero(ways)
    return Exact(doubled / 2 - least, ways[doubled] / ways.sum())


def log_choose(n: Any, k: Any) -> Any:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


@dataclass(frozen=True)
class Margins:
    """Tables with these totals, filled a column at a time from what the rows have left."""

    start: np.ndarray  # the rows' totals
    columns: Sequence[int]
    rows_alike: bool = False  # whether the score ignores which row is which

    def moves(self, step: int) -> np.ndarray | None:
        moves, need = np.zeros((1, 0), dtype=np.int64), self.columns[step]
        for total in self.start[:-1]:
            choices = min(int(total), need) + 1
            if moves.size * choices > _MOST_WORK or choices > _MOST_WORK:
                return None
            old, cell = np.nonzero(moves.sum(axis=1)[:, None] + np.arange(choices) <= need)
            moves = np.column_stack([moves[old], cell])
        return np.column_stack([moves, need - moves.sum(axis=1)])

    def log_chance(self, step: int, left: np.ndarray, moves: np.ndarray) -> np.ndarray:
        return log_choose(left, moves).sum(axis=1) - log_choose(sum(self.columns[step:]), self.columns[step])

    def draw(self, step: int, left: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        moves, need, rest = np.empty_like(left), self.columns[step], sum(self.columns[step:])
        for row, has in enumerate(left.T):
            rest = rest - has
            moves[:, row] = rng.hypergeometric(has, rest, need)
            need = need - moves[:, row]
        return moves


@dataclass(frozen=True)
class Shares:
    """Multinomial counts, filled a category at a time from the trials that are left."""

    start: np.ndarray  # the number of trials, alone
    columns: np.ndarray  # the categories' probabilities
    rows_alike = False

    def _share(self, step: int) -> float:
        return self.columns[step] / self.columns[step:].sum()

    def moves(self, _step: int) -> np.ndarray | None:
        return np.arange(self.start[0] + 1)[:, None] if self.start[0] < _MOST_WORK else None

    def log_chance(self, step: int, left: np.ndarray, moves: np.ndarray) -> np.ndarray:
        n, k, share = left[:, 0], moves[:, 0], self._share(step)
        return log_choose(n, k) + k * math.log(share) + (n - k) * math.log1p(-share)

    def draw(self, step: int, left: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.binomial(left, self._share(step))


Score = Callable[[int, np.ndarray], np.ndarray]


def scores(tables: Margins | Shares, score: Score, rng: Any) -> Exact:
    """The totals over a random table's columns of ``score(step, cells)``, which gives a row of integers.

    Part-filled tables that agree in their scores and in what is left are merged. If they are still too
    many, whole tables are drawn at random.
    """
    generator, last = as_generator(rng), len(tables.columns) - 1
    left = tables.start[None]
    chances: np.ndarray = np.ones(1)
    totals = np.zeros_like(score(0, left))
    salt = np.random.default_rng(0).integers(2**62, size=left.size + totals.size) * 2 + 1
    for step in range(last):
        moves = tables.moves(step)
        if moves is None or len(left) * moves.size > _MOST_WORK:
            return _drawn(tables, score, generator)
        old, move = np.nonzero((left[:, None] >= moves).all(axis=2))
        chances = chances[old] * np.exp(tables.log_chance(step, left[old], moves[move]))
        left, totals = left[old] - moves[move], totals[old] + score(step, moves)[move]
        if step < last - 1:
            left = np.sort(left) if tables.rows_alike else left
            _keys, first, kinds = np.unique(
                np.hstack([left, totals]) @ salt, return_index=True, return_inverse=True
            )
            left, totals, chances = left[first], totals[first], np.bincount(kinds, chances)
    return Exact(totals + score(last, left), chances / chances.sum())


def _drawn(tables: Margins | Shares, score: Score, rng: np.random.Generator) -> Exact:
    left, totals = np.tile(tables.start, (DRAWS, 1)), np.zeros(1, dtype=np.int64)
    for step in range(len(tables.columns) - 1):
        moves = tables.draw(step, left, rng)
        left, totals = left - moves, totals + score(step, moves)
    return Exact(totals + score(len(tables.columns) - 1, left), np.full(DRAWS, 1 / DRAWS), DRAWS)
