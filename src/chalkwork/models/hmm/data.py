"""An HMM's input: rows in sequences, and the states that are known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.engine.chunks import Chunk, rows_per_chunk
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts, Rows, check_length
from chalkwork.engine.sequences import Scores, Segment, Sequences
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_lengths, as_matrix
from chalkwork.io.labels import Label, distinct_labels, label_codes, sorted_labels
from chalkwork.language import _

# Forward-backward keeps three doubles for each step and state of a sequence.
MOST_TRELLIS_CELLS = 400_000_000
_UNKNOWN = (-1, "")


class Series(NamedTuple):
    family: Family
    chunks: list[Chunk]  # one for each segment
    sequences: Sequences
    known: list[np.ndarray] | None  # each chunk's states, -1 where unknown
    start: int = 0  # how many rows the earlier parts have

    def by_chunk(self, labels: np.ndarray) -> list[np.ndarray]:
        """A label for each row, as one for each padded row of each chunk."""
        return [np.pad(labels[c.rows], (0, len(c.weights) - c.size), constant_values=-1) for c in self.chunks]

    def joined(self, labels: Sequence[np.ndarray]) -> np.ndarray:
        """The reverse of `by_chunk`."""
        return np.concatenate([part[: chunk.size] for part, chunk in zip(labels, self.chunks, strict=True)])

    def scores(self, components: Components) -> Scores:
        def one(segment: Segment) -> np.ndarray:
            scores = self.family.log_density(components, self.chunks[segment.number])
            if self.known is not None:
                known = self.known[segment.number]
                scores[(known >= 0) & (known != np.arange(components.k)[:, None])] = -np.inf
            return scores

        return one


def as_series(
    family: Family, cells: np.ndarray, lengths: Any, k: int, known: np.ndarray | None = None
) -> Series:
    lengths = as_lengths(lengths, len(cells), _("To give known states, write states=."))
    if int(lengths.max()) * k > MOST_TRELLIS_CELLS:
        raise LimitError(
            _(
                "A sequence of {steps} steps times {k} states is past the limit of {most}: "
                "split it with lengths, or use fewer states.",
                steps=int(lengths.max()),
                k=k,
                most=MOST_TRELLIS_CELLS,
            )
        )
    sequences = Sequences(lengths, rows_per_chunk(family.d, k))
    chunks = family.chunks(cells, None, sequences.bounds)
    series = Series(family, chunks, sequences, None)
    return series if known is None else series._replace(known=series.by_chunk(known))


def part_series(rows: Rows, family: Family, k: int, names: Sequence[Label] | None, alone: bool) -> Series:
    """``rows`` has cells for ``X``, and for ``y`` any known states, which are among ``names``."""
    known = None if rows.y is None or names is None else _state_codes(rows, names)
    series = as_series(family, rows.X, rows.lengths, k, known)
    series.sequences.keeps_memory = alone
    return series._replace(start=rows.start)


def _state_cells(rows: Rows) -> np.ndarray:
    cells = as_matrix(rows.y, labels=True).cells
    check_length("states", len(cells) if cells.shape[1] == 1 else cells.size, len(rows.X))
    return cells.reshape(-1)


def states_seen(parts: Parts[Rows]) -> tuple[list[Label], bool]:
    """The labels of the known states, and whether every row has one."""

    def one(rows: Rows) -> Sums:
        cells = _state_cells(rows)
        labels = [label for label in distinct_labels(cells, "states") if label not in _UNKNOWN]
        return Sums((labels, not (label_codes(cells, labels)[0] >= 0).all()))

    labels, unknown = parts.sum(one)
    return sorted_labels([*set(labels)]), not unknown


def state_names(seen: list[Label], k: int | None) -> list[Label]:
    """The name of every state, when only the labels ``seen`` say what they are."""
    if k is None and len(seen) == 1:
        raise InputError(
            _(
                "states holds only the label “{name}”, since -1 means unknown: say how many states "
                "there are.",
                name=seen[0],
            )
        )
    if k is None:
        return seen
    if set(seen) <= set(range(k)):
        return list(range(k))
    if len(seen) > k:
        raise InputError(
            _("states holds {count} different labels, but there are {k} states.", count=len(seen), k=k)
        )
    # States that no row is labelled with are named by a number.
    return seen + [number for number in range(len(seen), 3 * k) if number not in seen][: k - len(seen)]


def _state_codes(rows: Rows, names: Sequence[Label]) -> np.ndarray:
    """Each row's state as a number, -1 where unknown."""
    cells = _state_cells(rows)
    codes, stranger = label_codes(cells, [*names, *_UNKNOWN])
    if stranger is not None:
        raise InputError(
            _(
                "Row {row} is labelled “{value}”, which is not one of the states: {names}.",
                row=stranger + 1,
                value=cells[stranger],
                names=list(names),
            )
        )
    return np.where(codes < len(names), codes, -1).astype(np.intp)
