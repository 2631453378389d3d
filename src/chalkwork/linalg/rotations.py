"""All the eigenvalues, by turning the basis until the matrix is diagonal or triangular."""

import math
from typing import Any

import numpy as np

from chalkwork.io.arrays import as_count, as_tolerance
from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import doubles, eigenpairs, is_symmetric, norm, unit
from chalkwork.linalg.eigen import in_order, pairs_step, pairs_table, spectrum, spectrum_steps
from chalkwork.linalg.orthogonal import householder
from chalkwork.linalg.powers import MOST_ITERATIONS, history_table
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Claim, Value, given
from chalkwork.linalg.symmetric import require_symmetric
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

MOST_TURNED = 50  # rows; LAPACK takes a larger matrix
_WORKED = 3
_UNEVEN = 100


class Turned(Found, Pictured):
    """Unless it ``converged``, ``values`` and ``vectors`` are only the last estimates."""

    values: np.ndarray
    vectors: np.ndarray
    converged: bool
    iterations: int
    history: np.ndarray  # the size of what is still to be cleared, after each iteration


def _result(
    title: Message,
    A: np.ndarray,
    pairs: Any,
    history: list[float],
    failure: Message | None,
    steps: Any,
    tol: float,
) -> Turned:
    values, vectors = pairs

    def working() -> Any:
        shown = [given(A=A), *steps()]
        if history:
            table = history_table([_("left to clear")], [[size] for size in history])
            shown.append(Step(_("Go on until what is left to clear is negligible."), *table))
        if failure:
            return title, [*shown, Conclusion(failure)]
        if tol <= 1e-9 and len(A) <= MOST_TURNED:
            shown.append(pairs_step(A, values, vectors))
        count = _("Iterations: {count}.", count=len(history)) if len(A) <= MOST_TURNED else None
        answer = _("A only scales each eigenvector, by its eigenvalue.")
        return title, [*shown, Conclusion(answer, *pairs_table(values, vectors), count)]

    drawn = picture("history", history, _("left to clear")) if any(history) else picture("eigen", A, *pairs)
    sizes = np.array(history)
    return Turned(values, vectors, not failure, len(sizes), sizes, _working=working, _picture=drawn)


def _by_lapack(title: Message, A: np.ndarray) -> Turned:
    found = spectrum(doubles(A))
    why = _(
        "With more than {most} rows, the iteration is left to LAPACK, and has no history.", most=MOST_TURNED
    )
    return _result(title, A, found[:2], [], None, lambda: [Conclusion(why), *spectrum_steps(A, found)], 0)


def _doubled_angle(a: float, b: float, off: float) -> Claim | None:
    return (
        Claim("tan 2θ", Value(2) * Value(off) / (Value(a) - Value(b)), 2 * off / (a - b)) if a != b else None
    )


def jacobi(A: Any, *, tol: float = 1e-12, max_iter: int = 20_000) -> Turned:
    """A symmetric matrix's eigenvalues. Each rotation clears the largest entry off the diagonal."""
    A, tol, most = inputs.square(A), as_tolerance(tol), as_count(max_iter, "max_iter", most=MOST_ITERATIONS)
    require_symmetric(A)
    if len(A) > MOST_TURNED:
        return _by_lapack(_("Jacobi's rotations"), A)
    B, V, history, worked = doubles(A).copy(), np.eye(len(A)), list[float](), []
    while True:
        # Judged against its own row and column, so that small eigenvalues keep their digits.
        scale, off = np.sqrt(np.abs(B.diagonal())), np.abs(np.triu(B, 1))
        off[off <= tol * np.outer(scale, scale)] = 0
        if not off.any() or len(history) == most:
            break
        p, q = map(int, np.unravel_index(off.argmax(), off.shape))
        gap = float(B[p, p] - B[q, q])
        angle = math.atan(2 * float(B[p, q]) / gap) / 2 if gap else math.copysign(math.pi / 4, B[p, q])
        J = np.eye(len(A))
        J[[p, p, q, q], [p, q, p, q]] = math.cos(angle), -math.sin(angle), math.sin(angle), math.cos(angle)
        before, B, V = B, J.T @ B @ J, V @ J
        B[p, q] = B[q, p] = 0
        history.append(norm(np.triu(B, 1)) * math.sqrt(2))
        worked += [(p, q, angle, J, before, B)] * (len(history) <= _WORKED)

    def steps() -> list[Step]:
        return [
            Step(
                _(
                    "The largest entry off the diagonal is in row {row}, column {column}. Turning those two "
                    "axes by {degrees}° clears it, and keeps the eigenvalues.",
                    row=p + 1,
                    column=q + 1,
                    degrees=math.degrees(angle),
                ),
                _doubled_angle(old[p, p], old[q, q], old[p, q]),
                Claim(symbol("A_{#} = J^{T}·A_{#}·J", k, k - 1), Value(J.T) * Value(old) * Value(J), new),
            )
            for k, (p, q, angle, J, old, new) in enumerate(worked, 1)
        ]

    why = _("It did not converge in {count} iterations: raise max_iter.", count=most)
    failure = why if off.any() else None
    return _result(_("Jacobi's rotations"), A, in_order(B.diagonal().copy(), V), history, failure, steps, tol)


