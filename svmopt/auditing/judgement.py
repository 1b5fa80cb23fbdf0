"""The verdict on a model, from the checker's bounds alone.

Two enclosures go in: the model's own objective, and the optimum. The model is `optimal` when its
objective's upper bound is within the gap of the optimum's lower bound, and `suboptimal` when even
its lower bound is further than that from the optimum's upper bound.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from svmopt.records.certificate import (
    Certificate,
    Verdict,
    combined,
    relative_gap,
    round_down,
    round_up,
)
from svmopt.report import numbers

NO_OPTIMUM = (Verdict.NOT_PSD, Verdict.INFEASIBLE)
MULTIPLIER_CHECKS = ("dual feasibility", "stationarity", "complementary slackness")


@dataclass(frozen=True)
class Judgement:
    certificate: Certificate
    """`lower` bounds the optimum; `objective_lower` and `upper` enclose the model's objective."""
    optimum_upper: float

    @property
    def excess(self) -> tuple[float, float]:
        """Encloses objective / optimum - 1."""
        proof = self.certificate
        least, most = 0.0, math.inf
        if _positive(proof.objective_lower, self.optimum_upper):
            least = round_down(Fraction(proof.objective_lower) / Fraction(self.optimum_upper) - 1)
        if _positive(proof.upper, proof.lower):
            most = round_up(Fraction(proof.upper) / Fraction(proof.lower) - 1)
        return max(least, 0.0), most


def judged(own: Certificate, best: Certificate, gap: float, *, multipliers: bool) -> Judgement:
    """`own` is the checker's word on the model, and `best` on our own answer."""
    for proof in (best, own):
        if proof.verdict in NO_OPTIMUM:
            return Judgement(proof, math.inf)
    lower, optimum_upper = max(own.lower, best.lower), min(own.upper, best.upper)
    if relative_gap(lower, own.upper) <= gap:
        verdict = Verdict.OPTIMAL
    elif own.verdict == Verdict.INVALID:
        verdict = Verdict.INVALID
    elif exceeds(own.objective_lower, optimum_upper, gap):
        verdict = Verdict.SUBOPTIMAL
    else:
        verdict = Verdict.UNDECIDED
    checks = tuple(
        replace(check, value=relative_gap(lower, own.upper))
        if check.name == "strong duality"
        else check
        for check in own.checks
        if multipliers or check.name not in MULTIPLIER_CHECKS
    )
    certificate = replace(
        own, verdict=verdict, lower=lower, checks=checks, delta=min(own.delta, best.delta)
    )
    reason = _reason(Judgement(certificate, optimum_upper), own, gap)
    return Judgement(replace(certificate, reason=reason), optimum_upper)


def summed(parts: Sequence[Judgement], names: Sequence[str]) -> Judgement:
    """Several binary parts as one: their bounds add, and the worst verdict stands."""
    if len(parts) == 1:
        return parts[0]
    proofs = [part.certificate for part in parts]
    total = combined(proofs)
    optimum = combined([replace(part.certificate, upper=part.optimum_upper) for part in parts])
    alike = [k for k, proof in enumerate(proofs) if proof.verdict == total.verdict]
    worst = max(alike, key=lambda k: proofs[k].gap)
    reason = (
        f"{len(alike)} of {len(parts)} binary parts {'is' if len(alike) == 1 else 'are'} "
        f"{total.verdict}. The worst is {names[worst]}. "
        + proofs[worst].reason.replace("The model's", "Its")
    )
    return Judgement(replace(total, reason=reason), optimum.upper)


def exceeds(larger: float, smaller: float, gap: float) -> bool:
    """Whether (larger - smaller) / larger > gap, exactly."""
    if not (larger > 0 and math.isfinite(smaller)):
        return False
    return larger == math.inf or 1 - Fraction(smaller) / Fraction(larger) > Fraction(gap)


def excess_text(least: float, most: float) -> str:
    """Such as "2.2%": as few digits as say it, and a range when the bounds differ in them."""
    low, high = (numbers.nearest(100 * value, 2 if value < 1 else 3) for value in (least, most))
    if low == high:
        return f"{low}%"
    if least > 0 and most > 1e-4:
        return f"at least {numbers.percent(least, at_least=True)}"
    return f"at most {numbers.upper(100 * most, 2)}%"


def _reason(judgement: Judgement, own: Certificate, gap: float) -> str:
    proof = judgement.certificate
    if proof.upper == math.inf:
        return own.reason
    least, most = judgement.excess
    if proof.verdict == Verdict.OPTIMAL and numbers.nearest(least, 2) != numbers.nearest(most, 2):
        least = 0.0
    measured = f"The model's objective is {excess_text(least, most)} above the optimum"
    match proof.verdict:
        case Verdict.OPTIMAL:
            return f"{measured}, within the gap of {gap:g} asked for."
        case Verdict.SUBOPTIMAL:
            return f"{measured}, beyond the gap of {gap:g} asked for."
        case Verdict.INVALID:
            return f"{measured}, and it breaks a constraint."
    return f"The bounds are too wide to tell whether the model is within the gap of {gap:g}."


def _positive(*values: float) -> bool:
    return all(0 < value < math.inf for value in values)
