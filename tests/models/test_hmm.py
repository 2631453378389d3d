import json

import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm as hmmlearn
from numpy.testing import assert_allclose
from oracles import FAMILIES, KINDS, enumerate_paths, log_densities, regimes, sticky_hmm, weather, with_gaps

import chalkwork as cw
from chalkwork.distributions import Categorical, Normal

RING = 0.5 * (np.eye(4) + np.roll(np.eye(4), 1, axis=1))


def means(model):
    return np.array([emission.mean for emission in model.emissions_])


@pytest.mark.parametrize("seed", range(8))
def test_the_nile_drops_in_1899(seed):
    table = cw.examples.load("nile")
    model = cw.HMM(random_state=seed).fit(table[["volume"]])
    assert model.log_likelihood_ == pytest.approx(-629.804, abs=1e-3)
    assert_allclose(means(model), [851, 1097], atol=0.5)
    assert model.predict(table).tolist() == (table.year < 1899).astype(int).tolist()


@pytest.mark.parametrize(
    ("published", "rates"), [(341.8787, [15.4208, 26.0182]), (328.5275, [13.1338, 19.7132, 29.7097])]
)
def test_earthquakes_have_their_published_fits_for_every_seed(shared, published, rates):
    counts = shared("series/earthquakes.csv")["count"]
    for seed in range(20):
        model = cw.HMM(len(rates), "poisson", random_state=seed).fit(counts)
        assert model.log_likelihood_ == pytest.approx(-published, abs=5e-5)
        assert_allclose(means(model), rates, atol=2e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_inference_agrees_with_enumeration(family):
    model = sticky_hmm(family)
    X = with_gaps(model.sample(11, rng=0).X)
    scores = log_densities(model.emissions_, X)
    parts = [
        enumerate_paths(model.start_, model.transition_, part)
        for part in (scores[:7], scores[7:8], scores[8:])
    ]
    lengths = [7, 1, 3]
    assert model.log_likelihood(X, lengths) == pytest.approx(sum(part.total for part in parts), abs=1e-10)
    assert_allclose(model.smooth(X, lengths), np.vstack([part.smoothed for part in parts]), atol=1e-12)
    assert_allclose(model.filter(X, lengths)[[6, 7, 10]], [part.smoothed[-1] for part in parts], atol=1e-12)
    assert model.predict(X, lengths).tolist() == np.concatenate([part.path for part in parts]).tolist()
    assert model.viterbi(X, lengths).log_probability == pytest.approx(
        sum(part.best for part in parts), abs=1e-10
    )


@pytest.mark.parametrize("family", ["gaussian", "poisson", "categorical"])
def test_baum_welch_takes_the_same_steps_as_hmmlearn(small_chunks, family):
    start, lengths = sticky_hmm(family, 1 if family == "categorical" else 2), [700, 1, 40, 59]
    X = start.sample(800, rng=0).X
    settings = {"n_iter": 4, "tol": -np.inf, "init_params": ""}
    if family == "gaussian":
        peer, codes = hmmlearn.GaussianHMM(2, "full", covars_prior=0, **settings), X
        peer.means_, peer.covars_ = means(start), np.array([emission.cov for emission in start.emissions_])
    elif family == "poisson":
        peer, codes = hmmlearn.PoissonHMM(2, **settings), X
        peer.lambdas_ = means(start)
    else:
        peer, codes = hmmlearn.CategoricalHMM(2, **settings), np.searchsorted(["a", "b", "c"], X.astype(str))
        peer.emissionprob_ = np.array([emission.probabilities for emission in start.emissions_])
    peer.startprob_, peer.transmat_ = start.start_.copy(), start.transition_.copy()
    peer.fit(codes, lengths)
    ours = cw.HMM(init=start, max_iter=4, tol=0).fit(X, lengths)
    assert_allclose(ours.history_, [*peer.monitor_.history, peer.score(codes, lengths)], rtol=1e-11)
    assert_allclose(ours.transition_, peer.transmat_, rtol=1e-8)
    assert_allclose(ours.smooth(X, lengths), peer.predict_proba(codes, lengths), atol=1e-8)


@pytest.mark.parametrize(("family", "covariance"), KINDS)
def test_each_family_recovers_its_states(family, covariance):
    source = sticky_hmm(family)
    X = with_gaps(source.sample(5000, rng=1).X, 0.1)
    model = cw.HMM(2, family, covariance, random_state=0).fit(X)
    assert model.converged_ and (np.diff(model.history_) >= -1e-8).all()
    assert_allclose(model.transition_, source.transition_, atol=0.03)
    assert_allclose(means(model), means(source), rtol=0.08, atol=0.15)
    assert covariance != "full" or model.log_likelihood_ >= source.log_likelihood(X)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "emissions",
    [[Normal(0, 1), Normal(0, 3)], [Categorical(["1/6"] * 6), Categorical([0.1] * 5 + [0.5])]],
    ids=["volatility", "loaded die"],
)
def test_states_with_the_same_centre_are_found(emissions, seed):
    source = cw.HMM.from_parameters([0.5, 0.5], [[0.97, 0.03], [0.05, 0.95]], emissions)
    X = source.sample(3000, rng=seed).X
    assert cw.HMM(2, source.family, random_state=seed).fit(X).log_likelihood_ >= source.log_likelihood(X)


