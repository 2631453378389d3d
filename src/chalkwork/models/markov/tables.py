"""A chain's matrices as tables, and the sums that its equations are made of."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.io.labels import Label
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS, heaviest, part_shown
from chalkwork.working.expressions import Expression, Number, abridged
from chalkwork.working.steps import Block, Table

if TYPE_CHECKING:
    from chalkwork.models.markov.questions import Analysis

MOST_WORKED = 8  # states that get an equation each
MOST_TERMS = 6
_WIDEST = 8


def class_name(names: Sequence[Label]) -> Message:
    return _("{names}", names=[*names[:4], *["…"] * (len(names) > 4)])


def ending_names(chain: "Analysis") -> list[Message]:
    return [_("ends in {names}", names=class_name(chain.moves.names(own.members))) for own in chain.closed]


def _with_decimal(value: Any) -> Any:
    number = Number(value)
    return [number, "≈", float(value)] if number.is_fraction else number


def by_state(
    states: Sequence[Label], headings: Sequence[Any], columns: np.ndarray, *, is_matrix: bool = False
) -> list[Block | None]:
    """A row for each state."""
    cell = _with_decimal if len(headings) <= 3 and not is_matrix else Number
    rows = [[name, *map(cell, row[:_WIDEST])] for name, row in zip(states[:MOST_ROWS], columns, strict=False)]
    narrowed = _("The table shows {shown} of its {whole} columns.", shown=_WIDEST, whole=len(headings))
    return [
        Table([_("state"), *headings[:_WIDEST]], rows),
        part_shown(len(rows), len(states)),
        narrowed if len(headings) > _WIDEST else None,
    ]


def moves_table(states: Sequence[Label], matrix: np.ndarray) -> list[Block | None]:
    """The whole matrix if it fits on a page, or else the three largest entries of each row."""
    if len(states) <= _WIDEST:
        return by_state(states, [_("to {name}", name=name) for name in states], matrix, is_matrix=True)
    rows = []
    for name, row in zip(states[:MOST_ROWS], matrix, strict=False):
        largest = heaviest(row.astype(float), 3)
        pairs = [(str(states[j]), Number(row[j])) if row[j] else ("", "") for j in largest]
        rows.append([name, *(cell for pair in pairs for cell in pair)])
    header = [_("state"), _("most often to"), "", _("then to"), "", _("then to"), ""]
    return [Table(header, rows), part_shown(len(rows), len(states))]


def products(left: Iterable[Any], right: Iterable[Any], first: Sequence[Any] = ()) -> Expression:
    """``first + Σ left · right``, without the terms that are 0."""
    terms = [Number(a) * Number(b) for a, b in zip(left, right, strict=True) if a and b]
    return abridged([*first, *terms] or [0], MOST_TERMS)


def long_sums(terms: int) -> Message | None:
    return _("In a long sum, the last term stands for all the rest.") if terms > MOST_TERMS else None


def states_worked(shown: int, whole: int) -> Message | None:
    return (
        _("These are the first {shown} of {whole} such equations.", shown=shown, whole=whole)
        if shown < whole
        else None
    )
