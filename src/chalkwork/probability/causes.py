"""Total probability and Bayes' rule."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.labels import as_labels, in_order
from chalkwork.language import Message, _
from chalkwork.probability.chances import answered, as_chances, as_items, as_weights, percent, whole_weights
from chalkwork.working.cells import leading, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, symbol, total
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Bayes(Pictured):
    posterior: dict[Any, Any]
    evidence: Any


@dataclass(frozen=True, eq=False)
class Chance(Valued, Pictured):
    """A probability."""


class Tree(NamedTuple):
    causes: list[Any]  # as the posterior's keys
    is_named: bool
    prior: np.ndarray
    likelihood: np.ndarray
    ways: np.ndarray  # in proportion to their products
    evidence: Any
    observation: Any
    floats: bool

    def shown(self) -> list[int]:
        """The branches that carry most, in their own order."""
        return leading(self.ways / (self.ways.sum() or 1), _MOST_SHOWN)

    def name(self, cause: int) -> Any:
        """A bare 0 or 1 would read as a probability."""
        return self.causes[cause] if self.is_named else _("cause {number}", number=cause)

    def way(self, cause: int) -> Expression:
        return Number(self.likelihood[cause]) * self.prior[cause]


def bayes(prior: Any, likelihood: Any, observation: str | None = None) -> Bayes:
    """The probability of each cause, once something is seen.

    ``prior`` has each cause's probability, and ``likelihood`` that of the observation under each cause.
    ``observation`` names it in the working.
    """
    tree = _tree(prior, likelihood, observation)
    if not (whole := tree.ways.sum()):
        raise InputError(
            _("The observation has probability 0 under every possible cause: check prior and likelihood.")
        )
    posterior = _shares(tree.ways, whole)
    return Bayes(
        dict(zip(tree.causes, (posterior.astype(float) if tree.floats else posterior).tolist(), strict=True)),
        answered(tree.evidence, tree.floats),
        _working=lambda: _bayes_working(tree, posterior),
        _picture=later("probability.pictures.tree", tree, posterior),
    )


def total_probability(prior: Any, likelihood: Any, observation: str | None = None) -> Chance:
    """The probability of an observation, over all its causes. The arguments are those of `bayes`."""
    tree = _tree(prior, likelihood, observation)
    answer = _("In all, {seen} has probability {p}.", seen=tree.observation, p=Number(tree.evidence))
    return Chance(
        value=answered(tree.evidence, tree.floats),
        _working=lambda: (_("Total probability"), [_adding(tree), Conclusion(answer)]),
        _picture=later("probability.pictures.tree", tree, None),
    )


def _tree(prior: Any, likelihood: Any, observation: str | None) -> Tree:
    prior, likelihood = as_items(prior, "prior"), as_items(likelihood, "likelihood")
    named = next((items for items in (prior, likelihood) if isinstance(items, dict)), None)
    causes = as_labels(named, "prior") if named else list(range(len(prior)))
    if len(prior) != len(likelihood):
        raise InputError(_("prior and likelihood need one probability each for every cause."))
    if isinstance(likelihood, dict) and list(likelihood) != causes:
        likelihood = in_order(likelihood, "likelihood", causes, None)
    prior, likelihood = ([*part.values()] if isinstance(part, dict) else part for part in (prior, likelihood))
    before, given = as_weights(prior, "prior"), as_chances(likelihood, "likelihood")
    if not before.cells.ndim == given.cells.ndim == 1:
        raise InputError(_("prior and likelihood need one probability each for every cause."))
    seen = _("the data") if observation is None else observation
    weights, chances = before.cells, given.cells
    shares = _shares(weights, weights.sum())
    # Whole numbers multiply far faster than fractions, and doubles that are scaled do not underflow.
    scaled = np.where(weights > 0, chances, 0)
    scaled = whole_weights(scaled) if scaled.any() else scaled
    if shares.dtype == chances.dtype == object:
        ways, top = scaled.astype(object) * weights, scaled.argmax()
        evidence = chances[top] * ways.sum() / (int(scaled[top]) * int(weights.sum()) or 1)
    else:
        ways, evidence = (scaled / (scaled.max() or 1) * shares).astype(float), float(shares @ chances)
    return Tree(causes, bool(named), shares, chances, ways, evidence, seen, before.floats or given.floats)


def _shares(weights: np.ndarray, whole: Any) -> np.ndarray:
    return np.frompyfunc(Fraction, 2, 1)(weights, int(whole)) if weights.dtype != float else weights / whole


def _adding(tree: Tree) -> Step:
    shown = tree.shown()
    terms: list[Any] = [tree.way(cause) for cause in shown]
    if len(shown) < len(tree.causes):
        terms.append(tree.evidence * (np.delete(tree.ways, shown).sum() / (tree.ways.sum() or 1)))
    return Step(
        _(
            "Exactly one of the causes holds, so add the ways in which {seen} can come about: each is its "
            "likelihood under a cause, times the probability of that cause (total probability).",
            seen=tree.observation,
        ),
        Equation(symbol("P(#)", tree.observation), total(terms), tree.evidence),
        _("The last term stands for all the other causes.") if len(terms) > len(shown) else None,
    )


def _bayes_working(tree: Tree, posterior: np.ndarray) -> tuple[Message, list[Step]]:
    shown, causes, seen = tree.shown(), tree.causes, tree.observation
    # A double may not hold the product of two small ones, which the working's decimals do.
    whole = Number(tree.evidence) if tree.evidence > 1e-290 else total(map(tree.way, shown))
    shares = [
        Equation(symbol("P(# | #)", tree.name(cause), seen), tree.way(cause) / whole, posterior[cause])
        for cause in shown
    ]
    rows = [[tree.name(i), tree.prior[i], tree.likelihood[i], posterior[i]] for i in shown]
    first = shown[0] if len(causes) == 2 else int(posterior.argmax())
    before, after = tree.prior[first], posterior[first]
    slots = {"seen": seen, "cause": tree.name(first), "before": percent(before), "after": percent(after)}
    if abs(after - before) <= 1e-12 * before:
        moral = _(
            "Seeing {seen} leaves the chance of {cause} at {after}: it is no evidence either way.", **slots
        )
    elif after > before:
        moral = _(
            "Seeing {seen} raises the chance of {cause} from {before} to {after}, since it is likelier with "
            "{cause} than without.",
            **slots,
        )
    else:
        moral = _(
            "Seeing {seen} lowers the chance of {cause} from {before} to {after}, since it is likelier "
            "without {cause} than with.",
            **slots,
        )
    return _("Bayes' rule"), [
        _adding(tree),
        Step(_("Of that total, take the share that came with each cause."), *shares),
        Conclusion(
            moral,
            Table([_("cause"), _("prior"), _("likelihood"), _("posterior")], rows),
            part_shown(len(shown), len(causes)),
        ),
    ]
