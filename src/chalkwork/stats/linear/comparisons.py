"""Which pairs of a factor's levels differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.io.arrays import as_choice, as_count
from chalkwork.io.columns import names_of
from chalkwork.language import Message, _
from chalkwork.stats.linear import studentized
from chalkwork.stats.linear.layout import Layout, Term
from chalkwork.stats.results import Counted, as_confidence
from chalkwork.stats.tails import Null
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    import pandas as pd

_METHODS = ("tukey", "lsd", "bonferroni", "holm")
_MOST_LEVELS = 200


class Pairs(NamedTuple):
    """What was computed. ``columns`` are those of the table."""

    layout: Layout
    terms: list[Term]
    notes: list[Message]
    place: int
    method: str
    confidence: float
    variance: float
    df: int
    means: np.ndarray  # less the layout's origin
    critical: float  # how many standard errors an interval reaches
    columns: dict[str, Any]

    @property
    def names(self) -> list[str]:
        return [f"{a} - {b}" for a, b in zip(self.columns["level"], self.columns["against"], strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons(Counted):
    """``means`` weights the levels of any other factors alike. ``df`` is that of the model's error."""

    method: str
    means: dict[Any, float]
    df: int
    _pairs: Pairs = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each pair, such as "b - a": difference, low, high, p_value, standard_error."""
        import pandas as pd

        return pd.DataFrame(self._pairs.columns, index=self._pairs.names)

    def to_dict(self) -> dict[str, Any]:
        notes = list(map(str, self._pairs.notes))
        return {**super().to_dict(), "table": plain(self.table.to_dict("records")), "notes": notes}

    def __repr__(self) -> str:
        return f"Comparisons({self.method}, n_used={self.n_used}, n_dropped={self.n_dropped})\n{self.table}"


def tukey(
    frame: Any,
    response: str,
    factor: str,
    others: str | Sequence[str] = (),
    *,
    method: str = "tukey",
    interactions: bool | Sequence[str] = True,
    confidence: float = 0.95,
) -> Comparisons:
    """Compare every pair of ``factor``'s levels, against the error of a model that has the ``others`` too.

    ``method`` is tukey (Tukey and Kramer's), lsd (no adjustment), bonferroni or holm.
    """
    layout = Layout(frame, str(response), [str(factor), *names_of(others)])
    return compared(layout, *layout.model(interactions), factor, method, as_confidence(confidence))


def compared(
    layout: Layout, terms: list[Term], notes: list[Message], factor: str, method: str, confidence: float
) -> Comparisons:
    names, method = [column.name for column in layout.factors], as_choice(method, "method", _METHODS)
    place = names.index(as_choice(str(factor), "factor", names))
    levels = layout.factors[place].levels or []
    k = as_count(len(levels), _("The number of labels in “{name}”", name=factor), 2, _MOST_LEVELS)
    fit = layout.fit(terms)
    means, covariance = layout.marginal_means(place, fit)
    df, (b, a) = layout.n_used - fit.rank, np.triu_indices(k, 1)
    variance, null = layout.error(fit) / df, Null("T", (df,))
    difference = means[a] - means[b]
    error = np.sqrt(variance * (covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]))
    t = abs(difference) / error
    if method == "tukey":
        p_value = np.exp(studentized.log_survival(math.sqrt(2) * t, k, df))
        critical = studentized.critical(1 - confidence, k, df) / math.sqrt(2)
    else:
        count = 1 if method == "lsd" else len(t)
        p_value, critical = 2 * null.p_value(t), float(null.critical(1 - (1 - confidence) / count))
        p_value = np.minimum(_holm(p_value) if method == "holm" else count * p_value, 1)
    columns = {
        "difference": difference,
        "low": difference - critical * error,
        "high": difference + critical * error,
        "p_value": p_value,
        "standard_error": error,
        "level": [levels[at] for at in a],
        "against": [levels[at] for at in b],
    }
    pairs = Pairs(layout, terms, notes, place, method, confidence, variance, df, means, critical, columns)
    return Comparisons(
        *(layout.n_used, layout.n_dropped, method),
        means=dict(zip(levels, (means + layout.origin).tolist(), strict=True)),
        df=df,
        _pairs=pairs,
        _working=later("stats.linear.comparison_steps.working", pairs),
        _picture=later("stats.linear.pictures.comparisons_picture", pairs),
    )


def _holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = p_values.argsort(), np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted
