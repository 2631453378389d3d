"""The p-value of a statistic, from its distribution when the null hypothesis holds."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from scipy import special

from chalkwork.io.arrays import as_choice
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, symbol
from chalkwork.working.writers import Writer

ALTERNATIVES = ("two-sided", "less", "greater")
ABOVE = {"loc": "lower left", "bbox_to_anchor": (0, 1), "fontsize": 8.5, "borderaxespad": 0}  # for a legend


@dataclass(frozen=True)
class Null:
    """The standard normal, or t, chi-squared or F with its degrees of freedom. Arrays work too."""

    letter: Literal["Z", "T", "χ^{2}", "F", "Q"]  # Q, the studentized range, is only ever written.
    df: tuple[Any, ...] = ()

    def p_value(self, statistic: Any, alternative: str = "greater") -> Any:
        if alternative == "greater":
            if self.letter in ("Z", "T"):
                return self.p_value(-statistic, "less")
            return (special.fdtrc if self.letter == "F" else special.chdtrc)(*self.df, statistic)
        if alternative == "less":
            below = {"Z": special.ndtr, "T": special.stdtr, "χ^{2}": special.chdtr, "F": special.fdtr}
            return below[self.letter](*self.df, statistic)
        as_choice(alternative, "alternative", ALTERNATIVES)
        if self.letter in ("Z", "T"):
            return 2 * self.p_value(-abs(statistic), "less")
        return 2 * np.minimum(self.p_value(statistic, "less"), self.p_value(statistic))

    def critical(self, confidence: float) -> Any:
        """Of Z or T: how many standard errors a two-sided interval reaches to each side."""
        tail = (1 - confidence) / 2
        return -(special.stdtrit(*self.df, tail) if self.df else special.ndtri(tail))

    @property
    def distribution(self) -> Any:
        from chalkwork import distributions as named

        families = {"Z": named.Normal, "T": named.StudentT, "χ^{2}": named.ChiSquared, "F": named.F}
        return families[self.letter](*self.df or (0, 1))

    def equation(self, statistic: float, p_value: float, alternative: str = "greater") -> Equation:
        """Such as p = 2·P(T(9) ≥ 2.31) ≈ 0.0462, which is checked by the named distribution."""
        upper = alternative == "greater" or (alternative != "less" and self.p_value(statistic) <= 0.5)
        tail = Tail(self, Number(statistic), upper)
        return Equation(symbol("p"), 2 * tail if alternative == "two-sided" else tail, p_value)

    def draw(self, axes: Any, statistic: float, alternative: str = "greater") -> None:
        """The density, with the statistic marked and the p-value shaded."""
        from chalkwork.distributions.pictures import draw_density, natural_span
        from chalkwork.language import _
        from chalkwork.working.figures import COLOURS

        null, words = self.distribution, axes.figure.words
        low, high = natural_span(null)
        shown = float(np.clip(statistic, low - (high - low), high + (high - low)))
        x = draw_density(axes, null, span=(min(low, 1.1 * shown), max(high, 1.1 * shown)))
        extreme = self.p_value(x, alternative) <= self.p_value(statistic, alternative)
        axes.fill_between(x, null.prob(x), where=extreme, color=COLOURS[1], alpha=0.4, linewidth=0)
        label = words(_("observed: {value}", value=f"{statistic:.4g}"))
        if shown == statistic:
            axes.axvline(shown, color=COLOURS[1], label=label)
        else:  # It lies off the picture, where an arrowhead points.
            head = ">" if shown < statistic else "<"
            axes.plot(shown, 0, head, color=COLOURS[1], ms=9, clip_on=False, label=label)
        letter = {"Z": "z", "T": "t", "F": "F"}.get(self.letter, "χ²")
        axes.set(xlabel=letter, ylabel=words(_("density under H₀")))
        axes.legend(**ABOVE)


@dataclass(frozen=True)
class Tail(Expression):
    null: Null
    edge: Number
    upper: bool

    def evaluate(self, digits: int | None) -> Decimal:
        rounded = Null(self.null.letter, tuple(float(Number(df).evaluate(digits)) for df in self.null.df))
        null, edge = rounded.distribution, float(self.edge.evaluate(digits))
        return Decimal(float(null.survival(edge) if self.upper else null.cdf(edge)))

    def write(self, writer: Writer, digits: int) -> str:
        variable = writer.notation(self.null.letter, ())
        if self.null.df:
            degrees = (Number(df).write(writer, digits) for df in self.null.df)
            variable += writer.brackets(writer.notation(", ", ()).join(degrees))
        relation = writer.notation(" ≥ " if self.upper else " ≤ ", ())
        return writer.notation("P", ()) + writer.brackets(
            variable + relation + self.edge.write(writer, digits)
        )
