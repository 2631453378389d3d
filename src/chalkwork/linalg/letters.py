"""Row reduction with letters: the general answer, and the values at which it fails."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.language import _
from chalkwork.linalg.arithmetic import tidy
from chalkwork.linalg.elimination import Reduction
from chalkwork.linalg.shown import Value, quoted
from chalkwork.symbolic.formulas import Formula
from chalkwork.working.steps import Conclusion, Step

_MOST_DEPTH = 2  # cases within cases


def _minuses(x: Any) -> tuple[int, bool]:
    return str(x).count("-"), x.could_extract_minus_sign()


def nonzero_factors(found: Reduction, width: int | None) -> list[Any]:
    """The pivots multiply to a minor, and the reduced form is right wherever that is not 0."""
    assumed = [tidy(math.prod(done.detail for done in found.operations if done.kind == "scale") * sp.S.One)]
    unmet = [x for x in found.matrix[found.rank :, :width].flat if x != 0]
    assumed += sorted(unmet, key=lambda x: len(x.free_symbols))[:1]
    return factors_of(assumed)


def factors_of(assumed: list[Any]) -> list[Any]:
    """What must not be 0, for none of these to be."""
    factors = {part.as_base_exp()[0] for x in assumed for part in sp.Mul.make_args(sp.factor(sp.numer(x)))}
    return sorted({min(x, -x, key=_minuses) for x in factors if x.free_symbols and not x.is_nonzero}, key=str)


def _zeros(factor: Any) -> list[tuple[Any, Any]]:
    """All the ways to make it 0, or none if they are not simple."""
    for letter in sorted(factor.free_symbols, key=str, reverse=True):
        p = factor.as_poly(letter)
        if p is not None and p.LC().is_number and p.degree() <= (1 if p.free_symbols_in_domain else 2):
            return [(letter, root) for root in sp.roots(p) if not root.has(sp.I)]
    return []


def by_cases(work: Any, *arrays: np.ndarray, depth: int = 0) -> Any:
    general, cases = work(*map(tidy, arrays)), {}
    for letter, value in dict.fromkeys(zero for factor in general.nonzero for zero in _zeros(factor)):
        special = [np.array(sp.Array(A).subs(letter, value).tolist(), dtype=object) for A in arrays]
        if depth < _MOST_DEPTH and not any(x.has(sp.zoo, sp.nan) for A in special for x in A.flat):
            cases[letter, value] = by_cases(work, *special, depth=depth + 1)

    def working() -> Any:
        title, steps = general._working()
        if general.nonzero:
            conditions = [Formula(sp.Ne(x, 0, evaluate=False)) for x in general.nonzero]
            why = _("Suppose first that {conditions}.", conditions=conditions)
            steps.insert(1, Conclusion(why))
        for (letter, value), case in cases.items():
            put, inner = quoted(Value(letter), value), case._working()[1][1:]
            redone = [step for step in inner if not isinstance(step, Conclusion)]
            steps.append(Step(_("Put in the special value, and start again."), put, *redone))
            steps.append(Conclusion(_("A special case:"), put, *case.summary().steps[1:]))
        return title, steps

    named = {f"{letter} = {value}": case for (letter, value), case in cases.items()}
    return replace(general, cases=named, _working=working)
