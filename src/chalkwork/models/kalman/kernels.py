"""The filter and the smoother, a reading at a time: no inverse is needed, and a gap costs nothing.

The state is ``mean + Σ δⱼ wide[j] + e``. The error ``e`` has covariance ``cov``. Each δ is a part of the
start that no reading has met yet: it has variance 1, or no bound when the start is diffuse. Keeping those
parts out of ``cov`` is what makes a diffuse start exact, and a huge one harmless.

Going back, ``pull`` and ``info`` (r and N in Durbin and Koopman) are the gradient of the later readings'
log-likelihood in the state's mean, and its curvature. They give Rauch, Tung and Striebel's estimates
without inverting a covariance, and the score besides.

Rows of scratch space are padded with zeros to whole lanes, but a single state is faster without them. The
two sweeps share a file because a kernel may call helpers in its own file only.
"""

import math

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, entry, larger, load, spread, store, total, where

# What is left of a sum, as a share of its terms, below which it is rounding and is taken as 0.
CANCELLED = 1e-11
# A reading that leaves less than this share of its variance is worth the slower, safer update.
_SHARP = 1e-3
_POSITIONS = np.arange(float(WIDTH))

# The matrices of a sequence's belief. ORIGIN[j] is WIDE[j] as it was at the start. Once a reading has met
# δⱼ, it is FACTS[j, BASE] plus a share of that reading's error: LINK[j] on e and SHARE on the noise. REACH
# is the greatest size that each mean has had, by which its rounding is judged, and PEAK the greatest early
# variance of each state.
MEAN, COV, WIDE, ORIGIN, LINK, REACH, PEAK, FACTS = range(8)
ROW, SENSOR, BASE, SHARE, PRIOR, LEAD = range(6)
# A sequence's tally. STRAIN is the most that an early reading's variance was the remainder of larger terms.
LOG_LIKELIHOOD, TERMS, PENDING, STEPS, STRAIN = range(5)
# The sums that make up the score. Each covariance has a sum of squared pulls, and then their expectation.
MOVE_NOISE, READING_NOISE, START_NOISE, TRANSITION, OBSERVATION, CONTROL, START = 0, 2, 4, 6, 7, 8, 9
N_SUMS, N_MATRICES, N_VECTORS = 10, 14, 12


@kernel
def _dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    if n == 1:
        return a[0] * b[0]
    sums = spread(0.0)
    for c in range(0, n, WIDTH):
        sums += load(a, c) * load(b, c)
    return total(sums)


@kernel
def _set(out: np.ndarray, scale: float, a: np.ndarray, n: int) -> None:
    if n == 1:
        out[0] = scale * a[0]
        return
    for c in range(0, n, WIDTH):
        store(out, c, load(a, c) * scale)


@kernel
def _clear(out: np.ndarray, n: int) -> None:
    for c in range(0, n, WIDTH):
        store(out, c, spread(0.0))


@kernel
def _add(out: np.ndarray, scale: float, a: np.ndarray, n: int) -> None:
    if n == 1:
        out[0] += scale * a[0]
        return
    for c in range(0, n, WIDTH):
        store(out, c, load(out, c) + load(a, c) * scale)


@kernel
def _add_outer(out: np.ndarray, scale: float, a: np.ndarray, rows: int, b: np.ndarray, n: int) -> None:
    if n == 1 == rows:
        out[0, 0] += a[0] * (scale * b[0])
        return
    for c in range(0, n, WIDTH):
        scaled = load(b, c) * scale
        for i in range(rows):
            store(out, i, c, load(out, i, c) + entry(a, i) * scaled)


@kernel
def _combine(out: np.ndarray, weights: np.ndarray, rows: np.ndarray, n: int) -> None:
    """``out = weights @ rows``."""
    if n == 1:
        out[0] = weights[0] * rows[0, 0]
        return
    for c in range(0, n, WIDTH):
        sums = spread(0.0)
        for k in range(n):
            sums += entry(weights, k) * load(rows, k, c)
        store(out, c, sums)


@kernel
def _product(out: np.ndarray, a: np.ndarray, b: np.ndarray, n: int) -> None:
    """``out = a @ b``, four rows at a time."""
    if n == 1:
        out[0, 0] = a[0, 0] * b[0, 0]
        return
    for i in range(0, n, 4):
        i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
        for c in range(0, n, WIDTH):
            s0 = s1 = s2 = s3 = spread(0.0)
            for k in range(n):
                shared = load(b, k, c)
                s0, s1 = s0 + entry(a, i, k) * shared, s1 + entry(a, i1, k) * shared
                s2, s3 = s2 + entry(a, i2, k) * shared, s3 + entry(a, i3, k) * shared
            store(out, i, c, s0)
            store(out, i1, c, s1)
            store(out, i2, c, s2)
            store(out, i3, c, s3)


