import pytest
import sympy as sp

import chalkwork as cw
from chalkwork import calculus
from chalkwork.calculus.claims import Agreement
from chalkwork.symbolic.grammar import parse, variable

x, y = variable("x"), variable("y")
AT = {x: sp.Rational(-7, 11), y: sp.Rational(3, 7)}


def near(found, expected):
    return float(found.subs(AT)) == pytest.approx(float(expected.subs(AT)), rel=1e-9, abs=1e-12)


def test_random_derivatives_agree_with_sympy(checked, random_formula):
    for _ in range(12):
        text = random_formula()
        assert near(checked(calculus.derivative(text)).expression, parse(text).diff(x)), text


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("x sin x", "Product rule"),
        ("sin x / x", "Quotient rule"),
        ("sin(x^2)", "Chain rule"),
        ("2^x", "Exponential rule"),
        ("x^x", "Logarithmic differentiation"),
        ("x^2 if x < 1 else x", "each piece"),
        ("x - floor x", "step function"),
    ],
)
def test_the_rule_is_named(checked, text, rule):
    assert rule in str(checked(calculus.derivative(text)).explain())


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("beta*x", None, variable("beta")),
        ("lambda*x", "λ", x),
        ("N*p", "p", variable("N")),
        ("2x", None, 2),
        ("I*I", None, 2 * variable("I")),
        ("e^x", None, sp.exp(x)),
        ("x1+x2", "x1", 1),
        ("sin^2 x", None, 2 * sp.sin(x) * sp.cos(x)),
        ("x²＋２ｘ", None, 2 * x + 2),
    ],
)
def test_typed_maths_is_read_plainly_and_echoed(text, name, expected):
    result = calculus.derivative(text, name)
    assert result.expression == expected
    assert "as it was read" in str(result.explain())


def test_a_false_line_fails_its_check():
    assert not Agreement(None, sp.Derivative(abs(x), x), sp.S.One).holds()


def test_higher_orders_and_the_real_cube_root(checked):
    assert near(checked(calculus.derivative("x e^(2x)", order=4)).expression, (x * sp.exp(2 * x)).diff(x, 4))
    assert calculus.derivative("cbrt x").expression.subs(x, -8) == sp.Rational(1, 12)
    assert checked(calculus.tangent("x^(1/3)", -8)).line == x / 12 - sp.Rational(4, 3)


def test_lines(checked):
    assert checked(calculus.tangent("x^2", 3)).line == 6 * x - 9
    assert checked(calculus.tangent("x|x|", 0)).line == 0
    assert checked(calculus.tangent("|x|", 0)).slope is None
    assert checked(calculus.tangent("cbrt x", 0)).slope == sp.oo
    assert checked(calculus.secant("x^2", 1, 3)).line == 4 * x - 3


def test_differences_of_a_square(checked):
    result = checked(calculus.differences("x^2", 4, 1e-4))
    assert result.forward_error == pytest.approx(1e-4, rel=1e-3)
    assert result.central_error < 1e-9


def test_random_partials_agree_with_sympy(checked, random_formula):
    for _ in range(3):
        text, point = random_formula(2, "xy"), list(AT.values())
        f = parse(text)
        slopes = sp.Matrix([f]).jacobian([x, y])
        assert all(map(near, checked(calculus.gradient(text, point, "x y")).value, slopes))
        assert all(map(near, checked(calculus.hessian(text, point, "x y")).value, sp.hessian(f, [x, y])))
        along = checked(calculus.directional_derivative(text, point, "-3 4", "x y"))
        assert near(along.value, (4 * slopes[1] - 3 * slopes[0]) / 5)


def test_the_jacobian_of_polar_coordinates(checked):
    result = checked(calculus.jacobian("r cos t, r sin t", "r = 2, t = pi/2"))
    assert result.value.tolist() == [[0, -2], [1, 0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^4 + y^4 - 4x y", {(-1, -1): "minimum", (0, 0): "saddle", (1, 1): "minimum"}),
        ("1e-12 (x^3 - 3x) - 1e12 y^2", {(-1, 0): "maximum", (1, 0): "saddle"}),
        ("x^3", {(0,): "neither"}),
        ("-x^4", {(0,): "maximum"}),
        ("x^(2/3) (x - 5)", {(0,): "maximum", (2,): "minimum"}),
        ("x^3 - 3x y^2", {(0, 0): "saddle"}),
        ("x^4 + y^4", {(0, 0): "minimum"}),
        # Least along every line through the origin, and yet no minimum.
        ("(y - x^2)(y - 2x^2)", {(0, 0): "inconclusive"}),
        ("x + e^x", {}),
        ("tan(e^x)", {}),
    ],
)
def test_critical_points(checked, text, expected):
    result = checked(calculus.critical_points(text))
    assert result.complete
    assert {tuple(p.point.values()): p.kind for p in result.points} == expected


def test_corners_at_untidy_points(checked):
    points = checked(calculus.critical_points("|x^3 - 3x + 1|")).points
    assert [(p.kind[:3], p.value) for p in points] == [
        ("min", 0),
        ("max", 3),
        ("min", 0),
        ("max", 1),
        ("min", 0),
    ]


def test_no_critical_point_found_is_not_none_existing(checked):
    assert "has no critical point" in str(calculus.critical_points("e^x").summary())
    assert "Could not solve" in str(checked(calculus.critical_points("x^3 + 2x + sin x")).summary())


@pytest.mark.parametrize(
    "call",
    [
        lambda: calculus.derivative("len('abc')"),
        lambda: calculus.derivative("N*p"),
        lambda: calculus.derivative("x", "2"),
        lambda: calculus.derivative("x", order=11),
        lambda: calculus.tangent("ln x", 0),
        lambda: calculus.secant("x", 1, 1),
        lambda: calculus.differences("x", 1, 1e-20),
        lambda: calculus.differences("|x|", 0),
        lambda: calculus.gradient("x y", "1 2 3"),
        lambda: calculus.gradient("|x| + y", "0 0"),
        lambda: calculus.directional_derivative("x y", "1 2", "0 0"),
        lambda: calculus.limit("ln x", -1),
        lambda: calculus.limit("x", 0, "up"),
        lambda: calculus.continuity("k x", 0),
        lambda: calculus.taylor("|x|"),
        lambda: calculus.taylor("x y z w", order=20),
        lambda: calculus.integral("x", 0),
        lambda: calculus.integral("sqrt x", -1, 1),
        lambda: calculus.integral("x^n", 0, 1),
    ],
)
def test_bad_input_is_named(call):
    with pytest.raises(cw.InputError) as error:
        call()
    assert "SymPy gave up" not in str(error.value)


def test_endless_work_is_stopped(monkeypatch):
    monkeypatch.setattr("chalkwork.calculus.inputs.MOST_SECONDS", 0.2)
    with pytest.raises(cw.LimitError, match="Could not solve"):
        calculus.derivative("x^x^x^x^x^x", order=10)


def test_a_turning_point_in_one_variable_is_explained_by_its_slope():
    text = str(calculus.critical_points("x^3 - 3x").explain())
    assert text.index("climbs and then falls") < text.index("falls and then climbs")
    assert "every direction" not in text
