"""What the three models have in common: scikit-learn's conventions, their input, and degenerate data."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import regimes, weather
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chalkwork as cw
from chalkwork.distributions import Normal, Poisson

pytestmark = pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
every_kind = pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM, cw.KMeans])
latent_kinds = pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM])


class HMMTakingY(cw.HMM):
    """An HMM's second argument is ``lengths``, as in hmmlearn, where the checks would pass y."""

    def fit(self, X, y=None):
        return super().fit(X)

    def score(self, X, y=None):
        return super().score(X)


SEQUENCE_EXEMPTIONS = {
    "check_methods_sample_order_invariance": "the order of the rows is the data",
    "check_methods_subset_invariance": "a row's state depends on its neighbours",
    "check_fit1d": "a flat array is one series",
}


@parametrize_with_checks(
    [cw.Mixture(2), cw.Mixture(max_k=3), cw.KMeans(2), HMMTakingY(2)],
    expected_failed_checks=lambda model: SEQUENCE_EXEMPTIONS if isinstance(model, cw.HMM) else {},
)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@latent_kinds
def test_it_works_in_a_pipeline_and_a_search(kind):
    setting = f"{kind.__name__.lower()}__{kind._K_SETTING}"
    search = GridSearchCV(make_pipeline(StandardScaler(), kind(random_state=0)), {setting: [1, 2]}, cv=2)
    assert search.fit(regimes()[:, None]).best_params_ == {setting: 2}


def test_a_clone_and_a_pickle_keep_the_starting_model():
    model, seen = cw.HMM(init=weather(), max_iter=2, tol=0), ["walk", "shop", "clean", "walk"]
    assert clone(model).fit(seen).to_dict() == pickle.loads(pickle.dumps(model.fit(seen))).to_dict()


@every_kind
def test_frames_carry_their_names_and_are_matched_by_them(kind):
    columns = {"a": regimes().tolist(), "b": [None, *np.arange(599) % 7]}
    plain = kind(2, random_state=0).fit(np.array(list(columns.values()), dtype=float).T)
    for frame in pd.DataFrame(columns).astype({"b": "Int64"}), pl.DataFrame(columns):
        model = kind(2, random_state=0).fit(frame)
        assert json.loads(json.dumps(model.to_dict())) == {**plain.to_dict(), "columns": ["a", "b"]}
        assert model.predict(frame[["b", "a"]]).tolist() == plain.predict(frame).tolist()
        with pytest.raises(cw.InputError, match="no column “b”"):
            model.predict(frame[["a"]])


@every_kind
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no rows"),
        ([1.0], "too few rows"),
        ([[1, 2], [3]], "equal length"),
        ([1, 2, np.inf], "Row 3 of column “x” is inf"),
        ([1, np.nan, -1e200], "Row 3 of column “x”"),
        ([[1, 2], [3, "four"]], "Row 2 of column “x2” is “four”"),
        ([[1, None], [2, None], [3, None]], "“x2” has no values"),
        (pd.DataFrame({"when": pd.date_range("2020", periods=3), "x": [1, 2, 3]}), "column “when”"),
        (np.arange(3).astype("datetime64[D]"), "Row 1"),
    ],
)
def test_bad_data_is_named(kind, X, message):
    with pytest.raises(cw.InputError, match=message):
        kind(2).fit(X)


