"""What tests assume of their samples, checked where the data allow."""

import math
from collections.abc import Sequence

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.stats.significance.base import Assumption
from chalkwork.stats.significance.checks import normality_of, spreads_of
from chalkwork.stats.significance.samples import Sample, length
from chalkwork.stats.tails import Null
from chalkwork.stats.words import p_words

CHECK_LEVEL = 0.05  # whatever the confidence of the test


def normal_enough(samples: Sequence[Sample], instead: str) -> list[Assumption]:
    """For a test of means, which needs only the mean, or the difference of two, to be nearly normal."""
    tests = [
        normality_of(one) if one.centred is not None and one.n > 2 and one.sd else None for one in samples
    ]
    errors = np.array([one.sd / math.sqrt(one.n) for one in samples])
    skews = [test.skewness / math.sqrt(test.n_used) if test else 0 for test in tests]
    skew = (errors * [1, -1][: len(errors)] / (length(errors) or 1)) ** 3 @ skews
    # Cochran's rule, n > 28 + 25·skewness², in terms of the estimate's own skewness.
    is_large = bool(28 / (len(samples) * min(one.n for one in samples)) + 25 * skew**2 < 1)
    found = []
    for name, test in zip((one.name for one in samples), tests, strict=True):
        slots = {"name": name, "p": test and p_words(test.p_value)}
        if test is None:
            note = _("“{name}” should be roughly normal, or large.", name=name)
        elif test.p_value >= CHECK_LEVEL:
            note = _("“{name}” shows no clear departure from normality ({p}).", **slots)
        elif is_large:
            note = _("“{name}” is not normal ({p}), but there are enough values to make up for it.", **slots)
        else:
            note = _("“{name}” is not normal ({p}), and there are too few values to make up for it.", **slots)
        holds = None if test is None else is_large or test.p_value >= CHECK_LEVEL
        found.append(Assumption("normality", holds, note, instead))
    return found


def equally_spread(samples: Sequence[Sample], instead: str) -> Assumption:
    try:
        if all(sample.centred is not None for sample in samples):
            p_value = spreads_of(samples).p_value
        else:  # Figures allow only the ratio of variances.
            first, second = sorted(samples, key=lambda sample: sample.sd)
            null = Null("F", (first.n - 1, second.n - 1))
            p_value = float(null.p_value((first.sd / second.sd) ** 2, "two-sided"))
    except InputError:
        p_value = math.nan
    if math.isnan(p_value):
        note = _("The groups should be equally spread.")
        return Assumption("equal_variances", None, note, instead)
    if holds := p_value >= CHECK_LEVEL:
        note = _("The groups show no clear difference in spread ({p}).", p=p_words(p_value))
    else:
        note = _(
            "The groups differ in spread ({p}), which this test assumes they do not.", p=p_words(p_value)
        )
    return Assumption("equal_variances", holds, note, instead)


def symmetric(sample: Sample, instead: str) -> Assumption:
    """By the third L-moment, since a heavy tail upsets the skewness and its error alike."""
    note, n = _("“{name}” should be spread alike on both sides of its centre.", name=sample.name), sample.n
    if n < 3 or not sample.sd:
        return Assumption("symmetry", None, note, instead)
    steps, below = np.diff(np.sort(sample.centred)) / sample.sd, np.arange(1, n) / n
    moment = steps @ (below * (1 - below) * (2 * below - 1))
    influence = np.append(0, (steps * (1 - 6 * below * (1 - below))).cumsum())
    p_value = float(Null("T", (n - 1,)).p_value(moment / math.sqrt(influence.var() / (n - 2)), "two-sided"))
    if holds := p_value >= CHECK_LEVEL:
        note = _("“{name}” shows no clear skew ({p}).", name=sample.name, p=p_words(p_value))
    else:
        note = _(
            "“{name}” is skewed ({p}), which this test assumes it is not.",
            name=sample.name,
            p=p_words(p_value),
        )
    return Assumption("symmetry", holds, note, instead)
