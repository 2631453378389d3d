"""`chalkwork fit spelling`."""

from typing import Annotated

from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import Results, Source, command, option


@command(fit, without=("example", "sheet", "separator", "decimal", "dates", "header", "text", "output"))
def spelling(
    *,
    correct: Annotated[str | None, option("Words to correct, with spaces between them.", "WORDS")] = None,
    error_rate: Annotated[float, option("The chance of a slip at each letter (0.01).", "X")] = 0.01,
    results: Results,
    source: Source,
) -> None:
    """A spelling corrector, from any prose."""
    from chalkwork.cli.jobs import spelling

    spelling.fit(source, correct, error_rate, results)
