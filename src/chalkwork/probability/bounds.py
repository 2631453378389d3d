"""Markov's and Chebyshev's bounds beside the exact tail, and the sample sizes that they ask for."""

import math
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist
from typing import Any

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.probability.chances import answered, as_positive, meant, percent
from chalkwork.probability.laws import Law, Span, as_law, finite
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import Expression, Number, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step


@dataclass(frozen=True, eq=False)
class Bound(Valued, Pictured):
    """``value`` is the bound, at most 1."""

    exact: Any  # the tail itself, or None if only a moment was given


@dataclass(frozen=True, eq=False)
class SampleSize(Valued, Pictured):
    """``value`` is by Chebyshev's inequality."""

    markov: int  # by Markov's inequality on the size of the error
    normal: int  # by the normal approximation, which is no guarantee


def markov_bound(
    source: Any = None, threshold: Any = None, *, mean: Any = None, variable: Any = None
) -> Bound:
    """P(X ≥ threshold) ≤ mean / threshold, for a distribution, space or column with no negative value."""
    law, moment = _moment(source, variable, mean, "mean")
    if law and law.least < 0:
        raise InputError(_("Markov's inequality needs a variable that is never negative: use Chebyshev's."))
    a = as_positive(threshold, "threshold")
    why = _(
        "X is never negative, so the values from {a} up contribute at least {a} times their probability to "
        "the mean. That probability is therefore at most:",
        a=Number(a),
    )
    working = Equation(symbol("E[X] / a"), Number(moment) / a, moment / a)
    floats = isinstance(threshold, float) or isinstance(mean, float)
    tail = symbol("P(X ≥ #)", _short(a))
    return _bound(_("Markov's inequality"), why, working, tail, law, [(a, None)], a, 1, floats)


def chebyshev_bound(
    source: Any = None, distance: Any = None, *, variance: Any = None, variable: Any = None
) -> Bound:
    """P(|X − mean| ≥ distance) ≤ variance / distance², for any distribution, space or column."""
    law, moment = _moment(source, variable, variance, "variance")
    d = as_positive(distance, "distance")
    why = _(
        "The squared distance from the mean is never negative, and its expectation is the variance. So by "
        "Markov's inequality, the chance that the distance reaches {d} is at most:",
        d=Number(d),
    )
    working = Equation(symbol("Var[X] / d^{2}"), Number(moment) / Number(d) ** 2, moment / d**2)
    floats = isinstance(distance, float) or isinstance(variance, float)
    spans: list[Span] = [(None, law.centre - d), (law.centre + d, None)] if law else []
    tail = symbol("P(#)", f"|X − {_short(law.mean) if law and law.mean >= 0 else 'μ'}| ≥ {_short(d)}")
    return _bound(_("Chebyshev's inequality"), why, working, tail, law, spans, d, 2, floats)


def _short(number: Any) -> str:
    return f"{float(number):.6g}"


def _moment(source: Any, variable: Any, given: Any, name: str) -> tuple[Law | None, Any]:
    if (source is None) == (given is None):
        raise InputError(_("Give either a distribution, space or column, or else its {name}.", name=name))
    if source is None:
        if variable is not None:
            raise InputError(
                _("A variable needs a distribution, space or column, not only its {name}.", name=name)
            )
        return None, as_positive(given, name) if meant(given, name) else Fraction(0)
    law = as_law(source, variable)
    return law, finite(law.mean, _("mean")) if name == "mean" else finite(law.variance, _("variance"))


def _bound(
    title: Message,
    why: Message,
    working: Equation,
    tail: Expression,
    law: Law | None,
    spans: list[Span],
    reach: Fraction,
    power: int,
    floats: bool,
) -> Bound:
    ratio, step = working.value, Step(why, working)
    bound = min(ratio, type(ratio)(1))
    exact: Any = sum(map(law.chance, spans)) if law else None
    floats = floats or bool(law and law.floats)
    steps = [step]
    remarks = [_("The inequality gives {ratio}, which says nothing.", ratio=Number(ratio))] * (ratio >= 1)
    if law:
        about = _("Write X for {label}. Its mean is {mean}.", label=law.label, mean=Number(law.mean))
        about = _("The mean of X is {mean}.", mean=Number(law.mean)) if law.label == "x" else about
        beside = _(
            "The bound must serve every distribution with that moment, so the exact tail is often far less."
        )
        steps = [Step(about), step, Step(beside, Rising([Number(float(exact)), Number(float(bound))]))]
        is_short = getattr(exact, "denominator", 1) < 1000
        remarks.append(_("The probability itself is {p}.", p=Number(exact if is_short else float(exact))))
    steps.append(Conclusion(_("{tail} is at most {bound}.", tail=tail, bound=Number(bound)), *remarks))
    return Bound(
        value=answered(bound, floats),
        exact=answered(exact, floats),
        _working=lambda: (title, steps),
        _picture=later("probability.limit_pictures.bounds", law, spans, float(reach), float(ratio), power),
    )


def chebyshev_sample_size(variance: Any, tolerance: Any, confidence: Any) -> SampleSize:
    """How many independent draws put their mean within ``tolerance`` of the truth, with ``confidence``."""
    spread, error = as_positive(variance, "variance"), as_positive(tolerance, "tolerance")
    if not (risk := 1 - as_positive(confidence, "confidence")) >= 1e-15:
        raise InputError(
            _("confidence must be under 1, such as 0.9 or “90%”, not {value}.", value=confidence)
        )
    if (unit := spread / error**2) > 1e100:
        raise InputError(_("tolerance is too small beside variance: no sample could be so large."))
    z = -NormalDist().inv_cdf(float(risk / 2))
    sizes = [max(math.ceil(size), 1) for size in (unit / risk, unit / risk**2, z**2 * unit)]

    def working() -> tuple[Message, list[Step]]:
        top, square, miss = Number(spread), Number(error) ** 2, Number(1) - (1 - risk)
        slots = {"error": Number(error), "confidence": percent(1 - risk), "n": sizes[0], "normal": sizes[2]}
        return _("Sample size"), [
            Step(
                _(
                    "The mean of n independent draws has variance σ²/n. By Chebyshev's inequality it misses "
                    "by ε or more with probability at most σ²/(nε²). Set that to the risk allowed, δ, and "
                    "round up."
                ),
                Equation(symbol("n"), top / (square * miss), unit / risk, symbol("σ^{2} / (ε^{2}δ)")),
            ),
            Step(
                _("Markov's inequality on the size of the error gives only σ/(ε√n), so it asks for more."),
                Equation(
                    symbol("n"), top / (square * miss**2), unit / risk**2, symbol("σ^{2} / (ε^{2}δ^{2})")
                ),
            ),
            Step(
                _(
                    "For large n the mean is nearly normal, and a normal is within z = {z} standard "
                    "deviations with probability {confidence}.",
                    z=z,
                    confidence=slots["confidence"],
                ),
                Equation(
                    symbol("n"), Number(z) ** 2 * top / square, z**2 * unit, symbol("z^{2}σ^{2} / ε^{2}")
                ),
            ),
            Conclusion(
                _(
                    "{n} draws put the mean within {error} of the truth with probability at least "
                    "{confidence}, whatever the distribution. The normal approximation needs {normal}, with "
                    "no guarantee.",
                    **slots,
                )
            ),
        ]

    picture = later("probability.limit_pictures.sample_sizes", float(unit), float(risk), sizes)
    return SampleSize(value=sizes[0], markov=sizes[1], normal=sizes[2], _working=working, _picture=picture)
