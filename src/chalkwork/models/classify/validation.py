"""How well a classifier does on rows that it was not fitted on."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from chalkwork.engine.parts import Rows, is_dask, row_parts
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_count, as_generator
from chalkwork.io.columns import Column, as_column
from chalkwork.io.labels import Label, sorted_labels
from chalkwork.language import Message, _
from chalkwork.models.classify.base import Classifier
from chalkwork.stats.significance.intervals import wilson
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.steps import Step, Table

_MOST_CLASSES_ACROSS = 8
_MOST_FOLDS = 1000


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
        count, accuracy = facts["n_scored"], facts["accuracy"]
        interval = wilson("accuracy", accuracy, count, 0.95)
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
                    low=interval.low,
                    high=interval.high,
                    baseline=facts["baseline"],
                ),
                Table([*header, _("recall"), _("precision")], rows, marked),
                part_shown(len(rows), len(self.classes)),
            )
        ]


def choices(model: Classifier, X: Any, y: Any = None) -> Counter[tuple[Any, Any]]:
    """How often each given class meets each chosen one. None stands for a row with no such class."""

    def count(rows: Rows) -> Counter[tuple[Any, Any]]:
        best, taken = model._best(rows.X), [None, *model.classes_.tolist()]
        column = Column("y", np.full(len(best), -1)) if rows.y is None else as_column(rows.y, "y", "labels")
        given, k = [None, *(column.levels or ())], len(taken)
        pairs = pd.Series((column.values + 1) * k + best + 1).value_counts(sort=False).to_dict()
        return Counter({(given[pair // k], taken[pair % k]): times for pair, times in pairs.items()})

    return row_parts(X, y).sum(count)


def scores(counts: Counter[tuple[Any, Any]]) -> Scores | None:
    """Over the rows that have both classes, if there are any."""
    classes = sorted_labels(list({label for pair in counts if None not in pair for label in pair}))
    confusion = np.array([[counts[given, taken] for taken in classes] for given in classes])
    return Scores(classes, confusion) if classes else None


def _dealt(y: pd.Series, folds: int, seed: int, partition_info: Any = None) -> pd.Series:
    """Each row's fold. Shuffled, sorted by class and dealt out in turn, each class is shared evenly."""
    number = partition_info["number"] if partition_info else 0
    order = as_generator([seed, number]).permutation(len(y))
    order = order[np.argsort(pd.factorize(y)[0][order], kind="stable")]
    return pd.Series((order.argsort() + number) % folds, y.index)


def _known_levels(model: Classifier, X: Any) -> Any:
    """A level that the fit never met becomes a gap, so that it costs its own rows and not the whole fold."""
    X = X.copy(deep=False)
    for name, levels in zip(X.columns, model._symbols, strict=False):
        if levels and model._NEEDS_WHOLE_ROWS:
            X[name] = X[name].where(X[name].isin(list(levels)))
    return X


def held_out(model: Classifier, X: Any, y: Any, folds: int, seed: int) -> tuple[Scores | None, list[Message]]:
    """The scores of fits to all the folds but one, on that one; and why any fold could not be scored."""
    as_count(folds, "--folds", 2, _MOST_FOLDS)
    fold = y.map_partitions(_dealt, folds, seed, meta=(None, int)) if is_dask(y) else _dealt(y, folds, seed)
    counts, problems = Counter[tuple[Any, Any]](), []
    for test in (fold == number for number in range(min(folds, len(y)))):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FitWarning)
                fitted = clone(model).fit(X[~test], y[~test])
                counts += choices(fitted, _known_levels(fitted, X[test]), y[test])
        except InputError as error:
            problems.append(error.message)
    return scores(counts), problems
