from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor, kernels as sk
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

k = cw.kernels
KERNELS = [
    "gaussian",
    "matern(0.5)",
    "matern(1.5)",
    "linear",
    "polynomial(2)",
    "periodic",
    "linear + periodic * (matern + gaussian)",
]


def waves(n=60, d=2, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, d))
    return X, np.sin(2 * X[:, 0]) + 0.3 * X[:, -1] ** 2 + noise * rng.normal(size=n)


@parametrize_with_checks([cw.GaussianProcess()])
@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_search():
    grid = {"gaussianprocess__kernel": ["linear", k.Gaussian()]}
    search = GridSearchCV(make_pipeline(StandardScaler(), cw.GaussianProcess()), grid, cv=2).fit(*waves())
    assert search.best_params_ == {"gaussianprocess__kernel": k.Gaussian()}


def test_wide_units_need_no_help():
    x = np.linspace(0, 6000, 30)
    model = cw.GaussianProcess().fit(x[:, None], 50 + 10 * np.sin(x / 1000))
    assert model.predict([1550]) == pytest.approx(50 + 10 * np.sin(1.55), abs=1e-3)
    assert "least noise" in str(model.summary())
    assert model.explain([1550]).check() > 5


@pytest.mark.parametrize("n", [40, 1100])
def test_given_values_agree_with_scikit_learn(n):
    (X, y), new = waves(n, 3), waves(1100, 3, 1)[0]
    ours = cw.GaussianProcess(k.Gaussian([1, 2, 3], 4), 0.05, mean=0).fit(X, y)
    kernel = sk.ConstantKernel(4) * sk.RBF([1, 2, 3]) + sk.WhiteKernel(0.05)
    theirs = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y)
    assert_allclose(ours.predict(new, True), theirs.predict(new, True), atol=1e-9)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-9)
    found, (value, gradient) = (
        ours.log_marginal_likelihood(X, y),
        theirs.log_marginal_likelihood(kernel.theta, True),
    )
    assert_allclose(
        [found.value, ours.log_likelihood_, *found.gradient], [value, value, *gradient], rtol=1e-8
    )
    assert found.names == ["k1.variance", "k1.length[x1]", "k1.length[x2]", "k1.length[x3]", "noise_variance"]
    assert found.explain().check() == 1


@pytest.mark.parametrize("smoothness", [0.5, 1.5, 2.5])
def test_every_kernel_s_gradient_matches_differences(smoothness):
    X, y = waves(270)
    X[1] = X[0]

    def kernel(v):
        return k.Linear(v[1:3], v[0], 0) + k.Periodic(v[6:8], v[4:6], v[3]) * (
            k.Matern(smoothness, v[9:11], v[8]) + k.Polynomial(3, v[12:14], v[11], 1)
        )

    def dense(v):
        return multivariate_normal.logpdf(y, cov=kernel(v)(X) + v[-1] * np.eye(len(y)))

    values, way = np.exp(np.random.default_rng(0).normal(0.5, 0.3, (2, 15)))
    found = cw.GaussianProcess(kernel(values), values[-1], 0).log_marginal_likelihood(X, y)
    assert found.value == pytest.approx(dense(values))
    slope = (dense(values * np.exp(1e-5 * way)) - dense(values * np.exp(-1e-5 * way))) / 2e-5
    assert found.gradient @ way == pytest.approx(slope, rel=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n", "d"), [(25, 1), (80, 1), (80, 3), (60, 6), (350, 2)])
def test_the_fit_is_at_least_as_likely_as_scikit_learn_s(n, d):
    X, y = waves(n, d, n)
    kernel = sk.ConstantKernel() * sk.RBF(np.ones(d)) + sk.WhiteKernel()
    theirs = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y).log_marginal_likelihood_value_
    assert cw.GaussianProcess().fit(X, y).log_likelihood_ > theirs - n * np.log(y.std()) - 0.01


@pytest.mark.parametrize("kernel", KERNELS[:-1])
def test_units_origin_and_order_do_not_matter(kernel):
    X, y = waves(d=1 if kernel == "periodic" else 2)
    moved, order = (X + 1e9) * [1e-6, 1e6][: X.shape[1]], np.random.default_rng(0).permutation(len(X))
    mean, sd = cw.GaussianProcess(kernel).fit(moved[order], (y[order] - 1e9) * 1e-5).predict(moved, True)
    assert_allclose(
        [mean * 1e5 + 1e9, sd * 1e5], cw.GaussianProcess(kernel).fit(X, y).predict(X, True), atol=1e-4
    )


