"""A CRF's parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkwork.engine.chain import Chain


@dataclass(frozen=True, eq=False)
class Weights:
    """Only some pairs of a feature and a label have a weight; the others count as 0."""

    starts: np.ndarray  # (features + 1,) where each feature's weights begin
    labels: np.ndarray  # the label of each state weight
    state: np.ndarray
    transition: np.ndarray  # (k, k)

    @classmethod
    def of_pairs(cls, pairs: np.ndarray, count: int, state: np.ndarray, transition: np.ndarray) -> "Weights":
        """``pairs`` rise, and each is k times a feature's number plus a label's."""
        k = len(transition)
        starts = pairs.searchsorted(np.arange(count + 1) * k).astype(np.uint64)
        return cls(starts, (pairs % k).astype(np.uint16), state, transition)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        return Weights, (self.starts, self.labels, self.state, self.transition)

    @property
    def k(self) -> int:
        return len(self.transition)

    @cached_property
    def pairs(self) -> np.ndarray:
        features = np.arange(len(self.starts) - 1).repeat(np.diff(self.starts).astype(np.intp))
        return features * self.k + self.labels

    @cached_property
    def shift(self) -> float:
        """What the chain's transitions have had taken off, so that no potential passes 1."""
        return float(self.transition.max())

    @cached_property
    def chain(self) -> Chain:
        logs = self.transition - self.shift
        return Chain(np.ones(self.k), np.exp(logs), logs)

    def of_feature(self, feature: int) -> np.ndarray:
        """One feature's weight for each label."""
        row, places = np.zeros(self.k), slice(self.starts[feature], self.starts[feature + 1])
        row[self.labels[places]] = self.state[places]
        return row


def strongest(weights: np.ndarray, count: int) -> np.ndarray:
    """The places of the weights farthest from 0, in order, without those that are 0."""
    places = weights.nonzero()[0]
    sizes = np.abs(weights[places])
    if len(places) > 100 * count:
        leading = sizes >= np.partition(sizes, -count)[-count]
        places, sizes = places[leading], sizes[leading]
    return places[np.argsort(-sizes, kind="stable")[:count]]
