"""Whole processes, from the command line."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Row, timed

import chalkwork.examples

# What someone would write for the main job without chalkwork.
PEER_SCRIPT = """
import sys, pandas, matplotlib.pyplot as plt
from hmmlearn.hmm import GaussianHMM
table = pandas.read_csv(sys.argv[1])
X = table[["volume"]].to_numpy(float)
models = [GaussianHMM(k, n_iter=100, random_state=0).fit(X) for k in range(1, 6)]
best = min(models, key=lambda model: model.bic(X))
print(best.n_components, best.score(X))
plt.scatter(table.year, X[:, 0], c=best.predict(X))
plt.savefig("nile.svg")
"""
TEXTBOOK = (
    'linalg eig "3 -1; -1 3"',
    'calculus taylor "sin x" --order 5',
    'optimize lagrange "x^2 + y^2" --subject-to "x + y = 1"',
    'probability bayes --prior "0.4 0.6" --likelihood "0.5 0.9"',
    'distribution probability "binomial(10, 1/3)" --low 7',
)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}

        def python(*arguments: str) -> subprocess.CompletedProcess[str]:
            command = [sys.executable, *arguments]
            return subprocess.run(
                command, cwd=folder, env=environment, check=True, capture_output=True, text=True
            )

        yield Row(
            "import chalkwork",
            "the limit",
            0.1,
            timed(lambda: python("-c", "import chalkwork"))[0],
            1,
            "",
            True,
        )
        yield Row(
            "chalkwork --help",
            "the limit",
            0.4,
            timed(lambda: python("-m", "chalkwork", "--help"))[0],
            1,
            "",
            True,
        )

        for command in TEXTBOOK:
            seconds = timed(partial(python, "-m", "chalkwork", *shlex.split(command), "--explain"))[0]
            yield Row(
                f"`{command}`",
                "the limit",
                1.5,
                seconds,
                1,
                "compiles nothing",
                not any(Path(folder).iterdir()),
            )

        nile = str(chalkwork.examples.path("nile"))
        theirs = timed(lambda: python("-c", PEER_SCRIPT, nile))[0]
        job = ["-m", "chalkwork", "fit", "hmm", "--example", "nile", "--report", "nile.html"]
        start = time.perf_counter()
        said = "Compiling" in python(*job).stderr
        first = time.perf_counter() - start
        ours, result = timed(lambda: python(*job))
        found = "-629.804" in result.stdout
        yield Row("The main job", "pandas, hmmlearn, matplotlib", theirs, ours, 1 / 1.5, "-629.804", found)
        yield Row("What the first run adds", "the limit", 10, first - ours, 1, "says it is compiling", said)
