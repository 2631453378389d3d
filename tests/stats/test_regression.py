import json
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
NAMES = ["x", "z", "g"]


def table(seed=0, n=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(3, 2, n), "z": rng.random(n), "g": rng.choice(list("abc"), n)})
    frame["y"] = 1 + frame.x - frame.x**2 / 4 + 2 * (frame.g == "b") + rng.normal(size=n)
    frame.loc[3, "x"], frame.loc[5, "g"], frame.loc[8, "y"] = np.nan, None, np.nan
    return frame


def test_the_published_result(shared):
    fit = cw.stats.regress(shared("tables/mtcars.csv"), "mpg", ["wt", "hp"])
    assert_allclose(fit.coefficients, [37.22727, -3.87783, -0.03177], atol=5e-6)
    assert_allclose(fit.standard_errors, [1.59879, 0.63273, 0.00903], atol=5e-6)
    assert round(fit.r_squared, 4) == 0.8268


@pytest.mark.parametrize("n", [12, 60, 30_000])
def test_it_agrees_with_statsmodels(n):
    frame, new = table(n, n), table(1).dropna()
    peer = smf.ols("y ~ g + x + I(x**2) + z", frame).fit()
    fit = cw.stats.regress(frame, "y", ["g", "x", "z"], {"x": 2}, confidence=0.9)
    assert fit.terms == ["intercept", "g=b", "g=c", "x", "x^2", "z"] and (fit.n_used, fit.n_dropped) == (
        n - 3,
        3,
    )
    assert_allclose(
        fit.table, np.c_[peer.params, peer.bse, peer.conf_int(0.1), peer.tvalues, peer.pvalues], atol=1e-99
    )
    assert_allclose(
        [fit.statistic, fit.p_value, fit.adjusted_r_squared], [peer.fvalue, peer.f_pvalue, peer.rsquared_adj]
    )
    ours, theirs = fit.predict(new), peer.get_prediction(new).summary_frame(0.1).drop(columns="mean_se")
    assert_allclose(np.c_[ours.mean, ours.mean_low, ours.mean_high, ours.low, ours.high], theirs)
    assert any(line.value == pytest.approx(peer.llf) for line in fit.explain().equations()[:2])
    assert fit.explain().check() and ours.explain().check()


def test_ridge_is_that_of_standardised_numbers_and_all_the_levels():
    frame = table().dropna()
    X = np.c_[StandardScaler().fit_transform(frame[["x", "z"]]), pd.get_dummies(frame.g)]
    fit = cw.stats.regress(frame, "y", NAMES, ridge=7)
    assert_allclose(fit.predict(frame).mean, Ridge(7).fit(X, frame.y).predict(X))
    assert fit.r_squared == pytest.approx(Ridge(7).fit(X, frame.y).score(X, frame.y))


@pytest.mark.parametrize("origin", [0, 1e9])
def test_a_repeated_column_is_left_out_and_named(origin):
    frame = table().assign(flat=4.2, x=lambda f: f.x + origin, both=lambda f: f.x + 0.1 * f.z)
    fit, plain = (cw.stats.regress(frame, "y", names) for names in (["x", "z", "flat", "both"], ["x", "z"]))
    assert_allclose(fit.table[:3], plain.table, rtol=1e-6)
    assert np.isnan(fit.coefficients[3:]).all() and "flat, both" in fit.notes[0]


def test_a_repeated_power_below_one_that_is_kept():
    frame = table().assign(square=lambda f: f.x**2)
    fit = cw.stats.regress(frame, "y", ["square", "x"], {"x": 3})
    peer = smf.ols("y ~ square + x + I(x**3)", frame).fit()
    assert_allclose(fit.table.drop("x^2").iloc[:, :2].T, [peer.params, peer.bse])
    assert fit.explain().check()


