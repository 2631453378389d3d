"""The table that a command works on, and the sentences that say what was read."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalkwork import examples
from chalkwork.cli.options import LargeSource, Source
from chalkwork.errors import InputError
from chalkwork.io.arrays import default_names
from chalkwork.io.folders import is_many
from chalkwork.io.labels import Label
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.columns import Kind, Selection, choose_columns, match_name, time_values
from chalkwork.io.tables.reading import open_table
from chalkwork.io.tables.spelling import fold
from chalkwork.language import Message, _, ngettext
from chalkwork.working.cells import first_few
from chalkwork.working.steps import Step

_ROLES = {
    "sequence": _("it names the sequences"),
    "target": _("it holds the known states"),
    "weights": _("it holds the weights"),
    "time": _("it is the time axis"),
}
# What the command calls the models' arguments.
_OPTIONS = {
    **dict.fromkeys(("n_states", "n_components", "n_clusters"), "-k"),
    **{
        name: "--" + name.replace("_", "-")
        for name in ("max_iter", "n_init", "max_k", "family", "covariance")
    },
    "sample_weight": "--weights",
    "states": "--target",
}


def listed(typed: str | None, names: Sequence[str]) -> list[str]:
    """The names in a list with commas. A comma that is part of a column's name does not split it."""
    pieces, chosen = re.split("[,，]", typed or ""), []
    with_commas = {fold(name).replace(" ", ""): name for name in names if "," in fold(name)}
    longest = max((name.count(",") + 1 for name in with_commas), default=1)
    while pieces:
        joined = {count: fold(",".join(pieces[:count])).replace(" ", "") for count in range(longest, 1, -1)}
        count = next((count for count, name in joined.items() if name in with_commas), 1)
        chosen.append(with_commas[joined[count]] if count > 1 else pieces[0].strip())
        del pieces[:count]
    return [name for name in chosen if name]


class Known(NamedTuple):
    """The columns that a saved model was fitted on."""

    names: list[str] | None
    width: int
    symbols: Sequence[Sequence[Label] | None] | None = None  # of each column that holds labels
    dates: Sequence[int] = ()

    def check_width(self, count: int) -> None:
        if count != self.width:
            text = _(
                "The model takes {count} columns ({columns}): name them with --columns.",
                count=self.width,
                columns=self.names or default_names(self.width),
            )
            raise InputError(text)


