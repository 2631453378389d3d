"""The working on one sentence: a path's score, the normaliser and the marginals."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.crf.trace import Path, Trace
from chalkwork.working.cells import leading, share
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, abridged, call, from_log, symbol, total
from chalkwork.working.steps import Block, Step, Table

_PARTS_SHOWN = 6
_LABELS_WORKED, _LABELS_TABLED = 3, 4
_LUMPED = _("In a long sum, the last term stands for all the rest.")
_LARGEST_SCORE = 1e9  # Beyond it, rounding in a score leaves too few digits of its exponential.


def _workable(trace: Trace) -> bool:
    return max(np.abs(trace.log_forward).max(), np.abs(trace.log_last).max()) < _LARGEST_SCORE


def _steps_left_out(trace: Trace) -> Block | None:
    shown, whole = len(trace.scores), len(trace.best.codes)
    return _("The first {shown} of {whole} steps.", shown=shown, whole=whole) if shown < whole else None


def _first_cells(trace: Trace, t: int) -> list[Any]:
    return [t + 1, trace.items[t]] if _has_words(trace) else [t + 1]


def _first_headings(trace: Trace) -> list[Any]:
    return [symbol("t"), _("item")] if _has_words(trace) else [symbol("t")]


def _has_words(trace: Trace) -> bool:
    return isinstance(trace.items[0], str)


def _path_score(name: Expression, path: Path) -> Equation:
    sums = [
        abridged(path.states, _PARTS_SHOWN),
        *([abridged(path.moves[1:], _PARTS_SHOWN)] if len(path.codes) > 1 else []),
    ]
    blur = 1e-12 * float(np.abs(path.states).sum() + np.abs(path.moves).sum())
    return Equation(name, total(sums), path.score, rule=symbol("∑ s + ∑ T"), blur=blur)


def score(trace: Trace) -> list[Step]:
    path, classes, count = trace.best, trace.classes, len(trace.scores)
    labels = [classes[code] for code in path.codes[:count]]
    # The item that the model is least sure of is the one worth taking apart.
    t = min(range(count), key=lambda t: (not trace.parts[t], trace.marginals[t].max()))
    parts, rest = trace.parts[t][:_PARTS_SHOWN], trace.parts[t][_PARTS_SHOWN:]
    terms = [Number(part.weight) if part.value == 1 else Number(part.value) * part.weight for part in parts]
    terms += [Number(sum(part.value * part.weight for part in rest))] if rest or not parts else []
    rows = [
        [
            *_first_cells(trace, t),
            labels[t],
            path.states[t],
            path.moves[t] if t else "",
            found[0].feature if found else "",
        ]
        for t, found in enumerate(trace.parts)
    ]
    header = [*_first_headings(trace), _("label"), symbol("s"), symbol("T"), _("strongest feature")]
    return [
        Step(
            _(
                "Viterbi's algorithm finds the path with the highest score, just as for an HMM. At step {t} "
                "that path has the label {label}. Its state score s adds up the item's features, each times "
                "its weight for that label.",
                t=t + 1,
                label=labels[t],
            ),
            _("This is the first of the {count} sentences.", count=trace.n_sentences)
            if trace.n_sentences > 1
            else None,
            Table([_("feature"), _("its value"), _("weight")], parts) if parts else None,
            _("The last term stands for the weaker features: {count} more.", count=len(rest))
            if rest
            else None,
            Equation(symbol("s_{#}(#)", t + 1, labels[t]), total(terms), path.states[t]),
        ),
        Step(
            _(
                "Each item has such a score, and each after the first adds the weight T of the move from "
                "the label before it. That is how a label's neighbours can overrule its own features. "
                "Together they are the path's score."
            ),
            Table(header, rows),
            _steps_left_out(trace),
            _path_score(symbol("S"), path),
            _LUMPED if len(path.codes) > _PARTS_SHOWN else None,
        ),
    ]


def _forward_table(trace: Trace) -> list[Block | None]:
    shown = leading(trace.marginals[: len(trace.scores)].sum(axis=0), _LABELS_TABLED)
    header = [*_first_headings(trace), *(symbol("α(#)", trace.classes[j]) for j in shown)]
    rows = [
        [*_first_cells(trace, t), *map(from_log, logs[shown])] for t, logs in enumerate(trace.log_forward)
    ]
    some = _("These are {shown} of the {whole} labels.", shown=len(shown), whole=len(trace.classes))
    return [Table(header, rows), _steps_left_out(trace), some if len(shown) < len(trace.classes) else None]


def _rivals_table(trace: Trace) -> Table:
    def cells(t: int, own: int) -> list[Any]:
        rivals = [j for j in np.argsort(-trace.marginals[t], kind="stable") if j != own]
        return [cell for j in [own, *rivals[:1]] for cell in (trace.classes[j], share(trace.marginals[t, j]))]

    rows = [
        [*_first_cells(trace, t), *cells(t, own)]
        for t, own in enumerate(trace.best.codes[: len(trace.scores)])
    ]
    header = [*_first_headings(trace), _("label"), symbol("P"), _("nearest rival"), symbol("P")]
    return Table(header[: len(rows[0])], rows)


def _probability(name: Expression, path: Path, trace: Trace) -> Equation:
    return Equation(
        name,
        call("exp", Number(path.score) - trace.log_normaliser),
        from_log(path.log_probability),
        tolerance=1e-6 + 1e-12 * (abs(trace.log_normaliser) + float(np.abs(path.states).sum())),
    )


def normaliser(trace: Trace, transition: np.ndarray) -> list[Step]:
    classes, logs, length = trace.classes, trace.log_forward, len(trace.best.codes)
    if not _workable(trace):
        text = _(
            "The scores are too large to show their exponentials. The path's log-probability is {value}.",
            value=trace.best.log_probability,
        )
        return [Step(text)]

    def forward(t: int, j: int) -> Equation:
        expression: Expression = call("exp", trace.scores[t, j])
        if t:
            order = (
                np.argsort(-logs[0] - transition[:, j], kind="stable")
                if len(classes) > 3
                else range(len(classes))
            )
            ways = [from_log(logs[0, i]) * call("exp", transition[i, j]) for i in map(int, order)]
            expression = abridged(ways, 3) * expression
        return Equation(
            symbol("α_{#}(#)", t + 1, classes[j]), expression, from_log(logs[t, j]), tolerance=1e-5
        )

    last = np.sort(trace.log_last)[::-1] if len(classes) > 4 else trace.log_last
    steps = [
        Step(
            _(
                "Scores become probabilities once we know Z, the sum of {exponential} over all {paths} "
                "paths. The forward algorithm adds them without listing them. Let {alpha} be that sum over "
                "the paths that reach label j at step t: {rule}.",
                exponential=symbol("e^{S}"),
                paths=Number(len(classes)) ** length,
                alpha=symbol("α_{t}(j)"),
                rule=symbol("α_{t}(j) = ∑_{i} α_{t−1}(i) exp(T(i, j) + s_{t}(j))"),
            ),
            *(forward(t, j) for t in range(min(length, 2)) for j in leading(logs[t], _LABELS_WORKED)),
            _LUMPED if len(classes) > 3 and length > 1 else None,
            *_forward_table(trace),
        ),
        Step(
            _(
                "Every path ends in some label, so the last step adds up to Z. The best path's probability "
                "is its share of that."
            ),
            Equation(
                symbol("Z"),
                abridged(list(map(from_log, last)), 4),
                from_log(trace.log_normaliser),
                tolerance=1e-5,
            ),
            _LUMPED if len(last) > 4 else None,
            Equation(
                symbol("ln Z"), call("ln", from_log(trace.log_normaliser)), trace.log_normaliser, blur=1e-12
            ),
            _probability(symbol("P(y | x)"), trace.best, trace),
        ),
    ]
    if (given := trace.given) is None:
        return steps
    if not (wrong := int((given.codes != trace.best.codes).sum())):
        return [*steps, Step(_("The given labels are exactly this path."))]
    text = _(
        "The given labels differ from it at {count} of the {whole} steps. Their path is scored in the same "
        "way, and shares the same Z.",
        count=wrong,
        whole=length,
    )
    return [
        *steps,
        Step(text, _path_score(symbol("S′"), given), _probability(symbol("P(y′ | x)"), given, trace)),
    ]


def marginals(trace: Trace) -> list[Step]:
    t = int(trace.marginals[: len(trace.scores)].max(axis=1).argmin())
    equations = [
        Equation(
            symbol("P(y_{#} = # | x)", t + 1, trace.classes[j]),
            from_log(trace.log_forward[t, j])
            * from_log(trace.log_backward[t, j])
            / from_log(trace.log_normaliser),
            trace.marginals[t, j],
            tolerance=1e-5,
        )
        for j in leading(trace.marginals[t], _LABELS_WORKED)
        if _workable(trace) and trace.marginals[t, j] > 1e-30
    ]
    return [
        Step(
            _(
                "The same sum, run from the end, gives {beta} for all the ways to go on from label j at "
                "step t. So {product} covers every path through that label, and its share of Z is the "
                "label's probability. Here is step {t}.",
                beta=symbol("β_{t}(j)"),
                product=symbol("α_{t}(j) β_{t}(j)"),
                t=t + 1,
            ),
            *equations,
        ),
        Step(
            _("The path is best as a whole, so it need not take the likeliest label at every step."),
            _rivals_table(trace),
            _steps_left_out(trace),
        ),
    ]
