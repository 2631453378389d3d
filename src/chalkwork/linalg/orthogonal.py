"""Gram-Schmidt and QR."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import (
    MOST_WITHOUT_SCIPY,
    divided,
    exactly,
    identity,
    is_exact,
    is_zero,
    norm,
    tidy,
    times,
    unit,
    zeros,
)
from chalkwork.linalg.elimination import reduced
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.row_steps import places
from chalkwork.linalg.shown import MOST_SHOWN, Claim, Value, checked, given, listed, quoted, weighted
from chalkwork.working.expressions import Expression, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

_CANCELLED = 1e-4  # A share so small has lost four digits.


class Orthogonalized(Found, Pictured):
    """A vector in each row. ``kept`` lists the given vectors, from 0, that added a direction."""

    orthonormal: np.ndarray
    orthogonal: np.ndarray
    kept: list[int]


class QR(Found):
    q: np.ndarray
    r: np.ndarray


class Straightened(NamedTuple):
    """Exact Gram-Schmidt: what was left of each vector, and the multiples of earlier ones taken from it."""

    vectors: np.ndarray
    left: np.ndarray
    multiples: list[dict[int, Any]]
    kept: list[int]
    units: np.ndarray


def straightened(vectors: np.ndarray) -> Straightened:
    left, multiples, kept = vectors.copy(), [], list[int]()
    for j, u in enumerate(vectors):
        multiples.append({i: divided(times(u, left[i]), times(left[i], left[i])) for i in kept})
        left[j] = tidy(u - sum(left[i] * multiple for i, multiple in multiples[j].items()))
        kept += [j] * (not is_zero(left[j]))
    units = np.array([unit(w) for w in left[kept]], dtype=object).reshape(len(kept), vectors.shape[1])
    return Straightened(vectors, left, multiples, kept, units)


def straightening_steps(done: Straightened) -> list[Step]:
    steps = [Step(_("Keep the first vector as it is."), quoted("w_{1}", done.left[0]))]
    for j, u in list(enumerate(done.vectors))[1:MOST_SHOWN]:
        shares = []
        rest: Expression = Value(u)
        for i, multiple in done.multiples[j].items():
            w, name = done.left[i], symbol("(u_{#}·w_{#}) / (w_{#}·w_{#})", j + 1, i + 1, i + 1, i + 1)
            shares.append(Claim(name, weighted(u, w) / weighted(w, w), multiple))
            rest = rest - Value(multiple) * Value(w)
        steps.append(
            Step(
                _(
                    "Take from vector {number} its projection on each direction so far. What is left is "
                    "orthogonal to them.",
                    number=j + 1,
                ),
                *shares,
                Claim(symbol("w_{#}", j + 1), rest, done.left[j]),
                None
                if j in done.kept
                else _("Nothing is left: this vector depends on the earlier ones, so drop it."),
            )
        )
    if (more := len(done.vectors) - MOST_SHOWN) > 0:
        steps.append(Step(_("Go on in the same way for {count} more.", count=more)))
    units = [
        Claim(symbol("q_{#}", k), Value(done.left[j]) / Value(norm(done.left[j])), q)
        for k, (j, q) in enumerate(zip(done.kept[:MOST_SHOWN], done.units, strict=False), 1)
    ]
    return [
        *steps,
        Step(_("Dividing each by its length keeps the right angles, and gives unit vectors."), *units),
    ]


def householder(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With no negative entry on R's diagonal, as Gram-Schmidt would have it."""
    if (is_large := A.size > MOST_WITHOUT_SCIPY) and min(A.shape) <= 256:  # Past that, SciPy's is quicker.
        factors = later("linalg.reflections.Reflected")(A)
        flips = np.where(factors.diagonal < 0, -1.0, 1.0)
        return factors.times(np.diag(flips)), factors.r * flips[:, None]
    Q, R = (
        import_module("scipy.linalg").qr(A, mode="economic", check_finite=False)
        if is_large
        else np.linalg.qr(A)
    )
    Q *= (flips := np.where(R.diagonal() < 0, -1.0, 1.0))
    R *= flips[:, None]
    return Q, R


