"""The working of an analysis of variance."""

import math
from typing import Any

from chalkwork.language import Message, _
from chalkwork.stats.linear.anova import Analysis, Line, welch_sums
from chalkwork.stats.linear.assumptions import checks_step
from chalkwork.stats.linear.effects import effect_sentence
from chalkwork.stats.linear.layout import Layout, Term
from chalkwork.stats.tails import Null
from chalkwork.stats.words import cell, rows_step, verdict
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_TERMS = 7


def working(analysis: Analysis) -> tuple[Message, list[Step]]:
    layout, kind, one_way = analysis.layout, analysis.kind, len(analysis.terms) == 1
    names = {"response": layout.response, "factors": [factor.name for factor in layout.factors]}
    title = _("Analysis of variance: {response} by {factors}", **names)
    if kind is None:
        title = _("Welch's analysis of variance: {response} by {factors}", **names)
    sums = _one_way(analysis) if one_way else _terms(analysis)
    tests = _welch(analysis) if kind is None else [_tests(analysis)]
    checks = checks_step(analysis.checks(), _("Welch's test allows for that.") if one_way else None)
    opening = [rows_step(layout.n_used, layout.n_dropped), _groups(layout)]
    return title, [*opening, *sums, *tests, _size(analysis), checks, _conclusion(analysis)]


def _groups(layout: Layout) -> Step:
    spread = math.sqrt(layout.values.var())
    rows = []
    for at, variance in enumerate(layout.variances[:MOST_ROWS]):
        levels = [(factor.levels or [])[factor.values[at]] for factor in layout.factors]
        mean = resolving(layout.origin + layout.means[at], spread)
        rows.append([*levels, layout.counts[at], mean, cell(math.sqrt(variance))])
    return Step(
        _(
            "Split the rows into groups. The question is whether their means differ by more than the scatter "
            "within them would explain. The mean of all the rows is {mean}.",
            mean=resolving(layout.origin + layout.mean, spread),
        ),
        Table([*(factor.name for factor in layout.factors), "n", _("mean"), _("sd")], rows),
        part_shown(len(rows), len(layout.counts)),
    )


def _one_way(analysis: Analysis) -> list[Step]:
    layout, (line, error) = analysis.layout, analysis.lines
    between = [n * Number(gap) ** 2 for n, gap in zip(layout.counts, layout.means - layout.mean, strict=True)]
    within = [
        (n - 1) * Number(v**0.5) ** 2 for n, v in zip(layout.counts, layout.variances, strict=True) if n > 1
    ]
    return [
        Step(
            _(
                "Between the groups: each row counts the squared distance d from its group's mean to the "
                "mean of all."
            ),
            Equation(
                symbol("SS"), abridged(between), line.sum_sq, symbol("∑ n·d^{2}"), blur=1e-20 * error.sum_sq
            ),
        ),
        Step(
            _("Within the groups: each row counts the squared distance to its own group's mean."),
            Equation(symbol("RSS"), abridged(within), error.sum_sq, symbol("∑ (n − 1)·s^{2}")),
        ),
    ]


def _terms(analysis: Analysis) -> list[Step]:
    rule = {
        1: _("Type I: add the terms one at a time, in order. With unequal groups the order matters."),
        2: _("Type II: add each term to all the terms that do not contain it."),
        3: _(
            "Type III: take each term out of the whole model, with the cells weighted alike, so that the "
            "names of the levels do not matter."
        ),
    }[analysis.kind or 2]
    sums = [
        Equation(symbol("SS(#)", line.term), Number(before) - after, line.sum_sq)
        for line, (before, after) in zip(analysis.lines, analysis.errors[:_MOST_TERMS], strict=False)
    ]
    count, error = analysis.layout.n_used, analysis.lines[-1]
    return [
        Step(
            _(
                "Fit all the terms by least squares. The squares left over, RSS = {left}, have a degree of "
                "freedom for each row, less one for each number that the model can vary.",
                left=error.sum_sq,
            ),
            Equation(symbol("df"), Number(count) - (count - error.df), error.df),
        ),
        Step(_("A term's sum of squares is how far RSS falls when it enters the model."), rule, *sums),
    ]


def _tests(analysis: Analysis) -> Step:
    *lines, error = analysis.lines
    equations = [
        Equation(symbol("s^{2}"), Number(error.sum_sq) / error.df, error.mean_sq, symbol("RSS / df"))
    ]
    for line in [line for line in lines if line.df][:_MOST_TERMS]:
        equations += [
            Equation(symbol("F(#)", line.term), Number(line.sum_sq) / line.df / error.mean_sq, line.F),
            Null("F", (line.df, error.df)).equation(line.F, line.p_value),
        ]
    return Step(
        _(
            "If a term has no effect, its sum of squares for each degree of freedom is one more estimate of "
            "the noise's variance s², and their ratio F is near 1."
        ),
        *equations,
    )


