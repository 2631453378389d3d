"""The working of naive Bayes."""

from functools import reduce
from operator import mul
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.families.density_steps import density_equations
from chalkwork.distributions.families.tables import parameter_table
from chalkwork.language import _
from chalkwork.models.classify.generative import steps as shared
from chalkwork.models.classify.generative.densities import Densities
from chalkwork.models.classify.generative.steps import fitting as fitting
from chalkwork.models.classify.naive_bayes.columns import TITLES
from chalkwork.models.classify.naive_bayes.model import NaiveBayes
from chalkwork.models.classify.naive_bayes.trace import Clue, clues, number_clues, symbol_name, telling
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, from_log, symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Block, Picture, Section, Step, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
    rows = [
        [name, _listed([symbol_name(model, group, place) for place in telling(model, group, j, _CLUES)])]
        for j, name in enumerate(classes[:MOST_ROWS])
    ]
    return [Table([_("class"), _("what speaks most for it")], rows), part_shown(len(rows), len(classes))]


def _smoothing(model: NaiveBayes, group: int) -> list[Block | None]:
    factor = model._factors[group]
    if isinstance(factor, Densities):
        smoothed = factor.family.name in ("poisson", "bernoulli")
        alpha = model._settings["alpha"]
        return [_("Each count first has {alpha} added to it.", alpha=alpha) if smoothed else None]
    counts = factor.seen.counts
    if not counts.any():
        return []
    j, place = map(int, np.unravel_index(counts.argmax(), counts.shape))
    name = symbol("P(# | #)", symbol_name(model, group, place), model.classes_.tolist()[j])
    share = (Number(counts[j, place]) + factor.alpha) / (
        counts[j].sum() + Number(factor.alpha) * counts.shape[1]
    )
    return [
        _(
            "A probability is a count over its class's total. Each of the {count} counts first has {alpha} "
            "added to it, since a count of 0 would rule the class out.",
            count=counts.shape[1],
            alpha=factor.alpha,
        ),
        Equation(name, share, factor.probabilities[j, place]),
    ]


def _groups(model: NaiveBayes, worked: bool) -> list[Step]:
    names, left = model.columns_, len(model._groups) - _GROUPS
    steps = [
        Step(
            _(
                "{family}, for {columns}:",
                family=TITLES[family],
                columns=first_few([names[at] for at in places]),
            ),
            *(_smoothing(model, group) if worked else ()),
            *_tables(model, group),
        )
        for group, (family, places) in enumerate(model._groups[:_GROUPS])
    ]
    return steps + [Step(_("Groups of columns not shown: {count}.", count=left))] * (left > 0)


def summary(model: NaiveBayes) -> list[Step]:
    return [*shared.fit_steps(model), *_groups(model, worked=False)]


def parameters(model: NaiveBayes) -> list[Step]:
    naive = _(
        "Within a class, each column or word is taken to be independent of the others, so each is fitted "
        "alone. Where they repeat each other's evidence, the probabilities come out too sure."
    )
    return [*shared.fit_steps(model), shared.priors_step(model), Step(naive), *_groups(model, worked=True)]


def _drawn_group(model: NaiveBayes) -> int | None:
    """The Gaussian columns, unless there are none or there are words."""
    families = [group.family for group in model._groups]
    return families.index("gaussian") if "gaussian" in families and "words" not in families else None


