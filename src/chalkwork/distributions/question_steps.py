"""The working of a range's probability, and of a quantile."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from scipy.special import ndtri

from chalkwork.distributions import steps, textbook
from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.continuous import LogNormal, Normal, Uniform
from chalkwork.distributions.discrete import Geometric
from chalkwork.distributions.positive import Exponential, Lomax
from chalkwork.distributions.univariate import Univariate
from chalkwork.language import Message, _
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Number, abridged, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Step
from chalkwork.working.writers import Writer

MOST_TERMS = 5
_X = symbol("x")
# P(X > x), for the families whose tails a textbook writes out.
_SURVIVALS: dict[type, Callable[..., Expression]] = {
    Exponential: lambda x, rate: call("exp", -(rate * x)),
    Geometric: lambda x, p: (1 - p) ** x,
    Lomax: lambda x, a, b: (1 + x / b) ** -a,
    Uniform: lambda x, a, b: (b - x) / (b - a),
}
_SCORES: dict[type, Callable[..., Expression]] = {
    Normal: lambda x, mean, sd: (x - mean) / sd,
    LogNormal: lambda x, mean, sd: (call("ln", x) - mean) / sd,
}


class Range(NamedTuple):
    """The part of a range that lies in the support, and its probability."""

    low: Any
    high: Any
    value: Any
    terms: list[Any] | None = None  # if they were added up
    upper: bool = False  # if not, whether upper tails were subtracted
    rest: "Range | None" = None  # the other values, if they are fewer


class _Event(Expression):
    """P(…) around notation and numbers."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def write(self, writer: Writer, digits: int) -> str:
        inside = (symbol(part) if isinstance(part, str) else part for part in self.parts)
        return "P" + writer.brackets("".join(part.write(writer, digits) for part in inside))


def _point(distribution: Univariate, x: Any) -> Expression:
    if isinstance(distribution, Categorical) and x in (values := distribution.values.tolist()):
        return symbol("#", distribution.symbols[values.index(x)])
    return Number(x) if isinstance(x, Fraction | int) else resolving(x, float(distribution.sd))


def _event(distribution: Univariate, low: Any, high: Any) -> Expression:
    first, last = _point(distribution, low), _point(distribution, high)
    if low == high:
        return _Event("X = ", first)
    if low == -math.inf:
        return _Event("X ≤ ", last)
    return _Event("X ≥ ", first) if high == math.inf else _Event(first, " ≤ X ≤ ", last)


def _chance(distribution: Univariate, x: Any, upper: bool) -> float:
    return float((distribution.survival if upper else distribution.cdf)(float(x)))


def _tail(distribution: Univariate, x: Any, upper: bool) -> Equation | Definition:
    """In full where there is a formula, and otherwise as its value."""
    value = _chance(distribution, x, upper)
    name, kind = _Event("X > " if upper else "X ≤ ", _point(distribution, x)), type(distribution)

    def formula(*terms: Expression) -> Expression:
        if kind in _SCORES:
            return call("Φ", -_SCORES[kind](*terms) if upper else _SCORES[kind](*terms))
        return _SURVIVALS[kind](*terms) if upper else 1 - _SURVIVALS[kind](*terms)

    low, high = distribution.support
    if kind not in _SURVIVALS | _SCORES or not low - distribution.discrete < x < high:
        return Definition(name, Number(value))
    rule = formula(_X, *map(symbol, distribution.letters))
    return Equation(name, formula(_point(distribution, x), *distribution._shown()), value, rule, 1e-5)


def _source(distribution: Univariate) -> Message | None:
    if type(distribution) in _SCORES:
        return _("Count in standard deviations from the mean, and read Φ, the CDF of the standard normal.")
    if type(distribution) in _SURVIVALS or isinstance(distribution, Categorical):
        return None
    return _("This family's tails have no short formula, so they are computed as a table would give them.")


