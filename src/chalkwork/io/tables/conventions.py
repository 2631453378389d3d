"""Which decimal mark a file uses, and what its columns seem to hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from chalkwork.io.tables.grid import Hint
from chalkwork.io.tables.spelling import Cell, kind_of, marks_shown, narrow, tidy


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

    def hint(self, sample: Sequence[Cell]) -> Hint:
        kinds = Counter(map(kind_of, sample))
        numbers = written_numbers(sample)
        if kinds["date"] > kinds["word"] + kinds["number"]:
            return Hint("date")
        if len(numbers) <= kinds["word"] or any(re.fullmatch(r"[+-]?\d{16,}", text) for text in numbers):
            return Hint("unknown")
        marked = self.decimal or any("." in text or "," in text for text in numbers)
        return Hint(
            "number", self.mark_for(numbers) if marked else None, kinds["empty"] + kinds["missing"] > 0
        )


def written_numbers(cells: Sequence[Cell]) -> list[str]:
    return [narrow(tidy(cell)) for cell in cells if isinstance(cell, str) and kind_of(cell) == "number"]
