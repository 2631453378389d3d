"""Parts on Dask: sent to the workers once, and summed as a tree."""

import ctypes
import multiprocessing
import operator
import os
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, reduce
from itertools import accumulate, compress, pairwise
from typing import Any, TypeVar

import dask
import dask.array
import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof
from dask.task_spec import DataNode, Task, TaskRef
from distributed import Client, Future, LocalCluster, default_client
from distributed.system import MEMORY_LIMIT

from chalkwork.engine.parallel import on_one_thread
from chalkwork.engine.parts import Parts, Rows, check_length, is_dask, joined, length, located, take
from chalkwork.engine.placement import evened
from chalkwork.errors import InputError
from chalkwork.language import _

T = TypeVar("T")
R = TypeVar("R")

_BRANCHES = 8
_PASSES_BEFORE_MOVING = 4  # Moving a part costs a pass or two over it, which only a longer fit repays.
_MOST_PASSES_UNMOVED = 32
_CARRIED = "chalkwork "
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


class Sealed:
    """Dask would search tuples and dataclasses for tasks, and rebuild them."""

    def __init__(self, *contents: Any, holding: Any = None) -> None:
        self.contents, self.holding, self._name = contents, holding, uuid.uuid4().hex

    def __reduce__(self) -> tuple[Any, ...]:
        return Sealed, self.contents

    def __dask_tokenize__(self) -> str:
        """Dask would name each graph by pickling the contents three times."""
        return self._name


def ship(*contents: Any, holding: Any = None) -> Delayed:
    """One task, so that it is sent once and not with every part.

    ``holding`` stays alive on the client with it: workers drop a persisted frame that nothing refers to.
    """
    return delayed(Sealed(*contents, holding=holding), traverse=False)


class Scattered(Parts[T]):
    """Each task gives the rows' places in the whole, and the part.

    Parts are kept from the first pass over them, so a chain of maps keeps only its end.
    """

    def __init__(self, tasks: Sequence[Delayed], keep: bool) -> None:
        self._tasks, self._keep = tasks, keep
        self._passes, self._next_move = 0, _PASSES_BEFORE_MOVING

    @cached_property
    def _graph(self) -> dict[Any, Any]:
        """What gives the parts. A cluster's scheduler knows that already."""
        if self._keep:
            self._tasks = dask.persist(*self._tasks)
        every = delayed(list)(list(self._tasks))
        return {
            key: task
            for key, task in dict(every.dask).items()
            if key != every.key and not isinstance(task, Future)
        }

    def _pass(self, job: Sealed, add: bool) -> list[Any]:
        """As plain tasks, which cost half the time of delayed calls."""
        get = get_scheduler() or dask.threaded.get
        client = getattr(get, "__self__", None)
        if self._passes == self._next_move and isinstance(client, Client):
            self._tasks = evened(client, self._tasks)
            self._next_move += min(self._passes, _MOST_PASSES_UNMOVED)  # Workers come and go.
        self._passes += 1
        name = uuid.uuid4().hex
        graph, shipped = dict(self._graph), f"job-{name}"
        if is_shared := len(self._tasks) > _BRANCHES:  # For a few parts, copies are quicker than a fetch.
            graph[shipped] = DataNode(shipped, job)

        def tasks(kind: str, function: Callable[..., Any], inputs: list[list[Any]]) -> list[Any]:
            keys = [(f"{kind}-{name}", len(graph) + number) for number in range(len(inputs))]
            graph.update((key, Task(key, function, *own)) for key, own in zip(keys, inputs, strict=True))
            return keys

        level = tasks(
            "work",
            work_on,
            [[TaskRef(shipped) if is_shared else job, TaskRef(task.key)] for task in self._tasks],
        )
        while add and len(level) > _BRANCHES:  # The client adds the last few, which saves a round trip.
            level = tasks(
                "add",
                _add,
                [[*map(TaskRef, level[at : at + _BRANCHES])] for at in range(0, len(level), _BRANCHES)],
            )
        if not isinstance(client, Client):
            return list(get(graph, level))
        # The last results are released only now, or Dask would hold this request 10 ms behind that message.
        self._results = client.get(graph, level, sync=False)
        # Past the scheduler, where the workers are sure to be within reach.
        return client.gather(self._results, direct=isinstance(client.cluster, LocalCluster) or None)

    def map(self, function: Callable[..., R], *arguments: Any) -> "Scattered[R]":
        job = ship(function, *arguments)
        return Scattered([delayed(_prepare)(job, task) for task in self._tasks], self._keep)

    def first(self, function: Callable[..., R], *arguments: Any) -> R:
        return delayed(work_on)(ship(function, *arguments), self._tasks[0]).compute()

    def where(self, test: Callable[[T], Any]) -> "Scattered[T]":
        passed = self.collect(test)
        return Scattered(list(compress(self._tasks, passed)) or self._tasks, self._keep)

    def collect(self, function: Callable[..., R], *arguments: Any) -> list[R]:
        return self._pass(Sealed(function, *arguments), add=False)

    def sum(self, function: Callable[..., R], *arguments: Any) -> R:
        return _add(*self._pass(Sealed(function, *arguments), add=True))


