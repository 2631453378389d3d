"""Sequential importance sampling with resampling."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkwork.engine import progress
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_choice, as_count, as_generator, as_matrix, as_number, index_times
from chalkwork.io.functions import check_takes
from chalkwork.language import Message, _
from chalkwork.models.particle import steps
from chalkwork.models.particle.cloud import Cloud
from chalkwork.models.particle.trace import Trace
from chalkwork.sampling.resampling import SCHEMES, parents
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

MOST_VALUES = 10**8  # in the particles, and in the means
_FEWEST_EFFECTIVE = 5


@dataclass(frozen=True, eq=False)
class Filtered(Pictured):
    """The first four have a row for each step, and describe the particles after they are weighed."""

    means: np.ndarray
    variances: np.ndarray
    ess: np.ndarray
    resampled: np.ndarray  # whether the step began by resampling
    log_likelihood: float
    collapsed: np.ndarray  # the steps at which hardly any particle had weight
    particles: np.ndarray = field(repr=False)  # at the last step
    weights: np.ndarray = field(repr=False)


def particle_filter(
    y: Any,
    initial: Callable[..., Any],
    transition: Callable[..., Any],
    log_likelihood: Callable[..., Any],
    n_particles: int = 1000,
    rng: Any = None,
    *,
    proposal: Callable[..., Any] | None = None,
    resampling: str = "systematic",
    threshold: float = 0.5,
) -> Filtered:
    """Track a hidden state through the readings ``y``. Steps count from 0, and NaN is a missed reading.

    ``initial(rng, n)`` draws the states at step 0, as an array with a row for each particle.
    ``transition(rng, t, x)`` draws those at step t from those before, and ``log_likelihood(t, y_t, x)`` gives
    each one's log-density of the reading. ``proposal(rng, t, x, y_t)`` draws in place of ``transition`` where
    there is a reading, and returns the new states with the log of (transition density / its own density).
    The particles are resampled when the effective sample size is under ``threshold · n_particles``.
    """
    n, rng = as_count(n_particles, "n_particles", 1, MOST_VALUES), _generator(rng)
    scheme, threshold = as_choice(resampling, "resampling", SCHEMES), as_number(threshold, "threshold", 0, 1)
    functions = {
        "initial": (initial, "rng n"),
        "transition": (transition, "rng t x"),
        "log_likelihood": (log_likelihood, "t y x"),
    } | ({"proposal": (proposal, "rng t x y")} if proposal else {})
    for name, (function, arguments) in functions.items():
        if not callable(function):
            raise InputError(_("{name} must be a function.", name=name))
        check_takes(function, name, *arguments.split())
    table = as_matrix(y, name="y")
    cells, time = table.cells.astype(float), index_times(y)
    readings, seen = cells[:, 0] if np.ndim(y) == 1 else cells, ~np.isnan(cells).all(axis=1)

    x = _returned(initial(rng, n), "initial", 0, None, n)
    as_count(max(n, len(cells)) * x[0].size, "max(n_particles, len(y)) × the size of a state", 1, MOST_VALUES)
    cloud, trace = Cloud(n, x[0].size), Trace(scheme, threshold)
    means, variances = np.empty((2, len(cells), x[0].size))
    ess, terms, resampled = np.empty(len(cells)), np.zeros(len(cells)), np.zeros(len(cells), dtype=bool)
    # Freeing one large block makes the C library keep smaller ones, so that the arrays in the user's
    # functions do not fault in fresh pages at every step.
    np.empty(min(16 * x.size, 4_000_000))
    least = math.inf if threshold == 1 else threshold * n
    with progress.stage(_("Filtering")):
        for t, has_reading in enumerate(seen.tolist()):
            if t and ess[t - 1] < least:
                chosen = parents(cloud.weights, n, scheme, rng)
                trace.resampling(t, cloud, chosen)
                x, resampled[t] = x.take(chosen, axis=0), True
                cloud.level()
            ratios = None
            if t and has_reading and proposal:
                x, ratios = _proposed(proposal(rng, t, x, readings[t]), t, x.shape)
            elif t:
                x = _returned(transition(rng, t, x), "transition", t, x.shape, n)
            if has_reading:
                fits = _returned(log_likelihood(t, readings[t], x), "log_likelihood", t, (n,), n)
                trace.before(t, cloud, fits, ratios)
                cloud.log_weights += fits if ratios is None else fits + ratios
            log_total, ess[t] = cloud.weigh(x, means[t], variances[t])
            if not math.isfinite(log_total):
                raise InputError(_no_weights(log_total, t, readings[t]))
            if has_reading:
                terms[t] = log_total
                trace.after(t, cloud)
    if not (finite := np.isfinite(means).all(axis=1)).all():
        raise InputError(
            _(
                "At step {step} a particle's state is not a finite number: check the function that drew it.",
                step=int(finite.argmin()),
            )
        )

    collapsed = np.flatnonzero(ess < min(_FEWEST_EFFECTIVE, max(n / 4, 1.01)) * (n > 1))
    if len(collapsed):
        warnings.warn(str(steps.collapse(collapsed, ess)), FitWarning, stacklevel=2)
    shape = (len(cells), *x.shape[1:])
    for array in means, variances, ess, resampled, collapsed:
        array.flags.writeable = False
    drawn = cells, table.names, threshold, time
    result: Filtered = Filtered(
        means.reshape(shape),
        variances.reshape(shape),
        ess,
        resampled,
        float(terms.sum()),
        collapsed,
        x.copy(),
        cloud.weights.copy(),
        _working=lambda: steps.working(result, trace, cells, terms),
        _picture=lambda lang: later("models.particle.pictures.picture")(result, *drawn, lang),
    )
    return result


def _generator(seed: Any) -> np.random.Generator:
    """Most of a run goes on the user's draws, and SFC64 makes the whole a tenth quicker than the default."""
    rng = as_generator(seed)
    is_seed = seed is None or isinstance(seed, int | np.integer)
    return np.random.Generator(np.random.SFC64(seed)) if is_seed else rng


