"""The mixture estimator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.distributions import Distribution
from chalkwork.distributions.families import Family
from chalkwork.distributions.stacking import stack
from chalkwork.engine.blocks import Block
from chalkwork.engine.chunks import Chunk, gather
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.engine.parts import Rows, by_rows, row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_probabilities
from chalkwork.language import Message, _, ngettext
from chalkwork.models.base import read_only
from chalkwork.models.latent.fitting import TYPICAL_K, bic, observed
from chalkwork.models.latent.model import LatentModel, Sample
from chalkwork.models.mixture.problem import (
    MixtureProblem,
    Parameters,
    Responsibilities,
    chunk_bounds,
    count_parameters,
    possible_shares,
    responsibilities,
)
from chalkwork.models.outside import CheckpointPath, part_weights, refuse_no_weight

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

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, checkpoint: CheckpointPath = None
    ) -> Self:
        """A row of weight w counts as w copies of that row. ``y`` is for scikit-learn, and is ignored.

        ``checkpoint`` is a model file that is kept up to date, and that the same call resumes from.
        """
        parts, family, names = self._training_data(row_parts(X, None, sample_weight), y)
        k = self._requested_k(family)
        problem = MixtureProblem(family, parts.map(_block, family, k or TYPICAL_K, parts.in_memory))
        del parts  # So that workers keep the chunks alone.
        if sample_weight is not None:
            refuse_no_weight(problem.scale)
        self._fit(problem, k, names, checkpoint, reorder=True)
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

    def _read(self, X: Any, sample_weight: Any = None, alone: bool = True) -> list[Chunk]:
        return _chunks(self._cells(X), sample_weight, self._family, self._k, alone)

    def _weigh(self, chunk: Chunk) -> Responsibilities:
        return responsibilities(self._family, self._components, self._parameters.log_weights(), chunk)

    def _shares(self, chunk: Chunk) -> np.ndarray:
        return possible_shares(self._family, self._parameters, chunk)

    def _totals(self, X: Any, sample_weight: Any) -> Sums:
        """The log-likelihood, and the weight and the number of the rows that have something observed."""
        return self._sum(row_parts(X, None, sample_weight), Mixture._part_totals)

    def _part_totals(self, rows: Rows, alone: bool) -> Sums:
        chunks = self._read(rows.X, rows.weights, alone)
        total = map_reduce(lambda chunk: self._weigh(chunk).log_likelihood, chunks)
        return Sums((total, *observed(Block(chunks))))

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

    @by_rows(lambda _model: np.empty(0))
    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each row."""
        chunks = self._read(X)
        return gather(lambda chunk: self._weigh(chunk).log_densities, chunks, np.empty(chunks[-1].stop))

    @by_rows(lambda model: np.empty((0, model._k)))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The responsibilities: the probability of each component, given each row."""
        chunks = self._read(X)
        return gather(self._shares, chunks, np.empty((chunks[-1].stop, self._k)))

    @by_rows(lambda _model: np.empty(0, dtype=np.intp))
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
        return picture(self, self._in_memory(X, {})[0], lang)

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": "mixture",
            "n_components": self._k,
            "weights": self.weights_.tolist(),
            "components": [component.to_dict() for component in self.components_],
            **super().to_dict(),
        }


def _chunks(cells: np.ndarray, weights: Any, family: Family, k: int, alone: bool) -> list[Chunk]:
    n = len(cells)
    return family.chunks(cells, part_weights(weights, n, alone), chunk_bounds(n, family, k))


def _block(rows: Rows, family: Family, k: int, alone: bool) -> Block:
    return Block(_chunks(rows.X, rows.weights, family, k, alone), rows.start)
