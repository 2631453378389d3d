"""Derivatives, with the rule named at each step."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import sympy as sp

from chalkwork.calculus.breaks import JOINED
from chalkwork.calculus.claims import Agreement, of, primes
from chalkwork.calculus.inputs import in_time, one_variable
from chalkwork.calculus.rules import Rule, differentiate, tidied
from chalkwork.io.arrays import as_count
from chalkwork.language import Message, _
from chalkwork.symbolic.domains import unfenced
from chalkwork.symbolic.formulas import Formula
from chalkwork.symbolic.grammar import in_order
from chalkwork.working.equations import Definition
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step

MOST_ORDER = 10
_MOST_STEPS = 30
_REASONS = {
    "constant": _("A constant does not change, so its derivative is 0."),
    "power": _("Power rule: bring the exponent down, and lower it by 1."),
    "sum": _("Sum rule: differentiate term by term. A constant term gives 0."),
    "multiple": _("Constant multiple rule: a constant factor stays in front."),
    "product": _("Product rule: differentiate each factor in turn, keep the other, and add."),
    "quotient": _(
        "Quotient rule: bottom times the derivative of the top, less top times the derivative of the bottom, "
        "over the bottom squared."
    ),
    "exponential": _("Exponential rule: keep the power, and multiply by the logarithm of its base."),
    "logarithmic": _("Logarithmic differentiation: base and exponent both vary, so use f′ = f·(ln f)′."),
    "standard": _("This is a standard derivative."),
    "step": _("A step function is flat between its jumps."),
    "pieces": _("Differentiate each piece where it applies."),
    "rewrite": _("Write the remainder as what is left after whole multiples."),
    "arguments": _("Chain rule: add the change that comes through each argument."),
}


@dataclass(frozen=True, eq=False)
class Derivative(Pictured):
    expression: Any
    function: Any  # as it was read
    variable: Any
    order: int


@in_time
def derivative(f: Any, variable: Any = None, order: int = 1) -> Derivative:
    """With other letters in ``f``, this is the partial derivative."""
    function, x = one_variable(f, variable)
    rules, forms = [], [unfenced(function)]
    for _round in range(as_count(order, "order", 1, MOST_ORDER)):
        rules.append(differentiate(forms[-1], x))
        forms.append(tidied(rules[-1].result))

    def working() -> tuple[Message, list[Step]]:
        steps, shown = [reading(function, [x])], count()
        for rule, form in zip(rules, forms[1:], strict=True):
            steps += rule_steps(rule, x, form, shown)
        answer = Agreement(of(primes(order), x), sp.Derivative(forms[-2], x), forms[-1], hidden=1)
        steps.append(
            Conclusion(
                _("The derivative with respect to {x}:", x=Formula(x))
                if order == 1
                else _("The derivative of order {order} with respect to {x}:", order=order, x=Formula(x)),
                answer,
                joins_note(function),
            )
        )
        return _("The derivative of {f}", f=Formula(function)), steps

    return Derivative(
        forms[-1],
        function,
        x,
        order,
        _working=working,
        _picture=later(
            "calculus.pictures.curves_picture", x, [("f", function), ("f" + "′" * order, forms[-1])], []
        ),
    )


def reading(function: Any, variables: list[Any]) -> Step:
    """What was read."""
    others = [Formula(a) for a in in_order(function.free_symbols - set(variables))]
    return Step(
        _("The function, as it was read:"),
        Definition(of("f", *variables), Formula(function)),
        _("What was typed cancels, but has a value only under the condition shown.")
        if unfenced(function) != function
        else None,
        _("These are held constant: {names}.", names=others) if others else None,
    )


def joins_note(function: Any) -> Message | None:
    if not unfenced(function).has(*JOINED):
        return None
    return _("This holds away from the points where f changes its formula. There, test differentiability.")


def rule_steps(rule: Rule, x: Any, form: Any, shown: Iterator[int]) -> list[Step]:
    """The rules from the outside in, and any tidying into ``form``. ``shown`` counts, to keep it short."""
    tidying = [Step(_("Simplify."), Agreement(None, rule.result, form))] if form != rule.result else []
    return [_rule_step(rule, x, shown), *tidying]


def _rule_step(rule: Rule, x: Any, shown: Iterator[int]) -> Step:
    reason = _REASONS.get(rule.name) or _(
        "Chain rule: differentiate the outer function, and multiply by the derivative of the inner one, "
        "{inner}.",
        inner=Formula(rule.inner),
    )
    line = Agreement(None, sp.Derivative(rule.expression, x), rule.outline, rule.result)
    if next(shown) >= _MOST_STEPS and rule.parts:
        return Step(reason, line, _("The smaller steps are left out."))
    return Step(reason, line, *(_rule_step(part, x, shown) for part in rule.parts))
