"""The one EM loop: climbing, stopping, the history, the check that the objective rises, and restarts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from chalkwork.engine import progress
from chalkwork.errors import CheckError
from chalkwork.language import _

P = TypeVar("P")
# Combines one parameter's last three values into a guess further along its path.
Extrapolate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_FIRST_ROUND = 4


class Problem(ABC, Generic[P]):
    """A model with its data. ``P`` is the model's parameters."""

    # Changes in the objective are judged against this: for a likelihood, the number of rows.
    scale: float

    @abstractmethod
    def expect(self, parameters: P) -> tuple[float, Any]:
        """The objective at ``parameters``, and the statistics that the next step needs."""

    @abstractmethod
    def maximize(self, statistics: Any, parameters: P) -> P:
        """The best parameters for ``statistics``; where those say nothing, the old values."""

    def objective(self, parameters: P) -> float:
        """The objective alone, which may be cheaper. It is all that the last iteration needs."""
        return self.expect(parameters)[0]

    def collapse(self, parameters: P) -> int:
        """How badly the parameters have degenerated; 0 when they are sound."""
        return 0

    def leap(self, extrapolate: Extrapolate, *trail: P) -> P | None:
        """Parameters further along the path through the last three, if valid ones lie there."""
        return None

    def settled(self, run: "Run[P]", tol: float) -> bool:
        """Whether all that the run can still gain, going by how its gains shrink, is within ``tol``."""
        return tol > 0 and run.gain_to_come <= tol * self.scale


class Run(Generic[P]):
    """One climb from one starting point. It can be paused and taken further."""

    def __init__(self, problem: Problem[P], start: P, max_iter: int, tol: float) -> None:
        self.problem, self.max_iter, self.tol = problem, max_iter, tol
        self.start = self.previous = self.parameters = start
        objective, self.statistics = problem.expect(start)
        self.history = [objective]
        self.converged = False
        self.gain_to_come = math.inf
        self._trail = [start]  # The plain steps since the last leap.
        self._longest_leap = 4.0
        self._last_leap = 1.0

    @property
    def objective(self) -> float:
        return self.history[-1]

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    @property
    def finished(self) -> bool:
        return self.converged or self.iterations >= self.max_iter or self.objective == -math.inf

    def rank(self) -> tuple[int, float]:
        """Lower is better. A collapsed fit has an unbounded likelihood, so soundness comes first."""
        return self.problem.collapse(self.parameters), -self.objective

    def climb(self, until: float = math.inf) -> "Run[P]":
        while not self.finished and self.iterations < until:
            progress.update(_("iteration {number}", number=len(self.history)))
            if len(self._trail) < 3 or not self._leap():
                self._step()
                self.converged = self.problem.settled(self, self.tol)
        return self

    def _step(self) -> None:
        before, self.previous = self.objective, self.parameters
        self.parameters = self.problem.maximize(self.statistics, self.parameters)
        if self.iterations + 1 < self.max_iter:
            objective, self.statistics = self.problem.expect(self.parameters)
        else:
            objective = self.problem.objective(self.parameters)
        self.history.append(objective)
        self._trail.append(self.parameters)
        gain = objective - before
        # A given start may break the model's constraints, and at a floor rounding is magnified.
        fell = gain < -1e-5 * (abs(before) + self.problem.scale) and self.iterations > 1
        if math.isnan(gain) or (fell and not self.problem.collapse(self.parameters)):
            raise CheckError(f"EM's objective fell from {before!r} to {objective!r}")
        if gain <= 1e-14 * abs(objective) and self.iterations > 1:
            self.gain_to_come = 0.0
        elif len(self._trail) >= 3:
            # Gains that shrink by a ratio r add up to gain / (1 - r). Just after a leap they shrink
            # deceptively fast, so its length stands in.
            ratio = self._gain_ratio()
            self.gain_to_come = gain * max(1 / (1 - ratio), self._last_leap) if ratio < 1 else math.inf

    def _gain_ratio(self) -> float:
        first, second, third = self.history[-3:]
        return max(third - second, 0.0) / (second - first) if second > first else math.inf

    def _leap(self) -> bool:
        """Squared extrapolation (Varadhan and Roland's SQUAREM), kept only if the objective rises.

        Its length comes from the gains and not from a norm of the parameters, which would have units.
        """
        trail = self._trail
        rate = math.sqrt(self._gain_ratio())
        if self.tol == 0 or rate < 0.5 or self.iterations < _FIRST_ROUND:
            self._trail = trail[1:]
            return False
        self._trail = trail[2:]
        length = min(1 / (1 - rate) if rate < 1 else math.inf, self._longest_leap)

        def extrapolate(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
            step = b - a
            return a + 2 * length * step + length**2 * (c - b - step)

        if (guess := self.problem.leap(extrapolate, *trail)) is not None:
            objective, statistics = self.problem.expect(guess)
            if objective > -math.inf:
                landing = self.problem.maximize(statistics, guess)
                objective, statistics = self.problem.expect(landing)
                if objective > self.objective and self.problem.collapse(landing) <= self.rank()[0]:
                    self.parameters, self.statistics, self._trail = landing, statistics, [landing]
                    self.history.append(objective)
                    self._last_leap = length
                    self._longest_leap = max(self._longest_leap, 4 * length)
                    return True
        self._longest_leap = max(length / 4, 2.0)
        return False


def best_run(problem: Problem[P], starts: Iterable[P], max_iter: int, tol: float) -> Run[P]:
    """Race the starts: after each round the worse half waits, and the next round is twice as long.

    If the winner collapses, those that waited get their turn.
    """
    with progress.stage(_("starting")):
        racing = [Run(problem, start, max_iter, tol) for start in starts]
        waiting: list[Run[P]] = []
        until = _FIRST_ROUND
        while len(racing) > 1:
            racing = _distinct(sorted((run.climb(until) for run in racing), key=Run.rank))
            half = (len(racing) + 1) // 2
            racing, waiting = racing[:half], racing[half:] + waiting
            until *= 2
        best = racing[0].climb()
        for run in waiting:
            if best.rank()[0] > run.rank()[0]:
                best = min(best, run.climb(), key=Run.rank)
        return best


def _distinct(ranked: list[Run[P]]) -> list[Run[P]]:
    """Without the runs that have merged with the one before them."""
    kept = ranked[:1]
    for run in ranked[1:]:
        if abs(run.objective - kept[-1].objective) > 1e-7 * run.problem.scale + 1e-12 * abs(run.objective):
            kept.append(run)
    return kept
