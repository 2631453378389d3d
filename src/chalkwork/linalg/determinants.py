"""Determinants: by cofactors, by row reduction, or from LAPACK's triangular factors."""

import math
from typing import Any

import mpmath
import numpy as np

from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import exactly, has_letters, is_exact, tidy
from chalkwork.linalg.elimination import reduced
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.row_steps import reduction_steps
from chalkwork.linalg.shown import Claim, Det, Value, given, is_small, quoted, verified
from chalkwork.working.expressions import Expression, Product, Sum, from_log
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step


class Determinant(Found, Valued, Pictured):
    """``sign`` and ``log_size`` hold even where ``value`` overflows. Letters leave them None."""

    sign: int | None
    log_size: float | None


def determinant(A: Any) -> Determinant:
    return exactly(determinant_of, inputs.square(A, letters=True))


def _crosswise(A: np.ndarray) -> Expression:
    return Value(A[0, 0]) * Value(A[1, 1]) - Value(A[0, 1]) * Value(A[1, 0])


def _is_triangle(A: np.ndarray) -> bool:
    return any(all(x == 0 for i, row in enumerate(M) for x in row[:i]) for M in (A, A.T))


def _by_cofactors(A: np.ndarray) -> tuple[Any, Any]:
    import sympy as sp

    def det(M: np.ndarray) -> Any:
        return tidy(M[0, 0] * M[1, 1] - M[0, 1] * M[1, 0] if len(M) == 2 else sp.Matrix(M).det("berkowitz"))

    if len(A) == 2:
        value = det(A)
        why = _("The main diagonal's product less the other's is the signed area that the columns enclose.")
        return value, lambda: [Step(why, Claim("det A", _crosswise(A), value))]
    if _is_triangle(A):
        value = tidy(A.diagonal().prod())
        why = _("A triangular matrix's determinant is the product of its diagonal.")
        return value, lambda: [Step(why, Claim("det A", Product(tuple(map(Value, A.diagonal()))), value))]
    is_given, places = (A != 0).tolist(), range(len(A))
    i = min(places, key=lambda i: sum(is_given[i]))
    rest = A.take([k for k in places if k != i], 0)
    used = [j for j in places if is_given[i][j]] or [0]
    minors = {j: rest.take([k for k in places if k != j], 1) for j in used}
    values = {j: det(minor) for j, minor in minors.items()}
    value = tidy(sum((-1) ** (i + j) * A[i, j] * values[j] for j in minors))

    def expansion(parts: dict[int, Any]) -> Expression:
        return Sum(tuple(("+−"[(i + j) % 2], Value(A[i, j]) * part) for j, part in parts.items()))

    def steps() -> list[Step]:
        why = _(
            "Expand along row {row}, as no row has more zeros. Each entry multiplies the determinant left "
            "when its row and column are struck out, with alternating signs.",
            row=i + 1,
        )
        smaller = [
            Claim(None, Det(Value(M)), *[_crosswise(M)] * (len(M) == 2), values[j]) for j, M in minors.items()
        ]
        return [
            Step(why, Claim("det A", expansion({j: Det(Value(M)) for j, M in minors.items()}), value)),
            Step(_("Work out the smaller determinants."), *smaller),
            Step(
                _("Put them back."),
                Claim("det A", expansion({j: Value(x) for j, x in values.items()}), value),
            ),
        ]

    return value, steps


def _by_reduction(A: np.ndarray) -> tuple[Any, Any]:
    found = reduced(A)
    factors = [
        -1 if done.kind == "swap" else done.detail for done in found.operations if done.kind != "clear"
    ]
    factors.append(A[0, 0] * 0 + int(found.rank == len(A)))
    value = tidy(math.prod(factors))

    def steps() -> list[Step]:
        why = _(
            "Each swap gave a factor of -1 and each scaling the pivot that was divided out; clearing "
            "changed nothing. The last factor is the reduced matrix's determinant: 1 for I, and 0 with a "
            "row of zeros."
        )
        return [
            *reduction_steps(
                found, _("Reduce the matrix, keeping track of what each operation does to the determinant.")
            ),
            Step(why, Claim(None, Det(Value(A)), Product(tuple(map(Value, factors))), value)),
        ]

    return value, steps


def _by_lapack(A: np.ndarray) -> tuple[float, int, float, Any]:
    from scipy.linalg import lapack

    lu, swaps, singular = lapack.dgetrf(A.T)
    pivots = lu.diagonal()
    sizes, swapped = np.abs(pivots), int(np.count_nonzero(swaps != np.arange(len(A))))
    sign = 0 if singular else (-1) ** (swapped + int(np.count_nonzero(pivots < 0)))
    mantissas, exponents = np.frexp(sizes)
    with np.errstate(all="ignore"):
        log_size = float(np.log(sizes).sum())
        size = np.ldexp(mantissas.prod(), exponents.sum()) if len(A) < 1000 else np.exp(log_size)

    def steps() -> list[Step]:
        L, U = np.tril(lu, -1) + np.eye(len(A)), np.triu(lu)
        why = _(
            "In floating point, LAPACK swaps rows and splits the matrix into triangles. The determinant is "
            "the product of U's diagonal, with a sign for the swaps. To tell a small one from 0, ask for "
            "the rank."
        )
        split = verified("L·U", Value(L) * Value(U), "P·A^{T}", Value(lapack.dlaswp(A.T, swaps)))
        product = Claim("det A", Product(tuple(map(Value, [*[-1] * (swapped % 2), *pivots]))), sign * size)
        return [Step(why, *split, product if is_small(A) and abs(log_size) < 700 else None)]

    return sign * float(size), sign, log_size, steps


def determinant_of(A: np.ndarray) -> Determinant:
    sign = log_size = None
    if not is_exact(A):
        value, sign, log_size, steps = _by_lapack(A)
    elif has_letters(A):
        value, steps = _by_cofactors(A)
    else:
        value, steps = (_by_cofactors if len(A) <= 3 or _is_triangle(A) else _by_reduction)(A)
        number = mpmath.mpf(value.p) / value.q if value.is_Rational else mpmath.mpf(value.evalf(20))
        sign, log_size = int(mpmath.sign(number)), float(mpmath.log(abs(number)))

    def working() -> Any:
        shown: Any = value
        if sign and log_size and not is_exact(A) and abs(log_size) > 700:
            shown = from_log(log_size) if sign > 0 else -from_log(log_size)
        meaning = {
            0: _("The map flattens space, so it has no inverse."),
            1: _("The map multiplies areas or volumes by this number."),
            -1: _("The map multiplies areas or volumes by the size of this number, and mirrors them."),
        }
        line: Any = quoted("det A", shown)
        if has_letters(value):
            line = Claim("det A", value, later("symbolic.deadline.attempt")(shown.factor, 1) or value)
        answer = Conclusion(_("The determinant:"), line, None if sign is None else meaning[sign])
        return _("Determinant"), [given(A=A), *steps(), answer]

    return Determinant(value, sign, log_size, _working=working, _picture=picture("grid", A))
