"""What a model may ask of a family. A mixture and an HMM know nothing more about their components."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from chalkwork.distributions.families.moments import Moments, pooled_moments, refuse_empty_columns
from chalkwork.engine.blocks import Chunks, sum_chunks
from chalkwork.engine.chunks import Chunk, cut, refuse_cells, refuse_huge
from chalkwork.engine.leaps import Extrapolate
from chalkwork.language import Message

# A weight below this share of the whole is rounding, and no ground for an estimate.
NO_WEIGHT = 1e-40


class Components(NamedTuple):
    """k distributions. Every array's first axis is the component."""

    parameters: tuple[np.ndarray, ...]
    derived: tuple[np.ndarray, ...]  # what the log-density reads
    floored: tuple[int, ...] = ()  # for each component, the directions held at the floor; () if none are

    @property
    def k(self) -> int:
        return len(self.parameters[0])

    def with_floored(self, counts: Any) -> "Components":
        return self._replace(floored=tuple(map(int, counts)) if np.count_nonzero(counts) else ())

    def take(self, order: Sequence[int] | np.ndarray) -> "Components":
        return Components(
            tuple(array.take(order, axis=0) for array in self.parameters),
            tuple(array.take(order, axis=0) for array in self.derived),
            tuple(self.floored[j] for j in order) if self.floored else (),
        )


class Family(ABC):
    """One kind of distribution over the given columns.

    Data arrives as chunks, and weights as a (k, rows) matrix. Statistics of chunks add, and an estimate
    reads nothing but their sum. Missing cells are marginalised exactly.
    """

    name: ClassVar[str]
    title: ClassVar[Message]
    parameter_names: ClassVar[tuple[str, ...]]
    needs: ClassVar[Message | None] = None  # what to say about a value that is `outside`
    # The share of each row that a starting partition spreads over all components, since EM never
    # leaves a probability or a rate of exactly 0.
    leak: ClassVar[float] = 0.0
    discrete: ClassVar[bool] = False  # whether the values are symbols, with no distances between them

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns, self.d = list(columns), len(columns)

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {"columns": self.columns}

    def chunks(self, cells: np.ndarray, weights: np.ndarray | None, bounds: Sequence[int]) -> list[Chunk]:
        return cut(self.encode(cells), weights, bounds, self.prepare)

    def encode(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def decode(self, values: np.ndarray) -> np.ndarray:
        return values

    def prepare(self, chunk: Chunk) -> Chunk:
        """Refuse values that the family cannot produce, and derive what every pass needs."""
        refuse_huge(chunk, self.columns)
        if self.needs:
            refuse_cells(chunk, self.columns, self.outside, self.needs)
        return chunk

    def outside(self, values: np.ndarray) -> np.ndarray:
        """Which values no member of the family can produce. NaN is not among them."""
        return np.isinf(values)

    def calibrate(self, chunks: Chunks) -> Components:
        """Set the floors from the data's own scale. Returns one rough component for all the data."""
        moments = pooled_moments(chunks)
        refuse_empty_columns(moments, self.columns)
        return self.pooled(moments, chunks)

    def pooled(self, moments: Moments, chunks: Chunks) -> Components:
        statistics = sum_chunks(lambda chunk: self.statistics(chunk, chunk.weights[None], None), chunks)
        return self.estimate(statistics, None)

    @abstractmethod
    def components(self, *parameters: np.ndarray) -> Components: ...

    @abstractmethod
    def log_density(self, components: Components, chunk: Chunk) -> np.ndarray:
        """A new (k, rows) matrix. A row with nothing observed gets 0."""

    @abstractmethod
    def statistics(self, chunk: Chunk, weights: np.ndarray, current: Components | None) -> Any:
        """Sufficient statistics, with ``rows`` among them. Without ``current``, enough for a start."""

    @abstractmethod
    def estimate(self, statistics: Any, previous: Components | None) -> Components:
        """The maximum-likelihood components; where the statistics are silent, ``previous``."""

    def means(self, components: Components) -> np.ndarray:
        return components.parameters[0]

    @abstractmethod
    def variances(self, components: Components) -> np.ndarray: ...

    @abstractmethod
    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One encoded row from each of the components listed in ``which``."""

    def leap(self, extrapolate: Extrapolate, *trail: Components) -> Components | None:
        paths = zip(*(components.parameters for components in trail), strict=True)
        return self.components(*(leap_positive(extrapolate, *path) for path in paths))

    def position(self, components: Components) -> np.ndarray:
        """The parameters on a scale where equal moves matter about equally, whatever the data's units."""
        return 2 * np.sqrt(components.parameters[0])

    def loosened(self, components: Components, pooled: Components) -> Components:
        """A start in which no component begins collapsed."""
        collapsed = np.array(components.floored)[:, None] > 0
        pairs = zip(pooled.parameters, components.parameters, strict=True)
        return self.components(*(np.where(collapsed, wide, own) for wide, own in pairs))

    def covering(self, components: Components, pooled: Components) -> Components:
        """A start from a sample, under which the values that the sample lacks are possible too."""
        if not self.leak:
            return components
        pairs = zip(components.parameters, pooled.parameters, strict=True)
        return self.components(*(own + 1e-3 * (wide - own) for own, wide in pairs))

    def borrowing(
        self,
        components: Components,
        needy: np.ndarray,
        starved: np.ndarray,
        donors: Components,
        rows: np.ndarray,
    ) -> Components | None:
        """With the spread that the ``needy`` lack taken from ``donors``, averaged by their ``rows``.

        A ``starved`` component lacks all of it, and another only what is at the floor.
        """
        return None

    def keeping_spread(self, new: Components, old: Components, held: np.ndarray) -> Components:
        """The best estimate when the ``held`` components must keep the spread that they borrowed."""
        return new

    def shapes(self, k: int) -> list[tuple[int, ...]]:
        """The shape of each parameter."""
        return [(k, self.d)] * len(self.parameter_names)

    def n_parameters(self, k: int) -> int:
        return k * self.d * len(self.parameter_names)

    def fewest_rows(self) -> int:
        """A component that rests on fewer rows than this is starved."""
        return 1

    def embed(self, chunk: Chunk) -> np.ndarray:
        """The rows as points on which k-means makes a sensible start."""
        return chunk.values

    def guess(self, components: Components, chunk: Chunk, probabilities: np.ndarray) -> np.ndarray:
        """The best guess at each cell, given the probability of each component in each row."""
        return np.einsum("kd,kn->dn", self.means(components), probabilities)


def leap_positive(extrapolate: Extrapolate, *path: np.ndarray) -> np.ndarray:
    """Extrapolate without reaching 0, from which EM could not return."""
    return np.maximum(extrapolate(*path), 0.1 * path[-1])


def leap_probabilities(extrapolate: Extrapolate, *path: np.ndarray) -> np.ndarray:
    guess = leap_positive(extrapolate, *path)
    return guess / guess.sum(axis=-1, keepdims=True)
