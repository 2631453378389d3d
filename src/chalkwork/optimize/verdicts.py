"""Whether a run has reached a minimum, and if not, what it has met.

A small gradient or a small step depends on units, and is as small at a saddle or on an endless slope. So a
point counts as a minimum only when Newton's step from it is negligible, or no step helps, and f is then seen
to rise on both sides along every principal axis.
"""

import numpy as np

from chalkwork.optimize.descent import Curvature, lengthened
from chalkwork.optimize.driver import FAR, SWINGS, Iterate, Run
from chalkwork.optimize.probing import WEAK, Probe


def judge_minimum(run: Run, event: str) -> str | Iterate | None:
    if event == "gone":
        return _ran_away(run)
    here, stuck = run.path[-1], event == "stuck"
    if run.method == "golden":
        here.gradient = run.objective.gradient(here.x, here.value)
    curvature = Curvature.of(run, here)
    remaining, allowed = np.abs(curvature.step(here.gradient)), run.allowed(here.x)
    if not stuck and not (remaining <= allowed).all():
        if run.rate and _swings(run):
            return "cycle" if here.value < run.path[0].value else "diverged"
        return _at_limit(run) if run.iterations == run.max_iter else None
    can_rescale = run.method in ("gradient", "steepest") and not run.rate and run.rescaled_at is None
    if can_rescale and (remaining > np.maximum(allowed, run.tol * run.span)).any():
        run.rescaled_at = run.iterations
        return None
    probe = Probe(run, curvature)
    if isinstance(found := probe.look(), str):
        return _named(run, found, probe)
    if run.interval:
        return "stalled" if stuck and (run.method == "golden" or here.gradient[0]) else None
    run.objective.forget_spacing()
    point = lengthened(run, found, 1.0, run.objective.value(here.x + found))
    point.kind, is_far = "escape", (np.abs(point.x - here.x) > 1e4 * np.maximum(remaining, allowed)).any()
    is_saddle = is_far and here.value - point.value > 1e-6 * probe.fall
    if run.rate:  # The caller's own rate is given no help.
        return "saddle" if is_saddle else "stalled" if stuck else None
    run.saddle = here.x if is_saddle and run.saddle is None else run.saddle
    return "stalled" if sum(old.kind == "escape" for old in run.path) >= 40 else point


def _named(run: Run, status: str, probe: Probe) -> str:
    here = run.path[-1].x
    if status in ("edge", "rough"):
        back = max((point.x - here for point in run.path[:2]), key=np.linalg.norm)
        values = (run.objective.value(here + back * share) for share in (1e-2, 1e-5, 1e-8))
        return "unbounded" if _keeps_pace(*values) else status
    # Far along a narrow valley, rounding hides the fall of its floor.
    if status == "minimum" and probe.curvature.bends[0] < 10 * WEAK and len(here) > 1:
        if run.span.max() > 1e12 * run.size:
            return _ran_away(run)
        if _recedes(run, probe.noise):
            return "unreached"
    return status


def _keeps_pace(first: float, second: float, third: float) -> bool:
    """Whether three values, at equal steps in the logarithm of a distance, look like a fall without end."""
    return second - third > 0.4 * (first - second) > 0


def _recedes(run: Run, noise: float | None = None) -> bool:
    """Whether a long run was still moving off: as fast as ever, or until ``noise`` hid the fall of f."""
    steps = [point for point in run.path if point.kind not in ("gradient", "steepest", "fixed")]
    a, b, c = (np.abs(steps[(len(steps) - 1) // part].x - run.path[0].x) for part in (4, 2, 1))
    fall = steps[3 * len(steps) // 4].value - steps[-1].value
    is_moving = c - b > 0.8 * (b - a) if noise is None else fall < 1e3 * noise
    return len(steps) > 60 and bool((is_moving & (b - a > 0.06 * c)).any())


def _swings(run: Run) -> bool:
    """Whether the latest steps cover the same ground as those before, and are no shorter."""
    if (count := min(run.iterations, SWINGS) // 4 * 2) < 10:
        return False
    halves = np.array([point.x for point in run.path[-2 * count :]]).reshape(2, count, -1)
    low, high, allowed = halves.min(axis=1), halves.max(axis=1), run.allowed(run.path[-1].x)
    before, after = np.abs(np.diff(halves, axis=1)).mean(axis=1)
    stays = np.ptp(low, axis=0) + np.ptp(high, axis=0) <= 0.05 * (high - low)[1] + allowed
    return bool(stays.all() and ((after > 100 * allowed) & (after > (1 - 1e-9) * before)).any())


def _at_limit(run: Run) -> str | None:
    early, middle, late = (run.path[run.iterations // part].value for part in (4, 2, 1))
    if run.iterations >= 1000 and _recedes(run):
        return "unbounded" if middle - late > early - middle else "unreached"
    if not run.rate:
        return None
    if late >= run.path[0].value:
        return "diverged"
    rises = np.diff([point.value for point in run.path[-100:]]) > 1e-6 * (run.path[0].value - late)
    return "cycle" if rises.sum() >= 20 else None  # More steps would not mend a rate that overshoots.


def _ran_away(run: Run) -> str:
    first, last = run.path[0], run.path[-1]
    if not last.value < first.value:
        return "rough" if run.interval else "diverged" if run.rate else "unreached"
    near, middle = (
        next((point for point in run.path if np.abs(point.x - first.x).max() > run.size * mark), last)
        for mark in min(run.span.max() / run.size, FAR) ** np.array([1 / 3, 2 / 3])
    )
    is_deep = last.value == -np.inf or first.value - last.value > 1e12 * abs(first.value - run.path[1].value)
    keeps_pace = _keeps_pace((first if near is middle else near).value, middle.value, last.value)
    return "unbounded" if is_deep or keeps_pace else "unreached"
