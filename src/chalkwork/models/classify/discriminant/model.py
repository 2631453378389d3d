"""A Gaussian for each class. One covariance for all makes the boundaries straight."""

from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.engine.parts import Parts, Rows, located
from chalkwork.io.arrays import as_choice, as_count, as_matrix
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import read_only
from chalkwork.models.classify.discriminant.gaps import Gappy, with_gaps
from chalkwork.models.classify.generative.densities import Densities, class_moments
from chalkwork.models.classify.generative.model import GenerativeClassifier, check_size, class_tally
from chalkwork.models.classify.generative.tally import Tally
from chalkwork.working.cells import first_few


class GaussianDiscriminant(GenerativeClassifier):
    """Gaussian discriminant analysis, by maximum likelihood. A row counts through the cells that it has.

    Args:
        covariance: "full" gives each class its own (quadratic), and "tied" all the same one (linear).
    """

    _STEPS = "chalkwork.models.classify.discriminant.steps"
    _n_completed, _is_settled = 0, True  # of the rows with gaps

    def __init__(self, covariance: str = "full") -> None:
        self.covariance = covariance

    def _family(self) -> GaussianFamily:
        return GaussianFamily(self.columns_, as_choice(self.covariance, "covariance", ("full", "tied")))

    def _plan(self, parts: Parts[Rows]) -> None:
        self._set_columns(*parts.first(_columns))
        self._n_completed, self._is_settled = 0, True

    def _counted(self, rows: Rows) -> Tally:
        cells = self._matrix(rows.X).cells
        gaps = np.isnan(cells).any(axis=1) if np.isnan(cells.min()) else None
        tally, codes, weights = class_tally(rows, len(cells), gaps)
        check_size(k := len(tally.classes), self.n_features_in_**2)
        if not tally.n_used:
            return tally
        return replace(tally, groups=(class_moments(self._family(), cells, codes, weights, k),))

    def _gappy(self, rows: Rows) -> Gappy:
        cells = self._matrix(rows.X).cells
        gaps = np.isnan(cells).sum(axis=1)
        tally, codes, weights = class_tally(rows, len(cells), (gaps == 0) | (gaps == cells.shape[1]))
        return Gappy(replace(tally, n_dropped=-tally.n_used), cells, codes, weights)  # Dropped by `_counted`.

    def _added(self, before: Tally, parts: Parts[Rows]) -> Tally:
        whole = super()._added(before, parts)
        if whole.n_dropped == before.n_dropped:
            return whole
        tally, is_settled = with_gaps(whole, parts.map(self._gappy), self._family())
        self._n_completed += tally.n_used - whole.n_used
        self._is_settled &= is_settled
        return tally

    def _estimate(self, tally: Tally) -> None:
        family, d = self._family(), self.n_features_in_
        self._densities = Densities.estimated(family, tally.groups[0])
        self._factors = [self._densities]
        means, covariances, whiteners = self._densities.components.parameters
        self.means_, self.covariances_ = read_only(means), read_only(covariances)
        self._is_tied = family.covariance == "tied"
        if self._is_tied:
            # The terms in x² are the same for all classes, so they cancel.
            self._centre = self.priors_ @ means
            whitened = (means - self._centre) @ whiteners[0, :d].T
            self._slopes = whitened @ whiteners[0, :d]
            self._slopes[:, self._densities.idle] = 0.0
            self._heights = -0.5 * (whitened**2).sum(axis=1)

    @property
    def coef_(self) -> np.ndarray:
        """With a tied covariance, class j scores ``coef_[j] @ x + intercept_[j]``."""
        if not vars(self).get("_is_tied"):
            raise AttributeError("Only a fit with a tied covariance has coef_ and intercept_.")
        return read_only(self._slopes)

    @property
    def intercept_(self) -> np.ndarray:
        return -self.coef_ @ self._centre + self._heights + self._log_priors

    def _scores(self, X: Any) -> np.ndarray:
        cells = self._matrix(X).cells
        if not self._is_tied:
            return self._by_density(cells)
        # Centring costs a copy, so it is done only where the origin is far enough to cost digits.
        far = (np.abs(self._slopes) @ np.abs(self._centre)).max() > 1e4
        slopes, heights = self._slopes - self._slopes[0], self._heights + self._log_priors
        scores = np.zeros((len(slopes), len(cells)))
        # Only differences count, so the first class needs no sum.
        rest = slice(len(slopes) > 1, None)
        with np.errstate(all="ignore"):
            np.dot(slopes[rest], (cells - self._centre if far else cells).T, out=scores[rest])
            is_plain = np.isfinite(scores[rest].sum())
        odd = np.zeros(0, int) if is_plain else np.flatnonzero(~np.isfinite(scores).all(axis=0))
        scores[:, odd] = 0.0
        scores += (heights if far else self.intercept_)[:, None]
        if len(odd):
            scores[:, odd] = located(odd, self._by_density, cells[odd]).T
        return scores.T

    def _by_density(self, cells: np.ndarray) -> np.ndarray:
        return self._with_priors(self._densities.log_likelihoods(cells))

    def _notes(self) -> list[Message]:
        names = first_few(self.classes_[self._densities.flat].tolist())
        flat = (
            _(
                "Within the classes the rows do not spread in every direction, so the probabilities may be "
                "too sure: leave out columns that others determine, or add rows."
            )
            if self._is_tied
            else _(
                "The rows of {classes} do not spread in every direction. There each takes the classes' "
                "average spread, if there is any: leave out columns, add rows, or tie the covariance.",
                classes=names,
            )
        )
        unsettled = _(
            "Too few rows are whole to settle the covariances, so the fit is rough: leave out the columns "
            "with most gaps, or use naive Bayes."
        )
        return self._densities.idle_notes() + [flat] * bool(names) + [unsettled] * (not self._is_settled)

    def _title(self) -> Message:
        return _("Linear discriminant analysis") if self._is_tied else _("Quadratic discriminant analysis")

    def to_dict(self) -> dict[str, Any]:
        common = {"model": "discriminant", **super().to_dict(), **self._fitted_with}
        return {**common, "means": self.means_.tolist(), "covariances": self.covariances_.tolist()}

    def _contents(self) -> Contents:
        contents = super()._contents()
        contents.header.update(n_completed=self._n_completed, settled=self._is_settled)
        return contents

    def _restore(self, contents: Contents) -> None:
        self._n_completed = as_count(contents.header.get("n_completed", 0), "n_completed", 0)
        self._is_settled = bool(contents.header.get("settled", True))
        self._restore_tally(contents, [(self.n_features_in_, self.n_features_in_)])


def _columns(rows: Rows) -> tuple[int, list[str] | None]:
    matrix = as_matrix(rows.X)
    return matrix.cells.shape[1], matrix.names
