"""Choosing the kernel's unset values and the noise, by the greatest marginal likelihood.

The search runs on the logarithms of multiples of values taken from the data, so it is the same in any
units. Starts race on a sample of the rows, which grows until it holds them all.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from chalkwork.engine import progress
from chalkwork.models.gp.evidence import Evidence
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.basic import Periodic, Stationary
from chalkwork.models.similarity.scales import centre_and_spread, likely_periods, variance_roles

MOST_ITERATIONS = 200
_FIRST_SAMPLE, _GROWTH = 160, 3
_STARTS_A_PART = 24
_LEVEL = 0.01  # the slope at which a climb ends, in nats for each unit of θ
_LEVEL_BEHIND = 0.3  # and one that is still below another's summit
_FADED = 3.0
_REACH = {"variance": 25.0, "length": 15.0, "period": 10.0, "noise": 30.0}  # in logarithms, each way


class Slot(NamedTuple):
    """One value of a part, or the noise, and its entries in the vector of them all."""

    part: int | None
    name: str
    entries: slice


class Space:
    """The kernel and the noise as a function of θ, which is 0 at the values taken from the data."""

    def __init__(self, kernel: Kernel, noise: float | None, X: np.ndarray, y: np.ndarray) -> None:
        d, (centre, spread), roles = X.shape[1], centre_and_spread(X), variance_roles(kernel)
        sized = [role == "size" for role in roles]
        self.varied, self.spans = int(np.isfinite(spread).sum()), np.ptp(X, axis=0)
        unit = float(y @ y / len(y)) or 1e-20  # With nothing to go by, the curve is as good as known.
        given = kernel.parts
        if any(isinstance(part, Periodic) and part.period is None for part in given):
            self.periods = likely_periods(X, y, 4)
        parts = []
        for part, has_size in zip(given, sized, strict=True):
            length = 1.0 if isinstance(part, Periodic) else spread * math.sqrt(self.varied or 1)
            period = self.periods[0] if hasattr(self, "periods") else None
            variance = unit if has_size else 1.0
            parts.append(part.filled(d, variance=variance, length=length, origin=centre, period=period))
        self.kernel, self.slots = kernel.rebuilt(iter(parts)), list[Slot]()
        values, free = list[float](), list[bool]()
        for number, part in enumerate(parts):
            for name in part.LEARNED:
                value = np.ravel(getattr(part, name))
                self.slots.append(Slot(number, name, slice(len(values), len(values) + len(value))))
                idle = name == "variance" and roles[number] == "idle"
                free += (np.isfinite(value) & (getattr(given[number], name) is None and not idle)).tolist()
                values += value.tolist()
        self.slots.append(Slot(None, "noise", slice(len(values), len(values) + 1)))
        self.values = np.array([*values, unit if noise is None else noise])
        self.free = np.array([*free, noise is None])
        variances = [slot.entries.start for slot in self.slots if slot.name == "variance"]
        self.sizes = [*np.array(variances)[sized], len(values)]
        # If the whole covariance may be scaled, its best size is known in closed form.
        self.scalable = bool((self.free | (self.values == 0))[self.sizes].all())

    def at(self, theta: np.ndarray) -> tuple[Kernel, float]:
        values, parts = self.values * np.exp(theta), [part.replaced() for part in self.kernel.parts]
        for part, name, entries in self.slots[:-1]:
            setattr(parts[part or 0], name, values[entries.start] if name == "variance" else values[entries])
        return self.kernel.rebuilt(iter(parts)), values[-1]

    def revived(self, theta: np.ndarray) -> np.ndarray:
        """``theta`` with no length so long that its column has lost its slope, and could not come back."""
        theta = theta.copy()
        for _part, name, entries in self.slots:
            if name == "length":
                theta[entries] = np.minimum(theta[entries], max(theta[entries].min(), 0) + _FADED)
        return theta

    def starts(self, rows: int, beyond: int = 0) -> list[np.ndarray]:
        """Mixes of lengths, periods and noise. Lengths go down to the gaps between so many ``rows``.

        With ``beyond``, only the mixes that so many rows could not have judged.
        """

        def depth(count: int) -> int:
            return max(2, math.ceil(math.log(count / 2, 3) / max(self.varied, 1) + 0.5))

        choices: list[list[np.ndarray]] = []
        shortened = []
        for part, name, entries in self.slots:
            if not (free := self.free[entries]).any():
                continue
            owner, moves = self.kernel.parts[part or 0], list[object]()
            if name == "period":
                moves = [*np.log(self.periods[:, free] / self.periods[0, free])]
            elif name == "noise":
                moves = [-1.0, -4.0, -7.0]
            elif name == "variance" and entries.start:
                moves = [0.0, -3.0]
            elif name == "length" and isinstance(owner, Stationary) and not isinstance(owner, Periodic):
                shortened.append(len(choices))
                moves = [*(-math.log(3) * np.arange(depth(rows)))]
            if moves:
                choices.append([np.zeros(len(self.free)) for _move in moves])
                for theta, move in zip(choices[-1], moves, strict=True):
                    theta[entries][free] = move
        counts = [len(choice) for choice in choices]
        most = _STARTS_A_PART * len(self.kernel.parts)
        if math.prod(counts) <= most:
            mixes = list(np.ndindex(*counts))
        else:
            drawn = np.random.default_rng(0).integers(0, counts, (most, len(counts)))
            mixes = list(dict.fromkeys(map(tuple, drawn)))
        if beyond:
            mixes = [mix for mix in mixes if any(mix[place] >= depth(beyond) for place in shortened)]
        zero = np.zeros(len(self.free))
        return [sum((choice[i] for choice, i in zip(choices, mix, strict=True)), zero) for mix in mixes]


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