@dataclass(frozen=True)
class Data:
    source: Source
    frame: pd.DataFrame  # in the order that the model takes the rows; the index is their place in the file
    selection: Selection
    roles: dict[str, str]
    lengths: np.ndarray | None
    note: Message | None  # on the order of the rows
    copy: pd.DataFrame | None  # the table as it came, for --output
    keeps_gaps: bool = True  # If not, the result says what became of rows with gaps.
    dates: Sequence[int] = ()  # the features that were turned into years, which a model must remember

    @property
    def X(self) -> pd.DataFrame:
        return self.frame[self.selection.features]

    def only_column(self) -> str:
        if len(features := self.selection.features) > 1:
            raise InputError(
                _("This model takes one column: choose from {columns} with --columns.", columns=features)
            )
        return features[0]

    def X_as(self, names: Sequence[str]) -> pd.DataFrame:
        """With the columns named as a saved model knows them."""
        return self.X.rename(columns=dict(zip(self.selection.features, names, strict=True)))

    @property
    def targets(self) -> list[pd.Series]:
        """The target's column, if there is one."""
        return [self.frame[name] for role, name in self.roles.items() if role == "target"]

    @property
    def n_rows(self) -> int:
        return len(self.frame)

    @property
    def n_gaps(self) -> int:
        return int(self.X.isna().to_numpy().sum())

    @property
    def time(self) -> pd.Series | None:
        name = self.selection.time
        return None if name is None else pd.Series(time_values(self.frame, name), name=name)

    @property
    def time_labels(self) -> pd.Series | None:
        """As `time`, but 2000Q1 and 10:05:00 stay as they are written."""
        name = self.selection.time
        return self.frame[name] if name is not None and self.frame[name].dtype.kind == "O" else self.time

    @contextmanager
    def in_own_terms(self, **options: str) -> Iterator[None]:
        """Make a model's errors name the file's rows, and for its arguments the command's ``options``."""
        try:
            yield
        except InputError as error:
            message, slots = error.message, error.message.slots
            if isinstance(name := slots.get("name"), str) and name not in self.selection.features:
                message = message._replace(slots={**slots, "name": (_OPTIONS | options).get(name, name)})
            if isinstance(row := slots.get("row"), int | np.integer) and 0 < row <= self.n_rows:
                message = self._at_row(message, int(row))
            raise type(error)(message) from error

    def _at_row(self, message: Message, row: int) -> Message:
        return message._replace(slots={**message.slots, "row": self.frame.index[row - 1] + 1})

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
        name = source.example or (source.file and (source.file.name or source.file))
        if sheet := getattr(self.frame, "attrs", {}).get("sheet"):
            name = f"{name} [{sheet}]"
        sentences = [
            ngettext(
                "Read {count} row from {name}, and used: {columns}.",
                "Read {count} rows from {name}, and used: {columns}.",
                count=self.n_rows,
                name=name,
                columns=first_few(self.selection.features),
            )
        ]
        if (target := self.roles.get("target")) is not None and target not in left_out:
            sentences.append(_("The column to predict is “{column}”.", column=target))
        unasked = [column for column, why in left_out.items() if why == _("it was not asked for")]
        reasons = [
            _("{column} ({why})", column=column, why=why)
            for column, why in left_out.items()
            if why != _("it was not asked for")
        ]
        if reasons:
            sentences.append(_("Left out: {columns}.", columns=first_few(reasons)))
        if unasked:
            sentences.append(_("Not asked for: {columns}.", columns=first_few(unasked)))
        if self.keeps_gaps and (gaps := self.n_gaps):
            sentences.append(
                _("Missing cells: {count}. Each row counts through the cells that it has.", count=gaps)
            )
        if self.lengths is not None:
            sentences.append(_("Sequences: {count}.", count=len(self.lengths)))
        if self.note:
            sentences.append(self.note)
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


def load(
    source: Source,
    columns: str | None,
    kind: Kind,
    roles: Mapping[str, str | None],
    *,
    over_time: bool,
    copy: bool,
    known: Known | None = None,
) -> Data:
    """Read the table, to fit a model to it or else to apply one that has ``known`` columns."""
    as_filed = (roles.get("time") or "").lower() == "none"
    with open_source(source) as table:
        found = {
            role: match_name(table.names, name)
            for role, name in roles.items()
            if name is not None and not (role == "time" and as_filed)
        }
        reserved = {name: _ROLES[role] for role, name in found.items()}
        text = listed(source.text, table.names)
        requested = listed(columns, table.names) or fitted_on(known, table.names)
        labels: dict[str, Sequence[Label] | None] = {
            found[role]: None for role in ("sequence", "target") if role in found
        }
        if kind == "labels" and known is None:
            labels |= dict.fromkeys(requested)
        elif known and known.symbols:
            if not requested:
                frame = table.frame(None, True, text, labels)
                requested = choose_columns(frame, requested=None, kind=kind, reserved=reserved).features
            labels |= dict(zip(requested, known.symbols, strict=False))
        frame = table.frame([*requested, *found.values()] if requested else None, True, text, labels)
        selection = choose_columns(
            frame, requested=requested, kind=kind, reserved=reserved, allow_empty=known is not None
        )
        _check_roles(frame, found)
        if known:
            known.check_width(len(selection.features))
        numbers = (
            []
            if selection.kind == "labels"
            else [name for name in selection.features if is_number(frame[name])]
        )
        data = Data(source, frame, selection, found, None, None, table.copy(frame[numbers]) if copy else None)
    if is_scattered(source):
        return whole(data, table, in_order=over_time and not as_filed)
    return _in_sequences(data, as_filed) if over_time else data


