"""Drawing the paths of a process."""

from pathlib import Path
from typing import Any

from chalkwork import processes
from chalkwork.cli.options import Results
from chalkwork.cli.results import at_work, deliver, result_answer


def draw(name: str, results: Results, **settings: Any) -> None:
    with at_work([], results) as printed:
        paths = getattr(processes, name)(**settings)

        def write(file: Path) -> None:
            import pandas as pd

            from chalkwork.io.tables.writing import write_table

            table = pd.DataFrame(paths.values.T).add_prefix("path_")
            table.insert(0, "time", paths.times)
            write_table(table, file)

        printed.append(deliver(result_answer(paths, write), results))
