"""Families whose log-density is ``slope · feature + intercept`` in each of their independent columns.

The weighted mean of each feature is then all that an estimate needs.
"""

from abc import abstractmethod

import numpy as np
from scipy.special import gammaln

from chalkwork.distributions.families.base import NO_WEIGHT, Components, Family, leap_probabilities
from chalkwork.distributions.families.moments import Moments, column_moments
from chalkwork.distributions.special import GREATEST_SHAPE, gamma_shape
from chalkwork.engine.blocks import Chunks
from chalkwork.engine.chunks import Chunk, refuse_cells
from chalkwork.engine.kernel import kernel
from chalkwork.engine.lanes import WIDTH, empty, load, store, where
from chalkwork.engine.leaps import Extrapolate
from chalkwork.language import _

# Stands for log 0, so that 0 · log 0 is 0. The kernel turns what is left of it back into −∞.
_LOG_ZERO = -1e160
_GREATEST_COUNT = 1e12


@kernel
def linear_scores(
    features: np.ndarray, base: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray, out: np.ndarray
) -> None:
    for t in range(0, len(base), WIDTH):
        for j in range(len(slopes)):
            score = load(base, t)
            for a in range(len(features)):
                x = load(features, a, t)
                score = where(x == x, score + (slopes[j, a] * x + intercepts[j, a]), score)
            store(out, j, t, where(score < 0.5 * _LOG_ZERO, -np.inf, score))


def _log(x: np.ndarray) -> np.ndarray:
    return np.log(x, np.full_like(x, _LOG_ZERO), where=x > 0)


class LinearFamily(Family):
    def prepare(self, chunk: Chunk) -> Chunk:
        return super().prepare(chunk)._replace(features=chunk.values, base=np.zeros(len(chunk.weights)))

    def log_density(self, components: Components, chunk: Chunk) -> np.ndarray:
        assert chunk.features is not None and chunk.base is not None
        slopes, intercepts = components.derived
        out = empty(components.k, len(chunk.weights))
        linear_scores(chunk.features, chunk.base, slopes, intercepts, out)
        return out

    def statistics(self, chunk: Chunk, weights: np.ndarray, current: Components | None) -> Moments:
        assert chunk.features is not None
        return column_moments(chunk.features, weights, with_scatter=False)

    def estimate(self, statistics: Moments, previous: Components | None) -> Components:
        seen = statistics.weight[:, : self.d] > NO_WEIGHT * sum(statistics.rows.tolist())
        parameters, at_floor = self.from_means(statistics.mean)
        if previous is not None and not seen.all():
            parameters = [
                np.where(seen, new, old) for new, old in zip(parameters, previous.parameters, strict=True)
            ]
        components = self.components(*parameters)
        return components if at_floor is None else components.with_floored((at_floor & seen).sum(axis=1))

    @abstractmethod
    def from_means(self, means: np.ndarray) -> tuple[list[np.ndarray], np.ndarray | None]:
        """The parameters under which the features have these means, and where a floor held them back."""


class PoissonFamily(LinearFamily):
    name = "poisson"
    title = _("Poisson")
    parameter_names = ("rates",)
    needs = _("the Poisson family needs counts: 0, 1, 2 and so on")
    leak = 1e-3

    def outside(self, values: np.ndarray) -> np.ndarray:
        return (values < 0) | (values > np.floor(values))

    def prepare(self, chunk: Chunk) -> Chunk:
        chunk = super().prepare(chunk)
        if chunk.high > _GREATEST_COUNT:
            need = _("a Poisson probability loses its digits above 1e12: use the Gaussian family")
            refuse_cells(chunk, self.columns, lambda values: values > _GREATEST_COUNT, need)
        counts = np.nan_to_num(chunk.values) if chunk.has_gaps else chunk.values
        if chunk.high < counts.size:  # Small counts repeat, so a table is quicker.
            log_factorials = gammaln(np.arange(chunk.high + 1) + 1)[counts.astype(np.intp)]
        else:
            log_factorials = gammaln(counts + 1)
        return chunk._replace(base=-log_factorials.sum(axis=0))

    def components(self, *parameters: np.ndarray) -> Components:
        (rates,) = parameters
        return Components(parameters, (_log(rates), -rates))

    def from_means(self, means: np.ndarray) -> tuple[list[np.ndarray], None]:
        return [means], None

    variances = Family.means

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.poisson(components.parameters[0][which])

    def embed(self, chunk: Chunk) -> np.ndarray:
        return np.sqrt(chunk.values)


