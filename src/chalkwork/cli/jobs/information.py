"""Measuring the information in typed values, a table's columns or a text file."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chalkwork import information
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.errors import InputError
from chalkwork.information.reading import spelled
from chalkwork.information.symbols import UNITS
from chalkwork.io.exact import spelled_fraction
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.cli.commands.information import Reading
    from chalkwork.cli.data import Data

_FILE_NAME = re.compile(r".*\S\.(csv|tsv|txt|dat|md|gz|xlsx?|ods|parquet)", re.IGNORECASE)
_OF_PAIRS = ("joint_entropy", "conditional_entropy", "mutual_information")
_OF_TWO = ("kl", "js", "cross_entropy")


@contextmanager
def _in_own_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        slots = dict(error.message.slots)
        for key in {"option", "other"} & slots.keys():
            slots[key] = re.sub(r"read='(\w+)'", r"--read \1", slots[key])
        raise type(error)(error.message._replace(slots=slots)) from error


def _is_file(typed: str) -> bool:
    return bool(_FILE_NAME.fullmatch(typed)) or (os.path.exists(typed) and not os.path.isdir(typed))  # noqa: PTH110, PTH112 (Path's refuse long text)


def _text_of(file: Path, encoding: str | None) -> str:
    from chalkwork.io.lines import lines_of

    return "".join(lines_of(file, encoding)).removeprefix("\ufeff")


def _table(source: Source, columns: str | None) -> tuple["Data", list[Any]]:
    from chalkwork.cli.data import listed, load_named
    from chalkwork.io.tables.columns import match_name

    def choose(names: Sequence[str]) -> list[str]:
        if not (chosen := [match_name(names, name) for name in listed(columns, names)]):
            raise InputError(
                _(
                    "Choose from {columns} with --columns; or if the file is prose, add --read characters.",
                    columns=[name[:30] for name in names[:12]],
                )
            )
        return chosen

    data = load_named(source, choose)
    return data, [data.frame[name] for name in data.selection.features]


def measure(
    name: str, given: list[str | None], how: "Reading", source: Source, results: Results, **settings: Any
) -> None:
    typed, columns, read = [value for value in given if value is not None], how.columns, how.read
    hows = re.split(r"\s*[,，]\s*", read) if read else [None]
    reads = hows[0] if len(hows) == 1 else hows
    files = [value for value in typed if _is_file(value)]
    with at_work([*map(Path, files)], results) as printed, _in_own_terms():
        data, values = None, list[Any]()
        if source.example:
            data, values = _table(source, columns)
        for value in typed:
            if value not in files:
                values.append(value)
            elif not columns and hows[0] in UNITS:
                values.append(_text_of(Path(value), source.encoding))
            else:
                data, found = _table(replace(source, file=Path(value)), columns)
                values += found
        if columns and data is None:
            raise InputError(_("--columns needs a table: name a file that exists, or an --example."))
        wanted = 2 if name in _OF_TWO or (name in _OF_PAIRS and data) else 1
        if len(values) != wanted:
            raise InputError(
                _(
                    "The number of inputs, typed or in --columns, must be {wanted}, not {count}.",
                    wanted=wanted,
                    count=len(values),
                )
            )
        if (outcome := settings.get("outcome")) and _is_numeric(values[0], hows[0]):
            number = spelled_fraction(outcome)
            settings["outcome"] = outcome if number is None else float(number) if number % 1 else int(number)
        result = getattr(information, name)(*values, base=how.base, read=reads, **settings)
        answer = result_answer(result)
        if data and len(files) + bool(source.example) == 1:
            from chalkwork.cli.rows import on_table

            answer = on_table(answer, data)
        printed.append(deliver(answer, results))


def _is_numeric(value: Any, read: str | None) -> bool:
    if not isinstance(value, str):
        return value.dtype.kind in "fiu"
    found = spelled(value, "p", read)
    return str not in map(type, found if isinstance(found, dict) else [found])


def text(file: Path, encoding: str | None, results: Results, **settings: Any) -> None:
    with at_work([file], results) as printed:
        result = information.text_entropy(_text_of(file, encoding), **settings)
        printed.append(deliver(result_answer(result), results))
