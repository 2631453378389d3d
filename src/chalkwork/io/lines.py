"""A text file's lines, with their own ends, so that it can be written back."""

import gzip
import os
import zlib
from collections.abc import Callable
from io import BytesIO, StringIO

from chalkwork.errors import InputError
from chalkwork.io.decoding import decoded
from chalkwork.io.files import PACKED_STARTS, WORKBOOK_STARTS, regular_file
from chalkwork.io.tables.limits import check_bytes
from chalkwork.language import _


def lines_of(path: str | os.PathLike[str], encoding: str | None) -> list[str]:
    return list(StringIO(text_of(path, encoding, check_bytes), newline=""))


def text_of(path: str | os.PathLike[str], encoding: str | None, check: Callable[[int], None]) -> str:
    """``check`` refuses too many bytes."""
    with regular_file(path) as file:
        check(file.stat().st_size)
        data = file.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(path, data, check)
    elif data.startswith(PACKED_STARTS + WORKBOOK_STARTS):
        raise InputError(_("{path} is not text: unpack it, or save it as plain text.", path=path))
    return decoded(data, encoding)


def _unpacked(path: str | os.PathLike[str], data: bytes, check: Callable[[int], None]) -> bytes:
    try:
        with gzip.open(BytesIO(data)) as packed, BytesIO() as whole:
            while block := packed.read(1 << 20):
                check(whole.tell() + len(block))
                whole.write(block)
            return whole.getvalue()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(_("{path} is cut off or damaged: copy it again.", path=path)) from None
