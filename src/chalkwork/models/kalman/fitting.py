"""A fit: starts scaled to the data, the climb from each, and variances that end at 0."""

import math
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.blas import serial_blas
from chalkwork.engine.em import Run
from chalkwork.engine.parallel import interruptible, parallel_map
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.kalman.pieces import Coefficients, Noise, Piece
from chalkwork.models.kalman.problem import Learning, Scores, Values
from chalkwork.models.kalman.system import Series, System, conditioning
from chalkwork.models.kalman.weak_start import sweep

METHODS = ("likelihood", "em")
# The shares of a step's variance that the starts give to the state's noise and to the sensors'.
_SHARES = ((1e-3, 0.5), (0.3, 0.1), (0.3, 1e-3))
_ROUND = 25  # iterations before the curvature is measured again
_FLAT = 1e-3  # a squared gradient, in units of the curvature, at which rounding may end the climb
_WORTH_THREADS = 10**6  # multiplications in one sweep


class Record(NamedTuple):
    method: str
    history: list[float]
    converged: bool
    n_starts: int
    exact: bool  # whether the model can foretell some readings exactly, so that no maximum exists


class Climb(NamedTuple):
    values: Values
    history: list[float]
    converged: bool


def without(system: System, pieces: list[Piece]) -> System:
    """``system`` less the covariances that ``pieces`` will make up."""
    return replace(
        system, **{p.target: 0 * getattr(system, p.target) for p in pieces if isinstance(p, Noise)}
    )


def as_given(problem: Learning) -> Values:
    return tuple(np.eye(p.size) if isinstance(p, Noise) else p.value(problem.base) for p in problem.pieces)


def _step_variances(series: Series) -> np.ndarray:
    """How much each sensor changes from one reading to the next."""
    variances, owners = [], np.repeat(series.bounds[1:], np.diff(series.bounds))
    for column in series.y.T:
        present = ~np.isnan(column)
        changes = np.diff(column[present])[np.diff(owners[present]) == 0]
        unread = 1.0 if present.any() else math.inf  # Its noise stays as it was given.
        variances.append(changes.var() or (changes**2).mean() if changes.any() else unread)
    return np.array(variances)