def _welch(analysis: Analysis) -> list[Step]:
    layout, (line, error) = analysis.layout, analysis.lines
    (weights, gaps, sum_sq, doubt), k = welch_sums(layout), Number(len(layout.counts))
    squares = [w * Number(gap) ** 2 for w, gap in zip(weights, gaps, strict=True)]
    doubts = [
        (1 - Number(w) / weights.sum()) ** 2 / (n - 1) for w, n in zip(weights, layout.counts, strict=True)
    ]
    return [
        Step(
            _(
                "The variances may differ, so weight each mean by its own precision, w = n / s², and measure "
                "its distance e from the weighted mean."
            ),
            Equation(symbol("Q"), abridged(squares), sum_sq, symbol("∑ w·e^{2}")),
        ),
        Step(
            _(
                "The weights are only estimates. Welch's Λ measures how rough they are, and corrects F and "
                "its df."
            ),
            Equation(symbol("Λ"), abridged(doubts), doubt, symbol("∑ (1 − w / ∑ w)^{2} / (n − 1)")),
            Equation(symbol("F"), Number(sum_sq) / (k - 1) / (1 + 2 * (k - 2) * doubt / (k**2 - 1)), line.F),
            Equation(symbol("df"), (k**2 - 1) / (3 * Number(doubt)), error.df),
            Null("F", (line.df, error.df)).equation(line.F, line.p_value),
        ),
    ]


def _size(analysis: Analysis) -> Step:
    *lines, error = analysis.lines
    shares = []
    for line in lines[:_MOST_TERMS]:
        share = line.sum_sq / (Number(line.sum_sq) + error.sum_sq)
        shares.append(Equation(symbol("η^{2}(#)", line.term), share, analysis.effect(line).value))
    return Step(
        _(
            "A small p does not say that an effect is large. η² is a term's share of the variation that no "
            "other term explains. Its interval holds the shares that make the observed F plausible, if the "
            "variances are equal."
        ),
        *shares,
    )


def _finding(analysis: Analysis, term: Term, line: Line) -> Message:
    layout = analysis.layout
    inner = layout.innermost(term)
    names = [layout.factors[at].name for at in inner]
    claim = _("the mean of {response} depends on {factor}", response=layout.response, factor=line.term)
    if len(inner) > 1:
        claim = _("the effect of {factor} depends on {others}", factor=names[0], others=names[1:])
    name = _("η²") if len(analysis.terms) == 1 else _("Partial η²")
    size = effect_sentence(name, analysis.effect(line))
    return _("{verdict} {size}", verdict=verdict(claim, line.p_value, analysis.confidence), size=size)


def _cautions(analysis: Analysis) -> list[Message]:
    layout, cautions = analysis.layout, []
    for term, line in zip(analysis.terms, analysis.lines, strict=False):
        if len(inner := layout.innermost(term)) == 1 and len(term) > 1:
            cautions.append(
                _(
                    "{inner} is nested in {outer}, and its levels are taken as fixed. If they are a sample, "
                    "test {outer} on their means.",
                    inner=line.term,
                    outer=layout.name(term - {*inner}),
                )
            )
    if any(line.p_value < 1 - analysis.confidence for line in analysis.lines[len(layout.factors) :]):
        cautions.append(_("Where factors interact, a main effect is an average of effects that differ."))
    return cautions


def _conclusion(analysis: Analysis) -> Conclusion:
    pairs = [(term, line) for term, line in zip(analysis.terms, analysis.lines, strict=False) if line.df]
    rows: list[list[Any]] = [[line.term, *map(cell, line[1:])] for line in analysis.lines]
    rows[-1][0], header = _("residual"), [_("term"), _("sum of squares"), "df", _("mean square"), "F", "p"]
    opening = _("The analysis of variance:")
    if len(analysis.terms) > 1:
        opening = _(
            "The analysis of variance, with type {type} sums of squares:", type="I" * (analysis.kind or 0)
        )
    elif analysis.kind is None:
        header, *rows = ([*row[:3], *row[4:]] for row in (header, *rows))
    return Conclusion(
        opening,
        Table(header, rows),
        *(_finding(analysis, *pair) for pair in pairs[:_MOST_TERMS]),
        *analysis.notes,
        *_cautions(analysis),
    )
