"""The continuous variables that go into a map: their density, and points spread evenly through them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy.special import ndtri

from chalkwork.distributions.symbolic import density_of
from chalkwork.errors import InputError
from chalkwork.io.exact import as_fractions
from chalkwork.language import _
from chalkwork.probability.transforms.pieces import exact_support
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import parse_expression, parse_list
from chalkwork.symbolic.numeric import as_function

POINTS = 20_000
MOST_VARIABLES = 6


class Source(NamedTuple):
    symbols: list[Any]
    density: Any  # on the box of supports
    supports: list[tuple[Any, ...]]
    points: np.ndarray  # a row for each variable
    cdf: Callable[[float], float] | None = None  # of one variable


def _lattice(count: int) -> np.ndarray:
    """Even points in the unit cube, which need no seed and are far more exact than random ones."""
    steps = np.array([1 / POINTS, (5**0.5 - 1) / 2, 2**0.5, 3**0.5, 7**0.5, 11**0.5])[:count]
    return np.outer(steps, np.arange(POINTS) + 0.5) % 1


def independent(parts: Sequence[Any], symbols: list[Any]) -> Source:
    return Source(
        symbols,
        sp.Mul(*(density_of(part, x) for part, x in zip(parts, symbols, strict=True))),
        [exact_support(part) for part in parts],
        np.array([part.quantile(levels) for part, levels in zip(parts, _lattice(len(parts)), strict=True)]),
        parts[0].cdf,
    )


def normal(law: Any, symbols: list[Any]) -> Source:
    mean, cov = (sp.Matrix(as_fractions(np.asarray(cells), "distribution")) for cells in (law.mean, law.cov))
    gap = sp.Matrix(symbols) - mean
    density = sp.exp(-sp.expand((gap.T * cov.inv() * gap)[0]) / 2) / sp.sqrt((2 * sp.pi * cov).det())
    points = law.mean[:, None] + np.linalg.cholesky(law.cov) @ ndtri(_lattice(len(symbols)))
    return Source(symbols, density, [(-sp.oo, sp.oo)] * len(symbols), points)


def typed(text: Any, support: Any, x: Any) -> Source:
    """A density as a formula, which holds between the ends of ``support``."""
    from scipy.integrate import quad
    from scipy.stats.sampling import NumericalInversePolynomial

    density, ends = parse_expression(text, "distribution"), parse_list(support, "support")
    if (
        len(ends) != 2
        or not all(isinstance(end, sp.Expr) and end.is_number for end in ends)
        or ends[0] >= ends[1]
    ):
        raise InputError(_("support must be two numbers, the lower first, such as “0, 1” or “0, inf”."))
    function, (low, high) = as_function(density, [x]), map(float, ends)

    class Shape:
        def pdf(self, at: float) -> float:
            return float(np.nan_to_num(function(at), posinf=0))

    mass = attempt(lambda: quad(function, low, high, full_output=True)[0]) or 0.0
    if not abs(mass - 1) < 1e-6:
        raise InputError(
            _("The density's integral over its support comes to {mass}, not 1.", mass=f"{mass:.7g}")
        )
    middle = (low + high) / 2 if np.isfinite(high - low) else float(np.clip(0, low + 1, high - 1))
    table = attempt(
        lambda: NumericalInversePolynomial(
            Shape(),
            domain=(low, high),
            center=middle * (1 + 1e-3) + 1e-3 * min(high - low, 1),
            u_resolution=1e-8,
        )
    )
    if table is None:
        raise InputError(_("The density must be above 0 throughout its support."))
    return Source([x], density, [tuple(ends)], table.ppf(_lattice(1)), table.cdf)
