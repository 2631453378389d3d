"""Numbers as the cells of a table, and how much of a table to show."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.working.expressions import Number

MOST_ROWS = 30
MOST_COLUMNS = 6


def share(probability: Any) -> Number:
    """A probability for a table, where a computed 1e-80 is better read as 0."""
    return Number(probability if probability > 1e-5 or isinstance(probability, Fraction) else 0.0)


def nats(value: float) -> Number:
    """A log-likelihood, to three decimals."""
    return Number(value, min(len(f"{abs(value):.0f}") + 3, 15))


def heaviest(weights: np.ndarray, most: int) -> np.ndarray:
    """The places of the greatest weights, greatest first. Of equal ones, the earlier come first."""
    least = np.partition(weights, -most)[-most] if len(weights) > most else -np.inf
    places = np.append(np.flatnonzero(weights > least), np.flatnonzero(weights == least)[:most])
    return places[np.argsort(-weights[places], kind="stable")[:most]]


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def leading(scores: Any, most: int) -> list[int]:
    """The places of the ``most`` highest scores, in their own order. Of equals, the first are taken."""
    return sorted(heaviest(np.fmax(np.asarray(scores, dtype=float), -np.inf), most).tolist())


def part_shown(shown: int, whole: int) -> Message | None:
    return (
        _("The table shows {shown} of its {whole} rows.", shown=shown, whole=whole) if shown < whole else None
    )


def first_few(items: Sequence[Any], most: int = 12) -> list[Any]:
    more = len(items) - most
    return [*items[:most], _("and {count} more", count=more)] if more > 0 else list(items)
