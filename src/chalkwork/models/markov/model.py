"""The Markov chain that users see."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator, as_number, index_times
from chalkwork.io.labels import label_array
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _, ngettext
from chalkwork.models.base import Model, read_only
from chalkwork.models.markov import counting, questions
from chalkwork.models.markov.counting import Estimate, Paths
from chalkwork.models.markov.typed import Moves, as_moves, as_start, as_states, refuse_many
from chalkwork.working.cells import first_few
from chalkwork.working.result import plain
from chalkwork.working.steps import Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SAMPLED = 10**8


class MarkovChain(Model):
    """A chain given by its ``transition`` matrix, whose rows add up to 1, or estimated by `fit`.

    Text, whole numbers and fractions give exact answers, as `Fraction`. For `fit`, ``prior`` is added to the
    count of every move, and ``absorbing`` names the states that are never left.
    """

    _STEPS = "chalkwork.models.markov.steps"

    def __init__(
        self, transition: Any = None, states: Any = None, *, prior: float = 0.0, absorbing: Any = ()
    ) -> None:
        self.transition, self.states, self.prior, self.absorbing = transition, states, prior, absorbing
        self._take(None if transition is None else as_moves(transition, states))

    def _take(self, moves: Moves | None, record: Estimate | None = None) -> None:
        self._found = moves and questions.Analysis(moves)
        self._record = record
        self._start: np.ndarray | None = None
        self._column: str | None = None

    def set_params(self, **settings: Any) -> Self:
        checked = type(self)(
            **{**self.get_params(), **{k: v for k, v in settings.items() if k in self.get_params()}}
        )
        super().set_params(**settings)
        if "transition" in settings or ("states" in settings and self._record is None):
            self._take(checked._moves if checked._found else None)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._found is not None

    @property
    def _analysis(self) -> questions.Analysis:
        self._check_fitted()
        assert self._found is not None
        return self._found

    @property
    def _moves(self) -> Moves:
        return self._analysis.moves

    @property
    def _fit(self) -> Estimate:
        if self._record is None:
            raise AttributeError(str(_("This chain was not fitted to data: call fit first.")))
        return self._record

    @property
    def transition_(self) -> np.ndarray:
        return self._moves.answer(self._moves.table)

    @property
    def states_(self) -> np.ndarray:
        return label_array(self._moves.states)

    @property
    def start_(self) -> np.ndarray:
        """The share of the fitted sequences that start in each state; even, for a given matrix."""
        return np.full(self._moves.k, 1 / self._moves.k) if self._start is None else read_only(self._start)

    @property
    def counts_(self) -> np.ndarray:
        return read_only(self._fit.counts)

    @property
    def log_likelihood_(self) -> float:
        return self._fit.log_likelihood

    def fit(self, X: Any, y: None = None, *, lengths: Any = None) -> Self:
        """Count the moves in one sequence, a list of sequences, or several end to end with ``lengths``."""
        if y is not None:
            raise InputError(_("A Markov chain takes no y. To give the sequences' lengths, write lengths=."))
        prior = as_number(self.prior, "prior", 0, 1e100)
        states = as_states(self.states)
        if states is None and self.transition is not None:
            states = as_moves(self.transition, None).states
        refuse_many(len(states or ()))
        paths = counting.as_paths(X, lengths, states)
        absorbing = Moves(np.empty(0), paths.states).numbers(self.absorbing, "absorbing")
        table, record = counting.estimate(paths, prior, absorbing)
        self._take(Moves(table, paths.states), record)
        firsts = paths.firsts()
        self._start, self._column = firsts / firsts.sum(), paths.column
        self._warn()
        return self

    def _paths(self, X: Any, lengths: Any = None) -> Paths:
        return counting.as_paths(X, lengths, self._moves.states, self._column)

    def log_likelihood(self, X: Any, lengths: Any = None) -> float:
        """Of the moves in ``X``, given the first state of each sequence."""
        return counting.log_likelihood(self._paths(X, lengths), self._moves.doubles)

    def score(self, X: Any, y: None = None, *, lengths: Any = None) -> float:
        """The log-likelihood for each row."""
        paths = self._paths(X, lengths)
        return counting.log_likelihood(paths, self._moves.doubles) / len(paths.codes)

    def predict_proba(self, X: Any, lengths: Any = None) -> np.ndarray:
        """After each row of ``X``, the probability of each next state."""
        paths = self._paths(X, lengths)
        as_count(len(paths.codes) * self._moves.k, "rows × states", 1, 4 * MOST_SAMPLED)
        rows, which = counting.following(paths, self._moves.doubles, self.start_)
        return rows[which]

    def predict(self, X: Any, lengths: Any = None) -> np.ndarray:
        """After each row of ``X``, the likeliest next state."""
        paths = self._paths(X, lengths)
        as_count(
            np.sum(paths.codes == counting.MISSING) * self._moves.k, "gaps × states", 0, 4 * MOST_SAMPLED
        )
        rows, which = counting.following(paths, self._moves.doubles, self.start_)
        return self.states_[rows.argmax(axis=1)][which]

    def n_step(self, n: int, start: Any = None) -> questions.Steps:
        """The moves over ``n`` steps, and where they lead from ``start``: a state or a distribution."""
        n = as_count(n, "n", 0, 10**18)
        return self._analysis.steps(n, None if start is None else as_start(start, self._moves))

    def classes(self) -> questions.Classes:
        """The communicating classes, which of them recur, and their periods."""
        return self._analysis.classify()

    def stationary(self) -> questions.Stationary:
        """One stationary distribution for each closed class. Every other is a mixture of these."""
        return self._analysis.stationary()

    def limit(self) -> questions.Limit:
        """What the n-step matrix converges to, if it does."""
        return self._analysis.limit()

    def detailed_balance(self) -> questions.DetailedBalance:
        """Whether in the long run each move is made as often as its reverse."""
        return self._analysis.detailed_balance()

    def absorption(self) -> questions.Absorption:
        """Which closed class the chain ends in, and how long it takes."""
        return self._analysis.absorption()

    def visits(self) -> questions.Visits:
        """The fundamental matrix: the mean number of steps spent in each transient state."""
        return self._analysis.visits()

    def hitting(self, targets: Any) -> questions.Hitting:
        """The probability of reaching a state, or any of several, and the mean time that it takes."""
        if not (numbers := self._moves.numbers(targets, "targets")):
            raise InputError(_("targets must name at least one state."))
        return self._analysis.hitting(sorted(set(numbers)))

    def sample(self, n: int, start: Any = None, rng: Any = None) -> np.ndarray:
        """A path of ``n`` states. The first is ``start``, or is drawn from it, or else from ``start_``."""
        from chalkwork.engine.walks import walk

        chances = self.start_ if start is None else as_start(start, self._moves).astype(float)
        n = as_count(n, "n", 1, MOST_SAMPLED)
        return self.states_[walk(chances, self._moves.doubles, n, as_generator(rng))]

    def explain(self, X: Any = None, lang: str | None = None, **data: Any) -> Working:
        """The chain, its classes, its long run and its absorption; given a path ``X``, its likelihood too."""
        return self._with_behaviour(super().explain(X, lang, **data))

    def report(self, X: Any, lang: str | None = None, *, time: Any = None, **data: Any) -> Working:
        return self._with_behaviour(super().report(X, lang, time=time, **data))

    def _with_behaviour(self, working: Working) -> Working:
        working.steps += self._steps.behaviour(self)
        return working

    def plot(
        self, X: Any = None, lang: str | None = None, *, lengths: Any = None, time: Any = None
    ) -> "Figure":
        """The states and their moves, or the path ``X``."""
        from chalkwork.models.markov import pictures

        if X is None:
            return pictures.diagram(self._analysis, lang)
        return pictures.path(self._paths(X, lengths), index_times(X) if time is None else time, lang)

    def _title(self) -> Message:
        return ngettext(
            "Markov chain with {count} state", "Markov chain with {count} states", count=self._moves.k
        )

    def _notes(self) -> list[Message]:
        if (record := self._record) is None:
            return []
        notes = []
        if record.final:
            notes.append(
                _(
                    "Sequences end in these states and never go on, so they are taken as absorbing: {names}.",
                    names=first_few(self._moves.names(record.final)),
                )
            )
        if record.borrowed:
            notes.append(
                _(
                    "No move from these states was seen, so they go wherever the chain goes overall: "
                    "{names}. If the chain ends there, name them as absorbing.",
                    names=first_few(self._moves.names(record.borrowed)),
                )
            )
        if not record.converged:
            notes.append(
                _("EM was still climbing when it stopped: the gaps leave the moves poorly determined.")
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "model": "markov",
            "states": self._moves.states,
            "transition": self._moves.table,
        }
        if record := self._record:
            facts |= {"start": self.start_, "counts": record.counts, "log_likelihood": record.log_likelihood}
        return plain(facts | {"notes": self.notes_})

    def _saved(self) -> Contents:
        moves, record = self._moves, self._record
        header = {
            "states": moves.states,
            "fractions": [[f"{cell.numerator:x}/{cell.denominator:x}" for cell in row] for row in moves.table]
            if moves.is_exact
            else None,
            "gives_fractions": moves.gives_fractions,
            "column": self._column,
            "fit": record and record._replace(counts=None)._asdict(),  # type: ignore[arg-type]
            "settings": {
                "prior": as_number(self.prior, "prior"),
                "absorbing": moves.names(moves.numbers(self.absorbing, "absorbing")),
                "states": None if self.states is None and self.transition is None else moves.states,
            },
        }
        arrays = {"transition": moves.doubles}
        return Contents(header, arrays | ({"counts": record.counts, "start": self.start_} if record else {}))

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        header, k = contents.header, len(contents.header["states"])
        table = contents.array("transition", (k, k))
        if rows := header["fractions"]:
            table = np.array(
                [[Fraction(*(int(part, 16) for part in cell.split("/"))) for cell in row] for row in rows]
            )
        moves = as_moves(table, header["states"])._replace(gives_fractions=bool(header["gives_fractions"]))
        model, record = cls(**header["settings"]), header["fit"]
        model._take(moves, record and Estimate(**{**record, "counts": contents.array("counts", (k, k))}))
        if record:
            model._start, model._column = as_start(contents.array("start", (k,)), moves), header["column"]
        else:
            model.transition = model.transition_
        model._notes()  # Fails here, and not later, if the record is damaged.
        return model
