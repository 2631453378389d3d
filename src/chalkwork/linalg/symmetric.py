"""The sign of a symmetric matrix's quadratic form."""

from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import NOISE, exactly, if_tidy, is_exact, is_symmetric, tidy
from chalkwork.linalg.determinants import determinant_of
from chalkwork.linalg.eigen import spectrum
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Claim, Det, Value, given, is_small, quoted, weighted
from chalkwork.working.expressions import symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

_FORM = symbol("x^{T}·A·x")
_VERDICTS = {
    "positive definite": _("A is positive definite: {form} is positive unless x is 0.", form=_FORM),
    "negative definite": _("A is negative definite: {form} is negative unless x is 0.", form=_FORM),
    "positive semidefinite": _("A is positive semidefinite: {form} can be 0, but not less.", form=_FORM),
    "negative semidefinite": _("A is negative semidefinite: {form} can be 0, but not more.", form=_FORM),
    "indefinite": _("A is indefinite: {form} takes both signs.", form=_FORM),
    "zero": _("A is zero, and so is {form}.", form=_FORM),
}


class Definiteness(Found, Pictured):
    kind: str
    values: np.ndarray
    inertia: tuple[int, int, int]  # how many eigenvalues are positive, negative and zero


def require_symmetric(A: np.ndarray) -> None:
    if not is_symmetric(A):
        raise InputError(
            _("A must be symmetric. For a quadratic form, (A + Aᵀ)/2 is the symmetric matrix to use.")
        )


def _exact_signs(polynomial: Any) -> tuple[int, int]:
    """Descartes' rule of signs, which is exact when all the roots are real."""
    terms = [(power, bool(c > 0)) for (power,), c in polynomial.terms()]
    positive = sum(a != b for (_i, a), (_j, b) in pairwise(terms))
    return positive, terms[0][0] - terms[-1][0] - positive


def _rounded_signs(A: np.ndarray, values: np.ndarray) -> tuple[int, int]:
    """Scaling a row and its column alike keeps the signs, and can lift a small value out of rounding."""
    if np.abs(values).min() <= max(1e-9, 10 * NOISE.get()) * np.abs(values).max():
        from chalkwork.linalg.ranks import balanced

        scaled = balanced(A)
        scales = np.sqrt(scaled.rows) * np.sqrt(scaled.columns)
        values = np.linalg.eigvalsh(A * scales * scales[:, None])
        values = values[np.argsort(-np.abs(values))[: scaled.rank]]
    return int((values > 0).sum()), int((values < 0).sum())


def definiteness(A: Any) -> Definiteness:
    """``A`` is a symmetric matrix, or a quadratic form such as “x^2 + 4xy + y^2”."""
    if isinstance(A, str) and not {";", "；", "\n", ","} & set(A):
        A = later("linalg.equations.form_matrix")(A)
    return exactly(_definiteness, inputs.square(A))


def _definiteness(A: np.ndarray) -> Definiteness:
    require_symmetric(A)
    n = len(A)
    whole = spectrum(A, with_vectors=False) if is_exact(A) else None
    found = whole.characteristic if whole else None
    if whole and found:
        from chalkwork.linalg.characteristic import polynomial_step

        values = whole.values
        positive, negative = _exact_signs(found.polynomial)
    else:
        values = np.linalg.eigvalsh(A)[::-1]
        positive, negative = _rounded_signs(A, values)
    zero = n - positive - negative
    if bool(positive) == bool(negative):
        kind = "indefinite" if positive else "zero"
    else:
        kind = ("positive " if positive else "negative ") + "semi" * bool(zero) + "definite"

    def working() -> Any:
        if found:
            corners = [A[:k, :k] for k in range(1, n + 1) if is_small(A)]
            minors = if_tidy(lambda: tidy(np.array([determinant_of(M).value for M in corners], dtype=object)))
            claims = [
                Claim(symbol("D_{#}", k + 1), Det(Value(corners[k])), x)
                for k, x in enumerate(() if minors is None else minors)
            ]
            why = _(
                "The leading minors are all positive just when A is positive definite, and alternate from "
                "negative just when it is negative definite."
            )
            steps = [Step(why, *claims)] * bool(claims) + [polynomial_step(A, found)]
        else:
            why = _(
                "In floating point, LAPACK finds the eigenvalues. Their squares add up to those of the "
                "entries."
            )
            size = np.abs(A).max() or 1
            squares = weighted(values / size, values / size), np.sum((A / size) ** 2)
            steps = [Step(why, Claim("∑ λ^{2} / max a^{2}", *squares))]
        counts = _(
            "Along an eigenvector, the form has the sign of the eigenvalue. Positive: {positive}; negative: "
            "{negative}; zero: {zero}.",
            positive=positive,
            negative=negative,
            zero=zero,
        )
        return _("Definiteness"), [
            given(A=A),
            *steps,
            Conclusion(_VERDICTS[kind], quoted("λ", values), counts),
        ]

    drawn = picture("form", A, values)
    return Definiteness(kind, values, (positive, negative, zero), _working=working, _picture=drawn)
