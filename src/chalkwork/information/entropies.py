"""The information in one outcome, in one variable and in a text."""

import math
from typing import Any

from chalkwork import distributions as d
from chalkwork.errors import InputError
from chalkwork.information import neighbours
from chalkwork.information.notation import LN2, Unit
from chalkwork.information.reading import Outcomes, read_one
from chalkwork.information.results import Information, TextEntropy, information
from chalkwork.information.sums import entropy_bits
from chalkwork.information.symbols import UNITS, symbols_of
from chalkwork.io.arrays import as_choice, as_count, as_number
from chalkwork.io.exact import as_fraction
from chalkwork.io.labels import tally
from chalkwork.language import _
from chalkwork.working.later import later

MOST_CONTEXT = 20


def self_information(p: Any, base: Any = 2, *, outcome: Any = None, read: str | None = None) -> Information:
    """−log p, for a probability; or for an ``outcome`` of anything discrete that `entropy` takes."""
    unit, side = Unit.of(base), None if outcome is None else read_one(p, "p", read)
    if side is None:
        if read not in (None, "probabilities"):
            raise InputError(_("Name the outcome whose self-information is wanted."))
        share = as_number(as_fraction(p, "p"), "p", 0, 1)
    elif isinstance(side, Outcomes) and side.read != "measurements":
        names = list(range(len(side.shares)) if side.names is None else side.names)
        if outcome not in names:
            raise InputError(
                _("“{value}” is not among the outcomes of {name}.", value=outcome, name=side.name)
            )
        share = float(side.shares[names.index(outcome)])
    elif isinstance(side, d.Discrete):
        share = math.exp(nats := float(side.log_prob(as_number(outcome, "outcome"))))
    else:
        raise InputError(_("Self-information needs discrete outcomes: each has a probability of its own."))
    bits = -nats / LN2 if hasattr(side, "log_prob") else -math.log2(share) if share else math.inf
    working = later("information.entropy_steps.surprise", side, outcome, bits)
    picture = later("information.pictures.surprise", share, unit)
    return information(bits, unit, [side], "formula", working, picture)


def entropy(p: Any, base: Any = 2, *, read: str | None = None) -> Information:
    """The mean self-information of probabilities, counts, observations, text or a distribution.

    For measurements and densities it is the differential entropy. ``read`` overrules how ``p`` is taken.
    """
    unit, side = Unit.of(base), read_one(p, "p", read)
    if not isinstance(side, Outcomes):
        bits, method = float(side.entropy) / LN2, "formula"
        if math.isnan(bits):
            raise InputError(_("This family has no formula for its entropy."))
        working = later("information.entropy_steps.of_distribution", side)
    elif side.read == "measurements":
        estimate = neighbours.entropy(side)
        bits, method = estimate.nats / LN2, "neighbours"
        working = later("information.entropy_steps.of_measurements", side, estimate)
    else:
        bits, method = entropy_bits(side.shares), "sum"
        working = later("information.entropy_steps.of_outcomes", side)
    return information(bits, unit, [side], method, working, later("information.pictures.one", side))


def text_entropy(text: str, unit: str = "characters", context: int = 0, base: Any = 2) -> TextEntropy:
    """The entropy of a symbol given the ``context`` symbols before it, by the text's own frequencies."""
    measure, context = Unit.of(base), as_count(context, "context", 0, MOST_CONTEXT)
    symbols = symbols_of(text, as_choice(unit, "unit", list(UNITS)), "text")
    side, n, size = Outcomes.of(symbols), len(symbols.codes), len(symbols.levels)
    if context >= n:
        raise InputError(_("context must be less than the text's length, which is {count}.", count=n))
    # For each length of context: the entropy of the runs, of their contexts, and the share that occur once.
    orders = [(entropy_bits(side.shares), 0.0, float((symbols.counts == 1).sum() / n))]
    runs, counts = symbols.codes, symbols.counts.copy()
    for length in range(1, context + 1):
        counts[runs[-1]] -= 1  # Nothing follows the last run.
        before = entropy_bits(counts / (n - length))
        runs, counts = tally(runs[:-1] * size + symbols.codes[length:])[1:]
        orders.append((entropy_bits(counts / len(runs)), before, float((counts == 1).sum() / len(runs))))
    bits = [max(0.0, whole - before) for whole, before, _once in orders]
    values = tuple(map(measure.from_bits, bits))
    return TextEntropy(
        values[-1],
        measure.name.render("en"),
        (unit,),
        "sum",
        values,
        2 ** bits[-1],
        n,
        size,
        _working=later("information.entropy_steps.of_text", side, orders, measure, values),
        _picture=later("information.pictures.text", side, values, measure),
    )
