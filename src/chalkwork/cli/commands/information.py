"""`chalkwork information`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from chalkwork.cli.options import Results, Source, command, group, option
from chalkwork.working.later import later

information = group(
    """Entropy, divergences and mutual information.

    Try: chalkwork information kl "1/2 1/4 1/4" "1/3 1/3 1/3" --explain
    """
)
GROUPS = {"information": information}
measure = command(information, without=("output", "save", "file"))

_EITHER = 'Probabilities or counts ("1/2 1/4 1/4"), a distribution ("normal(0, 1)"), text, or a file.'
P = Annotated[str | None, typer.Argument(help=_EITHER, metavar="P", show_default=False)]
Q = Annotated[str | None, typer.Argument(help="The same, to compare with.", metavar="Q", show_default=False)]
Pairs = Annotated[
    str | None,
    typer.Argument(help='A joint table ("1 2; 3 4"), or a file.', metavar="TABLE", show_default=False),
]
Base = Annotated[str, option("The base of the logarithm: 2 for bits (the default), e for nats.", "B")]


@dataclass(frozen=True)
class Reading:
    columns: Annotated[str | None, option("The columns to use, in order, from a table.", "A,B")] = None
    read: Annotated[
        str | None,
        option(
            "How to take the input, or each of two: probabilities, counts, labels, measurements, characters, "
            "letters, words or chinese.",
            "HOW",
        ),
    ] = None
    base: Base = "2"


_run = later("cli.jobs.information.measure")


@measure
def self_information(
    *,
    p: Annotated[
        str | None, typer.Argument(help="A probability; with --outcome, as for entropy.", metavar="P")
    ] = None,
    outcome: Annotated[str | None, option("The outcome that happened.", "VALUE")] = None,
    reading: Reading,
    results: Results,
    source: Source,
) -> None:
    """How much one outcome tells."""
    _run("self_information", [p], reading, source, results, outcome=outcome)


@measure
def entropy(*, p: P = None, reading: Reading, results: Results, source: Source) -> None:
    """How uncertain a variable is."""
    _run("entropy", [p], reading, source, results)


@measure
def cross_entropy(*, p: P = None, q: Q = None, reading: Reading, results: Results, source: Source) -> None:
    """The mean surprise at P when Q is expected."""
    _run("cross_entropy", [p, q], reading, source, results)


@measure
def kl(*, p: P = None, q: Q = None, reading: Reading, results: Results, source: Source) -> None:
    """The Kullback-Leibler divergence D(P || Q)."""
    _run("kl", [p, q], reading, source, results)


@measure
def js(*, p: P = None, q: Q = None, reading: Reading, results: Results, source: Source) -> None:
    """The Jensen-Shannon divergence."""
    _run("js", [p, q], reading, source, results)


@measure
def joint_entropy(*, table: Pairs = None, reading: Reading, results: Results, source: Source) -> None:
    """How uncertain a pair of variables is."""
    _run("joint_entropy", [table], reading, source, results)


@measure
def conditional_entropy(*, table: Pairs = None, reading: Reading, results: Results, source: Source) -> None:
    """What is left of the first variable's entropy once the second is known."""
    _run("conditional_entropy", [table], reading, source, results)


@measure
def mutual_information(*, table: Pairs = None, reading: Reading, results: Results, source: Source) -> None:
    """What two variables tell of each other."""
    _run("mutual_information", [table], reading, source, results)


@measure
def text(
    *,
    file: Annotated[Path, typer.Argument(help="A text file, which may be gzipped.", metavar="FILE")],
    unit: Annotated[
        str, option("characters (the default), letters, words or chinese.", "NAME")
    ] = "characters",
    context: Annotated[int, option("How many earlier symbols are known (0).", "N")] = 0,
    base: Base = "2",
    encoding: Annotated[str | None, option("The file's encoding, such as utf-8 or gbk.", "NAME")] = None,
    results: Results,
) -> None:
    """The entropy of a text, for each symbol."""
    later("cli.jobs.information.text")(file, encoding, results, unit=unit, context=context, base=base)
