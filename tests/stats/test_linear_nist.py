"""NIST's certified values, to as many digits as the better of SciPy and statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import linalg, stats

import chalkwork as cw

pytestmark = pytest.mark.filterwarnings("ignore")
# The values are certified to 15 digits, and rounding to those can cost most of the last.
MOST = 14.3


def read(path):
    header, _data, rows = path.read_text().rpartition("\nData:")
    lines = [re.findall(r"(?<!\S)-?[\d.]+(?:E[+-]\d+)?(?!\S)|Infinity", line) for line in header.splitlines()]

    def certified(start):
        found = (
            numbers
            for line, numbers in zip(header.splitlines(), lines, strict=True)
            if re.match(start, line.strip())
        )
        return np.array([numbers for numbers in found if numbers], float)

    return np.loadtxt(rows.splitlines()[1:]), certified


def digits(found, certified):
    error = np.abs(np.asarray(found, float) - certified) / np.where(certified == 0, 1, np.abs(certified))
    return np.minimum(-np.log10(error + 1e-300), MOST)


@pytest.mark.parametrize("name", ["SiRstv", "AtmWtAg", "SmLs01", "SmLs04", "SmLs07"])
def test_analysis_of_variance(name, shared_path):
    rows, certified = read(shared_path(f"nist/{name}.dat"))
    (between,), (within,) = certified("Between"), certified("Within")
    truth = np.r_[between, within, certified("Certified R")[0], certified("Standard Dev")[0]]
    frame = pd.DataFrame(rows, columns=["g", "y"])
    result, peer = cw.stats.anova(frame, "y", "g"), smf.ols("y ~ C(g)", frame).fit()

    def values(table, r_squared, sd):
        return digits(
            np.r_[table[["df", "sum_sq", "mean_sq", "F"]].to_numpy().ravel()[:-1], r_squared, sd], truth
        )

    ours = values(result.table, result.r_squared, result.residual_sd)
    theirs = values(sm.stats.anova_lm(peer), peer.rsquared, peer.scale**0.5)
    theirs[3] = max(
        theirs[3], digits(stats.f_oneway(*(y for _g, y in frame.y.groupby(frame.g))).statistic, truth[3])
    )
    assert (ours >= theirs).all() and ours.min() >= 14
    assert result.explain().check()


@pytest.mark.parametrize(
    ("name", "degree", "least"),
    [("Longley", 1, 12), ("Filip", 10, 12), ("Wampler1", 5, 8), ("Wampler5", 5, 6)],
)
def test_regression_without_long_doubles(name, degree, least, shared_path, monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)
    rows, certified = read(shared_path(f"nist/{name}.dat"))
    fit = cw.stats.regress(pd.DataFrame(rows), 0, range(1, rows.shape[1]), degree)
    for one in fit, cw.LinearRegression(degree).fit(rows[:, 1:], rows[:, 0]).result():
        assert digits([one.coefficients, one.standard_errors], certified(r"B\d").T).min() >= least


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-17, reason="the last digits need long doubles")
@pytest.mark.parametrize(
    ("name", "degree", "least"),
    [
        ("Norris", 1, 14),
        ("Pontius", 2, 14),
        ("Longley", 1, 13),
        ("Filip", 10, 12),
        ("Wampler1", 5, 12),
        ("Wampler5", 5, 11),
    ],
)
def test_regression(name, degree, least, shared_path):
    rows, certified = read(shared_path(f"nist/{name}.dat"))
    (explained,), (left,) = certified(r"Regression +\d"), certified(r"Residual +\d")
    truth = np.r_[
        certified(r"B\d").T.ravel(), certified("Standard Dev")[0], certified("R-Sq")[0], explained[1], left[1]
    ]
    frame = pd.DataFrame(rows).rename(columns=str)
    fit = cw.stats.regress(frame, "0", frame.columns[1:], degree)
    ours = np.r_[
        fit.coefficients,
        fit.standard_errors,
        fit.residual_sd,
        fit.r_squared,
        fit.explained_sum_sq,
        fit.residual_sum_sq,
    ]
    ours = digits(ours, truth)
    y, X = rows[:, 0], np.vander(rows[:, 1], degree + 1, True) if degree > 1 else sm.add_constant(rows[:, 1:])
    for method in "pinv", "qr":
        peer = sm.OLS(y, X).fit(method)
        theirs = np.r_[peer.params, peer.bse, peer.scale**0.5, peer.rsquared, peer.ess, peer.ssr]
        assert (ours >= np.nan_to_num(digits(theirs, truth))).all()  # On Filip, some versions give NaN.
        assert fit.statistic == explained[3] or digits(fit.statistic, explained[3]) >= digits(
            peer.fvalue, explained[3]
        )
    peers = [linalg.lstsq(X, y, lapack_driver=driver)[0] for driver in ("gelsd", "gelsy")]
    if X.shape[1] == 2:
        line = stats.linregress(X[:, 1], y)
        peers.append([line.intercept, line.slope, line.intercept_stderr, line.stderr])
    for theirs in peers:
        assert (ours[: len(theirs)] >= digits(theirs, truth[: len(theirs)])).all()
    assert ours.min() >= least
    assert fit.explain().check()