def _in_any_units(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`householder`, again in the order of LU's pivots if a large row's rounding may swamp a small row."""
    Q, R = householder(A)
    if (R.diagonal() >= _CANCELLED * np.abs(R[:, : len(R)]).max(axis=0, initial=0)).all():
        return Q, R
    sizes = np.abs(A)
    sizes = np.divide(sizes, sizes.max(axis=0), out=sizes, where=sizes > 0).max(axis=1)
    if sizes.min(where=sizes > 0, initial=1) >= _CANCELLED:
        return Q, R
    places = import_module("scipy.linalg").lu(A, p_indices=True, check_finite=False)[0]
    Q, R = householder(A[np.argsort(places)])
    return Q[places], R


def orthonormal_step(Q: np.ndarray, letter: str = "Q") -> Step:
    return checked(f"{letter}^{{T}}·{letter}", Value(Q.T) * Value(Q), "I", Value(identity(Q.shape[1], Q)))


_REFLECTED = _(
    "In floating point, LAPACK uses reflections, which give the same directions with less rounding."
)


def gram_schmidt(vectors: Any) -> Orthogonalized:
    return exactly(_gram_schmidt, inputs.columns(vectors, "vectors"))


def _gram_schmidt(U: np.ndarray) -> Orthogonalized:
    if done := straightened(U.T) if is_exact(U) else None:
        kept, units, orthogonal = done.kept, done.units, done.left[done.kept]
    else:
        from chalkwork.linalg.floating import is_clear_triangle

        kept, (Q, R) = list(range(U.shape[1])), _in_any_units(U)
        if len(R) < len(kept) or not is_clear_triangle(R):
            kept = reduced(U).pivots
            Q, R = _in_any_units(U[:, kept])
        units, orthogonal = Q.T, (Q * R.diagonal()).T

    def working() -> Any:
        answer = _(
            "An orthonormal basis of the span, from the vectors numbered {numbers}:", numbers=places(kept)
        )
        return _("Gram-Schmidt"), [
            given(*listed("u", U.T)),
            *(straightening_steps(done) if done else [Step(_REFLECTED)]),
            *[orthonormal_step(units.T)] * bool(kept),
            Conclusion(answer, *listed("q", units)),
        ]

    drawn = {
        f"{letter}{j + 1}": v for letter, group in (("u", U.T), ("q", units)) for j, v in enumerate(group[:3])
    }
    return Orthogonalized(units, orthogonal, kept, _working=working, _picture=picture("arrows", drawn))


def qr(A: Any) -> QR:
    """A = Q·R, where Q has min(rows, columns) orthonormal columns and R is upper triangular."""
    return exactly(_qr, inputs.matrix(A))


def completed(rows: np.ndarray, count: int) -> np.ndarray:
    """Exact orthogonal rows, made unit and joined by others until there are ``count``."""
    if len(rows) < count:
        rows = np.vstack([rows, reduced(rows).null_space[: count - len(rows)]])
    return straightened(rows).units


def _qr(A: np.ndarray) -> QR:
    if done := straightened(A.T) if is_exact(A) else None:
        Q, R = completed(done.left[done.kept], min(A.shape)).T, zeros((min(A.shape), A.shape[1]), A)
        for k, w in enumerate(done.left[done.kept]):
            R[k] = times(w, A) / norm(w)
    else:
        Q, R = _in_any_units(A)

    def working() -> Any:
        steps = [Step(_REFLECTED)]
        if done:
            why = _(
                "These are the columns of Q, with others at right angles if too few. R holds A's columns in "
                "that basis."
            )
            steps = [Step(_("Make the columns of A orthonormal, by Gram-Schmidt."), *listed("u", A.T))]
            steps += [*straightening_steps(done), Step(why, Claim("R = Q^{T}·A", Value(Q.T) * Value(A), R))]
        return _("QR factorisation"), [
            given(A=A),
            *steps,
            orthonormal_step(Q),
            checked("Q·R", Value(Q) * Value(R), "A", Value(A)),
            Conclusion(
                _("Q has orthonormal columns, and R is upper triangular."), quoted("Q", Q), quoted("R", R)
            ),
        ]

    return QR(Q, R, _working=working)
