from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import chalkwork as cw
from chalkwork import distributions as d
from chalkwork.distributions.typed import as_distribution

TYPED = d.MultivariateNormal("1 2", "3 1; 1 3")


def test_typed_parameters_give_fractions():
    ways = sum(1 for rolls in product(range(3), repeat=6) if 2 <= rolls.count(0) <= 4)
    assert d.Binomial(6, "1/3").probability(1.5, 4).value == Fraction(ways, 3**6)
    assert d.Geometric("1/6").probability(low=3).value == Fraction(25, 36)
    assert d.Uniform(0, 3).probability(-1, 0.1).value == Fraction(1, 30)
    die = d.Categorical(dict.fromkeys(range(1, 7), "1/6"))
    assert (die.moments().mean, die.moments().variance) == (Fraction(7, 2), Fraction(35, 12))
    assert d.Beta(9, 5).moments().mean == Fraction(9, 14)
    assert TYPED.condition({1: 3}).distribution.exact["cov"].tolist() == [[Fraction(8, 3)]]


def test_a_range_far_out_keeps_its_digits():
    expected = stats.norm.sf(20) - stats.norm.sf(21)
    assert d.Normal().probability(20, 21).value == pytest.approx(expected, rel=1e-12, abs=0)


def test_symbols_count_as_their_place():
    weather = d.Categorical({"sun": 0.5, "cloud": 0.3, "rain": 0.2})
    assert weather.cdf("cloud") == 0.8 and weather.quantile([0.5, 0.81]).tolist() == ["sun", "rain"]
    assert weather.probability("cloud", "rain").value == Fraction(1, 2)
    assert_allclose(weather.prob(["rain", "snow", None]), [0.2, 0, 1])


def random_normal(rng, size):
    root = rng.normal(size=(size, size + 2))
    units = 10 ** rng.uniform(-3, 3, size)
    return d.MultivariateNormal(rng.normal(size=size) * units, root @ root.T * np.outer(units, units))


