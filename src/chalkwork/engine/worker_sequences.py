"""Whole sequences on Dask's workers."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed

from chalkwork.engine.parts import Rows, joined, located
from chalkwork.engine.sequence_parts import Answer, grouped, in_given_order, is_bag, whole_sequences
from chalkwork.engine.workers import (
    Scattered,
    Sealed,
    as_array,
    counted,
    cut_to,
    in_partition,
    is_column_beside,
    measured,
    partitions,
    ship,
    work_on,
)
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_lengths
from chalkwork.language import _

_PLACE, _GIVEN = "chalkwork place", "chalkwork given"
_MOST_ROWS = 2**40  # of a partition


def scattered_sequences(X: Any, y: Any, lengths: Any, sequence: str | None) -> Scattered[Rows]:
    X, y = _with_given(X, y, sequence)
    tasks, counts, keep = measured(X)
    if sequence is not None:
        tasks, sizes, keep = measured(_shuffled(X, tasks, counts, y, sequence))
        firsts = np.cumsum([0, *counts])
        held = [
            delayed(_from_frame)(task, sequence, firsts)
            for task, size in zip(tasks, sizes, strict=True)
            if size
        ]
    else:
        held = _held(X, tasks, counts, y, lengths)[0] if sum(counts) else []
    if not held:
        raise InputError(_("{name} has no rows.", name="X"))
    return Scattered(held, keep)


def _with_given(X: Any, y: Any, sequence: str | None) -> tuple[Any, Any]:
    return (X.assign(**{_GIVEN: y}), None) if sequence is not None and is_column_beside(X, y) else (X, y)


def _held(
    X: Any, tasks: Sequence[Delayed], counts: list[int], y: Any, lengths: Any
) -> tuple[list[Delayed], list[int]]:
    """A task for each part of a bag or of rows with lengths, and its number of rows."""
    if is_bag(X):
        sizes = dask.compute(*(delayed(_steps)(task) for task in tasks))
        parts = zip(sizes, tasks, cut_to(counts, y, "states"), accumulate(sizes, initial=0), strict=False)
        return [delayed(_from_bag)(*part) for size, *part in parts if size], [size for size in sizes if size]
    cuts = whole_sequences(as_lengths(lengths, sum(counts)), np.cumsum(counts))
    sizes = [cut.stop - cut.start for cut, _own in cuts]
    pieces = zip(cut_to(sizes, X, "X"), cut_to(sizes, y, "states"), cuts, strict=True)
    return [delayed(_from_rows)(rows, given, cut.start, own) for rows, given, (cut, own) in pieces], sizes


def _steps(sequences: Sequence[Any]) -> int:
    if not all(hasattr(sequence, "__len__") for sequence in sequences):
        raise InputError(_("Each element of the bag must be a whole sequence: a list, an array or a frame."))
    return sum(map(len, sequences))


def _from_rows(X: Any, y: Any, start: int, lengths: np.ndarray) -> tuple[int, Rows]:
    return start, Rows(X, y, None, start, lengths)


def _from_bag(sequences: Sequence[Any], y: Any, start: int) -> tuple[int, Rows]:
    lengths = [len(sequence) for sequence in sequences]
    if y is not None and lengths != [len(given) for given in y]:
        raise InputError(_("Each sequence needs a list of states as long as itself."))
    X, y = (
        None
        if values is None
        else joined([list(one) if isinstance(one, str | tuple) else one for one in values if len(one)])
        for values in (sequences, y)
    )
    return _from_rows(X, y, start, np.array([length for length in lengths if length]))


def _shuffled(X: Any, tasks: Sequence[Delayed], counts: list[int], y: Any, sequence: str) -> Any:
    """Each sequence in one partition, its rows marked with their task and place. Only ``y`` needs ``counts``.

    It goes by the tasks, since Dask may cut the same files differently for each query of a frame.
    """
    given = [None] * len(tasks) if y is None else cut_to(counts, y, "states")
    marked = [
        delayed(_marked)(task, given[number], number)
        for number, task in enumerate(tasks)
        if y is None or counts[number]
    ]
    meta = _marked(X._meta, None if y is None else [], 0)
    with dask.config.set({"dataframe.convert-string": False}):  # Or the states would all become text.
        # Not from_delayed, which either checks each partition's types or loses tasks.
        graph, keys = dict(delayed(list)(marked).dask), [task.key for task in marked]
        frame = dask.dataframe.from_graph(graph, meta, (None,) * (len(keys) + 1), keys, "marked")
    return frame.shuffle(sequence, shuffle_method="tasks")


def _marked(frame: pd.DataFrame, y: Any, number: int) -> pd.DataFrame:
    marked = frame.assign(**{_PLACE: number * _MOST_ROWS + np.arange(len(frame))})
    if y is not None:
        marked[_GIVEN] = pd.Series(np.asarray(y, object), frame.index, object)
    return marked


def _unmarked(frame: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame, Any]:
    frame = frame.sort_values(_PLACE)
    return frame.pop(_PLACE).to_numpy(), frame, frame.pop(_GIVEN) if _GIVEN in frame else None


def _from_frame(frame: pd.DataFrame, sequence: str, firsts: np.ndarray) -> tuple[np.ndarray, Rows]:
    marks, frame, y = _unmarked(frame)
    places = firsts[marks // _MOST_ROWS] + marks % _MOST_ROWS
    order, rows = located(places, grouped, frame, y, sequence)
    return places[order], rows._replace(start=int(places[0]))


def lazy_answers(
    answer: Answer, no_rows: np.ndarray, X: Any, y: Any, lengths: Any, sequence: str | None
) -> dask.array.Array:
    X, y = _with_given(X, y, sequence)
    job = ship(answer, holding=(X, y))
    if sequence is not None:
        tasks, counts = (partitions(X), []) if y is None else counted(X)
        found = [
            delayed(_by_source, nout=len(tasks))(job, task, sequence, len(tasks))
            for task in partitions(_shuffled(X, tasks, counts, y, sequence))
        ]
        blocks = [delayed(_in_place)(no_rows, *pieces) for pieces in zip(*found, strict=True)]
        sizes: Sequence[Any] = [np.nan] * len(blocks)
    elif is_bag(X) and y is None:
        blocks = [delayed(_of_bag)(job, task, number, no_rows) for number, task in enumerate(partitions(X))]
        sizes = [np.nan] * len(blocks)
    else:
        held, sizes = _held(X, *counted(X), y, lengths)
        blocks = [delayed(work_on)(job, task) for task in held]
        if not blocks:
            raise InputError(_("{name} has no rows.", name="X"))
    return as_array(blocks, sizes, no_rows)


def _of_bag(job: Sealed, sequences: Any, number: int, no_rows: np.ndarray) -> np.ndarray:
    try:
        return work_on(job, _from_bag(sequences, None, 0)) if _steps(sequences) else no_rows
    except InputError as error:
        raise in_partition(error, number) from None


def _by_source(job: Sealed, frame: pd.DataFrame, sequence: str, sources: int) -> list[Any]:
    """For each partition that the rows came from, their places there and their answers."""
    if not len(frame):
        return [None] * sources
    marks, frame, y = _unmarked(frame)
    try:
        found = work_on(
            Sealed(lambda rows: in_given_order(job.contents[0], rows, y, sequence)), (marks, frame)
        )
    except InputError as error:
        if not isinstance(mark := error.message.slots.get("row"), int):
            raise
        number, row = divmod(mark, _MOST_ROWS)
        raise in_partition(
            type(error)(error.message._replace(slots={**error.message.slots, "row": row})), number
        ) from None
    cuts = marks.searchsorted(np.arange(1, sources) * _MOST_ROWS)
    return list(zip(np.split(marks, cuts), np.split(found, cuts), strict=True))


def _in_place(no_rows: np.ndarray, *pieces: Any) -> np.ndarray:
    marks, found = zip((np.empty(0, np.int64), no_rows), *filter(None, pieces), strict=True)
    return np.concatenate(found)[np.concatenate(marks).argsort()]
