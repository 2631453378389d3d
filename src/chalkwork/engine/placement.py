"""Evening out the parts that Dask's workers hold. A pass waits for the busiest, and Dask leaves them be."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

from dask.delayed import Delayed, delayed
from distributed import Client, futures_of

_SLACK = 1.05
_TASK_BYTES = 2**18  # A task's own cost, as the bytes that take as long to work on.


def moves(
    holders: Mapping[Hashable, str], sizes: Mapping[Hashable, int], threads: Mapping[str, int]
) -> dict[Hashable, str]:
    """A new worker for each part that should leave one with more than its share."""
    loads, counts, moved = dict.fromkeys(threads, 0.0), Counter(holders.values()), {}
    for part, worker in holders.items():
        loads[worker] += sizes[part] / threads[worker]
    share = sum(sizes[part] for part in holders) / sum(threads.values())
    for part in sorted(holders, key=sizes.__getitem__, reverse=True):
        source, size = holders[part], sizes[part]
        if loads[source] <= _SLACK * share or counts[source] <= threads[source]:
            continue
        load, target = min((loads[worker] + size / count, worker) for worker, count in threads.items())
        if _SLACK * load < loads[source]:
            moved[part], loads[target] = target, load
            loads[source] -= size / threads[source]
            counts.update({source: -1, target: 1})
    return moved


def evened(client: Client, tasks: Sequence[Delayed]) -> list[Delayed]:
    """The same persisted parts, some of them on other workers. One that is lost is made again as before."""
    futures = {future.key: future for future in futures_of(list(tasks))}
    places, threads = client.who_has(list(futures.values())), client.nthreads()
    holders = {key: held[0] for key, held in places.items() if held and held[0] in threads}
    if not holders:
        return list(tasks)
    sizes = {key: size + _TASK_BYTES for key, size in client.nbytes(list(holders), summary=False).items()}
    move = partial(client.submit, _moved, pure=False)
    if targets := moves(holders, sizes, threads):
        move(None).result()  # Dask hands a task back to its data unless it has seen that the task is quick.
    copies = {
        key: delayed(move(futures[key], workers=worker, allow_other_workers=True))
        for key, worker in targets.items()
    }
    return [copies.get(task.key, task) for task in tasks]


def _moved(part: Any) -> Any:
    return part
