"""Compressing an image."""

from dataclasses import replace
from pathlib import Path

from chalkwork import linalg
from chalkwork.cli.options import Results
from chalkwork.cli.results import at_work, deliver, result_answer


def compress(image: Path, rank: int | None, output: Path | None, results: Results) -> None:
    from chalkwork.linalg.images import written_format

    if output:
        written_format(output)
    # The image takes the place of a saved model, since `output` is checked as the name of a table.
    results = replace(results, save=output)
    with at_work([image], results) as printed:
        result = linalg.compress(image, rank)
        printed.append(deliver(replace(result_answer(result), save=result.save), results))
