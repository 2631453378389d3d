"""A classifier whose fit is one pass over the rows, which sums each class's statistics."""

from abc import abstractmethod
from collections.abc import Sequence, Set
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.distributions.families.moments import Moments
from chalkwork.engine.parts import Parts, Rows, row_parts
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count
from chalkwork.io.columns import as_column
from chalkwork.io.labels import as_labels, label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import _
from chalkwork.models.base import read_only
from chalkwork.models.classify.base import ProbabilityClassifier, as_classes
from chalkwork.models.classify.generative.densities import arrays_of
from chalkwork.models.classify.generative.tally import Occurrences, Tally
from chalkwork.models.outside import PartsModel, part_weights
from chalkwork.models.supervised import refuse_flat
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOMENTS = ("rows", "weight", "mean", "scatter")
_MOST_NUMBERS = 2**28


class GenerativeClassifier(ProbabilityClassifier, PartsModel):
    priors_: np.ndarray
    _factors: list[Any]  # the classes' distributions, for each group of columns
    _drawn: int | None = 0  # the group whose Gaussians are the picture

    def _read(self, X: Any) -> list[Any]:
        return [self._matrix(X).cells]

    @abstractmethod
    def _plan(self, parts: Parts[Rows]) -> None:
        """Settle what the columns are."""

    @abstractmethod
    def _counted(self, rows: Rows) -> Tally: ...

    @abstractmethod
    def _estimate(self, tally: Tally) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row with no class is dropped."""
        self._learn(X, y, sample_weight, None, afresh=True)._warn()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows, with the result of one fit to them all. ``classes`` may name some yet to come."""
        return self._learn(X, y, sample_weight, classes, afresh=not self.__sklearn_is_fitted__())

    def _learn(self, X: Any, y: Any, weights: Any, classes: Any, afresh: bool) -> Self:
        draft, parts = copy(self), row_parts(X, y, weights)  # Bad input must leave the model as it was.
        if afresh:
            draft._plan(parts)
            refuse_flat(X)
        before = Tally([], np.zeros(0)) if afresh else self._statistics
        if classes is not None:
            coming = as_column(list(classes) if isinstance(classes, Set) else classes, "classes", "labels")
            before += Tally(coming.levels or [], np.zeros(len(coming.levels or ())))
        tally = draft._added(before, parts)
        draft._settle(tally)
        self.__dict__ = draft.__dict__
        return self

    def _added(self, before: Tally, parts: Parts[Rows]) -> Tally:
        tally = parts.sum(self._counted)
        return before + tally if before.classes else tally

    def _settle(self, tally: Tally) -> None:
        if not tally.groups or not tally.rows.any():
            raise InputError(_("No row is left to fit: each has no value, no class or zero weight."))
        self._statistics, self._fitted_with = tally, self.get_params()
        self.classes_ = label_array(tally.classes)
        self.n_used_, self.n_dropped_ = tally.n_used, tally.n_dropped
        self.priors_ = read_only(tally.rows / tally.rows.sum())
        self._log_priors = np.log(self.priors_, np.full(len(tally.rows), -np.inf), where=self.priors_ > 0)
        self._estimate(tally)

    def _with_priors(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """The scores, from a matrix of (classes, rows), which is overwritten."""
        log_likelihoods += self._log_priors[:, None]
        if not log_likelihoods.min() > -np.inf and not (possible := (log_likelihoods > -np.inf).any(0)).all():
            raise InputError(
                _(
                    "Row {row} has probability 0 in every class: check its values, or raise alpha if it is "
                    "0.",
                    row=int(possible.argmin()) + 1,
                )
            )
        return log_likelihoods.T

    def plot(self, X: Any = None, lang: str | None = None, y: Any = None) -> "Figure":
        """What tells the classes apart. Rows ``X`` take the colours of ``y``, or of their predictions."""
        self._check_fitted()
        if self._drawn is None:
            return self._steps.telling_bars(self, lang)
        X, beside, _note = self._in_memory(X, {"y": y})
        cells = None if X is None else self._read(X)[self._drawn]
        y = self.predict(X) if y is None and X is not None else beside["y"]
        draw = later("models.classify.generative.pictures.gaussians")
        return draw(self, self._factors[self._drawn], cells, y, lang)

    def to_dict(self) -> dict[str, Any]:
        return self._facts("classes priors columns n_used n_dropped notes")

    def _contents(self) -> Contents:
        tally = self._statistics
        arrays, symbols = {"rows": tally.rows}, {}
        for at, group in enumerate(tally.groups):
            if isinstance(group, Moments):
                arrays |= zip([f"{name}_{at}" for name in _MOMENTS], arrays_of(group), strict=True)
            else:
                arrays[f"counts_{at}"], symbols[at] = group.counts, group.symbols
        header = {"classes": tally.classes, "n_used": tally.n_used, "n_dropped": tally.n_dropped}
        return Contents({**header, "symbols": symbols, "settings": plain(self._fitted_with)}, arrays)

    def _restore_tally(self, contents: Contents, shapes: Sequence[tuple[int, ...]]) -> None:
        """For each group, ``shapes`` has that of a class's scatter, or else its number of columns."""
        header, groups = contents.header, list[Any]()
        k = len(classes := as_labels(header["classes"], "classes"))
        for at, shape in enumerate(shapes):
            if len(shape) == 2:
                sizes = (k,), (k, shape[0]), (k, shape[0]), (k, *shape)
                groups.append(Moments(*map(contents.array, (f"{name}_{at}" for name in _MOMENTS), sizes)))
            else:
                symbols = header["symbols"][str(at)]
                width = shape[0] if symbols is None else len(symbols)
                groups.append(Occurrences(contents.array(f"counts_{at}", (k, width)), symbols))
        counts = as_count(header["n_used"], "n_used"), as_count(header["n_dropped"], "n_dropped", 0)
        self._settle(Tally(classes, contents.array("rows", (k,)), *counts, tuple(groups)))


def class_tally(rows: Rows, count: int, gaps: Any = None) -> tuple[Tally, np.ndarray, np.ndarray | None]:
    """A tally with no groups yet; each row's place among its classes, or -1; and the rows' weights."""
    column, weights = as_classes(rows.y, count), part_weights(rows.weights, count, False)
    codes, classes = column.values if gaps is None else np.where(gaps, -1, column.values), column.levels or []
    sizes = np.bincount(codes + 1, weights, len(classes) + 1)[1:].astype(float)
    used = int(np.count_nonzero(codes >= 0))
    return Tally(classes, sizes, used, count - used), codes, weights


def check_size(k: int, each: int) -> None:
    if k * each > _MOST_NUMBERS:
        raise LimitError(
            _(
                "{classes} classes need {count} parameters, and the limit is {most}: use fewer classes or "
                "columns.",
                classes=k,
                count=k * each,
                most=_MOST_NUMBERS,
            )
        )
