"""Descriptions and tests, under `chalkwork stats`."""

from dataclasses import dataclass
from typing import Annotated, Any

from chalkwork.cli import options as o
from chalkwork.cli.commands.stats import Alternative, Confidence, Order, stats
from chalkwork.cli.options import LargeSource, Results, Source, command, option

add = command(stats, without=("save", "output"))
Typed = str | None
Exact = Annotated[
    bool | None, option("By default, small samples get an exact p.", None, "--exact/--no-exact")
]
Figures = Annotated[Typed, option("Each sample's mean, sd and size, in place of data.", '"MEAN SD N; ..."')]
Centre = Annotated[str, option("The value, or the difference, under the null hypothesis (0).", "X")]
Paired = Annotated[bool, option("Each row of the two columns is a pair.", None, "--paired")]


@dataclass(frozen=True)
class Samples:
    response: Annotated[Typed, option("The column of values.", "COLUMN", "--response", "--target")] = None
    group: Annotated[Typed, option("The column of groups.", "COLUMN", "--group", "--factor")] = None
    levels: Annotated[Typed, option("The groups to compare, in order. By default all, sorted.", "A,B")] = None
    columns: Annotated[Typed, option("A column for each sample, in place of --response.", "A,B")] = None
    values: Annotated[Typed, option("Typed samples, in place of FILE.", '"1 2 3; 4 5"')] = None
    confidence: Confidence = 0.95


@dataclass(frozen=True)
class Counts:
    columns: Annotated[Typed, option("Columns of labels. Without it, FILE holds the counts.", "A,B")] = None
    counts: Annotated[
        Typed, option('Typed counts, in place of FILE: "8 2 5", or a table, "8 2; 1 5".', "COUNTS")
    ] = None
    confidence: Confidence = 0.95
    seed: o.Seed = 0


def _run(name: str, given: Samples | Counts, source: Source, results: Results, **settings: Any) -> None:
    from chalkwork.cli.jobs import significance

    significance.run(name, given, source, results, settings)


@add
def describe(
    *,
    columns: o.Columns = None,
    values: Annotated[Typed, option("Typed numbers, in place of FILE.", '"1 2 3"')] = None,
    quantiles: Annotated[Typed, option("Quantiles beside the quartiles.", "0.05,0.95")] = None,
    results: Results,
    source: LargeSource,
) -> None:
    """The centre, spread, shape and gaps of each column."""
    _run("describe", Samples(columns=columns, values=values), source, results, quantiles=quantiles)


@add
def missing(*, columns: o.Columns = None, results: Results, source: LargeSource) -> None:
    """Where values are missing, and which go missing together."""
    _run("missing", Samples(columns=columns), source, results)


@add
def t_test(
    *,
    samples: Samples,
    figures: Figures = None,
    mean: Centre = "0",
    paired: Paired = False,
    pooled: Annotated[
        bool, option("Assume equal variances. By default, Welch's test.", None, "--pooled")
    ] = False,
    alternative: Alternative = "two-sided",
    results: Results,
    source: Source,
) -> None:
    """Test one mean, or compare two."""
    settings = {"figures": figures, "mean": mean, "paired": paired, "pooled": pooled}
    _run("t_test", samples, source, results, alternative=alternative, **settings)


@add
def z_test(
    *,
    samples: Samples,
    figures: Figures = None,
    mean: Centre = "0",
    sd: Annotated[Typed, option("The population's sd, or each one's.", "X")] = None,
    paired: Paired = False,
    alternative: Alternative = "two-sided",
    results: Results,
    source: Source,
) -> None:
    """Test one mean, or compare two, where the sd is known."""
    settings = {"figures": figures, "mean": mean, "sd": sd, "paired": paired}
    _run("z_test", samples, source, results, alternative=alternative, **settings)


@add
def proportion_test(
    *,
    samples: Samples,
    counts: Annotated[Typed, option("Successes and trials, in place of data.", '"45/100; 30/90"')] = None,
    success: Annotated[Typed, option("The outcome to count.", "LABEL")] = None,
    p: Annotated[Typed, option("One sample's proportion under the null hypothesis (1/2).", "P", "-p")] = None,
    alternative: Alternative = "two-sided",
    results: Results,
    source: Source,
) -> None:
    """Test one proportion, or compare two."""
    settings = {"counts": counts, "success": success, "p": p}
    _run("proportion_test", samples, source, results, alternative=alternative, **settings)


@add
def chi2_test(*, counts: Counts, exact: Exact = None, results: Results, source: Source) -> None:
    """Whether two classifications are independent."""
    _run("chi2_test", counts, source, results, exact=exact, rng=counts.seed)


@add
def fisher_test(
    *, counts: Counts, alternative: Alternative = "two-sided", results: Results, source: Source
) -> None:
    """Fisher's exact test of independence."""
    _run("fisher_test", counts, source, results, alternative=alternative, rng=counts.seed)


@add
def chi2_fit(
    *,
    counts: Counts,
    expected: Annotated[
        Typed, option('Shares or ratios: "9 3 3 1", or a=3,b=1. By default equal.', "SHARES")
    ] = None,
    estimated: Annotated[int, option("How many parameters were fitted to get them (0).", "N")] = 0,
    exact: Exact = None,
    results: Results,
    source: Source,
) -> None:
    """Whether counts fit the expected shares."""
    settings = {"expected": expected, "estimated": estimated, "exact": exact}
    _run("chi2_fit", counts, source, results, rng=counts.seed, **settings)


@command(stats, without=("save", "output", "group", "levels"))
def normality(*, samples: Samples, results: Results, source: Source) -> None:
    """Whether a column could be normal."""
    _run("normality", samples, source, results)


@add
def equal_variances(*, samples: Samples, results: Results, source: Source) -> None:
    """Whether groups are equally spread."""
    _run("equal_variances", samples, source, results)


@add
def mann_whitney(
    *,
    samples: Samples,
    order: Order = None,
    exact: Exact = None,
    alternative: Alternative = "two-sided",
    seed: o.Seed = 0,
    results: Results,
    source: Source,
) -> None:
    """Compare two groups by their ranks."""
    _run(
        "mann_whitney", samples, source, results, order=order, exact=exact, alternative=alternative, rng=seed
    )


@command(stats, without=("save", "output", "group", "levels"))
def wilcoxon(
    *,
    samples: Samples,
    median: Centre = "0",
    exact: Exact = None,
    alternative: Alternative = "two-sided",
    results: Results,
    source: Source,
) -> None:
    """Test the centre of one column, or of pairs' differences, by ranks."""
    _run("wilcoxon", samples, source, results, median=median, exact=exact, alternative=alternative)


@add
def kruskal_wallis(
    *,
    samples: Samples,
    order: Order = None,
    exact: Exact = None,
    seed: o.Seed = 0,
    results: Results,
    source: Source,
) -> None:
    """Compare several groups by their ranks."""
    _run("kruskal_wallis", samples, source, results, order=order, exact=exact, rng=seed)
