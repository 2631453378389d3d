"""Diagonalisation, and whether two matrices are one map in two bases."""

from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import (
    NOISE,
    agree,
    diagonal,
    doubles,
    exactly,
    identity,
    is_exact,
    tidy,
    whole,
)
from chalkwork.linalg.eigen import Spectrum, shortages, spectrum, spectrum_steps
from chalkwork.linalg.elimination import reduced
from chalkwork.linalg.orthogonal import orthonormal_step, straightened, straightening_steps
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Value, checked, given, quoted
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

_MOST_CONDITION = 1e6  # Rounding splits a defective eigenvalue into two whose vectors are about 1e-8 apart.
_MOST_SOLVED = 8  # rows, as P has their square of unknowns


class Diagonalization(Found, Pictured):
    """A = P·D·P⁻¹, in complex numbers unless ``real``. ``diagonalizable`` is None where rounding hides it."""

    diagonalizable: bool | None
    p: np.ndarray | None
    d: np.ndarray | None
    real: bool
    orthogonal: bool


class Similarity(Found):
    """B = P⁻¹·A·P. ``value`` is None where it could not be decided."""

    value: bool | None
    p: np.ndarray | None

    def __bool__(self) -> bool:
        return bool(self.value)


def _has_basis(A: np.ndarray, found: Spectrum) -> bool | None:
    if found.spaces or found.symmetric:
        return not shortages(found)
    from scipy.linalg.lapack import dgebal

    V = found.vectors / dgebal(A, scale=True)[3][:, None]
    return bool(np.linalg.cond(V / np.abs(V).sum(axis=0), 1) < _MOST_CONDITION * max(len(A) / 10, 1)) or None


def diagonalize(A: Any) -> Diagonalization:
    """A symmetric matrix gets an orthogonal P."""
    return exactly(_diagonalize, inputs.square(A))


def _diagonalize(A: np.ndarray) -> Diagonalization:
    found = spectrum(A)
    possible, real = _has_basis(A, found), doubles(found.values).dtype.kind != "c"
    P, D = found.vectors, diagonal(found.values)
    bases = [straightened(space.basis) for space in found.spaces if found.symmetric and is_exact(P)]
    P = np.vstack([done.units for done in bases]).T if bases else P

    def working() -> Any:
        title, steps = _("Diagonalisation"), [given(A=A), *spectrum_steps(A, found)]
        if possible is None:
            why = _(
                "Could not decide: the eigenvectors are so nearly dependent that rounding hides whether "
                "they form a basis. Typed entries are worked exactly."
            )
            return title, [*steps, Conclusion(why)]
        if not possible:
            why = _("A cannot be diagonalised: it has too few independent eigenvectors for a basis.")
            return title, [*steps, Conclusion(why, *shortages(found))]
        answer = _(
            "{identity}, with the eigenvectors as the columns of P and the eigenvalues in D.",
            identity=symbol("A = P·D·P^{T}" if found.symmetric else "A = P·D·P^{−1}"),
        )
        if found.symmetric:
            why = _(
                "A is symmetric, so its eigenspaces are at right angles. Take an orthonormal basis of each."
            )
            inner = [step for done in bases if len(done.kept) > 1 for step in straightening_steps(done)]
            steps += [Step(why, *inner), orthonormal_step(P, "P")]
        caveat = None if real else _("This needs complex numbers: no real P and D exist.")
        return title, [
            *steps,
            checked("A·P", Value(A) * Value(P), "P·D", Value(P) * Value(D)),
            Conclusion(answer, quoted("P", P), quoted("D", D), caveat),
        ]

    p, d = (P, D) if possible else (None, None)
    drawn = picture("eigen", A, found.values, P)
    return Diagonalization(possible, p, d, real, found.symmetric, _working=working, _picture=drawn)


def similar(A: Any, B: Any) -> Similarity:
    A, B = inputs.square(A), inputs.square(B, "B")
    if A.shape != B.shape:
        raise InputError(_("A and B must be of one size to be similar."))
    return exactly(_similar, A, B)


