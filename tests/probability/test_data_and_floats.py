from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import chalkwork as cw
from chalkwork import probability as pr

COLUMNS = {"g": ["y", "n", "n", "n"], "x": [1, 2, 3, 6], "y": [2, 1, 5, 9], "note": [None, "a", None, "b"]}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_a_gap_in_a_column_that_is_not_asked_about_costs_no_row(frame):
    data, cov = frame(COLUMNS), np.cov(COLUMNS["x"], COLUMNS["y"], ddof=0)[0, 1]
    assert pr.expectation(data, "x").value == pr.random_variable(data, "x").mean == 3
    assert pr.expectation(data, "xy").value == F(73, 4)
    assert pr.probability(data, lambda x: x > 2, given={"g": "n"}).value == F(2, 3)
    assert pr.covariance(data, "x", "y").value == pr.covariance(data["x"], data["y"]).value == approx(cov)
    assert pr.conditional(data, "x", "g").probabilities["y"][1] == 1
    assert pr.markov_bound(data, 6, variable="x").exact == F(1, 4)
    assert pr.transform(data, "2x").probabilities[2] == pr.marginal(data, "x").probabilities[1] == F(1, 4)
    assert pr.expectation(data, "x", given="note != a").value == 6
    with pytest.raises(cw.InputError, match="which variable"):
        pr.covariance(data, "x")


def test_a_tally_is_a_distribution_and_a_slice_of_a_column_is_data():
    frame = pd.DataFrame({"x": [4, 4, 4, 8]})
    tallies = frame.x.value_counts(), frame.x.value_counts(normalize=True), frame.groupby("x").size()
    for tally in *tallies, pd.Series({4: 0.75, 8: 0.25}):
        assert pr.expectation(tally).value == 5
    assert pr.expectation(frame.x[2:]).value == 6


def test_labels_that_look_like_numbers_or_columns():
    assert pr.probability(pd.DataFrame({"g": ["1", "2", "2", "3+"]}), "g = 2").value == F(1, 2)
    assert pr.probability(COLUMNS, "g = y and y = 2").value == F(1, 4)
    assert pr.probability(pd.DataFrame({"ok": [True, False, True]}), "ok").value == F(2, 3)
    assert pr.probability("1..6", "X > 4").value == F(1, 3)


@pytest.mark.parametrize("count", [10, 2000])
def test_a_float32_is_the_decimal_that_it_spells(count):
    assert pr.probability(np.float32(np.arange(count) / 10), "x <= 0.3").value == 4 / count


def test_rounding_in_a_float_decides_nothing():
    assert pr.random_variable({0: 1 / 6, 1: 1 / 3, 2: 1 / 2}).median == 1.5
    assert pr.chebyshev_sample_size(2 / 3, 1 / 3, 0.5).value == 12
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 2)
    for table in np.outer([0.1, 0.9], [0.3, 0.7]), np.outer(*shares):
        assert all(pr.independent(pr.joint(form)).value for form in (table.tolist(), pd.DataFrame(table)))


def test_a_function_of_any_number_of_variables():
    assert pr.probability("a, b, c = H, T", lambda *tosses: tosses.count("H") == 2).value == F(3, 8)


def test_an_either_or_keeps_its_brackets_in_an_intersection(worked):
    assert "P((a + b = 7) ∩ (a = 3 or b = 3))" in worked(
        pr.probability("a, b = 1..6", "a + b = 7", given="a = 3 or b = 3")
    )
    assert "P({1, 2} ∩ {2, 4})" in worked(pr.independent("1..6", {1, 2}, {2, 4}))


@pytest.mark.parametrize(
    "call",
    [
        lambda: pr.probability(pd.Series([0, 1, 1, 1]), pd.Series([0, 1, 1, 1]) > 0),
        lambda: pr.probability("1..6", lambda x, y: x > y),
        lambda: pr.joint("1 2; 3 4", names=3),
        lambda: pr.joint("1 2; 3 4", values=3),
        lambda: pr.markov_bound(threshold=3, mean=1, variable="x^2"),
        lambda: pr.transform("1..6", "x^2", method="jacobian"),
        lambda: pr.transform("x, y = normal(0, 1)", "x + y", method="cdf"),
    ],
)
def test_bad_input(call):
    with pytest.raises(cw.InputError):
        call()


def test_the_limit_theorems_give_a_columns_mean_in_decimals_and_a_dies_variance_as_a_fraction():
    mass = cw.examples.load("penguins")["body_mass_g"]
    assert "mean 4202 " in str(pr.central_limit(mass, 5, runs=100, rng=0).explain())
    assert "35/12" in str(pr.large_numbers("1..6", 10, rng=0).explain())


def test_measurements_that_are_left_uncounted_give_the_same_answers(worked):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=3000).round(3), "g": rng.choice(["a", "b"], 3000)})
    some = frame.x[frame.g == "a"]
    chance = pr.probability(frame, "x > 0.5", "g = a")
    assert chance.value == approx((some > 0.5).mean())
    assert f"holds in {len(some)} of the 3000 rows" in worked(chance)
    found = pr.covariance(frame, "x", "x^2", given="g = a")
    assert found.value == approx(np.cov(some, some**2, ddof=0)[0, 1]) and "E[x | g = a]" in worked(found)
    assert pr.tabulate(frame.x).probabilities == approx(frame.x.value_counts(normalize=True).to_dict())


