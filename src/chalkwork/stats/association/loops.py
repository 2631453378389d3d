"""The loops over ranks, for a batch of pairs of columns.

``codes[c, row]`` is the place of a cell among its column's distinct values, from 1; a gap is 0.
``orders[c]`` lists the rows by their codes, ``counts[c, code]`` is how many have that code, and ``sizes[c]``
is how many codes there are. All is counted in whole numbers, so the interpreter gives what the compiler does.
"""

from collections.abc import Callable

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, aligned, empty, load, spread, store

_BITS = WIDTH.bit_length() - 1
_SIDES = np.sign(np.arange(WIDTH) - np.arange(WIDTH)[:, None], out=aligned(WIDTH, WIDTH))
# Cells that a process interprets before it compiles: about a tenth of a second.
_MOST_INTERPRETED = 10_000
_cells_seen = 0


def scorer(method: str, cells: int) -> Callable[..., None]:
    """What scores a batch of pairs, in a job of so many cells. A textbook's problem compiles nothing."""
    global _cells_seen
    _cells_seen += cells
    loops: list[Callable[..., None]] = [rerank, concordance]
    ranked, counted = loops if _cells_seen > _MOST_INTERPRETED else (getattr(f, "py_func", f) for f in loops)

    def score(pairs: np.ndarray, table: tuple[np.ndarray, ...], scores: np.ndarray, ties: np.ndarray) -> None:
        n, most = table[0].shape[1], int(table[-1].max())
        ranked(pairs, *table, np.empty((2, most), np.int32), ties, scores, method == "spearman")
        if method == "kendall":
            counted(pairs, *table, _SIDES, empty(most // WIDTH + 1, WIDTH), np.empty(n, np.uint32), scores)

    return score


@kernel
def rerank(
    pairs: np.ndarray,
    codes: np.ndarray,
    orders: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    ranks: np.ndarray,
    ties: np.ndarray,
    scores: np.ndarray,
    multiply: bool,
) -> None:
    """Rank each column of a pair among the rows that the other has, with no new sort.

    Gives the sums of t, t² − t and t³ − t over ties of t cells, and of the products of doubled ranks.
    """
    for p in range(len(pairs)):
        for side in range(2):
            own, other = pairs[p, side], pairs[p, 1 - side]
            for code in range(sizes[own]):
                ranks[side, code] = counts[own, code]
            for place in range(counts[other, 0]):
                ranks[side, codes[own, orders[other, place]]] -= 1
            n = codes.shape[1] - counts[other, 0] - ranks[side, 0]
            ranks[side, 0] = below = 0
            squares = cubes = 0.0
            for code in range(1, sizes[own]):
                t = ranks[side, code]
                ranks[side, code] = 2 * below + t - n
                below += t
                if t > 1:
                    squares += t * (t - 1.0)
                    cubes += t * (t - 1.0) * (t + 1.0)
            ties[p, side, 0], ties[p, side, 1], ties[p, side, 2] = n, squares, cubes
        x, y, score = pairs[p, 0], pairs[p, 1], 0.0
        for row in range(codes.shape[1] if multiply else 0):
            score += float(ranks[0, codes[x, row]]) * ranks[1, codes[y, row]]
        scores[p] = score


@kernel
def concordance(
    pairs: np.ndarray,
    codes: np.ndarray,
    orders: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    sides: np.ndarray,
    tallies: np.ndarray,
    ys: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Concordant less discordant pairs of rows, in n log n.

    Two codes of y compare as their first hexadecimal digits that differ, so there is one pass for each digit.
    Rows enter in the order of x, a tie all at once. ``tallies[prefix, digit]`` is the number of earlier rows
    with that prefix and a lower digit, less those with a higher.
    """
    for p in range(len(pairs)):
        x, y, score = pairs[p, 0], pairs[p, 1], 0.0
        for place in range(len(ys)):
            ys[place] = codes[y, orders[x, place]]
        last, shift = sizes[y] - 1, 0
        while last >> shift:
            for prefix in range((last >> shift + _BITS) + 1):
                store(tallies, prefix, 0, spread(0.0))
            start = counts[x, 0]
            for code in range(1, sizes[x]):
                stop = start + counts[x, code]
                for place in range(start, stop):
                    if ys[place]:
                        score += tallies[ys[place] >> shift + _BITS, ys[place] >> shift & WIDTH - 1]
                for place in range(start, stop):
                    if ys[place]:
                        prefix, digit = ys[place] >> shift + _BITS, ys[place] >> shift & WIDTH - 1
                        store(tallies, prefix, 0, load(tallies, prefix, 0) + load(sides, digit, 0))
                start = stop
            shift += _BITS
        scores[p] = score
