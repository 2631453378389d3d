"""The singular value decomposition, and what is read from it."""

import math
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from chalkwork.io.arrays import as_count
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import (
    diagonal,
    doubles,
    exactly,
    is_exact,
    is_rational,
    norm,
    root,
    signs,
    tidy,
    times,
    unit,
)
from chalkwork.linalg.eigen import Spectrum, spectrum, spectrum_steps
from chalkwork.linalg.elimination import reduced
from chalkwork.linalg.orthogonal import completed, orthonormal_step, straightened
from chalkwork.linalg.projections import pseudo_inverted
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import (
    MOST_SHOWN,
    Claim,
    Root,
    Value,
    checked,
    column,
    given,
    length_claims,
    quoted,
)
from chalkwork.linalg.threads import factoring
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step


class SVD(Found, Pictured):
    """A = u·diag(singular_values)·vt, with min(rows, columns) values, greatest first."""

    u: np.ndarray
    singular_values: np.ndarray
    vt: np.ndarray


class Condition(Found, Valued, Pictured):
    singular_values: np.ndarray


class LowRank(Found, Pictured):
    """``error`` is in the Frobenius norm, and ``storage`` counts the numbers in the factors."""

    matrix: np.ndarray
    error: Any
    relative_error: float
    storage: int


class _Factors(NamedTuple):
    u: np.ndarray
    values: np.ndarray
    vt: np.ndarray
    gram: tuple[np.ndarray, Spectrum] | None  # AᵀA and its spectrum, if A is exact


def _factors(A: np.ndarray, *, vectors: bool = True) -> _Factors:
    k, gram = min(A.shape), None
    if is_exact(A):
        G = times(A.T, A)
        gram = G, (found := spectrum(G, with_vectors=vectors))
        if is_rational(found.values):  # Otherwise the vectors have roots within roots.
            values = np.array([root(x) for x in found.values[:k]])
            if not vectors:
                return _Factors(A, values, A, gram)
            right = np.vstack([straightened(space.basis).left for space in found.spaces])[:k]
            left = completed(times(right, A.T)[values != 0], k)
            return _Factors(left.T, values, np.array([unit(v) for v in right]), gram)
    if vectors:
        # SciPy copies less than NumPy, but only a large matrix repays its import.
        library = import_module("scipy.linalg") if A.size > 10_000 else np.linalg
        with factoring(A):
            u, values, vt = library.svd(doubles(A), full_matrices=False)
        flips = signs(vt.T)
        u *= flips
        vt *= flips[:, None]
    else:
        u, values, vt = A, np.linalg.svd(doubles(A), compute_uv=False), A
    if gram:
        # The exact polynomial knows which are 0, and keeps the digits of the small ones.
        squares = doubles(gram[1].values[:k])
        values = np.where((squares > 1e-300) & (squares < np.inf), np.sqrt(np.abs(squares)), values)
        values[reduced(A).rank :] = 0
    return _Factors(u, values, vt, gram)


def _steps(A: np.ndarray, parts: _Factors, *, vectors: bool = True) -> list[Step]:
    u, values, vt, gram = parts
    steps = [Step(_("In floating point, LAPACK finds the singular values from A itself."))]
    if gram:
        G, found = gram
        roots = [
            Claim(symbol("σ_{#}", i), Root(Value(x)), value)
            for i, (x, value) in enumerate(zip(found.values, values[:MOST_SHOWN], strict=False), 1)
            if value == 0 or 1e-150 < value < 1e150
        ]
        why = _(
            "The squared length of A·v is {form}, so start from the matrix in the middle.",
            form=symbol("v^{T}·(A^{T}·A)·v"),
        )
        steps = [
            Step(why, Claim("G = A^{T}·A", Value(A.T) * Value(A), G)),
            *spectrum_steps(G, found, "G")[: None if vectors and is_exact(values) else 1],
            Step(
                _("Along a unit eigenvector that square is the eigenvalue, so its root is the stretch."),
                *roots,
            ),
        ]
    if gram and vectors:
        lefts = [
            Claim(symbol("u_{#}", i + 1), Value(A) * column(vt[i]) / Value(values[i]), column(u[:, i]))
            for i in range(min(len(values), MOST_SHOWN))
            if float(values[i]) > 1e-7 * float(values[0])
        ]
        why = _(
            "G's orthonormal eigenvectors are the columns of V. Map each and divide by its singular value "
            "for a column of U; where that is 0, take any that keeps U orthonormal."
        )
        steps.append(Step(why, *lefts))
    if vectors:
        steps += [
            orthonormal_step(u, "U"),
            checked("U·Σ·V^{T}", Value(u) * Value(diagonal(values)) * Value(vt), "A", Value(A)),
        ]
    return steps


