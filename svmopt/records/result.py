"""What a solve returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from svmopt.records.arrays import Indices
from svmopt.records.certificate import Certificate, Verdict
from svmopt.records.solution import Solution


class Progress(NamedTuple):
    """A solver's own estimates on the way. They prove nothing."""

    seconds: float
    dual: float
    primal: float


class Attempt(NamedTuple):
    """What the solver claimed for one of its candidates, and what was proven about it."""

    seconds: float
    claim: str
    verdict: Verdict
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Result:
    solution: Solution | None
    certificate: Certificate
    solver: str
    formulation: str
    seconds: float
    status: str = "ran"
    """`ran`, `failed`, `timeout` or `interrupted`."""
    claim: str = ""
    """What the solver itself said; `optimal` is a claim of success."""
    methods: tuple[str, ...] = ()
    """The methods that ran, in order."""
    history: tuple[Progress, ...] = field(default=(), repr=False)
    classes: tuple[Any, ...] = ()
    """Sorted; of two, the later is +1."""
    parts: tuple["Result", ...] = field(default=(), repr=False)
    """For more than two classes, one result for each problem of `Problem.split`."""
    rows: Indices | None = field(default=None, repr=False)
    """For a part, the rows of X that its multipliers belong to."""
    attempts: tuple[Attempt, ...] = field(default=(), repr=False)
    """Every candidate of a two-class problem, in order; the best one is the solution."""
