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

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}


@contextmanager
def connection() -> Iterator[Any]:
    """A private database, in which Ctrl-C is a ``KeyboardInterrupt``."""
    with duckdb.connect(config=SETTINGS) as database:
        try:
            # With the default buffer, the reading threads spend half their time waiting for Python.
            database.execute("SET streaming_buffer_size = '4GB'; SET enable_progress_bar = false")
            yield database
        except (RuntimeError, duckdb.InterruptException) as error:
            if "interrupted" in str(error).lower():
                raise KeyboardInterrupt from None
            raise
        finally:
            database.interrupt()  # Or closing would wait for a worker to finish an abandoned query.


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
