"""The steps of variable elimination, read from the factors that a sweep left in memory."""

import decimal
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.bayesnet.network import equalities
from chalkwork.models.bayesnet.notation import (
    EVIDENCE,
    MOST_TERMS,
    lumped,
    named,
    observed,
    product_of,
    side_by_side,
    table_term,
    term,
)
from chalkwork.models.bayesnet.planning import Elimination
from chalkwork.models.bayesnet.sweeps import Trace
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import (
    ARITHMETIC,
    Expression,
    Number,
    Symbol,
    abridged,
    call,
    from_log,
    symbol,
)
from chalkwork.working.steps import Step, Table

_IN_FULL = 8
_LISTED = 30
MOST_SETTINGS = 12


class Reading:
    """A trace's factors by name and as numbers."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.graph, self.plan = trace, trace.graph, trace.plan
        self.seen = observed(trace.codes)
        self.given = [EVIDENCE] * bool(self.seen)
        self._numbers = {step.output: number for number, step in enumerate(self.plan.eliminations, 1)}

    def number(self, value: float) -> Number:
        return from_log(value) if self.trace.in_logs else Number(float(value))

    def name(self, factor: int, states: Mapping[int, int] = {}) -> Symbol:
        if factor in self._numbers:
            return term(self.graph, f"f_{{{self._numbers[factor]}}}", self.plan.scopes[factor], (), states)
        return table_term(self.graph, self.plan.variables[factor - 1], self.seen)

    def names(self, factors: Sequence[int]) -> Any:
        return side_by_side([self.name(factor) for factor in factors])

    def product(self, factors: Sequence[int], states: Mapping[int, int]) -> Expression:
        return product_of(self.number(self.trace.at(factor, states)) for factor in factors)

    def settings(self, factor: int, positions: Any) -> list[dict[int, int]]:
        scope, shape = self.plan.scopes[factor], self.trace.factor(factor).shape
        return [dict(zip(scope, map(int, np.unravel_index(at, shape)), strict=True)) for at in positions]

    def labels(self, states: Mapping[int, int]) -> list[str]:
        return [str(self.graph.states[v][code]) for v, code in states.items()]


def setting_up(reading: Reading, whole: bool) -> list[Step]:
    graph, used = reading.graph, reading.plan.variables
    evidence = equalities(graph.assigned(reading.trace.codes))
    steps = [
        Step(
            _(
                "The joint probability is the product of each variable's table. Write in the evidence e: "
                "{evidence}.",
                evidence=evidence,
            )
            if evidence
            else _("The joint probability is the product of each variable's table."),
            reading.names(range(1, len(used) + 1)) if used else None,
        )
    ]
    if unused := named(graph, sorted(set(range(len(graph))) - set(used))):
        steps[0].content.append(
            _(
                "Left out: {variables}. Nothing asked or seen depends on them, so their tables sum to 1.",
                variables=unused,
            )
            if whole
            else _(
                "Left out: {variables}. They cannot change this answer, and the whole network is too large, "
                "so e is from here on only the evidence in these tables.",
                variables=unused,
            )
        )
    return steps


def _elimination(reading: Reading, step: Elimination, best: bool) -> Step:
    graph, (v, inputs, output) = reading.graph, step
    values = reading.trace.factor(output).ravel()
    settings = reading.settings(output, range(min(len(values), MOST_SETTINGS)))
    equations = []
    for states, value in zip(settings[: 2 if len(values) <= 2 else 1], values, strict=False):
        terms = [reading.product(inputs, {**states, v: state}) for state in range(graph.sizes[v])]
        combined = call("max", *_largest(terms)) if best else abridged(terms, MOST_TERMS)
        equations.append(Equation(reading.name(output, states), combined, reading.number(value)))
    rows = [
        [*reading.labels(states), reading.number(value)]
        for states, value in zip(settings, values, strict=False)
    ]
    slots = {"variable": graph.names[v]}
    return Step(
        _(
            "Multiply the factors that mention {variable}, and keep only its best state for each setting of "
            "the rest.",
            **slots,
        )
        if best
        else _("Multiply the factors that mention {variable}, and add over its states.", **slots),
        _formula(reading, step, best),
        *equations,
        Table(
            [
                *graph.named(reading.plan.scopes[output]),
                symbol(reading.name(output).template.partition("(")[0]),
            ],
            rows,
        )
        if len(values) > len(equations)
        else None,
        part_shown(len(rows), len(values)),
        lumped(max(len(inputs), 0 if best else graph.sizes[v])),
    )


def _largest(terms: list[Expression]) -> list[Expression]:
    with decimal.localcontext(ARITHMETIC):
        kept = sorted(range(len(terms)), key=lambda at: terms[at].evaluate(None))[-MOST_TERMS:]
    return [terms[at] for at in sorted(kept)]


def _formula(reading: Reading, step: Elimination, best: bool) -> Any:
    operator = symbol("max_{#}" if best else "∑_{#}", reading.graph.names[step.variable])
    return side_by_side([reading.name(step.output), "=", operator, reading.names(step.inputs)])


def eliminations(reading: Reading, best: bool = False) -> list[Step]:
    steps = reading.plan.eliminations
    if not steps:
        return []
    largest = max(reading.trace.factor(step.output).size for step in steps)
    opening = Step(
        _(
            "A factor that does not mention a variable can be taken outside its sum or maximum, so the "
            "variables can go one at a time. The order is chosen to keep the tables small: {variables}. "
            "Entries in the largest table: {count}.",
            count=largest,
            variables=named(reading.graph, (step.variable for step in steps)),
        ),
        _("The work is done in logarithms, so that no probability is too small to hold.")
        if reading.trace.in_logs and not best
        else None,
    )
    if len(steps) <= _IN_FULL + 2:
        return [opening, *(_elimination(reading, step, best) for step in steps)]
    middle = steps[_IN_FULL:-1]
    rest = Step(
        _("The next {count} variables go in the same way.", count=len(middle)),
        *(_formula(reading, step, best) for step in middle[:_LISTED]),
        _("and {count} more", count=len(middle) - _LISTED) if len(middle) > _LISTED else None,
    )
    return [
        opening,
        *(_elimination(reading, step, best) for step in steps[:_IN_FULL]),
        rest,
        _elimination(reading, steps[-1], best),
    ]


def last_product(reading: Reading, text: Any, name: Symbol) -> Step:
    """With every variable gone, the factors that remain are plain numbers."""
    factors = reading.plan.remaining
    value = reading.number(reading.trace.factor(reading.plan.joint).item())
    return Step(
        text,
        side_by_side([name, "=", reading.names(factors)]) if factors else None,
        Equation(name, reading.product(factors, {}), value),
        lumped(len(factors)),
    )


def evidence_step(reading: Reading) -> Step:
    text = (
        _("Only numbers are left. Their product is the probability of the evidence.")
        if reading.seen
        else _("Only numbers are left. With no evidence their product is 1.")
    )
    return last_product(reading, text, symbol("P(e)"))
