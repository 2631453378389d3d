"""Whole columns of text, in Arrow. Python sees only the cells that need it."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalkwork.io.tables.spelling import narrow, tidy, unguard_formula

Texts: TypeAlias = pa.Array | pa.ChunkedArray
TEXT = pa.large_string()
_STRINGS = pd.StringDtype("pyarrow", na_value=np.nan)
_FEW = 300


def matching(texts: Texts, pattern: re.Pattern[str]) -> np.ndarray:
    """Which texts fit ``pattern`` from end to end."""
    if len(texts) < _FEW:  # Arrow would spend longer on compiling it.
        return np.array([bool(pattern.fullmatch(text)) for text in texts.to_pylist()], bool)
    found = pc.match_substring_regex(
        texts, f"^(?:{pattern.pattern})$", ignore_case=bool(pattern.flags & re.I)
    )
    return numpy_of(found)


def may_hold(texts: Texts, signs: str) -> bool:
    """False if no text has any of these characters. A look at the bytes is far quicker than a pattern."""
    held = (chunk.buffers()[2] for chunk in getattr(texts, "chunks", [texts]))
    return any(sign.encode() in data for data in map(bytes, filter(None, held)) for sign in signs)


def numpy_of(found: Texts) -> np.ndarray:
    return found.to_numpy(zero_copy_only=False)


def writable(column: pa.ChunkedArray) -> np.ndarray:
    values = column.to_numpy()
    return values if values.flags.writeable else values.copy()


def changed(texts: Texts, where: Texts, change: Callable[[str], str]) -> Texts:
    if not pc.any(where).as_py():
        return texts
    if isinstance(texts, pa.ChunkedArray):
        texts, where = texts.combine_chunks(), pa.chunked_array(where).combine_chunks()
    where = where.fill_null(False)
    return pc.replace_with_mask(texts, where, pa.array(map(change, texts.filter(where).to_pylist()), TEXT))


def tidied(texts: Texts) -> Texts:
    return changed(pc.ascii_trim_whitespace(texts), pc.invert(pc.ascii_is_printable(texts)), tidy)


def narrowed(texts: Texts) -> Texts:
    return changed(texts, pc.invert(pc.string_is_ascii(texts)), narrow)


def unguarded(texts: Texts) -> Texts:
    return changed(texts, pc.match_substring(texts, "'"), unguard_formula)


def emptied(texts: Texts, gaps: np.ndarray) -> Texts:
    return pc.if_else(gaps, None, texts) if gaps.any() else texts


def for_pandas(texts: Texts) -> Any:
    return _STRINGS.__from_arrow__(texts)


def coarsest(moments: Texts) -> Texts:
    """In the largest unit that loses nothing, so that they are written without needless zeros."""
    for unit in "s", "ms", "us":
        with suppress(pa.ArrowInvalid):
            return moments.cast(pa.timestamp(unit, moments.type.tz))
    return moments
