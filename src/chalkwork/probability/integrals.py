"""Expectations under a continuous distribution: by quadrature, and exactly where SymPy agrees with it."""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from scipy.integrate import quad

from chalkwork.distributions.symbolic import density_of
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.probability.averages import Mean, no_expectation
from chalkwork.probability.transforms.pieces import LEVELS, corners, exact_support
from chalkwork.probability.variables import Variable
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.formulas import Formula
from chalkwork.symbolic.grammar import parse, variable
from chalkwork.symbolic.numeric import as_code
from chalkwork.working.equations import Equation
from chalkwork.working.steps import Step
from chalkwork.working.unknowns import Unknown


class Integrals:
    floats, note = False, None

    def __init__(self, distribution: Any) -> None:
        self.distribution, self.x = distribution, variable("x")

    def read(self, given: Any, name: str, letter: str) -> Variable:
        formula = parse(given := "x" if given is None else given, name)
        if not {x.name for x in formula.free_symbols} <= {"x", "X"}:
            raise InputError(_("{name} must be a formula in x.", name=name))
        formula = formula.xreplace({variable("X"): self.x})
        formula = formula if isinstance(formula, sp.Expr) else sp.Piecewise((1, formula), (0, True))
        return Variable(str(given), np.empty(0), Formula(formula))

    def mean(self, *factors: tuple[Any, Any]) -> Mean:
        x, (low, high) = self.x, exact_support(self.distribution)
        body = sp.Mul(*(one.formula.expression - sp.sympify(centre, strict=True) for one, centre in factors))
        if (found := attempt(lambda: self._quadrature(body), 10)) is None:
            raise no_expectation(factors[0][0].label)
        value, size = found
        integral = sp.Integral(body * density_of(self.distribution, x), (x, low, high))
        exact = attempt(lambda: _agreeing(integral.doit(), value, size), 2)
        best = value if exact is None else exact
        return Mean(best, lambda name: Equation(name, Unknown(Formula(integral), best), best))

    def dependence(self, first: Any, second: Any) -> Step | None:
        formulas = first.formula.expression, second.formula.expression
        if self.x in formulas and all(formula.has(self.x) for formula in formulas):
            return Step(_("One is a function of the other, so knowing x fixes both."))
        return None

    @np.errstate(all="ignore")
    def _quadrature(self, body: Any) -> tuple[float, float] | None:
        """The expectation of ``body`` and that of its size, or None if the second does not settle."""
        law, g = self.distribution, as_code(body, [self.x])
        (low, high), inner = law.support, law.quantile(LEVELS)
        outward = (inner[-1] - inner[0]) * 8.0 ** np.arange(40)
        bends = attempt(lambda: [float(at) for at in corners(body, self.x, *exact_support(law))], 2) or []
        points = [low, high, *inner, *bends, *(inner[0] - outward), *(inner[-1] + outward)]
        knots = sorted({at for at in points if low <= at <= high and math.isfinite(at)})

        @cache  # The second integral asks for much the same points.
        def integrand(at: float) -> float:
            if not 0 < (density := float(law.prob(at))) < math.inf:
                return 0.0
            value = complex(g(np.float64(at)))
            return math.nan if value.imag else value.real * density

        spans, alive = np.array(list(pairwise(knots))), law.prob(knots) > 0
        found, sizes = np.zeros((len(spans), 2)), np.zeros(len(spans))
        settings = {"epsabs": 0, "epsrel": 1e-10, "full_output": True}
        for i in np.flatnonzero(alive[:-1] | alive[1:]):
            found[i] = quad(integrand, *spans[i], **settings)[:2]
            sizes[i] = quad(lambda at: abs(integrand(at)), *spans[i], **settings)[0]
        if (sizes < 0).any():  # Extrapolating past a pole gives a finite number, of the wrong sign.
            return None
        size, error = sizes.sum(), found[:, 1].sum()
        beyond = abs(found[0, 0]) * math.isinf(low) + abs(found[-1, 0]) * math.isinf(high)
        return (math.fsum(found[:, 0]), size) if error + beyond <= 1e-6 * size < math.inf else None


def _agreeing(exact: Any, value: float, size: float) -> Any:
    if exact.has(sp.Integral):
        return None
    exact = exact if exact.is_Rational else sp.simplify(exact)
    if not abs(float(exact) - value) <= 1e-6 * size:
        return None
    return Fraction(exact.p, exact.q) if exact.is_Rational else float(exact)
