import threading
import time

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings, strategies as st

import chalkwork as cw
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.formulas import Formula, Rewriting
from chalkwork.symbolic.grammar import parse, parse_list
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.steps import Step, Working

x, y, p, N, current, beta, lam, x1, x2, rate, theta1 = sp.symbols(
    "x y p N I beta lambda x1 x2 rate theta1", real=True
)
READINGS = {
    "beta*x": beta * x,
    "lambda*x": lam * x,
    "λx + βθ₁": lam * x + beta * theta1,
    "N*p": N * p,
    "2x": 2 * x,
    "I*I": current**2,
    "e^x": sp.exp(x),
    "x1+x2": x1 + x2,
    "x_1 x₂": x1 * x2,
    "sin^2 x": sp.sin(x) ** 2,
    "sin^2 3x": sp.sin(3 * x) ** 2,
    "sin²x + sin⁻¹(y)": sp.sin(x) ** 2 + sp.asin(y),
    "x²＋２ｘ": x**2 + 2 * x,
    "x⁻¹⁰": x**-10,
    "2xy - rate": 2 * x * y - rate,
    "xsinx": x * sp.sin(x),
    "sinxcosx + sinpix + lnlnx": sp.sin(x) * sp.cos(x) + sp.sin(sp.pi * x) + sp.log(sp.log(x)),
    "logit + secant + log_p": sum(sp.symbols("logit secant log_p", real=True)),
    "log_2 8 + log₃ 9 + log5(5) + log_p(x)": 6 + sp.log(x) / sp.log(p),
    "sech x + cosec x + coth y": 1 / sp.cosh(x) + sp.csc(x) + sp.cosh(y) / sp.sinh(y),
    "(x^(2/3))^(3/2)": abs(x),
    "(-8)^(1/3) + (-8)^(2/3)": 2,
    "arccot(-1)": 3 * sp.pi / 4,
    "√2(x + 1)": sp.sqrt(2) * (x + 1),
    "sin 2x cos x": sp.sin(2 * x) * sp.cos(x),
    "sin(x)^2 sin x^2": sp.sin(x) ** 2 * sp.sin(x**2),
    "-x^2": -(x**2),
    "2^3^2": 512,
    "e^-x/2": sp.exp(-x) / 2,
    "1/2x": x / 2,
    "0.1 + 1e-2 + ½": sp.Rational(61, 100),
    "2|x - |y||": 2 * abs(x - abs(y)),
    "ln|x| + log(8, 2) + log10 100": sp.log(abs(x)) + 5,
    "√(2π)": sp.sqrt(2 * sp.pi),
    "∛(-8) + 3! + gamma(4)": 10,
    "x(x+1)": x * (x + 1),
    "0 ≤ x < 1 or not y = 2": ((x >= 0).reversed & (x < 1)) | sp.Ne(y, 2),
    "x if x mod 2 = 1 else 0": sp.Piecewise((x, sp.Eq(x % 2, 1)), (0, True)),
}


@pytest.mark.parametrize("text", READINGS)
def test_the_plain_reading(text):
    assert parse(text) == READINGS[text]
    working = Working(_("The working"), [Step(_("{names}", names=Formula(parse(text))))])
    assert "<math" in working.html() and "**" not in str(working)


def test_declared_names_stay_whole():
    assert [str(item) for item in parse_list("die + e, max", variables=["die", "e", "max"])] == [
        "die + e",
        "max",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("len('abc')", "no function “len”"),
        ("x.real", "x▸.real"),
        ("__import__", "no meaning"),
        ("x + * 2", r"x \+ ▸\* 2"),
        ("(x + 1", "not closed"),
        ("1 000", "two numbers"),
        ("1½", "two numbers"),
        ("0,5", "comma"),
        ("sin 2π(x + 1)", "put brackets"),
        ("1/0", "division by 0"),
        ("sqrt(-1)", "negative"),
        ("x + asin 2", "no real value"),
        ("log(x, 0)", "no real value"),
        ("2(x > 1)", "cannot be used as a number"),
        ("sin(x, y)", "2 arguments"),
        *(
            (text, "too large")
            for text in ("9^9^9^9", "(2x)^99999", "exp(10^9 ln 2)", "99999!", "1e9999", "e^e^e^e^e")
        ),
        ("x+" * 1001, "longer than"),
        ("x^" * 50 + "x", "nested"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(cw.InputError, match=message):
        parse(text)


PIECES = [
    *"xye019.+-*/^()|!=<, ²π√_",
    "sin",
    "ln",
    "exp",
    "max",
    " if ",
    " else ",
    " and ",
    "inf",
    "99",
    "gamma",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=9))
def test_any_text_gives_a_formula_or_an_input_error(text):
    try:
        formula = parse(text)
    except cw.InputError:
        return
    Working(_("The working"), [Step(_("{names}", names=Formula(formula)))]).html()


def test_a_name_stays_text():
    odd = sp.Symbol(r"\input{a}<b>;import os", real=True)
    working = Working(
        _("The working"), [Step(_("The answer"), Rewriting(None, odd + odd**2, odd * (1 + odd)))]
    )
    assert r"\input" not in working.latex() and "<b>" not in working.html()
    assert as_function(odd**2, [odd])([2, 3]).tolist() == [4, 9]


def test_functions_broadcast_and_give_nan():
    assert as_function(parse("2"), [x])([1, 2]).tolist() == [2, 2]
    np.testing.assert_allclose(
        as_function(parse("sqrt x + x! + 10^30 max(x, y)"), [x, y])([-1, 4], 0), [np.nan, 4e30]
    )


def test_a_false_rewriting_is_caught():
    area = sp.Integral(2 * y, (y, 0, x))
    assert Rewriting(None, area, sp.Derivative(x**3 / 3, x), x**2).holds()
    assert not Rewriting(None, area, x**2 * 1.0001).holds()
    assert Rewriting(None, abs(x), x).holds() and not Rewriting(None, abs(x), x, at={x: [1, -1]}).holds()


def test_endless_work_ends_in_any_thread():
    def endless():
        while True:
            attempt(lambda: sum(range(1000)), 10)

    found = []
    thread = threading.Thread(
        target=lambda: found.extend(attempt(endless, 0.01) for _try in range(40)), daemon=True
    )
    thread.start()
    thread.join(60)
    assert found == [None] * 40 and attempt(lambda: 7) == 7


def test_an_inner_deadline_ends_only_its_own_work():
    def spin():
        while True:
            pass

    assert attempt(lambda: [attempt(spin, 0.01), attempt(lambda: 7)], 30) == [None, 7]


def test_degrees():
    assert parse("sin 30° + cos(60°)") == 1 and parse("2x°") == sp.pi * x / 90
    with pytest.raises(cw.InputError, match="two numbers"):
        parse("30°15")


def test_time_off_the_processor_is_not_counted():
    assert attempt(lambda: [time.sleep(0.01) for _turn in range(20)], 0.1) == [None] * 20
