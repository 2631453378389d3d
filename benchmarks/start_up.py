"""Whole processes, from the command line."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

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
