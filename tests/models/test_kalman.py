import pickle

import kalman_oracle as oracle
import mpmath
import numpy as np
import pandas as pd
import pytest
from mpmath import mpf
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork.models.kalman import windows

K = cw.KalmanFilter
NILE = cw.examples.load("nile").volume


def assert_moments(means, covs, expected):
    """Errors are judged in the standard deviations of the states that they touch."""
    bounded = np.isfinite(expected[1])
    assert (covs[~bounded] == expected[1][~bounded]).all()
    variances = expected[1].diagonal(0, 1, 2)
    sds = 1 + np.sqrt(np.where(np.isfinite(variances), variances, 0))
    assert_allclose(means / sds, expected[0] / sds, atol=1e-7)
    scale = (sds[:, :, None] * sds[:, None])[bounded]
    assert_allclose(covs[bounded] / scale, expected[1][bounded] / scale, atol=1e-6)
    assert (covs == covs.swapaxes(1, 2)).all()


def check_problem(seed):
    matrices, y, inputs = oracle.problem(seed)
    model = K(**matrices)
    filtered, smoothed, _read, log_likelihood = oracle.condition(matrices, y, inputs)
    for found, expected in (model.filter(y, inputs), filtered), (model.smooth(y, inputs), smoothed):
        assert_moments(found.means, found.covs, expected)
        assert_allclose(found.log_likelihood, log_likelihood, atol=1e-7)
    tracker = model.live()
    means, covs = zip(
        *((tracker.update(y[t], None if inputs is None else inputs[t]), tracker.cov) for t in range(len(y))),
        strict=True,
    )
    assert_moments(np.array(means), np.array(covs), filtered)

    y[3:] = np.nan
    _filtered, smoothed, read, _total = oracle.condition(matrices, y, inputs)
    ahead = model.forecast(y[:3], 2, *([] if inputs is None else [inputs[:3], inputs[3:]]))
    assert_moments(ahead.state_means, ahead.state_covs, [side[3:] for side in smoothed])
    assert_allclose(ahead.means, read[0][3:], atol=1e-6)
    if np.abs(smoothed[1][np.isfinite(smoothed[1])]).max(initial=0) < 1e9:
        assert_allclose(ahead.covs, read[1][3:], atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_exact_with_gaps_against_the_joint_gaussian(seed):
    check_problem(seed)


def test_many_more_models_against_the_joint_gaussian():
    for seed in range(200, 260):
        check_problem(seed)


@pytest.mark.parametrize("seeds", [range(3), range(3, 40)], ids=["exact_with_gaps", "more"])
def test_the_way_for_weak_starts_against_the_joint_gaussian(seeds, monkeypatch):
    monkeypatch.setattr("chalkwork.models.kalman.weak_start._MOST_STRAIN", -1)
    for seed in seeds:
        check_problem(seed)


@pytest.mark.parametrize("initial_cov", [None, 1e20])
@pytest.mark.parametrize(("period", "waves"), [(12, 2), (52, 4), (365, 3)])
def test_a_regression_on_slow_waves_is_least_squares(period, waves, initial_cov):
    t = np.arange(800.0)
    X = np.column_stack(
        [
            t**0,
            t + 1871,
            *(f(2 * np.pi * j * t / period) for j in range(1, waves + 1) for f in (np.sin, np.cos)),
        ]
    )
    y, inverse = np.random.default_rng(0).normal(X.sum(axis=1)), np.linalg.pinv(X)
    model = K(np.eye(X.shape[1]), X[:, None], 0, 1, initial_cov=initial_cov)
    smoothed = model.smooth(y)
    assert_allclose(smoothed.means, np.tile(inverse @ y, (800, 1)), atol=1e-7)
    assert_allclose(smoothed.variances / (inverse**2).sum(axis=1), 1, rtol=1e-7)
    assert_allclose(model.filter(y).means[499], np.linalg.pinv(X[:500]) @ y[:500], atol=1e-7)
    assert_allclose(model.live(y[:799]).update(y[799]), inverse @ y, atol=1e-6)


@pytest.mark.parametrize(("n", "m"), [(1, 18), (9, 2), (19, 17)])
def test_wide_models_agree_with_statsmodels(n, m):
    from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

    rng = np.random.default_rng(n)
    F, H, y = rng.normal(size=(n, n)) / n**0.5, rng.normal(size=(m, n)), rng.normal(size=(60, m))
    Q, R = (np.atleast_2d(np.cov(rng.normal(size=(size, 3 * size + 3)))) for size in (n, m))
    y[rng.random(y.shape) < 0.2] = np.nan
    peer = KalmanSmoother(m, n, design=H, obs_cov=R, transition=F, selection=np.eye(n), state_cov=Q)
    peer.bind(y)
    peer.initialize_known(np.zeros(n), np.eye(n))
    theirs, ours = peer.smooth(), K(F, H, Q, R, 0, 1).smooth(y)
    assert_allclose(ours.means, theirs.smoothed_state.T, atol=1e-8)
    assert_allclose(ours.covs, theirs.smoothed_state_cov.T, atol=1e-8)
    assert_allclose(ours.log_likelihood, theirs.llf)


def test_the_nile_at_its_published_variances(shared):
    smoothed = K(1, 1, 1469.1, 15099).smooth(shared("series/nile.csv").volume)
    assert_allclose(smoothed.log_likelihood, -632.545625, atol=1e-6)
    assert_allclose(smoothed.means[[0, -1], 0], [1111.668319, 798.370293], atol=1e-6)


def test_a_gap_is_skipped_and_an_absent_sensor_says_nothing():
    assert_allclose(K(1, 1, 1, 1).filter([3, np.nan, 3, 3, 3]).means, 3)
    y = [[7, None]] * 20
    assert_allclose(K(1, [1, 1], 0.01, 1, 0, 100).filter(y).means[-1], 7, atol=0.01)
    both = K(np.eye(2), np.eye(2), 1, 1).smooth(y)
    assert_allclose(both.means[:, 0], 7)
    assert (both.variances[:, 1] == np.inf).all()


def test_a_known_push_leaves_no_error():
    y = 2.0 * np.arange(10)
    assert_allclose(K(1, 1, 1, 1, 0, 1, control=1).smooth(y, inputs=2).means[:, 0], y, atol=1e-12)


@pytest.mark.parametrize("initial_cov", [None, 1, 1e12])
@pytest.mark.parametrize(("noise", "sensor"), [([0, 1], 0), ([[1, 2], [2, 4]], 0), (0, 1), (1e12, 1)])
def test_covariances_stay_semidefinite(noise, sensor, initial_cov):
    model = K([[1, 1], [0, 1]], [1, 0], noise, sensor, 0, initial_cov)
    y = model.sample(500, rng=0)[0]
    for covs in model.filter(y).covs[1:], model.smooth(y).covs:
        values = np.linalg.eigvalsh(covs)
        assert (values[:, 0] >= -1e-12 * values[:, 1]).all()
        assert (covs[:, 0, 0] <= sensor * (1 + 1e-9)).all()


def test_an_exact_reading_that_cannot_be_is_named():
    model = K(1, 1, 0, 0)
    assert model.filter([5, 5, 5]).covs.max() == 0
    assert model.log_likelihood([5, 5, 5.001]) == -np.inf
    with pytest.raises(cw.InputError, match="Row 3"):
        model.smooth([5e-20, 5e-20, 6e-20])
    tracker = model.live([1e9])
    with pytest.raises(cw.InputError, match="Row 2"):
        tracker.update(1e9 + 1)
    assert tracker.update(1e9) == 1e9 and tracker.n_steps == 2


def test_units_of_states_and_sensors_do_not_matter():
    rng = np.random.default_rng(0)
    F, H, Q, R = rng.normal(size=(3, 3)) / 2, rng.normal(size=(2, 3)), np.diag([1.0, 0, 2]), np.eye(2) + 1
    y, a, b = rng.normal(size=(30, 2)), np.array([1e6, 1, 1e-6]), 1e-5
    plain = K(F, H, Q, R).smooth(y)
    scaled = K(a[:, None] * F / a, b * H / a, Q * np.outer(a, a), b * b * R).smooth(b * y)
    assert_allclose(scaled.means / a, plain.means, atol=1e-8)
    assert_allclose(scaled.covs / np.outer(a, a), plain.covs, atol=1e-8)
    assert_allclose(scaled.log_likelihood, plain.log_likelihood - (60 - 3) * np.log(b))


def test_sequences_are_independent(monkeypatch):
    monkeypatch.setattr("chalkwork.models.kalman.sweeps._WORK_PER_GROUP", 1000)
    model, lengths = K.local_trend({"level": 1000, "slope": 5, "measurement": 15000}), [30, 1, 2, 27, 40]
    for method in model.filter, model.smooth:
        whole, parts = (
            method(NILE, lengths=lengths),
            [method(y) for y in np.split(NILE.to_numpy(), np.cumsum(lengths)[:-1])],
        )
        assert_allclose(whole.covs, np.concatenate([part.covs for part in parts]))
        assert_allclose(whole.means, np.concatenate([part.means for part in parts]))
        assert_allclose(whole.log_likelihood, sum(part.log_likelihood for part in parts))
    assert_allclose(model.forecast(NILE, 3, lengths=lengths).low, model.forecast(NILE[60:], 3).low)


def test_samples_have_the_models_moments_and_intervals_cover():
    model = K(0.8, [1, 2], 0.36, [[1, 0.5], [0.5, 1]], 5, 1, control=1)
    y, states = model.sample(100_000, rng=0, inputs=1)
    assert_allclose(y.mean(axis=0), [5, 10], atol=0.06)
    assert_allclose(np.cov(y.T), [[2, 2.5], [2.5, 5]], rtol=0.04)
    low, high = model.smooth(y, 1).interval(0.9)
    assert_allclose(((low < states) & (states < high)).mean(), 0.9, atol=0.005)


def test_live_use_takes_names_gaps_and_a_steps_own_matrices():
    frame = pd.DataFrame({"a": NILE, "b": NILE[::-1].to_numpy()})
    model = K(1, [1, 1], 1469, [15099, 3000])
    tracker = model.live(frame[:98])
    tracker = pickle.loads(pickle.dumps(tracker))
    tracker.update(None)
    tracker.update({"b": frame.b[99], "a": frame.a[99]}, transition_cov=2 * 1469)
    y = np.vstack([frame[:98], np.full((2, 2), np.nan), frame[99:]])
    assert_allclose(tracker.forecast(2).high, model.forecast(y, 2).high)
    assert_allclose(tracker.log_likelihood, model.log_likelihood(y))


def test_covariances_are_judged_free_of_units():
    K(np.eye(2), np.eye(2), np.diag([1e8, 1e-4]), 1)
    for cov, why in (
        ([[1, 0.9], [0, 1]], "symmetric"),
        ([[1e8, 200], [200, 1e-4]], "mix"),
        ([[0, 1e-9], [1e-9, 1]], "mix"),
    ):
        with pytest.raises(cw.InputError, match=why):
            K(np.eye(2), np.eye(2), cov, 1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: K([1, 2], 1, 1, 1), "transition has the shape"),
        (lambda: K(np.eye(2), 1, 1, 1), "observation has the shape"),
        (lambda: K(1, 1, -1, 1), "negative variance"),
        (lambda: K(1, 1, 1, np.nan), "finite"),
        (lambda: K(np.eye(501), np.ones(501), 1, 1), "limit is 500"),
        (lambda: K(np.eye(200), np.ones(200), 1, 1).smooth(np.zeros(10**5)), "GiB"),
        (lambda: K(1, 1, 1, 1).filter([1, np.inf]), "Row 2"),
        (lambda: K(1, 1, 1, 1).filter([[1, 2]]), "each sensor"),
        (lambda: K(1, 1, 1, 1).filter([1], inputs=[1]), "no control"),
        (lambda: K(1, 1, 1, 1, control=1).forecast([1], 2, 0), "future_inputs"),
        (lambda: K(np.ones((3, 1, 1)), 1, 1, 1).forecast([1, 2], 2), "3 steps, and 4"),
        (lambda: K(10, 1, 1, 1).forecast([1, 2], 1000), "too large"),
        (lambda: K(1, [1, 1], 1, 1).live().update(3), "each of y1, y2"),
        (lambda: K.local_level().filter([1]), "fit first"),
        (lambda: K(1, 1, 1, 1, control=1).filter([1, 2, 3], [1, None, 1]), "Row 2 of inputs"),
        (lambda: K(1, 1, 1, 1, control=1).filter([1, 2], [[1], [1, 2]]), "inputs must be a table"),
        (lambda: K.local_level(dimensions=2).fit(np.c_[NILE, NILE * np.nan]), "“y2” has too few"),
        (lambda: K.seasonal(1), "period"),
        (lambda: K.local_trend().fit([1, 2, 4]), "too few"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


def test_a_weak_exact_reading_leaves_no_rounding_to_pass_for_variance():
    matrices, y, inputs = oracle.problem(2213, 8)
    found, (*_moments, expected) = K(**matrices).smooth(y, inputs), oracle.condition(matrices, y, inputs)
    assert_allclose(found.log_likelihood, expected)
    assert_allclose(found.covs, 0, atol=1e-6)


def test_singular_models_survive_awkward_units():
    """In these units nothing cancels exactly, so each zero has to be told from rounding."""
    for seed in range(300):
        matrices, y, inputs = oracle.problem(seed, 8)
        if not np.isfinite(matrices["initial_cov"]).all() or matrices["initial_cov"].max() > 1e9:
            continue
        m, n = matrices["observation"].shape[-2:]
        a, b = (10 ** np.random.default_rng(seed + size).uniform(-6, 6, (size, 1)) for size in (n, m))
        units = {"transition": a / a.T, "observation": b / a.T, "observation_cov": b * b.T, "control": a}
        units |= {"transition_cov": a * a.T, "initial_cov": a * a.T, "initial_mean": a[:, 0]}
        scaled = {name: value if value is None else value * units[name] for name, value in matrices.items()}
        plain, found = K(**matrices).smooth(y, inputs), K(**scaled).smooth(y * b.T, inputs)
        assert_allclose(found.means / a.T, plain.means, atol=1e-6)
        assert_allclose(found.covs / (a * a.T), plain.covs, atol=1e-6)


@pytest.mark.parametrize("first", [0, 1, 5])
def test_the_smoother_keeps_its_digits_across_a_long_gap(first):
    """With no noise in the level, the levels are a banded least-squares problem: Whittaker's smoother."""
    model, count = K([[1, 1], [0, 1]], [1, 0], [0, 1], 0.01, control=[0, 1]), 1010
    pushes = np.sin(np.arange(count))
    y = model.sample(count, 0, pushes)[0][:, 0]
    y[first : first + 1000] = np.nan
    found = model.smooth(np.tile(y, 2), np.tile(pushes, 2), lengths=[count, count])
    with mpmath.workdps(50):
        bands, sums = np.full((count + 2, 3), mpf(0)), np.full(count + 2, mpf(0))
        for t in range(count):
            if not np.isnan(y[t]):
                bands[t, 0], sums[t] = bands[t, 0] + 100, sums[t] + 100 * mpf(y[t])
            if t < count - 2:
                bands[t : t + 3] += [[1, -2, 1], [4, -2, 0], [1, 0, 0]]
                sums[t : t + 3] += np.array([1, -2, 1]) * mpf(pushes[t + 1])
        for t in range(count):
            for lag in 1, 2:
                share = bands[t, lag] / bands[t, 0]
                bands[t + lag, : 3 - lag] -= bands[t, lag:] * share
                sums[t + lag] -= share * sums[t]
        mean, cov, expected = np.zeros(2, object), np.zeros((2, 2), object), []
        for t in reversed(range(count)):
            back = np.array([-bands[t, 1:] / bands[t, 0], [1, 0]])
            mean, cov = back @ mean + [sums[t] / bands[t, 0], 0], back @ cov @ back.T
            cov[0, 0] += 1 / bands[t, 0]
            expected.append([float(mean[0]), float(cov[0, 0])])
    means, variances = np.tile(np.array(expected[::-1]).T, 2)
    assert_allclose(found.variances[:, 0], variances, rtol=1e-6)
    assert_allclose((found.means[:, 0] - means) / np.sqrt(variances), 0, atol=1e-6)


def test_the_working_passes_over_wild_first_estimates():
    variances = {"level": 0.01, "slope": 0, "season": 0, "measurement": 0.1}
    found = K.seasonal(52.18, variances, trend=True).filter(cw.examples.load("co2").co2[:200])
    working = found.explain()
    assert working.check() > 4 and "is wild" in str(working) and "Gain." in str(working)
    row = int(str(working).split("up at row ")[1].split(".")[0])
    assert abs(found.means[row, 0] - 315) < 20
    assert "is wild" not in str(K(1, 1, 0, 1).filter(np.arange(400.0)).explain())


def test_the_likelihood_has_a_term_for_the_other_rows_only_if_there_are_some():
    model = cw.KalmanFilter(1, 1, 1, 4, initial_mean=10, initial_cov=4)
    two, three = model.filter([12, 14]).explain(), model.filter([12, 14, 9]).explain()
    assert two.check() and "other rows" not in str(two) and "-2.209 + (-2.535) ≈" in str(two)
    assert three.check() and "other rows" in str(three)


@pytest.mark.parametrize("kind", ["far from its start", "varying", "outage", "remembers", "contradicted"])
def test_windows_give_the_answer_of_one_sweep_or_stand_aside(kind, monkeypatch):
    rng, count = np.random.default_rng(5), 12_000
    sensors = [[1, 0], [1, 1]] + (kind == "varying") * rng.normal(size=(count, 2, 2)) / 4
    noise = [1, 0 if kind == "remembers" else 0.3]
    model = K([[1, 1], [0, 1]], sensors, noise, [[1, 0.5], [0.5, 2]], 0, 1, control=[0, 1])
    inputs = rng.normal(size=count) / 100
    y = model.sample(count, rng, inputs)[0]
    y[rng.random(y.shape) < 0.1] = np.nan
    if kind == "outage":
        y[2900:3100] = np.nan
    if kind == "contradicted":
        model, y, inputs = K(1, [[1], [1]], 1, 0), y[:, [0, 0]], None
        y[9000] = 1, 2
    results, joined = [], windows._joined
    monkeypatch.setattr(windows, "_joined", lambda *given: results.append(joined(*given)) or results[-1])
    for call in model.filter, model.smooth:
        monkeypatch.setattr(windows, "_WORK_PER_WINDOW", 2**19)
        if kind == "contradicted":
            with pytest.raises(cw.InputError, match="Row 9001 "):
                call(y)
            continue
        found = call(y, inputs)
        assert (results[-1] is None) == (kind == "remembers")
        monkeypatch.setattr(windows, "_WORK_PER_WINDOW", 2**60)
        whole = call(y, inputs)
        assert_allclose(found.means, whole.means, rtol=1e-13, atol=1e-9)
        assert_allclose(found.covs, whole.covs, rtol=1e-10)
        assert_allclose(found.log_likelihood, whole.log_likelihood, rtol=1e-11)
