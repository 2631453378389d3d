"""Matrices with a parameter, single precision, and results in a caller's hands."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork import linalg as la
from chalkwork.symbolic.matrices import parse_rows

K = sp.Symbol("k", real=True)


def sound(result):
    for lang in "en", "zh":
        assert result.explain(lang).latex()
    result.explain().check()
    json.dumps(result.to_dict(), allow_nan=False)
    return result


@pytest.mark.parametrize("seed", range(8))
def test_the_cases_of_a_parameter_cover_every_value(seed):
    rng = np.random.default_rng(seed)
    M = sp.Matrix(rng.integers(-1, 3, (3, 4))) + K * sp.Matrix((rng.random((3, 4)) < 0.2).astype(int))
    A, b = M[:, :3], M[:, 3]
    system, rank = sound(la.solve(A, b)), sound(la.rank(M))
    sound(la.inverse(A)), sound(la.independent(M.T)), sound(la.span(A.T, b))
    for value in range(-4, 5):
        ranks = A.subs(K, value).rank(), M.subs(K, value).rank()
        status = "none" if ranks[0] < ranks[1] else "unique" if ranks[0] == 3 else "infinite"
        assert system.cases.get(f"k = {value}", system).status == status
        assert rank.cases.get(f"k = {value}", rank).value == ranks[1]


def test_exercises_with_letters():
    found = sound(la.solve("k x + y + z = 1, x + k y + z = k, x + y + k z = k^2"))
    assert {key: case.status for key, case in found.cases.items()} == {"k = 1": "infinite", "k = -2": "none"}
    assert "k = -2" in str(found.summary()) and found.report().html()
    inverse = sound(la.inverse("a b; c d"))
    assert str(inverse.nonzero) == "[a*d - b*c]" and str(inverse.matrix[0, 0]) == "d/(a*d - b*c)"
    assert la.span("1 2 3; 0 1 1", "1 h 5").cases["h = 4"].contains
    assert "(λ - 3)·(λ - 1)" in str(sound(la.determinant("2-λ 1; 1 2-λ")).summary())
    assert la.definiteness("x^2 + 4xy + y^2").values.tolist() == [3, -1]
    assert str(sound(la.linear_map("1 2; 3 4", "x y")).image[0]) == "x + 2*y"


@pytest.mark.parametrize(("n", "rank"), [(3, 2), (8, 3), (60, 40), (60, 60)])
def test_single_precision_rounding_is_not_rank(n, rank):
    rng = np.random.default_rng(n)
    C = rng.normal(size=(n, rank)).astype("f4")
    A = C @ rng.normal(size=(rank, n)).astype("f4")
    assert la.rank(A).value == sound(la.subspaces(A)).rank == sound(la.pseudo_inverse(A)).rank == rank
    assert sound(la.inverse(A)).invertible is (rank == n)
    assert sound(la.solve(A, A @ C[:, 0])).status == ("unique" if rank == n else "infinite")
    assert sound(la.definiteness(C[:, :2] @ C[:, :2].T)).inertia == (2, 0, n - 2)
    assert la.rank(np.array([[1, 1], [1, 1 + 2.0**-23]])).value == 2


def test_numpy_takes_exact_results():
    A = np.array([[1, 2], [3, 4]])
    found, parts = la.eig(A), la.diagonalize(A)
    assert_allclose(found.values, np.sort(np.linalg.eigvals(A).real)[::-1])
    assert np.allclose(A @ found.vectors, found.vectors * found.values)
    assert np.allclose(A, parts.p @ parts.d @ np.linalg.inv(parts.p))
    assert np.round(la.inverse(A).matrix, 1).tolist() == [[-2, 1], [1.5, -0.5]]
    assert sp.expand(found.values.sum()) == 5 and type(found.values.astype(float)) is np.ndarray
    assert la.eig("1 -2; 2 1").values.imag.tolist() == [2, -2]
    assert la.dot(la.cross("1 0 0", "0 2 0"), "0 0 3").value == 6
    assert la.inverse_iteration("1 0; 0 3", la.dot("1/2", "1").value).value == pytest.approx(1)


def test_a_labelled_right_hand_side_is_matched_by_label():
    A, b = pd.DataFrame({"a": [1, 0], "b": [0, 1]}, index=["p", "q"]), pd.Series({"q": 2, "p": 1})
    assert list(la.solve(A, b).solution) == [1, 2]


def test_qr_iteration_with_a_repeated_eigenvalue():
    P = np.array([[1, 2, 0], [0, 1, 1], [1, 0, 1]])
    for A, shifts in itertools.product(
        ["1 0 1; 0 1 1; 0 0 2", P * [2, 1, 1] @ np.linalg.inv(P)], [False, True]
    ):
        found = sound(la.qr_iteration(A, shifts=shifts))
        assert found.converged and np.linalg.matrix_rank(found.vectors, 1e-3) == 3
    assert la.qr_iteration("2 0; 1 2").values.dtype == float


def test_working_that_a_teacher_expects():
    assert "product of its diagonal" in str(sound(la.determinant(np.triu(np.full((4, 4), 2)))).explain())
    assert "its projection on each" in str(sound(la.diagonalize("2 1 1; 1 2 1; 1 1 2")).explain())
    assert str(la.eig("2 1; 0 2").summary()).count("(1, 0)") == 1
    assert "(x₁, x₂)ᵀ" in str(sound(la.solve("1 2", "3")).summary())
    assert "(x, speed)ᵀ" in str(la.solve(pd.DataFrame({"x": [1], "speed": [2]}), [3]).summary())
    assert "3.615385" in str(la.power_iteration("2 1; 1 3", max_iter=3).summary())


def test_a_shift_at_a_repeated_eigenvalue_is_moved_far_enough():
    A = (np.array([[0, -4, 2], [0, -2, 1], [0, -4, 2]]) / 7).astype("f4")
    assert abs(la.inverse_iteration(A).value) < 1e-6


@pytest.mark.parametrize(
    "typed", ["1 k; k 1", "0 1; k 0", "1 k; 0 1", "k 1 0; 0 k 0; 0 0 2", "1-k k; 1/2 1/2"]
)
def test_eigenvalues_with_a_letter_agree_with_lapack_at_each_value(typed):
    general = sound(la.eig(typed))
    for k in -2, 0, 2, 3:
        is_special = any(factor.subs(K, k) == 0 for factor in general.nonzero)
        found = general.cases[f"k = {k}"] if is_special else general
        A, values, vectors = (
            np.array(sp.Matrix(M).subs(K, k), dtype=complex)
            for M in (parse_rows(typed), found.values.tolist(), found.vectors.tolist())
        )
        assert_allclose(np.poly(values.ravel()), np.poly(A), atol=1e-9)
        assert_allclose(A @ vectors, vectors * values.T, atol=1e-9)
        spaces = sum(len(A) - np.linalg.matrix_rank(A - x * np.eye(len(A)), 1e-9) for x in set(values.flat))
        assert np.linalg.matrix_rank(vectors) == spaces


def test_several_right_hand_sides():
    A, B = np.split(np.random.default_rng(0).normal(size=(30, 34)), [30], axis=1)
    assert_allclose(sound(la.solve(A, B)).solution, np.linalg.solve(A, B))
    assert sound(la.solve("2 1 | 1 0; 5 3 | 0 1")).solution.tolist() == [[3, -1], [-5, 2]]
    found = sound(la.solve("1 2; 2 4", "3 1; 6 k"))
    assert found.status == "none" and found.cases["k = 2"].solution.tolist() == [[3, 1], [0, 0]]


def test_long_arrays_are_worked_and_checked_in_linear_memory():
    rng = np.random.default_rng(0)
    wide, b = rng.normal(size=(3, 100_000)), rng.normal(size=3)
    expected = np.linalg.pinv(wide)
    assert_allclose(sound(la.least_norm(wide, b)).solution, expected @ b, atol=1e-15)
    assert_allclose(la.least_squares(wide, b).solution, expected @ b, atol=1e-15)
    assert la.rank(wide).nullity == 99_997
    for A, X in (wide, expected), (wide.T, expected.T):
        assert_allclose((found := la.pseudo_inverse(A)).matrix, X, atol=1e-15)
        assert found.rank == 3 and found.explain().check() == 2
    assert la.length(wide[0]).explain().check() == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_give_the_same_answer_or_a_refusal(unit):
    A, u, v = np.array([[1.3, 0.4], [0.1, 0.9]]) * unit, np.array([3.0, 0]) * unit, np.ones(2) * unit
    angle, mapped = la.angle(u, v), la.linear_map(A)
    assert angle.degrees == pytest.approx(45) and (mapped.kind, mapped.rank) == ("general", 2)
    assert angle.explain().check() and la.least_squares(np.vstack([A, u]), [1.0, 2, 3]).explain().check()
    for product in la.dot, la.cross:
        with pytest.raises(cw.LimitError, match="change the units"):
            product(u, v)
    with pytest.raises(cw.LimitError, match="1e300"):
        la.rank(np.eye(2) * 1.5e308)


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_in_a_vector_is_named(gap):
    u, v = np.array([1.0, 0, 2]), np.array([1, gap, 2])
    for work in (
        la.dot,
        la.cross,
        la.angle,
        lambda u, v: la.length(v),
        lambda u, v: la.combination([0.0], [v]),
    ):
        with pytest.raises(cw.InputError, match="entry 2 of v"):
            work(u, v)


def test_a_singular_array_flattens_space_whatever_its_determinant_rounds_to():
    found = la.linear_map(np.arange(1, 10).reshape(3, 3) / 10)
    assert found.determinant == 0 and "flattens" in str(found.summary())


def test_real_eigenvalues_of_a_float_matrix_are_not_complex_numbers():
    found = la.eig(np.array([[2.0, 1.0], [0.0, 3.0]]))
    assert found.values.tolist() == [3, 2] and found.values.dtype == found.vectors.dtype == float
