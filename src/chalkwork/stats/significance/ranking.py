"""Ranks, with tied values sharing the mean of their places."""

from typing import NamedTuple

import numpy as np


class Ranking(NamedTuple):
    ranks: np.ndarray  # from 1, in the values' own order
    ties: np.ndarray  # how often each distinct value occurs, from the least to the greatest


def tally(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of a sorted array, and how often each occurs."""
    changes = ordered[1:] != ordered[:-1]
    if changes.all():
        return ordered, np.ones(len(ordered), dtype=np.intp)
    edges = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(ordered)]])
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def midranks(ties: np.ndarray) -> np.ndarray:
    """The rank of each distinct value."""
    return ties.cumsum() - (ties - 1) / 2


def ranks_of(ties: np.ndarray, n: int) -> np.ndarray:
    """Of all n values, in sorted order."""
    return np.arange(1.0, n + 1) if len(ties) == n else midranks(ties).repeat(ties)


def rank(values: np.ndarray) -> Ranking:
    """``values`` is flat and has no gaps."""
    order = values.argsort()
    ties = tally(values[order])[1]
    ranks = np.empty(len(values))
    ranks[order] = ranks_of(ties, len(values))
    return Ranking(ranks, ties)


def tie_sum(ties: np.ndarray) -> float:
    """∑(t³ − t), by which ties lower the variance of ranks."""
    sizes = ties[ties > 1].astype(float)
    return float((sizes * (sizes * sizes - 1)).sum())
