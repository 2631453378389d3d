"""Telling a column that counts, names or dates the rows from one that measures something."""

import re
import unicodedata

import numpy as np
import pandas as pd

# Each is matched against a whole name, in lower case with spaces between its words.
IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|zip|zipcode|postcode)|id .*"
    r"|(row|obs|record|case|sample|serial|subject) ?(no|nr|num|number|id)"
    r"|(user|customer|cust|client|patient|student|employee|member|order|item|product|session|device|account)id"
    r"|(phone|telephone|mobile|card|account|passport) ?(no|nr|num|number)|phone|telephone|ssn|isbn"
    r"|.*(编号|序号|学号|工号|编码|代码|邮编|号码|证号|手机号|卡号|[账帐]号|单号|考号|身份证)"
    r"|(联系)?电话|[^ -~]+id"
)
LABEL = re.compile(
    r"((fitted|true|predicted|hidden) )*"
    r"(label|class|cluster|component|state|regime|group|category|target)( label)?"
    r"|标签|类别|分类|类|簇|组别|分组|状态"
)
COUNTER = re.compile(r"index|idx|row|rownames|obs|no|nr|#|unnamed 0|index level 0|索引|行号")
_NOT_A_RATE = (
    r"(?!(.* )?(per|to|a|each|by|last|this|next|prior|previous) )"  # "cost per year", "sales to date"
)
YEAR = re.compile(rf"{_NOT_A_RATE}(.* )?(year|yr)|years|jahr|année|año|年|.*(年份|年度)")
DATE = re.compile(rf"{_NOT_A_RATE}(.* )?(date|datetime|timestamp)|date .*|.*(日期|时间戳)")
BIRTH = re.compile(r".*(birth|born|\bdob\b|出生|生日).*")
UNIX = re.compile(r"(.* )?(ts|time|epoch|unix|unixtime|at)( (s|ms))?|时间")
CLOCK = re.compile(
    r"(t|ts|time|step|time ?step|period|epoch|frame|year|yr|day|week|month|quarter|hour"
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
# Each kind of time that is written as text, and what its fields are worth in years or in hours.
WRITTEN_TIMES = {
    r"([12]\d{3})年": [1],
    r"([12]\d{3})[ -]?[Qq]([1-4])": [1, 1 / 4],
    r"([12]\d{3})年第?([1-4])季度": [1, 1 / 4],
    r"([12]\d{3})M(\d\d?)": [1, 1 / 12],
    r"([12]\d{3})-?W(\d\d)": [1, 1 / 53],
    r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?": [1, 1 / 60, 1 / 3600],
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
        if _written_form(values.iloc[:100]) and _written_form(values):
            return "time of day" if ":" in values.dropna().iloc[0] else "date"
        return "calendar" if DATE.fullmatch(words) or YEAR.fullmatch(words) else None
    ordered = values.is_monotonic_increasing or values.is_monotonic_decreasing
    if packed_dates(values) is not None and (DATE.fullmatch(words) or ordered or values.count() >= 10):
        return "date"
    if DATE.fullmatch(words) and (" " not in words or ordered or is_whole(values)):
        return "date"
    if _is_unix_time(values, named=bool(UNIX.fullmatch(words))):
        return "date"
    if YEAR.fullmatch(words) and values.dropna().between(1000, 2200).all() and (ordered or is_whole(values)):
        return "year"
    part_of_year = words in CALENDAR and any(YEAR.fullmatch(_words(other)) for other in frame.columns)
    if part_of_year and is_whole(values) and values.dropna().between(0, CALENDAR[words]).all():
        return "calendar"
    if CLOCK.fullmatch(words) and _runs_like_a_clock(values):
        return "clock"
    if IDENTIFIER.fullmatch(words) and is_whole(values):
        return "identifier"
    if values.dtype.kind in "iu" and values.iloc[0] >= 10**15 and values.min() >= 10**15:
        return "identifier"  # Nothing is measured to sixteen digits.
    if LABEL.fullmatch(words) and is_whole(values) and values.nunique() <= 100:
        return "label"
    if COUNTER.fullmatch(words) and is_whole(values) and (words.endswith(" 0") or values.is_unique):
        return "counter" if ordered else "identifier"
    if ordered and len(values) >= 5 and abs(values.iloc[-1] - values.iloc[0]) == len(values) - 1:
        first = values.min()
        if (
            (first in (0, 1) or (1500 <= first <= 2100 and len(values) >= 10))
            and is_whole(values)
            and values.is_unique
        ):
            return "counter"
    return None


def fitted_columns(frame: pd.DataFrame) -> list[str]:
    """The labels and probabilities that --output added to this table."""
    found = []
    for label in frame.columns:
        if match := re.fullmatch(r"((?:fitted_)*)(state|component)", str(label)):
            shares = [
                name
                for name in frame.columns
                if str(name).startswith(f"{match[1]}p_") and is_number(frame[name])
            ]
            if shares and np.allclose(frame[shares].iloc[:100].sum(axis=1), 1, atol=0.02):
                found += [label, *shares]
    return found


def is_clear_axis(name: str, role: str) -> bool:
    """Whether it surely says when each row happened, as "start year" and "birth date" do not."""
    words = _words(name)
    if BIRTH.fullmatch(words) or words in ("quarter", "month", "hour", "月"):  # These come round again.
        return False
    return role in ("date", "clock") or (role == "year" and " " not in words)


def parts_of_year(frame: pd.DataFrame) -> list[str]:
    """The columns that order the rows of one year: month and day, or else quarter or week."""
    parts = {
        CALENDAR[_words(name)]: name
        for name in frame.columns
        if _words(name) in CALENDAR and is_number(frame[name]) and role_of(frame, name) == "calendar"
    }
    sizes = (12, 31, 366) if 12 in parts else (53,) if 53 in parts else (4,)
    return [parts[size] for size in sizes if size in parts]


def written_times(values: pd.Series) -> np.ndarray | None:
    """Times such as 2000Q1 in years, or such as 10:05:00 in hours."""
    if (form := _written_form(values)) is None:
        return None
    fields = values.str.extract(f"^{form}$").astype(float)
    if ":" not in form:
        fields.iloc[:, 1:] -= 1
    return np.where(values.isna(), np.nan, fields.fillna(0).to_numpy() @ WRITTEN_TIMES[form])


def _written_form(values: pd.Series) -> str | None:
    texts = values.dropna()
    if not len(texts) or not isinstance(first := texts.iloc[0], str) or not first[:1].isdigit():
        return None
    return next(
        (
            form
            for form in WRITTEN_TIMES
            if re.fullmatch(form, first) and texts.str.fullmatch(form, na=False).all()
        ),
        None,
    )


def _is_unix_time(values: pd.Series, named: bool) -> bool:
    """Seconds since 1970, or thousandths of them and so on, known by name or by exactly even steps."""
    start = values.iloc[:100].to_numpy(float, na_value=np.nan)
    start = start[~np.isnan(start)]
    if len(start) < 3 or not any(
        3e8 < start.min() / unit <= start.max() / unit < 4e9 for unit in (1, 1e3, 1e6, 1e9)
    ):
        return False
    steps = np.diff(start)
    usual = np.median(steps)
    return named or bool(len(steps) >= 9 and usual and np.mean(steps == usual) >= 0.7)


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
    if even >= 0.7 or len(steps) < 20:
        return bool(even >= 0.7)
    # A long record that only moves one way is a clock too, however uneven, and so is a shuffled even one.
    ticks = np.diff(np.sort(values.dropna().to_numpy(float)))
    return bool((steps > 0).all() or (steps < 0).all() or (ticks[0] and np.allclose(ticks, ticks[0])))


def packed_dates(values: pd.Series) -> np.ndarray | None:
    """The dates, if every number is one written as YYYYMMDD or YYYYMM."""
    months = bool(values.iloc[:100].max() < 2200_00) if values.iloc[:100].count() else False
    scale = 100 if months else 1
    for part in (values.iloc[:100], values):
        if not part.dropna().between(1500_00_00 // scale, 2200_00_00 // scale).all():
            return None
    if not is_whole(values) or not values.count():
        return None
    packed = values.astype(float) * scale + months
    parts = {"year": packed // 10_000, "month": packed // 100 % 100, "day": packed % 100}
    dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
    return np.asarray(dates, "datetime64[us]") if dates.count() == values.count() else None
