"""A density of one variable is believed only once its integral agrees with the source."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp
from mpmath.calculus.quadrature import TanhSinh

from chalkwork import distributions
from chalkwork.errors import InputError
from chalkwork.probability.transforms.pieces import Unsolved, real
from chalkwork.probability.transforms.scalar import Stretch

MASS_TOLERANCE = 1e-5
_LEVELS = [0, 0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.998, 1]
# Doubles overflow in a density such as Gamma(500), and cannot get near a pole at 1.
_DIGITS = 30
_RULE = TanhSinh(mpmath.mp)


class Check(NamedTuple):
    masses: list[float]  # of each stretch and each atom
    rows: list[tuple[float, float, float]]  # y, and P(Y ≤ y) by the density and by the source's points


def _exp(power: Any) -> Any:
    """mpmath would spend minutes on e^(e^1000000)."""
    return mpmath.exp(power if mpmath.mag(power) < 133 else mpmath.inf * mpmath.re(power))


def precise(density: Any, y: Any) -> Callable[[Any], Any]:
    stand_in = sp.Dummy(real=True)
    function = sp.lambdify(stand_in, density.xreplace({y: stand_in}), [{"exp": _exp}, "mpmath"])

    def value(at: Any) -> Any:
        try:
            found = mpmath.re(function(mpmath.mpf(at)))
        except ZeroDivisionError:
            return 0
        return found if mpmath.isfinite(found) else 0

    return value


def checked(
    stretches: list[Stretch], atoms: dict[Any, float], y: Any, image: np.ndarray, slack: float
) -> Check:
    image = np.sort(image)
    knots = np.unique(np.quantile(image, _LEVELS, method="nearest")).tolist()
    masses: list[float] = []
    rows = []
    with mpmath.workdps(_DIGITS):
        for stretch in stretches:
            density, low, high = precise(stretch.density, y), sp.N(stretch.low, 40), sp.N(stretch.high, 40)
            inner = [at for at in knots if float(low) < at < float(high)]
            ends = [mpmath.mpf(float(end)) if end.is_infinite else mpmath.mpf(end) for end in (low, high)]
            unit = (inner[-1] - inner[0] if inner else 0) or knots[-1] - knots[0]
            parts = np.cumsum(
                [_integral(density, *span, unit) for span in pairwise([ends[0], *inner, ends[1]])]
            )
            for at, part in zip(inner, parts, strict=False):
                mass = sum(masses) + part + sum(p for level, p in atoms.items() if float(level) <= at)
                rows.append((at, float(mass), int(image.searchsorted(at, "right")) / len(image)))
            masses.append(float(parts[-1]))
    masses += atoms.values()
    if not abs(sum(masses) - 1) <= MASS_TOLERANCE or any(not abs(a - b) <= slack for _at, a, b in rows):
        raise Unsolved
    return Check(masses, rows)


def _integral(density: Callable[[Any], Any], low: Any, high: Any, unit: float) -> float:
    """A span far wider than ``unit`` has its mass at the ends, so it is cut ever more coarsely from them."""
    steps = [
        mpmath.mpf(unit) * 100**power for power in range(-1, 7) if unit * 100**power < (high - low) / 200
    ]
    cuts = sorted({low, high, *(low + step for step in steps), *(high - step for step in steps)})
    bits = mpmath.mp.prec
    with mpmath.extraprec(20):  # As `mpmath.quad` does, but that refines until all thirty digits settle.
        return float(_RULE.summation(density, cuts, bits, 1e-10, 4)[0])


def recognised(stretches: list[Stretch], y: Any, image: np.ndarray) -> Any:
    """The named distribution that has this density, if there is one."""
    if len({stretch.density for stretch in stretches}) != 1:
        return None
    density, support = stretches[0].density, (float(stretches[0].low), float(stretches[-1].high))
    points = np.quantile(image, [0.3, 0.7, 0.01, 0.1, 0.52, 0.9, 0.99])
    logs = np.array([real(sp.log(density), {y: at}) for at in points], dtype=float)
    for family, parameters in _candidates(density.diff(y) / density, y, support, points[:2]):
        with suppress(InputError):
            named = getattr(distributions, family)(*map(float, parameters))
            if named.support == support and np.allclose(named.log_prob(points), logs, rtol=0, atol=1e-9):
                return named
    return None


def _candidates(
    score: Any, y: Any, support: tuple[float, float], points: np.ndarray
) -> Iterator[tuple[str, Any]]:
    """In each family, some multiple of the slope of the log-density is a + b·(some function of y)."""

    def line(multiple: Any, along: Any) -> tuple[Any, Any]:
        (u, v), (p, q) = ([real(part, {y: at}) for at in points] for part in (multiple * score, along))
        size = abs(u) + abs(v)
        a, b = u - p * (v - u) / (q - p), (v - u) / (q - p)
        return a if abs(a) > 1e-30 * size else 0, b

    if support == (-np.inf, np.inf) and (fit := line(1, y))[1] < 0:
        yield "Normal", (-fit[0] / fit[1], sp.sqrt(-1 / fit[1]))
    if support == (0, np.inf):
        a, b = line(y, y)
        yield "Exponential", (-b,)
        yield "ChiSquared", (round(2 * a + 2),)
        yield "Gamma", (a + 1, -b)
        if (fit := line(y, sp.log(y)))[1] < 0:
            yield "LogNormal", (-sp.N(fit[0] + 1, chop=1e-30) / fit[1], sp.sqrt(-1 / fit[1]))
        a, b = line(y, 1 / y)
        yield "InverseGamma", (-a - 1, b)
    if np.isfinite(support).all():
        yield "Uniform", support
        a, b = line(y * (1 - y), y)
        yield "Beta", (a + 1, 1 - a - b)
