"""The forward sweep."""

import math

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.models.kalman.kernels import rows
from chalkwork.models.kalman.kernels.layout import (
    BASE,
    CANCELLED,
    COV,
    FACTS,
    LEAD,
    LINK,
    LOG_LIKELIHOOD,
    MEAN,
    ORIGIN,
    PEAK,
    PENDING,
    PRIOR,
    REACH,
    ROW,
    SENSOR,
    SHARE,
    STEPS,
    STRAIN,
    TERMS,
    WIDE,
)
from chalkwork.models.kalman.kernels.readings import gaps_differ, separate

# A reading that leaves less than this share of its variance is worth the slower, safer update.
_SHARP = 1e-3


@kernel
def _gather(belief: np.ndarray, pending: int, sensor: np.ndarray, n: int) -> float:
    """Rotate the pending directions until the sensor sees only the last. Returns what it sees of that."""
    last, gathered = pending - 1, 0.0
    for j in range(last, -1, -1):
        seen = size = 0.0
        for c in range(n):
            term = sensor[c] * belief[WIDE, j, c]
            seen, size = seen + term, size + abs(term)
        if abs(seen) <= CANCELLED * size:
            continue
        if j == last:
            gathered = seen
            continue
        length = math.hypot(gathered, seen)
        cos, sin, gathered = gathered / length, seen / length, length
        for part in range(WIDE, ORIGIN + 1):
            for c in range(n):
                a, b = belief[part, last, c], belief[part, j, c]
                belief[part, last, c], belief[part, j, c] = (
                    rows.net(cos * a, sin * b),
                    rows.net(cos * b, -sin * a),
                )
    return gathered


@kernel
def _update_safely(
    cov: np.ndarray, sensor: np.ndarray, noise: float, variance: float, vectors: np.ndarray, n: int
) -> None:
    """Joseph's form, (I − kz) P (I − kz)ᵀ + k r kᵀ, whose second factor mends the rounding of the first."""
    cross, gain, left, least = vectors[1], vectors[2], vectors[3], vectors[4]
    blurred = variance + 1e-3 * rows.bound(
        sensor, cov, n
    )  # A large gain magnifies the variance's own rounding.
    for i in range(n):
        least[i] = 0.0 if noise else CANCELLED * (cov[i, i] + gain[i] * gain[i] * blurred)
    rows.add_outer(cov, -1.0, cross, n, gain, n)
    rows.combine(left, sensor, cov, n)
    rows.add(left, -noise, gain, n)
    rows.add_outer(cov, -1.0, gain, n, left, n)
    for i in range(n):
        for j in range(i):
            # The rounding that is left lies in the rows and columns that the reading did not pin down.
            cov[i, j] = cov[j, i] = (
                cov[i, j] if abs(gain[i] * sensor[i]) > abs(gain[j] * sensor[j]) else cov[j, i]
            )
    rows.settle(cov, least, n)


