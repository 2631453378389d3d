"""Finding the table among a file's rows: titles, the header, blank rows and ragged ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.tables.grid import Record
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.spelling import Cell, Kind, kind_of, narrow, tidy, to_number, unguard_formula
from chalkwork.language import Message, _

Place = Callable[[int], Message]
VALUES = ("number", "date")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    first_line: int  # of the first row of data
    keeps_gaps: bool  # in a single column, a blank line is how a spreadsheet saves a missing value
    place: Place

    def body(self, records: Iterable[Record]) -> Iterator[Record]:
        """The rows of data, each exactly as wide as the header."""
        width = len(self.names)
        gaps: list[int] = []
        for record in records:
            line, cells = record
            if line < self.first_line:
                continue
            if is_blank(cells):
                if self.keeps_gaps:
                    gaps.append(line)
                continue
            if gaps:
                yield from (Record(gap, [""] * width) for gap in gaps)
                gaps.clear()
            if len(cells) == width:
                yield record
            elif len(cells) > width and is_blank(cells[width:]):
                yield Record(line, cells[:width])
            else:
                raise InputError(
                    _(
                        "The table is {width} cells wide but {place} has {found}: correct or delete that "
                        "row, or give the right --separator or --decimal.",
                        width=width,
                        place=self.place(line),
                        found=len(cells),
                    )
                )


def is_blank(cells: Sequence[Cell]) -> bool:
    for cell in cells:  # noqa: SIM110 (twice as fast as all(), and it runs on every row)
        if not isinstance(cell, str) or tidy(cell):
            return False
    return True


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def find_layout(head: Sequence[Record], header: bool | None, place: Place) -> Layout:
    """Read the layout from a file's first records."""
    records = [record for record in head if not is_blank(record.cells)]
    if not records:
        raise EmptyTable(_("The file is empty: save the table in it again."))
    spans = [_span(record.cells) for record in records]
    check_shape(1, max(spans))
    top = _Top(records[:60], max(spans))
    start = top.after_titles(header)
    if header is None:
        header = top.is_header(start)
    if header is None:
        raise InputError(
            _(
                "The first row ({place}) could be column names or data: give --header or --no-header.",
                place=place(records[start].line),
            )
        )
    first, body = records[start], records[start + header :]
    if not body:
        raise EmptyTable(
            _("The file has column names but no rows: add the data, or give --no-header if they are data.")
        )
    width = min(len(first.cells), max(spans[start:]))
    names = [unguard_formula(tidy(cell_text(cell))) if header else "" for cell in first.cells[:width]]
    single = all(
        span == width and is_blank(record.cells[: width - 1])
        for span, record in zip(spans[start:], records[start:], strict=True)
    )
    double_spaced = len(body) > 2 and all(b.line - a.line > 1 for a, b in pairwise(records[start:]))
    keeps_gaps = single and not double_spaced
    return Layout(names, first.line + header if keeps_gaps else body[0].line, keeps_gaps, place)


def _span(cells: Sequence[Cell]) -> int:
    return next((end for end in range(len(cells), 0, -1) if not is_blank(cells[end - 1 : end])), 0)


