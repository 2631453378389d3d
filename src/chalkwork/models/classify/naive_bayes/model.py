"""Naive Bayes: within a class, the columns are taken to be independent."""

from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.distributions.families import FAMILIES, Family
from chalkwork.distributions.families.density_steps import column_parameters
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.families.moments import Moments
from chalkwork.engine.parts import Parts, Rows, take
from chalkwork.io.arrays import as_matrix, as_number
from chalkwork.io.columns import split_columns
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.classify.generative.densities import Densities, by_pieces, class_moments
from chalkwork.models.classify.generative.model import GenerativeClassifier, check_size, class_tally
from chalkwork.models.classify.generative.tally import Tally
from chalkwork.models.classify.naive_bayes import columns
from chalkwork.models.classify.naive_bayes.bags import Bags, Codes, Frequencies, counted_bags, occurrences
from chalkwork.models.classify.naive_bayes.columns import OF_LABELS, Group, as_table, is_sparse
from chalkwork.working.cells import first_few
from chalkwork.working.later import later
from chalkwork.working.result import plain


class NaiveBayes(GenerativeClassifier):
    """Classes rows of numbers, labels, messages or counts. A row counts through the cells that it has.

    Args:
        family: "auto", or one of "gaussian", "poisson", "bernoulli", "exponential", "gamma", "categorical",
            "multinomial" and "words"; or a list of those, or a dict by column.
        alpha: Added to every count, so that what a class has not yet shown does not rule it out.
    """

    _STEPS = "chalkwork.models.classify.naive_bayes.steps"
    _groups: list[Group]
    _direct: Any

    def __init__(self, family: Any = "auto", alpha: float = 1.0) -> None:
        self.family = family
        self.alpha = alpha

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = str(self.family) in ("auto", "multinomial")
        return tags

    @property
    def families_(self) -> dict[str, str]:
        """Each column's family."""
        names, chosen = self.columns_, {at: group.family for group in self._groups for at in group.places}
        return {name: chosen[at] for at, name in enumerate(names)}

    def _plan(self, parts: Parts[Rows]) -> None:
        shapes = parts.collect(_shape)
        width, names, sparse, _numbers = shapes[0]
        self._set_columns(width, names)
        if sparse and str(self.family) in ("auto", "multinomial"):
            self._groups = [Group("multinomial", range(width))]
            return
        families = columns.named_families(self.family, self.columns_)
        if "auto" in families:
            if all(numbers for *_others, numbers in shapes):
                found = ["gaussian"] * width
            else:
                found = [look.family(width == 1) for look in parts.sum(columns.looks)]
            families = [own if own != "auto" else found[at] for at, own in enumerate(families)]
        self._groups = columns.grouped(families)

    def _read(self, X: Any) -> list[Any]:
        """For each group of columns, `Bags` or a matrix."""
        self._check_fitted()
        X, (first, *others) = as_table(X), self._groups
        if not others and first.family == "multinomial":
            if is_sparse(X):
                self._matrix(np.broadcast_to(np.zeros((), X.dtype), X.shape))  # Checks the shape and type.
            return [counted_bags(X if is_sparse(X) else self._matrix(X).cells, self._names)]
        if not others and first.family not in OF_LABELS:
            return [self._matrix(X).cells]
        if not hasattr(X, "dtypes") and not hasattr(X, "to_frame"):
            X = np.asfortranarray(as_matrix(X, labels=True).cells)
        by_name = self._matrix(take(X, slice(1)), labels=True).names and self._names
        found, names = split_columns(X), self.columns_
        cells = [found[name] for name in names] if by_name else list(found.values())
        return columns.read(self._groups, names, cells)

    def _family(self, group: Group) -> Family:
        names = self.columns_
        own = [names[at] for at in group.places]
        return GaussianFamily(own, "diagonal") if group.family == "gaussian" else FAMILIES[group.family](own)

    def _counted(self, rows: Rows) -> Tally:
        read = self._read(rows.X)
        count = len(read[0].bounds) - 1 if isinstance(read[0], Bags) else len(read[0])
        tally, codes, weights = class_tally(rows, count)
        k = len(tally.classes)

        def statistics(group: Group, data: Any) -> Any:
            width = len(group.places if getattr(data, "symbols", None) is None else data.symbols)
            check_size(k, width)
            if group.is_bags:
                return occurrences(data, width, codes, weights, k)
            return class_moments(self._family(group), data, codes, weights, k)

        return replace(tally, groups=tuple(map(statistics, self._groups, read))) if tally.n_used else tally

    def _estimate(self, tally: Tally) -> None:
        alpha = as_number(self.alpha, "alpha", 0, 1e20)
        names = [group.family for group in self._groups]
        self._drawn = names.index("gaussian") if "gaussian" in names and "words" not in names else None
        self._factors = [
            Frequencies(seen, alpha)
            if group.is_bags
            else Densities.estimated(self._family(group), _smoothed(group.family, seen, alpha))
            for group, seen in zip(self._groups, tally.groups, strict=True)
        ]
        # What can score a whole matrix of numbers at once, if anything can.
        self._direct = self._factors[0] if names == ["multinomial"] else None
        if set(names) == {"categorical"}:
            self._direct = Codes.of(self._factors)

    def _log_likelihoods(self, read: list[Any]) -> np.ndarray:
        total = self._factors[0].log_likelihoods(read[0])
        for factor, data in zip(self._factors[1:], read[1:], strict=True):
            total += factor.log_likelihoods(data)
        return total

    def _scores(self, X: Any) -> np.ndarray:
        self._check_fitted()
        if self._direct is None or not columns.is_numeric(X):
            return self._with_priors(self._log_likelihoods(self._read(X)))

        def one(piece: np.ndarray) -> np.ndarray:
            logs = self._direct.of_matrix(piece)
            return self._log_likelihoods(self._read(piece)) if logs is None else logs

        cells = self._matrix(X).cells
        # Doubles need no copy, and BLAS has threads of its own.
        is_whole = cells.dtype == float and isinstance(self._direct, Frequencies)
        return self._with_priors(one(cells) if is_whole else by_pieces(one, cells, len(self.classes_)))

    def _more_columns(self, X: Any) -> dict[str, Any]:
        """For a command's --output."""
        if all(group.family != "words" for group in self._groups):
            return {}
        return {"decided_by": later("models.classify.naive_bayes.trace.deciding", self)(X)}

    def reasons(self, X: Any) -> list[dict[str, float]]:
        """For each row, what each word or column adds to the log odds of its class against the runner-up."""
        return later("models.classify.naive_bayes.trace.reasons", self)(X)

    @property
    def _symbols(self) -> list[Any]:
        levels = {
            group.places[0]: factor.seen.symbols
            for group, factor in zip(self._groups, self._factors, strict=True)
            if group.family == "categorical"
        }
        return [levels.get(at) for at in range(self.n_features_in_)]

    def _notes(self) -> list[Message]:
        numeric = [factor for factor in self._factors if isinstance(factor, Densities)]
        notes = [note for factor in numeric for note in factor.idle_notes()]
        if flat := sorted({j for factor in numeric for j in factor.flat}):
            notes.append(
                _(
                    "Some column does not vary within {classes}. There each takes the classes' average "
                    "spread, if there is any. A column with few values may need the categorical family.",
                    classes=first_few(self.classes_[flat].tolist()),
                )
            )
        return notes

    def _title(self) -> Message:
        return _("Naive Bayes")

    def to_dict(self) -> dict[str, Any]:
        common, groups = super().to_dict(), []
        for (family, places), factor in zip(self._groups, self._factors, strict=True):
            if isinstance(factor, Frequencies):
                fitted = {"symbols": factor.seen.symbols, "probabilities": factor.probabilities}
            else:
                names = ("means", "sds") if family == "gaussian" else factor.family.parameter_names
                fitted = dict(zip(names, column_parameters(factor.family, factor.components), strict=True))
            groups.append({"family": family, "columns": [common["columns"][at] for at in places], **fitted})
        return {"model": "naive-bayes", **common, "groups": plain(groups)}

    def _contents(self) -> Contents:
        contents = super()._contents()
        contents.header["families"] = list(self.families_.values())
        return contents

    def _restore(self, contents: Contents) -> None:
        self._groups = columns.grouped(columns.named_families(contents.header["families"], self.columns_))
        shapes = [
            (len(group.places),)
            if group.is_bags
            else (len(group.places) * (1 + (group.family == "gamma")), 1)
            for group in self._groups
        ]
        self._restore_tally(contents, shapes)


def _shape(rows: Rows) -> tuple[int, list[str] | None, bool, bool]:
    """The number of columns and their names; whether X is sparse; and whether it is plainly all numbers."""
    X = as_table(rows.X)
    if is_sparse(X):
        return as_matrix(np.broadcast_to(0.0, X.shape)).cells.shape[1], None, True, True
    is_frame = hasattr(X, "dtypes") or hasattr(X, "to_frame")
    cells, names = as_matrix(take(X, slice(1)) if is_frame else X, labels=True)
    return cells.shape[1], names, False, cells.dtype.kind in "fiu" and not hasattr(X, "cat")


def _smoothed(family: str, moments: Moments, alpha: float) -> Moments:
    """``alpha`` more events, and for a yes or no, as many more of the other answer."""
    if family not in ("poisson", "bernoulli"):
        return moments
    trials = moments.weight + 2 * alpha * (family == "bernoulli")
    mean = np.divide(
        moments.weight * moments.mean + alpha, trials, moments.mean.copy(), where=moments.weight > 0
    )
    return replace(moments, mean=mean)
