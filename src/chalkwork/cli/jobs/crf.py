"""Training a tagger on a file of sentences, and tagging one."""

import glob
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from chalkwork.cli.jobs.applying import unused
from chalkwork.cli.options import LongResults, Results, Source
from chalkwork.cli.results import Answer, at_work, deliver
from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.folders import files_of, is_many
from chalkwork.language import Message, _
from chalkwork.models.crf import steps
from chalkwork.models.crf.corpus import Corpus, read_corpus
from chalkwork.models.crf.data import KINDS
from chalkwork.models.crf.model import CRF
from chalkwork.models.crf.templates import TEMPLATES
from chalkwork.working.steps import Step, Table, Working

_FORMS = {"conllu": _("CoNLL-U"), "columns": _("a word on each line"), "text": _("a sentence on each line")}
_SHOWN = 5
_LONGEST_SHOWN = 60


def fit(
    source: Source, target: str | None, test: Path | None, settings: dict[str, Any], results: LongResults
) -> None:
    files = _training_files(_file(source), test)
    if results.output and len(files) > 1 and not test:
        raise InputError(_("--output writes one file again with its tags: name that file with --test."))
    with at_work([*files, test], results) as printed:
        corpora = [read_corpus(file, target, source.encoding) for file in files]
        words = [sentence for corpus in corpora for sentence in corpus.words]
        tags = [sentence for corpus in corpora for sentence in corpus.tags]
        held_out = read_corpus(test, target, source.encoding) if test else None
        test_tags = held_out and held_out.tags  # Bad input is refused before the wait.
        progress.update(_("Working"))
        given = {name: value for name, value in settings.items() if value is not None}
        try:
            model = CRF(**given).fit(words, tags, checkpoint=results.checkpoint)
        except InputError as error:
            slots = dict(error.message.slots)
            if slots.get("name") in settings:
                slots["name"] = "--" + slots["name"].replace("_", "-")
            raise type(error)(error.message._replace(slots=slots)) from error

        sizes = {"n_rows": sum(map(len, words)), "n_sentences": len(words)}
        facts = model.to_dict() | _facts(corpora[0]) | sizes | {"test_accuracy": None}
        summary = list(map(_read, corpora[:_SHOWN]))
        if len(files) > 1:
            text = _(
                "Files: {files}. Sentences in all: {n_sentences}. Tokens: {n_rows}.",
                files=len(files),
                **sizes,
            )
            summary.append(Step(text))
        summary += [*_lookalikes(model), *steps.summary(model)]
        if held_out and test_tags:
            found = model.predict(_words(model, held_out))
            facts["test_accuracy"], accuracy = _accuracy(held_out, found)
            summary += [_read(held_out), accuracy, *_overlap(words, held_out.words)]
        else:
            summary.append(
                Step(_("To measure accuracy, give sentences that were not trained on: --test FILE."))
            )
        shown = held_out or corpora[0]
        answer = _answer(model, shown, facts, summary, lambda: model.predict(shown.words))
        printed.append(deliver(answer, results))


def apply(model: CRF, source: Source, results: Results, *, target: str | None = None) -> str:
    for name, value in asdict(source).items():
        if value is not None and name not in ("file", "encoding"):
            raise unused(name, "CRF")
    if model._kind not in TEMPLATES:
        raise InputError(
            _("This CRF was fitted on {kind}, not on words: use it from Python.", kind=KINDS[model._kind])
        )
    classes = set(map(str, model.classes_))
    corpus = read_corpus(_file(source), target, source.encoding, classes, model._kind == "characters")
    progress.update(_("Working"))
    found = model.predict(words := _words(model, corpus))
    facts = {"model": "crf", **_facts(corpus), "accuracy": None, "words": words, "tags": found}
    summary = [_read(corpus)]
    if corpus.is_tagged:
        facts["accuracy"], accuracy = _accuracy(corpus, found)
        summary.append(accuracy)
    elif not results.output:
        summary.append(_sample(words, found))
    return deliver(_answer(model, corpus, facts, summary, lambda: found), results)


def _file(source: Source) -> Path:
    if source.file is None:
        raise InputError(_("Give a FILE of sentences."))
    return source.file


def _training_files(path: Path, test: Path | None) -> list[Path]:
    """A folder or a pattern stands for its files, other than the one held out."""
    if not is_many(path):
        return [path]
    files: list[Path] = []
    with suppress(InputError):  # Its message is about tables.
        files = files_of(Path(glob.escape(str(path)), "**", "*") if path.is_dir() else path)
    if not (files := [file for file in files if not test or file.resolve() != test.resolve()]):
        raise InputError(_("{path} has no sentences.", path=path))
    return files


