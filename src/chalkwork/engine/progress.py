"""A line on the terminal that says what long work is doing. Short work, and pipes, see nothing."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from chalkwork.language import Message, _, default_language

_PATIENCE_SECONDS = 1.0
# What each enclosing stage is doing, outermost first.
_stages: ContextVar[list[Message] | None] = ContextVar("stages", default=None)
_announcements: list[Message] = []


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so once, if and when a kernel turns out not to be in the cache."""
    _announcements[:] = [_("Compiling for this computer. This takes a few seconds, and only once.")]
    try:
        yield
    finally:
        _announcements.clear()


def compiling() -> None:
    while _announcements:
        print(_announcements.pop(), file=sys.stderr)


def update(doing: Message) -> None:
    """Replace the words of the innermost stage."""
    if stages := _stages.get():
        stages[-1] = doing


def count(iteration: int) -> None:
    if stages := _stages.get():
        stages[-1] = _("iteration {number}", number=iteration)


@contextmanager
def stage(doing: Message, lang: str | None = None) -> Iterator[None]:
    if (stages := _stages.get()) is not None:
        stages.append(doing)
        try:
            yield
        finally:
            stages.pop()
    elif sys.stderr is not None and sys.stderr.isatty():
        with _display([doing], lang or default_language()):
            yield
    else:
        yield


@contextmanager
def _display(stages: list[Message], lang: str) -> Iterator[None]:
    shown: list[Any] = []

    def show() -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("line")

        def line() -> Spinner:
            spinner.text = Text(" · ".join(doing.render(lang) for doing in stages.copy()))
            return spinner

        console = Console(stderr=True)
        shown.append(Live(console=console, get_renderable=line, transient=True, redirect_stdout=False))
        shown[0].start(refresh=True)

    token = _stages.set(stages)
    timer = threading.Timer(_PATIENCE_SECONDS, show)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        for live in shown:
            live.stop()
        _stages.reset(token)
