"""`chalkwork fit logistic` and `chalkwork stats separable`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.commands.stats import stats
from chalkwork.cli.options import LargeSource, Results, Source, Validation, command, option


@command(fit)
def logistic(
    *,
    validation: Validation,
    columns: o.Columns = None,
    prior: Annotated[
        float | None, option("The sd of a prior on standardised slopes, such as 2.5. By default, none.", "SD")
    ] = None,
    max_iter: Annotated[int, option("Stop after this many iterations (200).", "N")] = 200,
    results: Results,
    source: LargeSource,
) -> None:
    """Logistic regression: how does each column change the odds?"""
    import chalkwork as cw
    from chalkwork.cli.jobs import classify

    classify.fit(cw.LogisticRegression(prior, max_iter), source, columns, "mixed", validation, results)


@command(stats, without=("output", "save"))
def separable(
    *,
    target: Annotated[str | None, option("The column of classes.", "COLUMN")] = None,
    positive: Annotated[str | None, option("The class to set against the rest.", "CLASS")] = None,
    columns: o.Columns = None,
    results: Results,
    source: Source,
) -> None:
    """Does a plane separate two classes?"""
    from chalkwork.cli.jobs import separability

    separability.decide(source, columns, target, positive, results)
