"""BLAS on one thread, for maps whose own threads call it: its threads and ours would fight for the cores."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import Any

_lock = threading.Lock()
_limits: list[Any] = []


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> Any:
    """Listed again after any import, which may have brought a BLAS of its own, as SciPy's does."""
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

    return ThreadpoolController().select(user_api="blas")


def serial_blas(when: bool = True) -> Any:
    """A context, and with no condition a decorator too."""
    return _held() if when else nullcontext()


@contextmanager
def _held() -> Iterator[None]:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""
    with _lock:
        _limits.append(_limits[0] if _limits else _libraries(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()
