"""What every distribution has: checked parameters, names for them, and a working."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

import numpy as np

from chalkwork.engine.blas import serial_blas
from chalkwork.engine.parallel import parallel_map
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator, as_matrix, as_numbers, as_probabilities
from chalkwork.io.exact import as_fraction, as_fractions, typed_array
from chalkwork.language import Message, _
from chalkwork.working.expressions import Expression, Listed, Matrix, Number, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chalkwork.distributions.exponential_form import ExponentialForm
    from chalkwork.working.steps import Working

D = TypeVar("D")

MOST_DRAWN = 10**9
MOST_COUNT = 10**15  # Doubles hold every count up to about nine times this.
_CELLS_PER_BLOCK = 2**15  # Temporaries of this size stay in the cache.


@dataclass_transform(frozen_default=True, eq_default=False)
def distribution(kind: type[D]) -> type[D]:
    return dataclass(frozen=True, eq=False, repr=False)(kind)


class Distribution(ABC):
    """``mean`` and ``variance`` are numbers, or arrays of the shape of one draw."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    title: ClassVar[Message]
    story: ClassVar[Message]  # where such values come from
    letters: ClassVar[tuple[str, ...]]  # the textbook's symbol for each parameter
    mean: Any
    variance: Any
    mode: Any
    entropy: Any  # in nats

    @abstractmethod
    def log_prob(self, x: Any) -> Any:
        """The log density, or log probability, of a value or of each in an array. NaN is marginalised."""

    @abstractmethod
    def _draw(self, rng: np.random.Generator, n: int) -> Any: ...

    def prob(self, x: Any) -> Any:
        return np.exp(self.log_prob(x))

    def sample(self, n: int, rng: Any = None) -> Any:
        return self._draw(as_generator(rng), as_count(n, "n", 0, MOST_DRAWN))

    @property
    def sd(self) -> Any:
        return np.sqrt(self.variance)

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in list(self.__dataclass_fields__)[: len(self.letters)]}

    @cached_property
    def exact(self) -> dict[str, Any]:
        """The parameters as fractions: as they were typed, or for a float its shortest decimal."""
        exact = {}
        for name, value in self.parameters.items():
            cells = as_fractions(np.asarray(self._typed.get(name, value), dtype=object), name)
            exact[name] = cells / cells.sum() if name == "probabilities" else cells[()]
        return exact

    @cached_property
    def _typed(self) -> dict[str, Any]:
        """The parameters that were given as anything but floats or arrays of them."""
        return {}

    def _given(self) -> list[Any]:
        """The parameters, as fractions if any was typed."""
        return list((self.exact if self._typed else self.parameters).values())

    def _shown(self) -> list[Expression]:
        return list(map(as_term, self._given()))

    def written(self) -> Expression:
        """Such as Beta(9, 5)."""
        return Listed(type(self).__name__, tuple(map(as_argument, self._given())))

    def exponential_form(self) -> "ExponentialForm":
        """The natural parameters, sufficient statistics and log-partition function."""
        from chalkwork.distributions.exponential_form import exponential_form

        return exponential_form(self)

    def _result(self) -> Pictured:
        return Pictured(_working=later("distributions.steps.description", self), _picture=self.plot)

    def explain(self, lang: str | None = None) -> "Working":
        return self._result().explain(lang)

    def summary(self, lang: str | None = None) -> "Working":
        return self._result().summary(lang)

    def report(self, lang: str | None = None) -> "Working":
        return self._result().report(lang)

    def plot(self, lang: str | None = None) -> "Figure":
        return later("distributions.pictures.picture", self)(lang)

    def _fields(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {"distribution": type(self).__name__, **plain(self._fields())}

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._fields().items() if value != ())
        return f"{type(self).__name__}({arguments})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(repr(self))

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        vars(self)[name] = value

    def _number(self, name: str, least: float = -math.inf, most: float = math.inf) -> float:
        given = value = self.__dict__[name]
        if type(given) is float and least <= given <= most and -1e308 < given < 1e308:
            return given
        if isinstance(given, str | Fraction):
            value = self._typed[name] = as_fraction(given, name)
        quick = isinstance(value, float | int) and abs(value) < 1e308
        value = vars(self)[name] = float(value if quick else as_numbers(value, name, 0))
        if not least <= value <= most:
            allowed = f"≥ {least:g}" if most == math.inf else f"{least:g} … {most:g}"
            raise out_of_range(name, "> 0" if value <= 0 < least else allowed, given)
        return value

    def _positive(self, *names: str) -> None:
        for name in names:
            if (value := self._number(name)) <= 0:
                raise out_of_range(name, "> 0", value)

    def _count(self, name: str) -> None:
        value = self._number(name)
        self._set(name, as_count(int(value) if value.is_integer() else value, name, 0, MOST_COUNT))

    def _array(self, name: str, ndim: int, check: Callable[..., np.ndarray] = as_numbers) -> np.ndarray:
        given = typed_array(vars(self)[name], name, ndim)
        self._set(name, array := check(given, name, ndim))
        if getattr(given, "dtype", object) != np.float64:
            self._typed[name] = np.array(given, dtype=object)
        return array

    def _probabilities(self) -> np.ndarray:
        return self._array("probabilities", 1, as_probabilities)


