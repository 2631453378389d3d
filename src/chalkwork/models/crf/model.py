"""The linear-chain conditional random field."""

import operator
from copy import copy
from itertools import repeat
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine import progress
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Rows, is_dask
from chalkwork.engine.sequence_parts import by_sequences, is_bag
from chalkwork.engine.sequences import Segment
from chalkwork.io.arrays import as_count, as_number, as_tolerance
from chalkwork.io.labels import Label, label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _, ngettext
from chalkwork.models.base import read_only
from chalkwork.models.crf import storage
from chalkwork.models.crf.data import Sentences, codes_of, distinct
from chalkwork.models.crf.features import Features
from chalkwork.models.crf.parts import as_sentences, corpus, sentence_parts
from chalkwork.models.crf.training import Labelled, Objective, Record, Settings, moves_of
from chalkwork.models.crf.vocabulary import Vocabulary
from chalkwork.models.crf.weights import Weights, strongest
from chalkwork.models.outside import UNFINISHED, CheckpointPath, PartsModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CRF(PartsModel):
    """Labels for every item of a sentence, with ``P(y | x) ∝ exp(Σ weight · feature + Σ transition)``.

    `fit` minimises ``−log-likelihood + c1 Σ|w| + c2 Σw²``, as CRFsuite does. A sentence is a list of feature
    dicts, a list of words or characters (which get the built-in features), or a (T, d) array or frame.

    A feature has a weight only for the labels that it was seen with, and a move only if it was seen, unless
    ``all_possible_states`` or ``all_possible_transitions`` is set; and only if seen ``min_freq`` times.
    The fit ends when ten iterations gain less than ``tol`` of the objective.
    """

    _STEPS = "chalkwork.models.crf.steps"
    _kind: str
    _classes: list[Label]
    _vocabulary: Vocabulary
    _weights: Weights
    _record: Record

    def __init__(
        self,
        c1: float = 0.0,
        c2: float = 1.0,
        max_iter: int = 2000,
        *,
        tol: float = 1e-6,
        all_possible_states: bool = False,
        all_possible_transitions: bool = False,
        min_freq: float = 0,
    ) -> None:
        self.c1, self.c2, self.max_iter, self.tol = c1, c2, max_iter, tol
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.min_freq = min_freq

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_record")

    def fit(self, X: Any, y: Any, *, sequence: str | None = None, checkpoint: CheckpointPath = None) -> Self:
        """``y`` has a list of labels for each sentence of ``X``, which may be a Dask bag.

        Or ``X`` is a frame whose column ``sequence`` names each row's sentence, and ``y`` has a label a row.
        """
        settings = Settings(
            as_number(self.c1, "c1", 0, 1e100),
            as_number(self.c2, "c2", 0, 1e100),
            as_count(self.max_iter, "max_iter"),
            as_tolerance(self.tol),
            bool(self.all_possible_states),
            bool(self.all_possible_transitions),
            as_number(self.min_freq, "min_freq", 0, 1e100),
        )
        with progress.stage(_("Fitting")), progress.stage(_("starting")):
            parts, kind, classes, vocabulary = corpus(X, y, sequence)
            objective = Objective(parts, len(vocabulary), len(classes), settings)
            del parts  # The objective has its own, sorted copy.

            def adopt(model: CRF, outcome: tuple[Weights, Record]) -> CRF:
                model._kind, model._classes, model._vocabulary = kind, classes, vocabulary
                model._weights, model._record = outcome
                return model

            file = self._checkpoint(
                checkpoint,
                lambda: [kind, classes, list(vocabulary), objective.parts.collect(Labelled.checksums)],
                None,
                np.random.default_rng(0),
                lambda _runs: adopt(
                    copy(self),
                    objective.outcome(objective.state.point, objective.state.history, "interrupted"),
                ),
            )
            adopt(self, objective.minimise(file))
        if file:
            file.write(self._file())
        self._warn()
        return self

    def _in_memory(self, X: Any, data: dict[str, Any]) -> tuple[Any, dict[str, Any], Message | None]:
        """The working shows one sentence, so the first part is enough."""
        if not is_dask(X) and data.get("sequence") is None:
            return X, data, None
        parts = sentence_parts(X, data.get("y"), data.pop("sequence", None))
        rows = parts.first(lambda rows: rows)
        note = (
            None if parts.in_memory else _("The data stays where it is. What follows is from one partition.")
        )
        return rows.X, {**data, "y": rows.y}, note

    def _sentences(self, X: Any) -> Sentences:
        self._check_fitted()
        sentences = Sentences(X)
        sentences.expect(self._kind)
        return sentences

    def _features(self, sentences: Sentences) -> Features:
        return sentences.features(self._kind, self._vocabulary, self._weights.k)

    def _best_labels(self, sentences: Sentences) -> list[Label]:
        if not sentences.filled:
            return []
        features = self._features(sentences)
        path = self._weights.chain.logs.best_path(features.sequences, features.scores(self._weights))
        return np.array(self._classes, dtype=object)[path.states].tolist()

    def _marginals(self, features: Features) -> np.ndarray:
        out = np.empty((features.sequences.n_rows, self._weights.k))

        def keep(segment: Segment, posterior: np.ndarray) -> int:
            np.minimum(posterior[:, : segment.size].T, 1.0, out=out[segment.rows])
            return 0

        self._weights.chain.smooth(features.sequences, features.scores(self._weights), keep)
        return out

    def predict(self, X: Any, *, sequence: str | None = None) -> Any:
        """The likeliest labels of each sentence, as a whole (Viterbi). With ``sequence``, a label a row."""
        self._check_fitted()
        if sequence is not None:
            no_rows, model = label_array(self._classes)[:0], copy(self)
            return by_sequences(
                lambda rows: np.array(
                    model._best_labels(model._sentences(as_sentences(rows).X)), no_rows.dtype
                ),
                no_rows,
                X,
                sequence=sequence,
            )
        if is_bag(X):
            return X.map_partitions(copy(self).predict)
        sentences = self._sentences(X)
        return sentences.split(self._best_labels(sentences))

    def predict_marginals(self, X: Any, *, sequence: str | None = None) -> Any:
        """For each item, a dict of each label's probability given its whole sentence.

        With ``sequence``, an array with a column for each of `classes_`.
        """
        self._check_fitted()
        if sequence is not None:
            model = copy(self)
            return by_sequences(
                lambda rows: model._marginals(model._features(model._sentences(as_sentences(rows).X))),
                np.empty((0, len(self._classes))),
                X,
                sequence=sequence,
            )
        if is_bag(X):
            return X.map_partitions(copy(self).predict_marginals)
        sentences = self._sentences(X)
        rows = self._marginals(self._features(sentences)).tolist() if sentences.filled else []
        return sentences.split(list(map(dict, map(zip, repeat(self._classes), rows))))

    def score(self, X: Any, y: Any, *, sequence: str | None = None) -> float:
        """The share of the items whose label is predicted right."""
        self._check_fitted()
        right, count = sentence_parts(X, y, sequence).sum(self._tally)
        return float(right / count)

    def _tally(self, rows: Rows) -> Sums:
        sentences = self._sentences(rows.X)
        labels = sentences.labels(rows.y)
        distinct(labels)  # Refuses what is no label.
        return Sums((sum(map(operator.eq, self._best_labels(sentences), labels)), len(labels)))

    def log_likelihood(self, X: Any, y: Any, *, sequence: str | None = None) -> float:
        """The total of ``ln P(labels | sentence)``, without the penalty."""
        self._check_fitted()
        return sentence_parts(X, y, sequence).sum(self._log_likelihood)

    def _log_likelihood(self, rows: Rows) -> float:
        sentences, weights, y = self._sentences(rows.X), self._weights, rows.y
        codes = codes_of(sentences.labels(y), self._classes)
        features = self._features(sentences)
        unshifted = features.scores(weights)

        def scores(segment: Segment) -> np.ndarray:
            """Relative to the given labels, so that no large sums are left to cancel."""
            table = unshifted(segment)
            table[:, : segment.size] -= table[codes[segment.rows], np.arange(segment.size)]
            return table

        moves = moves_of(features.sequences, codes, weights.k) * (weights.transition.ravel() - weights.shift)
        return min(float(moves.sum()) - weights.chain.log_normaliser(features.sequences, scores), 0.0)

    def strongest_features(self, count: int = 10) -> list[tuple[str, Label, float]]:
        """The state weights farthest from 0, each as a feature, a label and the weight."""
        self._check_fitted()
        return self._named(strongest(self._weights.state, as_count(count, "count")))

    def strongest_transitions(self, count: int = 10) -> list[tuple[Label, Label, float]]:
        """The transition weights farthest from 0, each as a label, the next label and the weight."""
        weights, classes = self.transition_.ravel(), self._classes
        places = strongest(weights, as_count(count, "count")).tolist()
        return [(classes[p // len(classes)], classes[p % len(classes)], float(weights[p])) for p in places]

    def _named(self, places: np.ndarray) -> list[tuple[str, Label, float]]:
        names, weights = self._vocabulary, self._weights
        rows = zip(weights.pairs[places].tolist(), weights.state[places].tolist(), strict=True)
        return [(names[pair // weights.k], self._classes[pair % weights.k], weight) for pair, weight in rows]

    @property
    def classes_(self) -> list[Label]:
        """The labels, sorted."""
        self._check_fitted()
        return list(self._classes)

    @property
    def transition_(self) -> np.ndarray:
        """The weight of a move from each of `classes_` to each."""
        self._check_fitted()
        return read_only(self._weights.transition)

    @property
    def state_features_(self) -> dict[tuple[str, Label], float]:
        """Each weight that is not 0, by its feature and label."""
        self._check_fitted()
        return {(name, label): w for name, label, w in self._named(self._weights.state.nonzero()[0])}

    @property
    def transition_features_(self) -> dict[tuple[Label, Label], float]:
        """Each transition weight that is not 0, by its two labels."""
        return {(old, new): w for old, new, w in self.strongest_transitions(self.transition_.size)}

    @property
    def _fit_record(self) -> Record:
        self._check_fitted()
        return self._record

    @property
    def log_likelihood_(self) -> float:
        """Of the training labels, without the penalty."""
        return self._fit_record.log_likelihood

    @property
    def objective_(self) -> float:
        """What was minimised, which CRFsuite calls the loss."""
        return self._fit_record.history[-1]

    @property
    def history_(self) -> np.ndarray:
        """The objective at the start, and after each iteration."""
        return np.array(self._fit_record.history)

    @property
    def n_iter_(self) -> int:
        return len(self._fit_record.history) - 1

    @property
    def stop_reason_(self) -> str:
        """Is "converged", "max_iter", "stalled" (by rounding), "unbounded" (no minimum) or "interrupted"."""
        return self._fit_record.stop_reason

    @property
    def converged_(self) -> bool:
        return self.stop_reason_ == "converged"

    def _notes(self) -> list[Message]:
        record, notes = self._record, []
        if record.stop_reason == "interrupted":
            return [UNFINISHED]
        if record.stop_reason == "max_iter" and record.settings.tol > 0:
            notes.append(
                _("Stopped at max_iter = {count} before converging: raise max_iter.", count=self.n_iter_)
            )
        if record.stop_reason == "stalled":
            notes.append(
                _(
                    "Rounding stopped the fit before it converged: centre and rescale the features that have "
                    "large values."
                )
            )
        if record.stop_reason == "unbounded":
            notes.append(
                _(
                    "No best weights exist: some feature tells labels apart without fail, so with no penalty "
                    "its weight would grow for ever. Set c2 above 0."
                )
            )
        if record.faint:
            names = self._vocabulary
            notes.append(
                _(
                    "The values of {names} vary so little, or so little for their size, that they may barely "
                    "count: centre and rescale them.",
                    names=[names[column] for column in record.faint[:5]],
                )
            )
        return notes

    def _title(self) -> Message:
        return ngettext(
            "Linear-chain CRF with {count} label",
            "Linear-chain CRF with {count} labels",
            count=len(self._classes),
        )

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The transition weights or, given sentences, the marginals of the first."""
        from chalkwork.models.crf import pictures, trace

        self._check_fitted()
        return (
            pictures.transitions(self, lang)
            if X is None
            else pictures.marginals(trace.traced(self, self._in_memory(X, {})[0]), lang)
        )

    def to_dict(self) -> dict[str, Any]:
        """Of the state weights, only the strongest: `state_features_` has them all."""
        record = self._fit_record
        return {
            "model": "crf",
            "input": self._kind,
            "classes": self.classes_,
            "c1": record.settings.c1,
            "c2": record.settings.c2,
            "n_features": len(self._vocabulary),
            "n_weights": record.n_weights,
            "transition": self.transition_.tolist(),
            "strongest_features": [list(row) for row in self.strongest_features(20)],
            "log_likelihood": record.log_likelihood,
            "objective": self.objective_,
            "n_iter": self.n_iter_,
            "converged": self.converged_,
            "stop_reason": record.stop_reason,
            "notes": self.notes_,
        }

    def _saved(self) -> Contents:
        return storage.contents(self)

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        return storage.restore(cls(), contents)