def _uncleared(B: np.ndarray, tol: float) -> tuple[np.ndarray, list[slice]]:
    """What is below the diagonal, apart from the 2 × 2 blocks that hold complex pairs; and all the blocks."""
    sizes = np.abs(B.diagonal())
    lower, blocks, i = np.tril(B, -1), [], 0
    noise = np.maximum(tol * np.minimum.outer(sizes, sizes), min(tol, 1e-15) * np.abs(B).max())
    lower[np.abs(lower) <= noise] = 0
    # The square of each 2 × 2 block's imaginary part. Rounding gives a repeated real eigenvalue a little.
    C = B / (np.abs(B).max() or 1)
    d = C.diagonal()
    turns = -C.diagonal(1) * C.diagonal(-1) - (d[1:] - d[:-1]) ** 2 / 4
    is_turned = turns > 1e-12 * np.maximum(d[1:] ** 2, d[:-1] ** 2)
    pairs = [*(is_turned & (lower.diagonal(-1) != 0)).tolist(), False]
    while i < len(B):
        blocks.append(block := slice(i, i + 1 + pairs[i]))
        lower[block, block], i = 0, block.stop
    return lower, blocks


def _shift(B: np.ndarray, iteration: int) -> float:
    """Wilkinson's shift, and now and then another to break a cycle."""
    corner = np.linalg.eigvals(B[-2:, -2:]).real
    return float(corner[np.abs(corner - B[-1, -1]).argmin()] + (iteration % 10 == 9) * 0.7 * norm(B[-1, :-1]))


def _balanced(F: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """D⁻¹·F·D and D's diagonal, if units make some entries so large that their rounding swamps the rest."""
    sizes = np.abs(F)
    if sizes.max() > _UNEVEN * sizes.min(where=sizes > 0, initial=np.inf):
        from scipy.linalg import lapack

        B, _low, _high, scales, _failed = lapack.dgebal(F, scale=True)
        if sizes.max() > _UNEVEN * np.abs(B).max():
            return B, scales
    return F, np.ones(len(F))


def qr_iteration(A: Any, *, shifts: bool = False, tol: float = 1e-12, max_iter: int = 1000) -> Turned:
    """Factor as Q·R and multiply back as R·Q, until the matrix is triangular but for complex pairs."""
    A, tol, most = inputs.square(A), as_tolerance(tol), as_count(max_iter, "max_iter", most=MOST_ITERATIONS)
    if len(A) > MOST_TURNED:
        return _by_lapack(_("QR iteration"), A)
    (F, scales), one = _balanced(doubles(A)), np.eye(len(A))
    B, V, history, worked = F, one, list[float](), []
    lower, blocks = _uncleared(B, tol)
    while lower.any() and len(history) < most:
        last = np.flatnonzero(lower.any(axis=1))[-1]
        n = next(block.stop for block in blocks if block.stop > last) if shifts else len(B)
        shift, Q = _shift(B[:n, :n], len(history)) if shifts else 0.0, one.copy()
        Q[:n, :n] = householder((B - shift * one)[:n, :n])[0]
        before, B, V = B, Q.T @ B @ Q, V @ Q
        lower, blocks = _uncleared(B, tol)
        history.append(norm(lower))
        worked += [(shift, Q, before, B)] * (len(history) <= _WORKED)
    T = np.triu(B)
    for block in blocks:
        T[block, block] = B[block, block]
    values, W = (B.diagonal().copy(), one) if is_symmetric(F) else eigenpairs(T)  # Only back-substitution.
    vectors = V @ W
    if is_rescaled := (scales != 1).any():
        vectors = np.array([unit(v) for v in vectors.T * scales]).T

    def steps() -> list[Step]:
        why = _(
            "First rescale the axes, so that rows and columns have like sizes. That keeps the eigenvalues."
        )
        rescaled = Value(np.diag(1 / scales)) * Value(A) * Value(np.diag(scales))
        shown = [Step(why, Claim("A_{0} = D^{−1}·A·D", rescaled, F))] if is_rescaled else []
        for k, (shift, Q, old, new) in enumerate(worked, 1):
            if shifts:
                why = _(
                    "Take Q from the factors of the matrix less {shift} times I, a guess at an eigenvalue, "
                    "and change to that basis.",
                    shift=shift,
                )
                name = symbol("A_{#} = Q^{T}·A_{#}·Q", k, k - 1)
                shown.append(Step(why, Claim(name, Value(Q.T) * Value(old) * Value(Q), new)))
                continue
            why = _(
                "Factor the matrix as Q·R and multiply back as R·Q. That is a change of basis, so it keeps "
                "the eigenvalues."
            )
            R = Value(np.triu(Q.T @ old))
            factors = Claim(symbol("A_{#} = Q·R", k - 1), Value(Q) * R, old)
            product = Claim(symbol("A_{#} = R·Q", k), R * Value(Q), new)
            shown.append(Step(_("Do the same again.") if k > 1 else why, factors, product))
        return shown

    failure = None
    if lower.any():
        failure = _(
            "It did not converge in {count} iterations: eigenvalues of equal or nearly equal size do not "
            "separate. Try shifts, or use eig.",
            count=most,
        )
    return _result(_("QR iteration"), A, in_order(values, vectors), history, failure, steps, tol)
