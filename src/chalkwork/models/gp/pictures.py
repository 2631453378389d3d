"""A Gaussian process along its columns."""

from typing import TYPE_CHECKING

import numpy as np

from chalkwork.language import _
from chalkwork.models.pictures import thinned
from chalkwork.working.figures import GREY, Drawing, colour, drawing

if TYPE_CHECKING:
    from chalkwork.models.gp.model import GaussianProcess

_MOST_PANELS = 6


def _line(model: "GaussianProcess", column: int, reach: np.ndarray, count: int) -> np.ndarray:
    """Rows along one column and a little beyond ``reach``, with the other columns at their medians."""
    low, high = np.nanmin(reach), np.nanmax(reach)
    rows = np.tile(np.median(model._X, axis=0), (count, 1))
    rows[:, column] = low + np.linspace(-0.04, 1.08, count) * ((high - low) or 1.0)
    return rows


def _telling(model: "GaussianProcess") -> list[int]:
    """The columns, from that along which the prediction moves most."""
    moves = [np.ptp(model.predict(_line(model, j, x, 20))) for j, x in enumerate(model._X.T)]
    return np.argsort(moves, kind="stable")[::-1].tolist()


def posterior(model: "GaussianProcess", rows: np.ndarray, lang: str | None) -> Drawing:
    shown, some = sorted(_telling(model)[:_MOST_PANELS]), thinned(model.n_used_)
    X, down = model._X[some], 1 + (len(shown) > 3)
    errors = model._y[some] - model.predict(X)
    with drawing(lang, 3.8 if down == 1 else 5.4) as figure:
        panels = figure.subplots(down, -(-len(shown) // down), sharey=True, squeeze=False)
        for axes, j in zip(panels.flat, shown, strict=False):
            line = _line(model, j, np.append(model._X[:, j], rows[:, j]), 1200 // len(shown))
            moved = np.where(np.arange(X.shape[1]) == j, X, line[0])
            axes.fill_between(line[:, j], *model.band(line), color=colour(0), alpha=0.2, linewidth=0)
            size = 4 if len(X) <= 400 else 2
            axes.plot(X[:, j], model.predict(moved) + errors, "o", color="black", ms=size, mew=0, alpha=0.5)
            axes.plot(line[:, j], model.predict(line), color=colour(0), linewidth=1.2)
            axes.set_xlabel(figure.words(model.columns_[j]))
            axes.locator_params(axis="x", nbins=8 if len(shown) == 1 else 3)
        for axes in panels[:, 0]:
            axes.set_ylabel(figure.words(model.target_))
        for axes in panels.ravel()[len(shown) :]:
            axes.remove()
    return figure


def draws(model: "GaussianProcess", lang: str | None) -> Drawing:
    j = _telling(model)[0]
    line = _line(model, j, model._X[:, j], 500)
    with drawing(lang, 2.8) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, prior, title in zip(panels, (True, False), (_("prior"), _("posterior")), strict=True):
            for number, curve in enumerate(model.sample(line, 4, rng=0, prior=prior)):
                axes.plot(line[:, j], curve, color=colour(number), linewidth=0.9)
            axes.axhline(model.mean_, color=GREY, linewidth=0.8, linestyle="--")
            axes.set(xlabel=figure.words(model.columns_[j]), title=figure.words(title))
        panels[0].set_ylabel(figure.words(model.target_))
    return figure
