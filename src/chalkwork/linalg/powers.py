"""Power iteration, and inverse iteration, which is power iteration on (A − shift·I)⁻¹."""

from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_tolerance
from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import MOST_WITHOUT_SCIPY, doubles, eigenpairs, is_zero, norm, signs, unit
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import MOST_SHOWN, Claim, Value, column, given, quoted, weighted
from chalkwork.linalg.threads import sparing_threads
from chalkwork.working.cells import part_shown
from chalkwork.working.expressions import symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step, Table

MOST_ITERATIONS = 100_000
_WORKED = 2


class Iterated(Found, Valued, Pictured):
    """Unless it ``converged``, ``value`` and ``vector`` are only the last estimates."""

    vector: np.ndarray
    converged: bool
    iterations: int
    history: np.ndarray  # the estimate at each iteration


class _Run(NamedTuple):
    first: list[tuple[np.ndarray, np.ndarray]]  # x and M·x, for the first few iterations
    quotients: list[float]
    residuals: list[float]
    x: np.ndarray
    converged: bool
    leaders: np.ndarray  # M's eigenvalues within the plane of the last two vectors, or the one that was found
    is_tie: bool


def _run(times_m: Any, x: np.ndarray, shift: float | None, tol: float, most: int) -> _Run:
    first, quotients, residuals, x, before = [], list[float](), [], unit(x), np.nan
    for k in range(most):
        y = times_m(x)
        if k < _WORKED:
            first.append((x, y))
        quotients.append(quotient := float(x @ y))
        size, value = norm(y), _estimate(quotient, shift)
        residuals.append(size and norm(y - quotient * x) / size)
        # A small residual alone can mislead, where the entries are in very different units.
        settled = abs(value - before) <= 100 * tol * max(
            abs(value), abs(shift or 0), abs(_estimate(size, shift))
        )
        if not size or (residuals[-1] <= tol and settled):
            return _Run(first, quotients, residuals, x, True, np.array([quotient]), False)
        x, before = y / size, value
    plane = np.linalg.qr(np.column_stack([x, times_m(x)]))[0]
    inner = plane.T @ (moved := times_m(plane))
    leaders = eigenpairs(inner)[0]
    closed = norm(moved - plane @ inner) <= 1e-6 * norm(inner)
    is_tie = closed and np.ptp(np.abs(leaders)) < 1e-8 * norm(leaders) < 1e-4 * abs(leaders[0] - leaders[-1])
    return _Run(first, quotients, residuals, x, False, leaders, bool(is_tie))


def _runs(times_m: Any, n: int, start: Any, shift: float | None, tol: Any, most: Any) -> list[_Run]:
    """A start with no part along the leading eigenvector settles on another, so a second one checks it."""
    settings = shift, as_tolerance(tol), as_count(most, "max_iter", most=MOST_ITERATIONS)
    generic = np.random.default_rng(0).uniform(0.2, 1, n) * (-1.0) ** (np.arange(n) % 3)
    if start is None and n > MOST_SHOWN:
        return [_run(times_m, generic, *settings)]
    x = np.ones(n) if start is None else doubles(inputs.vector(start, "start", n))
    if is_zero(x):
        raise InputError(_("start must not be the zero vector."))
    first, second = _run(times_m, x, *settings), _run(times_m, generic, *settings)
    found, other = (np.abs(run.leaders).max() for run in (first, second))
    missed = other > found * (1 + max(1e-7, 100 * settings[1]))
    # Rounding alone splits a defective eigenvalue by a little.
    is_real = not first.converged or second.converged or second.is_tie or other > 1.0001 * found
    return [first, second] if missed and is_real else [first]


def _estimate(quotient: Any, shift: float | None) -> Any:
    return quotient if shift is None else shift + 1 / quotient if quotient else shift


def history_table(header: list[Any], rows: list[list[Any]]) -> list[Any]:
    """The first rows and the last, numbered."""
    numbered = [[k, *row] for k, row in enumerate(rows, 1)]
    shown = numbered[: MOST_SHOWN - 1] + numbered[MOST_SHOWN - 1 :][-1:]
    return [Table([_("iteration"), *header], shown), part_shown(len(shown), len(rows))] if rows else []


