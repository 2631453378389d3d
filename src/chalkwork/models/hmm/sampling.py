"""Stretches of the sequences, which stand in for data outside memory in starts and in the working."""

from typing import Any

import numpy as np

from chalkwork.distributions.families import Family
from chalkwork.engine.chunks import cut, rows_per_chunk
from chalkwork.engine.parts import Parts, Rows, is_dask, is_outside, row_parts, take
from chalkwork.engine.sequence_parts import grouped, is_bag, sequence_parts
from chalkwork.engine.sequences import Sequences
from chalkwork.language import Message, _
from chalkwork.models.cluster.sampling import sample_size
from chalkwork.models.hmm.data import Series
from chalkwork.models.outside import ROWS_SHOWN


def sampled_series(
    parts: Parts[Series], family: Family, k: int, rng: np.random.Generator, in_stages: bool
) -> Series:
    """All the sequences, if they are few. Stretches with known states are drawn as often as all the rest.

    Many short stretches see more of the data, but starts that go ``in_stages`` need sequences whole.
    """
    size = sample_size(family.d, k)
    longest = max(size // (64 if in_stages else 512), 8)
    n, n_known = parts.sum(_count, longest)
    if n <= size:
        pieces = parts.collect(_drawn, size, (1.0, 1.0), 0)
    else:
        pieces = parts.collect(_drawn, longest, (size / n, size / max(n_known, 1)), int(rng.integers(2**63)))
    values, known, lengths = (np.concatenate(field, axis=-1) for field in zip(*pieces, strict=True))
    sequences = Sequences(lengths, rows_per_chunk(family.d, k))
    series = Series(family, cut(values.T, None, sequences.bounds, family.prepare), sequences, None)
    return series._replace(known=series.by_chunk(known)) if n_known else series


def _stretches(series: Series, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their lengths, which of them have a known state, and each row's state."""
    edges = np.flatnonzero(series.sequences.edges)
    counts = -(-np.diff(edges) // longest)
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    firsts = np.repeat(edges[:-1], counts) + longest * within
    known = np.full(edges[-1], -1) if series.known is None else series.joined(series.known)
    return np.diff(firsts, append=edges[-1]), np.maximum.reduceat(known, firsts) >= 0, known


def _count(series: Series, longest: int) -> np.ndarray:
    lengths, labelled, _known = _stretches(series, longest)
    return np.array([lengths.sum(), lengths[labelled].sum()])


def _drawn(series: Series, longest: int, chances: tuple[float, float], seed: int) -> tuple[np.ndarray, ...]:
    lengths, labelled, known = _stretches(series, longest)
    kept = np.random.default_rng([seed, series.start]).random(len(lengths)) < np.take(chances, labelled)
    rows = np.repeat(kept, lengths)
    values = np.hstack([chunk.values[:, np.flatnonzero(rows[chunk.rows])] for chunk in series.chunks])
    return values, known[rows], lengths[kept]


def rows_to_show(
    X: Any, lengths: Any = None, states: Any = None, sequence: str | None = None, time: Any = None
) -> tuple[Any, dict[str, Any], Message | None]:
    """Rows in memory, sequence by sequence; what goes beside them; and a sentence if they are not all."""
    is_one, note = lengths is None and sequence is None and not is_bag(X), None
    if is_outside(X):
        rows = (row_parts(X, states) if is_one else sequence_parts(X, states, lengths, sequence)).first(_head)
        note = _(
            "The data stays where it is. The pictures and calculations here use {count} rows from the start "
            "of one part of it, and count those alone.",
            count=len(rows.X),
        )
        time = None if sequence is not None or is_dask(time) else take(time, slice(len(rows.X)))
    else:
        rows = sequence_parts(X, states, lengths, sequence).first(lambda rows: rows)
        time = time if sequence is None or time is None else grouped(X, np.asarray(time), sequence)[1].y
    return (
        rows.X,
        {"lengths": rows.lengths, "states": rows.y} | ({} if time is None else {"time": time}),
        note,
    )


def _head(rows: Rows) -> Rows:
    ends = np.unique(np.minimum(np.cumsum(len(rows.X) if rows.lengths is None else rows.lengths), ROWS_SHOWN))
    return Rows(
        take(rows.X, slice(ROWS_SHOWN)), take(rows.y, slice(ROWS_SHOWN)), lengths=np.diff(ends, prepend=0)
    )
