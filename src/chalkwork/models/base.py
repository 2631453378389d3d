"""What every model has: its columns, notes on the fit, a summary, the working, a picture and a file."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from chalkwork.errors import FitWarning, InputError
from chalkwork.io import model_file
from chalkwork.io.arrays import Matrix, as_matrix, default_names
from chalkwork.language import Message, _
from chalkwork.working.steps import Section, Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NotFitted(InputError, NotFittedError):
    pass


class Model(BaseEstimator, ABC):
    init: Any
    n_features_in_: int
    feature_names_in_: np.ndarray
    # A module with the functions summary, findings, parameters, fitting and working.
    _STEPS: ClassVar[str]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin.init = self.init  # A clone of a starting model would have lost its parameters.
        return twin

    def _check_fitted(self) -> None:
        if "n_features_in_" not in vars(self):
            raise NotFitted(_("This {model} is not fitted yet: call fit first.", model=type(self).__name__))

    @property
    def columns_(self) -> list[str]:
        self._check_fitted()
        return self._names or default_names(self.n_features_in_)

    @property
    def _names(self) -> list[str] | None:
        return list(self.feature_names_in_) if "feature_names_in_" in vars(self) else None

    def _set_columns(self, count: int, names: list[str] | None) -> None:
        self.n_features_in_ = count
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif self._names:
            del self.feature_names_in_

    def _training_matrix(self, X: Any, y: Any, *, labels: bool = False) -> Matrix:
        """A frame's columns are taken in the order of the starting model's, if there is one."""
        matrix = as_matrix(X, self.init._names if isinstance(self.init, Model) else None, labels=labels)
        if y is not None and matrix.cells.shape[1] == 1 and np.ndim(X) == 1:
            # Two flat arrays are most likely meant as two columns, and y would be ignored.
            raise InputError(_("This model takes no y. Put every column in X, as a table."))
        return matrix

    def _matrix(self, X: Any, *, labels: bool = False) -> Matrix:
        self._check_fitted()
        matrix = as_matrix(X, self._names, labels=labels)
        if matrix.cells.shape[1] != self.n_features_in_:
            raise InputError(
                _(
                    "X has {given} features, but {model} is expecting {wanted} features as input. "
                    "Reshape your data so that each row is one observation.",
                    given=matrix.cells.shape[1],
                    model=type(self).__name__,
                    wanted=self.n_features_in_,
                )
            )
        return matrix

    @property
    def notes_(self) -> list[str]:
        """What deserves a second look in this fit. Each was also given as a `FitWarning`."""
        self._check_fitted()
        return [str(note) for note in self._notes()]

    def _warn(self) -> None:
        for note in self._notes():
            warnings.warn(str(note), FitWarning, stacklevel=3)

    @abstractmethod
    def _notes(self) -> list[Message]: ...

    @abstractmethod
    def _title(self) -> Message: ...

    @property
    def _steps(self) -> ModuleType:
        """The ``steps`` module beside the model, loaded only when some working is asked for."""
        self._check_fitted()
        return import_module(self._STEPS)

    def summary(self, lang: str | None = None) -> Working:
        """The parameters and how the fit went, in a few lines."""
        steps = self._steps.summary(self)
        return Working(self._title(), steps, lang, numbered=False)

    def explain(self, X: Any = None, lang: str | None = None, **data: Any) -> Working:
        """The working: what the model is and, given rows ``X``, its calculations on them.

        ``data`` is what `fit` takes beside ``X``, such as ``lengths`` or ``sample_weight``.
        """
        steps = self._steps
        fitting = [step for section in steps.fitting(self) for step in section.steps]
        working = [] if X is None else steps.working(self, X, **data)
        return Working(
            self._title(), [Section(_("The model"), steps.parameters(self) + fitting), *working], lang
        )

    def report(self, X: Any, lang: str | None = None, *, time: Any = None, **data: Any) -> Working:
        """A whole page: the data as the model sees it, the parameters, how it was fitted, and the working."""
        steps = self._steps
        sections = [
            Section(_("The data"), steps.findings(self, X, time, **data), numbered=False),
            Section(_("The model"), steps.parameters(self), numbered=False),
        ]
        return Working(
            self._title(), [*sections, *steps.fitting(self), *steps.working(self, X, **data)], lang
        )

    @abstractmethod
    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """A picture of the model, and of the rows ``X`` as it sees them."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The fitted model as plain values, ready for JSON."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for `chalkwork.load`. The file is replaced whole or not at all."""
        self._check_fitted()
        header, arrays = self._contents()
        settings = {name: _plain(value) for name, value in self.get_params(deep=False).items()}
        columns = {"n_columns": self.n_features_in_, "columns": self._names}
        header = {"model": type(self).__name__, "settings": settings, **columns, **header}
        model_file.write(path, model_file.Contents(header, arrays))

    @abstractmethod
    def _contents(self) -> model_file.Contents: ...

    @abstractmethod
    def _restore(self, contents: model_file.Contents) -> None: ...


def _plain(setting: Any) -> Any:
    """A setting as JSON. A generator is dropped; a starting model or a dict is rebuilt from the arrays."""
    if isinstance(setting, Model):
        return "model"
    if isinstance(setting, Mapping):
        return "by name"
    if isinstance(setting, np.random.Generator | np.random.RandomState | np.random.SeedSequence):
        return None
    return setting if isinstance(setting, str | None) else np.asarray(setting).tolist()


def read_only(array: np.ndarray) -> np.ndarray:
    """Editing a fitted array would leave what was derived from it stale."""
    view = array.view()
    view.flags.writeable = False
    return view


def is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"
