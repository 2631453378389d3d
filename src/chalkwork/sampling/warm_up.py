"""Finding where a density lies and what shape it has, with steps that are then thrown away.

First each chain feels its own way, one direction at a time, which copes with any units and any distance.
Then the chains are scattered, and learn one covariance together. A shape is a matrix whose rows are
directions, and it is always revised in its own coordinates, so no ill-conditioned matrix is ever factorised.
"""

import math
from itertools import combinations

import numpy as np
from scipy.special import gammaln

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.sampling.diagnostics import effective_size
from chalkwork.sampling.moves import Jump, Move, Walk, Walkers

_SWEEPS, _MOST_ROUNDS = 12, 60
_SCATTERS = 60
_STEEP = 3  # nats
_BATCH = 10  # steps between changes of scale
_STRETCHED = 0.1
_USEFUL_JUMPS = 0.03  # the least share of them that must be accepted
_FARTHEST = 1e120
_HIGHEST = 1e15  # Above this a log-density's rounding is as large as the changes that matter.


def learn_moves(walkers: Walkers, most: int | None) -> list[Move]:
    """The moves to take in turn. ``most`` limits the steps spent on the covariance; 0 skips it all."""
    size = walkers.x.shape[1]
    if most == 0:
        return [Walk(walkers, np.ones(size))]
    shape = _settle(walkers)
    _scatter(walkers, Walk(walkers, shape, 2.38 / math.sqrt(size), stretched=1.0), _SCATTERS)
    try:
        moves = _adapt(walkers, shape, most or 4000 + 400 * size)
    except np.linalg.LinAlgError:  # The shape has grown without end along a level ridge.
        raise _runaway() from None
    if walkers.logs.max() > _HIGHEST:
        raise _runaway()
    return moves


def _scatter(walkers: Walkers, move: Move, tries: int) -> None:
    """Take any proposal that is not absurdly unlikely. The first chain stays."""
    floor = walkers.logs - 18 - 2 * walkers.x.shape[1]
    floor[0] = np.inf
    for _try in range(tries):
        y = move(walkers.x)[0]
        logs = walkers.log_density(y)
        walkers.go(y, logs, logs > floor)


