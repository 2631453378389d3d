"""`chalkwork stats correlation`, and its kin."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.stats import Alternative, Confidence, Order, stats
from chalkwork.cli.options import Results, Source, command, option

one_answer = command(stats, without=("save", "output"))


@command(stats, without=("save",))
def correlation(
    *,
    columns: o.Columns = None,
    method: Annotated[
        str,
        option(
            "auto (the default), pearson, spearman or kendall; for two columns also point-biserial, "
            "biserial, phi or cramers-v.",
            "NAME",
        ),
    ] = "auto",
    given: Annotated[str | None, option("Columns to hold fixed, for a partial correlation.", "A,B")] = None,
    order: Order = None,
    alternative: Alternative = "two-sided",
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """How closely two columns go together, or every pair of more."""
    from chalkwork.cli.jobs import correlation

    correlation.pairs(
        source, results, columns, method, given, order, alternative=alternative, confidence=confidence
    )


@one_answer
def multiple_correlation(
    *,
    response: Annotated[str, option("The column to account for.", "COLUMN", "--response", "--target")],
    predictors: Annotated[
        str, option("The columns to account for it with.", "A,B", "--predictors", "--columns")
    ],
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """How closely one column goes with several together."""
    from chalkwork.cli.jobs import correlation

    correlation.of_sets("multiple_correlation", source, results, response, predictors, confidence=confidence)


@one_answer
def canonical_correlation(
    *,
    x: Annotated[str, option("The first set of columns.", "A,B", "-x", "--x")],
    y: Annotated[str, option("The second set.", "C,D", "-y", "--y")],
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """How closely two sets of columns go together."""
    from chalkwork.cli.jobs import correlation

    correlation.of_sets("canonical_correlation", source, results, x, y, confidence=confidence)


@one_answer
def kendall_w(
    *,
    columns: Annotated[str, option("The judges' columns. Each row is an item.", "A,B")],
    order: Order = None,
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """How far several judges agree in ranking the same items."""
    from chalkwork.cli.jobs import correlation

    correlation.of_sets("kendall_w", source, results, columns, order=order, confidence=confidence)
