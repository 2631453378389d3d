"""Giving a column's cells one meaning: numbers, dates, truth values or labels."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io import spelling
from chalkwork.io.grid import Cells, Hint
from chalkwork.io.layout import cell_text
from chalkwork.io.spelling import Cell, fold, kind_of, marks_shown, narrow, tidy, to_number
from chalkwork.language import Message, _

EXACT_INTEGERS = 2**53
# Beside these codes, NA is North America or Namibia.
NEIGHBOURS_OF_NA = frozenset({"EU", "EMEA", "APAC", "LATAM", "AF", "ZA"})
WITH_UNIT = re.compile(
    r"[-+]?([$€£¥￥] ?)?[-+]?\d[\d.,]*(%|‰| ?[$€£¥℃元]| ?°[CF]?| [^\W\d][\w/²³]{0,4}|[kcm]?[gm])?"
)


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
        return Hint("number", self.mark_for(numbers) if marked else None)


def written_numbers(cells: Sequence[Cell]) -> list[str]:
    return [narrow(tidy(cell)) for cell in cells if isinstance(cell, str) and kind_of(cell) == "number"]


class Column:
    """A column's distinct texts, each looked at once."""

    def __init__(self, name: str, cells: Cells, place: Callable[[int], Message]) -> None:
        self.name, self.cells, self.place = name, cells, place
        # pandas compares text only up to a NUL, so its own factorize could merge two labels.
        numbering: dict[str, int] = {}
        codes = [numbering.setdefault(text, len(numbering)) for text in cells.texts.tolist()]
        self.codes = np.array(codes, dtype=np.intp)
        self.texts = [tidy(text) for text in numbering]
        self.counts = np.bincount(self.codes, minlength=len(self.texts))

    def fault(self, message: Message, text: int) -> InputError:
        """The error for the first cell that holds this text."""
        where = self.place(self._row(text))
        cell = _(
            "“{text}” at {place}, column “{name}”", text=_short(self.texts[text]), place=where, name=self.name
        )
        return InputError(message._replace(slots={**message.slots, "cell": cell}))

    def _row(self, text: int) -> int:
        return int(self.cells.rows[np.argmax(self.codes == text)])

    def as_written(self) -> pd.Series:
        known = self.cells.values
        texts = [spelling.unguard_formula(text) or None for text in self.texts]
        if known is None:
            return _strings(np.array(texts, object)[self.codes])
        shown = [
            None if pd.isna(value) else cell_text(value) if isinstance(value, float) else str(value)
            for value in known.tolist()
        ]
        return _strings(self._merged(np.array(shown, object), np.array(texts, object)))

    def read(self, conventions: Conventions) -> np.ndarray | pd.Series:
        known = self.cells.values
        if known is not None and not self.texts:
            return _whole_if_possible(known)
        kinds = np.array([kind_of(text) for text in self.texts])
        number, date, word = (kinds == kind for kind in ("number", "date", "word"))
        read = 0 if known is None else int(pd.notna(known).sum())
        dated = known is not None and known.dtype.kind == "M"

        def outweigh(kind: np.ndarray, others: np.ndarray, more: int) -> bool:
            cells, distinct = self.counts[kind].sum() + more, kind.sum() + more
            return bool(cells and (cells >= self.counts[others].sum() or distinct > others.sum()))

        if dated or (outweigh(date, word | number, 0) and self.counts[date].sum() > read):
            from chalkwork.io.dates import read_dates

            if read and not dated:
                raise self.fault(
                    _("The date {cell} is among numbers: correct the column.", cell=None), int(date.argmax())
                )
            stamps = read_dates(self.texts, date | word | number, conventions.dates, self.fault)
            return self._merged(known if dated else None, stamps)
        if outweigh(number, word | date, read):
            self._refuse_strays(word | date)
            return self._numbers(number, conventions)
        if not (word | date).any():
            return np.full(len(self.codes) if known is None else len(known), np.nan)
        return self._labels(word)

    def _merged(self, known: np.ndarray | None, by_text: np.ndarray) -> np.ndarray:
        if known is None:
            return by_text[self.codes]
        merged = known.copy()
        merged[self.cells.rows] = by_text[self.codes]
        return merged

    def _refuse_strays(self, stray: np.ndarray) -> None:
        if not stray.any():
            return
        first = int(stray.argmax())
        if self._row(first) == 0:
            message = _(
                "The cell {cell} is not a number: delete the row if it holds units or more headings, "
                "correct the cell, or name the column in --text.",
                cell=None,
            )
        else:
            message = _(
                "The cell {cell} is not a number: correct it, empty it, or name the column in --text.",
                cell=None,
            )
        raise self.fault(message, first)

    def _numbers(self, number: np.ndarray, conventions: Conventions) -> np.ndarray | pd.Series:
        at = np.flatnonzero(number)
        texts = [narrow(self.texts[index]) for index in at]
        mark = self.cells.mark or conventions.mark_for(texts)
        if mark is None:
            raise self.fault(
                _(
                    "The number {cell} could have a decimal mark or a thousands separator: "
                    "give the file's decimal mark with --decimal . or --decimal ,",
                    cell=None,
                ),
                next(index for index, text in zip(at, texts, strict=True) if "," in text or "." in text),
            )
        found = [to_number(text, mark) for text in texts]
        if None in found:
            raise self.fault(
                _(
                    "The number {cell} does not fit the decimal mark “{mark}”: "
                    "correct it, or give the right --decimal.",
                    cell=None,
                    mark=mark,
                ),
                at[found.index(None)],
            )
        values = np.full(len(self.texts), np.nan)
        values[at] = found
        long = self.cells.values is None and (np.abs(values) >= EXACT_INTEGERS).any()
        if long and all(re.fullmatch(r"[+-]?\d{1,40}", text) for text in texts):
            # As floats, long identifiers would run into one another.
            if number.all() and all(abs(int(text)) < 2**63 for text in texts):
                return np.array([int(text) for text in texts], np.int64)[self.codes]
            return self.as_written().where(number[self.codes])
        return _whole_if_possible(self._merged(self.cells.values, values))

    def _labels(self, word: np.ndarray) -> np.ndarray | pd.Series:
        present = set(self.texts)
        gaps = set(spelling.MISSING_LABELS)
        if present & NEIGHBOURS_OF_NA:
            gaps.remove("NA")
        if "+" in present:
            gaps.remove("-")
        levels = [index for index, text in enumerate(self.texts) if text not in gaps]
        gap = np.ones(len(self.texts), bool)
        gap[levels] = False
        if self.cells.values is None and all(
            self.texts[index].lower() in ("true", "false") for index in levels
        ):
            truth = np.array([text.lower() == "true" for text in self.texts])
            return (np.where(gap, np.nan, truth.astype(object)) if gap.any() else truth)[self.codes]
        self._refuse_units(np.flatnonzero(word)[:1000])
        if len(levels) <= max(20, len(self.codes) // 2):  # Free text may differ as it likes.
            self._refuse_near_twins(levels)
        labels = self.as_written()
        labels.iloc[self.cells.rows[gap[self.codes]]] = np.nan
        return labels

    def _refuse_units(self, words: np.ndarray) -> None:
        matches = [WITH_UNIT.fullmatch(self.texts[index]) for index in words]
        units = {match.groups() if match else None for match in matches}
        # A few values such as "10 mg" and "20 mg", each repeated, are levels.
        few_levels = len(words) <= 5 and self.counts[words].min(initial=2) > 1
        if len(units) == 1 and units.isdisjoint({None, (None, None)}) and not few_levels:
            raise self.fault(
                _(
                    "The cell {cell} has a unit beside its number: "
                    "move the unit to the header, or name the column in --text.",
                    cell=None,
                ),
                words[0],
            )

    def _refuse_near_twins(self, levels: list[int]) -> None:
        usual: dict[str, str] = {}
        for index in sorted(levels, key=lambda index: -self.counts[index]):
            text = self.texts[index]
            other = usual.setdefault(fold(text).rstrip(".。") or text, text)
            if other != text:
                raise self.fault(
                    _(
                        "The label {cell} differs from “{other}” only in case, width or punctuation: "
                        "spell them alike, or name the column in --text to keep both.",
                        cell=None,
                        other=_short(other),
                    ),
                    index,
                )


def _short(text: str) -> str:
    line = text.replace("\n", " ")
    return line if len(line) <= 40 else line[:39] + "…"


def _strings(texts: np.ndarray) -> pd.Series:
    return pd.Series(texts, dtype=pd.StringDtype("python", na_value=np.nan))


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    def whole(part: np.ndarray) -> bool:
        return bool((part == np.rint(part)).all() and np.abs(part).max() < EXACT_INTEGERS)

    return (
        values.astype(np.int64) if values.dtype == float and whole(values[:100]) and whole(values) else values
    )
