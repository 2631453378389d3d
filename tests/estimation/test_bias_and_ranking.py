import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import chalkwork as cw
from chalkwork import distributions as d


@pytest.mark.parametrize("n", [1, 2, 10])
def test_the_gaussian_mean_is_unbiased_and_the_variance_is_not(n):
    mean, variance = (d.bias(name, d.Normal(3, 2), n, rng=0) for name in ("mean", "variance"))
    assert mean.value == 0 and variance.expectation == 4 * Fraction(n - 1, n)
    for found in mean, variance:
        assert found.derived and abs(found.simulated - float(found)) <= 4 * found.standard_error
        assert found.explain("zh").check() >= 4


@pytest.mark.parametrize(
    ("estimator", "source", "truth", "expected"),
    [
        ("sample-variance", "poisson(3)", None, 0),
        ("rate", "exponential(2)", None, 2 / 4),
        ("sd", "normal(0, 1)", None, math.sqrt(2 / 5) * math.gamma(2.5) - 1),
        (np.max, "uniform(0, 6)", 6, -1),
    ],
)
def test_simulated_bias_matches_theory(estimator, source, truth, expected):
    found = d.bias(estimator, source, 5, truth=truth, repeats=4000, rng=1)
    assert found.simulated == pytest.approx(expected, abs=4 * found.standard_error)
    assert found.standard_error < 0.04 and "<svg" in found.report().html()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.max,), "Give truth"),
        (("mode",), "choose from"),
        (("mean", "t(1)"), "no finite"),
        (("sd", "normal", 1), "larger"),
    ],
)
def test_bias_refuses(arguments, words):
    with pytest.raises(cw.InputError, match=words):
        d.bias(*arguments, repeats=10)


@pytest.mark.parametrize(
    "source",
    [
        *(
            d.Normal(5, 2),
            d.StudentT(3, 50, 2),
            d.LogNormal(0, 1),
            d.Gamma(3, 2),
            d.Exponential(2),
            d.Beta(2, 0.7),
        ),
        *(d.Uniform(2, 3), d.Poisson(2), d.NegativeBinomial(2, 0.2), d.Geometric(0.3), d.Bernoulli(0.3)),
        *(d.Categorical({"a": 0.3, "b": 0.7}), d.Categorical(dict.fromkeys(range(1, 7), "1/6"))),
    ],
    ids=repr,
)
def test_the_true_family_ranks_first(source):
    found = d.rank_families(source.sample(3000, 0))
    assert type(found.distribution) is type(source)
    assert found.explain().check() and "mixture" not in str(found.summary())


def test_scores_against_scipy_and_in_other_units():
    x = np.random.default_rng(0).gamma(3, 2, 200)
    found = d.rank_families(x)
    peer = stats.gamma(*stats.gamma.fit(x, floc=0))
    best = found.candidates[0]
    assert best.bic == pytest.approx(2 * math.log(200) - 2 * peer.logpdf(x).sum())
    assert best.distance == pytest.approx(stats.kstest(x, peer.cdf).statistic)
    assert [one.family for one in d.rank_families(x * 1e6).candidates] == [
        one.family for one in found.candidates
    ]
    assert "Beta" in found.unsuited


def test_whole_numbers_score_a_density_by_its_probability_of_rounding():
    x = np.random.default_rng(0).poisson(1, 100)
    scores = {one.family: one.log_likelihood for one in d.rank_families(x, ["poisson", d.Normal]).candidates}
    normal = stats.norm(x.mean(), x.std())
    assert scores["Normal"] == pytest.approx(np.log(normal.cdf(x + 0.5) - normal.cdf(x - 0.5)).sum())


def test_two_peaks_suit_no_family(shared):
    assert "mixture" in str(d.rank_families(shared("series/faithful.csv").iloc[:, 0]).summary())


def test_fit_distribution(chalkwork):
    volume = cw.examples.load("nile")["volume"]
    found = chalkwork("fit distribution nile.csv --json --report page.html")
    assert (found["n_rows"], found["columns"]) == (100, ["volume"])
    assert found["log_likelihood"] == found["candidates"][0]["log_likelihood"]
    assert "<svg" in Path("page.html").read_text(encoding="utf-8")
    one = chalkwork("fit distribution nile.csv --family normal --json")
    assert one["log_likelihood"] == pytest.approx(stats.norm(*stats.norm.fit(volume)).logpdf(volume).sum())
    assert len(chalkwork("fit distribution nile.csv --family normal,gamma --json")["candidates"]) == 2
    assert "最大似然" in chalkwork(
        "fit distribution --example penguins --columns species --explain --lang zh"
    )


def test_estimate_commands(chalkwork):
    coin = "bernoulli --values '1 0' --weights '7 3' --json"
    assert chalkwork(f"estimate mle {coin}")["parameters"] == {"p": 0.7}
    assert chalkwork(f"estimate map {coin} --prior 'beta(a=2, b=2)'")["parameters"] == {"p": 2 / 3}
    assert chalkwork(f"estimate posterior {coin} --prior 'beta(2, 2)'")["parameters"] == {"a": 9, "b": 5}
    found = chalkwork("estimate map normal --values 4 --known sd=1 --prior 'mean=normal(0, 1)' --json")
    assert found["parameters"] == {"mean": 2}
    assert chalkwork("estimate bias -n 4 --json")["expectation"] == 0.75
    Path("calls.csv").write_text("calls,days\n0,3\n2,1\n,5\n")
    assert chalkwork("estimate mle poisson calls.csv --weights days --json")["parameters"] == {"rate": 0.5}
    assert len(chalkwork("estimate mle mvn --example penguins --json")["parameters"]["mean"]) == 4


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("estimate mle normal", "--values"),
        ("estimate mle normal nile.csv --values 1", "--values"),
        ("estimate mle normal --values '1 2' --known 2", "--known"),
        ("estimate mle normal --values '1 2' --columns a", "--columns"),
        ("estimate mle beta nile.csv", "Row 1 of “volume”"),
        ("estimate mle weibull nile.csv", "choose from"),
        ("fit distribution --example penguins", "--columns"),
        ("fit distribution nile.csv --known sd=1", "--family"),
    ],
)
def test_commands_refuse_in_one_line(chalkwork, command, words):
    assert words in chalkwork(command, status=2)


def test_the_rank_of_rounded_values_does_not_depend_on_their_unit():
    x = d.Normal(10, 2).sample(300, 0).round()
    ones, tens = (d.rank_families(x * unit).candidates[0] for unit in (1, 10))
    fitted = stats.norm(x.mean(), x.std())
    assert ones.family == tens.family == "Normal" and ones.distance == pytest.approx(tens.distance)
    assert tens.log_likelihood == pytest.approx(np.log(fitted.cdf(x + 0.5) - fitted.cdf(x - 0.5)).sum())
