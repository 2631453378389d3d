"""The joint density of as many new variables as there are old ones, and its check."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from chalkwork.probability.transforms.pieces import Unsolved, signed
from chalkwork.probability.transforms.sources import Source
from chalkwork.symbolic.numeric import as_function

_EVERY = 7  # One point in this many is checked.


class Sheet(NamedTuple):
    """One inverse of the map, and the density that it brings to its region."""

    inverse: list[Any]
    determinant: Any
    density: Any
    region: Any


def sheets(source: Source, formulas: list[Any], ys: list[Any], images: np.ndarray) -> list[Sheet]:
    xs = source.symbols
    known = {x: signed(*support) for x, support in zip(xs, source.supports, strict=True)}
    ranges = [_range(formula.xreplace(known)) for formula in formulas]
    us = [signed(*span) for span in ranges]
    back = dict(zip(us, ys, strict=True))
    inner, polar, spans = _polar(source, formulas, us) or (formulas, {}, {})
    found = []
    for solution in _inverses(inner, xs, list(polar) or us):
        inverse = [h.xreplace(polar) for h in solution]
        named = [h.xreplace(back) for h in inverse]
        if not _reaches(source, formulas, ys, named, _probes(images))[0].any():
            continue
        determinant = sp.simplify(sp.Matrix(inverse).jacobian(us).det())
        old = source.density.subs(dict(zip(xs, inverse, strict=True)), simultaneous=True)
        roots = [p.base for h in solution for p in h.atoms(sp.Pow) if not p.exp.is_Integer]
        bounds = [part > 0 for part in (*roots, *(log.args[0] for h in solution for log in h.atoms(sp.log)))]
        bounds = [bound for bound in (*bounds, *_between(solution, source.supports)) if _binds(bound, spans)]
        region = sp.And(*_between(ys, ranges), *(bound.xreplace(polar).xreplace(back) for bound in bounds))
        density = sp.simplify(old * abs(determinant))
        found.append(Sheet(named, determinant.xreplace(back), density.xreplace(back), region))
    return found


def _polar(source: Source, formulas: list[Any], us: list[Any]) -> tuple[list[Any], dict, dict] | None:
    """For u = R cos A and v = R sin A: R and A; stand-ins for them in terms of u and v; and their ranges."""
    for (first, u), (second, v) in permutations(zip(formulas, us, strict=True), 2):
        for cosine in first.atoms(sp.cos) if len(us) == 2 else ():
            if second == (radius := first / cosine) * sp.sin(angle := cosine.args[0]):
                r, a = sp.Dummy(positive=True), sp.Dummy(real=True)
                turns = as_function(angle, source.symbols)(*source.points)
                way, middle = (-1, sp.pi) if turns.max() > np.pi else (1, 0)
                polar = {r: sp.sqrt(u**2 + v**2), a: middle + sp.atan2(way * v, way * u)}
                spans = {r: sp.Interval.open(0, sp.oo), a: sp.Interval.open(middle - sp.pi, middle + sp.pi)}
                return [radius, angle], polar, spans
    return None


def _binds(bound: Any, spans: dict[Any, Any]) -> bool:
    return not any(bound.free_symbols == {x} and sp.solveset(bound, x, s) == s for x, s in spans.items())


def joined(found: list[Sheet]) -> Any:
    regions = dict.fromkeys(sheet.region for sheet in found)
    return sp.Add(
        *(
            sp.Piecewise((sp.Add(*(s.density for s in found if s.region == region)), region), (0, True))
            for region in regions
        )
    )


def _range(formula: Any) -> tuple[Any, Any]:
    """As far as its form shows."""
    reach = sp.pi if isinstance(formula, sp.atan2) else sp.pi / 2 if isinstance(formula, sp.atan) else sp.oo
    return sp.S.Zero if formula.is_nonnegative else -reach, sp.S.Zero if formula.is_nonpositive else reach


def _between(values: list[Any], spans: list[Any]) -> list[Any]:
    return [
        sp.simplify(relation(value, end))
        for value, span in zip(values, spans, strict=True)
        for relation, end in zip((sp.Gt, sp.Lt), span, strict=True)
        if end.is_finite
    ]


def _inverses(formulas: list[Any], xs: list[Any], us: list[Any]) -> list[list[Any]]:
    unknowns, equations = list(xs), []
    for formula, u in zip(formulas, us, strict=True):
        if isinstance(formula, sp.atan2):  # SymPy cannot undo it, but can find the radius that goes with it.
            unknowns.append(radius := sp.Dummy(positive=True))
            equations += [formula.args[0] - radius * sp.sin(u), formula.args[1] - radius * sp.cos(u)]
        else:
            is_root = formula.as_independent(*xs, as_Add=False)[1].as_base_exp()[1] == sp.S.Half
            equations.append(formula**2 - u**2 if is_root else formula - u)
    solutions = sp.solve(equations, unknowns, dict=True, check=False)
    inverses = [tuple(sp.simplify(solution.get(x, x)) for x in xs) for solution in solutions]
    return [list(one) for one in dict.fromkeys(inverses) if not sp.Tuple(*one).has(*unknowns, sp.I)]


def _probes(images: np.ndarray) -> np.ndarray:
    """Points in and far around the image: its coordinates shuffled apart, stretched and reflected."""
    rng, near = np.random.default_rng(0), images[:, ::_EVERY]
    middle = np.median(near, axis=1, keepdims=True)
    far = middle + (rng.permuted(near, axis=1) - middle) * rng.lognormal(0.5, 1, near.shape)
    return np.hstack([near, far, far * rng.choice([-1, 1], near.shape)])


def _near(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    spread = np.ptp(np.quantile(b, [0.25, 0.75], axis=1), axis=0)[:, None]
    return (abs(a - b) <= 1e-6 * np.minimum(spread, abs(b)) + 1e-9 * (spread + abs(b))).all(axis=0)


def _reaches(
    source: Source, formulas: list[Any], ys: list[Any], inverse: list[Any], at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the inverse lands in the support and the map leads back; and where it lands."""
    xs = np.array([as_function(h, ys)(*at) for h in inverse])
    low, high = np.array(source.supports, dtype=float).T[:, :, None]
    again = np.array([as_function(formula, source.symbols)(*xs) for formula in formulas])
    return _near(again, at) & ((low < xs) & (xs < high)).all(axis=0), xs


def checked_mass(
    source: Source, formulas: list[Any], ys: list[Any], found: list[Sheet], images: np.ndarray
) -> float:
    """The density's integral, taken over the source's own points.

    The density must match one worked from the forward map alone, in the image and around it, and each
    point must come back by exactly one inverse.
    """
    at, points = _probes(images), source.points[:, ::_EVERY]
    own = slice(points.shape[1])
    stretch = sp.Matrix(formulas).jacobian(source.symbols).det(method="berkowitz")
    forward = as_function(source.density / abs(stretch), source.symbols)
    expected, returns = np.zeros(at.shape[1]), np.zeros(points.shape[1])
    for sheet in found:
        valid, xs = _reaches(source, formulas, ys, sheet.inverse, at)
        expected += np.where(valid, np.nan_to_num(forward(*xs)), 0)
        returns += _near(xs[:, own], points)
    density = np.nan_to_num(as_function(joined(found), ys)(*at))
    if (returns != 1).any() or not np.allclose(density, expected, 1e-4, 1e-12 * np.median(expected[own])):
        raise Unsolved
    if not abs((mass := float((density[own] / expected[own]).mean())) - 1) < 1e-5:
        raise Unsolved
    return mass
