"""All the real solutions of a system of equations, and the second-derivative test at one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.calculus.elimination import Eliminator, vanishes
from chalkwork.symbolic.deadline import SECONDS, attempt
from chalkwork.symbolic.numeric import as_function

_MOST_FOUND = 16
_SAMPLES = tuple(map(sp.Rational, ("0.37", "-0.23", "1.7", "-2.9", "0.04", "13", "-17", "250")))


@dataclass(frozen=True)
class Solutions:
    """Each point and family maps every symbol to a value. In a family, a free symbol maps to itself, and
    takes any value at which the others are real and the equations are defined."""

    points: list[dict[Any, Any]]  # in rising order; exact where tidy, and otherwise 30-digit floats
    complete: bool  # whether it is known that none was missed
    families: list[dict[Any, Any]]


def real_solutions(equations: Sequence[Any], symbols: Sequence[Any], seconds: float = SECONDS) -> Solutions:
    """``equations`` are equalities, or expressions that should be 0. Endlessly many isolated solutions, as of
    sin x = 0, give the few nearest the origin and are not ``complete``."""
    sides = [item.lhs - item.rhs if isinstance(item, sp.Eq) else item for item in map(sp.S, equations)]
    if sp.false in sides:
        return Solutions([], True, [])
    sides = [side for side in sides if side not in (sp.true, 0)]
    points: list[dict[Any, Any]] = []
    families: list[dict[Any, Any]] = []

    def keep(candidate: dict[Any, Any]) -> bool:
        """Whether the candidate was settled, one way or the other."""
        if any(value.free_symbols for value in candidate.values()):
            if not any(_solves(sides, member) for member in members(candidate)):
                return False
            if not any(_lies_within(candidate, old) for old in families):
                families[:] = [*(old for old in families if not _lies_within(old, candidate)), candidate]
        elif _solves(sides, candidate) and not any(_lies_on(candidate, old) for old in points):
            points.append({x: _tidy(value) for x, value in candidate.items()})
        return True

    def exactly() -> bool:
        eliminator = Eliminator(symbols)
        settled = [keep({x: found.get(x, x) for x in symbols}) for found in eliminator.solve(sides)]
        return eliminator.complete and all(settled)

    def numerically() -> None:
        for start in _search(sides, symbols):
            if (found := _polished(sides, symbols, start)) and len(points) < _MOST_FOUND:
                keep(found)

    complete = bool(attempt(exactly, 0.55 * seconds))
    if not complete:
        attempt(numerically, 0.35 * seconds)
    isolated = attempt(
        lambda: [point for point in points if not any(_lies_on(point, family) for family in families)],
        0.1 * seconds,
    )
    ordered = sorted(points if isolated is None else isolated, key=lambda p: [float(p[x]) for x in symbols])
    return Solutions(ordered, complete, families)


def members(family: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    """A few real points of a family."""
    free = [x for x, value in family.items() if value == x]
    found = []
    for shift, start in product((3, 0), range(len(_SAMPLES))):
        at = {x: _SAMPLES[(start + shift * j) % len(_SAMPLES)] for j, x in enumerate(free)}
        point = {x: value.xreplace(at) for x, value in family.items()}
        if point not in found and all(sp.N(value).is_real for value in point.values()):
            found.append(point)
    return found[:8]


def _solves(sides: Sequence[Any], point: Mapping[Any, Any]) -> bool:
    return all(sp.N(value).is_real for value in point.values()) and all(vanishes(s, point) for s in sides)


def _lies_on(point: Mapping[Any, Any], other: Mapping[Any, Any]) -> bool:
    return all(vanishes(x - value, point) for x, value in other.items())


def _lies_within(family: Mapping[Any, Any], other: Mapping[Any, Any]) -> bool:
    return all(_lies_on(member, other) for member in members(family))


def _tidy(value: Any) -> Any:
    if value.has(sp.Float, sp.CRootOf, sp.LambertW, sp.I):
        return sp.N(value, 30)
    shortest = min(value, sp.expand(sp.radsimp(value)), key=sp.count_ops)
    return shortest if sp.count_ops(shortest) <= 12 and len(str(shortest)) <= 60 else sp.N(value, 30)


def _search(sides: Sequence[Any], symbols: Sequence[Any]) -> list[np.ndarray]:
    """Where damped Newton's method settles from starts of many sizes, nearest the origin first."""
    rng, size = np.random.default_rng(0), len(symbols)
    x = rng.normal(size=(400, size)) * 10 ** rng.choice([-3, -1, 0, 0, 0.5, 0.5, 1, 2, 4], size=(400, 1))
    x[::3] = np.abs(x[::3])  # Logarithms and roots need every coordinate positive.
    values = [as_function(side, symbols) for side in sides]
    slopes = [as_function(_slope(side, symbol), symbols) for side in sides for symbol in symbols]

    def evaluated(functions: Sequence[Any], at: np.ndarray) -> np.ndarray:
        return np.stack([function(*at.T) for function in functions], axis=1)

    damping = np.ones((len(x), 1))
    with np.errstate(all="ignore"):
        for _round in range(70):
            residual = evaluated(values, x)
            jacobian = np.nan_to_num(evaluated(slopes, x), posinf=0, neginf=0).reshape(len(x), -1, size)
            step = (np.linalg.pinv(jacobian) @ residual[..., None])[..., 0]
            better = np.abs(evaluated(values, x - damping * step)).sum(1) <= np.abs(residual).sum(1)
            x[better] -= (damping * step)[better]
            damping = np.where(better[:, None], np.minimum(2 * damping, 1), damping / 4)
        # A formula that has underflowed to 0, slope and all, has not found a root.
        still = np.abs(step).max(1) <= 1e-8 * np.abs(x).max(1) + 1e-12
        settled = x[still & jacobian.any(axis=(1, 2))]
    distinct: list[np.ndarray] = []
    for row in settled[np.argsort(np.abs(settled).sum(1))]:
        if not any(np.allclose(row, old, rtol=1e-5, atol=1e-9) for old in distinct):
            distinct.append(row)
    return distinct[: 2 * _MOST_FOUND]