def svd(A: Any) -> SVD:
    return exactly(_svd, inputs.matrix(A))


def _svd(A: np.ndarray) -> SVD:
    u, values, vt, _gram = parts = _factors(A)

    def working() -> Any:
        answer = _(
            "{identity}: turn or mirror, stretch each axis by its singular value, and turn or mirror again.",
            identity=symbol("A = U·Σ·V^{T}"),
        )
        lines = quoted("σ", Value(values, digits=7)), quoted("U", u), quoted("V^{T}", vt)
        return _("Singular value decomposition"), [given(A=A), *_steps(A, parts), Conclusion(answer, *lines)]

    return SVD(u, values, vt, _working=working, _picture=picture("stretch", A, values, vt))


def condition_number(A: Any) -> Condition:
    """The greatest singular value over the least. It is infinite if the rank is not full."""
    return exactly(_condition, inputs.matrix(A))


def _condition(A: np.ndarray) -> Condition:
    parts = _factors(A, vectors=False)
    values, doubtful = parts.values, False
    if not is_exact(values) and values[-1] <= 1e-9 * values[0]:
        # The least is lost in the rounding of the greatest, but it is the greatest of the inverse.
        found = reduced(A)
        doubtful = found.doubtful
        is_full = found.rank == len(values)
        values[-1] = 1 / np.linalg.norm(doubles(pseudo_inverted(found)), 2) if is_full else 0
    value = math.inf if values[-1] == 0 else values[0] / values[-1]

    def working() -> Any:
        title, steps = _("Condition number"), [given(A=A), *_steps(A, parts, vectors=False)]
        if doubtful:
            why = _("The condition number is too large for floating point to tell from infinite.")
            return title, [*steps, Conclusion(why)]
        if values[-1] == 0:
            why = _("The condition number is infinite: the least singular value is 0.")
            return title, [*steps, Conclusion(why)]
        meaning = _(
            "A relative error in b can grow by this factor in the solution of A·x = b. Digits at risk: "
            "about {digits}.",
            digits=round(math.log10(value)),
        )
        ratio = Claim("κ", Value(values[0]) / Value(values[-1]), value)
        why = _("At worst, b lies along the greatest stretch and its error along the least, so divide them.")
        steps.append(Step(why, ratio))
        return title, [*steps, Conclusion(_("The condition number:"), quoted("κ", value), meaning)]

    return Condition(value, values, _working=working, _picture=picture("stretch", A, values))


def low_rank(A: Any, rank: int) -> LowRank:
    """The nearest matrix of at most this rank."""
    A = inputs.matrix(A)
    k = min(as_count(rank, "rank"), *A.shape)
    return exactly(lambda A: _low_rank(A, k), A)


def _low_rank(A: np.ndarray, k: int) -> LowRank:
    u, values, vt, _gram = parts = _factors(A)
    B, dropped = tidy(u[:, :k] * values[:k] @ vt[:k]), values[k:]
    error, storage = norm(dropped) if len(dropped) else values[0] * 0, k * (sum(A.shape) + 1)
    share = float(error) / (float(norm(values)) or 1)

    def working() -> Any:
        kept = Value(u[:, :k]) * Value(diagonal(values[:k])) * Value(vt[:k])
        why = _(
            "Keep the greatest singular values, {count} of them. By Eckart and Young's theorem no matrix of "
            "that rank is nearer.",
            count=k,
        )
        lost = Step(
            _("The error is made of the singular values that were dropped."),
            *length_claims("A − B", dropped, error),
        )
        cost = _(
            "Its error is {percent}% of the size of A. Its factors hold {storage} numbers, against {whole}.",
            percent=100 * share,
            storage=storage,
            whole=A.size,
        )
        return _("Low-rank approximation"), [
            given(A=A),
            *_steps(A, parts),
            Step(why, Claim("B", kept, B)),
            *[lost] * bool(len(dropped)),
            Conclusion(_("The nearest matrix of rank {rank} or less:", rank=k), quoted("B", B), cost),
        ]

    return LowRank(B, error, share, storage, _working=working, _picture=picture("bars", values, k))
