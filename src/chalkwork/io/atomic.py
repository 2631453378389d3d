"""Writing a file so that a failure never leaves half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chalkwork.errors import InputError
from chalkwork.io.paths import as_path
from chalkwork.language import _


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path to write to. It replaces ``path`` only if the block ends well."""
    try:
        given = as_path(path)
        if given.exists() and not given.is_file():
            yield given  # A pipe or a device is written to, never replaced.
            return
        target = Path(os.path.realpath(given))
        draft = target.with_name(f".{os.urandom(6).hex()}.draft")
        try:
            draft.touch(exist_ok=False)
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(_("Cannot write {path}: {reason}.", path=path, reason=error.strerror)) from error
