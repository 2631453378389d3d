import pickle
from pathlib import Path

import kalman_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import chalkwork as cw
from chalkwork.models.kalman.fitting import as_given
from chalkwork.models.kalman.system import MATRICES

K = cw.KalmanFilter
NILE = cw.examples.load("nile").volume


@pytest.mark.parametrize("method", ["likelihood", "em"])
@pytest.mark.parametrize("start", [(1, 1), (1e-20, 1e20), (1e30, 1e-9)])
def test_the_nile_variances_from_any_start(start, method):
    model = K(1, 1, *start, method=method).fit(NILE)
    assert_allclose([model.transition_cov_.item(), model.observation_cov_.item()], [1469.1, 15099], rtol=1e-4)
    assert model.converged_ and model.transition_ == 1 and (np.diff(model.history_) >= 0).all()
    assert_allclose(model.log_likelihood(NILE), model.log_likelihood_)


@pytest.mark.parametrize(
    ("scale", "shift", "kind"), [(1e-6, 0, float), (1e6, 0, float), (1, 1e11, float), (1, 0, np.float32)]
)
def test_a_fit_ignores_units_origin_and_float_width(scale, shift, kind):
    plain, moved = K.local_trend().fit(NILE), K.local_trend().fit((NILE * scale + shift).astype(kind))
    assert moved.variances_["slope"] == 0 and moved.converged_
    assert_allclose(
        np.array([*moved.variances_.values()]) / scale**2, [*plain.variances_.values()], rtol=1e-3
    )
    assert_allclose(moved.log_likelihood_, plain.log_likelihood_ - 98 * np.log(scale), atol=1e-4)


