"""SymPy may run for ever, so all work on a user's formula has a time limit."""

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

from chalkwork.errors import InputError

R = TypeVar("R")

SECONDS = 5.0


def attempt(work: Callable[[], R], seconds: float = SECONDS) -> R | None:
    """What ``work`` returns, or None if SymPy gives up or the time runs out. It works in any thread."""
    thread, finished, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    class Expired(BaseException):
        """Not an Exception, which SymPy would swallow; and a new class, so that attempts can nest."""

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
    except (Expired, Exception):  # SymPy gives up with errors of every kind.
        return None
    finally:
        finished.set()
