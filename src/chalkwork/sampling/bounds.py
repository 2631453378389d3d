"""The box that the variables lie in, and coordinates in which it has no walls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.language import _


def as_bounds(bounds: Any, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """From one pair for all the variables, a pair for each, or pairs by name. None is no bound."""
    if isinstance(bounds, Mapping):
        if strangers := [name for name in bounds if name not in names]:
            raise InputError(
                _(
                    "The bounds mention “{value}”, but the variables are {names}.",
                    value=strangers[0],
                    names=names,
                )
            )
        bounds = [bounds.get(name, (None, None)) for name in names]
    ends = np.array((None, None) if bounds is None else bounds, dtype=object)
    if ends.shape in ((2,), (1, 2), (len(names), 2)):
        low, high = np.broadcast_to(ends, (len(names), 2)).T
        low, high = (
            np.array([_end(end, -np.inf) for end in low]),
            np.array([_end(end, np.inf) for end in high]),
        )
        if (low < high).all():
            return low, high
    raise InputError(
        _("The bounds must be a low end and a higher one, for all of {names} or for each.", names=list(names))
    )


def _end(end: Any, default: float) -> float:
    if end is None or (isinstance(end, float) and np.isinf(end)):
        return end or default
    return as_number(end, "bounds")


class Opening:
    """Each variable with one bound becomes the logarithm of its distance from it, and with two, a logit."""

    def __init__(self, low: np.ndarray, high: np.ndarray, starts: np.ndarray) -> None:
        # Measuring from a very distant bound would round away the variable's own digits.
        reach = 1e6 * np.abs(starts).max(axis=0).clip(1)
        below, above = np.abs(low) < reach, np.abs(high) < reach
        self.one, self.two = np.flatnonzero(below ^ above), np.flatnonzero(below & above)
        self.wall, self.way = np.where(below, low, high)[self.one], np.where(below, 1, -1)[self.one]
        self.low, self.high = low[self.two], high[self.two]

    def __bool__(self) -> bool:
        return bool(len(self.one) + len(self.two))

    def opened(self, x: np.ndarray) -> np.ndarray:
        def log_distance(x: np.ndarray, wall: np.ndarray) -> np.ndarray:
            return np.log(np.where(x == wall, 1e-12 * np.abs(wall) + 1e-30, np.abs(x - wall)))

        u = x.copy()
        u[:, self.one] = log_distance(x[:, self.one], self.wall)
        u[:, self.two] = log_distance(x[:, self.two], self.low) - log_distance(x[:, self.two], self.high)
        return u

    def closed(self, u: np.ndarray) -> tuple[np.ndarray, Any]:
        """The points in their own coordinates, and ln |dx/du| up to a constant."""
        x, stretch = u.copy() if self else u, 0.0
        if len(self.one):
            part = u[..., self.one]
            x[..., self.one], stretch = self.wall + self.way * np.exp(part), part.sum(axis=-1)
        if len(self.two):
            part = u[..., self.two]
            near = expit(-np.abs(part))
            gap = (self.high - self.low) * near
            x[..., self.two] = np.where(part < 0, self.low + gap, self.high - gap)
            stretch = stretch + np.log(near * (1 - near)).sum(axis=-1)
        return x, stretch
