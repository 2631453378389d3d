"""Keeping Ctrl-C alive during one long call into a native library."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any


def interruptibly(work: Callable[[], Any]) -> Any:
    """Run ``work`` beside the main thread. On Ctrl-C, it is abandoned."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    worker = Thread(target=run, daemon=True)
    worker.start()
    # Waiting in short spells, since a signal that goes to another thread wakes nobody.
    while not outcome.done():
        worker.join(0.1)
    return outcome.result()
