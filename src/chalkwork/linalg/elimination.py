"""Row reduction, on which rank, bases and systems all rest."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.linalg.arithmetic import has_letters, identity, is_exact, is_zero, zeros
from chalkwork.working.later import later

if TYPE_CHECKING:
    from chalkwork.linalg.ranks import Balanced


class Operation(NamedTuple):
    """What was done for the pivot at ``row`` and ``column``."""

    kind: str  # "swap", "scale" or "clear"
    row: int
    column: int
    detail: Any  # the other row; the pivot divided by; or the rows that were cleared
    rows: list[list[Any]]  # afterwards, each followed by its denominator

    @property
    def after(self) -> np.ndarray:
        return later("linalg.exact.entries")(self.rows)


class Reduction:
    """``start`` and ``matrix`` have any right-hand sides after their first ``width`` columns, if exact."""

    operations: Sequence[Operation] = ()
    scaled: "Balanced | None" = None  # In doubles, unless the columns were plainly independent.
    doubtful = False  # Its sizes fade away, with no gap to tell the small ones from zero.

    def __init__(self, start: np.ndarray, width: int) -> None:
        """By Gauss and Jordan. Fractions are slow, so a row of them is whole numbers over one denominator."""
        from chalkwork.linalg.exact import entries, lowest, over_denominators, ratio

        A, pivots, operations = over_denominators(start), list[int](), []
        for j in range(width):
            i = len(pivots)
            # A pivot of 1 or -1 brings in no fractions, and one without letters no special cases.
            ranked = [
                (row[j] not in (row[-1], -row[-1]), not getattr(row[j], "is_number", True), k)
                for k, row in enumerate(A[i:], i)
                if row[j] != 0
            ]
            if not ranked:
                continue
            if (k := min(ranked)[2]) != i:
                A[i], A[k] = A[k], A[i]
                operations.append(Operation("swap", i, j, k, A.copy()))
            if A[i][j] != A[i][-1]:
                pivot, A[i] = ratio(A[i][j], A[i][-1]), lowest([*A[i][:-1], A[i][j]])
                A[i][j] = A[i][-1]
                operations.append(Operation("scale", i, j, pivot, A.copy()))
            if others := [k for k, row in enumerate(A) if k != i and row[j] != 0]:
                taken, bottom = [*A[i][:-1], 0], A[i][-1]
                for k in others:
                    A[k] = lowest([x * bottom - y * A[k][j] for x, y in zip(A[k], taken, strict=True)])
                operations.append(Operation("clear", i, j, others, A.copy()))
            pivots.append(j)
        self.start, self.width, self.operations = start, width, operations
        self.matrix, self.pivots, self.rank = entries(A).reshape(start.shape), pivots, len(pivots)

    def transposed(self) -> "Reduction":
        return reduced(self.start.T)

    @property
    def free(self) -> list[int]:
        return sorted(set(range(self.width)) - set(self.pivots)) if self.rank < self.width else []

    def nonzero(self, width: int | None = None) -> list[Any]:
        """What was taken not to be 0 in so many columns, if there are letters."""
        return later("linalg.letters.nonzero_factors")(self, width) if has_letters(self.start) else []

    @property
    def row_space(self) -> np.ndarray:
        return self.matrix[: self.rank, : self.width]

    @property
    def null_space(self) -> np.ndarray:
        """A row for each free variable, which is 1 there while the others are 0."""
        basis = zeros((self.width - self.rank, self.width), self.start)
        if free := self.free:
            basis[np.arange(len(free)), free] = identity(1, basis)[0]
            basis[:, self.pivots] = 0 - self.matrix[: self.rank, free].T
        return basis


def reduced(A: np.ndarray) -> Reduction:
    return Reduction(A, A.shape[1]) if is_exact(A) else later("linalg.floating.reduced")(A)


def solved(A: np.ndarray, B: np.ndarray) -> tuple[Reduction, np.ndarray | None]:
    """The reduction, and the X with A·X = B whose free variables are 0, if there is one."""
    if not is_exact(A):
        return later("linalg.floating.solved")(A, B)
    found, X = Reduction(np.hstack([A, B]), A.shape[1]), zeros((A.shape[1], B.shape[1]), A)
    X[found.pivots] = found.matrix[: found.rank, found.width :]
    return found, X if is_zero(found.matrix[found.rank :]) else None


def inverted(A: np.ndarray) -> tuple[Reduction, np.ndarray | None]:
    return solved(A, identity(len(A), A)) if is_exact(A) else later("linalg.floating.inverted")(A)
