"""Whatever a function is asked about, as a finite space or as a distribution."""

import math
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.io.labels import is_tally
from chalkwork.language import _
from chalkwork.probability.chances import MOST_HAND_TYPED, MOST_OUTCOMES, whole_weights
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.reading import as_names, listed, named_parts, product, typed_parts
from chalkwork.probability.rows import counted, needed

_MOST_EXACT_TERMS = 201
_LEAST_LOG = -700


def distribution_in(source: Any) -> Any:
    """The distribution that ``source`` is or spells, or else None."""
    if isinstance(source, str) and re.fullmatch(r"\s*[^\W\d][\w -]*[(（][^;；]*[)）]\s*", source):
        from chalkwork.distributions.typed import as_distribution

        return as_distribution(source, "source")
    module = sys.modules.get("chalkwork.distributions")  # There can be none until it is loaded.
    return source if module and isinstance(source, module.Distribution) else None


def is_continuous(distribution: Any) -> bool:
    if distribution is None:
        return False
    from chalkwork.distributions.univariate import Continuous

    return isinstance(distribution, Continuous)


def as_outcomes(source: Any, *about: Any, names: Any = None) -> Outcomes:
    """A space, a discrete distribution, rows of data, or outcomes that are listed or typed.

    ``about`` has the events and variables of the question, which choose among the columns of data.
    """
    if isinstance(source := getattr(source, "_outcomes", source), Outcomes):
        columns = source.columns.values()
        named = dict(zip(as_names(names or source.columns, len(columns)), columns, strict=True))
        return replace(source, columns=named) if names else source
    if (distribution := distribution_in(source)) is not None:
        return _discrete(distribution, as_names(names, 1)[0])
    if isinstance(source, str) and (parts := typed_parts(source)) and (len(parts) > 1 or parts[0][0]):
        return product({name: as_outcomes(text) for name, text in named_parts(parts).items()})
    if isinstance(source, Mapping) and source and all(np.ndim(column) == 1 for column in source.values()):
        return counted(needed(source, about), names)
    if is_tally(source):
        own = source.index.names if all(source.index.names) else None
        return listed(dict(zip(source.index, source.tolist(), strict=True)), names or own, counts=True)
    if hasattr(source, "shape") or (isinstance(source, list | tuple) and _is_data(source)):
        return counted(needed(source, about), names)
    return listed(source, names)


def _is_data(cells: list[Any] | tuple[Any, ...]) -> bool:
    gaps = (cell is None or (isinstance(cell, float) and math.isnan(cell)) for cell in cells)
    return len(cells) > MOST_HAND_TYPED or any(gaps)


def _discrete(distribution: Any, name: str) -> Outcomes:
    from chalkwork.distributions import Categorical
    from chalkwork.distributions.univariate import Discrete

    if isinstance(distribution, Categorical):
        chances = zip(distribution.symbols, distribution.exact["probabilities"], strict=True)
        return listed(dict(chances), [name])
    if not isinstance(distribution, Discrete):
        raise InputError(
            _(
                "This needs outcomes that can be listed, or a discrete distribution of one value. For a "
                "continuous one, use its own probability(low, high), or the command “distribution”."
            )
        )
    low, high = distribution.support
    if high - low < _MOST_EXACT_TERMS:
        values = np.arange(int(low), int(high) + 1)
        exact = [distribution.probability(k, k).value for k in values.tolist()]
        if all(isinstance(chance, Fraction) for chance in exact):
            return Outcomes({name: values}, whole_weights(np.array(exact)))
    middle, reach = int(distribution.mode if math.isfinite(distribution.mode) else low), 16
    while (distribution.log_prob(np.array([middle - reach, middle + reach])) > _LEAST_LOG).any():
        reach = as_count(2 * reach, str(_("The number of terms")), most=MOST_OUTCOMES)
    values = np.arange(int(max(low, middle - reach)), int(min(high, middle + reach)) + 1)
    logs = distribution.log_prob(values)
    kept = logs > _LEAST_LOG
    note = _("The values go on for ever. Those too unlikely for a double to hold are left out.")
    endless = high == math.inf
    return Outcomes(
        {name: values[kept]}, np.exp(logs[kept]), True, note if endless else None, endless=endless
    )
