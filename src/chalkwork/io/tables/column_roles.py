"""Telling a column that counts, names or dates the rows from one that measures something."""

import re
import unicodedata

import numpy as np
import pandas as pd

# Each is matched against a whole name, in lower case with spaces between its words.
IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|zip|zipcode|postcode)|id .*"
    r"|(row|obs|record|case|sample|serial|subject) ?(no|nr|num|number|id)"
    r"|.*(编号|序号|学号|工号|编码|代码|邮编)|[^ -~]+id"
)
COUNTER = re.compile(r"index|idx|row|rownames|obs|no|nr|#|unnamed 0|index level 0|索引|行号")
YEAR = re.compile(r"(.* )?(year|yr)|years|jahr|année|año|年|.*(年份|年度)")
DATE = re.compile(r"(.* )?(date|datetime|timestamp)|date .*|.*(日期|时间戳)")
CLOCK = re.compile(
    r"(t|time|step|time ?step|period|epoch|frame|year|yr|day|week|month|quarter|hour"
    r"|时间|时刻|年|月|日|周|期)"
    r"( (s|ms|sec|seconds|min|h|秒))?"
)
CALENDAR = {
    "quarter": 4,
    "qtr": 4,
    "季度": 4,
    "month": 12,
    "月": 12,
    "月份": 12,
    "week": 53,
    "day": 366,
    "日": 31,
}


def is_number(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def is_whole(values: pd.Series) -> bool:
    return is_number(values) and all((part.dropna() % 1 == 0).all() for part in (values.iloc[:100], values))


def role_of(frame: pd.DataFrame, name: str) -> str | None:
    """What a column does other than measure, if anything."""
    values, words = frame[name], _words(name)
    if values.dtype.kind == "M":
        return "date"
    if not is_number(values):
        if IDENTIFIER.fullmatch(words):
            return "identifier"
        return "calendar" if DATE.fullmatch(words) or YEAR.fullmatch(words) else None
    rising = values.is_monotonic_increasing
    if packed_dates(values) is not None and (DATE.fullmatch(words) or rising or values.count() >= 10):
        return "date"
    if DATE.fullmatch(words):
        return "date"
    if YEAR.fullmatch(words) and values.dropna().between(1000, 2200).all():
        return "year"
    part_of_year = words in CALENDAR and any(YEAR.fullmatch(_words(other)) for other in frame.columns)
    if part_of_year and is_whole(values) and values.dropna().between(0, CALENDAR[words]).all():
        return "calendar"
    if CLOCK.fullmatch(words) and _runs_like_a_clock(values):
        return "clock"
    if IDENTIFIER.fullmatch(words) and is_whole(values):
        return "identifier"
    if COUNTER.fullmatch(words) and is_whole(values) and (words.endswith(" 0") or values.is_unique):
        return "counter" if rising else "identifier"
    if rising and len(values) >= 5 and values.iloc[-1] - values.iloc[0] == len(values) - 1:
        first = values.iloc[0]
        if (
            (first in (0, 1) or (1500 <= first <= 2100 and len(values) >= 10))
            and is_whole(values)
            and values.is_unique
        ):
            return "counter"
    return None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(name)))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def _runs_like_a_clock(values: pd.Series) -> bool:
    """Whether it mostly moves in even steps, as durations do not, even sorted ones."""
    steps = np.diff(values.dropna().to_numpy(float))
    moves = steps[steps != 0]
    if len(moves) < 2:
        return False
    usual = np.median(moves)
    even = np.mean(np.abs(moves - usual) <= 0.1 * abs(usual))
    # A long record that only ever rises is a clock too, however uneven.
    return bool(even >= 0.7 or (len(steps) >= 20 and (steps > 0).all()))


def packed_dates(values: pd.Series) -> np.ndarray | None:
    """The dates, if every number is one written as YYYYMMDD."""
    for part in (values.iloc[:100], values):
        if not part.dropna().between(1500_00_00, 2200_00_00).all():
            return None
    if not is_whole(values) or not values.count():
        return None
    packed = values.astype(float)
    parts = {"year": packed // 10_000, "month": packed // 100 % 100, "day": packed % 100}
    dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
    return np.asarray(dates, "datetime64[us]") if dates.count() == values.count() else None
