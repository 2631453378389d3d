"""Minimisers on Python functions, beside SciPy's. Both sides get the same derivatives and tolerance."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Row, timed
from scipy import optimize
from scipy.optimize import rosen, rosen_der, rosen_hess

import chalkwork as cw


def row(work: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]], answer: Any) -> Row:
    theirs, name, other = min((time, name, x) for name, job in peers.items() for time, x in [timed(job)])
    time, found = timed(ours)
    error, their_error = (np.abs(x - answer).max() for x in (found.x, other))
    answers = f"off by {error:.0e}; theirs {their_error:.0e}"
    return Row(work, f"SciPy's {name}", theirs, time, 0, answers, found.converged and error < 1e-6)


def scipy(start: np.ndarray, *methods: str, **given: Any) -> dict[str, Callable[[], Any]]:
    return {
        name: lambda name=name: optimize.minimize(rosen, start, method=name, tol=1e-8, **given).x
        for name in methods
    }


def rows() -> Iterator[Row]:
    minimize, small, large = cw.optimize.minimize, np.array([-1.2, 1]), np.full(50, 2.0)
    for start in small, large:
        yield row(
            f"Newton, Rosenbrock in {len(start)}, both derivatives",
            lambda start=start: minimize(rosen, start, gradient=rosen_der, hessian=rosen_hess),
            scipy(start, "trust-exact", "Newton-CG", jac=rosen_der, hess=rosen_hess),
            1,
        )
    yield row(
        "Newton, Rosenbrock in 50, gradient only",
        lambda: minimize(rosen, large, gradient=rosen_der),
        scipy(large, "BFGS", jac=rosen_der),
        1,
    )
    for start in small, large[:10]:
        work = f"Newton, Rosenbrock in {len(start)}, no derivatives"
        yield row(work, lambda start=start: minimize(rosen, start), scipy(start, "BFGS"), 1)
    yield row(
        "Gradient descent, Rosenbrock in 2",
        lambda: minimize(rosen, small, "gradient", gradient=rosen_der),
        scipy(small, "CG", jac=rosen_der),
        1,
    )

    def bowl(x: float) -> float:
        return np.exp(x) - 2 * x

    golden = {"golden": lambda: optimize.minimize_scalar(bowl, (0, 3), method="golden").x}
    yield row("Golden section, eˣ − 2x", lambda: minimize(bowl, (0, 3), "golden"), golden, np.log(2))
