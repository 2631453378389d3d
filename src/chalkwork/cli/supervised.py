"""A table with a target: the column that a model learns to predict from the others."""

from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd

from chalkwork.cli.data import Data, Known, fitted_on, listed, open_source, whole
from chalkwork.cli.options import Source
from chalkwork.errors import InputError
from chalkwork.io.tables.column_roles import is_number, role_of
from chalkwork.io.tables.columns import Kind, choose_columns, holds_dates, in_years, match_name
from chalkwork.language import _
from chalkwork.working.cells import first_few


def load_supervised(
    source: Source,
    columns: str | None,
    target: str | None,
    kind: Kind,
    target_kind: Literal["numbers", "labels"],
    *,
    copy: bool,
    known: Known | None = None,
) -> Data:
    """Read the table, to fit a model or else to apply one that has ``known`` columns, which needs no target.

    The target is ``data.frame[data.roles["target"]]``. A date that is asked for, or is the only predictor
    there is, becomes a number of years.
    """
    with open_source(source) as table:
        if target is None and known is None:
            raise InputError(
                _("Name the column to predict with --target: {names}.", names=first_few(table.names))
            )
        roles = {} if target is None else {"target": match_name(table.names, target)}
        asked = [match_name(table.names, name) for name in listed(columns, table.names)] or fitted_on(
            known, table.names
        )
        text = listed(source.text, table.names)
        labels = dict.fromkeys(roles.values() if target_kind == "labels" else ())
        if known and known.symbols:
            labels |= {name: levels for name, levels in zip(asked, known.symbols, strict=False) if levels}
        frame = table.frame([*asked, *roles.values()] if asked else None, True, text, labels)
        if roles and target_kind == "numbers" and not is_number(frame[roles["target"]]):
            raise InputError(
                _("Column “{column}” does not hold numbers: change --target.", column=roles["target"])
            )
        others = [name for name in frame.columns if name not in roles.values()]
        asked = asked or (others if len(others) == 1 and role_of(frame, others[0]) != "identifier" else [])
        dates = [
            name
            for place, name in enumerate(asked)
            if (place in known.dates if known and is_number(frame[name]) else holds_dates(frame, name))
        ]
        frame = _in_years(dates, frame)
        reserved = dict.fromkeys(roles.values(), _("it is the target"))
        selection = choose_columns(
            frame, requested=asked, kind=kind, reserved=reserved, allow_empty=bool(known)
        )
        if known:
            known.check_width(len(selection.features))
        note = _("Dates are counted in years: {columns}.", columns=dates) if dates else None
        written = table.copy(frame[[]]) if copy else None
    places = [place for place, name in enumerate(selection.features) if name in dates]
    left_out = {name: why for name, why in selection.left_out.items() if not asked and name not in reserved}
    selection = replace(selection, time=None, left_out=left_out)
    data = Data(source, frame, selection, roles, None, note, written, False, places)
    return whole(data, table, partial(_in_years, dates))


def _in_years(dates: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{name: in_years(frame, name) for name in dates})
