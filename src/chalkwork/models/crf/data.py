"""A user's sentences and labels, checked and numbered."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from numbers import Number
from typing import Any, TypeVar

import numpy as np

from chalkwork.engine.chunks import Chunk, cut, refuse_huge, rows_per_chunk
from chalkwork.engine.parallel import parallel_map
from chalkwork.engine.parts import is_dask
from chalkwork.engine.sequences import Sequences
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_matrix, default_names
from chalkwork.io.labels import Label, as_label, sorted_labels
from chalkwork.language import _
from chalkwork.models.crf.features import Dense, Features, Sparse
from chalkwork.models.crf.templates import TEMPLATES
from chalkwork.models.crf.vocabulary import Vocabulary, entries_of

T = TypeVar("T")

MOST_LABELS = 1024
MOST_COLUMNS = 4096
_MOST_TRELLIS_CELLS = 400_000_000
KINDS = {
    "features": _("lists of feature dicts"),
    "words": _("lists of words"),
    "characters": _("strings or lists of characters"),
    "columns": _("arrays or frames of numbers"),
}


class Sentences:
    """``kind`` is one of `KINDS`, or None if no sentence has an item."""

    def __init__(self, X: Any) -> None:
        self.all = _as_sentences(X, "X")
        self.lengths = list(map(len, self.all))
        self.filled = [sentence for sentence, length in zip(self.all, self.lengths, strict=True) if length]
        self.kind = self._kind() if self.filled else None

    def _kind(self) -> str:
        if _has_frames(self.filled):
            return "columns"
        item = next(iter(self.filled[0]))
        if isinstance(item, str):
            tokens = list(chain.from_iterable(self.filled))
            if not all(issubclass(kind, str) for kind in set(map(type, tokens))):
                stranger = next(token for token in tokens if not isinstance(token, str))
                raise InputError(_("X holds “{value}” among its words: make each text.", value=stranger))
            return "characters" if set(map(len, tokens)) == {1} else "words"
        cells = item if isinstance(item, list | tuple | np.ndarray) else [item]
        cell = next((cell for cell in cells if cell is not None), None)
        return "columns" if isinstance(cell, Number | np.bool_) else "features"

    def expect(self, kind: str) -> None:
        """Refuse sentences of another kind than a model's."""
        # A sentence of short words is still words, but a string is not a list of them.
        strings = kind == "words" and any(isinstance(sentence, str) for sentence in self.filled)
        if strings or (self.kind not in (kind, None) and (self.kind, kind) != ("characters", "words")):
            raise InputError(
                _("This model takes a list of sentences that are {kind}, as in fit.", kind=KINDS[kind])
            )

    def split(self, flat: list[Any]) -> list[list[Any]]:
        """A list for each sentence."""
        items = iter(flat)
        return [list(islice(items, length)) for length in self.lengths]

    def labels(self, y: Any) -> list[Any]:
        """All the labels, end to end."""
        y = _as_sentences(y, "y")
        if _has_frames(y):
            raise InputError(_("y holds frames: give each sentence's labels as a list or one column."))
        if len(y) != len(self.all):
            raise InputError(
                _("X has {count} sentences, but y has {given}.", count=len(self.all), given=len(y))
            )
        for number, (length, given) in enumerate(zip(self.lengths, map(len, y), strict=True), 1):
            if length != given:
                raise InputError(
                    _(
                        "Sentence {row} has {count} items in X, but {given} labels in y.",
                        row=number,
                        count=length,
                        given=given,
                    )
                )
        if not self.filled:
            raise InputError(_("X has no rows."))
        return list(chain.from_iterable(y))

    def _sequences(self, width: int, k: int) -> Sequences:
        if (longest := max(self.lengths)) * k > _MOST_TRELLIS_CELLS:
            raise LimitError(
                _(
                    "A sentence of {steps} items times {k} labels is past the limit of {most}: split it.",
                    steps=longest,
                    k=k,
                    most=_MOST_TRELLIS_CELLS,
                )
            )
        lengths = np.array([length for length in self.lengths if length])
        return Sequences(lengths, rows_per_chunk(width + k, k))

    def read(self, kind: str, k: int, reader: Callable[[list[Any]], T]) -> tuple[Sequences, list[T]]:
        """What ``reader`` makes of the items of each segment."""
        sequences = self._sequences(16, k)
        items: Iterator[Any] = chain.from_iterable(
            map(TEMPLATES[kind], map(list, self.filled)) if kind in TEMPLATES else self.filled
        )
        batches = (list(islice(items, stop - start)) for start, stop in pairwise(sequences.bounds))
        blocks: list[T] = []
        while wave := list(islice(batches, 16)):  # The built-in features of a whole corpus would be large.
            blocks += parallel_map(reader, wave)
        return sequences, blocks

    def features(self, kind: str, vocabulary: Vocabulary, k: int) -> Features:
        if kind == "columns":
            return self._dense(list(vocabulary), k)
        table = vocabulary.table
        return Sparse(*self.read(kind, k, lambda items: entries_of(items, table)[0]), len(vocabulary))

    def _dense(self, columns: list[str], k: int) -> Dense:
        parts: list[np.ndarray] = []
        sequences, nameless = self._sequences(len(columns), k), columns == default_names(len(columns))
        if len(columns) > MOST_COLUMNS:
            raise LimitError(
                _("X has {count} columns, and the limit is {most}.", count=len(columns), most=MOST_COLUMNS)
            )
        for number, sentence in enumerate(self.all, 1):
            try:
                by_place = nameless and not set(columns) <= set(getattr(sentence, "columns", ()))
                parts += [as_matrix(sentence, None if by_place else columns).cells] if len(sentence) else []
            except InputError as error:
                raise InputError(
                    _("In sentence {row}: {problem}", row=number, problem=error.message)
                ) from None
            if parts and parts[-1].shape[1] != len(columns):
                raise InputError(
                    _(
                        "Sentence {row} has {given} columns, where the model has {count}.",
                        row=number,
                        given=parts[-1].shape[1],
                        count=len(columns),
                    )
                )

        def finish(chunk: Chunk) -> Chunk:
            refuse_huge(chunk, columns)
            chunk.values[:, chunk.size :] = 0.0
            if chunk.has_gaps:
                np.nan_to_num(chunk.values, copy=False)
            return chunk

        return Dense(sequences, cut(np.concatenate(parts), None, sequences.bounds, finish))


