"""The correlation of every pair of a table's columns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, default_names
from chalkwork.io.columns import Column, as_columns
from chalkwork.language import _
from chalkwork.stats.association import exact
from chalkwork.stats.association.inference import infer, tidied
from chalkwork.stats.association.kinds import as_scale, kind_of, suited
from chalkwork.stats.association.pair import as_method, correlate
from chalkwork.stats.association.pairwise import Sorted, product_moments, rank_correlations, sorted_columns
from chalkwork.stats.results import Shown, as_confidence
from chalkwork.working.result import plain

METHODS = ("pearson", "spearman", "kendall", "auto")
MOST_COLUMNS, MOST_MIXED_COLUMNS = 5000, 200
_FRAMES = ("p_values", "low", "high", "counts", "methods")


@dataclass(frozen=True, eq=False)
class CorrelationMatrix(Shown):
    """Each pair uses the rows that have both, so only a row with under two values is dropped altogether.

    ``p_values``, ``low``, ``high``, ``counts`` and ``methods`` are frames like ``matrix``, made on first use.
    """

    matrix: pd.DataFrame
    method: str
    confidence: float
    _infer: Callable[[], dict[str, np.ndarray]] = field(repr=False)
    _columns: Any = field(repr=False)  # or a plain table, as (columns, rows)
    _steps, _drawn = "matrix_steps.working", "heat_map"

    def _frame(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self._details[name], self.matrix.index, self.matrix.columns)

    _details = cached_property(lambda self: self._infer())
    p_values = cached_property(lambda self: self._frame("p_values"))
    low = cached_property(lambda self: self._frame("low"))
    high = cached_property(lambda self: self._frame("high"))
    counts = cached_property(lambda self: self._frame("counts"))
    methods = cached_property(lambda self: self._frame("methods"))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair, strongest first. ``p_bonferroni`` allows for the number tested."""
        values, names, details = self.matrix.to_numpy(), self.matrix.columns, self._details
        i, j = np.triu_indices(len(values), 1)
        order = np.argsort(-np.abs(values[i, j]), kind="stable")
        i, j = i[order], j[order]
        table = {"x": names[i], "y": names[j], "method": details["methods"][i, j], "value": values[i, j]}
        table |= {"low": details["low"][i, j], "high": details["high"][i, j], "n": details["counts"][i, j]}
        p_values = details["p_values"][i, j]
        adjusted = np.minimum(p_values * np.count_nonzero(p_values >= 0), 1)
        return pd.DataFrame(table | {"p_value": p_values, "p_bonferroni": adjusted})

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: plain(getattr(self, name)) for name in _FRAMES}


def correlation_matrix(frame: Any, method: str = "pearson", *, confidence: float = 0.95) -> CorrelationMatrix:
    """``method`` is pearson, spearman or kendall; or auto, which chooses for each pair by its kinds."""
    method, confidence = as_method(method, METHODS), as_confidence(confidence)
    names, table, columns = _read(frame, method)
    ranked = sorted_columns(table) if method in ("spearman", "kendall") else None
    r, counts, ties = rank_correlations(ranked, method) if ranked else (*product_moments(table), None)
    r = tidied(r)
    r.flat[:: len(r) + 1] = np.sign(r.diagonal())
    own = {} if columns is None else _by_kind(columns, r, confidence)
    details = partial(_details, "pearson" if columns else method, confidence, r, counts, ranked, ties, own)
    # A row with under two values lacks one of the first two.
    lacking = table[:, np.isnan(table[0]) | np.isnan(table[1])]
    dropped = int(np.count_nonzero((lacking == lacking).sum(axis=0) < 2))
    matrix = pd.DataFrame(r, names, names, copy=True)
    return CorrelationMatrix(
        table.shape[1] - dropped, dropped, matrix, method, confidence, details, columns or table
    )


def _details(
    method: str, confidence: float, r: Any, counts: Any, ranked: Sorted | None, ties: Any, own: dict
) -> dict[str, np.ndarray]:
    i, j = np.triu_indices(len(r), 1)
    test = infer(method, r[i, j], counts[i, j], confidence, ties := ties and ties())
    found = np.full((3, *r.shape), np.nan)
    found[:, i, j] = test.p_value, test.low, test.high
    if ranked:
        is_few, is_tested = counts[i, j] <= exact.most_rows(method), test.p_value >= 0
        is_plain = is_tested & is_few & ~ties[:, :, 1].any(axis=1)
        for n in np.unique(counts[i, j][is_plain]).tolist():  # Without ties, one distribution serves many.
            at = tuple(side[is_plain & (counts[i, j] == n)] for side in (i, j))
            found[0][at] = exact.rank_p_value(method, (1,) * n, (1,) * n, r[at])
        rest = is_tested & ~is_plain & ((counts[i, j] <= exact.MOST_TIED_ROWS) | (abs(r[i, j]) == 1))
        for a, b in zip(i[rest], j[rest], strict=True):
            x, y = ranked.codes[a], ranked.codes[b]
            both = np.logical_and(x, y)
            found[0, a, b] = exact.counted_p_value(method, r[a, b], x[both], y[both]) or found[0, a, b]
    methods = np.full(r.shape, method, object)
    for (a, b), (name, *numbers) in own.items():
        methods[a, b] = methods[b, a] = name
        found[:, a, b] = numbers
    found[:, j, i] = found[:, i, j]
    return dict(zip(_FRAMES, [*found, counts, methods], strict=True))


def _read(frame: Any, method: str) -> tuple[pd.Index, np.ndarray, list[Column] | None]:
    """The names, the table as (columns, rows), and for auto the columns. Plain numbers are not copied."""
    table, columns, is_frame = None, None, isinstance(frame, pd.DataFrame)
    if method != "auto" and ((is_frame and frame.columns.is_unique) or type(frame) is np.ndarray):
        cells = frame.to_numpy() if is_frame else frame
        # A category of numbers is still labels. A view of the frame holds none, and the look is slow.
        is_plain = not (is_frame and cells.flags.writeable and "category" in map(str, set(frame.dtypes)))
        if is_plain and cells.dtype.kind in "fiub" and cells.ndim == 2 and cells.size:
            table = None if np.isinf(cells).any() else cells.T.astype(float, copy=False)
    if table is None:
        columns = as_columns(frame)
        scales = (c._replace(levels=[]) if method == "auto" and c.levels else c for c in columns)
        table = np.array([as_scale(column, method) for column in scales])
    if len(table) < 2:
        raise InputError(_("A correlation matrix needs at least two columns."))
    most = MOST_MIXED_COLUMNS if method == "auto" else MOST_COLUMNS
    as_count(len(table), _("The number of columns"), 2, most)
    names = [column.name for column in columns] if columns else None
    index = frame.columns if is_frame else pd.Index(names or default_names(len(table)))
    return index, table, columns if method == "auto" else None


def _by_kind(columns: list[Column], r: np.ndarray, confidence: float) -> dict[tuple[int, int], tuple]:
    """Put in ``r`` the pairs that are not both numbers. Returns their methods, p-values and intervals."""
    kinds, found = [kind_of(column) for column in columns], {}
    for i, j in combinations(range(len(columns)), 2):
        if not kinds[i] == kinds[j] == "number":
            r[i, j], found[i, j] = np.nan, (suited(kinds[i], kinds[j]), np.nan, np.nan, np.nan)
            with suppress(InputError):  # The summary lists such pairs.
                one = correlate(columns[i], columns[j], "auto", confidence)
                r[i, j], found[i, j] = one.value, (one.method, one.p_value, one.effect.low, one.effect.high)
            r[j, i] = r[i, j]
    return found