def test_whole_numbers_do_not_overflow_and_thirds_are_thirds():
    assert pr.expectation("a, b = 4000000000..4000000001", "a b").value == F(8000000001, 2) ** 2
    assert pr.probability(np.arange(4) / 3 + 1 / 3, "x = 1/3").value == 1 / 4


def test_a_ratio_of_long_columns_meets_its_bound_exactly():
    x = np.arange(3000.0)
    assert pr.probability({"a": x + 0.5, "b": x + 0.5}, "a / b >= 1").value == 1
    assert pr.probability({"a": x}, "a / 10 <= 0.3").value == 4 / 3000
    a, b, c = scores = np.random.default_rng(0).integers(40, 80, (3, 5000))
    data = dict(zip("abc", scores.astype(float), strict=True))
    assert pr.probability(data, "(a + b + c) / 3 >= 60").value == np.mean(a + b + c >= 180)
    assert pr.probability(data, "0.3a + 0.7b >= 60").value == np.mean(3 * a + 7 * b >= 600)


def test_labels_beside_a_long_column_of_measurements():
    x, g = np.arange(3000) / 7, pd.Series(["a", "2", "b"] * 1000)
    frame = pd.DataFrame({"x": x, "g": g.mask(x == 0)})
    assert pr.probability(frame, "g = 2", "x < 1").value == 2 / 6
    assert pr.probability(frame, "g != a and x < 1").value == 4 / 2999
    assert pr.expectation(frame, "x", "g = b").value == approx(x[2::3].mean())


TENTHS = np.array([*np.ndindex(13, 13, 13)])


@pytest.mark.parametrize("count", [500, len(TENTHS)])
@pytest.mark.parametrize(
    ("typed", "in_tenths"),
    [
        ("a + b <= c", lambda a, b, c: a + b <= c),
        ("|a - b| <= 0.2 + c", lambda a, b, c: abs(a - b) <= 2 + c),
        ("a b = 0.3c", lambda a, b, c: a * b == 3 * c),
        ("a / b - 1 > c", lambda a, b, c: (b > 0) & (10 * (a - b) > b * c)),
        ("(a + c) mod b = 0", lambda a, b, c: (b > 0) & ((a + c) % b.clip(1) == 0)),
        ("floor((a + c) / b) = 3", lambda a, b, c: (3 * b <= a + c) & (a + c < 4 * b)),
        ("sign(a + b - c) = 0", lambda a, b, c: a + b == c),
        ("(c if a < b else 0) <= 1.1", lambda a, b, c: (c <= 11) | (a >= b)),
        ("ln(a) < 0 or b^-2 > c", lambda a, b, c: ((a > 0) & (a < 10)) | ((b > 0) & (b * b * c < 1000))),
    ],
)
def test_decimals_meet_their_bounds_in_columns_of_any_length(typed, in_tenths, count):
    rows = TENTHS[:count]
    for doubles in rows / 10, rows * 0.1:
        data = pd.DataFrame(doubles, columns=list("abc"))
        assert pr.probability(data, typed).value == in_tenths(*rows.T).mean()


def test_equal_sums_of_decimals_are_one_value():
    data = pd.DataFrame(TENTHS / 10, columns=list("abc"))
    assert list(pr.random_variable(data, "a + b + c").probabilities) == [n / 10 for n in range(37)]
    assert pr.probability([1 / 3, 0.5, 1, 2], "x = 1/3").value == 1 / 4


@pytest.mark.parametrize("n", [100, 3000])
def test_a_column_that_was_computed_equals_its_formula(n):
    long = np.random.default_rng(0).random((2, n)) * 100
    for a, b in long, long.round(2):
        assert pr.probability({"a": a, "b": b, "c": a * b, "d": a + b}, "c = a b and d = a + b").value == 1


@pytest.mark.parametrize("n", [200, 3000])
def test_functions_meet_their_rational_values(n):
    counts = {"log(x, 5) = 3": 1, "x^(1/3) = 5": 1, "sin(pi x) = 0": n, "tan(pi x / 2) > 1": 0}
    for typed, count in (counts | {"binomial(x, 2) > 3": n - 3, "ln(x - 1) < 1": 2}).items():
        assert pr.probability(f"1..{n}", typed).value == F(count, n)


def test_a_number_too_great_for_a_double_is_compared_with_an_irrational_one():
    assert pr.probability("1..200", "sqrt(x) < x!").value == F(199, 200)


def test_chebyshevs_exact_tail_holds_the_values_on_its_edges():
    x = np.arange(3, 3004) / 10
    assert [pr.chebyshev_bound(x, d / 10).exact for d in range(1, 10)] == [
        (3002 - 2 * d) / 3001 for d in range(1, 10)
    ]
