"""Estimates from Dask's data and from mapped files are those from memory."""

import numpy as np
import pandas as pd
import pytest
from dask_forms import as_array, as_frame
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.distributions.estimation.catalogue import LIKELIHOODS

NORMAL = d.MultivariateNormal([1e9, 0], [[2, 1], [1, 3]])
SOURCES = [
    *(d.Bernoulli(0.3), d.Binomial(9, 0.3), d.Geometric(0.3), d.Poisson(4), d.NegativeBinomial(3, 0.3)),
    *(d.Categorical([0.9, 0.09, 0.01]), d.Multinomial(9, [0.5, 0.3, 0.2]), d.Uniform(2, 5), d.Exponential(2)),
    *(
        d.Normal(1e6, 2),
        d.LogNormal(1, 2),
        d.Gamma(2, 3),
        d.InverseGamma(2, 3),
        d.Beta(2, 3),
        d.ChiSquared(4),
    ),
    *(d.StudentT(3, 1, 2), d.F(5, 8), d.Dirichlet([2, 3, 4]), NORMAL, d.InverseWishart(6, np.eye(2))),
]


def assert_same(found, wanted, rtol=1e-9):
    for name in wanted.parameters:
        assert_allclose(
            np.asarray(found.parameters[name], float), np.asarray(wanted.parameters[name], float), rtol
        )
        assert_allclose(found.standard_errors[name], wanted.standard_errors[name], 1e-6)
    assert found.log_likelihood == pytest.approx(wanted.log_likelihood, rel=1e-9)
    assert found.n == pytest.approx(wanted.n) and found.explain().check() > 0


def test_every_family_is_here():
    assert {type(source) for source in SOURCES} == set(LIKELIHOODS)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: type(source).__name__)
def test_each_family_with_weights_and_a_partition_of_gaps(source, tmp_path, monkeypatch):
    x, weights = source.sample(300, rng=0).astype(float), np.random.default_rng(0).uniform(0, 2, 300)
    x[100], weights[240:] = np.nan, 0
    family, known = type(source), {"n": 9} if isinstance(source, d.Binomial) else {}
    wanted = d.estimate(family, x, weights=weights, **known)
    assert_same(d.estimate(family, as_array(x), weights=as_array(weights), **known), wanted)
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 70)
    np.save(tmp_path / "x.npy", x)
    assert_same(
        d.estimate(family, np.load(tmp_path / "x.npy", mmap_mode="r"), weights=weights, **known), wanted
    )


def test_frames_on_a_cluster(cluster, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(NORMAL.sample(300, rng=0) - [1e9, 0], columns=["a", "b"]).mask(
        rng.random((300, 2)) < 0.1
    )
    frame["count"], frame["word"] = rng.poisson(3, 300), np.sort(rng.choice(list("xyz"), 300))
    for family, columns in [
        ("mvn", ["a", "b"]),
        ("normal", "a"),
        ("poisson", "count"),
        ("categorical", "word"),
    ]:
        assert_same(found := d.estimate(family, as_frame(frame)[columns]), d.estimate(family, frame[columns]))
        found.plot()
    found, wanted = (d.posterior(d.Gamma(2, 1), "poisson", x["count"]) for x in (as_frame(frame), frame))
    assert found.distribution.parameters == wanted.distribution.parameters


def test_the_answer_does_not_rest_on_the_values_kept_to_show(monkeypatch):
    monkeypatch.setattr("chalkwork.distributions.estimation.outside.MOST_COPIED", 20)
    for source in d.StudentT(3, 1, 2), d.Poisson(3), d.Gamma(2, 3), NORMAL:
        x = source.sample(1000, rng=0)
        assert_same(d.estimate(type(source), as_array(x)), d.estimate(type(source), x), 1e-6)


def test_a_bad_value_is_named_by_its_row():
    with pytest.raises(cw.InputError, match="Row 251 of “x” is -1"):
        d.estimate("gamma", as_array(np.where(np.arange(300) == 250, -1, 2.0)))
    with pytest.raises(cw.InputError, match="no values"):
        d.estimate("gamma", as_array(np.full(30, np.nan)))
