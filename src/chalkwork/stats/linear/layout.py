"""An experiment as its cells, and models of it as sets of terms.

A term is a set of factors, and stands for a mean for each combination of their levels that occurs. No level
is singled out and degrees of freedom are ranks, so empty cells and nesting need no special case.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.errors import InputError, LimitError
from chalkwork.io.columns import as_columns, complete
from chalkwork.language import Message, _
from chalkwork.stats.decimals import decimal_unit, not_decimal
from chalkwork.stats.linear.design import Variable

Term = frozenset[int]
_MOST_CROSSED, _MOST_COLUMNS, _MOST_CELLS = 6, 2000, 2 * 10**7
_BLOCK = 2**16


def _joint_codes(columns: Iterable[np.ndarray], count: int) -> np.ndarray:
    """The combinations that occur, numbered in order."""
    joint = np.broadcast_to(0, count)
    for place, codes in enumerate(columns):
        joint = np.unique(joint * (codes.max() + 1) + codes, return_inverse=True)[1] if place else codes
    return joint


def _member(groups: np.ndarray) -> np.ndarray:
    """One place in each group."""
    places = np.empty(groups.max() + 1, np.intp)
    places[groups] = np.arange(len(groups))
    return places


class Fit(NamedTuple):
    """The term with most levels is fitted by its means, and the others by an SVD of what those leave."""

    terms: list[Term]  # those that no other contains, the one with most levels first
    rank: int
    residuals: np.ndarray  # of the cells' means, times the roots of their counts
    averages: np.ndarray  # of the other terms' indicators and then the response, by the first's levels
    left: np.ndarray
    values: np.ndarray
    right: np.ndarray


class Layout:
    def __init__(self, frame: Any, response: str, names: Sequence[str]) -> None:
        if not names or len({*names, response}) <= len(names) or "residual" in names:
            raise InputError(_("Name one or more factors, all different, none the response or “residual”."))
        columns = as_columns(frame, [response, *names], numbers=[response], labels=names)
        (y, *factors), self.n_dropped = complete(columns)
        self.response, self.n_used = y.name, len(y.values)
        for factor in factors:
            if len(factor.levels or ()) < 2:
                raise InputError(
                    _("“{name}” needs at least two levels in the complete rows.", name=factor.name)
                )
        self.cells = _joint_codes((factor.values for factor in factors), self.n_used)
        self._add_up(y.values, self.cells.max() + 1 if len(factors) > 1 else len(factors[0].levels or ()))
        if len(factors) == 1:
            self.factors = [factors[0]._replace(values=np.arange(len(self.counts)))]
        else:
            rows = _member(self.cells)
            self.factors = [factor._replace(values=factor.values[rows]) for factor in factors]
        self._groups: dict[Term, np.ndarray] = {}
        self._fits: dict[frozenset[Term], Fit] = {}
        self.mains = [self._main(place) for place in range(len(factors))]
        for (a, first), (b, second) in combinations(zip(names, self.mains, strict=True), 2):
            if first == second:
                raise InputError(
                    _("“{a}” and “{b}” split the rows in the same way: leave one out.", a=a, b=b)
                )

    def _add_up(self, y: np.ndarray, count: int) -> None:
        """The cells' counts and means, and the squares within them, in blocks that fit the cache."""
        low, high = float(y.min()), float(y.max())
        Variable(self.response, low=low, high=high).check_size()
        unit = 1 if not_decimal(y, unit := decimal_unit(low, high)) else unit
        self.origin, self.values, size = float(y[0]), np.empty(len(y)), max(_BLOCK, 4 * count)
        blocks = [slice(start, start + size) for start in range(0, len(y), size)]

        def totals(rows: slice) -> Sums:
            gaps, cells = np.subtract(y[rows], self.origin, out=self.values[rows]), self.cells[rows]
            if unit > 1:
                gaps[:] = (np.rint(y[rows] * unit) - round(self.origin * unit)) / unit
            return Sums((np.bincount(cells, None, count), np.bincount(cells, gaps, count)))

        def squares(rows: slice) -> float:
            left = self.means.take(self.cells[rows])
            return float(np.square(np.subtract(left, self.values[rows], out=left), out=left).sum())

        self.counts, sums = map_reduce(totals, blocks)
        self.means, self.mean = sums / self.counts, float(sums.sum()) / len(y)
        self.within = map_reduce(squares, blocks)

    @cached_property
    def variances(self) -> np.ndarray:
        """Within each cell; NaN for a cell of one row."""
        squares = np.bincount(self.cells, (self.values - self.means[self.cells]) ** 2)
        return squares / np.where(self.counts > 1, self.counts - 1, np.nan)

    def _main(self, place: int) -> Term:
        """A factor, with those that it is nested in."""
        codes = self.factors[place].values
        peers = _member(codes)[codes]
        return Term(
            at for at, other in enumerate(self.factors) if (other.values[peers] == other.values).all()
        )

    def groups(self, term: Term) -> np.ndarray:
        """Each cell's level of ``term``."""
        if term not in self._groups:
            self._groups[term] = _joint_codes(
                (self.factors[at].values for at in sorted(term)), len(self.counts)
            )
        return self._groups[term]

    def innermost(self, term: Term) -> list[int]:
        return [at for at in sorted(term) if not any(self.mains[at] < self.mains[other] for other in term)]

    def name(self, term: Term) -> str:
        return ":".join(self.factors[at].name for at in self.innermost(term))

    def indicators(self, terms: Sequence[Term]) -> np.ndarray:
        sizes = [self.groups(term).max() + 1 for term in terms]
        if sum(sizes) > _MOST_COLUMNS or sum(sizes) * len(self.counts) > _MOST_CELLS:
            raise LimitError(
                _(
                    "These factors have too many levels to cross ({count}). Leave out the interactions, or "
                    "use regression for a column of measurements.",
                    count=sum(sizes),
                )
            )
        blocks = (
            self.groups(term)[:, None] == np.arange(size) for term, size in zip(terms, sizes, strict=True)
        )
        return np.hstack([np.zeros((len(self.counts), 0)), *blocks])

    def fit(self, terms: Sequence[Term], extra: np.ndarray | None = None) -> Fit:
        """Least squares on the cells' means. ``extra`` holds more columns, of size about 1."""
        widest = [term for term in terms if not any(term < other for other in terms)] or [Term()]
        if extra is None and frozenset(widest) in self._fits:
            return self._fits[frozenset(widest)]
        widest.sort(key=lambda term: -self.groups(term).max())
        columns = np.column_stack(
            [self.indicators(widest[1:]), *([] if extra is None else [extra]), self.means]
        )
        averages, rest = self._less_means(widest[0], columns)
        left, values, right = np.linalg.svd(rest[:, :-1], full_matrices=False)
        rank = int((values > 1e-9 * self.n_used**0.5).sum())
        left, values, right = left[:, :rank], values[:rank], right[:rank]
        residuals = rest[:, -1] - left @ (rest[:, -1] @ left)
        fit = Fit(widest, len(averages) + rank, residuals, averages, left, values, right)
        return self._fits.setdefault(frozenset(widest), fit) if extra is None else fit

    def _less_means(self, term: Term, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups, counts = self.groups(term), self.counts[:, None]
        averages = np.zeros((groups.max() + 1, columns.shape[1]))
        np.add.at(averages, groups, columns * counts)
        averages /= np.bincount(groups, self.counts)[:, None]
        return averages, (columns - averages[groups]) * np.sqrt(counts)

    def without(self, term: Term, terms: Sequence[Term]) -> Fit:
        """The model under the type III hypothesis that ``term`` has no effect.

        The terms that contain it keep only their pure contrasts. With no empty cells this is coding every
        factor to sum to zero; the general form is LaMotte's statement of SAS's rule.
        """
        apart = [other for other in terms if not term <= other]
        above = [other for other in terms if term < other]
        if not above:
            return self.fit(apart)
        below, wide = self.fit([*apart, term]), self.indicators(above)
        rest = self._less_means(below.terms[0], wide)[1]
        rest -= below.left @ (below.left.T @ rest)
        new = np.linalg.svd(rest, full_matrices=False)[0][:, : self.fit(terms).rank - below.rank]
        return self.fit(apart, np.linalg.qr(wide @ (wide.T @ (new * np.sqrt(self.counts)[:, None])))[0])

    def error(self, fit: Fit) -> float:
        return self.within + float(fit.residuals @ fit.residuals)

    def residuals(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """Each row's fitted value, less the origin, and its residual."""
        fitted = (self.means - fit.residuals / np.sqrt(self.counts))[self.cells]
        return fitted, self.values - fitted

    def model(self, interactions: bool | Sequence[str]) -> tuple[list[Term], list[Message]]:
        """The terms that can be tested, each after those that it contains, and notes on the others."""
        terms, notes = self._asked(interactions), []
        while interactions is True and self.fit(terms).rank == self.n_used and len(terms) > len(self.mains):
            top = [term for term in terms if len(self.innermost(term)) == len(self.innermost(terms[-1]))]
            terms = terms[: -len(top)]
            note = _(
                "There are too few repeats to test {terms}, taken here as error.",
                terms=[*map(self.name, top)],
            )
            notes.append(note)
        for term in terms[len(self.mains) :]:
            before = terms[: terms.index(term)]
            if self.fit([*before, term]).rank == self.fit(before).rank:
                terms.remove(term)
                notes.append(_("Empty cells leave nothing of {term} to test.", term=self.name(term)))
        spread = self.within + float(self.counts @ self.means**2)
        if self.fit(terms).rank == self.n_used or self.error(self.fit(terms)) <= 1e-26 * spread:
            raise InputError(
                _(
                    "The factors fit “{name}” exactly, which leaves no error to test against: the groups "
                    "need repeated rows whose values differ.",
                    name=self.response,
                )
            )
        return terms, notes

    def _asked(self, interactions: bool | Sequence[str]) -> list[Term]:
        names = [factor.name for factor in self.factors]
        if isinstance(interactions, bool):
            crossed = [names] * interactions
        else:
            crossed = [str(text).split(":") for text in np.ravel(interactions)]
        terms = sorted(self.mains, key=len)
        for chosen in crossed:
            if not set(chosen) <= set(names):
                raise InputError(
                    _(
                        "The interaction “{term}” must join factors from {names}.",
                        term=":".join(chosen),
                        names=names,
                    )
                )
            if len(chosen) > _MOST_CROSSED:
                raise LimitError(
                    _(
                        "At most {most} factors can interact: name the interactions wanted.",
                        most=_MOST_CROSSED,
                    )
                )
            mains = [self.mains[names.index(name)] for name in chosen]
            for size in range(2, len(mains) + 1):
                terms += [Term().union(*some) for some in combinations(mains, size)]
        return sorted(dict.fromkeys(terms), key=lambda term: (len(self.innermost(term)), len(term)))

    def marginal_means(self, place: int, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """A factor's means with the others' levels weighted alike, and their covariance for unit noise."""
        main, peers = self.mains[place], _member(self.factors[place].values)
        weights = []
        for term in fit.terms:
            cells, shared = _member(self.groups(term)), self.groups(term & main)
            weight = (shared[peers, None] == shared[cells]).astype(float)
            for other in term - main:
                outer = self.groups(self.mains[other] - {other})
                weight /= np.bincount(outer[_member(self.factors[other].values)])[outer[cells]]
            weights.append(weight)
        first = weights[0]
        rest = np.hstack([first[:, :0], *weights[1:]]) - first @ fit.averages[:, :-1]
        is_whole = all(abs(weight.sum(axis=1) - 1).max() < 1e-9 for weight in weights)
        if not is_whole or abs(rest - rest @ fit.right.T @ fit.right).max(initial=0) > 1e-8:
            raise InputError(
                _(
                    "Empty cells leave some means of “{name}” unknown: leave out the interactions, or the "
                    "levels that lack cells.",
                    name=self.factors[place].name,
                )
            )
        root = rest @ fit.right.T / fit.values
        means = first @ fit.averages[:, -1] + root @ (
            self._less_means(fit.terms[0], self.means[:, None])[1][:, 0] @ fit.left
        )
        return means, first / np.bincount(self.groups(fit.terms[0]), self.counts) @ first.T + root @ root.T
