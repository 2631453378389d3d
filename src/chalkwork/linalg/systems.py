"""Row reduction, linear systems and the inverse."""

import re
from functools import partial
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import identity, in_cases, is_exact
from chalkwork.linalg.elimination import Reduction, inverted, reduced, solved
from chalkwork.linalg.results import Conditional, picture
from chalkwork.linalg.row_steps import places, reduction_steps
from chalkwork.linalg.shown import (
    MOST_SHOWN,
    Value,
    checked,
    column,
    given,
    is_small,
    listed,
    quoted,
    verified,
)
from chalkwork.linalg.threads import factoring, sparing_threads
from chalkwork.working.cells import first_few
from chalkwork.working.expressions import Symbol, symbol, total
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

AUGMENTED = _("Reduce the augmented matrix. Row operations keep the same solutions.")


class Echelon(Conditional):
    matrix: np.ndarray
    rank: int
    pivots: list[int]  # columns, from 0


class Solution(Conditional, Pictured):
    """Every solution is ``solution`` plus a combination of the rows of ``null_space``."""

    status: str  # "unique", "infinite", "none", or "unknown" where rounding hides which
    solution: np.ndarray | None
    null_space: np.ndarray
    variables: list[str]


class Inverse(Conditional):
    matrix: np.ndarray | None
    invertible: bool | None  # None where rounding hides which


@sparing_threads
def row_reduce(A: Any) -> Echelon:
    """The reduced row echelon form."""
    return in_cases(_row_reduce, inputs.matrix(A, letters=True))


def _row_reduce(A: np.ndarray) -> Echelon:
    found = reduced(A)

    def working() -> Any:
        answer = _(
            "The reduced form has rank {rank}. Its pivot columns: {columns}.",
            rank=found.rank,
            columns=places(found.pivots),
        )
        why = _("Work from left to right, making one pivot in each column that allows it.")
        steps = [given(A=A), *reduction_steps(found, why), Conclusion(answer, quoted("R", found.matrix))]
        return _("Row reduction"), steps

    return Echelon(found.matrix, found.rank, found.pivots, nonzero=found.nonzero(), _working=working)


def read_system(A: Any, b: Any, *, general: bool = False) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """From A and b, or from typed equations or an augmented matrix alone.

    A ``general`` one may have letters, and several right-hand sides as the columns of b.
    """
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
        whole = inputs.matrix(A, letters=general)
        left = re.split(r"[|｜]", A)[0].rstrip(" ,，")  # of the first row
        while sum(map(left.count, "([（")) > sum(map(left.count, ")]）")):
            left = left.strip()[1:]
        width = inputs.matrix(left, letters=general).size
        if not 0 < whole.shape[1] - width <= (whole.size if general else 1):
            raise InputError(_("Put one column after the bar. For several, use solve."))
        A, b = whole[:, :width], whole[:, width:]
    elif hasattr(A, "columns") and all(isinstance(name, str) for name in A.columns):
        names = list(A.columns)
    if hasattr(A, "loc") and hasattr(b, "loc") and b.index.is_unique and set(A.index) == set(b.index):
        b = b.loc[A.index]
    A, b = inputs.matrix(A, letters=general), inputs.matrix(b, "b", letters=general)
    names = names or [f"x{j + 1}" for j in range(A.shape[1])]
    return A, inputs.sides(b, len(A)) if general else inputs.flat(b, "b", len(A)), names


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
    rest = found.matrix[found.rank :]
    row, j = np.argwhere(rest != 0)[0].tolist()
    facts = {"row": found.rank + row + 1, "value": Value(rest[row, j])}
    return Conclusion(_("No solution exists: row {row} reduces to 0 = {value}, which is false.", **facts))


def _letter(name: str) -> Symbol:
    short = re.fullmatch("([a-z])([0-9]*)", name)
    return symbol(short[1] + f"_{{{short[2]}}}" * bool(short[2])) if short else symbol("#", name)


def _letters(names: list[str]) -> list[Any]:
    return [_letter(name) if isinstance(name, str) else name for name in first_few(names)]