def _words(model: CRF, corpus: Corpus) -> list[list[str]]:
    words = corpus.words
    if model._kind == "characters" and (long := next((w for w in chain(*words) if len(w) > 1), None)):
        raise InputError(
            _(
                "This model tags single characters, but {path} has “{word}”: put one character on each line.",
                path=corpus.path,
                word=long,
            )
        )
    return words


def _facts(corpus: Corpus) -> dict[str, Any]:
    return {
        "n_rows": sum(map(len, corpus.rows)),
        "n_sentences": len(corpus.rows),
        "format": corpus.form,
        "columns": ["FORM" if corpus.form == "conllu" else str(corpus.word_column + 1)],
        "target": corpus.field if corpus.is_tagged else None,
    }


def _read(corpus: Corpus) -> Step:
    facts = _facts(corpus)
    text = _(
        "Read {name} ({form}). Sentences: {sentences}. Tokens: {tokens}.",
        name=corpus.path.name,
        form=_FORMS[corpus.form],
        sentences=facts["n_sentences"],
        tokens=facts["n_rows"],
    )
    if facts["target"]:
        text = _("{read} The tags are in column {field}.", read=text, field=corpus.field)
    return Step(text)


def _lookalikes(model: CRF) -> list[Step]:
    counts = Counter(str(label).casefold() for label in model.classes_)
    alike = [label for label in model.classes_ if counts[str(label).casefold()] > 1]
    text = _("These tags differ only by case, and were kept apart: {tags}.", tags=alike[: 2 * _SHOWN])
    return [Step(text)] if alike else []


def _accuracy(corpus: Corpus, found: list[list[Any]]) -> tuple[float, Step]:
    pairs = Counter(zip(map(corpus.tag, chain(*corpus.rows)), map(str, chain(*found)), strict=True))
    tagged = [(given, tag, count) for (given, tag), count in pairs.most_common() if given is not None]
    mistakes = [row for row in tagged if row[0] != row[1]]
    whole = sum(row[2] for row in tagged)
    right = whole - sum(row[2] for row in mistakes)
    text = _(
        "Accuracy on {name}: {percent}% ({right} of {whole} tags).",
        name=corpus.path.name,
        percent=f"{100 * right / whole:.2f}",
        right=right,
        whole=whole,
    )
    table = Table([_("given tag"), _("mistaken for"), _("times")], mistakes[:_SHOWN])
    return right / whole, Step(text, table if mistakes else None)


def _overlap(trained: list[list[str]], tested: list[list[str]]) -> list[Step]:
    """Short sentences such as “Thanks” recur by nature, so only a real share is worth a word."""
    known = set(map(tuple, trained))
    seen = sum(len(sentence) for sentence in tested if tuple(sentence) in known) / sum(map(len, tested))
    text = _(
        "This is not a held-out accuracy: {percent}% of those tokens are in sentences that were trained on.",
        percent=f"{100 * seen:.0f}",
    )
    return [Step(text)] if seen > 0.05 else []


def _sample(words: list[list[str]], found: list[list[Any]]) -> Step:
    lines: list[Message] = []
    for sentence, tags in zip(words[:_SHOWN], found, strict=False):
        tagged = [f"{word}/{tag}" for word, tag in zip(sentence[:_LONGEST_SHOWN], tags, strict=False)]
        lines.append(Message("{text}", {"text": " ".join(tagged) + " …" * (len(sentence) > len(tagged))}))
    more = len(words) > _SHOWN or max(map(len, words)) > _LONGEST_SHOWN
    return Step(*lines, _("To write all the tags, give --output FILE.") if more else None)


def _answer(
    model: CRF,
    corpus: Corpus,
    facts: dict[str, Any],
    summary: list[Step],
    tags: Callable[[], list[list[Any]]],
) -> Answer:
    """The working is on the corpus's first sentence, with its own tags if the model knows them."""
    classes = {str(label): label for label in model.classes_}
    given = [classes.get(corpus.tag(row) or "") for row in corpus.rows[0]]
    X, y = [[row.cells[corpus.word_column] for row in corpus.rows[0]]], None if None in given else [given]

    def page() -> Working:
        report = model.report(X, y=y)
        repeated = {step.text.template for step in steps.summary(model)}
        report.steps[0].steps[:0] = [step for step in summary if step.text.template not in repeated]  # type: ignore[union-attr, index]
        return report

    return Answer(
        model._title(),
        summary,
        facts,
        lambda: model.explain(X, y=y),
        page,
        lambda path: corpus.write(path, tags()),
        model.save,
    )
