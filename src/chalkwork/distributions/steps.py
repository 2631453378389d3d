"""The working that describes a distribution."""

import math
from typing import Any

import numpy as np

from chalkwork.distributions import textbook
from chalkwork.distributions.base import Distribution
from chalkwork.distributions.categorical import Categorical
from chalkwork.distributions.several_steps import at_a_point
from chalkwork.distributions.univariate import Univariate
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Listed, Number, abridged, from_log, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_SHARES = (0.025, 0.25, 0.5, 0.75, 0.975)


def title(distribution: Distribution) -> Message:
    if not isinstance(distribution, Univariate) or isinstance(
        distribution, Categorical
    ):  # Arrays do not fit.
        return _("The {name} distribution", name=distribution.title)
    return _("The {name} distribution, {written}", name=distribution.title, written=distribution.written())


def tolerance(distribution: Distribution) -> float:
    """ln Γ of a large parameter has lost digits, and the textbook's formulas use it."""
    return 1e-6 + 1e-13 * max(
        (float(np.abs(value).max()) for value in distribution.parameters.values()), default=0
    )


def definition(distribution: Distribution) -> Step:
    shown = zip(distribution.letters, distribution._shown(), distribution.parameters.values(), strict=True)
    values = [
        Definition(symbol(letter), value)
        for letter, value, raw in shown
        if np.ndim(raw) == 0 or len(raw) <= MOST_COLUMNS
    ]
    if isinstance(distribution, Categorical):
        rows = [
            [label, Number(p)]
            for label, p in zip(
                distribution.symbols[:MOST_ROWS], distribution.exact["probabilities"], strict=False
            )
        ]
        return Step(
            distribution.story,
            Table([_("value"), _("probability")], rows),
            part_shown(len(rows), len(distribution.symbols)),
        )
    rule = textbook.rule(distribution)
    name = symbol("P(X = x)" if getattr(distribution, "discrete", False) else "f(x)")
    return Step(distribution.story, Definition(name, rule) if rule else None, *values)


def moments_step(distribution: Univariate) -> Step:
    names, values = (symbol("E[X]"), symbol("Var[X]")), distribution._exact_moments()
    if isinstance(distribution, Categorical):
        pairs = list(zip(distribution.exact["probabilities"], distribution.values.tolist(), strict=True))
        sums = (
            abridged([Number(p) * x for p, x in pairs], 8),
            abridged([Number(p) * (Number(x) - values[0]) ** 2 for p, x in pairs], 8),
        )
        return Conclusion(
            _(
                "The mean weighs each value by its probability, and the variance each squared distance from "
                "the mean."
            ),
            _("A symbol that is text counts as its place, from 0.")
            if distribution._labels.dtype == object
            else None,
            _("The last term stands for all the rest.") if len(pairs) > 8 else None,
            *map(Equation, names, sums, values),
        )
    content: list[Any] = []
    for name, formula, value in zip(
        names, (distribution.mean_formula, distribution.variance_formula), values, strict=True
    ):
        if not (math.isfinite(value) if isinstance(value, float) else True):
            content.append(_("The tails are too heavy for {moment} to be finite.", moment=name))
            continue
        rule = formula(textbook.WRITTEN, *map(symbol, distribution.letters))
        content.append(Equation(name, formula(textbook.WRITTEN, *distribution._shown()), value, rule))
    return Conclusion(
        _(
            "The mean is the average of x under this distribution, and the variance that of the squared "
            "distance from the mean. In this family both have a formula."
        ),
        *content,
    )


def _one_number(distribution: Univariate) -> list[Step]:
    if isinstance(distribution, Categorical):
        return [moments_step(distribution)]
    points = distribution.quantile(_SHARES).tolist()
    spread = points[3] - points[1]
    x = typical_value(distribution)
    name = symbol("P(X = #)", x) if distribution.discrete else Listed("f", (Number(x),))
    formula = textbook.density(type(distribution), x, *distribution._shown())
    at_point = Equation(name, formula, from_log(distribution.log_prob(x)), tolerance=tolerance(distribution))
    return [
        Step(
            _("Put a value into the formula to get its probability.")
            if distribution.discrete
            else _(
                "Put a value into the formula to get the density there. A probability is an area under the "
                "density."
            ),
            at_point,
        ),
        moments_step(distribution),
        Conclusion(
            _("The quantiles: X is at most x with probability q."),
            Table(["q", *_SHARES], [["x", *(resolving(point, spread) for point in points)]]),
        ),
    ]


def typical_value(distribution: Any) -> Any:
    """A round number near the middle, at which the density is finite."""
    low, x, high = distribution.quantile([0.25, 0.6, 0.75]).tolist()
    if distribution.discrete:
        return x
    rounded = (round(x, digits) for digits in range(-300, 320))
    least, most = distribution.support
    return next((y for y in rounded if low <= y <= high and least < y < most), min(1.0, most / 2))


def _several(distribution: Any) -> list[Step]:
    names = distribution._names()
    parts = map(distribution.marginal_of, range(min(len(names), MOST_ROWS)))
    rows = [[name, part.written(), part.mean, part.sd] for name, part in zip(names, parts, strict=False)]
    return [
        *at_a_point(distribution, tolerance(distribution)),
        Conclusion(
            _("Each value on its own has this distribution."),
            Table(["", _("marginal"), _("mean"), _("sd")], rows),
            part_shown(len(rows), len(names)),
        ),
    ]


def description(distribution: Distribution) -> tuple[Message, list[Step]]:
    from chalkwork.distributions.exponential_form import form_steps

    rest = _one_number(distribution) if isinstance(distribution, Univariate) else _several(distribution)
    return title(distribution), [definition(distribution), *rest, *form_steps(distribution)]