@cache
def _reuse_scratch_memory() -> None:
    """Dask starts its workers with glibc set to hand back every freed array, which triples a pass's time.

    Unless the user chose another setting, let it keep 32 MB of small ones.
    """
    if multiprocessing.parent_process() and os.environ.get("MALLOC_TRIM_THRESHOLD_") == "65536":
        with suppress(AttributeError, OSError, TypeError):  # Another C library, which ignores the setting.
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_TRIM_THRESHOLD, 2**25)
            mallopt(_MMAP_THRESHOLD, 2**23)


def work_on(job: Sealed, held: tuple[Any, Any]) -> Any:
    (function, *arguments), (places, part) = job.contents, held
    _reuse_scratch_memory()
    with on_one_thread():  # Dask has a thread for each core already.
        return located(places, function, part, *arguments)


def _prepare(job: Sealed, held: tuple[Any, Any]) -> tuple[Any, Any]:
    return held[0], work_on(job, held)


def _add(*results: Any) -> Any:
    return reduce(operator.add, results)


def has_cluster() -> bool:
    try:
        return bool(default_client())
    except ValueError:
        return False


def _by_rows_only(X: Any) -> Any:
    """An array cut across its columns too is joined up again."""
    if isinstance(X, Delayed) or not getattr(X, "ndim", 1):
        raise InputError(_("Dask's data must be an array, a frame or a bag: compute any other first."))
    is_cut = isinstance(X, dask.array.Array) and X.npartitions > X.numblocks[0]
    return X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if is_cut else X


def partitions(X: Any) -> list[Delayed]:
    tasks = _by_rows_only(X).to_delayed()
    return list(tasks.flat) if isinstance(tasks, np.ndarray) else list(tasks)


def measured(X: Any) -> tuple[Sequence[Delayed], list[int], bool]:
    """The partitions, their numbers of rows, and whether to keep what they give.

    A cluster's workers spill to disk. Dask's plain threads cannot, so there large data is read on each pass.
    """
    tasks, on_cluster = partitions(X), has_cluster()
    if isinstance(X, dask.array.Array) and not np.isnan(X.nbytes):
        return tasks, list(X.chunks[0]), on_cluster or X.nbytes < MEMORY_LIMIT / 8
    if on_cluster:  # Under new keys: those of an earlier fit may be in the middle of being released.
        tasks = list(dask.persist(*map(delayed(_joined, pure=False), tasks)))
    counts, sizes = zip(*dask.compute(*(delayed(_measure)(task) for task in tasks)), strict=True)
    return tasks, list(counts), on_cluster or sum(sizes) < MEMORY_LIMIT / 8


def counted(X: Any) -> tuple[Sequence[Delayed], list[int]]:
    """The partitions and their numbers of rows. Nothing is kept, and an array may know those already."""
    tasks = partitions(X)
    counts: list[Any] = list(X.chunks[0]) if isinstance(X, dask.array.Array) else [np.nan]
    return tasks, list(dask.compute(*map(delayed(length), tasks))) if np.isnan(sum(counts)) else counts


def _measure(part: Any) -> tuple[int, int]:
    return length(part), sizeof(part)


