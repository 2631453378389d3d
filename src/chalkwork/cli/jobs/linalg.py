"""Linear algebra on typed matrices, and compressing an image."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from chalkwork import linalg
from chalkwork.cli.options import Results
from chalkwork.cli.results import at_work, deliver, result_answer, show


def answer(name: str, results: Results, *arguments: Any, **settings: Any) -> None:
    given = {key: value for key, value in settings.items() if value is not None}
    show(lambda: getattr(linalg, name)(*arguments, **given), results)


def compress(image: Path, rank: int | None, output: Path | None, results: Results) -> None:
    from chalkwork.linalg.images import written_format

    if output:
        written_format(output)
    # The image takes the place of a saved model, since `output` is checked as the name of a table.
    results = replace(results, save=output)
    with at_work([image], results) as printed:
        result = linalg.compress(image, rank)
        printed.append(deliver(replace(result_answer(result), save=result.save), results))
