"""What a function returns: named fields, and the working behind them on request."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.language import Message, _
from chalkwork.working.later import later
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Result:
    """``_working`` builds the title and steps, so a caller who never asks for them pays nothing."""

    _working: Callable[[], tuple[Message, Sequence[Step | Section]]] = field(repr=False, kw_only=True)

    def explain(self, lang: str | None = None) -> Working:
        return Working(*self._working(), lang=lang)

    def summary(self, lang: str | None = None) -> Working:
        """The answer in a few lines: the working's conclusions, or else its last step."""
        title, working = self._working()
        return Working(title, _conclusions(working), lang, numbered=False)

    def report(self, lang: str | None = None) -> Working:
        """A whole page: the answer, any picture, and then the working."""
        title, working = self._working()
        answer = [Step(step.text, *step.content) for step in _conclusions(working)]
        if isinstance(self, Pictured):
            answer[-1].content.append(Picture(self.plot))
        if not isinstance(working[0], Section):
            working = [
                Section(_("The working"), [step for step in working if isinstance(step, Step)]),
                *(part for part in working if isinstance(part, Section)),
            ]
        return Working(title, [Section(_("The answer"), answer, numbered=False), *working], lang)

    def to_dict(self) -> dict[str, Any]:
        return {item.name: plain(getattr(self, item.name)) for item in fields(self) if item.repr}

    def __reduce_ex__(self, _protocol: Any) -> Any:
        return later("working.pickling.reduced")(self)

    def __copy__(self) -> Self:
        """Copies share the closures, which may hold the user's data or functions."""
        vars(twin := object.__new__(type(self))).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.__copy__()
        vars(twin).update(deepcopy(vars(self), memo))
        return twin


@dataclass(frozen=True, eq=False)
class Pictured(Result):
    """``_picture`` takes the language."""

    _picture: "Callable[[str | None], Figure]" = field(repr=False, kw_only=True)

    def plot(self, lang: str | None = None) -> "Figure":
        return self._picture(lang)


@dataclass(frozen=True, eq=False)
class Valued(Result):
    """A result that is one number. To have a picture too, inherit from `Pictured` as well."""

    value: Any

    def __float__(self) -> float:
        return float(self.value)


def _conclusions(working: Sequence[Step | Section]) -> list[Step]:
    steps = [step for part in working for step in (part.steps if isinstance(part, Section) else [part])]
    return [step for step in steps if isinstance(step, Conclusion)] or steps[-1:]


def plain(value: Any) -> Any:
    """``value`` ready for strict JSON, which has no fractions, and only null for NaN and infinity."""
    if type(value) in (str, int) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, np.ndarray | np.generic):
        ready = value.dtype.kind in "iubU" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if ready else plain(value.tolist())
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float | Fraction):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, complex):
        return {"real": plain(value.real), "imaginary": plain(value.imag)}
    if hasattr(value, "free_symbols"):
        return _plain_formula(value)
    return plain(value.to_dict()) if hasattr(value, "to_dict") else value


def _plain_formula(formula: Any) -> Any:
    """SymPy's numbers as numbers, and the rest as text."""
    if hasattr(formula, "tolist"):
        return plain(formula.tolist())
    if not (getattr(formula, "is_number", False) and formula.is_finite):
        return str(formula)
    number = complex(formula)
    return int(formula) if formula.is_Integer else plain(number if number.imag else number.real)
