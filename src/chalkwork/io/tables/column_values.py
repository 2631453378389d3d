"""Giving a column's cells one meaning: numbers, dates, truth values or labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.tables import spelling
from chalkwork.io.tables.conventions import Conventions
from chalkwork.io.tables.grid import Cells
from chalkwork.io.tables.layout import cell_text
from chalkwork.io.tables.spelling import fold, kind_of, narrow, tidy, to_number
from chalkwork.language import Message, _

if TYPE_CHECKING:
    from chalkwork.io.labels import Label

EXACT_INTEGERS = 2**53
# Beside these codes, NA is North America or Namibia.
NEIGHBOURS_OF_NA = frozenset({"EU", "EMEA", "APAC", "LATAM", "AF", "ZA"})
# Such as (0.4), 0.4- and <0.5: not numbers as they stand, but no reason to call a column text.
DRESSED = re.compile(r"[(<>≤≥~≈]?=? ?-?\d[\d.,]*[)*−-]?")
WITH_UNIT = re.compile(
    r"[-+]?([$€£¥￥] ?)?[-+]?\d[\d.,]*(%|‰| ?[$€£¥℃元]| ?°[CF]?| [^\W\d][\w/²³]{0,4}|[kcm]?[gm])?"
)


class Column:
    """A column's distinct texts, each looked at once."""

    def __init__(self, name: str, cells: Cells, place: Callable[[int], Message]) -> None:
        self.name, self.cells, self.place = name, cells, place
        # pandas compares text only up to a NUL, so its own factorize could merge two labels.
        numbering: dict[str, int] = defaultdict(count().__next__)
        self.codes = np.fromiter(map(numbering.__getitem__, cells.texts), np.intp, len(cells.texts))
        self.texts = [tidy(text) for text in numbering]
        self.counts = np.bincount(self.codes, minlength=len(self.texts))

    def cell(self, text: int) -> Message:
        """The first cell that holds this text, for an error to name."""
        shown, where = _short(self.texts[text]), self.place(self._row(text))
        return _("“{text}” ({place}, column “{name}”)", text=shown, place=where, name=self.name)

    def _row(self, text: int) -> int:
        return int(self.cells.rows[np.argmax(self.codes == text)])

    def as_written(self) -> pd.Series:
        known = self.cells.values
        texts = [spelling.unguard_formula(text) or None for text in self.texts]
        if known is None:
            return pd.Series(_strings(np.array(texts, object)).array.take(self.codes), copy=False)
        shown = [
            None if pd.isna(value) else cell_text(value) if isinstance(value, float) else str(value)
            for value in known.tolist()
        ]
        return _strings(self._merged(np.array(shown, object), np.array(texts, object)))

    def as_labels(self, conventions: Conventions) -> np.ndarray | pd.Series:
        """Numbers if nothing is lost by that, as it would be with 1.1 and 1.10; otherwise text."""
        with suppress(InputError):
            values = pd.Series(self.read(conventions))
            if values.dtype.kind in "if" and values.nunique() == self.as_written()[values.notna()].nunique():
                return values
        return self._labels(np.zeros(len(self.texts), bool))

    def as_symbols(self, alphabet: Sequence["Label"]) -> pd.Series:
        """Each cell as the symbol that it spells, or else the only one of its value. Strangers stay text."""
        by_text = {str(symbol): symbol for symbol in alphabet}
        by_value: dict[str | float, list[Label]] = {}
        for text, symbol in by_text.items():
            by_value.setdefault(_value(text), []).append(symbol)

        def match(text: str) -> "Label":
            if text in by_text:
                return by_text[text]
            if len(equal := by_value.get(_value(text), [])) == 1:
                return equal[0]
            among_numbers = not isinstance(alphabet[-1], str) and kind_of(text) == "missing"
            return np.nan if among_numbers or text in spelling.MISSING_LABELS else text

        written = self.as_written().fillna("").tolist()
        symbols = {text: match(text) for text in set(written)}
        return pd.Series([symbols[text] for text in written], dtype=object)

    def read(self, conventions: Conventions) -> np.ndarray | pd.Series:
        known = self.cells.values
        if known is not None and not self.texts:
            return _whole_if_possible(known)
        spread = self.texts[:: len(self.texts) // 1000 + 1]
        if known is None and all(kind_of(text) == "word" for text in spread):
            return self._labels(np.ones(len(self.texts), bool))  # Spares a look at each of a million names.
        kinds = np.array([kind_of(text) for text in self.texts])
        number, date, word = (kinds == kind for kind in ("number", "date", "word"))
        read = 0 if known is None else int(pd.notna(known).sum())
        dated = known is not None and known.dtype.kind == "M"

        def outweigh(kind: np.ndarray, others: np.ndarray, more: int) -> bool:
            cells, distinct = self.counts[kind].sum() + more, kind.sum() + more
            return bool(cells and (cells >= self.counts[others].sum() or distinct > others.sum()))

        if dated or (outweigh(date, word | number, 0) and self.counts[date].sum() > read):
            from chalkwork.io.tables.dates import read_dates

            if read and not dated:
                self._refuse_strays(date)
            stamps = read_dates(self.texts, date | word | number, conventions.dates, self.cell)
            return self._merged(known if dated else None, stamps)
        dressed = np.array(
            [
                kind == "word" and bool(DRESSED.fullmatch(text))
                for kind, text in zip(kinds.tolist(), self.texts, strict=True)
            ]
        )
        if (read or number.any() or dressed.sum() > 5) and outweigh(
            number | dressed, (word | date) & ~dressed, read
        ):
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
            raise InputError(
                _(
                    "The cell {cell} is not a number: delete the row if it holds units or more headings, "
                    "correct the cell, or name the column in --text.",
                    cell=self.cell(first),
                )
            )
        raise InputError(
            _(
                "The cell {cell} is not a number: correct it, empty it, or name the column in --text.",
                cell=self.cell(first),
            )
        )

    def _numbers(self, number: np.ndarray, conventions: Conventions) -> np.ndarray | pd.Series:
        at = np.flatnonzero(number)
        texts = [narrow(self.texts[index]) for index in at]
        mark = self.cells.mark or conventions.mark_for(texts)
        if mark is None:
            raise InputError(
                _(
                    "The number {cell} could have a decimal mark or a thousands separator: "
                    "give the file's decimal mark with --decimal . or --decimal ,",
                    cell=self.cell(at[["," in text or "." in text for text in texts].index(True)]),
                )
            )
        found = [to_number(text, mark) for text in texts]
        if None in found:
            raise InputError(
                _(
                    "The number {cell} does not fit the decimal mark “{mark}”: "
                    "correct it, or give the right --decimal.",
                    cell=self.cell(at[found.index(None)]),
                    mark=mark,
                )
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
        gaps = {""} if self.cells.has_nulls else set(spelling.MISSING_LABELS)
        if present & NEIGHBOURS_OF_NA:
            gaps.discard("NA")
        if "+" in present:
            gaps.discard("-")
        levels = [index for index, text in enumerate(self.texts) if text not in gaps]
        gap = np.ones(len(self.texts), bool)
        gap[levels] = False
        if self.cells.values is None and all(
            self.texts[index].lower() in ("true", "false") for index in levels
        ):
            truth = np.array([text.lower() == "true" for text in self.texts])
            return (np.where(gap, np.nan, truth.astype(object)) if gap.any() else truth)[self.codes]
        self._refuse_units(np.flatnonzero(word)[:1000])
        repeats = len(levels) <= max(20, len(self.codes) // 2)
        if repeats and not is_prose([self.texts[index] for index in levels], len(self.codes)):
            self._refuse_near_twins(levels)
        labels = self.as_written()
        if gap.any():
            labels.iloc[self.cells.rows[gap[self.codes]]] = np.nan
        return labels

    def _refuse_units(self, words: np.ndarray) -> None:
        matches = [WITH_UNIT.fullmatch(self.texts[index]) for index in words]
        units = {match.groups() if match else None for match in matches}
        # A few values such as "10 mg" and "20 mg", each repeated, are levels.
        few_levels = len(words) <= 5 and self.counts[words].min(initial=2) > 1
        if len(units) == 1 and units.isdisjoint({None, (None, None)}) and not few_levels:
            raise InputError(
                _(
                    "The cell {cell} has a unit beside its number: "
                    "move the unit to the header, or name the column in --text.",
                    cell=self.cell(words[0]),
                )
            )

    def _refuse_near_twins(self, levels: list[int]) -> None:
        usual: dict[str, str] = {}
        for index in sorted(levels, key=lambda index: -self.counts[index]):
            text = self.texts[index]
            other = usual.setdefault(fold(text).rstrip(".。") or text, text)
            if other != text:
                raise InputError(
                    _(
                        "The label {cell} differs from “{other}” only in case, width or punctuation: "
                        "spell them alike, or name the column in --text to keep both.",
                        cell=self.cell(index),
                        other=_short(other),
                    )
                )


def is_prose(distinct: Sequence[str], cells: int) -> bool:
    """Whether a column holds messages, which may differ as they like. Labels are short, or they repeat."""
    some = distinct[:: len(distinct) // 100 + 1]
    # A Chinese word has about two characters.
    words = sum(max(len(text.split()), sum(sign >= "\u3040" for sign in text) / 2) for text in some)
    return words > len(some) * (2 if len(distinct) > min(cells / 2, 1000) else 6)


def untouched(cells: Cells) -> pd.Series:
    """A column with no meaning given to its text. A gap does not turn its whole numbers into floats."""
    texts = [spelling.unguard_formula(text) or None for text in cells.texts.tolist()]
    if cells.values is None:
        return pd.Series(texts, dtype=object)
    if any(texts):
        mixed = np.array(
            [None if np.isnan(value) else cell_text(value) for value in cells.values.tolist()], object
        )
        mixed[cells.rows] = texts
        return pd.Series(mixed, dtype=object)
    values = pd.Series(cells.values)
    whole = (
        values.dtype == float
        and values.count()
        and _whole_if_possible(values.dropna().to_numpy()).dtype != float
    )
    return values.astype("Int64") if whole else values


def _value(text: str) -> str | float:
    """What two spellings of one number or truth value have in common."""
    if text.lower() in ("true", "false"):
        return text.lower()
    numbers = (to_number(narrow(text), mark) for mark in ".,")
    return next((number for number in numbers if number is not None and abs(number) < EXACT_INTEGERS), text)


def _short(text: str) -> str:
    line = text.replace("\n", " ")
    return line if len(line) <= 40 else line[:39] + "…"


def _strings(texts: np.ndarray) -> pd.Series:
    return pd.Series(texts, dtype=pd.StringDtype(na_value=np.nan))


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    def whole(part: np.ndarray) -> bool:
        return bool((part == np.rint(part)).all() and np.abs(part).max() < EXACT_INTEGERS)

    return (
        values.astype(np.int64) if values.dtype == float and whole(values[:100]) and whole(values) else values
    )