@kernel
def _copy(out: np.ndarray, a: np.ndarray, n: int) -> None:
    for c in range(n):
        out[c] = a[c]


@kernel
def _fetch(out: np.ndarray, a: np.ndarray, n: int) -> None:
    """`_copy` into scratch space. Loading lanes that were just stored one by one stalls the processor."""
    if not 1 < n <= WIDTH // 2:
        _copy(out, a, n)
        return
    lanes = spread(0.0)
    for c in range(n):
        lanes = where(load(_POSITIONS, 0) == c, entry(a, c), lanes)
    store(out, 0, lanes)


@kernel
def _mirror(out: np.ndarray, a: np.ndarray, n: int) -> None:
    """``out`` is the symmetric matrix with the lower triangle of ``a``."""
    for i in range(n):
        for j in range(i + 1):
            out[i, j] = out[j, i] = a[i, j]


@kernel
def _transpose(out: np.ndarray, a: np.ndarray, n: int) -> None:
    for i in range(n):
        for j in range(n):
            out[i, j] = a[j, i]


@kernel
def _net(a: float, b: float) -> float:
    return a + b if abs(a + b) > CANCELLED * abs(a) else 0.0


@kernel
def _carry(out: np.ndarray, weights: np.ndarray, rows: np.ndarray, n: int) -> None:
    """As `_combine`, with an exact 0 wherever the terms cancel."""
    for c in range(0, n, WIDTH):
        sums = sizes = spread(0.0)
        for k in range(n):
            term = entry(weights, k) * load(rows, k, c)
            sums, sizes = sums + term, sizes + larger(term, 0.0 - term)
        store(out, c, where(larger(sums, 0.0 - sums) < sizes * CANCELLED, 0.0, sums))


@kernel
def _bound(weights: np.ndarray, cov: np.ndarray, n: int) -> float:
    """The variance of ``weights @ state`` if nothing cancelled."""
    bound = 0.0
    for k in range(n):
        bound += weights[k] * weights[k] * cov[k, k]
    return bound


@kernel
def _settle(cov: np.ndarray, least: np.ndarray, n: int) -> None:
    """A state whose variance is down to rounding is known exactly."""
    for i in range(n):
        if cov[i, i] <= least[i]:
            for j in range(n):
                cov[i, j] = cov[j, i] = 0.0


@kernel
def _at(matrices: np.ndarray, row: int) -> int:
    return min(row, len(matrices) - 1)


@kernel
def _gaps_differ(y: np.ndarray, t: int, other: int) -> bool:
    differ = False
    for i in range(y.shape[1]):
        differ |= math.isnan(y[t, i]) != math.isnan(y[other, i])
    return differ


@kernel
def _separate(
    H: np.ndarray, R: np.ndarray, y: np.ndarray, correlated: bool, matrices: np.ndarray, noise: np.ndarray
) -> None:
    """Take from each reading the noise that it shares with those present before it (R = L D Lᵀ).

    The new readings are ``mixing @ y``. They have the rows ``sensors``, and independent ``noise``.
    """
    m, n = H.shape
    sensors, mixing, shared = matrices[0], matrices[1], matrices[2]
    for i in range(m):
        _copy(sensors[i], H[i], n)
        _clear(mixing[i], m)
        mixing[i, i], noise[i] = 1.0, R[i, i]
        if not correlated:
            continue
        if math.isnan(y[i]):
            noise[i] = 0.0
            continue
        _copy(shared[i], R[i], m)
        for j in range(i):
            if not (noise[j] and shared[i, j]):
                continue
            share = shared[i, j] / noise[j]
            for part in range(3):  # Gauss's elimination, on the sensors, the mixing and the noise alike.
                for c in range(0, m if part else n, WIDTH):
                    before = load(matrices, part, i, c)
                    left = before - load(matrices, part, j, c) * share
                    lost = larger(left, 0.0 - left) < larger(before, 0.0 - before) * CANCELLED
                    store(matrices, part, i, c, where(lost, 0.0, left))
        noise[i] = shared[i, i] if shared[i, i] > CANCELLED * R[i, i] else 0.0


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
                belief[part, last, c], belief[part, j, c] = _net(cos * a, sin * b), _net(cos * b, -sin * a)
    return gathered