def test_a_textbook_model_prints_its_tables():
    model, seen = weather(), ["walk", "shop", "clean"]
    assert np.exp(model.log_likelihood(seen)) == pytest.approx(0.033612)
    assert model.predict(seen).tolist() == ["Sunny", "Rainy", "Rainy"]
    lines = [" ".join(line.split()) for line in str(model.explain(seen)).splitlines()]
    assert "α₂(Rainy) = (0.06·0.7 + 0.24·0.4)·0.4 = 0.0552" in lines
    assert "3 clean 0.5 0.1 0.02904 0.004572" in lines
    assert "β₂(Rainy) = 0.7·0.5·1 + 0.3·0.1·1 = 0.38" in lines and "2 shop 0.38 0.26" in lines
    assert "2 shop *0.0384 ← Sunny 0.0432 ← Sunny" in lines
    assert "3 clean *0.01344 ← Rainy 0.002592 ← Sunny" in lines


def test_baum_welch_shows_the_chance_of_a_first_move():
    seen = ["walk", "shop", "clean"]
    lines = str(weather().set_params(max_iter=1, tol=0).fit(seen).explain(seen)).splitlines()
    # The paths Sunny, Rainy, Rainy and Sunny, Rainy, Sunny, out of all eight.
    chance = 0.4 * 0.6 * 0.4 * 0.4 * (0.7 * 0.5 + 0.3 * 0.1) / 0.033612
    assert any("ξ₁(Sunny, Rainy)" in line and line.endswith(f"≈ {chance:.4f}") for line in lines)


def test_lists_with_names_type_the_same_model():
    rows = [[0.1, 0.4, 0.5], ["3/5", 0.3, 0.1]]
    typed = cw.HMM.from_parameters(
        [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], rows, ["Rainy", "Sunny"], ["walk", "shop", "clean"]
    )
    assert typed.to_dict() == weather().to_dict()


def test_the_best_fit_for_every_seed_with_states_in_the_same_order():
    x = regimes((0, 6, 12), 40, 480)
    fits = [cw.HMM(3, random_state=seed).fit(x) for seed in range(25)]
    assert np.ptp([fit.log_likelihood_ for fit in fits]) < 1e-4
    assert all(np.allclose(means(fit), [0, 6, 12], atol=0.3) for fit in fits)


def test_tiny_units_keep_the_spread():
    assert_allclose(
        [state.sd for state in cw.HMM(2, random_state=0).fit(regimes() * 1e-3).emissions_], 1e-3, rtol=0.1
    )


def test_a_lone_outlier_leaves_a_valid_model_that_names_the_starved_state():
    with pytest.warns(cw.FitWarning):
        model = cw.HMM(2, random_state=0).fit(np.r_[np.random.default_rng(0).normal(size=80), 500])
    assert_allclose(model.transition_.sum(axis=1), 1)
    assert any("Starved" in note and "state 1" in note for note in model.notes_)


