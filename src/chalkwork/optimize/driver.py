"""The one loop that every method runs in. A method proposes steps, and a judge says how it ended."""

import math
from collections.abc import Callable
from dataclasses import dataclass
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
        self.first, self.span = len(starts), np.ptp(starts, axis=0)  # how far each coordinate has gone
        self.size = max(1.0, np.abs(starts).max())
        self.interval = tuple(starts.ravel().tolist()) if self.method in ("bisection", "golden") else ()

    def at(self, x: np.ndarray, value: float | None = None, *how: Any) -> Iterate:
        value = self.objective.value(x) if value is None else value
        gradient = self.objective.gradient(x, value) if math.isfinite(value) else x * np.nan
        return Iterate(x, value, gradient, *how)

    def allowed(self, x: Any) -> np.ndarray:
        """The error to accept in each coordinate. No term in it has a unit of its own."""
        size = np.abs(x)
        return self.tol * np.minimum(np.maximum(size, self.tol * self.span), self.span) + 4 * EPS * size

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
    while run.iterations < run.max_iter:
        event = "stuck"
        point = point or method(run)
        if point and run.method == "golden" and math.isfinite(point.value):
            run.path.append(point)  # It cannot leave its interval, and stops by itself.
            event, point = "slow" * (run.iterations == run.max_iter), None
        elif point:
            last, distance = run.path[-1], np.abs(point.x - run.path[0].x)
            run.path.append(point)
            np.maximum(run.span, distance, out=run.span)
            reach = distance.max()
            # Small steps prove nothing, so they only prompt a look, and ever more seldom.
            is_slow = run.iterations >= next_look and (np.abs(point.x - last.x) <= run.allowed(point.x)).all()
            is_due = run.iterations == run.max_iter or (run.rate and not run.iterations % SWINGS)
            event = "slow" if is_slow or is_due else ""
            if not math.isfinite(point.value + reach) or reach > 1.2 * before > far:
                event = "gone"
            before, point = reach, None
        if event:
            if isinstance(verdict := judge(run, event), str):
                run.status = verdict
                return
            point, next_look, pause = verdict, run.iterations + pause, min(2 * pause, 16)