def unknowns(names: list[str], x: np.ndarray) -> list[Any]:
    if len(x) > MOST_SHOWN or x.ndim > 1:
        return [quoted("x", x)]
    return [quoted(_letter(name), value) for name, value in zip(names, x, strict=True)]


@sparing_threads
def solve(A: Any, b: Any = None) -> Solution:
    """A·x = b. Without ``b``, ``A`` is typed equations or an augmented matrix with its bar.

    If ``b`` is a matrix, the solution has a column for each of its columns.
    """
    A, b, names = read_system(A, b, general=True)
    return in_cases(partial(_solve, names), A, b)


def _solve(names: list[str], A: np.ndarray, b: np.ndarray) -> Solution:
    found, X = solved(A, B := b.reshape(len(A), -1))
    status, null = status_of(found, X), found.null_space
    x = None if X is None or found.doubtful else X.reshape(-1, *b.shape[1:])

    def working() -> Any:
        steps = [
            given(
                quoted("[A | b]", np.column_stack([A, b]), len(names)),
                _("The unknowns: {names}.", names=_letters(names)),
            ),
            *reduction_steps(found, AUGMENTED),
        ]
        if x is None or X is None:
            return _("Linear system"), [*steps, unsolved(found)]
        steps.append(checked("A·x", Value(A) * Value(X), "b", Value(B)))
        if status == "unique":
            why = _("Every unknown has a pivot, so there is exactly one solution.")
            return _("Linear system"), [*steps, Conclusion(why, *unknowns(names, x))]
        free, most = [names[j] for j in found.free], MOST_SHOWN if is_small(A) else 2
        terms = [
            symbol("t_{#}", i) * column(v) if x.ndim == 1 else column(v) * symbol("t_{#}^{T}", i)
            for i, v in enumerate(null[:most], 1)
        ]
        templates, words = zip(
            *((one.template, one.names) for one in map(_letter, names[:MOST_SHOWN])), strict=True
        )
        together = symbol(f"({', '.join(templates)})^{{T}}", *sum(words, ()))
        general = total([Value(X), *terms, *[symbol("…")] * (len(null) > most)])
        return _("Linear system"), [
            *steps,
            null_step(A, null, free),
            Conclusion(
                _("There are infinitely many solutions, one for each choice of the numbers t."),
                quoted(together if len(x) <= MOST_SHOWN else "x", general),
            ),
        ]

    drawn = picture("lines", A, B[:, 0], x if x is None or x.ndim == 1 else x[:, 0], names)
    return Solution(status, x, null, names, nonzero=found.nonzero(), _working=working, _picture=drawn)


def null_step(A: np.ndarray, null: np.ndarray, free: list[str]) -> Step:
    why = _(
        "The unknowns with no pivot are free: {names}. Setting one to 1 and the others to 0 gives a vector "
        "that A sends to 0.",
        names=_letters(free),
    )
    return Step(why, *listed("n", null), *verified("A·N", Value(A) * Value(null.T)))


def inverse(A: Any) -> Inverse:
    return in_cases(_inverse, inputs.square(A, letters=True))


def _inverse(A: np.ndarray) -> Inverse:
    with factoring(A):
        found, X = inverted(A)

    def working() -> Any:
        why = _("Put I beside A. The row operations that turn A into I turn I into the inverse.")
        steps = [given(A=A), *reduction_steps(found, why)]
        if found.doubtful:
            return _("Inverse"), [*steps, unsolved(found)]
        if X is None:
            why = _(
                "No inverse exists: the rank is only {rank}, and nothing can undo sending a vector to 0.",
                rank=found.rank,
            )
            sent = verified("A·v", Value(A) * column(found.null_space[0]))
            return _("Inverse"), [*steps, Conclusion(why, *sent)]
        steps.append(checked("A·A^{−1}", Value(A) * Value(X), "I", Value(identity(len(A), A))))
        return _("Inverse"), [*steps, Conclusion(_("The inverse:"), quoted("A^{−1}", X))]

    nonzero = found.nonzero(len(A))  # What is left of I is no condition.
    return Inverse(X, None if found.doubtful else X is not None, nonzero=nonzero, _working=working)
