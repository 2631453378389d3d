"""Reading tables, beside readers that check none of their cells."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from harness import Row, timed

import chalkwork as cw

# Arrow's memory and Python's, in a process of its own.
PEAK = """
import sys, tracemalloc, pyarrow
from chalkwork import read_table
tracemalloc.start()
size = read_table(sys.argv[1]).memory_usage().sum()
print((tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory()) / size)
"""


def numbers(n: int, d: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(n).normal(50, 10, (n, d)).round(4)).add_prefix("x")


def mixed(n: int) -> pd.DataFrame:
    """Seven columns, with counts, labels and gaps."""
    rng, frame = np.random.default_rng(n + 1), numbers(n, 5)
    frame.loc[rng.random(n) < 0.02, "x1"] = np.nan
    return frame.assign(count=rng.poisson(20, n), site=rng.choice(["north", "south", "east", "west"], n))


def dated(n: int) -> pd.DataFrame:
    return mixed(n).assign(site=pd.date_range("2020", periods=n, freq="min", unit="us"))


def csv(**style: Any) -> Callable[[pl.DataFrame, Path], Any]:
    return lambda frame, path: frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S", **style)


# How a kind of file is written, and how pandas and Polars are told to read it.
KINDS: dict[str, tuple[Callable[..., Any], ...]] = {
    "CSV": (csv(), pd.read_csv, pl.read_csv),
    "CSV with quotes": (csv(quote_style="non_numeric"), pd.read_csv, pl.read_csv),
    "CSV with dates": (
        csv(),
        partial(pd.read_csv, parse_dates=["site"]),
        partial(pl.read_csv, try_parse_dates=True),
    ),
    "CSV with decimal commas": (
        csv(separator=";", decimal_comma=True),
        partial(pd.read_csv, sep=";", decimal=","),
        partial(pl.read_csv, separator=";", decimal_comma=True),
    ),
    "Parquet": (pl.DataFrame.write_parquet, pd.read_parquet, pl.read_parquet),
    "workbook": (
        lambda frame, path: frame.to_pandas().to_excel(path, index=False, engine="openpyxl"),
        partial(pd.read_excel, engine="calamine"),
    ),
}


def compared(kind: str, frame: pd.DataFrame, path: Path) -> Iterator[Row]:
    write, *peers = KINDS[kind]
    write(pl.from_pandas(frame), path)
    ours, found = timed(lambda: cw.read_table(path))
    work = f"read_table, {kind}: {len(frame):,} × {frame.shape[1]:,}"
    for peer, read in zip(("pandas", "Polars"), peers, strict=False):
        yield Row(
            work, peer, timed(partial(read, path))[0], ours, 0, "the cells written", found.equals(frame)
        )


def grown(kind: str, small: pd.DataFrame, large: pd.DataFrame, path: Path) -> Row:
    times = []
    for frame in small, large:
        KINDS[kind][0](pl.from_pandas(frame), path)
        times.append(timed(lambda: cw.read_table(path))[0])
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK, path]))
    work = f"Growth, read_table, {kind}: {len(large):,} × {large.shape[1]:,}"
    answer = f"peak memory {peak:.1f} times the frame"
    return Row(work, "12 × a tenth of the cells", 12 * times[0], times[1], 1, answer, True)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")  # Only openpyxl minds the name.
        for frame in mixed(100), mixed(3000), mixed(1_000_000), numbers(1_000_000, 5), numbers(200, 5000):
            yield from compared("CSV", frame, path)
        for kind in "CSV with quotes", "CSV with decimal commas", "Parquet":
            yield from compared(kind, mixed(1_000_000), path)
        yield from compared("CSV with dates", dated(1_000_000), path)
        yield from compared("workbook", mixed(10_000), path)


def growth() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        for kind, n in ("CSV", 300_000), ("Parquet", 300_000), ("workbook", 2000):
            yield grown(kind, mixed(n), mixed(10 * n), path)
        yield grown("CSV", numbers(200, 2000), numbers(200, 20_000), path)