def _settle(walkers: Walkers) -> np.ndarray:
    """Bring each chain to where the density is high, and return a first guess at its shape."""
    (chains, size), rng = walkers.x.shape, walkers.rng
    directions = np.eye(size) * np.where(walkers.x == 0, 1, np.abs(walkers.x) / 4)[:, None]
    for rounds in range(_MOST_ROUNDS):
        before, accepted = walkers.logs.copy(), np.zeros(size)
        for lengths in rng.standard_normal((_SWEEPS, size, chains, 1)):
            for i, length in enumerate(lengths):
                steep = walkers.logs + _STEEP
                taken = walkers.step(walkers.x + length * directions[:, i])
                # On a long slope half the steps are taken, so only their gain shows them too short.
                directions[:, i] *= np.where(walkers.logs > steep, 4, 0.5 + 1.5 * taken)[:, None]
                accepted[i] += np.count_nonzero(taken)
        refuse_runaway(walkers.x)
        directions = _follow_curvature(walkers, directions)
        tuned = np.abs(accepted / (_SWEEPS * chains) - 0.5).max() < 0.2
        if rounds and tuned and (walkers.logs - before).max() < 6 + size:
            break
    return directions[np.linalg.slogdet(directions)[1].argsort()[chains // 2]] / 2


def _follow_curvature(walkers: Walkers, directions: np.ndarray) -> np.ndarray:
    """Directions along and across any ridge, by second differences. A distant chain takes Newton's step."""
    x, logs, size = walkers.x, walkers.logs, directions.shape[1]

    def differences(offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ahead, behind = walkers.log_density(x + offset), walkers.log_density(x - offset)
        return (ahead - behind) / 2, 2 * logs - ahead - behind

    slopes, bends = np.transpose([differences(directions[:, i]) for i in range(size)], (1, 2, 0))
    # At an edge, or where the bend is lost in rounding, a direction is left as it is.
    curved = np.isfinite(bends) & (np.abs(bends) > 1e-4 + 1e-11 * np.abs(logs)[:, None])
    units = np.where(curved, np.sqrt(np.abs(bends)), 2)
    hessian = np.eye(size) * np.where(curved, np.sign(bends), 1)[:, None]
    for i, j in combinations(range(size), 2):
        cross = (differences(directions[:, i] + directions[:, j])[1] - bends[:, i] - bends[:, j]) / 2
        known = curved[:, i] & curved[:, j] & np.isfinite(cross)
        hessian[:, i, j] = hessian[:, j, i] = np.where(known, cross / (units[:, i] * units[:, j]), 0)
    values, vectors = np.linalg.eigh(hessian)
    change = (vectors / np.abs(values).clip(1e-8)[:, None] ** 0.5) @ vectors.mT / units[:, None]
    directions = change @ directions
    newton = ((change @ np.where(curved, slopes, 0)[..., None]) * directions).sum(axis=1)
    for length in 1, 0.3, 0.1, 0.01:
        there = walkers.log_density(y := x + length * newton)
        walkers.go(y, there, there > logs + 6 + size)
    return 2 * directions


def _adapt(walkers: Walkers, shape: np.ndarray, most: int) -> list[Move]:
    """Fit the proposals to ever longer windows of draws, until they settle or ``most`` steps are used."""
    chains, size = walkers.x.shape
    aim = 0.234 + 0.2 / size  # The best rate falls from 0.44 in one dimension to 0.234 in many.
    walk = Walk(walkers, shape, 2.38 / math.sqrt(size), _STRETCHED)
    moves: list[Move] = [walk]
    window, end, jumped = 60 + 10 * size, walkers.steps + most, 0.0
    while (batches := min(window, end - walkers.steps) // _BATCH) >= window // (2 * _BATCH):
        parts, jumped = [], 0.0
        for batch in range(batches):
            draws, taken = walkers.run(moves, _BATCH)
            walk.scale *= math.exp(3 * (taken[:: len(moves)].mean() - aim) / math.sqrt(batch + 1))
            jumped += taken[1::2].mean() / batches * (len(moves) > 1)
            parts.append(draws)
        refuse_runaway(walkers.x)
        draws = np.concatenate(parts[batches // 5 :])
        centre, change, worth = _refit(draws, walk.shape)
        lengths = np.linalg.svd(change, compute_uv=False)
        steady = lengths[0] < 2 * lengths[-1]
        done = len(moves) > 1 and steady and worth > 100 + 15 * size
        walk = _reshaped(walkers, walk, change)
        moves = [walk, _fitted_jump(walkers, draws, centre, walk.shape)]
        if done:
            break
        window = min(int(window * (2 if steady else 1.2)), 10**7 // (chains * size) + 4 * _BATCH)
    return [walk, *moves[1:] * (3 if jumped > 0.25 else 1 if jumped > _USEFUL_JUMPS else 0)]


def _reshaped(walkers: Walkers, walk: Walk, change: np.ndarray) -> Walk:
    """The step keeps its length along the direction that grew least."""
    scale = walk.scale / np.linalg.svd(change, compute_uv=False)[-1]
    return Walk(walkers, change @ walk.shape, min(scale, 3 / math.sqrt(len(change))), _STRETCHED)


def _refit(draws: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The draws' centre, the matrix that turns ``shape`` into theirs, and their effective number."""
    size, origin = len(shape), np.median(draws[:: len(draws) // 16].reshape(-1, len(shape)), axis=0)
    z = (draws - origin) @ np.linalg.inv(shape)
    # Pulling in the farthest points gives even a Cauchy a covariance.
    radii = np.sqrt(np.vecdot(z, z))[..., None]
    z *= np.fmin(1, 5 * np.median(radii) / radii)
    z -= (mean := z.mean(axis=(0, 1)))
    half = len(z) // 2
    worth = min(effective_size(np.hstack([z[:half, :, i], z[-half:, :, i]]))[0] for i in range(size))
    groups = np.array_split(z.transpose(1, 0, 2).reshape(-1, size), 2)
    first, second = (group.T @ group / len(group) + 1e-12 * np.eye(size) for group in groups)
    values, vectors = np.linalg.eigh((first + second) / 2)
    values = values.clip(values[-1] * 1e-12)
    # Believe only as much of the change as exceeds the disagreement of two groups of chains.
    noise = np.mean((first - second) ** 2) * size / 4
    trust = max(1 - noise / max(values.var(), 1e-300), 0)
    lengths = np.sqrt(values**trust * values.mean() ** (1 - trust))
    return origin + mean @ shape, (vectors * lengths) @ vectors.T, worth


def _fitted_jump(walkers: Walkers, draws: np.ndarray, centre: np.ndarray, shape: np.ndarray) -> Jump:
    """The likeliest width, with tails heavier than the likeliest: a chain sticks where they are light."""
    size, z = len(shape), (draws[:: len(draws) // 64 + 1] - centre) @ np.linalg.inv(shape)
    squares = np.quantile(np.vecdot(z, z), np.linspace(0.002, 0.998, 100))
    df, variance = (
        np.geomspace(1, 8 + 4 * size, 12)[:, None],
        np.median(squares) / size * np.geomspace(0.4, 2.5, 21),
    )
    fit = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(df * variance)
    fit -= (df + size) / 2 * np.log1p(squares / (df * variance)[..., None]).mean(axis=-1)
    i, j = np.unravel_index(fit.argmax(), fit.shape)
    return Jump(walkers, centre, shape * math.sqrt(variance[j] or 1), max(df[i, 0] / 2, 0.7))


def refuse_runaway(x: np.ndarray) -> None:
    if not np.abs(x).max() < _FARTHEST:
        raise _runaway()


def _runaway() -> InputError:
    return InputError(
        _(
            "The chains ran off to infinity, so the density has no finite total. Check its sign and whether "
            "it is a logarithm, or give bounds."
        )
    )