def _returned(value: Any, name: str, t: int, shape: tuple[int, ...] | None, n: int) -> np.ndarray:
    """A column of log-densities is taken as flat, since a state of shape (n, 1) so easily gives one."""
    try:
        array = np.asarray(value)
    except ValueError:  # Ragged.
        array = np.empty(len(value), object)
    if shape == (n,) and array.shape == (n, 1) and name != "transition":
        array = array[:, 0]
    if array.dtype.kind in "fiub" and (
        array.shape == shape or (shape is None and array.shape[:1] == (n,) and array.size)
    ):
        return array
    raise InputError(
        _(
            "At step {step}, {name} must return numbers of shape {wanted}, a row for each particle, but it "
            "returned {given}.",
            step=t,
            name=name,
            wanted=str(shape or f"({n}, …)"),
            given="None" if value is None else f"{array.dtype} {array.shape}",
        )
    )


def _proposed(pair: Any, t: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise InputError(
            _("proposal must return a pair: the new states, and the log of each one's density ratio.")
        )
    return _returned(pair[0], "proposal", t, shape, shape[0]), _returned(
        pair[1], "proposal", t, shape[:1], shape[0]
    )


def _no_weights(log_total: float, t: int, reading: np.ndarray) -> Message:
    if log_total < 0:
        return _(
            "At step {step} the reading {value} is impossible for every particle: check it, give the noise "
            "heavier tails, or use more particles.",
            step=t,
            value=str(reading),
        )
    if np.isnan(reading).any():
        return _(
            "At step {step} the reading is partly missing, and log_likelihood gave NaN: make it skip the "
            "NaN entries.",
            step=t,
        )
    return _(
        "At step {step} a log-weight is {value}: check log_likelihood, and any proposal.",
        step=t,
        value=str(log_total),
    )
