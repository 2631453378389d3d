"""What the chain computes on the first of some sentences, for the working and the picture."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.crf.data import Sentences, codes_of

if TYPE_CHECKING:
    from chalkwork.models.crf.model import CRF

STEPS_SHOWN = 10
_STEPS_DRAWN = 30
_WORD_KEYS = ("word", "word.lower()", "w", "token", "char", "form")


class Part(NamedTuple):
    feature: str
    value: float
    weight: float


class Path(NamedTuple):
    """The scores that one labelling collects at each step."""

    codes: np.ndarray
    states: np.ndarray
    moves: np.ndarray  # into each step; 0 at the first
    log_probability: float

    @property
    def score(self) -> float:
        return float(self.states.sum() + self.moves.sum())


class Trace(NamedTuple):
    """Matrices have a row for each of the first steps."""

    classes: list[Any]
    items: list[Any]  # each one's word, or else its number
    n_sentences: int
    scores: np.ndarray
    parts: list[list[Part]]  # of each step's score on the best path, the largest first
    log_forward: np.ndarray
    log_last: np.ndarray  # the forward message at the sentence's end
    log_backward: np.ndarray
    log_normaliser: float
    marginals: np.ndarray
    best: Path
    given: Path | None


def _name(item: Any, step: int) -> Any:
    if isinstance(item, dict):
        item = next((item[key] for key in _WORD_KEYS if key in item), None)
    return str(item) if isinstance(item, str) else step + 1


def traced(model: "CRF", X: Any, y: Any = None) -> Trace:
    everything, weights = model._sentences(X), model._weights
    if not everything.filled:
        raise InputError(_("X has no rows."))
    sentence = everything.filled[0]
    features, length = model._features(Sentences([sentence])), len(sentence)
    chain, scores, (group,) = weights.chain.logs, features.scores(weights), features.sequences.groups
    table = np.hstack([scores(segment)[:, : segment.size] for segment in group]).T
    # The chain's transitions are shifted; the working shows the weights as they are.
    shifts = weights.shift * np.arange(length)[:, None]
    filtered, log_scales = chain.filter(group, scores)
    prefixes = np.cumsum(np.concatenate(log_scales))[:, None] + shifts
    forward = np.hstack(filtered).T + prefixes
    backward = chain.backward(group, scores, length) + shifts[::-1]

    def path(codes: np.ndarray) -> Path:
        moves = np.append(0.0, weights.transition[codes[:-1], codes[1:]])
        labels = [model._classes[code] for code in codes]
        return Path(codes, table[np.arange(length), codes], moves, model.log_likelihood([sentence], [labels]))

    best = path(chain.best_path(features.sequences, scores).states)
    names, count = model._vocabulary, min(length, STEPS_SHOWN)

    def parts(step: int) -> list[Part]:
        found = [
            Part(names[feature], float(value), weights.of_feature(feature)[best.codes[step]])
            for feature, value in zip(*features.at(step), strict=True)
        ]
        found = [part for part in found if part.value * part.weight]
        return sorted(found, key=lambda part: (-abs(part.value * part.weight), part.feature))

    items = [None] * length if model._kind == "columns" else sentence
    return Trace(
        model.classes_,
        [_name(item, step) for step, item in zip(range(_STEPS_DRAWN), items, strict=False)],
        len(everything.filled),
        table[:count],
        [parts(step) for step in range(count)],
        forward[:count],
        forward[-1],
        backward[:count],
        float(prefixes[-1, 0]),
        model._marginals(features)[:_STEPS_DRAWN],
        best,
        None if y is None else path(codes_of(everything.labels(y)[:length], model._classes)),
    )
