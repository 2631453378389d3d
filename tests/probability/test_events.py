import math
import subprocess
import sys
from fractions import Fraction as F
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import chalkwork as cw
from chalkwork import probability as pr

DIE, DICE, COINS = "1..6", "x, y = 1..6", "first, second = H, T"
TRIO = "first = H", "second = H", "first != second"


def test_rain_and_dance(worked):
    typed = pr.bayes("rain: 0.4, dry: 0.6", {"dry": "0.9", "rain": "1/2"}, "dance")
    assert (typed.evidence, typed.posterior["rain"]) == (F(37, 50), F(10, 37))
    floats = pr.bayes(prior={"rain": 0.4, "dry": 0.6}, likelihood={"rain": 0.5, "dry": 0.9})
    assert (floats.evidence, floats.posterior["rain"]) == (0.74, 10 / 37)
    text = worked(typed, 3, page=True)
    assert (
        "P(dance) = 0.5·0.4 + 0.9·0.6 = 0.74" in text and "lowers the chance of rain from 40% to 27%" in text
    )
    total = pr.total_probability("雨：40%，晴：60%", "0.5 0.9")
    assert total.value == F(37, 50) and worked(total, page=True)


def test_many_causes_with_likelihoods_that_would_underflow(worked):
    prior, shape = np.full(50, 0.02), np.arange(1.0, 51)
    result = pr.bayes(prior, shape * 2.0**-1070)
    assert list(result.posterior.values()) == pytest.approx(shape / shape.sum())
    assert "8 of its 50" in worked(pr.bayes(prior, shape / 100), 9)


def test_bayes_loads_nothing_heavy():
    code = (
        "import sys, chalkwork as cw; str(cw.probability.bayes([0.4, 0.6], [0.5, 0.9]).explain());"
        "assert not {'sympy', 'numba', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("event", "odd"),
    [
        ({5}, {1, 3, 5}),
        (5, lambda x: x % 2 == 1),
        ("x = 5", "x mod 2 = 1"),
        ("{5}", "ｘ％２ ≠ ０"),
        ({"x": 5}, range(1, 6, 2)),
    ],
)
def test_the_odd_die(event, odd, worked):
    result = pr.probability(pr.space(range(1, 7)), event, given=odd)
    assert result.value == F(1, 3) and "1/3" in worked(result, 3)


