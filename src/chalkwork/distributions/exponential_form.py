"""A density as h(x) · exp(η · T(x) − A(η))."""

import decimal
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkwork.distributions import steps
from chalkwork.distributions.base import Distribution, as_argument, as_term
from chalkwork.distributions.exponential_families import FORMS, Form, Rule
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import ARITHMETIC, Number, abridged, call, from_log, symbol
from chalkwork.working.result import Result
from chalkwork.working.steps import Conclusion, Step


@dataclass(frozen=True, eq=False)
class ExponentialForm(Result):
    natural_parameters: list[Any]  # each a number or an array, like its statistic
    log_partition: float
    _form: Form = field(repr=False)

    def statistics(self, x: Any) -> list[Any]:
        """T(x), of a value or of each in an array."""
        with np.errstate(all="ignore"):
            return [statistic(self._form.points(x))[()] for _notation, statistic in self._form.statistics]

    def log_base(self, x: Any) -> Any:
        """ln h(x)."""
        with np.errstate(all="ignore"):
            return self._form.log_base[1](self._form.points(x))


def _value(rule: Rule) -> Any:
    if rule.value is not None:
        return rule.value
    with decimal.localcontext(ARITHMETIC):
        return float(rule.numbers.evaluate(None))


def exponential_form(distribution: Distribution) -> ExponentialForm:
    name = type(distribution).__name__
    if name not in FORMS:
        raise InputError(
            _("{name} has no exponential form here. These have one: {names}.", name=name, names=list(FORMS))
        )
    with np.errstate(all="ignore"):
        form = FORMS[name](distribution)
    natural, partition = list(map(_value, form.natural)), _value(form.log_partition)
    if not all(np.isfinite(value).all() for value in [*natural, partition]):
        raise InputError(
            _("A probability or rate of 0 has no logarithm, so this distribution has no natural parameters.")
        )
    result = ExponentialForm(
        natural,
        partition,
        form,
        _working=lambda: (
            steps.title(distribution),
            [steps.definition(distribution), *_steps(distribution, result, Conclusion)],
        ),
    )
    return result


def form_steps(distribution: Distribution) -> list[Step]:
    try:
        return _steps(distribution, exponential_form(distribution), Step)
    except InputError:
        return []


def _shown(name: Any, rule: Rule, value: Any) -> tuple[Equation | Definition, ...]:
    if np.ndim(value) and not 0 < len(value) <= MOST_COLUMNS:
        return (Definition(name, rule.symbols),)
    value = as_term(value)
    if rule.numbers is None:
        return Definition(name, rule.symbols), Definition(name, value)
    return (Equation(name, rule.numbers, value, rule.symbols),)


def _steps(distribution: Distribution, result: ExponentialForm, kind: type[Step]) -> list[Step]:
    form, lines = result._form, []
    for j, ((notation, _function), rule) in enumerate(zip(form.statistics, form.natural, strict=True)):
        mark = f"_{{{j + 1}}}" * (len(form.natural) > 1)
        lines += [
            Definition(symbol(f"T{mark}(x)"), symbol(notation)),
            *_shown(symbol(f"η{mark}"), rule, result.natural_parameters[j]),
        ]
    is_plain = isinstance(distribution, Univariate) and not hasattr(distribution, "symbols")
    x = steps.typical_value(distribution) if is_plain else distribution.sample(1, 0)[0]
    products = [
        Number(eta) * t
        for natural, statistic in zip(result.natural_parameters, result.statistics(x), strict=True)
        for eta, t in zip(np.ravel(natural).tolist(), np.ravel(statistic).tolist(), strict=True)
        if is_plain or t
    ] or [Number(0)]
    with decimal.localcontext(ARITHMETIC):
        size = sum(abs(float(product.evaluate(None))) for product in products)
    rebuilt = from_log(result.log_base(x)) * call("exp", abridged(products) - result.log_partition)
    return [
        kind(
            _(
                "This is an exponential family: the data enter only through the sufficient statistics T, "
                "which are "
                "weighed by the natural parameters η. The log-partition function A makes the total 1."
            ),
            Definition(symbol("p(x)"), symbol("h(x)") * call("exp", symbol("η · T(x) − A"))),
            *lines,
            *_shown(symbol("A"), form.log_partition, result.log_partition),
            Definition(symbol("h(x)"), symbol(form.log_base[0])),
        ),
        *[
            Step(
                _("At {x}, this form gives the same value as the usual formula.", x=as_argument(x)),
                Equation(
                    symbol("p(x)"), rebuilt, from_log(distribution.log_prob(x)), tolerance=1e-6 + 1e-13 * size
                ),
            )
        ]
        * (size < 1e9),  # Beyond that the terms cancel to nothing but their rounding.
    ]
