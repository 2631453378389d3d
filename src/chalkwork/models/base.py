"""What every model has: notes on the fit, a summary, the working, a picture and a file."""

import os
import warnings
from abc import ABC, abstractmethod
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from chalkwork.errors import FitWarning, InputError
from chalkwork.io import model_file
from chalkwork.language import Message, _
from chalkwork.working.result import plain
from chalkwork.working.steps import Section, Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NotFitted(InputError, NotFittedError):
    pass


class Model(BaseEstimator, ABC):
    # A module with the functions summary, findings, parameters, fitting and working.
    _STEPS: ClassVar[str]

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool:
        """Whether there are parameters to use, be they fitted or given."""

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFitted(_("This {model} is not fitted yet: call fit first.", model=type(self).__name__))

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

    def _facts(self, names: str) -> dict[str, Any]:
        """For `to_dict`: the fitted attributes with these names, and None for any that this fit lacks."""
        self._check_fitted()
        return {name: plain(getattr(self, name + "_", None)) for name in names.split()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for `chalkwork.load`. The file is replaced whole or not at all."""
        self._check_fitted()
        model_file.write(path, self._file())

    def _file(self) -> model_file.Contents:
        header, arrays = self._saved()
        return model_file.Contents({"model": type(self).__name__, **header}, arrays)

    @abstractmethod
    def _saved(self) -> model_file.Contents: ...

    @classmethod
    @abstractmethod
    def _opened(cls, contents: model_file.Contents) -> Self:
        """The model that `_saved` described. Any ordinary error here is reported as a damaged file."""


def read_only(array: np.ndarray) -> np.ndarray:
    """Editing a fitted array would leave what was derived from it stale."""
    view = array.view()
    view.flags.writeable = False
    return view


def is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"
