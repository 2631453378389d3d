"""The picture of a mixture: densities for one column, ellipses for more, a table of shades for symbols."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions import MultivariateNormal
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.gaussian_pictures import outline
from chalkwork.language import _
from chalkwork.models import pictures
from chalkwork.models.cluster.pictures import say_if_thinned
from chalkwork.models.cluster.replay import frame_rows
from chalkwork.models.mixture.problem import Parameters
from chalkwork.working.figures import Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.mixture.model import Mixture


def round_of_em(model: "Mixture", X: Any, parameters: Parameters, lang: str) -> Drawing:
    """The picture as it was at ``parameters``, on axes that stay put."""
    cells, then = model._cells(X), copy.copy(model)
    then._parameters = parameters
    if model._family.d == 1 or model._family.discrete:
        return picture(then, cells, lang)
    return picture(then, cells[frame_rows(len(cells))], lang, model, len(cells))


def picture(
    model: "Mixture", X: Any, lang: str | None, fitted: "Mixture | None" = None, whole: int = 0
) -> Drawing:
    family, names = model._family, model._titles
    cells = np.empty((0, family.d)) if X is None else model._cells(X)
    with drawing(lang, min(1.8 + 0.35 * model._k, 9) if family.discrete else 4.4) as figure:
        if family.discrete:
            columns: list[Any] = list(family.columns)
            if isinstance(family, CategoricalFamily):
                pairs = zip(family.columns, family.symbols, strict=True)
                columns = [
                    f"{name} = {symbol}" if family.d > 1 else symbol
                    for name, alphabet in pairs
                    for symbol in alphabet[:30]
                ]
            tables = (
                family.split(model._components.parameters[0])
                if isinstance(family, CategoricalFamily)
                else model._components.parameters
            )
            pictures.heat_map(figure, np.hstack([table[:, :30] for table in tables]), names, columns)
        else:
            if family.d == 1:
                _densities(figure, model, cells.astype(float))
            else:
                _ellipses(figure, model, cells.astype(float), fitted)
                say_if_thinned(figure, whole)
            pictures.legend(figure, names)
    return figure


def _densities(figure: Drawing, model: "Mixture", cells: np.ndarray) -> None:
    axes, family, counts = figure.subplots(), model._family, model._family.name == "poisson"
    values = cells[~np.isnan(cells)]
    means, sds = family.means(model._components)[:, 0], np.sqrt(family.variances(model._components)[:, 0])
    reach = values if len(values) and np.ptp(values) > 0 else np.r_[means - 4 * sds, means + 4 * sds]
    low, high = reach.min() - 0.05 * np.ptp(reach), reach.max() + 0.05 * np.ptp(reach)
    grid = np.linspace(low if family.name == "gaussian" else max(low, 1e-3 * high), high, 400)
    bins: Any = int(np.clip(1.5 * np.sqrt(len(values)), 8, 80))
    if counts:
        grid = np.unique(np.floor(grid))
        bins = np.arange(grid[0] - 0.5, grid[-1] + 1) if np.ptp(grid) < 100 else bins
    heights = np.zeros(1)
    if len(values):
        heights, edges = np.histogram(values, bins, density=True)
        axes.stairs(heights, edges, fill=True, color="#DDE0E4")
    curves = np.array(
        [
            weight * np.exp(part.log_prob(grid))
            for weight, part in zip(model.weights_, model.components_, strict=True)
        ]
    )
    for j, curve in enumerate(curves):
        axes.plot(grid, curve, "o-" if counts and len(grid) < 100 else "-", color=colour(j), markersize=3)
    axes.plot(grid, curves.sum(axis=0), "--", color="black", linewidth=1)
    # A collapsed component's spike would flatten everything else.
    top = min(max(curves.sum(axis=0).max(), heights.max()), 3 * heights.max() or np.inf)
    axes.set(
        xlabel=figure.words(family.columns[0]), ylabel=figure.words(_("density")), ylim=(0, 1.05 * top or 1)
    )


def _ellipses(figure: Drawing, model: "Mixture", cells: np.ndarray, fitted: "Mixture | None") -> None:
    family, means, last = model._family, model._family.means(model._components), (fitted or model)._components
    pair = pictures.telling_columns(family.means(last), np.sqrt(family.variances(last).mean(axis=0)), 2)
    cells = cells[pictures.thinned(len(cells))]
    labels = model.predict(cells) if len(cells) else np.zeros(0, dtype=int)
    axes = pictures.scatter(figure, cells, labels, means, pair, family.columns)
    if fitted:
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    for j, component in enumerate(model.components_):
        if isinstance(component, MultivariateNormal):
            x, y = outline(means[j, pair], component.cov[np.ix_(pair, pair)], 2)
            axes.plot(x, y, color=colour(j), linewidth=1.3)
