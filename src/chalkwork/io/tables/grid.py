"""What every file format is turned into before its cells are given a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from chalkwork.io.tables.spelling import Cell
from chalkwork.io.tables.texts import TEXT, Texts
from chalkwork.language import Message

HEAD_ROWS = 200
TAIL_ROWS = 3
Row = Sequence[Cell]
Record = tuple[int, Row]  # with its line in the file
# As numbers or dates where the format can read them itself; as text; or as the file holds it.
Form = Literal["values", "text", "untouched"]


class Cells(NamedTuple):
    """One column: the values that its format has read already, and the text at the other ``rows``."""

    values: np.ndarray | None = None
    texts: Texts = pa.array([], TEXT)
    rows: np.ndarray | None = None  # only beside values
    mark: str | None = None  # the decimal mark, if the values were read from text
    has_nulls: bool = False  # the format marks its own gaps, so a label such as "NA" is meant

    @property
    def n_rows(self) -> int:
        return len(self.texts if self.values is None else self.values)


@dataclass(frozen=True)
class Grid:
    names: list[str]  # "" where the file gives none
    fetch: Callable[[Mapping[int, Form]], dict[int, Cells]]
    place: Callable[[int], Message]  # where a row of the table is in the file; -1 is the last
    head: Sequence[Row] = ()
    tail: Callable[[], Sequence[Row]] = tuple  # known once a column has been fetched
    separator: str | None = None
    notes: dict[str, str] = field(default_factory=dict)

    def only(self, kept: Sequence[int]) -> "Grid":
        def fetch(forms: Mapping[int, Form]) -> dict[int, Cells]:
            found = self.fetch({kept[index]: form for index, form in forms.items()})
            return {index: found[kept[index]] for index in forms}

        def cut(rows: Sequence[Row]) -> list[Row]:
            return [[row[at] for at in kept] for row in rows]

        names = [self.names[at] for at in kept]
        return replace(self, names=names, fetch=fetch, head=cut(self.head), tail=lambda: cut(self.tail()))
