"""Pearson's, Spearman's and Kendall's coefficients for every pair of columns, each on the rows that it has.

A table here is (columns, rows), with NaN for a gap.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from chalkwork.engine.parallel import parallel_map
from chalkwork.stats.significance.ranking import midranks, tie_sum

_BLOCK = 1 << 16  # cells
_SAMPLE = 31


def product_moments(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r, NaN where a column does not vary, and the number of rows behind each."""
    width, n = table.shape
    sample = np.sort(table[:, :: n // _SAMPLE + 1])
    middle = sample[np.arange(width), ((sample == sample).sum(axis=1) - 1) // 2]
    with np.errstate(all="ignore"):
        products, counts, sums, squares = _sums(table, np.where(middle == middle, middle, 0.0)[:, None])
        means = sums / counts
        spreads = squares - sums * means
        roots = np.sqrt(spreads)
        r = (products - sums * means.T) / (roots * roots.T)
        # Sums about one centre lose a pair whose own rows lie far from it, or whose squares overflow.
        lost = ~((spreads > 1e-4 * squares) & (spreads > 1e-280) & (spreads < np.inf))
    if lost.any():
        reach = np.fmax.reduce(table, axis=1) / 2 - np.fmin.reduce(table, axis=1) / 2
        flat = (reach == 0)[:, None] | ((squares == 0) & (reach > 1e-100)[:, None])
        lost = lost | lost.T
        r = np.where(lost, np.nan, r)
        for i, j in np.argwhere(np.triu(lost & (counts > 1) & ~flat & ~flat.T)):
            x, y = map(unit, table[[i, j]][:, ~np.isnan(table[[i, j]]).any(axis=0)])
            r[i, j] = r[j, i] = x @ y
    return r, np.full(r.shape, counts, int)


def _sums(table: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, ...]:
    """Σxy, n, Σx and Σx² over each pair's rows, as matrix products. With no gaps the last 3 are columns."""
    width, n = table.shape
    # BLAS's threads cost more than they give on a narrow table, so its products stay too small for them.
    step = min(2**18 // width**2 if width <= 40 else 4096, _BLOCK // 2, n)
    products, margins = np.zeros((width, width)), np.zeros((3 * width, 1))
    scratch = np.empty(3 * width * step)
    for start in range(0, n, step):
        cells = table[:, start : start + step]
        powers = scratch[: 3 * cells.size].reshape(3 * width, -1)
        present, x, square = powers.reshape(3, width, -1)
        gaps = np.isnan(np.subtract(cells, centres, out=x))
        np.logical_not(gaps, out=present)
        x.ravel()[places := gaps.ravel().nonzero()[0]] = 0
        np.square(x, out=square)
        # A spare row keeps a few columns from BLAS's symmetric product, which is slow on them.
        products += (x @ powers[width : 2 * width + (width <= 12)].T)[:, :width]
        margins = margins + powers @ (present if len(places) else present[:1]).T
    return products, *margins.reshape(3, width, -1)


def pearson(two: np.ndarray) -> float:
    """For two columns with no gaps. `unit` is slower, but copes with any units and origin."""
    with np.errstate(all="ignore"):
        means = two.mean(axis=1, keepdims=True)
        blocks = (two[:, start : start + 8192] - means for start in range(0, two.shape[1], 8192))
        products = sum(np.vecdot(block[:, None], block) for block in blocks) / two.shape[1]
        x, y = sds = np.sqrt(products.diagonal())
    is_safe = ((sds > 1e-7 * abs(means.ravel()) + 1e-140) & (sds < 1e140)).all()
    return products[0, 1] / (x * y) if is_safe else unit(two[0]) @ unit(two[1])


def unit(values: np.ndarray) -> np.ndarray:
    """Centred and of length 1, in any units; NaN if the values are all equal."""
    moved = values / 2 - values[0] / 2  # Halves cannot overflow.
    moved /= np.abs(moved).max() or np.nan
    moved -= moved.sum() / len(moved)
    return moved / np.sqrt(moved @ moved)


class Sorted(NamedTuple):
    """See `loops`. ``orders`` lists a column's rows from least to greatest, after its gaps."""

    codes: np.ndarray
    orders: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray

    def ranks(self, columns: Sequence[int]) -> np.ndarray:
        """From 1, with ties given their mean."""
        ranks = np.empty((len(columns), self.codes.shape[1]))
        for column, out in zip(columns, ranks, strict=True):
            by_code = np.append(np.nan, midranks(self.counts[column, 1 : self.sizes[column]]))
            by_code.take(self.codes[column], out=out, mode="clip")
        return ranks


def sorted_columns(table: np.ndarray) -> Sorted:
    width, n = table.shape
    codes, orders = np.empty((2, width, n), np.uint32)
    counts, sizes = np.empty((width, n + 1), np.int32), np.empty(width, np.intp)

    def sort(block: slice) -> None:
        cells = np.fmax(table[block], -np.inf, order="C")  # NumPy's fast sort takes no NaN.
        starts = np.arange(len(cells))[:, None]
        orders[block] = order = cells.argsort()
        order += starts * n
        rising = cells.take(order)
        steps = rising > -np.inf
        steps[:, 1:] = rising[:, 1:] > rising[:, :-1]
        levels = steps.cumsum(axis=1)
        codes[block].ravel()[order] = levels
        sizes[block] = levels[:, -1] + 1
        levels += starts * (n + 1)
        counts[block] = np.bincount(levels.ravel(), minlength=counts[block].size).reshape(-1, n + 1)

    parallel_map(sort, _batches(width, n))
    return Sorted(codes, orders, counts, sizes)


def tie_sums(ties: np.ndarray) -> tuple[float, float, float]:
    """As `loops.rerank` gives them, from how often each value occurs."""
    repeats = ties[ties > 1].astype(float)
    return float(ties.sum()), repeats @ (repeats - 1), tie_sum(repeats)


def _batches(count: int, cells_each: int) -> list[slice]:
    step = _BLOCK // cells_each + 1
    return [slice(start, start + step) for start in range(0, count, step)]


def rank_scores(table: Sorted, pairs: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For these pairs of columns: the coefficients, and the scores and (pair, side, 3) ties of `loops`."""
    from chalkwork.stats.association.loops import scorer

    n, pairs = table.codes.shape[1], pairs.astype(np.uint32, order="C")
    scores, ties, score = np.empty(len(pairs)), np.empty((len(pairs), 2, 3)), scorer(method, len(pairs) * n)
    parallel_map(
        lambda batch: score(pairs[batch], table, scores[batch], ties[batch]), _batches(len(pairs), n // 8 + 1)
    )
    t, squares, cubes = ties.T
    x, y = (t * (t - 1) * (t + 1) - cubes) / 3 if method == "spearman" else (t * (t - 1) - squares) / 2
    with np.errstate(all="ignore"):
        return scores / np.sqrt(x * y), scores, ties


def rank_correlations(table: Sorted, method: str) -> tuple[np.ndarray, np.ndarray, Callable[[], np.ndarray]]:
    """The coefficients, the rows behind each, and what gives the ties of the pairs above the diagonal."""
    width, n = table.codes.shape
    r, counts = np.diag(np.where(table.sizes > 2, 1.0, np.nan)), np.diag(n - table.counts[:, 0].astype(int))
    wanted, ties = ~np.tri(width, dtype=bool), np.empty((0, 2, 3))
    if method == "spearman":
        # Columns with the same gaps keep their own ranks, and a matrix product is quickest.
        kinds: dict[bytes, list[int]] = {}
        for column, gaps in enumerate(np.packbits(table.codes == 0, axis=1)):
            kinds.setdefault(gaps.tobytes(), []).append(column)
        for same in kinds.values():
            if len(same) > 1:
                block = np.ix_(same, same)
                (r[block], counts[block]), wanted[block] = product_moments(table.ranks(same)), False
    i, j = wanted.nonzero()
    if len(i):
        values, _scores, ties = rank_scores(table, np.column_stack([i, j]), method)
        r[i, j] = r[j, i] = values
        counts[i, j] = counts[j, i] = ties[:, 0, 0]
    return r, counts, partial(_all_ties, table.counts, wanted, ties)


def _all_ties(counts: np.ndarray, reranked: np.ndarray, found: np.ndarray) -> np.ndarray:
    i, j = np.triu_indices(len(counts), 1)
    ties = np.array([tie_sums(column[1:]) for column in counts])[np.column_stack([i, j])]
    ties[reranked[i, j]] = found
    return ties
