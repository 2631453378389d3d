"""Whether a linear model's residuals look Gaussian, with one variance."""

from contextlib import suppress

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.stats.results import Test
from chalkwork.stats.significance.assumptions import CHECK_LEVEL
from chalkwork.stats.significance.checks import equal_variances, normality
from chalkwork.stats.words import p_words
from chalkwork.working.steps import Conclusion


def thirds(fitted: np.ndarray) -> np.ndarray:
    """Low, middle and high fitted values. A variance that is not constant mostly follows the mean."""
    return np.quantile(fitted, [1 / 3, 2 / 3]).searchsorted(fitted)


def checks(residuals: np.ndarray, groups: np.ndarray | None) -> dict[str, Test]:
    """Each is left out if the rows are too few for it."""
    found: dict[str, Test] = {}
    with suppress(InputError):
        found["normality"] = normality(residuals)
    if groups is not None and (enough := np.bincount(groups)[groups] > 2).any():
        with suppress(InputError):
            found["equal_variances"] = equal_variances(residuals[enough], by=groups[enough])
    return found


def checks_step(found: dict[str, Test], advice: Message | None = None) -> Conclusion:
    """``advice`` is for variances that differ."""
    notes = []
    if test := found.get("normality"):
        p = p_words(test.p_value)
        notes.append(
            _("The residuals show no clear departure from normality ({p}).", p=p)
            if test.p_value >= CHECK_LEVEL
            else _(
                "The residuals are not normal ({p}), which matters most with few rows: look for outliers.",
                p=p,
            )
        )
    if test := found.get("equal_variances"):
        p = p_words(test.p_value)
        notes.append(
            _("The residuals show no clear difference in spread ({p}).", p=p)
            if test.p_value >= CHECK_LEVEL
            else _(
                "The residuals differ in spread ({p}), so p-values and intervals may be off. {advice}",
                p=p,
                advice=advice or _("If the response is positive, its logarithm often helps."),
            )
        )
    return Conclusion(_("The rows must be independent, which only the study's design can tell."), *notes)
