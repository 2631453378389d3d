"""Entropies and divergences of shares, labels, measurements, text and distributions."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics import mutual_info_score

from chalkwork import information as inf
from sweep.case import Case, Job


def columns(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(64)
    x, kind = rng.gamma(3, 2, n), rng.integers(0, 6, n)
    p, q = rng.dirichlet(np.full(n, 2), 2)
    names = np.array(["ash", "beech", "cedar", "elm", "fir", "oak"])
    trees = {"tree": names[kind], "other": names[(kind + rng.integers(0, 3, n)) % 6]}
    return pd.DataFrame({"p": p, "q": q, "x": x, "y": x * rng.lognormal(0.2, 0.5, n), **trees})


def counted(symbols: Any) -> float:
    return stats.entropy(list(Counter(symbols).values()))


def of_rows(*parts: pd.Series) -> float:
    return stats.entropy(pd.concat(parts, axis=1).value_counts())


def measure(name: str, used: str, large: int, peer: str = "", theirs: Any = None, noise: float = 0) -> Case:
    """In nats. Two estimators agree within ``noise`` over the root of the size."""
    function = name.split(",")[0]

    def job(n: int) -> Job:
        rows = columns(n)[used.split(",")]
        parts = [rows[column] for column in rows]
        return Job(
            lambda: getattr(inf, function)(*parts, base="e"),
            {peer: lambda: theirs(*parts)} if peer else {},
            lambda ours, found: abs(ours.value - found) < 1e-9 + noise / n**0.5,
            command=["information", function.replace("_", "-"), rows, "--columns", used],
        )

    return Case(f"information.{name}", job, 100, large)


def text(unit: str, context: int, peer: Callable[[str], float]) -> Callable[[int], Job]:
    def job(n: int) -> Job:
        rng = np.random.default_rng(n)
        words = ["".join(rng.choice([*"etaoinshrdlucmfw"], rng.integers(2, 9))) for _word in range(5000)]
        prose = " ".join(words[i % 5000] + "," * (i % 7 == 0) for i in rng.zipf(1.2, n // 6).tolist())
        return Job(
            lambda: inf.text_entropy(prose, unit, context, "e"),
            {"Counter": lambda: peer(prose)},
            lambda ours, theirs: abs(ours.value - theirs) < 1e-9,
            command=["information", "text", ("prose.txt", prose), "--unit", unit, "--context", context],
        )

    return job


def given_one(prose: str) -> float:
    return counted(pairwise(prose)) - counted(prose[:-1])


def typed(name: str, *given: str) -> Case:
    function = name.split(",")[0]
    line = ["information", function.replace("_", "-"), *given]
    return Case(
        f"information.{name}", lambda _n: Job(lambda: getattr(inf, function)(*given), command=line), 1
    )


def by_neighbours(x: pd.Series, y: pd.Series) -> float:
    return mutual_info_regression(x.to_frame(), y, random_state=0)[0]


CASES = [
    measure("entropy, shares", "p", 100_000, "SciPy", stats.entropy),
    measure("entropy, labels", "tree", 100_000, "pandas", lambda x: stats.entropy(x.value_counts())),
    measure("entropy, measurements", "x", 50_000, "SciPy", stats.differential_entropy, 2),
    measure("kl, shares", "p,q", 50_000, "SciPy", stats.entropy),
    measure("kl, measurements", "x,y", 20_000),
    measure("cross_entropy", "p,q", 50_000, "SciPy", lambda p, q: stats.entropy(p) + stats.entropy(p, q)),
    measure("js, shares", "p,q", 50_000, "SciPy", lambda p, q: jensenshannon(p, q) ** 2),
    measure("js, measurements", "x,y", 20_000),
    measure("joint_entropy", "tree,other", 50_000, "pandas", of_rows),
    measure("conditional_entropy", "tree,other", 50_000, "pandas", lambda x, y: of_rows(x, y) - of_rows(y)),
    measure("mutual_information, labels", "tree,other", 50_000, "scikit-learn", mutual_info_score),
    measure("mutual_information, measurements", "x,y", 10_000, "scikit-learn", by_neighbours, 2),
    Case("information.text_entropy, characters", text("characters", 1, given_one), 600, 500_000),
    Case(
        "information.text_entropy, words",
        text("words", 0, lambda t: counted(re.findall("[a-z]+", t))),
        600,
        500_000,
    ),
    typed("self_information", "3/40"),
    typed("kl, one family", "gamma(3, 2)", "gamma(2, 1)"),
    typed("kl, two families", "gamma(3, 2)", "lognormal(0, 1)"),
    typed("js, densities", "normal(0, 1)", "t(4)"),
]