@latent_kinds
@pytest.mark.parametrize(
    ("family", "value"),
    [("poisson", 1.5), ("poisson", -1), ("bernoulli", 2), ("exponential", -1), ("gamma", 0)],
)
def test_a_value_outside_the_family_is_named(kind, family, value):
    with pytest.raises(cw.InputError, match=f"Row 3 of column “x” is {value}"):
        kind(1, family).fit([1, None, value, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: cw.Mixture(0).fit(x), "n_components"),
        (lambda x: cw.Mixture(2.5).fit(x), "n_components"),
        (lambda x: cw.Mixture(family="cauchy").fit(x), "choose from gaussian"),
        (lambda x: cw.Mixture(covariance="round").fit(x), "covariance"),
        (lambda x: cw.Mixture(tol=-1).fit(x), "tol"),
        (lambda x: cw.Mixture(random_state=-1).fit(x), "seed"),
        (lambda x: cw.Mixture(init="kmeans").fit(x), "init must be a Mixture"),
        (lambda x: cw.Mixture(3, init=cw.Mixture(2).fit(x)).fit(x), "describe 2"),
        (lambda x: cw.Mixture().fit(x, sample_weight=-x), "negative"),
        (lambda x: cw.Mixture().fit(x, x), "takes no y"),
        (lambda x: cw.Mixture().predict(x), "not fitted"),
        (lambda x: cw.Mixture.from_parameters([0.5, 0.5], [Normal(), Poisson(1)]), "one family"),
        (lambda x: cw.Mixture.from_parameters([1], [Normal(), Normal()]), "2 entries"),
        (lambda x: cw.HMM().fit(x, [5, 4]), "add up to 9"),
        (lambda x: cw.HMM().fit(x, [10, 0]), "lengths"),
        (lambda x: cw.HMM().fit(x, states=[0, 1]), "states has 2 entries"),
        (lambda x: cw.HMM(2).fit(x, states=list("abcabcabca")), "3 different labels"),
        (lambda x: cw.HMM().fit(x, states=[-1, 1] * 5), "only the label “1”"),
        (lambda x: cw.HMM(allowed=np.ones((2, 2))).fit(x, states=list("ab" * 5)), "by name"),
        (
            lambda x: cw.HMM.from_parameters({"a": 1, "b": 0}, np.eye(2), {"b": Normal(), "a": Normal()}),
            "ambiguous",
        ),
        (lambda x: weather().explain().save("working.pdf"), "print the page"),
        (lambda x: cw.HMM(allowed=[[1, 1], [0, 0]]).fit(x), "every row"),
        (lambda x: cw.HMM(allowed=np.eye(2)).fit(x, states=[0] * 5 + [1] * 5), "Row 6 has probability 0"),
        (
            lambda x: cw.HMM.from_parameters([1, 0], [[1, 0], [0.5, 0.4]], [Normal()] * 2),
            "row 2 of transition",
        ),
        (lambda x: cw.HMM.from_parameters([1, 0], [[1, 0]], [Normal()] * 2), "each of the 2 states"),
        (lambda x: cw.HMM.from_parameters({"b": 1}, {"a": {"a": 1}}, {"a": Normal()}), "mentions “b”"),
        (lambda x: cw.KMeans(2, init=[[1, 2]]).fit(x), "2 centres"),
        (lambda x: cw.KMeans(2).fit(x).explain(lang="fr"), "language"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(cw.InputError, match=message):
        call(np.arange(10.0))


@pytest.mark.parametrize(
    "call",
    [
        lambda: cw.HMM(1025).fit(np.zeros(2000)),
        lambda: cw.HMM(1000).fit(np.broadcast_to(0.0, 10**9)),
        lambda: cw.Mixture(10**6).fit(np.zeros(5)),
        lambda: cw.Mixture(2).fit(np.zeros((3, 20_000))),
        lambda: cw.KMeans(10**6).fit(np.zeros(5)),
        lambda: weather().forecast(["walk"], 10**9),
    ],
)
def test_limits_are_refused(call):
    with pytest.raises(cw.LimitError):
        call()


@every_kind
def test_stopping_early_is_not_called_convergence(kind):
    with pytest.warns(cw.FitWarning, match="max_iter = 2"):
        model = kind(5, max_iter=2, random_state=0).fit(np.random.default_rng(0).normal(size=(900, 2)))
    assert (model.converged_, model.n_iter_) == (False, 2)
    assert "limit of 2 iterations" in str(model.summary())


@latent_kinds
def test_equal_values_hold_a_floor_and_never_win_bic(kind):
    x = np.r_[np.full(100, 2.0), np.random.default_rng(0).normal(size=100)]
    with pytest.warns(cw.FitWarning, match="floor"):
        model = kind(2, random_state=0).fit(x)
    assert np.isfinite(model.history_).all() and (np.diff(model.history_) >= -1e-9).all()
    chosen = kind(random_state=0).fit(x)
    assert min(part.sd for part in chosen._distributions()) > 0.3


@latent_kinds
@pytest.mark.parametrize("seed", range(5))
def test_a_collapsed_start_never_beats_a_sound_one(kind, seed):
    # A component on the twenty 4.0s alone would have an unbounded likelihood.
    x = regimes((0, 8), 50, 200, 1.5)
    x[90:110] = 4.0
    assert min(part.sd for part in kind(2, n_init=20, random_state=seed).fit(x)._distributions()) > 0.5


@latent_kinds
@pytest.mark.parametrize(
    "wild", [[500], [-9999] * 7, [20] * 300], ids=["one slip", "a stand-in", "a point mass"]
)
@pytest.mark.parametrize("k", ["auto", 3])
def test_wild_or_repeated_values_do_not_hide_the_structure(kind, wild, k):
    model = kind(k, random_state=0).fit(np.r_[regimes(), wild])
    assert sorted(part.mean for part in model._distributions()) == pytest.approx(
        sorted([0, 5, wild[0]]), abs=0.2
    )
    assert any("spread of" in note for note in model.notes_)


@latent_kinds
@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_columns_with_few_values_do_not_win_by_collapsing(kind, covariance):
    rng, model = np.random.default_rng(0), kind(covariance=covariance, random_state=0)
    assert model.fit(rng.normal(size=2000).round())._k == 1
    assert model.fit(np.c_[rng.normal(size=500), rng.integers(0, 2, 500)])._k == 1
    assert model.fit(np.c_[regimes(), regimes(sd=0) > 0])._k == 2
    assert min(part.sd.min() for part in model.fit(rng.integers(1, 6, (500, 2)))._distributions()) > 0.1


def test_a_series_is_matched_by_name_too():
    nile = cw.examples.load("nile")
    with pytest.raises(cw.InputError, match="no column “volume”"):
        cw.HMM(2).fit(nile.volume).predict(nile.year)
