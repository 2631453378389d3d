from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn import linear_model
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw

quietly = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")


def drawn(n, d, k=2, seed=0, strength=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    scores = X @ rng.normal(size=(d, k)) * strength / d**0.5 + rng.gumbel(size=(n, k))
    return X + 3, scores.argmax(axis=1)


def birds():
    frame = cw.examples.load("penguins")
    return frame[["species", "bill_depth_mm", "body_mass_g"]], frame.sex


@pytest.mark.parametrize(
    ("n", "d", "k"), [(60, 1, 2), (300, 5, 2), (400, 3, 4), (3000, 45, 2), (25_000, 12, 2), (21_000, 4, 3)]
)
def test_it_agrees_with_statsmodels(n, d, k):
    X, y = drawn(n, d, k)
    model, peer = cw.LogisticRegression().fit(X, y), sm.MNLogit(y, sm.add_constant(X)).fit(disp=0, tol=1e-12)
    table = model.table(0.9)
    for name, expected in (
        ("coefficient", peer.params),
        ("standard_error", peer.bse),
        ("p_value", peer.pvalues),
    ):
        assert_allclose(table[name], expected.T.ravel(), rtol=1e-6 if name == "p_value" else 1e-8, atol=1e-10)
    assert_allclose(table[["odds_low", "odds_high"]], np.exp(peer.conf_int(0.1)).reshape(-1, 2), rtol=1e-7)
    assert_allclose(model.predict_proba(X), peer.predict(), atol=1e-9)
    assert_allclose(
        X @ model.coef_.T + model.intercept_, model.decision_function(X).reshape(n, -1), atol=1e-9
    )
    assert_allclose(model.standard_errors_[-1], peer.bse[1:, -1], rtol=1e-8)
    assert model.converged_ and model.log_likelihood_ == pytest.approx(peer.llf, abs=1e-7)
    assert model.log_likelihood(X, y) == pytest.approx(peer.llf, abs=1e-7)
    assert model.pseudo_r_squared_ == pytest.approx(peer.prsquared, rel=1e-4)
    assert model.p_value_ == pytest.approx(peer.llr_pvalue, rel=1e-3)


def test_there_is_no_hidden_penalty():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.01, 20_000)
    model = cw.LogisticRegression().fit(x[:, None], 200 * x > rng.logistic(size=len(x)))
    assert model.coef_[0, 0] == pytest.approx(200, rel=0.04)


def test_a_two_by_two_table_gives_its_odds_ratio_and_woolf_s_error():
    model = cw.LogisticRegression().fit(list("aabb"), [0, 1, 0, 1], sample_weight=[30, 10, 15, 20])
    assert model.terms_ == ["x=b"] and model.odds_ratios_[0, 0] == pytest.approx(4, rel=1e-12)
    assert model.standard_errors_[0, 0] ** 2 == pytest.approx(1 / 30 + 1 / 10 + 1 / 15 + 1 / 20)


def test_levels_and_gaps():
    X, y = birds()
    model, rows = cw.LogisticRegression().fit(X, y), X.assign(male=(y == "male") * 1)[y.notna()]
    peer = sm.Logit.from_formula("male ~ species + bill_depth_mm + body_mass_g", rows).fit(disp=0)
    assert_allclose(model.table()[["coefficient", "standard_error"]], np.c_[peer.params, peer.bse], rtol=1e-7)
    assert (model.n_used_, model.n_dropped_) == (333, 11)
    assert model.predict(X)[3] is None and np.isnan(model.predict_proba(X)[3]).all()
    assert model.score(X, y.fillna("male").where(y.notna() | X.body_mass_g.isna())) == pytest.approx(
        ((peer.predict() > 0.5) == rows.male).mean()
    )
    other = pl.DataFrame({name: [None if x != x else x for x in X[name]] for name in X.columns[::-1]})
    assert_allclose(model.predict_proba(other), model.predict_proba(X))
    with pytest.raises(cw.InputError, match="Row 1 of column “species” is “Emperor”"):
        model.predict(X.assign(species="Emperor"))


@pytest.mark.parametrize("k", [2, 3])
def test_a_prior_is_ridge_on_standardised_columns(k):
    X, y = drawn(40, 50, k)
    peer = linear_model.LogisticRegression(C=0.49 / (k - 1), solver="newton-cholesky", tol=1e-12)
    found = cw.LogisticRegression(prior=0.7).fit(X * 1000, y).predict_proba(X * 1000)
    assert_allclose(found, peer.fit(scale(X), y).predict_proba(scale(X)), atol=1e-8)


