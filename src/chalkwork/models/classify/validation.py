"""How well a classifier does on rows that it was not fitted on."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from chalkwork.engine.parts import take
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_count, as_generator
from chalkwork.io.labels import Label
from chalkwork.language import Message, _
from chalkwork.models.classify.base import Classifier, as_classes, class_codes
from chalkwork.stats.tails import Null
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.steps import Step, Table

_MOST_CLASSES_ACROSS = 8


@dataclass(frozen=True)
class Scores:
    classes: list[Label]
    confusion: np.ndarray  # rows by their true class, columns by the class chosen

    def to_dict(self) -> dict[str, Any]:
        rows, right = self.confusion.sum(axis=1), self.confusion.diagonal()
        return {
            "n_scored": rows.sum(),
            "accuracy": right.sum() / rows.sum(),
            "balanced_accuracy": np.mean(right[rows > 0] / rows[rows > 0]),
            "baseline": rows.max() / rows.sum(),
            "classes": self.classes,
            "confusion": self.confusion,
        }

    def steps(self, opening: Message) -> list[Step]:
        facts, right = self.to_dict(), self.confusion.diagonal()
        count, accuracy, z = facts["n_scored"], facts["accuracy"], Null("Z").critical(0.95)
        # Wilson's interval, which is sound near 0 and 1.
        reach = z * np.sqrt(count * accuracy * (1 - accuracy) + z**2 / 4)
        low, high = ((right.sum() + z**2 / 2 + side) / (count + z**2) for side in (-reach, reach))
        across = len(self.classes) * (len(self.classes) <= _MOST_CLASSES_ACROSS)
        header = [_("true class"), *(_("taken for {name}", name=name) for name in self.classes[:across])]
        rows = [
            [name, *row[:across], *(hits / size if size else "" for size in (row.sum(), chosen))]
            for name, row, hits, chosen in zip(
                self.classes, self.confusion, right, self.confusion.sum(axis=0), strict=True
            )
        ][:MOST_ROWS]
        marked = frozenset((place, place + 1) for place in range(across))
        return [
            Step(
                opening,
                Equation(symbol("#", _("accuracy")), Number(right.sum()) / count, accuracy),
                _(
                    "Its 95% interval is about {low} to {high}. Always choosing the commonest class would "
                    "score {baseline}.",
                    low=low,
                    high=high,
                    baseline=facts["baseline"],
                ),
                Table([*header, _("recall"), _("precision")], rows, marked),
                part_shown(len(rows), len(self.classes)),
            )
        ]


def scores(truth: Any, chosen: Any) -> Scores:
    """Over the rows that have both."""
    columns = [as_classes(values, len(truth)) for values in (truth, chosen)]
    classes = list(dict.fromkeys(level for column in columns for level in column.levels or ()))
    true, taken = (class_codes(column, np.array(classes, object)) for column in columns)
    k = len(classes)
    return Scores(
        classes, np.bincount((true * k + taken)[(true >= 0) & (taken >= 0)], minlength=k * k).reshape(k, k)
    )


def held_out(model: Classifier, X: Any, y: Any, folds: int, rng: Any) -> tuple[np.ndarray, list[Message]]:
    """Each row's class as chosen by a fit to the other folds; and why any fold, left as None, has no choice."""
    codes = as_classes(y, len(X)).values
    order = as_generator(rng).permutation(np.flatnonzero(codes >= 0))
    order = order[np.argsort(codes[order], kind="stable")]  # Dealt out in turn, each class is shared evenly.
    chosen, problems = np.full(len(X), None), []
    for fold in range(min(as_count(folds, "--folds", 2), len(order))):
        test = np.sort(order[fold::folds])
        train = np.setdiff1d(order, test, assume_unique=True)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FitWarning)
                chosen[test] = clone(model).fit(take(X, train), take(y, train)).predict(take(X, test))
        except InputError as error:
            problems.append(error.message)
    return chosen, problems
