"""The working of an M-step: one component's parameters from its weighted sums."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import digamma

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.engine.chunks import Chunk
from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, call, resolving, symbol, total
from chalkwork.working.steps import Step

_ROWS_WRITTEN_OUT = 3
_GATHERED = _("The first rows are written out, and the last term of a sum gathers the rest.")


class Apart:
    """Statistics with the first few rows kept apart, so that their terms can be written out."""

    def __init__(self, family: Family, components: Components, first: Chunk) -> None:
        self.family, self.components = family, components
        usable = ~np.isnan(first.values[:2]).any(axis=0) & (first.weights > 0)
        self.rows = np.flatnonzero(usable)[: 2 * _ROWS_WRITTEN_OUT]
        if len(self.rows) < np.count_nonzero(first.weights):
            self.rows = self.rows[:_ROWS_WRITTEN_OUT]
        self.values = first.values[:, self.rows]

    def others(self, chunk: Chunk, weights: np.ndarray) -> Any:
        """The statistics of the chunk's other rows."""
        if chunk.start == 0:
            self.weights, weights = weights[:, self.rows], weights.copy()
            weights[:, self.rows] = 0.0
        return self.family.statistics(chunk, weights, self.components)


def update_steps(
    apart: Apart, others: Any, whole: Any, after: Components, names: Sequence[Message], letter: str
) -> list[Step]:
    """``letter`` is the symbol for the weights. The component shown is the one most at stake in the rows."""
    family, j = apart.family, int(apart.weights.sum(axis=1).argmax())
    if (
        len(apart.rows) == 0
        or apart.weights[j].sum() < 1e-20 * whole.rows.sum()
        or not apart.weights[j].any()
    ):
        return []
    sums = _Sums(apart, others, whole, j, names[j], letter)
    if isinstance(family, CategoricalFamily):
        return [sums.frequency(family, after)]
    steps = [sums.mean()]
    mean, floored = Number(whole.mean[j, 0]), bool(after.floored and after.floored[j])
    if isinstance(family, GaussianFamily):
        steps.append(sums.spread(family, after, floored))
    elif family.name == "exponential" and not floored:
        rate = Equation(sums.named("λ"), Number(1) / mean, after.parameters[0][j, 0])
        steps.append(Step(_("An exponential distribution's rate is one over its mean."), rate))
    elif family.name == "gamma":
        shape, rate = (array[j, 0] for array in after.parameters)
        gap = call("ln", mean) - whole.mean[j, family.d]
        steps.append(
            Step(
                _(
                    "The gamma's shape has no formula. Newton's method finds the shape {shape} for which "
                    "{equation}, where s is the log of the mean less the weighted mean of the logs. The "
                    "rate then matches the mean.",
                    shape=Number(shape),
                    equation=symbol("ln a − ψ(a) = s"),
                ),
                None if floored else Equation(symbol("s"), gap, np.log(shape) - digamma(shape)),
                Equation(sums.named("b"), Number(shape) / mean, rate),
            )
        )
    return steps