def test_a_prior_does_not_care_what_levels_and_classes_are_called():
    frame = cw.examples.load("penguins")
    X, y = frame[["island", "body_mass_g"]], frame.species
    first = cw.LogisticRegression(1).fit(X, y).predict_proba(X)
    X, y = X.replace("Biscoe", "Z"), y.replace("Adelie", "Z")
    assert_allclose(cw.LogisticRegression(1).fit(X, y).predict_proba(X)[:, [2, 0, 1]], first, atol=1e-9)


@pytest.mark.parametrize(
    ("X", "y", "names"),
    [
        ({"dose": [1, 2, 3, 3, 4, 5]}, [0, 0, 0, 1, 1, 1], ["dose"]),
        ({"z": [1, 5, 2, 4, 3, 3], "dose": [1, 2, 3, 4, 5, 6]}, [0, 0, 0, 1, 1, 1], ["dose"]),
        ({"z": [1, 2, 3, 4, 5, 6, 2, 3], "site": list("aaabbbcc")}, [0, 1, 0, 1, 0, 1, 1, 1], ["site"]),
        ({"z": [1, 2, 3, 4, 5, 6, 2, 3], "site": list("cccbbbaa")}, [0, 1, 0, 1, 0, 1, 1, 1], ["site"]),
        ({"a": [0, 2, 0, 3, 3, 1], "b": [0, 0, 2, 1, 3, 3]}, [0, 0, 0, 1, 1, 1], ["a", "b"]),
    ],
)
def test_separation_is_named_and_gives_no_coefficients(X, y, names):
    X = pd.DataFrame(X)
    with pytest.warns(cw.FitWarning, match=f"No finite.*{names[0]}.*prior=2.5"):
        model = cw.LogisticRegression().fit(X, y)
    assert model.separating_columns_ == names and not model.converged_
    for ask in lambda: model.coef_, lambda: model.odds_ratios_, model.table:
        with pytest.raises(cw.InputError, match="No finite"):
            ask()
    assert model.to_dict()["coefficients"] is None and "standard error" not in str(model.explain(X, y=y))
    assert_allclose(model.predict_proba(X), cw.LogisticRegression(2.5).fit(X, y).predict_proba(X))


def is_separated(X, y):
    """Konis's linear program."""
    Z, each = np.c_[np.ones(len(X)), X], np.eye(y.max() + 1)
    A = np.array([np.kron(each[c] - other, z) for z, c in zip(Z, y, strict=True) for other in each])
    return -linprog(-A.sum(axis=0), -A, np.zeros(len(A)), bounds=(-1, 1)).fun > 1e-7


@quietly
def test_separation_is_found_exactly_when_a_linear_program_finds_it():
    verdicts = []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        X, y = drawn(rng.integers(5, 70), rng.integers(1, 6), rng.integers(2, 5), seed, rng.uniform(0, 3))
        X, y = X.round(seed % 2 * 9), np.unique(y, return_inverse=True)[1]
        if y.max():
            model = cw.LogisticRegression().fit(X, y)
            verdicts.append(is_separated(X, y))
            assert (bool(model.separating_columns_), model.converged_) == (verdicts[-1], not verdicts[-1]), (
                seed
            )
    assert 25 < sum(verdicts) < 95


@quietly
def test_a_rare_level_is_noticed_among_many_rows():
    X, y = drawn(60_000, 8)
    X[:, 5], X[[1, 2, 3], 5], y[[1, 2, 3]] = 0, 1, 1
    assert cw.LogisticRegression().fit(X, y).separating_columns_ == ["x6"]
    y[3] = 0
    assert cw.LogisticRegression().fit(X, y).converged_


@pytest.mark.parametrize("wild", [1e3, 1e6, 999_999_999])
def test_one_wild_value_is_not_separation(wild):
    X, y = drawn(200, 1)
    expected = cw.LogisticRegression().fit(X, y)
    model = cw.LogisticRegression().fit(np.r_[X, [[wild]]], np.r_[y, expected.predict([wild])])
    assert_allclose(model.coef_, expected.coef_, rtol=1e-6)


