"""Tables whose columns are of different kinds: each is numbers or labels."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import compress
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

    def only(self, rows: np.ndarray | slice) -> "Column":
        """These rows, without the levels that they lack."""
        values = self.values[rows]
        if self.levels is None:
            return Column(self.name, values)
        present = np.bincount(values + 1, minlength=len(self.levels) + 1)[1:] > 0
        if not present.all():
            values = np.append(present.cumsum() - 1, -1)[values]
        return Column(self.name, values, list(compress(self.levels, present)), self.ordered)

    def copied(self) -> "Column":
        """For what is worked out lazily, when the caller's own array may have changed."""
        return self if self.levels else Column(self.name, self.values.copy(), self.levels)


def as_column(x: Any, name: str, kind: Kind = "auto") -> Column:
    """A list, array or series. ``name`` is used if it has none. Text, truth values and categories are labels.

    Levels are sorted, bar those of a pandas category, which keep their order.
    """
    name = own if isinstance(own := getattr(x, "name", None), str) and own else name
    if hasattr(x, "to_frame") and not hasattr(x, "to_numpy"):
        raise InputError(_("This needs “{column}” in memory: call compute() on it first.", column=name))
    if kind != "numbers" and is_coded(x):
        array = getattr(x, "array", x)
        if not hasattr(array, "categories"):
            codes, levels = numbered_labels(array, name)
            if levels:  # A column of gaps alone is of no kind.
                return Column(name, codes, levels)
        else:
            # The bins that `pandas.cut` makes, and dates, go by their text.
            levels = [
                as_label(c if isinstance(c, Label) else str(c), name) for c in array.categories.tolist()
            ]
            return Column(name, array.codes.astype(np.intp), levels, bool(array.ordered)).only(slice(None))
    cells = _cells(x, name)
    if kind == "labels" or (kind == "auto" and _holds_labels(cells)):
        return Column(name, *numbered_labels(cells, name))
    values = _numbers(cells, name)
    if (infinite := np.isinf(values)).any():
        row, need = int(infinite.argmax()), _("values must be finite; write NaN for a missing one")
        slots: Any = {"row": row + 1, "column": name, "value": values[row], "need": need}
        raise InputError(_("Row {row} of column “{column}” is {value}, but {need}.", **slots))
    return Column(name, values)


def is_coded(x: Any) -> bool:
    """Whether ``x`` is a pandas column of text or categories, which `as_column` numbers quickly."""
    return hasattr(x, "factorize") and type(x.dtype).__name__ in ("StringDtype", "CategoricalDtype")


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
        return (cells if cells.dtype == float else as_matrix(cells).cells[:, 0]).astype(float, copy=False)
    except InputError as error:
        slots = {**error.message.slots, "column": name}
        message = _("Row {row} of column “{column}” is “{value}”, not a number: mend the cell.", **slots)
        raise type(error)(error.message._replace(slots=slots) if "error" in slots else message) from None


def names_of(names: Any) -> list[str]:
    """One column's name, or several."""
    return [str(name) for name in (names if np.iterable(names) and not isinstance(names, str) else [names])]


def split_columns(table: Any, wanted: Collection[str] | None = None) -> dict[str, Any]:
    """A frame, a dict of lists or an array, as its columns by name, still unchecked.

    A frame is slow to give a column, so those that are not ``wanted`` are None.
    """
    if isinstance(table, Mapping):
        return {str(name): column for name, column in table.items()}
    if hasattr(table, "to_frame"):
        return {table.name if isinstance(table.name, str) and table.name else "x": table}
    if not (hasattr(table, "columns") and hasattr(type(table), "dtypes")):
        cells = as_matrix(table, labels=True).cells
        return dict(zip(default_names(cells.shape[1]), cells.T, strict=True))
    names = list(map(str, keys := list(table.columns)))
    if len(set(names)) < len(names):
        raise InputError(_("Two columns are called “{name}”: rename one.", name=max(names, key=names.count)))
    if wanted is None and hasattr(table, "iat") and len(table) and set(table.dtypes) == {np.dtype(float)}:
        return dict(zip(names, table.to_numpy().T, strict=True))
    pairs = zip(names, keys, strict=True)
    return {name: table[key] if wanted is None or name in wanted else None for name, key in pairs}


def as_columns(
    table: Any,
    wanted: str | Sequence[Any] | None = None,
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
) -> list[Column]:
    """The ``wanted`` columns, or all. Those named in ``numbers`` or ``labels`` are taken as that kind."""
    found = split_columns(table, None if wanted is None else set(names_of(wanted)))
    names = list(found) if wanted is None else names_of(wanted)
    if absent := [name for name in names if name not in found]:
        raise InputError(
            _("There is no column “{name}”: the columns are {names}.", name=absent[0], names=list(found)[:30])
        )
    kinds: dict[str, Kind] = {**dict.fromkeys(labels, "labels"), **dict.fromkeys(numbers, "numbers")}
    columns = [Column(name, *as_column(found[name], name, kinds.get(name, "auto"))[1:]) for name in names]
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
    gaps = reduce(np.logical_or, (column.gaps for column in columns))
    dropped = int(np.count_nonzero(gaps))
    return [column.only(~gaps) if dropped else column for column in columns], dropped
