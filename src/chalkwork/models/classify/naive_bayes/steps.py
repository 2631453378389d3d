"""The working of naive Bayes."""

from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from chalkwork.distributions.families.density_steps import density_equations
from chalkwork.distributions.families.tables import parameter_table
from chalkwork.language import _
from chalkwork.models.classify.generative import steps as shared
from chalkwork.models.classify.generative.densities import Densities
from chalkwork.models.classify.generative.steps import findings as findings, fitting as fitting
from chalkwork.models.classify.naive_bayes.columns import TITLES
from chalkwork.models.classify.naive_bayes.model import NaiveBayes
from chalkwork.models.classify.naive_bayes.trace import Clue, clues, symbol_name, telling
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, from_log, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Block, Section, Step, Table

_FACTORS, _CLUES, _GROUPS = 4, 10, 12


def _listed(names: list[Any]) -> Any:
    return _("{names}", names=names)


def _tables(model: NaiveBayes, group: int) -> list[Block | None]:
    factor, classes = model._factors[group], model.classes_.tolist()
    if isinstance(factor, Densities):
        return [*parameter_table(factor.family, factor.components, [(_("class"), classes)])]
    if model._groups[group].family == "categorical":
        levels, shown = factor.seen.symbols, classes[:MOST_COLUMNS]
        rows = [[level, *factor.probabilities[: len(shown), at]] for at, level in enumerate(levels[:_CLUES])]
        header = [_("level"), *(symbol("P(· | #)", name) for name in shown)]
        return [Table(header, rows), part_shown(len(rows), len(levels))]
    rows = [[name, _listed([*telling(model, group, j)])] for j, name in enumerate(classes[:MOST_ROWS])]
    return [Table([_("class"), _("what speaks most for it")], rows), part_shown(len(rows), len(classes))]


def _smoothing(model: NaiveBayes, group: int) -> list[Block | None]:
    factor = model._factors[group]
    if isinstance(factor, Densities):
        smoothed = factor.family.name in ("poisson", "bernoulli")
        alpha = model._fitted_with["alpha"]
        return [_("Each count first has {alpha} added to it.", alpha=alpha) if smoothed else None]
    counts = factor.seen.counts
    if not counts.any():
        return []
    j, place = map(int, np.unravel_index(counts.argmax(), counts.shape))
    name = symbol("P(# | #)", symbol_name(model, group, place), model.classes_.tolist()[j])
    whole = counts[j].sum() + Number(factor.alpha) * counts.shape[1]
    return [
        _(
            "A probability is a count over its class's total. Each of the {count} counts first has {alpha} "
            "added to it, since a count of 0 would rule the class out.",
            count=counts.shape[1],
            alpha=factor.alpha,
        ),
        Equation(name, (Number(counts[j, place]) + factor.alpha) / whole, factor.probabilities[j, place]),
    ]


def _groups(model: NaiveBayes, worked: bool) -> list[Step]:
    names, left, steps = model.columns_, len(model._groups) - _GROUPS, []
    for group, (family, places) in enumerate(model._groups[:_GROUPS]):
        own = first_few([names[at] for at in places])
        heading = _("{family}, for {columns}:", family=TITLES[family], columns=own)
        steps.append(Step(heading, *(_smoothing(model, group) if worked else ()), *_tables(model, group)))
    return steps + [Step(_("Groups of columns not shown: {count}.", count=left))] * (left > 0)


def summary(model: NaiveBayes) -> list[Step]:
    return [*shared.fit_steps(model), *_groups(model, worked=False)]


def parameters(model: NaiveBayes) -> list[Step]:
    naive = _(
        "Within a class, each column or word is taken to be independent of the others, so each is fitted "
        "alone. Where they repeat each other's evidence, the probabilities come out too sure."
    )
    return [*shared.fit_steps(model), shared.priors_step(model), Step(naive), *_groups(model, worked=True)]


def telling_bars(model: NaiveBayes, lang: str | None) -> Any:
    classes, values, groups = model.classes_.tolist()[:_CLUES], dict[str, float](), list[int]()
    for j in range(len(classes)):
        found = [pair for group in range(len(model._groups)) for pair in telling(model, group, j).items()]
        found = sorted((pair for pair in found if pair[0] not in values), key=lambda pair: -pair[1])
        values.update(found[: 2 * _CLUES // len(classes)])
        groups += [j] * (len(values) - len(groups))
    return later("models.bars.bars")(values, _("log odds"), lang, groups, classes)


def _product(found: list[Clue], logs: list[float]) -> Expression:
    pairs = [(clue.times, log) for clue, log in zip(found, logs, strict=True)]
    factors = [
        from_log(log) ** times if times != 1 else from_log(log) for times, log in pairs[: _FACTORS + 1]
    ]
    if len(found) > _FACTORS + 1:
        factors[_FACTORS:] = [from_log(sum(times * log for times, log in pairs[_FACTORS:]))]
    return reduce(mul, factors)


def _one_row(model: NaiveBayes, read: list[Any], row: int, found: list[Clue], logs: np.ndarray) -> Section:
    title, bayes = _("Classing row {row}", row=row + 1), shared.bayes_steps(model, row, logs)
    if not found:
        return Section(title, [Step(_("The model knows nothing in this row, so the priors decide.")), *bayes])
    classes, (best, rival) = model.classes_.tolist(), shared.leading(logs + model._log_priors)
    pair = {best: [clue.best for clue in found], rival: [clue.rival for clue in found]}
    rows = [
        [
            clue.name if clue.times == 1 else f"{clue.name} × {clue.times:.6g}",
            *(from_log(own[at]) for own in pair.values()),
            clue.odds,
        ]
        for at, clue in enumerate(found[:_CLUES])
    ]
    header = [_("evidence"), *(symbol("p(· | #)", classes[j]) for j in pair), _("log odds")]
    densities = []
    if number := next((clue for clue in found if not model._groups[clue.group].is_bags), None):
        factor, cells = model._factors[number.group], read[number.group][row]
        alone = np.where(np.arange(len(cells)) == number.place, cells.astype(float), np.nan)
        name = symbol("p(# | #)", number.name, classes[best])
        densities = density_equations(factor.family, factor.components, best, alone, name, with_rule=True)
    weighing = Step(
        _(
            "Ask how likely each word or cell is in the likeliest classes. Positive log odds speak for "
            "{name}, and the largest decide. Gaps, and words or labels never seen before, say nothing.",
            name=classes[best],
        ),
        *densities,
        Table(header, rows),
        part_shown(len(rows), len(found)),
    )
    rest = _("The last factor holds the other {count}.", count=len(found) - _FACTORS)
    product = Step(
        _("They are taken to be independent, so a class's likelihood is their product."),
        *(
            Equation(symbol("p(x | #)", classes[j]), _product(found, pair[j]), from_log(logs[j]))
            for j in pair
        ),
        rest if len(found) > _FACTORS + 1 else None,
    )
    return Section(title, [weighing, product, *bayes])


def working(model: NaiveBayes, X: Any, y: Any = None, sample_weight: Any = None) -> list[Section]:
    log_likelihoods = model._log_likelihoods(read := model._read(X))
    scores = model._with_priors(log_likelihoods.copy())
    rows = np.array(shared.listed_rows(scores))
    worked = zip(rows[:2].tolist(), clues(model, read, scores, rows[:2]), strict=True)
    deciding = [_listed([clue.name for clue in own]) for own in clues(model, read, scores, rows, True)]
    return [
        *(_one_row(model, read, row, found, log_likelihoods[:, row]) for row, found in worked),
        shared.rows_section(model, scores, rows.tolist(), (_("decided by"), deciding)),
    ]
