"""Row reduction, on which rank, bases and systems all rest."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.linalg.arithmetic import divided, has_letters, identity, is_exact, is_zero, tidy, zeros
from chalkwork.working.later import later

if TYPE_CHECKING:
    from chalkwork.linalg.floating import Balanced


class Operation(NamedTuple):
    """What was done for the pivot at ``row`` and ``column``, and the matrix after it."""

    kind: str  # "swap", "scale" or "clear"
    row: int
    column: int
    detail: Any  # the other row; the pivot divided by; or {row: the multiple taken from it}
    after: np.ndarray


@dataclass(frozen=True)
class Reduction:
    """``start`` and ``matrix`` have any right-hand sides after their first ``width`` columns, if exact."""

    start: np.ndarray
    matrix: np.ndarray
    pivots: list[int]
    width: int
    operations: list[Operation] = field(default_factory=list)
    scaled: "Balanced | None" = None  # In doubles, unless the columns were plainly independent.
    doubtful: bool = False

    @property
    def rank(self) -> int:
        return len(self.pivots)

    @property
    def free(self) -> list[int]:
        return sorted(set(range(self.width)) - set(self.pivots))

    @property
    def nonzero(self) -> list[Any]:
        """What was taken not to be 0, if there are letters."""
        return later("linalg.letters.nonzero_factors")(self) if has_letters(self.start) else []

    @property
    def row_space(self) -> np.ndarray:
        return self.matrix[: self.rank, : self.width]

    @property
    def null_space(self) -> np.ndarray:
        """A row for each free variable, which is 1 there while the others are 0."""
        free = self.free
        basis = zeros((len(free), self.width), self.matrix)
        basis[range(len(free)), free] = identity(1, basis)[0]
        basis[:, self.pivots] = 0 - self.matrix[: self.rank, free].T
        return basis


def _gauss_jordan(start: np.ndarray, width: int) -> Reduction:
    A, pivots, operations = start.copy(), list[int](), []
    for j in range(width):
        i = len(pivots)
        if not (candidates := [k for k in range(i, len(A)) if A[k, j] != 0]):
            continue
        # A pivot of 1 or -1 brings in no fractions, and one without letters no special cases.
        if (k := min(candidates, key=lambda k: (A[k, j] not in (1, -1), not A[k, j].is_number))) != i:
            A[[i, k]] = A[[k, i]]
            operations.append(Operation("swap", i, j, k, A.copy()))
        if (pivot := A[i, j]) != 1:
            A[i] = divided(A[i], pivot)
            A[i, j] = pivot**0
            operations.append(Operation("scale", i, j, pivot, A.copy()))
        if multiples := {k: A[k, j] for k in range(len(A)) if k != i and A[k, j] != 0}:
            for k, multiple in multiples.items():
                A[k, j:] = tidy(A[k, j:] - A[i, j:] * multiple)
            operations.append(Operation("clear", i, j, multiples, A.copy()))
        pivots.append(j)
    return Reduction(start, A, pivots, width, operations)


def _full(A: np.ndarray) -> Reduction:
    return Reduction(A, np.eye(*A.shape), list(range(A.shape[1])), A.shape[1])


def _by_svd(A: np.ndarray) -> tuple[Reduction, "Balanced"]:
    from chalkwork.linalg import floating

    scaled = floating.balanced(A)
    return Reduction(A, *floating.echelon(A, scaled), A.shape[1], [], scaled, scaled.doubtful), scaled


def reduced(A: np.ndarray) -> Reduction:
    if is_exact(A):
        return _gauss_jordan(A, A.shape[1])
    return _full(A) if later("linalg.floating.has_clear_columns")(A) else _by_svd(A)[0]


def solved(A: np.ndarray, B: np.ndarray) -> tuple[Reduction, np.ndarray | None]:
    """The reduction, and the X with A·X = B whose free variables are 0, if there is one."""
    X = zeros((A.shape[1], B.shape[1]), A)
    if is_exact(A):
        found = _gauss_jordan(np.hstack([A, B]), A.shape[1])
        X[found.pivots] = found.matrix[: found.rank, found.width :]
        return found, X if is_zero(found.matrix[found.rank :]) else None
    from chalkwork.linalg import floating

    if factors := floating.clear_lu(A):
        return _full(A), floating.lapack.dgetrs(*factors, B, trans=1)[0]
    found, scaled = _by_svd(A)
    if found.rank:
        rows, columns = scaled.rows[:, None], scaled.columns[found.pivots]
        X[found.pivots] = floating.fitted(rows * A[:, found.pivots] * columns, rows * B) * columns[:, None]
    # B has usually been through more arithmetic than A, so it is allowed more rounding.
    is_met = found.rank == len(A) or (np.abs(A @ X - B) <= floating.tolerance(A, 100) * np.abs(B)).all()
    if not is_met and floating.balanced(np.hstack([A, B]), 100, vectors=False).rank > found.rank:
        return found, None
    return found, X


def inverted(A: np.ndarray) -> tuple[Reduction, np.ndarray | None]:
    if not is_exact(A):
        from chalkwork.linalg.floating import clear_lu, lapack

        if factors := clear_lu(A):
            room = int(lapack.dgetri_lwork(len(A))[0])
            return _full(A), lapack.dgetri(*factors, lwork=room, overwrite_lu=True)[0].T
    found, X = solved(A, identity(len(A), A))
    return found, X if found.rank == len(A) else None
