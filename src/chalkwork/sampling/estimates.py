"""Averages over random points, with standard errors: Monte Carlo integration and importance sampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from chalkwork.distributions.base import in_blocks
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator
from chalkwork.language import _
from chalkwork.sampling import estimate_steps as steps
from chalkwork.sampling.bounds import as_bounds
from chalkwork.sampling.chains import warn
from chalkwork.sampling.diagnostics import dot, tail_shape
from chalkwork.sampling.estimate_steps import Average
from chalkwork.sampling.survey import refuse_uncovered
from chalkwork.sampling.targets import (
    MOST_VALUES,
    Function,
    Target,
    Variables,
    as_function,
    as_law,
    log_prob,
    place,
    refuse_mismatch,
    variables_of,
)
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued

LEAST_POINTS = 10


@dataclass(frozen=True, eq=False)
class Estimate(Pictured, Valued):
    standard_error: float
    verdict: str
    reliable: bool
    ess: float  # what the weights leave of the number of draws
    pareto_k: float  # of the terms: their variance is finite if it is under 1/2
    names: list[str]
    draws: np.ndarray  # (draw, variable)


@dataclass(frozen=True, eq=False)
class Weighted(Estimate):
    log_total: float  # the logarithm of an unbiased estimate of the area under the density
    weights: np.ndarray  # which add up to 1


def integrate(f: Any, over: Any, n: int = 10_000, *, vectorized: bool = False, rng: Any = None) -> Estimate:
    """The integral of ``f`` over a box, given as bounds; or over a distribution, the mean of ``f``."""
    law, rng, volume = as_law(over, "over"), as_generator(rng), 1.0
    if law:
        function = as_function(f, "f", variables_of(law, "over"), vectorized)
        x = _sample(law, n, len(function.names), rng)
    else:
        if isinstance(over, Mapping):
            variables, over = Variables(list(map(str, over)), len(over)), list(over.values())
        else:
            several = np.array(over, dtype=object).ndim > 1
            variables = Variables(None, len(over)) if several else Variables(scalar=True)
        function = as_function(f, "f", variables, vectorized)
        low, high = as_bounds(over, function.names)
        if not 0 < (volume := math.prod((high - low).tolist())) < math.inf:
            raise InputError(_("The box must have a finite volume. Otherwise, average over a distribution."))
        x = rng.random((_count(n, len(low)), len(low)))
        for column, start, end in zip(x.T, low, high, strict=True):
            np.add(np.multiply(column, end - start, out=column), start, out=column)
    values = _values(function, x)
    average = _averaged(values, np.broadcast_to(1.0, len(x)), False, volume)
    box = None if law else (high - low).tolist()
    return _judged(
        Estimate, average, function, x, [], partial(steps.integral, function, law, box, x, average)
    )


def importance(
    f: Any,
    density: Any,
    proposal: Any,
    n: int = 10_000,
    *,
    bounds: Any = None,
    log: bool = False,
    vectorized: bool = False,
    rng: Any = None,
) -> Weighted:
    """The mean of ``f`` under ``density``, from draws of ``proposal`` that are weighted by the two's ratio.

    Only a distribution is known to add up to 1: for any other density the weights are divided by their sum.
    """
    law = as_distribution(proposal, "proposal")
    variables = variables_of(law, "proposal")
    target = Target(density, "density", variables, log, bounds, vectorized)
    refuse_mismatch(target, law)
    named = variables if target.formula is None else variables._replace(names=target.names)
    function, normalize = as_function(f, "f", named, vectorized), not target.law or target.bounded
    x = _sample(law, n, len(target.names), as_generator(rng))
    with np.errstate(all="ignore"):
        refuse_uncovered(target, law, None if normalize else function)
        log_p, log_q = target(x), log_prob(law)(x)
        logs = np.where(log_p > -np.inf, log_p - log_q, -np.inf)
    if not np.isfinite(logs.max()):
        raise InputError(_("No draw fell where the density is positive: move or widen the proposal."))
    values, log_sum = np.zeros(len(x)), float(logsumexp(logs))
    values[logs > -np.inf] = _values(function, x[logs > -np.inf])
    weights, log_total = np.exp(logs - log_sum), log_sum - math.log(len(x))
    average = _averaged(values, weights * len(x), normalize, 1.0 if normalize else math.exp(log_total))
    first = log_p[: steps.SHOWN].copy(), log_q[: steps.SHOWN].copy()
    method = partial(steps.importance, function, target, law, x, first, log_total, average)
    return _judged(
        Weighted, average, function, x, target.notes(), method, log_total=log_total, weights=weights
    )


def _count(n: Any, size: int) -> int:
    return as_count(as_count(n, "n", LEAST_POINTS) * size, "n × variables", 1, MOST_VALUES) // size


def _sample(law: Any, n: Any, size: int, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(law.sample(_count(n, size), rng), dtype=float).reshape(-1, size)


def _values(function: Function, x: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = function.values(x) if function.formula is None else in_blocks(function.values, x)
    if not (finite := np.isfinite(values)).all():
        raise InputError(
            _("f has no finite value at {point}.", point=place(function.names, x[finite.argmin()]))
        )
    return values


def _averaged(values: np.ndarray, weights: np.ndarray, normalize: bool, factor: float) -> Average:
    """``weights`` have mean 1, and the estimate is ``factor`` times the mean of ``weights · values``."""
    n, terms = len(values), weights * values
    mean = float(terms.mean())
    errors = weights * (values - mean) if normalize else np.subtract(terms, mean, out=terms)
    sizes = np.abs(errors, out=errors)
    unit = float(sizes.max())
    even = unit <= 1e-13 * abs(mean)  # All the terms are the same, but for rounding.
    sizes /= unit or 1  # Squares then neither overflow nor vanish.
    squares = dot(sizes, sizes)
    ess = n * n / dot(weights, weights)
    k = -math.inf if even else max(tail_shape(sizes), tail_shape(weights) if normalize else -math.inf)
    # The effective number of terms that the variance rests on.
    carried = 0.0 if even else squares**2 / dot(np.square(sizes, out=sizes), sizes)
    sd = unit * math.sqrt(squares / (n - 1))
    return Average(
        values, weights, normalize, factor, mean, sd, ess, min(carried, ess) if normalize else carried, k
    )


def _judged(
    kind: Any, average: Average, function: Function, x: np.ndarray, notes: list[Any], method: Any, **more: Any
) -> Any:
    reliable, verdict = steps.verdict(average)
    warn([verdict] * (not reliable) + notes, 2)
    x.flags.writeable = False

    def working() -> Any:
        title, first = method()
        return title, [*first, *steps.ending(average, [verdict, *notes])]

    fields = average.value, average.error, str(verdict), reliable, average.ess, average.k, function.names, x
    picture = later("sampling.pictures.convergence", average, x, function.names)
    return kind(*fields, **more, _working=working, _picture=picture)
