"""Stored runs. They hold plain values only, and None stands for an absent or infinite number."""

import math
from dataclasses import dataclass

from svmopt.records.problem import HARD_FORMULATIONS

INTERRUPTED = "the comparison was interrupted"
"""The reason given for the runs that Ctrl-C cut off."""


@dataclass(frozen=True)
class Residual:
    """A `Check` of the certificate."""

    name: str
    value: float | None
    threshold: float | None
    worst_row: int | None
    passed: bool


@dataclass(frozen=True)
class Offer:
    """One answer that a solver gave on its way, and what was proven of it."""

    seconds: float
    claim: str
    verdict: str
    upper: float | None
    gap: float | None


@dataclass(frozen=True)
class Run:
    """One solver on one formulation."""

    formulation: str
    solver: str
    status: str
    """`ran`, `skipped`, `failed` or `timeout`."""
    verdict: str | None = None
    """None for a skipped run."""
    lower: float | None = None
    upper: float | None = None
    gap: float | None = None
    seconds: float | None = None
    """Of solving and proving together."""
    claim: str = ""
    """The solver's own last word; `optimal` is a claim of success."""
    reason: str = ""
    arithmetic: str = ""
    objective_lower: float | None = None
    """The model's own objective lies between this and `upper`."""
    checks: tuple[Residual, ...] = ()
    offers: tuple[Offer, ...] = ()
    """The first is the answer at the solver's default tolerance. Empty for several classes."""
    history: tuple[tuple[float, float | None, float | None], ...] = ()
    """The solver's own estimates: seconds, dual objective, primal objective."""

    @property
    def hard(self) -> bool:
        return self.formulation in HARD_FORMULATIONS


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