def _run_steps(M: np.ndarray, run: _Run, shift: float | None) -> list[Step]:
    steps, letter = [], "A" if shift is None else "M"
    for k, (x, y) in enumerate(run.first):
        quotient = run.quotients[k]
        claims = [
            Claim(symbol(f"y = {letter}·x_{{#}}", k), Value(M) * column(x), column(y)),
            Claim(symbol("x_{#}·y", k), weighted(x, y), quotient),
        ]
        if shift is not None and quotient:
            claims.append(Claim("λ", Value(shift) + Value(1) / Value(quotient), _estimate(quotient, shift)))
        why = _(
            "Multiply the unit vector, and estimate the eigenvalue by a dot product. Scaled to length 1, y "
            "is the next vector."
        )
        steps.append(Step(_("Do the same again.") if k else why, *claims))
    rows = [
        [Value(_estimate(q, shift), digits=7), r] for q, r in zip(run.quotients, run.residuals, strict=True)
    ]
    why = _(
        "The part along the leading eigenvector outgrows the rest. The residual is the share of y that is "
        "off the line of x."
    )
    return [*steps, Step(why, *history_table([_("estimate"), _("residual")], rows))]


def _failure(run: _Run, shift: float | None) -> Message:
    if not run.is_tie:
        return _(
            "It did not converge in {count} iterations. It is slow when the leading eigenvalues are close or "
            "repeated: raise max_iter, or use eig. The last estimates:",
            count=len(run.quotients),
        )
    pair = [Value(_estimate(z, shift)) for z in np.sort(run.leaders)[::-1]]
    return _(
        "It cannot converge: the eigenvalues {pair} pull equally hard, so the vector never settles. Use eig.",
        pair=pair,
    )


def _result(title: Message, answer: Message, opening: Any, runs: list[_Run], shift: float | None) -> Iterated:
    """``opening`` gives the matrix that was iterated, and the first steps."""
    last = runs[-1]
    history = np.array([_estimate(q, shift) for run in runs for q in run.quotients])
    value, vector = float(history[-1]), last.x * signs(last.x[:, None])

    def working() -> Any:
        M, steps = opening()
        steps, pair = [*steps, *_run_steps(M, runs[0], shift)], [quoted("λ", value), quoted("v", vector)]
        if len(runs) > 1:
            why = _(
                "The start has no part along the leading eigenvector, so it could not find it. A second "
                "start does have one."
            )
            steps += [Conclusion(why), *_run_steps(M, last, shift)]
        if not last.converged:
            return title, [*steps, Conclusion(_failure(last, shift), *pair * (not last.is_tie))]
        count = _("Iterations: {count}.", count=len(history))
        return title, [*steps, Conclusion(answer, *pair, count)]

    drawn = picture("history", [r for run in runs for r in run.residuals], _("residual"), history)
    return Iterated(value, vector, last.converged, len(history), history, _working=working, _picture=drawn)


def power_iteration(A: Any, start: Any = None, *, tol: float = 1e-10, max_iter: int = 1000) -> Iterated:
    """The eigenvalue of greatest size."""
    A = inputs.square(A)
    M, answer = doubles(A), _("The eigenvalue of greatest size, and its unit eigenvector:")
    return _result(
        _("Power iteration"),
        answer,
        lambda: (M, [given(A=A)]),
        _runs(M.dot, len(M), start, None, tol, max_iter),
        None,
    )


@sparing_threads
def inverse_iteration(
    A: Any, shift: Any = 0, start: Any = None, *, tol: float = 1e-10, max_iter: int = 1000
) -> Iterated:
    """The eigenvalue nearest to ``shift``."""
    A, asked = inputs.square(A), inputs.vector(shift, "shift", 1)[0]
    F, s, notes = doubles(A), float(asked), []
    solver = (
        later("linalg.floating.solver") if A.size > MOST_WITHOUT_SCIPY else lambda B: np.linalg.inv(B).dot
    )
    for nudge in 1e-12, 1e-8, 1e-4, 1:
        np.fill_diagonal(shifted := F.copy(), F.diagonal() - s)
        try:
            times_m = solver(shifted)
            break
        except np.linalg.LinAlgError:
            s += nudge * (max(abs(float(asked)), np.abs(F).max()) or 1)
            notes = [
                _("The shift is itself an eigenvalue, so it is moved by a hair to make the inverse exist.")
            ]
    why = _(
        "The inverse M has the same eigenvectors, with eigenvalues {values}. So the one nearest to s leads.",
        values=symbol("1/(λ − s)"),
    )

    def opening() -> tuple[np.ndarray, list[Step]]:
        M = times_m(np.eye(len(A)))
        return M, [given(A=A, s=asked), Step(why, *notes, quoted("M = (A − s·I)^{−1}", M))]

    answer = _("The eigenvalue nearest to the shift, and its unit eigenvector:")
    return _result(
        _("Inverse iteration"), answer, opening, _runs(times_m, len(A), start, s, tol, max_iter), s
    )
