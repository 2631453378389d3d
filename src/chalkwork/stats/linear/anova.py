"""Analysis of variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.io.columns import names_of
from chalkwork.language import Message, _
from chalkwork.stats.linear.effects import explained_share
from chalkwork.stats.linear.layout import Layout, Term
from chalkwork.stats.results import Effect, Test, as_confidence
from chalkwork.stats.tails import Null
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    import pandas as pd

    from chalkwork.stats.linear.comparisons import Comparisons


class Line(NamedTuple):
    term: str
    sum_sq: float
    df: float
    mean_sq: float
    F: float = math.nan
    p_value: float = math.nan


class Analysis(NamedTuple):
    """What was computed. ``lines`` has one for each term, and then the residual's."""

    layout: Layout
    terms: list[Term]
    notes: list[Message]
    kind: int | None  # the type of the sums of squares, or None for Welch's test
    confidence: float
    lines: list[Line]
    errors: list[tuple[float, float]]  # the residual sums of squares without each term and with it

    @property
    def df(self) -> int:
        return self.layout.n_used - self.layout.fit(self.terms).rank

    def effect(self, line: Line) -> Effect:
        name = "eta_squared" if len(self.terms) == 1 else "partial_eta_squared"
        return explained_share(name, line.sum_sq, line.df, self.lines[-1].sum_sq, self.df, self.confidence)

    def checks(self) -> dict[str, Test]:
        from chalkwork.stats.linear.assumptions import checks

        residuals = self.layout.residuals(self.layout.fit(self.terms))[1]
        if self.kind is None:
            return checks(residuals / np.sqrt(self.layout.variances)[self.layout.cells], None)
        return checks(residuals, self.layout.cells)


@dataclass(frozen=True, eq=False, repr=False)
class Anova(Test):
    """``statistic``, ``df`` and ``p_value`` test all the terms together, and `table` each in turn."""

    r_squared: float
    residual_sd: float
    _analysis: Analysis = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each term and for "residual": sum_sq, df, mean_sq, F and p_value."""
        import pandas as pd

        return pd.DataFrame(self._analysis.lines).set_index("term")

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """Each term's partial η², with its interval."""
        return {line.term: self._analysis.effect(line) for line in self._analysis.lines[:-1]}

    @cached_property
    def assumptions(self) -> dict[str, Test]:
        """Tests of the residuals' "normality" and "equal_variances", where there are rows enough."""
        return self._analysis.checks()

    @property
    def notes(self) -> list[str]:
        return list(map(str, self._analysis.notes))

    def compare(self, factor: str | None = None, method: str = "tukey") -> "Comparisons":
        """Every pair of a factor's levels, against this model's error. By default, the first factor's."""
        from chalkwork.stats.linear.comparisons import compared

        layout, terms, notes, kind, confidence, *_rest = self._analysis
        if kind is None:
            raise InputError(_("These comparisons pool the variances, which Welch's test does not."))
        return compared(
            layout, terms, notes, layout.factors[0].name if factor is None else factor, method, confidence
        )

    def to_dict(self) -> dict[str, Any]:
        table = self.table.to_dict("index")
        more = {"table": table, "effects": self.effects, "assumptions": self.assumptions, "notes": self.notes}
        return {**super().to_dict(), **plain(more)}

    def __repr__(self) -> str:
        return f"Anova(n_used={self.n_used}, n_dropped={self.n_dropped})\n{self.table}"


def anova(
    frame: Any,
    response: str,
    factors: str | Sequence[str],
    type: int = 2,
    *,
    interactions: bool | Sequence[str] = True,
    welch: bool = False,
    confidence: float = 0.95,
) -> Anova:
    """Whether the mean of ``response`` differs among the levels of ``factors``, which may be numbers.

    Type 1 adjusts a term for those before it, 2 for all that do not contain it, and 3 for all the others.
    ``interactions`` is all, none, or a list such as ``["a:b"]``. ``welch`` lets the variances differ.
    """
    kind, confidence = as_count(type, "type", 1, 3), as_confidence(confidence)
    layout = Layout(frame, str(response), names_of(factors))
    terms, notes = layout.model(interactions)
    full = layout.fit(terms)
    error, df = layout.error(full), layout.n_used - full.rank

    spread = error + float(layout.counts @ layout.means**2)

    def line(name: str, smaller: Any, larger: Any) -> Line:
        gain, rank = smaller.residuals - larger.residuals, larger.rank - smaller.rank
        if not rank:
            notes.append(_("{term} cannot be told apart from the other terms.", term=name))
            return Line(name, 0.0, 0, math.nan)
        sum_sq = float(gain @ gain)
        sum_sq *= sum_sq > 1e-28 * spread  # Else it is only rounding.
        statistic = sum_sq / rank / (error / df)
        return Line(
            name, sum_sq, rank, sum_sq / rank, statistic, float(Null("F", (rank, df)).p_value(statistic))
        )

    lines, errors = [], []
    for place, term in enumerate(terms):
        others = terms[:place] if kind == 1 else [other for other in terms if not term <= other]
        without = layout.without(term, terms) if kind == 3 else layout.fit(others)
        pair = without, full if kind == 3 else layout.fit([*others, term])
        lines.append(line(layout.name(term), *pair))
        errors.append((layout.error(pair[0]), layout.error(pair[1])))
    whole = lines[0] if len(terms) == 1 else line("", layout.fit([]), full)
    lines.append(Line("residual", error, df, error / df))
    if welch:
        lines = _welch(layout, *lines)
        whole = lines[0]
    analysis = Analysis(layout, terms, notes, None if welch else kind, confidence, lines, errors)
    return Anova(
        *(layout.n_used, layout.n_dropped, whole.F, (whole.df, lines[-1].df), whole.p_value),
        r_squared=whole.sum_sq / (whole.sum_sq + error),
        residual_sd=math.sqrt(error / df),
        _analysis=analysis,
        _working=later("stats.linear.anova_steps.working", analysis),
        _picture=later("stats.linear.pictures.anova_picture", layout, terms),
    )


def welch_sums(layout: Layout) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The groups' weights, their means less the weighted mean, the weighted sum of squares, and Welch's Λ."""
    weights = layout.counts / layout.variances
    gaps = layout.means - weights @ layout.means / weights.sum()
    doubt = ((1 - weights / weights.sum()) ** 2 / (layout.counts - 1)).sum()
    return weights, gaps, float(weights @ gaps**2), float(doubt)


def _welch(layout: Layout, *lines: Line) -> list[Line]:
    if len(layout.factors) > 1:
        raise InputError(_("Welch's test takes one factor."))
    if (flat := ~(layout.variances > (1e-14 * layout.means) ** 2)).any():
        level = (layout.factors[0].levels or [])[flat.argmax()]
        raise InputError(
            _("Welch's test needs two different values in each group, and “{level}” has not.", level=level)
        )
    (*_groups, sum_sq, doubt), k = welch_sums(layout), len(layout.counts)
    statistic, df = sum_sq / (k - 1) / (1 + 2 * (k - 2) * doubt / (k**2 - 1)), (k**2 - 1) / (3 * doubt)
    p_value = float(Null("F", (k - 1, df)).p_value(statistic))
    return [lines[0]._replace(F=statistic, p_value=p_value), lines[1]._replace(df=df)]
