"""Shortening a slow EM climb by extrapolating its last few steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from scipy.linalg.lapack import dposv

P = TypeVar("P")
# Combines one parameter's last few values into a guess at where they lead.
Extrapolate = Callable[..., np.ndarray]

_MEMORY = 6  # steps that a leap looks back on
_LEAST_DAMPING = 1e-8


class Leaping(ABC, Generic[P]):
    """What an EM problem adds in order to leap."""

    @abstractmethod
    def position(self, parameters: P) -> np.ndarray:
        """The parameters as a vector that is free of units."""

    @abstractmethod
    def leap(self, extrapolate: Extrapolate, *trail: P) -> P | None:
        """``extrapolate`` applied to each parameter and made valid, if that can be done."""


def _mixed(mix: np.ndarray, *path: np.ndarray) -> np.ndarray:
    # As changes from the last value, so that an origin far away costs no digits.
    return path[-1] + np.einsum("i,i...", mix, np.array(path[:-1]) - path[-1])


class Anderson(Generic[P]):
    """Anderson acceleration: the mix of the last few steps whose moves most nearly cancel."""

    def __init__(self, problem: Leaping[P]) -> None:
        self.problem, self.damping = problem, _LEAST_DAMPING
        self.trail: list[P] = []
        self.points: list[np.ndarray] = []
        self.moves: list[np.ndarray] = []

    def guess(self, now: P, stepped: P) -> P | None:
        point = self.problem.position(stepped)
        origin = self.points[-1] if self.trail and now is self.trail[-1] else self.problem.position(now)
        self.trail, self.points = [*self.trail[1 - _MEMORY :], stepped], [*self.points[1 - _MEMORY :], point]
        self.moves = [*self.moves[1 - _MEMORY :], point - origin]
        if len(self.trail) < 2:
            return None
        move, changes = self.moves[-1], np.array(self.moves[:-1]) - self.moves[-1]
        # Not BLAS, whose threads would go on spinning while ours work.
        gram = np.einsum("ia,ja", changes, changes)
        gram.flat[:: len(gram) + 1] *= 1 + self.damping
        _factor, mix, failed = dposv(gram, -np.einsum("ia,a", changes, move))
        if failed:
            return None
        # Near a saddle the fixed point lies behind, and the way up is directly away from it.
        if np.einsum("a,a", _mixed(mix, *self.points) - origin, move) <= 0:
            mix = -mix

        return self.problem.leap(partial(_mixed, mix), *self.trail)

    def learn(self, success: bool) -> None:
        self.damping = max(self.damping / 4, _LEAST_DAMPING) if success else min(self.damping * 16, 10.0)
