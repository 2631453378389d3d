"""From a source and a map to a checked density, or to none, within a time limit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.probability.evaluation import too_long
from chalkwork.probability.transforms import jacobian, scalar
from chalkwork.probability.transforms.checks import Check, checked, recognised
from chalkwork.probability.transforms.pieces import Branch, undefined
from chalkwork.probability.transforms.sources import Source
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.numeric import as_function


@dataclass(frozen=True, eq=False)
class Change:
    """All that was found. ``density`` is None if it could not be solved."""

    source: Source
    formulas: list[Any]
    ys: list[Any]
    images: np.ndarray  # of the source's points
    density: Any = None
    check: Check | None = None
    pieces: list[Branch] = field(default_factory=list)
    stretches: list[scalar.Stretch] = field(default_factory=list)
    sheets: list[jacobian.Sheet] = field(default_factory=list)
    atoms: dict[Any, float] = field(default_factory=dict)
    named: Any = None

    @cached_property
    def cdfs(self) -> tuple[Any, Any]:
        """The source's and the new variable's, in closed form. They take longer than all the rest."""

        def both() -> tuple[Any, Any] | None:
            if (closed := scalar.source_cdf(self.source)) is None:
                return None
            cdf = sp.Lambda(self.source.symbols[0], closed)
            return cdf, scalar.joined_cdf(self.source, self.pieces, self.ys[0], cdf)

        return (attempt(both, 2) if self.pieces else None) or (None, None)


def solved(source: Source, formulas: list[Any], ys: list[Any]) -> Change:
    images = attempt(lambda: np.array([as_function(one, source.symbols)(*source.points) for one in formulas]))
    if images is None:
        raise too_long()
    if (gaps := np.isnan(images).any(axis=0)).mean() > 1e-3:
        at = source.points[:, np.flatnonzero(gaps)[gaps.sum() // 2]]
        raise undefined(**{x.name: value for x, value in zip(source.symbols, at, strict=True)})
    change = Change(source._replace(points=source.points[:, ~gaps]), formulas, ys, images[:, ~gaps])
    if len(ys) > 1:
        return (len(ys) == len(source.symbols) and attempt(lambda: _of_several(change))) or change
    if len(source.symbols) > 2 or (found := attempt(lambda: _of_scalar(change))) is None:
        return change
    # Two variables' points are less even than one's.
    slack = 4e-3 if len(source.symbols) > 1 else 2 * (len(found.pieces) + 1) / images.shape[1]
    image, (y,) = change.images[0], ys
    if (check := attempt(lambda: checked(found.stretches, found.atoms, y, image, slack))) is None:
        return change
    named = None if found.atoms else attempt(lambda: recognised(found.stretches, y, image), 1)
    return replace(found, check=check, named=named)


def _of_scalar(change: Change) -> Change:
    source, (formula,), (y,) = change.source, change.formulas, change.ys
    pieces: list[Branch] = []
    if len(source.symbols) == 2:
        stretches = scalar.of_two(source, formula, y)
    else:
        pieces, stretches = scalar.of_one(source, formula, y)
    atoms: dict[Any, float] = {}
    for piece in pieces:
        if piece.inverse is None and source.cdf:
            mass = float(source.cdf(float(piece.high)) - source.cdf(float(piece.low)))
            atoms[piece.least] = atoms.get(piece.least, 0) + mass
    return replace(
        change, density=scalar.joined(stretches, y), pieces=pieces, stretches=stretches, atoms=atoms
    )


def _of_several(change: Change) -> Change:
    problem = change.source, change.formulas, change.ys
    with np.errstate(all="ignore"):
        sheets = jacobian.sheets(*problem, change.images)
        mass = jacobian.checked_mass(*problem, sheets, change.images)
    return replace(change, density=jacobian.joined(sheets), sheets=sheets, check=Check([mass], []))
