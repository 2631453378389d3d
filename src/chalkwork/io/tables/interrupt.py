"""Keeping Ctrl-C alive during one long call into a native library."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any


def interruptibly(work: Callable[[], Any], stop: Callable[[], None] | None = None) -> Any:
    """Run ``work`` beside the main thread. On Ctrl-C, end it with ``stop``, or else abandon it."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    worker = Thread(target=run, daemon=True)
    try:
        worker.start()
        # Waiting in short spells, since a signal that goes to another thread wakes nobody.
        while not outcome.done():
            worker.join(0.1)
    finally:
        while stop and worker.ident and not outcome.done():
            stop()
            worker.join(0.01)
    return outcome.result()
