"""Causes that were given no names."""

from fractions import Fraction

from chalkwork.probability import bayes


def test_a_number_is_called_a_cause():
    found = bayes("0.4 0.6", "0.5 0.9")
    assert found.posterior == {0: Fraction(10, 37), 1: Fraction(27, 37)}
    assert "the chance of cause 0 from" in str(found.summary())
    assert "原因 1" in str(found.explain("zh"))
    assert found.report().html()
