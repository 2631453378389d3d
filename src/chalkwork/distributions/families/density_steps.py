"""The working of one row's density under one component, for each family."""

from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.stacking import CLASSES
from chalkwork.distributions.textbook import density, gaussian_density
from chalkwork.engine.chunks import cut
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Matrix, Number, from_log, symbol

_MOST_FACTORS = 2
_LARGEST_MATRIX = 3


def column_parameters(family: Family, components: Components) -> list[np.ndarray]:
    """A numeric family's parameters in the textbook's order, each as (k, d)."""
    if isinstance(family, GaussianFamily):
        return [family.means(components), np.sqrt(family.variances(components))]
    return list(components.parameters)


def density_equations(
    family: Family, components: Components, j: int, row: np.ndarray, name: Expression, *, with_rule: bool
) -> list[Equation]:
    """Equations that end with ``name``, the density of the observed cells of the encoded ``row``."""
    observed = np.flatnonzero(~np.isnan(row))
    if len(observed) == 0:
        return []
    value = _density(family, components, j, row)
    if isinstance(family, GaussianFamily) and not family.diagonal:
        return _joint_gaussian(components, j, row, observed, name, value, with_rule)
    rule = None
    if isinstance(family, CategoricalFamily):
        shown = observed[: 4 * _MOST_FACTORS]
        table = components.parameters[0][j]
        factors: list[Expression] = [Number(table[family.offsets[a] + int(row[a])]) for a in shown]
    else:
        shown, kind = observed[:_MOST_FACTORS], CLASSES[family.name]
        parameters = column_parameters(family, components)
        factors = [density(kind, row[a], *(array[j, a] for array in parameters)) for a in shown]
        if with_rule and family.d == 1:
            rule = density(kind, *map(symbol, ("x", *kind.letters)))
    if len(shown) < len(observed):  # The remaining columns, as one factor.
        others = row.copy()
        others[shown] = np.nan
        factors.append(_density(family, components, j, others))
    # A Poisson's rate or a gamma's shape sets the size of terms that nearly cancel in the logarithm.
    size = components.parameters[0][j].sum() if family.name in ("poisson", "gamma") else 0.0
    return [Equation(name, reduce(mul, factors), value, rule, 1e-6 + 1e-12 * size)]


def _density(family: Family, components: Components, j: int, row: np.ndarray) -> Number:
    (chunk,) = cut(row[None], None, (0, 1), family.prepare)
    return from_log(family.log_density(components, chunk)[j, 0])


def _joint_gaussian(
    components: Components,
    j: int,
    row: np.ndarray,
    observed: np.ndarray,
    name: Expression,
    value: Any,
    with_rule: bool,
) -> list[Equation]:
    mean, covariance, whitener = (array[j] for array in components.parameters)
    gap, m = (row - mean)[observed], len(observed)
    # The observed block's factor comes from the whitener, which keeps digits that the covariance has lost.
    factor = solve_triangular(whitener[: len(row)], np.eye(len(row)), lower=True)
    triangle = np.asarray(np.linalg.qr(factor[observed].T, mode="r"))
    distance = float(np.sum(solve_triangular(triangle, gap, trans="T") ** 2))
    determinant = from_log(2 * np.log(np.abs(triangle.diagonal())).sum())

    squared, equations = symbol("D^{2}"), []
    rule: Expression | None
    if m <= _LARGEST_MATRIX and not components.floored:
        quadratic = (
            Matrix(gap[None]) * Matrix(covariance[np.ix_(observed, observed)]) ** -1 * Matrix(gap[:, None])
        )
        rule = symbol("(x − μ)^{T} Σ^{−1} (x − μ)") if with_rule else None
        equations.append(Equation(squared, quadratic, distance, rule, 1e-3))
    rule = gaussian_density(squared, symbol("d"), symbol("det Σ")) if with_rule else None
    tolerance = 1e-6 * (1 + distance) * (1e4 if components.floored or m < len(row) else 1)
    return [
        *equations,
        Equation(
            name, gaussian_density(Number(distance), Number(m), determinant), value, rule, min(tolerance, 0.5)
        ),
    ]
