"""What was computed for an estimate. The working and the pictures read it."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.likelihood import Interval, Likelihood
from chalkwork.distributions.estimation.notation import value_of
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.language import _
from chalkwork.working.expressions import Expression

if TYPE_CHECKING:
    from chalkwork.distributions.estimation.conjugates import Pair
    from chalkwork.distributions.estimation.priors import Prior


def as_level(level: Any) -> float:
    if not 0 < (number := level if type(level) is float else as_number(level, "level")) < 1:
        raise InputError(_("level must lie between 0 and 1, such as 0.95, not {value}.", value=level))
    return number


class Fit:
    """A point on a likelihood: its maximum, or with a ``prior`` the posterior's."""

    prior: "Prior"
    pair: "Pair | None"
    mle: "Fit | None"

    def __init__(self, likelihood: Likelihood, point: Point, level: float) -> None:
        self.likelihood, self.point, self.level = likelihood, point, level

    @cached_property
    def log_likelihood(self) -> float:
        with np.errstate(all="ignore"):
            return float(self.likelihood.log_likelihood(self.point))

    @cached_property
    def errors(self) -> Point:
        with np.errstate(all="ignore"):
            return self.likelihood.errors(self.point)

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        tail, at = (1 - self.level) / 2, self.likelihood.floats(self.point)
        with np.errstate(all="ignore"):
            return {
                name: self.likelihood.interval(name, getattr(at, name), error, tail)
                for name, error in self.errors.items()
            }

    def ends(self, name: str) -> tuple[Any, Any]:
        with np.errstate(all="ignore"):
            low, high = (
                value_of(end) if isinstance(end, Expression) else end for end in self.intervals[name][:2]
            )
        return (low, high) if np.ndim(low) else (float(low), float(high))

    def entries(self) -> Iterator[tuple[str, str, tuple[int, ...]]]:
        """Each estimated number's label, its parameter, and its place there."""
        for name, value in self.point.items():
            for place in np.ndindex(np.shape(value)):
                if place == tuple(sorted(place)):  # Half of a symmetric matrix.
                    labels = ", ".join(str(self.likelihood.sample.columns[index]) for index in place)
                    label = f"{'p' if name == 'probabilities' else name}[{labels}]" if place else name
                    yield label, name, place


def entry(value: Any, place: tuple[int, ...]) -> Any:
    return value[place] if place else value
