"""What the checker has proven."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any


class Verdict(StrEnum):
    """In order from best to worst."""

    OPTIMAL = "optimal"
    UNDECIDED = "undecided"
    SUBOPTIMAL = "suboptimal"
    INVALID = "invalid"
    INFEASIBLE = "infeasible"
    NOT_PSD = "not_psd"


@dataclass(frozen=True)
class Check:
    """One condition of optimality. Values are relative, and explain a verdict without giving it."""

    name: str
    value: float
    threshold: float
    worst_row: int | None = None

    @property
    def passed(self) -> bool:
        return self.value <= self.threshold


CHECK_NAMES = (
    "primal feasibility",
    "dual feasibility",
    "stationarity",
    "complementary slackness",
    "weak duality",
    "strong duality",
    "Mercer",
)
ARITHMETICS = ("float64", "arb", "rational")


@dataclass(frozen=True, eq=False)
class Certificate:
    """``lower <= optimum <= upper``, with every rounding error counted."""

    verdict: Verdict
    lower: float
    upper: float
    checks: tuple[Check, ...] = ()
    reason: str = ""
    """The verdict as a plain sentence."""
    arithmetic: str = "float64"
    delta: float = 0.0
    """The bounds hold for every PSD matrix this close to K in the spectral norm."""
    objective_lower: float = 0.0
    """The model's own objective lies between this and `upper`."""
    intercept_interval: tuple[float, float] | None = None
    """The intercepts that the KKT conditions allow for these multipliers; an estimate."""
    witness: Any = field(default=None, repr=False)
    """One value a row: fractions for `infeasible`, floats for `not_psd`."""
    parts: tuple["Certificate", ...] = field(default=(), repr=False)

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.upper)


def relative_gap(lower: float, upper: float) -> float:
    """(upper - lower) / upper, rounded up; infinite while there is no upper bound."""
    if not (0 < upper < math.inf and math.isfinite(lower)):
        return math.inf
    return round_up(1 - Fraction(lower) / Fraction(upper))


def round_up(value: Fraction) -> float:
    try:
        nearest = float(value)
    except OverflowError:
        return math.inf if value > 0 else math.nextafter(-math.inf, 0)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)


def round_down(value: Fraction) -> float:
    return 0.0 - round_up(-value)


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index)


def combined(parts: Sequence[Certificate]) -> Certificate:
    """The certificate of several binary parts: summed bounds, and the worst verdict and checks."""
    verdict = worst_verdict(part.verdict for part in parts)
    worst = [part for part in parts if part.verdict == verdict]
    checks = [check for part in parts for check in part.checks]
    lower = _sum_down(part.lower for part in parts)
    upper = -_sum_down(-part.upper for part in parts)
    return Certificate(
        verdict,
        lower,
        upper,
        tuple(
            max(named, key=lambda check: (not check.passed, check.value))
            for name in CHECK_NAMES
            if (named := [check for check in checks if check.name == name])
        ),
        f"{len(worst)} of {len(parts)} binary parts are {verdict}. In the worst of them: "
        + max(worst, key=lambda part: part.gap).reason,
        max((part.arithmetic for part in parts), key=ARITHMETICS.index),
        max(part.delta for part in parts),
        _sum_down(part.objective_lower for part in parts),
        parts=tuple(parts),
    )


def _sum_down(values: Iterable[float]) -> float:
    terms = list(values)
    if not all(map(math.isfinite, terms)):
        return sum(terms)
    return round_down(sum(map(Fraction, terms), Fraction(0)))
