"""Where a parameter may lie, and coordinates in which a search cannot leave there."""

import math
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

Point = dict[str, Any]


class Domain(Enum):
    REAL = auto()
    POSITIVE = auto()
    UNIT = auto()
    SIMPLEX = auto()
    COVARIANCE = auto()

    def moved(self, value: Any, by: Any) -> Any:
        """``value`` after a step of ``by`` in its logarithm, its log-odds or its Cholesky factor."""
        match self:
            case Domain.REAL:
                return value + by
            case Domain.POSITIVE:
                return value * np.exp(by)
            case Domain.UNIT:
                return expit(logit(value) + by)
            case Domain.SIMPLEX:
                return softmax(np.log(value) + np.append(by, 0.0))
        change = np.zeros_like(value)
        change[np.tril_indices(len(value))] = by
        factor = np.linalg.cholesky(value) @ (np.tril(change, -1) + np.diag(np.exp(change.diagonal())))
        return factor @ factor.T

    def stretch(self, value: Any) -> Any:
        """How far a number moves for a small step."""
        return value if self is Domain.POSITIVE else value * (1 - value) if self is Domain.UNIT else 1.0

    def surrounds(self, value: Any) -> bool:
        """Whether ``value`` is inside, and not on the edge."""
        if self is Domain.COVARIANCE:
            return True
        least, most = -math.inf if self is Domain.REAL else 0, 1 if self is Domain.UNIT else math.inf
        return bool(np.all((least < value) & (value < most)))

    def freedom(self, value: Any) -> int:
        if self is Domain.COVARIANCE:
            return math.comb(len(value) + 1, 2)
        return int(np.size(value)) - (self is Domain.SIMPLEX)


REAL, POSITIVE, UNIT, SIMPLEX, COVARIANCE = Domain


class Chart(NamedTuple):
    """Coordinates about ``centre``. A real parameter moves in ``unit``s, so the data's own do not matter."""

    domains: Mapping[str, Domain]
    centre: Point
    unit: Any

    @property
    def size(self) -> int:
        return sum(self.domains[name].freedom(value) for name, value in self.centre.items())

    def point(self, coordinates: np.ndarray) -> Point:
        point, used = {}, 0
        for name, value in self.centre.items():
            domain = self.domains[name]
            by = coordinates[used : (used := used + domain.freedom(value))]
            by = by if np.ndim(value) else by[0]
            point[name] = domain.moved(value, by * self.unit if domain is REAL else by)
        return point
