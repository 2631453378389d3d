"""A function with its first two derivatives: exact for typed maths, by differences for a callable."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

EPS = float(np.finfo(float).eps)


@dataclass
class Objective:
    """Every function takes a vector, or with ``scalar`` one number. Outside its domain f is NaN."""

    names: list[str]
    scalar: bool
    seeks_root: bool
    function: Callable[..., Any]
    given_gradient: Callable[..., Any] | None
    given_hessian: Callable[..., Any] | None
    symbols: Sequence[Any] = ()
    formulas: Sequence[Any] = ()  # f, its gradient and its Hessian, if it was typed

    def __post_init__(self) -> None:
        self.forget_spacing()

    def forget_spacing(self) -> None:
        self._spacing = [(0.0, 0.0)] * len(self.names)  # each coordinate's h, and the error it may have
        self._latest: tuple[Any, list[tuple[float, float, float]]] = (None, [])
        self._curved: tuple[Any, Any] = (None, None)  # A method and its judge often ask at the same point.

    def _called(self, function: Callable[..., Any], x: np.ndarray, name: str, shape: tuple[int, ...]) -> Any:
        try:
            value = function(x[0] if self.scalar else x.copy())
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not re.match("math domain|expected a ", str(error)):
                raise
            return np.full(shape, np.nan)  # as from math.log(-1) or math.exp(1000)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # It came from inside the function.
                raise
            raise InputError(_("{name} must take the whole point as one argument.", name=name)) from error
        if isinstance(value, float) and not shape:
            return value
        with suppress(TypeError, ValueError):
            array = np.asarray(value)
            array = np.where(array.imag == 0, array.real, np.nan) if array.dtype.kind == "c" else array
            if value is not None and array.dtype.kind not in "SU":
                return array.astype(float).reshape(shape)
        raise InputError(_("{name} must return numbers, {count} in all.", name=name, count=math.prod(shape)))

    def value(self, x: np.ndarray) -> float:
        return float(self._called(self.function, x, "f", ()))

    def gradient(self, x: np.ndarray, value: float) -> np.ndarray:
        if self.given_gradient:
            return self._called(self.given_gradient, x, "gradient", x.shape)
        return np.array([slope for _h, slope, _bend in self._differences(x, value)])

    def hessian(self, x: np.ndarray, value: float) -> np.ndarray:
        if self._curved[0] is not x:
            self._curved = x, self._hessian(x, value)
        return self._curved[1]

    def _hessian(self, x: np.ndarray, value: float) -> np.ndarray:
        if self.given_hessian:
            return self._called(self.given_hessian, x, "hessian", 2 * x.shape)
        spacing, _slopes, bends = np.array(self._differences(x, value)).T
        steps = np.diag(spacing)
        if self.given_gradient:
            rows = np.array([self.gradient(x + h, value) - self.gradient(x - h, value) for h in steps])
            rows /= 4 * spacing[:, None]
            return rows + rows.T
        changes = np.diag(bends)
        for i, j in combinations(range(len(x)), 2):
            # Two corners would do for a parabola, but only four cancel a term in x²y², which h does not see.
            along, across = steps[i] + steps[j], steps[i] - steps[j]
            a, b, c, d = (self.value(x + step) - value for step in (along, -along, across, -across))
            changes[i, j] = changes[j, i] = (a + b - c - d) / 4
        return changes / spacing / spacing[:, None]

    def _differences(self, x: np.ndarray, value: float) -> list[tuple[float, float, float]]:
        """For each coordinate: h, the slope, and the second difference."""
        if self._latest[0] is not x:
            self._latest = x, [self._along(x, value, i) for i in range(len(x))]
        return self._latest[1]

    def _along(self, x: np.ndarray, value: float, i: int) -> tuple[float, float, float]:
        """No fixed h suits all units and origins, so climb from a tiny one until f looks like a parabola."""
        h, allowed = self._spacing[i]
        if h and (found := self._stencil(x, value, i, h))[0] <= allowed:
            return h, *found[2:]
        size, (like, _allowed) = abs(float(x[i])), self._spacing[i - 1]
        # Variables often share their units, so the last one's h may spare the climb.
        if not h and 0 < like < 0.01 * size and (found := self._stencil(x, value, i, like))[0] < 1e-6:
            self._spacing[i] = like, 1e-5
            return like, *found[2:]
        h = 2.0 ** math.frexp(max(4 * EPS * size if size else 1e-20, 1e-150))[1]
        best = straight = (math.inf, h, math.nan, math.nan)
        while h < 1e12 * max(size, 1):
            error, slope_error, slope, bend = self._stencil(x, value, i, h)
            if not math.isfinite(slope) or error > 1e3 * best[0] < 10:
                break
            if error < best[0]:
                best = error, h, slope, bend
            if slope_error <= straight[0] > 1e-9:
                straight = slope_error, h, slope, bend
            if error < 1e-7:
                break
            h *= 4 if bend else 16
        # Where f is straight, or has a corner, no h shows a parabola: take the one that shows its slope.
        self._spacing[i] = (best[1], max(10 * best[0], 1e-5)) if best[0] < 0.1 else (0.0, 0.0)
        return (best if best[0] < 0.1 else straight)[1:]

    def _stencil(self, x: np.ndarray, value: float, i: int, h: float) -> tuple[float, float, float, float]:
        """The relative errors of the second and first differences, the slope, and the second difference."""
        moved, changes = x.copy(), []
        for step in -2 * h, -h, h, 2 * h:
            moved[i] = x[i] + step
            changes.append(self.value(moved) - value)
        far_left, left, right, far_right = changes
        size = abs(left) + abs(right)
        noise, bend = 4 * EPS * (abs(value) + size), left + right
        error = (abs(far_left + far_right - 4 * bend) + noise) / abs(bend) if bend else math.inf
        slope = (8 * (right - left) - (far_right - far_left)) / (12 * h)
        slope_error = (abs(far_right - far_left - 2 * (right - left)) + noise) / size if size else math.inf
        return error, slope_error, slope, bend if abs(bend) > noise else 0.0
