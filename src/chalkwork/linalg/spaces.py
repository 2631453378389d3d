"""Independence, span, rank and the four subspaces."""

from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import exactly, has_letters, in_cases, is_exact
from chalkwork.linalg.elimination import Reduction, reduced, solved
from chalkwork.linalg.results import Conditional, Found, picture
from chalkwork.linalg.row_steps import places, rank_steps, reduction_steps
from chalkwork.linalg.shown import MOST_SHOWN, Claim, Value, given, listed, quoted, verified, weighted
from chalkwork.linalg.systems import null_step
from chalkwork.linalg.threads import sparing_threads
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import Expression, Sum, symbol
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step


class Independence(Conditional, Valued, Pictured):
    relations: np.ndarray  # Each row holds weights that combine the vectors to 0.

    def __bool__(self) -> bool:
        return self.value


class Span(Conditional, Pictured):
    dimension: int
    basis: np.ndarray
    contains: bool | None  # These two are about the target, if one was given.
    weights: np.ndarray | None


class Rank(Conditional, Valued):
    nullity: int

    def __int__(self) -> int:
        return self.value


class Subspaces(Found):
    """Each is a basis, with a vector in each row."""

    rank: int
    column_space: np.ndarray
    row_space: np.ndarray
    null_space: np.ndarray
    left_null_space: np.ndarray


def in_letters(weights: Any, indices: Any) -> Expression:
    """Such as u₁ + 2·u₂."""
    terms = []
    for weight, j in zip(weights, indices, strict=True):
        if weight != 0:
            is_minus = weight.could_extract_minus_sign() if has_letters(weight) else weight < 0
            size, letter = -weight if is_minus else weight, symbol("u_{#}", j + 1)
            is_one = not has_letters(size) and abs(size - 1) < 1e-12
            terms.append(("−" if is_minus else "+", letter if is_one else Value(size) * letter))
    more = [("+", symbol("…"))] * (len(terms) > MOST_SHOWN)
    return Sum((*terms[:MOST_SHOWN], *more)) if terms else symbol("0")


def dependence(found: Reduction, j: int) -> Definition:
    return quoted(symbol("u_{#}", j + 1), in_letters(found.matrix[: found.rank, j], found.pivots))


def _reduction(found: Reduction) -> list[Step]:
    why = _("Stand the vectors side by side and reduce. Row operations keep every relation between columns.")
    U, steps = found.start, reduction_steps(found, why)
    claims = [
        Claim(symbol("u_{#}", j + 1), weighted(found.matrix[: found.rank, j], U.T[found.pivots]), U[:, j])
        for j in found.free[:MOST_SHOWN]
    ]
    why = _("A column with no pivot holds the weights that make its vector from the pivot ones.")
    return steps + [Step(why, *claims)] * bool(claims and found.rank and is_exact(U))


def _relations(found: Reduction) -> list[Definition]:
    return [dependence(found, j) for j in found.free[:MOST_SHOWN]]


@sparing_threads
def independent(vectors: Any) -> Independence:
    return in_cases(_independent, inputs.columns(vectors, "vectors", letters=True))


def _independent(U: np.ndarray) -> Independence:
    found = reduced(U)

    def working() -> Any:
        answer = Conclusion(_("The vectors are independent: none is a combination of the others."))
        if found.free:
            answer = Conclusion(_("The vectors are dependent:"), *_relations(found))
        return _("Linear independence"), [given(*listed("u", U.T)), *_reduction(found), answer]

    drawn = picture("spanned", U, found.pivots)
    value, nonzero = not found.free, found.nonzero()
    return Independence(value, found.null_space, nonzero=nonzero, _working=working, _picture=drawn)


def _shape(dimension: int, size: int) -> Message:
    if dimension == size:
        return _("The span is the whole space, of dimension {size}.", size=size)
    if dimension > 2:
        return _("The span has dimension {dimension}, in a space of {size}.", dimension=dimension, size=size)
    return [
        _("The span is the origin alone."),
        _("The span is a line through the origin."),
        _("The span is a plane through the origin."),
    ][dimension]


