"""The sufficient statistics of each class. Tallies add, though they may have met other classes and words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.distributions.families.moments import Moments
from chalkwork.io.labels import Label, sorted_labels
from chalkwork.models.classify.generative.densities import arrays_of, placed


def _joined(first: list[Label], second: list[Label]) -> tuple[list[Label], list[int], list[int]]:
    """Both lists' labels in order, and where those of each now stand."""
    labels = sorted_labels(list(dict.fromkeys(first + second)))
    places = {label: place for place, label in enumerate(labels)}
    return labels, [places[label] for label in first], [places[label] for label in second]


@dataclass(frozen=True)
class Occurrences:
    counts: np.ndarray  # (classes, symbols)
    symbols: list[Any] | None  # sorted; None where they are the columns of a matrix

    def __add__(self, other: "Occurrences") -> "Occurrences":
        if self.symbols is None or other.symbols is None:
            return Occurrences(self.counts + other.counts, None)
        symbols, mine, theirs = _joined(self.symbols, other.symbols)
        counts = placed(self.counts.T, mine, len(symbols))
        counts[theirs] += other.counts.T
        return Occurrences(counts.T.copy(), symbols)


@dataclass(frozen=True)
class Tally:
    classes: list[Label]
    rows: np.ndarray  # each class's weight
    n_used: int = 0
    n_dropped: int = 0
    groups: tuple[Any, ...] = ()  # `Moments` or `Occurrences` for each group of columns; none without rows

    def _among(self, places: list[int], k: int) -> list[Any]:
        return [
            Moments(*(placed(array, places, k) for array in arrays_of(group)))
            if isinstance(group, Moments)
            else Occurrences(placed(group.counts, places, k), group.symbols)
            for group in self.groups
        ]

    def __add__(self, other: "Tally") -> "Tally":
        classes, mine, theirs = _joined(self.classes, other.classes)
        k = len(classes)
        first, second = self._among(mine, k), other._among(theirs, k)
        return Tally(
            classes,
            placed(self.rows, mine, k) + placed(other.rows, theirs, k),
            self.n_used + other.n_used,
            self.n_dropped + other.n_dropped,
            tuple(
                [a + b for a, b in zip(first, second, strict=True)] if first and second else first + second
            ),
        )
