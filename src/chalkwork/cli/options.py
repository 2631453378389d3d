"""Options that several commands take, and the decorator that gives them to a command."""

import inspect
import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand
from typer.main import get_command
from typer.models import ArgumentInfo

from chalkwork.errors import chosen_language
from chalkwork.io.folders import is_many


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Columns = Annotated[str | None, option("The columns to use. By default, every suitable one.", "A,B")]
Sequence = Annotated[str | None, option("The column that says which sequence a row is in.", "COLUMN")]
Time = Annotated[str | None, option("The column to sort by, or none for the file's order.", "COLUMN")]
MaxIter = Annotated[int | None, option("Stop after this many iterations.", "N")]
Sheet = Annotated[str | None, option("A workbook's sheet, by name or number.", "NAME")]
Encoding = Annotated[str | None, option("The file's encoding, such as utf-8 or gbk.", "NAME")]
Separator = Annotated[str | None, option("One character, or tab, space or none.", "CHAR")]
Seed = Annotated[int, option("The seed of the random numbers (0).", "N")]


@dataclass(frozen=True)
class Source:
    """Where the table is, and how to read it."""

    file: Annotated[
        Path | None, typer.Argument(help="The file of data.", metavar="FILE", show_default=False)
    ] = None
    example: Annotated[
        str | None, option("A bundled table in place of FILE: nile, co2, macrodata or penguins.", "NAME")
    ] = None
    sheet: Sheet = None
    encoding: Encoding = None
    separator: Separator = None
    decimal: Annotated[str | None, option("The decimal mark: . or ,", "CHAR")] = None
    dates: Annotated[str | None, option("dmy or mdy, for dates such as 01/02/2024.", "ORDER")] = None
    header: Annotated[
        bool | None, option("Whether the first row names the columns.", None, "--header/--no-header")
    ] = None
    text: Annotated[str | None, option("Columns to keep as text, exactly as written.", "A,B")] = None


@dataclass(frozen=True)
class LargeSource(Source):
    """For a command that leaves the files of a folder or a pattern to Dask."""

    file: Annotated[
        Path | None,
        typer.Argument(
            help="A file of data; or a folder, or a pattern in quotes.", metavar="FILE", show_default=False
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        option("A Dask scheduler, such as tcp://127.0.0.1:8786, whose workers see the files.", "ADDRESS"),
    ] = None

    @property
    def is_scattered(self) -> bool:
        return self.scheduler is not None or is_many(self.file)


@dataclass(frozen=True)
class Validation:
    """What a classifier predicts, and how it is scored."""

    target: Annotated[str | None, option("The column of classes.", "COLUMN")] = None
    folds: Annotated[int, option("The folds of the cross-validation (5).", "N")] = 5
    seed: Seed = 0


@dataclass(frozen=True)
class Results:
    """What to print and write."""

    output: Annotated[
        Path | None, option("Write the results row by row, as CSV or (by the name) Parquet.", "FILE")
    ] = None
    save: Annotated[Path | None, option("Write the model, for chalkwork apply.", "FILE.cw")] = None
    explain: Annotated[bool, option("Print the working.", None, "--explain")] = False
    report: Annotated[
        Path | None, option("Write one offline page with pictures and the working.", "FILE.html")
    ] = None
    json: Annotated[bool, option("Print one JSON object and nothing else.", None, "--json")] = False
    lang: Annotated[str | None, option("The language: en (English) or zh (Chinese).", "CODE")] = None


@dataclass(frozen=True)
class LongResults(Results):
    checkpoint: Annotated[
        Path | None, option("Keep the fit so far in this file, and resume from it if it is there.", "FILE.cw")
    ] = None


def group(text: str, **settings: Any) -> typer.Typer:
    return typer.Typer(
        help=text,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
        **settings,
    )


class _TypedCommand(TyperCommand):
    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        """Typed mathematics may begin with a minus sign. A space in front keeps it from being an option."""
        valued = {name for item in self.params if not getattr(item, "is_flag", True) for name in item.opts}
        spaced = [
            " " + word if _is_typed(word, valued) and before not in valued else word
            for before, word in pairwise(["", *arguments])
        ]
        return super().parse_args(context, spaced)


def _is_typed(word: str, options: set[str]) -> bool:
    is_short_option = word == "-h" or (word[:2] in options and re.fullmatch(r"[\d./]*", word[2:]))
    return bool(re.match("-[^-]", word)) and not is_short_option


def _is_text_argument(annotation: Any) -> bool:
    kind, about = get_args(annotation)
    return isinstance(about, ArgumentInfo) and Path not in (kind, *get_args(kind))


class Command(TyperCommand):
    """Reads its options off its function only once it is called, which keeps every start quick."""

    function: Callable[..., None]
    without: tuple[str, ...]

    def make_context(self, *arguments: Any, **settings: Any) -> Any:
        return self.whole.make_context(*arguments, **settings)

    @cached_property
    def whole(self) -> Any:
        own = inspect.signature(self.function).parameters.values()
        fields = {
            bundle: [
                field
                for field in inspect.signature(bundle.annotation).parameters.values()
                if field.name not in self.without
            ]
            for bundle in own
            if isinstance(bundle.annotation, type) and is_dataclass(bundle.annotation)
        }

        def call(**given: Any) -> None:
            os.environ["CHALKWORK_LANG"] = chosen_language(given["lang"])
            for bundle, members in fields.items():
                given[bundle.name] = bundle.annotation(
                    **{field.name: given.pop(field.name) for field in members}
                )
            with ExitStack() as stack:
                if isinstance(source := given.get("source"), LargeSource) and source.is_scattered:
                    from chalkwork.cli.cluster import connected

                    stack.enter_context(connected(source.scheduler))
                self.function(**given)

        flat = [item.replace(kind=item.KEYWORD_ONLY) for one in own for item in fields.get(one, [one])]
        vars(call)["__signature__"] = inspect.Signature(flat)
        call.__annotations__ = {item.name: item.annotation for item in flat}
        kind = _TypedCommand if any(_is_text_argument(item.annotation) for item in flat) else TyperCommand
        alone = group("")
        alone.command(self.name, help=self.help, cls=kind)(call)
        return get_command(alone)


def command(app: typer.Typer, *, without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], None]:
    """Add a command to ``app``. A parameter that is a dataclass stands for its fields, bar ``without``."""

    def add(function: Callable[..., None]) -> None:
        kind = type("Command", (Command,), {"function": staticmethod(function), "without": without})
        name, text = function.__name__.replace("_", "-"), inspect.getdoc(function) or ""
        first = re.split(r"(?<=\.)\s|\n\n", text)[0]  # Click would cut it at the line's end.
        app.command(name, help=text, short_help=first, cls=kind)(lambda: None)

    return add