@given(st.integers(0, 10**6), st.sampled_from([2, 3, 5, 9]))
def test_the_algebra_obeys_the_product_rule(seed, size):
    rng = np.random.default_rng(seed)
    normal = random_normal(rng, size)
    (x,), order = normal.sample(1, rng), rng.permutation(size)
    seen, rest = order[: size // 2], np.sort(order[size // 2 :])
    marginal, given = normal.marginal(seen), normal.condition({j: x[j] for j in seen})
    assert marginal.distribution.log_prob(x[seen]) == pytest.approx(given.log_evidence)
    assert given.log_evidence + given.distribution.log_prob(x[rest]) == pytest.approx(normal.log_prob(x))

    matrix, shift, noise = rng.normal(size=(2, size)) / normal.sd, rng.normal(size=2), np.diag([0.5, 2.0])
    reading = stats.multivariate_normal(matrix @ x + shift, noise)
    y = reading.rvs(random_state=rng)
    joint, posterior = normal.joint(matrix, noise, shift), normal.posterior(y, matrix, noise, shift)
    both = normal.log_prob(x) + reading.logpdf(y)
    assert joint.distribution.log_prob([*x, *y]) == pytest.approx(both)
    assert posterior.log_evidence + posterior.distribution.log_prob(x) == pytest.approx(both)

    other = d.MultivariateNormal(x, np.diag(normal.variance))
    multiplied = normal.product(other)
    expected = normal.log_prob(x) + other.log_prob(x)
    assert multiplied.log_evidence + multiplied.distribution.log_prob(x) == pytest.approx(expected)

    square = rng.normal(size=(size, size)) / normal.sd
    mapped = normal.affine(square)
    expected = normal.log_prob(x) - np.linalg.slogdet(square)[1]
    assert mapped.distribution.log_prob(square @ x) == pytest.approx(expected, abs=1e-4)

    distance, ellipse = normal.mahalanobis(x), normal.ellipse(0.9)
    assert distance.value**2 / 2 == pytest.approx(normal.log_prob(normal.mean) - normal.log_prob(x))
    tips = normal.mean + (ellipse.directions * ellipse.semi_axes).T
    assert_allclose(normal.mahalanobis(tips).value ** 2, stats.chi2.ppf(0.9, size), rtol=1e-6)
    for result in marginal, given, joint, posterior, multiplied, mapped, distance, ellipse:
        assert result.explain().check() or size > 6


def test_a_vague_prior_leaves_the_readings():
    vague = d.MultivariateNormal(np.zeros(1), np.array([[1e20]]))
    found = vague.posterior([3.0, 5.0], [[1], [1]], np.eye(2)).distribution
    assert_allclose([found.mean[0], found.cov[0, 0]], [4, 0.5])


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: TYPED.marginal([0, 2]), "from 0 to 1"),
        (lambda: TYPED.condition({0: 1, 1: 1}), "at least one"),
        (lambda: TYPED.affine("1 1; 2 2"), "no density"),
        (lambda: TYPED.affine("1 1 1"), "2 columns"),
        (lambda: TYPED.posterior([1, 2], "1 1", 1), "y needs 1"),
        (lambda: TYPED.joint("1 1", -1), "noise_cov must be positive definite"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


NORMAL = '--mean "1 2" --cov "3 1; 1 3"'


@pytest.mark.parametrize(
    "command, field, expected",
    [
        ('describe "exponential(2)"', "mean", 0.5),
        ('probability "binomial(3, 1/2)" --at 2', "value", 3 / 8),
        ('probability "normal(0, 1)" --low -1.959964', "value", 0.975),
        ('quantile "t(10)" 97.5%', "value", 2.228139),
        (f"marginal {NORMAL} --of x2", "mean", [2]),
        (f'condition {NORMAL} --given "x2 = 5"', "mean", [2]),
        (f'affine {NORMAL} --matrix "1 1" --shift 1', "mean", [4]),
        (f'affine {NORMAL} --matrix "1 1" --noise 8', "mean", [1, 2, 3]),
        (f'affine {NORMAL} --matrix "1 1" --noise 8 -y 7', "mean", [2, 3]),
        (f'product {NORMAL} --other-mean "3 0" --other-cov "3 1; 1 3"', "mean", [2, 1]),
        (f'mahalanobis {NORMAL} --point "3 4"', "value", 2**0.5),
        (f"ellipse {NORMAL}", "variances", [4, 2]),
    ],
)
def test_commands(chalkwork, command, field, expected):
    found = chalkwork(f"distribution {command} --json --explain --lang zh --report page.html")
    facts = found["distribution"] if isinstance(found.get("distribution"), dict) else found
    assert facts[field] == pytest.approx(expected, rel=1e-6)


def test_draws_go_to_a_file(chalkwork):
    chalkwork('distribution draw "poisson(3)" -n 500 --seed 4 --output draws.csv')
    assert cw.read_table("draws.csv")["x"].tolist() == np.random.default_rng(4).poisson(3, 500).tolist()
    assert "x1 to x2" in chalkwork(f"distribution marginal {NORMAL} --of x3", 2)


@pytest.mark.parametrize(
    ("law", "peer", "low"),
    [(d.Poisson(3), stats.poisson(3), 2), (d.Binomial(10, "1/3"), stats.binom(10, 1 / 3), 1)],
)
def test_at_least_a_few_is_worked_from_the_complement(law, peer, low):
    found = law.probability(low, "∞")
    assert float(found) == pytest.approx(peer.sf(low - 1))
    assert f"P(X ≥ {low}) = 1 - " in str(found.explain()) and found.explain("zh").check() >= 2


def test_the_textbooks_shorthands():
    assert as_distribution("N(170, 8²)") == as_distribution("normal(sigma=8, mu=170)") == d.Normal(170, 8)
    assert as_distribution("B(10, 1/2)") == d.Binomial(10, 0.5)
    assert as_distribution("Pois(lambda=3)") == d.Poisson(3)
    assert "170 + 8·1.960" in str(d.Normal(170, 8).critical_value(0.975).explain())


def test_the_cdf_of_two_normals_in_any_units():
    normal = d.MultivariateNormal([1e9, 0], [[4e12, 1], [1, 1e-12]])  # The correlation is 1/2.
    assert_allclose(normal.cdf([[1e9, 0], [1e9, np.nan]]), [1 / 4 + np.arcsin(0.5) / (2 * np.pi), 1 / 2])
    assert TYPED.log_prob("1 2") == pytest.approx(-np.log(2 * np.pi * 8**0.5))


def test_degenerate_questions():
    assert d.Categorical([1]).explain().check()
    with pytest.raises(cw.InputError, match="no rows"):
        TYPED.mahalanobis(np.empty((0, 2)))
    with pytest.raises(cw.InputError, match="2 rows and 2 columns"):
        d.MultivariateNormal([0, 0], np.eye(3))
    with pytest.raises(cw.InputError, match="sd must be > 0"):
        d.Normal(0, -1)
    with pytest.raises(cw.LimitError, match="mean count"):
        d.NegativeBinomial(1e18, 0.5)


def test_the_ellipse_says_that_its_dots_are_draws_and_not_data():
    figure = cw.distributions.MultivariateNormal("1 2", "3 1; 1 3").ellipse(0.9).plot()
    assert figure.axes[0].get_title() == "Random draws; the region of probability 0.9"


@pytest.mark.filterwarnings("error")
def test_an_impossible_count_is_scored_without_a_warning():
    assert d.Binomial(5, 0).log_prob(2) == d.Poisson(0).log_prob(1) == -np.inf
