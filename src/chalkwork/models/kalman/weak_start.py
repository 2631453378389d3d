"""A slower way for starts that the first readings barely pin down, as in a regression on slow waves.

The filter's covariance is then huge along some directions for a while, and its rounding outlasts that. So
the start δ is kept out of it (de Jong, 1991). Everything is linear in δ: one run for each direction gives a
least-squares problem, which rotations solve without squaring its condition.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from chalkwork.engine.kernel import kernel
from chalkwork.engine.parallel import parallel_map
from chalkwork.models.kalman.kernels import layout as k
from chalkwork.models.kalman.long_gaps import bridge, long_gaps
from chalkwork.models.kalman.sweeps import Contradiction, Overflow, Sweep, check_size, plain_sweep
from chalkwork.models.kalman.system import Series, System
from chalkwork.models.kalman.windows import by_windows

# Rounding grows by about these factors before the slower way is taken: in the filter, and in the smoother.
_MOST_STRAIN, _MOST_SMOOTHING_STRAIN = 1e6, 1e8
_MOST_GROWTH = 1e12  # of δ's effect on an innovation, in standard deviations


@kernel
def absorb(rows: np.ndarray, triangle: np.ndarray, history: np.ndarray) -> None:
    """Rotate each step's ``rows`` into an upper ``triangle``, which ``history`` keeps if it has room."""
    size = len(triangle)
    for t in range(len(rows)):
        for row in rows[t]:
            for j in range(size):
                if row[j]:
                    length = math.hypot(triangle[j, j], row[j])
                    cos, sin = triangle[j, j] / length, row[j] / length
                    for c in range(j, size):
                        triangle[j, c], row[c] = (
                            cos * triangle[j, c] + sin * row[c],
                            cos * row[c] - sin * triangle[j, c],
                        )
        for j in range(size if len(history) else 0):
            for c in range(size):
                history[t, j, c] = triangle[j, c]


def _strained(system: System, found: Sweep, smooth: bool) -> bool:
    n = system.n_states
    for _bounds, filtering in found.parts:
        strain = filtering.tallies[:, k.STRAIN]
        if strain.max() > _MOST_STRAIN:
            return True
        if smooth:
            peak, last = filtering.beliefs[:, k.PEAK, 0, :n], filtering.beliefs[:, k.COV].diagonal(0, 1, 2)
            if ((strain[:, None] * peak > _MOST_SMOOTHING_STRAIN * last) & (last > 0)).any():
                return True
    return False


def sweep(
    system: System, series: Series, *, states: bool = False, smooth: bool = False, score: bool = False
) -> Sweep:
    """The likelihood and, as asked, the filter's or the smoother's states, and the sums of the score."""
    found = _steady_sweep(system, series, states, smooth, score)
    if smooth and not score and len(gaps := long_gaps(series, system.n_states)):
        bridge(system, series, gaps, _steady_sweep(system, series, True, False, False), found)
    return found


def _steady_sweep(system: System, series: Series, states: bool, smooth: bool, score: bool) -> Sweep:
    found = by_windows(system, series, smooth) if states and not score else None
    found = found or plain_sweep(system, series, states=states, smooth=smooth, score=score)
    if not (len(system.wide) and found.n_terms and _strained(system, found, smooth)):
        return found
    parts = []
    for first, stop in pairwise(series.bounds):
        own, rows = system.between(first, stop), series.between(first, stop)
        part = (
            plain_sweep(own, rows, states=states, smooth=smooth, score=score)
            if len(series.bounds) > 2
            else found
        )
        try:
            parts.append(_regressed(own, rows, part, smooth))
        except (Contradiction, Overflow):  # Given δ the model has no noise, or is unstable.
            parts.append(part)
        part.parts[0][1].beliefs[:, k.FACTS, :, k.ROW] += first
    pairs = list(zip(series.bounds, parts, strict=False))
    return Sweep(
        sum(part.log_likelihood for part in parts),
        sum(part.n_terms for part in parts),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.covs for part in parts]),
        [unknown._replace(rows=unknown.rows + first) for first, part in pairs for unknown in part.unknown],
        np.sum([part.sums for part in parts], axis=0),
        [(bounds + first, filtering) for first, part in pairs for bounds, filtering in part.parts],
    )


