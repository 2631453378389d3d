"""The hidden Markov model estimator."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.distributions import Distribution
from chalkwork.engine.log_chain import BestPath
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Rows, is_dask, portable
from chalkwork.engine.sequence_parts import by_sequences, is_bag, sequence_parts
from chalkwork.engine.sequences import Segment
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, index_times
from chalkwork.io.labels import Label, as_labels, label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _, ngettext
from chalkwork.models.base import read_only
from chalkwork.models.hmm.data import Series, part_series, state_names, states_seen
from chalkwork.models.hmm.problem import (
    HMMProblem,
    Parameters,
    count_parameters,
    log_likelihood,
    naming_the_impossible_row,
)
from chalkwork.models.hmm.sampling import rows_to_show
from chalkwork.models.hmm.typed import as_allowed, typed_parameters
from chalkwork.models.latent.fitting import TYPICAL_K, bic
from chalkwork.models.latent.model import LatentModel, Sample
from chalkwork.models.outside import CheckpointPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chalkwork.models.hmm.results import Forecast, Path

# Counted for a start or a move that was never seen, which would otherwise be impossible in new data.
_LEAST_COUNT = 1e-6
MOST_FORECAST_CELLS = 10_000_000


class HMM(LatentModel):
    """A hidden state moves as a Markov chain, and each state emits rows from its own distribution.

    Several sequences are joined end to end in ``X`` with their ``lengths``, or named in a frame's column
    ``sequence``, or are the elements of a Dask bag. ``allowed`` is a matrix that is false for each forbidden
    transition, or a dict from each state to those that it may move to; a zero in ``init``'s transition matrix
    forbids one too. States are ordered by their means unless ``init``, ``allowed`` or known states give them
    a meaning. The other settings are those of `Mixture`.
    """

    _STEPS = "chalkwork.models.hmm.steps"
    _K_SETTING = "n_states"
    _MOST_K = 1024
    _Parameters = Parameters

    def __init__(
        self,
        n_states: int | str = "auto",
        family: str = "gaussian",
        covariance: str = "full",
        init: "HMM | None" = None,
        n_init: int | str = "auto",
        max_iter: int = 1000,
        tol: float = 1e-7,
        random_state: Any = None,
        max_k: int = 30,
        allowed: Any = None,
    ) -> None:
        self.n_states = n_states
        self.family = family
        self.covariance = covariance
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.max_k = max_k
        self.allowed = allowed

    @classmethod
    def from_parameters(
        cls,
        start: Any,
        transition: Any,
        emissions: Any,
        states: Sequence[Label] | None = None,
        symbols: Sequence[Label] | None = None,
    ) -> Self:
        """A model that is ready to use. Each argument is a list in state order, or a dict by state name.

        An emission is a distribution, a dict ``{symbol: probability}`` or the probabilities of ``symbols``.
        """
        family, parameters, names = typed_parameters(start, transition, emissions, states, symbols)
        model = cls._typed_in(family, parameters)
        model._states, model._allowed = names, parameters.transition > 0
        return model._start_from_itself()

    def fit(
        self,
        X: Any,
        lengths: Any = None,
        states: Any = None,
        *,
        sequence: str | None = None,
        checkpoint: CheckpointPath = None,
    ) -> Self:
        """Baum-Welch. ``states`` labels each row whose state is known, and is None, NaN or -1 elsewhere.

        ``checkpoint`` is a model file that is kept up to date, and that the same call resumes from.
        """
        parts, family, columns = self._training_data(sequence_parts(X, states, lengths, sequence), None)
        names = None if self.init is None else self.init._states
        allowed, names = (None, names) if self.allowed is None else as_allowed(self.allowed, names)
        k = self._requested_k(family, None if allowed is None else len(allowed))
        known, all_known = None, False
        if states is not None:
            seen, all_known = states_seen(parts)
            labels = state_names(seen, k) if names is None else list(names)
            if allowed is not None and names is None and labels != list(range(len(allowed))):
                raise InputError(
                    _(
                        "With named states, give allowed by name too: a dict from each state to those that "
                        "it may move to."
                    )
                )
            if seen:
                known = names = labels
                k = self._requested_k(family, len(labels))
        if self.init is not None:
            possible = self.init.transition_ > 0
            if allowed is not None and (allowed.shape != possible.shape or (possible & ~allowed).any()):
                raise InputError(_("init has a transition that allowed forbids: set it to 0."))
            allowed = possible
        # From a given start, or where several sequences are wholly labelled, the counts stand as they are.
        exact = self.init is not None or (
            all_known and (lengths is not None or sequence is not None or is_bag(X))
        )
        series = parts.map(part_series, family, k or TYPICAL_K, known, parts.in_memory)
        problem = HMMProblem(family, series, allowed, 0.0 if exact else _LEAST_COUNT)
        del parts  # So that workers keep the chunks alone.

        def finish(model: HMM) -> None:
            model._states, model._allowed = names or list(range(model._k)), allowed

        self._fit(problem, k, columns, checkpoint, reorder=names is None and allowed is None, finish=finish)
        self._warn()
        return self

    @property
    def n_states_(self) -> int:
        return self._k

    @property
    def states_(self) -> np.ndarray:
        """The states' names; 0, 1, 2 and so on unless they were given others."""
        self._check_fitted()
        return label_array(self._states)

    @property
    def start_(self) -> np.ndarray:
        self._check_fitted()
        return read_only(self._parameters.start)

    @property
    def transition_(self) -> np.ndarray:
        """Entry (i, j) is the probability of moving from state i to state j."""
        self._check_fitted()
        return read_only(self._parameters.transition)

    @property
    def emissions_(self) -> list[Distribution]:
        return self._distributions()

    @property
    def n_parameters_(self) -> int:
        k = self._k
        return count_parameters(self._family, k, self._allowed)

    def _read(self, X: Any, lengths: Any, states: Any = None) -> Series:
        rows = Rows(self._cells(X), states, lengths=lengths)
        return part_series(rows, self._family, self._k, self._states, True)

    def _totals(self, X: Any, lengths: Any, sequence: str | None) -> tuple[float, int]:
        """The log-likelihood, and the number of rows that have something observed."""
        total, rows = self._sum(sequence_parts(X, None, lengths, sequence), HMM._part_totals)
        return total, rows or 1

    def _part_totals(self, rows: Rows, alone: bool) -> Sums:
        series = self._read(rows.X, rows.lengths)
        count = sum(int(chunk.observed_weights().sum()) for chunk in series.chunks)
        return Sums((log_likelihood(series, self._parameters), count))

    def log_likelihood(self, X: Any, lengths: Any = None, *, sequence: str | None = None) -> float:
        """The total over the sequences; minus infinity if the model cannot produce them."""
        return self._totals(X, lengths, sequence)[0]

    def score(self, X: Any, lengths: Any = None, *, sequence: str | None = None) -> float:
        """The mean log-likelihood of a row."""
        total, rows = self._totals(X, lengths, sequence)
        return total / rows

    def bic(self, X: Any, lengths: Any = None, *, sequence: str | None = None) -> float:
        total, rows = self._totals(X, lengths, sequence)
        return bic(total, self.n_parameters_, rows, rows)

    def _each_step(
        self, answer: Callable[["HMM", Series], np.ndarray], no_rows: np.ndarray, X: Any, *beside: Any
    ) -> np.ndarray:
        """``beside`` is the states, the lengths and the sequence column. Dask's data is answered lazily."""
        model = portable(self) if is_dask(X) else self
        return by_sequences(
            lambda rows: answer(model, model._read(rows.X, rows.lengths, rows.y)), no_rows, X, *beside
        )

    def filter(self, X: Any, lengths: Any = None, *, sequence: str | None = None) -> np.ndarray:
        """The probability of each state at each step, given that step and those before it only."""
        return self._each_step(HMM._filter, np.empty((0, self._k)), X, None, lengths, sequence)

    def _filter(self, series: Series) -> np.ndarray:
        with naming_the_impossible_row():
            return self._parameters.chain().filter(series.sequences, series.scores(self._components))

    def smooth(
        self, X: Any, lengths: Any = None, states: Any = None, *, sequence: str | None = None
    ) -> np.ndarray:
        """The probability of each state at each step, given the whole sequence and any known ``states``."""
        return self._each_step(HMM._smooth, np.empty((0, self._k)), X, states, lengths, sequence)

    def _smooth(self, series: Series) -> np.ndarray:
        out = np.empty((series.sequences.n_rows, self._k))

        def keep(segment: Segment, posterior: np.ndarray) -> int:
            out[segment.rows] = np.minimum(posterior[:, : segment.size], 1.0).T
            return 0

        with naming_the_impossible_row():
            self._parameters.chain().smooth(series.sequences, series.scores(self._components), keep)
        return out

    def _best_path(self, series: Series) -> BestPath:
        with naming_the_impossible_row():
            return self._parameters.chain().logs.best_path(series.sequences, series.scores(self._components))

    def _named(self, path: np.ndarray) -> np.ndarray:
        return path if self._states == list(range(self._k)) else self.states_[path]

    def predict(
        self, X: Any, lengths: Any = None, states: Any = None, *, sequence: str | None = None
    ) -> np.ndarray:
        """The likeliest whole path of states, by Viterbi's algorithm."""
        self._check_fitted()
        no_rows = self._named(np.empty(0, dtype=np.intp))
        return self._each_step(HMM._path, no_rows, X, states, lengths, sequence)

    def _path(self, series: Series) -> np.ndarray:
        return self._named(self._best_path(series).states)

    def viterbi(self, X: Any, lengths: Any = None, states: Any = None) -> "Path":
        """`predict`, with the path's probability and its working."""
        from chalkwork.models.hmm.results import best_path

        return best_path(self, self._read(X, lengths, states))

    def forecast(self, X: Any, steps: int = 1, lengths: Any = None) -> "Forecast":
        """The states and emissions of the ``steps`` steps after the last row."""
        from chalkwork.models.hmm.results import forecast

        widest = max(self._k, getattr(self._family, "n_symbols", self._family.d))
        steps = as_count(steps, "steps", most=MOST_FORECAST_CELLS // widest)
        return forecast(self, self._filter(self._read(X, lengths))[-1], steps)

    def impute(self, X: Any, lengths: Any = None) -> Any:
        """``X`` with each missing cell set to its mean, or likeliest symbol, given its whole sequence."""
        series = self._read(X, lengths)
        smoothed = self._smooth(series)
        return self._imputed(
            X, series.chunks, lambda c: np.pad(smoothed[c.rows].T, ((0, 0), (0, len(c.weights) - c.size)))
        )

    def sample(self, n: int = 1, rng: Any = None) -> Sample:
        """One sequence of ``n`` rows, and its states."""
        self._check_fitted()
        generator = self._generator(rng)
        path = self._parameters.chain().sample(as_count(n, "n", 0), generator)
        return Sample(self._draw(path, generator), self._named(path))

    @property
    def _titles(self) -> list[Message]:
        return [_("state {name}", name=name) for name in self._states]

    def _title(self) -> Message:
        return ngettext(
            "{family} hidden Markov model with {count} state",
            "{family} hidden Markov model with {count} states",
            count=self._k,
            family=self._family.title,
        )

    def plot(
        self,
        X: Any = None,
        lang: str | None = None,
        *,
        lengths: Any = None,
        states: Any = None,
        time: Any = None,
        sequence: str | None = None,
    ) -> "Figure":
        """``time`` gives each row its place on the horizontal axis."""
        from chalkwork.models.hmm.pictures import picture

        self._check_fitted()
        X, data, _note = self._in_memory(
            X, {"lengths": lengths, "states": states, "sequence": sequence, "time": time}
        )
        time = data.pop("time", None)
        return picture(self, None if X is None else self._read(X, **data), time, lang)

    def _in_memory(self, X: Any, data: dict[str, Any]) -> tuple[Any, dict[str, Any], Message | None]:
        if "time" in data and data["time"] is None:
            data = data | {"time": index_times(X)}
        return rows_to_show(X, **data)

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": "hmm",
            "n_states": self._k,
            "states": self._states,
            "start": self.start_.tolist(),
            "transition": self.transition_.tolist(),
            "emissions": [emission.to_dict() for emission in self.emissions_],
            **super().to_dict(),
        }

    def _contents(self) -> Contents:
        header, arrays = super()._contents()
        if self._allowed is not None:
            arrays["allowed"] = self._allowed.astype(float)
        return Contents({**header, "states": self._states}, arrays)

    def _restore(self, contents: Contents) -> None:
        self._states = as_labels(contents.header["states"], "states")
        k = len(self._states)
        if k != contents.header["k"]:
            raise ValueError("states")
        self._allowed = contents.array("allowed", (k, k)) > 0 if "allowed" in contents.arrays else None
        if self.allowed == "by name":
            names = np.array(self._states, dtype=object)
            self.allowed = {
                name: names[row].tolist()
                for name, row in zip(names, contents.array("allowed", (k, k)) > 0, strict=True)
            }
        super()._restore(contents)
