import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from oracles import COVARIANCES, FAMILIES, KINDS, log_densities, regimes, two_components, with_gaps
from scipy import optimize, stats
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture

import chalkwork as cw
from chalkwork.distributions import Categorical, MultivariateNormal, Normal, Poisson


def truth(family, columns=3):
    return cw.Mixture.from_parameters([0.35, 0.65], two_components(family, columns))


def means(model):
    return np.array([component.mean for component in model.components_])


def test_old_faithful_has_its_published_fit(shared):
    model = cw.Mixture(random_state=0).fit(shared("series/faithful.csv"))
    assert model.log_likelihood_ == pytest.approx(-1130.264, abs=5e-4)
    assert_allclose(model.weights_, [0.355873, 0.644127], atol=1e-4)
    assert_allclose(means(model), [[2.03639, 54.47852], [4.28966, 79.96812]], atol=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("columns", [1, 2, 5])
def test_em_takes_the_same_steps_as_scikit_learn(small_chunks, covariance, columns):
    X = truth("gaussian", columns).sample(600, rng=0).X
    centres = np.array([[0.0] * columns, [1.0] * columns])
    start = cw.Mixture.from_parameters(
        [0.5, 0.5], [MultivariateNormal(centre, np.eye(columns)) for centre in centres]
    )
    precisions = {"full": [np.eye(columns)] * 2, "tied": np.eye(columns), "diagonal": np.ones((2, columns))}
    peer = GaussianMixture(
        2, covariance_type=covariance.replace("diagonal", "diag"), tol=0, max_iter=4, reg_covar=0
    )
    peer.set_params(
        weights_init=[0.5, 0.5], means_init=centres, precisions_init=precisions.get(covariance, [1, 1])
    ).fit(X)
    ours = cw.Mixture(covariance=covariance, init=start, tol=0, max_iter=4).fit(X)
    assert (ours.n_iter_, ours.converged_) == (4, False)
    assert_allclose(means(ours).reshape(2, -1), peer.means_, rtol=1e-10)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-10)
    assert_allclose(
        [ours.log_likelihood_ / 600, ours.score(X), ours.bic(X)], [peer.score(X)] * 2 + [peer.bic(X)]
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_and_responsibilities_are_exact_with_gaps(family):
    model = truth(family)
    X = with_gaps(model.sample(30, rng=1).X)
    joint = log_densities(model.components_, X) + np.log(model.weights_)
    assert_allclose(model.score_samples(X), logsumexp(joint, axis=1), atol=1e-11)
    assert_allclose(model.predict_proba(X), softmax(joint, axis=1), atol=1e-12)
    assert model.predict(X).tolist() == joint.argmax(axis=1).tolist()


@pytest.mark.parametrize(("family", "covariance"), KINDS)
def test_each_family_recovers_its_components(family, covariance):
    source = truth(family, 4)
    X = with_gaps(source.sample(6000, rng=2).X, 0.1)
    model = cw.Mixture(2, family, covariance, random_state=0).fit(X)
    assert model.converged_ and (np.diff(model.history_) >= -1e-8).all()
    assert_allclose(model.weights_, [0.35, 0.65], atol=0.03)
    assert_allclose(means(model), means(source), rtol=0.08, atol=0.15)
    assert model.log_likelihood(X) == pytest.approx(model.log_likelihood_)
    assert covariance != "full" or model.log_likelihood_ >= source.log_likelihood(X)


def test_the_fit_with_gaps_is_the_maximum_that_an_optimiser_finds():
    X = with_gaps(MultivariateNormal([1, 2], [[2, 1.2], [1.2, 1]]).sample(60, rng=0), 0.25)
    both = ~np.isnan(X).any(axis=1)

    def cost(p):
        factor = np.array([[p[2], 0], [p[3], p[4]]])
        cov = factor @ factor.T
        alone = sum(np.nansum(stats.norm(p[a], cov[a, a] ** 0.5).logpdf(X[~both, a])) for a in (0, 1))
        return -alone - stats.multivariate_normal(p[:2], cov).logpdf(X[both]).sum()

    best, model = optimize.minimize(cost, [0, 0, 1, 0, 1]), cw.Mixture(1, tol=1e-13).fit(X)
    assert model.log_likelihood_ == pytest.approx(-best.fun, abs=1e-7)
    assert_allclose(means(model)[0], best.x[:2], atol=1e-4)


def test_impute_gives_the_conditional_mean_in_the_form_it_was_given():
    parts = [
        MultivariateNormal([0, 0], [[1, 0.8], [0.8, 1]]),
        MultivariateNormal([2, 10], [[1, -1], [-1, 2]]),
    ]
    model = cw.Mixture.from_parameters([0.5, 0.5], parts)
    # x = 1 is as likely under either, and the regressions give 0.8 and 11.
    expected = [[1, 5.9], [1, 5], [3, 4]]
    rows = [[1, None], [None, None], [3, 4]]
    assert_allclose(model.impute(rows), expected)
    frame = pd.DataFrame(rows, index=list("pqr"), columns=["a", "b"])
    pd.testing.assert_frame_equal(
        model.impute(frame), pd.DataFrame(expected, frame.index, frame.columns, float)
    )
    assert frame.isna().sum().sum() == 3
    assert_allclose(model.impute(pl.DataFrame(rows, ["a", "b"], orient="row")).to_numpy(), expected)
    symbols = cw.Mixture.from_parameters(
        [0.3, 0.7], [Categorical({"u": 1}), Categorical({"u": 0.1, "v": 0.9})]
    )
    assert symbols.impute(["u", None]).tolist() == ["u", "v"]


@pytest.mark.filterwarnings("ignore:BIC was still falling")
@pytest.mark.parametrize("family", FAMILIES)
def test_a_weight_is_a_repeated_row(family):
    X, weights = truth(family).sample(200, rng=3).X, np.random.default_rng(0).integers(0, 4, 200)
    weighted = cw.Mixture(family=family, max_k=2, random_state=0).fit(X, sample_weight=weights)
    repeated = cw.Mixture(family=family, max_k=2, random_state=0).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.selection_.bic, repeated.selection_.bic)
    assert_allclose(means(weighted), means(repeated), rtol=1e-4)


