"""The highest point of a posterior that has no formula. A prior may have several peaks, corners or walls."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any, NoReturn

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.estimation.domains import POSITIVE, REAL, UNIT, Chart, Point
from chalkwork.distributions.estimation.likelihood import Likelihood
from chalkwork.distributions.estimation.priors import Prior
from chalkwork.errors import InputError, LimitError
from chalkwork.language import _

Height = Callable[[Point], float]
_MOST_DIMENSIONS = 20
_FARTHEST = 30.0  # in logarithms: a climb that gets so far has no end


def highest(likelihood: Likelihood, prior: Prior, mle: Point | None) -> Point:
    def height(point: Point) -> float:
        if not all(np.isfinite(value).all() for value in point.values()):
            return -math.inf
        log_prior = prior.log_density(point)
        try:
            log = log_prior + float(likelihood.log_likelihood(point)) if log_prior > -math.inf else log_prior
        except (InputError, np.linalg.LinAlgError):  # No member of the family has these parameters.
            return -math.inf
        return -math.inf if math.isnan(log) else log

    guesses = [likelihood.rough()]
    if mle and not likelihood.on_edge(mle):
        guesses.insert(0, {name: np.asarray(value, float)[()] for name, value in mle.items()})
    with np.errstate(all="ignore"):
        if len(guesses[0]) == 1 and np.ndim(*guesses[0].values()) == 0:
            return _along_line(height, likelihood, prior, guesses[0])
        return _climbed(height, likelihood, prior, guesses)


def _refuse(impossible: bool) -> NoReturn:
    if impossible:
        raise InputError(_("The prior rules out every value that could give these data: widen it."))
    raise InputError(
        _("The posterior rises without end, so it has no peak: give more data or a firmer prior.")
    )


def _landmarks(prior: Prior, name: str, shares: np.ndarray) -> np.ndarray:
    """Values at which the prior has some weight."""
    part = prior.parts.get(name) or (prior.parts.get("variance") if name == "sd" else None)
    if isinstance(part, d.Categorical):
        values = part.values.astype(float)
    elif isinstance(part, d.Univariate):
        values = np.asarray(part.quantile(shares), float)
    else:
        return np.empty(0)
    return values if name in prior.parts else np.sqrt(values)


def _along_line(height: Height, likelihood: Likelihood, prior: Prior, guess: Point) -> Point:
    """The best of a grid that is dense near the data's peak and under the prior, then ever finer grids."""
    ((name, centre),) = guess.items()
    domain = likelihood.domains[name]
    step = (likelihood.unit() if domain is REAL else 1.0) / math.sqrt(likelihood.sample.n)
    reach = 1e12 * step if domain is REAL else _FARTHEST
    offsets = step * np.sinh(np.linspace(-1, 1, 401) * math.asinh(reach / step))
    marks = _landmarks(prior, name, np.linspace(0, 1, 201))
    edges = {POSITIVE: [0.0], UNIT: [0.0, 1.0]}.get(domain, [])
    grid = np.concatenate([domain.moved(centre, offsets), marks, edges])
    if discrete := any(isinstance(part, d.Discrete) for part in prior.parts.values()):
        grid = np.concatenate([grid, np.round(grid)])
    grid = np.unique(grid[np.isfinite(grid)])
    grid = grid if domain is REAL else grid[(grid >= 0) & (grid <= (1 if domain is UNIT else math.inf))]
    for zoom in range(30):
        heights = np.array([height({name: value}) for value in grid])
        best = int(heights.argmax())
        open_end = (best == len(grid) - 1 and domain is not UNIT) or (best == 0 and domain is REAL)
        sinking = domain is POSITIVE and best == 1 and heights[0] == -math.inf
        if heights[best] == -math.inf or (zoom == 0 and (open_end or sinking)):
            _refuse(heights[best] == -math.inf)
        value, low, high = grid[best], grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        if heights[best] - heights[max(best - 1, 0) : best + 2].min() < 1e-14 * (1 + abs(heights[best])):
            break
        finer = np.linspace(low, high, 9)
        grid = np.unique(np.append(np.round(finer) if discrete else finer, value))
    near = [edge for edge in edges if height({name: np.float64(edge)}) >= heights[best]]
    return {name: float(near[0] if near else value)}


def _climbed(height: Height, likelihood: Likelihood, prior: Prior, guesses: list[Point]) -> Point:
    """From the best few mixtures of the data's guess and the prior's."""
    from scipy.optimize import minimize

    if any(isinstance(part, d.Discrete) for part in prior.parts.values()):
        raise InputError(_("A discrete prior needs the other parameters to be known: give their values."))
    domains, names, unit = likelihood.domains, likelihood.free, likelihood.unit()
    if (size := Chart(domains, guesses[0], unit).size) > _MOST_DIMENSIONS:
        raise LimitError(
            _(
                "A prior that is not conjugate can cover {most} numbers, and here there are {count}.",
                most=_MOST_DIMENSIONS,
                count=size,
            )
        )
    choices: list[list[Any]] = []
    for name in names:
        marks = _landmarks(prior, name, np.array([0.001, 0.5, 0.999]))
        inside = [np.full_like(guesses[0][name], mark)[()] for mark in marks if domains[name].surrounds(mark)]
        choices.append([guess[name] for guess in guesses] + inside)
    starts = sorted((dict(zip(names, values, strict=True)) for values in product(*choices)), key=height)
    if height(starts[-1]) == -math.inf:
        _refuse(impossible=True)

    def climb(start: Point) -> Point:
        for method in "BFGS", "Nelder-Mead", "Nelder-Mead":  # The simplex copes with corners and walls.
            chart, level = Chart(domains, start, unit), height(start)

            def loss(coordinates: np.ndarray, chart: Chart = chart, level: float = level) -> float:
                return (level - height(chart.point(coordinates))) / float(likelihood.sample.n)

            simplex = np.vstack([np.zeros(size), 0.01 * np.eye(size)])
            fine = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": math.inf, "adaptive": size > 2}
            found = minimize(loss, np.zeros(size), method=method, options={} if method == "BFGS" else fine)
            if np.abs(found.x).max() > _FARTHEST and method != "BFGS" and found.fun < -1:
                _refuse(impossible=False)
            start = chart.point(found.x) if found.fun < 0 else start
        return start

    first = [start for start in starts[-3:] if height(start) > -math.inf]
    peak = max(map(climb, first), key=height)
    for name, value in peak.items():
        if domains[name] is POSITIVE and np.abs(np.log(value / first[-1][name])).max() > _FARTHEST:
            _refuse(impossible=False)
    return peak
