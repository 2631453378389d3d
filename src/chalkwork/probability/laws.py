"""One numeric variable, whether from a distribution, a space or a column: moments, tails and draws."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.exact import as_fraction
from chalkwork.language import _
from chalkwork.probability.averages import Sums
from chalkwork.probability.decimals import snapped
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.sources import as_outcomes, distribution_in
from chalkwork.probability.variables import Variable, as_numeric

Span = tuple[Any, Any]  # closed, with None for no end
_MOST_COPIES = 10**7


class NamedLaw:
    floats = False

    def __init__(self, distribution: Any) -> None:
        moments = distribution.moments()
        self.mean, self.variance, self.least = moments.mean, moments.variance, distribution.support[0]
        self.source, self.label = distribution, distribution.written()
        self.centre = self.mean

    def chance(self, span: Span) -> Any:
        return self.source.probability(*span).value

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.source.sample(count, rng)


class ListedLaw:
    def __init__(self, space: Outcomes, variable: Any) -> None:
        found = as_numeric(space, variable, "variable", "X")
        is_own = len(space.columns) == 1 and found.values is space.only
        self.source = self.space = space if is_own else space.merged({found.label: found.values})
        sums, values = Sums(replace(self.space, counted=False)), Variable(found.label, self.space.only)
        self.mean = sums.mean((values, 0)).value
        self.variance = sums.mean(*[(values, self.mean)] * 2).value
        self.least = values.values[self.space.weights > 0].min()
        self.label, self.floats = found.label, space.floats

    @property
    def centre(self) -> Any:
        """The mean without the rounding of its sum, which would decide the values on a tail's edge."""
        if not isinstance(self.mean, float):
            return self.mean
        return as_fraction(float(snapped(self.mean, 100 * math.sqrt(self.variance))), "mean")

    def chance(self, span: Span) -> Any:
        values = self.space.only
        low, high = (float(end) if values.dtype.kind == "f" and end is not None else end for end in span)
        if values.dtype.kind == "i":  # NumPy would compare each with a fraction in Python.
            low, high = low and math.ceil(low), high and math.floor(high)
        return self.space.chance((low is None or values >= low) & (high is None or values <= high))

    @cached_property
    def _urn(self) -> tuple[np.ndarray, np.ndarray | None]:
        values = self.space.only.astype(float)
        if self.space.is_exact and self.space.total <= _MOST_COPIES:
            return np.repeat(values, self.space.weights.astype(np.intp)), None
        return values, self.space.shares

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        values, shares = self._urn
        return rng.choice(values, count, p=shares)


Law = NamedLaw | ListedLaw


def as_law(source: Any, variable: Any = None) -> Law:
    distribution = distribution_in(source)
    if variable is None and hasattr(distribution, "moments") and not hasattr(distribution, "symbols"):
        return NamedLaw(distribution)
    return ListedLaw(as_outcomes(source, variable), variable)


def finite(moment: Any, name: Any) -> Any:
    if not isinstance(moment, Fraction) and not math.isfinite(moment):
        raise InputError(_("This distribution has no finite {moment}, which the theorem needs.", moment=name))
    return moment
