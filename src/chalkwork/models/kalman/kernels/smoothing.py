"""The backward sweep.

``pull`` and ``info`` (r and N in Durbin and Koopman) are the gradient of the later readings' log-likelihood
in the state's mean, and its curvature. They give Rauch, Tung and Striebel's estimates without inverting a
covariance, and the score besides.
"""

import math

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.models.kalman.kernels import rows
from chalkwork.models.kalman.kernels.layout import (
    BASE,
    CANCELLED,
    CONTROL,
    FACTS,
    LEAD,
    LINK,
    MOVE_NOISE,
    OBSERVATION,
    PENDING,
    PRIOR,
    READING_NOISE,
    ROW,
    SENSOR,
    SHARE,
    START,
    START_NOISE,
    TRANSITION,
)
from chalkwork.models.kalman.kernels.readings import gaps_differ, separate


@kernel
def _pass_back(
    covs: np.ndarray, low: int, high: int, gain: np.ndarray, sensor: np.ndarray, out: np.ndarray, n: int
) -> None:
    """Take covariances with the pull back past a reading. ``out`` gets those with that reading's own."""
    for j in range(low, high):
        out[j] = -rows.dot(gain, covs[j], n)
        rows.add(covs[j], out[j], sensor, n)


@kernel
def _add_noise_score(sums: np.ndarray, slot: int, pull: np.ndarray, info: np.ndarray, n: int) -> None:
    rows.add_outer(sums[slot], 1.0, pull, n, pull, n)
    for i in range(n):
        rows.add(sums[slot + 1, i], 1.0, info[i], n)


