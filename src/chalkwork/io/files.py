"""Getting at a file's bytes, and the first bytes of files that are not text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chalkwork.errors import InputError
from chalkwork.io.paths import as_path
from chalkwork.io.tables import limits
from chalkwork.language import _

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PACKED_STARTS = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"%PDF", b"\x89PNG")


@contextmanager
def regular_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The file, or a copy of what comes down a pipe, which can be read only once."""
    try:
        file = as_path(path)
        if file.is_file():
            limits.check_bytes(file.stat().st_size)
            yield file
            return
        from tempfile import TemporaryDirectory

        with file.open("rb") as pipe, TemporaryDirectory() as folder:
            with Path(folder, "table").open("wb") as copy:
                while block := pipe.read(1 << 20):
                    limits.check_bytes(copy.tell() + len(block))
                    copy.write(block)
            yield Path(folder, "table")
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error
