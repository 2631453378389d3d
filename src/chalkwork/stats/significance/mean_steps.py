"""The working of z and t tests."""

from chalkwork.language import Message, _
from chalkwork.stats.significance.means import Means
from chalkwork.stats.significance.words import claim, tail_step, whole
from chalkwork.stats.summaries.equations import moment_equations
from chalkwork.stats.words import interval_lines
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, call, resolving, symbol, total
from chalkwork.working.steps import Step, Table

_TITLES = {
    "one_sample_t": _("One-sample t test"),
    "paired_t": _("Paired t test"),
    "welch_t": _("Welch's t test"),
    "pooled_t": _("Two-sample t test, with a pooled variance"),
    "one_sample_z": _("One-sample z test"),
    "paired_z": _("Paired z test"),
    "two_sample_z": _("Two-sample z test"),
}


def working(test: Means) -> tuple[Message, list[Step]]:
    lines = 1 if test._known else None  # A known sd is not worked out.
    letter, error, size = "z" if test.df is None else "t", test.standard_error, test.estimate
    means = [resolving(mean, error) for mean in test.means]
    gap = means[0] - means[1] if len(means) == 2 else means[0]
    gap, blur = gap - test.null_value if test.null_value else gap, 1e-15 * max(map(abs, test.means))
    rows = zip(test.groups, test.sizes, means, map(Number, test.sds), strict=True)
    steps = [
        Step(
            _("Take each pair's difference, which removes what the pair shares, and summarise those.")
            if test.method.startswith("paired")
            else _("A test of means needs only each sample's size, mean and sd."),
            *(
                line
                for one in test._samples
                if one.centred is not None
                for line in moment_equations(one.name, one.n, one.mean, one.sd, one.values)[:lines]
            ),
            Table([_("sample"), symbol("n"), _("mean"), _("sd")], list(rows)),
        ),
        *_error_steps(test),
        Step(
            _("Count how many standard errors the estimate lies from the null hypothesis."),
            Equation(symbol(letter), gap / error, test.statistic, blur=blur / error),
        ),
        tail_step(test),
        Step(
            _("The interval holds every value that a two-sided test would not reject."),
            *interval_lines(size.value, size.low, size.high, test._null.critical(test.confidence), error),
        ),
        Step(
            _("Cohen's d measures the same gap in sds. By custom 0.2 is small, 0.5 medium and 0.8 large."),
            Equation(symbol("d"), gap / _scale(test), test.effect.value, blur=blur / test._scale),
        ),
    ]
    first, *others = (_("the mean of “{name}”", name=name) for name in test.groups)
    second: Message | Number = Number(test.null_value)
    if others:
        second = _("{first} plus {second}", first=others[0], second=second) if test.null_value else others[0]
    null = _("{first} equals {second}", first=first, second=second)
    claimed, raw = claim(first, second, test.alternative), all(s.centred is not None for s in test._samples)
    return _TITLES[test.method], whole(test, null, claimed, letter, steps, rows=raw)


def _scale(test: Means) -> Expression:
    if test.method == "pooled_t" or len(test.sds) == 1:
        return Number(test._scale)
    return call("√", total(Number(sd) ** 2 for sd in test.sds) / 2)


def _error_steps(test: Means) -> list[Step]:
    groups = [(n, Number(sd) ** 2) for n, sd in zip(test.sizes, test.sds, strict=True)]
    lines: list[Equation] = []
    error: Expression
    if test.method == "pooled_t":
        why = _("If both groups have one variance, pool their estimates of it, and find the standard error.")
        pooled = call("√", total((n - 1) * variance for n, variance in groups) / test.df)
        lines = [Equation(symbol("s_{p}"), pooled, test._scale)]
        error = test._scale * call("√", total(Number(1) / n for n in test.sizes))
    elif len(groups) == 2:
        why = _("The two means vary independently, so their variances add up to that of the difference.")
        error = call("√", total(variance / n for n, variance in groups))
    else:
        why = _("A mean of n values varies √n times less than one value does. That is its standard error.")
        error = test.sds[0] / call("√", test.sizes[0])
    steps = [Step(why, *lines, Equation(symbol("SE"), error, test.standard_error))]
    if test.method == "welch_t":
        why = _(
            "Unequal variances make the statistic only nearly t, with Welch and Satterthwaite's degrees of "
            "freedom."
        )
        df = Number(test.standard_error) ** 4 / total((variance / n) ** 2 / (n - 1) for n, variance in groups)
        steps.append(Step(why, Equation(symbol("df"), df, test.df)))
    elif test.df is not None:
        why = _("The sd was estimated, so the statistic follows t. Each mean uses up one degree of freedom.")
        steps.append(Step(why, Equation(symbol("df"), total(test.sizes) - len(groups), test.df)))
    return steps
