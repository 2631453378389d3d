"""Many files read as one table. Each is read as it would be alone, and then they must agree."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.folders import files_of, folder_columns, is_many
from chalkwork.io.paths import as_path
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.column_values import is_prose
from chalkwork.io.tables.columns import match_name
from chalkwork.io.tables.grid import Cells, Form
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.parquet import stretches
from chalkwork.io.tables.reading import OpenTable, open_table
from chalkwork.io.tables.spelling import fold
from chalkwork.io.tables.texts import TEXT
from chalkwork.io.tables.writing import PARQUET
from chalkwork.language import _

_ROWS_SAMPLED = 100_000
_MOST_LEVELS = 1000
_CELLS_PER_PIECE = 2**23


@dataclass(frozen=True)
class Piece:
    """A file, or some rows of a large Parquet file, and the columns that its folders' names give."""

    path: Path
    rows: range | None
    constants: dict[str, str]


def _pieces(path: Path) -> Iterator[Piece]:
    for file in files_of(path) if is_many(path) else [as_path(path).absolute()]:
        constants, cuts = folder_columns(file, path), []
        if file.suffix.lower() in PARQUET:
            with suppress(InputError):  # Reading it will name the fault.
                cuts = stretches(file, _CELLS_PER_PIECE)
        yield from (Piece(file, rows, constants) for rows in (cuts if len(cuts) > 1 else [None]))


@contextmanager
def opened(piece: Piece, options: Sequence[Any]) -> Iterator[OpenTable]:
    """``options`` are those of `open_table`."""
    try:
        with open_table(piece.path, *options, rows=piece.rows) as table:
            yield _with_constants(table, piece.constants)
    except InputError as error:
        raise type(error)(_("In {path}: {problem}", path=piece.path, problem=error.message)) from None


def _with_constants(table: OpenTable, constants: Mapping[str, str]) -> OpenTable:
    own = set(map(fold, table.names))
    added = {name: value for name, value in constants.items() if fold(name) not in own}
    values = dict(enumerate(added.values(), len(table.names)))

    def fetch(forms: Mapping[int, Form]) -> dict[int, Cells]:
        found = table.grid.fetch({at: forms[at] for at in forms if at not in values} or {0: "untouched"})
        count = next(iter(found.values())).n_rows
        return {
            at: Cells(texts=pa.repeat(pa.scalar(values[at], TEXT), count)) if at in values else found[at]
            for at in forms
        }

    grid = replace(table.grid, fetch=fetch)
    return replace(table, grid=grid, names=[*table.names, *added]) if added else table


class Survey(NamedTuple):
    file: Piece
    n_rows: int
    sample: pd.DataFrame
    held: Any = None  # Dask's handle on all the rows


