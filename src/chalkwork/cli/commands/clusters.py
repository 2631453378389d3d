"""`chalkwork fit dbscan` and `hierarchical`, and `chalkwork stats silhouette`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.commands.stats import stats
from chalkwork.cli.options import Results, Source, command, option


@command(fit)
def dbscan(
    *,
    eps: Annotated[
        float | None, option("The radius. By default the k-distance curve suggests one.", "X")
    ] = None,
    min_samples: Annotated[int, option("How many rows within that radius make a core point (5).", "N")] = 5,
    columns: o.Columns = None,
    results: Results,
    source: Source,
) -> None:
    """DBSCAN: crowded regions of any shape, and noise."""
    from chalkwork.cli.jobs import clusters

    clusters.fit(
        "DBSCAN", source, columns, results, eps="auto" if eps is None else eps, min_samples=min_samples
    )


@command(fit)
def hierarchical(
    *,
    k: Annotated[int, option("How many clusters (2).", "N", "-k")] = 2,
    linkage: Annotated[str, option("ward (the default), single, complete or average.", "NAME")] = "ward",
    columns: o.Columns = None,
    results: Results,
    source: Source,
) -> None:
    """Hierarchical clustering: a tree of merges, cut into k clusters."""
    from chalkwork.cli.jobs import clusters

    clusters.fit("Hierarchical", source, columns, results, n_clusters=k, linkage=linkage.lower())


@command(stats, without=("save",))
def silhouette(
    *,
    labels: Annotated[
        str, option("The column that holds each row's cluster (cluster).", "COLUMN")
    ] = "cluster",
    columns: o.Columns = None,
    results: Results,
    source: Source,
) -> None:
    """How well the rows sit in their clusters."""
    from chalkwork.cli.jobs import clusters

    clusters.silhouette(source, labels, columns, results)
