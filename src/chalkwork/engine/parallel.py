"""Map and map-reduce over chunks, on a pool of threads.

Results are merged in the order of the items, so the answer has the same bits for any number of threads.
"""

import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from chalkwork.errors import InputError
from chalkwork.language import _

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 256


class _Abandoned(Exception):
    """Ends a worker's task after Ctrl-C, or an error in another thread."""


class _Local(threading.local):
    abandon: threading.Event | None = None


_local = _Local()
_threads: int | None = None


def set_threads(count: int | str | None) -> None:
    """Use ``count`` threads. ``None`` restores the default: ``CHALKWORK_THREADS``, or every core."""
    global _threads
    _threads = None if count is None else _checked(count)


def _checked(count: int | str) -> int:
    if not str(count).isdecimal() or int(count) < 1:
        raise InputError(_("The number of threads must be 1 or more, not “{count}”.", count=count))
    return int(count)


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _threads or _checked(os.environ.get("CHALKWORK_THREADS") or cores)


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork. Threads start on demand."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="chalkwork")


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Within this, maps run on their caller's thread."""
    before, _local.abandon = _local.abandon, _local.abandon or threading.Event()
    try:
        yield
    finally:
        _local.abandon = before


def interruptible(items: Iterable[T]) -> Iterator[T]:
    """``items``, cut short when the map that this thread works for has been abandoned."""
    abandon = _local.abandon
    for item in items:
        if abandon is not None and abandon.is_set():
            raise _Abandoned
        yield item


def _deliver_in_order(function: Callable[[T], R], items: Sequence[T], deliver: Callable[[R], None]) -> None:
    """Hand each result on as soon as those before it have gone, so that few are alive at once."""
    # A map inside a map runs on its caller's thread.
    helpers = 0 if _local.abandon else min(thread_count(), len(items)) - 1
    if helpers < 1:
        for item in interruptible(items):
            deliver(function(item))
        return

    ready: dict[int, R] = {}
    failures: dict[int, Exception] = {}
    positions, delivered = iter(range(len(items))), 0
    abandon, delivering = threading.Event(), threading.Lock()

    def flush() -> None:
        nonlocal delivered
        while delivered in ready:
            deliver(ready.pop(delivered))
            delivered += 1

    def work() -> None:
        _local.abandon = abandon
        try:
            while not failures and not abandon.is_set() and (position := next(positions, None)) is not None:
                try:
                    ready[position] = function(items[position])
                    with delivering:
                        flush()
                except Exception as error:
                    failures[position] = error
        finally:
            _local.abandon = None

    tasks = [_pool(os.getpid()).submit(work) for _helper in range(helpers)]
    try:
        work()
        wait([task for task in tasks if not task.cancel()])
    finally:
        abandon.set()
    if failures:
        raise failures[min(failures)]  # The one that a single thread would have met.


def parallel_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """``[function(item) for item in items]``."""
    if len(items) == 1:
        return [function(items[0])]
    results: list[R] = []
    _deliver_in_order(function, items, results.append)
    return results


def map_reduce(function: Callable[[T], R], items: Sequence[T]) -> R:
    """The sum of ``function(item)`` over at least one item, added from left to right."""
    if len(items) == 1:
        return function(items[0])
    total: list[R] = []

    def add(result: R) -> None:
        total.append(operator.add(total.pop(), result) if total else result)

    _deliver_in_order(function, items, add)
    return total[0]


class Sums(tuple):
    """A tuple that adds entry by entry, for work with several results."""

    def __add__(self, other: tuple) -> "Sums":
        return Sums(map(operator.add, self, other))
