"""What the models of sequences share: the time axis, and messages that name the caller's argument."""

import numpy as np
import pandas as pd
import pytest

import chalkwork as cw
from chalkwork.models.crf import read_tagged

FLOW = cw.examples.load("nile").set_index("year")
LEVEL = cw.KalmanFilter.local_level({"level": 1469, "measurement": 15099})
FUNCTIONS = (
    lambda rng, n: rng.normal(1000, 200, n),
    lambda rng, t, x: rng.normal(x, 40),
    lambda t, y, x: -0.5 * ((y - x) / 123) ** 2,
)
PLOTS = {
    "hmm": lambda y: cw.HMM(random_state=0).fit(y).plot(y),
    "kalman": LEVEL.plot,
    "smoothed": lambda y: LEVEL.smooth(y).plot(),
    "markov": lambda y: cw.MarkovChain().fit(y > 900).plot(y > 900),
    "particle": lambda y: cw.particle_filter(y, *FUNCTIONS, rng=0).plot(),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_named_index_is_the_time_axis(name):
    axes = PLOTS[name](FLOW.volume).axes[-1]
    assert axes.get_xlabel() == "year" and 1860 < axes.get_xlim()[0] <= 1871


@pytest.mark.parametrize(
    ("index", "first"),
    [
        (pd.date_range("2020-01-01", periods=100, tz="Asia/Shanghai"), np.datetime64("2020-01-01")),
        (pd.period_range("2020-01", periods=100, freq="M"), np.datetime64("2020-01-01")),
        (pd.RangeIndex(50, 150), 1),  # Left over from a larger table.
        (pd.Index(np.arange(100) // 50, name="patient"), 1),
    ],
)
def test_only_an_index_of_times_is_used(index, first):
    assert LEVEL.plot(FLOW.set_axis(index)).axes[0].lines[0].get_xdata()[0] == first


def test_the_path_is_told_in_years_unless_other_times_are_given():
    model = cw.HMM(random_state=0).fit(FLOW)
    assert "once, at 1899" in str(model.report(FLOW))
    assert "once, at 2028" in str(model.report(FLOW, time=np.arange(2000, 2100)))


def test_the_filter_calls_its_readings_y():
    with pytest.raises(cw.InputError, match="but y has 100 rows"):
        LEVEL.filter(FLOW, lengths=[3])
    with pytest.raises(cw.InputError, match=r"^y has no column “volume”"):
        cw.KalmanFilter.local_level().fit(FLOW).filter(FLOW.rename(columns=str.upper))


def test_a_function_with_other_arguments_is_named():
    with pytest.raises(cw.InputError, match=r"transition must be a function of \(rng, t, x\).*\(x\)"):
        cw.particle_filter(FLOW, FUNCTIONS[0], lambda x: x, FUNCTIONS[2])


@pytest.mark.parametrize(
    "call", [cw.BayesNet.read, cw.BayesNet.example("sprinkler").write, read_tagged, cw.load, LEVEL.save]
)
def test_what_is_no_path_is_refused(call):
    with pytest.raises(cw.InputError, match="path of a file"):
        call(None)


def test_the_filters_summary_gives_the_last_state():
    """Durbin and Koopman's Nile level ends at 798.4."""
    for result in LEVEL.filter(FLOW), LEVEL.smooth(FLOW):
        assert "798.4" in str(result.summary()) and "-632.5" in str(result.summary()).replace("−", "-")
    unknown = cw.KalmanFilter.local_trend({"level": 1, "slope": 1, "measurement": 1}).filter([3.0])
    assert "slope unknown" in " ".join(str(unknown.summary()).split())
