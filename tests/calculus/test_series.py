import numpy as np
import pytest
import sympy as sp

from chalkwork import calculus
from chalkwork.symbolic.grammar import parse, variable

x, y = variable("x"), variable("y")
LINE = sp.Interval(-sp.oo, sp.oo)


def worst_error(text, result, *centre):
    grids = np.meshgrid(*(a + float(result.radius) * np.linspace(-1, 1, 201) for a in centre))
    return np.abs(sp.lambdify(result.variables, parse(text) - result.polynomial, "numpy")(*grids)).max()


@pytest.mark.parametrize(
    ("text", "polynomial", "interval"),
    [
        ("e^x", "1 + x + x^2/2 + x^3/6 + x^4/24", LINE),
        ("sin x", "x - x^3/6", LINE),
        ("cos x", "1 - x^2/2 + x^4/24", LINE),
        ("ln(1 + x)", "x - x^2/2 + x^3/3 - x^4/4", sp.Interval.Lopen(-1, 1)),
        ("ln(1 - 2x)", "-2x - 2x^2 - 8x^3/3 - 4x^4", sp.Interval.Ropen(-sp.S.Half, sp.S.Half)),
        ("1/(1 + x^2)", "1 - x^2 + x^4", sp.Interval.open(-1, 1)),
        ("1/sqrt(1 + x^2)", "1 - x^2/2 + 3x^4/8", sp.Interval(-1, 1)),
        ("atan x", "x - x^3/3", sp.Interval(-1, 1)),
        ("tan x", "x + x^3/3", None),
    ],
)
def test_maclaurin_series(checked, text, polynomial, interval):
    result = checked(calculus.taylor(text, order=4))
    assert (result.polynomial, result.interval) == (parse(polynomial), interval)
    assert worst_error(text, result, 0) <= result.bound


def test_the_bound_is_lagranges():
    assert float(calculus.taylor("e^x", radius=1).bound) == pytest.approx(np.e / 24, rel=1e-3)


def test_the_bound_sees_what_samples_would_miss():
    assert calculus.taylor("exp(-1e12 (x - 0.3337)^2)", order=0, radius=1).bound >= 1
    assert calculus.taylor("x if x < 0.3 else 5", order=1, radius=1).bound is None
    assert calculus.taylor("1/(x - 0.3337)", radius=1).bound is None


def test_random_series_match_derivatives_and_keep_their_bounds(checked, random_formula):
    for order in 1, 2, 3, 2:
        text = random_formula()
        result = checked(calculus.taylor(text, "1/2", order))
        for n in range(order + 1):
            assert abs((parse(text) - result.polynomial).diff(x, n).subs(x, 0.5)) < 1e-9
        assert worst_error(text, result, 0.5) <= result.bound + 1e-14


def test_two_variables_and_a_hole(checked):
    result = checked(calculus.taylor("e^x sin y", order=3))
    assert result.polynomial == y + x * y + x**2 * y / 2 - y**3 / 6
    assert worst_error("e^x sin y", result, 0, 0) <= result.bound
    assert checked(calculus.taylor("sin x / x")).polynomial == 1 - x**2 / 6
