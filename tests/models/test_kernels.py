import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels as sk

import chalkwork as cw
import chalkwork.kernels as k

RBF, C = sk.RBF, sk.ConstantKernel


@pytest.mark.parametrize(
    ("ours", "theirs", "columns"),
    [
        (k.Gaussian([1, 2, 3], 4), C(4) * RBF([1, 2, 3]), 3),
        *((k.Matern(nu, [2, 0.5]), sk.Matern([2, 0.5], nu=nu), 2) for nu in (0.5, 1.5, 2.5)),
        (k.Periodic(1.3, 0.7), sk.ExpSineSquared(0.7, 1.3), 1),
        (k.Linear(), sk.DotProduct(0), 3),
        (k.Polynomial(4), sk.DotProduct(1) ** 4, 3),
        (
            k.Linear() + k.Periodic() * (k.Gaussian() + k.Gaussian(3)),
            sk.DotProduct(0) + sk.ExpSineSquared() * (RBF() + RBF(3)),
            1,
        ),
    ],
)
def test_matrices_match_scikit_learn_s(ours, theirs, columns):
    X, Y = np.split(np.random.default_rng(0).normal(size=(560, columns)), [300])
    assert_allclose(ours(X, Y), theirs(X, Y), atol=1e-11)
    assert_allclose(ours.standard(columns).diagonal(X), theirs.diag(X))
    assert k.parse(repr(ours)) == ours


def test_a_periodic_kernel_of_several_columns_is_a_product():
    X = np.random.default_rng(0).normal(size=(50, 2))
    expected = sk.ExpSineSquared(1, 2)(X[:, :1]) * sk.ExpSineSquared(0.5, 3)(X[:, 1:])
    assert_allclose(k.Periodic([2, 3], [1, 0.5])(X), expected)


def test_a_far_origin_costs_no_digits():
    X = np.arange(20.0)
    kernel = k.Gaussian(3) + k.Periodic(7)
    assert kernel(X + 1e15).tolist() == kernel(X).tolist()


@pytest.mark.parametrize(
    ("text", "kernel"),
    [
        ("gaussian + periodic * matern", k.Gaussian() + k.Periodic() * k.Matern()),
        (" （RBF ＋ Poly(2)） × Matérn(smoothness=1.5)", (k.Gaussian() + k.Polynomial(2)) * k.Matern(1.5)),
        ("linear(length=[1, inf], origin=-2)", k.Linear([1, np.inf], origin=-2)),
    ],
)
def test_typed_kernels(text, kernel):
    assert k.parse(text) == kernel != k.Gaussian()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cosine", "choose from gaussian"),
        ("gaussian(width=2)", "choose from length, variance"),
        ("gaussian(-1)", "positive"),
        ("gaussian([1, 2])", "2 entries"),
        ("matern(2)", "0.5, 1.5, 2.5"),
        ("polynomial(99)", "limit is 10"),
        ("gaussian(1e-200) + linear(1e-200)", "do not suit"),
        (" + ".join(["linear"] * 13), "at most 12"),
        *(
            (text, "Cannot read")
            for text in ("", "gaussian -", "gaussian(len('abc'))", "gaussian(9**9**9)", "(" * 999)
        ),
    ],
)
@pytest.mark.parametrize("model", [cw.SVM, cw.GaussianProcess])
def test_bad_kernels_are_named(model, text, message):
    with pytest.raises(cw.InputError, match=message):
        model(text).fit([1, 2, 3, 4], [0, 0, 1, 1])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("model", [cw.SVM, cw.GaussianProcess])
def test_sizes_beyond_the_arithmetic_are_refused(model):
    X, y = np.arange(4.0)[:, None], [0, 0, 1, 1]
    with pytest.raises(cw.InputError, match="“x” varies by less than 1e-140"):
        model().fit(X * 1e-170, y)
    with pytest.raises(cw.InputError, match="do not suit row 2"):
        model("polynomial").fit(X, y).predict([1, 1e139])
