"""A function that cannot take its arguments is named before it is called."""

import numpy as np
import pytest

import chalkwork as cw
from chalkwork import sampling as s


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: s.metropolis(lambda x, y: 0, [0, 0]), r"log_density .* \(x\), but it takes \(x, y\)"),
        (lambda: s.metropolis("-x^2", proposal=lambda x: x), r"proposal .* \(rng, x\)"),
        (lambda: s.metropolis("-x^2", proposal=lambda r, x: x, log_proposal=lambda y: 0), r"\(y, x\)"),
        (lambda: s.gibbs({"a": lambda state: 0}), r"'a'.* \(rng, state\)"),
        (lambda: s.integrate(lambda: 1, (0, 1)), r"f must be a function of \(x\)"),
        (lambda: s.rejection(lambda x, k: x, 10, bounds=(0, 1)), r"\(x\)"),
        (lambda: cw.distributions.bias(lambda x, k: 0, truth=1), r"\(sample\)"),
        (lambda: cw.probability.probability("1..6", lambda: True), r"\(outcome\)"),
    ],
)
def test_a_wrong_signature(call, message):
    with pytest.raises(cw.InputError, match=message):
        call()


def test_other_functions_are_left_alone():
    assert s.integrate(np.sin, (0, np.pi), rng=0).value == pytest.approx(2, abs=0.05)
    with pytest.raises(TypeError):
        s.integrate(lambda x: len(x), (0, 1))
