"""The Kalman filter as an estimator."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.arrays import (
    as_choice,
    as_count,
    as_generator,
    as_matrix,
    as_numbers,
    as_tolerance,
    default_names,
    index_times,
)
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import Model, NotFitted, is_auto, read_only
from chalkwork.models.kalman import fitting, results, storage
from chalkwork.models.kalman.live import Tracker
from chalkwork.models.kalman.pieces import Noise, Piece, chosen_pieces
from chalkwork.models.kalman.problem import Learning, Values
from chalkwork.models.kalman.sampling import draw
from chalkwork.models.kalman.storage import Fit
from chalkwork.models.kalman.structures import Structure, as_structure
from chalkwork.models.kalman.sweeps import Contradiction
from chalkwork.models.kalman.system import MATRICES, Series, System, as_series, as_system
from chalkwork.models.kalman.weak_start import sweep
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _in_use(name: str) -> Any:
    return property(
        lambda self: read_only(self._system.shown(name)), doc=f"The {name} in use: fitted, or as given."
    )


class KalmanFilter(Model):
    """``x[t] = transition @ x[t-1] + control @ inputs[t] + noise`` and ``y[t] = observation @ x[t] + noise``.

    ``initial_mean`` and ``initial_cov`` describe the state at the first reading. Without ``initial_cov``,
    or where its variances are infinite, the start is exactly diffuse. A matrix with a first axis for time
    has an entry for each row of ``y``. The model can be used at once; `fit` learns the matrices named in
    ``learn``, by default the two noise covariances. See docs/kalman.md.
    """

    _STEPS = "chalkwork.models.kalman.steps"
    _fit: Fit | None = None

    def __init__(
        self,
        transition: Any,
        observation: Any,
        transition_cov: Any,
        observation_cov: Any,
        initial_mean: Any = None,
        initial_cov: Any = None,
        control: Any = None,
        *,
        states: Any = None,
        learn: Any = "auto",
        covariance: str = "full",
        method: str = "likelihood",
        max_iter: int = 1000,
        tol: float = 1e-10,
        structure: Structure | None = None,
    ) -> None:
        self.transition, self.observation, self.control = transition, observation, control
        self.transition_cov, self.observation_cov = transition_cov, observation_cov
        self.initial_mean, self.initial_cov = initial_mean, initial_cov
        self.states, self.learn, self.covariance, self.structure = states, learn, covariance, structure
        self.method, self.max_iter, self.tol = method, max_iter, tol
        self.states_  # noqa: B018 (the model is for use at once, so bad matrices are refused at once)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in MATRICES:
            self.__dict__.pop("_given", None)
        super().__setattr__(name, value)

    @classmethod
    def _ready_made(cls, structure: Structure, settings: dict[str, Any]) -> Self:
        return cls(*structure.matrices(), structure=structure, **settings)

    @classmethod
    def local_level(cls, variances: Any = None, *, dimensions: int = 1, **settings: Any) -> Self:
        """A level that wanders. `fit` learns those of the ``variances`` level and measurement not given."""
        return cls._ready_made(as_structure("level", dimensions, variances), settings)

    @classmethod
    def local_trend(cls, variances: Any = None, *, dimensions: int = 1, **settings: Any) -> Self:
        """A level and a slope that both wander. Its variances are level, slope and measurement."""
        return cls._ready_made(as_structure("trend", dimensions, variances), settings)

    @classmethod
    def seasonal(
        cls,
        period: float,
        variances: Any = None,
        *,
        trend: bool = False,
        harmonics: int | None = None,
        dimensions: int = 1,
        **settings: Any,
    ) -> Self:
        """A local level or trend, plus a pattern that repeats and drifts by the variance season."""
        kind, period = "trend" if trend else "level", float(as_numbers(period, "period", 0))
        return cls._ready_made(as_structure(kind, dimensions, variances, period, harmonics), settings)

    @classmethod
    def constant_velocity(
        cls, variances: Any = None, *, dimensions: int = 1, dt: float = 1.0, **settings: Any
    ) -> Self:
        """A position, read every ``dt``, and its velocity. Its variances are acceleration and measurement."""
        return cls._ready_made(as_structure("velocity", dimensions, variances, dt=dt), settings)

    @cached_property
    def _given(self) -> System:
        return as_system({name: getattr(self, name) for name in MATRICES})

    def __sklearn_is_fitted__(self) -> bool:
        made = self.structure
        return bool(self._fit or not made or len(made.variances) == len(made.noise_names()))

    @property
    def _system(self) -> System:
        self._check_fitted()
        return self._fit.system if self._fit else self._given

    @property
    def _structure(self) -> Structure | None:
        return self._fit.structure if self._fit else self.structure

    @property
    def _names(self) -> list[str] | None:
        return self._fit.names if self._fit else None

    @property
    def _record(self) -> fitting.Record:
        if self._fit is None:
            raise NotFitted(_("This {model} is not fitted yet: call fit first.", model=type(self).__name__))
        return self._fit.record

    transition_, observation_, control_ = _in_use("transition"), _in_use("observation"), _in_use("control")
    transition_cov_, observation_cov_ = _in_use("transition_cov"), _in_use("observation_cov")
    initial_mean_, initial_cov_ = _in_use("initial_mean"), _in_use("initial_cov")
    log_likelihood_ = property(lambda self: self._record.history[-1])
    history_ = property(lambda self: list(self._record.history))
    n_iter_ = property(lambda self: len(self._record.history) - 1)
    converged_ = property(lambda self: self._record.converged)

    @property
    def states_(self) -> list[str]:
        n = (self._fit.system if self._fit else self._given).n_states
        if self.states is None:
            return self._structure.states() if self._structure else default_names(n)
        names = [str(name) for name in np.ravel(np.array(self.states, dtype=object))]
        if not len(names) == len(set(names)) == n:
            raise InputError(_("states must hold {count} different names, one for each state.", count=n))
        return names

    @property
    def columns_(self) -> list[str]:
        return self._blank().columns

    @property
    def variances_(self) -> dict[str, Any]:
        """A ready-made model's variances by name: one number each, or one for each column."""
        self._check_fitted()
        variances = self._fit.variances if self._fit else self.structure.variances if self.structure else {}
        return {
            name: np.array(values) if len(values) > 1 else values[0] for name, values in variances.items()
        }

    def _learning(self, system: System, series: Series, learn: Any) -> Learning:
        """The problem of fitting ``system``. The pieces of its noise are as large as they are there."""
        covariance = as_choice(self.covariance, "covariance", ("full", "diagonal"))
        if self.structure:
            return Learning(self._given, self.structure.free_noises(), series)
        pieces = chosen_pieces(system, learn, covariance)
        return Learning(fitting.without(system, pieces), pieces, series)

    def _at_fit(self, series: Series) -> tuple[Learning, Values]:
        """The problem of fitting the noise again, and the fitted values in its terms."""
        assert self._fit is not None
        problem = self._learning(
            self._system, series, [name for name in self._fit.learned if name.endswith("_cov")]
        )
        if not self.structure:
            return problem, fitting.as_given(problem)
        learned = [value for name in self._fit.learned for value in self._fit.variances[name]]
        return problem, tuple(np.sqrt(learned).reshape(-1, 1, 1))

    def fit(self, y: Any, inputs: Any = None, lengths: Any = None) -> Self:
        method = as_choice(self.method, "method", fitting.METHODS)
        max_iter, tol = as_count(self.max_iter, "max_iter"), as_tolerance(self.tol)
        if self.structure and not is_auto(self.learn):
            raise InputError(
                _("A ready-made model learns the variances that are not given: leave learn out.")
            )
        problem = self._learning(self._given, as_series(self._given, y, inputs, lengths), self.learn)
        if not problem.pieces:
            raise InputError(
                _(
                    "There is nothing to learn: the noise is given, or 0, or varies with time. Use the "
                    "model without fit."
                )
            )
        if self.structure:
            fitting.check_each_column(problem)
        with progress.stage(_("Fitting")):
            values, record = fitting.learn(problem, not self.structure, method, max_iter, tol)
        names = [name for piece in problem.pieces for name in _learned(piece)]
        learned, variances = list(dict.fromkeys(names)), {}
        if made := self.structure:
            variances = {name: [*made.variances.get(name, [])] for name in made.noise_names()}
            for name, root in zip(names, values, strict=True):
                variances[name].append(root.item() ** 2)
        system = problem.system(values)
        if hasattr(inputs, "columns"):
            system = replace(system, input_names=as_matrix(inputs).names)
        self._fit = Fit(system, record, problem.series.names, self.structure, variances, learned)
        self._warn()
        return self

    def _blank(self) -> Series:
        system = self._system
        empty = np.empty((0, system.n_sensors)), np.empty((0, system.control.shape[2]))
        return Series(*empty, np.array([0, 0]), self._names)

    def _series(self, y: Any, inputs: Any = None, lengths: Any = None) -> Series:
        series = as_series(self._system, y, inputs, lengths, self._names)
        return series._replace(names=series.names or self._names)

    def _case(self, y: Any, inputs: Any = None, lengths: Any = None) -> results.Case:
        series = self._blank() if y is None else self._series(y, inputs, lengths)
        series = series._replace(y=series.y.copy())
        return results.Case(self._system, series, self.states_, self._structure, index_times(y))

    def filter(self, y: Any, inputs: Any = None, lengths: Any = None) -> results.Estimates:
        """Each state, given the readings up to its row. Use this in a backtest."""
        return results.estimates(self._case([] if y is None else y, inputs, lengths), smooth=False)

    def smooth(self, y: Any, inputs: Any = None, lengths: Any = None) -> results.Estimates:
        """Each state, given its whole sequence."""
        return results.estimates(self._case([] if y is None else y, inputs, lengths), smooth=True)

    def log_likelihood(self, y: Any, inputs: Any = None, lengths: Any = None) -> float:
        """The log-density of the readings, given those that pin down a diffuse start."""
        try:
            return sweep(self._system, self._series(y, inputs, lengths)).log_likelihood
        except Contradiction:
            return -math.inf

    def score(self, y: Any, inputs: Any = None, lengths: Any = None) -> float:
        """The log-likelihood for a row."""
        return self.log_likelihood(y, inputs, lengths) / len(y)

    def forecast(
        self,
        y: Any,
        steps: int,
        inputs: Any = None,
        future_inputs: Any = None,
        lengths: Any = None,
        level: float = 0.95,
    ) -> results.Forecast:
        """The next readings of the last sequence, with intervals."""
        case = self._case([] if y is None else y, inputs, lengths)
        _bounds, filtering = sweep(case.system, case.series).parts[-1]
        return results.forecast(case, filtering, len(case.series.y), steps, future_inputs, level)

    def live(self, y: Any = None, inputs: Any = None) -> Tracker:
        """A filter that takes one reading at a time, after the rows ``y`` if any are given."""
        return Tracker(self._case(y, inputs))

    def sample(
        self, n: int, rng: Any = None, inputs: Any = None, start: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The readings and the states of one sequence. A diffuse state begins at ``start`` or its mean."""
        return draw(self._system, n, as_generator(rng), inputs, start)

    def plot(self, X: Any = None, lang: str | None = None, *, time: Any = None, **data: Any) -> "Figure":
        """The readings ``X`` with the smoothed state. Without them, a sequence that the model might give."""
        if X is None:
            system = self._system
            count = min({200, *(len(getattr(system, name)) for name in MATRICES)} - {1})
            data = {"inputs": 0} if system.control.size else {}
            X = self.sample(count, 0, **data)[0]
        return later("models.kalman.pictures.picture")(self._case(X, **data), True, time, lang)

    def _title(self) -> Message:
        return self._structure.title() if self._structure else _("Kalman filter")

    def _notes(self) -> list[Message]:
        if self._fit is None:
            return []
        if self._record.exact:
            return [
                _(
                    "The model can foretell some readings exactly, so the likelihood has no maximum and "
                    "their noise is set to 0."
                )
            ]
        if self._record.converged or self.tol == 0:
            return []
        if self.n_iter_ >= self.max_iter:
            return [_("The fit reached its limit of iterations before it converged: raise the limit.")]
        return [
            _(
                "The fit stopped where the likelihood still rises. One column may be an exact mix of the "
                "others."
            )
        ]

    def to_dict(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"model": "kalman", "states": self.states_, "columns": self.columns_}
        facts |= {name: self._system.shown(name) for name in MATRICES}
        if structure := self._structure:
            facts |= {**structure._asdict(), "variances": self.variances_}
        if self._fit:
            facts |= {
                "log_likelihood": self.log_likelihood_,
                "converged": self.converged_,
                "n_iter": self.n_iter_,
            }
        return plain(facts | {"notes": self.notes_})

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"KalmanFilter(structure={self.structure})" if self.structure else super().__repr__(N_CHAR_MAX)

    def _saved(self) -> Contents:
        return storage.saved(self)

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        model = cls(**storage.matrices(contents, "given_"), **contents.header["settings"])
        model.structure = storage.structure(contents.header["structure"], model._given)
        model._fit = storage.fit(contents)
        return model


def _learned(piece: Piece) -> list[str]:
    return [piece.name or piece.target] if isinstance(piece, Noise) else piece.names
