"""A long sample's logarithms are taken of products."""

import numpy as np
import pytest
from scipy import stats

from chalkwork import distributions as d


@pytest.mark.parametrize(("shape", "scale"), [(3, 2), (0.02, 1), (0.5, 1e-100), (1e4, 1e100)])
def test_the_shape_is_scipys(shape, scale):
    x = np.random.default_rng(0).gamma(shape, scale, 70_003)
    expected = stats.gamma.fit(x / scale, floc=0)[0]
    assert d.estimate(d.Gamma, x).distribution.shape == pytest.approx(expected, rel=1e-8)