def _added(distribution: Univariate, name: Expression, found: Range) -> Step:
    assert found.terms is not None
    if not found.terms:
        return Step(_("X takes no value in this range."))
    equations = []
    if not isinstance(distribution, Categorical):
        for k, term in enumerate(found.terms[: MOST_TERMS - 1], found.low):
            formula = textbook.density(type(distribution), k, *distribution._shown())
            equations.append(
                Equation(_event(distribution, k, k), formula, term, tolerance=steps.tolerance(distribution))
            )
    return Step(
        _("X takes one value at a time, so add the probabilities of the values in the range."),
        *equations,
        _("The last term stands for all the rest.") if len(found.terms) > MOST_TERMS else None,
        Equation(name, abridged(found.terms, MOST_TERMS), found.value) if len(found.terms) > 1 else None,
    )


def _subtracted(distribution: Univariate, name: Expression, found: Range) -> Step:
    (least, most), below = distribution.support, found.low - distribution.discrete
    if isinstance(distribution, Uniform):
        a, b = distribution._shown()
        share = (Number(found.high) - found.low) / (b - a)
        return Step(
            _("The probability is the range's share of the whole length."), Equation(name, share, found.value)
        )
    ends = (
        [below, *[found.high] * (found.high < most)]
        if found.upper
        else [found.high, *[below] * (found.low > least)]
    )
    tails = [_tail(distribution, end, found.upper) for end in ends]
    if len(tails) == 1:
        return Step(_("The range is one tail."), _source(distribution), *tails)
    return Step(
        _("The range is what is left of one tail when a smaller one is taken away."),
        _source(distribution),
        *tails,
        Equation(
            name,
            Number(_chance(distribution, ends[0], found.upper)) - _chance(distribution, ends[1], found.upper),
            found.value,
        ),
    )


def _complement(distribution: Univariate, name: Expression, found: Range) -> Step:
    assert found.rest is not None
    others = _added(distribution, _event(distribution, found.rest.low, found.rest.high), found.rest)
    return Step(
        _("Fewer values lie outside the range than in it, so add their probabilities and take that from 1."),
        *others.content,
        Equation(name, 1 - Number(found.rest.value), found.value),
    )


def range_working(
    distribution: Univariate, asked: tuple[Any, Any], found: Range
) -> tuple[Message, list[Step]]:
    name = _event(distribution, *asked)
    how = _complement if found.rest else _subtracted if found.terms is None else _added
    return _("{event} under {distribution}", event=name, distribution=distribution.written()), [
        steps.definition(distribution),
        how(distribution, name, found),
        Conclusion(
            _("The probability is {value}.", value=Number(float(found.value))),
            Definition(name, Number(found.value)) if Number(found.value).is_fraction else None,
        ),
    ]


def quantile_working(
    distribution: Univariate, share: float, value: Any, place: float
) -> tuple[Message, list[Step]]:
    ends = (
        [place - 1, place] if distribution.discrete and not isinstance(distribution, Categorical) else [place]
    )
    scaled = None
    if isinstance(distribution, Normal) and math.isfinite(place):
        mean, sd = distribution._shown()
        score, rule = Number(ndtri(share)), symbol("μ + σ Φ^{−1}(q)")
        scaled = Equation(_X, mean + sd * score, _point(distribution, place), rule)
    return _("The {q} quantile of {distribution}", q=share, distribution=distribution.written()), [
        steps.definition(distribution),
        Step(
            _(
                "The quantile is the least x at which P(X ≤ x) reaches {q}. Put it back into the CDF to "
                "check.",
                q=share,
            ),
            _source(distribution),
            scaled,
            *(_tail(distribution, int(end) if end.is_integer() else end, False) for end in ends),
        ),
        Conclusion(
            _(
                "The {q} quantile is {value}.",
                q=share,
                value=value if isinstance(value, str) else _point(distribution, value),
            )
        ),
    ]