@pytest.mark.parametrize("noise", [1, 1e-9])
def test_many_weighted_rows_keep_their_digits(noise):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(50_000, 3)), rng.integers(0, 3, 50_000)
    y = X @ [1, 2, 3] + noise * rng.normal(size=len(X))
    fit = cw.LinearRegression().fit(X, y, weights).result()
    peer = sm.OLS(y.repeat(weights), sm.add_constant(X.repeat(weights, axis=0))).fit()
    assert_allclose(fit.coefficients, peer.params, atol=1e-12)
    assert_allclose(fit.standard_errors, peer.bse, rtol=1e-6)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "y": [2]},
        {"x": [1, 2], "y": [2, 5]},
        {"x": [1, 2, 3], "y": [2, 4, 6]},
        {"x": [1, 2, 3], "y": [0.1, 0.1, 0.1]},
        {"x": [1, 1, 1], "y": [2, 4, 7]},
        {"x": ["a", "a", "a"], "y": [2, 4, 7]},
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_tables(columns):
    for ridge in 0, 1:
        fit = cw.stats.regress(columns, "y", "x", ridge=ridge)
        found = fit.predict(columns)
        assert found.mean.mean() == pytest.approx(np.mean(columns["y"])) and found.explain().check()
        assert "NaN" not in str(fit.explain()) and fit.explain().check() and fit.plot()
        assert json.dumps(fit.to_dict(), allow_nan=False)


def test_the_evidence_is_the_integral_of_the_marginal_density():
    frame = table(2, 15).dropna()
    fit, n = cw.stats.bayesian_regress(frame, "y", "x", max_degree=3), len(frame)
    y = (frame.y - frame.y.mean()).to_numpy()
    for degree in 1, 2, 3:
        X = np.vander(frame.x, degree + 1)[:, :-1]
        hat = (X - X.mean(axis=0)) @ np.linalg.pinv(X - X.mean(axis=0))

        def joint(log, hat=hat):
            cov = np.eye(n) + np.exp(log) * hat
            ratio = np.linalg.det(cov) ** -0.5 * (y @ np.linalg.solve(cov, y) / (y @ y)) ** ((1 - n) / 2)
            return ratio * stats.invgamma.pdf(np.exp(log), 0.5, scale=n / 2) * np.exp(log)

        evidence = integrate.quad(joint, -5, 20)[0]
        assert fit.log_evidence[degree] == pytest.approx(np.log(evidence), abs=1e-6)
        if degree == fit.degree:
            kept = integrate.quad(lambda log: joint(log) / (1 + np.exp(-log)), -5, 20)[0] / evidence
            assert_allclose(fit.predict(frame).mean, frame.y.mean() + kept * hat @ y, atol=1e-6)
    assert 0 < fit.degree == max(fit.log_evidence, key=fit.log_evidence.get)