def test_a_reading_out_of_turn_in_a_ring():
    model = cw.HMM.from_parameters([1, 0, 0, 0], RING, [Normal(mean, 0.1) for mean in (0, 10, 20, 30)])
    x = [0, 10, 10, 0.5, 20, 30, 0]
    truth = enumerate_paths(model.start_, RING, log_densities(model.emissions_, x))
    assert model.log_likelihood(x) == pytest.approx(truth.total, rel=1e-12)
    assert_allclose(model.smooth(x), truth.smoothed, atol=1e-12)
    assert model.predict(x).tolist() == truth.path.tolist()
    long = regimes((0, 10, 20, 30), 5, 200, 0.1)
    long[52] = 0
    assert not model.fit(long).transition_[RING == 0].any()


@pytest.mark.parametrize("levels", [(0, 10, 20, 30), (20, 0, 30, 10)])
def test_forbidden_transitions_are_fitted_without_a_start(levels):
    x = regimes(levels, 10, 400)
    model = cw.HMM(allowed=RING > 0, random_state=0).fit(x)
    assert not model.transition_[RING == 0].any()
    assert_allclose(means(model), levels, atol=0.4)
    assert model.n_parameters_ == 3 + 4 + 8


def test_filtering_never_uses_the_future():
    model = cw.HMM.from_parameters([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], [Normal(0, 1), Normal(2, 1)])
    for future in [], [2, 2, 2], [-500, 900]:
        assert model.filter([0, 0, 0, 1.5, *future])[3, 1] == pytest.approx(0.146458, abs=5e-7)


def test_an_unknown_symbol_is_named():
    model = cw.HMM(2, "categorical", random_state=0).fit([0, 1, 2, 2, 1, 0] * 10)
    with pytest.raises(cw.InputError, match=r"Row 3 .* “3”.* knows 0, 1, 2"):
        model.predict([0, 1, 3])


@pytest.mark.filterwarnings("ignore::chalkwork.FitWarning")
@pytest.mark.parametrize("family", ["gaussian", "poisson", "categorical", "exponential", "gamma"])
def test_a_gap_is_skipped(family):
    x = [3, np.nan, 3, 3, 3]
    model = cw.HMM(family=family).fit(x)
    assert_allclose(means(model), [3])
    assert model.log_likelihood(x) == pytest.approx(model.log_likelihood([3] * 4))
    assert_allclose(model.impute(x), 3)


def test_fully_labelled_states_are_counted():
    symbols, labels = list("xyxxyyyx"), list("AABABBBA")
    model = cw.HMM(family="categorical").fit(symbols, [5, 3], labels)
    assert model.states_.tolist() == ["A", "B"]
    assert_allclose(model.start_, [0.5, 0.5])
    assert_allclose(model.transition_, [[1 / 3, 2 / 3], [2 / 3, 1 / 3]])
    assert_allclose([emission.probabilities for emission in model.emissions_], [[0.75, 0.25], [0.25, 0.75]])


@pytest.mark.parametrize(("high", "low", "unknown"), [("a", "b", None), (0, 1, -1), (1.0, 2.0, np.nan)])
def test_a_few_labels_name_the_states(high, low, unknown):
    labels = [unknown] * 600
    labels[70], labels[5] = high, low
    model = cw.HMM(random_state=0).fit(regimes(), states=labels)
    assert_allclose(means(model), [5, 0], atol=0.2)
    assert model.predict([0, 0, 5, 5]).tolist() == [low, low, high, high]


def test_unlabelled_states_are_found_beside_the_labelled_one():
    model = cw.HMM(3, random_state=0).fit(
        regimes((0, 6, 12)), states=[None] * 60 + ["middle"] * 5 + [None] * 535
    )
    assert model.states_.tolist() == ["middle", 1, 2]
    assert_allclose([means(model)[0], *sorted(means(model)[1:])], [6, 0, 12], atol=0.3)


def test_a_forecast_is_the_posterior_of_steps_not_yet_seen():
    model, x = sticky_hmm("poisson", 1), [1, 14, 3, 16]
    ahead = enumerate_paths(
        model.start_, model.transition_, log_densities(model.emissions_, x + [None] * 3)
    ).smoothed[4:]
    forecast = model.forecast(x, 3)
    assert_allclose(forecast.probabilities, ahead)
    assert_allclose(forecast.means[:, 0], ahead @ [2, 15])
    assert_allclose(forecast.variances[:, 0], ahead @ [2 + 2**2, 15 + 15**2] - (ahead @ [2, 15]) ** 2)
    # After a walk the states have odds of 1 to 4, and tomorrow 0.46 to 0.54.
    tomorrow = json.loads(json.dumps(weather().forecast(["walk"]).to_dict()))
    assert tomorrow["symbol_probabilities"]["x"]["walk"] == pytest.approx([0.46 * 0.1 + 0.54 * 0.6])


