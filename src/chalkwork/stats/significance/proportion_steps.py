"""The working of the z test of proportions."""

from chalkwork.language import Message, _
from chalkwork.stats.results import Effect
from chalkwork.stats.significance.intervals import normal_reach
from chalkwork.stats.significance.proportions import Proportions
from chalkwork.stats.significance.words import claim, tail_step, whole
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol, total
from chalkwork.working.steps import Step


def working(test: Proportions) -> tuple[Message, list[Step]]:
    share, shares = Number(test.null_value), test._shares
    found = [
        Equation(symbol("p(#)", name), Number(k) / n, k / n)
        for name, k, n in zip(test.groups, test.successes, test.trials, strict=True)
    ]
    steps = [Step(_("The share of successes in the trials estimates the chance of one."), *found)]
    if two := len(shares) == 2:
        why = _("If the two proportions are equal, all the trials together estimate their common value.")
        steps.append(Step(why, Equation(symbol("p_{0}"), total(test.successes) / total(test.trials), share)))
    variance = share * (1 - share)
    variance = variance * total(Number(1) / n for n in test.trials) if two else variance / test.trials[0]
    first, second = shares[0].value, shares[1].value if two else test.null_value
    angles = [2 * call("arcsin", call("√", value)) for value in (first, second)]
    steps += [
        Step(
            _("Under the null hypothesis the proportion fixes the variance, and so the standard error."),
            Equation(symbol("SE"), call("√", variance), test.standard_error),
        ),
        Step(
            _("Count how many standard errors the estimate lies from the null hypothesis."),
            Equation(symbol("z"), (Number(first) - second) / test.standard_error, test.statistic),
        ),
        tail_step(test),
        Step(
            _(
                "Wilson's interval holds each proportion that this test would not reject. It reaches w each "
                "way from a centre c that is drawn towards 1/2, and so stays within 0 to 1."
            ),
            *(
                line
                for group in zip(test.groups, shares, test.trials, strict=True)
                for line in _wilson(*group)
            ),
            _("The difference's interval squares and adds the two reaches on each side (Newcombe).")
            if two
            else None,
        ),
        Step(
            _("Cohen's h uses a scale on which every proportion varies alike. 0.2 is small, and 0.8 large."),
            Equation(symbol("h"), angles[0] - angles[1], test.effect.value),
        ),
    ]
    sides: list[object] = [
        _("the proportion in “{name}”", name=name)
        if test.success is None
        else _("the proportion of “{success}” in “{name}”", success=test.success, name=name)
        for name in test.groups
    ]
    sides.append(share)
    null = _("{first} equals {second}", first=sides[0], second=sides[1])
    title = _("z test of two proportions") if two else _("z test of a proportion")
    return title, whole(test, null, claim(sides[0], sides[1], test.alternative), "z", steps, rows=False)


def _wilson(name: str, share: Effect, n: int) -> list[Equation]:
    p, z = Number(share.value), Number(normal_reach(share.confidence))
    centre, reach = n * p + z**2 / 2, z * call("√", n * p * (1 - p) + z**2 / 4)
    return [
        Equation(symbol("c(#)", name), centre / (n + z**2), (share.high + share.low) / 2),
        Equation(symbol("w(#)", name), reach / (n + z**2), (share.high - share.low) / 2, blur=1e-15),
    ]
