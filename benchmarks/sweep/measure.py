"""Times each case through each interface, and marks what is slower than its peer or grows too fast."""

import contextlib
import io
import math
import pkgutil
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from harness import seconds
from threadpoolctl import threadpool_limits

import chalkwork as cw
from chalkwork.cli.app import program, run
from sweep import topics
from sweep.case import Case, Job
from sweep.profile import profile

WINDOW = 0.1  # seconds
# Leaving the cache and a sort's logarithm are not faults; the next power of the size is.
GROWTH_SLACK = 2
# Under these, growth is noise.
LEAST_SECONDS, LEAST_BYTES = 0.02, 2e6
INTERFACES = ("call", "explain", "report", "command")


def least_time(work: Callable[[], Any], warm: bool) -> tuple[float, Any]:
    if not warm:
        work()
    least, spent, runs = math.inf, 0.0, 0
    while spent < WINDOW or (runs < 3 and spent < 10 * WINDOW):
        result = None  # Its memory is then used again: a virtual machine is slow to give new pages.
        start = time.perf_counter()
        result = work()
        taken = time.perf_counter() - start
        least, spent, runs = min(least, taken), spent + taken, runs + 1
    return least, result


def command_line(job: Job, folder: Path) -> list[str]:
    def argument(at: int, item: Any) -> str:
        if isinstance(item, pd.DataFrame):
            item.to_csv(path := folder / f"{at}.csv", index=False)
        elif isinstance(item, tuple):
            (path := folder / item[0]).write_text(item[1], encoding="utf-8")
        else:
            return str(item)
        return str(path)

    return [argument(at, item) for at, item in enumerate(job.command)]


def run_command(arguments: list[str]) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as complaint:
        status = run(arguments)
    if status:
        raise RuntimeError(complaint.getvalue())


def measured(job: Job, warm: bool, interfaces: Sequence[str]) -> dict[str, float]:
    """Commands run in this process, with --explain and --report: the start-up group times the rest."""
    taken, result = least_time(job.call, warm)
    times = {"call": taken}
    if "explain" in interfaces and hasattr(result, "explain"):
        times["explain"] = least_time(lambda: str(result.explain(*job.shown)), warm)[0]
    if "report" in interfaces and hasattr(result, "report"):
        times["report"] = least_time(lambda: result.report(*job.shown).html(), warm)[0]
    if "command" in interfaces and job.command:
        with tempfile.TemporaryDirectory() as folder:
            arguments = [*command_line(job, Path(folder)), "--explain", "--report", f"{folder}/page.html"]
            times["command"] = least_time(lambda: run_command(arguments), warm)[0]
    return times


def peak_bytes(job: Job, interfaces: Sequence[str]) -> int:
    tracemalloc.start()
    result = job.call()
    if "explain" in interfaces and hasattr(result, "explain"):
        str(result.explain(*job.shown))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def against_peer(job: Job, ours: float, least_ratio: float) -> str:
    if not job.peers:
        return seconds(ours)
    timings = []
    for name, peer in job.peers.items():
        for threads in 1, None:
            with threadpool_limits(threads, "blas"):
                timings.append((name, *least_time(peer, warm=threads is None)))
    name, theirs, answer = min(timings, key=lambda timing: timing[1])
    differs = job.agrees is not None and not job.agrees(job.call(), answer)
    return (
        f"{seconds(ours)}, {theirs / ours:.2g}× {name}"
        + " SLOWER" * (theirs < least_ratio * ours)
        + " DIFFER" * differs
    )


def grown(before: float, after: float, least: float, power: float) -> str:
    return f"{after / before:.2g}×" + " GROWS" * (after > max(least, GROWTH_SLACK * 10**power * before))


def cells(case: Case, interfaces: Sequence[str]) -> list[str]:
    job = case.job(case.small)
    times = measured(job, False, interfaces)
    row = [against_peer(job, times["call"], 1)]
    if case.large is None:
        return [*row, "", *(seconds(times[name]) if name in times else "" for name in INTERFACES), ""]
    job = case.job(case.large)
    before, held = measured(job, True, interfaces), peak_bytes(job, interfaces)
    row.append(against_peer(job, before["call"], 1 / 1.1))
    job = case.job(10 * case.large)
    after, holds = measured(job, True, interfaces), peak_bytes(job, interfaces)
    for name in INTERFACES:
        growth = grown(before[name], after[name], LEAST_SECONDS, case.power) if name in after else ""
        row.append(growth and f"{seconds(after[name])}, {growth}")
    return [*row, f"{holds / 1e6:.3g} MB, {grown(held, holds, LEAST_BYTES, case.power)}"]


def profiled(case: Case, row: Sequence[str]) -> str:
    """At the largest size that is marked."""
    sizes = [case.small, *([case.large, 10 * case.large] if case.large else [])]
    marked = [size for size, cell in zip(sizes, row, strict=False) if "SLOWER" in cell or "GROWS" in cell]
    return profile(case.job(marked[-1]).call) if marked else ""


def public_calls(module: ModuleType, prefix: str = "") -> Iterator[str]:
    for name in module.__all__:
        if not isinstance(member := getattr(module, name), ModuleType):
            yield prefix + name
        elif name not in ("examples", "kernels"):
            yield from public_calls(member, f"{name}.")


def commands(group: Any, prefix: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        yield from commands(command, f"{prefix}{name} ") if hasattr(command, "commands") else [prefix + name]


def left_out(cases: Sequence[Case]) -> list[str]:
    named = {case.name.split(",")[0] for case in cases}
    lines = [[word for word in case.job(case.small).command[:2] if isinstance(word, str)] for case in cases]
    typed = {" ".join(line[:length]) for line in lines for length in (1, 2)}
    return sorted({*public_calls(cw)} - named) + sorted({*commands(program)} - typed)


def sweep(words: Sequence[str]) -> int:
    """Words pick topics or calls, or interfaces to time beside the call."""
    interfaces = [name for name in INTERFACES if name in words] or INTERFACES
    words = [word for word in words if word not in INTERFACES]
    names = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    calls = [word for word in words if word not in names]
    cases = [
        case
        for topic in [name for name in names if name in words] or names
        for case in import_module(f"sweep.topics.{topic}").CASES
        if not calls or any(word in case.name for word in calls)
    ]
    print(
        "\n| Call | Sizes | Small | Large | Ten times that | explain | report | Command | Memory | Profile |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|---|")
    failures = 0
    for case in cases:
        sizes = f"{case.small:,}; {case.large:,}" if case.large else ""
        row = cells(case, interfaces)
        line = " | ".join([case.name, sizes, *row, profiled(case, row)])
        failures += any(mark in line for mark in (" SLOWER", " GROWS", " DIFFER"))
        print("|", line, "|", flush=True)
    if not words:
        print("\nNot swept:", ", ".join(left_out(cases)))
    return int(failures > 0)
