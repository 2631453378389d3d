"""Giving a column's cells one meaning: numbers, dates, truth values or labels."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalkwork.errors import InputError
from chalkwork.io.tables import spelling
from chalkwork.io.tables.conventions import Conventions
from chalkwork.io.tables.dates import read_dates
from chalkwork.io.tables.grid import Cells
from chalkwork.io.tables.layout import cell_text
from chalkwork.io.tables.spelling import DATE, EXACT_INTEGERS, NUMBER, fold, kind_of, narrow, to_number
from chalkwork.io.tables.texts import (
    TEXT,
    Texts,
    emptied,
    for_pandas,
    matching,
    narrowed,
    numpy_of,
    tidied,
    unguarded,
)
from chalkwork.language import Message, _

if TYPE_CHECKING:
    from chalkwork.io.labels import Label

# Beside these codes, NA is North America or Namibia.
NEIGHBOURS_OF_NA = frozenset({"EU", "EMEA", "APAC", "LATAM", "AF", "ZA"})
# Such as (0.4), 0.4- and <0.5: not numbers as they stand, but no reason to call a column text.
DRESSED = re.compile(r"[(<>≤≥~≈]?=? ?-?[0-9０-９][0-9０-９.,]*[)*−-]?")
WITH_UNIT = re.compile(
    r"[-+]?([$€£¥￥] ?)?[-+]?\d[\d.,]*(%|‰| ?[$€£¥℃元]| ?°[CF]?| [^\W\d][\w/²³]{0,4}|[kcm]?[gm])?"
)
WHOLE = re.compile(r"[+-]?\d{1,40}")
_SPECIAL = pa.array(sorted(spelling.MISSING_LABELS | NEIGHBOURS_OF_NA | {"+"}), TEXT)
_NO_VALUE = pa.array(sorted(spelling.MISSING_VALUES), TEXT)


class Column:
    """A column's distinct texts, each looked at once."""

    def __init__(self, name: str, cells: Cells, place: Callable[[int], Message]) -> None:
        self.name, self.cells, self.place = name, cells, place

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        encoded = self.cells.texts.dictionary_encode()
        return encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded

    @cached_property
    def texts(self) -> pa.Array:
        return tidied(self._encoded.dictionary)

    @cached_property
    def codes(self) -> np.ndarray:
        return self._encoded.indices.to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cell(self, text: int) -> Message:
        """The first cell that holds this text, for an error to name."""
        shown, where = _short(self.texts[text].as_py()), self.place(self._row(text))
        return _("“{text}” ({place}, column “{name}”)", text=shown, place=where, name=self.name)

    def _row(self, text: int) -> int:
        first = int(np.argmax(self.codes == text))
        return first if self.cells.rows is None else int(self.cells.rows[first])

    def as_written(self, gaps: np.ndarray | None = None) -> Any:
        """``gaps`` marks the texts that are missing values, if not only the empty one."""
        texts = emptied(unguarded(self.texts), _is_empty(self.texts) if gaps is None else gaps)
        is_same = texts.equals(self._encoded.dictionary)
        return _among_values(self.cells, self.cells.texts if is_same else texts.take(self._encoded.indices))

    def as_labels(self, conventions: Conventions) -> Any:
        """Numbers if nothing is lost by that, as it would be with 1.1 and 1.10; otherwise text."""
        with suppress(InputError):
            values = pd.Series(self.read(conventions))
            if values.dtype.kind in "if" and values.nunique() == len(
                self.as_written()[values.notna()].unique()
            ):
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

        codes, written = pd.factorize(self.as_written().fillna(""))
        return pd.Series(np.array([match(text) for text in written], object)[codes], dtype=object)

    def read(self, conventions: Conventions) -> Any:
        known = self.cells.values
        if known is not None and not len(self.cells.texts):
            return _whole_if_possible(known)
        spread = self.texts[:: len(self.texts) // 1000 + 1] if len(self.texts) >= 1000 else self.texts
        if known is None and all(kind_of(text) == "word" for text in spread.to_pylist()):
            return self._labels(np.ones(len(self.texts), bool))  # Spares a look at each of a million names.
        texts = narrowed(self.texts)
        fits = {mark: matching(texts, pattern) for mark, pattern in NUMBER.items()}
        number, date = fits["."] | fits[","], matching(texts, DATE)
        word = ~(number | date | numpy_of(pc.is_in(pc.ascii_lower(texts), _NO_VALUE)))
        read = 0 if known is None else int(pd.notna(known).sum())
        dated = known is not None and known.dtype.kind == "M"

        def outweigh(kind: np.ndarray, others: np.ndarray, more: int) -> bool:
            cells, distinct = self.counts[kind].sum() + more, kind.sum() + more
            return bool(cells and (cells >= self.counts[others].sum() or distinct > others.sum()))

        if dated or (outweigh(date, word | number, 0) and self.counts[date].sum() > read):
            if read and not dated:
                self._refuse_strays(date)
            stamps = read_dates(texts, date, date | word | number, conventions.dates, self.cell)
            return self._merged(known if dated else None, stamps)
        dressed = word & matching(self.texts, DRESSED) if word.any() else word
        if (read or number.any() or dressed.sum() > 5) and outweigh(
            number | dressed, (word | date) & ~dressed, read
        ):
            self._refuse_strays(word | date)
            return self._numbers(texts, fits, conventions)
        if not (word | date).any():
            return np.full(self.cells.n_rows, np.nan)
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

    def _numbers(self, texts: Texts, fits: dict[str, np.ndarray], conventions: Conventions) -> Any:
        """``fits`` marks the texts that are numbers with each decimal mark."""
        number, showing = fits["."] | fits[","], fits["."] != fits[","]
        has = {mark: number & numpy_of(pc.match_substring(texts, mark)) for mark in fits}
        earliest = sorted(fits, key=lambda mark: (fits[mark] & showing).argmax())  # It wins a tie.
        shown = {mark: int((fits[mark] & showing).sum()) for mark in earliest}
        mark = conventions.mark_for(shown, [mark for mark in fits if has[mark].any()])
        if mark is None:
            raise InputError(
                _(
                    "The number {cell} could have a decimal mark or a thousands separator: "
                    "give the file's decimal mark with --decimal . or --decimal ,",
                    cell=self.cell(int((has["."] | has[","]).argmax())),
                )
            )
        if (unfit := number & ~fits[mark]).any():
            raise InputError(
                _(
                    "The number {cell} does not fit the decimal mark “{mark}”: "
                    "correct it, or give the right --decimal.",
                    cell=self.cell(int(unfit.argmax())),
                    mark=mark,
                )
            )
        plain = emptied(texts, ~number)
        for sign, meaning in spelling.SIGNS[mark].items():
            plain = pc.replace_substring(plain, sign, meaning)
        values = numpy_of(plain.cast(pa.float64()))
        long = self.cells.values is None and (np.abs(values) >= EXACT_INTEGERS).any()
        if long and matching(texts, WHOLE)[number].all():
            # As floats, long identifiers would run into one another.
            with suppress(pa.ArrowInvalid):
                if number.all():
                    return pc.ascii_ltrim(texts, "+").cast(pa.int64()).to_numpy()[self.codes]
            return self.as_written(~number)
        return _whole_if_possible(self._merged(self.cells.values, values))

    def _labels(self, word: np.ndarray) -> Any:
        special = np.flatnonzero(numpy_of(pc.is_in(self.texts, _SPECIAL)))
        present = [self.texts[index].as_py() for index in special]
        gaps = {""} if self.cells.has_nulls else set(spelling.MISSING_LABELS)
        if NEIGHBOURS_OF_NA.intersection(present):
            gaps.discard("NA")
        if "+" in present:
            gaps.discard("-")
        gap = np.zeros(len(self.texts), bool)
        gap[special] = [text in gaps for text in present]
        levels = np.flatnonzero(~gap)
        if self.cells.values is None and all(
            self.texts[at].as_py().lower() in ("true", "false") for at in levels
        ):
            truth = np.array([text.lower() == "true" for text in self.texts.to_pylist()])
            return (np.where(gap, np.nan, truth.astype(object)) if gap.any() else truth)[self.codes]
        self._refuse_units(np.flatnonzero(word)[:1000])
        if len(levels) <= max(20, len(self.cells.texts) // 2):
            labels = [text for text in self.texts.to_pylist() if text not in gaps]
            if not is_prose(labels, len(self.cells.texts)):
                self._refuse_near_twins(levels, labels)
        return self.as_written(gap)

    def _refuse_units(self, words: np.ndarray) -> None:
        units = set()
        for index in words:
            if not (match := WITH_UNIT.fullmatch(self.texts[index].as_py())):
                return
            units.add(match.groups())
        # A few values such as "10 mg" and "20 mg", each repeated, are levels.
        few_levels = len(words) <= 5 and self.counts[words].min(initial=2) > 1
        if len(units) == 1 and (None, None) not in units and not few_levels:
            raise InputError(
                _(
                    "The cell {cell} has a unit beside its number: "
                    "move the unit to the header, or name the column in --text.",
                    cell=self.cell(words[0]),
                )
            )

    def _refuse_near_twins(self, levels: np.ndarray, labels: list[str]) -> None:
        keys = [fold(text).rstrip(".。") or text for text in labels]
        if len(set(keys)) == len(keys):
            return
        usual: dict[str, str] = {}
        for at in np.argsort(-self.counts[levels], kind="stable"):
            index, text = levels[at], labels[at]
            other = usual.setdefault(keys[at], text)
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


def needs_text(cells: Cells, is_mark_right: Callable[[], bool]) -> bool:
    """Whether values that Arrow read from text could mean something else, or have lost digits."""
    values = cells.values
    assert values is not None
    if values.dtype.kind == "M":
        return bool(((values < np.datetime64("1000")) | (values >= np.datetime64("3000"))).any())
    if values.dtype.kind == "i":
        return False
    return not is_mark_right() or (
        _may_be_whole(values) and bool(np.count_nonzero(np.abs(values) >= EXACT_INTEGERS))
    )


def untouched(cells: Cells) -> Any:
    """A column with no meaning given to its text. A gap does not turn its whole numbers into floats."""
    empty = _is_empty(cells.texts)
    if cells.values is None or not empty.all():
        return _among_values(cells, emptied(unguarded(cells.texts), empty))
    values = pd.Series(cells.values, copy=False)
    whole = (
        values.dtype == float
        and values.count()
        and _whole_if_possible(values.dropna().to_numpy()).dtype != float
    )
    return values.astype("Int64") if whole else values


def _among_values(cells: Cells, texts: Texts) -> Any:
    """The whole column as text, with ``texts`` in place of its own."""
    if cells.values is not None:
        shown = np.array(
            [None if np.isnan(value) else cell_text(value) for value in cells.values.tolist()], object
        )
        if len(texts):
            shown[cells.rows] = numpy_of(texts)
        texts = pa.array(shown, TEXT)
    return for_pandas(texts)


def _is_empty(texts: Texts) -> np.ndarray:
    return numpy_of(pc.binary_length(texts)) == 0


def _value(text: str) -> str | float:
    """What two spellings of one number or truth value have in common."""
    if text.lower() in ("true", "false"):
        return text.lower()
    numbers = (to_number(narrow(text), mark) for mark in ".,")
    return next((number for number in numbers if number is not None and abs(number) < EXACT_INTEGERS), text)


def _short(text: str) -> str:
    line = text.replace("\n", " ")
    return line if len(line) <= 40 else line[:39] + "…"


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    if values.dtype != float or not _may_be_whole(values) or not np.abs(values).max() < EXACT_INTEGERS:
        return values
    return values if np.count_nonzero((whole := values.astype(np.int64)) != values) else whole


def _may_be_whole(values: np.ndarray) -> bool:
    for value in values[:20].tolist():  # noqa: SIM110 (it runs on every column)
        if value % 1 > 0:
            return False
    return True
