"""The estimator that `Mixture` and `HMM` extend."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import DensityMixin

from chalkwork.distributions import Distribution
from chalkwork.distributions.families import FAMILIES, Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.gaussian import GaussianFamily, as_covariance
from chalkwork.distributions.stacking import stack, unstack
from chalkwork.engine import progress
from chalkwork.engine.chunks import Chunk, gather
from chalkwork.engine.em import Run
from chalkwork.engine.parts import Parts, Rows
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import (
    NotANumber,
    as_choice,
    as_count,
    as_generator,
    as_tolerance,
    shaped_like,
)
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import is_auto
from chalkwork.models.latent import storage
from chalkwork.models.latent.fitting import TYPICAL_K, Candidate, LatentProblem, Record, bic
from chalkwork.models.latent.notes import fit_notes
from chalkwork.models.latent.search import Search, borrowers
from chalkwork.models.outside import CheckpointPath, LargeModel

if TYPE_CHECKING:
    import pandas as pd

MOST_PARAMETERS = 50_000_000


class Sample(NamedTuple):
    X: np.ndarray
    labels: np.ndarray  # the component or state behind each row


class LatentModel(DensityMixin, LargeModel):
    """``_parameters`` is a named tuple of probability arrays and then ``components``."""

    family: str
    covariance: str
    n_init: int | str
    max_iter: int
    tol: float
    max_k: int
    random_state: Any

    _K_SETTING: ClassVar[str]
    _MOST_K: ClassVar[int]
    _Parameters: ClassVar[Any]

    def _adopt(
        self, family: Family, parameters: Any, start: Any, record: Record | None, names: list[str] | None
    ) -> None:
        self._family, self._parameters, self._start, self._record = family, parameters, start, record
        self._set_columns(family.d, names)

    @classmethod
    def _typed_in(cls, family: Family, parameters: Any) -> Self:
        k = as_count(parameters.components.k, cls._K_SETTING, most=cls._MOST_K)
        model = cls(
            **{cls._K_SETTING: k}, family=family.name, covariance=getattr(family, "covariance", "full")
        )
        model._adopt(family, parameters, parameters, None, None)
        return model

    def _start_from_itself(self) -> Self:
        """So that ``fit`` goes on from the parameters that were typed in."""
        self.init = copy.copy(self)
        return self

    # Fitting

    def _family_name(self) -> str:
        name = as_choice(self.family, "family", list(FAMILIES))
        if self.init is None:
            return name
        if not isinstance(self.init, type(self)):
            raise InputError(
                _("init must be a {model}, fitted or made by from_parameters.", model=type(self).__name__)
            )
        self.init._check_fitted()
        return self.init._family.name if name == "gaussian" else name

    def _training_data(self, parts: Parts[Rows], y: Any) -> tuple[Parts[Rows], Family, list[str] | None]:
        """The parts with each ``X`` as cells, the family, and the columns' own names."""
        name = self._family_name()
        covariance = as_covariance(self.covariance)
        try:
            parts, matrix = self._training_rows(parts, y, labels=name == "categorical")
        except NotANumber as error:
            raise InputError(
                _("{problem} For labels, use the categorical family.", problem=error.message)
            ) from None
        columns, known = matrix.columns, getattr(self.init, "_family", None)
        family: Family
        if name == "gaussian":
            family = GaussianFamily(columns, covariance)
        elif name != "categorical":
            family = FAMILIES[name](columns)
        elif isinstance(known, CategoricalFamily) and known.d == len(columns):
            family = CategoricalFamily(columns, known.symbols)
        else:
            family = CategoricalFamily.seen_in(columns, parts)
        return parts, family, matrix.names

    def _requested_k(self, family: Family, implied: int | None = None) -> int | None:
        """None asks for a search. ``implied`` is the k that other arguments fix."""
        setting = getattr(self, self._K_SETTING)
        implied = self.init._k if self.init is not None else implied
        if is_auto(setting) and implied is None:
            _refuse_too_large(family, 1)
            return None
        k = as_count(implied if is_auto(setting) else setting, self._K_SETTING, most=self._MOST_K)
        if implied not in (None, k):
            raise InputError(
                _(
                    "{name} is {k}, but the other arguments describe {implied}.",
                    name=self._K_SETTING,
                    k=k,
                    implied=implied,
                )
            )
        _refuse_too_large(family, k)
        return k

    def _fit(
        self,
        problem: LatentProblem[Any],
        k: int | None,
        names: list[str] | None,
        checkpoint: CheckpointPath,
        *,
        reorder: bool,
        finish: Callable[[Any], None] = lambda _model: None,
    ) -> None:
        """``finish`` sets whatever else a fitted model has."""
        family, max_iter, tol = problem.family, as_count(self.max_iter, "max_iter"), as_tolerance(self.tol)
        n_init = None if is_auto(self.n_init) else as_count(self.n_init, "n_init")
        most = as_count(self.max_k, "max_k", most=self._MOST_K)
        pooled = family.calibrate(problem.blocks)
        if k is not None and self.init is None and problem.n_rows < k:
            raise InputError(
                _("There are too few rows (n_samples={rows}) for k = {k}.", rows=problem.n_rows, k=k)
            )
        given = None if self.init is None else self._given_start(family)
        rng: Any = as_generator(self.random_state) if given is None or checkpoint is not None else None

        def adopt(
            model: Self, run: Run[Any], n_starts: int, candidates: list[Candidate], finished: bool
        ) -> Self:
            components = run.parameters.components
            order = np.lexsort(family.means(components).T[::-1]) if reorder else np.arange(components.k)
            starved, borrowed = (
                which[order].nonzero()[0].tolist()
                for which in (problem.starved(run.statistics[-1].rows), borrowers(run))
            )
            outcome = run.history, run.converged, n_starts, problem.n_rows, problem.scale
            record = Record(*outcome, starved, borrowed, candidates, finished)
            model._adopt(family, run.parameters.take(order), run.start.take(order), record, names)
            finish(model)
            return model

        def standing(run: Run[Any]) -> tuple[int, float]:
            count = problem.n_parameters(run.parameters.components.k)
            return run.rank()[0], bic(run.objective, count, problem.scale, problem.n_rows)

        file = self._checkpoint(
            checkpoint,
            lambda: [names, family.settings().get("symbols"), problem.checksums()],
            [given, getattr(problem, "allowed", None)],
            rng,
            lambda runs: adopt(self.__sklearn_clone__(), min(runs, key=standing), 1, [], False),
        )
        begin = partial(Run if file is None else file.run, max_iter=max_iter, tol=tol)
        candidates: list[Candidate] = []
        n_starts = 1
        with progress.stage(_("Fitting")):
            if given is not None:
                with progress.stage(_("starting")):
                    run = begin(problem, given).climb()
            else:
                search = Search(problem, pooled, rng, n_init, begin, k or TYPICAL_K)
                most = min(most, MOST_PARAMETERS // max(family.n_parameters(1), 1))
                run, candidates = (
                    search.choose_k(most) if k is None else (search.best(k, choosing_k=False), [])
                )
                n_starts = search.n_starts[run.parameters.components.k]
        if run.objective == -np.inf:
            problem.refuse_impossible(run.parameters)
        adopt(self, run, n_starts, candidates, True)
        if file:
            file.write(self._file())

    def _given_start(self, family: Family) -> Any:
        given = self.init._parameters
        return given._replace(components=stack(self.init._distributions(), family)[1])

    # What was fitted

    @property
    def _components(self) -> Components:
        self._check_fitted()
        return self._parameters.components

    @property
    def _k(self) -> int:
        return self._components.k

    def _distributions(self) -> list[Distribution]:
        components = self._components
        return unstack(self._family, components)

    @property
    def _fit_record(self) -> Record:
        self._check_fitted()
        if self._record is None:
            raise AttributeError("this model was made by from_parameters, so it has no fit to describe")
        return self._record

    @property
    def log_likelihood_(self) -> float:
        """The total over the training rows, at the fitted parameters."""
        return self._fit_record.history[-1]

    @property
    def history_(self) -> np.ndarray:
        """The log-likelihood at the winning start, and after each iteration."""
        return np.array(self._fit_record.history)

    @property
    def converged_(self) -> bool:
        return self._fit_record.converged

    @property
    def n_iter_(self) -> int:
        return len(self._fit_record.history) - 1

    @property
    def stop_reason_(self) -> str:
        """``"converged"`` or ``"max_iter"``; in the checkpoint of an unfinished fit, ``"interrupted"``."""
        if not self._fit_record.finished:
            return "interrupted"
        return "converged" if self.converged_ else "max_iter"

    @property
    def selection_(self) -> "pd.DataFrame":
        """A row for each k that was tried; none if k was given."""
        import pandas as pd

        return pd.DataFrame(self._fit_record.candidates, columns=Candidate._fields)

    @property
    @abstractmethod
    def n_parameters_(self) -> int: ...

    @property
    @abstractmethod
    def _titles(self) -> list[Message]:
        """Each component as a sentence would call it, with its name in the slot ``name``."""

    def _notes(self) -> list[Message]:
        if (record := self._record) is None:
            return []
        return fit_notes(record, self._titles, self._components.floored, self.tol, self.max_k)

    # Using it

    def _cells(self, X: Any) -> np.ndarray:
        self._check_fitted()
        return self._matrix(X, labels=self._family.name == "categorical").cells

    def _generator(self, rng: Any) -> np.random.Generator:
        return as_generator(self.random_state if rng is None else rng)

    def _draw(self, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._family.decode(self._family.sample(self._components, which, rng))

    def _imputed(self, X: Any, chunks: list[Chunk], probabilities: Callable[[Chunk], np.ndarray]) -> Any:
        """``X`` in the form it came in, with each missing cell filled."""
        family = self._family

        def one(chunk: Chunk) -> np.ndarray:
            if not chunk.has_gaps:
                return chunk.values
            guess = family.guess(self._components, chunk, probabilities(chunk))
            return np.where(np.isnan(chunk.values), guess, chunk.values)

        filled = family.decode(gather(one, chunks, np.empty((chunks[-1].stop, family.d))))
        return shaped_like(X, filled, self._names)

    def to_dict(self) -> dict[str, Any]:
        result = {"columns": self.columns_, "family": self._family.name, "n_parameters": self.n_parameters_}
        if isinstance(self._family, GaussianFamily):
            result["covariance"] = self._family.covariance
        if (record := self._record) is not None:
            result |= {
                "log_likelihood": self.log_likelihood_,
                "bic": bic(self.log_likelihood_, self.n_parameters_, record.weight, record.n_rows),
                "converged": record.converged,
                "stop_reason": self.stop_reason_,
                "n_iter": self.n_iter_,
                "selection": [candidate._asdict() for candidate in record.candidates],
            }
        return {**result, "notes": self.notes_}

    # Files

    def _contents(self) -> Contents:
        return storage.to_contents(self._family, self._parameters, self._start, self._record)

    def _restore(self, contents: Contents) -> None:
        family, parameters, start, record = storage.from_contents(contents, self._Parameters)
        if self.init is not None:
            self.init = None
            self._adopt(family, start, start, None, self._names)
            self._start_from_itself()
        self._adopt(family, parameters, start, record, self._names)


def _refuse_too_large(family: Family, k: int) -> None:
    if (count := family.n_parameters(k)) > MOST_PARAMETERS:
        raise LimitError(
            _(
                "This model would have {count} parameters, and the limit is {most}: "
                "use fewer columns or components, or a diagonal covariance.",
                count=count,
                most=MOST_PARAMETERS,
            )
        )
