"""The factors of a row's likelihood, one for each of its words or cells."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from chalkwork.models.classify.generative.densities import Densities
from chalkwork.models.classify.naive_bayes.bags import Bags
from chalkwork.models.classify.naive_bayes.model import NaiveBayes

_TELLING, _DECIDING = 10, 5
_CELLS_AT_ONCE = 2**20


class Clue(NamedTuple):
    name: str
    odds: float  # what it adds to the log odds of the row's class against the runner-up
    times: float
    best: float  # the log likelihood of one occurrence in the row's class
    rival: float  # and in the runner-up
    group: int
    place: int


def symbol_name(model: NaiveBayes, group: int, place: int) -> str:
    """A word alone; but beside other columns, or for a label, with its column's name."""
    (family, places), factor = model._groups[group], model._factors[group]
    if isinstance(factor, Densities):
        return factor.family.columns[place]
    symbols = factor.seen.symbols
    at = places[place if symbols is None else 0]
    column = model.feature_names_in_[at] if hasattr(model, "feature_names_in_") else f"x{at + 1}"
    if symbols is None:
        return column
    if family == "words":
        return symbols[place] if len(model._groups) == 1 else f"{column}: {symbols[place]}"
    return f"{column} = {symbols[place]}"


def _of_bags(model: NaiveBayes, group: int, bags: Bags, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each known symbol of these rows: its place in ``rows``, its own place, and its count."""
    factor = model._factors[group]
    width = factor.probabilities.shape[1]
    places = bags.places if bags.symbols is None else factor.known(bags.symbols)[bags.places] % (width + 1)
    counts = csr_array((bags.times, places, bags.bounds), (len(bags.bounds) - 1, width + 1))[rows][:, :width]
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return np.arange(len(rows)).repeat(np.diff(counts.indptr)), counts.indices, counts.data


def _of_numbers(densities: Densities, cells: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each cell that counts: its row, its column, and its log likelihood in every class."""
    cells, d = densities.muted(cells.astype(float)), cells.shape[1]
    rows, places = np.nonzero(~np.isnan(cells))
    logs = np.empty((densities.components.k, len(rows)))
    for start in range(0, len(rows), size := _CELLS_AT_ONCE // d + 1):
        some = slice(start, start + size)
        alone = np.where(places[some, None] == np.arange(d), cells[rows[some]], np.nan)
        logs[:, some] = densities.log_likelihoods(alone)
    return rows, places, logs


def clues(
    model: NaiveBayes, read: list[Any], scores: np.ndarray, rows: np.ndarray, deciding: bool = False
) -> Iterator[list[Clue]]:
    """Each row's, the weightiest first. Those ``deciding`` are the first few that speak for its class."""
    pairs, found = np.argsort(-scores[rows], kind="stable")[:, :2][:, [0, -1]].T, []
    for group, (factor, data) in enumerate(zip(model._factors, read, strict=True)):
        if isinstance(data, Bags):
            at, places, times = _of_bags(model, group, data, rows)
            with np.errstate(divide="ignore"):
                logs = np.log(factor.probabilities[pairs[:, at], places])
        else:
            at, places, logs = _of_numbers(factor, data[rows])
            times, logs = np.ones(len(at)), np.take_along_axis(logs, pairs[:, at], 0)
        used, which = np.unique(places, return_inverse=True)
        names = np.array([symbol_name(model, group, place) for place in used.tolist()], object)[which]
        odds = times * np.subtract(logs[0], logs[1], out=np.zeros(len(at)), where=logs[0] != logs[1])
        found.append((at, names, odds, times, *logs, np.full(len(at), group), places))
    at, *fields = map(np.concatenate, zip(*found, strict=True))
    # On a tie the longer name leads, as a Chinese word does its characters.
    order = np.lexsort((-np.fromiter(map(len, fields[0]), int, len(at)), -abs(fields[1]), at))
    if deciding:
        order = order[fields[1][order] > 0]
        order = order[np.arange(len(order)) - at[order].searchsorted(at[order]) < _DECIDING]
    every = map(Clue._make, zip(*(field[order].tolist() for field in fields), strict=True))
    return (list(islice(every, count)) for count in np.bincount(at[order], minlength=len(rows)).tolist())


def _of_all(model: NaiveBayes, X: Any, deciding: bool) -> Iterator[list[Clue]]:
    scores = model._with_priors(model._log_likelihoods(read := model._read(X)))
    return clues(model, read, scores, np.arange(len(scores)), deciding)


def reasons(model: NaiveBayes, X: Any) -> list[dict[str, float]]:
    return [{clue.name: clue.odds for clue in own} for own in _of_all(model, X, False)]


def deciding(model: NaiveBayes, X: Any) -> np.ndarray:
    return np.array([", ".join([clue.name for clue in own]) for own in _of_all(model, X, True)], object)


def telling(model: NaiveBayes, group: int, j: int) -> dict[str, float]:
    """What speaks most for class j, each with its log ratio against the other classes.

    Symbols are ranked by its square times their probability, so that one seen only once does not lead.
    A column of numbers is judged at the class's mean.
    """
    factor, others = model._factors[group], model.priors_ * (np.arange(len(model.priors_)) != j)
    if not others.any():
        return {}
    if isinstance(factor, Densities):
        typical = factor.family.means(factor.components)[j]
        typical = typical.round() if factor.family.name in ("poisson", "bernoulli") else typical
        _rows, places, logs = _of_numbers(factor, typical[None])
        odds = zip(places, logs[j] - logs[others > 0].max(axis=0), strict=True)
        return {symbol_name(model, group, place): value for place, value in odds if 0 < value < np.inf}
    table = np.maximum(factor.probabilities, 1e-12)
    ratios = np.log(table[j] / (others @ table / others.sum()))
    order = np.argsort(-(table[j] * np.maximum(ratios, 0) ** 2), kind="stable")[:_TELLING].tolist()
    return {symbol_name(model, group, place): ratios[place] for place in order if ratios[place] > 0}