@pytest.mark.parametrize("k", [1, 2, 3, 6])
def test_bic_finds_the_number_of_components(k):
    model = cw.Mixture(random_state=0).fit(regimes(np.arange(k) * 7.0, 100))
    assert_allclose(means(model), np.arange(k) * 7, atol=0.3)


def test_tiny_units_do_not_merge_the_components():
    model = cw.Mixture(2, random_state=0).fit(regimes() * 1e-4)
    assert_allclose(means(model) * 1e4, [0, 5], atol=0.2)
    assert model.notes_ == []


def test_a_wild_value_does_not_raise_the_floor_over_sound_components():
    with pytest.warns(cw.FitWarning, match="component 2"):
        model = cw.Mixture(3, random_state=0).fit(np.r_[regimes(), 1e9])
    assert_allclose([part.sd for part in model.components_[:2]], 1, atol=0.1)


def test_a_small_distant_component_is_found_in_large_data():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0, 1, 40_000), rng.normal(1000, 1, 40_000), rng.normal(500, 1, 6)]
    assert_allclose(means(cw.Mixture(3, random_state=0).fit(x)), [0, 500, 1000], atol=1.5)


def test_components_that_differ_only_in_spread_are_found():
    x = cw.Mixture.from_parameters([0.7, 0.3], [Normal(0, 1), Normal(0, 6)]).sample(3000, rng=0).X
    assert_allclose(
        sorted(part.sd for part in cw.Mixture(2, random_state=0).fit(x).components_), [1, 6], rtol=0.1
    )


@pytest.mark.parametrize(
    "extra", [lambda X: X.sum(axis=1), lambda X: np.full(len(X), 7.0)], ids=["sum", "constant"]
)
def test_a_redundant_column_does_not_change_k(extra):
    X = truth("gaussian", 2).sample(3000, rng=0).X
    with pytest.warns(cw.FitWarning, match="floor"):
        model = cw.Mixture(random_state=0).fit(np.column_stack([X, extra(X)]))
    assert model.converged_
    assert_allclose(model.weights_, cw.Mixture(2, random_state=0).fit(X).weights_, atol=1e-3)


def test_samples_follow_the_weights_and_the_components():
    X, labels = cw.Mixture.from_parameters([0.2, 0.8], [Poisson(1), Poisson(30)]).sample(20_000, rng=0)
    assert_allclose([labels.mean(), X[labels == 0].mean(), X[labels == 1].var()], [0.8, 1, 30], rtol=0.04)


def test_a_row_that_no_component_can_produce_is_named():
    model = cw.Mixture.from_parameters([0.5, 0.5], [Poisson(0), Poisson(0)])
    assert model.log_likelihood([0, 2]) == -np.inf
    for call in model.predict, model.fit:
        with pytest.raises(cw.InputError, match="Row 2 has probability 0"):
            call([0, 2])


@pytest.mark.parametrize("seed", range(8))
def test_groups_of_unequal_size_and_shape_are_all_found(seed):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(6, 5, 5)) * rng.uniform(0.15, 0.5, (6, 1, 1))
    parts = [MultivariateNormal(rng.normal(0, 3, 5), a @ a.T + 0.05 * np.eye(5)) for a in factors]
    source = cw.Mixture.from_parameters(rng.dirichlet(np.full(6, 2)), parts)
    X = source.sample(3000, rng=seed).X
    assert cw.Mixture(6, random_state=seed).fit(X).log_likelihood_ >= source.log_likelihood(X)


@pytest.mark.parametrize("seed", range(5))
def test_correlated_columns_do_not_outvote_the_one_that_matters(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[regimes((0, 8)), rng.normal(size=(600, 1)) + rng.normal(0, 0.3, (600, 5))]
    assert_allclose(means(cw.Mixture(2, random_state=seed).fit(X))[:, 0], [0, 8], atol=0.2)


def test_weights_that_add_up_to_one_choose_the_same_k():
    x = regimes()
    plain, shared = (
        cw.Mixture(random_state=0).fit(x, sample_weight=w) for w in (None, np.full(600, 1 / 600))
    )
    assert shared.n_components_ == 2
    assert shared.bic(x, np.full(600, 1 / 600)) == pytest.approx(plain.bic(x))
    assert shared.explain().check() == 2


def test_a_start_with_identity_covariances_is_fitted_in_full():
    X = truth("gaussian", 2).sample(500, rng=0).X
    typed = cw.Mixture.from_parameters([0.5, 0.5], [MultivariateNormal([m, m], np.eye(2)) for m in (0, 4)])
    assert typed.fit(X).log_likelihood_ == pytest.approx(cw.Mixture(2, random_state=0).fit(X).log_likelihood_)


def test_impute_leaves_each_observed_symbol_as_it_was():
    columns = {
        "flag": [True, True, False, None],
        "id": [2**60 + 1, 2**60 + 3, 1, 1],
        "x": [0.5, 0.5, 2.0, None],
        "s": list("uvuv"),
    }
    for frame in pd.DataFrame(columns), pl.DataFrame(columns):
        filled = cw.Mixture(1, "categorical").fit(frame).impute(frame)
        assert filled["id"].to_list() == columns["id"] and filled["x"].to_list() == [0.5, 0.5, 2, 0.5]
        assert list(map(repr, filled["flag"].to_list())) == ["True", "True", "False", "True"]
