"""Steps and pictures are imported only when they are asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def later(path: str, *facts: Any) -> Callable[..., Any]:
    """The function at ``path`` in chalkwork, with ``facts`` as its first arguments."""
    return partial(_call, path, *facts)


def _call(path: str, /, *arguments: Any, **named: Any) -> Any:
    module, _dot, function = path.rpartition(".")
    return getattr(import_module(f"chalkwork.{module}"), function)(*arguments, **named)