def test_exact_readings_are_interpolated_at_the_likeliest_length():
    x = np.linspace(0, 10, 40)[:, None]
    y = np.sin(x[:, 0]) + np.cos(2.3 * x[:, 0])
    model = cw.GaussianProcess(noise_variance=0).fit(x, y)
    assert_allclose(model.predict(x), y, atol=1e-3)
    for factor in 0.97, 1.03:
        other = cw.GaussianProcess(k.Gaussian(model.kernel_.length * factor), 0).fit(x, y)
        assert other.log_likelihood_ < model.log_likelihood_


def test_bands_hold_their_share_and_idle_columns_fade():
    model, (X, y) = cw.GaussianProcess().fit(*waves(300, 3)), waves(4000, 3, 1)
    low, high = model.band(X, 0.9)
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.03)
    assert model.noise_variance_ == pytest.approx(0.01, rel=0.25)
    assert model.kernel_.length[1] > 20 * model.kernel_.length[0]


def test_detail_too_fine_for_the_first_sample_is_found():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 600)
    model = cw.GaussianProcess().fit(x[:, None], np.sin(500 * x) + 0.05 * rng.normal(size=600))
    assert model.noise_variance_ < 0.01


def test_samples_have_the_prior_s_and_the_posterior_s_moments():
    (X, y), new = waves(8, 1), np.array([[-3], [0.1], [0.1], [0.5], [2.5]])
    model = cw.GaussianProcess(k.Gaussian(0.8, 2), 0.1, mean=0)
    theirs = GaussianProcessRegressor(sk.ConstantKernel(2) * sk.RBF(0.8), alpha=0.1, optimizer=None)
    before = model.sample(new, 100_000, rng=0)
    assert_allclose(np.cov(before.T), theirs.kernel(new), atol=0.03)
    assert_allclose(model.fit(X, y).sample(new, 100_000, rng=0, prior=True), before)
    after, (mean, covariance) = (
        model.sample(new, 100_000, rng=0),
        theirs.fit(X, y).predict(new, return_cov=True),
    )
    assert_allclose(
        np.vstack([after.mean(axis=0), np.cov(after.T)]), np.vstack([mean, covariance]), atol=0.03
    )
    assert_allclose(model.predict(new, True, noise=False)[1] ** 2, covariance.diagonal())


def test_leave_one_out_is_refitting_without_the_row():
    (X, y), model = waves(20), cw.GaussianProcess(k.Matern(1.5, 1, 1), 0.1, 0)
    mean, sd = clone(model).fit(X[1:], y[1:]).predict(X[:1], True)
    assert_allclose(np.array(model.fit(X, y).leave_one_out())[:, 0], [y[0] - mean[0], sd[0]])


def test_co2_has_a_period_of_one_year_however_its_dates_are_written():
    table = cw.examples.load("co2")
    past, future = table[:1000:4], table[1000:1100].dropna()
    model = cw.GaussianProcess("gaussian + periodic * matern").fit(past[["date"]], past.co2)
    assert model.kernel_.parts[1].period == pytest.approx(1, abs=0.005)
    assert (model.n_used_, model.n_dropped_) == (past.co2.count(), past.co2.isna().sum())
    assert np.abs(model.predict(future[["date"]]) - future.co2).mean() < 1
    day = date(1970, 7, 2)
    spellings = [
        pd.DataFrame({"date": [19700702]}),
        pl.DataFrame({"date": [day]}),
        [day],
        np.array([day], "M8[D]"),
        [1970.4983],
        [19700702],
    ]
    assert np.ptp([model.predict(X) for X in spellings]) < 1e-3
    with pytest.raises(cw.InputError, match="must hold dates"):
        model.predict([19700732])


