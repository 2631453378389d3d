"""An HMM's parameters as people type them: lists in state order, or dicts by state name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.distributions import Categorical, Distribution
from chalkwork.distributions.families import Family
from chalkwork.distributions.stacking import stack
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_numbers, as_probabilities
from chalkwork.io.labels import Label, as_labels, by_label, in_order, refuse_strangers
from chalkwork.language import _
from chalkwork.models.hmm.problem import Parameters


def typed_parameters(
    start: Any,
    transition: Any,
    emissions: Any,
    states: Sequence[Label] | None,
    symbols: Sequence[Label] | None,
) -> tuple[Family, Parameters, list[Label]]:
    start, transition, emissions = tables = [by_label(table) for table in (start, transition, emissions)]
    if states is None:
        orders = [list(table) for table in tables[::-1] if isinstance(table, Mapping)]
        states = max(orders, key=len) if orders else range(len(as_numbers(start, "start", 1)))
        rows = list(transition.values()) if isinstance(transition, Mapping) else []
        has_lists = not all(isinstance(by_label(table), Mapping) for table in (*tables, *rows))
        if has_lists and any(len(order) == len(states) and order != states for order in orders):
            raise InputError(
                _("The dicts list the states in different orders, so the lists are ambiguous: give states=.")
            )
    names = as_labels(states, "states")

    rows = [in_order(row, "transition", names) for row in in_order(transition, "transition", names, None)]
    distributions = [
        row if isinstance(row, Distribution) else Categorical(row, () if symbols is None else symbols)
        for row in in_order(emissions, "emissions", names, None)
    ]
    family, components = stack(distributions)
    chain = (
        as_probabilities(in_order(start, "start", names), "start"),
        as_probabilities(rows, "transition", 2),
    )
    return family, Parameters(*chain, components), names


def as_allowed(allowed: Any, names: list[Label] | None) -> tuple[np.ndarray, list[Label] | None]:
    """The matrix of allowed moves, and the states' names if it or ``names`` has them."""
    if isinstance(allowed, Mapping):
        names = names or as_labels(allowed, "allowed")
        targets = {
            name: list(to) if np.iterable(to) and not isinstance(to, str) else [to]
            for name, to in allowed.items()
        }
        refuse_strangers([*targets, *(name for to in targets.values() for name in to)], "allowed", names)
        allowed = [[to in targets.get(name, ()) for to in names] for name in names]
    matrix = as_numbers(allowed, "allowed", 2)
    if (
        matrix.shape[0] != matrix.shape[1]
        or not np.isin(matrix, (0, 1)).all()
        or not matrix.any(axis=1).all()
    ):
        raise InputError(_("allowed must be a square matrix of true and false, with a true in every row."))
    return matrix > 0, names
