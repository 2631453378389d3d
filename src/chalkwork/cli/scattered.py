"""A command's table as a Dask frame, with a partition for each file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from chalkwork.cli.data import Data
from chalkwork.cli.rows import with_columns
from chalkwork.engine.parts import Rows
from chalkwork.engine.sequence_parts import sequence_parts
from chalkwork.engine.workers import partitions
from chalkwork.errors import InputError
from chalkwork.io.tables.columns import time_values
from chalkwork.io.tables.many import ManyTables, Piece, Request, Survey
from chalkwork.io.tables.writing import write_tables
from chalkwork.language import Message, _

Prepare = Callable[[pd.DataFrame], pd.DataFrame]


def spread(survey: Callable[[Piece], Any], files: list[Piece]) -> list[Survey]:
    """The workers keep the rows that they read, so that no file need be read again for the fit."""
    held = dask.persist(*(dask.delayed(partial(survey, file))() for file in files))
    found = dask.compute(*(dask.delayed(_survey_of)(pair) for pair in held))
    return [one._replace(held=pair) for one, pair in zip(found, held, strict=True) if one]


def _survey_of(pair: Any) -> Survey | None:
    return pair and pair[0]


@dataclass(frozen=True, kw_only=True)
class ScatteredData(Data):
    request: Request
    files: list[Piece]
    numbers: list[str]
    counts: list[int]

    @property
    def X(self) -> Any:
        """With the column of sequences, since there are no lengths."""
        return self.frame[[*self.selection.features, *filter(None, [self.roles.get("sequence")])]]

    @property
    def n_rows(self) -> int:
        return sum(self.counts)

    @property
    def n_gaps(self) -> int:
        return int(self.X.isna().sum().sum().compute())

    @property
    def time(self) -> None:
        """The pictures are of a sample, which has no time axis."""

    @property
    def extras(self) -> dict[str, Any]:
        return super().extras | {role: name for role, name in self.roles.items() if role == "sequence"}

    def _at_row(self, message: Message, row: int) -> Message:
        place = int(np.cumsum(self.counts).searchsorted(row))
        piece = self.files[place]
        row += (piece.rows.start if piece.rows else 0) - sum(self.counts[:place])
        problem = message._replace(slots={**message.slots, "row": row})
        return _("In {path}: {problem}", path=piece.path, problem=problem)

    def write(self, added: Any, path: Path) -> None:
        """``added`` is a task for each file that gives its new columns, or those columns as lazy arrays."""
        if isinstance(added, Mapping):
            arrays = [
                one if np.isnan(one.shape[0]) else one.rechunk((tuple(self.counts),))
                for one in dask.persist(*added.values())
            ]
            added = [
                dask.delayed(dict)(list(zip(added, blocks, strict=True)))
                for blocks in zip(*map(partitions, arrays), strict=True)
            ]
        pieces = zip(self.files, partitions(self.frame), added, strict=True)
        join = dask.delayed(partial(_joined, self.request, self.numbers, path))
        write_tables((join(*piece).compute() for piece in pieces), path, copied=True)


def _joined(
    request: Request,
    numbers: list[str],
    path: Path,
    file: Piece,
    frame: pd.DataFrame,
    added: Mapping[str, Any],
) -> pd.DataFrame:
    frame = frame.reset_index(drop=True)
    return with_columns(request.copy(file, frame[numbers]), frame, added, path)


def scattered(data: Data, table: ManyTables, prepare: Prepare, in_order: bool) -> ScatteredData:
    """All the rows of the columns that were chosen on a sample. ``in_order`` refuses any out of time."""
    time = data.roles.get("time", data.selection.time) if in_order else None
    names = list(dict.fromkeys([*data.selection.features, *data.roles.values(), *filter(None, [time])]))
    request = replace(table.request, columns=names, keep_others=False)
    request = replace(
        request, labels={name: levels for name, levels in request.labels.items() if name in names}
    )
    files, counts = [one.file for one in table.surveys], [one.n_rows for one in table.surveys]
    meta, starts = data.frame[names].iloc[:0], np.cumsum([0, *counts[:-1]]).tolist()
    parts = [
        dask.delayed(partial(_part, request, prepare, meta, start))(one.held)
        for one, start in zip(table.surveys, starts, strict=True)
    ]
    frame = dd.from_delayed(parts, meta=meta, verify_meta=False).persist()
    whole = ScatteredData(
        **{**vars(data), "frame": frame}, request=request, files=files, numbers=table.numbers, counts=counts
    )
    if time is not None:
        sequence = data.roles.get("sequence")
        with whole.in_own_terms():
            sequence_parts(frame[[time, *filter(None, [sequence])]], sequence=sequence).collect(
                _check_order, time
            )
    return whole


def _part(request: Request, prepare: Prepare, meta: pd.DataFrame, start: int, held: Any) -> pd.DataFrame:
    survey, frame = held
    if not set(meta.columns) <= set(frame.columns):  # A time axis that was not among --columns.
        frame = request.read(survey.file)
    frame = prepare(frame)[list(meta.columns)]
    # A column that is empty in this file has no kind of its own.
    frame = frame.astype({name: meta[name].dtype for name in meta if not frame[name].count()})
    return frame.set_axis(pd.RangeIndex(start, start + len(frame)))


def _check_order(rows: Rows, time: str) -> None:
    times = time_values(rows.X, time)
    early = np.append(False, times[1:] < times[:-1])
    early[rows.lengths.cumsum()[:-1]] = False
    if early.any():
        raise InputError(
            _(
                "Row {row} goes back in “{column}”, and many files are not sorted for you: sort them, name "
                "the sequences with --sequence, or give --time none.",
                row=int(early.argmax()) + 1,
                column=time,
            )
        )
