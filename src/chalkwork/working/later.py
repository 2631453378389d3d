"""Steps and pictures are imported only when they are asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def later(path: str, *facts: Any) -> Callable[..., Any]:
    """The function at ``path`` in chalkwork, with ``facts`` as its first arguments."""
    module, _dot, function = path.rpartition(".")
    return lambda *more, **named: getattr(import_module(f"chalkwork.{module}"), function)(
        *facts, *more, **named
    )
