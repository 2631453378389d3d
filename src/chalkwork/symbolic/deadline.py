"""SymPy may run for ever, so all work on a user's formula has a time limit.

The time is the processor's, so that a busy machine gives the same answers as an idle one, only later.
"""

import ctypes
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from chalkwork.errors import InputError

R = TypeVar("R")

SECONDS = 5.0
_TICK = 0.02
_local = threading.local()


class _Expired(BaseException):
    """Not an Exception, which SymPy would swallow."""


@cache
def _expired_at(_depth: int) -> type[_Expired]:
    """A class for each depth, so that attempts can nest."""
    return type("Expired", (_Expired,), {})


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


class _Watch:
    """The deadlines of one thread's attempts, outermost first.

    Attempts that nest or follow closely share a watching thread. Were an inner one to start its own, an outer
    deadline could strike before that had begun, and Python would wait for it for ever.
    """

    def __init__(self) -> None:
        self.deadlines: dict[type[_Expired], float] = {}
        self.clock: Callable[[], float] = time.process_time
        if hasattr(time, "pthread_getcpuclockid"):  # macOS and Windows show no thread's clock to another.
            self.clock = partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
        self.process, self.is_running, self.is_looking = os.getpid(), False, False

    def _run(self, thread: ctypes.c_ulong) -> None:
        again: dict[tuple[type[_Expired], float], float] = {}
        while True:
            time.sleep(_TICK)
            self.is_looking = True
            deadlines = list(self.deadlines.copy().items())
            self.is_running = bool(deadlines)
            if late := [item for item in deadlines if again.get(item, item[1]) <= self.clock()]:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(late[0][0]))
                again[late[0]] = self.clock() + 0.25  # In case a finaliser or a bare except took it.
            self.is_looking = False
            if not deadlines:
                return

    def _let_it_finish(self) -> None:
        """After this the watcher has acted on all that it saw before. A lock would not do: from Python 3.14,
        a deadline can strike just as ``with`` has taken one, and leave it held."""
        while self.is_looking:
            time.sleep(0)

    def begin(self, error: type[_Expired], seconds: float) -> None:
        self.deadlines[error] = self.clock() + seconds
        self._let_it_finish()
        if not self.is_running:
            caller = ctypes.c_ulong(threading.get_ident())
            threading.Thread(target=self._run, args=[caller], daemon=True).start()
            self.is_running = True

    def end(self, depth: int) -> None:
        while len(self.deadlines) > depth:
            self.deadlines.popitem()
        self._let_it_finish()


def attempt(work: Callable[[], R], seconds: float = SECONDS, *, strict: bool = False) -> R | None:
    """What ``work`` returns, or None if SymPy gives up or the time runs out. It works in any thread.

    Use ``strict`` where the work is more than a call to SymPy, so that a fault of our own is raised.
    """
    watch = getattr(_local, "watch", None)
    if watch is None or watch.process != os.getpid():
        watch = _local.watch = _Watch()
    expired = _expired_at(depth := len(watch.deadlines))
    try:
        try:
            watch.begin(expired, seconds)
            return work()
        finally:
            watch.end(depth)
    except InputError:
        raise
    except expired:
        return None
    except Exception as error:  # SymPy gives up with errors of every kind.
        if strict and _is_our_fault(error):
            raise
        return None
    finally:
        watch.end(depth)  # The time may have run out in the first call.
