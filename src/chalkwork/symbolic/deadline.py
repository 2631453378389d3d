"""SymPy may run for ever, so all work on a user's formula has a time limit."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from chalkwork.errors import InputError

R = TypeVar("R")

SECONDS = 5.0


class _Expired(BaseException):
    """Not an Exception, which SymPy would swallow."""


def _unless_expired(failure: Any, report: Callable[[Any], Any] = sys.unraisablehook) -> None:
    """The time may run out inside a finaliser, where Python can only print an error."""
    if not issubclass(failure.exc_type, _Expired):
        report(failure)


sys.unraisablehook = _unless_expired


def _is_our_fault(error: Exception) -> bool:
    """Raised by a line of ours, or by SymPy on being handed something that is no formula."""
    *_outer, (frame, _line) = traceback.walk_tb(error.__traceback__)
    is_ours = frame.f_globals.get("__name__", "").startswith("chalkwork.")
    is_misuse = type(error).__name__ in ("AttributeError", "SympifyError")
    return (is_ours or is_misuse) and not isinstance(error, RecursionError | MemoryError)


def attempt(work: Callable[[], R], seconds: float = SECONDS, *, strict: bool = False) -> R | None:
    """What ``work`` returns, or None if SymPy gives up or the time runs out. It works in any thread.

    Use ``strict`` where the work is more than a call to SymPy, so that a fault of our own is raised.
    """
    thread, finished, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    class Expired(_Expired):
        """A new class each time, so that attempts can nest."""

    def watch() -> None:
        wait = seconds
        while not finished.wait(wait):
            with lock:
                if not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))
            wait = 0.25  # Again, in case a finaliser or a bare except took it.

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work()
        finally:
            with lock:
                finished.set()
    except InputError:
        raise
    except Expired:
        return None
    except Exception as error:  # SymPy gives up with errors of every kind.
        if strict and _is_our_fault(error):
            raise
        return None
    finally:
        finished.set()
