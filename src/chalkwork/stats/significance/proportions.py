"""The z test of one proportion, or of the difference between two."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_number
from chalkwork.io.columns import Column
from chalkwork.io.labels import Label
from chalkwork.language import _
from chalkwork.stats.results import Effect, as_confidence
from chalkwork.stats.significance.base import INDEPENDENCE, Assumption, Significance
from chalkwork.stats.significance.intervals import wilson
from chalkwork.stats.significance.samples import need_groups, no_variation, read_groups
from chalkwork.stats.tails import ALTERNATIVES, Null
from chalkwork.working.cells import first_few
from chalkwork.working.expressions import Number

_PLAIN_OUTCOMES = (("1", "0"), ("true", "false"), ("yes", "no"), ("是", "否"))


@dataclass(frozen=True, eq=False)
class Proportions(Significance):
    """``null_value`` is the proportion supposed: the one given, or for two groups their pooled one."""

    groups: list[str]
    success: Label | None
    successes: list[int]
    trials: list[int]
    null_value: float
    standard_error: float
    _steps, _drawn = "proportion_steps.working", "proportions"

    @property
    def _shares(self) -> list[Effect]:
        counts = zip(self.successes, self.trials, strict=True)
        return [wilson("proportion", k / n, n, self.confidence) for k, n in counts]

    def _less(self, name: str, scale: Any) -> Effect:
        """Newcombe's interval: the two sides' Wilson intervals, on ``scale``, are squared and added."""
        ends = [(share.low, share.value, share.high) for share in self._shares] + [(self.null_value,) * 3]
        (low, first, high), (other_low, second, other_high) = scale(np.array(ends[:2])).tolist()
        below = math.hypot(first - low, other_high - second)
        above = math.hypot(high - first, second - other_low)
        return Effect(name, first - second, first - second - below, first - second + above, self.confidence)

    @cached_property
    def estimate(self) -> Effect:
        return self._shares[0] if len(self.groups) == 1 else self._less("proportion_difference", np.asarray)

    @cached_property
    def effect(self) -> Effect:
        return self._less("cohen_h", lambda shares: 2 * np.arcsin(np.sqrt(shares)))

    @cached_property
    def assumptions(self) -> list[Assumption]:
        least = min(self.trials) * min(self.null_value, 1 - self.null_value)
        note = _(
            "The normal curve needs 5 expected successes and 5 failures in each group. The least here is "
            "{least}.",
            least=Number(least),
        )
        instead = "chi2_fit" if len(self.groups) == 1 else "fisher_test"
        return [INDEPENDENCE, Assumption("expected_counts", least >= 5 - 1e-9, note, instead)]


def proportion_test(
    x: Any,
    y: Any = None,
    *,
    trials: Any = None,
    by: Any = None,
    success: Any = None,
    p: Any = None,
    alternative: str = "two-sided",
    confidence: float = 0.95,
) -> Proportions:
    """Whether one proportion is ``p`` (1/2), or two are equal.

    ``x`` and ``y`` are numbers of successes in ``trials`` (one number, or one for each), or else columns of
    outcomes, of which ``success`` is counted.
    """
    if trials is None:
        columns, dropped = read_groups([x, y], by, "labels")
        need_groups(columns, 1 if by is None else 2, 2, "chi2_test")
        success = _success(columns, success)
        names, sizes = [column.name for column in columns], [len(column.values) for column in columns]
        counts = [
            int(np.count_nonzero(column.values == levels.index(success))) if success in levels else 0
            for column in columns
            for levels in [column.levels or []]
        ]
    elif by is not None:
        raise InputError(_("by splits one column into groups: give one column with it."))
    else:
        given = (
            np.array(numbers, object).ravel().tolist() for numbers in (x if y is None else [x, y], trials)
        )
        counts, sizes = _figures(*given)
        names, dropped = ["x", "y"][: len(counts)], 0
    if len(counts) == 2:
        if p is not None:
            raise InputError(_("Two proportions are compared with each other: leave p out."))
        share, gap = sum(counts) / sum(sizes), counts[0] / sizes[0] - counts[1] / sizes[1]
        if share in (0, 1):
            raise no_variation(names)
    elif not 0 < (share := as_number(0.5 if p is None else p, "p")) < 1:
        raise InputError(_("p must be between 0 and 1, not {value}.", value=p))
    else:
        gap = counts[0] / sizes[0] - share
    error, null = math.sqrt(share * (1 - share) * sum(1 / n for n in sizes)), Null("Z")
    p_value = float(null.p_value(gap / error, as_choice(alternative, "alternative", ALTERNATIVES)))
    method = "one_proportion_z" if len(counts) == 1 else "two_proportion_z"
    test = sum(sizes), dropped, gap / error, None, p_value, method, alternative
    return Proportions(*test, as_confidence(confidence), null, names, success, counts, sizes, share, error)


def _figures(counts: list[Any], sizes: list[Any]) -> tuple[list[int], list[int]]:
    sizes = [as_count(n, "trials") for n in sizes] * (len(counts) if len(sizes) == 1 else 1)
    counts = [as_count(k, _("A number of successes"), 0) for k in counts]
    if not 0 < len(counts) == len(sizes) < 3 or any(k > n for k, n in zip(counts, sizes, strict=True)):
        raise InputError(_("Give one or two numbers of successes, each at most its number of trials."))
    return counts, sizes


def _success(columns: list[Column], success: Any) -> Any:
    """The level that ``success`` spells, or else the one that plainly means it."""
    levels: list[Any] = list(dict.fromkeys(level for column in columns for level in column.levels or ()))
    spelled = {str(level).lower(): level for level in levels}
    if np.isscalar(success) and success in levels:
        return levels[levels.index(success)]
    if success is not None and (str(success).lower() in spelled or len(levels) == 1):
        return spelled.get(str(success).lower(), success)
    for yes, no in _PLAIN_OUTCOMES:
        if success is None and len(spelled) == len(levels) and spelled.keys() <= {yes, no}:
            return spelled.get(yes, yes)
    raise InputError(
        _(
            "Set {name} to the outcome to count, one of {levels}. For counts, give the trials.",
            name="success",
            levels=first_few(levels),
        )
    )
