"""The logistic regression estimator."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.blas import serial_blas
from chalkwork.engine.chunks import projected
from chalkwork.engine.parts import Rows, by_rows, row_parts
from chalkwork.io.arrays import as_count, as_number
from chalkwork.io.columns import as_columns
from chalkwork.io.labels import as_labels, label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.classify.base import ProbabilityClassifier
from chalkwork.models.classify.logistic.fitting import WEAK_PRIOR, Estimate, estimate
from chalkwork.models.classify.logistic.inference import Inference
from chalkwork.models.classify.logistic.preparing import (
    Predictors,
    coded,
    prepare,
    read_predictors,
    whole_rows,
)
from chalkwork.models.outside import PartsModel, part_weights
from chalkwork.models.supervised import refuse_flat
from chalkwork.stats.linear.design import Design
from chalkwork.working.cells import first_few
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LogisticRegression(Inference, ProbabilityClassifier, PartsModel):
    """The log-odds of each class against the first are linear in the columns.

    The fit is plain maximum likelihood. ``prior`` asks for MAP: it is the standard deviation of a Gaussian
    prior on each slope, in log-odds for one standard deviation of its column, or between two levels.

    If the classes are separated there is no maximum. `fit` then warns, ``separating_columns_`` names the
    columns, and asking for a coefficient is an error; predictions are those of ``prior=2.5``.
    """

    _STEPS = "chalkwork.models.classify.logistic.steps"
    _NEEDS_WHOLE_ROWS = True

    def __init__(self, prior: float | None = None, max_iter: int = 200) -> None:
        self.prior = prior
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two rows, in the standard errors too."""
        prior = None if self.prior is None else as_number(self.prior, "prior", 1e-6, 1e6)
        max_iter = as_count(self.max_iter, "max_iter")
        refuse_flat(X)
        with serial_blas():
            data = prepare(row_parts(X, y, sample_weight))
            with progress.stage(_("Fitting logistic regression")):
                self._estimate = estimate(data, prior, max_iter)
        self._set_columns(len(data.design.variables), data.names)
        self._design, self._centre, self._sds, self._prior = data.design, data.centre, data.sds, prior
        self.classes_, self.class_count_ = data.classes, data.counts
        self.n_used_, self.n_dropped_ = data.used, data.dropped
        self._warn()
        return self

    @property
    def converged_(self) -> bool:
        return not self.separating_columns_ and self._estimate.converged

    @property
    def n_iter_(self) -> int:
        return max(len(self._estimate.history) - 1, 1)

    @property
    def _symbols(self) -> list[Any]:
        return [variable.levels for variable in self._design.variables]

    def _predictors(self, X: Any) -> tuple[Predictors, list[str] | None]:
        self._check_fitted()
        if self._names and type(X) is dict:
            return as_columns(X, self._names), self._names
        if self._names and hasattr(X, "columns") and set(self._names) <= set(X.columns):
            X = X if list(X.columns) == self._names else X[self._names]
        predictors, names = read_predictors(X)
        width = len(predictors) if isinstance(predictors, list) else predictors.shape[1]
        if width != self.n_features_in_ or (names and self._names and names != self._names):
            self._matrix(X, labels=True)  # Says what is amiss.
        return predictors, names

    def _coded(self, X: Any) -> np.ndarray:
        """The columns that have slopes. A row with a gap has NaN."""
        return coded(self._predictors(X)[0], self._design)

    def _scores(self, X: Any) -> np.ndarray:
        (predictors, names), fitted = self._predictors(X), self._estimate.coefficients
        cells = coded(predictors, self._design)
        # By class, since sums across them are then quick.
        scores = np.zeros((len(self.classes_), len(cells)))
        with np.errstate(all="ignore"):
            scores[1:] = projected(cells, self._centre, fitted[:, 1:], 1.0) + fitted[:, :1]
            if not (np.isfinite(scores.sum()) and fitted.all()):  # A slope of 0 may hide a gap.
                scores[:, ~whole_rows(predictors, names)] = np.nan
        return scores.T

    @by_rows(lambda model: np.empty((0, len(model.classes_)) if len(model.classes_) > 2 else 0))
    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of each class against the first; with two classes, only the second's."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def log_likelihood(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Of the classes ``y``, over the rows without gaps."""
        return float(row_parts(X, y, sample_weight).sum(self._log_likelihood))

    def _log_likelihood(self, rows: Rows) -> float:
        logs = self.predict_log_proba(rows.X)
        codes = self._codes(rows.y, len(logs))
        own = np.where(codes == -2, -np.inf, logs[np.arange(len(logs)), codes])
        weights = part_weights(rows.weights, len(logs), False)
        counts = ((codes != -1) & ~np.isnan(logs[:, 0])) * (1.0 if weights is None else weights)
        return own[counts > 0] @ counts[counts > 0]

    def _notes(self) -> list[Message]:
        notes, found = [], self._estimate
        if self.separating_columns_:
            text = _(
                "{problem} Until then, predictions use a prior of {prior}, and no coefficients are given.",
                problem=self._no_estimate(),
                prior=WEAK_PRIOR,
            )
            notes.append(text)
        elif found.redundant.any():
            terms = [self._design.names[j] for j in np.flatnonzero(found.redundant)]
            notes.append(
                _(
                    "These terms are constant or follow from earlier ones, so their slopes are set to 0: "
                    "{terms}.",
                    terms=first_few(terms),
                )
            )
        if not found.converged:
            notes.append(
                _("Stopped at max_iter = {count} before converging: raise max_iter.", count=self.n_iter_)
            )
        return notes

    def _title(self) -> Message:
        return _("Logistic regression")

    def plot(self, X: Any = None, lang: str | None = None, y: Any = None) -> "Figure":
        """The odds ratios with their intervals, and given ``X``, the probabilities of its rows."""
        self._check_fitted()
        X, beside, _note = self._in_memory(X, {"y": y})
        return later("models.classify.logistic.pictures.overview")(self, X, beside["y"], lang)

    def to_dict(self) -> dict[str, Any]:
        """The estimates are None if there are none."""
        facts = self._facts(
            "columns classes terms n_used n_dropped separating_columns converged n_iter notes"
        )
        facts |= self._facts("log_likelihood null_log_likelihood pseudo_r_squared p_value")
        rows = None if self.separating_columns_ else plain(self._rows(0.95))
        return {"model": "logistic", "prior": self._prior, **facts, "coefficients": rows}

    def _contents(self) -> Contents:
        fields = self._estimate._asdict()
        arrays = {name: fields.pop(name) for name in ("coefficients", "variances", "history")}
        header = {**fields, "prior": self._prior, "n_used": self.n_used_, "n_dropped": self.n_dropped_}
        header |= {
            "classes": self.classes_,
            "variables": [[v.name, v.levels] for v in self._design.variables],
        }
        arrays |= {"centre": self._centre, "sds": self._sds, "counts": self.class_count_}
        return Contents(plain(header), arrays)

    def _restore(self, contents: Contents) -> None:
        header, array = contents.header, contents.array
        self._design = Design.from_plain(
            [{"name": name, "levels": levels} for name, levels in header["variables"]]
        )
        self.classes_ = label_array(as_labels(header["classes"], "classes"))
        k, p = len(self.classes_), self._design.width
        if len(self._design.variables) != self.n_features_in_:
            raise ValueError("variables")
        fields: dict[str, Any] = {name: array(name, (k - 1, p)) for name in ("coefficients", "variances")}
        fields |= {name: np.array(header[name], bool).reshape(p) for name in ("redundant", "separating")}
        fields |= {"likelihood": float(header["likelihood"]), "history": contents.arrays["history"]}
        self._estimate = Estimate(**fields, converged=header["converged"], alone=header["alone"])
        self._centre, self._sds = array("centre", (p - 1,)), array("sds", (p,))
        self.class_count_ = array("counts", (k,))
        self._prior, self.n_used_, self.n_dropped_ = header["prior"], header["n_used"], header["n_dropped"]