@kernel
def _update_safely(
    cov: np.ndarray, sensor: np.ndarray, noise: float, variance: float, vectors: np.ndarray, n: int
) -> None:
    """Joseph's form, (I − kz) P (I − kz)ᵀ + k r kᵀ, whose second factor mends the rounding of the first."""
    cross, gain, left, least = vectors[1], vectors[2], vectors[3], vectors[4]
    blurred = variance + 1e-3 * _bound(sensor, cov, n)  # A large gain magnifies the variance's own rounding.
    for i in range(n):
        least[i] = 0.0 if noise else CANCELLED * (cov[i, i] + gain[i] * gain[i] * blurred)
    _add_outer(cov, -1.0, cross, n, gain, n)
    _combine(left, sensor, cov, n)
    _add(left, -noise, gain, n)
    _add_outer(cov, -1.0, gain, n, left, n)
    for i in range(n):
        for j in range(i):
            # The rounding that is left lies in the rows and columns that the reading did not pin down.
            cov[i, j] = cov[j, i] = (
                cov[i, j] if abs(gain[i] * sensor[i]) > abs(gain[j] * sensor[j]) else cov[j, i]
            )
    _settle(cov, least, n)


@kernel
def forward(
    F: np.ndarray,
    H: np.ndarray,
    Q: np.ndarray,
    R: np.ndarray,
    B: np.ndarray,
    diffuse: bool,
    correlated: bool,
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
    m, n = H.shape[1:]
    sensors, mixing, turned, moved = matrices[0], matrices[1], matrices[3], matrices[4]
    noise, cross, gain, spare, least = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    first, varying = bounds[0], len(H) > 1 or len(R) > 1
    _transpose(turned, F[0], n)
    for s in range(len(beliefs)):
        belief, tally = beliefs[s], tallies[s]
        mean, cov, wide, reach = belief[MEAN, 0], belief[COV], belief[WIDE], belief[REACH, 0]
        pending, steps = int(tally[PENDING]), tally[STEPS]
        squares, logs, product, terms = 0.0, 0.0, 1.0, 0
        for t in range(bounds[s], bounds[s + 1]):
            if steps:
                transition, control, added = F[_at(F, t)], B[_at(B, t)], Q[_at(Q, t)]
                if len(F) > 1:
                    _transpose(turned, transition, n)
                _combine(spare, mean, turned, n)
                _set(mean, 1.0, spare, n)
                for k in range(inputs.shape[1]):
                    for i in range(n):
                        mean[i] += control[i, k] * inputs[t, k]
                for j in range(pending):
                    _carry(spare, wide[j], turned, n)
                    _set(wide[j], 1.0, spare, n)
                for i in range(n):
                    least[i] = 0.0 if added[i, i] else 1e-3 * CANCELLED * _bound(transition[i], cov, n)
                _product(moved, transition, cov, n)
                _product(cov, moved, turned, n)
                for i in range(n):
                    for j in range(i + 1):
                        cov[i, j] = cov[j, i] = cov[i, j] + added[i, j]
                _settle(cov, least, n)
            steps += 1

            if t == first or varying or (correlated and _gaps_differ(y, t, t - 1)):
                _separate(H[_at(H, t)], R[_at(R, t)], y[t], correlated, matrices, noise)
            for i in range(m):
                reading, sensor = y[t, i], sensors[i]
                if math.isnan(reading):
                    continue
                size = abs(reading)
                for j in range(i if correlated else 0):
                    if mixing[i, j]:
                        reading += mixing[i, j] * y[t, j]
                        size += abs(mixing[i, j] * y[t, j])
                innovation = reading - _dot(sensor, mean, n)
                _combine(cross, sensor, cov, n)
                variance = _dot(sensor, cross, n)
                variance = noise[i] if variance < 0 else variance + noise[i]
                blur = 0.0
                if noise[i] == 0:
                    for c in range(n):
                        reach[c] = max(reach[c], abs(mean[c]) + math.sqrt(abs(cov[c, c])))
                        size += abs(sensor[c]) * reach[c]
                    blur = CANCELLED * _bound(sensor, cov, n)
                    if variance <= blur < math.inf:
                        blur += CANCELLED * R[_at(R, t), i, i]
                        variance = 0.0
                        _clear(cross, n)

                seen = _gather(belief, pending, sensor, n) if pending else 0.0
                whole = math.inf if seen and diffuse else variance + seen * seen
                precision = 1 / whole if whole else 0.0
                _set(gain, precision, cross, n)
                if seen and whole:
                    pending -= 1
                    met, link, facts = wide[pending], belief[LINK, pending], belief[FACTS, pending]
                    _add(gain, 1 / seen if diffuse else seen * precision, met, n)
                    facts[ROW], facts[SENSOR], facts[PRIOR] = t, i, 1.0
                    # δ is the innovation less the reading's error. If δ is the smaller of the two, that
                    # difference is all rounding, and δ stands for itself.
                    large = diffuse or seen * seen > variance
                    _set(link, -1 / seen if large else 1.0, cross if large else met, n)
                    if large:
                        facts[BASE], facts[SHARE] = innovation / seen, -noise[i] / seen
                        facts[PRIOR], facts[LEAD] = variance / seen / seen, 1 / seen
                if (seen or terms < 2 * n) and variance:
                    tally[STRAIN] = max(tally[STRAIN], 1.0, _bound(sensor, cov, n) / variance)
                    for c in range(n):
                        belief[PEAK, 0, c] = max(belief[PEAK, 0, c], cov[c, c])
                if noise[i] > _SHARP * variance and not seen:
                    _add_outer(cov, -precision, cross, n, cross, n)
                elif whole:
                    _update_safely(cov, sensor, noise[i], variance, vectors, n)
                    if seen and not diffuse:
                        for c in range(n):
                            spare[c] = _net(wide[pending, c] * variance, -cross[c] * seen) * precision
                        _add_outer(cov, 1.0, spare, n, spare, n)
                elif abs(innovation) > CANCELLED * steps * size + 6 * math.sqrt(blur):
                    return t * m + i
                _add(mean, innovation, gain, n)

                if precision:
                    squares += innovation * innovation * precision
                    product, terms = product * whole, terms + 1
                    if not 1e-50 < product < 1e50:
                        logs, product = logs + math.log(product), 1.0
                if len(tape):
                    _copy(tape[t - first, i], gain, n)
                    tape[t - first, i, n], tape[t - first, i, n + 1] = innovation, precision
            if len(means):
                _copy(means[t], mean, n)
            if len(covs):
                _mirror(covs[t], cov, n)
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
            _transpose(turned, F[_at(F, bounds[s] + place - places[s])], n)
            for j in range(paths.shape[1]):
                if place == places[s]:
                    _set(paths[place, j], 1.0, beliefs[s, ORIGIN, j], n)
                else:
                    _carry(paths[place, j], paths[place - 1, j], turned, n)


@kernel
def _pass_back(
    rows: np.ndarray, low: int, high: int, gain: np.ndarray, sensor: np.ndarray, out: np.ndarray, n: int
) -> None:
    """Take covariances with the pull back past a reading. ``out`` gets those with that reading's own."""
    for j in range(low, high):
        out[j] = -_dot(gain, rows[j], n)
        _add(rows[j], out[j], sensor, n)


@kernel
def _add_noise_score(sums: np.ndarray, slot: int, pull: np.ndarray, info: np.ndarray, n: int) -> None:
    _add_outer(sums[slot], 1.0, pull, n, pull, n)
    for i in range(n):
        _add(sums[slot + 1, i], 1.0, info[i], n)


@kernel
def backward(
    F: np.ndarray,
    H: np.ndarray,
    R: np.ndarray,
    correlated: bool,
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
    m, n = H.shape[1:]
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
        _clear(pull, n)
        for i in range(n):
            _clear(info[i], n)
        for t in range(last, bounds[s] - 1, -1):
            place = places[s] + t - bounds[s]
            if smoothing:
                for i in range(n):
                    _fetch(cov[i], covs[t, i], n)
            if t < last:
                if len(F) > 1 or t == last - 1:
                    _transpose(turned, F[_at(F, t + 1)], n)
                    _transpose(plain, turned, n)
                _product(moved, info, plain, n)
                _set(next_pull, 1.0, pull, n)
                if scoring:
                    _add_noise_score(sums, MOVE_NOISE, pull, info, n)
                    _add_outer(sums[CONTROL], 1.0, inputs[t + 1], inputs.shape[1], pull, n)
                if scoring and smoothing:
                    _product(spare_matrix, moved, cov, n)
                    for i in range(n):
                        _add(sums[TRANSITION, i], -1.0, spare_matrix[i], n)
                for j in range(low, high):
                    if scoring:
                        _add_outer(sums[TRANSITION], -1.0, with_start[j], n, paths[place, j], n)
                    _combine(spare, with_start[j], plain, n)
                    _set(with_start[j], 1.0, spare, n)
                _product(info, turned, moved, n)
                _mirror(info, info, n)
                _combine(pull, next_pull, plain, n)

            if smoothing:
                _combine(mean, pull, cov, n)
                _product(with_state, info, cov, n)
                for j in range(low, high):
                    _add(mean, start_mean[j], paths[place, j], n)
                    _add_outer(with_state, 1.0, with_start[j], n, paths[place, j], n)
                _product(smoothed, cov, with_state, n)
                for j in range(low, high):
                    _combine(spare, with_start[j], cov, n)
                    for k in range(low, high):
                        _add(spare, -start_cov[j, k], paths[place, k], n)
                    _add_outer(smoothed, 1.0, paths[place, j], n, spare, n)
                out = covs[t]
                for i in range(n):
                    means[t, i] += mean[i]
                    least[i] = 1e-3 * CANCELLED * cov[i, i]
                    for j in range(i + 1):
                        out[i, j] = out[j, i] = cov[i, j] - smoothed[i, j]
                _settle(out, least, n)
                if scoring:
                    _copy(mean, means[t], n)
                    if t < last:
                        _add_outer(sums[TRANSITION], 1.0, next_pull, n, mean, n)

            if t == bounds[-1] - 1 or varying or (correlated and _gaps_differ(y, t, t + 1)):
                _separate(H[_at(H, t)], R[_at(R, t)], y[t], correlated, matrices, noise)
            for i in range(m - 1, -1, -1):
                if math.isnan(y[t, i]):
                    _clear(with_later[i], n)
                    continue
                sensor, taped = sensors[i], tape[t - bounds[0], i]
                _fetch(gain, taped, n)
                _combine(spare, gain, info, n)
                own_pull = taped[n] * taped[n + 1] - _dot(gain, pull, n)
                own_info = taped[n + 1] + _dot(gain, spare, n)
                _set(own, own_info, sensor, n)
                _add(own, -1.0, spare, n)
                _add(pull, own_pull, sensor, n)
                _add_outer(info, 1.0, sensor, n, own, n)
                _add_outer(info, -1.0, spare, n, sensor, n)

                _pass_back(with_start, low, high, gain, sensor, shared, n)
                if high < paths.shape[1] and facts[high, ROW] == t and facts[high, SENSOR] == i:
                    link, share, new = links[high], facts[high, SHARE], with_start[high]
                    _combine(new, link, info, n)
                    _add(new, share, own, n)
                    start_mean[high] = facts[high, BASE] + _dot(link, pull, n) + share * own_pull
                    explained = _dot(link, new, n) + share * (_dot(link, own, n) + share * own_info)
                    start_cov[high, high] = _net(facts[high, PRIOR], -explained)
                    _add(new, facts[high, LEAD], sensor, n)
                    for j in range(low, high):
                        start_cov[high, j] = start_cov[j, high] = (
                            -_dot(link, with_start[j], n) - share * shared[j]
                        )
                    high += 1

                if scoring:
                    _pass_back(with_later, i + 1, m, gain, sensor, shared, n)
                    _set(with_later[i], 1.0, own, n)
                    _add(pulls, own_pull, mixing[i], m)
                    _set(mixed, own_info, mixing[i], m)
                    for j in range(i + 1, m):  # Twice each, since the caller takes the symmetric part.
                        _add(mixed, 2 * shared[j], mixing[j], m)
                    skipped = 0 if correlated else i
                    weights, count = mixing[i, skipped:], i + 1 - skipped
                    _add_outer(sums[READING_NOISE + 1, skipped:], 1.0, weights, count, mixed, m)
                    if smoothing:
                        _combine(spare, gain, with_state, n)
                        _add(spare, -1.0, gain, n)
                        _add_outer(with_state, -1.0, sensor, n, spare, n)
                        _add(spare, own_pull, mean, n)
                        _add_outer(sums[OBSERVATION, skipped:], 1.0, weights, count, spare, n)
            if scoring:
                _add_outer(sums[READING_NOISE], 1.0, pulls, m, pulls, m)
                _clear(pulls, m)
        if scoring:
            _add_noise_score(sums, START_NOISE, pull, info, n)
            _add(sums[START, 0], 1.0, pull, n)
