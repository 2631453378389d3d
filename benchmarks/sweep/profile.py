"""Where a call's time goes, for those that the sweep marks."""

import resource
import signal
import time
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

SECONDS, INTERVAL = 0.25, 0.0003


def profile(work: Callable[[], Any]) -> str:
    """Shares by our innermost module, with what it calls in libraries; and the system's, for fresh pages."""
    spent: Counter[str] = Counter()
    last = start = time.perf_counter()

    def sample(_signal: int, frame: FrameType | None) -> None:
        nonlocal last
        while frame and not frame.f_globals.get("__name__", "").startswith("chalkwork."):
            frame = frame.f_back
        # A signal waits for a compiled call to end, so each sample stands for all the time since the last.
        last, before = time.perf_counter(), last
        spent[frame.f_globals["__name__"].removeprefix("chalkwork.") if frame else "the caller"] += (
            last - before
        )

    used = resource.getrusage(resource.RUSAGE_SELF)
    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL, INTERVAL)
    while time.perf_counter() < start + SECONDS:
        work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    system = (resource.getrusage(resource.RUSAGE_SELF).ru_stime - used.ru_stime) / spent.total()
    shares = [f"{name} {taken / spent.total():.0%}" for name, taken in spent.most_common(3)]
    return ", ".join(share for share in shares if not share.endswith(" 0%")) + (
        f"; system {system:.0%}" if system > 0.2 else ""
    )
