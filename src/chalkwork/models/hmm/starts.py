"""Starting points for an HMM: partitions of the rows, matched to the known states and the allowed moves."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment, quadratic_assignment

from chalkwork.distributions.families import Components
from chalkwork.models.hmm.data import Series
from chalkwork.models.latent.starts import Starts, from_partition

_RECIPES = (
    ("rows", 2),
    ("merged", 0),
    ("recent rows", 1),
    ("recent spread", 0),
    ("local units", 2),
    ("recent rows", 0),
    ("uncorrelated", 1),
    ("rows", 0),
)
_SYMBOL_RECIPES = (
    ("recent rows", 2),
    ("rows", 0),
    ("recent rows", 0),
    ("rows", 0),
    ("uncorrelated", 1),
    ("rows", 0),
)


def starting_points(
    series: Series, allowed: np.ndarray | None, source: Starts, pooled: Components, count: int
) -> Iterator[tuple[np.ndarray, Components]]:
    """Pairs of a transition matrix and emissions."""
    k = pooled.k
    for number, labels in enumerate(_partitions(series, allowed, source, k, count)):
        moves = _count_moves(series, labels, k)
        # A little of every move, since EM never leaves 0; and unequal, so that twin states can part.
        extra = source.rng.dirichlet(np.ones(k), k) if number else 1 / k
        moves = moves + extra * (1 + 0.1 * moves.sum(axis=1, keepdims=True))
        if allowed is not None:
            moves *= allowed
        yield (
            moves / moves.sum(axis=1, keepdims=True),
            from_partition(series.family, series.chunks, labels, pooled)[1],
        )


def _partitions(
    series: Series, allowed: np.ndarray | None, source: Starts, k: int, count: int
) -> Iterator[Sequence[np.ndarray]]:
    if allowed is not None and series.known is None and count > 1:
        # Where moves are forbidden, a state is often a stage of each sequence, and its values may recur.
        for number in range(count // 2):
            cuts = np.arange(1, k) / k if number == 0 else np.sort(source.rng.random(k - 1))
            stages = _stages(series, cuts)
            states = _fitting_the_moves(series, stages, allowed)
            yield [states[part] for part in stages]
        count -= count // 2
    if series.known is not None:
        known = series.joined(series.known)
        if (complete := known.min() >= 0) or len(np.unique(known)) > k:
            yield series.known
            count = 0 if complete else count - 1
    for labels in (
        source.partitions(k, _SYMBOL_RECIPES if series.family.discrete else _RECIPES, count) if count else ()
    ):
        if series.known is not None:
            labelled = known >= 0
            agreement = np.bincount(series.joined(labels)[labelled] * k + known[labelled], minlength=k * k)
            states = linear_sum_assignment(agreement.reshape(k, k), maximize=True)[1]
            yield [
                np.where(given >= 0, given, states[part])
                for given, part in zip(series.known, labels, strict=True)
            ]
        elif allowed is not None:
            states = _fitting_the_moves(series, labels, allowed)
            yield [states[part] for part in labels]
        else:
            yield labels


def _stages(series: Series, cuts: np.ndarray) -> list[np.ndarray]:
    """Each row's label, when every sequence is cut at the same fractions of its length."""
    edges = np.flatnonzero(series.sequences.edges)
    progress = np.interp(np.arange(edges[-1]) + 0.5, edges, np.arange(len(edges))) % 1
    return series.by_chunk(cuts.searchsorted(progress))


def _count_moves(series: Series, labels: Sequence[np.ndarray], k: int) -> np.ndarray:
    path = series.joined(labels)
    before, after = path[:-1], path[1:]
    counted = ~series.sequences.edges[1:-1] & (before >= 0) & (after >= 0)
    return np.bincount((before * k + after)[counted], minlength=k * k).reshape(k, k)


def _fitting_the_moves(series: Series, labels: Sequence[np.ndarray], allowed: np.ndarray) -> np.ndarray:
    """The state for each part under which the most moves in the data are allowed ones."""
    k, path = len(allowed), series.joined(labels)
    moves = _count_moves(series, labels, k)
    first_column = np.nan_to_num(series.joined([chunk.values[0] for chunk in series.chunks]))
    sizes = np.maximum(np.bincount(path, minlength=k), 1)
    by_mean, by_time = (np.bincount(path, key, k) / sizes for key in (first_column, np.arange(len(path))))
    options = {"maximize": True, "rng": np.random.default_rng(0)}
    searched = quadratic_assignment(
        moves, allowed.astype(float), "2opt" if k <= 12 else "faq", options
    ).col_ind
    matchings = by_mean.argsort().argsort(), by_time.argsort().argsort(), np.arange(k), searched
    return max(matchings, key=lambda states: (moves * allowed[states[:, None], states]).sum())