class _Sums:
    def __init__(self, apart: Apart, others: Any, whole: Any, j: int, title: Message, letter: str) -> None:
        self.others, self.whole, self.j, self.letter = others, whole, j, letter
        self.title, self.name = title, title.slots["name"]
        self.family, self.values, self.weights = apart.family, apart.values, apart.weights[j]

    def named(self, letter: str) -> Expression:
        return symbol(letter + "_{#}", self.name)

    def _total(self, terms: Sequence[Expression], remainder: float) -> Expression:
        return total([*terms, remainder] if remainder else terms)

    def _weight(self, remainder: float, value: float) -> Equation:
        weights = self._total([Number(weight) for weight in self.weights], remainder)
        return Equation(self.named("N"), weights, value, symbol(f"∑_{{i}} {self.letter}_{{i}}"))

    def mean(self) -> Step:
        j, weight, rest = self.j, self.whole.weight[self.j, 0], self.others.weight[self.j, 0]
        terms = [Number(r) * x for r, x in zip(self.weights, self.values[0], strict=True)]
        letter = {"gaussian": "μ", "poisson": "λ", "bernoulli": "p"}.get(self.family.name, "m")
        mean = self.whole.mean[j, 0]
        sd = float(np.sqrt(self.whole.scatter[j, 0, 0] / weight))
        return Step(
            _(
                "For {name}, the best mean of “{column}” is the ordinary one, except that each row counts "
                "only by its share.",
                name=self.title,
                column=self.family.columns[0],
            ),
            _("Rows that lack this column are left out of these sums.")
            if weight < (1 - 1e-9) * self.whole.rows[j]
            else None,
            _GATHERED if rest else None,
            self._weight(rest, weight),
            Equation(
                self.named(letter),
                self._total(terms, rest * self.others.mean[j, 0]) / weight,
                resolving(mean, sd),
                symbol(f"∑_{{i}} {self.letter}_{{i}} x_{{i}}") / self.named("N"),
                blur=1e-12 * sd,
            ),
        )

    def _scatter(self, b: int) -> Equation:
        """The entry for the first column and column ``b``."""
        j, mean, others = self.j, self.whole.mean[self.j], self.others
        gaps = [[Number(x) - mean[a] for x in self.values[a]] for a in (0, b)]
        terms = [
            Number(r) * u * v if b else Number(r) * u**2 for r, u, v in zip(self.weights, *gaps, strict=True)
        ]
        shift = others.mean[j] - mean
        remainder = others.scatter[j, 0, b] + others.weight[j, 0] * shift[0] * shift[b]
        rule = "(x_{i} − μ)(y_{i} − ν)" if b else "(x_{i} − μ)^{2}"
        value = self.whole.scatter[j, 0, b]
        # The terms are only as exact as the means that they are taken from.
        scales = np.sqrt(self.whole.scatter[j, [0, b], [0, b]] / self.whole.weight[j, 0])
        blur = (
            1e-14
            * self.whole.weight[j, 0]
            * (np.abs(mean[[0, b]]) @ scales[::-1] + 1e-14 * abs(mean[0] * mean[b]))
        )
        return Equation(
            self.named("C" if b else "S"),
            self._total(terms, remainder),
            value,
            symbol(f"∑_{{i}} {self.letter}_{{i}} {rule}"),
            blur=blur + 1e-12 * self.whole.weight[j, 0] * scales.prod(),
        )

    def spread(self, family: GaussianFamily, after: Components, floored: bool) -> Step:
        j, weight, scatter = self.j, self.whole.weight, self.whole.scatter
        covariance, variance = after.parameters[1][j], symbol("σ_{#}^{2}", self.name)
        if floored:
            text = _(
                "The spread about that mean is next to nothing in some direction, so it is held at the floor."
            )
            return Step(text, self._scatter(0))
        if family.covariance == "tied":
            text = _(
                "The covariance is tied, so the squared distances from each mean are pooled over all the "
                "components."
            )
            pooled = abridged(scatter[:, 0, 0]) / abridged(weight[:, 0])
        elif family.covariance == "spherical":
            text = _(
                "The covariance is spherical, so the squared distances from the mean are pooled over all "
                "the columns."
            )
            pooled = abridged(scatter[j, :, 0]) / abridged(weight[j])
        else:
            text = _(
                "The best variance is the mean squared distance from that new mean, with the same weights."
            )
            pooled = Number(scatter[j, 0, 0]) / weight[j, 0]
        step = Step(text, self._scatter(0), Equation(variance, pooled, covariance[0, 0]))
        if family.covariance == "full" and family.d > 1:
            step.content += [
                _(
                    "The covariance with “{column}”, whose values are y and whose mean is {mean}, comes "
                    "from products in the same way.",
                    column=family.columns[1],
                    mean=symbol("ν"),
                ),
                self._scatter(1),
                Equation(symbol("cov(x, y)"), Number(scatter[j, 0, 1]) / weight[j, 0], covariance[0, 1]),
            ]
        return step

    def frequency(self, family: CategoricalFamily, after: Components) -> Step:
        j, size = self.j, family.sizes[0]
        code = int(self.values[0, self.weights.argmax()])
        label, weight = family.symbols[0][code], self.whole.counts[j, :size].sum()
        rest = self.others.counts[j, :size].sum()
        terms = [Number(r) for r in self.weights[self.values[0] == code]]
        return Step(
            _(
                "For {name}, the best probability of “{symbol}” in “{column}” is its frequency, except that "
                "each row counts only by its share.",
                name=self.title,
                symbol=label,
                column=family.columns[0],
            ),
            _GATHERED if rest else None,
            self._weight(rest, weight),
            Equation(
                symbol("P(# | #)", label, self.name),
                self._total(terms, self.others.counts[j, code]) / weight,
                after.parameters[0][j, code],
            ),
        )
