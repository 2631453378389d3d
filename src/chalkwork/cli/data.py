"""The table that a command works on, and the sentences that say what was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from chalkwork import examples
from chalkwork.cli.options import Source
from chalkwork.errors import InputError
from chalkwork.io.tables.columns import Selection, choose_columns, find_column, time_values
from chalkwork.io.tables.reading import read_table
from chalkwork.language import Message, _, ngettext
from chalkwork.working.steps import Step

_ROLES = {
    "sequence": _("it names the sequences"),
    "target": _("it holds the known states"),
    "weights": _("it holds the weights"),
}
_MOST_NAMED = 12


def listed(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").replace("，", ",").split(",") if name.strip()]


@dataclass(frozen=True)
class Data:
    source: Source
    frame: pd.DataFrame  # in the order that the model takes the rows; the index is their place in the file
    selection: Selection
    roles: dict[str, str]
    lengths: np.ndarray | None
    reordered: bool

    @property
    def X(self) -> pd.DataFrame:
        return self.frame[self.selection.features]

    @property
    def time(self) -> pd.Series | None:
        name = self.selection.time
        return None if name is None else pd.Series(time_values(self.frame, name), name=name)

    @property
    def extras(self) -> dict[str, Any]:
        """What the model's ``fit`` takes beside X."""
        extras: dict[str, Any] = {} if self.lengths is None else {"lengths": self.lengths}
        for role, argument in ("target", "states"), ("weights", "sample_weight"):
            if role in self.roles:
                extras[argument] = self.frame[self.roles[role]]
        return extras

    def describe(self) -> list[Step]:
        source, left_out = self.source, self.selection.left_out
        name = source.example or (source.file and source.file.name)
        if sheet := self.frame.attrs.get("sheet"):
            name = f"{name} [{sheet}]"
        sentences = [
            ngettext(
                "Read {count} row from {name}, and used: {columns}.",
                "Read {count} rows from {name}, and used: {columns}.",
                count=len(self.frame),
                name=name,
                columns=_abridged(self.selection.features),
            )
        ]
        if left_out:
            reasons = [_("{column} ({why})", column=column, why=why) for column, why in left_out.items()]
            sentences.append(_("Left out: {columns}.", columns=_abridged(reasons)))
        if gaps := int(self.X.isna().to_numpy().sum()):
            sentences.append(
                _("Missing cells: {count}. Each row counts through the cells that it has.", count=gaps)
            )
        if self.lengths is not None:
            sentences.append(_("Sequences: {count}.", count=len(self.lengths)))
        if self.reordered:
            sentences.append(_("The rows were taken in the order of “{column}”.", column=self.selection.time))
        return [Step(sentence) for sentence in sentences]

    def credit(self) -> list[Step]:
        if (name := self.source.example) is None:
            return []
        return [
            Step(
                _(
                    "{description} Source: {credit}",
                    description=examples.describe(name),
                    credit=examples.credit(name),
                )
            )
        ]


def _abridged(items: Sequence[Any]) -> list[Any]:
    more = len(items) - _MOST_NAMED
    return [*items[:_MOST_NAMED], _("and {count} more", count=more)] if more > 0 else list(items)


def load(
    source: Source,
    requested: Sequence[str],
    kind: Literal["numbers", "labels", "auto"],
    roles: Mapping[str, str | None],
    *,
    over_time: bool,
) -> Data:
    given = {role: name for role, name in roles.items() if name is not None}
    frame = _read(source, [*requested, *given.values()] if requested else None)
    found = {role: find_column(frame, name) for role, name in given.items()}
    reserved: dict[str, Message] = {name: _ROLES[role] for role, name in found.items()}
    selection = choose_columns(frame, requested=requested or None, kind=kind, reserved=reserved)
    for role in "sequence", "weights":
        if role in found and (gaps := frame[found[role]].isna().to_numpy()).any():
            raise InputError(
                _(
                    "Row {row} of column “{column}” is empty: fill it in.",
                    row=int(gaps.argmax()) + 1,
                    column=found[role],
                )
            )
    if not over_time:
        return Data(source, frame, selection, found, None, False)
    groups = (
        pd.factorize(frame[found["sequence"]])[0] if "sequence" in found else np.zeros(len(frame), dtype=int)
    )
    order = np.argsort(groups, kind="stable")
    by_time = _order_by_time(frame, selection.time, groups)
    reordered = by_time is not None and not np.array_equal(by_time, order)
    lengths = np.bincount(groups) if "sequence" in found else None
    return Data(
        source, frame.iloc[order if by_time is None else by_time], selection, found, lengths, reordered
    )


def _order_by_time(frame: pd.DataFrame, column: str | None, groups: np.ndarray) -> np.ndarray | None:
    """Files often list the newest row first. Times that repeat or have gaps do not fix an order."""
    if column is None:
        return None
    time = time_values(frame, column)
    by_time = np.lexsort((time, groups))
    ordered, same_group = time[by_time], np.diff(groups[by_time]) == 0
    return by_time if ((ordered[1:] > ordered[:-1]) | ~same_group).all() else None


def _read(source: Source, needed: list[str] | None) -> pd.DataFrame:
    if (source.file is None) == (source.example is None):
        raise InputError(
            _("Give one table: a FILE, or --example with one of {names}.", names=examples.names())
        )
    if source.file is None:
        return examples.load(str(source.example))
    return read_table(
        source.file,
        columns=needed and list(dict.fromkeys(needed)),
        keep_others=True,
        text=listed(source.text),
        encoding=source.encoding,
        separator=source.separator,
        decimal=source.decimal,
        dates=source.dates,
        header=source.header,
        sheet=source.sheet,
    )