def _intertwiner(A: np.ndarray, B: np.ndarray) -> np.ndarray | None:
    """An invertible P with A·P = P·B. If there is one, almost any solution of that linear system will do."""
    n, rng = len(A), np.random.default_rng(0)
    one = identity(n, A)
    null = reduced(tidy(np.kron(A, one) - np.kron(one, B.T))).null_space
    for reach in range(2, 30) if len(null) else ():
        P = whole(tidy(rng.integers(0, reach, len(null)).astype(object) @ null)).reshape(n, n)
        if not reduced(P).free:
            return P
    return None


def _exact_verdict(A: np.ndarray, B: np.ndarray) -> tuple[bool | None, np.ndarray | None, Message, Any]:
    from chalkwork.linalg.characteristic import at_matrix, characteristic, polynomial_step

    first, second = characteristic(A), characteristic(B)

    def steps() -> list[Step]:
        return [polynomial_step(A, first), polynomial_step(B, second, "B")]

    if tidy(first.polynomial.as_expr() - second.polynomial.as_expr()) != 0:
        return False, None, _("They are not similar: their characteristic polynomials differ."), steps
    for factor, multiplicity in first.factors:
        for power in range(1, multiplicity):
            ranks = [reduced(at_matrix(factor**power, M)).rank for M in (A, B)]
            if ranks[0] != ranks[1]:
                why = _(
                    "They are not similar: {factor} has rank {first} at A but {second} at B, and a change "
                    "of basis keeps ranks.",
                    factor=Value(factor.as_expr() ** power),
                    first=ranks[0],
                    second=ranks[1],
                )
                return False, None, why, steps
    P = _intertwiner(A, B) if len(A) <= _MOST_SOLVED else None
    if P is None and not all(factor.domain.is_Numerical for factor, _power in first.factors):
        return None, None, _UNDECIDED, steps
    why = _("They are similar: each power of each factor of the polynomial has the same rank at both.")
    return True, P, why, steps


_UNDECIDED = _(
    "Could not decide: rounding hides the difference, if there is one. Typed entries are worked exactly."
)


def _rounded_verdict(A: np.ndarray, B: np.ndarray) -> tuple[bool | None, np.ndarray | None, Message, Any]:
    from scipy.optimize import linear_sum_assignment

    first, second = spectrum(A), spectrum(B)

    def steps() -> list[Step]:
        return [*spectrum_steps(A, first), *spectrum_steps(B, second, "B")[1:]]

    gaps = np.abs(first.values[:, None] - second.values)
    rows, partners = linear_sum_assignment(gaps)
    gap, size = gaps[rows, partners].max(), max(np.abs(first.values).max(), np.abs(second.values).max())
    noise = max(1e-8, 100 * NOISE.get()) * max(np.abs(A).max(), np.abs(B).max())
    sound = _has_basis(A, first) and _has_basis(B, second)
    if abs(A.trace() - B.trace()) > noise * len(A) or (
        sound and gap > max(noise, (1e-6 + 10 * NOISE.get() ** 0.5) * size)
    ):
        return False, None, _("They are not similar: their eigenvalues differ."), steps
    if not sound or gap > 1e-10 * size:
        return None, None, _UNDECIDED, steps
    P = np.linalg.solve(second.vectors[:, partners].T, first.vectors.T).T
    # The real and imaginary parts each solve A·P = P·B, and almost any mixture is invertible.
    P = P.real + 0.618 * P.imag
    return True, P, _("They are similar to within rounding: both diagonalise to the same matrix."), steps


def _similar(A: np.ndarray, B: np.ndarray) -> Similarity:
    value, P, why, steps = (_exact_verdict if is_exact(A) else _rounded_verdict)(A, B)
    if value is not False and (agree(A, B) if is_exact(A) else np.array_equal(A, B)):
        value, P, why = True, identity(len(A), A), _("They are the same matrix.")

    def working() -> Any:
        shown = [given(A=A, B=B), *steps()]
        if P is None:
            return _("Similar matrices"), [*shown, Conclusion(why)]
        return _("Similar matrices"), [
            *shown,
            checked("A·P", Value(A) * Value(P), "P·B", Value(P) * Value(B)),
            Conclusion(why, _("B is the map A in the basis that the columns of P form."), quoted("P", P)),
        ]

    return Similarity(value, P, _working=working)
