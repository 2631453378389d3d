"""The working of the tests of normality and of equal variances."""

from decimal import Decimal

from chalkwork.language import Message, _
from chalkwork.stats.significance.checks import Normality, Spreads
from chalkwork.stats.significance.words import tail_step, whole
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.steps import Step, Table


def normality(test: Normality) -> tuple[Message, list[Step]]:
    n, name = test.n_used, test._sample.name
    if test.method == "jarque_bera":
        title, letter = _("Jarque–Bera test of normality"), "JB"
        squares = Number(test.skewness) ** 2 + Number(test.kurtosis) ** 2 / 4
        why = _(
            "A normal curve has skewness 0 and excess kurtosis 0. Add up how far the data's are from that."
        )
        steps = [Step(why, Equation(symbol("JB"), Number(n) / 6 * squares, test.statistic)), tail_step(test)]
    else:
        title, letter, steps = _("Shapiro–Wilk test of normality"), "W", _shapiro(test)
    null, claimed = _("“{name}” is normal", name=name), _("“{name}” is not normal", name=name)
    return title, whole(test, null, claimed, letter, steps)


def _shapiro(test: Normality) -> list[Step]:
    n, w, (weighted, *score) = test.n_used, test.statistic, test._score
    ratio = Number(weighted) ** 2 / (Number(n - 1) * Number(test._sample.sd) ** 2)
    rule = symbol("(∑ a_{i}x_{(i)})") ** 2 / ((symbol("n") - 1) * symbol("s") ** 2)
    first = Step(
        _(
            "Sort the values and weight each by where a normal value of its rank would fall. W is near 1 "
            "when the two line up."
        ),
        Equation(symbol("W"), ratio, w, rule),
    )
    if n == 3:
        why = _("For three values, the chance of a W this small is known exactly.")
        return [first, Step(why, Definition(symbol("p"), Number(test.p_value)))]
    transformed, mean, sd = score
    log = call("ln", 1 - Number(w))
    shown = log if n > 11 else -call("ln", 0.459 * Number(n) - 2.273 - log)
    z = (transformed - mean) / sd
    why = _("Royston's transformation makes W nearly normal, with a mean and sd that depend only on n.")
    line = Equation(symbol("z"), (shown - mean) / sd, z, blur=1e-9) if w < 1 else None
    return [first, Step(why, line), tail_step(test, z)]


def equal_variances(test: Spreads) -> tuple[Message, list[Step]]:
    between, within = (Number(Decimal(root) ** 2) for root in test._roots)
    rows = [
        [sample.name, sample.n, Number(sample.sd), Number(spread)]
        for sample, spread in zip(test._samples[:MOST_ROWS], test.spreads, strict=False)
    ]
    steps = [
        Step(
            _(
                "Replace each value by its distance from its group's median. A wider group has larger "
                "distances."
            ),
            Table([_("group"), symbol("n"), symbol("s"), _("mean distance")], rows),
            part_shown(len(rows), len(test.spreads)),
        ),
        Step(
            _(
                "With equal spreads, the distances would vary no more between groups than within: F is near "
                "1."
            ),
            Equation(symbol("F"), (between / test.df[0]) / (within / test.df[1]), test.statistic),
        ),
        tail_step(test),
    ]
    null, claimed = _("the groups are equally spread"), _("the groups differ in spread")
    return _("Brown–Forsythe test of equal variances"), whole(test, null, claimed, "F", steps)
