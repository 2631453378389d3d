"""The one loop that every method runs in. A method proposes steps, and a judge says how it ended."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import sub
from typing import Any

import numpy as np

from chalkwork.optimize.objective import EPS, Objective

FAR = 1e24  # A run that keeps going past this many times the size of its start has gone off to infinity.
SWINGS = 500  # How often a run at a fixed rate is checked for going to and fro, over so many steps.


@dataclass(slots=True)
class Iterate:
    """A point, and how it was reached: ``x`` is the last one plus ``length`` times ``direction``."""

    x: np.ndarray
    value: float
    gradient: np.ndarray
    kind: str = "start"
    direction: Any = None
    length: float = 1.0
    detail: Any = None  # the curvature that was used, or the bracket that the point was cut from


@dataclass
class Run:
    objective: Objective
    method: str
    rate: float | None
    tol: float
    max_iter: int
    path: list[Iterate]
    status: str = "limit"
    saddle: np.ndarray | None = None  # a level point on the way that was not a minimum
    rescaled_at: int | None = None

    def __post_init__(self) -> None:
        starts = np.array([point.x for point in self.path])
        self.first, self._span, self._spanned = len(starts), np.abs(starts[-1] - starts[0]), len(starts)
        self.size = max(1.0, np.abs(starts).max())
        self.interval = tuple(starts.ravel().tolist()) if self.method in ("bisection", "golden") else ()

    @property
    def span(self) -> np.ndarray:
        """How far each coordinate has gone."""
        if new := [point.x for point in self.path[self._spanned :]]:
            self._span = np.maximum(self._span, np.abs(new - self.path[0].x).max(axis=0))
            self._spanned = len(self.path)
        return self._span

    def at(self, x: np.ndarray, value: float | None = None, *how: Any) -> Iterate:
        value = self.objective.value(x) if value is None else value
        gradient = self.objective.gradient(x, value) if math.isfinite(value) else x * np.nan
        return Iterate(x, value, gradient, *how)

    def allowed(self, x: Any) -> np.ndarray:
        """The error to accept in each coordinate. No term in it has a unit of its own."""
        size, span = np.abs(x), self.span
        return self.tol * np.minimum(np.maximum(size, self.tol * span), span) + 4 * EPS * size

    @property
    def iterations(self) -> int:
        return len(self.path) - self.first

    @property
    def converged(self) -> bool:
        return self.status in ("minimum", "root")


Method = Callable[[Run], Iterate | None]  # It gives the next point, or None when it can make no progress.


def drive(run: Run, method: Method, judge: Callable[[Run, str], str | Iterate | None]) -> None:
    """The judge hears "gone", "stuck" or "slow", and gives a status, a better point, or None to go on."""
    far, next_look, pause, before, point = FAR * run.size, 0, 1, 0.0, None
    origin, count, widest = run.path[0].x.tolist(), 0, 2 * run.size
    while count < run.max_iter:
        event = "stuck"
        if point := point or method(run):
            last, count = run.path[-1].x, count + 1
            run.path.append(point)
        if point and run.method == "golden" and math.isfinite(point.value):
            event, point = "slow" * (count == run.max_iter), None  # It stops by itself, inside its interval.
        elif point:
            x = point.x.tolist()  # On a few numbers, plain floats are far quicker than arrays.
            reach, step = max(map(abs, map(sub, x, origin))), math.dist(x, last.tolist())
            widest = max(widest, reach)
            # Small steps prove nothing, so they only prompt a look, and ever more seldom.
            may_be_slow = count >= next_look and step <= (run.tol + 8 * EPS) * widest * len(x)
            is_slow = may_be_slow and (np.abs(point.x - last) <= run.allowed(point.x)).all()
            is_due = count == run.max_iter or (run.rate and not count % SWINGS)
            event = "slow" if is_slow or is_due else ""
            if not math.isfinite(point.value + reach + step) or reach > 1.2 * before > far:
                event = "gone"
            before, point = reach, None
        if event:
            if isinstance(verdict := judge(run, event), str):
                run.status = verdict
                return
            point, next_look, pause = verdict, count + pause, min(2 * pause, 16)