@dataclass(frozen=True)
class Request:
    """How each file is read. ``names`` are the first file's, which the others may spell in another case."""

    options: Sequence[Any]
    names: list[str]
    columns: list[str] | None
    keep_others: bool
    text: list[str]
    labels: Mapping[str, Any]

    def read(self, file: Piece) -> pd.DataFrame:
        with opened(file, self.options) as table:
            frame = table.frame(self.columns, self.keep_others, self.text, self.labels)
            return self._renamed(frame, self.columns or self.names)

    def copy(self, file: Piece, numbers: pd.DataFrame) -> pd.DataFrame:
        """As `OpenTable.copy`. A column that is not used, and that this file lacks, is empty."""
        with opened(file, self.options) as table:
            known = {fold(name): name for name in self.names}
            names = {name: known.get(fold(name), name) for name in table.names}
            frame = table.copy(numbers.rename(columns={name: own for own, name in names.items()}))
        frame = frame.rename(columns=names)
        return frame if list(frame.columns) == self.names else frame.reindex(columns=self.names)

    def _renamed(self, frame: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
        if not self.columns and len(frame.columns) > len(self.names):
            raise InputError(_("It has more columns than the first file: name those to use with --columns."))
        return frame.rename(columns={match_name(list(frame.columns), name): name for name in needed})

    def survey(self, file: Piece, most: int | None) -> tuple[Survey, pd.DataFrame] | None:
        """A sample, with enough rows to show each column's labels or range, and then all the rows."""
        try:
            frame = self.read(file)
        except EmptyTable:
            return None
        whole = frame[self.columns] if self.columns else frame
        if most is None or len(frame) <= most:
            return Survey(file, len(frame), frame), whole
        rows = [np.arange(most)]
        for _name, values in frame.items():
            if values.dtype.kind != "O":
                rows.append(values.agg(["idxmin", "idxmax"]).to_numpy() if values.count() else rows[0])
            else:
                rows.append(values.drop_duplicates().index[:_MOST_LEVELS].to_numpy())
        return Survey(file, len(frame), frame.iloc[np.unique(np.concatenate(rows))]), whole


class ManyTables:
    """Stands in for an `OpenTable`. If Dask is to ``spread`` the reading, `frame` gives a sample."""

    def __init__(
        self, path: Path, options: Sequence[Any], spread: Callable[..., Iterable[Survey]] | None
    ) -> None:
        files = list(_pieces(path))
        self.files, self.options, self._spread = files, options, spread
        self.numbers: list[str] = []  # the columns to copy as they were read
        for file in files:
            try:
                with opened(file, options) as table:
                    self.names = table.names
                    return
            except EmptyTable:
                if file == files[-1]:
                    raise

    def frame(
        self,
        columns: Sequence[str] | None,
        keep_others: bool,
        text: Sequence[str],
        labels: Mapping[str, Any] = {},
    ) -> pd.DataFrame:
        needed = [match_name(self.names, name) for name in columns] if columns else None
        request = Request(self.options, self.names, needed, keep_others, list(text), labels)
        surveys = self._surveyed(request)
        mixed = {name: pair for name in needed or self.names if (pair := _disagreeing(surveys, name))}
        for name in mixed.keys() - labels.keys():
            raise InputError(
                _(
                    "Column “{column}” holds different kinds of value in {first} and {second}: mend one, or "
                    "name the column in --text.",
                    column=name,
                    first=mixed[name][0],
                    second=mixed[name][1],
                )
            )
        if mixed:  # Labels such as 1 and 2 in one file, and 1 and b in another.
            return self.frame(columns, keep_others, [*text, *mixed], labels)
        frame = pd.concat([survey.sample for survey in surveys], ignore_index=True).infer_objects()
        for name in set(needed or self.names) - set(text):
            if frame[name].dtype.kind == "O":
                _refuse_lookalikes(frame[name], name in labels)
        self.request, self.surveys = request, surveys
        return frame

    def _surveyed(self, request: Request) -> list[Survey]:
        found: Iterable[Survey]
        if self._spread:
            found = self._spread(
                partial(request.survey, most=max(_ROWS_SAMPLED // len(self.files), 100)), self.files
            )
        else:
            found = (pair[0] for file in self.files if (pair := request.survey(file, None)))
        surveys, count = [], 0
        for survey in found:
            surveys.append(survey)
            check_shape(count := count + len(survey.sample), len(survey.sample.columns))
        return surveys

    def copy(self, numbers: pd.DataFrame) -> pd.DataFrame | None:
        """None with ``spread``: each file is then copied as it is written."""
        if self._spread:
            self.numbers = list(numbers.columns)
            return None
        copies = [self.request.copy(one.file, one.sample[numbers.columns]) for one in self.surveys]
        return pd.concat(copies, ignore_index=True)


def _disagreeing(surveys: Sequence[Survey], name: str) -> list[Path]:
    """Two files in which the column is of different kinds, if there are such."""
    columns = (
        (survey.sample[name].dropna(), survey.file.path) for survey in surveys if name in survey.sample
    )
    kinds = {
        is_number(values) or pd.api.types.infer_dtype(values): file for values, file in columns if len(values)
    }
    return list(kinds.values())[:2] if len(kinds) > 1 else []


def _refuse_lookalikes(values: pd.Series, are_labels: bool) -> None:
    seen: dict[str, str] = {}
    labels = [label for label in values.unique() if isinstance(label, str)]
    repeat = are_labels or len(labels) <= max(20, len(values) // 2)
    for label in labels if repeat and not is_prose(labels, len(values)) else ():
        if (other := seen.setdefault(fold(label), label)) != label:
            raise InputError(
                _(
                    "Column “{column}” has “{first}” in one file and “{second}” in another: spell them "
                    "alike, or name the column in --text to keep them apart.",
                    column=values.name,
                    first=other,
                    second=label,
                )
            )
