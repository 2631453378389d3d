import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork import processes

N = 20_000
# Each process, and the law of its value at the end.
CASES = {
    "bernoulli": (lambda: processes.bernoulli(0.3, 20, paths=N, rng=0), stats.binom(20, 0.3), 1, 0),
    "walk": (lambda: processes.random_walk(20, "2/3", paths=N, rng=0), stats.binom(20, 2 / 3), 2, -20),
    "poisson": (lambda: processes.poisson(1.5, 4, 20, paths=N, rng=0), stats.poisson(6), 1, 0),
    "brownian": (
        lambda: processes.brownian_motion(4, 20, drift=0.5, volatility=3, paths=N, rng=0),
        stats.norm(2, 6),
        1,
        0,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_paths_have_the_law_of_the_process(name):
    draw, law, scale, shift = CASES[name]
    paths = draw()
    points, values = law.ppf([0.1, 0.3, 0.5, 0.7, 0.9]), paths.values
    assert_allclose(((values[:, -1:] - shift) / scale <= points).mean(axis=0), law.cdf(points), atol=0.012)
    assert_allclose(
        [paths.means[-1], paths.variances[-1]], [scale * law.mean() + shift, scale**2 * law.var()]
    )
    assert (
        not values[:, 0].any() and abs(np.corrcoef(values[:, 10], values[:, 20] - values[:, 10])[0, 1]) < 0.03
    )
    assert paths.explain().check() == 4 and "<svg" in paths.report("zh").html()


def test_the_waits_between_arrivals_are_exponential():
    paths = processes.poisson(2, 2000, 7, rng=0)
    assert stats.kstest(np.diff(paths.arrivals[0]), stats.expon(scale=0.5).cdf).pvalue > 0.01
    assert paths.arrivals[0].searchsorted(paths.times, side="right").tolist() == paths.values[0].tolist()


@pytest.mark.parametrize(
    "call",
    [
        lambda: processes.bernoulli(1.2, 5),
        lambda: processes.random_walk(0),
        lambda: processes.poisson(1e12, 1),
        lambda: processes.brownian_motion(-1),
        lambda: processes.brownian_motion(steps=10**6, paths=10**6),
    ],
)
def test_bad_input(call):
    with pytest.raises(cw.InputError):
        call()


def test_the_command(chalkwork):
    assert chalkwork("process random-walk -p 1 --steps 3 --output w.csv --json")["values"] == [[0, 1, 2, 3]]
    assert cw.read_table("w.csv").to_dict("list") == {"time": [0, 1, 2, 3], "path_0": [0, 1, 2, 3]}


def test_the_working_of_a_poisson_process_lists_its_first_arrivals():
    paths = processes.poisson(2, 10, rng=0)
    rows = paths.explain().steps[1].content[0].rows
    assert rows == [[time, 1, count + 1] for count, time in enumerate(paths.arrivals[0][:6])]
