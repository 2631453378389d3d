"""The working of a description, and of the account of missing values."""

import math
from typing import Any

from chalkwork.language import Message, _
from chalkwork.stats.summaries.descriptions import Description, TableDescription
from chalkwork.stats.summaries.equations import moment_equations
from chalkwork.stats.summaries.gaps import Missing
from chalkwork.stats.words import cell, rows_step
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table


def _cell(value: float, spread: float = 0.0) -> Any:
    return cell(value, spread) or "–"


def _modes(one: Description) -> Any:
    if one.modes is None:
        return _("too rare to count")
    modes = first_few([resolving(mode, one.sd) if one.is_numeric else mode for mode in one.modes], 3)
    return _("{names}", names=modes) if len(modes) > 1 else modes or "–"


def _numbers(columns: list[Description]) -> list[Table]:
    moments, order = [], []
    for one in columns:
        places = one.minimum, *(one.quantiles.get(q, math.nan) for q in (0.25, 0.5, 0.75)), one.maximum
        order.append([one.name, *(_cell(value, one.sd) for value in places), _modes(one)])
        moments.append(
            [one.name, one.n_used, _cell(one.mean, one.sd), *map(_cell, (one.sd, one.skewness, one.kurtosis))]
        )
    return [
        Table([_("column"), symbol("n"), _("mean"), _("sd"), _("skewness"), _("excess kurtosis")], moments),
        Table([_("column"), _("least"), "25%", _("median"), "75%", _("greatest"), _("modes")], order),
    ] * bool(columns)


def _calculation(one: Description) -> list[Step]:
    n, blur = one.n_used, 1e-15 * abs(one.mean)
    if not one.is_numeric or not n:
        return []
    quantiles = []
    for (share, value), *ends in zip(one.quantiles.items(), *one._neighbours, strict=True):
        below, above = (resolving(end, one.sd) for end in ends)
        between = below + share * (n - 1) % 1 * (above - below) if ends[0] < ends[1] else below
        quantiles.append(Equation(symbol("Q(#)", f"{share:g}"), between, resolving(value, one.sd), blur=blur))
    steps = [
        Step(
            _(
                "The mean is the balance point. The sd divides by n − 1, since the mean came from the same "
                "values."
            ),
            *moment_equations(one.name, n, one.mean, one.sd, one._head),
        ),
        Step(
            _("The q quantile lies q·(n − 1) places past the least value, between its two neighbours."),
            *quantiles,
        ),
    ]
    if one.sd > 0:
        moments = []
        for name, power, value in (_("skewness"), 3, one.skewness), (_("excess kurtosis"), 4, one.kurtosis):
            spread = Number(Number(one.sd).evaluate(None) ** 2 * (n - 1) / n)
            scale, less = spread ** (power / 2), 3 * (power == 4)
            ratio = Number(((value + less) * scale).evaluate(None)) / scale
            rule = symbol(f"m_{{{power}}}") / symbol("m_{2}") ** (power / 2)
            moments.append(
                Equation(symbol("#", name), ratio - 3 if less else ratio, value, rule - 3 if less else rule)
            )
        why = _(
            "The deviations' mean squares, cubes and fourth powers give the shape. A long right tail makes "
            "the skewness "
            "positive, and heavy tails the excess kurtosis."
        )
        steps.append(Step(why, *moments))
    if not math.isnan(one.autocorrelation):
        why = _("The lag-1 autocorrelation is near 0 unless each row resembles, or opposes, the one before.")
        steps.append(Step(why, Definition(symbol("r_{1}"), Number(one.autocorrelation))))
    return steps


def column(one: Description) -> tuple[Message, list[Step]]:
    if one.is_numeric:
        others = [
            Definition(symbol("Q(#)", f"{share:g}"), resolving(value, one.sd))
            for share, value in one.quantiles.items()
            if share not in (0.25, 0.5, 0.75)
        ]
        answer = Conclusion(_("The centre, spread and shape:"), *_numbers([one]), *others)
    else:
        rows = [[label, count, Number(count / one.n_used)] for label, count in one.counts.items()]
        answer = Conclusion(_("The most frequent labels:"), Table([one.name, _("count"), _("share")], rows))
    return _("Description of “{name}”", name=one.name), [
        rows_step(one.n_used, one.n_dropped),
        *_calculation(one),
        answer,
    ]


def table(whole: TableDescription) -> tuple[Message, list[Section]]:
    columns = list(whole.descriptions.values())
    numeric = [one for one in columns if one.is_numeric]
    labels = [
        [one.name, one.n_used, _modes(one), max(one.counts.values(), default="–")]
        for one in columns
        if not one.is_numeric
    ]
    answer = Conclusion(
        _("All {count} rows were used: each column counts the values that it has.", count=whole.n_used),
        *_numbers(numeric),
        Table([_("column"), symbol("n"), _("modes"), _("count")], labels) if labels else None,
    )
    gaps = missing(whole.missing)[1]
    if whole.missing.n_complete < whole.n_used:
        why = _("Gaps that line up or bunch together suggest a common cause.")
        gaps.insert(1, Step(why, Picture(whole.missing.plot)))
    return _("Description of the table"), [
        Section(_("The columns"), [answer], numbered=False),
        Section(_("Missing values"), gaps),
        *(
            Section(_("Description of “{name}”", name=one.name), _calculation(one))
            for one in numeric[:12]
            if one.n_used
        ),
    ]


def missing(gaps: Missing) -> tuple[Message, list[Step]]:
    n, pairs = gaps.n_used, gaps.pairs()
    lacking = sorted((item for item in gaps.counts.items() if item[1]), key=lambda item: -item[1])
    rows = [[name, count, Number(count / n)] for name, count in lacking[:MOST_ROWS]]
    steps: list[Step] = [
        Conclusion(
            _("Of the {count} rows, {complete} have no missing value.", count=n, complete=gaps.n_complete),
            Table([_("column"), _("missing"), _("share")], rows) if rows else None,
            part_shown(len(rows), len(lacking)),
        )
    ]
    if pairs:
        first, second, both, phi = pairs[0]
        a, b = (Number(gaps.counts[name]) for name in (first, second))
        formula = (Number(n) * both - a * b) / call("√", a * (n - a) * b * (n - b))
        why = _(
            "Compare how often two columns are both missing with what chance would give. φ is 0 for chance, "
            "and 1 if they always go together."
        )
        steps.append(Step(why, Equation(symbol("φ(#, #)", first, second), formula, phi, blur=1e-12)))
    # Three standard errors, since many pairs are looked at; and one shared gap can always be chance.
    rows = [
        [f"{first} × {second}", both, Number(gaps.counts[first] * gaps.counts[second] / n), Number(phi)]
        for first, second, both, phi in pairs
        if both > 1 and (phi * math.sqrt(n) > 3 or phi > 0.999)
    ]
    if rows:
        shown = Table([_("columns"), _("both missing"), _("by chance"), symbol("φ")], rows[:10])
        steps.append(Conclusion(_("These columns go missing together:"), shown, part_shown(10, len(rows))))
    elif len(lacking) > 1:
        steps.append(Conclusion(_("No two columns go missing together much more than chance would have it.")))
    return _("Missing values"), steps
