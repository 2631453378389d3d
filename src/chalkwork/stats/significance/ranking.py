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


def rank(values: np.ndarray) -> Ranking:
    """``values`` is flat and has no gaps."""
    order = values.argsort()
    ties = tally(values[order])[1]
    ranks = np.empty(len(values))
    ranks[order] = np.arange(1.0, len(ties) + 1) if len(ties) == len(values) else midranks(ties).repeat(ties)
    return Ranking(ranks, ties)


def tie_sum(ties: np.ndarray) -> float:
    """∑(t³ − t), by which ties lower the variance of ranks."""
    sizes = ties[ties > 1].astype(float)
    return float((sizes * (sizes * sizes - 1)).sum())
