"""Numeric columns under one family, with a component for each class."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.gaussian import GaussianFamily, joint_moments
from chalkwork.distributions.families.moments import Moments
from chalkwork.engine.chunks import cut, even_bounds, refuse_faint, rows_per_chunk
from chalkwork.engine.parallel import parallel_map
from chalkwork.engine.parts import located
from chalkwork.language import Message, _
from chalkwork.working.cells import first_few

_FLOOR = 1e-12  # of a variance, as in a mixture
_ROUNDING = 1e-14  # of a mean: a smaller standard deviation is no spread at all


def arrays_of(moments: Moments) -> tuple[np.ndarray, ...]:
    return moments.rows, moments.weight, moments.mean, moments.scatter


def placed(array: np.ndarray, places: Iterable[int], k: int) -> np.ndarray:
    """The rows of ``array`` at these places among k, with zeros elsewhere."""
    wider = np.zeros((k, *array.shape[1:]))
    wider[list(places)] = array
    return wider


def class_moments(
    family: Family,
    cells: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray | None,
    k: int,
    current: Components | None = None,
) -> Moments:
    """Rows are sorted by class first, so that the work does not grow with the number of classes.

    A joint family completes a row's gaps as its class's ``current`` component expects.
    """
    order = np.argsort(codes.astype(np.min_scalar_type(-k)), kind="stable")
    edges, most = np.bincount(codes + 1, minlength=k + 1).cumsum().tolist(), rows_per_chunk(family.d, 1)
    pieces = [
        (j, order[start:stop])
        for j in range(k)
        if edges[j] < edges[j + 1]
        for start, stop in pairwise(even_bounds(edges[j], edges[j + 1], max(most, 8 * family.d)))
    ]

    def one(piece: tuple[int, np.ndarray]) -> Moments:
        rows = piece[1]
        own = cells.T.take(rows, axis=1).T if cells.flags.f_contiguous else _rows_of(cells, rows)
        shares = None if weights is None else weights[rows]
        (chunk,) = located(rows, cut, own, shares, (0, len(rows)), family.prepare)
        if _is_joint(family) and current is None:
            return joint_moments(chunk.values, chunk.weights[None])
        return family.statistics(chunk, chunk.weights[None], current and current.take([piece[0]]))

    sums: dict[int, Moments] = {}
    for (j, _rows), part in zip(pieces, parallel_map(one, pieces), strict=True):
        sums[j] = sums[j] + part if j in sums else part
    return Moments(
        *(placed(np.concatenate(each), sums, k) for each in zip(*map(arrays_of, sums.values()), strict=True))
    )


def by_pieces(score: Callable[[np.ndarray], np.ndarray], cells: np.ndarray, k: int) -> np.ndarray:
    """A new matrix of (classes, rows), from pieces of ``cells`` that fit the cache."""
    out = np.empty((k, len(cells)))

    def one(bounds: tuple[int, int]) -> None:
        start, stop = bounds
        out[:, start:stop] = located(start, score, cells[start:stop])

    parallel_map(one, list(pairwise(even_bounds(0, len(cells), rows_per_chunk(cells.shape[1], k)))))
    return out


def _rows_of(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """``take`` is the quicker, but would first copy the whole of an array that has strides."""
    return cells.take(rows, axis=0) if cells.flags.c_contiguous else cells[rows]


def _is_joint(family: Family) -> bool:
    return isinstance(family, GaussianFamily) and not family.diagonal


def _variances(moments: Moments) -> np.ndarray:
    scatter = moments.scatter
    variances = scatter.diagonal(0, 1, 2) if scatter.shape[2] > 1 else scatter[:, :, 0]
    variances = variances / np.maximum(moments.weight, 5e-324)
    return np.where(variances > (_ROUNDING * moments.mean) ** 2, variances, 0.0)


def _floor(family: Family, within: np.ndarray, overall: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A diagonal floor binds only on a class with no spread. A joint one must be above all rounding."""
    scale = within.max(axis=0)
    if not _is_joint(family):
        scale = np.where(within > 0, within, scale).min(axis=0)
    scale = np.where(scale > 0, scale, np.where(overall > 0, overall, 1.0))
    return np.maximum(_FLOOR * scale + (_ROUNDING * np.abs(means).max(axis=0)) ** 2, 1e-280)


@dataclass(frozen=True)
class Densities:
    family: Family
    components: Components
    idle: np.ndarray  # the columns that were empty or constant, which say nothing of the class
    flat: list[int]  # the classes that had no spread in some other column or direction

    @classmethod
    def estimated(cls, family: Family, moments: Moments) -> "Densities":
        k, d = len(moments.rows), family.d
        each = (Moments(*(array[j : j + 1] for array in arrays_of(moments))) for j in range(k))
        pooled = reduce(operator.add, each)
        idle = pooled.weight[0, :d] == 0
        if isinstance(family, GaussianFamily):
            (overall,) = _variances(pooled)
            idle = overall == 0
            refuse_faint(overall, pooled.mean[0], lambda: family.columns)
            family.floor = _floor(family, _variances(moments), overall, moments.mean)
        # A class with no value in a column takes the distribution of all the rows there.
        previous = None
        if moments.weight.min() <= 1e-40 * pooled.rows[0]:
            seen = pooled.weight > 0
            pooled = replace(
                pooled, weight=np.where(seen, pooled.weight, 1), mean=np.where(seen, pooled.mean, 1)
            )
            previous = family.estimate(pooled, None).take([0] * k)
        components = family.estimate(moments, previous)
        needy = np.array(components.floored or [0]) > idle.sum() * _is_joint(family)
        if isinstance(family, GaussianFamily) and family.diagonal:
            needy = ((family.variances(components) <= family.floor) & ~idle).any(axis=1)
        if needy.any():
            # With no spread, a class would be ruled out by the least difference from its own rows.
            lent = family.borrowing(components, needy, np.zeros(k, bool), components, moments.rows)
            components = lent or components
        return cls(family, components, np.flatnonzero(idle), np.flatnonzero(needy).tolist())

    def muted(self, cells: np.ndarray) -> np.ndarray:
        """With the idle columns as gaps, or in a joint density, where gaps are slow, as their constant."""
        if len(self.idle):
            cells, is_joint = cells.astype(float), _is_joint(self.family)
            cells[:, self.idle] = self.family.means(self.components)[0, self.idle] if is_joint else np.nan
        return cells

    def log_likelihoods(self, cells: np.ndarray) -> np.ndarray:
        """A new matrix of (classes, rows)."""

        def one(piece: np.ndarray) -> np.ndarray:
            (chunk,) = cut(self.muted(piece), None, (0, len(piece)), self.family.prepare)
            return self.family.log_density(self.components, chunk)[:, : chunk.size]

        return by_pieces(one, cells, self.components.k)

    def idle_notes(self) -> list[Message]:
        names = first_few([self.family.columns[a] for a in self.idle])
        return [_("Ignored, since they are constant or empty: {columns}.", columns=names)] if names else []
