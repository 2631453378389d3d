"""The working of d-separation: each path, and why it is open or blocked."""

from itertools import pairwise

from chalkwork.language import Message, _
from chalkwork.models.bayesnet.notation import named, side_by_side
from chalkwork.models.bayesnet.separation import Path, Separation
from chalkwork.working.expressions import symbol
from chalkwork.working.steps import Conclusion, Step

_MOST_REASONS = 3


def _verdict(separation: Separation) -> Message:
    a, b, given = (named(separation.graph, side) for side in (separation.a, separation.b, separation.given))
    condition = _("Given {variables}", variables=given) if given else _("With nothing observed")
    if separation.open_path is None:
        return _(
            "{condition}, no path between {a} and {b} is open: they are independent, whatever the tables "
            "hold.",
            condition=condition,
            a=a,
            b=b,
        )
    return _(
        "{condition}, a path between {a} and {b} is open: they can depend on each other.",
        condition=condition,
        a=a,
        b=b,
    )


def _reason(separation: Separation, path: Path, v: int) -> Message:
    names = separation.graph.names
    if v in path.blockers:
        if v in path.colliders:
            return _(
                "The arrows collide at {variable}, and neither it nor a descendant is observed.",
                variable=names[v],
            )
        return _("{variable} is observed and is not a collider, so it passes nothing on.", variable=names[v])
    if (witness := separation.witness(v)) == v:
        return _(
            "The arrows collide at {variable}, which is observed, so its causes explain each other away.",
            variable=names[v],
        )
    return _(
        "The arrows collide at {variable}, whose descendant {descendant} is observed.",
        variable=names[v],
        descendant=names[witness],
    )


def _path(separation: Separation, path: Path) -> Step:
    graph = separation.graph
    hops = [
        [symbol("→" if before in graph.parents[v] else "←"), graph.names[v]]
        for before, v in pairwise(path.variables)
    ]
    route = side_by_side([graph.names[path.variables[0]], *map(side_by_side, hops)], 16)
    reasons = [_reason(separation, path, v) for v in (path.blockers or path.colliders)[:_MOST_REASONS]]
    if path.blockers:
        return Step(_("Blocked: {path}", path=route), *reasons)
    if len(hops) == 1:
        reasons.append(_("An arc joins them directly, and nothing can block that."))
    elif len(hops) > len(path.colliders) + 1:
        reasons.append(_("No chain or fork on the way is observed."))
    return Step(_("Open: {path}", path=route), *reasons)


def separation(separation: Separation) -> tuple[Message, list[Step]]:
    paths, complete = separation.paths()
    listing = (
        _("No path joins them at all.")
        if complete and not paths
        else _("These are all the paths between them, whichever way the arrows point.")
        if complete
        else _(
            "These are the shortest paths between them. The answer comes from a search that covers every "
            "other path too."
        )
    )
    return _("d-separation"), [
        Step(
            _(
                "Information travels along a path unless a variable on it blocks the way. A chain (→ x →) "
                "or a fork (← x →) blocks when x is observed. A collider (→ x ←) blocks unless x or one of "
                "its descendants is observed."
            )
        ),
        Step(listing, *(_path(separation, path) for path in paths)),
        Conclusion(_verdict(separation)),
    ]