def picture(model: NaiveBayes, X: Any, y: Any, lang: str | None) -> "Figure":
    if (drawn := _drawn_group(model)) is not None:
        cells, y = (
            (None, None) if X is None else (model._read(X)[drawn], model.predict(X) if y is None else y)
        )
        return later("models.classify.generative.pictures.gaussians")(
            model, model._factors[drawn], cells, y, lang
        )
    classes, bars = model.classes_.tolist()[:_CLUES], dict[str, tuple[int, float]]()
    for j in range(len(classes)):
        found = [pair for group in range(len(model._groups)) for pair in _favouring(model, group, j)]
        for name, odds in sorted(found, key=lambda pair: -pair[1])[: max(20 // len(classes), 2)]:
            bars.setdefault(name, (j, odds))
    values, groups = {name: bar[1] for name, bar in bars.items()}, [bar[0] for bar in bars.values()]
    return later("models.bars.bars")(values, _("log odds"), lang, groups, classes)


def _favouring(model: NaiveBayes, group: int, j: int) -> list[tuple[str, float]]:
    """What speaks for class j: its telling symbols, or the values that are typical of it."""
    factor = model._factors[group]
    if not isinstance(factor, Densities):
        return [
            (symbol_name(model, group, at), odds) for at, odds in telling(model, group, j, _CLUES).items()
        ]
    typical = factor.family.means(factor.components)[j]
    typical = typical.round() if factor.family.name in ("poisson", "bernoulli") else typical
    cells, others = (
        dict(zip(factor.family.columns, typical, strict=True)),
        np.arange(factor.components.k) != j,
    )
    return [
        (f"{clue.name} = {cells[clue.name]:.4g}", odds)
        for clue in number_clues(factor, typical)
        if 0 < (odds := clue.logs[j] - clue.logs[others].max(initial=-np.inf)) < np.inf
    ]


def findings(model: NaiveBayes, X: Any, time: Any, y: Any = None) -> list[Step]:
    caption = _("What speaks most for each class, and how much it adds to that class's log odds.")
    drawn = Picture(
        lambda lang: picture(model, X, y, lang), caption if _drawn_group(model) is None else shared.GAUSSIANS
    )
    return [Step(_("The picture shows what the model makes of the data."), drawn)]


def _product(found: list[Clue], j: int) -> Expression:
    factors = [
        from_log(clue.logs[j]) ** clue.times if clue.times != 1 else from_log(clue.logs[j]) for clue in found
    ]
    if len(found) > _FACTORS + 1:
        factors[_FACTORS:] = [from_log(sum(clue.times * clue.logs[j] for clue in found[_FACTORS:]))]
    return reduce(mul, factors)


def _one_row(model: NaiveBayes, row: int, found: list[Clue], log_likelihoods: np.ndarray) -> Section:
    title, bayes = _("Classing row {row}", row=row + 1), shared.bayes_steps(model, row, log_likelihoods)
    if not found:
        return Section(title, [Step(_("The model knows nothing in this row, so the priors decide.")), *bayes])
    classes, (best, rival) = model.classes_.tolist(), shared.leading(log_likelihoods + model._log_priors)
    pair = list(dict.fromkeys((best, rival)))
    rows = [
        [
            clue.name if clue.times == 1 else [clue.name, "×", clue.times],
            *map(from_log, clue.logs[pair]),
            clue.odds(best, rival),
        ]
        for clue in found[:_CLUES]
    ]
    header = [_("evidence"), *(symbol("p(· | #)", classes[j]) for j in pair), _("log odds")]
    densities = [
        equation
        for name, (factor, cells) in [(clue.name, clue.source) for clue in found if clue.source][:1]
        for equation in density_equations(
            factor.family,
            factor.components,
            best,
            cells,
            symbol("p(# | #)", name, classes[best]),
            with_rule=True,
        )
    ]
    weighing = Step(
        _(
            "Ask how likely each word or cell is in the likeliest classes. Positive log odds speak for "
            "{name}, "
            "and the largest decide. Gaps, and words or labels never seen before, say nothing.",
            name=classes[best],
        ),
        *densities,
        Table(header, rows),
        part_shown(len(rows), len(found)),
    )
    product = Step(
        _("They are taken to be independent, so a class's likelihood is their product."),
        *(
            Equation(symbol("p(x | #)", classes[j]), _product(found, j), from_log(log_likelihoods[j]))
            for j in pair
        ),
        _("The last factor holds the other {count}.", count=len(found) - _FACTORS)
        if len(found) > _FACTORS + 1
        else None,
    )
    return Section(title, [weighing, product, *bayes])


def working(model: NaiveBayes, X: Any, y: Any = None, sample_weight: Any = None) -> list[Section]:
    log_likelihoods = model._log_likelihoods(read := model._read(X))
    scores = model._with_priors(log_likelihoods.copy())
    found = {row: clues(model, read, row, scores[row]) for row in shared.listed_rows(scores)}
    deciding = [
        _listed([clue.name for clue in own if clue.odds(*shared.leading(scores[row])) > 0][:5])
        for row, own in found.items()
    ]
    return [
        *(_one_row(model, row, found[row], log_likelihoods[:, row]) for row in list(found)[:2]),
        shared.rows_section(model, scores, list(found), (_("decided by"), deciding)),
    ]
