"""Data as parts that are worked on where they lie: in memory, in a mapped file, or on Dask's workers.

A fit touches its data only through `Parts`, so one piece of code serves all three.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial, reduce, wraps
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

T = TypeVar("T")
R = TypeVar("R")
Method = TypeVar("Method", bound=Callable[..., Any])

_CELLS_PER_BLOCK = 2**21


class Rows(NamedTuple):
    """At least one row, in the form that the user gave: an array, a frame, or a list from a bag."""

    X: Any
    y: Any = None
    weights: Any = None
    start: int = 0  # how many rows the earlier parts have
    lengths: Any = None  # of the sequences, from `sequence_parts`


class Parts(ABC, Generic[T]):
    """Each method calls ``function(part, *arguments)``. An `InputError` names the row in the whole data."""

    in_memory = False

    @abstractmethod
    def map(self, function: Callable[..., R], *arguments: Any) -> "Parts[R]":
        """New parts, kept beside the old. They may be lost and made again, so ``function`` must be pure."""

    @abstractmethod
    def first(self, function: Callable[..., R], *arguments: Any) -> R:
        """A small result from the first part alone."""

    @abstractmethod
    def collect(self, function: Callable[..., R], *arguments: Any) -> list[R]:
        """A small result from each part, in order."""

    @abstractmethod
    def sum(self, function: Callable[..., R], *arguments: Any) -> R:
        """The results added up, in an order that depends only on the number of parts."""

    def where(self, test: Callable[[T], Any]) -> "Parts[T]":
        """The parts that pass ``test``; or if none does, all of them, for the next step to refuse."""
        return self


class Whole(Parts[T]):
    in_memory = True

    def __init__(self, part: T) -> None:
        self.part = part

    def map(self, function: Callable[..., R], *arguments: Any) -> "Whole[R]":
        return Whole(function(self.part, *arguments))

    def first(self, function: Callable[..., R], *arguments: Any) -> R:
        return self.sum(function, *arguments)

    def collect(self, function: Callable[..., R], *arguments: Any) -> list[R]:
        return [self.sum(function, *arguments)]

    def sum(self, function: Callable[..., R], *arguments: Any) -> R:
        return function(self.part, *arguments)


class Streamed(Parts[T]):
    """Blocks of a mapped file. Each is prepared afresh on every pass, so that only one is in memory."""

    def __init__(self, blocks: Sequence[Rows], prepare: Callable[[Any], Any] = lambda rows: rows) -> None:
        self._blocks, self._prepare = blocks, prepare

    def map(self, function: Callable[..., R], *arguments: Any) -> "Streamed[R]":
        return Streamed(self._blocks, lambda rows: function(self._prepare(rows), *arguments))

    def where(self, test: Callable[[T], Any]) -> "Streamed[T]":
        return Streamed(list(compress(self._blocks, self.collect(test))) or self._blocks, self._prepare)

    def _results(self, function: Callable[..., R], *arguments: Any) -> Iterator[R]:
        work = self.map(function, *arguments)._prepare
        return (located(rows.start, work, rows) for rows in self._blocks)

    def first(self, function: Callable[..., R], *arguments: Any) -> R:
        return next(self._results(function, *arguments))

    def collect(self, function: Callable[..., R], *arguments: Any) -> list[R]:
        return list(self._results(function, *arguments))

    def sum(self, function: Callable[..., R], *arguments: Any) -> R:
        return reduce(operator.add, self._results(function, *arguments))


def located(places: int | np.ndarray, function: Callable[..., R], *arguments: Any) -> R:
    """Call ``function`` on a part whose rows start at ``places``, or are those rows of the whole."""
    try:
        return function(*arguments)
    except InputError as error:
        if not isinstance(row := error.message.slots.get("row"), int | np.integer):
            raise
        row = places[row - 1] + 1 if isinstance(places, np.ndarray) else places + row
        raise type(error)(error.message._replace(slots={**error.message.slots, "row": int(row)})) from None


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def _is_mapped(X: Any) -> bool:
    return isinstance(X, np.memmap) and X.size > _CELLS_PER_BLOCK


def is_outside(X: Any) -> bool:
    """Whether ``X`` may be larger than memory."""
    return is_dask(X) or _is_mapped(X)


def rows_per_block(X: np.ndarray) -> int:
    return max(_CELLS_PER_BLOCK * len(X) // X.size, 1)


def length(X: Any) -> int:
    """A sparse matrix has no ``len``."""
    return X.shape[0] if hasattr(X, "nnz") else len(X)


def take(values: Any, rows: slice | np.ndarray) -> Any:
    """Some rows of an array, a frame or a list, by position."""
    if isinstance(values, list | tuple) and not isinstance(rows, slice):
        return [values[row] for row in rows]
    return None if values is None else getattr(values, "iloc", values)[rows]


def check_length(name: str, given: int, rows: int) -> None:
    if given != rows:
        raise InputError(
            _("{name} has {given} entries, but X has {rows} rows.", name=name, given=given, rows=rows)
        )


def row_parts(X: Any, y: Any = None, weights: Any = None) -> Parts[Rows]:
    """``X`` in parts, with ``y`` and ``weights`` cut to match. A bag's rows are its elements."""
    if is_dask(X):
        from chalkwork.engine.workers import scattered_rows

        return scattered_rows(X, y, weights)
    y, weights = (values.compute() if is_dask(values) else values for values in (y, weights))
    if not _is_mapped(X):
        return Whole(Rows(X, y, weights))
    for name, values in ("y", y), ("sample_weight", weights):
        if values is not None:
            check_length(name, len(values), len(X))
    size = rows_per_block(X)
    cuts = [slice(start, start + size) for start in range(0, len(X), size)]
    return Streamed([Rows(np.asarray(X[cut]), take(y, cut), take(weights, cut), cut.start) for cut in cuts])