def test_samples_move_as_the_transitions_say():
    states = (
        cw.HMM.from_parameters([0, 0, 1, 0], RING, [Normal(mean, 1) for mean in range(4)])
        .sample(40_000, rng=0)
        .labels
    )
    moves = np.bincount(4 * states[:-1] + states[1:], minlength=16).reshape(4, 4)
    assert states[0] == 2 and not moves[RING == 0].any()
    assert_allclose(moves / moves.sum(axis=1, keepdims=True), RING, atol=0.02)


def test_an_impossible_sequence_is_named():
    model = cw.HMM.from_parameters([1, 0], [[0, 1], [1, 0]], [{"a": 1}, {"b": 1}])
    assert model.log_likelihood("abb") == -np.inf
    for call in model.filter, model.smooth, model.predict, model.explain, model.fit:
        with pytest.raises(cw.InputError, match="Row 3 has probability 0"):
            call("abb")


@pytest.mark.parametrize(
    ("family", "x"), [("gaussian", regimes((0, 20))), ("categorical", list("a" * 20 + "b" * 20))]
)
def test_a_new_sequence_may_begin_in_another_state(family, x):
    model = cw.HMM(2, family, random_state=0).fit(x)
    assert model.predict(x[-1:])[0] == model.predict(x)[-1] != model.predict(x)[0]


@pytest.mark.parametrize("seed", range(4))
def test_a_left_to_right_chain_whose_levels_recur(seed):
    rng = np.random.default_rng(seed)
    stays = rng.integers(15, 45, (5, 4))
    x = rng.normal(np.concatenate([np.repeat([0, 5, 0, 5], stay) for stay in stays]))
    model = cw.HMM(allowed=np.eye(4) + np.eye(4, k=1), random_state=seed).fit(x, stays.sum(axis=1))
    assert_allclose(means(model), [0, 5, 0, 5], atol=0.4)


def test_allowed_moves_by_name(tmp_path):
    allowed, x = {"before": ["before", "after"], "after": ["after"]}, regimes((5, 0), 50, 100)
    model = cw.HMM(allowed=allowed, random_state=0).fit(x, states=[""] * 90 + ["after"] * 10)
    assert model.predict(x).tolist() == ["before"] * 50 + ["after"] * 50
    model.save(tmp_path / "m.cw")
    assert cw.load(tmp_path / "m.cw").allowed == allowed


def test_a_move_that_was_never_seen_stays_possible():
    x = regimes((0, 60), 100, 200)
    model = cw.HMM(2, random_state=0).fit(x)
    assert model.predict(np.tile(x, 2)).tolist() == ([0] * 100 + [1] * 100) * 2
    assert_allclose(means(cw.HMM(init=model).fit(np.tile(x, 5))), [0, 60], atol=0.3)


def test_pandas_labels_say_which_state_is_which():
    transition = pd.DataFrame([[0.3, 0.7], [0.6, 0.4]], ["Rainy", "Sunny"], ["Sunny", "Rainy"])
    emissions = pd.DataFrame(
        [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]], ["Rainy", "Sunny"], ["walk", "shop", "clean"]
    )
    typed = cw.HMM.from_parameters(
        pd.Series({"Sunny": 0.4, "Rainy": 0.6}), transition, emissions, ["Rainy", "Sunny"]
    )
    assert typed.to_dict() == weather().to_dict()


def test_a_state_that_a_label_rules_out_is_not_given_a_density_beside_its_factor_of_zero():
    emissions = [cw.distributions.Normal(0, 1), cw.distributions.Normal(1, 1)]
    model = cw.HMM.from_parameters([0.5, 0.5], [[0.5, 0.5]] * 2, emissions)
    text = str(model.explain([0.0, 1.0], states=[1, -1]))
    assert "p(x₁ | 1) =" in text and "p(x₁ | 0) =" not in text and "α₁(0) = 0.5·0 = 0" in text