def is_scattered(source: Source) -> bool:
    return isinstance(source, LargeSource) and source.is_scattered


def whole(data: Data, table: Any, prepare: Any = pd.DataFrame.copy, in_order: bool = False) -> Data:
    """Many files' columns are chosen on a sample. This gives all the rows, each file's ``prepare``d."""
    if not is_scattered(data.source):
        return data
    from chalkwork.cli.scattered import scattered

    return scattered(data, table, prepare, in_order)


def load_named(source: Source, choose: Callable[[Sequence[str]], list[str]]) -> Data:
    """The columns that ``choose`` picks from the table's names: numbers and labels, side by side."""
    with open_source(source) as table:
        names, text = choose(table.names), listed(source.text, table.names)
        frame = table.frame(names, True, text, {})
        if dates := [name for name in names if frame[name].dtype.kind == "M"]:
            frame = table.frame(names, True, text, dict.fromkeys(dates))  # As labels, they stay as written.
    return whole(
        Data(source, frame, Selection(names, None, {}, "auto", {}), {}, None, None, None, False), table
    )


def fitted_on(known: Known | None, names: Sequence[str]) -> list[str]:
    wanted = (known and known.names) or []
    try:
        return [match_name(names, name) for name in wanted]
    except InputError as error:
        raise InputError(
            _(
                "{problem} The model takes {columns}: "
                "if they have other names here, list them with --columns.",
                problem=error.message,
                columns=first_few(wanted),
            )
        ) from error


def _check_roles(frame: pd.DataFrame, found: Mapping[str, str]) -> None:
    for role, name in found.items():
        values = frame[name]
        if role != "target" and (gaps := values.isna().to_numpy()).any():
            raise InputError(
                _(
                    "Row {row} of column “{column}” is empty: fill it in.",
                    row=int(gaps.argmax()) + 1,
                    column=name,
                )
            )
        if role == "weights" and values.dtype.kind not in "iufb":
            raise InputError(_("Column “{column}” does not hold numbers: change --weights.", column=name))
        if role == "target" and is_number(values) and (values == -1).any():
            raise InputError(
                _(
                    "Column “{column}” holds -1: empty those cells if it means unknown, "
                    "or name the column in --text if it is a state.",
                    column=name,
                )
            )


def _in_sequences(data: Data, as_filed: bool) -> Data:
    from chalkwork.io.tables.time_order import find_order, sorted_by

    frame, selection, sequence = data.frame, data.selection, data.roles.get("sequence")
    groups = np.zeros(len(frame), dtype=int) if sequence is None else pd.factorize(frame[sequence])[0]
    if "time" in data.roles:
        order = sorted_by(frame, data.roles["time"], groups)
    else:
        order = find_order(frame, {} if as_filed else selection.axes, groups)
    left_out = dict(selection.left_out)
    if selection.time is not None:
        left_out[selection.time] = _("it tells the time")
    if order.time is not None:
        left_out[order.time] = _ROLES["time"]
    return replace(
        data,
        frame=frame.iloc[order.rows],
        selection=replace(selection, time=order.time, left_out=left_out),
        lengths=None if sequence is None else np.bincount(groups),
        note=order.note,
    )


def open_source(source: Source) -> AbstractContextManager[Any]:
    if (source.file is None) == (source.example is None):
        raise InputError(
            _("Give one table: a FILE, or --example with one of {names}.", names=examples.names())
        )
    path = source.file or examples.path(str(source.example))
    options = source.encoding, source.separator, source.decimal, source.dates, source.header, source.sheet
    if not is_many(path) and not is_scattered(source):
        return open_table(path, *options)
    from chalkwork.io.tables.many import ManyTables

    spread = import_module("chalkwork.cli.scattered").spread if is_scattered(source) else None
    return nullcontext(ManyTables(path, options, spread))
