"""Correlating the columns of a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from chalkwork import stats
from chalkwork.cli.data import Data, listed, load, load_named
from chalkwork.cli.jobs.ordering import in_order
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.cli.rows import on_table
from chalkwork.errors import InputError
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.columns import match_name
from chalkwork.io.tables.writing import write_table
from chalkwork.language import _


def _named(source: Source, *typed: str | None) -> tuple[Data, list[list[str]]]:
    """The table, and the columns in each typed list."""
    sets: list[list[str]] = []

    def choose(names: Sequence[str]) -> list[str]:
        sets.extend([match_name(names, name) for name in listed(text, names)] for text in typed)
        if not sets[0]:
            raise InputError(_("Each set of columns needs at least one name."))
        return list(dict.fromkeys(name for one in sets for name in one))

    return load_named(source, choose), sets


def _suitable(source: Source, takes_labels: bool) -> Data:
    """A lone column is paired with the time axis, which in a textbook's table is just x = 1, 2, 3."""
    data = load(source, None, "mixed" if takes_labels else "flags", {}, over_time=False, copy=False)
    chosen, time = data.selection, data.selection.time
    if len(chosen.features) == 1 and time is not None and is_number(data.frame[time]):
        left_out = {name: why for name, why in chosen.left_out.items() if name != time}
        chosen = replace(chosen, features=[time, *chosen.features], time=None, left_out=left_out)
    return replace(data, selection=chosen, keeps_gaps=False)


def _delivered(data: Data, results: Results, work: Callable[[], Any]) -> str:
    with data.in_own_terms(method="--method", alternative="--alternative", confidence="--confidence"):
        result = work()
    if results.output and not hasattr(result, "pairs"):
        raise InputError(_("--output writes the pairs of three or more columns. For one pair, use --json."))
    write = partial(write_table, result.pairs) if results.output else None
    return deliver(on_table(result_answer(result, write), data), results)


def pairs(
    source: Source,
    results: Results,
    columns: str | None,
    method: str,
    given: str | None,
    order: str | None,
    **settings: Any,
) -> None:
    with at_work([source.file], results) as printed:
        if columns:
            data, (names, fixed) = _named(source, columns, given)
        else:
            data = _suitable(source, bool(order) or method.lower() not in ("pearson", "spearman", "kendall"))
            names, fixed = [] if given else data.selection.features, []
        if len(names) < 2 or (fixed and len(names) > 2):
            raise InputError(_("Name two columns with --columns, or without --given, two or more."))
        frame = in_order(data.X, order)

        def work() -> Any:
            if fixed:
                is_ranked = any(isinstance(frame[name].dtype, pd.CategoricalDtype) for name in names)
                chosen = method if method != "auto" else "spearman" if is_ranked else "pearson"
                return stats.partial_correlation(frame, names[0], names[1], fixed, chosen, **settings)
            if len(names) == 2:
                return stats.correlation(frame[names[0]], frame[names[1]], method, **settings)
            if settings.pop("alternative") != "two-sided":
                raise InputError(_("--alternative is for one pair: name its two columns with --columns."))
            return stats.correlation_matrix(frame, method, **settings)

        printed.append(_delivered(data, results, work))


def of_sets(
    work: str, source: Source, results: Results, *typed: str, order: str | None = None, confidence: float
) -> None:
    """``typed`` are the lists of columns."""
    with at_work([source.file], results) as printed:
        data, sets = _named(source, *typed)
        if work == "multiple_correlation" and len(sets[0]) > 1:
            raise InputError(_("--response takes one column. For several, use canonical-correlation."))
        names = {"kendall_w": [], "multiple_correlation": [sets[0][0], sets[-1]]}.get(work, sets)
        call = partial(getattr(stats, work), in_order(data.X, order), *names, confidence=confidence)
        printed.append(_delivered(data, results, call))
