"""A Python function, a typed formula or a distribution, as a function of many points (point, variable)."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions import Discrete, Distribution, Univariate
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError
from chalkwork.io.arrays import default_names
from chalkwork.io.functions import check_takes
from chalkwork.language import Message, _
from chalkwork.sampling.bounds import as_bounds
from chalkwork.working.cells import first_few

MOST_VALUES = 10**8
# As in beta(2, 2).
_NAMED = re.compile(
    r"[^\W\d][\w -]*[(（](\{[^{}]*\}|([^\W\d]\w*\s*=|[-−+\d.,，;:/%\s\[\]{}eE])*(\^2|²)?)[)）]"
)


class Variables(NamedTuple):
    """What a call's other arguments say of them."""

    names: Sequence[str] | None = None
    size: int | None = None
    scalar: bool = False  # whether a Python function takes a number, not an array


class Function(NamedTuple):
    values: Callable[[np.ndarray], np.ndarray]
    names: list[str]
    formula: Any = None  # in SymPy, if it was typed


def place(names: Sequence[str], point: Any) -> list[Any]:
    """A point, for a message."""
    return first_few([f"{name} = {value:.7g}" for name, value in zip(names, point, strict=True)], 6)


def as_law(value: Any, name: str) -> Any:
    """The distribution that ``value`` is or names, if there is one."""
    if isinstance(value, str) and len(value) < 2000 and _NAMED.fullmatch(value.strip()):
        return as_distribution(value, name)
    return value if isinstance(value, Distribution) else None


def variables_of(law: Any, name: str) -> Variables:
    point = np.asarray(law.sample(1, 0)[0])
    if point.ndim > 1 or point.dtype.kind not in "fiu":
        raise InputError(_("{name} must be a distribution of numbers or of vectors.", name=name))
    return Variables(None, point.size, point.ndim == 0)


def log_prob(law: Any) -> Callable[[np.ndarray], np.ndarray]:
    return (lambda x: law.log_prob(x[:, 0])) if isinstance(law, Univariate) else law.log_prob


def returned(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """What a user's function gave, as a new array."""
    try:
        array = np.array(values)
        if array.dtype.kind in "fiub" or None not in array.flat:
            return array.astype(float, casting="unsafe" if array.dtype == object else "same_kind").reshape(
                shape
            )
    except (TypeError, ValueError):
        pass
    raise InputError(
        _(
            "{name} must return real numbers, {count} for each point. With vectorized=True it is given a row "
            "for each point.",
            name=name,
            count=int(np.prod(shape[1:])),
        )
    )


def as_function(value: Any, name: str, variables: Variables, vectorized: bool) -> Function:
    if isinstance(value, str) or hasattr(value, "free_symbols"):
        from chalkwork.sampling import typed

        return Function(*typed.read(value, name, variables.names, variables.size))
    if not callable(value):
        raise InputError(_("{name} must be a Python function or a formula, such as x^2 + 1.", name=name))
    check_takes(value, name, "x")

    def at(point: Any) -> Any:
        try:
            return value(point)
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not re.match("math domain|expected a", str(error)):
                raise
            return np.nan  # The math module raises where NumPy gives NaN or infinity.

    def values(x: np.ndarray) -> np.ndarray:
        points = (x[:, 0] if variables.scalar else x).copy()  # The function may write to it.
        if vectorized:
            return returned(value(points), x.shape[:1], name)
        found = list(map(at, points))
        try:
            return returned(found, x.shape[:1], name)
        except InputError:  # One branch may give -inf, and another an array of one number.
            return np.concatenate([returned(one, (1,), name) for one in found])

    return Function(values, list(variables.names or default_names(variables.size or 1)))


class Target:
    """A log-density, up to a constant. It is -inf out of bounds and, with a note, where it has no value."""

    def __init__(
        self, value: Any, name: str, variables: Variables, log: bool, bounds: Any, vectorized: bool
    ) -> None:
        self.formula: Any = None
        self.law, self.log, self.undefined = as_law(value, name), log, None
        if self.law:
            size = variables_of(self.law, name).size or 1
            self.names = list(variables.names or ()) if variables.size == size else []
            self.names, self._logs = self.names or default_names(size), log_prob(self.law)
        else:
            values, self.names, self.formula = as_function(value, name, variables, vectorized)
            self._logs = values if log else lambda x: np.log(values(x))
        if self.formula is not None:
            from chalkwork.sampling import typed

            self._logs = self._logs if log else typed.logarithm(self.formula, self.names)
            if isinstance(bounds, Mapping):
                bounds = {typed.canonical(key): pair for key, pair in bounds.items()}
        self.low, self.high = as_bounds(bounds, self.names)
        self.bounded, self.discrete = bounds is not None, isinstance(self.law, Discrete)
        if isinstance(self.law, Univariate):
            least, most = self.law.support
            self.low, self.high = self.low.clip(least), self.high.clip(None, most)

    def raw(self, x: np.ndarray) -> np.ndarray:
        if not self.bounded or (inside := ((x >= self.low) & (x <= self.high)).all(axis=1)).all():
            return self._logs(x)
        logs = np.full(len(x), -np.inf)
        if inside.any():
            logs[inside] = self._logs(x[inside])
        return logs

    def __call__(self, x: np.ndarray) -> np.ndarray:
        logs = self.raw(x)
        if not logs.max() < np.inf:
            self.note(x[~(logs < np.inf)])
            logs = np.where(logs < np.inf, logs, -np.inf)
        return logs

    def note(self, undefined: np.ndarray) -> None:
        inner = undefined[((undefined > self.low) & (undefined < self.high)).all(axis=1)]
        if self.undefined is None and len(inner):
            self.undefined = inner[0]

    def notes(self) -> list[Message]:
        if self.undefined is None:
            return []
        return [
            _(
                "The density is negative or has no finite value at {point}. Such points were taken to be "
                "outside its support: if they are, give bounds, and if not, mend the density.",
                point=place(self.names, self.undefined),
            )
        ]


def refuse_mismatch(target: Target, proposal: Any) -> None:
    other_kind = target.law and target.discrete != isinstance(proposal, Discrete)
    if other_kind or variables_of(proposal, "proposal").size != len(target.names):
        raise InputError(
            _(
                "The proposal must have as many variables as the target, and be discrete only if the target "
                "is."
            )
        )
