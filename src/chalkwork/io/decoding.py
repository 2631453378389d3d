"""A file's bytes as text."""

import re
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_SAMPLE_BYTES = 1 << 19


def decoded(data: Any, encoding: str | None) -> str:
    """``data`` is bytes or any other buffer."""
    encoding = encoding or find_encoding(data)
    try:
        return str(data, encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        before = str(data[: error.start], encoding, "replace") if hasattr(error, "start") else ""
        raise InputError(
            _(
                "The text on line {line} is not {encoding}: give the file's --encoding, or save it as UTF-8.",
                line=len(re.findall(r"\r\n?|\n", before)) + 1,
                encoding=encoding.removesuffix("-sig"),
            )
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            _("There is no encoding “{name}”: try utf-8, utf-16, gbk or windows-1252.", name=encoding)
        ) from None


def find_encoding(data: Any) -> str:
    """chardet sees the first lines that are not plain ASCII, wherever they are."""
    codes = np.frombuffer(data, np.int8)
    if codes.min(initial=1) > 0:
        return "ascii"
    import chardet

    start = max(0, int((codes <= 0).argmax()) - 1000) // 4 * 4
    sample = bytes(data[start : start + _SAMPLE_BYTES])
    if b"\0" not in sample:
        lines = sample.splitlines()
        if start + _SAMPLE_BYTES < len(data) and not all(line.isascii() for line in lines[:-1]):
            lines.pop()  # It may end in half a character.
        sample = b"\n".join(line for line in lines if not line.isascii()) + b"\n"
    if (found := chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]) is None:
        raise InputError(
            _("The file is not a table: save it as CSV, xlsx or Parquet, or give its --encoding.")
        )
    return found
