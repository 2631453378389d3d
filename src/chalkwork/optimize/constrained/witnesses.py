"""Feasible points found numerically. One that beats every candidate shows that there is no extreme."""

from typing import Any

import numpy as np
import sympy as sp

from chalkwork.optimize.constrained.problem import Problem
from chalkwork.symbolic.numeric import as_function

_STARTS, _ROUNDS = 600, 60


@np.errstate(all="ignore")
def feasible_points(problem: Problem, near: list[list[float]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points far from and close to those in ``near``, f at each, and how far off that value may be."""
    rng, size = np.random.default_rng(0), len(problem.symbols)

    def function(formulas: list[Any]) -> Any:
        parts = [as_function(formula, problem.symbols) for formula in formulas]
        return lambda x: np.array([part(*x.T) for part in parts]).reshape(len(parts), len(x)).T

    def bulk(formula: Any) -> Any:
        return sp.Add(*(sp.Abs(term, evaluate=False) for term in sp.Add.make_args(formula)))

    centres = np.array([*near, [0.0] * size])
    scale = np.abs(centres).max(axis=0)
    scale = np.where(scale > 0, scale, scale.max() or 1.0)
    spread = 10 ** (rng.uniform(-3, 3, (_STARTS, 1)) + rng.uniform(-1, 1, (_STARTS, size)))
    x = centres[rng.integers(len(centres), size=_STARTS)] + scale * spread * rng.normal(size=(_STARTS, size))
    x[::3] = np.abs(x[::3])
    formulas = [each.g for each in problem.constraints]
    is_equation = np.array([each.sign == "=" for each in problem.constraints], dtype=bool)
    values, slopes = function(formulas), function(list(problem.jacobian(formulas)))
    for _round in range(_ROUNDS):  # Gauss and Newton's method, overshooting into each inequality
        g = values(x)
        is_held = is_equation | (g <= 0)
        normals = np.nan_to_num(slopes(x), posinf=0, neginf=0).reshape(len(x), len(formulas), size) * scale
        lengths = np.abs(normals).max(axis=2, initial=1e-300)
        gaps = g * np.where(is_equation, 1, 1.2) * is_held / lengths
        step = (
            scale
            * (np.linalg.pinv(normals / lengths[..., None] * is_held[..., None], 1e-12) @ gaps[..., None])[
                ..., 0
            ]
        )
        if not np.mean(np.abs(step) > 1e-14 * np.abs(x)) > 0.02:
            break
        x = x - step
    g = values(x)
    is_on = (np.abs(g) <= 1e-13 * function(list(map(bulk, formulas)))(x)) & (lengths > 1e-100)
    f, blur = function([problem.f, bulk(problem.f)])(x).T
    drift = (
        np.abs(function(list(problem.jacobian([problem.f])))(x)) * (1e3 * np.abs(step) + 1e-12 * np.abs(x))
    ).sum(axis=1)
    kept = np.where(is_equation, is_on, g > 0).all(axis=1) & np.isfinite(f + drift)
    return x[kept], f[kept], (1e-12 * blur + drift)[kept]
