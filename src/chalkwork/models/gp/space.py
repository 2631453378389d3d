"""A kernel's unset values and the noise as one vector θ, and the points from which to search it.

θ holds the logarithms of multiples of values taken from the data, so it is the same in any units.
"""

import math
from typing import NamedTuple

import numpy as np

from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.basic import Periodic, Stationary
from chalkwork.models.similarity.scales import centre_and_spread, likely_periods, variance_roles

_STARTS_A_PART = 24
_FADED = 3.0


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
