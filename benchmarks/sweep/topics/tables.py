"""Opening a saved model, and applying it to a file. The benchmark's group "tables" times read_table."""

from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

import chalkwork as cw
from sweep.case import Case, Job

FOLDER = TemporaryDirectory()


def readings(n: int, d: int = 4) -> pd.DataFrame:
    rng = np.random.default_rng(19)
    return pd.DataFrame(rng.normal(3 * rng.integers(3, size=(n, 1)), size=(n, d)).round(3)).add_prefix("x")


def saved(X: pd.DataFrame, name: str) -> Path:
    cw.Mixture(3, n_init=1, max_iter=2, tol=0, random_state=0).fit(X).save(path := Path(FOLDER.name, name))
    return path


def load(d: int) -> Job:
    X = readings(3 * d + 100, d)
    ours, theirs = saved(X, "opened.cw"), Path(FOLDER.name, "opened.joblib")
    joblib.dump(GaussianMixture(3, max_iter=2, random_state=0).fit(X), theirs)
    return Job(lambda: cw.load(ours), {"joblib": lambda: joblib.load(theirs)}, shown=[X])


def apply(n: int, output: str) -> Job:
    path, X = saved(readings(500), "applied.cw"), readings(n)
    table = X.assign(note=np.random.default_rng(n).choice(["dry", "wet", "-", "=snow"], n))
    command = ["apply", path, table, "--output", Path(FOLDER.name, output)]
    return Job(lambda: cw.load(path), shown=[X], command=command)


CASES = [
    Case("load", load, 4, 40, power=2),
    Case("load, and apply to CSV", lambda n: apply(n, "rows.csv"), 100, 10_000),
    Case("load, and apply to Parquet", lambda n: apply(n, "rows.parquet"), 100, 10_000),
]
