"""The shape of a gamma distribution from the means of x and ln x, for numbers or arrays."""

from typing import Any

import numpy as np
from scipy.special import digamma, zeta

GREATEST_SHAPE = 1e8  # Beyond it the gamma log-density is lost to cancellation.


def gamma_shape(gap: Any) -> Any:
    """Solves ``ln shape − ψ(shape) = gap``, which is ln mean − mean ln, by Newton's method in 1 / shape."""
    shape = (3 - gap + ((gap - 3) ** 2 + 24 * gap) ** 0.5) / (12 * gap)
    for _step in range(3):  # The guess is within 1.5%, and each step squares the error.
        excess = np.log(shape) - digamma(shape) - gap
        shape = 1 / (1 / shape + excess / (shape - shape * shape * zeta(2.0, shape)))
    return shape
