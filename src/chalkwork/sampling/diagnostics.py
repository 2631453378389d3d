"""How far draws can be trusted.

R-hat and the effective sample sizes follow Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), and the
tail shape Zhang and Stephens (2009). Series are laid out (time, chain), so that a lag is one dot product.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from chalkwork.engine.parallel import parallel_map

_DIRECT_LAGS = 128  # about what one Fourier transform costs
_WORTH_THREADS = 10_000


class Spread(NamedTuple):
    """Of the normal scores of half-chains."""

    within: float
    between: float  # the variance of their means
    r_hat: float


class Diagnosis(NamedTuple):
    """Of one variable."""

    mean: float
    sd: float
    low: float  # the 5% point
    median: float
    high: float
    bulk: Spread
    folded: Spread
    ess: float
    ess_tail: float
    standard_error: float
    lags: list[float]  # the scores' autocorrelations from lag 1, as they were summed

    @property
    def r_hat(self) -> float:
        # Two values, equally often, are all as far from their median: then folding says nothing.
        return self.folded.r_hat if self.folded.r_hat > self.bulk.r_hat else self.bulk.r_hat


def diagnoses(draws: np.ndarray) -> list[Diagnosis]:
    """For ``draws`` laid out (variable, time, chain)."""
    kept = draws.shape[1] // 2 * 2 * draws.shape[2]
    # Ties share their mean rank, so ranks come in halves. The upper scores mirror the lower.
    lower = ndtri((np.arange(2, kept + 2) / 2 - 3 / 8) / (kept + 1 / 4))
    scores = np.concatenate([lower, -lower[-2::-1]])
    if kept < _WORTH_THREADS:
        return [_diagnosis(series, scores) for series in draws]
    return parallel_map(lambda series: _diagnosis(series, scores), list(draws))


def _diagnosis(series: np.ndarray, scores: np.ndarray) -> Diagnosis:
    half = len(series) // 2
    halves = np.concatenate([series[:half], series[-half:]], axis=1)
    order = halves.ravel().argsort()
    ranked = halves.ravel()[order]
    low, high = _quantiles(np.sort(series, axis=None) if len(series) % 2 else ranked)
    if ranked[0] == ranked[-1]:
        stuck = Spread(0.0, 0.0, math.inf)
        return Diagnosis(ranked[0], 0.0, low, low, high, stuck, stuck, 1.0, 1.0, math.nan, [])
    median = (ranked[len(ranked) // 2 - 1] + ranked[len(ranked) // 2]) / 2
    distances = np.abs(ranked - median)
    outward = distances.argsort(kind="stable")  # Two sorted runs, which are merged in linear time.
    bulk = _scored(ranked, order, scores).reshape(halves.shape)
    folded = _scored(distances[outward], order[outward], scores).reshape(halves.shape)
    ess, lags = effective_size(bulk)
    tail = min(effective_size((halves <= edge).astype(float))[0] for edge in (low, high))
    unit = distances[outward[-1]]  # Squares then neither overflow nor vanish.
    scaled = (series - median) / unit
    mean, sd = median + unit * scaled.mean(), unit * scaled.std(ddof=1)
    error = sd / math.sqrt(effective_size((halves - median) / unit)[0])
    return Diagnosis(mean, sd, low, median, high, _spread(bulk), _spread(folded), ess, tail, error, lags)


def _quantiles(ranked: np.ndarray) -> list[float]:
    places = [divmod(share * (len(ranked) - 1), 1) for share in (0.05, 0.95)]
    return [ranked[int(at)] + part * (ranked[int(at) + 1] - ranked[int(at)]) for at, part in places]


def _scored(ranked: np.ndarray, places: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The normal score of each of the sorted values, put back in its place."""
    edges = np.flatnonzero(np.concatenate([[True], ranked[1:] != ranked[:-1], [True]]))
    scored = np.empty(len(ranked))
    scored[places] = scores[edges[:-1] + edges[1:] - 1].repeat(np.diff(edges))
    return scored


def _spread(halves: np.ndarray) -> Spread:
    n, means = len(halves), halves.mean(axis=0)
    centred = (halves - means).ravel()
    within, between = dot(centred, centred) / (len(centred) - len(means)), float(means.var(ddof=1))
    if within < 1e-20:
        return Spread(0.0, between, math.inf if between > 1e-20 else math.nan)
    return Spread(within, between, math.sqrt((n - 1) / n + between / within))


def dot(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.einsum("i,i", a, b))  # BLAS would start threads of its own inside ours.


def effective_size(series: np.ndarray) -> tuple[float, list[float]]:
    """With the autocorrelations that count: by Geyer's rule, pairs for as long as their sums are positive."""
    (n, chains), size, means = series.shape, series.size, series.mean(axis=0)
    centred = series - means
    flat = centred.ravel()
    square = dot(flat, flat) / size
    variance = square + float(means.var(ddof=1))
    if variance == 0:
        return size, []
    covariances = [square]

    def correlation(lag: int) -> float:
        if lag == len(covariances) < _DIRECT_LAGS:
            covariances.append(dot(flat[: -lag * chains], flat[lag * chains :]) / size)
        elif lag == len(covariances):
            length = 1 << (2 * n - 1).bit_length()
            power = (np.abs(np.fft.rfft(centred.T, length)) ** 2).sum(axis=0)
            covariances.extend((np.fft.irfft(power)[lag:n] / size).tolist())
        return 1 - (square * n / (n - 1) - covariances[lag]) / variance

    lags = [1.0, correlation(1)]
    while len(lags) < n - 2 and lags[-2] + lags[-1] > 0:
        lags += [correlation(len(lags)), correlation(len(lags) + 1)]
    sums = np.add(lags[:-2:2], lags[1:-2:2])
    least = np.minimum.accumulate(sums)
    last = lags[-2] if lags[-2] > 0 or lags[-2] + lags[-1] >= 0 else 0.0
    # A pair that exceeds the one before it is cut down to that.
    pairs = np.where(np.repeat(least < sums, 2), np.repeat(least / 2, 2), lags[:-2])
    delay = max(2 * float(least.sum()) - 1 + last, 1 / math.log10(size))
    return size / delay, [*pairs[1:].tolist(), *[last / 2] * bool(last)]


def tail_shape(sizes: np.ndarray) -> float:
    """Pareto's k for the greatest of these values: their variance is finite if it is under 1/2."""
    count = math.ceil(min(len(sizes) / 5, 3 * math.sqrt(len(sizes))))
    greatest = np.sort(np.partition(sizes, -count - 1)[-count - 1 :])
    excess = greatest[1:] - greatest[0]
    excess = excess[excess > 1e-9 * greatest[0]]
    if (n := len(excess)) < 5 or excess[n // 2] == excess[-1]:
        return -math.inf  # They stop at a ceiling.
    excess = np.maximum(excess / excess[-1], 1e-300)
    points = 30 + int(math.sqrt(n))
    rates = 1 + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * excess[int(n / 4 + 0.5) - 1])
    rates = rates[rates != 0]
    shapes = np.log1p(-np.outer(rates, excess)).mean(axis=1)
    rate = softmax(n * (np.log(-rates / shapes) - shapes - 1)) @ rates
    return float(n * np.log1p(-rate * excess).mean() + 5) / (n + 10)  # A weak prior at 1/2.