@kernel
def forward(
    F: np.ndarray,
    H: np.ndarray,
    Q: np.ndarray,
    R: np.ndarray,
    B: np.ndarray,
    diffuse: bool,
    correlated: bool,
    single: bool | None,
    y: np.ndarray,
    inputs: np.ndarray,
    bounds: np.ndarray,
    beliefs: np.ndarray,
    tallies: np.ndarray,
    matrices: np.ndarray,
    vectors: np.ndarray,
    means: np.ndarray,
    covs: np.ndarray,
    tape: np.ndarray,
) -> int:
    """Carry each belief through the rows between its ``bounds``. An output with no rows is left out.

    The ``tape`` gets each reading's gain, its innovation, and one over the innovation's variance. Returns
    -1, or the flat index in ``y`` of an exact reading that contradicts an exact prediction.
    """
    m, n = H.shape[1:] if single is None else (1, 1)
    sensors, mixing, turned, moved = matrices[0], matrices[1], matrices[3], matrices[4]
    noise, cross, gain, spare, least = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    first, varying = bounds[0], len(H) > 1 or len(R) > 1
    rows.transpose(turned, F[0], n)
    for s in range(len(beliefs)):
        belief, tally = beliefs[s], tallies[s]
        mean, cov, wide, reach = belief[MEAN, 0], belief[COV], belief[WIDE], belief[REACH, 0]
        pending, steps = int(tally[PENDING]), tally[STEPS]
        squares, logs, product, terms = 0.0, 0.0, 1.0, 0
        for t in range(bounds[s], bounds[s + 1]):
            if steps:
                transition, control, added = F[rows.at(F, t)], B[rows.at(B, t)], Q[rows.at(Q, t)]
                if len(F) > 1:
                    rows.transpose(turned, transition, n)
                rows.combine(spare, mean, turned, n)
                rows.assign(mean, 1.0, spare, n)
                for k in range(inputs.shape[1]):
                    for i in range(n):
                        mean[i] += control[i, k] * inputs[t, k]
                for j in range(pending):
                    rows.carry(spare, wide[j], turned, n)
                    rows.assign(wide[j], 1.0, spare, n)
                for i in range(n):
                    least[i] = 0.0 if added[i, i] else 1e-3 * CANCELLED * rows.bound(transition[i], cov, n)
                rows.product(moved, transition, cov, n, False)
                rows.product(cov, moved, turned, n, True)
                for i in range(n):
                    for j in range(i + 1):
                        cov[i, j] = cov[j, i] = cov[i, j] + added[i, j]
                rows.settle(cov, least, n)
            steps += 1

            if t == first or varying or (correlated and gaps_differ(y, t, t - 1)):
                separate(H[rows.at(H, t)], R[rows.at(R, t)], y[t], correlated, matrices, noise)
            for i in range(m):
                reading, sensor = y[t, i], sensors[i]
                if math.isnan(reading):
                    continue
                size = abs(reading)
                for j in range(i if correlated else 0):
                    if mixing[i, j]:
                        reading += mixing[i, j] * y[t, j]
                        size += abs(mixing[i, j] * y[t, j])
                innovation = reading - rows.dot(sensor, mean, n)
                rows.combine(cross, sensor, cov, n)
                variance = rows.dot(sensor, cross, n)
                variance = noise[i] if variance < 0 else variance + noise[i]
                blur = 0.0
                if noise[i] == 0:
                    for c in range(n):
                        reach[c] = max(reach[c], abs(mean[c]) + math.sqrt(abs(cov[c, c])))
                        size += abs(sensor[c]) * reach[c]
                    blur = CANCELLED * rows.bound(sensor, cov, n)
                    if variance <= blur < math.inf:
                        blur += CANCELLED * R[rows.at(R, t), i, i]
                        variance = 0.0
                        rows.clear(cross, n)

                seen = _gather(belief, pending, sensor, n) if pending else 0.0
                whole = math.inf if seen and diffuse else variance + seen * seen
                precision = 1 / whole if whole else 0.0
                rows.assign(gain, precision, cross, n)
                if seen and whole:
                    pending -= 1
                    met, link, facts = wide[pending], belief[LINK, pending], belief[FACTS, pending]
                    rows.add(gain, 1 / seen if diffuse else seen * precision, met, n)
                    facts[ROW], facts[SENSOR], facts[PRIOR] = t, i, 1.0
                    # δ is the innovation less the reading's error. If δ is the smaller of the two, that
                    # difference is all rounding, and δ stands for itself.
                    large = diffuse or seen * seen > variance
                    rows.assign(link, -1 / seen if large else 1.0, cross if large else met, n)
                    if large:
                        facts[BASE], facts[SHARE] = innovation / seen, -noise[i] / seen
                        facts[PRIOR], facts[LEAD] = variance / seen / seen, 1 / seen
                if (seen or terms < 2 * n) and variance:
                    tally[STRAIN] = max(tally[STRAIN], 1.0, rows.bound(sensor, cov, n) / variance)
                    for c in range(n):
                        belief[PEAK, 0, c] = max(belief[PEAK, 0, c], cov[c, c])
                if noise[i] > _SHARP * variance and not seen:
                    rows.add_outer(cov, -precision, cross, n, cross, n)
                elif whole:
                    _update_safely(cov, sensor, noise[i], variance, vectors, n)
                    if seen and not diffuse:
                        for c in range(n):
                            spare[c] = rows.net(wide[pending, c] * variance, -cross[c] * seen) * precision
                        rows.add_outer(cov, 1.0, spare, n, spare, n)
                elif abs(innovation) > CANCELLED * steps * size + 6 * math.sqrt(blur):
                    return t * m + i
                rows.add(mean, innovation, gain, n)

                if precision:
                    squares += innovation * innovation * precision
                    product, terms = product * whole, terms + 1
                    if not 1e-50 < product < 1e50:
                        logs, product = logs + math.log(product), 1.0
                if len(tape):
                    rows.copy(tape[t - first, i], gain, n)
                    tape[t - first, i, n], tape[t - first, i, n + 1] = innovation, precision
            if len(means):
                rows.copy(means[t], mean, n)
            if len(covs):
                rows.mirror(covs[t], cov, n)
        tally[LOG_LIKELIHOOD] -= 0.5 * (squares + logs + math.log(product) + terms * math.log(2 * math.pi))
        tally[TERMS], tally[PENDING], tally[STEPS] = tally[TERMS] + terms, pending, steps
    return -1


@kernel
def follow(
    F: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    beliefs: np.ndarray,
    matrices: np.ndarray,
    paths: np.ndarray,
) -> None:
    """Move each direction of the start through a sequence's first rows, into ``paths`` from its place on."""
    n, turned = F.shape[1], matrices[3]
    for s in range(len(beliefs)):
        for place in range(places[s], places[s + 1]):
            rows.transpose(turned, F[rows.at(F, bounds[s] + place - places[s])], n)
            for j in range(paths.shape[1]):
                if place == places[s]:
                    rows.assign(paths[place, j], 1.0, beliefs[s, ORIGIN, j], n)
                else:
                    rows.carry(paths[place, j], paths[place - 1, j], turned, n)
