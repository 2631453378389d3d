"""The working of a nearest-neighbour estimate."""

from chalkwork.information.neighbours import Estimate, K
from chalkwork.information.notation import LN2, Unit, digamma, ln
from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, symbol
from chalkwork.working.steps import Step


def estimate_step(estimate: Estimate, name: str, unit: Unit, kept: float) -> Step:
    """``kept`` is the estimate, once it is brought within what is possible."""
    n, k, means = Number(estimate.sizes[0]), Number(K), [*map(Number, estimate.means)]
    if estimate.method == "entropy":
        why = _(
            "Where the density is high, neighbours are close. Take each point's distance r to its third "
            "nearest neighbour (k = 3), and average ln 2r."
        )
        rule, written = "ψ(n) − ψ(k) + mean(ln 2r)", digamma(n) - digamma(k) + means[0]
    elif estimate.method == "pairs":
        why = _(
            "Replace the values by their ranks, which have no units. Round each point draw the square that "
            "reaches its third nearest neighbour (k = 3), and count the points a and b in the two strips "
            "that cross there. With dependence, the square fills while the strips are still narrow."
        )
        rule, written = "ψ(n) + ψ(k) − mean(ψ(a) + ψ(b))", digamma(n) + digamma(k) - means[0]
    elif estimate.method == "labels":
        why = _(
            "Replace the measurements by their ranks, which have no units. From each point go to its k-th "
            "nearest neighbour among the c with its label (k = 3, or less for a rare label), and count the "
            "points m of any label that are nearer. Where labels keep apart, m is small."
        )
        rule = "ψ(n) + mean(ψ(k)) − mean(ψ(c)) − mean(ψ(m))"
        written = digamma(n) + means[0] - means[1] - means[2]
    else:
        why = _(
            "Pool the n values of p with the m of q. From each of p's, count the points a up to its third "
            "nearest neighbour in q, and b up to its third nearest in p. Where q is the thinner, a is larger."
        )
        rule = "mean(ψ(a)) − mean(ψ(b)) + ln(m / (n − 1))"
        written = means[0] - means[1] + ln(Number(estimate.sizes[1]) / (n - 1))
    value = unit.from_bits(estimate.nats / LN2)
    return Step(
        why,
        _("Equal values were taken to be rounded, and spread apart by fixed noise.")
        if estimate.tied
        else None,
        _("One sample is rounded to steps of {step}, so the other was rounded likewise.", step=estimate.step)
        if estimate.step
        else None,
        _("The digamma function ψ is the logarithm, corrected for small counts."),
        Equation(
            symbol(name), unit.from_nats(written), value, unit.from_nats(symbol(f"[{rule}]")), blur=1e-9
        ),
        clipped(value, kept),
    )


def clipped(raw: float, value: float) -> Message | None:
    if abs(raw - value) < 1e-9:
        return None
    return _(
        "Sampling error took the estimate past what is possible, so it is brought back to {value}.",
        value=value,
    )
