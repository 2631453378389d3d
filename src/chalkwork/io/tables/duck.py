"""DuckDB, kept to local files and its built-in features."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from chalkwork.io.tables.interrupt import interruptibly

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "temp_directory": "",
}


class Database:
    """Queries that Ctrl-C ends at once. Left to itself, DuckDB may finish one first."""

    def __init__(self, native: Any) -> None:
        self.native = native

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return interruptibly(lambda: self.native.execute(sql).fetchall(), self.native.interrupt)

    def columns(self, sql: str) -> dict[str, Any]:
        return interruptibly(lambda: self.native.execute(sql).fetchnumpy(), self.native.interrupt)


@contextmanager
def connection() -> Iterator[Database]:
    """Connections that are open at the same time share a database, which takes 30 ms to start."""
    with duckdb.connect(f":memory:chalkwork{os.getpid()}", config=SETTINGS) as native:
        database = Database(native)
        # With the default buffer, the reading threads spend half their time waiting for Python.
        database.rows("SET streaming_buffer_size = '4GB'; SET enable_progress_bar = false")
        yield database


@contextmanager
def plain_name(path: Path) -> Iterator[str]:
    """SQL for this one file: an absolute name is never a URL, and a name like a glob is avoided."""
    name = path.resolve().as_posix()
    if not re.search(r"[*?\[\\\ud800-\udfff]", name):
        yield literal(name)
        return
    with TemporaryDirectory() as folder:
        alias = Path(folder, "table")
        (shutil.copyfile if os.name == "nt" else os.symlink)(name, alias)
        yield literal(alias.as_posix())


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
