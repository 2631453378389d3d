"""Methods that go downhill: gradient descent, steepest descent, and Newton's with its safeguards."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from chalkwork.optimize.driver import Iterate, Run
from chalkwork.optimize.objective import EPS

# After this many plain steps along the gradient, the variables are changed to make the contours round.
PLAIN_STEPS = 500
# A step must give this share of the fall that the slope promises (Armijo's condition).
SUFFICIENT = 0.1
_IDLE_STEPS = 3
# Across a crease Newton's step is cut to a sliver every time, and f can creep down for ever.
_SLIVER, _SLIVERS = 1e-3, 50
_FEW = 6  # With more variables no Hessian is shown, and one from differences is dear.


class Curvature(NamedTuple):
    """The Hessian's principal axes, found after dividing by its diagonal, which takes the units out."""

    hessian: np.ndarray
    bends: np.ndarray  # f″ along each axis
    axes: np.ndarray  # in columns

    @classmethod
    def of(cls, run: Run, point: Iterate, hessian: np.ndarray | None = None) -> "Curvature":
        hessian = run.objective.hessian(point.x, point.value) if hessian is None else hessian
        if not np.isfinite(hessian).all():
            hessian = np.nan_to_num(hessian, posinf=0, neginf=0)
        scale = np.sqrt(np.abs(hessian.diagonal()))
        if not scale.all():
            # Where f is straight, let a step go as far again as the run has come.
            slope = np.sqrt(np.abs(np.nan_to_num(point.gradient, posinf=0, neginf=0)) / _reach(run, point))
            scale = np.where(scale > 0, scale, np.where(slope > 0, slope, 1.0))
        bends, axes = np.linalg.eigh((hessian / scale / scale[:, None]).clip(-1e100, 1e100))
        return cls(hessian, bends, axes / scale[:, None])

    def step(self, gradient: np.ndarray) -> np.ndarray:
        """Newton's step with each curvature taken as positive, so that it points downhill."""
        bends = np.abs(self.bends)
        return self.axes @ (-(gradient @ self.axes) / np.where(bends > 1e-14, bends, 1.0))


def _newton(run: Run, hessian: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, bool]:
    """Newton's step from the last point, the Hessian, and whether that curves up on every axis."""
    here = run.path[-1]
    hessian = run.objective.hessian(here.x, here.value) if hessian is None else hessian
    if len(here.x) > _FEW:  # Where it plainly does, the step needs no axes.
        scale = np.sqrt(hessian.diagonal())
        with suppress(np.linalg.LinAlgError):
            if np.linalg.cholesky(scaled := hessian / scale / scale[:, None]).diagonal().min() > 1e-5:
                return np.linalg.solve(scaled, -here.gradient / scale) / scale, hessian, True
    curvature = Curvature.of(run, here, hessian)
    return curvature.step(here.gradient), curvature.hessian, bool(curvature.bends[0] > 1e-14)


def noise(point: Iterate) -> float:
    """How much of f's value may be rounding."""
    return 4 * EPS * abs(point.value)


def _reach(run: Run, point: Iterate) -> np.ndarray:
    return np.where(run.span > 0, run.span, np.where(point.x != 0, np.abs(point.x), 1.0))


def search(run: Run, direction: np.ndarray, length: float, grow: bool = False) -> Iterate | None:
    """Halve the step until f falls enough. With ``grow``, double one that needs no halving while f falls."""
    here, value_at = run.path[-1], run.objective.value
    slope, blur = float(here.gradient @ direction), noise(here)
    if not -math.inf < slope < 0:
        return None
    for tries in range(600):
        x = here.x + length * direction
        if tries and (x == here.x).all():
            return None
        value = value_at(x)
        if value < here.value + SUFFICIENT * length * slope - blur:
            break
        # A fall too small for f to show can still be seen in the slope.
        if value <= here.value + blur and -length * slope <= 64 * blur:
            point = run.at(x, value, "", direction, length)
            if point.gradient @ direction <= -0.8 * slope:
                if tries or not grow:
                    return point
                break
        length /= 2 if tries < 12 else 16
    else:
        return None
    if grow and not tries:
        return lengthened(run, direction, length, value)
    return run.at(x, value, "", direction, length)


def lengthened(run: Run, direction: np.ndarray, length: float, value: float) -> Iterate:
    """The step doubled while f falls, up to a thousand times as far as the run has come."""
    here = run.path[-1]
    most = 1000 * max(length, _reach(run, here).max() / np.abs(direction).max())
    trial = length
    while (trial := 2 * trial) < most:
        further = run.objective.value(here.x + trial * direction)
        if further < value:
            length, value = trial, further
        elif not further <= value + noise(here) or value < here.value - 64 * noise(here):
            break
    return run.at(here.x + length * direction, value, "", direction, length)


