"""The support vector machine estimator."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.io.arrays import as_count, as_matrix, as_number
from chalkwork.io.labels import as_labels, label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.classify.base import MOST_CLASSES, Classifier, as_classes
from chalkwork.models.classify.svm.solver import scaled, solve
from chalkwork.models.similarity.base import KernelModel, dated_rows, refuse_tiny, whole_rows
from chalkwork.models.similarity.basic import Linear
from chalkwork.models.similarity.typed import as_kernel
from chalkwork.models.supervised import refuse_flat, refuse_one_class
from chalkwork.working.later import later

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_ROWS = 300  # Beyond these, a tight tolerance can double the solver's time.


class SVM(Classifier, KernelModel):
    """The boundary with the widest margin, for each pair of classes. The pairs then vote.

    ``kernel`` is one of `cw.kernels` or its text; its unset lengths come from the columns' spreads. ``C`` is
    the price of a row inside the margin. ``tol`` is by default 1e-6, or past 300 rows 1e-3.
    """

    _STEPS = "chalkwork.models.classify.svm.steps"
    _NEEDS_WHOLE_ROWS = True

    def __init__(self, kernel: Any = "gaussian", C: float = 1.0, tol: float | None = None) -> None:
        self.kernel = kernel
        self.C = C
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        kernel, C = as_kernel(self.kernel), as_number(self.C, "C", 1e-12, 1e12)
        refuse_flat(X)
        rows, dates = dated_rows(as_matrix(X, labels=True))
        classes = as_classes(y, len(rows.cells))
        used = whole_rows(rows.cells, ~classes.gaps)
        X, (_name, codes, levels, _ordered) = rows.cells[used], classes.only(used)
        assert levels is not None
        refuse_one_class(levels, len(X), len(rows.cells) - len(X))
        as_count(len(levels), _("The number of classes"), most=MOST_CLASSES)
        tol = as_number(
            (1e-6 if len(X) <= _FEW_ROWS else 1e-3) if self.tol is None else self.tol, "tol", 1e-12, 1
        )
        refuse_tiny(X, rows.columns)
        kernel = scaled(kernel, X, codes)
        kernel.within_reach(rows.cells, 1e30)  # The solver keeps similarities in single precision.
        with progress.stage(_("Fitting a support vector machine")):
            solver, variance = solve(kernel, X, codes, C, tol)
        self._set_columns(X.shape[1], rows.names, dates)
        self.kernel_, self.classes_, self._C, self._tol = kernel, label_array(levels), C, tol
        self.support_, self.support_vectors_ = used[solver.support_], X[solver.support_]
        self.n_support_ = solver.n_support_
        # With more than two classes, the solver's positive side is the first of a pair.
        sign = 1 if len(levels) == 2 else -1
        self.dual_coef_, self.offsets_ = sign * solver.dual_coef_ / variance, sign * solver.intercept_
        self.converged_ = not solver.fit_status_
        self.n_used_, self.n_dropped_ = len(X), len(rows.cells) - len(X)
        self._warn()
        return self

    @property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        """The negative and the positive class of each boundary."""
        return np.triu_indices(len(self.classes_), 1)

    @property
    def _members(self) -> list[np.ndarray]:
        """The support vectors of each class."""
        return np.split(np.arange(len(self.support_)), self.n_support_.cumsum()[:-1])

    def _pair(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """One boundary's support vectors, and their α y."""
        (low, high), members = (side[number] for side in self._pairs), self._members
        weights = np.append(self.dual_coef_[high - 1, members[low]], self.dual_coef_[low, members[high]])
        return np.append(members[low], members[high])[weights != 0], weights[weights != 0]

    def _margins(self, rows: np.ndarray) -> np.ndarray:
        """f(x) for each row and each boundary; NaN for a row with a gap."""
        if isinstance(self.kernel_, Linear):
            return (rows - self.kernel_.origin) @ self.coef_.T + self.offsets_
        vectors, weights = self.support_vectors_, self.dual_coef_.T
        pulls = [self.kernel_.weighted(rows, vectors[own], weights[own]) for own in self._members]
        return self._by_pair(np.array(pulls)).T + self.offsets_

    def _by_pair(self, pulls: np.ndarray) -> np.ndarray:
        """Each boundary's total, from what each class's support vectors give against each other class."""
        low, high = self._pairs
        return pulls[low, :, high - 1] + pulls[high, :, low]

    @property
    def coef_(self) -> np.ndarray:
        """With a linear kernel, f(x) = coef · x + intercept, in the columns' own units. A row a boundary."""
        self._check_fitted()
        if not isinstance(kernel := self.kernel_, Linear):
            raise AttributeError("Only a linear kernel has coef_ and intercept_.")
        moved = (self.support_vectors_ - kernel.origin) * (kernel.variance / kernel.length**2)
        return self._by_pair(np.array([moved[own].T @ self.dual_coef_.T[own] for own in self._members]))

    @property
    def intercept_(self) -> np.ndarray:
        return self.offsets_ - self.coef_ @ vars(self.kernel_)["origin"]

    def _votes(self, margins: np.ndarray) -> np.ndarray:
        """Each class's wins, plus under a third that grows with its margins, to settle ties."""
        wins, lead = np.zeros((2, len(self.classes_), len(margins)))
        for low, high, margin in zip(*self._pairs, margins.T, strict=True):
            wins[high] += margin > 0
            wins[low] += margin <= 0
            lead[high] += margin
            lead[low] -= margin
        return (wins + lead / (3 * (np.abs(lead) + 1))).T

    def _scores(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        step = 2**23 // len(self.classes_) ** 2
        return np.vstack([self._votes(self._margins(rows[i : i + step])) for i in range(0, len(rows), step)])

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes f(x): ±1 on the margin, and positive for the second. For more, the votes."""
        rows = self._rows(X)
        return self._margins(rows)[:, 0] if len(self.classes_) == 2 else self._scores(rows)

    def _notes(self) -> list[Message]:
        stopped = _("The solver reached its limit of iterations before it converged: lower C, or raise tol.")
        return [] if self.converged_ else [stopped]

    def _title(self) -> Message:
        return _("Support vector machine")

    def plot(self, X: Any = None, lang: str | None = None, y: Any = None) -> "Figure":
        """The boundary and its margin, with the support vectors and any rows ``X`` of classes ``y``."""
        self._check_fitted()
        return later("models.classify.svm.pictures.picture")(self, X, y, lang)

    def to_dict(self) -> dict[str, Any]:
        return {"model": "svm", **self._described("classes n_support support offsets"), "C": self._C}

    def _contents(self) -> Contents:
        header = {**self._facts("classes n_support"), "C": self._C, "tol": self._tol}
        arrays = {"vectors": self.support_vectors_, "dual": self.dual_coef_, "intercept": self.offsets_}
        return Contents(header, {**arrays, "support": self.support_})

    def _restore(self, contents: Contents) -> None:
        super()._restore(contents)
        header = contents.header
        self.classes_ = label_array(as_labels(header["classes"], "classes"))
        k, self._C, self._tol = len(self.classes_), header["C"], header["tol"]
        self.n_support_ = np.array(header["n_support"], dtype=np.intp).reshape(k)
        count = int(self.n_support_.sum())
        self.support_ = contents.arrays["support"].reshape(count)
        self.support_vectors_ = contents.array("vectors", (count, self.n_features_in_))
        self.dual_coef_ = contents.array("dual", (k - 1, count))
        self.offsets_ = contents.array("intercept", (k * (k - 1) // 2,))
