"""Choosing the kernel's unset values and the noise, by the greatest marginal likelihood.

Starts race on a sample of the rows, which grows until it holds them all.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from chalkwork.engine import progress
from chalkwork.models.gp.evidence import Evidence
from chalkwork.models.gp.space import Space

MOST_ITERATIONS = 200
_FIRST_SAMPLE, _GROWTH = 160, 3
_LEVEL = 0.01  # the slope at which a climb ends, in nats for each unit of θ
_LEVEL_BEHIND = 0.3  # and one that is still below another's summit
_REACH = {"variance": 25.0, "length": 15.0, "period": 10.0, "noise": 30.0}  # in logarithms, each way


class Climb(NamedTuple):
    value: float
    theta: np.ndarray
    history: Sequence[float] = ()
    converged: bool = True


class _Sample(NamedTuple):
    space: Space
    X: np.ndarray
    y: np.ndarray

    def evidence(self, theta: np.ndarray) -> tuple[Evidence, float]:
        """And the best number by which to multiply the covariance."""
        found = Evidence(*self.space.at(theta), self.X, self.y)
        return found, (self.space.scalable and found.terms.misfit / len(self.y)) or 1.0

    def judged(self, theta: np.ndarray) -> Climb:
        try:
            found, size = self.evidence(theta)
        except np.linalg.LinAlgError:
            return Climb(-math.inf, theta)
        return Climb(found.terms.value(size), theta)

    def leaders(self, starts: Sequence[np.ndarray]) -> list[Climb]:
        """Best first, without those that differ from a better one only in their noise."""
        ranked = sorted(map(self.judged, starts), key=lambda start: -start.value)
        found: dict[bytes, Climb] = {}
        for start in ranked:
            found.setdefault(start.theta[:-1].tobytes(), start)
        return list(found.values())

    def climbed(self, start: np.ndarray, rivals: Sequence[Climb] = ()) -> Climb:
        space, n = self.space, len(self.y)
        free, reach, steps = space.free, np.empty(len(start)), np.ones(len(start))
        for _part, name, entries in space.slots:
            reach[entries] = _REACH[name]
            if name == "period":  # An error in a period adds up over the cycles.
                steps[entries] = 1 / np.maximum(space.spans / (space.values * np.exp(start))[entries], 1)
        steps, history, best = steps[free] / math.sqrt(n), list[float](), Climb(-math.inf, start)
        # In the data's own units, the likelihood would stop the search at a different point.
        offset = n * math.log(np.abs(self.y).max() or 1.0)

        lead = max((rival.value for rival in rivals), default=-math.inf)

        def downhill(point: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best
            theta = start.copy()
            theta[free] += point * steps
            try:
                found, size = self.evidence(theta)
            except np.linalg.LinAlgError:
                return 1e10, np.zeros(len(point))
            if (value := found.terms.value(size)) > best.value:
                best = Climb(value, theta)
                history.append(value)
                progress.count(len(history))
            slope = found.gradient(size)[free] * steps
            beaten = value < lead and np.abs(slope).max() < _LEVEL_BEHIND / math.sqrt(n)
            return -value - offset, slope * (beaten - 1)  # No slope ends the climb.

        bounds = np.column_stack([(side * reach - start)[free] / steps for side in (-1, 1)])
        options = {
            "maxiter": MOST_ITERATIONS,
            "gtol": _LEVEL / math.sqrt(n),
            "ftol": 1e-9,
            "maxls": 8,
            "maxcor": 30,
        }
        run = minimize(
            downhill, np.zeros(free.sum()), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return Climb(best.value, best.theta, history, run.status != 1)


def search(space: Space, X: np.ndarray, y: np.ndarray) -> tuple[Climb, int]:
    """The best that was found, and from how many starts. The rows must come in a random order."""
    if not (space.free.any() and y.any()):
        return Climb(math.nan, np.zeros(len(space.free))), 0
    counts, racers = [len(y)], 2 * len(space.kernel.parts)
    while counts[0] > 2 * _FIRST_SAMPLE:
        counts.insert(0, max(counts[0] // _GROWTH, _FIRST_SAMPLE))
    climbs, tried = list[Climb](), 0
    for before, count in pairwise([0, *counts]):
        sample, fresh = _Sample(space, X[:count], y[:count]), space.starts(count, before)
        tried += len(fresh)
        leaders = sample.leaders(fresh)
        if not before:
            starts = [start.theta for start in leaders[:racers]]
            if space.varied > 1:  # Many columns make many summits, and much noise smooths the way up.
                starts.insert(0, np.append(min((theta[:-1] for theta in starts), key=np.sum), 0.0))
            for theta in starts:
                climbs.append(sample.climbed(theta, climbs))
            continue
        held = sample.leaders([climb.theta for climb in climbs])[0]
        climbs = [sample.climbed(space.revived(held.theta))]
        # A start that has not climbed yet is judged harshly, so it is given a run while that is cheap.
        if leaders and (count < len(y) or leaders[0].value > held.value):
            climbs.append(sample.climbed(leaders[0].theta, climbs))
    best = max(climbs, key=lambda climb: climb.value)
    if space.scalable and best.value > -math.inf:
        best.theta[space.sizes] += math.log(sample.evidence(best.theta)[1])
    return best, tried
