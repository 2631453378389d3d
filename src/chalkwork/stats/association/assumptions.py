"""What each coefficient takes for granted, and the checks that the data allow."""

from contextlib import suppress

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.stats.association.inference import Correlation, infer
from chalkwork.stats.association.pair import Pair
from chalkwork.stats.association.pairwise import unit
from chalkwork.stats.words import p_words
from chalkwork.working.expressions import Number
from chalkwork.working.steps import Table

_RANKS = _(
    "Rank correlation assumes independent rows, and nothing of the columns' shapes. It measures a steady "
    "rise or fall, straight or not, and can miss a relation that turns back."
)
_PARTIAL = _(
    "Partial correlation assumes independent rows, and that the columns held fixed act in straight lines. "
    "Whatever they do beyond that stays in."
)
_COUNTS = _("Phi and Cramér's V assume independent rows, each of which is counted once.")
_SETS = _(
    "The test assumes independent rows, straight-line relations, and errors that are roughly normal with an "
    "even spread. The interval assumes that all the columns are roughly normal."
)
ASSUMED = {
    "pearson": _(
        "Pearson's r assumes independent rows, and measures only a straight-line relation. Its interval "
        "assumes that both columns are roughly normal."
    ),
    "point_biserial": _(
        "The point-biserial r assumes independent rows, and a measurement that is roughly normal, with the "
        "same spread in both groups."
    ),
    "biserial": _(
        "The biserial r assumes independent rows, and that the two groups come from cutting a quantity that "
        "is normal, as the measurement is. It estimates the correlation with that quantity."
    ),
    "eta": _(
        "The correlation ratio assumes independent rows, and a measurement that is roughly normal, with the "
        "same spread in every group."
    ),
    "kendall_w": _(
        "Kendall's W assumes that the judges work apart. Its interval is for these judges on other such "
        "items."
    ),
    **dict.fromkeys(("spearman", "kendall"), _RANKS),
    **dict.fromkeys(("partial_pearson", "partial_spearman"), _PARTIAL),
    **dict.fromkeys(("phi", "cramers_v"), _COUNTS),
    **dict.fromkeys(("multiple", "canonical"), _SETS),
}
# Strict, since there are several checks and a false alarm sends the reader to another method.
_DOUBTFUL, _LARGE_CHANGE, _LEAST_ROWS = 0.01, 0.1, 8


def spread_doubts(pair: Pair) -> list[Message]:
    from chalkwork.stats import equal_variances

    x, y = pair.scores
    with suppress(InputError):  # A group of one has no spread.
        if (p_value := equal_variances(y[x == x[0]], y[x != x[0]]).p_value) < _DOUBTFUL:
            p = p_words(p_value)
            return [_("The groups differ in spread ({p}), so trust Welch's t test over this p.", p=p)]
    return []


def pearson_checks(pair: Pair, result: Correlation) -> tuple[Table | None, list[Message]]:
    """Each check, and a sentence for the conclusion if it fails."""
    from chalkwork.stats import normality

    (x, y), r, n = map(unit, pair.scores), pair.r, result.n_used
    if n < _LEAST_ROWS:
        return None, []
    rows, doubts = [], []
    shapes = [normality(values).p_value for values in (x, y)]
    for column, p_value in zip(pair.columns, shapes, strict=True):
        rows.append([_("“{name}” is normal", name=column.name), p_words(p_value), p_value < _DOUBTFUL])
    if min(shapes) < _DOUBTFUL:
        doubts.append(_("A column is not normal, so the interval may be too narrow: compare Spearman's ρ."))
    with np.errstate(all="ignore"):
        bend = x * x - 1 / n - (x * x @ x) * x
        if abs(r) < 1 and bend @ bend > 1e-12 / n:
            p_value = infer("pearson", np.clip(unit(bend) @ unit(y - r * x), -1, 1), n - 1, 0.95).p_value
            rows.append([_("a parabola fits no better than a line"), p_words(p_value), p_value < _DOUBTFUL])
            if p_value < _DOUBTFUL:
                doubts.append(_("The relation bends, and r measures only its straight part."))
        share = n / (n - 1)
        spread = (1 - share * x * x) * (1 - share * y * y)
        without = np.where(spread > 1e-14, (r - share * x * y) / np.sqrt(spread), 0.0)
    other = Number(np.clip(without[np.abs(without - r).argmax()], -1, 1))
    hinges = abs(other.value - r) > max(_LARGE_CHANGE, 1.5 * (1 - r * r) / np.sqrt(n))
    rows.append([_("no one row decides r"), _("without the row that matters most, {r}", r=other), hinges])
    if hinges:
        doubts.append(
            _("Without one of the rows, r would be {r}: check that row, or use Spearman's ρ.", r=other)
        )
    table = [[what, found, _("in doubt") if fails else _("no sign against")] for what, found, fails in rows]
    return Table([_("assumption"), _("check"), _("finding")], table), doubts
