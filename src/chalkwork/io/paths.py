"""The path of a file, as a user gives it."""

import os
from pathlib import Path
from typing import Any

from chalkwork.errors import InputError
from chalkwork.language import _


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(_("Give the path of a file, not “{value}”.", value=str(path)[:40]))
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own refuses "~$book.xlsx")
