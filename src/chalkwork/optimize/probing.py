"""Looking round a point, to see whether f rises on every side."""

import math
from typing import NamedTuple

import numpy as np

from chalkwork.optimize.descent import Curvature, noise
from chalkwork.optimize.driver import Run
from chalkwork.optimize.objective import EPS

# The first change seen in f may be rounding inside it, so a change counts once it is this many times that.
_CLEAR = 200
_MIXTURES = 12
# Below this curvature, where the Hessian's diagonal is 1, an axis runs along a valley.
WEAK = 1e-3


class _Side(NamedTuple):
    outcome: str  # rises, falls, level, edge or rough
    radius: float
    offset: np.ndarray


class Probe:
    def __init__(self, run: Run, curvature: Curvature) -> None:
        self.run, self.here, self.curvature = run, run.path[-1], curvature
        self.allowed = np.maximum(run.allowed(self.here.x), 1e-30)
        self.sizes = np.abs(curvature.hessian)
        self.noise = noise(self.here) + (grain := 2 * EPS * np.abs(self.here.x)) @ self.sizes @ grain
        self.length = run.span.max() or np.abs(self.here.x).max() or 1.0
        self.fall = np.fmax(run.path[0].value, run.path[run.first - 1].value) - self.here.value

    def _change(self, offset: np.ndarray) -> float:
        x = self.here.x + offset
        if self.run.interval and not self.run.interval[0] <= x[0] <= self.run.interval[1]:
            return math.nan
        return self.run.objective.value(x) - self.here.value

    def _on_floor(self, offset: np.ndarray, walls: list[int]) -> tuple[float, np.ndarray]:
        """A straight line leaves a curved valley, so slide down its walls."""
        change = self._change(offset)
        axes, bends = self.curvature.axes[:, walls], self.curvature.bends[walls]
        for _round in range(4 if walls and math.isfinite(change) else 0):
            gradient = self.run.objective.gradient(self.here.x + offset, self.here.value + change)
            lower = self._change(slid := offset - axes @ (gradient @ axes / bends))
            if not lower < change:
                break
            change, offset = lower, slid
        return change, offset

    def side(self, axis: np.ndarray, walls: list[int], least: float = 0.0) -> _Side:
        """Go out in ever longer steps until f clearly changes."""
        lengths, moving = np.abs(axis), axis != 0
        radius = start = max(float((self.allowed[moving] / lengths[moving]).min()), least / lengths.max())
        bend, last = float(lengths @ self.sizes @ lengths), 1e9 * self.length / lengths.max()
        first, near, lower, highest = 0.0, 0.0, None, 0.0
        while radius < last:
            change, offset = self._on_floor(radius * axis, walls)
            blur = self.noise + 4 * EPS * bend * radius * radius
            if math.isnan(change):
                return lower or _Side("edge", radius, offset)
            if abs(change) > max(_CLEAR * first, 4 * blur) and (first or math.isinf(change)):
                if change < 0:
                    return _Side("falls", radius, offset)
                break
            if not first and abs(change) > blur / 16:
                first, near = abs(change), radius
            if change < -blur and not lower and radius > 50 * start:
                reach = (np.abs(self.here.x) + np.abs(offset)) * moving
                if change < -16 * EPS * reach @ self.sizes @ reach:
                    lower = _Side("falls", radius, offset)
            radius, highest = 4 * radius, max(highest, change / (blur or 1e-300))
        # Out of a pole, or over a step, f leaps at once and then hardly rises.
        if near == start and radius > 4**10 * near and first > 1e-3 * self.fall > 0:
            return lower or _Side("rough", radius, axis)
        if radius < last:
            return lower or _Side("rises", radius, axis)
        return lower or (_Side("rises", near, axis) if highest > 1e3 else _Side("level", radius, axis))

    def _both_sides(self, axis: np.ndarray, walls: list[int], least: float = 0.0) -> _Side:
        """With the outcome "unreached" if f rises on one side only."""
        sides = []
        for sign in 1, -1:
            sides.append(self.side(sign * axis, walls, least))
            if sides[-1].outcome == "falls":
                return sides[-1]
        near, far = sorted(sides, key=lambda side: side.radius)
        if odd := [side for side in sides if side.outcome in ("rough", "edge")]:
            return odd[0]
        # An axis is never quite true, so far enough out f rises along any.
        lopsided = near.outcome != far.outcome or far.radius > 1000 * near.radius
        if lopsided and near.outcome == "rises" and self._has_floor(near):
            return near
        return far._replace(outcome="unreached") if lopsided else far

    def _has_floor(self, rising: _Side) -> bool:
        """Whether f comes down as a power does, to a level floor. e⁻ˣ only rounds to one."""

        def reach(rise: float) -> float:
            low, high = 0.0, rising.radius
            while not self._change(high * rising.offset) > rise:
                if (high := 4 * high) > 1e40 * rising.radius:
                    return math.nan
            for _round in range(40):
                middle = (low + high) / 2
                low, high = (low, middle) if self._change(middle * rising.offset) > rise else (middle, high)
            return high

        least = max(10 * noise(self.here), 1e-12 * self.fall)
        is_level = abs(self._change(-4 * rising.radius * rising.offset)) <= least / 10
        if not (is_level and self.fall > 1e5 * least):
            return False
        a, b, c = (reach(least * times) for times in (1, 1e2, 1e4))
        return c - b > 2.5 * (b - a) > 0

    def _is_bowl(self) -> bool:
        """The usual case, in two calls an axis: close by, f rises just as its parabola says."""
        _hessian, bends, axes = self.curvature
        least = (self.allowed[:, None] / np.abs(axes)).min(axis=0)
        rises = np.maximum(bends * (100 * least) ** 2 / 2, 1e4 * self.noise)
        return bends[0] > WEAK and all(
            0.9 < self._change(offset) / rise < 1.1 and 0.9 < self._change(-offset) / rise < 1.1
            for offset, rise in zip((axes * np.sqrt(2 * rises / bends)).T, rises, strict=True)
        )

    def _bending(self, offset: np.ndarray) -> float:
        return self._change(offset) + self._change(-offset)

    def _rises_close_by(self, axis: np.ndarray) -> bool:
        step = 1e-3 * self.length * axis / np.abs(axis).max()
        return all(self._change(way * step) > 1e-9 * self.fall + 1e4 * self.noise for way in (1, -1))

    def _remeasured(self, basis: np.ndarray) -> Curvature | None:
        """Truer axes, from differences over steps that are known to show in f, if the old ones were askew."""
        own = np.array([self._bending(step) for step in basis])
        both = np.array([[self._bending(first + second) for second in basis] for first in basis])
        scale = np.sqrt(own)
        mixed = (both - own - own[:, None]) / 2 / scale / scale[:, None]
        if not np.isfinite(mixed).all():
            return None
        np.fill_diagonal(mixed, 1)
        bends, turn = np.linalg.eigh(mixed)
        axes = (basis.T / scale) @ turn
        inverse = np.linalg.pinv(axes)
        return Curvature(inverse.T * np.abs(bends) @ inverse, bends, axes) if bends[0] < 0.3 else None

    def look(self, retries: int = 3) -> str | np.ndarray:
        """A status, or the offset of a lower point."""
        if self._is_bowl():
            return "minimum"
        hessian, bends, axes = self.curvature
        walls, weak, rising, creases = [], [], [], []
        for j, axis in enumerate(axes.T):
            outcome, radius, offset = self._both_sides(axis, [])
            if outcome == "falls":
                return offset
            if outcome == "level" and abs(bends[j]) > WEAK and hessian.any() and self._rises_close_by(axis):
                # Differences across a corner give a vast curvature, whose rounding would hide any rise.
                return Probe(self.run, self.curvature._replace(hessian=0 * hessian)).look(retries)
            if outcome == "rises":
                rising.append(radius * axis)
                wide = max(radius, 1e-6 * self.length / np.abs(axis).max())
                if bends[j] > WEAK and 0.9 < self._bending(wide * axis) / (bends[j] * wide * wide) < 1.1:
                    walls.append(j)
                    continue
                # Along a crease f may fall though it rises along every axis.
                step = 16 * radius * axis
                if len(bends) > 1 and 0 < self._bending(4 * step) < 6 * self._bending(step):
                    creases.append(np.abs(step).max())
            weak.append(axis * (radius if outcome == "rises" else self.length / np.abs(axis).max()))
        if creases:
            return "rough" if min(creases) < 0.1 * self.length else "unreached"
        is_doubtful = weak and len(rising) == len(bends) > 1 and not self.run.objective.given_hessian
        if is_doubtful and retries and (truer := self._remeasured(np.array(rising))):
            return Probe(self.run, truer).look(retries - 1)
        sides = [self._both_sides(axis, walls) for axis in weak]
        if is_doubtful:
            sides += [self._both_sides(axis, []) for axis in np.eye(len(bends))]
        outcomes = {side.outcome for side in sides} | ({"rises"} if walls else set())
        # Where the parabola does not describe f, a fall may begin further out, or between the axes.
        if len(weak) > 1:
            mixtures = list(np.random.default_rng(0).normal(size=(_MIXTURES, len(weak))) @ weak)
            sides += [self._both_sides(axis, walls) for axis in mixtures]
            weak += mixtures
            outcomes |= {side.outcome for side in sides} & {"rises"}
        if len(bends) > 1:
            sides += [self._both_sides(axis, walls, 1e-4 * self.length) for axis in weak]
        if lower := [side for side in sides if side.outcome == "falls"]:
            return lower[0].offset
        for status in "rough", "edge":
            if status in outcomes:
                return status
        if "rises" in outcomes and "unreached" not in outcomes:
            return "minimum"
        return "unreached" if self.fall > 0 else "level"