class _Top:
    """The first rows that are not blank, and the kind of each cell."""

    def __init__(self, records: Sequence[Record], width: int) -> None:
        self.lines = [record.line for record in records]
        padded = [[*record.cells[:width], *[""] * (width - len(record.cells))] for record in records]
        self.texts = [[tidy(cell_text(cell)) for cell in row] for row in padded]
        self.kinds: list[list[Kind]] = [[kind_of(cell) for cell in row] for row in padded]
        self.filled = [[at for at, kind in enumerate(row) if kind != "empty"] for row in self.kinds]
        half = len(records) // 2
        self.used = sorted({at for row in self.filled[half:] for at in row})
        counts = {at: Counter(row[at] for row in self.kinds[half:]) for at in self.used}
        self.valued = [at for at, n in counts.items() if n["number"] + n["date"] >= max(1, n["word"])]

    def after_titles(self, header: bool | None) -> int:
        """How many rows to skip. A row that might be data is never one of them."""
        rows = range(len(self.lines) - 1)
        start = next((row for row in rows if not self._is_title(row)), 0)
        for row in rows[start + 1 :]:
            if not self._is_note(row - 1):
                break
            apart = self.lines[row] - self.lines[row - 1] > 1 or self._is_sentence(row - 1)
            if apart and self.valued and all(self.kinds[row][at] == "word" for at in self.used):
                return row
            if header is None and self._heads_labels(row):
                return row
        if start == 0 or (header is not False and self.is_header(start) is not False):
            return start
        # No header follows, so these rows may be a header with names missing, or sparse data.
        return next((row for row in range(start) if not self._is_lone_title(row)), start)

    def _heads_labels(self, row: int) -> bool:
        """Whether, after a blank line, this word never comes again in a single column of labels that do."""
        above, line, *below = self.lines[row - 1 : row + 2]
        if len(self.used) > 1 or line - above == 1 or below != [line + 1]:
            return False
        name, *labels = (texts[self.used[0]] for texts in self.texts[row:])
        return kind_of(name) == "word" and name not in labels and len(set(labels)) <= len(labels) / 2

    def _is_title(self, row: int) -> bool:
        filled = self.filled[row]
        if len(self.used) < 2 or filled == self.used[1:]:  # An index column often has no name.
            return False
        if len(filled) == 1 and self.kinds[row][filled[0]] == "word":
            return True
        if self.texts[row][filled[0]].startswith("#") and len(filled) < len(self.used):
            return True
        words = all(self.kinds[row][at] == "word" for at in filled)
        group_names = words and self.valued and len(filled) <= (len(self.used) + 1) // 2
        return bool(group_names or self._is_note(row)) and len(filled) < len(self.used)

    def _is_note(self, row: int) -> bool:
        """A title, or a pair such as "Exported:, 2024-05-01"."""
        first, *rest = self.filled[row]
        if self.kinds[row][first] != "word" or len(rest) > 1:
            return False
        like_data = any(at in self.valued and self.kinds[row][at] == "number" for at in rest)
        return not like_data or first in self.valued or self.texts[row][first].endswith((":", "："))

    def _is_sentence(self, row: int) -> bool:
        text = self.texts[row][self.filled[row][0]]
        long = text.count(" ") >= 2 or sum(letter >= "\u4e00" for letter in text) >= 6
        return text.startswith("#") or text.endswith((":", "：")) or (long and len(self.used) == 1)

    def _is_lone_title(self, row: int) -> bool:
        apart = self.lines[row + 1] - self.lines[row] > 1
        alone = len(self.filled[row]) == 1 and (apart or self.filled[row][0] in self.valued)
        return alone or self.texts[row][0].startswith("#")

    def is_header(self, row: int) -> bool | None:
        """Whether this row names the columns; None if it could be either."""
        kinds, texts, below = self.kinds[row], self.texts[row], self.texts[row + 1 :]
        words = [at for at in self.valued if kinds[at] == "word"]
        values = [at for at in self.valued if kinds[at] in VALUES]
        recurs = any(
            kinds[at] == "word" and texts[at] == other[at] and (other != texts or len(self.used) == 1)
            for at in self.used
            for other in below
        )
        if not values:
            gap = any(kinds[at] == "missing" and texts[at].lower() != "na" for at in self.valued)
            gap = gap or all(texts[at] in ("NA", "") for at in self.valued or self.used)
            return bool(words) or not (recurs or gap)
        # Numbers can be names too: years, or the 0, 1, 2 that pandas writes.
        names = [int(texts[at]) for at in values if texts[at].isdecimal() and len(texts[at]) < 9]
        rising = len(names) == len(values) and all(a < b for a, b in pairwise(names))
        if words:
            return True if rising and len(names) > 1 else None
        if not rising or len(names) < 2 or recurs or not below:
            return False
        data = [to_number(narrow(other[at]), ".") or 0.0 for other in below for at in values[1:]]
        if names[0] >= 1800 and names[-1] <= 2100 and not any(1800 <= value <= 2100 for value in data):
            return None
        counting = names == list(range(len(names)))
        return None if counting and not all(value.is_integer() for value in data) else False
