"""Matching a frame, a series or a dict to named variables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def labels_of(x: Any) -> tuple[str, ...]:
    """A frame's columns, a series' index or a dict's keys, if they are distinct words."""
    if type(x) is np.ndarray:
        return ()
    labels = tuple(x.keys() if hasattr(x, "keys") else getattr(x, "columns", ()))
    are_words = all(isinstance(label, str) for label in labels)
    return labels if are_words and len(set(labels)) == len(labels) else ()


def by_name(x: Any, names: Sequence[Any], square: bool = False) -> Any:
    """In the order of ``names`` if it has all of them, and otherwise as it stands."""
    if not names or not set(names) <= set(labels_of(x)):
        return x
    if isinstance(x, Mapping):
        return [by_name(x[name], names) if square else x[name] for name in names]
    x = x[list(names)]
    if square and hasattr(x, "loc") and x.ndim == 2:
        return by_name(x.T, names).T
    return x


def reordered(distribution: Any, names: Sequence[str]) -> Any:
    """With its variables in the order of ``names``, if they are the same ones."""
    own = getattr(distribution, "names", ())
    if not own or set(own) != set(names):
        return distribution
    order = [own.index(name) for name in names]
    values = (
        value[np.ix_(*[order] * value.ndim)] if np.ndim(value) else value for value in distribution._given()
    )
    return type(distribution)(*values, names=names)
