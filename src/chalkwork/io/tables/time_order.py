"""Putting each sequence's rows in the order of time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from chalkwork.errors import InputError
from chalkwork.io.tables.column_roles import is_clear_axis, parts_of_year, role_of
from chalkwork.io.tables.columns import time_values
from chalkwork.language import Message, _


class Order(NamedTuple):
    rows: np.ndarray  # places in the file, sequence after sequence
    time: str | None
    note: Message | None


class _Axis:
    """How one column moves within each sequence. ``groups`` numbers the rows' sequences from 0."""

    def __init__(self, frame: pd.DataFrame, name: str, role: str | None, groups: np.ndarray) -> None:
        self.name, self.groups, self.clear = name, groups, is_clear_axis(name, role or "")
        self.times = time_values(frame, name)
        for part in parts_of_year(frame) if role == "year" else []:
            self.times = self.times * 400 + frame[part].to_numpy(float)
        self.grouped = np.argsort(groups, kind="stable")
        known = self.grouped[~pd.isna(self.times)[self.grouped]]
        times, owners = self.times[known], groups[known]
        within = owners[1:] == owners[:-1]
        self.rises, self.falls = (
            np.bincount(owners[1:][within & moved], minlength=groups.max() + 1)
            for moved in (times[1:] > times[:-1], times[1:] < times[:-1])
        )
        self.moving = (self.rises + self.falls).sum() / max(1, within.sum())
        self.one_way = not (self.rises.any() and self.falls.any())
        # Short sequences each run one way by chance, so only a clear axis may differ between them.
        self.ordered = self.one_way or (self.clear and not (self.rises * self.falls).any())

    def order(self, *, sort: bool = False) -> Order:
        """Each sequence that is newest first is turned round, with its repeats and gaps."""
        rows = self.grouped
        if not self.falls.any():
            return Order(rows, self.name, None)
        direction = np.where((self.falls > 0) & (self.rises == 0), -1, 1)[self.groups]
        keys = (direction * np.arange(len(rows)), *([self.times] if sort else []), self.groups)
        note = _("The rows were taken in the order of “{column}”.", column=self.name)
        return Order(np.lexsort(keys), self.name, note)


def sorted_by(frame: pd.DataFrame, name: str, groups: np.ndarray) -> Order:
    return _Axis(frame, name, role_of(frame, name), groups).order(sort=True)


def find_order(frame: pd.DataFrame, roles: Mapping[str, str], groups: np.ndarray) -> Order:
    """Follow the best of the columns that might be the time axis. Rows are never sorted on a guess."""
    axes = [axis for name, role in roles.items() if (axis := _Axis(frame, name, role, groups)).moving]
    as_filed = Order(np.argsort(groups, kind="stable"), None, None)
    if not axes:
        return as_filed
    axis = min(axes, key=lambda axis: (not axis.clear, not axis.ordered, not axis.one_way))
    if axis.ordered:
        return axis.order()
    if not axis.clear:
        return as_filed
    if axis.moving < 0.5:  # Long runs of one value, such as the year of a survey, do not order rows.
        note = _(
            "“{column}” goes back and forth, so the rows were taken in the file's order. "
            "If it restarts for each sequence, give --sequence.",
            column=axis.name,
        )
        return as_filed._replace(note=note)
    if not groups.any() and len(pd.unique(axis.times)) <= 0.75 * len(groups):
        raise InputError(
            _(
                "The times in “{column}” start again: name the column that tells the sequences apart "
                "with --sequence, or give --time none to keep the file's order.",
                column=axis.name,
            )
        )
    raise InputError(
        _(
            "The rows are not in the order of “{column}”: name it in --time to sort by it, "
            "or give --time none to keep the file's order.",
            column=axis.name,
        )
    )
