"""A state-space model as one joint Gaussian, conditioned in exact fractions. It shares no code with ours."""

import math
from fractions import Fraction

import numpy as np

# A diffuse start is the limit of a wide one. In exact arithmetic this is as good as the limit.
HUGE = Fraction(10) ** 60


def exact(array):
    return np.vectorize(lambda x: HUGE if x == np.inf else Fraction(float(x)), otypes=[object])(array)


def rounded(array):
    values = array.astype(float)
    return np.where(np.abs(values) > 1e40, np.copysign(np.inf, values), values)


def joint(model, steps, inputs):
    """The mean and covariance of every state and then every reading."""

    def at(name, t):
        matrix = np.asarray(model[name])
        return exact(matrix[t] if matrix.ndim == 3 else matrix)

    m, n = np.shape(model["observation"])[-2:]
    size = steps * (n + m)
    mean, cov = exact(np.zeros(size)), exact(np.zeros((size, size)))

    def extend(new, old, matrix, noise):
        mean[new] = matrix @ mean[old]
        cov[new, : new.start] = matrix @ cov[old, : new.start]
        cov[: new.start, new] = cov[new, : new.start].T
        cov[new, new] = cov[new, old] @ matrix.T + noise

    states = [slice(t * n, t * n + n) for t in range(steps)]
    mean[:n], cov[:n, :n] = exact(model["initial_mean"]), exact(model["initial_cov"])
    for t in range(1, steps):
        extend(states[t], states[t - 1], at("transition", t), at("transition_cov", t))
        if inputs is not None:
            mean[states[t]] += at("control", t) @ exact(inputs[t])
    for t in range(steps):
        first = steps * n + t * m
        extend(slice(first, first + m), states[t], at("observation", t), at("observation_cov", t))
    return mean, cov, states


def condition(model, y, inputs=None):
    """The filtered, smoothed and reading moments as (means, covs), and the log-likelihood."""
    mean, cov, states = joint(model, len(y), inputs)
    m, filtered, log_likelihood = y.shape[1], [], 0.0
    readings = [slice(states[-1].stop + t * m, states[-1].stop + t * m + m) for t in range(len(y))]
    for row, state, place in zip(y, states, readings, strict=True):
        for i, value in enumerate(row, place.start):
            if not np.isnan(value) and (variance := cov[i, i]):
                error, gain = Fraction(value) - mean[i], cov[i] / variance
                mean, cov = mean + gain * error, cov - np.outer(gain, cov[i])
                if variance < 1e40:
                    log_likelihood -= (math.log(2 * math.pi * variance) + error**2 / variance) / 2
        filtered.append((mean[state], cov[state, state]))
    smoothed, read = ([(mean[part], cov[part, part]) for part in parts] for parts in (states, readings))
    moments = [
        [rounded(np.array(side)) for side in zip(*pairs, strict=True)] for pairs in (filtered, smoothed, read)
    ]
    return *moments, log_likelihood


def problem(seed, steps=5):
    """A model in small binary fractions, so that singular means singular, and readings that it can give."""
    rng = np.random.default_rng(seed)
    n, m, k = rng.integers(1, 4), rng.integers(1, 4), rng.integers(0, 3)

    def matrix(rows, columns, may_vary=True):
        times = (steps,) if may_vary and rng.random() < 0.25 else ()
        return rng.integers(-4, 5, (*times, rows, columns)) / 4

    def root(size, may_vary=True):
        if rng.random() < 0.3:
            return np.diag(rng.integers(0, 4, size) / 2)
        return matrix(size, rng.choice([size + 1, rng.integers(0, size + 1)]), may_vary)

    roots = {"transition_cov": root(n), "observation_cov": root(m), "initial_cov": root(n, False)}
    model = {name: value @ value.swapaxes(-1, -2) for name, value in roots.items()}
    model |= {"transition": matrix(n, n), "observation": matrix(m, n), "control": matrix(n, k) if k else None}
    model["initial_mean"] = matrix(1, n, False)[0]
    inputs = matrix(steps, k, False) if k else None

    def at(value, t):
        return value[t] if value.ndim == 3 else value

    def noise(name, t):
        return at(roots[name], t) @ rng.integers(-2, 3, roots[name].shape[-1])

    state, y = model["initial_mean"] + noise("initial_cov", 0), np.empty((steps, m))
    for t in range(steps):
        if t:
            state = at(model["transition"], t) @ state + noise("transition_cov", t)
            state += at(model["control"], t) @ inputs[t] if k else 0
        y[t] = at(model["observation"], t) @ state + noise("observation_cov", t)
    y[rng.random(y.shape) < rng.choice([0, 0.3, 0.6])] = np.nan

    start = rng.choice(["given", "diffuse", "partly", "huge"])
    if start != "given":
        variances = {"diffuse": np.inf, "huge": 2.0**40, "partly": rng.choice([4, np.inf], n)}[start]
        model["initial_cov"] = np.diag(np.full(n, variances))
    return model, y, inputs