@pytest.mark.parametrize("degree", [0, 1, 3, 5])
@pytest.mark.parametrize("noise", [0.1, 1e-7, 0])
def test_the_evidence_finds_the_degree(degree, noise):
    x = np.linspace(-1, 1, 80)
    y = np.cos(degree * np.arccos(x)) + np.random.default_rng(0).normal(0, noise or 1e-3 * (degree == 0), 80)
    fit = cw.stats.bayesian_regress({"x": x, "y": y}, "y", "x")
    assert fit.degree == degree and fit.explain().check() and fit.plot()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: cw.stats.regress(f, "g", "x"), "Row 1 of column “g”"),
        (lambda f: cw.stats.regress(f, "y", ["x", "y"]), "none the response"),
        (lambda f: cw.stats.regress(f, "y", "x", 0), "degree"),
        (lambda f: cw.stats.regress(f, "y", "x", 99), "limit is 20"),
        (lambda f: cw.stats.regress(f, "y", "x", {"z": 2}), "“z”, which is not a predictor"),
        (lambda f: cw.stats.regress(f, "y", "g", {"g": 2}), "no powers"),
        (lambda f: cw.stats.bayesian_regress(f, "y", "x", 2, max_degree=4), "max_degree limits"),
        (lambda f: cw.stats.regress(f, "y", "x", ridge=-1), "ridge"),
        (lambda f: cw.stats.regress(f.assign(x=np.nan), "y", "x"), "No row"),
        (lambda f: cw.stats.regress(table(0, 5000), "y", "z", categorical="z"), "limit is 4000"),
        (
            lambda f: cw.stats.regress(f, "y", "g").predict({"g": ["a", "new"]}),
            "Row 2 of column “g” is “new”",
        ),
        (lambda f: cw.stats.anova(dd.from_pandas(f), "y", "g"), "compute"),
        (lambda f: cw.LinearRegression().fit(f.z, f.y).score(f.z, f.y * np.nan), "No row"),
        (lambda f: cw.stats.bayesian_regress(f.assign(y=1), "y", "x"), "varies"),
        (lambda f: cw.LinearRegression().fit(f.z.to_numpy(), f.y), "reshape"),
        (lambda f: cw.LinearRegression().fit(f.z, f.y).predict([[np.inf]]), "Row 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cw.InputError, match=message):
        call(table())


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_working_in_every_format(lang):
    frame = table().rename(columns={"x": "<i>$x_#"})
    plain, ridge = (cw.stats.regress(frame, "y", ["<i>$x_#", "g"], ridge=ridge) for ridge in (0, 2))
    for result in plain, ridge, cw.stats.bayesian_regress(frame, "y", "<i>$x_#"), plain.predict(frame):
        working = result.report(lang)
        assert working.check() > 2 and working.markdown() and working.latex() and "<i>" not in working.html()


@parametrize_with_checks([cw.LinearRegression(), cw.LinearRegression(2, ridge=1.0)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_search():
    frame, grid = table().dropna(), {"linearregression__degree": [1, 2]}
    search = GridSearchCV(make_pipeline(StandardScaler(), cw.LinearRegression()), grid)
    assert search.fit(frame[["x"]], frame.y).best_params_ == {"linearregression__degree": 2}


@pytest.mark.parametrize("ridge", [0, 3])
def test_batches_with_new_levels_add_up_to_one_fit_and_survive_a_file(ridge, tmp_path):
    frame = table().sort_values(["g", "x"], ascending=False, na_position="last")
    model = cw.LinearRegression({"x": 3}, ridge=ridge)
    for rows in frame[:1], frame[1:25], frame[25:-1], frame[-1:]:
        model.partial_fit(rows[NAMES], rows.y).save(tmp_path / "line.cw")
        model = cw.load(tmp_path / "line.cw")
    whole = cw.stats.regress(frame, "y", NAMES, {"x": 3}, ridge=ridge)
    assert_allclose(model.result().table, whole.table, rtol=1e-9)
    shuffled = pl.DataFrame(frame[NAMES[::-1]].astype(object).where(frame.notna(), None).to_dict("list"))
    assert_allclose(model.predict(shuffled), whole.predict(frame).mean, rtol=1e-9)
    assert model.n_dropped_ == 3 and model.score(frame, frame.y) == pytest.approx(whole.r_squared)
    assert model.explain(frame).check() and model.report(frame, y=frame.y).check() and model.plot()
    assert_allclose(clone(model).fit(frame[NAMES], frame.y).coef_, model.coef_)


def test_a_stored_model_opens():
    model, frame = cw.load(Path(__file__).parents[1] / "models/stored/v1-linear.cw"), table()
    peer = smf.ols("y ~ x + I(x**2) + z + g", frame).fit()
    assert_allclose(model.predict(frame), peer.predict(frame))


def test_dask_gives_the_answer_in_memory(cluster):
    frame = table().sort_values("g").astype({"g": "string"})
    parts = dd.from_map(
        lambda cut: frame[cut], [slice(0, 1), slice(1, 1), slice(1, 40), slice(40, 59), slice(59, 60)]
    )
    fit = cw.stats.regress(parts, "y", NAMES, 2)
    assert_allclose(fit.table, cw.stats.regress(frame, "y", NAMES, 2).table, rtol=1e-9)
    assert fit.n_dropped == 3 and fit.explain().check()
    X, y = frame[["x", "z"]].to_numpy(), frame.y.to_numpy()
    expected = cw.LinearRegression(2).fit(X, y)
    for rows, target in (
        (da.from_array(X, ((7, 0, 53), 2)), da.from_array(y, 25)),
        (parts[["x", "z"]], parts.y),
    ):
        model = cw.LinearRegression(2).fit(rows, target)
        assert_allclose(model.predict(rows).compute(), expected.predict(X), rtol=1e-9)
        assert model.score(rows, target) == pytest.approx(expected.score(X, y))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-300, 1e-170, 1e170, 1e300])
def test_numbers_that_cannot_be_squared_are_refused(unit):
    frame = table().assign(odd=lambda f: f.z * unit, root=lambda f: f.z * unit**0.25)
    for call in (
        lambda: cw.stats.regress(frame, "odd", "x"),
        lambda: cw.stats.regress(frame, "y", "odd"),
        lambda: cw.stats.regress(frame, "y", "root", 4),
        lambda: cw.stats.anova(frame, "odd", "g"),
        lambda: cw.LinearRegression().fit(frame[["odd"]], frame.y),
    ):
        with pytest.raises(cw.InputError, match="rescale"):
            call()


def test_a_result_outlives_changes_to_its_input():
    frame = table().dropna()
    x, y = frame.x.to_numpy(copy=True), frame.y.to_numpy(copy=True)
    peer = stats.linregress(x, y)
    expected = stats.shapiro(y - peer.intercept - peer.slope * x).pvalue
    fit = cw.stats.regress({"x": x, "y": y}, "y", "x")
    other, found = cw.LinearRegression().fit(x[:, None], y).result(x[:, None], y), fit.predict({"x": x})
    x[:], y[:] = 0, np.arange(len(y))
    assert_allclose([one.assumptions["normality"].p_value for one in (fit, other)], expected, rtol=1e-5)
    assert found.explain().check()
    assert fit.predict({"x": 2}).mean == pytest.approx([peer.intercept + 2 * peer.slope])


def test_a_part_may_have_no_weight():
    X, y = table().dropna()[["x"]].to_numpy(), table().dropna().y.to_numpy()
    rows, weights = da.from_array(X, 20), 1.0 * (np.arange(len(y)) >= 20)
    model, peer = cw.LinearRegression().fit(rows, y, weights), stats.linregress(X[20:, 0], y[20:])
    assert_allclose([model.coef_[0], model.score(rows, y, weights)], [peer.slope, peer.rvalue**2])
    assert model.explain(X, y=y * np.nan).check()


def test_commands(chalkwork):
    frame = table().assign(k=np.arange(60) % 3)
    frame.to_csv("rows.csv", index=False)
    peer = smf.ols("y ~ x + g + C(k)", frame).fit()
    found = chalkwork(
        "stats regress rows.csv --response y --predictors x,g,k --categorical k --at x=2,g=b,k=1 --json"
    )
    assert_allclose(found["predictions"]["mean"], peer.predict(pd.DataFrame({"x": [2], "g": "b", "k": 1})))
    assert chalkwork("stats bayesian-regress rows.csv --response y --predictors x --json")["degree"] == 2
    assert "leverage" in chalkwork("stats regress rows.csv --response y --predictors x --at x=99 --explain")
    assert "add g=" in chalkwork("stats regress rows.csv --response y --predictors x,g --at x=1", status=2)
    assert "x=2.5" in chalkwork("stats regress rows.csv --target y --columns x --at 3", status=2)
    summary = chalkwork("stats regress rows.csv --response y")
    assert "to predict is “y”" in summary and "Left out" not in summary
    chalkwork(
        "fit linear rows.csv --target y --columns x,g,k --categorical k --save line.cw --report line.html"
    )
    found = chalkwork("apply line.cw rows.csv --target y --output out.csv --json")
    assert found["r_squared"] == pytest.approx(peer.rsquared) and found["n_dropped"] == 2
    assert_allclose(pd.read_csv("out.csv").predicted, peer.predict(frame))


def test_a_response_that_hardly_varies_is_no_perfect_fit():
    for y, r_squared in ([0.3, 0.3, 0.3, 0.1 + 0.2], 0.6), (2.0**52 + np.array([0, 2, 2, 0]), 0):
        fit = cw.stats.regress({"x": [1, 2, 3, 4], "y": y}, "y", "x")
        assert fit.r_squared == pytest.approx(r_squared, abs=1e-9) and fit.p_value > 0.2


def test_a_constant_response_has_a_slope_of_0():
    fit = cw.stats.regress({"x": [0.1, 0.9, 1.3], "y": [0.3] * 3}, "y", "x")
    assert fit.coefficients.tolist() == [0.3, 0] and fit.explain().check()


@pytest.mark.parametrize("origins", [(1e12, 0), (1e6, 1e12), (1e9, 1e9)])
def test_the_working_holds_for_decimals_far_from_their_origin(origins):
    frame = pd.DataFrame({"x": [2.04, -2.56, 0.42], "y": [3.51, -5.57, 0.62]}) + list(origins)
    fit = cw.stats.regress(frame, "y", ["x"])
    assert fit.explain().check() > 5


def test_a_response_given_in_the_place_of_the_language_is_named_as_such():
    X, y = np.arange(4.0)[:, None], [1, 3, 2, 5]
    with pytest.raises(cw.InputError, match="give it by name"):
        cw.LinearRegression().fit(X, y).explain(X, y)
