import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork.distributions import MultivariateNormal, Normal
from chalkwork.sampling import gibbs

COV = [[1, 0.8], [0.8, 1]]


def given(other):
    return lambda rng, state: rng.normal(0.8 * state[other], 0.6)


@pytest.mark.parametrize(
    ("conditionals", "vectorized"),
    [
        (MultivariateNormal([0, 0], COV), False),
        ({"x": "normal(0.8y, 0.6)", "y": lambda rng, state: Normal(0.8 * state["x"], 0.6)}, False),
        ({"x": given("y"), "y": given("x")}, False),
        ({"x": given("y"), "y": given("x")}, True),
    ],
)
def test_a_correlated_normal(conditionals, vectorized):
    run = gibbs(conditionals, [30, -30], 1200, 8, vectorized, rng=0, warm_up=50)
    assert_allclose(np.cov(run.draws.reshape(-1, 2).T), COV, atol=0.08)
    # Each variable is an autoregression with coefficient 0.8².
    assert_allclose(run.ess, 9600 * (1 - 0.64) / (1 + 0.64), rtol=0.2)
    assert run.reliable and run.explain().check() == 4


def test_a_count_and_its_probability_give_the_beta_binomial():
    run = gibbs(
        {"k": "binomial(6, θ)", "θ": "beta(k + 2, 10 - k)"}, {"k": 0, "θ": 0.5}, 1000, rng=0, warm_up=20
    )
    shares = np.bincount(run.draws[..., 0].astype(int).ravel()) / 8000
    assert_allclose(shares, stats.betabinom(6, 2, 4).pmf(range(7)), atol=0.025)


def test_a_block_of_variables():
    conditionals = {
        "m": lambda rng, s: rng.normal(s["w"].sum() / 3, 3**-0.5),
        "w": lambda rng, s: rng.normal(s["m"], 1, 2),
    }
    run = gibbs(conditionals, [{"m": m, "w": [0, 0]} for m in range(4)], rng=0)
    assert run.names == ["m", "w[0]", "w[1]"] and run.draws.shape == (4, 2000, 3)
    assert_allclose(run.sd**2, [1, 2, 2], rtol=0.1)


@pytest.mark.parametrize(
    ("conditionals", "start", "words"),
    [
        ({"x": "normal(3y, 1)", "y": "normal(3x, 1)"}, 0, "one joint distribution"),
        ({"x": "normal(0, y)", "y": "normal(x, 1)"}, 0, "Drawing x failed .* y = 0. sd must be"),
        ({"x": "normal(z, 1)"}, 0, "uses z"),
        ({"x": "normal(1, 2, 3)"}, 0, r"Normal\(mean, sd\)"),
        ({"x": "2"}, 0, "must be a function"),
        ({"x": lambda rng, state: [1, 2]}, 0, "must return"),
        ({"x": "normal(0, 1)"}, {"y": 1}, "each of x"),
        ([given("x")], 0, "dict"),
    ],
)
def test_bad_input(conditionals, start, words):
    with pytest.raises(cw.InputError, match=words):
        gibbs(conditionals, start, 10, rng=0)
