"""The density at one point, for distributions of several values that have no exponential form."""

import math
from collections.abc import Callable
from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from chalkwork.distributions.base import as_argument
from chalkwork.distributions.elliptical import Root
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import PI, Expression, Listed, Number, call, from_log, symbol
from chalkwork.working.steps import Step

_Worked = tuple[Message, Any, Expression]  # why, the point, and its density


def _product(logs: list[Any], factors: list[Expression]) -> Expression:
    """The last factor stands for all that are past the first few."""
    rest = [from_log(math.fsum(logs[MOST_COLUMNS:]))] if len(logs) > MOST_COLUMNS else []
    return reduce(mul, [*factors[:MOST_COLUMNS], *rest])


def _independent(whole: Any) -> _Worked:
    x = (
        whole.sample(1, 0)[0]
        if hasattr(whole.parts[0], "symbols")
        else [p.quantile(0.5) for p in whole.parts]
    )
    logs = [part.log_prob(value) for part, value in zip(whole.parts, x, strict=True)]
    why = _("No column tells anything about another, so take each at a typical value, and multiply.")
    return why, x, _product(logs, [*map(from_log, logs[:MOST_COLUMNS])])


def _dirichlet_multinomial(whole: Any) -> _Worked:
    n, alphas, lgamma = whole.n, whole.concentrations, math.lgamma
    x = np.diff(np.round(np.cumsum(whole.mean)), prepend=0)
    seen = [(count, alpha) for count, alpha in zip(x.tolist(), alphas.tolist(), strict=True) if count]
    logs = [lgamma(k + a) - lgamma(k + 1) - lgamma(a) for k, a in seen]
    each = [call("Γ", Number(k) + a) / (call("!", k) * call("Γ", a)) for k, a in seen[:MOST_COLUMNS]]
    first = call("!", n) * call("Γ", alphas.sum()) / call("Γ", Number(n) + alphas.sum())
    why = _(
        "Averaging the multinomial over the unknown probabilities leaves a factor for each outcome that "
        "came. Take the counts nearest to their means."
    )
    return why, x, _product([0, *logs], [first, *each])


def _student(whole: Any) -> _Worked:
    df, d = Number(whole.df), len(whole.location)
    det = from_log(whole._root.log_det)
    why = _("At x = μ the last factor is 1, which leaves the height of the peak.")
    bottom = call("Γ", df / 2) * call("√", (df * PI) ** d * det)
    return why, whole.location, call("Γ", (df + d) / 2) / bottom


def _mean_and_spread(whole: Any) -> _Worked:
    mean, spread = x = whole.mode
    det = from_log(Root(np.atleast_2d(spread)).log_det)
    d = np.size(mean)
    given = call("√", Number(whole.count) / (2 * PI * det) if d == 1 else (whole.count / (2 * PI)) ** d / det)
    why = _(
        "By the product rule, the density is that of the mean given the spread, times that of the spread. "
        "At the mode the mean is m, so the first is the peak of a normal."
    )
    return why, x, given * from_log(whole.marginals[1].log_prob(spread))


_WORKED: dict[str, Callable[[Any], _Worked]] = {
    "Independent": _independent,
    "DirichletMultinomial": _dirichlet_multinomial,
    "MultivariateT": _student,
    "NormalInverseGamma": _mean_and_spread,
    "NormalInverseWishart": _mean_and_spread,
}


def at_a_point(whole: Any, tolerance: float) -> list[Step]:
    if not (worked := _WORKED.get(type(whole).__name__)):
        return []
    why, x, written = worked(whole)
    shown = tuple(map(as_argument, x)) if len(x) <= MOST_COLUMNS else (symbol("x"),)
    return [
        Step(why, Equation(Listed("f", shown), written, from_log(whole.log_prob(x)), tolerance=tolerance))
    ]
