"""The corrector: a word's prior is its share of the user's text, and its likelihood is the typist's."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from chalkwork.errors import InputError
from chalkwork.information.symbols import symbols_of
from chalkwork.io.arrays import as_count, as_number
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import Model
from chalkwork.models.spelling.slips import Index, Slip, Typist
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST_ALPHABET = 26  # A short text does not use every key.
_JOINED = re.compile(r"\b[^\W\d_]+(?:'[^\W\d_]+)+")


class Candidate(NamedTuple):
    word: str
    prior: float
    likelihood: float
    probability: float
    slips: tuple[Slip, ...]

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


@dataclass(frozen=True, eq=False)
class Correction(Pictured):
    """``value`` is the likeliest of the ``candidates``, which come best first, or else what was typed."""

    typed: str
    value: str
    candidates: list[Candidate]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "candidates": [candidate.to_dict() for candidate in self.candidates]}


class SpellingCorrector(Model):
    """Corrects a word to the one that was likeliest meant, among the words of a text.

    Args:
        error_rate: The chance of a slip at each letter.
    """

    _STEPS = "chalkwork.models.spelling.steps"

    def __init__(self, error_rate: float = 0.01) -> None:
        self.error_rate = error_rate

    def __sklearn_is_fitted__(self) -> bool:
        return "counts_" in vars(self)

    def fit(self, text: Any, y: Any = None) -> Self:
        """Count the words of ``text``: a string, or several."""
        return self._learn(_counted(text))

    def partial_fit(self, text: Any, y: Any = None) -> Self:
        """Add the words of ``text`` to those already counted."""
        return self._learn(vars(self).get("counts_", Counter()) + _counted(text))

    def _learn(self, counts: Counter[str]) -> Self:
        alphabet = max(len(set("".join(counts))), _LEAST_ALPHABET)
        self._typist = Typist(as_number(self.error_rate, "error_rate", 1e-9, 0.5), alphabet)
        self.counts_, self.n_words_ = counts, counts.total()
        self.__dict__.pop("_index", None)
        return self

    @cached_property
    def _index(self) -> Index:
        return Index(self.counts_, self._typist)

    def correct(self, word: str) -> Correction:
        """The word that was likeliest meant, in the same letter case."""
        candidates = self._candidates(typed := self._plain(word))
        value = word if typed in self.counts_ else _mended(word, candidates)
        facts = word, value, candidates
        counts = [self.counts_[candidate.word] for candidate in candidates]
        return Correction(
            *facts,
            _working=later("models.spelling.steps.correction", self._typist, self.n_words_, counts, *facts),
            _picture=later("models.spelling.steps.chances", candidates),
        )

    def _plain(self, word: str) -> str:
        self._check_fitted()
        if not isinstance(word, str) or not word.strip():
            raise InputError(_("word must be a word, not “{value}”.", value=word))
        return _folded(word.strip())

    def _candidates(self, typed: str, only_best: bool = False) -> list[Candidate]:
        # "42" and "whale's" may be no words of the text, and yet be right.
        runs = [typed] if typed.isalpha() else words_in(typed, "")
        stems = sorted(runs, key=len, reverse=True)[:1] if "'" in typed else runs
        if runs != [typed] and all(stem in self.counts_ for stem in stems):
            return []
        letters, found, best = set(typed), [], 0.0
        for word, bound in self._index.near(typed):
            if only_best and bound < best * (1 - 1e-9):
                break
            if not letters.isdisjoint(word) and (way := self._typist.likeliest(word, typed)):
                found.append((word, self.counts_[word] / self.n_words_, *way))
                best = max(best, self.counts_[word] * way[0])
        evidence = sum(prior * likelihood for _word, prior, likelihood, _slips in found)
        candidates = [
            Candidate(word, prior, likelihood, prior * likelihood / evidence, slips)
            for word, prior, likelihood, slips in found
        ]
        return sorted(candidates, key=lambda candidate: (-candidate.probability, candidate.word))

    def predict(self, words: Any) -> list[str]:
        """The correction of each word of a list, or of a string."""
        typed = as_words(words)
        unknown = {word: plain for word in typed if (plain := self._plain(word)) not in self.counts_}
        mended = {word: _mended(word, self._candidates(plain, True)) for word, plain in unknown.items()}
        return [mended.get(word, word) for word in typed]

    def _notes(self) -> list[Message]:
        return []

    def _title(self) -> Message:
        return _("Spelling corrector")

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The commonest words; or given a word ``X``, its candidates."""
        return self._steps.commonest(self, lang) if X is None else self.correct(X).plot(lang)

    def to_dict(self) -> dict[str, Any]:
        facts = {"model": "spelling", **self._facts("n_words")}
        return {**facts, "n_distinct": len(self.counts_), **self._typist._asdict()}

    def _saved(self) -> Contents:
        return Contents({"settings": {"error_rate": self._typist.error_rate}, "counts": self.counts_}, {})

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        counts = Counter({word: as_count(count, word) for word, count in contents.header["counts"].items()})
        as_count(len(counts), "counts")
        return cls(**contents.header["settings"])._learn(counts)


def as_words(words: Any) -> list[Any]:
    return words_in(words) if isinstance(words, str) else list(words) if np.iterable(words) else [words]


def _counted(text: Any) -> Counter[str]:
    if np.iterable(text) and not isinstance(text, str) and not hasattr(text, "columns"):
        pieces = list(text)
        text = "\n".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces
    words = symbols_of(text, "words", "text")
    counts = Counter(dict(zip(words.levels, words.counts.tolist(), strict=True)))
    # Without these, "dont" would become "don".
    counts.update(_JOINED.findall(" ".join(run for run in _folded(text).split() if "'" in run)))
    return counts


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def words_in(text: str, inner: str = "'’") -> list[str]:
    """The runs of letters, as written. One of ``inner`` between letters does not end a word."""
    others = {ord(one): " " for one in set(text) - set(inner) if unicodedata.category(one)[0] not in "LM"}
    return [word for run in text.translate(others).split() if (word := run.strip(inner))]


def _mended(typed: str, candidates: list[Candidate]) -> str:
    """The best candidate in the letter case that was typed."""
    if not candidates:
        return typed
    word, typed = candidates[0].word, typed.strip()
    if typed.isupper() and len(typed) > 1:
        return word.upper()
    return word.capitalize() if typed[0].isupper() else word
