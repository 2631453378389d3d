"""A transition matrix in a CSV file or a workbook, with or without the states' names around it."""

import os

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.exact import spelled_fraction
from chalkwork.io.labels import Label, as_labels, in_order
from chalkwork.io.tables.reading import open_table
from chalkwork.language import _


def read_matrix(path: str | os.PathLike[str]) -> tuple[np.ndarray, list[Label] | None]:
    """The cells as they are written, and the names. An empty cell is 0."""
    with open_table(path, None, None, None, None, False, None) as table:
        cells = table.frame(None, True, table.names).fillna("").astype(str).map(str.strip).to_numpy()
    numbers = np.vectorize(lambda cell: cell.replace(",", ".") or "0", otypes=[object])(cells)
    is_word = np.vectorize(lambda cell: spelled_fraction(cell) is None)
    height, width = cells.shape
    if height == width + 1:
        return numbers[1:], as_labels(cells[0], "transition")
    if width == height + 1:
        return numbers[:, 1:], as_labels(cells[:, 0], "transition")
    if height != width:
        raise InputError(_("transition must be square, with a row and a column for each state."))
    is_corner = is_word(numbers[0, 0]) or (
        not cells[0, 0] and set(cells[0]) == set(cells[:, 0]) and len(set(cells[0])) == width > 2
    )
    if not is_corner or width == 1:
        return numbers, None
    names = as_labels(cells[1:, 0], "transition")
    across = in_order(
        {name: place for place, name in enumerate(cells[0]) if place}, "transition", names, None
    )
    return numbers[1:, across], names
