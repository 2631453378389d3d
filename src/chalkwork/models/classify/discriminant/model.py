"""A Gaussian for each class. One covariance for all makes the boundaries straight."""

from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.engine.parts import Parts, Rows, located
from chalkwork.io.arrays import as_choice, as_matrix
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import read_only
from chalkwork.models.classify.generative.densities import Densities, class_moments
from chalkwork.models.classify.generative.model import GenerativeClassifier, check_size, class_tally
from chalkwork.models.classify.generative.tally import Tally
from chalkwork.working.cells import first_few


class GaussianDiscriminant(GenerativeClassifier):
    """Gaussian discriminant analysis, by maximum likelihood. Rows with gaps are classed, but not fitted.

    Args:
        covariance: "full" gives each class its own (quadratic), and "tied" all the same one (linear).
    """

    _STEPS = "chalkwork.models.classify.discriminant.steps"

    def __init__(self, covariance: str = "full") -> None:
        self.covariance = covariance

    def _family(self) -> GaussianFamily:
        return GaussianFamily(self.columns_, as_choice(self.covariance, "covariance", ("full", "tied")))

    def _plan(self, parts: Parts[Rows]) -> None:
        self._set_columns(*parts.collect(_columns)[0])

    def _counted(self, rows: Rows) -> Tally:
        cells = self._matrix(rows.X).cells
        gaps = np.isnan(cells).any(axis=1) if np.isnan(cells.min()) else None
        tally, codes, weights = class_tally(rows, len(cells), gaps)
        check_size(k := len(tally.classes), self.n_features_in_**2)
        if not tally.n_used:
            return tally
        return replace(tally, groups=(class_moments(self._family(), cells, codes, weights, k),))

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
        with np.errstate(all="ignore"):
            scores = self._slopes @ (cells - self._centre if far else cells).T
            scores += (self._heights + self._log_priors if far else self.intercept_)[:, None]
            if (
                not np.isfinite(scores.sum())
                and (odd := ~np.isfinite(scores[self.priors_ > 0]).all(axis=0)).any()
            ):
                rows = np.flatnonzero(odd)
                scores[:, rows] = located(rows, self._by_density, cells[rows]).T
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
        return self._densities.idle_notes() + [flat] * bool(names)

    def _title(self) -> Message:
        return _("Linear discriminant analysis") if self._is_tied else _("Quadratic discriminant analysis")

    def to_dict(self) -> dict[str, Any]:
        common = {"model": "discriminant", **super().to_dict(), **self._fitted_with}
        return {**common, "means": self.means_.tolist(), "covariances": self.covariances_.tolist()}

    def _restore(self, contents: Contents) -> None:
        self._restore_tally(contents, [(self.n_features_in_, self.n_features_in_)])


def _columns(rows: Rows) -> tuple[int, list[str] | None]:
    matrix = as_matrix(rows.X)
    return matrix.cells.shape[1], matrix.names
