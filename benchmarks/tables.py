"""Reading a clean CSV file, beside readers that check none of its cells."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from harness import Row, timed

import chalkwork as cw

PEERS = {
    "pandas": pd.read_csv,
    "Polars": pl.read_csv,
    "DuckDB": lambda path: duckdb.read_csv(path).df(),
}


def table(n: int, labelled: bool) -> pd.DataFrame:
    rng = np.random.default_rng(n)
    frame = pd.DataFrame(rng.normal(50, 10, (n, 5)).round(4), columns=list("abcde"))
    if labelled:
        frame["count"] = rng.poisson(20, n)
        frame["site"] = rng.choice(["north", "south", "east", "west"], n)
        frame.loc[rng.random(n) < 0.02, "b"] = np.nan
    return frame


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        for n in 100, 3000, 1_000_000:
            for labelled in False, True:
                (frame := table(n, labelled)).to_csv(path, index=False)
                ours, found = timed(lambda: cw.read_table(path))
                work = f"read_table: {n:,} × {frame.shape[1]}" + ", with labels and gaps" * labelled
                for peer, read in PEERS.items():
                    theirs = timed(lambda read=read: read(path))[0]
                    yield Row(work, peer, theirs, ours, 0, "the cells written", found.equals(frame))
