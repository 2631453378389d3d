"""What every file format is turned into before its cells are given a meaning."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from chalkwork.io.tables.spelling import Cell, is_plain
from chalkwork.language import Message

_WHOLE = re.compile(r"-?\d{1,15}", re.ASCII)


class Record(NamedTuple):
    line: int
    cells: Sequence[Cell]


class Cells(NamedTuple):
    """One column: the values that its format has read already, and the text at the other rows."""

    values: np.ndarray | None
    rows: np.ndarray
    texts: np.ndarray
    mark: str | None = None  # the decimal mark that ``values`` were read with
    has_nulls: bool = False  # the format marks its own gaps, so a label such as "NA" is meant

    @classmethod
    def of(cls, cells: Any, hint: "Hint | None" = None) -> "Cells":
        column = np.asarray(cells, dtype=object)
        if float not in set(map(type, cells)):
            if hint and hint.kind == "number":
                is_read = is_plain if hint.mark == "." else _WHOLE.fullmatch
                if all(map(is_read, filter(None, cells))):
                    return cls.typed(np.array([float(cell or "nan") for cell in cells]))
            return cls(None, np.arange(len(column)), column)
        rows = np.flatnonzero([type(cell) is str for cell in cells])
        texts = column[rows]
        column[rows] = np.nan
        return cls(column.astype(float), rows, texts)

    @classmethod
    def typed(cls, values: np.ndarray) -> "Cells":
        return cls(values, np.empty(0, int), np.empty(0, object))


class Hint(NamedTuple):
    """What a column's first rows hold, so that a format can read the plain cells in bulk."""

    kind: str
    mark: str | None = None
    has_gaps: bool = False


@dataclass(frozen=True)
class Grid:
    names: list[str]  # "" where the file gives none
    fetch: Callable[[Mapping[int, Hint]], dict[int, Cells]]
    place: Callable[[int], Message]  # where a row of the table is in the file; -1 is the last
    head: Sequence[Sequence[Cell]] = ()
    tail: Sequence[Sequence[Cell]] = ()
    separator: str | None = None
    notes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def in_memory(
        cls,
        names: list[str],
        records: list[Record],
        place: Callable[[int], Message],
        separator: str | None = None,
    ) -> "Grid":
        rows = [record.cells for record in records]
        return cls(
            names,
            lambda hints: {at: Cells.of([row[at] for row in rows], hint) for at, hint in hints.items()},
            lambda row: place(records[row].line),
            head=rows[:HEAD_ROWS],
            tail=rows[-TAIL_ROWS:],
            separator=separator,
        )

    def only(self, kept: Sequence[int]) -> "Grid":
        def fetch(hints: Mapping[int, Hint]) -> dict[int, Cells]:
            found = self.fetch({kept[index]: hint for index, hint in hints.items()})
            return {index: found[kept[index]] for index in hints}

        head, tail = ([[row[at] for at in kept] for row in rows] for rows in (self.head, self.tail))
        return replace(self, names=[self.names[at] for at in kept], fetch=fetch, head=head, tail=tail)


HEAD_ROWS = 200
TAIL_ROWS = 3
