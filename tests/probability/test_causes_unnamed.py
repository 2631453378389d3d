"""Causes that were given no names, in each form of number."""

from fractions import Fraction
from itertools import product

import numpy as np
from pytest import approx

from chalkwork.probability import bayes, total_probability


def test_a_number_is_called_a_cause():
    found = bayes("0.4 0.6", "0.5 0.9")
    assert found.posterior == {0: Fraction(10, 37), 1: Fraction(27, 37)}
    assert "the chance of cause 0 from" in str(found.summary())
    assert "原因 1" in str(found.explain("zh"))
    assert found.report().html()


def test_every_mixture_of_exact_and_float_input(worked):
    prior, likelihood = [Fraction(k, 55) for k in range(11)], [Fraction(1, k) for k in range(1, 12)]
    evidence = sum(p * q for p, q in zip(prior, likelihood, strict=True))
    assert bayes(prior, likelihood).evidence == evidence
    for first, second in product(*((part, np.array(part, float)) for part in (prior, likelihood))):
        found = bayes(first, second)
        assert (found.evidence, found.posterior[3]) == approx((evidence, prior[3] / 4 / evidence))
        worked(found)
        assert total_probability(first, np.multiply(second, 0)).value == 0
