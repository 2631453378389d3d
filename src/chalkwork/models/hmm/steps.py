"""The working of an HMM: what it is, and how it learns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.families.tables import covariance_table, parameter_table
from chalkwork.distributions.families.update_steps import update_steps
from chalkwork.language import _
from chalkwork.models.hmm import inference_steps
from chalkwork.models.hmm.problem import Parameters
from chalkwork.models.hmm.trace import Round, Trace, traced
from chalkwork.models.latent.steps import UNFIT_START, fit_sentences, fitting as fitting
from chalkwork.working.cells import MOST_ROWS, leading, nats, part_shown, share
from chalkwork.working.equations import Equation, Rising
from chalkwork.working.expressions import LEAST_LOG, Number, abridged, from_log, symbol
from chalkwork.working.steps import Block, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.hmm.model import HMM

_WIDEST_MATRIX = 7
_MOST_STRETCHES = 8
MOST_PANELS = 3


def _emissions(model: "HMM", parameters: Parameters) -> list[Block]:
    return parameter_table(model._family, parameters.components, [(_("state"), model._states)])


def _moves(model: "HMM", start: np.ndarray, moves: np.ndarray, counts: bool = False) -> list[Any]:
    names = model._states
    if model._k <= _WIDEST_MATRIX:
        rows = [
            [name, *map(share, (first, *row))] for name, first, row in zip(names, start, moves, strict=True)
        ]
        return [Table([_("state"), _("start"), *(_("to {name}", name=name) for name in names)], rows)]
    leaving = moves - np.diag(moves.diagonal() + 1)
    rows = [
        [names[i], share(start[i]), share(moves[i, i]), names[j], share(moves[i, j])]
        for i, j in enumerate(leaving.argmax(axis=1)[:MOST_ROWS])
    ]
    header = [
        _("state"),
        _("start"),
        _("stay"),
        _("likeliest move"),
        _("expected count") if counts else _("its probability"),
    ]
    return [Table(header, rows), part_shown(len(rows), model._k)]


def summary(model: "HMM") -> list[Step]:
    return [
        Step(_("What each state emits:"), *_emissions(model, model._parameters)),
        Step(
            _("The probabilities of starting in each state, and of moving:"),
            *_moves(model, model.start_, model.transition_),
        ),
        *fit_sentences(model),
    ]


def stretches(path: np.ndarray, lengths: Any, time: Any) -> Step:
    """Where the likeliest path stays in one state, by row number or by ``time``."""
    time = None if time is None else np.asarray(time)
    openings = np.cumsum([0] if lengths is None else [0, *lengths[:-1]], dtype=np.intp)
    changes = np.setdiff1d(np.flatnonzero(path[1:] != path[:-1]) + 1, openings)
    firsts = np.union1d(openings, changes)
    lasts = np.append(firsts[1:], len(path)) - 1

    def when(row: int) -> Any:
        if time is None:
            return int(row) + 1
        if time.dtype.kind == "M":
            return np.datetime_as_string(time[row], unit="auto")
        return Number(time[row], 8) if time.dtype.kind in "fiu" else time[row]

    rows = [
        [when(a), when(b), path[a], int(b - a) + 1]
        for a, b in zip(firsts[:_MOST_STRETCHES], lasts, strict=False)
    ]
    header = [_("from"), _("to"), _("state"), _("rows")]
    text = _("The likeliest path changes state {count} times.", count=len(changes))
    if len(openings) > 1:
        text = _(
            "Changes of state within the sequences, on their likeliest paths: {count}.", count=len(changes)
        )
        numbers = openings.searchsorted(firsts, side="right").tolist()
        header, rows = [_("sequence"), *header], [[n, *row] for n, row in zip(numbers, rows, strict=False)]
    elif len(changes) == 0:
        text = _("The likeliest path never changes state.")
    elif len(changes) == 1:
        place = _("row {row}", row=when(changes[0])) if time is None else when(changes[0])
        text = _("The likeliest path changes state once, at {when}.", when=place)
    return Step(text, Table(header, rows), part_shown(len(rows), len(firsts)))


def parameters(model: "HMM") -> list[Step]:
    busiest = int(model.transition_.max(axis=1).argmin())
    return [
        Step(
            _(
                "A state that we cannot see moves from step to step. It starts as state j with probability "
                "{start}, and moves from i to j with probability {move}, whatever happened earlier. It must "
                "go somewhere, so each row of moves adds up to 1.",
                start=symbol("π(j)"),
                move=symbol("A(i, j)"),
            ),
            *_moves(model, model.start_, model.transition_),
            _("A probability under 0.00001 is shown here as 0. The calculations use its true value.")
            if any(((array > 0) & (array < 1e-5)).any() for array in (model.start_, model.transition_))
            else None,
            Equation(
                symbol("∑_{j} A(#, j)", model._states[busiest]), abridged(model.transition_[busiest]), 1.0
            ),
        ),
        Step(
            _(
                "At each step the state emits what we do see. {emission} is the probability, or density, of "
                "state j emitting x.",
                emission=symbol("p(x | j)"),
            ),
            *_emissions(model, model._parameters),
            covariance_table(model._family, model._components, _("state"), model._states),
        ),
    ]


def findings(model: "HMM", X: Any, time: Any, lengths: Any = None, states: Any = None) -> list[Step]:
    caption = _(
        "Each point has the colour of its state on the likeliest path. Below is the probability of each "
        "state, given the whole sequence."
    )
    drawn = Picture(lambda lang: model.plot(X, lang, lengths=lengths, states=states, time=time), caption)
    path = stretches(model.predict(X, lengths, states), lengths, time)
    some = _("The picture has the {count} columns in which the states differ most.", count=MOST_PANELS)
    opening = Step(
        _("The picture shows what the model makes of the data."),
        drawn,
        some if model._family.d > MOST_PANELS else None,
    )
    return [opening, path]


def working(model: "HMM", X: Any, lengths: Any = None, states: Any = None) -> list[Section]:
    trace = traced(model, model._read(X, lengths, states))
    sections = [
        Section(_("The forward algorithm: how likely is the data?"), inference_steps.forward(model, trace)),
        Section(
            _("Viterbi: which path of states is likeliest?"),
            inference_steps.viterbi(model, trace.head, trace.path),
        ),
        Section(_("Smoothing: what does hindsight add?"), inference_steps.smoothing(model, trace)),
    ]
    if trace.learning is not None:
        sections.append(
            Section(_("Baum–Welch: where do the parameters come from?"), _learning(model, trace.learning))
        )
    return sections


def _first_moves(model: "HMM", trace: Trace) -> list[Equation]:
    """Out of the likeliest first state, under the parameters that the fit started from."""
    if trace.log_backward is None or trace.head.length < 2 or trace.log_first_sequence <= LEAST_LOG:
        return []
    i, names = int(trace.smoothed[0].argmax()), model._states
    past, moves, whole = trace.log_forward[0, i], model._start.transition[i], trace.log_first_sequence
    emitted, future = trace.head.log_emissions[1], trace.log_backward[1]
    with np.errstate(divide="ignore"):
        logs = past + np.log(moves) + emitted + future - whole
    return [
        Equation(
            symbol("ξ_{1}(#, #)", names[i], names[j]),
            from_log(past) * moves[j] * from_log(emitted[j]) * from_log(future[j]) / from_log(whole),
            from_log(logs[j]),
            tolerance=1e-6 + 1e-12 * abs(whole),
        )
        for j in leading(logs, 2)
    ]


def _learning(model: "HMM", learning: Round) -> list[Step]:
    (before, starts, moves, emitted), after, log_likelihood, apart, others, at_start = learning
    names, start = model._states, model._start
    i, first = int(moves.sum(axis=1).argmax()), int(starts.argmax())
    shown = leading(moves[i], 2 if moves[i].sum() > 1e-20 else 0)
    # A start that breaks a constraint on the covariance can have a likelihood that the model cannot reach.
    rise = Rising([nats(before), nats(log_likelihood)])
    return [
        Step(
            _(
                "If we could see the states, fitting would be counting and averaging. Baum–Welch, which is "
                "EM for this model, uses expected counts in their place. Here is its first round, from this "
                "start."
            ),
            *_moves(model, start.start, start.transition),
            *_emissions(model, start),
        ),
        Step(
            _(
                "The E-step: a move from i to j after step t joins the past in i to the future in j, so "
                "given the data its probability is {rule}. Added over t, that is the expected number of "
                "such moves. The expected number of starts in i comes from {first}.",
                rule=symbol("ξ_{t}(i, j) = α_{t}(i) A(i, j) p(x_{t+1} | j) β_{t+1}(j) / p(x)"),
                first=symbol("γ_{1}(i)"),
            ),
            *(_first_moves(model, at_start) if at_start else []),
            *_moves(model, starts, moves, counts=True),
        ),
        Step(
            _(
                "The M-step: the new probability of a start is its share of all the starts, and that of a "
                "move is its share of all the moves out of that state."
            ),
            Equation(
                symbol("π(#)", names[first]), Number(starts[first]) / abridged(starts), after.start[first]
            ),
            *(
                Equation(
                    symbol("A(#, #)", names[i], names[j]),
                    Number(moves[i, j]) / abridged(moves[i]),
                    after.transition[i, j],
                )
                for j in shown
            ),
            _(
                "For the emissions, a row's share in a state is its smoothed probability {gamma}.",
                gamma=symbol("γ"),
            ),
        ),
        *update_steps(apart, others, emitted, after.components, model._titles, "γ"),
        Step(
            _(
                "These updates maximise a lower bound on the log-likelihood that touches it at the old "
                "parameters, so the log-likelihood cannot fall. Here it is before and after this round:"
            ),
            rise if rise.holds() else UNFIT_START,
            _("The rounds repeat, now from these emissions, until it stops rising."),
            *_emissions(model, after),
        ),
    ]
