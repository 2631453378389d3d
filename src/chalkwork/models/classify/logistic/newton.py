"""Newton's method, which ends at the maximum or with a direction in which the likelihood rises for ever.

Let Δ be a Newton step. If it changes no row's log-odds by as much as 1, a maximum exists: the residuals,
corrected by Δ, are then positive weights under which the classes balance, so no plane parts them (Stiemke's
lemma). If instead Δ lowers no row's odds of its own class, there is none.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from chalkwork.engine import progress
from chalkwork.models.classify.logistic.likelihood import Likelihood, Point
from chalkwork.models.classify.logistic.separation import margins

# Of twice the gain that a step promises, for each unit of weight. Its root is the step's size in log-odds.
SETTLED = 1e-20
_ROUNDING = 1e-14
# Below this many multiplications, a Hessian costs less than the Python round it.
_CHEAP = 1e6


class Climb(NamedTuple):
    point: Point
    covariance: np.ndarray  # the inverse of the information
    history: list[float]
    converged: bool
    runaway: np.ndarray | None = None  # coefficients whose every multiple fits better


def inverted(information: np.ndarray, free: np.ndarray | None = None) -> np.ndarray | None:
    """With zeros for what is not ``free``. None if it is singular to rounding."""
    square = information if free is None else information[np.ix_(free, free)]
    root, failed = lapack.dpotrf(square.T)
    if failed or not (root.diagonal() ** 2 > _ROUNDING * square.diagonal()).all():
        return None
    half = lapack.dtrtri(root, overwrite_c=True)[0]
    if free is None:
        return half @ half.T
    inverse = np.zeros_like(information)
    inverse[np.ix_(free, free)] = half @ half.T
    return inverse


def _step(
    inverse: np.ndarray, moves: list[tuple[np.ndarray, np.ndarray]], gradient: np.ndarray
) -> np.ndarray:
    """Newton's, corrected by BFGS for the ``moves`` since: each a step and the gradient's fall."""
    if not moves:
        return inverse @ gradient
    *earlier, (move, fall) = moves
    along = move @ gradient / (move @ fall)
    step = _step(inverse, earlier, gradient - along * fall)
    return step + move * (along - fall @ step / (move @ fall))


def climb(
    problem: Likelihood,
    point: Point,
    inverse: np.ndarray | None,
    max_iter: int,
    free: np.ndarray | None = None,
    spans: np.ndarray | None = None,
    settled: float = SETTLED,
) -> Climb:
    """From a ``point`` that has its information, or else with a guess at the ``inverse`` of that.

    ``spans`` bounds the size of each column, and asks for a watch on separation. Where Hessians are costly,
    BFGS takes the steps between them, and the last is always exact.
    """
    shape, size = point.coefficients.shape, point.coefficients.size
    cost = problem.rows * size**2 / _CHEAP
    patience = 0 if cost < 1 else min(size // 6, 8 + cost // 20, 30)  # about the steps that a Hessian costs
    history, last_gain, stale, step = [point.value], 0.0, 0, np.zeros(size)
    moves: list[tuple[np.ndarray, np.ndarray]] = []
    while True:
        if exact := point.information is not None:
            found, stale, moves = inverted(point.information, free), 0, []
            if found is None:  # The likelihood has gone flat along the last step.
                return Climb(point, np.zeros((size, size)), history, False, step.reshape(shape))
            inverse = found
        assert inverse is not None
        step = _step(inverse, moves[-100:], point.gradient)
        gain = max(step @ point.gradient / problem.weight, 0.0)
        rate, last_gain = gain / last_gain if last_gain else 1.0, gain
        done = exact and (gain <= settled or (gain < _ROUNDING and rate > 0.9))
        if spans is not None and (done or (len(history) > 5 and rate > 0.1 and stale % 4 == 0)):
            move = step.reshape(shape)
            if (np.abs(move) @ spans).max() > 0.25:
                if margins(problem.blocks, point.coefficients).least > 0:
                    return Climb(point, inverse, history, False, point.coefficients)
                least, reach = margins(problem.blocks, move)
                if reach > 0.5 and least > -1e-10 * reach:
                    return Climb(point, inverse, history, False, move)
                done &= reach <= 0.5
        if done or (exact and len(history) > max_iter):
            return Climb(point, inverse, history, bool(done))
        progress.count(len(history))
        stale += 1
        caution = 100 if patience > 3 else 1  # BFGS is erratic, and a wasted Hessian is costly.
        finishing = (
            gain * min(caution * rate, 1) <= settled or gain < _ROUNDING * rate**2 or len(history) >= max_iter
        )
        curved = not patience or finishing or (stale >= patience and rate > 0.03)
        before, point = point, problem.at(point.coefficients + step.reshape(shape), curved)
        while not point.value >= before.value - 1e-12 * problem.weight and np.isfinite(step).all():
            step = step / 2
            point = problem.at(before.coefficients + step.reshape(shape), curved)
        if not curved and step @ (fall := before.gradient - point.gradient) > 0:
            moves.append((step, fall))
        history.append(point.value)
