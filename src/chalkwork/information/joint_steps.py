"""The working of joint entropy, conditional entropy and mutual information."""

from typing import Any

from chalkwork.information.common_steps import entropy_equation, exactly, how_read, label, opening, shown
from chalkwork.information.dependence import Amounts
from chalkwork.information.entropy_steps import Titled
from chalkwork.information.joint import Joint
from chalkwork.information.neighbour_steps import estimate_step
from chalkwork.information.neighbours import Estimate
from chalkwork.information.notation import LN2, Unit
from chalkwork.information.reading import Outcomes
from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_TITLES = {
    "joint": _("Joint entropy"),
    "conditional": _("Conditional entropy"),
    "mutual": _("Mutual information"),
}


def _answer(measure: str, **slots: Any) -> Message:
    if measure == "joint":
        return _("The joint entropy of {x} and {y} is {value} {unit}.", **slots)
    if measure == "conditional":
        return _("Once {y} is known, the entropy left in {x} is {value} {unit}.", **slots)
    return _(
        "The mutual information of {x} and {y} is {value} {unit}. It is 0 for independent variables.", **slots
    )


def _shares(joint: Joint) -> Step:
    x, y = joint.x, joint.y
    rows, columns = shown(x.shares, 16), shown(y.shares, 8)
    body = [
        [label(x.names, row), *(exactly(share, x) for share in (*shares, x.shares[row]))]
        for row, shares in zip(rows.tolist(), joint.block(rows, columns), strict=True)
    ]
    body.append([symbol("p(y)"), *(exactly(share, y) for share in y.shares[columns]), 1])
    is_whole = len(rows) * len(columns) == len(x.shares) * len(y.shares)
    return Step(
        _(
            "Each cell is the probability of a pair, with X = {x} down the side and Y = {y} along the top. "
            "Adding a row or a column gives each variable alone.",
            x=x.name,
            y=y.name,
        ),
        Table(["", *(label(y.names, column) for column in columns.tolist()), symbol("p(x)")], body),
        None if is_whole else _("The table shows only the commonest values."),
    )


def _chance(joint: Joint, unit: Unit) -> Message | None:
    """2n times the estimate in nats is the G statistic, whose mean is its degrees of freedom."""
    if joint.cells.read == "probabilities":
        return None
    freedom = int((joint.x.shares > 0).sum() - 1) * int((joint.y.shares > 0).sum() - 1)
    if freedom > joint.cells.total:
        return _("The table has more cells than observations, so much of the dependence may be chance.")
    return _(
        "With this many observations, independent variables would share about {value} {unit} by chance.",
        value=unit.from_bits(freedom / 2 / joint.cells.total / LN2),
        unit=unit.name,
    )


def of_table(joint: Joint, amounts: Amounts, measure: str, unit: Unit, value: float) -> Titled:
    found = Amounts(*map(unit.from_bits, amounts))
    read = [how_read(joint.x, "x"), how_read(joint.y, "y")]
    if joint.cells.read != "labels":
        read = [how_read(joint.cells, "x"), _("It is a joint table, with a row for each value of X.")]
    if measure == "conditional":
        why = _("To learn the pair is to learn Y and then what is left of X (the chain rule), so subtract.")
        name, rule, written = "H(X | Y)", "H(X, Y) − H(Y)", Number(found.joint) - found.y
    else:
        why = _("The two entropies count what X and Y share twice, and the joint entropy counts it once.")
        name, rule, written = "I(X; Y)", "H(X) + H(Y) − H(X, Y)", Number(found.x) + found.y - found.joint
    rest = found.mutual if measure == "joint" else value
    return _TITLES[measure], [
        opening(*read, missing=joint.cells.missing),
        _shares(joint),
        Step(
            _(
                "Entropy is the mean self-information. The margins give that of each variable, and the cells "
                "that of the pair. A long sum ends with one term for all the rest."
            ),
            entropy_equation("H(X)", joint.x, unit, found.x),
            entropy_equation("H(Y)", joint.y, unit, found.y),
            entropy_equation("H(X, Y)", joint.cells, unit, found.joint),
        ),
        Step(why, Equation(symbol(name), written, rest, symbol(rule), blur=1e-12)),
        Conclusion(
            _answer(measure, x=joint.x.name, y=joint.y.name, value=value, unit=unit.name),
            None if measure == "joint" else _chance(joint, unit),
        ),
    ]


def of_measurements(
    pair: Any, estimate: Estimate, bits: Amounts, measure: str, unit: Unit, value: float
) -> Titled:
    (x, y, missing), found = pair, Amounts(*map(unit.from_bits, bits))
    steps = [opening(how_read(Outcomes.of(x), "x"), how_read(Outcomes.of(y), "y"), missing=missing)]
    steps.append(estimate_step(estimate, "I(X; Y)", unit, found.mutual))
    if lone := len(x.codes) - estimate.sizes[0]:
        steps[1].content.insert(0, _("Rows left out as their label occurs only once: {count}.", count=lone))
    if measure != "mutual":
        name, rule, written = "H(X | Y)", "H(X) − I(X; Y)", Number(found.x) - found.mutual
        if measure == "joint":
            name, rule, written = "H(X, Y)", "H(X) + H(Y) − I(X; Y)", Number(found.x) + found.y - found.mutual
        why = _("Adding the two entropies counts what they share twice, so take it away once.")
        if measure == "conditional":
            why = _("Take away what Y tells of X, which leaves what is still uncertain.")
        note = _(
            "For measurements the entropy is differential: it is estimated from nearest neighbours, depends "
            "on the units, and may be negative."
        )
        is_differential = measure == "joint" or x.read == "measurements"
        steps.append(
            Step(why, Equation(symbol(name), written, value, symbol(rule)), note if is_differential else None)
        )
    answer = _answer(measure, x=x.name, y=y.name, value=value, unit=unit.name)
    return _TITLES[measure], [*steps, Conclusion(answer)]
