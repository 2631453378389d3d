"""How variables, states and tables are written in the working."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from chalkwork.language import Message, _
from chalkwork.models.bayesnet.network import Graph
from chalkwork.working.cells import first_few
from chalkwork.working.expressions import ARITHMETIC, Expression, Number, Product, Symbol, symbol

MOST_TERMS = 5
_MOST_ARGUMENTS = 5
EVIDENCE = -1  # stands for all the evidence, in a list of variables


def term(
    graph: Graph,
    head: str,
    variables: Sequence[int],
    given: Sequence[int] = (),
    states: Mapping[int, int] = {},
) -> Symbol:
    """Such as P(a = yes | b). Only the variables in ``states`` are shown with one."""
    names: list[Any] = []

    def listed(members: Sequence[int]) -> str:
        parts, cut = [], len(members) > _MOST_ARGUMENTS + 1
        for v in [*members[: _MOST_ARGUMENTS - 1], members[-1]] if cut else members:
            names.extend([graph.names[v]] * (v != EVIDENCE))
            names.extend([str(graph.states[v][states[v]])] if v in states else [])
            parts.append("e" if v == EVIDENCE else "#=#" if v in states else "#")
        return ", ".join([*parts[:-1], "…", parts[-1]] if cut else parts)

    inside = listed(variables) + (" | " + listed(given) if given else "")
    return symbol(f"{head}({inside})" if inside else head, *names)


def table_term(graph: Graph, v: int, states: Mapping[int, int] = {}) -> Symbol:
    return term(graph, "P", [v], graph.parents[v], states)


def side_by_side(parts: Sequence[Any], most: int = 12) -> Message:
    """Pieces of one formula, between which a line may break."""
    parts = parts if len(parts) <= most else [*parts[: most - 2], symbol("…"), parts[-1]]
    return Message(
        " ".join(f"{{part{at}}}" for at in range(len(parts))),
        {f"part{at}": part for at, part in enumerate(parts)},
    )


def product_of(numbers: Iterable[Number]) -> Expression:
    """A product of at most `MOST_TERMS` numbers: the last stands for all that are left."""
    factors = tuple(numbers)
    if len(factors) > MOST_TERMS:
        rest = Number(1).evaluate(None)
        for factor in factors[MOST_TERMS - 1 :]:
            rest = ARITHMETIC.multiply(rest, factor.evaluate(None))
        factors = (*factors[: MOST_TERMS - 1], Number(rest))
    return Product(factors) if len(factors) > 1 else factors[0] if factors else Number(1)


def observed(codes: Any) -> dict[int, int]:
    return {v: code for v, code in enumerate(codes.ravel().tolist()) if code >= 0}


def named(graph: Graph, variables: Iterable[int]) -> list[Any]:
    return first_few(graph.named(variables))


def lumped(count: int) -> Message | None:
    if count <= MOST_TERMS:
        return None
    return _("Where a sum or a product has more than five numbers, the fifth stands for all the rest.")