def learning_everything(initial_cov, rows, **settings):
    rng = np.random.default_rng(1)
    R, names = np.eye(3) + 0.5, MATRICES if initial_cov else MATRICES[:5]
    model = K(
        [[0.7, 0.2], [-0.1, 0.5]],
        rng.normal(size=(3, 2)),
        [1, 2],
        R,
        1,
        initial_cov,
        [1, 2],
        learn=names,
        **settings,
    )
    inputs = rng.normal(size=rows)
    y = model.sample(rows, rng, inputs)[0]
    y[rng.random(y.shape) < 0.3] = np.nan
    return model, y, {"inputs": inputs, "lengths": [rows // 2] * 2}


@pytest.mark.parametrize("strain", [1e6, -1])
@pytest.mark.parametrize("initial_cov", [None, 2])
def test_the_score_is_exact_with_gaps(initial_cov, strain, monkeypatch):
    monkeypatch.setattr("chalkwork.models.kalman.weak_start._MOST_STRAIN", strain)
    model, y, data = learning_everything(initial_cov, 10)
    problem = model._learning(model._given, model._series(y, **data), model.learn)
    values, rng = as_given(problem), np.random.default_rng(0)
    for place, gradient in enumerate(problem.gradient(values, problem.expect(values)[1])):
        step = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (
            problem.objective((*values[:place], values[place] + way * step, *values[place + 1 :]))
            for way in (1, -1)
        )
        assert_allclose((gradient * step).sum(), (up - down) / 2, rtol=1e-5)


def test_em_steps_are_the_textbooks():
    y = NILE.to_numpy()[:6, None] / 128.0
    matrices = dict(zip(MATRICES, [[[0.5]], [[1.0]], [[2.0]], [[3.0]], None, [8.0], [[4.0]]], strict=True))
    mean, cov, _states = oracle.joint(matrices, 6, None)
    mean, cov = mean.astype(float), cov.astype(float)
    gain = cov[:6, 6:] @ np.linalg.inv(cov[6:, 6:])
    x = mean[:6] + gain @ (y[:, 0] - mean[6:])
    xx = cov[:6, :6] - gain @ cov[6:, :6] + np.outer(x, x)
    F, H = xx.diagonal(1).sum() / xx.diagonal()[:-1].sum(), x @ y[:, 0] / xx.trace()
    Q, R = (xx.diagonal()[1:].sum() - F * xx.diagonal(1).sum()) / 5, (y[:, 0] @ (y[:, 0] - H * x)) / 6
    model = K(**matrices, learn=MATRICES[:4], method="em", max_iter=1, tol=0).fit(y)
    assert_allclose([getattr(model, name + "_").item() for name in MATRICES[:4]], [F, H, Q, R])


def test_em_and_the_direct_climb_meet():
    model, y, data = learning_everything(2, 300)
    model.set_params(learn=["transition", "control", "observation_cov"])
    direct, em = (clone(model).set_params(method=method).fit(y, **data) for method in ("likelihood", "em"))
    assert_allclose(em.log_likelihood_, direct.log_likelihood_, atol=1e-4)
    assert_allclose(em.transition_, direct.transition_, atol=1e-3)
    assert (em.transition_cov_ == np.diag([1, 2])).all() and em.log_likelihood_ > model.log_likelihood(
        y, **data
    )


def test_zeros_and_given_variances_are_held():
    assert K([[1, 1], [0, 1]], [1, 0], [0, 1], 1).fit(NILE).transition_cov_[0].tolist() == [0, 0]
    assert K(1, [1, 1], 1, 1, covariance="diagonal").fit(np.c_[NILE, NILE[::-1]]).observation_cov_[0, 1] == 0
    variances = K.local_level({"measurement": 15099}).fit(NILE).variances_
    assert variances["measurement"] == 15099 and abs(variances["level"] - 1469.1) < 0.2


@pytest.mark.parametrize("harmonics", [None, 2])
def test_a_seasonal_fit_is_at_least_as_good_as_statsmodels(harmonics):
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    truth = K.seasonal(
        7, {"level": 0.3, "slope": 0.01, "season": 0.05, "measurement": 1}, trend=True, harmonics=harmonics
    )
    y = truth.sample(200, rng=0)[0]
    model = K.seasonal(7, trend=True, harmonics=harmonics).fit(y)
    season = {"freq_seasonal": [{"period": 7, "harmonics": 2}]} if harmonics else {"seasonal": 7}
    peer = UnobservedComponents(y, "lltrend", use_exact_diffuse=True, **season)
    n, ours = (
        len(model.states_),
        [model.variances_[name] for name in ("measurement", "level", "slope", "season")],
    )
    assert_allclose(peer.loglikeobs(ours)[n:].sum(), model.log_likelihood_)
    assert model.log_likelihood_ >= peer.fit(disp=False).llf_obs[n:].sum() - 1e-6


def test_constant_velocity_recovers_each_axis():
    variances = {"acceleration": [2, 1e-4], "measurement": [1, 1e-3]}
    y = K.constant_velocity(variances, dimensions=2, dt=0.5).sample(4000, rng=0)[0]
    model = K.constant_velocity(dimensions=2, dt=0.5).fit(y)
    assert_allclose([*model.variances_.values()], [*variances.values()], rtol=0.15)


def test_a_fit_says_when_it_is_cut_short_or_exact():
    with pytest.warns(cw.FitWarning, match="limit"):
        assert not K.local_level(max_iter=2).fit(NILE).converged_
    with pytest.warns(cw.FitWarning, match="exactly"):
        model = K.local_level(dimensions=2).fit(np.c_[NILE, np.full(100, 3)])
    assert_allclose([*model.variances_.values()], [[1469.1, 0], [15099, 0]], rtol=1e-4)


@pytest.mark.parametrize("model", [K.seasonal(4), K(1, 1, 1, 1, states=["flow"])], ids=["ready", "typed"])
def test_copies_and_files_give_the_same_answers(model, tmp_path):
    model.fit(NILE).save(tmp_path / "model.cw")
    for twin in cw.load(tmp_path / "model.cw"), pickle.loads(pickle.dumps(model)), clone(model).fit(NILE):
        assert twin.to_dict() == model.to_dict()
        assert str(twin.explain(NILE)) == str(model.explain(NILE))


def test_em_stops_and_says_so_where_the_likelihood_has_no_bound():
    matrices, y, inputs = oracle.problem(288, 12)
    with pytest.warns(cw.FitWarning):
        model = K(**matrices, method="em").fit(y, inputs)
    assert np.isfinite(model.log_likelihood(y, inputs))


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_a_sensor_with_no_readings_keeps_its_noise(covariance):
    model = K(1, [1, 1], 1, [1, 7], covariance=covariance).fit(np.c_[NILE, NILE * np.nan])
    assert_allclose(model.observation_cov_, np.diag([15099, 7]), rtol=1e-4)


def test_the_higher_of_two_peaks_is_found():
    rng = np.random.default_rng(15)
    sizes = 10 ** rng.uniform([-2, -3, -6, -4], [1, 1, -1, 0])
    truth = K.seasonal(
        4, dict(zip(["measurement", "level", "slope", "season"], sizes, strict=True)), trend=True
    )
    y = truth.sample(int(rng.choice([20, 60, 200])), rng)[0][:, 0]
    y[rng.random(len(y)) < 0.1] = np.nan
    held = [K.seasonal(4, {name: 0}, trend=True).fit(y).log_likelihood_ for name in truth.variances_]
    assert K.seasonal(4, trend=True).fit(y).log_likelihood_ > max(held) - 1e-6


def test_readings_and_inputs_are_matched_by_name_in_every_form(tmp_path):
    pl, rng = pytest.importorskip("polars"), np.random.default_rng(0)
    y, u = (pd.DataFrame(rng.normal(size=(30, 2)), columns=list(names)) for names in ("ab", "pq"))
    K(np.eye(2) / 2, np.eye(2), 1, 1, control=[[1, 2], [3, 4]]).fit(y, u).save(tmp_path / "m.cw")
    model = cw.load(tmp_path / "m.cw")
    expected = model.filter(np.vstack([y, [np.nan, 5]]), np.vstack([u, [1, 2]])).means[-1]
    u.iloc[0] = np.nan  # The first row's inputs act on nothing.
    reading, push = {"b": 5.0, "a": None}, {"q": 2, "p": 1}
    forms = dict, pd.Series, lambda row: pd.DataFrame([row]), lambda row: pl.DataFrame([row])
    for row, inputs in [
        *((form(reading), form(push)) for form in forms),
        ([pd.NA, 5], [1, 2]),
        (np.ma.masked_equal([99, 5], 99), np.array([1.0, 2.0])),
    ]:
        assert_allclose(model.live(y[["b", "a"]], u[["q", "p"]]).update(row, inputs), expected)


def test_the_stored_model_opens():
    model = cw.load(Path(__file__).parent / "stored" / "v1-kalman.cw")
    assert model.columns_ == ["volume"]
    assert_allclose(model.log_likelihood(NILE), -632.545625)


def test_a_result_outlives_edits_and_refits():
    y, model = NILE.to_numpy(float, copy=True), K(1, 1, 1, 1)
    results = model.smooth(y), model.forecast(y, 2)
    before = [str(result.explain()) for result in results]
    y[:] = y[::-1]
    model.fit(y)
    assert [str(result.explain()) for result in results] == before


def test_the_working_holds_for_any_model():
    checked = 0
    for seed in range(120):
        matrices, y, inputs = oracle.problem(seed)
        model = K(**matrices)
        checked += model.explain(y, inputs=inputs).check()
        checked += (
            model.forecast(y[:3], 2, *([] if inputs is None else [inputs[:3], inputs[3:]])).explain().check()
        )
    assert checked > 1000


@pytest.mark.parametrize("shift", [0, 1e11])
@pytest.mark.parametrize(
    "model", [K.local_trend(), K.seasonal(5, dimensions=1), K([[1, 1], [0, 1]], [1, 0], 1, 1)]
)
def test_the_working_of_a_fit(model, shift):
    working = model.fit(NILE + shift).explain(NILE + shift)
    assert working.check() >= 9
    assert all(word in str(working) for word in ("Predict.", "Innovation.", "Gain.", "Update.", "EM moves"))


def test_the_command_fits_forecasts_and_applies(chalkwork):
    facts = chalkwork(
        "fit kalman --example nile --json --forecast 2 --save m.cw --output o.csv --report r.html"
    )
    assert_allclose([*facts["variances"].values()], [1469.1, 15099], rtol=1e-4)
    rows = pd.read_csv("o.csv")
    assert_allclose(rows.level_smoothed[[0, 99]], [1111.67, 798.37], atol=0.01)
    assert_allclose(rows.volume_forecast_low[100:], np.ravel(facts["forecast"]["low"]))
    again = chalkwork("apply m.cw nile.csv --json --forecast 2")
    assert again["forecast"] == facts["forecast"] and abs(again["log_likelihood"] + 632.545625) < 1e-5
    assert "卡尔曼增益" in chalkwork("apply m.cw nile.csv --explain --lang zh")


def test_the_command_takes_sequences_and_names_what_is_wrong(chalkwork):
    nile = cw.examples.load("nile")
    pd.concat([nile.assign(site="a"), nile.assign(site="b")]).sort_values("year").to_csv(
        "two.csv", index=False
    )
    facts = chalkwork("fit kalman two.csv --sequence site --time year --json")
    assert_allclose(facts["log_likelihood"], 2 * -632.545625)
    nile.drop([10, 11]).to_csv("holes.csv", index=False)
    assert "before row 11" in chalkwork("fit kalman holes.csv --time year")
    assert "jumps" not in chalkwork("fit kalman --example macrodata --columns unemp")
    for wrong in "--period 1", "--model arima", "--forecast 0", "--harmonics 2", "--method newton":
        assert wrong.split()[0] in chalkwork(f"fit kalman nile.csv {wrong}", status=2)
