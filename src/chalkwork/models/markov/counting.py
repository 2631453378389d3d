"""Sequences of states: their moves, their likelihood, and the matrix that makes it greatest."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_lengths, as_matrix
from chalkwork.io.columns import is_coded
from chalkwork.io.labels import Label, label_codes, numbered_labels
from chalkwork.language import _
from chalkwork.models.markov.typed import refuse_many
from chalkwork.working.cells import first_few

MISSING = -1


class Paths(NamedTuple):
    states: list[Label]
    codes: np.ndarray  # each row's state, or MISSING
    lengths: np.ndarray
    column: str | None

    def counts(self) -> np.ndarray:
        """How often each state directly follows each."""
        size = len(self.states) + 1  # The first row and column gather the gaps, and the ends of sequences.
        pairs = self.codes[:-1] * size
        pairs += self.codes[1:]
        pairs += size + 1
        pairs[self.lengths.cumsum()[:-1] - 1] = 0
        return np.bincount(pairs, minlength=size**2).reshape(size, size)[1:, 1:].astype(float)

    def firsts(self) -> np.ndarray:
        """How many sequences are first seen in each state."""
        ends = self.lengths.cumsum()
        rows = ends - self.lengths
        if (self.codes[rows] == MISSING).any():
            seen = np.append(np.flatnonzero(self.codes != MISSING), len(self.codes))
            rows = seen[seen.searchsorted(rows)]
        return np.bincount(self.codes[rows[rows < ends]], minlength=len(self.states))

    def bridges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each run of gaps with a state on both sides, as the rows of those two states."""
        gaps = self.codes == MISSING
        edges = np.flatnonzero(gaps[1:] != gaps[:-1])[int(gaps[0]) :]
        after = edges[1::2] + 1
        before, ends = edges[::2][: len(after)], self.lengths.cumsum()
        within = ends.searchsorted(before, side="right") == ends.searchsorted(after, side="right")
        return before[within], after[within]


def as_paths(X: Any, lengths: Any, states: Sequence[Label] | None, column: str | None = None) -> Paths:
    """``X`` is one sequence, a list of sequences, or several end to end with their ``lengths``."""
    nested = isinstance(X, list | tuple) and X and all(np.iterable(x) and not isinstance(x, str) for x in X)
    if nested and lengths is None and max(map(len, X)) > 1:
        X, lengths = list(chain.from_iterable(X)), [len(x) for x in X if len(x)]
    wanted = [column] if column and column in getattr(X, "columns", ()) else None
    if hasattr(X, "iloc") and X.ndim == 2 and (wanted or X.shape[1] == 1):
        X, wanted = X[column] if wanted else X.iloc[:, 0], None
    rows: Any = slice(None)
    if is_coded(X):  # Its few distinct words are all that needs reading.
        rows, words = X.factorize(use_na_sentinel=False)
        X = words.to_series(name=X.name)
    cells, names = as_matrix(X, wanted, labels=True)
    if cells.shape[1] != 1:
        raise InputError(
            _(
                "A Markov chain takes one column of states. For a sequence in each row, pass a list of the "
                "rows."
            )
        )
    if states is None:
        codes, states = numbered_labels(cells[:, 0], names[0] if names else "X")
        refuse_many(len(states))
    else:
        places, stranger = label_codes(cells[:, 0], states)
        if stranger is not None:
            raise InputError(
                _(
                    "Row {row} is labelled “{value}”, which is not one of the states: {names}.",
                    row=int((np.arange(len(cells))[rows] == stranger).argmax()) + 1,
                    value=cells[stranger, 0],
                    names=first_few(states),
                )
            )
        codes = np.nan_to_num(places, copy=False, nan=MISSING).astype(np.intp)
    codes = codes[rows]
    return Paths(list(states), codes, as_lengths(lengths, len(codes)), names[0] if names else None)


def following(paths: Paths, table: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distributions of the next state, and which of them holds after each row."""
    which, firsts = paths.codes.copy(), set((paths.lengths.cumsum() - paths.lengths).tolist())
    rows, onward = [*table, start], {}
    for t in np.flatnonzero(which == MISSING).tolist():
        if (before := len(table) if t in firsts else which.item(t - 1)) not in onward:
            onward[before] = len(rows)
            rows.append(rows[before] @ table)
        which[t] = onward[before]
    return np.array(rows), which


def counted_log_likelihood(counts: np.ndarray, table: np.ndarray) -> float:
    made = counts > 0
    with np.errstate(divide="ignore"):
        return float(counts[made] @ np.log(table[made]))


def log_likelihood(paths: Paths, table: np.ndarray) -> float:
    """Given each sequence's first state. A gap is summed over every way across it."""
    total = counted_log_likelihood(paths.counts(), table)
    if total > -math.inf and len(paths.bridges()[0]):
        from chalkwork.models.markov.gaps import Gaps

        total += Gaps(paths).log_likelihood(table)
    return total


class Estimate(NamedTuple):
    counts: np.ndarray  # with those expected across gaps
    log_likelihood: float
    n_gaps: int
    converged: bool
    prior: float
    absorbing: list[int]  # by the user's word
    final: list[int]  # states that were never left, and are taken as absorbing
    borrowed: list[int]  # states that were never left, and move as the whole chain does


def estimate(paths: Paths, prior: float, absorbing: list[int]) -> tuple[np.ndarray, Estimate]:
    counts, (before, after) = paths.counts(), paths.bridges()
    if not counts.any() and not len(before):
        raise InputError(_("There is no move to count: a sequence needs at least two states."))
    k, codes = len(counts), paths.codes
    leaves = counts.sum(axis=1) + np.bincount(codes[before], minlength=k)
    arrivals = counts.sum(axis=0) + np.bincount(codes[after], minlength=k)
    escapes = (
        leaves - counts.diagonal() - np.bincount(codes[before][codes[before] == codes[after]], minlength=k)
    )
    for state in absorbing:
        if escapes[state]:
            raise InputError(
                _("“{name}” cannot be absorbing, since the data leave it.", name=paths.states[state])
            )
    # One arrival may be where the record happened to stop. Several, and no way on, mark an end.
    unknown = [state for state in np.flatnonzero(leaves + prior == 0).tolist() if state not in absorbing]
    final, borrowed = ([state for state in unknown if (arrivals[state] > 1) == end] for end in (True, False))

    def normalised(counts: np.ndarray) -> np.ndarray:
        table = counts + prior
        table[absorbing + final] = 0
        table[absorbing + final, absorbing + final] = 1
        table[borrowed] = arrivals
        table /= table.sum(axis=1, keepdims=True)
        return table

    converged = True
    if len(before):
        from chalkwork.models.markov.gaps import Bridging

        counts, converged = Bridging(paths, counts, prior, absorbing, normalised).counts()
    table = normalised(counts)
    value = log_likelihood(paths, table) if len(before) else counted_log_likelihood(counts, table)
    return table, Estimate(counts, value, len(before), converged, prior, absorbing, final, borrowed)
