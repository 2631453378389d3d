"""Deciding which columns of a table are features, and which is its time axis."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.tables.column_roles import (
    fitted_columns,
    is_number,
    is_whole,
    packed_dates,
    role_of,
    written_times,
)
from chalkwork.io.tables.spelling import fold
from chalkwork.language import Message, _

MOST_LISTED = 30
MOST_WHOLE_LEVELS = 20
# "flags" are numbers, or true and false; "mixed" is numbers beside labels; "text" lets in messages too.
Kind = Literal["numbers", "flags", "labels", "auto", "mixed", "text"]


@dataclass(frozen=True)
class Selection:
    features: list[str]
    time: str | None
    left_out: dict[str, Message]
    kind: Kind
    axes: dict[str, str]  # each column that might be the time axis, with its role


def match_name(names: Sequence[str], name: str) -> str:
    if name in names:
        return name
    for same in (fold, lambda text: re.sub(r"[\s_-]+", " ", fold(text))):
        matches = list(dict.fromkeys(other for other in names if same(str(other)) == same(str(name))))
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                _("“{name}” could be any of {names}: spell it exactly.", name=name, names=matches)
            )
    listed = [" ".join(str(other).split()) for other in names[:MOST_LISTED]] + ["…"] * (
        len(names) > MOST_LISTED
    )
    raise InputError(_("There is no column “{name}”: the columns are {names}.", name=name, names=listed))


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column with this name, or else the one that differs only in case, width or spacing."""
    return match_name(list(frame.columns), name)


def time_values(frame: pd.DataFrame, column: str) -> np.ndarray:
    """A time axis as numbers or ``datetime64``. Integers such as 19580329 become dates."""
    values = frame[find_column(frame, column)]
    if values.dtype.kind == "M":
        return np.asarray(values.dt.tz_localize(None))
    if not is_number(values):
        if (times := written_times(values)) is not None:
            return times
        raise InputError(
            _("Column “{name}” holds neither numbers nor dates, so it cannot be a time axis.", name=column)
        )
    dates = packed_dates(values)
    if dates is not None:
        return dates
    return values.to_numpy(float, na_value=np.nan) if values.hasnans else np.asarray(values)


def holds_dates(frame: pd.DataFrame, column: str) -> bool:
    """Whether to count it in years. One row cannot tell, so a model remembers which of its columns did."""
    values = frame[column]
    return role_of(frame, column) == "date" and not (is_number(values) and packed_dates(values) is None)


def in_years(frame: pd.DataFrame, column: str) -> np.ndarray:
    """A column of dates, however they are written. Small numbers are years already."""
    if not frame[column].count():
        return np.full(len(frame), np.nan)
    times = time_values(frame, column)
    if times.dtype.kind == "M":
        return 1970 + (times - np.datetime64("1970")) / np.timedelta64(31_556_952, "s")
    if (abs(times) > 9999).any():
        raise InputError(
            _(
                "Column “{column}” must hold dates, such as 19580329, or else years: mend those that are "
                "not.",
                column=column,
            )
        )
    return times


