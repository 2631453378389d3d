"""Steps that several measures share: how an input was read, and a long sum."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.information.notation import Unit
from chalkwork.information.reading import Outcomes
from chalkwork.information.sums import log2, weighted
from chalkwork.information.symbols import UNITS
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS, heaviest
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, Sum, symbol, total
from chalkwork.working.steps import Conclusion, Step

_MOST_TERMS = 5
_SPACES = {" ": _("(space)"), "\n": _("(new line)"), "\t": _("(tab)")}


def how_read(side: Any, name: str) -> Message:
    if not isinstance(side, Outcomes):
        return _("{name} is the distribution {written}.", name=name, written=side.written())
    name, count = side.name, len(side.shares)
    n = int(side.total) if float(side.total).is_integer() else side.total
    if side.read == "probabilities":
        return _("{name} was read as probabilities, which add up to 1.", name=name)
    if side.read == "counts":
        return _("{name} was read as counts, each divided by their total, {n}.", name=name, n=n)
    if side.read == "labels":
        return _(
            "{name} was read as {n} observed labels, {count} of them distinct.", name=name, n=n, count=count
        )
    if side.read == "measurements":
        return _("{name} was read as {n} measurements of a continuous quantity.", name=name, n=n)
    return _(
        "{name} was read as text: {n} {symbols}, {count} of them distinct.",
        name=name,
        n=n,
        symbols=UNITS[side.read],
        count=count,
    )


def opening(*sentences: Message, missing: int = 0) -> Step:
    """A conclusion, so that the short answer also says how the input was read."""
    gaps = _("Rows left out for a gap: {count}.", count=missing) if missing else None
    return Conclusion(sentences[0], *sentences[1:], gaps)


def exactly(share: float, side: Any = None) -> Number:
    """A share as the fraction that it stands for, if it does."""
    most = int(side.total) if isinstance(side, Outcomes) and 1000 < side.total < 10_000 else 1000
    fraction = Fraction(float(share)).limit_denominator(most)
    return Number(fraction if abs(fraction - share) <= 1e-14 * share else share)


def label(names: Any, place: int) -> Any:
    name = place if names is None else names[place]
    if isinstance(name, float | np.floating) and float(name).is_integer():
        return int(name)
    return _SPACES.get(name, name) if isinstance(name, str) else name


def shown(weights: np.ndarray, most: int = MOST_ROWS) -> np.ndarray:
    """Every place in order, or if there are too many, those with most weight."""
    return np.arange(len(weights)) if len(weights) <= most else heaviest(weights, most // 2)


def long_sum(
    terms: np.ndarray, places: Sequence[int] | np.ndarray, write: Callable[[int], Any]
) -> Expression:
    """The first few terms written out, and one number for the rest."""
    places = list(places[: len(places) if len(terms) <= _MOST_TERMS else _MOST_TERMS - 2])
    rest = np.delete(terms, places)
    return total([*map(write, places), *([rest.sum()] if rest.any() or not places else [])])


def if_abridged(equation: Equation) -> Message | None:
    """For a `long_sum`, whose other terms are all products."""
    is_abridged = isinstance(written := equation.expression, Sum) and isinstance(written.terms[-1][1], Number)
    return _("The last term stands for all the rest.") if is_abridged else None


def negated(written: Expression) -> Expression:
    """Term by term, since a page cannot break a line inside one long bracket."""
    if not isinstance(written, Sum):
        return -written
    terms = (term for _sign, term in written.terms)
    return Sum(
        tuple(("+", Number(-t.value)) if isinstance(t, Number) and t.value < 0 else ("−", t) for t in terms)
    )


def entropy_equation(name: str, side: Outcomes, unit: Unit, value: float, rule: str = "") -> Equation:
    shares, places = side.shares, shown(side.shares)

    def term(place: int) -> Expression:
        return exactly(shares[place], side) * unit.log(exactly(shares[place], side))

    if len(shares) > _MOST_TERMS and shares.min() == shares.max():
        written = Number(len(shares)) * term(0)
    else:
        written = long_sum(unit.from_bits(weighted(shares, log2(shares))), places[shares[places] > 0], term)
    return Equation(symbol(name), negated(written), value, unit.rule(rule) if rule else None, blur=1e-12)
