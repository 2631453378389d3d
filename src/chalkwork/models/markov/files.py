"""A transition matrix in a CSV file or a workbook, with or without the states' names around it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from chalkwork.io.exact import spelled_fraction
from chalkwork.io.labels import Label, as_labels, in_order
from chalkwork.io.tables.reading import open_table
from chalkwork.io.tables.spelling import fold
from chalkwork.models.markov.typed import MOST_HAND_TYPED, not_square


def read_matrix(
    path: Path, encoding: str | None, separator: str | None, sheet: str | None
) -> tuple[np.ndarray, list[Label] | None]:
    """The cells, and the states' names. An empty cell is 0."""
    with open_table(path, encoding, separator, None, None, False, sheet) as table:
        cells = table.frame(None, True, table.names).to_numpy(object, na_value="")
    numbers, names = _unlabelled(np.vectorize(lambda cell: str(cell).strip(), otypes=[object])(cells))
    if len(numbers) > MOST_HAND_TYPED:  # So many decimals were computed, and are not meant exactly.
        with suppress(ValueError):
            return numbers.astype(float), names
    return numbers, names


def _unlabelled(cells: np.ndarray) -> tuple[np.ndarray, list[Label] | None]:
    numbers = np.vectorize(_number, otypes=[object])(cells)
    (height, width), top, side = cells.shape, cells[0], cells[:, 0]
    if height == width + 1 and all(top) and not _is_distribution(top):
        return numbers[1:], as_labels(top, "transition")
    if width == height + 1:
        return numbers[:, 1:], as_labels(side, "transition")
    if height != width:
        raise not_square()
    same_names = set(top[1:]) == set(side[1:]) and len(set(top[1:])) == width - 1 > 1
    has_corner = not top[0] or _any_word(top[:1])
    if not (has_corner and (same_names or _any_word(top[1:]))):
        return numbers, None
    names = as_labels(side[1:], "transition")
    spelt = {fold(name): name for name in side[1:]} | {name: name for name in side[1:]}
    places = {spelt.get(name) or spelt.get(fold(name), name): place for place, name in enumerate(top[1:], 1)}
    return numbers[1:, in_order(places, "transition", names, None)], names


def _number(cell: str) -> str:
    return cell.replace(",", ".") or "0"


def _any_word(cells: np.ndarray) -> bool:
    return any(spelled_fraction(_number(cell)) is None for cell in cells)


def _is_distribution(cells: np.ndarray) -> bool:
    """Such a first row is one row too many, and not the states' names, unless it is 0, 1."""
    values = [float(spelled_fraction(_number(cell)) or 0) for cell in cells]
    return abs(sum(values) - 1) < 0.02 and max(values) < 1
