"""What deserves a second look in the fit of a mixture or an HMM."""

from collections.abc import Sequence

from chalkwork.language import Message, _
from chalkwork.models.latent.fitting import Record
from chalkwork.models.outside import UNFINISHED


def fit_notes(
    record: Record, titles: Sequence[Message], floored: Sequence[int], tol: float, max_k: int
) -> list[Message]:
    if not record.finished:
        return [UNFINISHED]
    notes, k = [], len(titles)
    if not record.converged and tol > 0:
        notes.append(
            _(
                "Stopped at max_iter = {count} before converging: raise max_iter.",
                count=len(record.history) - 1,
            )
        )
    if held := [titles[j] for j, count in enumerate(floored) if count]:
        notes.append(
            _(
                "The spread of {names} is held at its floor: the rows there repeat a value or lie on a "
                "line. The likelihood depends on that floor.",
                names=held,
            )
        )
    if record.starved:
        names = [titles[j] for j in record.starved]
        notes.append(_("Starved, with too few rows to estimate well: {names}.", names=names))
    if record.borrowed:
        notes.append(
            _(
                "The spread of {names} is borrowed from the rest of the data, since the rows there are "
                "few or repeat a value. Look for a wrong or stand-in value.",
                names=[titles[j] for j in record.borrowed],
            )
        )
    if passed_over := [c.k for c in record.candidates if c.bic < record.candidates[k - 1].bic]:
        notes.append(
            _(
                "The fits with k = {values} were set aside, since part of each rests on too few "
                "distinct values. A column with few values may suit the categorical family better.",
                values=passed_over,
            )
        )
    if record.candidates and 1 < k == max_k:
        notes.append(_("BIC was still falling at max_k = {k}: raise max_k, or give k.", k=k))
    return notes
