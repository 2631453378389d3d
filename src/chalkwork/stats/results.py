"""What the results of statistics share."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.language import _
from chalkwork.working.later import later
from chalkwork.working.result import Pictured


@dataclass(frozen=True)
class Effect:
    """How large a difference or a relation is, with a two-sided interval."""

    name: str  # such as "cohen_d", in no language
    value: float
    low: float
    high: float
    confidence: float

    def __float__(self) -> float:
        return float(self.value)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, eq=False)
class Counted(Pictured):
    """``n_dropped`` rows had a gap in a column that was needed."""

    n_used: int
    n_dropped: int


@dataclass(frozen=True, eq=False)
class Test(Counted):
    __test__ = False  # For pytest, which would collect it by its name.

    statistic: float
    df: Any  # a number, a pair, or None
    p_value: float


@dataclass(frozen=True, eq=False)
class Shown(Counted):
    """``_steps`` and ``_drawn`` name functions of the result, in the package of its class."""

    _steps: ClassVar[str]
    _drawn: ClassVar[str]
    _working: Any = field(default=lambda self: self._call(self._steps), init=False, repr=False)
    _picture: Any = field(
        default=lambda self, lang: self._call("pictures." + self._drawn, lang), init=False, repr=False
    )

    def _call(self, path: str, *arguments: Any) -> Any:
        return later(".".join([*type(self).__module__.split(".")[1:-1], path]), self)(*arguments)


def as_confidence(value: Any) -> float:
    if not 0 < (confidence := as_number(value, "confidence")) < 1:
        raise InputError(_("confidence must be between 0 and 1, such as 0.95, not {value}.", value=value))
    return confidence
