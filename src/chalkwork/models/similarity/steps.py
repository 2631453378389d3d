"""A kernel in the working: its formula, its values, and one similarity worked out."""

import math
from collections.abc import Sequence
from decimal import localcontext
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.basic import Basic, DotProduct, Matern, Periodic
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import (
    ARITHMETIC,
    PI,
    Expression,
    Number,
    abridged,
    call,
    resolving,
    symbol,
    total,
)
from chalkwork.working.steps import Step, Table

_MEANINGS = {
    "gaussian": _(
        "Gaussian: rows within a length ℓ of each other are alike, which makes very smooth curves."
    ),
    "matern": _("Matérn: rows within a length ℓ of each other are alike, but curves may be rough."),
    "periodic": _("Periodic: rows a whole number of periods p apart are alike, which makes curves repeat."),
    "linear": _(
        "Linear: the dot product of two rows, measured from an origin c, which makes straight lines."
    ),
    "polynomial": _("Polynomial: a power of the dot product, which brings in products of the columns."),
}
_SETTINGS = {"length": _("length ℓ"), "period": _("period p"), "origin": _("origin c")}


def _shape(part: Basic, inner: Expression) -> Expression:
    """The kernel without its variance, from the sum over the columns."""
    if isinstance(part, DotProduct):
        return (part.offset + inner) ** part.degree if part.offset else inner
    if isinstance(part, Periodic):
        return call("exp", -2 * inner)
    if not isinstance(part, Matern):
        return call("exp", -(inner / 2))
    if part.smoothness == 0.5:
        return call("exp", -call("√", inner))
    s = call("√", 2 * part.smoothness * inner)
    return (1 + s if part.smoothness == 1.5 else 1 + s + 5 * inner / 3) * call("exp", -s)


def _term(part: Basic, a: Any, b: Any, length: Any, other: Any) -> Expression:
    """One column's share of the sum. ``other`` is its period or its origin."""
    if isinstance(part, DotProduct):
        return (a - other) * (b - other) / length**2
    return ((call("sin", PI * (a - b) / other) if isinstance(part, Periodic) else a - b) / length) ** 2


def _names(kernel: Kernel) -> list[Expression]:
    count = len(kernel.parts)
    return [symbol("k")] if count == 1 else [symbol("k_{#}", number + 1) for number in range(count)]


def _combined(kernel: Kernel, terms: Sequence[Expression]) -> Expression:
    remaining = iter(terms)
    return kernel.folded(lambda _part: next(remaining))


def weighed(left: np.ndarray, right: np.ndarray) -> Expression:
    """Σ left · right, with any terms past the third gathered in one."""
    terms = [Number(a) * b for a, b in zip(left[:4], right[:4], strict=True)]
    return total(terms if len(left) <= 4 else [*terms[:3], math.fsum(left[3:] * right[3:])])


def values_table(kernel: Kernel, columns: Sequence[str]) -> list[Any]:
    several = len(kernel.parts) > 1
    content: list[Any] = [Definition(symbol("k"), _combined(kernel, _names(kernel)))] * several
    for number, part in enumerate(kernel.parts, 1):
        rows: list[list[Any]] = [[_("variance v"), "", Number(part.variance)]]
        for setting in part.BY_COLUMN:
            for j, value in enumerate(getattr(part, setting)[:MOST_ROWS]):
                shown = resolving(value, part.length[j]) if setting == "origin" else Number(value)
                rows.append([_SETTINGS[setting], columns[j], shown])
        order = vars(part).get("smoothness") or vars(part).get("degree")
        kind = f"k{number}: " * several + part.name + (f"({order})" if order else "")
        table = Table([kind, _("column"), _("value")], rows[:MOST_ROWS])
        content += [table, part_shown(len(table.rows), 1 + len(part.BY_COLUMN) * len(columns))]
    return content


def kernel_step(kernel: Kernel, columns: Sequence[str]) -> Step:
    content: list[Any] = []
    for name, part in zip(_names(kernel), kernel.parts, strict=True):
        other = symbol("p_{j}" if isinstance(part, Periodic) else "c_{j}")
        term = _term(part, symbol("x_{j}"), symbol("z_{j}"), symbol("ℓ_{j}"), other)
        formula = Definition(
            name,
            symbol("v")
            * _shape(part, symbol("(∑_{j} t_{j})" if isinstance(part, DotProduct) else "∑_{j} t_{j}")),
        )
        content += [_MEANINGS[part.name], formula, Definition(symbol("t_{j}"), term)]
    if len(kernel.parts) > 1:
        content.append(_("A sum adds its parts' patterns. A product finds rows alike only if both parts do."))
    text = _("The kernel k says how alike two rows x and z are, from a term t for each column j.")
    return Step(text, *content, *values_table(kernel, columns))


def similarity_step(text: Message, kernel: Kernel, a: np.ndarray, b: np.ndarray) -> Step:
    equations, values = [], []
    for name, part in zip(_names(kernel), kernel.parts, strict=True):
        others = getattr(part, part.BY_COLUMN[-1])
        terms = [
            _term(part, resolving(x, abs(x - z)), resolving(z, abs(x - z)), Number(length), Number(other))
            for x, z, length, other in zip(a, b, part.length, others, strict=True)
            if np.isfinite(length) and np.isfinite(other)
        ]
        inner = abridged(terms or [0], 3)
        with localcontext(ARITHMETIC):
            summed = Number(inner.evaluate(None))
        equations.append(Equation(symbol("∑_{j} t_{j}"), inner, summed))
        shape = _shape(part, summed)
        values.append(Number(part.matrix(a[None], b[None]).item()))
        # Rounding is relative to the rows' own sizes, and far similarities are held above underflow.
        blur = 1e-12 * np.sqrt(part.diagonal(np.array([a, b]))).prod()
        equations.append(
            Equation(name, shape if part.variance == 1 else part.variance * shape, values[-1], blur=blur)
        )
    if len(values) > 1:
        equations.append(
            Equation(symbol("k"), _combined(kernel, values), kernel.matrix(a[None], b[None]).item())
        )
    return Step(text, *equations)