def weights_step(U: np.ndarray, weights: np.ndarray, v: Any) -> Step:
    why = _("The last column gives the weights that make v.")
    return Step(why, *verified("U·c", weighted(weights, U.T), "v", Value(v)))


@sparing_threads
def span(vectors: Any, target: Any = None) -> Span:
    """What the vectors span, and whether ``target`` lies in it."""
    U = inputs.columns(vectors, "vectors", letters=True)
    targets = [] if target is None else [inputs.vector(target, "target", len(U), letters=True)]
    return in_cases(_span, U, *targets)


def _span(U: np.ndarray, v: np.ndarray | None = None) -> Span:
    found, X = (reduced(U), None) if v is None else solved(U, v[:, None])
    weights = None if X is None else X[:, 0]

    def working() -> Any:
        basis = _("The vectors that form a basis: {numbers}.", numbers=places(found.pivots))
        steps = [given(*listed("u", U.T), v=v), *_reduction(found)]
        answer = [Conclusion(_shape(found.rank, len(U)), basis, *_relations(found))]
        if weights is not None:
            steps.append(weights_step(U, weights, v))
            made = in_letters(weights, range(len(weights)))
            answer.append(Conclusion(_("v lies in the span: it is {combination}.", combination=made)))
        elif v is not None:
            answer.append(Conclusion(_("v lies outside the span: no weights make it.")))
        return _("Span"), steps + answer

    contains = None if v is None or found.doubtful else X is not None
    drawn = picture("spanned", U, found.pivots, v)
    basis, nonzero = U.T[found.pivots], found.nonzero()
    return Span(found.rank, basis, contains, weights, nonzero=nonzero, _working=working, _picture=drawn)


@sparing_threads
def rank(A: Any) -> Rank:
    return in_cases(_rank, inputs.matrix(A, letters=True))


def _rank(A: np.ndarray) -> Rank:
    found = reduced(A if is_exact(A) or len(A) >= A.shape[1] else A.T)
    value = found.rank
    nullity = A.shape[1] - value

    def working() -> Any:
        answer = _(
            "The rank is {rank}, and the null space has dimension {nullity}.", rank=value, nullity=nullity
        )
        return _("Rank"), [given(A=A), *rank_steps(found), Conclusion(answer)]

    return Rank(value, nullity, nonzero=found.nonzero(), _working=working)


@sparing_threads
def subspaces(A: Any) -> Subspaces:
    return exactly(_subspaces, inputs.matrix(A))


def _subspaces(A: np.ndarray) -> Subspaces:
    found = reduced(A)
    image, null, across = A.T[found.pivots], found.null_space, found.transposed()
    left = across.null_space

    def working() -> Any:
        why = _("Row operations keep the row space and the null space.")
        steps = [given(A=A), *reduction_steps(found, why)]
        if len(null):
            steps.append(null_step(A, null, [f"x{j + 1}" for j in found.free]))
        if len(left):
            why = _("The left null space is the null space of the transpose.")
            steps += reduction_steps(across, why) if is_exact(A) else [Step(why)]
            why = _("Its vectors, the rows of Y, are orthogonal to every column.")
            steps.append(Step(why, *verified("Y·A", Value(left) * Value(A))))
        rank, nullity = found.rank, len(null)
        answers = (
            _("The column space has dimension {count}, from the pivot columns of A.", count=rank),
            _("The row space has dimension {count}, from the reduced rows.", count=rank),
            _("The null space has dimension {count}, and is orthogonal to the row space.", count=nullity),
            _(
                "The left null space has dimension {count}, and is orthogonal to the column space.",
                count=len(left),
            ),
        )
        bases = map(listed, "crny", (image, found.row_space, null, left))
        steps += [Conclusion(answer, *basis) for answer, basis in zip(answers, bases, strict=True)]
        return _("The four subspaces"), steps

    return Subspaces(found.rank, image, found.row_space, null, left, _working=working)
