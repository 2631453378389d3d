"""`chalkwork fit pca`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, Results, command, option


@command(fit)
def pca(
    *,
    k: Annotated[
        float | None,
        option("How many components, or a share of the variance such as 0.95. By default, all.", "N", "-k"),
    ] = None,
    columns: o.Columns = None,
    standardize: Annotated[
        bool, option("Divide each column by its sd first.", None, "--standardize")
    ] = False,
    method: Annotated[str, option("eig (the default) or svd.", "NAME")] = "eig",
    results: Results,
    source: LargeSource,
) -> None:
    """Principal components: along which directions do the rows vary most?"""
    from chalkwork.cli.jobs import pca

    count = int(k) if k is not None and k.is_integer() else k
    pca.fit(source, columns, results, n_components=count, standardize=standardize, method=method)
