"""An HMM's parameters as people type them: lists in state order, or dicts by state name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkwork.distributions.families import Family
from chalkwork.distributions.named import Categorical, Distribution
from chalkwork.distributions.stacking import stack
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_numbers, as_probabilities
from chalkwork.io.labels import Label, as_labels
from chalkwork.language import _
from chalkwork.models.hmm.problem import Parameters


def typed_parameters(
    start: Any,
    transition: Any,
    emissions: Any,
    states: Sequence[Label] | None,
    symbols: Sequence[Label] | None,
) -> tuple[Family, Parameters, list[Label]]:
    if states is None:
        named: list[Any] = [table for table in (emissions, transition, start) if isinstance(table, Mapping)]
        states = (
            sorted(named, key=len, reverse=True)[0] if named else range(len(as_numbers(start, "start", 1)))
        )
    names = as_labels(states, "states")

    def in_order(table: Any, name: str, absent: Any = 0) -> list[Any]:
        """A state left out of a dict of probabilities has probability 0."""
        if isinstance(table, Mapping):
            if strangers := [key for key in table if key not in names]:
                raise InputError(
                    _(
                        "{name} mentions “{value}”, which is not one of the states: {names}.",
                        name=name,
                        value=strangers[0],
                        names=names,
                    )
                )
            table = [table.get(state, absent) for state in names if absent is not None or state in table]
        entries = list(np.asarray(table) if hasattr(table, "iloc") else table) if np.iterable(table) else []
        if len(entries) != len(names):
            raise InputError(
                _("{name} needs an entry for each of the {count} states.", name=name, count=len(names))
            )
        return entries

    rows = [in_order(row, "transition") for row in in_order(transition, "transition", None)]
    distributions = [
        row if isinstance(row, Distribution) else Categorical(row, () if symbols is None else symbols)
        for row in in_order(emissions, "emissions", None)
    ]
    family, components = stack(distributions)
    chain = as_probabilities(in_order(start, "start"), "start"), as_probabilities(rows, "transition", 2)
    return family, Parameters(*chain, components), names


def as_allowed(allowed: Any) -> np.ndarray:
    matrix = as_numbers(allowed, "allowed", 2)
    if (
        matrix.shape[0] != matrix.shape[1]
        or not np.isin(matrix, (0, 1)).all()
        or not matrix.any(axis=1).all()
    ):
        raise InputError(_("allowed must be a square matrix of true and false, with a true in every row."))
    return matrix > 0
