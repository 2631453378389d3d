"""The working of the tests of counts."""

import numpy as np

from chalkwork.language import Message, _
from chalkwork.stats.significance import fisher
from chalkwork.stats.significance.counts import Frequencies, are_small
from chalkwork.stats.significance.words import claim, simulated_step, tail_step, whole
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, abridged, call, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_GATHERED = _("In a long sum, the last term stands for all the rest.")


def working(test: Frequencies) -> tuple[Message, list[Step]]:
    observed, expected, n = test.observed, test.expected, test.n_used
    most = 6 if observed.size <= 6 else 4
    shown = [(Number(o) - e) ** 2 / e for o, e in zip(observed.flat[:most], expected.flat, strict=False)]
    rest = [((observed - expected) ** 2 / expected).flat[most:].sum()] * (observed.size > most)
    rule = symbol("∑ [(O − E)^{2} / E]")
    steps = [
        _expected_step(test),
        Step(
            _("Add up the squared gaps, each over its expected count, since a larger count varies more."),
            Equation(symbol("χ^{2}"), abridged([*shown, *rest], 6), test.statistic, rule, blur=1e-12),
            _GATHERED if rest else None,
            _degrees(test),
        ),
        *_p_steps(test),
    ]
    if observed.ndim == 1:
        why = _(
            "Cohen's w takes out the size of the sample. By custom 0.1 is small, 0.3 medium and 0.5 large."
        )
        steps.append(
            Step(why, Equation(symbol("w"), call("√", Number(test.statistic) / n), test.effect.value))
        )
        null = _("the categories have the expected shares")
        claimed = _("the shares differ from those expected")
        return _("Chi-squared test of fit"), whole(test, null, claimed, "χ^{2}", steps, rows=False)
    root = call("√", test.statistic / (Number(n) * (min(observed.shape) - 1)))
    why = _("Cramér's V takes out the size of the table. It runs from 0, for independence, to 1.")
    steps.append(Step(why, Equation(symbol("V"), root, test.effect.value)))
    if test.estimate and observed[0, 1] and observed[1, 0]:
        a, b, c, d = map(Number, observed.flat)
        why = _(
            "The odds ratio compares the two rows' odds of the first column. Independence would make it 1."
        )
        steps.append(Step(why, Equation(symbol("OR"), a * d / (b * c), test.estimate.value)))
    null, claimed = _("rows and columns are independent"), _("rows and columns are related")
    if test._names:
        names = {"first": test._names[0], "second": test._names[1]}
        null = _("“{first}” and “{second}” are independent", **names)
        claimed = _("“{first}” and “{second}” are related", **names)
    if test.alternative != "two-sided":
        claimed = claim(_("the odds ratio"), 1, test.alternative)
    title = _("Fisher's exact test") if test.method == "fisher" else _("Chi-squared test of independence")
    return title, whole(test, null, claimed, "χ^{2}", steps, rows=False)


def _expected_step(test: Frequencies) -> Step:
    observed, expected, n, labels = test.observed, test.expected, test.n_used, test.labels
    if observed.ndim == 1:
        why = _("The null hypothesis expects each category to get its share of the total.")
        first = Number(n) * (expected[0] / n)
        header: list[object] = [_("category"), _("observed count"), _("expected count")]
        rows = [
            [label, int(o), Number(e)]
            for label, o, e in zip(labels[0][:MOST_ROWS], observed, expected, strict=False)
        ]
    else:
        why = _(
            "If they are independent, a cell expects its row's total times its column's, over n. Those "
            "counts are in brackets."
        )
        first = Number(observed[0].sum()) * observed[:, 0].sum() / n
        more = ["…"] * (len(labels[1]) > MOST_COLUMNS)
        header = ["", *labels[1][:MOST_COLUMNS], *more]
        cells = np.stack([observed, expected], axis=2)[:MOST_ROWS, :MOST_COLUMNS]
        rows = [
            [label, *(_("{seen} ({due})", seen=int(o), due=Number(e)) for o, e in row), *more]
            for label, row in zip(labels[0], cells, strict=False)
        ]
    line = Equation(symbol("E_{1}" if observed.ndim == 1 else "E_{11}"), first, expected.flat[0])
    return Step(why, line, Table(header, rows), part_shown(len(rows), len(observed)))


def _degrees(test: Frequencies) -> Equation:
    rows, *columns = (Number(size) - 1 for size in test.observed.shape)
    estimated = 0 if columns else len(test.observed) - 1 - test.df
    return Equation(
        symbol("df"), rows * columns[0] if columns else rows - estimated if estimated else rows, test.df
    )


def _p_steps(test: Frequencies) -> list[Step]:
    if test.p_method == "approximate":
        return [tail_step(test, alternative="greater")]
    why = _("Some expected counts are too small for the chi-squared curve, so the p-value does without it.")
    steps: list[Step] = [Conclusion(why)] if are_small(test.expected) else []
    if test.observed.ndim == 1:
        why = _("Add up the multinomial chances of all the counts whose statistic is at least this large.")
    else:
        why = _("Among all tables with these totals, add up the chances of those no likelier than this one.")
    if test.p_method == "simulated":
        return [*steps, Step(why), simulated_step(test.p_value)]
    if test.observed.shape != (2, 2):
        return [*steps, Step(why, Definition(symbol("p"), Number(test.p_value)))]
    (a, b), (c, d) = test.observed.tolist()
    null, ways = test._null, call("C", a + b, a) * call("C", c + d, c) / call("C", test.n_used, a + c)
    counted = fisher.counted(null, a, test.alternative)
    terms = np.sort(null.chances[counted])[::-1]
    rows = [
        [int(value), chance] for value, chance in zip(null.values[:MOST_ROWS], null.chances, strict=False)
    ]
    marked = frozenset((row, 1) for row in np.flatnonzero(counted[:MOST_ROWS]).tolist())
    own, summed = null.chances[a - int(null.values[0])], [*terms[:5], terms[5:].sum()][: len(terms)]
    if test.alternative != "two-sided":
        why = _("Add up the chances of the tables whose first cell is at least this far to that side.")
    return [
        *steps,
        Step(
            _("With the totals fixed, the first cell decides the table, and its chance is hypergeometric."),
            Equation(symbol("P(#)", a), ways, own, tolerance=1e-6 + 1e-14 * test.n_used),
            Table([_("first cell"), _("chance")], rows, marked) if len(counted) <= MOST_ROWS else None,
        ),
        Step(
            why,
            Equation(symbol("p"), abridged(summed, 6), test.p_value),
            _GATHERED if len(terms) > 6 else None,
        ),
    ]
