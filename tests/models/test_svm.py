from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs, make_circles
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

k = cw.kernels
KERNELS = ["linear", "polynomial(2)", "gaussian", "matern", "periodic", "linear + gaussian * periodic(9)"]


def blobs(classes=3, d=2, n=90):
    return make_blobs(n, d, centers=classes, cluster_std=3, random_state=0)


@parametrize_with_checks([cw.SVM(), cw.SVM(k.Matern() + k.Linear())])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_a_disc_in_a_ring_needs_a_curved_kernel():
    X, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), cw.SVM()), {"svm__kernel": ["linear", k.Gaussian(), "poly(2)"]}
    )
    flat, *curved = search.fit(X, y).cv_results_["mean_test_score"]
    assert flat < 0.7 and curved == [1, 1]


def test_the_textbook_s_three_points():
    # The nearest points of the two classes are (3, 3) and (1, 1), so w = (1/2, 1/2), b = -2 and α = 1/4.
    model = cw.SVM("linear(length=1, origin=0)", C=1000).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert_allclose(
        [*model.coef_[0], *model.intercept_, *model.dual_coef_[0]], [0.5, 0.5, -2, -0.25, 0.25], rtol=1e-6
    )
    assert model.support_.tolist() == [2, 0]
    assert "2.828" in str(model.explain())


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        ("gaussian", {"gamma": 1 / 3}),
        ("linear", {"kernel": "linear"}),
        ("polynomial", {"kernel": "poly", "gamma": 1 / 3, "coef0": 1}),
    ],
)
def test_defaults_are_scikit_learn_s_on_standardised_columns(classes, kernel, settings):
    X, y = blobs(classes, 3, 300)
    theirs = make_pipeline(StandardScaler(), SVC(tol=1e-6, break_ties=True, **settings)).fit(X, y)
    ours = cw.SVM(kernel).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    if (kernel, classes) == ("linear", 2):
        assert_allclose(X @ ours.coef_[0] + ours.intercept_, theirs.decision_function(X), atol=1e-4)


@pytest.mark.parametrize(
    "kernel",
    [
        k.Gaussian([2, 5], 3),
        k.Periodic(9, 2, 3),
        k.Polynomial(2, 4, 3, 1),
        k.Matern(1.5, 4) + k.Linear(5, origin=0),
    ],
)
def test_a_given_kernel_is_the_one_solved(kernel):
    X, y = blobs(2)
    theirs = SVC(kernel="precomputed", C=2, tol=1e-6).fit(kernel(X), y)
    assert_allclose(
        cw.SVM(kernel, 2).fit(X, y).decision_function(X), theirs.decision_function(kernel(X)), atol=1e-4
    )


@pytest.mark.parametrize("kernel", KERNELS[:-1])
def test_units_origin_order_and_names_do_not_matter(kernel):
    X, y = blobs()
    y[0] = (y[0] + 1) % 3  # so that one class is the commonest
    moved, order = (X + 1e9) * [1e-6, 1e6], np.random.default_rng(0).permutation(len(X))
    renamed = cw.SVM(kernel).fit(moved[order], np.array(["z", "k", "B"])[y[order]])
    assert_allclose(
        renamed.decision_function(moved)[:, ::-1], cw.SVM(kernel).fit(X, y).decision_function(X), atol=1e-4
    )


def test_gaps_are_dropped_and_counted():
    model = cw.SVM().fit([0, None, 1, 5, 6, 7], ["a", "c", "a", None, "b", "b"])
    assert (model.n_used_, model.n_dropped_, model.classes_.tolist()) == (4, 2, ["a", "b"])
    assert set(model.support_) <= {0, 2, 4, 5}
    assert model.predict([1, None]).tolist() == ["a", None]
    assert model.score([1, None, 7], ["a", "b", "a"]) == 0.5


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("X", [[1, 2], [3, 3], [[1, 7, 0], [2, 7, 5]]])
def test_degenerate_data(kernel, X):
    model = cw.SVM(kernel).fit(X, [0, 1])
    assert model.score(X, [0, 1]) == (0.5 if X[0] == X[1] else 1)
    assert model.explain(X).check() > 5


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (cw.SVM(), [1, 1, 1], "only one class"),
        (cw.SVM(C=0), [0, 1], "C must be"),
        (cw.SVM(tol=100), [0, 1], "tol must be"),
        (cw.SVM(), np.arange(300), "classes is 300, and the limit is 200"),
        (cw.SVM("matern"), np.arange(10_001) % 2, "at most 10000 rows"),
    ],
)
def test_bad_input_is_named(model, y, message):
    with pytest.raises(cw.InputError, match=message):
        model.fit(np.arange(len(y))[:, None], y)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("classes", "d"), [(2, 3), (3, 2)])
def test_the_working_holds_and_the_file_is_exact(kernel, classes, d, tmp_path):
    X, y = blobs(classes, d)
    X, y = pd.DataFrame(X, columns=["高", "<b>$x_1$", "c"][:d]), np.array(["<b>", "低", "$"])[y]
    model = cw.SVM(kernel, 5).fit(X, y)
    model.save(tmp_path / "svm.cw")
    twin = cw.load(tmp_path / "svm.cw")
    assert (twin.get_params(), twin.to_dict()) == (model.get_params(), model.to_dict())
    assert twin.decision_function(X).tolist() == model.decision_function(X).tolist()
    for lang in "en", "zh":
        working = twin.explain(X, lang)
        assert working.check() >= 9
        assert str(working) == str(model.explain(X, lang)) and working.markdown() and working.latex()
    dual, primal = working.equations()[6].values
    assert dual.value == pytest.approx(primal.value, rel=1e-4)
    if "+" in kernel:
        assert "<b>" not in (page := model.report(X, "zh", y=y).html()) and "<svg" in page


def test_a_stored_file_opens():
    model = cw.load(Path(__file__).parent / "stored" / "v1-svm.cw")
    assert model.predict([[0, 0], [5, 5], [0, 9]]).tolist() == ["a", "b", "c"]


def test_commands(chalkwork):
    facts = chalkwork(
        "fit svm --example penguins --target species --kernel 'gaussian + linear' -C 2 --save m.cw --json"
    )
    assert (facts["n_used"], facts["n_dropped"], facts["C"]) == (342, 2, 2)
    assert facts["cross_validation"]["accuracy"] > 0.95
    assert chalkwork("apply m.cw --example penguins --json")["n_dropped"] == 2
    assert "支持向量" in chalkwork("apply m.cw --example penguins --explain --lang zh")
    assert "Cannot read" in chalkwork("fit svm --example penguins --target species --kernel +", 2)
