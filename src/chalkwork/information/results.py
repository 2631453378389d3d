"""What the measures return."""

from dataclasses import dataclass
from typing import Any

from chalkwork.information.notation import Unit
from chalkwork.working.result import Pictured, Valued


@dataclass(frozen=True, eq=False)
class Information(Valued, Pictured):
    """``read`` says how each input was taken, and ``method`` how the value was found."""

    unit: str
    read: tuple[str, ...]
    method: str


@dataclass(frozen=True, eq=False)
class TextEntropy(Information):
    """``by_context[c]`` is the entropy of a symbol given the c before it, and ``value`` is the last."""

    by_context: tuple[float, ...]
    perplexity: float
    n_symbols: int
    n_distinct: int


def information(bits: float, unit: Unit, sides: Any, method: str, working: Any, picture: Any) -> Information:
    """``working`` takes the unit and the value. A side that is None is a single probability."""
    read = tuple("probabilities" if side is None else getattr(side, "read", "distribution") for side in sides)
    value = float(unit.from_bits(bits))
    return Information(
        value, unit.name.render("en"), read, method, _working=lambda: working(unit, value), _picture=picture
    )