class BernoulliFamily(LinearFamily):
    name = "bernoulli"
    title = _("Bernoulli")
    parameter_names = ("probabilities",)
    needs = _("the Bernoulli family needs 0 or 1")
    leak = 0.2
    discrete = True

    def outside(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values * (1 - values)) > 0

    def components(self, *parameters: np.ndarray) -> Components:
        (p,) = parameters
        log_no = _log(1 - p)
        return Components(parameters, (_log(p) - log_no, log_no))

    def from_means(self, means: np.ndarray) -> tuple[list[np.ndarray], None]:
        return [means.clip(0.0, 1.0)], None

    def leap(self, extrapolate: Extrapolate, *trail: Components) -> Components:
        path = (np.stack([step.parameters[0], 1 - step.parameters[0]], axis=-1) for step in trail)
        return self.components(leap_probabilities(extrapolate, *path)[:, :, 0].copy())

    def variances(self, components: Components) -> np.ndarray:
        return components.parameters[0] * (1 - components.parameters[0])

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.binomial(1, components.parameters[0][which])


class ExponentialFamily(LinearFamily):
    name = "exponential"
    title = _("Exponential")
    parameter_names = ("rates",)
    needs = _("the exponential family needs 0 or more")
    floor = np.full(1, 1e-280)  # The least mean: a component on zeros alone would have an infinite density.

    def outside(self, values: np.ndarray) -> np.ndarray:
        return values < 0

    def pooled(self, moments: Moments, chunks: Chunks) -> Components:
        self.floor = 1e-15 * np.where(moments.mean[0] > 0, moments.mean[0], 1.0)
        return self.estimate(moments, None)

    def components(self, *parameters: np.ndarray) -> Components:
        (rates,) = parameters
        return Components(parameters, (-rates, np.log(rates)))

    def from_means(self, means: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        return [1 / np.maximum(means, self.floor)], means < self.floor

    def means(self, components: Components) -> np.ndarray:
        return 1 / components.parameters[0]

    def variances(self, components: Components) -> np.ndarray:
        return components.parameters[0] ** -2.0

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.exponential(self.means(components)[which])

    def position(self, components: Components) -> np.ndarray:
        return np.log(components.parameters[0])

    def embed(self, chunk: Chunk) -> np.ndarray:
        return np.cbrt(chunk.values)


class GammaFamily(LinearFamily):
    """Its features are x and log x."""

    name = "gamma"
    title = _("Gamma")
    parameter_names = ("shapes", "rates")
    needs = _("the gamma family needs values above 0")

    def outside(self, values: np.ndarray) -> np.ndarray:
        return values <= 0

    def prepare(self, chunk: Chunk) -> Chunk:
        return super().prepare(chunk)._replace(features=np.vstack([chunk.values, np.log(chunk.values)]))

    def components(self, *parameters: np.ndarray) -> Components:
        shapes, rates = parameters
        intercepts = np.hstack([shapes * np.log(rates), -gammaln(shapes)])
        return Components(parameters, (np.hstack([-rates, shapes - 1]), intercepts))

    def from_means(self, means: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        mean = np.maximum(means[:, : self.d], 1e-290)
        gap = np.log(mean) - means[:, self.d :]
        at_floor = gap < 0.5 / GREATEST_SHAPE
        shapes = gamma_shape(np.maximum(gap, 0.5 / GREATEST_SHAPE))
        return [shapes, shapes / mean], at_floor

    def position(self, components: Components) -> np.ndarray:
        return np.array([np.log(components.parameters[0]), 3 * np.log(self.means(components))])

    def borrowing(
        self,
        components: Components,
        needy: np.ndarray,
        starved: np.ndarray,
        donors: Components,
        rows: np.ndarray,
    ) -> Components:
        shapes = components.parameters[0]
        lacking = needy[:, None] & (starved[:, None] | (shapes > 0.99 * GREATEST_SHAPE))
        shapes = np.where(lacking, 1 / np.average(1 / donors.parameters[0], 0, rows), shapes)
        return self.components(shapes, shapes / self.means(components))

    def keeping_spread(self, new: Components, old: Components, held: np.ndarray) -> Components:
        shapes = np.where(held[:, None], old.parameters[0], new.parameters[0])
        return self.components(shapes, shapes / self.means(new)).with_floored(
            np.where(held, 0, new.floored or 0)
        )

    def fewest_rows(self) -> int:
        return 3

    def means(self, components: Components) -> np.ndarray:
        return components.parameters[0] / components.parameters[1]

    def variances(self, components: Components) -> np.ndarray:
        return self.means(components) / components.parameters[1]

    def sample(self, components: Components, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shapes, rates = components.parameters
        return rng.gamma(shapes[which], 1 / rates[which])

    def embed(self, chunk: Chunk) -> np.ndarray:
        return np.log(chunk.values)
