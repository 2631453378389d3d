"""One long sequence on several threads, as windows that overlap.

Most filters forget: readings far enough off tell nothing that a double can hold. A window therefore starts
diffuse some rows early, and for the smoother ends as many late. The rows that two windows share are their
seam. It is swept alone too, which shows whether the rows left out did matter, and gives the log-likelihood
that the two have both counted.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from chalkwork.engine.parallel import parallel_map
from chalkwork.models.kalman.sweeps import Contradiction, Overflow, Sweep, check_size, plain_sweep
from chalkwork.models.kalman.system import Series, System

_WORK_PER_WINDOW = 2**23
_LEAST_REACH, _REACHES_PER_WINDOW = 32, 32
# In standard deviations: what the rows left out may change, and what they may at half the reach.
_FORGOTTEN, _FADING = 1e-12, 1e-9

Belief = tuple[np.ndarray, np.ndarray]


def _agree(one: Belief, other: Belief, share: float) -> bool:
    (mean, cov), sds = one, np.sqrt(np.abs(one[1].diagonal()))
    # A state that lies far from 0 hands its rounding on to the others.
    rounding = 4e-15 * np.max(np.abs(mean[sds > 0]) / sds[sds > 0], initial=0.0)
    return bool(
        np.isfinite(cov).all()
        and (np.abs(mean - other[0]) <= (share + rounding) * sds).all()
        and (np.abs(cov - other[1]) <= share * np.outer(sds, sds)).all()
    )


def by_windows(system: System, series: Series, smooth: bool) -> Sweep | None:
    """The states, as `plain_sweep` gives them. None if the sequence is short, or its model remembers."""
    if len(series.bounds) == 2 and len(series.y) * system.work >= 2 * _WORK_PER_WINDOW:
        with suppress(Contradiction, Overflow):  # The whole sequence will tell, with the right row.
            return _joined(system, series, smooth)
    return None


def _joined(system: System, series: Series, smooth: bool) -> Sweep | None:
    n, n_rows = system.n_states, len(series.y)
    check_size(n_rows, n * (n + 1) + smooth * system.n_sensors * (n + 2))
    diffuse = replace(system, initial_cov=np.zeros((1, n, n)), unknown=np.eye(n))

    def around(first: int, stop: int, reach: int) -> tuple[Sweep, int]:
        start, end = max(first - reach, 0), min(stop + reach * smooth, n_rows)
        own = (diffuse if first else system).between(start, end)
        return plain_sweep(own, series.between(start, end), states=True, smooth=smooth), start

    @cache
    def seam(cut: int, reach: int) -> tuple[Belief, Sweep]:
        found = around(cut, cut, reach)[0]
        return (found.means[reach - 1], found.covs[reach - 1]), found

    def fades(cut: int, reach: int) -> bool:
        return _agree(seam(cut, reach)[0], seam(cut, reach // 2)[0], _FADING)

    reach = _LEAST_REACH
    while (most := n_rows // (_REACHES_PER_WINDOW * reach)) > 1 and not fades(n_rows // 2, reach):
        reach *= 2
    count = min(most, n_rows * system.work // _WORK_PER_WINDOW) // 2 * 2
    if not (cuts := [cut for i in range(1, count) if fades(cut := n_rows * i // count, reach)]):
        return None
    means, covs = np.empty((n_rows, n)), np.empty((n_rows, n, n))

    def window(ends: tuple[int, int]) -> Sweep | None:
        (first, stop), (found, start) = ends, around(*ends, reach)
        means[first:stop] = found.means[first - start : stop - start]
        covs[first:stop] = found.covs[first - start : stop - start]
        for cut in {first, stop} - {0, n_rows}:
            row = cut - 1 - start
            if not _agree(seam(cut, reach)[0], (found.means[row], found.covs[row]), _FORGOTTEN):
                return None
        return found._replace(means=means, covs=covs)

    windows = [found for found in parallel_map(window, [*pairwise([0, *cuts, n_rows])]) if found]
    if len(windows) <= len(cuts):
        return None
    signed = [(1, found) for found in windows] + [(-1, seam(cut, reach)[1]) for cut in cuts]
    return windows[0]._replace(
        log_likelihood=sum(sign * found.log_likelihood for sign, found in signed),
        n_terms=sum(sign * found.n_terms for sign, found in signed),
    )
