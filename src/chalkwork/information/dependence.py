"""What two variables share: joint and conditional entropy, and mutual information.

Each takes two columns, alone or in a frame, or one joint table whose rows are the values of X.
"""

from typing import Any, NamedTuple

from chalkwork.information import neighbours
from chalkwork.information.columns import Column
from chalkwork.information.joint import Joint, count_pairs, is_two_columns, read_columns, read_table
from chalkwork.information.notation import LN2, Unit
from chalkwork.information.reading import Outcomes
from chalkwork.information.results import Information, information
from chalkwork.information.sums import entropy_bits
from chalkwork.working.later import later


class Amounts(NamedTuple):
    """In bits. An estimated entropy that the measure does not need is left as 0."""

    x: float
    y: float
    mutual: float

    @property
    def conditional(self) -> float:
        return self.x - self.mutual

    @property
    def joint(self) -> float:
        return self.x + self.y - self.mutual


def _of_table(joint: Joint, measure: str, unit: Unit) -> Information:
    x, y, both = (entropy_bits(part.shares) for part in (joint.x, joint.y, joint.cells))
    shared = x + y - both
    amounts = Amounts(x, y, min(shared, x, y) if shared > 1e-15 * both else 0.0)
    working = later("information.joint_steps.of_table", joint, amounts, measure)
    picture = later("information.pictures.table", joint, amounts, unit)
    return information(getattr(amounts, measure), unit, [joint.x, joint.y], "sum", working, picture)


def _entropy(column: Column) -> float:
    side = Outcomes.of(column)
    return entropy_bits(side.shares) if column.read == "labels" else neighbours.entropy(side).nats / LN2


def _measure(x: Any, y: Any, measure: str, base: Any, read: Any) -> Information:
    unit = Unit.of(base)
    if y is None and is_two_columns(x, read):
        x, y = (x[name] for name in x.columns)
    if y is None:
        return _of_table(read_table(x, read), measure, unit)
    x, y, missing = read_columns(x, y, read)
    if x.read == y.read == "labels":
        return _of_table(count_pairs(x, y, missing), measure, unit)
    if x.read == y.read:
        estimate = neighbours.between_measurements(x, y)
        shared = estimate.nats / LN2
    else:
        labels, measured = (x, y) if x.read == "labels" else (y, x)
        estimate = neighbours.with_labels(labels.codes, measured.codes, measured.name)
        shared = min(estimate.nats / LN2, _entropy(labels))
    amounts = Amounts(
        0.0 if measure == "mutual" else _entropy(x),
        _entropy(y) if measure == "joint" else 0.0,
        max(0.0, shared),
    )
    working = later("information.joint_steps.of_measurements", (x, y, missing), estimate, amounts, measure)
    picture = later("information.pictures.scatter", x, y)
    return information(getattr(amounts, measure), unit, [x, y], "neighbours", working, picture)


def joint_entropy(x: Any, y: Any = None, base: Any = 2, *, read: Any = None) -> Information:
    """H(X, Y), the entropy of the pair."""
    return _measure(x, y, "joint", base, read)


def conditional_entropy(x: Any, y: Any = None, base: Any = 2, *, read: Any = None) -> Information:
    """H(X | Y): what is left of the entropy of x once y is known."""
    return _measure(x, y, "conditional", base, read)


def mutual_information(x: Any, y: Any = None, base: Any = 2, *, read: Any = None) -> Information:
    """I(X; Y): what either tells of the other. ``read`` is "labels" or "measurements", or a pair of those."""
    return _measure(x, y, "mutual", base, read)