def by_rows(no_rows: Callable[..., np.ndarray]) -> Callable[[Method], Method]:
    """Let a model's method, which answers each row alone, take a mapped file, or Dask's data lazily.

    ``no_rows`` takes the method's arguments but X, and gives an empty array of the right type and width.
    """

    def decorate(method: Any) -> Any:
        @wraps(method)
        def call(model: Any, X: Any, *arguments: Any, **named: Any) -> Any:
            if not is_outside(X):
                return method(model, X, *arguments, **named)
            model._check_fitted()
            if not is_dask(X):
                return np.concatenate(
                    row_parts(X).collect(lambda rows: method(model, rows.X, *arguments, **named))
                )
            from chalkwork.engine.workers import lazily

            answer = partial(_call, portable(model), method.__name__, arguments, named)
            return lazily(answer, X, no_rows(model, *arguments, **named))

        return call

    return decorate


def portable(model: T) -> T:
    """A copy for the workers, which a later fit leaves alone. It has no label for each training row."""
    labels = (getattr(owner, "labels_", None) for owner in (model, getattr(model, "init", None)))
    return deepcopy(model, dict.fromkeys(map(id, labels)))


def _call(model: Any, name: str, arguments: tuple[Any, ...], named: dict[str, Any], X: Any) -> Any:
    return getattr(model, name)(X, *arguments, **named)


def count_rows(parts: Parts[Rows]) -> int:
    return parts.sum(lambda rows: length(rows.X))


def spaced_rows(parts: Parts[Rows], most: int) -> Rows:
    """At most ``most`` rows, in memory and in order: one from each equal stretch of the data."""
    count = count_rows(parts)
    edges = np.linspace(0, count, min(most, count) + 1).astype(np.int64)
    # Not the first of each stretch, which could keep in step with a cycle in the rows.
    places = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    taken = [rows for rows in parts.collect(_rows_at, places) if length(rows.X)]
    return Rows(*(joined([rows[field] for rows in taken]) for field in range(3)))


def _rows_at(rows: Rows, places: np.ndarray) -> Rows:
    own = places[slice(*places.searchsorted([rows.start, rows.start + length(rows.X)]))] - rows.start
    return Rows(*(take(values, own) for values in rows[:3]))


def joined(pieces: Sequence[Any]) -> Any:
    """Arrays, frames or lists, end to end."""
    if pieces[0] is None or len(pieces) == 1:
        return pieces[0]
    if hasattr(pieces[0], "iloc"):
        from pandas import concat

        return concat(pieces)
    if hasattr(pieces[0], "nnz"):
        from scipy.sparse import vstack

        return vstack(pieces)
    if isinstance(pieces[0], list):
        return [row for piece in pieces for row in piece]
    return (np.ma if any(hasattr(piece, "mask") for piece in pieces) else np).concatenate(pieces)
