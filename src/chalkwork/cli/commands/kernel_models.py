"""`chalkwork fit svm` and `chalkwork fit gp`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import Results, Source, Validation, command, option

Kernel = Annotated[
    str,
    option(
        "gaussian (the default), matern, periodic, linear or polynomial; or sums and products, such as "
        '"gaussian + periodic(period=1) * matern".',
        "TEXT",
    ),
]


@command(fit)
def svm(
    *,
    validation: Validation,
    columns: o.Columns = None,
    kernel: Kernel = "gaussian",
    cost: Annotated[float, option("C, the price of a row inside the margin (1).", "C", "--cost", "-C")] = 1.0,
    results: Results,
    source: Source,
) -> None:
    """A support vector machine: which boundary parts the classes most widely?"""
    from chalkwork.cli.jobs import classify
    from chalkwork.models.classify.svm.model import SVM

    classify.fit(SVM(kernel, cost), source, columns, "numbers", validation, results)


@command(fit)
def gp(
    *,
    target: Annotated[str | None, option("The column of numbers to predict.", "COLUMN")] = None,
    columns: o.Columns = None,
    kernel: Kernel = "gaussian",
    noise_variance: Annotated[
        float | None, option("The variance of a reading's noise. By default, it is learned.", "VALUE")
    ] = None,
    results: Results,
    source: Source,
) -> None:
    """A Gaussian process: what curve runs through these readings, and how sure is it?"""
    from chalkwork.cli.jobs import kernel_models

    kernel_models.fit(kernel, noise_variance, source, columns, target, results)
