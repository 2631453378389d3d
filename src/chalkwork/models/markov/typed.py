"""A chain's matrix and start as people give them: text, lists, dicts by state, arrays or frames."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_numbers, as_probabilities
from chalkwork.io.exact import as_fractions, typed_rows
from chalkwork.io.labels import Label, as_labels, by_label, in_order, refuse_strangers
from chalkwork.language import _

MOST_STATES = 5000
MOST_EXACT_STATES = 128
MOST_HAND_TYPED = 12


class Moves(NamedTuple):
    """A transition matrix, of doubles or of fractions, and the names of its states."""

    table: np.ndarray
    states: list[Label]
    gives_fractions: bool = False  # Floats typed by hand are worked exactly, but answered in floats.

    @property
    def k(self) -> int:
        return len(self.states)

    @property
    def is_exact(self) -> bool:
        return self.table.dtype == object

    @property
    def doubles(self) -> np.ndarray:
        return self.table.astype(float, copy=False)

    @property
    def one(self) -> Fraction | float:
        return Fraction(1) if self.is_exact else 1.0

    def filled(self, shape: int | tuple[int, ...], value: int = 0) -> np.ndarray:
        return np.full(shape, value * self.one)

    def answer(self, array: np.ndarray) -> np.ndarray:
        """``array`` as a caller gets it."""
        array = array.view() if self.gives_fractions else array.astype(float, copy=False).view()
        array.setflags(write=False)
        return array

    def names(self, numbers: Sequence[int] | np.ndarray) -> list[Label]:
        return [self.states[number] for number in np.asarray(numbers).tolist()]

    def numbers(self, names: Any, name: str) -> list[int]:
        """The places of one state, or of several."""
        names = list(names) if np.iterable(names) and not isinstance(names, str) else [names]
        refuse_strangers(names, name, self.states)
        places = {state: place for place, state in enumerate(self.states)}
        return [places[state] for state in names]


def refuse_many(count: int) -> None:
    if count > MOST_STATES:
        raise LimitError(
            _(
                "The chain has {count} states, and the limit is {most}: merge some.",
                count=count,
                most=MOST_STATES,
            )
        )


def not_square() -> InputError:
    return InputError(_("transition must be square, with a row and a column for each state."))


def as_states(states: Any) -> list[Label] | None:
    if isinstance(states, set | frozenset) or not (states is None or np.iterable(states)):
        raise InputError(_("states must list the states' names, in the order of the rows."))
    return None if states is None else as_labels(states, "states")


def as_moves(transition: Any, states: Any) -> Moves:
    names = as_states(states)
    refuse_many(max(getattr(transition, "shape", None) or [0]))
    by_hand = isinstance(transition, list | tuple | Mapping)
    if hasattr(transition, "toarray"):
        transition = transition.toarray()
    elif hasattr(transition, "columns"):
        transition, names = _frame_rows(transition, names)
    elif isinstance(transition, str):
        transition = typed_rows(transition)
    if isinstance(transition, Mapping):
        names = names or as_labels(transition, "transition")
        refuse_many(len(names))
        rows = in_order(transition, "transition", names, None)
        transition = [in_order(row, "transition", names) for row in rows]
    cells = _cells(transition)
    if cells.ndim != 2 or cells.shape[0] != cells.shape[1] or not cells.size:
        raise not_square()
    if names is not None and len(names) != len(cells):
        raise InputError(
            _("{name} needs an entry for each of the {count} states.", name="states", count=len(cells))
        )
    refuse_many(len(cells))
    table, exact = _probabilities(cells, "transition", by_hand and len(cells) <= MOST_HAND_TYPED)
    return Moves(table, names or list(range(len(table))), exact)


def _frame_rows(frame: Any, names: list[Label] | None) -> tuple[np.ndarray, list[Label] | None]:
    """Rows and columns are matched by their labels, wherever they have any."""
    plain = list(range(len(frame)))
    rows, columns = list(getattr(frame, "index", plain)), list(frame.columns)
    cells = frame.to_numpy()
    if rows == plain and len(columns) == len(rows) + 1:  # As a file is read, with the names in a column.
        rows, columns, cells = as_labels(cells[:, 0], "transition"), columns[1:], cells[:, 1:]
        spelt = {str(name): name for name in rows}
        columns = [spelt.get(name, name) for name in columns]
    if rows == plain == columns or len(rows) != len(columns):
        return cells, names
    if set(rows) != set(columns):
        rows, columns = columns if rows == plain else rows, rows if columns == plain else columns
    own = as_labels(rows, "transition")
    down, across = (
        in_order(dict(zip(labels, plain, strict=True)), "transition", names or own, None)
        for labels in (own, columns)
    )
    return cells[np.ix_(down, across)], names or own


def _cells(value: Any) -> np.ndarray:
    with suppress(ValueError):
        return np.asarray(value, dtype=None if isinstance(value, np.ndarray) else object)
    return np.empty(0)


def _probabilities(cells: np.ndarray, name: str, by_hand: bool) -> tuple[np.ndarray, bool]:
    """Checked rows, as fractions where that is what was meant, and whether the answers should be too."""
    kinds = set(map(type, cells.flat)) if cells.dtype == object else {cells.dtype.type}
    is_plain = all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds)
    is_float = is_plain and any(issubclass(kind, float | np.floating) for kind in kinds)
    if is_plain and (len(cells) > MOST_EXACT_STATES or (is_float and not by_hand)):
        return _checked(cells.astype(float, copy=False), name), False
    fractions = as_fractions(cells.astype(int) if cells.dtype == bool else cells, name)
    doubles, totals = _checked(as_numbers(fractions, name), name), fractions.sum(axis=-1, keepdims=True)
    if len(cells) > MOST_EXACT_STATES or (
        is_float and any(10**6 % cell.denominator for cell in fractions.flat)
    ):
        return doubles, False
    return fractions / totals, not is_float


def _checked(doubles: np.ndarray, name: str) -> np.ndarray:
    try:
        return as_probabilities(doubles, name, doubles.ndim)
    except InputError:
        if doubles.ndim < 2 or not (doubles.min() >= 0 and np.abs(doubles.sum(axis=0) - 1).max() < 1e-5):
            raise
    raise InputError(
        _(
            "The columns of transition add up to 1, but its rows must: transpose it, so that a row is the "
            "state left."
        )
    )


def as_start(start: Any, moves: Moves) -> np.ndarray:
    """One state, or a probability for each."""
    if (
        isinstance(start, str)
        and start not in moves.states
        and len(rows := typed_rows(start)) == 1 < len(rows[0])
    ):
        start = rows[0]
    if isinstance(start, str) or not np.iterable(start):
        chances = moves.filled(moves.k)
        chances[moves.numbers(start, "start")] += 1
        return chances
    cells = _cells(in_order(by_label(start), "start", moves.states))
    if cells.ndim != 1:
        raise InputError(_("{name} must be {shape}.", name="start", shape=_("a list of numbers")))
    chances = _probabilities(cells, "start", moves.is_exact)[0]
    return chances if moves.is_exact else chances.astype(float)
