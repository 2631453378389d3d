"""The working of logistic regression."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.engine.parts import row_parts
from chalkwork.errors import InputError
from chalkwork.language import Message, _, ngettext
from chalkwork.models.classify.base import NO_Y
from chalkwork.models.classify.logistic.fitting import start
from chalkwork.models.classify.logistic.likelihood import Likelihood
from chalkwork.models.classify.logistic.newton import inverted
from chalkwork.models.classify.logistic.preparing import prepare
from chalkwork.stats.results import Effect
from chalkwork.stats.tails import Null
from chalkwork.stats.words import effect_words, rows_step, verdict
from chalkwork.working.cells import MOST_ROWS, first_few, nats, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Matrix, Number, abridged, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.classify.logistic.model import LogisticRegression as Fitted

_LARGEST_LOG = 700
_FEWEST_EVENTS = 10  # for each slope, by the usual rule of thumb
_ODDS = "odds_ratio", "odds_low", "odds_high"


def _odds_names() -> list[Message]:
    return [_("odds ratio"), _("95% from"), _("95% to")]


def _has_odds(row: dict[str, Any]) -> bool:
    """Whether the interval of the odds ratio fits in a double."""
    return bool(max(abs(row["low"]), abs(row["high"])) < _LARGEST_LOG)


def _clearest(model: "Fitted") -> dict[str, Any] | None:
    """The slope that is farthest from 0 in standard errors."""
    rows = (row | {"place": place} for place, row in enumerate(model._rows(0.95)))
    width = model._design.width
    slopes = [row for row in rows if row["place"] % width and not np.isnan(row["z"])]
    return max(slopes, key=lambda row: abs(row["z"]), default=None)


def _table(model: "Fitted") -> Step:
    rows, classes, width = model._rows(0.95), model.classes_.tolist(), model._design.width
    cells = []
    for place, row in enumerate(rows[:MOST_ROWS]):
        line = [row["term"] if place % width else _("intercept"), row["coefficient"]]
        if not np.isnan(row["z"]):
            line += [row["standard_error"], row["p_value"] if row["p_value"] > 1e-300 else "< 1e-300"]
        if place % width and _has_odds(row):
            line += [resolving(row[key], row["odds_high"] - row["odds_low"]) for key in _ODDS]
        cells.append(line + [""] * (7 - len(line)))
    header = [_("coefficient"), _("standard error"), "p", *_odds_names()]
    titles = [_("term")] if len(classes) == 2 else [_("term for {name}", name=name) for name in classes[1:]]
    starts = range(0, len(cells), width)
    firsts = [f"{v.name}={v.levels[0]}" for v in model._design.variables if v.levels]
    return Step(
        _(
            "The log-odds of {classes} against {first}. An odds ratio multiplies the odds when its term "
            "rises by 1 and the others stay.",
            classes=first_few(classes[1:]),
            first=classes[0],
        ),
        *(Table([titles[at // width], *header], cells[at : at + width]) for at in starts),
        part_shown(len(cells), len(rows)),
        _("Other levels are compared with {levels}.", levels=first_few(firsts)) if firsts else None,
    )


def _verdicts(model: "Fitted") -> list[Message]:
    if model.separating_columns_:
        return model._notes()
    found = []
    if model._prior is not None:
        found.append(
            _(
                "These are MAP estimates under a prior of {prior}, which draws the slopes towards 0.",
                prior=model._prior,
            )
        )
    elif not np.isnan(model.p_value_):
        found.append(verdict(_("the columns bear on the class"), model.p_value_))
    if (row := _clearest(model)) and _has_odds(row):
        name = _("The clearest odds ratio, that of “{term}” for {name},", term=row["term"], name=row["class"])
        found.append(
            effect_words(
                name, Effect("odds_ratio", row["odds_ratio"], row["odds_low"], row["odds_high"], 0.95)
            )
        )
    if model._prior is None and (rarest := model.class_count_.min()) < _FEWEST_EVENTS * len(model.terms_):
        found.append(
            _(
                "The rarest class has under 10 rows for each term ({rows} in all), so the intervals are "
                "rough.",
                rows=Number(rarest),
            )
        )
    return found + model._notes()


def summary(model: "Fitted") -> list[Step]:
    table = [] if model.separating_columns_ else [_table(model)]
    return [rows_step(model.n_used_, model.n_dropped_), *table, *map(Conclusion, _verdicts(model))]


def parameters(model: "Fitted") -> list[Step]:
    text = _(
        "A probability lies between 0 and 1, but log-odds can be any number. So the model takes each class's "
        "log-odds η against the first class to be linear in the columns, and the rows to be independent."
    )
    if len(model.classes_) == 2:
        rule = Definition(symbol("P(#|x)", model.classes_.tolist()[1]), 1 / (1 + call("exp", symbol("−η"))))
    else:
        rule = Definition(symbol("P(k|x)"), call("exp", symbol("η_{k}")) / symbol("∑_{j} exp(η_{j})"))
    return [Step(text, rule), *summary(model)]


def findings(model: "Fitted", X: Any, time: Any, y: Any = None, sample_weight: Any = None) -> list[Step]:
    caption = _(
        "The rows with their fitted probabilities; then the odds ratios, if there are any, with 95% "
        "intervals. One whose interval crosses 1 may have no effect."
    )
    picture = Picture(lambda lang: model.plot(X, lang, y), caption)
    return [Step([*_verdicts(model), model._title()][0], picture, NO_Y if y is None else None)]


def fitting(model: "Fitted") -> list[Section]:
    if model.separating_columns_:
        why = _(
            "Some change of the coefficients lowers no row's probability of its own class, and raises some. "
            "Twice that change is better still, so the likelihood has no highest point. A prior pulls back "
            "on large slopes, and gives it one."
        )
        return [Section(_("Why there is no estimate"), [Step(why)], numbered=False)]

    def draw(lang: str) -> Any:
        from chalkwork.models.pictures import convergence

        name = _("log-likelihood") if model._prior is None else _("log-posterior")
        return convergence(model._estimate.history.tolist(), name, lang)

    gradient: Expression = symbol("X^{T}(y − p)")
    information: Expression = symbol("X^{T}W X")
    if model._prior is not None:
        gradient, information = gradient - symbol("Λβ"), information + symbol("Λ")
    steps = [
        Step(
            ngettext(
                "The log-likelihood is concave, so Newton's method climbs to its only peak, in {count} step.",
                "The log-likelihood is concave, so Newton's method climbs to its only peak, in {count} "
                "steps.",
                count=model.n_iter_,
            )
            if model.converged_
            else model._notes()[-1],
            _("g is its slope and H its curvature. W holds each row's variance, p(1 − p).")
            if len(model.classes_) == 2
            else _("g is its slope and H its curvature. W holds each row's covariances, diag(p) − ppᵀ."),
            _("The prior adds its precision Λ.") if model._prior else None,
            Definition(symbol("g"), gradient),
            Definition(symbol("H"), information),
            Definition(symbol("β′"), symbol("β + H^{−1}g")),
            Picture(draw),
        )
    ]
    if row := _clearest(model):
        value, error, critical = Number(row["coefficient"]), row["standard_error"], Null("Z").critical(0.95)
        steps.append(
            Step(
                _(
                    "The sharper the peak, the surer the estimate: its variance is on the diagonal of H⁻¹. "
                    "Here is “{term}” for {name}.",
                    term=row["term"],
                    name=row["class"],
                ),
                Equation(symbol("SE"), call("√", model._estimate.variances.flat[row["place"]]), error),
                Equation(symbol("z"), value / error, row["z"], symbol("β") / symbol("SE")),
                Null("Z").equation(row["z"], row["p_value"], "two-sided"),
            )
        )
        if _has_odds(row):
            reach, width = Number(critical) * error, row["odds_high"] - row["odds_low"]
            text = _(
                "Adding to log-odds multiplies the odds, so take exponentials of the slope and of its "
                "interval."
            )
            logs = value, value - reach, value + reach
            ratios = [
                Equation(symbol("#", name), call("exp", log), resolving(row[key], width))
                for name, log, key in zip(_odds_names(), logs, _ODDS, strict=True)
            ]
            steps.append(Step(text, *ratios))
    if not np.isnan(model.p_value_):
        statistic, null = model._ratio_test()
        fitted, bare = nats(model.log_likelihood_), nats(model.null_log_likelihood_)
        steps.append(
            Step(
                _(
                    "Compare the fit with one that has no slopes. If the columns told nothing, twice the "
                    "gain in log-likelihood would be about chi-squared. McFadden's R² is that gain as a "
                    "share."
                ),
                Equation(symbol("G"), 2 * (fitted - bare), statistic, blur=1e-10 * model.class_count_.sum()),
                null.equation(statistic, model.p_value_),
                Equation(symbol("R^{2}"), 1 - fitted / bare, model.pseudo_r_squared_),
            )
        )
    return [Section(_("Estimates and their errors"), steps)]


def working(model: "Fitted", X: Any, y: Any = None, sample_weight: Any = None) -> list[Section]:
    cells, scores, shares = model._coded(X), model._scores(X), np.asarray(model.predict_proba(X))
    if model.separating_columns_ or not len(usable := np.flatnonzero(~np.isnan(scores[:, 0]))):
        return []
    i, classes = int(usable[0]), model.classes_.tolist()
    j = 1 + int(scores[i, 1:].argmax())
    (intercept, *slopes), k = model._in_units()[0][j - 1], len(classes)
    terms = [Number(intercept), *(Number(b) * x for b, x in zip(slopes, cells[i], strict=True) if x)]
    odds = [call("exp", score) for score in scores[i, 1:]]
    chance = 1 / (1 + call("exp", -scores[i, 1])) if k == 2 else odds[j - 1] / abridged([Number(1), *odds])
    steps = [
        Step(
            _(
                "Row {row}'s log-odds of {name} are the intercept plus each slope times its term.",
                row=i + 1,
                name=classes[j],
            ),
            Equation(symbol("η"), abridged(terms), scores[i, j], blur=1e-12),
        ),
        Step(
            _(
                "Turn log-odds into odds, and divide by the total. The first class's odds against itself are "
                "1."
            ),
            Equation(symbol("P(#|x)", classes[j]), chance, shares[i, j])
            if np.abs(scores[i]).max() < 1e15
            else None,
        ),
    ]
    if y is not None and sample_weight is None:
        codes = model._codes(y, len(cells))[usable]
        own = shares[usable, codes.clip(0)][codes >= 0]
        if len(own) and own.min() > 1e-300 and codes.min() > -2:
            logs = [*(call("ln", p) for p in own[:3]), *[Number(np.log(own[3:]).sum())] * (len(own) > 3)]
            steps.append(
                Step(
                    _(
                        "The log-likelihood adds up the logarithm of each row's probability of its own "
                        "class. Any rows past the third are gathered in one term."
                    ),
                    Equation(
                        symbol("ℓ"), abridged(logs), nats(model.log_likelihood(X, y)), blur=1e-12 * len(own)
                    ),
                )
            )
    small = y is not None and model._estimate.coefficients.size <= 4 and model._prior is None
    first = _first_step(X, y, sample_weight) if small and not model._estimate.redundant.any() else []
    return [*first, Section(_("From a row to its probability"), steps)]


def _first_step(X: Any, y: Any, weights: Any) -> list[Section]:
    try:
        data = prepare(row_parts(X, y, weights))
    except InputError:  # These rows could not be fitted.
        return []
    point = Likelihood(data.blocks, data.used, data.counts.sum()).at(start(data), True)
    if point.information is None or (inverse := inverted(point.information)) is None:
        return []
    before, gradient = point.coefficients.reshape(-1, 1), point.gradient[:, None]
    gradient[:: len(data.sds)] = 0  # The intercepts are at their best, but for rounding.
    text = _(
        "Measure each term from a middle value ({centre}). Start with no slopes, and with the intercept that "
        "gives each class its share. The step goes to the peak of the parabola that fits the log-likelihood "
        "there.",
        centre=list(map(resolving, data.centre, data.sds[1:])),
    )
    step = Matrix(before) + Matrix(point.information) ** -1 * gradient
    equation = Equation(symbol("β′"), step, before + inverse @ gradient, symbol("β + H^{−1}g"), 1e-4)
    return [Section(_("Newton's first step on these rows"), [Step(text, equation)])]
