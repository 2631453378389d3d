"""Options that several commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


File = Annotated[
    Path | None, typer.Argument(help="A CSV, xlsx or Parquet file.", metavar="[FILE]", show_default=False)
]
Example = Annotated[
    str | None,
    option("Data", "A bundled table in place of FILE: nile, co2, macrodata or penguins.", metavar="NAME"),
]
Sequence = Annotated[
    str | None,
    option("Data", "For an HMM, the column that says which sequence a row is in.", metavar="COLUMN"),
]
Time = Annotated[
    str | None,
    option("Data", "For an HMM, the column to sort by, or none for the file's order.", metavar="COLUMN"),
]

Sheet = Annotated[
    str | None, option("Reading the file", "A workbook's sheet, by name or number.", metavar="NAME")
]
Encoding = Annotated[str | None, option("Reading the file", "Such as utf-8 or gbk.", metavar="NAME")]
Separator = Annotated[
    str | None, option("Reading the file", "One character, or tab, space or none.", metavar="CHAR")
]
Decimal = Annotated[str | None, option("Reading the file", "The decimal mark: . or ,", metavar="CHAR")]
Dates = Annotated[
    str | None, option("Reading the file", "dmy or mdy, for dates such as 01/02/2024.", metavar="ORDER")
]
Header = Annotated[
    bool | None,
    option("Reading the file", "Whether the first row names the columns.", "--header/--no-header"),
]
Text = Annotated[
    str | None, option("Reading the file", "Columns to keep as text, exactly as written.", metavar="A,B")
]

Output = Annotated[
    Path | None, option("Results", "Write each row with its state, component or cluster.", metavar="FILE.csv")
]
Explain = Annotated[bool, option("Results", "Print the working.", "--explain")]
Report = Annotated[
    Path | None,
    option("Results", "Write one offline page with pictures and the working.", metavar="FILE.html"),
]
Json = Annotated[bool, option("Results", "Print one JSON object and nothing else.", "--json")]
Lang = Annotated[str | None, option("Results", "en or zh.", metavar="CODE")]


@dataclass(frozen=True)
class Source:
    """Where the table is, and how to read it."""

    file: Path | None
    example: str | None
    sheet: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    dates: str | None
    header: bool | None
    text: str | None


@dataclass(frozen=True)
class Results:
    """What to print and write."""

    output: Path | None
    explain: bool
    report: Path | None
    json: bool
    save: Path | None = None