@pytest.mark.parametrize("n", [200, 30_000])
def test_redundant_columns_are_named(n):
    X, y = drawn(n, 2)
    with pytest.warns(cw.FitWarning, match="set to 0: x3, x4"):
        model = cw.LogisticRegression().fit(np.c_[X, X @ [0.3, -7], np.full(n, 0.1)], y)
    assert_allclose(model.table()[:3], cw.LogisticRegression().fit(X, y).table(), rtol=1e-6)
    assert np.isnan(model.standard_errors_[0, 2:]).all() and model.summary().html()


def test_stopping_early_is_not_called_convergence():
    with pytest.warns(cw.FitWarning, match="max_iter = 2"):
        model = cw.LogisticRegression(max_iter=2).fit(*drawn(200, 2))
    assert not model.converged_ and "only peak" not in str(model.explain())


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2, 3], [1, 1, 1], "one class"),
        ([1, 2, None], [1, 1, 0], "one class"),
        ([[1, None], [2, None]], [0, 1], "column with the most gaps"),
        ([1, 2, 3], [0, 1], "2 entries"),
        ([1, np.inf, 3], [0, 1, 0], "Row 2 of column “x” is inf"),
        ([1, "two", 3], [0, 1, 0], "Row 2 of column “x” is “two”"),
        (np.arange(900)[:, None], np.arange(900), "limits"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(cw.InputError, match=message):
        cw.LogisticRegression().fit(X, y)


def test_dask_and_a_mapped_file_give_the_same_fit(cluster, tmp_path, monkeypatch):
    X, y = drawn(600, 3, 3)
    X, y, weights = X[y.argsort()], np.sort(y), np.r_[np.ones(3), 0, np.arange(596) % 3]
    X[:3, 1] = np.nan
    np.save(tmp_path / "rows.npy", X)
    monkeypatch.setattr("chalkwork.engine.parts._CELLS_PER_BLOCK", 500)
    for whole, data, target, weight in (
        (X, da.from_array(X, chunks=((3, 0, 1, 400, 196), 2)), y, weights),
        (X, np.load(tmp_path / "rows.npy", mmap_mode="r"), y, None),
        (birds()[0], dd.from_pandas(birds()[0], 4), birds()[1], None),
    ):
        model, expected = (cw.LogisticRegression().fit(rows, target, weight) for rows in (data, whole))
        assert_allclose(model.table(), expected.table(), rtol=1e-9, atol=1e-12)
        assert (model.n_used_, model.n_dropped_) == (expected.n_used_, expected.n_dropped_)
        assert_allclose(np.asarray(model.predict_proba(data)), expected.predict_proba(whole), atol=1e-9)


@quietly
@parametrize_with_checks([cw.LogisticRegression(), cw.LogisticRegression(prior=1.0)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@quietly
def test_it_works_in_a_search_on_separable_data():
    pipeline, (X, y) = make_pipeline(StandardScaler(), cw.LogisticRegression()), load_iris(return_X_y=True)
    search = GridSearchCV(pipeline, {"logisticregression__prior": [0.01, None]}, error_score="raise").fit(
        X, y
    )
    assert search.best_score_ > 0.95 and search.best_estimator_[-1].separating_columns_ == ["x3", "x4"]


CASES = {"birds": birds(), "one": drawn(80, 1), "three": drawn(200, 2, 3), "iris": load_iris(return_X_y=True)}


@quietly
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("lang", "prior"), [("en", None), ("zh", 2)])
def test_the_working_is_true_and_survives_a_file(tmp_path, name, lang, prior):
    X, y = CASES[name]
    model = cw.LogisticRegression(prior).fit(X, y)
    report = model.report(X, lang, y=y)
    assert report.check() >= (0 if model.separating_columns_ else 9)
    assert "<svg" in report.html() and report.latex() and report.markdown()
    model.save(tmp_path / "model.cw")
    twin = cw.load(tmp_path / "model.cw")
    assert twin.to_dict() == model.to_dict() and str(twin.report(X, lang, y=y)) == str(report)


def test_the_stored_file_opens():
    model = cw.load(Path(__file__).parent / "stored" / "v1-logistic.cw")
    assert_allclose(model.table(), cw.LogisticRegression().fit(*birds()).table(), rtol=1e-6)
    assert model.log_likelihood(*birds()) == pytest.approx(model.log_likelihood_)


def test_the_commands(chalkwork):
    columns = "--columns species,bill_depth_mm,body_mass_g"
    facts = chalkwork(f"fit logistic --example penguins --target sex {columns} --save m.cw --json")
    expected = cw.LogisticRegression().fit(*birds())
    assert facts["log_likelihood"] == pytest.approx(expected.log_likelihood_)
    assert 0.8 < facts["cross_validation"]["accuracy"] < 0.95
    chalkwork("apply m.cw --example penguins --output rows.csv --explain")
    assert_allclose(pd.read_csv("rows.csv").p_male, expected.predict_proba(birds()[0])[:, 1])
    assert "“island” separates" in chalkwork("fit logistic --example penguins --target species")
    assert "MAP" in chalkwork("fit logistic --example penguins --target species --prior 2.5")


@pytest.mark.parametrize("model", [cw.LogisticRegression(1), cw.SVM("linear")])
@pytest.mark.parametrize(("low", "high"), [(0, 1), ("no", "yes"), (False, True)])
def test_a_gap_in_a_later_block_gets_no_class(model, low, high):
    model.fit([1, 2, 3, 7, 8, 9], [low] * 3 + [high] * 3)
    rows = np.array([[0], [10], [np.nan], [10]])
    for data in rows, da.from_array(rows, 2):
        found = np.asarray(model.predict(data))
        assert pd.isna(found[2]) and found[[0, 1, 3]].tolist() == [low, high, high]
        assert model.score(data, [low, low, low, high], [0, 0, 5, 1]) == 1
    with pytest.raises(cw.InputError, match="No row can be scored"):
        model.score(rows, [None, None, low, None])


def test_bins_are_levels_that_survive_a_file(tmp_path):
    X = pd.DataFrame({"age": pd.cut([5] * 4 + [15] * 3, [0, 9, 20])})
    y = pd.Series([0.0, 0, 0, 1, 0, 1, 1], dtype="category")
    cw.LogisticRegression().fit(X, y).save(tmp_path / "m.cw")
    assert_allclose(cw.load(tmp_path / "m.cw").predict_proba(X)[[0, -1], 1], [1 / 4, 2 / 3])


@quietly
@pytest.mark.parametrize("k", [2, 3])
def test_a_wide_table_has_the_posterior_of_the_full_problem(k):
    X, y = drawn(30, 120, k, 4)
    X = pd.DataFrame(X * np.arange(1, 121)).add_prefix("x").assign(same=1.0, site=list("abcde") * 6)
    # Five copies at a fifth of the weight are the same data, but not wide.
    tall = cw.LogisticRegression(0.6).fit(pd.concat([X] * 5), np.tile(y, 5), np.full(150, 0.2))
    assert_allclose(cw.LogisticRegression(0.6).fit(X, y).table(), tall.table(), rtol=1e-6, atol=1e-9)
    assert cw.LogisticRegression().fit(X, y).separating_columns_
    assert cw.LogisticRegression().fit(np.tile(drawn(60, 1)[0], 120), drawn(60, 1)[1]).converged_


def test_columns_by_name_and_columns_out_of_range():
    X, y = birds()
    model, by_name = cw.LogisticRegression().fit(X.to_dict("list"), y), X.iloc[:, ::-1].to_dict("list")
    assert_allclose(model.predict_proba(by_name), cw.LogisticRegression().fit(X, y).predict_proba(X))
    for unit, message in (1e200, "within ±1e140"), (1e-170, "less than 1e-140"):
        with pytest.raises(cw.InputError, match=f"body_mass_g.*{message}"):
            model.fit(X.assign(body_mass_g=X.body_mass_g * unit), y)
    with pytest.raises(cw.InputError, match="not fitted"):
        cw.LogisticRegression().table()


def test_a_lone_level_costs_only_its_own_row_in_cross_validation(chalkwork):
    X, y = drawn(60, 1)
    pd.DataFrame({"x": X[:, 0], "self": [*"ab" * 27, *"cdefgh"], "y": y}).to_csv("t.csv", index=False)
    assert chalkwork("fit logistic t.csv --target y --prior 1 --json")["cross_validation"]["n_scored"] == 54
    assert "their level: 6" in chalkwork("fit logistic t.csv --target y --prior 1")
