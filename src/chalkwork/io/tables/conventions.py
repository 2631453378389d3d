"""Which decimal mark a file uses, and what its columns seem to hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from chalkwork.io.tables.grid import Hint
from chalkwork.io.tables.spelling import Cell, Kind, is_plain, kind_of, marks_shown, narrow, tidy

_LONG = re.compile(r"[+-]?\d{16,}")


class Sample(NamedTuple):
    """What a column's first cells hold."""

    kinds: Counter[Kind]
    numbers: list[str]  # those that are written as text

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Sample":
        kinds = list(map(kind_of, cells))
        numbers = [
            cell if is_plain(cell) else narrow(tidy(cell))
            for cell, kind in zip(cells, kinds, strict=True)
            if kind == "number" and isinstance(cell, str)
        ]
        return cls(Counter(kinds), numbers)


@dataclass(frozen=True)
class Conventions:
    """What the caller said, and what the whole file shows, about how values are written."""

    decimal: str | None
    dates: str | None
    separator: str | None
    marks: set[str]

    def mark_for(self, numbers: Sequence[str]) -> str | None:
        """The decimal mark of these numbers, or None if they can be read in two ways."""
        if self.decimal:
            return self.decimal
        if shown := marks_shown(numbers):
            votes = (
                Counter(mark for text in numbers for mark in marks_shown([text])) if len(shown) > 1 else None
            )
            return votes.most_common(1)[0][0] if votes else shown.pop()
        if not any("," in text for text in numbers):
            if not any("." in text for text in numbers) or (self.separator != ";" and "," not in self.marks):
                return "."
            if self.separator == ",":
                return None
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    def hint(self, sample: Sample) -> Hint:
        kinds, numbers = sample
        if kinds["date"] > kinds["word"] + kinds["number"]:
            return Hint("date")
        if len(numbers) <= kinds["word"] or any(map(_LONG.fullmatch, numbers)):
            return Hint("unknown")
        marked = self.decimal or any("." in text or "," in text for text in numbers)
        return Hint(
            "number", self.mark_for(numbers) if marked else None, kinds["empty"] + kinds["missing"] > 0
        )
