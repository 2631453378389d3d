"""Weighted, centred moments: the sufficient statistics of every numeric family."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chalkwork.engine.blocks import Chunks, sum_chunks
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, load, spread, total, where
from chalkwork.errors import InputError
from chalkwork.language import _


@dataclass(frozen=True, slots=True)
class Moments:
    """For each of k components. Values add, by the pairwise update of Chan, Golub and LeVeque."""

    rows: np.ndarray  # (k,) the total weight
    weight: np.ndarray  # (k, d) the weight of the cells observed in each column
    mean: np.ndarray  # (k, d)
    scatter: np.ndarray  # (k, d, d) about the mean; (k, d, 1) for the diagonal alone

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        share = other.weight / np.maximum(weight, 5e-324)
        gap = other.mean - self.mean
        across = gap[:, :, None] if self.scatter.shape[2] == 1 else gap[:, None, :]
        between = (gap * (share * self.weight))[:, :, None] * across
        return Moments(
            self.rows + other.rows, weight, self.mean + gap * share, self.scatter + other.scatter + between
        )


def column_moments(values: np.ndarray, weights: np.ndarray, with_scatter: bool = True) -> Moments:
    """Each column's moments on its own, over its observed cells."""
    shape = len(weights), len(values)
    moments = Moments(np.empty(len(weights)), np.empty(shape), np.empty(shape), np.zeros((*shape, 1)))
    column_passes(values, weights, with_scatter, moments.rows, moments.weight, moments.mean, moments.scatter)
    return moments


def pooled_moments(chunks: Chunks) -> Moments:
    """Each column's moments over all the data, as one component."""
    return sum_chunks(lambda chunk: column_moments(chunk.values, chunk.weights[None]), chunks)


def refuse_empty_columns(pooled: Moments, columns: Sequence[str]) -> None:
    if not pooled.weight.all():
        raise InputError(
            _("Column “{column}” has no values: leave it out.", column=columns[int(pooled.weight.argmin())])
        )


@kernel
def column_passes(
    values: np.ndarray,
    weights: np.ndarray,
    with_scatter: bool,
    rows: np.ndarray,
    weight: np.ndarray,
    mean: np.ndarray,
    scatter: np.ndarray,
) -> None:
    d, n = values.shape
    for j in range(len(weights)):
        mass = spread(0.0)
        for t in range(0, n, WIDTH):
            mass += load(weights, j, t)
        rows[j] = total(mass)
        for a in range(d):
            mass, first = spread(0.0), spread(0.0)
            for t in range(0, n, WIDTH):
                x, w = load(values, a, t), load(weights, j, t)
                mass = where(x == x, mass + w, mass)
                first = where(x == x, first + w * x, first)
            weight[j, a] = observed = total(mass)
            mean[j, a] = centre = total(first) / observed if observed > 0.0 else 0.0
            if with_scatter and observed > 0.0:
                first, second = spread(0.0), spread(0.0)
                for t in range(0, n, WIDTH):
                    x = load(values, a, t)
                    gap = where(x == x, x - centre, 0.0)
                    weighted = load(weights, j, t) * gap
                    first += weighted
                    second += weighted * gap
                # The residuals' own mean is the first pass's rounding error.
                error = total(first) / observed
                mean[j, a] = centre + error
                scatter[j, a, 0] = max(total(second) - observed * error * error, 0.0)
