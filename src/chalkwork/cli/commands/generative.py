"""`chalkwork fit naive-bayes`, `discriminant` and `spelling`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, Results, Source, Validation, command, option


@command(fit)
def naive_bayes(
    *,
    validation: Validation,
    columns: o.Columns = None,
    family: Annotated[
        str | None,
        option(
            "gaussian, poisson, bernoulli, exponential, gamma, categorical, multinomial or words; or by "
            "column, as in visits=poisson,zip=categorical. By default, chosen from each column's kind.",
            "NAME",
        ),
    ] = None,
    alpha: Annotated[float, option("What is added to every count (1).", "X")] = 1.0,
    results: Results,
    source: LargeSource,
) -> None:
    """Naive Bayes on numbers, labels or messages, such as a spam filter."""
    from chalkwork.cli.jobs import generative

    generative.naive_bayes(source, columns, family, alpha, validation, results)


@command(fit)
def discriminant(
    *,
    validation: Validation,
    columns: o.Columns = None,
    covariance: Annotated[str, option("full (quadratic, the default) or tied (linear).", "NAME")] = "full",
    results: Results,
    source: LargeSource,
) -> None:
    """Gaussian discriminant analysis, quadratic or linear."""
    from chalkwork import GaussianDiscriminant
    from chalkwork.cli.jobs import classify

    classify.fit(GaussianDiscriminant(covariance), source, columns, "numbers", validation, results)


@command(fit, without=("example", "sheet", "separator", "decimal", "dates", "header", "text", "output"))
def spelling(
    *,
    correct: Annotated[str | None, option("Words to correct, with spaces between them.", "WORDS")] = None,
    error_rate: Annotated[float, option("The chance of a slip at each letter (0.01).", "X")] = 0.01,
    results: Results,
    source: Source,
) -> None:
    """A spelling corrector, from the words of any FILE of prose."""
    from chalkwork.cli.jobs import spelling

    spelling.fit(source, correct, error_rate, results)
