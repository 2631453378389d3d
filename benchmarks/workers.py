"""Mixtures on a real Dask scheduler and worker processes on loopback, and on a mapped file.

It writes about 15 GB to the temporary folder.
"""

import logging
import math
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster, wait
from harness import Row, timed

import chalkwork as cw
from chalkwork.engine.parallel import thread_count

LIMIT = 800_000_000  # bytes, for each of two workers
FILE_ROWS = 250_000


def points(seed: int, n: int, d: int, k: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) + 3 * np.random.default_rng(0).normal(size=(k, d))[rng.integers(k, size=n)]


def made_on_workers(n: int, parts: int, d: int, k: int) -> da.Array:
    def block(block_id: tuple[int, int]) -> np.ndarray:
        return points(block_id[0], n // parts, d, k)

    X = da.map_blocks(block, chunks=((n // parts,) * parts, (d,)), meta=np.empty((0, d))).persist()
    wait(X)
    return X


def stepping(d: int, k: int, steps: int) -> cw.Mixture:
    start = cw.Mixture(k, max_iter=1, random_state=0).fit(points(0, 200, d, k))
    return cw.Mixture(init=start, max_iter=steps, tol=0)


@contextmanager
def cluster(workers: int, **options: Any) -> Iterator[Client]:
    options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options
        ) as started,
        Client(started) as client,
    ):
        yield client


class Iteration(NamedTuple):
    seconds: float
    bytes: float


def an_iteration(model: cw.Mixture, X: Any) -> Iteration:
    """The mean time, and all the traffic on loopback, between one iteration's start and the next."""
    stamps = []

    def stamp(_number: int) -> None:
        loopback = next(nic for name, nic in psutil.net_io_counters(True).items() if name.startswith("lo"))
        stamps.append((time.perf_counter(), loopback.bytes_sent))

    with mock.patch("chalkwork.engine.progress.count", stamp):
        model.fit(X)
    return Iteration(*np.diff(stamps, axis=0).mean(axis=0))


def compared(work: str, peer: str, theirs: tuple[float, Any], ours: tuple[float, Any], target: float) -> Row:
    error = abs(ours[1] / theirs[1] - 1).max()
    return Row(work, peer, theirs[0], ours[0], target, f"within {error:.0e}", error < 1e-9)


def against_threads(d: int, k: int, mapped: bool) -> Iterator[Row]:
    model, work = stepping(d, k, 10), f"Mixture, 10 steps: n 20,000,000, d {d}, k {k}"
    # Up to Dask's usual 128 MiB a partition, and as many for each worker.
    parts = math.ceil(20_000_000 * d * 8 / 2**27 / thread_count()) * thread_count()
    with cluster(thread_count()):
        scattered = made_on_workers(20_000_000, parts, d, k)
        ours = timed(lambda: model.fit(scattered).history_)
        X = scattered.compute()
    theirs = timed(lambda: model.fit(X).history_)
    yield compared(f"{work}, on workers", "threads, in memory", theirs, ours, 1 / 1.5)
    if not mapped:
        return
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        ours = timed(lambda: model.fit(np.load(path, mmap_mode="r")).history_)
    yield compared(f"{work}, mapped", "threads, in memory", theirs, ours, 0)


def traffic() -> Iterator[Row]:
    with cluster(2):
        model = stepping(8, 8, 11)
        model.fit(made_on_workers(80_000, 8, 8, 8))
        few, many, cut_finely = (
            an_iteration(model, made_on_workers(n, parts, 8, 8))
            for n, parts in [(80_000, 8), (8_000_000, 8), (80_000, 400)]
        )
    yield Row(
        "An iteration on 8 partitions: n 8,000,000, d 8, k 8",
        "n 80,000",
        few.seconds,
        many.seconds,
        0,
        f"{many.bytes / 1000:.0f} kB moved, against {few.bytes / 1000:.0f}",
        many.bytes < 1.5 * few.bytes,
    )
    yield Row(
        "An iteration on 400 partitions: n 80,000",
        "8 partitions",
        few.seconds,
        cut_finely.seconds,
        0,
        f"{cut_finely.bytes / 1000:.0f} kB moved",
        True,
    )


@contextmanager
def peak_memory(processes: list[int]) -> Iterator[np.ndarray]:
    watched, peaks, done = [*map(psutil.Process, processes)], np.zeros(len(processes)), threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            np.maximum(peaks, [process.memory_info().rss for process in watched], out=peaks)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def fit_files(files: list[Path]) -> tuple[float, float, float, cw.Mixture]:
    """The time, the peak memory of a worker and of the client with its scheduler, and the model."""
    with cluster(2, memory_limit=LIMIT) as client:
        workers = client.run(os.getpid)
        with peak_memory([os.getpid(), *workers.values()]) as peaks:
            began = time.perf_counter()
            model = stepping(8, 8, 3).fit(dd.read_parquet(files))
            taken = time.perf_counter() - began
        assert client.run(os.getpid) == workers, "a worker ran out of memory"
    return taken, peaks[1:].max(), peaks[0], model


def larger_than_memory() -> Iterator[Row]:
    count = 3 * 2 * LIMIT // (FILE_ROWS * 8 * 8)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number:04}.parquet") for number in range(count)]
        for number, file in enumerate(files):
            frame = pd.DataFrame(points(number, FILE_ROWS, 8, 8), columns=list("abcdefgh"))
            frame.to_parquet(file, compression=None, use_dictionary=False)
        size = sum(file.stat().st_size for file in files)
        tenth, whole = fit_files(files[: count // 10]), fit_files(files)
        model = whole[3]
        error = abs(sum(model.log_likelihood(pd.read_parquet(f)) for f in files) / model.log_likelihood_ - 1)
    yield Row(
        f"Mixture, 3 steps: {size / 1e9:.1f} GB of Parquet (n {count * FILE_ROWS:,}, d 8, k 8), "
        f"two workers of {LIMIT / 1e9} GB",
        "a tenth of the rows",
        tenth[0],
        whole[0],
        0,
        f"peak {whole[1] / 1e6:.0f} MB a worker, against {tenth[1] / 1e6:.0f}; "
        f"client {whole[2] / 1e6:.0f} MB, against {tenth[2] / 1e6:.0f}; likelihood within {error:.0e}",
        whole[1] < 1.2 * tenth[1] and whole[2] < 1.2 * tenth[2] and error < 1e-9,
    )


def rows() -> Iterator[Row]:
    yield from larger_than_memory()
    yield from traffic()
    yield from against_threads(2, 4, mapped=True)
    yield from against_threads(8, 8, mapped=False)