def _regressed(system: System, series: Series, plain: Sweep, smooth: bool) -> Sweep:
    """One sequence. ``plain`` says which directions are pinned down, and by which readings."""
    ((_bounds, filtering),), n, states = plain.parts, system.n_states, len(plain.means) > 0
    belief, scoring = filtering.beliefs[0], plain.sums.size > 0
    left = int(filtering.tallies[0, k.PENDING]) if system.diffuse else 0
    origins = belief[k.ORIGIN, : len(system.wide), :n] if left else system.wide
    directions, q = origins[left:], len(origins) - left
    check_size(len(series.y), (q + 1) * (n + q + system.n_sensors) * 3)
    # A flat start plus any noise is still flat, and the noise lets exact readings through.
    free = system.unknown.any(axis=0)
    cov = system.diffuse * system.initial_cov + system.transition_cov[-1] * np.outer(free, free)
    given = replace(system, initial_cov=cov, unknown=origins[:left].copy())
    still = series._replace(y=0 * series.y, inputs=0 * series.inputs)

    def run(start: np.ndarray, rows: Series, **asked: bool) -> Sweep:
        return plain_sweep(replace(given, initial_mean=start.reshape(1, n, 1)), rows, **asked)

    def effect(start: np.ndarray, rows: Series = still) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The innovations in standard deviations, the filtered means, and the last of them."""
        found = run(start, rows, states=states and not smooth, taped=True)
        end = found.parts[0][1]
        return end.tape[:, :, n] * np.sqrt(end.tape[:, :, n + 1]), found.means, end.latest(given)[0]

    mean = system.initial_mean.ravel()
    base = run(mean, series, states=states and not smooth, taped=True)
    if not q or base.n_terms != plain.n_terms + q * system.diffuse:
        return plain
    innovations, means, ends = zip(*parallel_map(effect, list(directions)), effect(mean, series), strict=True)
    rows, triangle = np.stack(innovations, axis=-1), np.diag([float(not system.diffuse)] * q + [0.0])
    sizes, history = np.abs(rows).max(axis=(0, 1)), np.empty((len(base.means), q + 1, q + 1))
    absorb(rows, triangle, history)
    if not triangle.diagonal()[:q].all():
        return plain
    root = np.linalg.inv(triangle[:q, :q])  # of δ's covariance
    shift = -root @ triangle[:q, q]
    if not sizes[:q] @ (np.abs(shift) + np.abs(root).sum(axis=1)) < _MOST_GROWTH:
        return plain

    end = base.parts[0][1]
    precisions = end.tape[:, :, n + 1]
    logs = np.log(precisions[precisions > 0]).sum() - plain.n_terms * math.log(2 * math.pi)
    log_likelihood = (logs - triangle[q, q] ** 2) / 2 - np.log(triangle.diagonal()[:q]).sum()
    if system.diffuse:  # Given the readings that pin the start down.
        log_likelihood -= np.log(np.abs(belief[k.FACTS, left : left + q, k.LEAD])).sum()

    found, spread = base, np.empty((0, q, n))
    if smooth or scoring:
        asked = {"states": states, "smooth": smooth, "score": scoring}
        found, nothing = run(mean + shift @ directions, series, **asked), run(0 * mean, still, **asked).sums

        def track(start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            swept = run(start, still, **asked)
            return swept.means, swept.sums - nothing

        moved, sums = zip(*parallel_map(track, list(root.T @ directions)), strict=True)
        spread = np.stack(moved, axis=1)
        if scoring:
            extra, noises = np.sum(sums, axis=0), np.array([k.MOVE_NOISE, k.READING_NOISE, k.START_NOISE])
            found.sums[noises + 1] -= extra[noises]
            found.sums[k.TRANSITION : k.OBSERVATION + 1] += extra[k.TRANSITION : k.OBSERVATION + 1]
    elif states:
        early = np.count_nonzero(history.diagonal(0, 1, 2)[:, :q], axis=1) < q
        early[: int(belief[k.FACTS, left : left + q, k.ROW].max()) * system.diffuse] = True
        history[early] = np.eye(q + 1)
        spread = np.linalg.inv(history[:, :q, :q]).swapaxes(1, 2) @ np.stack(means[:q], axis=1)
        found.means[:] -= np.einsum("tj,tjn->tn", history[:, :q, q], spread)
    if states:
        added = spread.swapaxes(1, 2) @ spread
        found.covs[:] += added
        for unknown in found.unknown:
            unknown.covs[:] += added[unknown.rows]
        if not smooth:  # While the start is still diffuse, the plain filter's word stands.
            found.means[early], found.covs[early] = plain.means[early], plain.covs[early]
            found.unknown.extend(
                type(one)(*(field[early[one.rows]] for field in one)) for one in plain.unknown
            )

    last = root.T @ np.array(ends[:q])
    belief[k.MEAN, 0, :n] = ends[q] + shift @ np.array(ends[:q])
    belief[k.COV, :, :n] = end.latest(given)[1] + last.T @ last
    filtering.tallies[0, [k.LOG_LIKELIHOOD, k.PENDING]] = log_likelihood, left
    return found._replace(log_likelihood=float(log_likelihood), n_terms=plain.n_terms, parts=plain.parts)
