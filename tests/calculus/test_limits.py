import numpy as np
import pytest
import sympy as sp

from chalkwork import InputError, calculus
from chalkwork.calculus.approach import Approach
from chalkwork.calculus.claims import Limits
from chalkwork.symbolic.grammar import parse, variable

x = variable("x")


@pytest.mark.parametrize(
    ("text", "at", "value", "method"),
    [
        ("x^2 + 1", 2, "5", "substitute"),
        ("(x^2 - 1)/(x - 1)", 1, "2", "cancel"),
        ("(1 - cos x)/x^2", 0, "1/2", "L'Hôpital"),
        ("(sqrt(x + 4) - 2)/x", 0, "1/4", "conjugate"),
        ("x/sqrt(x^2 + 1)", "-inf", "-1", "Divide top and bottom"),
        ("(1 + 1/x)^x", "inf", "e", "logarithm"),
        ("x ln x", 0, "0", "one side only"),
        ("x sin(1/x)", 0, "0", "Squeeze"),
        ("1/x^2", 0, "inf", "only the sign"),
        ("5 if x = 1 else x", 1, "1", "the formula is x"),
        ("|x - 1e-30|/(x - 1e-30)", 0, "-1", "the formula is"),
        ("(x^2 - a^2)/(x - a)", "a", "2a", "cancel"),
        ("atan x", "inf", "pi/2", "SymPy found"),
    ],
)
def test_a_limit_says_how(checked, text, at, value, method):
    result = checked(calculus.limit(text, at))
    assert result.value == parse(value)
    assert method in str(result.explain())


@pytest.mark.parametrize(
    ("text", "at", "left", "right"),
    [
        ("|x|/x", 0, -1, 1),
        ("x if x < 1 else 3", 1, 1, 3),
        ("floor x", 2, 1, 2),
        ("1/x", 0, -sp.oo, sp.oo),
        ("sin(pi/x)", 0, None, None),
    ],
)
def test_no_limit(checked, text, at, left, right):
    result = checked(calculus.limit(text, at))
    assert (result.status, result.value, result.left, result.right) == ("none", None, left, right)
    assert calculus.limit(text, at, "left").value == left


def test_unsolved_is_not_none(checked):
    result = checked(calculus.limit("exp(-a x)", "inf"))
    assert result.status == "unsolved" and "Could not solve" in str(result.summary())


def test_a_wrong_limit_from_sympy_is_not_passed_on(monkeypatch, checked):
    monkeypatch.setattr(sp, "limit", lambda *_: sp.Integer(7))
    result = checked(calculus.limit("sin x / x", 0))
    assert result.status == "estimate" and float(result) == pytest.approx(1)
    assert not Limits([sp.sin(x) / x], Approach(x, sp.S.Zero, 0), sp.oo).holds()


def test_random_holes_are_filled_by_the_derivative(checked, random_formula):
    for at in np.random.default_rng(0).integers(-2, 3, 5).tolist():
        f = parse(random_formula(1))
        found = checked(calculus.limit((f - f.subs(x, at)) / (x - at), at))
        assert float(found) == pytest.approx(float(f.diff(x).subs(x, at)))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("sin x / x if x != 0 else 1", "continuous"),
        ("sqrt x", "continuous"),
        ("sin x / x", "removable"),
        ("1/ln|x|", "removable"),
        ("sign x", "jump"),
        ("1/x", "infinite"),
        ("sin(1/x) if x != 0 else 0", "oscillating"),
    ],
)
def test_continuity(checked, text, kind):
    result = checked(calculus.continuity(text, 0))
    assert (result.kind, result.value) == (kind, kind == "continuous")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("abs(x)", "corner"),
        ("cbrt(x)", "vertical tangent"),
        ("x^(1/3)", "vertical tangent"),
        ("x^(2/3)", "cusp"),
        ("x^2 sin(1/x) if x != 0 else 0", "differentiable"),
        ("x sin(1/x) if x != 0 else 0", "oscillating"),
        ("x^(3/2)", "endpoint"),
        ("x if x < 0 else x + 1", "discontinuous"),
    ],
)
def test_differentiability(checked, text, kind):
    result = checked(calculus.differentiability(text, 0))
    assert (result.kind, result.value) == (kind, kind == "differentiable")
    assert result.continuous == (kind != "discontinuous")


def test_one_side_is_not_taken_for_the_other_across_an_essential_singularity():
    found = calculus.limit("x + e^-70 arctan(1/x)", 0)
    assert found.status == "none" and found.left == -found.right != 0


def test_infinity_has_no_far_side():
    with pytest.raises(InputError, match="in this way"):
        calculus.limit("1/x", "inf", side="right")
