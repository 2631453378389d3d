"""Least squares from the triangle R of a QR factorisation, which parts of a table can each give and add."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from chalkwork.engine.blas import serial_blas
from chalkwork.engine.parallel import map_reduce, parallel_map
from chalkwork.engine.parts import located
from chalkwork.errors import InputError
from chalkwork.io.columns import Column, complete
from chalkwork.language import _
from chalkwork.stats.decimals import decimal_unit, not_decimal
from chalkwork.stats.linear.design import Design, Survey

_EPSILON = float(np.finfo(float).eps)
_CELLS_PER_BLOCK = 2**16
_NEGLIGIBLE = 1e-6  # of the explained squares, for a residual that may be rounding to count as 0
_MOST_INFLATION = 1e4  # of any column's variance by the others, which costs as many rounding errors


def _blocks(count: int, width: int) -> list[slice]:
    size = max(_CELLS_PER_BLOCK // width, 8 * width)
    return [slice(start, start + size) for start in range(0, count, size)]


def _one_pool(cells: int) -> AbstractContextManager[None]:
    """NumPy's BLAS, SciPy's and our threads would otherwise fight for the cores."""
    return serial_blas(when=cells > _CELLS_PER_BLOCK // 4)


def _cut(columns: Sequence[Column], rows: slice) -> list[Column]:
    return [Column(column.name, column.values[rows], column.levels) for column in columns]


def _triangle(matrix: np.ndarray) -> np.ndarray:
    """A square R with RᵀR = matrixᵀ matrix. ``matrix`` may be overwritten."""
    rows, width = matrix.shape
    root = np.zeros((width, width))
    root[: min(rows, width)] = np.triu(
        lapack.dgeqrt(min(rows, width, 32), matrix, overwrite_a=True)[0][:width]
    )
    return root


@dataclass(frozen=True)
class _Root:
    matrix: np.ndarray

    def __add__(self, other: "_Root") -> "_Root":
        return _Root(_triangle(np.vstack([self.matrix, other.matrix])))


def _root(block: Callable[[slice], np.ndarray], blocks: list[slice]) -> np.ndarray:
    """Cholesky's factor is quicker on many rows, but squares the condition number, so that must be small."""
    if len(blocks) > 2:
        products = map_reduce(lambda rows: (matrix := block(rows)).T @ matrix, blocks)
        root, failed = lapack.dpotrf(products)
        if (
            not failed
            and (np.diag(products) * (lapack.dtrtri(root)[0] ** 2).sum(axis=1)).max() < _MOST_INFLATION
        ):
            return root
    return map_reduce(lambda rows: _Root(_triangle(block(rows))), blocks).matrix


