"""A latent model as an EM problem, and the record of fitting one."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.engine.blocks import Block, checksums
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.em import Problem
from chalkwork.engine.leaps import Leaping
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts, Whole
from chalkwork.models.latent.starts import Starts

P = TypeVar("P")
# Chunks are cut once for all the k that a search tries.
TYPICAL_K = 6


class LatentProblem(Problem[P], Leaping[P]):
    """The parameters end with ``components``, and the statistics end with the family's."""

    small_work: float  # rows times parameters, below which the interpreter costs more than the arithmetic
    held: np.ndarray | None = None  # which components keep a borrowed spread

    def __init__(self, family: Family, blocks: Parts[Any]) -> None:
        self.family, self.blocks = family, blocks
        self.scale, self.n_rows = blocks.sum(observed)

    @property
    def chunks(self) -> list[Chunk]:
        """Only a problem in memory has them to give."""
        return cast("Whole[Any]", self.blocks).part.chunks

    def checksums(self) -> Any:
        return self.blocks.collect(checksums)

    @abstractmethod
    def sampled(self, k: int, rng: np.random.Generator) -> "LatentProblem[P]":
        """The problem on a bounded sample in memory, which is where starts come from."""

    def collapse(self, parameters: Any) -> int:
        return max(parameters.components.floored, default=0)

    def estimate(self, statistics: Any, previous: Components) -> Components:
        components = self.family.estimate(statistics, previous)
        return (
            components if self.held is None else self.family.keeping_spread(components, previous, self.held)
        )

    def position(self, parameters: Any) -> np.ndarray:
        """The last probabilities, a mixture's weights or a chain's transitions, and the components."""
        return np.concatenate(
            [2 * np.sqrt(parameters[-2]), self.family.position(parameters.components)], axis=None
        )

    def starved(self, rows: np.ndarray) -> np.ndarray:
        """Which components have too few expected rows to be estimated from them."""
        return rows * boost(self.scale, self.n_rows) < self.family.fewest_rows() - 0.5

    def default_starts(self, k: int, choosing_k: bool) -> int:
        """Fewer when a pass is costly, and on small data, where the starts are most of the time."""
        work = self.n_rows * self.family.n_parameters(k)
        return 2 if work > 4e8 else 8 if work < 2e7 and (choosing_k or work > self.small_work) else 4

    @abstractmethod
    def starts(self, source: Starts, pooled: Components, count: int) -> Iterator[P]:
        """Starting points with as many components as ``pooled``."""

    @abstractmethod
    def n_parameters(self, k: int) -> int: ...

    @abstractmethod
    def refuse_impossible(self, parameters: P) -> None:
        """Raise an error that names a row of probability 0."""


class Candidate(NamedTuple):
    """One k that was tried."""

    k: int
    log_likelihood: float
    n_parameters: int
    bic: float
    sound: bool  # false if a component collapsed or starved, and could not borrow a spread


class Record(NamedTuple):
    """How a fit went."""

    history: list[float]
    converged: bool
    n_starts: int
    n_rows: int  # those with something observed
    weight: float  # of those rows
    starved: list[int]
    borrowed: list[int]
    candidates: list[Candidate]  # empty unless k was chosen
    finished: bool = True  # false in a checkpoint


def observed(block: Block) -> Sums:
    """The weight and the number of the rows that have something observed."""
    weights = [chunk.observed_weights() for chunk in block.chunks]
    return Sums((sum(float(part.sum()) for part in weights), int(sum(map(np.count_nonzero, weights)))))


def boost(weight: float, n_rows: int) -> float:
    """Weights that average less than 1 cannot be counts. For counting, this scales them to average 1."""
    return n_rows / weight if 0 < weight < n_rows else 1.0


def bic(log_likelihood: float, n_parameters: int, weight: float, n_rows: int) -> float:
    return -2 * log_likelihood * boost(weight, n_rows) + n_parameters * math.log(max(weight, n_rows, 1))
