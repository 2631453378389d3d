"""Problems as a textbook prints them."""

import pytest
import sympy as sp

import chalkwork as cw
from chalkwork import calculus

x, a, h, t = sp.symbols("x a h t", real=True)


@pytest.mark.parametrize(
    ("f", "at", "limit"),
    [
        ("x^2/x", 0, 0),
        ("(x-1)(x+2)/(x-1)", 1, 3),
        ("exp(ln x)", 0, 0),
        ("1/x - 1/x", 0, 0),
        ("1/(1/x)", 0, 0),
        ("x/sqrt(x)", 0, 0),
        ("tan x/tan x", "pi/2", 1),
        ("x^2/x if x >= 0 else 0", 0, 0),
    ],
)
def test_cancelling_leaves_the_hole(checked, f, at, limit):
    assert checked(calculus.limit(f, at)).value == limit
    assert checked(calculus.continuity(f, at)).kind == "removable"
    assert checked(calculus.differentiability(f, at)).kind == "discontinuous"
    for work in calculus.tangent, calculus.gradient:
        with pytest.raises(cw.InputError, match="no real value"):
            work(f, at)


@pytest.mark.parametrize("f", ["sqrt(x)^2", "exp(ln x)", "sin(asin x)"])
def test_cancelling_does_not_widen_the_domain(checked, f):
    assert checked(calculus.tangent(f, "1/2")).line == x
    assert checked(calculus.derivative(f)).expression == 1
    assert checked(calculus.integral(f, 0, 1)).value == sp.S.Half
    for work in calculus.limit, calculus.taylor, lambda f, low: calculus.integral(f, low, 1):
        with pytest.raises(cw.InputError):
            work(f, -2)


def test_a_hole_is_echoed_and_is_no_critical_point(checked):
    assert "x ≠ 0" in str(calculus.derivative("x^3/x").explain())
    assert "≠" not in str(calculus.derivative("x ln x/x + (x^2 + 1)/(x^2 + 1)").explain())
    assert calculus.continuity("x^2/x if x != 0 else 0", 0).value is True
    for f in "x^3/x", "x^3/x + y^2", "(exp(ln x) + 1)^2":
        found = checked(calculus.critical_points(f))
        assert found.complete and not found.points and not found.families
    assert [(p.point, p.kind) for p in calculus.critical_points("sqrt(x)^2").points] == [
        ({"x": 0}, "minimum")
    ]
    assert checked(calculus.taylor("x^2 e^x/x", order=2)).polynomial == x + x**2


def test_a_fault_of_ours_is_not_called_unsolvable(monkeypatch):
    monkeypatch.setattr("chalkwork.calculus.derivatives.differentiate", None)
    with pytest.raises(TypeError):
        calculus.derivative("x")


def test_sympy_giving_up_is(monkeypatch):
    monkeypatch.setattr("chalkwork.calculus.derivatives.differentiate", lambda f, x: sp.Poly(1 / x, x))
    with pytest.raises(cw.LimitError, match="Could not solve"):
        calculus.derivative("x")


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        ("y = x^2", 2 * x),
        ("f(t) = x t^2", 2 * x * t),
        ("ln|x|", 1 / x),
        ("asec x", 1 / (abs(x) * sp.sqrt(x**2 - 1))),
    ],
)
def test_derivatives_as_the_book_gives_them(checked, f, expected):
    assert checked(calculus.derivative(f)).expression == expected


def test_an_equation_is_not_a_definition():
    with pytest.raises(cw.InputError, match="no = or <"):
        calculus.derivative("y = x y")


def test_methods_that_a_teacher_would_use(checked):
    root = str(checked(calculus.derivative("cbrt(1 - x)")).explain())
    assert "Chain rule" in root and "sign" not in root
    assert "Hôpital" not in str(checked(calculus.limit("sin x/x", 0)).explain())
    assert not checked(calculus.integral("1/(x^2 + a^2)")).expression.has(sp.I)


def test_points_as_the_book_gives_them(checked):
    assert [calculus.limit("1/x", at).value for at in ("0+", "0⁻", "0^-")] == [sp.oo, -sp.oo, -sp.oo]
    assert checked(calculus.secant("x^2", 1, "1 + h")).slope == 2 + h
    assert checked(calculus.tangent("x^2", "a")).line == 2 * a * x - a**2
    assert calculus.directional_derivative("x^2 y", "1, 2", "<3, 4>").value == sp.Rational(16, 5)


def test_a_small_power_outgrows_the_logarithm(checked):
    assert checked(calculus.limit("ln x/x^0.01", "inf")).value == 0


def test_a_level_point_with_no_hessian(checked):
    (found,) = checked(calculus.critical_points("x^(4/3) + y^2")).points
    assert (found.point, found.kind) == ({"x": 0, "y": 0}, "minimum")


def test_no_family_lies_within_another():
    assert len(calculus.critical_points("x^2 y^2 z").families) == 2


def test_what_has_no_real_derivative_is_refused():
    with pytest.raises(cw.InputError, match="positive base"):
        calculus.derivative("(-2)^x")


def test_a_limit_beyond_float64_is_not_taken_for_infinity():
    assert calculus.integral("x", 0, "10^400").value in (None, sp.Integer(10) ** 800 / 2)


@pytest.mark.parametrize("f", ["ln(-x^2-1)", "sqrt(x-2) + sqrt(1-x)", "asin(x^2+2)", "ln(sin x - 2)"])
def test_a_formula_with_no_real_values_is_refused(f):
    for job in calculus.derivative, calculus.integral, calculus.gradient:
        with pytest.raises(cw.InputError, match="no real values"):
            job(f)


def test_a_narrow_domain_is_not_taken_for_none():
    assert calculus.derivative("sqrt(x - 7.001) + sqrt(7.002 - x)").expression.has(x)


def test_the_working_is_a_textbooks():
    assert "∂/∂x (x²·y)" in str(calculus.gradient("x^2 y").explain())
    assert "1185/1411 ≈ 0.8398" in str(calculus.critical_points("1411x^2 - 2370x").summary())
    assert "Substitute" not in str(calculus.integral("x ln x").explain())
    assert str(calculus.integral("ln x / x").explain()).count("Substitute") == 1
    assert "u = t" in str(calculus.integral("e^sqrt(x)").explain())
