"""Testing a table for linear separability."""

import chalkwork as cw
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.cli.rows import on_table
from chalkwork.cli.supervised import load_supervised
from chalkwork.io.columns import as_column
from chalkwork.io.tables.spelling import fold


def decide(
    source: Source, columns: str | None, target: str | None, positive: str | None, results: Results
) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(source, columns, target, "numbers", "labels", copy=False)
        y = data.frame[data.roles["target"]]
        spelled = {fold(str(level)): level for level in as_column(y, "y", "labels").levels or ()}
        with data.in_own_terms(positive="--positive"):
            result = cw.separable(data.X, y, positive and spelled.get(fold(positive), positive))
            printed.append(deliver(on_table(result_answer(result), data), results))
