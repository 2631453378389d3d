"""`chalkwork fit crf`."""

from pathlib import Path
from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LongResults, Source, command, option


@command(fit, without=("example", "sheet", "separator", "decimal", "dates", "header", "text"))
def crf(
    *,
    target: Annotated[
        str | None,
        option(
            "The tags: upos (the default) or xpos in CoNLL-U, or else a column's number (the last).", "FIELD"
        ),
    ] = None,
    test: Annotated[Path | None, option("Tagged sentences on which to measure accuracy.", "FILE")] = None,
    c1: Annotated[float, option("The L1 penalty, which sets weights to 0 (0).", "X")] = 0.0,
    c2: Annotated[float, option("The L2 penalty (0.1).", "X")] = 0.1,
    min_freq: Annotated[float, option("Drop weights that are seen fewer times than this.", "N")] = 0,
    max_iter: o.MaxIter = None,
    results: LongResults,
    source: Source,
) -> None:
    """A tagger (linear-chain CRF), from CoNLL-U or a word and its tag on each line.

    FILE may be a folder, or a pattern in quotes.
    """
    from chalkwork.cli.jobs import crf

    settings = {"c1": c1, "c2": c2, "min_freq": min_freq, "max_iter": max_iter}
    crf.fit(source, target, test, settings, results)