def _bottom(run: Run, point: Iterate) -> Iterate:
    """The lowest point on the line of a step, by the secant method on the slope along it."""
    here, direction = run.path[-1], point.direction
    before, first = 0.0, float(here.gradient @ direction)
    old = first
    for _round in range(12):
        slope = float(point.gradient @ direction)
        if not abs(slope) > -1e-7 * first or not (slope - old) * (point.length - before) > 0:
            break
        length = point.length - slope * (point.length - before) / (slope - old)
        trial = run.at(here.x + length * direction, None, "", direction, length)
        if not (length > 0 and trial.value <= point.value + noise(point)):
            break
        before, old, point = point.length, slope, trial
    return point


def _updated(hessian: np.ndarray, old: Iterate, new: Iterate) -> np.ndarray | None:
    """The BFGS update, which fits the Hessian to the last change of gradient, if f curved upward."""
    step, change = new.x - old.x, new.gradient - old.gradient
    expected = hessian @ step
    if not 0.1 < (step @ change) / (step @ expected) < 10:
        return None
    return (
        hessian
        + np.outer(change, change / (step @ change))
        - np.outer(expected, expected / (step @ expected))
    )


class Descent:
    """Newton's, the secant, the gradient or the steepest method. A fixed rate turns every safeguard off."""

    def __init__(self) -> None:
        self.length, self.idle, self.lowest, self.shortest = 0.0, 0, math.inf, math.inf
        self.slivers = 0
        self.hessian: np.ndarray | None = None  # the last step's, if the next may update it

    def __call__(self, run: Run) -> Iterate | None:
        here = run.path[-1]
        if run.rate:
            x = here.x - run.rate * here.gradient
            return None if (x == here.x).all() else run.at(x, None, "fixed", -here.gradient, run.rate)
        if self.idle > _IDLE_STEPS or self.slivers > _SLIVERS:
            self.idle, self.slivers, self.shortest = 0, 0, math.inf
            return None
        point = self._curved(run) if run.method in ("newton", "secant") else self._straight(run)
        if point is None or not (size := np.abs(point.x - here.x).max()):
            return None
        is_sliver = point.length < _SLIVER and point.kind not in ("gradient", "steepest")
        self.slivers = self.slivers + 1 if is_sliver and len(here.x) > 1 else 0
        # Once f is too flat to show a fall, only steps that keep shrinking count as progress.
        if point.value < self.lowest - 64 * noise(here):
            self.idle, self.lowest, self.shortest = 0, point.value, size
        elif size < 0.95 * self.shortest:
            self.idle, self.shortest = 0, size
        else:
            self.idle += 1
        return point

    def _curved(self, run: Run) -> Iterate | None:
        here, estimate = run.path[-1], None
        if run.method == "secant":
            estimate = ((here.gradient - run.path[-2].gradient) / (here.x - run.path[-2].x))[None]
        elif self.hessian is not None and here.kind == "newton" and run.iterations % len(here.x):
            estimate = _updated(self.hessian, run.path[-2], here)
        (step, hessian, is_positive), self.hessian = _newton(run, estimate), None
        if point := search(run, step, 1.0, grow=not is_positive or run.iterations >= 50):
            point.kind = run.method if is_positive else "safeguarded"
            if len(here.x) <= _FEW:
                point.detail = hessian
            elif not (run.objective.given_hessian or self.idle):
                self.hessian = hessian
        elif estimate is not None and run.method == "newton":
            return self._curved(run)
        return point

    def _straight(self, run: Run) -> Iterate | None:
        here = run.path[-1]
        if run.rescaled_at is None and run.iterations >= PLAIN_STEPS:
            run.rescaled_at = run.iterations
        if run.rescaled_at is not None:
            point = search(run, _newton(run)[0], 1.0, grow=True)
        elif self.length:
            point = search(run, -here.gradient, 2 * self.length)
        else:
            guess = 0.1 * _reach(run, here).max() / np.abs(here.gradient).max()
            point = search(run, -here.gradient, 2.0 ** math.frexp(guess)[1], grow=True)
        if point is not None:
            point = _bottom(run, point) if run.method == "steepest" else point
            point.kind, self.length = run.method if run.rescaled_at is None else "rescaled", point.length
        return point
