"""The working of DBSCAN."""

from functools import cache
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.cluster.dbscan.model import DBSCAN, MARGIN, curve_k, knee
from chalkwork.models.cluster.dbscan.trace import waves
from chalkwork.models.cluster.distance_steps import (
    UNITS,
    clusters,
    distance,
    distances_from,
    new_rows,
    picture,
)
from chalkwork.models.cluster.neighbours.points import Points
from chalkwork.working.cells import first_few
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Frames, Picture, Section, Step

_PICTURES = "models.cluster.dbscan.pictures"


def summary(model: DBSCAN) -> list[Step]:
    core, noise = len(model._members), model.n_noise_
    kinds = _(
        "Core points: {core}. Border points: {border}. Noise: {noise}.",
        core=core,
        border=model.n_used_ - core - noise,
        noise=noise,
    )
    chosen = _("The k-distance curve suggested eps = {eps}.", eps=Number(model.eps_, 6))
    return [Step(chosen)] * bool(len(model._curve)) + clusters(model, kinds)


def parameters(model: DBSCAN) -> list[Step]:
    text = _(
        "DBSCAN takes a cluster to be a crowded region of any shape. A row is a core point if at least "
        "min_samples rows, itself included, lie within eps of it. Other rows within eps of a core point are "
        "border points, and the rest are noise."
    )
    return [Step(text, UNITS), *summary(model)]


def findings(model: DBSCAN, X: Any, time: Any) -> list[Step]:
    return [picture(model, X, _("Each point has the colour of its cluster, and noise is grey."))]


def fitting(model: DBSCAN) -> list[Section]:
    if not len(curve := model._curve):
        return []
    why = _(
        "A row's k-distance is the radius that just holds k rows around it. Here k = {k}: at least "
        "min_samples, and more in a larger table, to bridge the chance gaps in a cluster. Sorted, these "
        "distances stay low across the clusters and shoot up at the noise. eps is just above the knee, where "
        "the upper half of the curve sags most.",
        k=curve_k(model.n_used_, model._enough),
    )
    step = Step(
        why,
        Equation(symbol("eps"), Number(MARGIN) * curve[knee(curve)], Number(model.eps_, 6)),
        Picture(
            later(f"{_PICTURES}.k_distances", model), _("A dot marks the knee, and the dashed line is eps.")
        ),
        _("This is a suggestion. If the clusters differ in density, no one eps suits them all."),
    )
    return [Section(_("Choosing eps"), [step], numbered=False)]


def working(model: DBSCAN, X: Any) -> list[Section]:
    if not model._was_fitted_on(points := model._points(X)):
        rule = _("A new row joins the cluster of the nearest core point, if the distance d is at most eps.")
        return new_rows(model, points, rule)
    labels, is_core = model.labels_[points.rows], np.isin(points.rows, model._members)
    kinds = (is_core, _core), (~is_core & (labels >= 0), _border), (labels < 0, _noise)
    steps = [step(model, points, int(rows.argmax()), is_core) for rows, step in kinds if rows.any()]
    if is_core.any():
        steps.insert(1, _growth(model, points, is_core))
    return [Section(_("Core, border and noise"), steps)]


def _around(model: DBSCAN, points: Points, i: int) -> tuple[np.ndarray, Message]:
    gaps = distances_from(points.values[i], points.values)
    near = np.flatnonzero(gaps <= model.eps_)
    # The fit compares squares, and a root can round a pair that is just out of reach onto eps.
    near = near[
        ((points.values[near] - points.values[i]) ** 2).cumsum(axis=1)[:, -1] <= model.eps_ * model.eps_
    ]
    return gaps, _(
        "Rows within eps of row {row}: {rows}. That makes {count}, and a core point needs {enough}.",
        row=int(points.rows[i]) + 1,
        rows=first_few((points.rows[near] + 1).tolist()),
        count=len(near),
        enough=model._enough,
    )


def _core(model: DBSCAN, points: Points, i: int, _is_core: np.ndarray) -> Step:
    gaps, count = _around(model, points, i)
    j = int(gaps.argpartition(model._enough - 1)[model._enough - 1])
    return Step(
        _(
            "Count each row's neighbours, to find where the data is crowded. Row {row} is a core point.",
            row=int(points.rows[i]) + 1,
        ),
        count,
        _("The farthest of the neighbours that it needs is within eps:"),
        distance(points, i, j, gaps[j]),
        Rising([Number(gaps[j]), Number(model.eps_)]),
    )


def _nearest_core(model: DBSCAN, points: Points, i: int, cores: np.ndarray) -> tuple[Message, Equation]:
    gaps, count = _around(model, points, i)
    j = int(np.where(cores, gaps, np.inf).argmin())
    return count, distance(points, i, j, gaps[j])


def _border(model: DBSCAN, points: Points, i: int, is_core: np.ndarray) -> Step:
    labels = model.labels_[points.rows]
    count, nearest = _nearest_core(model, points, i, is_core & (labels == labels[i]))
    text = _(
        "Row {row} is no core point, but its nearest core point is within eps. So it is a border point of "
        "that one's cluster, {cluster}, and the cluster does not grow on through it.",
        row=int(points.rows[i]) + 1,
        cluster=int(labels[i]),
    )
    return Step(text, count, nearest, Rising([Number(nearest.value), Number(model.eps_)]))


def _noise(model: DBSCAN, points: Points, i: int, is_core: np.ndarray) -> Step:
    count, nearest = _nearest_core(model, points, i, is_core)
    text = _("Row {row} is noise: it is no core point, and has none within eps.", row=int(points.rows[i]) + 1)
    if not is_core.any():
        return Step(text, count)
    return Step(text, count, _("The nearest core point is this far away:"), nearest)


def _growth(model: DBSCAN, points: Points, is_core: np.ndarray) -> Step:
    labels = model.labels_[points.rows]
    reached = cache(lambda: waves(model._values, model._groups, model.eps_))

    def frame(share: float | None, caption: Message) -> Picture:
        def draw(lang: str) -> Any:
            shown = labels if share is None else np.full(len(labels), -1)
            if share is not None:
                shown[is_core] = np.where(reached() <= np.ceil(share * reached().max()), labels[is_core], -1)
            return later(f"{_PICTURES}.growth")(model, points.values, shown, is_core, share == 0, lang)

        return Picture(draw, caption)

    spreading = _("Each wave takes in the core points within eps of those already reached.")
    frames = [
        frame(
            0,
            _(
                "Core points are black, and each cluster starts from one of them. With two columns, a "
                "circle shows its reach."
            ),
        ),
        *(frame(share, spreading) for share in (0.05, 0.2, 0.5)),
        frame(1, _("No more core points are in reach, so the clusters stop growing.")),
        frame(None, _("Last, the border points join. What stays grey is noise.")),
    ]
    text = _(
        "Core points within eps of each other belong together. So a cluster grows from any one of them, "
        "neighbour by neighbour, and ends up the same wherever it starts."
    )
    return Step(text, Frames(frames))
