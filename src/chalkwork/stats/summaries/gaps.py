"""Where a table's values are missing, and which go missing together."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts
from chalkwork.stats.results import Shown
from chalkwork.stats.summaries.pieces import Piece, column_parts

_STRETCHES = 200


@dataclass(frozen=True, eq=False)
class Missing(Shown):
    """``together[i, j]`` rows lack both the ith and the jth of ``counts``' columns."""

    counts: dict[str, int]
    n_complete: int
    together: np.ndarray
    _shares: np.ndarray = field(repr=False)  # missing from each column, in each stretch of the rows
    _steps, _drawn = "steps.missing", "missing"

    def pairs(self) -> list[tuple[str, str, int, float]]:
        """Columns that share gaps, with how many and the phi coefficient of their gaps, highest first."""
        names, n, own = list(self.counts), self.n_used, self.together.diagonal().astype(float)
        first, second = np.nonzero(np.triu(self.together * np.outer(own < n, own < n), 1))
        both, spread = self.together[first, second], np.sqrt(own * (n - own))
        phi = (both * float(n) - own[first] * own[second]) / (spread[first] * spread[second])
        order = np.argsort(-phi.round(12), kind="stable")
        return [(names[first[k]], names[second[k]], int(both[k]), float(phi[k])) for k in order]


def missing(table: Any) -> Missing:
    """The gaps in a frame, a dict of columns or an array, in memory or on Dask."""
    parts = column_parts(table)
    names = parts.first(lambda pieces: [piece.column.name for piece in pieces])
    return gaps_in(parts, names, parts.sum(lambda pieces: len(pieces[0].column.values)))


def gaps_in(parts: Parts[list[Piece]], names: list[str], n: int) -> Missing:
    edges = np.arange(min(n, _STRETCHES) + 1) * n // min(n, _STRETCHES)
    complete, together, stretches = parts.sum(_count, edges)
    counts = dict(zip(names, together.diagonal().tolist(), strict=True))
    return Missing(n, 0, counts, complete, together, stretches / np.diff(edges))


def _count(pieces: list[Piece], edges: np.ndarray) -> Sums:
    gaps = np.array([piece.column.gaps for piece in pieces])
    rows, together = np.flatnonzero(gaps.any(axis=0)), np.zeros((len(gaps), len(gaps)), dtype=np.int64)
    gaps, whole = gaps.take(rows, axis=1), gaps.shape[1] - len(rows)
    for start in range(0, len(rows), 2**14):
        block = gaps[:, start : start + 2**14].astype(np.float32)  # Exact, for so few rows.
        together += (block @ block.T).astype(np.int64)
    cuts = rows.searchsorted(edges - pieces[0].start)
    return Sums((whole, together, np.diff([own.nonzero()[0].searchsorted(cuts) for own in gaps])))
