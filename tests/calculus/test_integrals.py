from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

import chalkwork as cw
from chalkwork import calculus
from chalkwork.calculus.claims import Antiderivative
from chalkwork.symbolic.grammar import parse, variable

x = variable("x")


@pytest.mark.parametrize(
    ("text", "expected", "method"),
    [
        ("1/x", "ln|x|", "standard"),
        ("x e^(-x^2)", "-e^(-x^2)/2", "Substitute u = -x²"),
        ("x cos x", "x sin x + cos x", "by parts"),
        ("atan x", "x atan(x) - ln(x^2 + 1)/2", "Substitute u = x² + 1"),
        ("e^x sin x", "e^x sin(x)/2 - e^x cos(x)/2", "comes back"),
        ("1/(x^2 - 1)", "ln|x - 1|/2 - ln|x + 1|/2", "partial fractions"),
        ("tan(x/4)", "-4 ln|cos(x/4)|", "Substitute"),
        ("cos(x)/(sin x + 0.999)", "ln|sin x + 0.999|", "Substitute"),
        ("cos(x)/(sin x + 2)", "ln(sin x + 2)", "Substitute"),
        ("(2x - 2000)/(x^2 - 2000x + 999999)", "ln|x^2 - 2000x + 999999|", "Substitute"),
        ("1/((x + 10) sqrt((x + 10)^2 - 1))", "acos(1/|x + 10|)", "+ C"),
    ],
)
def test_antiderivatives(checked, text, expected, method):
    result = checked(calculus.integral(text))
    assert result.expression == parse(expected)
    assert method in str(result.explain())


@pytest.mark.parametrize("text", ["|sin x|", "x |sin(x/10)|", "sign(sin x)"])
def test_one_period_is_not_passed_off_as_the_antiderivative(text):
    assert calculus.integral(text).status == "unsolved"


def test_a_false_antiderivative_fails_its_check():
    assert not Antiderivative(1 / x, x, [sp.log(x)]).holds()


@pytest.mark.parametrize(
    ("text", "low", "high", "expected"),
    [
        ("x^2", 1, 0, "-1/3"),
        ("1/x", -2, -1, "-ln 2"),
        ("ln x", 0, 1, "-1"),
        ("x^(-2/3)", -1, 8, "9"),
        ("e^(-x^2)", "-inf", "inf", "sqrt(pi)"),
        ("|sin x|", 0, "2pi", "4"),
        ("floor x", 0, 4, "6"),
        ("a x", 0, "t", "a t^2/2"),
    ],
)
def test_definite_integrals(checked, text, low, high, expected):
    assert checked(calculus.integral(text, low, high)).value == parse(expected)


def test_an_antiderivative_that_jumps(checked):
    assert float(checked(calculus.integral("1/(2 + cos x)", 0, "2pi"))) == pytest.approx(2 * np.pi / 3**0.5)


@pytest.mark.parametrize(
    ("text", "low", "high", "value", "inside"),
    [
        ("1/x^2", -1, 1, sp.oo, [0]),
        ("1/x", -1, 1, None, [0]),
        ("sec(x)^2", 0, 3, sp.oo, [sp.pi / 2]),
        ("sin x", 0, "inf", None, []),
        ("x", "-inf", "inf", None, []),
    ],
)
def test_divergence(checked, text, low, high, value, inside):
    result = checked(calculus.integral(text, low, high))
    assert (result.status, result.value, result.singularities) == ("divergent", value, inside)


def test_random_integrals_agree_with_quadrature(checked, random_formula):
    for _ in range(4):
        text = random_formula(1)
        expected = quad(sp.lambdify(x, parse(text)), -1, 2)[0]
        assert float(checked(calculus.integral(text, -1, 2))) == pytest.approx(expected)


def test_without_an_antiderivative(monkeypatch, checked):
    monkeypatch.setattr("chalkwork.calculus.integrals._SECONDS", 0)
    for text, low, high, expected in [
        ("x^x", 0, 1, 0.7834305107121344),
        ("x/(e^x - 1)", 0, "inf", np.pi**2 / 6),
        ("exp(-1e6 (x - 777)^2)", "-inf", "inf", np.pi**0.5 / 1000),
    ]:
        result = checked(calculus.integral(text, low, high))
        assert result.status == "numeric" and float(result) == pytest.approx(expected, rel=1e-8)
    assert checked(calculus.integral("e^x/x", 0, 1)).value == sp.oo
    assert checked(calculus.integral("1/(x^3 - 3x + 1)", 0, 1)).status == "divergent"
    assert checked(calculus.integral("1/(x - cos x)", 0, 1)).status == "unsolved"


def test_an_integral_keeps_its_steps_however_often_it_is_asked_for():
    for _round in range(5):
        assert "same integral comes back" in str(calculus.integral("e^x sin x").explain())


def test_an_integral_keeps_its_steps_among_threads():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(calculus.integral, ["x ln x"] * 3))
    assert all("by parts" in str(result.explain()) for result in results)


def test_an_antiderivative_that_holds_for_one_period_only_is_refused():
    assert calculus.integral("|sin x|").status == "unsolved"


def test_none_exists_is_not_could_not_solve(monkeypatch):
    monkeypatch.setattr("chalkwork.calculus.integrals.antiderivative", lambda *_: None)
    assert calculus.integral("e^(x^2)").status == "not elementary"
    assert calculus.integral("x e^(x^2)").status == "unsolved"


def test_too_many_breaks_are_refused():
    with pytest.raises(cw.LimitError):
        calculus.integral("floor x", 0, 150)


def test_partial_fractions_give_one_logarithm_for_each_factor(checked):
    found = checked(cw.calculus.integral("(3x + 5)/(x^2 + x - 6)"))
    assert found.expression == parse("11/5 ln|x - 2| + 4/5 ln|x + 3|")