@pytest.mark.parametrize(
    ("typed", "oracle"),
    [
        ("(x + y)/5 = 7/5", lambda x, y: x + y == 7),
        ("0.1x + 0.2y = 0.3", lambda x, y: x == y == 1),
        ("2 < max(x, y) ≤ 4 and not |x - y| = 1", lambda x, y: 2 < max(x, y) <= 4 and abs(x - y) != 1),
        ("x/(y - 3) > 1", lambda x, y: y > 3 and x > y - 3),
        ("sin(pi x/2) = 0 or sqrt(y) = 2", lambda x, y: x % 2 == 0 or y == 4),
        ("(x if x > y else 0) >= floor(y/2) + 3", lambda x, y: (x if x > y else 0) >= y // 2 + 3),
        ("x^y > y!", lambda x, y: x**y > math.factorial(y)),
        ("x^(y^(x^y)) > 1", lambda x, y: x > 1),
    ],
)
def test_typed_conditions_are_exact(typed, oracle):
    count = sum(oracle(x, y) for x, y in product(range(1, 7), repeat=2))
    assert pr.probability(DICE, typed).value == pr.probability(DICE, oracle).value == F(count, 36)


def test_names_and_values_that_are_not_single_words(worked):
    frame = pd.DataFrame(
        {
            "body_mass_g": [1, 2, 3, 4],
            "天气": ["大雨", "雨", "雨", "晴"],
            "e": ["very high", "$<b>", "pi", "pi"],
        }
    )
    for typed, count in ("body_mass_g>1且天气=雨", 2), ("e = 'very high' or e = pi", 3), ("e != $<b>", 3):
        result = pr.probability(frame, typed)
        assert result.value == F(count, 4) and worked(result) and "<b>" not in result.explain().html()


def test_the_two_coins(worked):
    trio = pr.independent(COINS, *TRIO)
    assert (bool(trio), trio.pairwise, trio.disjoint) == (False, True, False)
    assert "in pairs, but not all together" in worked(trio, 8)
    assert pr.independent(COINS, *TRIO[:2]).value
    given_third = pr.independent(COINS, *TRIO[:2], given=TRIO[2])
    assert not given_third.value and given_third.disjoint and "disjoint" in worked(given_third)
    assert worked(pr.probability(COINS, lambda pair: "H" in pair, given={("H", "T"), ("T", "T")}), page=True)


def test_a_product_that_holds_for_three_events_and_no_two():
    result = pr.independent("1..8", {1, 2, 3, 4}, {1, 2, 3, 5}, {1, 6, 7, 8})
    assert not result.value and not result.pairwise


@given(st.lists(st.integers(0, 2), min_size=12, max_size=12).filter(any), st.booleans())
def test_independence_agrees_with_the_whole_table(counts, as_floats):
    table = np.reshape(counts, (2, 3, 2))
    space, n = pr.joint(table / table.sum() if as_floats else table), table.sum()
    x, y, z = (table.sum(axes, keepdims=True) for axes in ((1, 2), (0, 2), (0, 1)))
    pairs = [
        table.sum(2 - i, keepdims=True) * n == a * b for i, (a, b) in enumerate(combinations((x, y, z), 2))
    ]
    result = pr.independent(space)
    assert (result.value, result.pairwise) == ((table * n**2 == x * y * z).all(), all(p.all() for p in pairs))
    given_z = table * z == table.sum(1, keepdims=True) * table.sum(0, keepdims=True)
    assert pr.independent(space, "x", "y", given="z").value == given_z.all()
    assert pr.independent(space, {"x": 1}, {"y": 2}, given="z").value == given_z[1, 2].all()


def test_a_common_cause_makes_its_effects_independent(worked):
    table = np.einsum("z,zx,zy->xyz", [1, 2], [[1, 3], [3, 1]], [[1, 1, 2], [2, 1, 1]])
    assert not pr.independent(pr.joint(table), "x", "y")
    assert "Given “z”" in worked(result := pr.independent(pr.joint(table), given="z")) and result.value


@pytest.mark.parametrize(
    ("p", "n", "low", "high"),
    [
        (0.3, 10, 3, 3),
        (0.3, 10, 2, 4),
        (0.3, 10, 1, 10),
        (0.5, 10**6, 500_500, 10**6),
        (1e-12, 3, 1, 3),
        (0, 5, 0, 0),
        (1, 5, 7, 9),
    ],
)
def test_repeated_trials(p, n, low, high, worked):
    result = pr.repeated_trials(p, n, at_least=low, at_most=high)
    assert result.value == pytest.approx(
        stats.binom.pmf(np.arange(low, high + 1), n, p).sum(), rel=1e-8, abs=0
    )
    worked(result)


def test_de_meres_bet(worked):
    result = pr.repeated_trials("1/6", 4, at_least=1)
    assert result.value == F(671, 1296) and worked(result, page=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pr.bayes({"a": 0.4, "b": 0.5}, {"a": 1, "b": 1}), "add up to 0.9"),
        (lambda: pr.bayes({"a": 0.4, "b": 0.6}, {"a": 1, "c": 1}), "“c”"),
        (lambda: pr.bayes({"a": 0.4, "b": 0.6}, {"a": 1}), "every cause"),
        (lambda: pr.bayes([0.4, 0.6], [[1], [1, 0]]), "likelihood"),
        (lambda: pr.bayes([0.4, 0.6], [50, 90]), "from 0 to 1"),
        (lambda: pr.bayes([1, 0], [0, 1]), "probability 0"),
        (lambda: pr.bayes("a: 0.5, a: 0.5", [1, 1]), "each name once"),
        (lambda: pr.probability(DIE, {7}), "not among the outcomes"),
        (lambda: pr.probability(DIE, "x + 1"), "must be an event"),
        (lambda: pr.probability(DIE, "x = 1", given="x > 6"), "probability 0"),
        (lambda: pr.probability(DIE, "len('abc')"), "no function"),
        (lambda: pr.probability(COINS, "first = h"), "mentions h"),
        (lambda: pr.probability(COINS, "first + second = H"), "in words"),
        (lambda: pr.probability("1, 2, ..., 6", {1}), "1..6"),
        (lambda: pr.probability("normal(0, 1)", "x > 1"), "listed"),
        (lambda: pr.space("a, b, c, d = 1..100"), "limit"),
        (lambda: pr.space("1..99999999999"), "limit"),
        (lambda: pr.space([]), "at least one"),
        (lambda: pr.independent(DIE, {1}), "at least 2"),
        (lambda: pr.repeated_trials(0.5, 3), "how many"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()
