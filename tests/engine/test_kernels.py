import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from chalkwork.engine.arithmetic import softmax

TESTS = Path(__file__).parent.parent


def test_softmax_is_exact_to_rounding():
    rng = np.random.default_rng(0)
    scores, weights = rng.uniform(-1, 0, (5, 4096)) * rng.choice([1e-3, 1, 30, 690], 4096), rng.random(4096)
    shares, totals = scores.copy(), np.empty(4096)
    total = softmax(scores, np.zeros(5), weights, shares, totals)
    plain = np.exp(scores - scores.max(axis=0))
    assert_allclose(shares, plain / plain.sum(axis=0) * weights, rtol=2e-15)
    assert_allclose(totals, logsumexp(scores, axis=0), rtol=1e-15, atol=1e-15)
    assert_allclose(total, weights @ totals, rtol=1e-13)


def test_minus_infinity_is_ordinary_data():
    scores, totals = np.zeros((2, 16)), np.empty(16)
    scores[0, :2] = scores[1, 0] = -np.inf
    assert softmax(scores, np.zeros(2), np.ones(16), scores, totals) == -np.inf
    assert scores[:, :3].tolist() == [[0, 0, 0.5], [0, 1, 0.5]]
    assert totals[:2].tolist() == [-np.inf, 0]


def test_the_oracles_agree_with_the_jit_off():
    """As plain Python, a kernel that reads past an array's end fails where the compiled one would not."""
    chosen = "softmax or infinity or enumerat or exact_with_gaps or as_scikit or seeds_fall or statistics_add"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "-p",
        "no:cacheprovider",
        "-W",
        "ignore",
        "-k",
        chosen,
        str(TESTS),
    ]
    result = subprocess.run(
        command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-3000:]


def test_kernels_work_when_no_folder_can_hold_the_cache(tmp_path):
    (tmp_path / "file").touch()
    # The one place that Numba may then use is beneath a file.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "x"),
    }
    program = "from chalkwork.distributions import Poisson; print(round(Poisson(1).log_prob(0), 9))"
    result = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert result.stdout == "-1.0\n", result.stderr


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'numba', 'sklearn', 'sympy', 'pandas', 'matplotlib', 'numpy'}"
    program = f"import sys, chalkwork, chalkwork.cli.app; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
