"""The files that a folder or a pattern stands for. It costs no import of pandas."""

import glob
import os
import re
from pathlib import Path

from chalkwork.errors import InputError
from chalkwork.language import _

TABLES = (".csv", ".tsv", ".parquet", ".pq")


def is_many(path: Path | None) -> bool:
    name = os.path.expanduser(path or "")  # noqa: PTH111 (Path's own refuses "~$book.xlsx")
    return os.path.isdir(name) or (glob.has_magic(name) and not os.path.lexists(name))  # noqa: PTH112


def files_of(path: Path) -> list[Path]:
    """By name, with part2 before part10. A folder's hidden files, and marks such as _SUCCESS, are left."""
    place = Path(os.path.expanduser(path))  # noqa: PTH111
    if place.is_dir():
        inside = (file.relative_to(place) for file in place.rglob("*") if file.suffix.lower() in TABLES)
        found = [
            place / file for file in inside if not any(name.startswith((".", "_")) for name in file.parts)
        ]
    else:
        found = [Path(name) for name in glob.glob(str(place), recursive=True)]  # noqa: PTH207
    if not (files := [file.absolute() for file in found if file.is_file()]):
        raise InputError(_("{path} has no CSV or Parquet files.", path=path))
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def would_be_read(output: Path, path: Path) -> bool:
    """Whether a file written to ``output`` would be among those of ``path``, now or next time."""
    place, output = Path(os.path.expanduser(path)), output.resolve()  # noqa: PTH111
    if place.is_dir():
        inside = output.suffix.lower() in TABLES and output.is_relative_to(place.resolve())
    else:
        inside = output.match(str(place.resolve()))
    return inside or (output.exists() and any(map(output.samefile, files_of(path))))
