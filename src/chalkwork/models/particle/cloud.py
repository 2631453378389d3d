"""A cloud of weighted particles, and the one pass over it that each step makes."""

import math

import numpy as np

from chalkwork.engine.arithmetic import _exp
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, aligned, larger, load, spread, store, total, where, widened


class Cloud:
    """The weights of ``n`` particles with ``d`` numbers each. The padding has weight 0."""

    def __init__(self, n: int, d: int) -> None:
        memory = aligned(d + 2, widened(n))
        memory.fill(0.0)
        memory[0] = -np.inf
        self._padded = memory[0], memory[1], memory[2:]
        self.n, self.log_weights, self.weights, self.values = n, memory[0, :n], memory[1, :n], memory[2:, :n]
        self.level()

    def level(self) -> None:
        self.log_weights.fill(-math.log(self.n))

    def weigh(self, x: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[float, float]:
        """Normalise, and write the moments of ``x``. Gives the log of the old total weight, and the ESS."""
        self.values[...] = x.reshape(self.n, -1).T
        return weigh(*self._padded, means, variances)


@kernel
def weigh(
    log_weights: np.ndarray, weights: np.ndarray, values: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> tuple[float, float]:
    """The log total is NaN if any log-weight is, and infinite if the greatest is."""
    size, tops, sound = len(weights), spread(-np.inf), spread(0.0)
    for i in range(0, size, WIDTH):
        logs = load(log_weights, i)
        tops = larger(logs, tops)
        sound += where(logs == logs, 1.0, 0.0)
    store(weights, 0, tops)
    top = -np.inf
    for lane in range(WIDTH):
        top = max(top, weights[lane])
    if total(sound) < size or not math.isfinite(top):
        return (np.nan if total(sound) < size else top), 0.0

    sums, squares = spread(0.0), spread(0.0)
    for i in range(0, size, WIDTH):
        weight = _exp(load(log_weights, i) - top)
        store(weights, i, weight)
        sums += weight
        squares += weight * weight
    mass = total(sums)
    log_mass = math.log(mass)
    for i in range(0, size, WIDTH):
        store(weights, i, load(weights, i) * (1 / mass))
        store(log_weights, i, (load(log_weights, i) - top) - log_mass)

    for a in range(len(means)):  # A particle of weight 0 may have run off to infinity.
        sums, spreads = spread(0.0), spread(0.0)
        for i in range(0, size, WIDTH):
            sums += where(load(weights, i) > 0.0, load(weights, i) * load(values, a, i), 0.0)
        means[a] = mean = total(sums)
        for i in range(0, size, WIDTH):
            offset = load(values, a, i) - mean
            spreads += where(load(weights, i) > 0.0, load(weights, i) * offset * offset, 0.0)
        variances[a] = total(spreads)
    return top + log_mass, mass * mass / total(squares)
