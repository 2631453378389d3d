"""Samples whose values are rows of several numbers, or symbols."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np

from chalkwork.distributions.base import extremes
from chalkwork.distributions.estimation.samples import (
    LARGEST,
    MOST_COPIED,
    SIZES,
    exact_cells,
    is_gap,
    kept_rows,
    only_column,
    read_weights,
    refuse_value,
)
from chalkwork.engine.parts import is_outside
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix, default_names
from chalkwork.io.exact import typed_rows
from chalkwork.io.labels import Label, numbered_labels
from chalkwork.language import Message, _


class Rows(NamedTuple):
    """Rows that are not wholly missing. ``cells`` and ``weights`` hold fractions if ``exact``."""

    cells: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    n: Any
    columns: list[str]
    rows: Any  # their places in the input
    missing: int
    exact: bool
    has_gaps: bool
    parts: Any = None  # of data outside memory, of which the arrays above then hold a sample

    def over(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The sum of ``function(rows, *arguments)`` over the parts."""
        return function(self, *arguments) if self.parts is None else self.parts.sum(function, *arguments)

    def refuse(self, outside: np.ndarray, need: Message) -> None:
        """Raises if any cell is ``outside``."""
        if outside.any():
            place, column = np.argwhere(outside)[0]
            refuse_value(self.rows[place], self.columns[column], f"{self.values[place, column]:.15g}", need)

    def refuse_gaps(self) -> None:
        need = _("this needs whole rows: fill the gap, or leave the row out")
        self.over(lambda rows: rows.refuse(np.isnan(rows.values), need) or 0)

    def refuse_total(self, wrong: np.ndarray, wanted: Any) -> NoReturn:
        raise InputError(
            _(
                "Row {row} adds up to {total}, and every row must add up to {wanted}.",
                row=int(self.rows[wrong.argmax()]) + 1,
                total=f"{self.values[wrong.argmax()].sum():.8g}",
                wanted=wanted,
            )
        )


def read_rows(x: Any, weights: Any, flat_is_row: bool) -> Rows:
    if is_outside(x):
        from chalkwork.distributions.estimation.outside import rows_in_parts

        return rows_in_parts(x, weights)
    x = typed_rows(x) if isinstance(x, str) else x
    cells, names = as_matrix(x, labels=True, name="x")
    if (exact := exact_cells(cells, "x")) is None:
        cells = (cells if cells.dtype.kind in "fiub" else as_matrix(x, name="x").cells).astype(
            float, copy=False
        )
    else:
        cells = exact
    if flat_is_row and cells.shape[1] == 1:
        cells, names = cells.T, None
    values, weights = np.asarray(cells, float), read_weights(weights, len(cells), exact is not None)
    least, most = extremes(values.ravel("K"))
    is_clean = -LARGEST <= least <= most <= LARGEST  # False too if there is any NaN.
    if len(values) <= MOST_COPIED or not is_clean:  # Of other data, the sums are taken at once.
        values = values.copy()
    rows: Any = range(len(values))
    missing = 0
    if not is_clean or weights is not None:
        blank = np.zeros(len(values), bool) if is_clean else np.isnan(values).all(axis=1)
        rows, missing = kept_rows(blank, weights, "x"), int(blank.sum())
    if len(rows) < len(cells):
        cells, values, weights = cells[rows], values[rows], None if weights is None else weights[rows]
    if is_exact := exact is not None and (weights is None or weights.dtype == object):
        weights = (np.ones(len(rows), int) if weights is None else weights).astype(object) * Fraction(1)
    else:
        cells, weights = values, np.ones(len(rows)) if weights is None else weights.astype(float)
    n = plain_total(np.add.reduce(weights))
    columns, has_gaps = names or default_names(values.shape[1]), not is_clean and np.isnan(values).any()
    found = Rows(cells, values, weights, n, columns, rows, missing, is_exact, has_gaps)
    if not is_clean:
        found.refuse(abs(values) > LARGEST, SIZES)
    return found


def plain_total(total: Any) -> Any:
    return int(total) if total == int(total) else total


class Tally(NamedTuple):
    columns: list[Label]  # the symbols
    counts: np.ndarray
    n: Any
    name: str
    missing: int
    exact: bool


def typed_symbols(text: str) -> list[Any]:
    """``red, green, red``, or ``HTTH`` a letter at a time."""
    words = re.findall(r"[^\s,;，、]+", text)
    words = list(words[0]) if len(words) == 1 else words
    symbols = [None if is_gap(word) else word for word in words]
    if all(re.fullmatch("-?[0-9]{1,15}", word) for word in filter(None, symbols)):
        return [word and int(word) for word in symbols]
    return symbols


def read_tally(x: Any, weights: Any) -> Tally:
    if is_outside(x):
        from chalkwork.distributions.estimation.outside import tally_of_parts

        return tally_of_parts(x, weights)
    cells, names = as_matrix(typed_symbols(x) if isinstance(x, str) else x, labels=True, name="x")
    name = only_column(cells, names)
    codes, symbols = numbered_labels(cells[:, 0], name)
    weights = read_weights(weights, len(codes), exact=True)
    rows = kept_rows(codes < 0, weights, name)
    if weights is None:
        counts = np.bincount(codes[rows], minlength=len(symbols)).astype(object)
    else:
        counts = np.zeros(len(symbols), weights.dtype)
        np.add.at(counts, codes[rows], weights[rows])
    exact = counts.dtype == object
    counts = counts * Fraction(1) if exact else counts
    return Tally(symbols, counts, plain_total(counts.sum()), name, int((codes < 0).sum()), exact)
