"""Many files read as one table. Each is read as it would be alone, and then they must agree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalkwork.errors import EmptyTable, InputError
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.column_values import is_prose
from chalkwork.io.tables.columns import match_name
from chalkwork.io.tables.limits import check_shape
from chalkwork.io.tables.reading import OpenTable, open_table
from chalkwork.io.tables.spelling import fold
from chalkwork.language import _

_ROWS_SAMPLED = 100_000
_MOST_LEVELS = 1000


@contextmanager
def opened(file: Path, options: Sequence[Any]) -> Iterator[OpenTable]:
    """``options`` are those of `open_table`."""
    try:
        with open_table(file, *options) as table:
            yield table
    except InputError as error:
        raise type(error)(_("In {path}: {problem}", path=file, problem=error.message)) from None


class Survey(NamedTuple):
    file: Path
    n_rows: int
    sample: pd.DataFrame


@dataclass(frozen=True)
class Request:
    """How each file is read. ``names`` are the first file's, which the others may spell in another case."""

    options: Sequence[Any]
    names: list[str]
    columns: list[str] | None
    keep_others: bool
    text: list[str]
    labels: Mapping[str, Any]

    def read(self, file: Path) -> pd.DataFrame:
        with opened(file, self.options) as table:
            frame = table.frame(self.columns, self.keep_others, self.text, self.labels)
            return self._renamed(frame, self.columns or self.names)

    def copy(self, file: Path) -> pd.DataFrame:
        with opened(file, self.options) as table:
            return self._renamed(table.copy(pd.DataFrame()), self.names)[self.names]

    def _renamed(self, frame: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
        if not self.columns and len(frame.columns) > len(self.names):
            raise InputError(_("It has more columns than the first file: name those to use with --columns."))
        return frame.rename(columns={match_name(list(frame.columns), name): name for name in needed})

    def survey(self, file: Path, most: int | None) -> Survey | None:
        """The first rows, and enough others to show each column's labels, or that it varies."""
        try:
            frame = self.read(file)
        except EmptyTable:
            return None
        if most is None or len(frame) <= most:
            return Survey(file, len(frame), frame)
        rows = [np.arange(most)]
        for _name, values in frame.items():
            if values.dtype.kind != "O":
                rows.append(values.agg(["idxmin", "idxmax"]).to_numpy() if values.count() else rows[0])
            else:
                rows.append(values.drop_duplicates().index[:_MOST_LEVELS].to_numpy())
        return Survey(file, len(frame), frame.iloc[np.unique(np.concatenate(rows))])


class ManyTables:
    """Stands in for an `OpenTable`. With ``spread``, a map that may run elsewhere, `frame` gives a sample."""

    def __init__(self, files: list[Path], options: Sequence[Any], spread: Callable[..., Any] | None) -> None:
        self.files, self.options, self._spread = files, options, spread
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
        for name in labels.keys() - set(text):
            _refuse_lookalikes(frame[name])
        if keep_others:  # Otherwise this was only a check.
            self.request, self.surveys = request, surveys
        return frame

    def _surveyed(self, request: Request) -> list[Survey]:
        most = max(_ROWS_SAMPLED // len(self.files), 100) if self._spread else None
        surveys, count = [], 0
        for survey in filter(
            None, (self._spread or map)(lambda file: request.survey(file, most), self.files)
        ):
            surveys.append(survey)
            check_shape(count := count + len(survey.sample), len(survey.sample.columns))
        return surveys

    def copy(self, _numbers: pd.DataFrame) -> pd.DataFrame | None:
        """None with ``spread``: each file is then copied as it is written."""
        return (
            None
            if self._spread
            else pd.concat([self.request.copy(one.file) for one in self.surveys], ignore_index=True)
        )


def _disagreeing(surveys: Sequence[Survey], name: str) -> list[Path]:
    """Two files in which the column is of different kinds, if there are such."""
    columns = ((survey.sample[name].dropna(), survey.file) for survey in surveys if name in survey.sample)
    kinds = {
        is_number(values) or pd.api.types.infer_dtype(values): file for values, file in columns if len(values)
    }
    return list(kinds.values())[:2] if len(kinds) > 1 else []


def _refuse_lookalikes(values: pd.Series) -> None:
    seen: dict[str, str] = {}
    labels = [label for label in values.unique() if isinstance(label, str)]
    for label in () if is_prose(labels, len(values)) else labels:
        if (other := seen.setdefault(fold(label), label)) != label:
            raise InputError(
                _(
                    "Column “{column}” has “{first}” in one file and “{second}” in another: spell them "
                    "alike, "
                    "or name the column in --text to keep them apart.",
                    column=values.name,
                    first=other,
                    second=label,
                )
            )
