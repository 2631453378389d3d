"""Putting a kernel and its rows to scikit-learn's solver."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from chalkwork.errors import LimitError
from chalkwork.language import _
from chalkwork.models.similarity.algebra import MOST_ROWS, Kernel
from chalkwork.models.similarity.basic import DotProduct, Gaussian, Linear, Periodic
from chalkwork.models.similarity.scales import centre_and_spread, likely_periods


def scaled(kernel: Kernel, X: np.ndarray, codes: np.ndarray) -> Kernel:
    """``kernel`` with its unset values taken from the columns, so that their units do not matter."""
    centre, spread = centre_and_spread(X)
    varied, parts = max(int(np.isfinite(spread).sum()), 1), []
    for part in kernel.parts:
        # Two rows are about 2 · varied apart, in squared standard deviations.
        stretch = 1 if isinstance(part, Linear) else varied if isinstance(part, DotProduct) else varied / 2
        values: dict[str, Any] = {"length": spread * math.sqrt(stretch), "origin": centre}
        if isinstance(part, Periodic):
            values["length"] = math.sqrt(stretch)
            if part.period is None:
                values["period"] = likely_periods(X, 1.0 * (codes == np.bincount(codes).argmax()), 1)[0]
        parts.append(part.filled(X.shape[1], **values))
    return kernel.rebuilt(iter(parts))


def solve(kernel: Kernel, X: np.ndarray, codes: np.ndarray, C: float, tol: float) -> tuple[SVC, float]:
    """The solver, and the variance that was moved from the kernel into its C, and so into its weights."""
    part, settings = kernel.parts[0], dict[str, Any]()
    if kernel is part and isinstance(part, DotProduct):
        settings = {
            "kernel": "poly" if part.offset else "linear",
            "degree": part.degree,
            "gamma": 1,
            "coef0": 1,
        }
    elif kernel is part and isinstance(part, Gaussian | Periodic):
        settings = {"kernel": "rbf", "gamma": 0.5}
    elif len(X) > MOST_ROWS:
        raise LimitError(
            _(
                "With a Matérn kernel, a sum or a product, an SVM takes at most {most} rows, and there are "
                "{count}: use a sample, or the Gaussian kernel.",
                most=MOST_ROWS,
                count=len(X),
            )
        )
    given, variance = (
        (part.features(X, X.mean(axis=0)), part.variance) if settings else (kernel.matrix(X, X), 1.0)
    )
    # Without a limit the solver may run for ever, where Ctrl-C cannot reach it.
    limit = min(max(10**7, 100 * len(X)), 2**31 - 1)
    solver = SVC(
        C=C * variance, tol=tol, max_iter=limit, random_state=0, **settings or {"kernel": "precomputed"}
    )
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return solver.fit(given, codes), variance
