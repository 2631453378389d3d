"""What the results of statistics share."""

from dataclasses import dataclass
from typing import Any

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.language import _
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


def as_confidence(value: Any) -> float:
    if not 0 < (confidence := as_number(value, "confidence")) < 1:
        raise InputError(_("confidence must be between 0 and 1, such as 0.95, not {value}.", value=value))
    return confidence
