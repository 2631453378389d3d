"""The working of k-means."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _, ngettext
from chalkwork.models.cluster.distance_steps import UNITS, picture
from chalkwork.models.cluster.lloyd import Lloyd, assign
from chalkwork.models.cluster.replay import stepping
from chalkwork.models.cluster.silhouette.steps import reading
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, leading, part_shown
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import Number, abridged, resolving, symbol, total
from chalkwork.working.later import later
from chalkwork.working.steps import Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.cluster.kmeans import KMeans

_ROWS_TABLED = 12


def _table(model: "KMeans", centres: np.ndarray, sizes: np.ndarray | None = None) -> list[Any]:
    shown, spreads = centres[:MOST_ROWS, :MOST_COLUMNS], np.ptp(centres, axis=0)
    rows = [
        [j, *([] if sizes is None else [sizes[j]]), *map(resolving, centre, spreads)]
        for j, centre in enumerate(shown)
    ]
    header = [_("cluster"), *([] if sizes is None else [_("size")]), *model.columns_[:MOST_COLUMNS]]
    cut = _(
        "The table shows the first {shown} of {whole} columns.", shown=MOST_COLUMNS, whole=centres.shape[1]
    )
    return [
        Table(header, rows),
        part_shown(len(rows), len(centres)),
        cut if centres.shape[1] > MOST_COLUMNS else None,
    ]


def stopping(model: "KMeans") -> Message:
    facts: dict[str, Any] = {"count": model.n_iter_, "value": Number(model.inertia_, 6)}
    if model.converged_:
        return ngettext(
            "The centres settled after {count} iteration, at an inertia of {value}.",
            "The centres settled after {count} iterations, at an inertia of {value}.",
            **facts,
        )
    return ngettext(
        "The fit stopped at its limit of {count} iteration, at an inertia of {value}.",
        "The fit stopped at its limit of {count} iterations, at an inertia of {value}.",
        **facts,
    )


def summary(model: "KMeans") -> list[Step]:
    centres = Step(_("The centres:"), *_table(model, model._centres, model.sizes_))
    return [centres, *map(Step, [*_chosen(model), stopping(model), *model._notes()])]


def _chosen(model: "KMeans") -> list[Message]:
    if not (scores := model.silhouettes_):
        return []
    k, most = model.n_clusters_, max(scores)
    sentences = [_("The silhouette chose k = {k}, out of 2 to {most}.", k=k, most=most), reading(scores[k])]
    rising = k == most > 3 and model.inertia_ > 0
    return sentences + [_("It was still rising there, so try a larger k.")] * rising


def _choice(model: "KMeans") -> list[Section]:
    if not (scores := model.silhouettes_):
        return []
    why = _(
        "The inertia always falls as k grows, so it cannot choose k. A row's silhouette says how much nearer "
        "it is to its own cluster than to the next, from −1 to 1, and the k with the highest mean wins. It "
        "cannot tell that there are no clusters at all."
    )
    best = sorted(sorted(scores, key=lambda k: -scores[k])[:5])
    table = Table(
        [symbol("k"), _("mean silhouette")],
        [[k, scores[k]] for k in best],
        frozenset((i, 1) for i, k in enumerate(best) if k == model.n_clusters_),
    )
    drawn = Picture(later("models.cluster.silhouette.pictures.by_k", scores, model.n_clusters_))
    step = Step(why, drawn, table, part_shown(len(best), len(scores)), *_chosen(model))
    return [Section(_("Choosing k"), [step], numbered=False)]


def parameters(model: "KMeans") -> list[Step]:
    text = _(
        "k-means looks for the centres with the least inertia: the sum of the squared distances from each "
        "row to its nearest centre."
    )
    return [Step(text, UNITS, *_table(model, model._centres, model.sizes_))]


def findings(model: "KMeans", X: Any, time: Any, sample_weight: Any = None) -> list[Step]:
    caption = _("Each point has the colour of its cluster, and a cross marks each centre.")
    return [picture(model, X, caption)]


def fitting(model: "KMeans") -> list[Section]:
    draw = later("models.pictures.convergence", model.history_.tolist(), _("inertia"))
    steps = [
        Step(stopping(model), Picture(draw, _("The inertia at each iteration."))),
        *map(Step, model._notes()),
    ]
    return [*_choice(model), Section(_("Convergence"), steps, numbered=False)]


def _assignments(rows: np.ndarray, squared: dict[int, np.ndarray], labels: np.ndarray, k: int) -> list[Any]:
    won = labels[rows].tolist()
    tabled = _with_winners(won, k, MOST_COLUMNS)
    table = Table(
        [_("row"), *(symbol("d_{#}^{2}", c) for c in tabled), _("cluster")],
        [[int(i) + 1, *(squared[c][at] for c in tabled), won[at]] for at, i in enumerate(rows)],
        frozenset((at, 1 + tabled.index(c)) for at, c in enumerate(won) if c in tabled),
    )
    some = _("These are the distances to {shown} of the {whole} centres.", shown=len(tabled), whole=k)
    return [table, some if len(tabled) < k else None]


def _with_winners(won: Any, k: int, most: int) -> list[int]:
    return leading(np.isin(np.arange(k), won), most)


def working(model: "KMeans", X: Any, sample_weight: Any = None) -> list[Section]:
    chunks = model._read(X, sample_weight)
    lloyd, start, first = Lloyd(chunks), model._start, chunks[0]
    before, sums = lloyd.expect(start)
    centres = lloyd.maximize(sums, start)
    labels = assign(first, start).labels.astype(int)
    steps = [
        Step(
            _(
                "Two moves take turns, and neither can raise the inertia. Here is the first round, from "
                "these centres."
            ),
            *_table(model, start),
        )
    ]
    if len(usable := np.flatnonzero(~np.isnan(first.values[0]) & (first.weights > 0))):
        shown = usable[: len(usable) if len(usable) <= _ROWS_TABLED else _ROWS_TABLED // 2]
        listed = _with_winners(labels[shown], len(start), MOST_ROWS)
        squared = {c: assign(first, start[c, None]).distances[shown] for c in listed}
        # A row that is itself a centre would show nothing.
        place = int((np.min([*squared.values()], axis=0) > 0).argmax())
        i = int(shown[place])
        j, row = int(labels[i]), first.values[:, i]

        def distance(c: int) -> Equation:
            squares = [
                (Number(x) - centre) ** 2 for x, centre in zip(row, start[c], strict=True) if not np.isnan(x)
            ]
            return Equation(symbol("d_{#}^{2}", c), abridged(squares, 4), squared[c][place])

        members = usable[labels[usable] == j][:3]
        values, weights = first.values[0, members], first.weights[members]
        terms = [Number(x) if w == 1 else Number(w) * x for x, w in zip(values, weights, strict=True)]
        count, others = sums[1][j, 0], sums[1][j, 0] - weights.sum()
        if others > 1e-9 * count:
            terms.append(Number(sums[0][j, 0] - weights @ (values - start[j, 0]) + others * start[j, 0]))
        blur = 1e-12 * np.abs([*values, start[j, 0]]).max()
        steps += [
            Step(
                _(
                    "Give each row to its nearest centre: the one with the least squared distance d². Row "
                    "{row} goes to cluster {cluster}.",
                    row=i + 1,
                    cluster=j,
                ),
                *map(distance, sorted(sorted(listed, key=lambda c: squared[c][place])[:4])),
                *_assignments(shown, squared, labels, len(start)),
                part_shown(len(shown), chunks[-1].stop),
            ),
            Step(
                _(
                    "Move each centre to the mean of its rows, the point with the least sum of squared "
                    "distances to them. Here is its “{column}”.",
                    column=model.columns_[0],
                ),
                _("The first rows are written out, and the last term of a sum gathers the rest.")
                if len(terms) > len(members)
                else None,
                Equation(
                    symbol("c_{#}", j),
                    total(terms) / count,
                    resolving(centres[j, 0], np.ptp(centres[:, 0])),
                    blur=blur,
                ),
                *_table(model, centres),
            ),
        ]
    inertias = [Number(-objective, 6) for objective in (lloyd.expect(centres)[0], before)]
    steps.append(
        Step(
            _(
                "Add up each row's least d² for the inertia. From the new centres it is no more than from "
                "the old. The rounds repeat until the centres stop moving."
            ),
            Rising(inertias),
        )
    )
    frames = stepping(
        model,
        lambda: lloyd,
        model._centres,
        at_start=-before,
        work=chunks[-1].stop * start.size,
        objective=_("inertia"),
        draw=later("models.cluster.pictures.round_of_lloyd", model, X),
    )
    return [Section(_("Lloyd's algorithm: assign, then move"), steps), *frames]
