"""The working of the tests on ranks."""

import math
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.stats.significance.ranking import midranks, tie_sum
from chalkwork.stats.significance.ranks import Ranked, SignedRanks
from chalkwork.stats.significance.words import claim, simulated_step, tail_step, whole
from chalkwork.working.cells import MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Number, Product, abridged, call, symbol
from chalkwork.working.steps import Step, Table

_ALIKE = _("every group has the same distribution")


def _p_steps(test: Ranked, ways: Expression, mean: Any = None, variance: Any = None) -> list[Step]:
    """``ways`` counts the arrangements of the ranks."""
    doubled = test.alternative == "two-sided" and test.p_value < 1
    if test.p_method == "simulated":
        return [simulated_step(test.p_value, doubled)]
    if test.p_method == "exact":
        why = _(
            "Under the null hypothesis every arrangement of the ranks is as likely. Count those at least "
            "this extreme."
        )
        line: Any = Definition(symbol("p"), Number(test.p_value))
        if test.n_used <= 1000 and (count := float(ways.evaluate(None))) < 1e12:
            share = Number(round(test.p_value * count / (1 + doubled))) / ways
            line = Equation(symbol("p"), 2 * share if doubled else share, test.p_value)
        return [Step(why, _("A two-sided test doubles the smaller tail.") if doubled else None, line)]
    if test.z is None:
        return [tail_step(test)]
    gap, sd = Number(test.statistic) - mean, math.sqrt(test._variance)
    half = round(2 * (float(gap.evaluate(None)) - test.z * sd)) / 2
    gap = gap - half if half > 0 else gap + -half if half else gap
    why = _("With this many values the statistic is nearly normal. It moves in steps, so allow half a step.")
    lines = Equation(symbol("σ"), call("√", variance), sd), Equation(symbol("z"), gap / sd, test.z)
    return [Step(why, *lines), tail_step(test, test.z)]


def _ties(test: Ranked) -> tuple[float, list[Any]]:
    found, terms = tie_sum(test._ties), test._ties[test._ties > 1]
    if not found:
        return found, []
    shown = [*(Number(t) ** 3 - t for t in terms[:4].tolist()), tie_sum(terms[4:])][: len(terms)]
    why = _("Ties make the ranks vary less. T measures that, from the size t of each tie.")
    return found, [why, Equation(symbol("T"), abridged(shown), found, symbol("∑(t^{3} − t)"))]


def independent(test: Ranked) -> tuple[Message, list[Step]]:
    n, (ties, tie_lines) = test.n_used, _ties(test)
    distinct, ranks = np.unique(np.concatenate([one.values for one in test._samples])), midranks(test._ties)
    rows = []
    for one, size, total in zip(test._samples[:MOST_ROWS], test.sizes, test.rank_sums, strict=False):
        first = [*map(Number, ranks[distinct.searchsorted(one.values[:10])]), *["…"] * (size > 10)]
        rows.append([one.name, size, _("{names}", names=first), Number(total, 12)])
    ranking = Step(
        _("Rank all the values together, from 1 for the least. Tied values share the mean of their ranks."),
        _("The labels rise in this order: {labels}.", labels=first_few(test._order)) if test._order else None,
        Table([_("group"), symbol("n"), _("ranks"), _("rank sum")], rows),
        part_shown(len(rows), len(test.sizes)),
        *tie_lines,
    )
    if test.df is None:
        return _mann_whitney(test, ranking, ties)
    terms = [
        size * (Number(total) / size - (n + 1) / 2) ** 2
        for size, total in zip(test.sizes, test.rank_sums, strict=True)
    ]
    spread = test.statistic * test._variance * n * (n + 1) / 12
    h = 12 * Number(spread) / (Number(n) * (n + 1))
    ways: Expression = Number(1)
    if test.p_method == "exact":
        ways = call("!", n) / Product(tuple(call("!", size) for size in test.sizes))
    steps = [
        ranking,
        Step(
            _("S measures how far the mean ranks lie from the mean of all. H scales it, allowing for ties."),
            Equation(symbol("S"), abridged(terms), spread, blur=1e-12),
            Equation(symbol("H"), h / (1 - ties / (Number(n) ** 3 - n)) if ties else h, test.statistic),
        ),
        *_p_steps(test, ways),
        Step(
            _("H is at most n − 1, which it reaches when the groups explain all of the ranks' variation."),
            Equation(symbol("ε^{2}"), Number(test.statistic) / (n - 1), test.effect.value),
        ),
    ]
    claimed = _("some groups tend to have higher values than others")
    return _("Kruskal–Wallis test"), whole(test, _ALIKE, claimed, "H", steps)


def _mann_whitney(test: Ranked, ranking: Step, ties: float) -> tuple[Message, list[Step]]:
    (m, n), size = test.sizes, test.n_used
    pairs, spread = Number(m) * n, Number(size + 1)
    variance = pairs / 12 * (spread - ties / (Number(size) * (size - 1)) if ties else spread)
    steps = [
        ranking,
        Step(
            _(
                "Take from the first rank sum the least it could be. What is left counts the pairs that the "
                "first group wins."
            ),
            Equation(symbol("U"), test.rank_sums[0] - Number(m) * (m + 1) / 2, test.statistic),
        ),
        *_p_steps(test, call("C", size, m), pairs / 2, variance),
        Step(
            _("The share of pairs won is the effect, with a tie as half a win. 1/2 means no difference."),
            Equation(symbol("A"), test.statistic / pairs, test.effect.value),
        ),
    ]
    first, second = (_("a typical value of “{name}”", name=name) for name in test.groups)
    return _("Mann–Whitney test"), whole(test, _ALIKE, claim(first, second, test.alternative), "U", steps)


def signed(test: SignedRanks) -> tuple[Message, list[Step]]:
    n, (ties, tie_lines), (differences, ranks) = sum(test.sizes), _ties(test), test._ranked
    rows = [
        [Number(value), Number(rank, 12)] for value, rank in zip(differences[:MOST_ROWS], ranks, strict=False)
    ]
    above = frozenset((row, 1) for row in np.flatnonzero(differences[:MOST_ROWS] > 0).tolist())
    won = ranks[differences > 0]
    variance = Number(n) * (n + 1) * (2 * n + 1) / 24
    plus, minus = map(Number, test.rank_sums)
    steps = [
        Step(
            _(
                "Take each difference from {centre}, and rank them by size, whatever their sign. Zeros "
                "favour neither side, and are set aside: {zeros} here.",
                centre=Number(test.null_value),
                zeros=test.n_zero,
            ),
            Table([_("difference"), _("rank")], rows, above),
            part_shown(len(rows), n),
            *tie_lines,
        ),
        Step(
            _("Add up the ranks of the positive differences. With no shift they would make half the total."),
            Equation(symbol("W"), abridged([*won[:7], won[7:].sum()][: max(len(won), 1)], 8), test.statistic),
        ),
        *_p_steps(
            test, Number(2) ** n, Number(n) * (n + 1) / 4, variance - Number(ties) / 48 if ties else variance
        ),
        Step(
            _(
                "The effect is the positive ranks' lead over the negative ones, as a share of all: from −1 "
                "to 1."
            ),
            Equation(symbol("r"), (plus - minus) / (plus + minus), test.effect.value, blur=1e-12),
        ),
    ]
    first, second = _("the centre of “{name}”", name=test._samples[0].name), Number(test.null_value)
    null = _("{first} equals {second}", first=first, second=second)
    return _("Wilcoxon signed-rank test"), whole(
        test, null, claim(first, second, test.alternative), "W", steps
    )