def _scaled_starts(problem: Learning) -> list[Values]:
    """Each noise is as large as would move the readings by a share of their usual step."""
    system, variances = problem.base, _step_variances(problem.series)
    sensors = system.observation[:: max(len(system.observation) // 100, 1)] / np.sqrt(variances)[:, None]
    starts: list[list[np.ndarray]] = [[] for _shares in _SHARES]
    for piece, given in zip(problem.pieces, as_given(problem), strict=True):
        for start, (moving, reading) in zip(starts, _SHARES, strict=True):
            if isinstance(piece, Coefficients) or piece.target == "initial_cov":
                start.append(given)
                continue
            if piece.target == "observation_cov":
                effects = (piece.basis**2 / variances[:, None]).sum(axis=0) / reading
            else:
                effects, moved = np.zeros(piece.basis.shape[1]), piece.basis
                for steps in range(1, system.n_states + 1):  # Some noise shows only after a few steps.
                    effects = np.maximum(
                        effects, ((sensors @ moved / steps) ** 2).sum(axis=1).mean(axis=0) / moving
                    )
                    moved = system.transition[-1] @ moved
            effects = effects.sum(keepdims=True) if piece.name else effects
            start.append(np.diag(np.where(effects > 0, effects, 1.0) ** -0.5))
    return [tuple(start) for start in starts]


def _ascend(problem: Learning, max_iter: int, tol: float, values: Values) -> Climb:
    """L-BFGS on the roots of the variances, which may so reach 0, in rounds with their own units."""
    log_likelihood, scores = problem.expect(values)
    history, enough, slope = [log_likelihood], tol * problem.scale, math.inf
    for _round in interruptible(range(max_iter if scores else 0)):
        before = history[-1]
        values, scores, slope = _round_of(problem, values, scores, history, max_iter, enough)
        if history[-1] - before <= enough or len(history) > max_iter:
            break
    return Climb(values, history, slope <= max(enough, _FLAT * (len(history) <= max_iter)))


def _round_of(
    problem: Learning, origin: Values, scores: Scores, history: list[float], max_iter: int, enough: float
) -> tuple[Values, Scores, float]:
    """The best point found, its scores, and its squared gradient. Each iteration adds to ``history``."""
    from scipy.optimize import minimize

    chart, start = problem.chart(scores), history[-1]
    ends = np.cumsum([0, *(a.shape[1] * b.shape[1] for a, b in chart)])

    def slope(values: Values, scores: Scores) -> np.ndarray:
        gradients = problem.gradient(values, scores)
        return np.concatenate([(a.T @ g @ b).ravel() for (a, b), g in zip(chart, gradients, strict=True)])

    first_slope = slope(origin, scores)
    best = start, origin, scores, first_slope

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best
        if not change.any():
            return 0.0, -first_slope
        values = tuple(
            value + a @ change[first:last].reshape(a.shape[1], b.shape[1]) @ b.T
            for value, (a, b), first, last in zip(origin, chart, ends, ends[1:], strict=False)
        )
        log_likelihood, scores = problem.expect(values)
        if not scores:
            return problem.scale, 0 * change  # Finite, so that the line search can back away.
        gradient = slope(values, scores)
        if log_likelihood > best[0]:
            best = log_likelihood, values, scores, gradient
        return start - log_likelihood, -gradient

    def note(_change: Any = None) -> None:
        if best[0] > history[-1] and len(history) <= max_iter:
            history.append(best[0])
            progress.count(len(history))

    if first_slope @ first_slope > 0.01 * enough:
        limits = {
            "maxiter": min(max(_ROUND, 2 * ends[-1]), max_iter + 1 - len(history)),
            "maxls": 10,
            "maxcor": 20,
        }
        stops = {"gtol": 0.1 * math.sqrt(enough / ends[-1]), "ftol": 1e-3 * enough}
        options = limits | stops
        with serial_blas():  # L-BFGS's tiny solves would wake its threads, and wait on a busy core.
            minimize(loss, np.zeros(ends[-1]), jac=True, method="L-BFGS-B", callback=note, options=options)
        note()
    return best[1], best[2], float(best[3] @ best[3])


def _em(problem: Learning, max_iter: int, tol: float, values: Values) -> Climb:
    problem = copy(problem)  # Each run has its own frames.
    run = Run(problem, values, max_iter, tol).climb()
    stuck = run.parameters is run.previous and problem.collapse(run.parameters) > 0
    return Climb(run.parameters, run.history, run.converged and not stuck)


def _check_em(problem: Learning) -> None:
    for target, names in problem.coefficients.items():
        if len(getattr(problem.base, target)) > 1 or (problem.base.diffuse and names != ["control"]):
            raise InputError(
                _(
                    "EM learns {name} only with a finite initial_cov and a constant {noise}: give those, or "
                    "use the default method.",
                    name=names[0],
                    noise=target,
                )
            )


def _check_columns(problem: Learning) -> None:
    """If one column is a mix of the others, a full covariance of their noise has no best value."""
    y = problem.series.y
    if any(
        isinstance(p, Noise) and p.target == "observation_cov" and p.size == y.shape[1] > 1
        for p in problem.pieces
    ):
        changes = np.diff(y[~np.isnan(y).any(axis=1)], axis=0)
        if len(changes) > y.shape[1] and conditioning(changes.T @ changes) < 1e-13:
            raise InputError(_("One column of y is constant, or an exact mix of the others: leave it out."))


def check_each_column(problem: Learning) -> None:
    """In a ready-made model, no column can borrow its variances from the others."""
    series, m = problem.series, problem.base.n_sensors
    least = (problem.base.n_states + len(problem.pieces)) // m
    for column, count in zip(series.columns, (~np.isnan(series.y)).sum(axis=0).tolist(), strict=True):
        if count < least and m > 1:
            raise InputError(
                _(
                    "Column “{column}” has too few readings to fit: {count}, and it needs {least}. "
                    "Leave it out.",
                    column=column,
                    count=count,
                    least=least,
                )
            )


def _silenced(problem: Learning, values: Values, which: range | list[int]) -> Values:
    pairs = enumerate(zip(problem.pieces, values, strict=True))
    return tuple(
        0 * value if place in which and isinstance(piece, Noise) else value for place, (piece, value) in pairs
    )


def learn(
    problem: Learning, has_start: bool, method: str, max_iter: int, tol: float
) -> tuple[Values, Record]:
    """``has_start`` says whether the pieces' own sizes are a start that the user gave."""
    _check_columns(problem)
    if method == "em":
        _check_em(problem)
    given, starts = as_given(problem), _scaled_starts(problem)
    if has_start and (tol == 0 or not any(isinstance(piece, Noise) for piece in problem.pieces)):
        starts = [given]
    heavy = len(problem.series.y) * problem.base.work > _WORTH_THREADS
    # Rival peaks are a trouble of short series in which several noises compete.
    starts = starts[: 1 if tol == 0 else 2 if heavy or len(problem.pieces) < 3 else 3]
    problem.scale = sweep(problem.system(starts[0]), problem.series).n_terms
    if problem.scale < len(problem.pieces):
        raise InputError(
            _(
                "There are too few readings to fit this model: {count} are left once its start is pinned "
                "down, and it needs {least}.",
                count=problem.scale,
                least=len(problem.pieces),
            )
        )
    silent = _silenced(problem, given, range(len(given)))
    if (found := problem.attempt(silent)) and found.n_terms < problem.scale:
        return silent, Record(method, [found.log_likelihood], True, 1, True)

    climb = partial(_em if method == "em" else _ascend, problem, max_iter, tol)
    climbs = parallel_map(climb, starts) if heavy else [climb(start) for start in starts]
    if has_start and starts[0] is not given and problem.objective(given) > max(c.history[-1] for c in climbs):
        climbs.append(climb(given))
    values, history, converged = max(climbs, key=lambda found: found.history[-1])

    # Near 0 the likelihood is flat in a variance's root, so a climb stops just short.
    n_terms = problem.scale
    for place in range(len(values) if tol else 0):
        if np.array_equal(values[place], given[place]):  # No reading bears on it.
            continue
        trial = _silenced(problem, values, [place])
        found = problem.attempt(trial)
        least = history[-1] - tol * problem.scale
        if found and (found.n_terms < n_terms or found.log_likelihood >= least):
            values, n_terms, history[-1] = trial, found.n_terms, found.log_likelihood
    if exact := n_terms < problem.scale:  # The rest of the model still has a best fit.
        problem.scale = n_terms
        values, history, converged = climb(
            tuple(start * value.any() for start, value in zip(starts[0], values, strict=True))
        )
    return values, Record(method, history, converged, len(climbs), exact)
