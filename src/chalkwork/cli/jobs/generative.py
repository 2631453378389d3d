"""Naive Bayes, with the families as they are typed."""

from chalkwork import NaiveBayes
from chalkwork.cli.data import listed, open_source
from chalkwork.cli.jobs import classify
from chalkwork.cli.options import Results, Source, Validation
from chalkwork.io.tables.columns import match_name


def naive_bayes(
    source: Source,
    columns: str | None,
    family: str | None,
    alpha: float,
    validation: Validation,
    results: Results,
) -> None:
    families: str | dict[str, str] = (family or "auto").lower()
    if family and "=" in family:
        with open_source(source) as table:
            pairs = (pair.rpartition("=") for pair in listed(family, []))
            families = {
                match_name(table.names, name.strip()): kind.strip().lower() for name, _sign, kind in pairs
            }
    classify.fit(NaiveBayes(families, alpha), source, columns, "text", validation, results)
