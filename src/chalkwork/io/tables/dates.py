"""Dates as people write them. The order of day and month is never guessed."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.tables.spelling import DATE, YEAR_LAST, narrow
from chalkwork.language import Message, _

NameCell = Callable[[int], Message]


def read_dates(texts: list[str], filled: np.ndarray, order: str | None, cell: NameCell) -> np.ndarray:
    """The moments that ``texts`` name. One with a time zone is given in UTC."""
    spelled = [narrow(text) if used else "" for text, used in zip(texts, filled, strict=True)]
    spelled = [text if DATE.fullmatch(text) else "" for text in spelled]
    year_last = {index: match for index, text in enumerate(spelled) if (match := YEAR_LAST.match(text))}
    day_first = order == "dmy" if order or not year_last else _is_day_first(year_last, cell)
    for index, match in year_last.items():
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        year = match[3] if len(match[3]) == 4 else ("20" if match[3] < "69" else "19") + match[3]
        spelled[index] = f"{year}-{month:0>2}-{day:0>2}{spelled[index][match.end() :]}"
    plain = pd.Series(
        [
            re.sub("月(?!\\d)|日", "", text).replace("年", "-").replace("月", "-")
            if not text.isascii()
            else text
            for text in spelled
        ],
        dtype=object,
    )
    stamps = _parsed(plain, "ISO8601")
    # The lenient parser would swap an impossible month with its day.
    wordy = np.isnat(stamps) & ~plain.str.match(r"$|\d{4}\D(1[3-9]|[2-9]\d|00)").to_numpy(bool)
    if wordy.any():
        stamps[wordy] = _parsed(plain[wordy], "mixed")
    if (stray := filled & np.isnat(stamps)).any():
        raise InputError(
            _(
                "The cell {cell} is not a date: correct it, empty it, or name the column in --text.",
                cell=cell(int(stray.argmax())),
            )
        )
    return stamps


def _parsed(texts: pd.Series, form: str) -> np.ndarray:
    stamps = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return np.array(stamps.dt.tz_localize(None), "datetime64[us]")


def _is_day_first(dates: dict[int, re.Match[str]], cell: NameCell) -> bool:
    for match in dates.values():
        if "." in match[0] or int(match[1]) > 12:
            return True
        if int(match[2]) > 12:
            return False
    for index, match in dates.items():
        if int(match[1]) != int(match[2]):
            raise InputError(
                _(
                    "The date {cell} could start with the day or the month: give --dates dmy or --dates mdy.",
                    cell=cell(index),
                )
            )
    return True
