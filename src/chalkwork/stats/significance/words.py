"""The steps that open and close the working of every test."""

from collections.abc import Sequence
from typing import Any

from chalkwork.language import Message, _
from chalkwork.stats.significance.base import Assumption, Significance
from chalkwork.stats.significance.exact import DRAWS
from chalkwork.stats.words import effect_words, rows_step, verdict
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.steps import Conclusion, Step

_EFFECTS = {
    "mean": _("The mean"),
    "mean_difference": _("The difference in means"),
    "cohen_d": _("Cohen's d"),
    "proportion": _("The proportion"),
    "proportion_difference": _("The difference in proportions"),
    "cohen_h": _("Cohen's h"),
    "cohen_w": _("Cohen's w"),
    "cramers_v": _("Cramér's V"),
    "odds_ratio": _("The odds ratio"),
    "superiority": _(
        "The chance that a value from the first group beats one from the second (a tie counts half)"
    ),
    "rank_biserial": _("The rank-biserial correlation"),
    "epsilon_squared": _("The share of the ranks' variation that the groups explain"),
    "skewness": _("The skewness"),
    "spread_ratio": _("The ratio of the widest spread to the narrowest"),
}
_TESTS = {
    "t_test": _("the t test, without pooling (t_test)"),
    "wilcoxon": _("Wilcoxon's signed-rank test (wilcoxon)"),
    "mann_whitney": _("the Mann–Whitney test (mann_whitney)"),
    "proportion_test": _("a test of the share of positive differences (proportion_test)"),
    "fisher_test": _("Fisher's exact test (fisher_test)"),
    "chi2_fit": _("the exact test of fit (chi2_fit)"),
    "anova": _("Welch's analysis of variance (anova)"),
    "exact": _("the exact p-value (exact=True, or --exact)"),
}


def claim(first: Any, second: Any, alternative: str) -> Message:
    slots = {"first": first, "second": second}
    if alternative == "two-sided":
        return _("{first} differs from {second}", **slots)
    if alternative == "less":
        return _("{first} is less than {second}", **slots)
    return _("{first} is greater than {second}", **slots)


def tail_step(test: Significance, statistic: float | None = None, alternative: str | None = None) -> Step:
    statistic = test.statistic if statistic is None else statistic
    return Step(
        _("The p-value is the chance of a statistic at least this extreme, were the null hypothesis true."),
        test._null.equation(statistic, test.p_value, alternative or test.alternative),
    )


def _note(assumption: Assumption) -> Message:
    note = assumption.note
    if assumption.holds is not False:
        return _("Passed: {note}", note=note) if assumption.holds else _("Unchecked: {note}", note=note)
    if assumption.instead:
        note = _("{problem} Use {test} instead.", problem=note, test=_TESTS[assumption.instead])
    return _("Failed: {note}", note=note)


def whole(
    test: Significance, null: Message, claimed: Message, letter: str, steps: Sequence[Step], rows: bool = True
) -> list[Step]:
    """``null`` is what the test supposes, ``claimed`` the alternative, and ``letter`` names the statistic.

    Counts and summary figures have no ``rows``.
    """
    df = test.df if isinstance(test.df, tuple) else () if test.df is None else (test.df,)
    names = ["df"] if len(df) == 1 else ["df_{1}", "df_{2}"]
    figures = zip([letter, *names], [test.statistic, *df], strict=False)
    answer, sides = verdict(claimed, test.p_value, test.confidence), {"null": null, "claim": claimed}
    if any(assumption.holds is False for assumption in test.assumptions):
        answer = _("{verdict} But an assumption fails, so this may mislead.", verdict=answer)
    return [
        rows_step(test.n_used, test.n_dropped)
        if rows or test.n_dropped
        else Conclusion(_("Observations in all: {count}.", count=test.n_used)),
        Step(_("The null hypothesis is that {null}. The alternative is that {claim}.", **sides)),
        *steps,
        Conclusion(
            answer,
            *(Definition(symbol(name), Number(value)) for name, value in figures),
            *(effect_words(_EFFECTS[size.name], size) for size in (test.estimate, test.effect) if size),
        ),
        Conclusion(_("What the test assumes:"), *map(_note, test.assumptions)),
    ]


def simulated_step(p_value: float, doubled: bool = False) -> Step:
    why = _(
        "The cases are too many to list, so draw {draws} at random under the null hypothesis. Count those at "
        "least this extreme, with the data as one more. The true p-value may be far below the least that "
        "this can give.",
        draws=DRAWS,
    )
    share = (Number(round(p_value / (1 + doubled) * (DRAWS + 1)) - 1) + 1) / (Number(DRAWS) + 1)
    return Conclusion(why, Equation(symbol("p"), 2 * share if doubled else share, p_value))
