"""The files that a folder or a pattern stands for. It costs no import of pandas."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from chalkwork.errors import InputError
from chalkwork.io.paths import as_path
from chalkwork.language import _

# Packed tables are among them, to be refused: passing over one would lose its rows unnoticed.
_TABLE = re.compile(r".*\.(csv|tsv|parquet|pq)(\.(gz|bz2|xz|zst|zip))?", re.IGNORECASE | re.DOTALL)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_many(path: Path | None) -> bool:
    name = "" if path is None else str(as_path(path))
    return os.path.isdir(name) or (glob.has_magic(name) and not os.path.lexists(name))  # noqa: PTH112


def _split(path: Path) -> tuple[Path, tuple[str, ...]]:
    """The folder in which the search begins, and the pattern for each level below it."""
    place = as_path(path)
    if place.exists():
        return place.absolute(), ()
    fixed = list(takewhile(lambda name: not glob.has_magic(name), place.parts))
    return Path(*fixed).absolute(), place.parts[len(fixed) :]


def files_of(path: Path) -> list[Path]:
    """By name, with part2 before part10. Hidden files, and marks such as _SUCCESS, are left.

    Links are followed, and a file that has two names counts once.
    """
    root, pattern = _split(path)
    names = glob.glob(str(Path(*pattern)), root_dir=root, recursive=True) if pattern else [""]  # noqa: PTH207
    found: list[Path] = []
    seen: set[Path] = set()
    for place in (root / name for name in names if Path(name).name != "_SUCCESS"):
        found += _tables_below(place, seen) if place.is_dir() else [place]
    if not found:
        raise InputError(_("{path} has no CSV or Parquet files.", path=path))
    found.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
    return list({os.path.realpath(file): file for file in found}.values())


def _tables_below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "_")))
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=folder, reason=error.strerror)) from error
    for entry in entries:
        if entry.is_dir():
            yield from _tables_below(entry, seen)
        elif _TABLE.fullmatch(entry.name):
            yield entry


def folder_columns(file: Path, path: Path) -> dict[str, str]:
    """What folders such as year=2024, between ``path`` and its ``file``, say of every row in the file."""
    pairs = (name.partition("=") for name in file.relative_to(_split(path)[0]).parts[:-1])
    return {
        unquote(name): "" if value == _NO_VALUE else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }


def would_be_read(output: Path, path: Path) -> bool:
    """Whether a file written to ``output`` would be among those of ``path``, now or next time."""
    (root, pattern), output = _split(path), output.resolve()
    names = output.relative_to(root.resolve()).parts if root.resolve() in output.parents else ()
    inside = bool(names) and _matches(names, (*pattern, "**") if _TABLE.fullmatch(output.name) else pattern)
    return inside or (output.exists() and any(map(output.samefile, filter(Path.exists, files_of(path)))))


def _matches(names: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    if not names or not pattern:
        return not names and set(pattern) <= {"**"}
    if pattern[0] == "**":
        return len(pattern) == 1 or _matches(names, pattern[1:]) or _matches(names[1:], pattern)
    return fnmatch(names[0], pattern[0]) and _matches(names[1:], pattern[1:])
