"""An HMM's input: rows in sequences, and the states that are known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.engine.chunks import Chunk, rows_per_chunk
from chalkwork.engine.sequences import Scores, Segment, Sequences
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_lengths, as_matrix
from chalkwork.io.labels import Label, distinct_labels, label_codes
from chalkwork.language import _

# Forward-backward keeps three doubles for each step and state of a sequence.
MOST_TRELLIS_CELLS = 400_000_000
_UNKNOWN = (-1, "")


class Series(NamedTuple):
    family: Family
    chunks: list[Chunk]  # one for each segment
    sequences: Sequences
    known: list[np.ndarray] | None  # each chunk's states, -1 where unknown

    def by_chunk(self, labels: np.ndarray) -> list[np.ndarray]:
        """A label for each row, as one for each padded row of each chunk."""
        return [np.pad(labels[c.rows], (0, len(c.weights) - c.size), constant_values=-1) for c in self.chunks]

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


def known_states(
    states: Any, n_rows: int, k: int | None, names: Sequence[Label] | None
) -> tuple[np.ndarray, list[Label]]:
    """Each row's state as a number, -1 where unknown, and the name of every state."""
    cells = as_matrix(states, labels=True).cells
    if cells.shape != (n_rows, 1):
        raise InputError(
            _(
                "{name} has {given} entries, but X has {rows} rows.",
                name="states",
                given=cells.size,
                rows=n_rows,
            )
        )
    if names is None:
        names = [label for label in distinct_labels(cells[:, 0], "states") if label not in _UNKNOWN]
        if k is None and len(names) == 1:
            raise InputError(
                _(
                    "states holds only the label “{name}”, since -1 means unknown: say how many states "
                    "there are.",
                    name=names[0],
                )
            )
        if k is not None and set(names) <= set(range(k)):
            names = list(range(k))
        elif k is not None and len(names) > k:
            raise InputError(
                _("states holds {count} different labels, but there are {k} states.", count=len(names), k=k)
            )
        elif k is not None:  # States that no row is labelled with are named by a number.
            names = (
                names
                + [number for number in range(len(names), 3 * k) if number not in names][: k - len(names)]
            )
    codes, stranger = label_codes(cells[:, 0], [*names, *_UNKNOWN])
    if stranger is not None:
        raise InputError(
            _(
                "Row {row} is labelled “{value}”, which is not one of the states: {names}.",
                row=stranger + 1,
                value=cells[stranger, 0],
                names=list(names),
            )
        )
    return np.where(codes < len(names), codes, -1).astype(np.intp), list(names)
