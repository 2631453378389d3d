"""L-BFGS for a convex function plus an L1 penalty (OWL-QN: Andrew and Gao, 2007).

SciPy's L-BFGS-B has no L1 term and no preconditioner, and at a hundred thousand weights its own arithmetic
takes as long as the gradient. BLAS is avoided too, since its sums depend on its threads.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, load, spread, total

_MEMORY = 10
_PERIOD = 10  # Progress is judged over this many iterations.
_MOST_TRIALS = 40
_ROUNDING = 1e-11  # A gain below this share of the objective may be lost in its rounding.


class Descent(NamedTuple):
    point: np.ndarray
    history: list[float]
    stop_reason: str


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    whole, lanes, rest = len(a) - len(a) % WIDTH, spread(0.0), 0.0
    for i in range(0, whole, WIDTH):
        lanes += load(a, i) * load(b, i)
    for i in range(whole, len(a)):
        rest += a[i] * b[i]
    return total(lanes) + rest


@kernel
def recurse(
    pairs: np.ndarray, curvatures: np.ndarray, count: int, side: int, shares: np.ndarray, vector: np.ndarray
) -> None:
    """One of the two loops: from the newest pair to the oldest if ``side`` is 0, and back if it is 1."""
    held = min(count, _MEMORY)
    for age in range(held):
        slot = (count - held + age if side else count - 1 - age) % _MEMORY
        share = dot(pairs[slot, side], vector) / curvatures[slot]
        amount, other = shares[slot] * side - share, pairs[slot, 1 - side]
        shares[slot] = share
        for i in range(len(vector)):
            vector[i] += amount * other[i]


class _Curvature:
    """The last few steps, and the change of gradient over each, as an estimate of the inverse Hessian."""

    def __init__(self, size: int, precondition: Callable[[np.ndarray], np.ndarray]) -> None:
        self.precondition, self.count, self.scale = precondition, 0, 1.0
        self.pairs = np.zeros((_MEMORY, 2, size))
        self.curvatures, self.shares = np.ones(_MEMORY), np.zeros(_MEMORY)

    def learn(self, step: np.ndarray, change: np.ndarray) -> None:
        curvature, length = dot(step, change), dot(change, self.precondition(change))
        if curvature > 0 and length > 0:
            slot, self.scale = self.count % _MEMORY, curvature / length
            self.pairs[slot, 0], self.pairs[slot, 1], self.curvatures[slot] = step, change, curvature
            self.count += 1

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        vector = -gradient
        recurse(self.pairs, self.curvatures, self.count, 0, self.shares, vector)
        vector = self.precondition(vector)
        vector *= self.scale
        recurse(self.pairs, self.curvatures, self.count, 1, self.shares, vector)
        return vector


class State(NamedTuple):
    """All that the next iteration needs."""

    point: np.ndarray
    gradient: np.ndarray
    history: list[float]
    curvature: _Curvature

    def flat(self) -> np.ndarray:
        memory = self.curvature
        held = [memory.count, memory.scale], memory.curvatures, memory.pairs.ravel()
        return np.concatenate([*held, self.point, self.gradient, self.history])

    @classmethod
    def of(cls, flat: np.ndarray, memory: _Curvature) -> "State":
        size = memory.pairs.shape[2]
        ends = np.cumsum([2, _MEMORY, memory.pairs.size, size, size])
        (count, memory.scale), memory.curvatures, pairs, point, gradient, history = np.split(
            flat.copy(), ends
        )
        memory.count, memory.pairs = abs(int(count)), pairs.reshape(memory.pairs.shape)
        return cls(point, gradient.reshape(size), history.tolist(), memory)


def descend(
    smooth: Callable[[np.ndarray], tuple[float, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
    size: int,
    c1: float,
    max_iter: int,
    tol: float,
    resumed: np.ndarray | None = None,
    note: Callable[[State], None] | None = None,
) -> Descent:
    """From 0, or from the flat `State` that ``note`` was given at some iteration.

    ``smooth`` gives a value and gradient, and ``precondition`` a guess at Newton's step.
    """
    point, curvature = np.zeros(size), _Curvature(size, precondition)
    if resumed is None:
        value, gradient = smooth(point)
        history = [value]
    else:
        point, gradient, history, curvature = State.of(resumed, curvature)
        value = history[-1]
    while True:
        if note:
            note(State(point, gradient, history, curvature))
        slope = gradient
        if c1:
            # At 0 the penalty takes up any slope within ±c1; a weight leaves 0 only downhill.
            at_zero = point == 0
            slope = gradient + c1 * np.sign(point) - at_zero * np.clip(gradient, -c1, c1)
            orthant = np.sign(point - at_zero * slope)
        direction = curvature.direction(slope)
        if c1:
            direction *= ~at_zero | (direction * slope < 0)
        promised, scale = -dot(slope, direction), max(value, 1.0)
        settled = len(history) > _PERIOD and history[-1 - _PERIOD] - value < tol * scale
        if settled or promised <= 1e-4 * tol * scale:
            return Descent(point, history, "converged")
        if len(history) > max_iter:
            return Descent(point, history, "max_iter")
        progress.count(len(history))

        length = min(1.0, 2 * scale / promised)  # The objective cannot fall below 0.
        for _trial in range(_MOST_TRIALS):
            new = point + length * direction
            if c1:
                new[new * orthant < 0] = 0.0
            step = new - point
            new_value, new_gradient = smooth(new)
            new_value += c1 and c1 * float(np.abs(new).sum())
            if new_value < value + 1e-4 * min(dot(slope, step), 0.0):
                break
            if length * promised < _ROUNDING * scale:
                return Descent(point, history, "converged" if promised < 1e-8 * scale else "stalled")
            # The foot of the parabola through what is known, within bounds.
            excess = (new_value - value) / (length * promised) + 1
            length *= min(max(0.5 / excess, 0.1), 0.5) if 0 < excess < math.inf else 0.1
        else:
            return Descent(point, history, "stalled")
        change = new_gradient - gradient
        if c1:
            change *= step != 0  # Weights held at 0 are no part of the problem being solved.
        curvature.learn(step, change)
        point, value, gradient = new, new_value, new_gradient
        history.append(value)
