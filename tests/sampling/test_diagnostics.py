import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import chalkwork as cw
from chalkwork.sampling import diagnose, inverse_cdf, metropolis
from chalkwork.sampling.diagnostics import tail_shape

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def arviz():
    return pytest.importorskip("arviz")


def chains(rho, shape=(4, 1000)):
    return lfilter([1], [1, -rho], np.random.default_rng(0).standard_normal(shape))


DRAWS = {
    "independent": chains(0),
    "sticky": chains(0.9),
    "very sticky": chains(0.999, (4, 3000)),
    "alternating": chains(-0.7),
    "odd length": chains(0.5, (3, 501)),
    "short": chains(0.2, (2, 9)),
    "shifted": chains(0.5) + np.arange(4)[:, None],
    "one wider": chains(0.5) * [[1], [1], [1], [4]],
    "ties": chains(0.8).round(),
    "cauchy": np.tan(chains(0.7)),
}


@pytest.mark.parametrize("name", DRAWS)
def test_the_diagnostics_agree_with_arviz(arviz, name):
    found = diagnose(draws := DRAWS[name])
    tail = arviz.ess(draws, method="tail", prob=(0.05, 0.95))
    expected = arviz.rhat(draws), arviz.ess(draws), tail, arviz.mcse(draws)
    assert_allclose(
        np.ravel([found.r_hat, found.ess, found.ess_tail, found.standard_error]), np.hstack(expected)
    )
    assert found.explain().check() >= 3


def test_results_go_to_arviz_and_back(arviz):
    run = metropolis("-a^2 - (b - a)^2", 0, 300, rng=0)
    data = run.to_arviz()
    assert_allclose([arviz.rhat(data)[name] for name in run.names], run.r_hat)
    assert_allclose([arviz.ess(data)[name] for name in run.names], run.ess)
    assert_array_equal(diagnose(data).draws, run.draws)
    plain = inverse_cdf("exponential(1)", rng=0)
    assert plain.ess == pytest.approx(float(arviz.ess(plain.to_arviz())["x"]))


def test_the_tail_shape_agrees_with_arviz(arviz):
    weights = np.random.default_rng(0).pareto(1.5, 5000)
    if not hasattr(arviz, "psislw"):
        pytest.skip("ArviZ 1 has no psislw")
    assert tail_shape(weights) == pytest.approx(float(arviz.psislw(np.log(weights))[1]))


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (DRAWS["independent"], "The chains agree"),
        (DRAWS["independent"][0], "The one chain agrees"),
        (DRAWS["sticky"], "Draw more"),
        (DRAWS["shifted"], "disagree"),
        (DRAWS["one wider"], "disagree"),
        (np.full((4, 100), 50.0), "never moves"),
        (np.arange(4)[:, None] * np.ones(100), "never moves"),
    ],
)
def test_the_verdict(draws, words):
    found = diagnose(draws)
    assert words in found.verdict and found.reliable == words.startswith("The")
    assert "<svg" in found.report().html()


def test_only_wild_tails_are_called_so():
    assert "too heavy" in str(diagnose(DRAWS["cauchy"]).summary())
    assert "too heavy" not in str(diagnose(DRAWS["independent"]).summary())


@pytest.mark.parametrize(("unit", "origin"), [(1e-200, 0), (1e200, 0), (1, 1e6)])
def test_units_do_not_matter(unit, origin):
    plain, moved = diagnose(DRAWS["sticky"]), diagnose(DRAWS["sticky"] * unit + origin)
    assert_allclose([moved.r_hat, moved.ess, moved.sd / unit], [plain.r_hat, plain.ess, plain.sd], rtol=1e-5)


def test_tables_in_any_order_and_dicts_of_arrays():
    draws = chains(0.5, (2, 3, 50)).transpose(1, 2, 0)
    chain, draw = np.indices((3, 50)).reshape(2, -1)
    table = pd.DataFrame(
        {"chain": chain, "draw": draw, "a": draws[..., 0].ravel(), "b": draws[..., 1].ravel()}
    )
    assert_array_equal(diagnose(table.sample(frac=1, random_state=0)).draws, draws)
    assert diagnose({"w": draws, "s": draws[..., 0]}).names == ["w[0]", "w[1]", "s"]
    for bad in (
        table[1:],
        [1, 2, 3],
        [1, 2, 3, np.nan],
        {"a": draws, "b": draws[1:]},
        np.ones((2, 5, 2, 2)),
        {},
    ):
        with pytest.raises(cw.InputError):
            diagnose(bad)


@pytest.mark.parametrize("axes", [("chain", "draw"), (".chain", ".iteration"), ("Chain", "Iteration")])
def test_a_table_as_other_samplers_write_it(axes, chalkwork):
    draws = chains(0.8, (2, 50))
    table = pd.DataFrame({"mu": draws.ravel()}, pd.MultiIndex.from_product([[1, 2], range(50)], names=axes))
    table = table.sample(frac=1, random_state=0)
    assert_array_equal(diagnose(table).draws[..., 0], draws)
    table.to_csv("draws.csv")
    assert_allclose(np.array(chalkwork("sample diagnose draws.csv --json")["draws"]), draws[..., None])


def test_swapped_axes_and_gaps_are_refused():
    with pytest.raises(cw.InputError, match="laid out"):
        diagnose(chains(0).T)
    with pytest.raises(cw.InputError, match="Row 3 of column “mu”"):
        diagnose(pd.DataFrame({"mu": [1, 2, None, 4, 5]}))
