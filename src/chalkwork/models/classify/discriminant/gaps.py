"""Rows with gaps, fitted by EM: each is completed as its class's Gaussian expects, until nothing moves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.families.moments import refuse_empty_columns
from chalkwork.engine.parts import Parts
from chalkwork.models.classify.generative.densities import Densities, class_moments
from chalkwork.models.classify.generative.tally import Tally

_MOST_ROUNDS, _TOLERANCE = 300, 1e-9


class Gappy(NamedTuple):
    """A part, in which only the rows that have both values and gaps keep their class."""

    tally: Tally
    cells: np.ndarray
    codes: np.ndarray
    weights: np.ndarray | None

    def alone(self, family: GaussianFamily) -> Tally:
        """Each column's moments over the cells that it has."""
        return self._summed(GaussianFamily(family.columns, "diagonal"), self.cells, None)

    def completed(self, start: Densities, classes: list, current: Components) -> Tally:
        own = current.take([classes.index(label) for label in self.tally.classes])
        return self._summed(start.family, start.muted(self.cells), own)

    def _summed(self, family: Family, cells: np.ndarray, current: Components | None) -> Tally:
        if not self.tally.n_used:
            return self.tally
        moments = class_moments(family, cells, self.codes, self.weights, len(self.tally.classes), current)
        return replace(self.tally, groups=(moments,))


def with_gaps(whole: Tally, parts: Parts[Gappy], family: GaussianFamily) -> tuple[Tally, bool]:
    """The tally of the ``whole`` rows and the others, and whether that is a settled maximum likelihood."""
    diagonal = (replace(one, scatter=one.scatter.diagonal(0, 1, 2)[:, :, None]) for one in whole.groups)
    tally = replace(whole, groups=tuple(diagonal)) + parts.sum(Gappy.alone, family)
    if tally.n_used == whole.n_used or not tally.rows.any():
        return whole, True
    (moments,) = tally.groups
    refuse_empty_columns(replace(moments, weight=moments.weight.sum(axis=0)), family.columns)
    start = Densities.estimated(family, moments)
    current, variances = start.components, family.variances(start.components)
    # With no more whole rows than columns there is no maximum: a covariance could flatten onto them.
    counts = whole.rows * whole.n_used / max(whole.rows.sum(), 5e-324)
    thin = (counts if family.covariance == "full" else np.maximum(counts - 1, 0).sum() + 1) <= family.d
    thin = thin & (tally.rows > 0)
    # Such a class gets the scatter of one more row, whose columns are independent.
    added = thin[:, None, None] * variances[:, None] * np.eye(family.d) * tally.rows.sum() / tally.n_used
    added[:, start.idle] = 0.0
    sds = np.sqrt(variances)
    sds[:, start.idle] = np.inf
    rounding = _TOLERANCE + 1e-15 * (abs(family.means(current)) / sds).max()
    for _round in range(_MOST_ROUNDS):
        tally = whole + parts.sum(Gappy.completed, start, whole.classes, current)
        moments = replace(tally.groups[0], scatter=tally.groups[0].scatter + added)
        last, current = current, family.estimate(moments, current)
        means, covariances = (abs(current.parameters[at] - last.parameters[at]) for at in (0, 1))
        moved = max((means / sds).max(), (covariances / sds[:, None] / sds[:, :, None]).max())
        if moved < rounding:
            break
    return replace(tally, groups=(moments,)), bool(moved < rounding and not thin.any())
