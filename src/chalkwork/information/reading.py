"""The rule that tells probabilities, counts, observations, text and distributions apart."""

import re
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork import distributions as d
from chalkwork.errors import InputError
from chalkwork.information.columns import FEW, OBSERVATIONS, Cells, Column, cells_of, column_of
from chalkwork.information.symbols import UNITS, symbols_of
from chalkwork.io.arrays import as_choice
from chalkwork.io.exact import spelled_fraction, typed_rows
from chalkwork.io.labels import are_whole, as_labels, by_label, is_tally
from chalkwork.language import _

WEIGHTS = ("probabilities", "counts")
READINGS = (*WEIGHTS, *OBSERVATIONS, *UNITS)
_TYPED_DISTRIBUTION = re.compile(r"\s*[A-Za-z][\w-]*\s*[(（](.*\d.*|\s*)[)）]\s*")
_LONGEST_TYPED = 100_000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Finitely many outcomes with their shares: what every input but a named distribution becomes."""

    name: str
    read: str
    shares: np.ndarray
    names: Sequence[Any] | np.ndarray | None = None  # None for a bare list, which goes by position
    total: float = 1
    missing: int = 0

    @classmethod
    def of(cls, column: Column, missing: int = 0) -> "Outcomes":
        n = len(column.codes)
        return cls(column.name, column.read, column.counts / n, column.levels, n, missing)

    @property
    def counts(self) -> np.ndarray:
        return np.rint(self.shares * self.total).astype(np.intp)


def readings(read: Any) -> tuple[Any, Any]:
    """How to read each of two arguments."""
    return (read[0], read[1]) if isinstance(read, list | tuple) and len(read) == 2 else (read, read)


def spelled(value: Any, name: str, read: str | None) -> Any:
    """The distribution, dict or list that a string spells, if it does. Anything else is returned as it is."""
    if not isinstance(value, str) or read in list(UNITS) or len(value) > _LONGEST_TYPED:
        return value
    if len(value) < 1000 and _TYPED_DISTRIBUTION.fullmatch(value):
        from chalkwork.distributions.typed import as_distribution

        return as_distribution(value, name)
    if read is None and not re.search(r"\d", value):
        return value
    pairs = [re.split("[:：=＝]", item) for item in re.split("[,，;；、]", value.strip().strip("{}"))]
    if len(pairs) > 1 and all(len(pair) == 2 and spelled_fraction(pair[1]) is not None for pair in pairs):
        keys = [int(key) if re.fullmatch(r"\s*-?\d{1,15}\s*", key) else key.strip() for key, _weight in pairs]
        return dict(zip(as_labels(keys, name), (spelled_fraction(pair[1]) for pair in pairs), strict=True))
    cells = [cell for row in typed_rows(value) for cell in row]
    numbers = [spelled_fraction(cell) for cell in cells]
    strangers = [cell for cell, number in zip(cells, numbers, strict=True) if number is None]
    if read == "labels" and strangers:
        return cells
    if read is None and (len(strangers) >= len(cells) / 2 or (len(cells) == 1 and cells[0].isdigit())):
        return value
    if strangers:
        raise InputError(
            _(
                "{name} has “{value}” among its numbers: mend it, or choose {option} for text.",
                name=name,
                value=strangers[0][:40],
                option="read='characters'",
            )
        )
    return numbers


def chances_of(value: Any) -> Any:
    """A probability space as its dict. Anything else is returned as it is."""
    return getattr(value, "probabilities", value) if hasattr(type(value), "explain") else value


def read_one(value: Any, name: str, read: str | None, observed: str | None = None) -> Any:
    """`Outcomes` or a distribution. ``observed`` is how to read numbers that stand beside one of numbers."""
    value = spelled(value, name, None if read is None else as_choice(read, "read", READINGS))
    # Distributions load SciPy, which nothing else here needs.
    if hasattr(type(value), "log_prob") and isinstance(value, d.Distribution):
        if not isinstance(value, d.Categorical):
            return value
        return Outcomes(name, "probabilities", np.asarray(value.probabilities), list(value.symbols))
    value = list(value) if isinstance(value, Iterator | ValuesView) else chances_of(value)
    if isinstance(value, str) or read in UNITS:
        return Outcomes.of(symbols_of(value, read or "characters", name))
    is_named = read in WEIGHTS and hasattr(value, "to_frame") and isinstance(by_label(value), Mapping)
    if isinstance(value, Mapping) or is_named or (read not in OBSERVATIONS and is_tally(value)):
        if read in OBSERVATIONS:
            raise InputError(_("{name} must be one list or column.", name=name))
        keys, weights = zip(*value.items(), strict=True) if len(value) else ((), ())
        if len(set(keys)) < len(keys):
            raise InputError(_("The labels in {name} must all differ.", name=name))
        return weighed(cells_of(list(weights), name), read, list(keys))
    cells = cells_of(value, name)
    if read in WEIGHTS:
        return weighed(cells, read)
    if read is None and cells.labels is None:
        if observed != "measurements" and (found := _as_weights(cells, hasattr(value, "to_frame"), observed)):
            return found
        read = observed
    gaps = cells.gaps
    return Outcomes.of(column_of(cells, gaps, read), int(gaps.sum()))


def _adds_to_one(total: float) -> bool:
    return abs(total - 1) <= 1e-5


def weighed(cells: Cells, read: str | None, names: Sequence[Any] | None = None) -> Outcomes:
    name, weights = cells.name, cells.numbers
    if cells.labels is not None or not (weights.min() >= 0 and 0 < (total := _total(weights)) < np.inf):
        raise InputError(
            _("{name} must hold numbers that are 0 or more, not all 0, with no gaps.", name=name)
        )
    if read is None:
        read = "counts" if not _adds_to_one(total) and are_whole(weights) else "probabilities"
    if read == "probabilities" and not _adds_to_one(total):
        raise InputError(
            _(
                "The probabilities in {name} add up to {total}, not 1: mend them, or choose {option} to "
                "rescale them.",
                name=name,
                total=f"{total:.8g}",
                option="read='counts'",
            )
        )
    return Outcomes(name, read, np.divide(weights, total, dtype=float), names, total)


def _total(weights: np.ndarray) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return float(weights.sum(dtype=float))


def counts_or_observations(name: str) -> InputError:
    slots = {"name": name, "option": "read='counts'", "other": "read='labels'"}
    return InputError(
        _("The whole numbers in {name} could be counts or observations: choose {option} or {other}.", **slots)
    )


def _as_weights(cells: Cells, is_column: bool, observed: str | None) -> Outcomes | None:
    """Numbers as probabilities or counts, or None if they are observations."""
    numbers, n = cells.numbers, len(cells.numbers)
    lowest, total = numbers[numbers.argmin()], _total(numbers)
    is_indicator = (observed or (is_column and n > FEW)) and total == 1 == np.count_nonzero(numbers)
    if lowest >= 0 and _adds_to_one(total) and not is_indicator:
        return Outcomes(cells.name, "probabilities", np.divide(numbers, total, dtype=float))
    if np.isnan(total):
        lowest, total = -1, _total(numbers := numbers[~cells.gaps])
    if not are_whole(numbers):
        # Percentages miss 100 by their rounding, so a total that long decimals bring near it is chance.
        percent = n <= 100 and abs(total - 100) <= (0.2 if are_whole((1000 * numbers).round(1)) else 1e-3)
        rounded_shares = lowest >= 0 and (0.9 < total < 1.1 or percent)
        if not (observed or rounded_shares) and (n >= FEW or is_column):
            return None
        raise InputError(
            _(
                "The numbers in {name} add up to {total}, not 1. Mend them if they are probabilities, or "
                "else choose {option} or {other}.",
                name=cells.name,
                total=f"{total:.8g}",
                option="read='counts'",
                other="read='measurements'",
            )
        )
    if observed or lowest < 0 or total == np.inf or (is_column and n > FEW):
        return None
    rising = np.sort(numbers.astype(np.uint32) if numbers.max() < 2**32 else numbers)
    distinct = 1 + np.count_nonzero(rising[1:] != rising[:-1])
    repeats = 2 * distinct <= n
    if is_column and repeats:
        return None
    if is_column or (repeats and distinct > 1 and (n > FEW or numbers.max() < n)):
        raise counts_or_observations(cells.name)
    return weighed(cells, "counts")