def choose_columns(
    frame: pd.DataFrame,
    *,
    requested: Sequence[str] | None,
    kind: Kind,
    reserved: Mapping[str, Message] = {},
    allow_empty: bool = False,
) -> Selection:
    """Pick the features and the time axis, with a reason for every other column.

    ``reserved`` gives the columns that have another job, such as weights, with the reason to show.
    """
    left_out = {find_column(frame, name): why for name, why in reserved.items()}
    asked = list(dict.fromkeys(find_column(frame, name) for name in requested or ()))
    free = [name for name in frame.columns if name not in left_out and name not in asked]
    if not asked:
        left_out |= {name: why for name in free if (why := _nothing_to_learn(frame[name]))}
    free = [name for name in free if name not in left_out and not (asked and _nothing_to_learn(frame[name]))]
    roles = {name: role for name in free if (role := role_of(frame, name))}
    roles |= {name: "label" for name in fitted_columns(frame) if name in free}
    if not asked and len(roles) == len(free):
        roles = {name: role for name, role in roles.items() if role != "label"}
    if not asked and len(roles) == len(free):
        # With nothing else to measure, a rising "time" or a lone 1, 2, 3 is the data.
        roles = {name: role for name, role in roles.items() if role not in ("clock", "counter")} | {
            name: "counter" for name in free[:-1] if roles[name] in ("clock", "counter")
        }
    ranked = ("date", "year", "clock", "time of day", "counter")
    axes = {name: role for role in ranked for name in roles if roles[name] == role}
    time = next(iter(axes), None)
    for name, role in roles.items():
        if name == time:
            left_out[name] = _("it is the time axis")
        elif role in ("identifier", "counter"):
            left_out[name] = _("it numbers or names the rows")
        elif role == "label":
            left_out[name] = _("it says which group a row is in")
        else:
            left_out[name] = _("it tells the time")

    candidates = asked or [name for name in free if name not in roles]
    if kind == "auto":
        kind = "numbers" if any(is_number(frame[name]) for name in candidates) else "labels"
    mend: Message | str = ""
    for name in candidates:
        if allow_empty and name not in left_out and not frame[name].count():
            continue
        why = left_out.get(name) or _unsuitable(frame[name], kind, asked=bool(asked))
        if (
            why
            and name not in left_out
            and not is_number(frame[name])
            and not _unsuitable(frame[name], "labels", bool(asked))
        ):
            mend = _("For labels, fit a mixture, an HMM or a distribution with --family categorical.")
        if why and asked and mend:
            raise InputError(
                _("Column “{name}” cannot be used, as {why}. {mend}", name=name, why=why, mend=mend)
            )
        if why and asked:
            raise InputError(
                _("Column “{name}” cannot be used, as {why}: change --columns.", name=name, why=why)
            )
        if why:
            left_out[name] = why
    features = [name for name in candidates if name not in left_out]
    left_out = {
        name: left_out.get(name, _("it was not asked for")) for name in frame.columns if name not in features
    }
    if not features:
        reasons = [_("“{name}” ({why})", name=name, why=why) for name, why in left_out.items()]
        raise InputError(
            _(
                "No column can be used: {reasons}. {mend}",
                reasons=reasons[:MOST_LISTED],
                mend=mend or _("Name the ones to use with --columns."),
            )
        )
    return Selection(features, time, left_out, kind, axes)


def holds_messages(values: pd.Series) -> bool:
    """Whether the cells are texts of several words, as names and codes are not."""
    texts = values.dropna().iloc[:1000].astype(str)
    return bool(texts.str.count(r"[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+").mean() >= 3)


def _nothing_to_learn(values: pd.Series) -> Message | None:
    if values.iloc[:100].nunique() > 1:
        return None
    distinct = values.nunique()
    if distinct == 0:
        return _("it is empty")
    return _("it has the same value in every row") if distinct == 1 else None


def _unsuitable(values: pd.Series, kind: str, asked: bool) -> Message | None:
    if asked and not values.notna().any():
        return _("it is empty")
    if values.dtype.kind in "Mm":
        return _("it tells the time")
    if kind in ("mixed", "text"):
        is_fit = is_number(values) or (kind == "text" and holds_messages(values))
        return None if is_fit else _unsuitable(values, "labels", asked)
    if kind != "labels":
        if pd.api.types.infer_dtype(values) == "boolean":
            return None if asked or kind == "flags" else _("it holds true and false, not numbers")
        return None if is_number(values) else _("it holds text, not numbers")
    if is_number(values):
        usable = values.nunique() <= MOST_WHOLE_LEVELS if asked and not is_whole(values) else is_whole(values)
        small = asked or values.nunique() <= MOST_WHOLE_LEVELS
        return None if usable and small else _("it holds measurements, not labels")
    distinct, count = values.nunique(), values.count()
    if not asked and (distinct > max(MOST_WHOLE_LEVELS, count / 2) or distinct == count > 5):
        return _("it holds free text or identifiers")
    return None
