"""Two variables together, from two columns or from their joint table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.information import reading
from chalkwork.information.columns import FEW, OBSERVATIONS, Column, cells_of, column_of
from chalkwork.information.reading import WEIGHTS, Outcomes, readings, spelled, weighed
from chalkwork.io.arrays import as_choice
from chalkwork.io.exact import as_fractions, typed_rows
from chalkwork.io.labels import are_whole, refuse_margins, tally
from chalkwork.language import _


class Joint(NamedTuple):
    """Only the cells that occur are kept, so many labels need no large table."""

    x: Outcomes
    y: Outcomes
    cells: Outcomes
    places: np.ndarray  # of each cell: its row times the number of columns, plus its column

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        wanted = rows[:, None] * len(self.y.shares) + columns
        found = np.minimum(self.places.searchsorted(wanted), len(self.places) - 1)
        return np.where(self.places[found] == wanted, self.cells.shares[found], 0.0)


def is_two_columns(frame: Any, read: Any) -> bool:
    """Whether a frame holds pairs of observations. A joint table has named rows, or is small."""
    names, index = getattr(frame, "columns", ()), getattr(frame, "index", np.arange(0))
    if read in WEIGHTS or [*map(type, names)] != [str, str] or index.dtype.kind == "O":
        return False
    if getattr(index, "name", None) or getattr(names, "name", None):
        return False
    columns = [cells_of(frame[name], name) for name in names]
    if read or len(frame) > FEW or any(column.labels for column in columns):
        return True
    if all(are_whole(column.numbers) for column in columns):
        raise reading.counts_or_observations("x")
    return False


def read_columns(x: Any, y: Any, read: Any) -> tuple[Column, Column, int]:
    """The rows that have both, and how many have not."""
    first, second = cells_of(spelled(x, "x", None), "x"), cells_of(spelled(y, "y", None), "y")
    if len(first.numbers) != len(second.numbers):
        raise InputError(
            _(
                "x has {first} rows and y has {second}: they must be paired row by row.",
                first=len(first.numbers),
                second=len(second.numbers),
            )
        )
    gaps = first.gaps | second.gaps
    one, other = (None if how is None else as_choice(how, "read", OBSERVATIONS) for how in readings(read))
    return column_of(first, gaps, one), column_of(second, gaps, other), int(np.count_nonzero(gaps))


def count_pairs(x: Column, y: Column, missing: int) -> Joint:
    keys, n = x.codes * len(y.levels), len(x.codes)
    keys += y.codes
    places, _codes, counts = tally(keys)
    cells = Outcomes("", "labels", counts / n, None, n, missing)
    return Joint(Outcomes.of(x), Outcomes.of(y), cells, places)


def read_table(table: Any, read: Any) -> Joint:
    """Rows are the values of X, and columns those of Y."""
    read = None if read is None else as_choice(read, "read", WEIGHTS)
    names: list[str] = ["x", "y"]
    levels: Sequence[Any] = None, None
    if isinstance(table := reading.chances_of(table), Mapping):
        table, levels = _from_dict(table)
    elif hasattr(table, "iloc") and table.ndim == 2:
        names = [str(axis.name or name) for axis, name in zip(table.axes, names, strict=True)]
        levels = [axis.tolist() for axis in table.axes]
    grid = np.array(typed_rows(table), dtype=object) if isinstance(table, str) else _as_grid(table)
    # Two long columns are far more often pairs of observations.
    if grid.ndim != 2 or not grid.size or (read is None and grid.shape[1] == 2 and len(grid) > FEW):
        raise InputError(
            _(
                "Give two columns as x and y, or one joint table with rows of equal length. For a long table "
                "of two columns, choose {option}.",
                option="read='counts'",
            )
        )
    numbers = grid if grid.dtype.kind in "fiu" else as_fractions(grid, "x").astype(float)
    cells = weighed(cells_of(numbers.ravel(), "x"), read)
    shares = cells.shares.reshape(grid.shape)
    refuse_margins(shares, levels[0])
    x, y = (Outcomes(names[i], cells.read, shares.sum(axis=1 - i), levels[i], cells.total) for i in (0, 1))
    return Joint(x, y, cells, np.arange(grid.size))


def _as_grid(table: Any) -> np.ndarray:
    try:
        return np.asarray(table)
    except ValueError:
        return np.empty(0)


def _from_dict(table: Mapping[Any, Any]) -> tuple[Any, list[list[Any]]]:
    """From ``{(x, y): weight}`` or ``{x: {y: weight}}``."""
    if all(isinstance(row, Mapping) for row in table.values()):
        table = {(x, y): weight for x, row in table.items() for y, weight in row.items()}
    if not all(isinstance(key, tuple) and len(key) == 2 for key in table):
        return [], []
    rows, columns = (list(dict.fromkeys(key[i] for key in table)) for i in (0, 1))
    return [[table.get((x, y), 0) for y in columns] for x in rows], [rows, columns]
