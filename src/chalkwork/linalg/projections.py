"""Projection, least squares, the least-norm solution and the pseudo-inverse."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import exactly, if_tidy, is_exact, norm, tidy, times, zeros
from chalkwork.linalg.elimination import Reduction, reduced, solved
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.row_steps import rank_steps, reduction_steps
from chalkwork.linalg.shown import (
    Claim,
    Value,
    checked,
    column,
    given,
    is_small,
    listed,
    quoted,
    verified,
    weighted,
)
from chalkwork.linalg.systems import AUGMENTED, read_system, status_of, unknowns, unsolved
from chalkwork.linalg.threads import sparing_threads
from chalkwork.linalg.vectors import combining_step
from chalkwork.working.expressions import Expression, Product, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step


class Fit(Found, Pictured):
    """``solution`` is the shortest, if several fit equally well. ``error`` is the length of ``residual``."""

    solution: np.ndarray
    residual: np.ndarray
    error: Any
    rank: int


class Projection(Found, Pictured):
    projection: np.ndarray
    residual: np.ndarray
    distance: Any
    weights: np.ndarray


class Shortest(Found, Pictured):
    status: str  # of the system, as in `solve`
    solution: np.ndarray | None
    length: Any


class PseudoInverse(Found):
    matrix: np.ndarray
    rank: int


class _Nearest(NamedTuple):
    x: np.ndarray
    image: np.ndarray
    rank: int
    normal: Reduction | None = None  # The normal equations, if exact.


def _left_inverse(C: np.ndarray) -> np.ndarray:
    return solved(times(C.T, C), C.T)[0].matrix[:, C.shape[1] :]


def pseudo_inverted(found: Reduction) -> np.ndarray:
    """If A = C·R, with independent columns and rows, then A⁺ = R⁺·C⁺."""
    A = found.start[:, : found.width]
    if not is_exact(A):
        return later("linalg.floating.pseudo_inverted")(A, found.scaled)
    if not found.rank:
        return zeros(A.T.shape, A)
    if found.rank in A.shape:
        return _left_inverse(A.T).T if found.free else _left_inverse(A)
    return times(_left_inverse(found.row_space.T).T, _left_inverse(A[:, found.pivots]))


def _shortest(A: np.ndarray, B: np.ndarray) -> np.ndarray | None:
    return None if is_exact(A) else later("linalg.floating.shortest")(A, B)


def _nearest(A: np.ndarray, b: np.ndarray) -> _Nearest:
    if is_exact(A):
        normal, X = solved(times(A.T, A), times(A.T, b)[:, None])
        x = times(pseudo_inverted(reduced(A)), b) if normal.free or X is None else X[:, 0]
        return _Nearest(x, times(A, x), normal.rank, normal)
    return _Nearest(*later("linalg.floating.nearest")(A, b))


def _nearest_steps(A: np.ndarray, b: np.ndarray, near: _Nearest) -> list[Step]:
    if near.normal is None:
        why = _(
            "In floating point, LAPACK factors A itself: the normal equations would lose twice the digits."
        )
        steps = [Step(why)]
    else:
        why = _(
            "At the nearest point the error is orthogonal to every column of A. That gives the normal "
            "equations."
        )
        steps = [
            Step(
                why,
                Claim("A^{T}·A", Value(A.T) * Value(A), near.normal.start[:, :-1]),
                Claim("A^{T}·b", Value(A.T) * column(b), near.normal.start[:, -1:]),
            ),
            *reduction_steps(near.normal, _("Solve the normal equations.")),
        ]
    if near.rank < A.shape[1]:
        why = _("The columns are dependent, so many weights do equally well. These are the shortest.")
        steps.append(Conclusion(why))
    # Of a large A only the relative residual is shown, and the product itself could overflow.
    across = A.T if is_exact(A) or is_small(A) else A.T / (np.abs(A).max() or 1)
    error = Value(across) * (column(b) - Value(A) * column(near.x))
    return [*steps, checked("A^{T}·(b − A·x)", error)]


@sparing_threads
def least_squares(A: Any, b: Any = None) -> Fit:
    """The x that brings A·x nearest to b. The system may be typed, as for `solve`."""
    A, b, names = read_system(A, b)
    return exactly(partial(_least_squares, names), A, b)


def _least_squares(names: list[str], A: np.ndarray, b: np.ndarray) -> Fit:
    near = _nearest(A, b)
    residual = tidy(b - near.image)
    error = norm(residual)

    def working() -> Any:
        answer = Conclusion(
            _("The best fit, and the length of its error:"),
            *unknowns(names, near.x),
            quoted("‖b − A·x‖", error),
        )
        return _("Least squares"), [given(A=A, b=b), *_nearest_steps(A, b, near), answer]

    return Fit(
        near.x, residual, error, near.rank, _working=working, _picture=picture("fit", A, b, near.image)
    )


@sparing_threads
def project(v: Any, onto: Any) -> Projection:
    """The point nearest to ``v`` in the span of ``onto``: one vector, or a list of them."""
    v, A = inputs.vector(v, "v"), inputs.columns(onto, "onto")
    if len(A) == 1 < len(v):  # One vector, typed as a column.
        A = A.T
    return exactly(_project, inputs.vector(v, "v", len(A)), A)


def _project(v: np.ndarray, A: np.ndarray) -> Projection:
    near = _nearest(A, v)
    p, residual = near.image, tidy(v - near.image)
    distance = norm(residual)

    def working() -> Any:
        if A.shape[1] == near.rank == 1:
            u, why = A[:, 0], _("Choose the multiple of u that leaves an error at right angles to u.")
            steps = [Step(why, Claim("(v·u) / (u·u)", weighted(v, u) / weighted(u, u), near.x[0]))]
        else:
            steps = [
                Step(_("Let A have the vectors as its columns, and let b be v.")),
                *_nearest_steps(A, v, near),
            ]
        return _("Projection"), [
            given(*listed("u", A.T), v=v),
            *steps,
            combining_step("p", near.x, A, p),
            Conclusion(
                _("The projection p, what is left of v, and the distance:"),
                quoted("p", p),
                quoted("v − p", residual),
                quoted("‖v − p‖", distance),
            ),
        ]

    return Projection(p, residual, distance, near.x, _working=working, _picture=picture("projected", A, v, p))


@sparing_threads
def least_norm(A: Any, b: Any = None) -> Shortest:
    """The shortest x with A·x = b."""
    A, b, names = read_system(A, b)
    return exactly(partial(_least_norm, names), A, b)


def _least_norm(names: list[str], A: np.ndarray, b: np.ndarray) -> Shortest:
    found = Y = x = None
    if (X := _shortest(A, b[:, None])) is not None:
        status, x = "infinite", X[:, 0]
    else:
        found, X = solved(A, b[:, None])
        status = status_of(found, X)
        if X is not None and not found.doubtful:
            gram, Y = solved(times(A, A.T), b[:, None]) if is_exact(A) else (found, None)
            if Y is not None:
                x = times(A.T, Y)[:, 0]
            else:
                x = pseudo_inverted(found) @ b if found.free else X[:, 0]
    size = None if x is None else norm(x)

    def working() -> Any:
        title, steps = _("Least-norm solution"), [given(A=A, b=b)]
        if x is None:
            assert found
            return title, [*steps, *reduction_steps(found, AUGMENTED), unsolved(found)]
        why = _(
            "A part in the null space adds length and does nothing else, so the shortest solution is a "
            "combination of the rows."
        )
        if Y is None:
            middle = [Step(why), *rank_steps(found)]
        else:
            middle = [
                Step(
                    why,
                    quoted("x", symbol("A^{T}·y")),
                    Claim("A·A^{T}", Value(A) * Value(A.T), gram.start[:, :-1]),
                ),
                *reduction_steps(gram, _("Put that into the system, and solve for the weights y.")),
                Step(_("Combine the rows."), Claim("x", Value(A.T) * Value(Y), column(x))),
            ]
        answer = Conclusion(_("The shortest solution:"), *unknowns(names, x), quoted("‖x‖", size))
        return title, [*steps, *middle, checked("A·x", Value(A) * column(x), "b", column(b)), answer]

    return Shortest(status, x, size, _working=working, _picture=picture("lines", A, b, x, names))


@sparing_threads
def pseudo_inverse(A: Any) -> PseudoInverse:
    return exactly(_pseudo_inverse, inputs.matrix(A))


def _sandwich(A: np.ndarray, X: np.ndarray) -> Expression:
    """A·X·A, by way of the smaller square."""
    return (
        Value(A) * Value(X) * Value(A)
        if len(A) <= max(len(X), 100)
        else Product((Value(A), Value(X) * Value(A)))
    )


def _pseudo_inverse(A: np.ndarray) -> PseudoInverse:
    found, is_tall = None, len(A) > A.shape[1]
    if (X := _shortest(A.T if is_tall else A, np.eye(min(A.shape)))) is None:
        X = pseudo_inverted(found := reduced(A))
    elif is_tall:
        X = X.T

    def working() -> Any:
        steps = [given(A=A), *rank_steps(found)]
        if is_exact(A) and found and found.rank:
            C, R = A[:, found.pivots], found.row_space
            why = _("A is its pivot columns C times its reduced rows R. Undo each by least squares.")
            steps.append(step := Step(why, *verified("C·R", Value(C) * Value(R), "A", Value(A))))
            if parts := if_tidy(lambda: (Value(_left_inverse(R.T).T), Value(_left_inverse(C)))):
                names = "R^{+} = R^{T}·(R·R^{T})^{−1}", "C^{+} = (C^{T}·C)^{−1}·C^{T}"
                step.content += [*map(quoted, names, parts), Claim("A^{+} = R^{+}·C^{+}", Product(parts), X)]
        return _("Pseudo-inverse"), [
            *steps,
            checked("A·A^{+}·A", _sandwich(A, X), "A", Value(A)),
            checked("A^{+}·A·A^{+}", _sandwich(X, A), "A^{+}", Value(X)),
            Conclusion(
                _("The pseudo-inverse takes any b to the shortest least-squares solution."),
                quoted("A^{+}", X),
            ),
        ]

    return PseudoInverse(X, found.rank if found else min(A.shape), _working=working)
