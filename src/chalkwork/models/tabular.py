"""A model of the rows of a table, which knows its columns by name."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_matrix, default_names
from chalkwork.io.model_file import Contents
from chalkwork.language import _
from chalkwork.models.base import Model


class TableModel(Model):
    init: Any
    n_features_in_: int
    feature_names_in_: np.ndarray
    _dates: Sequence[int] = ()  # the columns that were dates, and were fitted as years

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if hasattr(self, "init"):
            twin.init = self.init  # A clone of a starting model would have lost its parameters.
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    @property
    def columns_(self) -> list[str]:
        self._check_fitted()
        return self._names or default_names(self.n_features_in_)

    @property
    def _names(self) -> list[str] | None:
        return list(self.feature_names_in_) if "feature_names_in_" in vars(self) else None

    def _set_columns(self, count: int, names: list[str] | None, dates: Sequence[int] = ()) -> None:
        self.n_features_in_, self._dates = count, dates
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif self._names:
            del self.feature_names_in_

    def _training_matrix(self, X: Any, y: Any, *, labels: bool = False) -> Matrix:
        """A frame's columns are taken in the order of the starting model's, if there is one."""
        start = getattr(self, "init", None)
        matrix = as_matrix(X, start._names if isinstance(start, TableModel) else None, labels=labels)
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

    def _saved(self) -> Contents:
        header, arrays = self._contents()
        settings = {name: plain_setting(value) for name, value in self.get_params(deep=False).items()}
        columns = {"n_columns": self.n_features_in_, "columns": self._names}
        dates = {"dates": list(self._dates)} if self._dates else {}
        return Contents({"settings": settings, **columns, **dates, **header}, arrays)

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        header = contents.header
        model = cls(**header["settings"])
        if header["columns"] and len(header["columns"]) != header["n_columns"]:
            raise ValueError("columns")
        model._set_columns(header["n_columns"], header["columns"], header.get("dates", ()))
        model._restore(contents)
        return model

    @abstractmethod
    def _contents(self) -> Contents: ...

    @abstractmethod
    def _restore(self, contents: Contents) -> None: ...


def plain_setting(setting: Any) -> Any:
    """A setting as JSON. A generator is dropped; a starting model or a dict is rebuilt from the arrays."""
    if isinstance(setting, Model):
        return "model"
    if isinstance(setting, Mapping):
        return "by name"
    if isinstance(setting, np.random.Generator | np.random.RandomState | np.random.SeedSequence):
        return None
    return setting if isinstance(setting, str | None) else np.asarray(setting).tolist()
