"""What can be asked of a transition matrix, each answer with its working."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.io.labels import Label
from chalkwork.language import _
from chalkwork.models.markov import reduction
from chalkwork.models.markov.structure import Class, communicating_classes, distances
from chalkwork.models.markov.typed import Moves
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

_SAME_FLOW = 1e-9  # relative


@dataclass(frozen=True, eq=False)
class Classes(Pictured):
    classes: list[list[Label]]
    recurrent: list[bool]  # of each class; the others are transient
    periods: list[int | None]  # None for a state that is never returned to
    absorbing: list[Label]
    irreducible: bool
    aperiodic: bool  # in every closed class


@dataclass(frozen=True, eq=False)
class Stationary(Pictured):
    distributions: np.ndarray  # a row for each closed class, and a column for each state
    states: list[Label]
    classes: list[list[Label]]
    periods: list[int | None]
    unique: bool
    has_limit: bool  # whether the n-step matrix converges


@dataclass(frozen=True, eq=False)
class Limit(Pictured):
    exists: bool
    matrix: np.ndarray | None
    average: np.ndarray  # of the n-step matrices, which converges in any chain
    states: list[Label]


@dataclass(frozen=True, eq=False)
class DetailedBalance(Pictured):
    value: bool
    pair: tuple[Label, Label] | None  # the two states furthest from balance, if it fails

    def __bool__(self) -> bool:
        return self.value


@dataclass(frozen=True, eq=False)
class Absorption(Pictured):
    probabilities: np.ndarray  # a row for each starting state, and a column for each closed class
    times: np.ndarray  # the mean number of steps until a closed class is entered
    states: list[Label]
    classes: list[list[Label]]


@dataclass(frozen=True, eq=False)
class Visits(Pictured):
    matrix: np.ndarray  # from each transient state, the mean number of steps spent in each
    states: list[Label]


@dataclass(frozen=True, eq=False)
class Hitting(Pictured):
    probabilities: np.ndarray  # of ever being in a target, from each state
    times: np.ndarray  # infinite where the targets may be missed
    states: list[Label]


@dataclass(frozen=True, eq=False)
class Steps(Pictured):
    matrix: np.ndarray
    distribution: np.ndarray | None  # after the steps, if there is a start
    states: list[Label]


class Flows(NamedTuple):
    """The pairs of states that a move joins, and the long-run share of steps that go each way."""

    pairs: np.ndarray
    there: np.ndarray
    back: np.ndarray
    worst: int | None


_TITLES = {
    "classes": _("Which states does the chain keep coming back to?"),
    "stationary": _("Where does the chain spend its time in the long run?"),
    "limit": _("Do the chain's probabilities settle?"),
    "detailed_balance": _("Is the chain reversible?"),
    "absorption": _("Where does the chain end, and when?"),
    "visits": _("How long does the chain spend in each transient state?"),
    "hitting": _("Does the chain get there, and when?"),
    "steps": _("Where is the chain some steps later?"),
}


class Analysis:
    """One matrix, and what has been worked out from it so far."""

    def __init__(self, moves: Moves) -> None:
        self.moves = moves

    @cached_property
    def classes(self) -> list[Class]:
        return communicating_classes(self.moves.table)

    @cached_property
    def closed(self) -> list[Class]:
        return [group for group in self.classes if group.is_closed]

    @cached_property
    def transient(self) -> np.ndarray:
        members = [group.members for group in self.classes if not group.is_closed]
        return np.sort(np.concatenate(members)) if members else np.empty(0, np.intp)

    @property
    def heads(self) -> list[int]:
        """A state of each closed class."""
        return [int(group.members[0]) for group in self.closed]

    @property
    def has_limit(self) -> bool:
        return all(group.period == 1 for group in self.closed)

    @cached_property
    def balances(self) -> list[reduction.Balance]:
        table = self.moves.table
        if len(self.classes) == 1:
            return [reduction.balance(table)]
        return [reduction.balance(table[group.members].take(group.members, axis=1)) for group in self.closed]

    @cached_property
    def distributions(self) -> np.ndarray:
        rows = self.moves.filled((len(self.closed), self.moves.k))
        for row, group, balance in zip(rows, self.closed, self.balances, strict=True):
            row[group.members] = balance.distribution
        return rows

    def _first_step(self, rewards: np.ndarray) -> np.ndarray:
        rows = self.moves.table.take(self.transient, axis=0)
        exits = np.array([rows.take(group.members, axis=1).sum(axis=1) for group in self.closed]).T
        return reduction.first_step(rows.take(self.transient, axis=1), exits, rewards)

    @cached_property
    def endings(self) -> tuple[np.ndarray, np.ndarray]:
        """From each state, the probability of ending in each closed class, and the mean time to get there."""
        both = self.moves.filled((self.moves.k, len(self.closed) + 1))
        for column, group in enumerate(self.closed):
            both[group.members, column] = self.moves.one
        both[self.transient] = self._first_step(self.moves.filled((len(self.transient), 1), 1))
        return both[:, :-1], both[:, -1]

    @cached_property
    def flows(self) -> Flows:
        table, shares = self.moves.table, self.distributions.sum(axis=0)
        possible = table > 0
        possible[self.transient] = False
        pairs = np.argwhere(np.triu(possible | possible.T, 1))
        i, j = pairs.T
        there, back = shares[i] * table[i, j], shares[j] * table[j, i]
        if self.moves.is_exact:
            gaps, least = abs(there - back) / (there + back), 0.0
        else:
            gaps, least = abs(there - back) / (there + back + 1e-290), _SAME_FLOW
            gaps[possible[i, j] != possible[j, i]] = 1
        return Flows(pairs, there, back, int(gaps.argmax()) if (gaps > least).any() else None)

    def _shown(
        self, working: str, *extras: Any, picture: str = "diagram", of: tuple[Any, ...] = ()
    ) -> dict[str, Any]:
        title = _TITLES[working.split(".")[1]]
        return {
            "_working": lambda: (title, later(f"models.markov.{working}")(self, *extras)),
            "_picture": later(f"models.markov.pictures.{picture}", self, *of),
        }

    def _named(self, classes: list[Class]) -> list[list[Label]]:
        return [self.moves.names(group.members) for group in classes]

    def classify(self) -> Classes:
        return Classes(
            self._named(self.classes),
            [group.is_closed for group in self.classes],
            [group.period for group in self.classes],
            [names[0] for names in self._named(self.closed) if len(names) == 1],
            len(self.classes) == 1,
            self.has_limit,
            **self._shown("long_run_steps.classes"),
        )

    def stationary(self) -> Stationary:
        return Stationary(
            self.moves.answer(self.distributions),
            list(self.moves.states),
            self._named(self.closed),
            [group.period for group in self.closed],
            len(self.closed) == 1,
            self.has_limit,
            **self._shown("long_run_steps.stationary", picture="long_run"),
        )

    def limit(self) -> Limit:
        # With one closed class the ending is certain, however long it takes.
        endings = self.endings[0] if len(self.closed) > 1 else self.moves.filled((self.moves.k, 1), 1)
        average = endings @ self.distributions
        answer, states = self.moves.answer(average), list(self.moves.states)
        shown = self._shown("long_run_steps.limit", average, picture="journey", of=(None, None))
        return Limit(self.has_limit, answer if self.has_limit else None, answer, states, **shown)

    def detailed_balance(self) -> DetailedBalance:
        pair: Any = (
            None if self.flows.worst is None else tuple(self.moves.names(self.flows.pairs[self.flows.worst]))
        )
        return DetailedBalance(pair is None, pair, **self._shown("long_run_steps.detailed_balance"))

    def absorption(self) -> Absorption:
        probabilities, times = map(self.moves.answer, self.endings)
        shown = self._shown("passage_steps.absorption", picture="passage", of=(probabilities.T, times))
        return Absorption(probabilities, times, list(self.moves.states), self._named(self.closed), **shown)

    def visits(self) -> Visits:
        np.fill_diagonal(unit := self.moves.filled((len(self.transient),) * 2), self.moves.one)
        matrix = self._first_step(unit)[:, len(self.closed) :]
        shown = self._shown("passage_steps.visits", matrix)
        return Visits(self.moves.answer(matrix), self.moves.names(self.transient), **shown)

    def hitting(self, targets: list[int]) -> Hitting:
        """Absorption, in the chain that stops at the targets."""
        table = self.moves.table.copy()
        for target in targets:
            table[target], table[target, target] = 0 * self.moves.one, self.moves.one
        stopped, wanted = Analysis(self.moves._replace(table=table)), set(targets)
        endings, times = stopped.endings
        probabilities = endings.compress([head in wanted for head in stopped.heads], axis=1).sum(axis=1)
        if traps := [head for head in stopped.heads if head not in wanted]:  # However small their chance.
            times = np.where(distances(table.T > 0, traps) < 0, times, math.inf)
        drawn, answer = (probabilities[None], times), self.moves.answer
        shown = self._shown(
            "passage_steps.hitting", targets, probabilities, times, picture="passage", of=drawn
        )
        return Hitting(answer(probabilities), answer(times), list(self.moves.states), **shown)

    def steps(self, n: int, start: np.ndarray | None) -> Steps:
        matrix = reduction.power(self.moves.table, n)
        after = None if start is None else start @ matrix
        if after is not None and not all(isinstance(chance, Fraction) for chance in after):
            after = after.astype(float)
        shown = self._shown("passage_steps.steps", n, matrix, start, after, picture="journey", of=(n, start))
        distribution = None if after is None else self.moves.answer(after)
        return Steps(self.moves.answer(matrix), distribution, list(self.moves.states), **shown)
