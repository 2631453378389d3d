"""Sentences in parts, which agree on the labels and on the numbers of the features."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine.parts import Parts, Rows, is_dask, row_parts
from chalkwork.engine.sequence_parts import is_bag, sequence_parts
from chalkwork.engine.sequences import Sequences
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_matrix
from chalkwork.io.labels import Label
from chalkwork.language import _
from chalkwork.models.crf.data import MOST_LABELS, Sentences, codes_of, distinct
from chalkwork.models.crf.features import Sparse
from chalkwork.models.crf.training import Labelled
from chalkwork.models.crf.vocabulary import Entries, Vocabulary, entries_of


class Corpus(NamedTuple):
    parts: Parts[Labelled]
    kind: str
    classes: list[Label]
    vocabulary: Vocabulary


def sentence_parts(X: Any, y: Any, sequence: str | None) -> Parts[Rows]:
    """Each part is a list of sentences that have items, with a list of labels for each."""
    if sequence is not None:
        return sequence_parts(X, y, sequence=sequence).map(as_sentences)
    if is_dask(X) and not is_bag(X):
        raise InputError(
            _("Give a bag of sentences, or name the frame's column of sentences with sequence=.")
        )
    return row_parts(X, y).where(_has_items)


def _has_items(rows: Rows) -> bool:
    return bool(Sentences(rows.X).filled)


def as_sentences(rows: Rows) -> Rows:
    """A frame of numbers gives a frame for each sentence, and any other a feature dict for each row."""
    from pandas import DataFrame

    frame = rows.X if hasattr(rows.X, "iloc") else DataFrame(rows.X.to_dict(as_series=False))
    items = frame.iloc if all(kind.kind in "fiub" for kind in frame.dtypes) else frame.to_dict("records")
    cuts = [slice(end - length, end) for end, length in zip(rows.lengths.cumsum(), rows.lengths, strict=True)]
    labels = None if rows.y is None else np.asarray(rows.y, object).tolist()
    return Rows([items[cut] for cut in cuts], labels and [labels[cut] for cut in cuts])


class _Read(NamedTuple):
    sentences: Sentences
    labels: list[Any]

    def dense(self, classes: list[Label], vocabulary: Vocabulary) -> Labelled:
        self.sentences.expect("columns")
        features = self.sentences.features("columns", vocabulary, len(classes))
        return Labelled(features, codes_of(self.labels, classes))

    def sparse(self, kind: str, classes: list[Label]) -> "_Unnumbered":
        def block(items: list[Any]) -> tuple[Entries, list[bytes]]:
            entries, table = entries_of(items)
            return entries, table.names()

        self.sentences.expect(kind)
        return _Unnumbered(*self.sentences.read(kind, len(classes), block), codes_of(self.labels, classes))


class _Unnumbered(NamedTuple):
    """Each block numbers its own features, until all their names are known."""

    sequences: Sequences
    blocks: list[tuple[Entries, list[bytes]]]
    codes: np.ndarray

    def names(self) -> "_Names":
        return _Names(chain.from_iterable(names for _entries, names in self.blocks))

    def numbered(self, vocabulary: Vocabulary) -> Labelled:
        blocks = [vocabulary.renumbered(*block) for block in self.blocks]
        return Labelled(Sparse(self.sequences, blocks, len(vocabulary)), self.codes)


class _Names(set[bytes]):
    def __add__(self, other: "_Names") -> "_Names":
        return _Names(self | other)


def _read(rows: Rows) -> _Read:
    sentences = Sentences(rows.X)
    return _Read(sentences, sentences.labels(rows.y))


def corpus(X: Any, y: Any, sequence: str | None) -> Corpus:
    read = sentence_parts(X, y, sequence).map(_read)
    kinds, labels = zip(
        *read.collect(lambda part: (str(part.sentences.kind), distinct(part.labels))), strict=True
    )
    kind, classes = (
        "words" if "words" in kinds else kinds[0],
        distinct([one for some in labels for one in some]),
    )
    if len(classes) > MOST_LABELS:
        raise LimitError(
            _(
                "There are {count} different labels, and the limit is {most}.",
                count=len(classes),
                most=MOST_LABELS,
            )
        )
    if kind == "columns":
        vocabulary = Vocabulary(read.first(lambda part: as_matrix(part.sentences.filled[0]).columns))
        return Corpus(read.map(_Read.dense, classes, vocabulary), kind, classes, vocabulary)
    unnumbered = read.map(_Read.sparse, kind, classes)
    vocabulary = Vocabulary.of_utf8(unnumbered.sum(_Unnumbered.names))
    return Corpus(unnumbered.map(_Unnumbered.numbered, vocabulary), kind, classes, vocabulary)
