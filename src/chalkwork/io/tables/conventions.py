"""Which decimal mark a file uses."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from chalkwork.io.tables.grid import Row
from chalkwork.io.tables.spelling import kind_of, mark_shown, narrow, tidy


@dataclass(frozen=True)
class Conventions:
    """What the caller said, and what the whole file shows, about how values are written."""

    decimal: str | None
    dates: str | None
    separator: str | None
    head: Sequence[Row]
    columns: Collection[int]  # those that may hold numbers
    tried: Mapping[int, str]  # the mark with which every cell of a column could be read

    def mark_for(self, shown: Mapping[str, int], used: Collection[str]) -> str | None:
        """The decimal mark of some numbers, or None if they can be read in two ways.

        ``shown`` counts those that cannot be read without each mark, and ``used`` are the marks in any.
        """
        if self.decimal:
            return self.decimal
        if any(shown.values()):
            return max(shown, key=shown.__getitem__)
        if "," not in used:
            if "." not in used or (self.separator != ";" and not self._shows_comma):
                return "."
            if self.separator == ",":
                return None
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    def confirms(self, index: int) -> bool:
        """Whether the mark that was tried is right, whatever lies below the column's first cells."""
        mark = self.tried[index]
        return self.mark_for({}, mark) == mark or (not self.decimal and mark in self._shown(index))

    @cached_property
    def marks(self) -> set[str]:
        return {mark for mark, is_shown in ((".", self._shows(".")), (",", self._shows_comma)) if is_shown}

    @cached_property
    def _shows_comma(self) -> bool:
        return self._shows(",")

    def _shows(self, mark: str) -> bool:
        return any(mark in self._shown(at) for at in self.columns if self.tried.get(at, mark) == mark)

    def _shown(self, index: int) -> set[str]:
        if mark := self.tried.get(index):
            texts = (text for row in self.head if mark in (text := str(row[index])))
            return {mark} if any(mark_shown(text.strip()) for text in texts) else set()
        counts = Counter([cell for row in self.head if isinstance(cell := row[index], str)])
        if not {".", ","} & set(narrow("".join(counts))):
            return set()
        kinds = {cell: kind_of(cell) for cell in counts}
        numbers, words = (
            sum(counts[cell] for cell in counts if kinds[cell] == kind) for kind in ("number", "word")
        )
        return (
            set(filter(None, (mark_shown(narrow(tidy(cell))) for cell in counts)))
            if numbers > words
            else set()
        )
