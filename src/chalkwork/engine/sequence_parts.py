"""Sequences as parts, none of which splits a sequence."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.engine.parts import (
    Parts,
    Rows,
    Streamed,
    Whole,
    check_length,
    is_dask,
    is_outside,
    located,
    rows_per_block,
    take,
)
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_lengths
from chalkwork.language import _

# Gives a row of results for each of the rows, which have their lengths.
Answer = Callable[[Rows], np.ndarray]


class _Reordered(Whole[Any]):
    """Errors name a row by the place that it had."""

    def __init__(self, places: np.ndarray, part: Any) -> None:
        self.places, self.part = places, part

    def map(self, function: Callable[..., Any], *arguments: Any) -> "_Reordered":
        return _Reordered(self.places, self.sum(function, *arguments))

    def sum(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return located(self.places, function, self.part, *arguments)


def sequence_parts(X: Any, y: Any = None, lengths: Any = None, sequence: str | None = None) -> Parts[Rows]:
    """``X`` is rows with ``lengths``, a frame with a ``sequence`` column, or a bag of sequences.

    ``y`` has an entry for each row, or for a bag a list for each sequence. Rows with the same name in
    ``sequence`` need not be together, and keep their order. With neither, all the rows are one sequence.
    """
    _check_arguments(X, lengths, sequence)
    if is_dask(X):
        from chalkwork.engine.worker_sequences import scattered_sequences

        return scattered_sequences(X, y, lengths, sequence)
    y = y.compute() if is_dask(y) else y
    if sequence is not None:
        return _Reordered(*grouped(X, y, sequence))
    if not is_outside(X) or lengths is None:
        return Whole(Rows(X, y, lengths=lengths))
    if y is not None:
        check_length("states", len(y), len(X))
    cuts = whole_sequences(as_lengths(lengths, len(X)), np.arange(0, len(X), rows_per_block(X)))
    return Streamed([Rows(np.asarray(X[cut]), take(y, cut), None, cut.start, own) for cut, own in cuts])


def by_sequences(
    answer: Answer,
    no_rows: np.ndarray,
    X: Any,
    y: Any = None,
    lengths: Any = None,
    sequence: str | None = None,
) -> Any:
    """The answers in the order of ``X``'s rows: an array, which is lazy for Dask's data."""
    _check_arguments(X, lengths, sequence)
    if is_dask(X):
        from chalkwork.engine.worker_sequences import lazy_answers

        return lazy_answers(answer, no_rows, X, y, lengths, sequence)
    if sequence is not None:
        return in_given_order(answer, X, y, sequence)
    found = sequence_parts(X, y, lengths).collect(answer)
    return found[0] if len(found) == 1 else np.concatenate(found)


def _check_arguments(X: Any, lengths: Any, sequence: str | None) -> None:
    if lengths is not None and (sequence is not None or is_bag(X)):
        raise InputError(_("The sequences are marked already: leave out lengths."))
    if sequence is not None and sequence not in list(getattr(X, "columns", ())):
        names = list(getattr(X, "columns", ()))[:30]
        raise InputError(
            _("There is no column “{name}”: the columns are {names}.", name=sequence, names=names)
        )


def is_bag(X: Any) -> bool:
    return is_dask(X) and not hasattr(X, "shape")


def whole_sequences(lengths: np.ndarray, wanted: np.ndarray) -> list[tuple[slice, np.ndarray]]:
    """The rows and lengths of parts that begin at or just after the ``wanted`` rows."""
    starts = np.append(0, lengths.cumsum())
    firsts = np.unique([0, *starts.searchsorted(wanted), len(lengths)])
    return [(slice(int(starts[a]), int(starts[b])), lengths[a:b]) for a, b in pairwise(firsts)]


def grouped(frame: Any, y: Any, sequence: str) -> tuple[np.ndarray, Rows]:
    """The order that brings each sequence's rows together, and the rows in that order."""
    from pandas import factorize

    names = factorize(frame[sequence].to_numpy())[0]
    if (names < 0).any():
        raise InputError(
            _(
                "Row {row} of column “{column}” is empty: fill it in.",
                row=int(names.argmin()) + 1,
                column=sequence,
            )
        )
    if y is not None:
        check_length("states", len(y), len(frame))
    order, others = (
        np.argsort(names, kind="stable"),
        frame[[name for name in frame.columns if name != sequence]],
    )
    return order, Rows(take(others, order), take(y, order), lengths=np.bincount(names))


def in_given_order(answer: Answer, frame: Any, y: Any, sequence: str) -> np.ndarray:
    order, rows = grouped(frame, y, sequence)
    found = located(order, answer, rows)
    restored = np.empty_like(found)
    restored[order] = found
    return restored
