"""What a command prints and writes."""

import json
import os
import shutil
import sys
import warnings
from collections import UserDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, TextIO

from chalkwork.cli.options import Results
from chalkwork.engine import progress
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.folders import is_many, would_be_read
from chalkwork.io.paths import as_path
from chalkwork.language import Message, _
from chalkwork.working.result import Result, plain
from chalkwork.working.steps import Section, Step, Working, check_name


def _check_paths(inputs: list[Path | None], results: Results) -> None:
    """Before any work: every output can be written, and none is an input or another output."""
    outputs = _outputs(results)
    for path in outputs:
        if any(is_many(many) and would_be_read(path, many) for many in inputs if many):
            raise InputError(
                _("{path} is among the files that this command reads: write it elsewhere.", path=path)
            )
        try:
            with suppress(FileNotFoundError):
                path.stat()  # Names a loop of links, or a name that is too long.
            folder = path.resolve().parent
            writable = (
                path.is_char_device() or path.is_fifo() or (folder.is_dir() and os.access(folder, os.W_OK))
            )
        except OSError as error:
            raise InputError(_("Cannot write {path}: {reason}.", path=path, reason=error.strerror)) from error
        if path.is_dir() or not writable:
            raise InputError(
                _("Cannot write {path}: name a file in a folder that exists and is writable.", path=path)
            )
        if results.json and _is_standard_output(path):
            raise InputError(_("--json needs standard output to itself: write {path} to a file.", path=path))
    for first, second in combinations([*(as_path(path) for path in inputs if path), *outputs], 2):
        if second in outputs and _same_file(first, second):
            raise InputError(
                _(
                    "Writing {path} would overwrite another file of this command: choose another name.",
                    path=second,
                )
            )
    if results.output:
        from chalkwork.io.tables.writing import check_output_name

        check_output_name(results.output)
    if results.report:
        check_name(results.report)


def _outputs(results: Results) -> list[Path]:
    paths = results.output, results.report, results.save, getattr(results, "checkpoint", None)
    return [as_path(path) for path in paths if path]


def _same_file(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _is_standard_output(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1)) and not path.samefile(os.devnull)
    return False


def _printing_to(results: Results) -> TextIO:
    """Standard output, unless a table or a page is going there."""
    return sys.stderr if any(map(_is_standard_output, _outputs(results))) else sys.stdout


@contextmanager
def at_work(inputs: list[Path | None], results: Results) -> Iterator[list[str]]:
    """Check the paths and show progress. What is added to the list is printed once the work is done."""
    _check_paths(inputs, results)
    printed: list[str] = []
    with progress.stage(_("Reading")), warnings.catch_warnings(), progress.announcing_compilation():
        warnings.simplefilter("ignore", FitWarning)  # The summary has them.
        yield printed
    print(*printed, sep="\n", file=_printing_to(results))


@dataclass(frozen=True)
class Answer:
    """All that a command can give. The functions are called only for what was asked."""

    title: Message
    summary: Sequence[Step | Section]  # always printed, starting with what was read
    facts: Mapping[str, Any]  # for --json
    working: Callable[[], Working]  # for --explain
    page: Callable[[], Working]  # for --report
    write: Callable[[Path], None] | None = None  # for --output
    save: Callable[[Path], None] | None = None


class _Facts(UserDict[str, Any]):
    """Only --json pays for a list of every draw or outcome."""

    def __init__(self, result: Result) -> None:
        self.result = result

    @cached_property
    def data(self) -> dict[str, Any]:  # type: ignore[override]
        return self.result.to_dict()


def result_answer(result: Result, write: Callable[[Path], None] | None = None) -> Answer:
    summary = result.summary()
    return Answer(summary.title, summary.steps, _Facts(result), result.explain, result.report, write)


def deliver(answer: Answer, results: Results) -> str:
    """Write the files that were asked for, and return what to print."""
    steps: list[Step | Section] = [*answer.summary]
    if results.save and answer.save:
        answer.save(results.save)
    if results.output and answer.write:
        answer.write(results.output)
    if results.report:
        answer.page().save(results.report)
    if written := [path for path in (results.output, results.report, results.save) if path]:
        steps.append(Step(_("Wrote {paths}.", paths=written)))
    working = answer.working() if results.explain else None
    if results.json:
        return json.dumps(
            {**plain(answer.facts), **({"working": str(working)} if working else {})}, allow_nan=False
        )
    if working:
        again = {_as_text(step) for part in working.steps for step in getattr(part, "steps", [part])}
        steps = [step for step in steps if _as_text(step) not in again]
    if working and not isinstance(working.steps[0], Section):
        steps.append(Section(_("The working"), [step for step in working.steps if isinstance(step, Step)]))
    steps += [section for section in (working.steps if working else []) if isinstance(section, Section)]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    return Working(answer.title, steps, numbered=False).text(width)


def _as_text(step: Step | Section) -> str:
    return Working(_("The working"), [step], numbered=False).text()


def show(work: Callable[[], Result], results: Results) -> None:
    """The whole of a command that reads no file and has no rows to write."""
    with at_work([], results) as printed:
        printed.append(deliver(result_answer(work()), results))