def cut_to(counts: Sequence[int], values: Any, name: str) -> Sequence[Any]:
    """``values`` in pieces with ``counts`` rows, however they are cut now."""
    if values is None:
        return [None] * len(counts)
    bounds = list(pairwise(accumulate(counts, initial=0)))
    if not is_dask(values):
        check_length(name, len(values), sum(counts))
        return [delayed(take(values, slice(*bound)), traverse=False) for bound in bounds]
    if any(str(key).startswith(("zpartd", "('zpartd")) for key in delayed(list)(partitions(values)).dask):
        raise InputError(
            _(
                "Dask shuffles the rows of {name} into another order each time that it reads them: give "
                "columns of one frame, or persist() that frame first.",
                name=name,
            )
        )
    tasks, own = counted(values)
    check_length(name, sum(own), sum(counts))
    sources = list(zip(tasks, pairwise(accumulate(own, initial=0)), strict=True))
    return [
        delayed(_joined)(
            *(
                delayed(take)(task, slice(max(start - first, 0), stop - first))
                for task, (first, last) in sources
                if max(start, first) < min(stop, last)
            )
        )
        for start, stop in bounds
    ]


def _joined(*pieces: Any) -> Any:
    return joined(pieces)


def is_column_beside(X: Any, values: Any) -> bool:
    """Whether both come row by row from one frame. They are then read as one, since a merge or a sort may
    give each reading its own order."""
    if not (
        is_dask(values) and hasattr(X, "expr") and hasattr(values, "expr") and (X.ndim, values.ndim) == (2, 1)
    ):
        return False
    from dask.dataframe.dask_expr._expr import are_co_aligned

    return are_co_aligned(X.expr, values.expr)


class _Carried:
    """Stands for values that travel as a last column of ``X``."""

    def __init__(self, column: str, name: Any) -> None:
        self.column, self.name = column, name


def scattered_rows(X: Any, y: Any, weights: Any) -> Scattered[Rows]:
    given = {"y": y, "sample_weight": weights}
    carried = {name: values for name, values in given.items() if is_column_beside(X, values)}
    if carried:
        X = X.assign(**{_CARRIED + name: values for name, values in carried.items()})
    tasks, counts, keep = measured(X)
    if not sum(counts):
        raise InputError(_("{name} has no rows.", name="X"))
    beside = [
        [_Carried(_CARRIED + name, values.name)] * len(counts)
        if name in carried
        else cut_to(counts, values, name)
        for name, values in given.items()
    ]
    parts = zip(counts, tasks, *beside, accumulate(counts, initial=0), strict=False)
    return Scattered([delayed(_rows)(*part) for count, *part in parts if count], keep)


def _rows(X: Any, y: Any, weights: Any, start: int) -> tuple[int, Rows]:
    beside = [y, weights]
    for place, one in enumerate(beside):
        if isinstance(one, _Carried):
            X, beside[place] = X.drop(columns=one.column), X[one.column].rename(one.name)
    return start, Rows(X, beside[0], beside[1], start)


def lazily(answer: Callable[[Any], np.ndarray], X: Any, no_rows: np.ndarray) -> dask.array.Array:
    """An array with a block for each partition of ``X``. Nothing is computed."""
    X, job = _by_rows_only(X), ship(answer, no_rows, holding=X)
    tasks = partitions(X)  # For a frame, not always as many as it says.
    counts = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(tasks)
    starts = accumulate(counts, initial=0)
    blocks = [delayed(_answer)(job, *part) for part in zip(tasks, range(len(tasks)), starts, strict=False)]
    return as_array(blocks, counts, no_rows)


def as_array(blocks: Sequence[Delayed], counts: Sequence[Any], no_rows: np.ndarray) -> dask.array.Array:
    arrays = [
        dask.array.from_delayed(block, (count, *no_rows.shape[1:]), meta=no_rows)
        for block, count in zip(blocks, counts, strict=True)
    ]
    return dask.array.concatenate(arrays, allow_unknown_chunksizes=True)


def _answer(job: Sealed, part: Any, number: int, start: float) -> np.ndarray:
    answer, no_rows = job.contents
    try:
        return work_on(Sealed(answer), (int(np.nan_to_num(start)), part)) if length(part) else no_rows
    except InputError as error:
        if start >= 0:
            raise
        # Nothing has counted the rows before this partition.
        raise in_partition(error, number) from None


def in_partition(error: InputError, number: int) -> InputError:
    return type(error)(_("In partition {number}: {problem}", number=number, problem=error.message))
