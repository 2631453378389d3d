"""A network as people type it: arcs in several forms, and tables as lists or dicts."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_numbers
from chalkwork.io.labels import Label, as_labels, by_label
from chalkwork.language import _
from chalkwork.models.bayesnet.evidence import given_twice, state_code
from chalkwork.models.bayesnet.network import MOST_STATES, Graph, Network
from chalkwork.working.cells import first_few

_ROUNDING = 1e-5


def _is_several(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def _several(value: Any) -> list[Any]:
    return list(value) if _is_several(value) else [value]


def _chains(arcs: Any, others: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists of names, each a parent of the next. One at a time, to spare the garbage collector."""
    yield from ([name] for other in others for name in other or ())
    if isinstance(arcs, Mapping):
        for child, above in arcs.items():
            yield from ([parent, child] for parent in _several(() if above is None else above))
            yield [child]
    elif arcs is not None:
        for item in re.split("[,，;；\n]", arcs) if isinstance(arcs, str) else _several(arcs):
            if not isinstance(item, str):
                yield _several(item)
            elif "<-" in item or "←" in item:
                raise InputError(
                    _("Write the arc “{arc}” from parent to child, as a -> b.", arc=item.strip())
                )
            elif item.strip():
                yield [name.strip() for name in re.split("-+>|→", item)]


def as_parents(arcs: Any, *others: Any) -> dict[str, list[str]]:
    """Every variable with its parents, from "a -> b -> c, d", from pairs, or from a dict of parents.

    The keys of the dicts in ``others`` are variables too, and come first.
    """
    if not all(other is None or isinstance(other, Mapping) for other in others):
        raise InputError(_("states and tables must be dicts, by the variables' names."))
    parents: dict[str, list[str]] = {}
    for names in _chains(arcs, others):
        for name in names:
            if not isinstance(name, str) or not name:
                raise InputError(_("A variable's name must be text, not “{value}”.", value=name))
            parents.setdefault(name, [])
        for parent, child in pairwise(names):
            if parent not in parents[child]:
                parents[child].append(parent)
    if not parents:
        raise InputError(_("The network has no variables: give its arcs, such as “a -> b, b -> c”."))
    return parents


def as_states(given: Any, name: str) -> list[Label]:
    """A list of labels, or a number k for 0 to k − 1."""
    if not np.iterable(given):
        return list(range(as_count(given, name, most=MOST_STATES)))
    labels = as_labels(sorted(given, key=str) if isinstance(given, set) else _several(given), name)
    if isinstance(given, str) or not labels or "" in labels:
        raise InputError(_("The states of “{variable}” must be a list of labels, none empty.", variable=name))
    return labels


def _states_shown(table: Any, name: str, has_parents: bool) -> list[Label]:
    """The keys of a table's rows, or 0, 1, … if they are lists."""
    rows = [by_label(table)]
    if has_parents:
        rows = list(rows[0].values()) if isinstance(rows[0], Mapping) else _several(rows[0])
    while rows and isinstance(rows[0], Mapping) and all(map(_is_several, rows[0].values())) and rows[0]:
        rows = [inner for row in rows for inner in (row.values() if isinstance(row, Mapping) else row)]
    if keys := [key for row in rows if isinstance(row, Mapping) for key in row]:
        return as_states(dict.fromkeys(keys), name)
    if not rows or not _is_several(rows[0]) or not len(rows[0]):
        raise InputError(
            _("The table of “{variable}” must give a probability for each state.", variable=name)
        )
    return as_states(as_numbers(rows[0], name).shape[-1], name)


def _code(graph: Graph, v: int, state: Any, table: int) -> int:
    if (code := state_code(graph.codes[v], state)) is None or code < 0:
        raise InputError(
            _(
                "The table of “{table}” mentions “{value}”, which is not a state of “{variable}”: {states}.",
                table=graph.names[table],
                value=state,
                variable=graph.names[v],
                states=first_few(graph.states[v]),
            )
        )
    return code


