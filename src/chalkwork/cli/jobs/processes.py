"""Drawing the paths of a process."""

from pathlib import Path
from typing import Any

from chalkwork import processes
from chalkwork.cli.options import Results
from chalkwork.cli.results import Answer, at_work, deliver


def draw(name: str, results: Results, **settings: Any) -> None:
    with at_work([], results) as printed:
        paths = getattr(processes, name)(**settings)

        def write(file: Path) -> None:
            import pandas as pd

            from chalkwork.io.tables.writing import write_table

            table = pd.DataFrame(paths.values.T).add_prefix("path_")
            table.insert(0, "time", paths.times)
            write_table(table, file)

        # As lists, long paths would take several times the time and memory of drawing them.
        summary, facts = paths.summary(), paths.to_dict() if results.json else {}
        answer = Answer(summary.title, summary.steps, facts, paths.explain, paths.report, write)
        printed.append(deliver(answer, results))
