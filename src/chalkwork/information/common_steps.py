"""Steps that several measures share: how an input was read, a long sum, a neighbour estimate."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.information.neighbours import Estimate, K
from chalkwork.information.notation import Unit, digamma, ln
from chalkwork.information.reading import Outcomes
from chalkwork.information.symbols import UNITS
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, symbol, total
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
    return (
        np.arange(len(weights)) if len(weights) <= most else np.argsort(-weights, kind="stable")[: most // 2]
    )


def long_sum(
    terms: np.ndarray, places: Sequence[int] | np.ndarray, write: Callable[[int], Any]
) -> Expression:
    """The first few terms written out, and one number for the rest."""
    places = list(places[: len(places) if len(terms) <= _MOST_TERMS else _MOST_TERMS - 2])
    rest = np.delete(terms, places)
    return total([*map(write, places), *([rest.sum()] if rest.any() or not places else [])])


def weighted(shares: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Each share times its logarithm, where a share of 0 gives 0."""
    return np.multiply(shares, logs, out=np.zeros(len(shares)), where=shares > 0)


def log2(shares: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log2(shares)


def entropy_equation(name: str, side: Outcomes, unit: Unit, value: float, rule: str = "") -> Equation:
    shares, places = side.shares, shown(side.shares)

    def term(place: int) -> Expression:
        return exactly(shares[place], side) * unit.log(exactly(shares[place], side))

    if len(shares) > _MOST_TERMS and shares.min() == shares.max():
        written = Number(len(shares)) * term(0)
    else:
        written = long_sum(unit.from_bits(weighted(shares, log2(shares))), places[shares[places] > 0], term)
    return Equation(symbol(name), -written, value, unit.rule(rule) if rule else None, blur=1e-12)


def estimate_step(estimate: Estimate, name: str, unit: Unit) -> Step:
    n, k, means = Number(estimate.sizes[0]), Number(K), [*map(Number, estimate.means)]
    if estimate.method == "entropy":
        why = _(
            "Where the density is high, neighbours are close. Take each point's distance r to its third "
            "nearest neighbour (k = 3), and average ln 2r."
        )
        rule, written = "ψ(n) − ψ(k) + mean(ln 2r)", digamma(n) - digamma(k) + means[0]
    elif estimate.method == "pairs":
        why = _(
            "Replace the values by their ranks, which have no units. Round each point draw the square that "
            "reaches its third nearest neighbour (k = 3), and count the points a and b in the two strips "
            "that cross there. With dependence, the square fills while the strips are still narrow."
        )
        rule, written = "ψ(n) + ψ(k) − mean(ψ(a) + ψ(b))", digamma(n) + digamma(k) - means[0]
    elif estimate.method == "labels":
        why = _(
            "Replace the measurements by their ranks, which have no units. From each point go to its k-th "
            "nearest neighbour among the c with its label (k = 3, or less for a rare label), and count the "
            "points m of any label that are nearer. Where labels keep apart, m is small."
        )
        rule = "ψ(n) + mean(ψ(k)) − mean(ψ(c)) − mean(ψ(m))"
        written = digamma(n) + means[0] - means[1] - means[2]
    else:
        why = _(
            "Pool the n values of p with the m of q. From each of p's, count the points a up to its third "
            "nearest neighbour in q, and b up to its third nearest in p. Where q is the thinner, a is larger."
        )
        rule = "mean(ψ(a)) − mean(ψ(b)) + ln(m / (n − 1))"
        written = means[0] - means[1] + ln(Number(estimate.sizes[1]) / (n - 1))
    value = estimate.nats / np.log(unit.base)
    return Step(
        why,
        _("Equal values were taken to be rounded, and spread apart by fixed noise.")
        if estimate.tied
        else None,
        _("The digamma function ψ is the logarithm, corrected for small counts."),
        Equation(
            symbol(name), unit.from_nats(written), value, unit.from_nats(symbol(f"[{rule}]")), blur=1e-9
        ),
    )


def clipped(raw: float, value: float) -> Message | None:
    if abs(raw - value) < 1e-9:
        return None
    return _(
        "Sampling error took the estimate past what is possible, so it is brought back to {value}.",
        value=value,
    )
