"""The working of a distribution of several values puts a point into its density."""

import numpy as np
import pytest

from chalkwork import distributions as d

WIDE = np.eye(40) + 0.5


@pytest.mark.parametrize(
    "distribution",
    [
        d.Independent([d.Poisson(rate) for rate in range(1, 30)]),
        d.Independent([d.Categorical([0.2, 0.8], ["a", "b"]), d.Categorical([0.5, 0.5], [3, 4])]),
        d.Independent([d.Gamma(0.01, 2)]),
        d.DirichletMultinomial(0, [1, 2]),
        d.DirichletMultinomial(5, "1/3 2/3"),
        d.DirichletMultinomial(10**6, np.arange(1, 50)),
        d.MultivariateT(0.5, np.zeros(40), WIDE * 1e-20),
        d.MultivariateT(1e6, [0, 1], [[2, 1], [1, 2]]),
        d.NormalInverseGamma(1e6, 0.1, 0.5, 1e-9),
        d.NormalInverseWishart([3], 2, 1, [[4]]),
        d.NormalInverseWishart(np.ones(40), 3, 45, WIDE),
    ],
    ids=lambda distribution: type(distribution).__name__,
)
def test_the_density_is_checked(distribution):
    for lang in "en", "zh":
        assert distribution.explain(lang).check() == 1
        assert distribution.explain(lang).latex()