@pytest.mark.parametrize("command", ["gp --kernel linear", "linear", "svm --kernel linear", "logistic"])
def test_apply_counts_in_years_just_the_columns_that_the_fit_did(chalkwork, command):
    # 150101 could be January 1501. Both columns rise with y, which is 0 in the first half and then 1.
    y = np.repeat([0, 1], 10)
    y[[9, 10]] = 1, 0
    table = {"price": np.arange(20) * 3000 + 100_000, "when": np.arange(1980, 2000) * 10_000 + 101, "y": y}
    pd.DataFrame(table).to_csv("t.csv", index=False)
    Path("new.csv").write_text("price,when\n150101,19970101\n")
    for column in "price", "when":
        chalkwork(f"fit {command} t.csv --target y --columns {column} --save {column}.cw")
        chalkwork(f"apply {column}.cw new.csv --output {column}.csv")
        assert pd.read_csv(f"{column}.csv").predicted[0] == pytest.approx(1, abs=0.15)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::chalkwork.FitWarning")
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([3], [5]),
        ([1, 2], [5, 5]),
        ([2, 2, 2], [4, 5, 6]),
        ([[1, 7, 0], [2, 7, 5]], [4, 6]),
        ([1, None, 2, 3], [4, 9, None, 6]),
    ],
)
def test_degenerate_data(kernel, X, y):
    model = cw.GaussianProcess(kernel).fit(X, y)
    mean, sd = model.predict(X, True)
    assert np.isnan(mean).tolist() == np.isnan(sd).tolist() == [x is None for x in X]
    assert 4 - 1e-6 <= np.nanmin(mean) <= np.nanmax(mean) <= 6 + 1e-6
    assert model.explain(X).check() > 0


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2], [1], "1 entries"),
        ([1, np.inf], [1, 2], "Row 2 of column “x”"),
        ([1, 2], [1, 1e200], "Row 2 of column “y”"),
        (pd.DataFrame({"a": [1, 2], "b": [1, "two"]}), [1, 2], "Row 2 of column “b” is “two”"),
        ([1, None], [None, 2], "Every row"),
        (np.arange(10_001)[:, None], np.arange(10_001), "at most 10000 rows"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(cw.InputError, match=message):
        cw.GaussianProcess().fit(X, y)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_working_holds_and_the_file_is_exact(kernel, tmp_path):
    X, y = waves(30)
    X = pd.DataFrame(np.c_[X, np.ones(30)], columns=["高", "<b>$x_1$", "same"])
    model = cw.GaussianProcess(k.parse(kernel)).fit(X, y)
    model.save(tmp_path / "gp.cw")
    twin = cw.load(tmp_path / "gp.cw")
    assert (twin.get_params(), twin.to_dict()) == (model.get_params(), model.to_dict())
    assert_allclose(twin.predict(X, True), model.predict(X, True), rtol=1e-12)
    for lang in "en", "zh":
        working = twin.explain(X[::-1], lang)
        assert working.check() >= 7
        assert str(working) == str(model.explain(X[::-1], lang)) and working.markdown() and working.latex()
    if "+" in kernel:
        assert "<b>" not in (page := model.report(X, "zh").html()) and page.count("<figure>") == 3


def test_a_stored_file_opens():
    model = cw.load(Path(__file__).parent / "stored" / "v1-gp.cw")
    assert model.predict([1550]) == pytest.approx(60, abs=0.01)


def test_commands(chalkwork):
    facts = chalkwork("fit gp nile.csv --target volume --kernel Matern --save m.cw --output rows.csv --json")
    nile, rows = cw.examples.load("nile"), pd.read_csv("rows.csv")
    model = cw.GaussianProcess("matern").fit(nile[["year"]], nile.volume)
    assert facts["log_likelihood"] == pytest.approx(model.log_likelihood_)
    assert_allclose([rows.low, rows.high], model.band(nile.year), rtol=1e-6)
    applied = chalkwork("apply m.cw nile.csv --target volume --json")
    assert applied["rmse"] == pytest.approx(np.sqrt(np.mean((rows.predicted - nile.volume) ** 2)))
    assert applied["rmse"] < facts["leave_one_out"]["rmse"]
    Path("gaps.csv").write_text("year,volume\n,3\n")
    assert "dropped 1" in chalkwork("apply m.cw gaps.csv --target volume")
    assert "高斯过程" in chalkwork("apply m.cw nile.csv --explain --lang zh")
    assert "--noise-variance" in chalkwork("fit gp nile.csv --target volume --noise-variance -1", 2)


def test_a_lone_number_and_dates_as_text_are_understood():
    days = pd.date_range("2020-01-01", periods=20)
    model = cw.GaussianProcess("linear").fit(pd.DataFrame({"day": days.astype(str)}), np.arange(20))
    assert [*model.predict(["2020-02-01"]), *model.predict(20200301)] == pytest.approx([31, 60])
    with pytest.raises(cw.InputError, match="holds times"):
        cw.GaussianProcess().fit(np.arange(20)[:, None], np.arange(20)).predict(days)
    with pytest.raises(cw.InputError, match="sample_weight has 2 entries"):
        model.score(days, np.arange(20), [1, 2])


def test_bands_after_few_rows_allow_for_what_was_learned():
    held, (new, readings) = [], waves(200, 1, 99, 0.2)
    for seed in range(30):
        low, high = (model := cw.GaussianProcess().fit(*waves(12, 1, seed, 0.2))).band(new)
        held.append(np.mean((low < readings) & (readings < high)))
    assert 0.9 < np.mean(held) < 0.99  # Taking the kernel as known gives under 0.85.
    given = cw.GaussianProcess(model.kernel_, model.noise_variance_, model.mean_).fit(
        *waves(12, 1, seed, 0.2)
    )
    assert_allclose(model.predict(new, True), given.predict(new, True))
