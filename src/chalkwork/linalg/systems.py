"""Row reduction, linear systems and the inverse."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import exactly, identity, is_exact
from chalkwork.linalg.elimination import Reduction, inverted, reduced, solved
from chalkwork.linalg.inputs import Found, picture
from chalkwork.linalg.row_steps import places, reduction_steps
from chalkwork.linalg.shown import MOST_SHOWN, Value, checked, column, given, listed, quoted, verified
from chalkwork.working.cells import first_few
from chalkwork.working.expressions import symbol, total
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step


@dataclass(frozen=True, eq=False)
class Echelon(Found):
    matrix: np.ndarray
    rank: int
    pivots: list[int]  # columns, from 0


@dataclass(frozen=True, eq=False)
class Solution(Found, Pictured):
    """Every solution is ``solution`` plus a combination of the rows of ``null_space``."""

    status: str  # "unique", "infinite", "none", or "unknown" where rounding hides which
    solution: np.ndarray | None
    null_space: np.ndarray
    variables: list[str]


@dataclass(frozen=True, eq=False)
class Inverse(Found):
    matrix: np.ndarray | None
    invertible: bool | None  # None where rounding hides which


def row_reduce(A: Any) -> Echelon:
    """The reduced row echelon form."""
    return exactly(_row_reduce, inputs.matrix(A))


def _row_reduce(A: np.ndarray) -> Echelon:
    found = reduced(A)

    def working() -> Any:
        answer = _(
            "The reduced form has rank {rank}. Its pivot columns: {columns}.",
            rank=found.rank,
            columns=places(found.pivots),
        )
        return _("Row reduction"), [
            given(A=A),
            *reduction_steps(
                found, _("Work from left to right, making one pivot in each column that allows it.")
            ),
            Conclusion(answer, quoted("R", found.matrix)),
        ]

    return Echelon(found.matrix, found.rank, found.pivots, _working=working)


def read_system(A: Any, b: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """From A and b, or from typed equations or an augmented matrix alone."""
    names = None
    typed = [A] if isinstance(A, str) else A if isinstance(A, list | tuple) else []
    if b is None and any(isinstance(line, str) and {"=", "＝"} & set(line) for line in typed):
        from chalkwork.linalg.equations import linear_system

        A, b, names = linear_system(A)
    elif b is None:
        if not (isinstance(A, str) and {"|", "｜"} & set(A)):
            raise InputError(
                _("Give b too, or type the system as “1 1 | 1; 1 -1 | 3” or “x + y = 1, x - y = 3”.")
            )
        whole = inputs.matrix(A)
        A, b = whole[:, :-1], whole[:, -1]
    elif hasattr(A, "columns") and all(isinstance(name, str) for name in A.columns):
        names = list(A.columns)
    A = inputs.matrix(A)
    return A, inputs.vector(b, "b", len(A)), names or [f"x{j + 1}" for j in range(A.shape[1])]


def status_of(found: Reduction, X: np.ndarray | None) -> str:
    if found.doubtful:
        return "unknown"
    return "none" if X is None else "infinite" if found.rank < found.width else "unique"


def unsolved(found: Reduction) -> Conclusion:
    if found.doubtful:
        return Conclusion(_("Could not solve: in floating point the matrix is too near to a singular one."))
    if not is_exact(found.start):
        return Conclusion(
            _(
                "No solution exists: b lies outside the span of the columns by more than rounding. Try "
                "least squares."
            )
        )
    row = next(i for i in range(found.rank, len(found.matrix)) if found.matrix[i, -1] != 0)
    return Conclusion(
        _(
            "No solution exists: row {row} reduces to 0 = {value}, which is false.",
            row=row + 1,
            value=Value(found.matrix[row, -1]),
        )
    )


def unknowns(names: list[str], x: np.ndarray) -> list[Any]:
    if len(x) > MOST_SHOWN:
        return [quoted("x", x)]
    return [quoted(symbol("#", name), value) for name, value in zip(names, x, strict=True)]


def solve(A: Any, b: Any = None) -> Solution:
    """A·x = b. Without ``b``, ``A`` is typed equations or an augmented matrix with its bar."""
    A, b, names = read_system(A, b)
    return exactly(partial(_solve, names), A, b)


def _solve(names: list[str], A: np.ndarray, b: np.ndarray) -> Solution:
    found, X = solved(A, b[:, None])
    status, null = status_of(found, X), found.null_space
    x = None if X is None or found.doubtful else X[:, 0]

    def working() -> Any:
        steps = [
            given(
                quoted("[A | b]", np.column_stack([A, b]), len(names)),
                _("The unknowns: {names}.", names=first_few(names)),
            ),
            *reduction_steps(
                found, _("Reduce the augmented matrix. Row operations keep the same solutions.")
            ),
        ]
        if x is None:
            return _("Linear system"), [*steps, unsolved(found)]
        steps.append(checked("A·x", Value(A) * column(x), "b", column(b)))
        if status == "unique":
            answer = Conclusion(
                _("Every unknown has a pivot, so there is exactly one solution."), *unknowns(names, x)
            )
            return _("Linear system"), [*steps, answer]
        free = first_few([names[j] for j in found.free])
        terms = [symbol("t_{#}", i) * column(v) for i, v in enumerate(null[:MOST_SHOWN], 1)]
        general = total([column(x), *terms, *[symbol("…")] * (len(null) > MOST_SHOWN)])
        return _("Linear system"), [
            *steps,
            null_step(A, null, free),
            Conclusion(
                _("There are infinitely many solutions, one for each choice of the numbers t."),
                quoted(symbol("(#)^{T}", ", ".join(names)) if len(x) <= MOST_SHOWN else "x", general),
            ),
        ]

    return Solution(status, x, null, names, _working=working, _picture=picture("lines", A, b, x, names))


def null_step(A: np.ndarray, null: np.ndarray, free: list[Any]) -> Step:
    why = _(
        "The unknowns with no pivot are free: {names}. Setting one to 1 and the others to 0 gives a vector "
        "that A sends to 0.",
        names=free,
    )
    zero = Value(np.zeros((len(A), len(null)), dtype=int))
    return Step(why, *listed("n", null), *verified("A·N", Value(A) * Value(null.T), "0", zero))


def inverse(A: Any) -> Inverse:
    return exactly(_inverse, inputs.square(A))


def _no_inverse(found: Reduction) -> Message:
    if found.doubtful:
        return _("Could not solve: in floating point the matrix is too near to a singular one.")
    return _(
        "No inverse exists: the rank is only {rank}, and nothing can undo sending a vector to 0.",
        rank=found.rank,
    )


def _inverse(A: np.ndarray) -> Inverse:
    found, X = inverted(A)

    def working() -> Any:
        why = _("Put I beside A. The row operations that turn A into I turn I into the inverse.")
        steps = [given(A=A), *reduction_steps(found, why)]
        if X is None:
            v = found.null_space[0]
            sent = verified("A·v", Value(A) * column(v), "0", column(np.zeros(len(A), dtype=int)))
            return _("Inverse"), [*steps, Conclusion(_no_inverse(found), *sent * (not found.doubtful))]
        return _("Inverse"), [
            *steps,
            checked("A·A^{−1}", Value(A) * Value(X), "I", Value(identity(len(A), A))),
            Conclusion(_("The inverse:"), quoted("A^{−1}", X)),
        ]

    return Inverse(X, None if found.doubtful else X is not None, _working=working)
