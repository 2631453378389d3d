"""A network as numbers: variables and states by position, and all the tables in one array."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.labels import Label
from chalkwork.io.tables.spelling import fold
from chalkwork.language import _
from chalkwork.working.cells import first_few

CODE = np.int16  # A state's position, or -1 for a gap.
MOST_STATES = 30_000
MOST_ENTRIES = 2**25
_MOST_PARENTS = 30
_LONGEST_CYCLE_SHOWN = 12


class Graph:
    """The variables, their states and the arcs. A variable's family is its parents, then itself."""

    def __init__(self, states: Mapping[str, Sequence[Label]], parents: Mapping[str, Sequence[str]]) -> None:
        self.names, self.states = list(states), [tuple(labels) for labels in states.values()]
        self.index = {name: v for v, name in enumerate(self.names)}
        self.codes = [{state: code for code, state in enumerate(labels)} for labels in self.states]
        self.sizes = [len(labels) for labels in self.states]
        self.parents = [tuple(self.index[parent] for parent in parents.get(name, ())) for name in self.names]
        self.families = [(*above, v) for v, above in enumerate(self.parents)]
        children: list[list[int]] = [[] for _name in self.names]
        for v, above in enumerate(self.parents):
            for parent in above:
                children[parent].append(v)
        # The garbage collector stops watching a tuple of numbers. Lists would set off its full sweeps.
        self.children = list(map(tuple, children))
        self.order = self._parents_first()
        self.shapes = [tuple(self.sizes[u] for u in family) for family in self.families]
        self.starts = [0, *accumulate(map(math.prod, self.shapes))]
        self._check_size()
        members = [0, *accumulate(map(len, self.families))], list(chain.from_iterable(self.families))
        self.arrays = tuple(np.array(items, np.intp) for items in (self.sizes, self.starts, *members))
        self.widest = max(self.sizes)
        self.plans: dict[Any, Any] = {}

    def _parents_first(self) -> list[int]:
        waiting = [len(above) for above in self.parents]
        order = [v for v, count in enumerate(waiting) if not count]
        for v in order:
            for child in self.children[v]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) == len(waiting):
            return order
        v = next(v for v, count in enumerate(waiting) if count)
        walked: dict[int, int] = {}
        while v not in walked:
            walked[v] = len(walked)
            v = next(parent for parent in self.parents[v] if waiting[parent])
        cycle = [self.names[u] for u in [*list(walked)[walked[v] :], v][::-1]]
        shown = cycle if len(cycle) <= _LONGEST_CYCLE_SHOWN else [*cycle[:6], "…", *cycle[-2:]]
        raise InputError(_("The arcs form a cycle, {cycle}: remove one of them.", cycle=" → ".join(shown)))

    def _check_size(self) -> None:
        for name, shape in zip(self.names, self.shapes, strict=True):
            if shape[-1] > MOST_STATES or len(shape) > _MOST_PARENTS + 1:
                raise LimitError(
                    _(
                        "“{name}” is past the limit of {states} states and {parents} parents.",
                        name=name,
                        states=MOST_STATES,
                        parents=_MOST_PARENTS,
                    )
                )
        if self.starts[-1] > MOST_ENTRIES:
            raise LimitError(
                _(
                    "The tables would hold {count} entries, and the limit is {most}: give “{name}” fewer "
                    "parents or states.",
                    count=f"{self.starts[-1]:,}",
                    most=f"{MOST_ENTRIES:,}",
                    name=max(self.names, key=lambda name: math.prod(self.shapes[self.index[name]])),
                )
            )

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: Any) -> int:
        """The variable with this name, or else the only one that differs in case, width or spacing."""
        if isinstance(name, str) and name in self.index:
            return self.index[name]
        alike = [v for v, known in enumerate(self.names) if fold(known) == fold(str(name))]
        if len(alike) != 1:
            raise InputError(
                _(
                    "There is no variable “{variable}”: the variables are {names}.",
                    variable=name,
                    names=first_few(self.names),
                )
            )
        return alike[0]

    def find_all(self, names: Any) -> list[int]:
        """One name or several, without repeats."""
        several = np.iterable(names) and not isinstance(names, str)
        return list(dict.fromkeys(map(self.find, names if several else [names])))

    def named(self, variables: Iterable[int]) -> list[str]:
        return [self.names[v] for v in variables]

    def with_ancestors(self, variables: Iterable[int]) -> set[int]:
        found = set(variables)
        pending = list(found)
        for v in pending:
            for parent in self.parents[v]:
                if parent not in found:
                    found.add(parent)
                    pending.append(parent)
        return found

    def table(self, entries: np.ndarray, v: int) -> np.ndarray:
        """One variable's part of ``entries``, with an axis for each member of its family."""
        return entries[self.starts[v] : self.starts[v + 1]].reshape(self.shapes[v])

    def rows(self, entries: np.ndarray, v: int) -> np.ndarray:
        """The same, with a row for each setting of the parents."""
        return self.table(entries, v).reshape(-1, self.sizes[v])

    def row_totals(self, entries: np.ndarray) -> np.ndarray:
        """For each entry, the total of the row that it is in."""
        sizes, starts = self.arrays[:2]
        lengths = np.repeat(sizes, np.diff(starts) // sizes)
        return np.repeat(np.add.reduceat(entries, lengths.cumsum() - lengths), lengths)

    def row_at(self, entry: int) -> tuple[int, int]:
        """The variable, and the row of its table, that an entry is in."""
        v = bisect_right(self.starts, entry) - 1
        return v, (entry - self.starts[v]) // self.sizes[v]

    def setting(self, variables: Sequence[int], position: int) -> list[Label]:
        """The states of ``variables`` at one place in the list of all their settings."""
        codes = np.unravel_index(position, [self.sizes[v] for v in variables])
        return [self.states[v][code] for v, code in zip(variables, codes, strict=True)]

    def assigned(self, codes: np.ndarray) -> dict[str, Label]:
        """One row of codes by name, without its gaps."""
        return {
            self.names[v]: self.states[v][code] for v, code in enumerate(codes.ravel().tolist()) if code >= 0
        }

    @cached_property
    def labels(self) -> list[Any]:
        """Each variable's states, as an array of the type that pandas would choose."""
        from pandas import Index

        return [Index(states).values for states in self.states]

    @property
    def n_parameters(self) -> int:
        return sum(math.prod(shape[:-1]) * (shape[-1] - 1) for shape in self.shapes)


class Network(NamedTuple):
    graph: Graph
    entries: np.ndarray  # never written to, so results can share it


def equalities(assigned: Mapping[str, Label]) -> list[Any]:
    return first_few([f"{name} = {state}" for name, state in assigned.items()])
