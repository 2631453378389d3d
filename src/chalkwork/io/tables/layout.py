"""Finding the table among a file's rows: titles, the header, blank rows and ragged ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from operator import itemgetter

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.tables.grid import Record
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.spelling import Cell, kind_of, narrow, tidy, to_number, unguard_formula
from chalkwork.language import Message, _

Place = Callable[[int], Message]
TOP_ROWS = 60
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
                yield from ((gap, [""] * width) for gap in gaps)
                gaps.clear()
            if len(cells) == width:
                yield record
            elif len(cells) > width and is_blank(cells[width:]):
                yield line, cells[:width]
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


def is_blank(cells: Iterable[Cell]) -> bool:
    for cell in cells:  # noqa: SIM110 (twice as fast as all(), and it runs on every row)
        if not isinstance(cell, str) or tidy(cell):
            return False
    return True


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def find_layout(head: Sequence[Record], header: bool | None, place: Place) -> Layout:
    """Read the layout from a file's first records."""
    spans = [_span(cells) for _line, cells in head]
    records, spans = (
        [record for record, span in zip(head, spans, strict=True) if span],
        list(filter(None, spans)),
    )
    if not records:
        raise EmptyTable(_("The file is empty: save the table in it again."))
    check_shape(1, max(spans))
    top = _Top(records[:TOP_ROWS], max(spans))
    start = top.after_titles(header)
    if header is None:
        header = top.is_header(start)
    if header is None:
        raise InputError(
            _(
                "The first row ({place}) could be column names or data: give --header or --no-header.",
                place=place(records[start][0]),
            )
        )
    (line, first), body = records[start], records[start + header :]
    if not body:
        raise EmptyTable(
            _("The file has column names but no rows: add the data, or give --no-header if they are data.")
        )
    width = min(len(first), max(spans[start:]))
    names = [unguard_formula(tidy(cell_text(cell))) if header else "" for cell in first[:width]]
    single = all(
        span == width and is_blank(cells[: width - 1])
        for span, (_line, cells) in zip(spans[start:], records[start:], strict=True)
    )
    double_spaced = len(body) > 2 and all(b[0] - a[0] > 1 for a, b in pairwise(records[start:]))
    keeps_gaps = single and not double_spaced
    return Layout(names, line + header if keeps_gaps else body[0][0], keeps_gaps, place)


def _span(cells: Sequence[Cell]) -> int:
    end = len(cells)
    while end and isinstance(last := cells[end - 1], str) and not tidy(last):
        end -= 1
    return end


def _is_mostly_values(cells: Sequence[Cell]) -> bool:
    """Whether there are numbers or dates, and no fewer than words."""
    values = words = 0
    for kind in map(kind_of, cells):
        values, words = values + (kind in VALUES), words + (kind == "word")
        if 2 * max(values, words) > len(cells):
            break
    return values >= max(1, words)


class _Top:
    """The first rows that are not blank. The later half show what the columns hold."""

    def __init__(self, records: Sequence[Record], width: int) -> None:
        self.lines = [line for line, _cells in records]
        rows = [cells if len(cells) == width else [*cells, *[""] * width][:width] for _line, cells in records]
        # Few rows need a look, so each is worked out on demand.
        self.texts = cache(lambda row: [tidy(cell_text(cell)) for cell in rows[row]])
        self.kinds = kinds = cache(lambda row: list(map(kind_of, rows[row])))
        self.filled = lambda row: [at for at, kind in enumerate(kinds(row)) if kind != "empty"]
        later = rows[len(rows) // 2 :]
        self.used = [at for at in range(width) if not is_blank(map(itemgetter(at), later))]
        self.is_valued = cache(lambda at: _is_mostly_values([cells[at] for cells in later]))

    @cached_property
    def valued(self) -> list[int]:
        return list(filter(self.is_valued, self.used))

    def after_titles(self, header: bool | None) -> int:
        """How many rows to skip. A row that might be data is never one of them."""
        rows = range(len(self.lines) - 1)
        start = next((row for row in rows if not self._is_title(row)), 0)
        for row in rows[start + 1 :]:
            if not self._is_note(row - 1):
                break
            apart = self.lines[row] - self.lines[row - 1] > 1 or self._is_sentence(row - 1)
            if apart and self.valued and all(self.kinds(row)[at] == "word" for at in self.used):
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
        name, *labels = (self.texts(at)[self.used[0]] for at in range(row, len(self.lines)))
        return kind_of(name) == "word" and name not in labels and len(set(labels)) <= len(labels) / 2

    def _is_title(self, row: int) -> bool:
        filled = self.filled(row)
        if len(self.used) < 2 or filled == self.used[1:]:  # An index column often has no name.
            return False
        if len(filled) == 1 and self.kinds(row)[filled[0]] == "word":
            return True
        if len(filled) >= len(self.used):
            return False
        if self.texts(row)[filled[0]].startswith("#"):
            return True
        words = all(self.kinds(row)[at] == "word" for at in filled)
        group_names = words and self.valued and len(filled) <= (len(self.used) + 1) // 2
        return bool(group_names or self._is_note(row))

    def _is_note(self, row: int) -> bool:
        """A title, or a pair such as "Exported:, 2024-05-01"."""
        first, *rest = self.filled(row)
        if self.kinds(row)[first] != "word" or len(rest) > 1:
            return False
        like_data = any(at in self.valued and self.kinds(row)[at] == "number" for at in rest)
        return not like_data or first in self.valued or self.texts(row)[first].endswith((":", "："))

    def _is_sentence(self, row: int) -> bool:
        text = self.texts(row)[self.filled(row)[0]]
        long = text.count(" ") >= 2 or sum(letter >= "\u4e00" for letter in text) >= 6
        return text.startswith("#") or text.endswith((":", "：")) or (long and len(self.used) == 1)

    def _is_lone_title(self, row: int) -> bool:
        apart = self.lines[row + 1] - self.lines[row] > 1
        alone = len(self.filled(row)) == 1 and (apart or self.filled(row)[0] in self.valued)
        return alone or self.texts(row)[0].startswith("#")

    def is_header(self, row: int) -> bool | None:
        """Whether this row names the columns; None if it could be either."""
        kinds, texts, below = self.kinds(row), self.texts(row), range(row + 1, len(self.lines))
        words = any(kinds[at] == "word" and self.is_valued(at) for at in self.used)
        values = [at for at in self.used if kinds[at] in VALUES and self.is_valued(at)]
        if words and not values:
            return True
        recurs = any(
            texts[at] == other[at] and (other != texts or len(self.used) == 1)
            for at in self.used
            if kinds[at] == "word"
            for other in map(self.texts, below)
        )
        if not values:
            gap = any(kinds[at] == "missing" and texts[at].lower() != "na" for at in self.valued)
            gap = gap or all(texts[at] in ("NA", "") for at in self.valued or self.used)
            return not (recurs or gap)
        # Numbers can be names too: years, or the 0, 1, 2 that pandas writes.
        names = [int(texts[at]) for at in values if texts[at].isdecimal() and len(texts[at]) < 9]
        rising = len(names) == len(values) and all(a < b for a, b in pairwise(names))
        if words:
            return True if rising and len(names) > 1 else None
        if not rising or len(names) < 2 or recurs or not below:
            return False
        data = [
            to_number(narrow(other[at]), ".") or 0.0 for other in map(self.texts, below) for at in values[1:]
        ]
        if names[0] >= 1800 and names[-1] <= 2100 and not any(1800 <= value <= 2100 for value in data):
            return None
        counting = names == list(range(len(names)))
        return None if counting and not all(value.is_integer() for value in data) else False
