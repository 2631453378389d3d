"""Evidence as people give it, a dict or a frame of rows, turned into the positions of states."""

import difflib
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import refuse_dask
from chalkwork.io.labels import Label, as_label, as_labels, distinct_labels
from chalkwork.io.tables.spelling import MISSING_LABELS, fold
from chalkwork.language import _
from chalkwork.models.bayesnet.network import CODE, Graph
from chalkwork.working.cells import first_few

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
_TRUTHS = {"true": "yes", "false": "no"}
_READ_AS_GAPS = {*MISSING_LABELS, "None"}
_FEW_ROWS = 100
_PLAIN = str, int, float
_MOST_FRACTIONAL_STATES = 20


@lru_cache(1024)
def _readings(text: str) -> tuple[str, Any]:
    """As it is spelt, and as the number or truth value that it means."""
    text = fold(text)
    return text, Decimal(text) if _NUMBER.fullmatch(text) else _TRUTHS.get(text, text)


def _is_gap(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    from pandas import isna

    return isna(value) is True


def state_code(states: Mapping[Any, int], value: Any) -> int | None:
    """The state that ``value`` is, or the only one that means the same; -1 for a gap; else None."""
    if isinstance(value, _PLAIN):
        if value in states or value != value:
            return states.get(value, -1)
    elif isinstance(value, np.integer | np.floating | np.bool_):
        return state_code(states, float(value) if value.dtype.kind == "f" else value.item())
    if value is None or _is_gap(value):
        return -1
    for way, meant in enumerate(_readings(str(value))):
        if len(alike := [code for state, code in states.items() if _readings(str(state))[way] == meant]) == 1:
            return alike[0]
    return None


def is_frame(evidence: Any) -> bool:
    return hasattr(evidence, "columns") or isinstance(evidence, list | tuple)


def encode(graph: Graph, evidence: Any, ignoring: int = -1) -> np.ndarray:
    """Codes with a row for each variable, and a column for the evidence or for each row of a frame."""
    if is_frame(evidence):
        return encode_columns(graph, columns_of(evidence, graph.names, typed=False), ignoring)
    if evidence is not None and not hasattr(evidence, "items"):
        raise InputError(
            _("Evidence must be a dict from variables to states, or a frame with named columns.")
        )
    codes = np.full((len(graph), 1), -1, CODE)
    for name, value in () if evidence is None else evidence.items():
        v = graph.find(name)
        if (code := state_code(graph.codes[v], value)) is None:
            raise InputError(
                _(
                    "“{variable}” has no state “{value}”: its states are {states}.",
                    variable=graph.names[v],
                    value=str(value)[:40],
                    states=first_few(graph.states[v]),
                )
            )
        if codes[v, 0] not in (-1, code):
            raise given_twice(graph.names[v])
        codes[v] = -1 if v == ignoring else code
    return codes


def given_twice(name: str) -> InputError:
    return InputError(_("“{variable}” is given twice: keep one.", variable=name))


def encode_one(graph: Graph, evidence: Any) -> np.ndarray:
    codes = encode(graph, evidence)
    if codes.shape[1] > 1:
        raise InputError(_("This takes one row of evidence. For many, use marginals or predict_proba."))
    return codes


def match_columns(headers: Iterable[Any], names: Sequence[str]) -> dict[str, Any]:
    """The column of each variable that has one. Case, width and spacing count only to tell two apart."""
    headers, known = list(headers), set(names)
    exact = known.intersection(map(str, headers))
    loose = {fold(name): name for name in names if name not in exact} if len(exact) < len(headers) else {}
    found: dict[str, Any] = {}
    for header in headers:
        if (name := str(header) if str(header) in known else loose.get(fold(str(header)))) is not None:
            if name in found:
                raise given_twice(name)
            found[name] = header
    if not found:
        raise InputError(
            _("No column is named after a variable: the variables are {names}.", names=first_few(names))
        )
    return found


def columns_of(frame: Any, names: Sequence[str], typed: bool = True) -> dict[str, Any]:
    """Each variable's column, from a frame, a list of dicts or a dict of lists.

    Unless they must be ``typed``, short columns come as lists, since a series is slow to make.
    """
    refuse_dask(frame)
    if not (hasattr(frame, "shape") and hasattr(frame, "columns")):
        from pandas import DataFrame

        try:
            frame = DataFrame(frame, dtype=object)
        except (TypeError, ValueError):
            raise InputError(_("The rows must be a frame with a column for each variable.")) from None
    if len(frame) == 0:
        raise InputError(_("X has no rows."))
    headers = frame.columns.tolist() if hasattr(frame, "iloc") else frame.columns
    found = match_columns(headers, names)
    absent, used = [name for name in names if name not in found], set(found.values())
    for header in [header for header in headers if header not in used][:50]:
        for name in difflib.get_close_matches(str(header), absent, 1, 0.8):
            note = _(
                "Column “{column}” was left out. If it holds “{variable}”, rename it.",
                column=header,
                variable=name,
            )
            warnings.warn(str(note), FitWarning, stacklevel=4)
    if not typed and len(frame) <= _FEW_ROWS:
        frame = dict(zip(headers, _listed(frame), strict=True))
    return {name: frame[header] for name, header in found.items()}


def _listed(frame: Any) -> Iterable[Sequence[Any]]:
    if not hasattr(frame, "iloc"):
        return map(list, zip(*frame.rows(), strict=True))
    # pandas takes a row several times faster than it converts columns, but may cast whole numbers to floats.
    if len(frame) == 1 and (row := frame.iloc[0]).dtype.kind != "f":
        return [[cell] for cell in row.tolist()]
    return frame.to_numpy(object).T.tolist()


def _factorized(column: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    from pandas import factorize

    try:
        places, values = factorize(column.array if hasattr(column, "iloc") else column.to_numpy())
    except TypeError:
        raise InputError(_("Column “{column}” must hold one state in each cell.", column=name)) from None
    return places, values.tolist()


def encode_columns(graph: Graph, columns: Mapping[str, Any], ignoring: int = -1) -> np.ndarray:
    codes = np.full((len(graph), len(next(iter(columns.values())))), -1, CODE)
    lost: list[tuple[str, Any]] = []
    for name, column in columns.items():
        if (v := graph.index[name]) == ignoring:
            continue
        places, values = (None, column) if isinstance(column, list) else _factorized(column, name)
        states, exact = graph.states[v], graph.codes[v]
        found: list[Any] = [state_code(exact, value) for value in values]
        if None in found:
            at = found.index(None)
            raise InputError(
                _(
                    "Row {row} of column “{column}” is “{value}”, which is not one of its states: "
                    "{states}. Mend the cell, or empty it.",
                    row=(at if places is None else int((places == at).argmax())) + 1,
                    column=name,
                    value=str(values[at])[:40],
                    states=first_few(states),
                )
            )
        codes[v] = found if places is None else np.array([*found, -1], CODE).take(places)
        if not _READ_AS_GAPS.isdisjoint(states) and codes[v].min() < 0:
            lost += [
                (name, state) for state in states if state in _READ_AS_GAPS and exact[state] not in found
            ]
    for name, state in lost[:1]:
        note = _(
            "Column “{column}” has gaps, and never its state “{state}”. If that was read as a gap, read the "
            "column as text: text= in read_table, or keep_default_na=False in pandas.",
            column=name,
            state=state,
        )
        warnings.warn(str(note), FitWarning, stacklevel=4)
    return codes


def states_in(column: Any, name: str) -> list[Label]:
    """A categorical column's own levels, or else the values that occur, sorted."""
    levels = getattr(column.dtype, "categories", None)
    if levels is not None and hasattr(levels, "to_list") and len(levels):
        return as_labels(
            [
                str(level) if hasattr(level, "closed") else level
                for level in levels.to_list()
                if not _is_gap(level)
            ],
            name,
        )
    values = [as_label(value, name) for value in _factorized(column, name)[1] if not _is_gap(value)]
    if sum(isinstance(value, float) for value in values) > _MOST_FRACTIONAL_STATES:
        raise InputError(
            _("Column “{column}” holds measurements, not states: cut it into bins first.", column=name)
        )
    return distinct_labels(np.array(values, dtype=object), name)