@dataclass(frozen=True)
class Reduced:
    """All that least squares needs of some rows. The response is the design's last variable."""

    design: Design
    root: np.ndarray
    weight: float
    n_used: int
    n_dropped: int

    @classmethod
    def of(
        cls, columns: Sequence[Column], degrees: list[int], weights: np.ndarray | None = None
    ) -> "Reduced":
        """``degrees`` has an entry for each column bar the last, which is the response."""
        if weights is not None:
            columns = [*columns, Column("", weights)]
        columns, dropped = complete(columns)
        if weights is not None:
            counts = columns[-1].values > 0
            *columns, (_name, weights, *_rest) = (column.only(counts) for column in columns)
        survey, count = Survey.of(columns, weights), len(columns[0].values)
        if not count:
            return cls(Design(()), np.zeros((0, 0)), 0.0, 0, dropped)
        design = survey.design([*degrees, 1])

        def block(rows: slice) -> np.ndarray:
            matrix = design.matrix(_cut(columns, rows))
            return matrix if weights is None else matrix * np.sqrt(weights[rows, None])

        with _one_pool(count * design.width):
            return cls(design, _root(block, _blocks(count, design.width)), survey.weight, count, dropped)

    def __add__(self, other: "Reduced") -> "Reduced":
        """Each has its own centres and levels, so both move to those of all the rows."""
        dropped = self.n_dropped + other.n_dropped
        if not (self.n_used and other.n_used):
            return replace(self if self.n_used else other, n_dropped=dropped)
        survey = Survey(self.weight, self.design.variables) + Survey(other.weight, other.design.variables)
        design = survey.design([variable.degree for variable in self.design.variables])
        root = _triangle(np.vstack([part.root @ part.design.change(design) for part in (self, other)]))
        return Reduced(design, root, survey.weight, self.n_used + other.n_used, dropped)

    def lowered(self, degree: int) -> "Reduced":
        """As if no power above ``degree`` had been asked for."""
        old = self.design
        degrees = [min(variable.degree, degree) for variable in old.variables[:-1]]
        design = Survey(self.weight, old.variables).design([*degrees, 1])
        kept = [
            a.start + at
            for a, b in zip(old.spans, design.spans, strict=True)
            for at in range(b.stop - b.start)
        ]
        return replace(self, design=design, root=_triangle(self.root[:, [0, *kept]]))

    def ridge_prior(self, ridge: float) -> np.ndarray:
        """Rows that pull each standardised slope to 0, and each level's effect to the mean of them all."""
        rows = np.diag(np.linalg.norm(self.root[1:], axis=0) / math.sqrt(self.weight))
        for variable, span in zip(self.design.variables, self.design.spans, strict=True):
            if count := len(variable.levels or ()):
                # Its square is I − 11ᵀ / count, so it does not matter which level comes first.
                rows[span, span] = np.eye(count - 1) - 1 / (count + math.sqrt(count))
        return math.sqrt(ridge) * rows[1:-1, :-1]

    def solve(self, prior: np.ndarray | None = None) -> "Solution":
        """``prior`` is a Gaussian prior on the coefficients, as made-up rows whose response is 0."""
        if not self.n_used:
            raise InputError(_("No row has a value in every column: leave out the columns with most gaps."))
        self.design.variables[-1].check_size()
        last, root = self.design.width - 1, self.root
        if prior is not None:
            root = _triangle(np.vstack([root, np.pad(prior, ((0, 0), (0, 1)))]))
        with _one_pool(root.size):
            kept = _independent(root, self._noise())
        is_exact = kept[-1] != last
        kept = kept if is_exact else kept[:-1]
        rank, unit = len(kept), float(self.design.frame[1, -1])
        root = root if rank == last else _triangle(root[:, [*kept, last]])
        inverse = np.zeros((last, rank))
        inverse[kept] = lapack.dtrtri(root[:rank, :rank])[0]
        scaled = inverse @ root[:rank, rank] * unit
        misfit = float(root[rank, rank] * unit) ** 2
        explained = float(root[1:rank, rank] @ root[1:rank, rank]) * unit**2
        if is_exact and misfit <= _NEGLIGIBLE * explained:  # Or else what is explained may be rounding too.
            misfit = 0.0
        return Solution(self, prior, kept, scaled, inverse, explained, misfit)

    def _noise(self) -> np.ndarray:
        """How much of each column may be rounding: in the data, far from their origin, and in the QR."""
        centre, scale = self.design.frame
        return (
            1e-13 * np.linalg.norm(self.root, axis=0)
            + _EPSILON * math.sqrt(self.weight) * abs(centre) / scale
        )


def _independent(root: np.ndarray, noise: np.ndarray) -> list[int]:
    """The columns that differ by more than rounding from every combination of those before them."""
    inverse, singular = lapack.dtrtri(root)
    with np.errstate(all="ignore"):
        if not singular and noise**2 @ (inverse**2).sum(axis=1) < 1:
            return list(range(len(root)))
    kept: list[int] = []
    basis, inverse = np.zeros((2, *root.shape))  # a row for each column kept
    for place, column in enumerate(root.T):
        done, recipe = len(kept), np.eye(1, len(root), place)[0]
        for _again in range(2):  # Gram and Schmidt need a second pass to be orthogonal.
            along = basis[:done] @ column
            column, recipe = column - along @ basis[:done], recipe - along @ inverse[:done]
        if (length := np.linalg.norm(column)) > np.linalg.norm(noise * recipe):
            basis[done], inverse[done] = column / length, recipe / length
            kept.append(place)
    return kept


