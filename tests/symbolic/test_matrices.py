from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings, strategies as st

import chalkwork as cw
from chalkwork.language import _
from chalkwork.linalg.shown import Value
from chalkwork.symbolic.formulas import Rewriting
from chalkwork.symbolic.grammar import variable
from chalkwork.symbolic.matrices import parse_rows, parse_vector
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import symbol
from chalkwork.working.steps import Step

ROOT, X = sp.sqrt(2), variable("x")


def parse_matrix(typed):
    return sp.ImmutableMatrix(parse_rows(typed))


@pytest.mark.parametrize(
    "typed",
    [
        "1 -2; 3 4",
        "[1 -2; 3 4;]",
        "[[1,-2],[3,4]]",
        "[[ 1, -2],\n [ 3,  4]]",
        "[[ 1 -2]\n [ 3  4]]",
        "1\t-2\r\n3\t4\r\n",
        "(1, -2), (3, 4)",
        "{{1, -2}, {3, 4}}",
        "１，－２；３，４",
        "1 | −2; 3 | 4",
        "3 - 2  -2; 6 / 2  2²",
        "[2 -4; 6 8]/2",
        "[1 3; -2 4]^T",
        ["1 -2", "3 4"],
        [[1, -2.0], [Fraction(3), "4"]],
        np.array([[1, -2], [3, 4]]),
    ],
)
def test_the_ways_to_type_a_matrix(typed):
    assert parse_matrix(typed) == sp.Matrix([[1, -2], [3, 4]])


@pytest.mark.parametrize(
    "typed, entries",
    [
        ("(1, 1)/√2", [1 / ROOT, 1 / ROOT]),
        ("1/√2(1, -1)", [1 / ROOT, -1 / ROOT]),
        ("sqrt 2  0.1 ½", [ROOT, sp.Rational(1, 10), sp.Rational(1, 2)]),
        ("(1+2) max(1,5) (x - 1)/2", [3, 5, (X - 1) / 2]),
        ("cos x, |x|", [sp.cos(X), abs(X)]),
        ("max(1, 5)", [5]),
        ("1; 2", [1, 2]),
    ],
)
def test_vectors(typed, entries):
    assert parse_vector(typed) == sp.Matrix(entries)


def test_rows_and_columns_keep_their_shape():
    shapes = [parse_matrix(typed).shape for typed in ("1 2", "1; 2", "[[1],[2]]", "[[1,2]]", "[1 2;]", "7")]
    assert shapes == [(1, 2), (2, 1), (2, 1), (1, 2), (1, 2), (1, 1)]


@pytest.mark.parametrize(
    "typed, words",
    [
        ("1 2; 3", "Row 2"),
        ("1 2; 3 $", "entry 2"),
        ("0,5 1,5; 2 3", "decimal"),
        ("", "formula"),
        ("[1 2", "read"),
    ],
)
def test_bad_matrices_are_named(typed, words):
    with pytest.raises(cw.InputError, match=words):
        parse_matrix(typed)


@settings(max_examples=400)
@given(st.text("12x.,;-/^T'|[]() \n√", max_size=14) | st.text(max_size=8))
def test_any_text_gives_a_matrix_or_an_input_error(text):
    try:
        assert parse_matrix(text).shape >= (1, 1)
    except cw.InputError as error:
        assert str(error)


def test_matrices_are_shown_and_checked():
    a, b = parse_matrix("1 √2; 0 x"), parse_matrix("1; 1/3")
    product = sp.MatMul(a, b, evaluate=False)
    assert not Rewriting(None, product, b).holds() and not Rewriting(None, a, b).holds()
    steps = Rewriting(symbol("y"), product, a * b), Definition(symbol("A"), Value(np.array(a), bar=1))
    working = cw.Working(_("mean"), [Step(_("mean"), *steps)])
    assert working.check() == 1 and r"{c|c}" in working.latex() and "<mtable" in working.html()
    assert [line.strip() for line in str(working).splitlines()[2:]] == [
        "y = ⎡1  √2⎤·⎡  1⎤ = ⎡√2/3 + 1⎤",
        "⎣0   x⎦ ⎣1/3⎦   ⎣     x/3⎦",
        "A = ⎡1 │ √2⎤",
        "⎣0 │  x⎦",
    ]
