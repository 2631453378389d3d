"""Dates as people write them. The order of day and month is never guessed."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from chalkwork.errors import InputError
from chalkwork.io.tables.texts import Texts, changed, emptied, matching, numpy_of
from chalkwork.language import Message, _

NameCell = Callable[[int], Message]
_YEAR_LAST = r"^(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-]"
_NO_SUCH_MONTH = re.compile(r"\d{4}\D(1[3-9]|[2-9]\d|00).*", re.DOTALL)


def read_dates(
    texts: Texts, is_date: np.ndarray, filled: np.ndarray, order: str | None, cell: NameCell
) -> np.ndarray:
    """The moments that the narrowed ``texts`` name. One with a time zone is given in UTC."""
    texts = emptied(texts, ~is_date).fill_null("")
    if pc.any(pc.match_substring_regex(texts, _YEAR_LAST)).as_py():
        day_first = order == "dmy" if order else _is_day_first(texts, cell)
        month_and_day = r"\2-\1" if day_first else r"\1-\2"
        for century, year in ("", r"\d{4}"), ("20", r"[0-5]\d|6[0-8]"), ("19", r"\d\d"):
            texts = pc.replace_substring_regex(
                texts, f"{_YEAR_LAST}({year})", rf"{century}\3-{month_and_day}"
            )
    texts = changed(texts, pc.invert(pc.string_is_ascii(texts)), _without_chinese)
    stamps = _parsed(texts, "ISO8601")
    if (wordy := is_date & np.isnat(stamps)).any():
        wordy &= ~matching(texts, _NO_SUCH_MONTH)  # The lenient parser would swap it with its day.
        stamps[wordy] = _parsed(texts.filter(wordy), "mixed")
    if (stray := filled & np.isnat(stamps)).any():
        raise InputError(
            _(
                "The cell {cell} is not a date: correct it, empty it, or name the column in --text.",
                cell=cell(int(stray.argmax())),
            )
        )
    return stamps


def _without_chinese(text: str) -> str:
    return re.sub("[年月]", "-", re.sub(r"月(?!\d)|日", "", text))


def _parsed(texts: Texts, form: str) -> np.ndarray:
    stamps = pd.to_datetime(numpy_of(texts), format=form, errors="coerce", utc=True, cache=False)
    return np.array(stamps.tz_localize(None), "datetime64[us]")


def _is_day_first(texts: Texts, cell: NameCell) -> bool:
    found = pc.extract_regex(texts, _YEAR_LAST)
    rows, found = np.flatnonzero(numpy_of(found.is_valid())), found.drop_null()
    first, second = (found.field(name).cast("int8").to_numpy() for name in ("first", "second"))
    day_first = (first > 12) | numpy_of(pc.match_substring_regex(texts.take(rows), r"^\d+(\.|.\d+\.)"))
    if (telling := day_first | (second > 12)).any():
        return bool(day_first[telling.argmax()])
    if (unlike := first != second).any():
        raise InputError(
            _(
                "The date {cell} could start with the day or the month: give --dates dmy or --dates mdy.",
                cell=cell(int(rows[unlike.argmax()])),
            )
        )
    return True
