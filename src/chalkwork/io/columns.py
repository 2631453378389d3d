"""Tables whose columns are of different kinds: each is numbers or labels."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_matrix, default_names
from chalkwork.io.labels import Label, as_label, numbered_labels
from chalkwork.language import _

Kind = Literal["auto", "numbers", "labels"]


class Column(NamedTuple):
    name: str
    values: np.ndarray  # doubles, with NaN for a gap; or places in ``levels``, with -1
    levels: list[Label] | None = None
    ordered: bool = False  # whether the user gave the levels their order

    @property
    def gaps(self) -> np.ndarray:
        return np.isnan(self.values) if self.levels is None else self.values < 0

    def only(self, rows: np.ndarray) -> "Column":
        """These rows, without the levels that they lack."""
        values = self.values[rows]
        if self.levels is None:
            return Column(self.name, values)
        present = np.bincount(values + 1, minlength=len(self.levels) + 1)[1:] > 0
        levels = [level for level, kept in zip(self.levels, present, strict=True) if kept]
        return Column(self.name, np.append(present.cumsum() - 1, -1)[values], levels, self.ordered)


def as_column(x: Any, name: str, kind: Kind = "auto") -> Column:
    """A list, array or series. ``name`` is used if it has none. Text, truth values and categories are labels.

    Levels are sorted, bar those of a pandas category, which keep their order.
    """
    name = own if isinstance(own := getattr(x, "name", None), str) and own else name
    if hasattr(x, "to_frame") and not hasattr(x, "to_numpy"):
        raise InputError(_("This needs “{column}” in memory: call compute() on it first.", column=name))
    if kind != "numbers" and hasattr(x, "iloc") and x.ndim == 1 and x.dtype.name in ("str", "string"):
        codes, found = x.factorize(sort=True)  # Far quicker than through Python's strings.
        if len(found):
            return Column(name, codes, found.tolist())
    if type(x).__name__ in ("Categorical", "CategoricalIndex"):
        from pandas import Series

        x = Series(x)
    if kind != "numbers" and hasattr(x, "iloc") and hasattr(x, "cat"):
        # The bins that `pandas.cut` makes, and dates, go by their text.
        levels = [as_label(c if isinstance(c, Label) else str(c), name) for c in x.cat.categories.tolist()]
        column = Column(name, x.cat.codes.to_numpy(np.intp), levels, bool(x.cat.ordered))
        return column.only(np.arange(len(x)))
    cells = _cells(x, name)
    if kind == "labels" or (kind == "auto" and _holds_labels(cells)):
        return Column(name, *numbered_labels(cells, name))
    values = _numbers(cells, name)
    if (infinite := np.isinf(values)).any():
        row = int(infinite.argmax())
        need = _("values must be finite; write NaN for a missing one")
        raise InputError(
            _(
                "Row {row} of column “{column}” is {value}, but {need}.",
                row=row + 1,
                column=name,
                value=values[row],
                need=need,
            )
        )
    return Column(name, values)


def _cells(x: Any, name: str) -> np.ndarray:
    if hasattr(x, "to_frame"):
        x = x.to_numpy()
    elif hasattr(x, "__array__") and not np.iterable(x):
        x = np.asarray(x)
    if isinstance(x, str | Mapping) or not np.iterable(x):
        raise InputError(_("{name} must be one column of values.", name=name))
    cells = as_matrix(x if hasattr(x, "__len__") else list(x), labels=True, name=name).cells
    if cells.shape[1] != 1:
        raise InputError(_("{name} must be one column of values.", name=name))
    if cells.dtype.kind in "mM":
        raise InputError(_("Column “{column}” holds times: turn them into numbers first.", column=name))
    return cells[:, 0]


def _holds_labels(cells: np.ndarray) -> bool:
    if cells.dtype != object:
        return cells.dtype.kind in "bU"
    from pandas.api.types import infer_dtype

    # Numbers with a word among them are not labels: `_numbers` will name the word.
    return infer_dtype(cells) in ("string", "boolean")


def _numbers(cells: np.ndarray, name: str) -> np.ndarray:
    try:
        return as_matrix(cells).cells[:, 0].astype(float, copy=False)
    except InputError as error:
        slots = {**error.message.slots, "column": name}
        message = _("Row {row} of column “{column}” is “{value}”, not a number: mend the cell.", **slots)
        raise type(error)(error.message._replace(slots=slots) if "error" in slots else message) from None


def split_columns(table: Any) -> dict[str, Any]:
    """A frame, a dict of lists or an array, as its columns by name, still unchecked."""
    if isinstance(table, Mapping):
        return {str(name): column for name, column in table.items()}
    if hasattr(table, "to_frame"):
        return {table.name if isinstance(table.name, str) and table.name else "x": table}
    if hasattr(table, "columns") and hasattr(table, "dtypes"):
        names = [str(name) for name in table.columns]
        if len(set(names)) < len(names):
            raise InputError(
                _("Two columns are called “{name}”: rename one.", name=max(names, key=names.count))
            )
        return {text: table[name] for text, name in zip(names, table.columns, strict=True)}
    cells = as_matrix(table, labels=True).cells
    return dict(zip(default_names(cells.shape[1]), cells.T, strict=True))


def as_columns(
    table: Any,
    wanted: str | Sequence[Any] | None = None,
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
) -> list[Column]:
    """The ``wanted`` columns, or all. Those named in ``numbers`` or ``labels`` are taken as that kind."""
    found = split_columns(table)
    names = list(found) if wanted is None else [wanted] if isinstance(wanted, str) else list(map(str, wanted))
    if absent := [name for name in names if name not in found]:
        raise InputError(
            _("There is no column “{name}”: the columns are {names}.", name=absent[0], names=list(found)[:30])
        )
    kinds: dict[str, Kind] = {**dict.fromkeys(labels, "labels"), **dict.fromkeys(numbers, "numbers")}
    columns = [as_column(found[name], name, kinds.get(name, "auto"))._replace(name=name) for name in names]
    check_lengths(columns)
    return columns


def check_lengths(columns: Sequence[Column]) -> None:
    for column in columns[1:]:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                _(
                    "{first} has {count} values but {second} has {other}: they must pair up row by row.",
                    first=columns[0].name,
                    count=len(columns[0].values),
                    second=column.name,
                    other=len(column.values),
                )
            )


def complete(columns: Sequence[Column]) -> tuple[list[Column], int]:
    """The rows that have a value in every column, and how many others there were."""
    check_lengths(columns)
    gaps = np.logical_or.reduce([column.gaps for column in columns])
    dropped = int(np.count_nonzero(gaps))
    return [column.only(~gaps) if dropped else column for column in columns], dropped
