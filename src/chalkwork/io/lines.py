"""A text file's lines, with their own ends, so that it can be written back."""

import gzip
import os
import zlib
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from chalkwork.errors import InputError
from chalkwork.io.files import PACKED_STARTS, WORKBOOK_STARTS, regular_file
from chalkwork.io.tables.delimited import survey
from chalkwork.io.tables.dialect import find_encoding, read_lines
from chalkwork.io.tables.limits import check_bytes
from chalkwork.language import _


def lines_of(path: str | os.PathLike[str], encoding: str | None) -> list[str]:
    with regular_file(path) as file, ExitStack() as stack:
        with file.open("rb") as opened:
            start = opened.read(8)
        if start.startswith(b"\x1f\x8b"):
            file = _unpacked(path, file, Path(stack.enter_context(TemporaryDirectory()), "text"))
        elif start.startswith(PACKED_STARTS + WORKBOOK_STARTS):
            raise InputError(_("{path} is not text: unpack it, or save it as plain text.", path=path))
        codec = find_encoding(survey(file).unusual, encoding)
        try:
            with file.open(encoding=codec, newline="") as text:
                return list(text)
        except UnicodeError:
            return list(read_lines(file, codec))  # Raises, with the line.


def _unpacked(path: str | os.PathLike[str], file: Path, copy: Path) -> Path:
    try:
        with gzip.open(file) as packed, copy.open("wb") as out:
            while block := packed.read(1 << 20):
                check_bytes(out.tell() + len(block))
                out.write(block)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(_("{path} is cut off or damaged: copy it again.", path=path)) from None
    return copy