def as_table(graph: Graph, v: int, table: Any) -> np.ndarray:
    """A row for each setting of the parents. A dict is keyed by parents' states, nested or in tuples."""
    name, parents, shape = graph.names[v], graph.parents[v], graph.shapes[v]

    def wrong_shape() -> InputError:
        return InputError(
            _(
                "The table of “{variable}” needs {states} numbers for each of the {rows} settings of its "
                "parents.",
                variable=name,
                states=shape[-1],
                rows=math.prod(shape[:-1]),
            )
        )

    def numbers(part: Any, wanted: tuple[int, ...]) -> np.ndarray:
        array = as_numbers(part, name)
        if array.shape not in (wanted, (math.prod(wanted[:-1]), wanted[-1])):
            raise wrong_shape()
        return array.reshape(wanted)

    if (
        isinstance(table, list)
        and len(table) == math.prod(shape[:-1])
        and any(isinstance(row, Mapping) for row in table)
    ):
        table = {tuple(graph.setting(parents, row)): cells for row, cells in enumerate(table)}
    if not isinstance(table := by_label(table), Mapping):
        return numbers(table, shape).reshape(-1, shape[-1])
    cells, pending = np.full(shape, np.nan), [(tuple[int, ...](), table)]
    for at, part in pending:
        if isinstance(part := by_label(part), Mapping) and len(at) < len(shape):
            if len(at) == len(parents):
                cells[at] = 0  # A state left out of a row has probability 0.
            for key, inner in part.items():
                states = key if isinstance(key, tuple) else (key,)
                if len(at) + len(states) > len(shape):
                    raise wrong_shape()
                codes = [
                    _code(graph, u, state, v)
                    for u, state in zip(graph.families[v][len(at) :], states, strict=False)
                ]
                pending.append(((*at, *codes), inner))
        elif np.nansum(cells[at]) > 0:
            raise given_twice(name)
        else:
            cells[at] = numbers(part, shape[len(at) :]) if len(at) < len(shape) else as_numbers(part, name, 0)
    rows = cells.reshape(-1, shape[-1])
    if (gaps := np.isnan(rows).all(axis=1)).any():
        raise no_row(graph, v, int(gaps.argmax()))
    return np.nan_to_num(rows)


def no_row(graph: Graph, v: int, row: int) -> InputError:
    return InputError(
        _(
            "The table of “{variable}” has no row for {term}.",
            variable=graph.names[v],
            term=row_name(graph, v, row),
        )
    )


def row_name(graph: Graph, v: int, row: int) -> str:
    given = zip(graph.named(graph.parents[v]), graph.setting(graph.parents[v], row), strict=True)
    conditions = ", ".join(f"{name} = {state}" for name, state in given)
    return f"P({graph.names[v]} | {conditions})" if conditions else f"P({graph.names[v]})"


def typed_network(arcs: Any, states: Any, tables: Any) -> Network:
    parents = as_parents(arcs, states, tables)
    for name in parents:
        if name not in tables:
            raise InputError(_("“{variable}” has no table.", variable=name))
    labels = {
        name: as_states(states[name], name)
        if name in (states or ())
        else _states_shown(tables[name], name, bool(above))
        for name, above in parents.items()
    }
    graph = Graph(labels, parents)
    entries = np.concatenate([as_table(graph, v, tables[name]).ravel() for v, name in enumerate(graph.names)])
    return Network(graph, normalised(graph, entries, _ROUNDING))


def normalised(graph: Graph, entries: np.ndarray, tolerance: float) -> np.ndarray:
    """Rows that add up to 1 stay just as they are, so that a round trip is exact."""
    totals = graph.row_totals(entries)
    errors = np.where(entries < 0, np.inf, np.abs(totals - 1))
    if errors[worst := int(errors.argmax())] > tolerance:
        what = row_name(graph, *graph.row_at(worst))
        if entries[worst] < 0:
            raise InputError(
                _("{name} has a negative probability, {value}.", name=what, value=entries[worst])
            )
        total = f"{totals[worst]:.8g}"
        raise InputError(
            _("The probabilities in {what} add up to {total}, not 1.", what=what, total=total, entry=worst)
        )
    return entries / np.where(errors > 1e-12, totals, 1.0)