@kernel
def backward(
    F: np.ndarray,
    H: np.ndarray,
    R: np.ndarray,
    correlated: bool,
    single: bool | None,
    y: np.ndarray,
    inputs: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    beliefs: np.ndarray,
    tallies: np.ndarray,
    paths: np.ndarray,
    tape: np.ndarray,
    matrices: np.ndarray,
    vectors: np.ndarray,
    means: np.ndarray,
    covs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Turn the filter's ``means`` and ``covs`` into the smoother's, and add up the score in ``sums``.

    Either may have no rows. The score in F and H needs both.
    """
    m, n = H.shape[1:] if single is None else (1, 1)
    sensors, mixing, turned, moved, plain = matrices[0], matrices[1], matrices[3], matrices[4], matrices[5]
    info, cov, smoothed, start_cov = matrices[6], matrices[7], matrices[8], matrices[9]
    # The pull's covariance with the state, with each δ, and with the pulls of the row's later readings.
    with_state, with_start, with_later = matrices[10], matrices[11], matrices[12]
    noise, pull, gain, spare, least = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    next_pull, own, start_mean, shared, pulls = vectors[6], vectors[7], vectors[8], vectors[9], vectors[10]
    mean, mixed, spare_matrix = vectors[5], vectors[11], matrices[13]
    smoothing, scoring, varying = len(covs) > 0, len(sums) > 0, len(H) > 1 or len(R) > 1
    for s in range(len(beliefs) - 1, -1, -1):
        links, facts, last = beliefs[s, LINK], beliefs[s, FACTS], bounds[s + 1] - 1
        low = high = int(tallies[s, PENDING])  # The δs between these are met after the present reading.
        rows.clear(pull, n)
        for i in range(n):
            rows.clear(info[i], n)
        for t in range(last, bounds[s] - 1, -1):
            place = places[s] + t - bounds[s]
            if smoothing:
                for i in range(n):
                    rows.fetch(cov[i], covs[t, i], n)
            if t < last:
                if len(F) > 1 or t == last - 1:
                    rows.transpose(turned, F[rows.at(F, t + 1)], n)
                    rows.transpose(plain, turned, n)
                rows.product(moved, info, plain, n, False)
                rows.assign(next_pull, 1.0, pull, n)
                if scoring:
                    _add_noise_score(sums, MOVE_NOISE, pull, info, n)
                    rows.add_outer(sums[CONTROL], 1.0, inputs[t + 1], inputs.shape[1], pull, n)
                if scoring and smoothing:
                    rows.product(spare_matrix, moved, cov, n, False)
                    for i in range(n):
                        rows.add(sums[TRANSITION, i], -1.0, spare_matrix[i], n)
                for j in range(low, high):
                    if scoring:
                        rows.add_outer(sums[TRANSITION], -1.0, with_start[j], n, paths[place, j], n)
                    rows.combine(spare, with_start[j], plain, n)
                    rows.assign(with_start[j], 1.0, spare, n)
                rows.product(info, turned, moved, n, True)
                rows.mirror(info, info, n)
                rows.combine(pull, next_pull, plain, n)

            if smoothing:
                rows.combine(mean, pull, cov, n)
                rows.product(with_state, info, cov, n, False)
                for j in range(low, high):
                    rows.add(mean, start_mean[j], paths[place, j], n)
                    rows.add_outer(with_state, 1.0, with_start[j], n, paths[place, j], n)
                rows.product(smoothed, cov, with_state, n, True)
                for j in range(low, high):
                    rows.combine(spare, with_start[j], cov, n)
                    for k in range(low, high):
                        rows.add(spare, -start_cov[j, k], paths[place, k], n)
                    rows.add_outer(smoothed, 1.0, paths[place, j], n, spare, n)
                out = covs[t]
                for i in range(n):
                    means[t, i] += mean[i]
                    least[i] = 1e-3 * CANCELLED * cov[i, i]
                    for j in range(i + 1):
                        out[i, j] = out[j, i] = cov[i, j] - smoothed[i, j]
                rows.settle(out, least, n)
                if scoring:
                    rows.copy(mean, means[t], n)
                    if t < last:
                        rows.add_outer(sums[TRANSITION], 1.0, next_pull, n, mean, n)

            if t == bounds[-1] - 1 or varying or (correlated and gaps_differ(y, t, t + 1)):
                separate(H[rows.at(H, t)], R[rows.at(R, t)], y[t], correlated, matrices, noise)
            for i in range(m - 1, -1, -1):
                if math.isnan(y[t, i]):
                    rows.clear(with_later[i], n)
                    continue
                sensor, taped = sensors[i], tape[t - bounds[0], i]
                rows.fetch(gain, taped, n)
                rows.combine(spare, gain, info, n)
                own_pull = taped[n] * taped[n + 1] - rows.dot(gain, pull, n)
                own_info = taped[n + 1] + rows.dot(gain, spare, n)
                rows.assign(own, own_info, sensor, n)
                rows.add(own, -1.0, spare, n)
                rows.add(pull, own_pull, sensor, n)
                rows.add_outers(info, sensor, own, spare, n)

                _pass_back(with_start, low, high, gain, sensor, shared, n)
                if high < paths.shape[1] and facts[high, ROW] == t and facts[high, SENSOR] == i:
                    link, share, new = links[high], facts[high, SHARE], with_start[high]
                    rows.combine(new, link, info, n)
                    rows.add(new, share, own, n)
                    start_mean[high] = facts[high, BASE] + rows.dot(link, pull, n) + share * own_pull
                    explained = rows.dot(link, new, n) + share * (rows.dot(link, own, n) + share * own_info)
                    start_cov[high, high] = rows.net(facts[high, PRIOR], -explained)
                    rows.add(new, facts[high, LEAD], sensor, n)
                    for j in range(low, high):
                        start_cov[high, j] = start_cov[j, high] = (
                            -rows.dot(link, with_start[j], n) - share * shared[j]
                        )
                    high += 1

                if scoring:
                    _pass_back(with_later, i + 1, m, gain, sensor, shared, n)
                    rows.assign(with_later[i], 1.0, own, n)
                    rows.add(pulls, own_pull, mixing[i], m)
                    rows.assign(mixed, own_info, mixing[i], m)
                    for j in range(i + 1, m):  # Twice each, since the caller takes the symmetric part.
                        rows.add(mixed, 2 * shared[j], mixing[j], m)
                    skipped = 0 if correlated else i
                    weights, count = mixing[i, skipped:], i + 1 - skipped
                    rows.add_outer(sums[READING_NOISE + 1, skipped:], 1.0, weights, count, mixed, m)
                    if smoothing:
                        rows.combine(spare, gain, with_state, n)
                        rows.add(spare, -1.0, gain, n)
                        rows.add_outer(with_state, -1.0, sensor, n, spare, n)
                        rows.add(spare, own_pull, mean, n)
                        rows.add_outer(sums[OBSERVATION, skipped:], 1.0, weights, count, spare, n)
            if scoring:
                rows.add_outer(sums[READING_NOISE], 1.0, pulls, m, pulls, m)
                rows.clear(pulls, m)
        if scoring:
            _add_noise_score(sums, START_NOISE, pull, info, n)
            rows.add(sums[START, 0], 1.0, pull, n)
