"""Training a spelling corrector on a text, and using it on another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import chalkwork as cw
from chalkwork.cli.jobs.applying import unused
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import Answer, at_work, deliver
from chalkwork.errors import InputError
from chalkwork.io.lines import lines_of
from chalkwork.language import _
from chalkwork.models.spelling.model import Correction, SpellingCorrector, words_in
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.steps import Step, Table


def _text(source: Source) -> str:
    if source.file is None:
        raise InputError(_("Give a FILE of text."))
    return "".join(lines_of(source.file, source.encoding))


def _answer(model: SpellingCorrector, steps: Sequence[Step], found: Sequence[Correction]) -> Answer:
    words = [one.typed for one in found]
    facts = {**model.to_dict(), "corrections": found}
    summary = [*model.summary().steps, *steps]
    return Answer(model._title(), summary, facts, lambda: model.explain(words), lambda: model.report(words))


def fit(source: Source, typed: str | None, error_rate: float, results: Results) -> None:
    with at_work([source.file], results) as printed:
        model = cw.SpellingCorrector(error_rate).fit(_text(source))
        found = [model.correct(word) for word in words_in(typed or "")]
        steps = [step for one in found for step in one.summary().steps if isinstance(step, Step)]
        printed.append(deliver(replace(_answer(model, steps, found), save=model.save), results))


def apply(model: SpellingCorrector, source: Source, results: Results) -> str:
    """Lists the words of a text that the model would change."""
    for name, value in vars(source).items():
        if value is not None and name not in ("file", "encoding"):
            raise unused(name, type(model).__name__)
    counts = Counter(words_in(_text(source)))
    pairs = zip(counts, model.predict(counts), strict=True)
    found = [model.correct(typed) for typed, value in pairs if value != typed]
    rows = [[one.typed, one.value, one.candidates[0].probability, counts[one.typed]] for one in found]
    step = Step(
        _("Words to change: {count}, of {whole} different ones.", count=len(found), whole=len(counts)),
        Table([_("typed"), _("word"), _("posterior"), _("count")], rows[:MOST_ROWS]) if rows else None,
        part_shown(MOST_ROWS, len(rows)),
    )

    def write(path: Path) -> None:
        import pandas as pd

        from chalkwork.io.tables.writing import write_table

        write_table(pd.DataFrame(rows, columns=["typed", "correction", "probability", "count"]), path)

    return deliver(replace(_answer(model, [step], found), write=write), results)