def out_of_range(name: str, allowed: str, value: Any) -> InputError:
    return InputError(_("{name} must be {allowed}, not {value}.", name=name, allowed=allowed, value=value))


def as_term(value: Any) -> Any:
    """For an equation, where a vector is a column."""
    return Matrix(np.reshape(value, (len(value), -1))) if np.ndim(value) else Number(value)


def as_argument(value: Any) -> Expression:
    """For a line of text, where a vector is a row and a large array is left out."""
    if np.ndim(value):
        return Matrix(np.atleast_2d(value)) if np.size(value) <= 9 else symbol("[…]")
    return symbol("#", value) if isinstance(value, str) else Number(value)


def as_points(x: Any) -> np.ndarray:
    """Doubles of the same shape as ``x``, with NaN for a gap."""
    if isinstance(x, str):
        x = as_fraction(x, "x")
    try:
        points = np.asarray(x)
    except ValueError:
        raise InputError(
            _("{name} must hold finite numbers only, in rows of equal length.", name="x")
        ) from None
    if points.dtype.kind not in "fiub" and points.size:
        points = as_matrix(points.ravel(), name="x").cells.reshape(points.shape)
    return points.astype(float, copy=False)


def extremes(x: np.ndarray) -> tuple[Any, Any]:
    """The least and greatest values, both NaN if any is. Far quicker than min and max on a short array."""
    return x.item(x.argmin()), x.item(x.argmax())


def in_blocks(function: Callable[[Any], Any], rows: np.ndarray, is_cheap: bool = False) -> np.ndarray:
    """A number for each row, from ``function`` on a block of them at a time."""
    if 0 < rows.size <= _CELLS_PER_BLOCK:
        with np.errstate(all="ignore"):
            return function(rows)
    # Threads take turns at the interpreter between blocks, so a long array has larger ones.
    cells = min(max(rows.size // 8, _CELLS_PER_BLOCK), 4 * _CELLS_PER_BLOCK)
    out, size = np.empty(len(rows)), max(cells // math.prod(rows.shape[1:]), 256)

    def work(start: int) -> None:
        with np.errstate(all="ignore"):
            out[start : start + size] = function(rows[start : start + size])

    with serial_blas(when=rows.ndim > 1 and len(rows) > size):
        list((map if is_cheap else parallel_map)(work, range(0, len(rows), size)))
    return out


def refuse_size(array: np.ndarray, name: str, shape: Sequence[int]) -> None:
    if array.shape != tuple(shape):
        if len(shape) == 1:
            raise InputError(_("{name} needs {count} entries.", name=name, count=shape[0]))
        size = {"rows": shape[0], "columns": shape[1]}
        raise InputError(_("{name} must have {rows} rows and {columns} columns.", name=name, **size))
