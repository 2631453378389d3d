"""Questions to a distribution of one number, whose answers carry their working."""

import math
from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

from chalkwork.distributions import question_steps, steps
from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.continuous import Uniform
from chalkwork.distributions.discrete import Bernoulli, Binomial, Geometric
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.io.exact import as_fraction, plain_text
from chalkwork.language import _
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued

MOST_EXACT_TRIALS = 300
_RATIONAL = SimpleNamespace(binomial=lambda n, k: math.comb(int(n), int(k)))


@dataclass(frozen=True, eq=False)
class Moments(Pictured):
    mean: Any
    variance: Any


@dataclass(frozen=True, eq=False)
class Question(Valued, Pictured):
    pass


def moments(distribution: Univariate) -> Moments:
    return Moments(
        *distribution._exact_moments(),
        _working=lambda: (steps.title(distribution), [steps.moments_step(distribution)]),
        _picture=distribution.plot,
    )


def _bound(distribution: Univariate, value: Any, name: str, default: float) -> Any:
    if value is None:
        return default
    if isinstance(distribution, Categorical) and value in distribution.symbols:
        value = distribution.values[distribution.symbols.index(value)].item()
    elif isinstance(distribution, Categorical) and distribution._labels.dtype == object:
        raise distribution._stranger(name)
    if (spelt := plain_text(str(value)).replace("∞", "inf")) in ("inf", "+inf", "-inf"):
        return float(spelt)
    as_number(bound := as_fraction(value, name), name)
    return bound


def _exact_terms(distribution: Univariate, low: Any, high: Any) -> list[Fraction] | None:
    """The probability of each value in the range, if they are fractions and not too many."""
    if isinstance(distribution, Categorical):
        pairs = zip(distribution.exact_values, distribution.exact["probabilities"], strict=True)
        return [p for value, p in sorted(pairs) if low <= value <= high]
    trials = high if isinstance(distribution, Geometric) else distribution.support[1]
    if not isinstance(distribution, Bernoulli | Binomial | Geometric) or trials > MOST_EXACT_TRIALS:
        return None
    parameters = distribution.exact.values()
    return [distribution.density_formula(_RATIONAL, k, *parameters) for k in range(low, high + 1)]


def _between(distribution: Univariate, low: Any, high: Any) -> question_steps.Range:
    least, most = distribution.support
    if isinstance(distribution, Uniform):
        least, most = distribution.exact.values()
    if not isinstance(distribution, Categorical):
        low, high = max(low, least), min(high, most)
        if distribution.discrete and low <= high and low < math.inf:
            low, high = math.ceil(low), math.floor(high) if high < math.inf else high
    if low > high or low == math.inf or high == -math.inf:
        return question_steps.Range(low, high, Fraction(0), [])
    if (terms := _exact_terms(distribution, low, high)) is not None:
        return question_steps.Range(low, high, sum(terms, Fraction(0)), terms)
    if isinstance(distribution, Uniform):
        return question_steps.Range(low, high, (high - low) / (most - least))
    if isinstance(distribution, Geometric) and high == math.inf and low <= MOST_EXACT_TRIALS:
        return question_steps.Range(low, high, (1 - distribution.exact["p"]) ** (low - 1), upper=True)
    if distribution.discrete and high - low < question_steps.MOST_TERMS:
        terms = distribution.prob(np.arange(float(low), float(high) + 1)).tolist()
        return question_steps.Range(low, high, sum(terms), terms)
    # The smaller tails are subtracted, since they have the digits.
    ends = [float(low) - distribution.discrete, float(high)]
    upper = bool(distribution.cdf(ends[0]) > 0.5 or (high == most and low > least))
    first, second = (distribution.survival if upper else distribution.cdf)(ends).tolist()
    return question_steps.Range(low, high, abs(second - first), upper=upper)


def _with_rest(distribution: Univariate, found: question_steps.Range) -> question_steps.Range:
    """An upper tail is worked from the few values below it, unless 1 minus their sum would lose digits."""
    least, most = distribution.support
    if not distribution.discrete or isinstance(distribution, Categorical | Geometric) or found.value < 1e-4:
        return found
    few = found.high == most and 0 < found.low - least < min(question_steps.MOST_TERMS, most - found.low)
    return found._replace(rest=_between(distribution, least, found.low - 1)) if few else found


def probability(distribution: Univariate, low: Any, high: Any) -> Question:
    asked = _bound(distribution, low, "low", -math.inf), _bound(distribution, high, "high", math.inf)
    if asked[0] > asked[1]:
        raise InputError(_("low must be below high, but they are {low} and {high}.", low=low, high=high))
    found = _with_rest(distribution, _between(distribution, *asked))
    return Question(
        found.value,
        _working=lambda: question_steps.range_working(distribution, asked, found),
        _picture=later("distributions.pictures.shaded", distribution, *map(float, asked)),
    )


def critical_value(distribution: Univariate, q: Any) -> Question:
    share = as_number(as_fraction(q, "q"), "q", 0, 1)
    value = np.asarray(distribution.quantile(share)).item()
    place = _bound(distribution, value, "q", 0)
    return Question(
        value,
        _working=lambda: question_steps.quantile_working(distribution, share, value, float(place)),
        _picture=later("distributions.pictures.shaded", distribution, -math.inf, float(place)),
    )
