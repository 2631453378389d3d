"""The mixture estimator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.distributions import Distribution
from chalkwork.distributions.stacking import stack
from chalkwork.engine.chunks import Chunk, even_bounds, gather, rows_per_chunk
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_probabilities, as_weights
from chalkwork.language import Message, _, ngettext
from chalkwork.models.base import read_only
from chalkwork.models.latent.fitting import bic
from chalkwork.models.latent.model import TYPICAL_K, LatentModel, Sample
from chalkwork.models.mixture.problem import (
    MixtureProblem,
    Parameters,
    Responsibilities,
    count_parameters,
    possible_shares,
    responsibilities,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Mixture(LatentModel):
    """Each row comes from one of k distributions, picked with probabilities ``weights_``. Fitted by EM.

    ``n_components="auto"`` chooses k by BIC, up to ``max_k``. ``n_init`` starts race, unless ``init`` is a
    mixture to start from. EM stops when the log-likelihood has at most ``tol`` a row still to gain; with
    ``tol=0`` it takes exactly ``max_iter`` plain steps. Fitted components are ordered by their means.
    """

    _STEPS = "chalkwork.models.mixture.steps"
    _K_SETTING = "n_components"
    _MOST_K = 4096
    _Parameters = Parameters

    def __init__(
        self,
        n_components: int | str = "auto",
        family: str = "gaussian",
        covariance: str = "full",
        init: "Mixture | None" = None,
        n_init: int | str = "auto",
        max_iter: int = 1000,
        tol: float = 1e-7,
        random_state: Any = None,
        max_k: int = 30,
    ) -> None:
        self.n_components = n_components
        self.family = family
        self.covariance = covariance
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.max_k = max_k

    @classmethod
    def from_parameters(cls, weights: Any, components: Sequence[Distribution]) -> Self:
        """A mixture that is ready to use, with its components in the order given."""
        weights, (family, stacked) = as_probabilities(weights, "weights"), stack(components)
        if len(weights) != stacked.k:
            raise InputError(_("{name} needs {count} entries.", name="weights", count=stacked.k))
        return cls._typed_in(family, Parameters(weights, stacked))._start_from_itself()

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A row of weight w counts as w copies of that row. ``y`` is for scikit-learn, and is ignored."""
        matrix, family = self._training_data(X, y)
        k, n = self._requested_k(family), len(matrix.cells)
        bounds = even_bounds(0, n, rows_per_chunk(family.d, k or TYPICAL_K))
        chunks = family.chunks(matrix.cells, as_weights(sample_weight, n), bounds)
        self._fit(MixtureProblem(family, chunks), k, matrix.names, reorder=True)
        self._warn()
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, y, sample_weight).predict(X)

    @property
    def n_components_(self) -> int:
        return self._k

    @property
    def weights_(self) -> np.ndarray:
        self._check_fitted()
        return read_only(self._parameters.weights)

    @property
    def components_(self) -> list[Distribution]:
        return self._distributions()

    @property
    def n_parameters_(self) -> int:
        k = self._k
        return count_parameters(self._family, k)

    def _read(self, X: Any, sample_weight: Any = None) -> list[Chunk]:
        cells = self._cells(X)
        bounds = even_bounds(0, len(cells), rows_per_chunk(self._family.d, self._k))
        return self._family.chunks(cells, as_weights(sample_weight, len(cells)), bounds)

    def _weigh(self, chunk: Chunk) -> Responsibilities:
        return responsibilities(self._family, self._components, self._parameters.log_weights(), chunk)

    def _shares(self, chunk: Chunk) -> np.ndarray:
        return possible_shares(self._family, self._parameters, chunk)

    def _totals(self, X: Any, sample_weight: Any) -> Sums:
        """The log-likelihood, and the weight and the number of the rows that have something observed."""

        def one(chunk: Chunk) -> Sums:
            weights = chunk.observed_weights()
            return Sums(
                (self._weigh(chunk).log_likelihood, float(weights.sum()), int(np.count_nonzero(weights)))
            )

        return map_reduce(one, self._read(X, sample_weight))

    def log_likelihood(self, X: Any, sample_weight: Any = None) -> float:
        """The total over the rows."""
        return self._totals(X, sample_weight)[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of a row."""
        total, weight, _rows = self._totals(X, sample_weight)
        return total / (weight or 1)

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        total, weight, rows = self._totals(X, sample_weight)
        return bic(total, self.n_parameters_, weight, rows)

    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each row."""
        chunks = self._read(X)
        return gather(lambda chunk: self._weigh(chunk).log_densities, chunks, np.empty(chunks[-1].stop))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The responsibilities: the probability of each component, given each row."""
        chunks = self._read(X)
        return gather(self._shares, chunks, np.empty((chunks[-1].stop, self._k)))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest component of each row."""
        chunks = self._read(X)
        labels = np.empty(chunks[-1].stop, dtype=np.intp)
        return gather(lambda chunk: self._shares(chunk).argmax(axis=0), chunks, labels)

    def impute(self, X: Any) -> Any:
        """``X`` with each missing cell set to its mean, or likeliest symbol, given the rest of its row."""
        return self._imputed(X, self._read(X), self._shares)

    def sample(self, n: int = 1, rng: Any = None) -> Sample:
        """``n`` rows, and the component that each came from."""
        generator = self._generator(rng)
        which = generator.choice(self._k, as_count(n, "n", 0), p=self.weights_)
        return Sample(self._draw(which, generator), which)

    @property
    def _titles(self) -> list[Message]:
        return [_("component {name}", name=j) for j in range(self._k)]

    def _title(self) -> Message:
        return ngettext(
            "{family} mixture with {count} component",
            "{family} mixture with {count} components",
            count=self._k,
            family=self._family.title,
        )

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        from chalkwork.models.mixture.pictures import picture

        self._check_fitted()
        return picture(self, X, lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": "mixture",
            "n_components": self._k,
            "weights": self.weights_.tolist(),
            "components": [component.to_dict() for component in self.components_],
            **super().to_dict(),
        }
