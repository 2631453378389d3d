"""The steps that say how a latent model was fitted."""

from typing import Any

from chalkwork.language import Message, _, ngettext
from chalkwork.models.latent.fitting import boost
from chalkwork.models.latent.model import LatentModel
from chalkwork.working.cells import nats
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Picture, Section, Step, Table

UNFIT_START = _(
    "This start does not obey the model's constraints, so the guarantee begins with the next round."
)


def fit_sentences(model: LatentModel) -> list[Step]:
    if (record := model._record) is None:
        return []
    sentences = [stopping(model), *model._notes()]
    if record.candidates:
        sentences.insert(
            0, _("BIC chose k = {k}, from 1 to {most}.", k=model._k, most=len(record.candidates))
        )
    return [Step(sentence) for sentence in sentences]


def stopping(model: LatentModel) -> Message:
    facts: dict[str, Any] = {"count": model.n_iter_, "value": nats(model.log_likelihood_)}
    if model.converged_:
        return ngettext(
            "EM converged after {count} iteration, at a log-likelihood of {value}.",
            "EM converged after {count} iterations, at a log-likelihood of {value}.",
            **facts,
        )
    if not model._fit_record.finished:
        return _("At iteration {count}, EM had reached a log-likelihood of {value}.", **facts)
    return ngettext(
        "EM stopped at its limit of {count} iteration, at a log-likelihood of {value}.",
        "EM stopped at its limit of {count} iterations, at a log-likelihood of {value}.",
        **facts,
    )


def _convergence(model: LatentModel) -> Step:
    record = model._fit_record
    start = nats(record.history[0])
    text = _("EM climbs to the nearest peak of the likelihood. It began at {value}.", value=start)
    if record.n_starts > 1:
        text = _(
            "EM climbs only to the nearest peak of the likelihood, so {count} different starts raced. The "
            "winner began at {value}.",
            count=record.n_starts,
            value=start,
        )
    climb = Picture(
        later("models.pictures.convergence", record.history, _("log-likelihood")),
        _(
            "The log-likelihood at each iteration. Where progress is slow, an iteration may leap ahead "
            "along its path."
        ),
    )
    return Step(text, stopping(model), climb)


def _selection(model: LatentModel) -> Step:
    record = model._fit_record
    chosen, scale = record.candidates[model._k - 1], boost(record.weight, record.n_rows)
    rows = [
        [
            k,
            nats(log_likelihood),
            count,
            nats(bic),
            _("chosen") if k == chosen.k else "" if sound else _("set aside"),
        ]
        for k, log_likelihood, count, bic, sound in record.candidates
    ]
    return Step(
        _(
            "A larger k can always fit at least as well, so the likelihood alone cannot choose. BIC charges "
            "{price} for each of the p free parameters, and the least BIC wins: here, k = {k}.",
            price=symbol("ln n"),
            k=chosen.k,
        ),
        Equation(
            symbol("BIC"),
            (Number(-2) if scale == 1 else Number(-2) * scale) * chosen.log_likelihood
            + Number(chosen.n_parameters) * call("ln", scale * record.weight),
            nats(chosen.bic),
            Number(-2) * symbol("ℓ") + symbol("p ln n"),
        ),
        None if scale == 1 else _("The weights average less than 1, so here they are scaled to average 1."),
        Table(
            [symbol("k"), _("log-likelihood"), _("parameters"), "BIC", ""],
            rows,
            frozenset({(chosen.k - 1, 3)}),
        ),
        None
        if all(candidate.sound for candidate in record.candidates)
        else _(
            "A fit is set aside if part of it rests on too few distinct rows, since its likelihood then "
            "means little."
        ),
        Picture(
            later("models.pictures.selection", record.candidates, chosen.k),
            _("BIC for each k. Lower is better."),
        ),
    )


def fitting(model: LatentModel) -> list[Section]:
    if (record := model._record) is None:
        return []
    convergence = Section(_("Convergence"), [_convergence(model), *map(Step, model._notes())], numbered=False)
    return (
        [Section(_("How k was chosen"), [_selection(model)], numbered=False), convergence]
        if record.candidates
        else [convergence]
    )