def _as_sentences(given: Any, name: str) -> list[Any]:
    if is_dask(given):
        raise InputError(
            _("Give a bag of sentences, or name the frame's column of sentences with sequence=.")
        )
    flat = isinstance(given, str | Mapping) or hasattr(given, "columns") or not isinstance(given, Iterable)
    sentences = [] if flat else list(given)
    kinds = set(map(type, sentences))
    if flat or any(issubclass(kind, Mapping | set) or not hasattr(kind, "__len__") for kind in kinds):
        raise InputError(
            _("{name} must be a list of sentences. Put a single sentence in a list of its own.", name=name)
        )
    return sentences


def _has_frames(sentences: list[Any]) -> bool:
    """A frame's length counts its rows, but it iterates over its columns."""
    return any(hasattr(kind, "columns") for kind in set(map(type, sentences)))


def distinct(labels: list[Any]) -> list[Label]:
    """`distinct_labels` for a list, which needs no pandas and may not have gaps."""
    try:
        met: Iterable[Any] = dict.fromkeys(labels)
    except TypeError:
        met = labels  # One of them is refused below, by name.
    return sorted_labels(list({as_label(label, "y") for label in met}))


def codes_of(labels: list[Any], classes: Sequence[Label]) -> np.ndarray:
    places = {label: place for place, label in enumerate(classes)}
    try:
        return np.fromiter(map(places.__getitem__, labels), np.intp, len(labels))
    except (KeyError, TypeError):
        stranger = next(label for label in distinct(labels) if label not in places)
        raise InputError(
            _("y holds “{value}”, a label that the model was not fitted on.", value=stranger)
        ) from None
