"""The classes' Gaussians, along the one or two columns that best tell them apart."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.gaussian_pictures import outline
from chalkwork.language import _
from chalkwork.models import pictures
from chalkwork.models.classify.generative.densities import Densities
from chalkwork.models.classify.generative.model import GenerativeClassifier
from chalkwork.working.figures import Drawing, colour, drawing

_GRID = 240


def gaussians(
    model: GenerativeClassifier, densities: Densities, cells: np.ndarray | None, y: Any, lang: str | None
) -> Drawing:
    family, components = densities.family, densities.components
    means, sds = family.means(components), np.sqrt(family.variances(components))
    pair = pictures.telling_columns(means, sds.mean(axis=0), 2)
    cells = np.empty((0, family.d)) if cells is None else cells
    labels = np.zeros(0, int) if y is None else model._codes(y, len(cells))
    # Those columns' own Gaussians, so that the others are summed out.
    covariances = components.parameters[1][:, pair]
    covariances = covariances[:, :, pair] if covariances.shape[2] > 1 else covariances * np.eye(len(pair))
    own = GaussianFamily([family.columns[a] for a in pair])
    marginal = Densities(own, own.factored(means[:, pair].copy(), covariances.copy()), np.zeros(0), [])
    reach = np.vstack([cells, means - 2.5 * sds, means + 2.5 * sds])[:, pair]
    low, high = np.nanmin(reach, axis=0), np.nanmax(reach, axis=0)
    ticks = (low + np.linspace(-0.03, 1.03, _GRID)[:, None] * (high - low)).T
    grid = np.meshgrid(*ticks)
    scores = marginal.log_likelihoods(np.reshape(grid, (len(pair), -1)).T) + model._log_priors[:, None]
    with drawing(lang, 4.6) as figure:
        if len(pair) == 1:
            axes, rows = figure.subplots(), pictures.thinned(len(cells))
            depths = -0.12 * np.exp(scores.max()) * (labels[rows] + 1) / len(scores)  # A line for each class.
            pictures.dots(axes, cells[rows, 0], depths, labels[rows])
            axes.set_yticks(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, np.exp(scores.max()))[:-1])
            axes.set(xlabel=figure.words(family.columns[0]), ylabel=figure.words(_("prior × likelihood")))
        else:
            axes = pictures.scatter(figure, cells, labels, means, pair, family.columns)
        for j in np.flatnonzero(model.priors_)[:20].tolist():
            if len(pair) == 1:
                axes.plot(ticks[0], np.exp(scores[j]), color=colour(j))
                continue
            lead = scores[j] - np.delete(scores, j, axis=0).max(axis=0, initial=-1e300)
            axes.contourf(*grid, lead.reshape(_GRID, -1), [0, np.inf], colors=[colour(j)], alpha=0.12)
            axes.plot(*outline(means[j, pair], covariances[j], 2), color=colour(j), linewidth=1.3)
        pictures.legend(figure, model.classes_.tolist())
    return figure
