"""Arrows, grids and histories. What has too many dimensions to draw is shown entry by entry."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, NullLocator

from chalkwork.language import Message, _
from chalkwork.linalg.arithmetic import doubles, has_letters, unit
from chalkwork.linalg.elimination import reduced
from chalkwork.working.figures import GREY, Drawing, colour, drawing

_MOST_ARROWS, _MOST_POINTS = 6, 1000
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CIRCLE = np.array([np.cos(turn := np.linspace(0, 2 * np.pi, 200)), np.sin(turn)])
_ABOVE: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 1, "handlelength": 1.4}
Lang = str | None


def _plane(axes: Any, reach: float) -> None:
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    for line in axes.axhline, axes.axvline:
        line(0, color=GREY, linewidth=0.6, zorder=0)


def _arrow(axes: Any, v: np.ndarray, name: str, number: int) -> None:
    style = {"arrowstyle": "-|>", "color": colour(number), "linewidth": 1.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", v, (0, 0), arrowprops=style)
    axes.plot([], [], color=colour(number), label=name.translate(_LOWERED))


def arrows(lang: Lang, named: Mapping[str, Any], paths: Sequence[Any] = (), sheet: Any = None) -> Drawing:
    """``paths`` are dashed through their points, and the span of the columns of ``sheet`` is shaded."""
    if any(map(has_letters, named.values())):
        with drawing(lang, 0.5) as figure:
            (blank := figure.subplots()).set_axis_off()
            blank.text(0.5, 0.5, figure.words(_("Letters have no picture.")), ha="center", color=GREY)
        return figure
    vectors = {name: doubles(v) for name, v in named.items()}
    size = len(next(iter(vectors.values())))
    lines = [np.array([doubles(point) for point in path]) for path in paths if size <= 3]
    reach = 1.15 * max(np.abs(part[:3]).max() for part in (*vectors.values(), *map(np.transpose, lines))) or 1
    places = np.arange(size, step=size // _MOST_POINTS + 1)
    with drawing(lang, 4.4) as figure:
        axes: Any = figure.add_subplot(projection="3d" if size == 3 else None)
        for number, (name, v) in enumerate(vectors.items()):
            style = {"color": colour(number), "label": name.translate(_LOWERED)}
            if size == 2:
                _arrow(axes, v, name, number)
            elif size == 3:
                axes.quiver(0, 0, 0, *v, arrow_length_ratio=0.1, **style)
            else:
                axes.plot(places + 1, v[places], "o-" if size < 50 else "-", linewidth=0.8, **style)
        if size in (2, 3):
            for line in lines:
                axes.plot(*line.T, "--", color=GREY, linewidth=1)
            if sheet is not None and 0 < sheet.shape[1] < size:
                Q = np.linalg.qr(doubles(sheet))[0] * reach
                if Q.shape[1] == 1:
                    axes.plot(*(Q * [-1.5, 1.5]), color=GREY, alpha=0.5, zorder=0)
                else:
                    axes.plot_surface(*np.tensordot(Q, np.mgrid[-1:2:2, -1:2:2], 1), color=GREY, alpha=0.15)
                    x, y, z = np.cross(*Q.T / reach)  # Look from near the plane's normal, never edge on.
                    elevation, azimuth = np.degrees(
                        [np.arcsin(min(abs(z), 1)), np.arctan2(y, x) + np.pi * (z < 0)]
                    )
                    axes.view_init(np.clip(elevation - 25, 15, 40), azimuth + 30)
        if size == 2:
            _plane(axes, reach)
        elif size == 3:
            axes.set(**dict.fromkeys(("xlim", "ylim", "zlim"), (-reach, reach)), box_aspect=(1, 1, 1))
            axes.locator_params(nbins=4)
        else:
            _counted(axes, figure.words(_("entry")))
        axes.legend(**_ABOVE, ncols=5)
    return figure


def _counted(axes: Any, label: str) -> None:
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _named(U: np.ndarray) -> dict[str, Any]:
    return {f"u{j}": u for j, u in enumerate(U.T[:_MOST_ARROWS], 1)}


def combined(lang: Lang, U: np.ndarray, weights: np.ndarray, v: np.ndarray) -> Drawing:
    return arrows(
        lang, _named(U) | {"v": v}, [[v * 0, *(U * weights).cumsum(axis=1).T]] if len(v) <= 3 else []
    )


def spanned(lang: Lang, U: np.ndarray, pivots: list[int], v: np.ndarray | None = None) -> Drawing:
    return arrows(lang, _named(U) | ({} if v is None else {"v": v}), sheet=U[:, pivots])


def projected(lang: Lang, U: np.ndarray, v: np.ndarray, p: np.ndarray) -> Drawing:
    return arrows(
        lang, _named(U) | {"v": v, "p": p}, [[v, p]], U[:, reduced(U).pivots] if len(v) <= 3 else None
    )


def grid(lang: Lang, A: np.ndarray, named: Mapping[str, Any] | None = None, *, basis: bool = True) -> Drawing:
    """The plane before and after the map."""
    if has_letters(A) or A.shape != (2, 2):
        return arrows(lang, {f"Ae{j}": v for j, v in enumerate(A.T[:_MOST_ARROWS], 1)})
    vectors = ({"e1": np.array([1.0, 0]), "e2": np.array([0, 1.0])} if basis else {}) | dict(named or {})
    shape, A = np.array([[0, 1, 1, 0], [0, 0, 1, 1]]) if basis else _CIRCLE, doubles(A)
    points = np.column_stack([shape, *map(doubles, vectors.values())])
    reach = 1.2 * max(np.abs(points).max(), np.abs(A @ points).max())
    marks = np.arange(-12, 13) * max(1, 10 ** np.floor(np.log10(np.abs(points).max())))
    upright = np.array([marks.repeat(3), np.tile([-99 * reach, 99 * reach, np.nan], len(marks))])
    mesh = np.hstack([upright, upright[::-1]])
    with drawing(lang, 4.2) as figure:
        for axes, M, title in zip(
            figure.subplots(1, 2), (np.eye(2), A), (_("before the map"), _("after the map")), strict=True
        ):
            axes.plot(*M @ mesh, color=colour(5), linewidth=0.5, alpha=0.6, zorder=0)
            axes.fill(*M @ shape, color=colour(4), alpha=0.3)
            for number, (name, v) in enumerate(vectors.items()):
                _arrow(axes, M @ doubles(v), "A" * (M is A) + name, number)
            _plane(axes, reach)
            axes.set_title(figure.words(title))
            if vectors:
                axes.legend(loc="upper left", frameon=True)
    return figure


def eigen(lang: Lang, A: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> Drawing:
    values = doubles(values)
    if len(A) == 2 and values.dtype.kind != "c":
        return grid(lang, A, {f"v{j}": unit(v) for j, v in enumerate(doubles(vectors).T, 1)}, basis=False)
    if values.dtype.kind != "c":
        return bars(lang, values, len(values), _("eigenvalue"))
    with drawing(lang, 3.6) as figure:
        _plane(axes := figure.subplots(), 1.15 * np.abs(values).max())
        axes.plot(values.real, values.imag, "o", color=colour(0), markersize=6 if len(A) < 50 else 2)
        axes.set(xlabel=figure.words(_("real part")), ylabel=figure.words(_("imaginary part")))
    return figure


def stretch(lang: Lang, A: np.ndarray, values: np.ndarray, vt: Any = ()) -> Drawing:
    if A.shape != (2, 2):
        return bars(lang, values, len(values))
    return grid(lang, A, {f"v{j}": v for j, v in enumerate(vt, 1)}, basis=False)


def bars(lang: Lang, values: np.ndarray, kept: int, name: Message | None = None) -> Drawing:
    with drawing(lang, 3.2) as figure:
        axes, places = figure.subplots(), np.arange(1, len(values) + 1)
        colours = [colour(0) if k <= kept else GREY for k in places]
        axes.vlines(places, 0, doubles(values), colours, linewidth=max(1, 30 / (len(values) + 2)))
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_ylabel(figure.words(name or _("singular value")))
        _counted(axes, "" if name else figure.words(_("rank")))
    return figure


def form(lang: Lang, A: np.ndarray, values: np.ndarray) -> Drawing:
    if len(A) != 2:
        return eigen(lang, A, values, A)
    points = np.mgrid[-1:1:80j, -1:1:80j]
    heights = np.einsum("iab,ij,jab->ab", points, doubles(A), points)
    with drawing(lang, 4) as figure:
        axes, top = figure.subplots(), np.abs(heights).max() or 1
        bands = axes.contourf(*points, heights, np.linspace(-top, top, 21), cmap="RdBu_r")
        figure.colorbar(bands, label="xᵀAx", ticks=MaxNLocator(6, steps=[1, 2, 5]))
        _plane(axes, 1)
        axes.set(xticks=[], yticks=[])  # A quadratic form looks the same at every scale.
    return figure


def lines(lang: Lang, A: np.ndarray, b: np.ndarray, x: np.ndarray | None, names: list[str]) -> Drawing:
    """Each equation in two unknowns is a line. Otherwise, b among the columns if that can be drawn, or x."""
    if A.shape[1] != 2 and len(A) not in (2, 3):
        return arrows(lang, {"b": b} if x is None else {"x": x})
    if A.shape[1] != 2 or has_letters(A) or has_letters(b):
        return arrows(lang, {f"a{j}": v for j, v in enumerate(A.T[:_MOST_ARROWS], 1)} | {"b": b})
    rows = [(k, a, c) for k, (a, c) in enumerate(zip(doubles(A)[:10], doubles(b), strict=False)) if a.any()]
    feet = [a * c / (a @ a) for _k, a, c in rows]
    reach = 2 * np.abs([*feet, np.zeros(2) if x is None else doubles(x)]).max() or 1
    with drawing(lang, 4.2) as figure:
        axes = figure.subplots()
        for (k, a, _c), foot in zip(rows, feet, strict=True):
            ends = foot[:, None] + np.outer(unit(a)[::-1] * [1, -1], [-2 * reach, 2 * reach])
            axes.plot(*ends, color=colour(k), label=figure.words(_("equation {number}", number=k + 1)))
        if x is not None:
            axes.plot(*doubles(x), "o", color="black")
        _plane(axes, reach)
        axes.set(xlabel=figure.words(names[0]), ylabel=figure.words(names[1]))
        if rows:
            axes.legend(**_ABOVE, ncols=3)
    return figure


def fit(lang: Lang, A: np.ndarray, b: np.ndarray, image: np.ndarray) -> Drawing:
    """Against the one column that varies, if there is just one, and otherwise against the fit itself."""
    A, b, image = (doubles(M)[:: len(b) // _MOST_POINTS + 1] for M in (A, b, image))
    varying = np.flatnonzero(np.ptp(A, axis=0))
    x = A[:, varying[0]] if len(varying) == 1 else image
    with drawing(lang, 3.6) as figure:
        axes = figure.subplots()
        axes.vlines(x, b, image, GREY, linewidth=0.8)
        axes.plot(np.sort(x), image[np.argsort(x)], color=colour(1), label="Ax")
        axes.plot(x, b, "o", color=colour(0), markersize=4, label="b")
        axes.set_xlabel(
            figure.words(_("column {number} of A", number=varying[0] + 1)) if len(varying) == 1 else "Ax"
        )
        axes.legend()
    return figure


def history(lang: Lang, sizes: Sequence[float], name: Message, estimates: Any = None) -> Drawing:
    places = np.arange(1, len(sizes) + 1)
    with drawing(lang, 3.2) as figure:
        panels = figure.subplots(1, 1 if estimates is None else 2, squeeze=False)[0]
        panels[-1].semilogy(places, np.maximum(sizes, 1e-17 * (max(sizes) or 1)), ".-", color=colour(1))
        panels[-1].yaxis.set(major_formatter="{x:.0e}", minor_locator=NullLocator())
        panels[-1].set_ylabel(figure.words(name))
        if estimates is not None:
            panels[0].plot(places, estimates, ".-", color=colour(0))
            panels[0].set_ylabel(figure.words(_("estimate")))
        for axes in panels:
            _counted(axes, figure.words(_("iteration")))
    return figure


def compression(
    lang: Lang, original: Any, result: Any, errors: np.ndarray, each: float, rank: int
) -> Drawing:
    with drawing(lang, 6.2) as figure:
        panels = figure.subplot_mosaic("ab;cc", height_ratios=(3, 2))
        for key, image, title in (
            ("a", original, _("the original")),
            ("b", result, _("rank {rank}", rank=rank)),
        ):
            panels[key].imshow(image.astype(np.uint8), cmap="gray", vmin=0, vmax=255)
            panels[key].set_title(figure.words(title))
            panels[key].set_axis_off()
        storage = 100 * each * np.arange(1, len(errors) + 1)
        panels["c"].plot(storage, 100 * errors, color=colour(0))
        panels["c"].plot(storage[rank - 1], 100 * errors[rank - 1], "o", color=colour(1))
        panels["c"].set(
            xlabel=figure.words(_("storage (%)")),
            ylabel=figure.words(_("error (%)")),
            ylim=(0, None),
            xlim=(0, max(100, storage[rank - 1] * 1.05)),
        )
    return figure
