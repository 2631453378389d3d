"""Methods in one variable that narrow a bracket or chase a root, and the judge of a root."""

import math

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.optimize.driver import Iterate, Run
from chalkwork.optimize.objective import EPS

GOLDEN = (3 - math.sqrt(5)) / 2


class Bisection:
    """Keeps the half in which f changes sign, or for a minimum the half that is downhill."""

    def __init__(self, run: Run) -> None:
        (self.low, self.high), (first, second) = run.interval, (point.value for point in run.path)
        if run.objective.seeks_root and np.sign(first) * np.sign(second) > 0:
            raise InputError(_("Bisection needs f to have opposite signs at the two ends of start."))
        self.rising, self.paused = not run.objective.seeks_root or first < second, False

    def __call__(self, run: Run) -> Iterate | None:
        last, low, high, seeks_root = run.path[-1], self.low, self.high, run.objective.seeks_root
        if not low < (middle := low / 2 + high / 2) < high or (seeks_root and last.value == 0):
            return None
        if not seeks_root and run.iterations and last.gradient[0] == 0 and not self.paused:
            self.paused = True  # The judge may find that this level point is the minimum.
            return None
        x = np.array([middle])
        point = Iterate(x, run.objective.value(x), last.gradient) if seeks_root else run.at(x)
        seen = point.value if seeks_root else point.gradient[0]
        self.low, self.high = (low, middle) if (seen >= 0) == self.rising else (middle, high)
        point.detail = self.low, self.high, low, high, [(middle, seen)]
        return point


class GoldenSection:
    """Each step tries one point in the longer side of the bracket, and gives the lowest so far."""

    def __init__(self, run: Run) -> None:
        self.low, self.high = run.interval
        self.narrow = 2 * run.allowed(max(map(abs, run.interval)))[0]  # A wider bracket needs no test.
        self.best = _tried(run, self.low + GOLDEN * (self.high - self.low))

    def __call__(self, run: Run) -> Iterate | None:
        low, best, high = self.low, self.best[0], self.high
        trial = best + GOLDEN * (high - best if high - best > best - low else low - best)
        if trial == best or (high - low < self.narrow and high - low <= run.allowed(best)[0]):
            return None
        left, right = sorted([self.best, _tried(run, trial)])
        if left[1] == right[1] == math.inf:
            raise InputError(_("f has no finite value at the start: choose another."))
        self.low, self.best, self.high = (
            (low, left, right[0]) if left[1] <= right[1] else (left[0], right, high)
        )
        cut = self.low, self.high, low, high, [left, right]
        return Iterate(np.array(self.best[:1]), self.best[1], run.path[0].gradient, detail=cut)


def _tried(run: Run, x: float) -> tuple[float, float]:
    return x, math.inf if math.isnan(value := run.objective.value(np.array([x]))) else value


def _repeats(run: Run) -> bool:
    return run.path[-1].x[0] in [point.x[0] for point in run.path[-12:-1]]


def tangent(run: Run) -> Iterate | None:
    """Newton's or the secant method on an equation. A step that leaves f's domain is halved."""
    here, f = run.path[-1], run.objective
    if here.value == 0 or _repeats(run):
        return None
    if run.method == "secant":
        slope = (here.value - run.path[-2].value) / (here.x - run.path[-2].x)
    else:
        slope = f.gradient(here.x, here.value)
    step, length = -here.value / slope, 1.0
    if not 0 < abs(step[0]) < math.inf:
        return None
    while math.isnan(value := f.value(x := here.x + length * step)) and length > EPS:
        length /= 2
    return Iterate(x, value, here.gradient, run.method, step, length, slope)


def judge_root(run: Run, event: str) -> str | None:
    """A small f proves nothing, as it depends on units. Near a root, f is far larger a little way off."""
    if event == "gone":
        return "pole" if run.interval else "diverged"
    here, span = run.path[-1], run.span[0]
    size, step = abs(here.x[0]), abs(here.x[0] - run.path[-2:][0].x[0])
    if event == "slow" and here.value and step > run.allowed(here.x)[0]:
        return None
    length = (min(max(size, 1e-6 * span), span) if here.value else span) or size or 1.0
    for share in 1e-6, 1e-4, 1e-3:
        sides = [run.objective.value(here.x + way * (share * length + 1e4 * EPS * size)) for way in (-1, 1)]
        least = min((abs(side) for side in sides if not math.isnan(side)), default=0)
        # Where f only touches 0, a near miss looks the same from afar, so look closely.
        is_sure = min(sides) < 0 < max(sides) or share == 1e-6 or not here.value
        if is_sure and least > max(500 * abs(here.value), 1e-300):
            return "root"
    if event == "slow":
        return None
    if run.interval:
        return "pole" if min(sides) < 0 < max(sides) else "stalled"
    if _repeats(run):
        return "cycle" if step > 1e-6 * length else "stalled"
    return "diverged" if run.iterations > 5 and span > 100 * abs(run.path[1].x - run.path[0].x) else "level"
