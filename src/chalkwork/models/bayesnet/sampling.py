"""Drawing rows from a network, and estimating posteriors by likelihood weighting."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.bayesnet import kernels
from chalkwork.models.bayesnet.network import CODE, Network, equalities

MOST_CELLS = 2**28
_CELLS_PER_CHUNK = 2**18
_MOST_TRIES = 20_000


class Weighted(NamedTuple):
    """Weights are in units of ``exp(log_unit)``. Arrays have an entry for each state of each variable."""

    n: int
    log_unit: float
    weights: np.ndarray  # added up over the samples that are in the state
    squares: np.ndarray
    totals: np.ndarray  # of both, over each variable's states: all alike, but for rounding
    first: np.ndarray  # the first samples' codes, for the working
    first_log_weights: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.weights / self.totals[0]

    @property
    def standard_errors(self) -> np.ndarray:
        """The delta method for a ratio: √Σ w² (1[state] − p)² / Σ w."""
        p = self.shares
        return np.sqrt(self.squares * (1 - p) ** 2 + (self.totals[1] - self.squares) * p**2) / self.totals[0]

    @property
    def ess(self) -> float:
        return float(self.totals[0, 0] ** 2 / self.totals[1, 0])

    @property
    def log_evidence(self) -> float:
        return self.log_unit + math.log(self.totals[0, 0] / self.n)


def _chunks(
    network: Network, seen: np.ndarray, n: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    graph = network.graph
    order, step = np.array(graph.order, np.intp), max(_CELLS_PER_CHUNK // len(graph), 16)
    for start in range(0, n, step):
        shape = len(graph), min(step, n - start)
        codes, log_weights = np.empty(shape, CODE), np.zeros(shape[1])
        kernels.draw(graph.arrays, network.entries, order, seen, rng.random(shape), codes, log_weights)
        yield codes, log_weights


def sample(network: Network, n: int, rng: np.random.Generator) -> np.ndarray:
    return np.hstack(
        [codes for codes, _weights in _chunks(network, np.full(len(network.graph), -1, CODE), n, rng)]
    )


def allows(network: Network, seen: np.ndarray) -> bool:
    """Whether a sample has any weight, which proves the evidence possible. Seeded, to be repeatable."""
    chunks = _chunks(network, seen, _MOST_TRIES, np.random.default_rng(0))
    return any(log_weights.max() > -math.inf for _codes, log_weights in chunks)


def weigh(network: Network, seen: np.ndarray, n: int, rng: np.random.Generator) -> Weighted:
    starts = np.cumsum([0, *network.graph.sizes])
    log_unit, sums, first = -math.inf, np.zeros((2, starts[-1])), None
    for codes, log_weights in _chunks(network, seen, n, rng):
        first = first or (codes[:, :5].copy(), log_weights[:5].copy())
        if (top := float(log_weights.max())) == -math.inf:
            continue
        if top > log_unit:
            sums *= np.exp([[log_unit - top], [2 * (log_unit - top)]])
            log_unit = top
        kernels.tally(starts, codes, np.exp(log_weights - log_unit), sums)
    if first is None or log_unit == -math.inf:
        raise InputError(
            _(
                "None of the {count} samples allows {evidence}: it is impossible, or too rare for so few.",
                count=n,
                evidence=equalities(network.graph.assigned(seen)),
            )
        )
    totals = np.repeat(np.add.reduceat(sums, starts[:-1], axis=1), network.graph.sizes, axis=1)
    return Weighted(n, log_unit, sums[0], sums[1], totals, *first)
