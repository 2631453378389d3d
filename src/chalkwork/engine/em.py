"""The one EM loop: climbing, stopping, the history, the check that the objective rises, and restarts."""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from chalkwork.engine import progress
from chalkwork.engine.leaps import Anderson, Leaping
from chalkwork.errors import CheckError

P = TypeVar("P")

FIRST_ROUND = 3
_WINDOW = 4  # iterations over which leaps, whose gains are uneven, are judged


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
        self._leaps: Anderson[P] | None = None

    @property
    def objective(self) -> float:
        return self.history[-1]

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    def rank(self) -> tuple[int, float]:
        """Lower is better. A collapsed fit has an unbounded likelihood, so soundness comes first."""
        return self.problem.collapse(self.parameters), -self.history[-1]

    def can_climb(self, until: float = math.inf) -> bool:
        steps = len(self.history)
        return (
            not self.converged and steps <= until and steps <= self.max_iter and self.history[-1] > -math.inf
        )

    def climb(self, until: float = math.inf) -> "Run[P]":
        while self.can_climb(until):
            progress.count(len(self.history))
            self.previous = self.parameters
            stepped = self.problem.maximize(self.statistics, self.parameters)
            if self._leaps is None or not self._leap(self._leaps, stepped):
                self._step(stepped)
            self._judge()
            self.converged = bool(self.problem.settled(self, self.tol))
        return self

    def _step(self, stepped: P) -> None:
        problem, before = self.problem, self.history[-1]
        last = len(self.history) == self.max_iter
        objective, statistics = (
            (problem.objective(stepped), self.statistics) if last else problem.expect(stepped)
        )
        # A given start may break the model's constraints, so the first step is free to fall.
        fall = before - objective if len(self.history) > 1 else 0.0
        if math.isnan(objective) or (
            fall > 1e-5 * abs(before) + 0.01 * problem.scale and not problem.collapse(stepped)
        ):
            raise CheckError(f"EM's objective fell from {before!r} to {objective!r}")
        if fall > 0 and self.tol > 0:  # Rounding, which a floor magnifies, now outweighs the gain.
            objective = before
        else:
            self.parameters, self.statistics = stepped, statistics
        self.history.append(objective)

    def _leap(self, leaps: Anderson[P], stepped: P) -> bool:
        """A leap is kept only if the objective rises."""
        guess = leaps.guess(self.parameters, stepped)
        if guess is None or self.problem.collapse(guess) != self.problem.collapse(stepped):
            return False
        objective, statistics = self.problem.expect(guess)
        leaps.learn(success := objective > self.history[-1])
        if success:
            self.parameters, self.statistics = guess, statistics
            self.history.append(objective)
        return success

    def _judge(self) -> None:
        """Estimate the gain still to come, and begin to leap if plain steps are slow."""
        history = self.history
        if len(history) < 3:
            return
        gain, earlier = history[-1] - history[-2], history[-2] - history[-3]
        if gain <= 1e-14 * abs(history[-1]):
            self.gain_to_come = 0.0
        elif self._leaps is not None:
            self.gain_to_come = history[-1] - history[-1 - _WINDOW]
        else:
            # Gains that shrink by a ratio r add up to gain / (1 - r).
            self.gain_to_come = gain / (1 - gain / earlier) if gain < earlier else math.inf
            if (
                gain > 0.3 * earlier
                and len(history) > _WINDOW
                and self.tol > 0
                and isinstance(self.problem, Leaping)
            ):
                self._leaps, self.gain_to_come = Anderson(self.problem), math.inf


def best_run(racing: list[Run[P]]) -> Run[P]:
    """Race the runs: after each round the worse half waits, and the next round is twice as long.

    If the winner collapses, those that waited get their turn.
    """
    waiting: list[Run[P]] = []
    until = FIRST_ROUND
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
