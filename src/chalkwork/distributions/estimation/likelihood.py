"""What is asked of a family's likelihood, and the kind that is a formula in a few sums."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from fractions import Fraction
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np
from scipy.special import ndtri

from chalkwork.distributions.base import out_of_range
from chalkwork.distributions.estimation.domains import POSITIVE, REAL, UNIT, Domain, Point
from chalkwork.distributions.estimation.notation import letter_of, value_of
from chalkwork.distributions.estimation.samples import read_sample
from chalkwork.engine.parts import is_outside
from chalkwork.errors import InputError
from chalkwork.io.exact import as_fraction
from chalkwork.language import Message, _
from chalkwork.working.expressions import Expression, Number, Symbol, call, symbol
from chalkwork.working.steps import Step
from chalkwork.working.unknowns import Unknown

Terms = SimpleNamespace  # an expression for the sample's ``size``, each statistic and each parameter
_RANGES = {POSITIVE: "> 0", UNIT: "0 … 1"}


def _exact(value: Any) -> Any:
    return Fraction(value) if isinstance(value, int) else value


class NoEstimate(InputError):
    """The data suit the family, but the likelihood has no peak. A prior may still give one."""


class Statistic(NamedTuple):
    key: str
    value: Any
    term: Callable[[Expression, Terms], Expression]  # what each value adds to it
    averaged: bool = False


class Interval(NamedTuple):
    """Each end is a number, an array, or an expression that shows where it comes from."""

    low: Any
    high: Any
    why: Message


class Likelihood(ABC):
    """Of the parameters that are not ``known``, on one sample. A point gives a value for each of them."""

    family: ClassVar[Any]
    domains: ClassVar[dict[str, Domain]]
    settings: ClassVar[tuple[str, ...]] = ()  # known values that are never estimated
    rereads: ClassVar[bool] = False  # whether it needs the values again after `prepare`
    sample: Any

    def __init__(self, x: Any, weights: Any, known: Mapping[str, Any]) -> None:
        self.sample = self.read(x, weights)
        self.known = {name: self._known(name, value) for name, value in known.items()} if known else {}
        if known and not self.free:
            raise InputError(_("Every parameter is given, so there is nothing to estimate: leave one out."))
        self.prepare()

    def read(self, x: Any, weights: Any) -> Any:
        if type(x) is not np.ndarray and is_outside(x):
            from chalkwork.distributions.estimation.outside import sample_in_parts

            return sample_in_parts(x, weights)
        return read_sample(x, weights, self.rereads)

    def _known(self, name: str, value: Any) -> Any:
        if name in self.settings:
            return value
        if name not in self.domains:
            raise InputError(
                _(
                    "{family} has no parameter “{name}”: choose from {choices}.",
                    family=self.family.__name__,
                    name=name,
                    choices=[*self.settings, *self.domains],
                )
            )
        return self.checked(name, value)

    def checked(self, name: str, value: Any) -> Any:
        number = as_fraction(value, name)
        if not self.domains[name].surrounds(number):
            raise out_of_range(name, _RANGES[self.domains[name]], value)
        return number if self.sample.exact else float(number)

    @property
    def free(self) -> list[str]:
        return [name for name in self.domains if name not in self.known]

    def letter(self, name: str, mark: str = "") -> Symbol:
        return letter_of(self.family, name, mark)

    def distribution(self, point: Point) -> Any:
        return self.family(**point, **self.known)

    def floats(self, point: Point) -> Any:
        """Every parameter, known or not, as an attribute that NumPy computes with."""
        every = {**self.known, **point}
        return SimpleNamespace(**{name: np.asarray(every[name], float)[()] for name in self.domains})

    def unit(self) -> Any:
        """About how far the values are from each other."""
        return math.sqrt(self.sample.scatter(self.sample.mean()) / self.sample.n) or 1.0

    def rough(self) -> Point:
        """Somewhere to start a search, even if there is no estimate."""
        guesses = {REAL: float(self.sample.mean()), POSITIVE: 1.0, UNIT: 0.5}
        return {name: guesses[self.domains[name]] for name in self.free}

    def profile(self, name: str, value: float) -> float:
        """The greatest log-likelihood at which ``name`` has this value."""
        held = copy.copy(self)
        held.known = self.known | {name: value}
        return held.log_likelihood(held.solve())

    def on_edge(self, point: Point) -> bool:
        return not all(self.domains[name].surrounds(value) for name, value in point.items())

    def no_estimate(self, why: Message) -> NoReturn:
        raise NoEstimate(
            _(
                "{family} has no maximum-likelihood estimate here: {why}.",
                family=self.family.__name__,
                why=why,
            )
        )

    def no_spread(self) -> NoReturn:
        self.no_estimate(
            _(
                "the values do not vary enough, and an ever narrower peak fits them ever better. Give more "
                "values, a known parameter or a prior"
            )
        )

    @abstractmethod
    def prepare(self) -> None:
        """Refuse values that the family cannot produce, and take the sums."""

    @abstractmethod
    def solve(self) -> Point:
        """The maximum, or `NoEstimate`."""

    @abstractmethod
    def log_likelihood(self, point: Point) -> Any: ...

    def information(self, point: Point) -> np.ndarray:
        """Minus the second derivatives in the free parameters, at the maximum."""
        raise NotImplementedError

    def errors(self, point: Point) -> Point:
        if self.on_edge(point):
            return dict.fromkeys(point, math.nan)
        information = self.information(point)
        scales = information.diagonal() ** -0.5  # Parameters in very different units would spoil the inverse.
        variances = np.linalg.inv(information * scales * scales[:, None]).diagonal()
        return dict(zip(self.free, (np.sqrt(variances) * scales).tolist(), strict=True))

    @staticmethod
    def normal_reach(tail: float) -> tuple[float, Message]:
        z = -float(ndtri(tail))
        return z, _(
            "For a large sample an estimate is nearly normal, so go {z} standard errors each way. For a "
            "parameter with a limited range, do so on a logarithmic scale.",
            z=z,
        )

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        """Leaves ``tail`` outside at each end. This one holds for large samples."""
        (z, why), domain = self.normal_reach(tail), self.domains[name]
        if np.ndim(value) or domain is UNIT:
            reach = z * error / domain.stretch(value)
            return Interval(domain.moved(value, -reach), domain.moved(value, reach), why)
        if domain is REAL:
            return Interval(Number(value) - Number(z) * error, Number(value) + Number(z) * error, why)
        factor = call("exp", Number(z) * error / value)
        return Interval(Number(value) / factor, Number(value) * factor, why)

    def remarks(self, point: Point) -> list[Step]:
        """What else the working should say of the estimate."""
        return []


class Formulaic(Likelihood):
    """Each method that takes ``s`` builds its formula from those terms, be they symbols or numbers."""

    size_letter: ClassVar[str] = "n"

    @abstractmethod
    def statistics(self) -> list[Statistic]: ...

    @abstractmethod
    def formula(self, s: Terms) -> Expression:
        """The log-likelihood."""

    @abstractmethod
    def slopes(self, s: Terms) -> dict[str, Expression]: ...

    def solutions(self, s: Terms) -> dict[str, Expression]:
        """For the parameters whose equation can be solved by hand."""
        return {}

    @abstractmethod
    def curvatures(self, s: Terms) -> list[list[Expression]]:
        """Minus the second derivatives in all the parameters, at the maximum."""

    def symbols(self) -> Terms:
        sums = {statistic.key: symbol(statistic.key) for statistic in self.statistics()}
        letters = {name: self.letter(name) for name in (*self.settings, *self.domains)}
        return Terms(size=symbol(self.size_letter), **sums, **letters)

    def numbers(self, point: Point, unknown: bool = False, convert: Callable[[Any], Any] = _exact) -> Terms:
        given = {"size": self.sample.n, **{s.key: s.value for s in self.statistics()}, **self.known, **point}
        terms: dict[str, Expression] = {name: Number(convert(value)) for name, value in given.items()}
        if unknown:
            terms |= {name: Unknown(self.letter(name), value) for name, value in point.items()}
        return Terms(**terms)

    def _computing(self, point: Point) -> Terms:
        return self.numbers(point, convert=lambda value: np.asarray(value, float))

    def log_likelihood(self, point: Point) -> Any:
        return value_of(self.formula(self._computing(point)))

    def free_curvatures(self, s: Terms) -> list[list[Expression]]:
        places, entries = [list(self.domains).index(name) for name in self.free], self.curvatures(s)
        return [[entries[i][j] for j in places] for i in places]

    def information(self, point: Point) -> np.ndarray:
        rows = self.free_curvatures(self._computing(point))
        return np.array([[value_of(entry) for entry in row] for row in rows], float)
