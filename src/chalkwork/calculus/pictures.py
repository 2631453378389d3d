"""Curves and contours."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.calculus.breaks import real_roots_written_out
from chalkwork.calculus.inputs import written
from chalkwork.calculus.values import value_at
from chalkwork.language import _
from chalkwork.symbolic.grammar import in_order
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.figures import COLOURS, Drawing, colour, drawing

Curves = Sequence[tuple[Any, Any]]  # each with its label


class _Canvas:
    """One pair of axes. A letter that is not on an axis is held at a value, which the title gives."""

    def __init__(self, figure: Any, shown: Sequence[Any], held: dict[Any, Any]) -> None:

        self.figure, self.axes, self.shown, self.held = figure, figure.subplots(), shown, held
        self.words = figure.words

        self.axes.set_prop_cycle(color=COLOURS)

    def _fixed(self, formula: Any) -> Any:
        for _round in range(2):  # A letter may be held at another.
            others = formula.free_symbols - set(self.shown)
            formula = formula.xreplace({a: self.held.setdefault(a, sp.S.One) for a in in_order(others)})
        return formula

    def number(self, value: Any) -> float:
        found = sp.nan if value is None else sp.N(self._fixed(value))
        return float(found) if found.is_extended_real else np.nan

    def values(self, formula: Any, *grids: np.ndarray) -> np.ndarray:
        try:
            values = as_function(real_roots_written_out(self._fixed(formula)), self.shown)(*grids)
        except (NameError, TypeError, KeyError, OverflowError, NotImplementedError):  # SciPy lacks it.
            return np.full(grids[0].shape, np.nan)
        return np.where(np.abs(values) < 1e300, values, np.nan)

    def curve(self, label: Any, formula: Any, grid: np.ndarray, **style: Any) -> np.ndarray:
        y = self.values(formula, grid)
        # A line across a jump or a pole would show values that the function never takes.
        rises = np.nan_to_num(np.abs(np.diff(y)))
        middle = self.values(formula, (grid[1:] + grid[:-1]) / 2)
        is_leap = (rises > 0) & (np.abs(middle - (y[1:] + y[:-1]) / 2) > 0.45 * rises)
        leaps = np.flatnonzero(is_leap & (rises > 4 * np.median(rises))) + 1
        words = self.words(label)
        self.axes.plot(np.insert(grid, leaps, np.nan), np.insert(y, leaps, np.nan), label=words, **style)
        return y

    def frame(self, *heights: np.ndarray) -> None:
        """Fit the view to most of the values, so that a pole does not flatten the rest."""
        y = np.concatenate(heights)
        if len(y := y[np.isfinite(y)]):
            low, high = np.percentile(y, [4, 96])
            span = (high - low) or abs(high) or 1
            self.axes.set_ylim(max(y.min(), low - span) - span / 8, min(y.max(), high + span) + span / 8)


@contextmanager
def _canvas(lang: str | None, shown: Sequence[Any], held: dict[Any, Any] | None = None) -> Iterator[_Canvas]:

    with drawing(lang, 3.8 if len(shown) < 2 else 5) as figure:
        canvas = _Canvas(figure, shown, {a: value for a, value in (held or {}).items() if a not in shown})
        axes = canvas.axes
        yield canvas
        axes.set(
            **{key: figure.words(written(x)) for key, x in zip(("xlabel", "ylabel"), shown, strict=False)}
        )
        axes.set_title(
            figure.words(", ".join(f"{written(a)} = {written(v)}" for a, v in canvas.held.items()))
        )
        axes.grid(alpha=0.2)
        labelled = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
        if labelled:
            figure.legend(labelled.values(), labelled, loc="outside right upper")


def _span(places: Sequence[float], reach: float = 2) -> np.ndarray:
    finite = [place for place in places if np.isfinite(place)] or [0.0]
    low, high = min(finite), max(finite)
    margin = (high - low) * 0.4 or max(reach, abs(high) * 1e-3)
    return np.linspace(low - margin - 10 * (-np.inf in places), high + margin + 10 * (np.inf in places), 801)


def curves_picture(x: Any, curves: Curves, marks: Sequence[Any], lang: str | None) -> Drawing:
    with _canvas(lang, [x]) as canvas:
        places = np.array([canvas.number(mark) for mark in marks])
        grid = _span(list(places), 2 if marks else 4)
        heights = [canvas.curve(label, formula, grid) for label, formula in curves]
        canvas.axes.plot(places, canvas.values(curves[0][1], places), "o", color="black")
        canvas.frame(*heights[: 1 if marks else None])
    return canvas.figure


def point_picture(
    f: Any, x: Any, at: Any, limits: Sequence[Any], slopes: Sequence[Any], lang: str | None
) -> Drawing:
    """A ring at each limit, a dot at the value, and a half-tangent for each one-sided slope."""
    with _canvas(lang, [x]) as canvas:
        a, axes, heights = canvas.number(at), canvas.axes, np.array([canvas.number(y) for y in limits])
        grid = _span([a], 1.5) if np.isfinite(a) else np.sign(a) * np.linspace(1, 50, 801)
        y, label = canvas.curve("f", f, grid), canvas.words(_("limit"))
        for height in heights[np.isfinite(heights)]:
            if np.isfinite(a):
                axes.plot(a, height, "o", color=colour(1), markerfacecolor="white", markersize=9, label=label)
            else:
                axes.axhline(height, linestyle="--", color=colour(1), label=label)
        if np.isfinite(a) and np.isfinite(value := canvas.number(value_at(f, {x: at}))):
            axes.plot(a, value, "o", color="black", markersize=4, label=canvas.words(_("value")))
            for side, slope in zip((-1, 1), map(canvas.number, slopes), strict=False):
                style = {"linestyle": "--", "color": colour(2), "label": canvas.words(_("tangent"))}
                if np.isinf(slope):
                    axes.axvline(a, **style)
                elif not np.isnan(slope):
                    axes.plot([a, a + side], [value, value + side * slope], **style)
            heights = np.append(heights, value)
        canvas.frame(y, np.repeat(heights, 50))
    return canvas.figure


def errors_picture(sizes: np.ndarray, errors: np.ndarray, lang: str | None) -> Drawing:
    """The first size is the one that was asked for."""
    with _canvas(lang, []) as canvas:
        words, axes = canvas.words, canvas.axes
        for label, row in zip((_("forward"), _("central")), errors, strict=True):
            axes.plot(sizes[1:], np.where(row > 0, row, np.nan)[1:], ".-", label=words(label))
        axes.axvline(sizes[0], color="black", linestyle=":")
        axes.set(xscale="log", yscale="log" if (errors[:, 1:] > 0).any() else "linear")
        axes.minorticks_off()
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:.0e}")
        axes.set(xticks=[1e-13, 1e-9, 1e-5, 1e-1], xlabel=words(_("step size")), ylabel=words(_("error")))
    return canvas.figure


def taylor_picture(
    f: Any, point: dict[Any, Any], polynomials: Sequence[Any], radius: Any, lang: str | None
) -> Drawing:
    (x, at), *_others = point.items()
    orders = {polynomial: order for order, polynomial in reversed(list(enumerate(polynomials)))}
    with _canvas(lang, [x], point) as canvas:
        a, reach = canvas.number(at), float(radius or 1)
        grid = _span([a], 4 * reach)
        canvas.frame(canvas.curve("f", f, grid, color="black", linewidth=2))
        for polynomial, order in sorted(orders.items(), key=lambda item: item[1])[-4:]:
            canvas.curve(_("order {order}", order=order), polynomial, grid, linewidth=1.2)
        if radius:
            label = canvas.words(_("the bound holds"))
            canvas.axes.axvspan(a - reach, a + reach, color="grey", alpha=0.12, linewidth=0, label=label)
    return canvas.figure


def area_picture(f: Any, x: Any, low: Any, high: Any, lang: str | None) -> Drawing:
    with _canvas(lang, [x]) as canvas:
        a, b = sorted([canvas.number(low), canvas.number(high)])
        grid = _span([a, b], 0.5)
        y, inside = canvas.curve("f", f, grid, color="black"), (a <= grid) & (grid <= b)
        for number, part in enumerate((np.maximum(y, 0), np.minimum(y, 0))):
            canvas.axes.fill_between(grid, part, where=inside, color=colour(number), alpha=0.3, linewidth=0)
        canvas.frame(y[inside], np.zeros(80))
    return canvas.figure


def contour_picture(
    f: Any,
    variables: Sequence[Any],
    marks: Sequence[tuple[dict[Any, Any], Any]],
    arrows: Curves,
    lang: str | None,
) -> Drawing:
    """Over the first two variables, through the first mark; or the curve, if there is only one variable."""
    shown = variables[:2]
    with _canvas(lang, shown, marks[0][0] if marks else {}) as canvas:
        axes = canvas.axes
        marks = [mark for mark in marks if all(mark[0][a] == value for a, value in canvas.held.items())]
        places = np.array([[canvas.number(point[x]) for x in shown] for point, _label in marks]).reshape(
            -1, len(shown)
        )
        spans = [_span(list(column)) for column in places.T]
        if len(shown) == 1:
            canvas.frame(canvas.curve("f", f, spans[0], color="black"))
            places = np.column_stack([places, canvas.values(f, places[:, 0])])
        else:
            grids = np.meshgrid(*(span[::5] for span in spans))
            z = canvas.values(f, *grids)
            known = z[np.isfinite(z)]
            if len(known) and len(levels := np.unique(np.percentile(known, np.linspace(1, 99, 18)))) > 1:
                lines = axes.contour(*grids, z, levels, cmap="viridis", linewidths=0.8)
                axes.clabel(lines, levels[::3], fontsize=7, fmt="%.3g")
            for number, (label, vector) in enumerate(arrows):
                step = np.array([canvas.number(entry) for entry in vector[:2]])
                step = step / (np.linalg.norm(step) or 1)
                look = {"width": 0.02, "color": colour(number + 1), "zorder": 3}
                axes.arrow(*places[0], *step, label=canvas.words(label), **look)
                axes.set_aspect("equal")
        labels = [canvas.words(label or "") for _point, label in marks]
        for place, label in zip(places, labels, strict=True):
            shade = colour(list(dict.fromkeys(labels)).index(label))
            axes.plot(*place, "o", color=shade, label=label, zorder=4)
    return canvas.figure
