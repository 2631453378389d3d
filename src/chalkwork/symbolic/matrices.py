"""Vectors and matrices as people type them. Each entry is a formula."""

import re
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.symbolic.grammar import MOST_DEPTH, parse_expression
from chalkwork.symbolic.vocabulary import FUNCTIONS

MOST_CHARACTERS = 20_000
_SIGNS = str.maketrans("（）［］【】｛｝，、；｜−－＋＊／\t\r\u3000\xa0", "()[][]{},,;|--+*/    ")
_OPENING, _CLOSING = "([{", ")]}"
# Loosest first. As in MATLAB, "1 -2" is two entries and "1 - 2" is one.
_SEPARATORS = (r"\s*[;\n][;\s]*", r"\s*,\s*", r"(?<![-+*/^·×√\s])\s+(?![*/^·×\s]|[-+]\s)")
_SPACED_CALL = re.compile(rf"\b({'|'.join(FUNCTIONS)}) +")


def _masked(text: str) -> str:
    """With all that is inside brackets hidden."""
    depth, masked = 0, []
    for character in text:
        depth -= character in _CLOSING
        masked.append("\0" if depth > 0 else character)
        depth += character in _OPENING
        if depth > MOST_DEPTH:
            raise LimitError(
                _("{name} is nested more than {most} deep, the limit.", name=text[:20], most=MOST_DEPTH)
            )
    return "".join(masked)


def _nested(text: str) -> Any:
    """Lists of lists, down to the text of each entry."""
    text = text.strip().strip(";").strip()
    masked = _masked(text)
    if re.search(r"[\])}]\s*,\s*\n", masked):  # As Python prints it.
        masked = masked.replace("\n", " ")
    masked = _SPACED_CALL.sub(lambda found: found[0].replace(" ", "\0"), masked)
    if masked.count("|") == 1:  # An augmented matrix's bar.
        return _nested(re.sub(r"\s*,?\s*\|\s*,?", ", " if "," in masked else " ", text, count=1))
    for separator in _SEPARATORS:
        if cuts := [found.span() for found in re.finditer(separator, masked)]:
            edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
            pieces = [text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
            return [_nested(piece) for piece in (pieces if pieces[-1] else pieces[:-1])]
    found = re.fullmatch(r"(.*?)[(\[{](\0*)[)\]}](/.+|\^T|ᵀ|')?", masked, re.DOTALL)
    if not found or (found[1] and text[: found.end(1)].lower().endswith(tuple(FUNCTIONS))):
        return text
    inner, before, after = (
        _nested(text[slice(*found.span(2))]),
        text[: found.end(1)],
        text[found.end(2) + 1 :],
    )
    if isinstance(inner, str):
        return [inner] if text[0] == "[" and not after else text
    if after and after[0] != "/":
        inner, after = _transposed(inner), ""
    return _scaled(inner, before, after) if before or after else inner


def _transposed(rows: list[Any]) -> list[Any]:
    if all(isinstance(row, str) for row in rows):
        return [[row] for row in rows]
    return (
        [list(column) for column in zip(*rows, strict=True)]
        if len(set(map(len, rows))) == 1 and not any(isinstance(row, str) for row in rows)
        else rows
    )


def _scaled(entries: Any, before: str, after: str) -> Any:
    if isinstance(entries, str):
        return f"{before}({entries}){after}"
    return [_scaled(entry, before, after) for entry in entries]


def _entries(value: Any, name: str) -> Any:
    if isinstance(value, str):
        if len(value) > MOST_CHARACTERS:
            raise LimitError(
                _("{name} is longer than {most} characters, the limit.", name=name, most=MOST_CHARACTERS)
            )
        return _nested(re.sub(r"^\s*[<⟨〈](.*)[>⟩〉]\s*$", r"(\1)", value).translate(_SIGNS))
    if isinstance(value, sp.MatrixBase | np.ndarray):
        return value.tolist()
    if hasattr(value, "to_numpy"):
        return value.to_numpy().tolist()
    return [_entries(item, name) for item in value] if isinstance(value, list | tuple) else value


def parse_rows(value: Any, name: str = "A") -> list[list[Any]]:
    """From text, nested lists or an array, exactly. A flat list is one row, and ``1; 2; 3`` one column."""
    rows = _entries(value, name)
    if not isinstance(rows, list):
        rows = [rows]
    is_column = isinstance(value, str) and re.search(r"\S\s*[;\n；]\s*[^\s;\])]", value)
    if not any(isinstance(row, list) for row in rows):
        rows = [[entry] for entry in rows] if is_column else [rows]
    rows = [row if isinstance(row, list) else [row] for row in rows]
    if not rows[0] or any(isinstance(entry, list) for row in rows for entry in row):
        raise InputError(
            _("{name} must be a matrix such as “1 2; 3 4”, with a point in any decimal.", name=name)
        )
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                _(
                    "Row {row} of {name} has {count} entries, but row 1 has {first}.",
                    row=number,
                    name=name,
                    count=len(row),
                    first=len(rows[0]),
                )
            )
    return [[_entry(entry, name, i, j) for j, entry in enumerate(row, 1)] for i, row in enumerate(rows, 1)]


def _entry(entry: Any, name: str, row: int, column: int) -> Any:
    try:
        if isinstance(entry, int) or (isinstance(entry, str) and re.fullmatch(r"-?[0-9]{1,30}", entry)):
            return sp.Integer(int(entry))
        return parse_expression(entry, name)
    except InputError as error:
        where = _(
            "Row {row}, entry {column} of {name}: {problem}",
            row=row,
            column=column,
            name=name,
            problem=error.message,
        )
        raise type(error)(where) from None


def parse_vector(value: Any, name: str = "v") -> Any:
    """A column, whichever way it was typed."""
    matrix = sp.ImmutableMatrix(parse_rows(value, name))
    if 1 not in matrix.shape:
        raise InputError(_("{name} must be a vector such as “1 2 3”, not a matrix.", name=name))
    return matrix.reshape(len(matrix), 1)