def _slope(side: Any, symbol: Any) -> Any:
    return side.diff(symbol).replace(sp.DiracDelta, lambda *_arguments: sp.S.Zero)


def _polished(sides: Sequence[Any], symbols: Sequence[Any], start: np.ndarray) -> dict[Any, Any] | None:
    """Simple fractions, or fractions of π, if they solve the system; else 30 digits."""

    def guess(value: float) -> Any:
        for unit in sp.S.One, sp.pi:
            near = sp.Rational(value / float(unit)).limit_denominator(24) * unit
            if abs(float(near) - value) <= 1e-7 * abs(value) + 1e-9:
                return near
        return sp.Float(value, 30)

    guessed = dict(zip(symbols, map(guess, start.tolist()), strict=True))
    if _solves(sides, guessed):
        return guessed
    try:
        root = sp.nsolve(list(sides), list(symbols), start.tolist(), prec=40)
    except (ArithmeticError, ValueError, TypeError, NameError, NotImplementedError):
        return None
    return {
        x: guessed[x] if abs(guessed[x] - value) < 1e-30 and not guessed[x].is_Float else value
        for x, value in zip(symbols, root, strict=True)
    }


def classify(hessian: Any, point: Mapping[Any, Any] | None = None) -> str:
    """By a symmetric matrix's signs at ``point``: "minimum", "maximum", "saddle" or "inconclusive"."""
    at = dict(point or {})
    entries = sp.Matrix(hessian).applyfunc(lambda entry: 0 if vanishes(entry, at) else entry.subs(at))
    if not all(sp.N(entry).is_real for entry in entries):
        return "inconclusive"
    # Dividing by the diagonal changes no eigenvalue's sign, and takes the units out.
    scale = sp.diag(*(1 / sp.sqrt(abs(entry)) if entry else 1 for entry in entries.diagonal().evalf(30)))
    values = np.linalg.eigvalsh(np.array(scale * entries.evalf(30) * scale, dtype=float))
    least = 1e-13 * np.abs(values).max()
    rising, falling = values > least, values < -least
    if rising.any() and falling.any():
        return "saddle"
    return "minimum" if rising.all() else "maximum" if falling.all() else "inconclusive"
