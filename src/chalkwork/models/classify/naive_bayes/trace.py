"""The factors of a row's likelihood, one for each of its words or cells."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from chalkwork.models.classify.generative.densities import Densities
from chalkwork.models.classify.generative.steps import leading
from chalkwork.models.classify.naive_bayes.bags import Bags
from chalkwork.models.classify.naive_bayes.model import NaiveBayes

_TELLING = 10


class Clue(NamedTuple):
    name: str
    times: float
    logs: np.ndarray  # of its likelihood in each class, for one occurrence
    source: tuple[Densities, np.ndarray] | None = None  # of a number: the row, with its other cells as gaps

    def odds(self, first: int, second: int) -> float:
        one, other = self.logs[[first, second]].tolist()
        return 0.0 if one == other else self.times * (one - other)


def symbol_name(model: NaiveBayes, group: int, place: int) -> str:
    """A word alone; but beside other columns, or for a label, with its column's name."""
    (family, places), symbols = model._groups[group], model._factors[group].seen.symbols
    at = places[place if symbols is None else 0]
    column = model.feature_names_in_[at] if hasattr(model, "feature_names_in_") else f"x{at + 1}"
    if symbols is None:
        return column
    if family == "words":
        return symbols[place] if len(model._groups) == 1 else f"{column}: {symbols[place]}"
    return f"{column} = {symbols[place]}"


def _of_bag(model: NaiveBayes, group: int, bags: Bags, row: int) -> Iterator[Clue]:
    factor, entries, times = model._factors[group], slice(*bags.bounds[row : row + 2]), Counter[int]()
    places = bags.places[entries]
    if bags.symbols is not None:
        places = factor.known([bags.symbols[place] for place in places])
    for place, count in zip(places.tolist(), bags.times[entries].tolist(), strict=True):
        times[place] += count * (place >= 0)
    for place, count in (+times).items():
        with np.errstate(divide="ignore"):
            logs = np.log(factor.probabilities[:, place])
        yield Clue(symbol_name(model, group, place), count, logs)


def _of_numbers(densities: Densities, cells: np.ndarray) -> Iterator[Clue]:
    (row,) = densities.muted(cells[None].astype(float))
    observed = np.flatnonzero(~np.isnan(row))
    for start in range(0, len(observed), 256):
        some = observed[start : start + 256]
        alone = np.where(some[:, None] == np.arange(len(row)), row, np.nan)
        for a, lone, logs in zip(some, alone, densities.log_likelihoods(alone).T, strict=True):
            yield Clue(densities.family.columns[a], 1, logs, (densities, lone))


def clues(model: NaiveBayes, read: list[Any], row: int, scores: np.ndarray) -> list[Clue]:
    """Those that weigh most between the row's two likeliest classes come first."""
    found, pair = list[Clue](), leading(scores)
    for group, (factor, data) in enumerate(zip(model._factors, read, strict=True)):
        found += (
            _of_bag(model, group, data, row) if isinstance(data, Bags) else _of_numbers(factor, data[row])
        )
    return sorted(found, key=lambda clue: -abs(clue.odds(*pair)))


def reasons(model: NaiveBayes, X: Any) -> list[dict[str, float]]:
    read = model._read(X)
    return [
        {clue.name: clue.odds(*leading(scores)) for clue in clues(model, read, row, scores)}
        for row, scores in enumerate(model._with_priors(model._log_likelihoods(read)))
    ]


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
        odds = {c.name: c.logs[j] - c.logs[others > 0].max() for c in _of_numbers(factor, typical)}
        return {name: value for name, value in odds.items() if 0 < value < np.inf}
    table = np.maximum(factor.probabilities, 1e-12)
    ratios = np.log(table[j] / (others @ table / others.sum()))
    order = np.argsort(-(table[j] * np.maximum(ratios, 0) ** 2), kind="stable")[:_TELLING].tolist()
    return {symbol_name(model, group, place): ratios[place] for place in order if ratios[place] > 0}
