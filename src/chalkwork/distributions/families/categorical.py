"""The categorical family: independent columns of symbols, each with its own alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.distributions.families.base import NO_WEIGHT, Components, Family, leap_positive
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import empty
from chalkwork.engine.leaps import Extrapolate
from chalkwork.engine.parts import Parts, Rows
from chalkwork.errors import InputError, LimitError
from chalkwork.io.labels import Label, distinct_labels, label_array, label_codes, united
from chalkwork.language import _

MOST_SYMBOLS = 1_000_000
_EMBEDDING_SIZE = 24


@dataclass(frozen=True, slots=True)
class Counts:
    rows: np.ndarray  # (k,) the total weight
    counts: np.ndarray  # (k, symbols), the columns' alphabets side by side

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.rows + other.rows, self.counts + other.counts)


@kernel
def look_up(slots: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    d, n = slots.shape
    for j in range(len(table)):
        for t in range(n):
            out[j, t] = table[j, slots[0, t]]
        for a in range(1, d):
            for t in range(n):
                out[j, t] += table[j, slots[a, t]]


@kernel
def tally(slots: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    d, n = slots.shape
    for a in range(d):
        for t in range(n):
            for j in range(len(weights)):
                counts[j, slots[a, t]] += weights[j, t]


class CategoricalFamily(Family):
    """A chunk's features are slots in the joined alphabets, with one more slot for a missing cell."""

    name = "categorical"
    title = _("Categorical")
    parameter_names = ("probabilities",)
    leak = 0.2
    discrete = True

    def __init__(self, columns: Sequence[str], symbols: Sequence[Sequence[Label]]) -> None:
        super().__init__(columns)
        self.symbols = [list(alphabet) for alphabet in symbols]
        self.sizes = np.array([len(alphabet) for alphabet in symbols])
        self.offsets = np.cumsum(self.sizes) - self.sizes
        self.n_symbols = int(self.sizes.sum())
        if self.n_symbols > MOST_SYMBOLS:
            raise LimitError(
                _(
                    "The data has {count} symbols, and the limit is {most}.",
                    count=self.n_symbols,
                    most=MOST_SYMBOLS,
                )
            )

    @classmethod
    def seen_in(cls, columns: Sequence[str], parts: Parts[Rows]) -> "CategoricalFamily":
        found = parts.collect(lambda rows: [*map(distinct_labels, rows.X.T, columns)])
        return cls(columns, [united(column) for column in zip(*found, strict=True)])

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "symbols": self.symbols}

    def split(self, table: np.ndarray) -> list[np.ndarray]:
        """Each column's part of a table over the joined alphabets."""
        return np.split(table, self.offsets[1:], axis=-1)

    def encode(self, cells: np.ndarray) -> np.ndarray:
        codes = np.empty(cells.shape[::-1])
        for a, (name, alphabet) in enumerate(zip(self.columns, self.symbols, strict=True)):
            codes[a], stranger = label_codes(cells[:, a], alphabet)
            if stranger is not None:
                raise InputError(
                    _(
                        "Row {row} of column “{column}” is “{value}”, a symbol that the model does not know. "
                        "It knows {known}.",
                        row=stranger + 1,
                        column=name,
                        value=cells[stranger, a],
                        known=[*alphabet[:12], "…"] if len(alphabet) > 12 else alphabet,
                    )
                )
        return codes.T

    def decode(self, values: np.ndarray) -> np.ndarray:
        alphabets = [label_array(alphabet) for alphabet in self.symbols]
        joined = np.concatenate(
            alphabets, dtype=object if len({array.dtype for array in alphabets}) > 1 else None
        )
        return joined[values.astype(np.intp) + self.offsets]

    def outside(self, values: np.ndarray) -> np.ndarray:
        return np.array(
            [label_codes(*column)[0] < 0 for column in zip(values.T, self.symbols, strict=True)]
        ).T

    def prepare(self, chunk: Chunk) -> Chunk:
        slots = chunk.values + self.offsets[:, None]
        if chunk.has_gaps:
            slots[np.isnan(slots)] = self.n_symbols
        return chunk._replace(features=slots.astype(np.uint32))

    def components(self, *parameters: np.ndarray) -> Components:
        (probabilities,) = parameters
        table = np.zeros((len(probabilities), self.n_symbols + 1))
        with np.errstate(divide="ignore"):
            np.log(probabilities, table[:, :-1])
        return Components(parameters, (table,))

    def log_density(self, components: Components, chunk: Chunk) -> np.ndarray:
        assert chunk.features is not None
        out = empty(components.k, len(chunk.weights))
        look_up(chunk.features, components.derived[0], out)
        return out

    def statistics(self, chunk: Chunk, weights: np.ndarray, current: Components | None) -> Counts:
        assert chunk.features is not None
        counts = np.zeros((len(weights), self.n_symbols + 1))
        tally(chunk.features, weights, counts)
        return Counts(weights.sum(axis=1), counts[:, :-1])

    def _totals(self, table: np.ndarray) -> np.ndarray:
        return np.add.reduceat(table, self.offsets, axis=1).repeat(self.sizes, axis=1)

    def estimate(self, statistics: Counts, previous: Components | None) -> Components:
        totals = self._totals(statistics.counts)
        old = np.zeros(totals.shape) if previous is None else previous.parameters[0].copy()
        seen = totals > NO_WEIGHT * sum(statistics.rows.tolist())
        return self.components(np.divide(statistics.counts, totals, old, where=seen))

    def leap(self, extrapolate: Extrapolate, *trail: Components) -> Components:
        guess = leap_positive(extrapolate, *(step.parameters[0] for step in trail))
        return self.components(guess / self._totals(guess))

    def shapes(self, k: int) -> list[tuple[int, ...]]:
        return [(k, self.n_symbols)]

    def n_parameters(self, k: int) -> int:
        return k * (self.n_symbols - self.d)

    @cached_property
    def _values(self) -> np.ndarray:
        """Symbols that are numbers stand for themselves, and others for their place in the alphabet."""
        arrays = [label_array(alphabet) for alphabet in self.symbols]
        return np.concatenate([np.arange(len(array)) if array.dtype == object else array for array in arrays])

    def means(self, components: Components) -> np.ndarray:
        return np.add.reduceat(components.parameters[0] * self._values, self.offsets, axis=1)

    def variances(self, components: Components) -> np.ndarray:
        gaps = self._values - self.means(components).repeat(self.sizes, axis=1)
        return np.add.reduceat(components.parameters[0] * gaps**2, self.offsets, axis=1)

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes = np.empty((len(which), self.d), dtype=np.intp)
        for j in np.unique(which):
            rows = np.flatnonzero(which == j)
            for a, probabilities in enumerate(self.split(components.parameters[0][j])):
                codes[rows, a] = rng.choice(len(probabilities), len(rows), p=probabilities)
        return codes

    @cached_property
    def _points(self) -> np.ndarray:
        """A point for each slot: one-hot, or for many symbols a fixed random projection of that."""
        if self.n_symbols <= _EMBEDDING_SIZE:
            return np.eye(self.n_symbols, self.n_symbols + 1)
        points = np.random.default_rng(0).standard_normal((_EMBEDDING_SIZE, self.n_symbols + 1))
        points[:, -1] = 0.0
        return points

    def embed(self, chunk: Chunk) -> np.ndarray:
        assert chunk.features is not None
        out = empty(len(self._points), len(chunk.weights))
        look_up(chunk.features, self._points, out)
        return out

    def guess(self, components: Components, chunk: Chunk, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest symbol."""
        codes = chunk.values.copy()
        for a, table in enumerate(self.split(components.parameters[0])):
            gaps = np.flatnonzero(np.isnan(codes[a]))
            for rows in np.array_split(gaps, len(gaps) * table.shape[1] // 2**22 + 1):
                codes[a, rows] = np.einsum("ks,kn->ns", table, probabilities[:, rows]).argmax(axis=1)
        return codes