@dataclass(frozen=True)
class Solution:
    """The response is its centre plus the design matrix times ``scaled``."""

    reduced: Reduced
    prior: np.ndarray | None
    kept: list[int]  # The other columns repeat these, and their coefficients are 0.
    scaled: np.ndarray
    inverse: np.ndarray  # The covariance of ``scaled`` is variance · inverse · inverseᵀ.
    explained: float
    misfit: float  # the sum of squares that was made least, which includes any prior's

    @cached_property
    def design(self) -> Design:
        return Design(self.reduced.design.variables[:-1])

    @property
    def centre(self) -> float:
        return self.reduced.design.variables[-1].centre

    @property
    def df(self) -> float:
        """A proper prior's rows make up for the slopes."""
        df = max(self.reduced.weight - (len(self.kept) if self.prior is None else 1), 0)
        return int(df) if df == int(df) else df

    @property
    def variance(self) -> float:
        return self.misfit / self.df if self.df else math.nan

    @cached_property
    def residual_sum_sq(self) -> float:
        if self.prior is None:
            return self.misfit
        left = self.reduced.root @ np.append(self.scaled, -self.reduced.design.frame[1, -1])
        return float(left @ left)

    @property
    def removed(self) -> float:
        """Of the squares about the mean. A prior's own share of the misfit is not residual."""
        return self.explained + (self.misfit - self.residual_sum_sq)

    @property
    def skipped(self) -> list[int]:
        """The powers that were left out though a higher one was kept."""
        if len(kept := set(self.kept)) == len(self.scaled):
            return []
        powers = (set(range(span.start, span.stop)) for span in self.design.powers)
        return sorted(at for own in powers for at in own - kept if at < max(own & kept, default=0))

    @cached_property
    def _to_units(self) -> np.ndarray:
        for variable in self.design.variables:
            variable.check_size()
        change = self.design.to_units(self.scaled.dtype.type)
        if not (lost := self.skipped):
            return change
        # A centred cube has a square in it. Move that onto the terms which the lost square repeats.
        rows = self.reduced.root[:, :-1]
        rows = rows if self.prior is None else np.vstack([rows, self.prior])
        idle = change @ (
            np.eye(len(change))[:, lost] - self.inverse @ (rows @ self.inverse).T @ rows[:, lost]
        )
        return change - idle @ np.linalg.solve(np.triu(idle[lost]).astype(float), change[lost].astype(float))

    @cached_property
    def coefficients(self) -> np.ndarray:
        coefficients = self._to_units @ self.scaled
        coefficients[0] += self.centre
        return coefficients.astype(float)

    @cached_property
    def multipliers(self) -> np.ndarray:
        """Each coefficient's standard error for a unit of noise."""
        return np.hypot.reduce(self._to_units @ self.inverse, axis=1, initial=0).astype(float)

    def departures(self, columns: Sequence[Column], leverage: bool = True) -> np.ndarray:
        """Each row's fitted value less the centre, and below those their leverages."""
        scaled = self.scaled.astype(float)

        def block(rows: slice) -> np.ndarray:
            matrix = located(rows.start, self.design.matrix, _cut(columns, rows))
            more = [np.einsum("ij,ij->i", spread := matrix @ self.inverse, spread)] if leverage else []
            return np.array([matrix @ scaled, *more])

        with _one_pool((count := len(columns[0].values)) * self.design.width):
            return np.hstack(parallel_map(block, _blocks(count, self.design.width)))

    def refined(self, columns: Sequence[Column]) -> "Solution":
        """Fit the residuals too, in long doubles and from the decimals as written, to win the last digits."""
        if not (self.explained or self.misfit):  # A constant response would only gain slopes of rounding.
            return self
        matrix = self.reduced.design.matrix([_lengthened(column) for column in columns], np.longdouble)
        matrix, response = matrix[:, :-1], matrix[:, -1] * self.reduced.design.frame[1, -1]
        left = response - matrix @ self.scaled
        scaled = self.scaled + self.inverse @ (self.inverse.T @ (left @ matrix))
        fitted = matrix @ scaled
        explained, misfit = (float(part @ part) for part in (fitted - fitted.mean(), response - fitted))
        return replace(
            self, scaled=scaled, explained=self.explained and explained, misfit=self.misfit and misfit
        )


def _lengthened(column: Column) -> Column:
    values = column.values
    if column.levels is not None:
        return column
    if (unit := decimal_unit(values.min(), values.max(), 0)) == 1 or not_decimal(values, unit):
        return Column(column.name, values.astype(np.longdouble))
    return Column(column.name, np.rint(values * unit).astype(np.longdouble) / unit)
