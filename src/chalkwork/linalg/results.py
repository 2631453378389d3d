"""What users get back: exact numbers that mix with Python's and NumPy's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, dataclass_transform

import numpy as np

from chalkwork.linalg.arithmetic import MOST_COPIED, NOISE, allowing, doubles
from chalkwork.working.later import later
from chalkwork.working.result import Result


class Exact(np.ndarray):
    """An array of exact numbers. What NumPy cannot do with those, it does with their doubles."""

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **named: Any) -> Any:
        return _either_way(getattr(ufunc, method), arguments, named)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, named: Any) -> Any:
        return _either_way(function, arguments, named)

    def astype(self, *arguments: Any, **named: Any) -> Any:
        return np.asarray(self).astype(*arguments, **named)

    # NumPy takes every object to be real.
    real = property(lambda self: doubles(self).real)
    imag = property(lambda self: doubles(self).imag)


def _converted(x: Any, convert: Callable[[Any], Any]) -> Any:
    if type(x) in (list, tuple):
        return type(x)(_converted(part, convert) for part in x)
    return convert(x) if isinstance(x, Exact) else x


def _either_way(function: Any, arguments: Any, named: dict[str, Any]) -> Any:
    named = {key: _converted(x, np.asarray) for key, x in named.items()}
    try:
        result = function(*_converted(arguments, np.asarray), **named)
    except (TypeError, AttributeError, ValueError):
        return function(*_converted(arguments, doubles), **named)
    return result.view(Exact) if isinstance(result, np.ndarray) and result.dtype == object else result


def _outward(x: Any) -> Any:
    """SymPy's 1/2 is not equal to 0.5, nor its 2 to 2.0. Python's own are."""
    if isinstance(x, np.ndarray):
        if x.dtype == object:
            return np.frompyfunc(_outward, 1, 1)(x).view(Exact)
        return x.copy() if x.size <= MOST_COPIED else x
    if getattr(x, "is_Rational", False):
        return int(x.p) if x.q == 1 else Fraction(x.p, x.q)
    return x.item() if isinstance(x, np.generic) else x


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
class Found(Result):
    """Exact fields hold ints, Fractions and, for other numbers, SymPy's expressions."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    def __post_init__(self) -> None:
        held = vars(self)
        for name, x in held.items():
            held[name] = _outward(x)
        # Its checks allow for the input's precision.
        held["_working"] = partial(allowing, NOISE.get(), self._working)


class Conditional(Found):
    """With letters, it holds where all of ``nonzero`` are not 0. ``cases`` has the results where one is."""

    nonzero: list[Any] = field(default_factory=list, kw_only=True)
    cases: dict[str, Any] = field(default_factory=dict, kw_only=True)


def picture(name: str, *facts: Any) -> Callable[[str | None], Any]:
    return lambda lang: later(f"linalg.pictures.{name}", lang, *facts)()
