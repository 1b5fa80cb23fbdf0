"""How the driver and a solver talk.

A solver is a generator of candidates. The driver checks each one and asks for the next only if the
proof fell short, so every further candidate should be a tighter one. A solver returns when it can
do no better, and offers what it has when `Job.expired` turns true. It raises `UnsuitableError`
before any work on a problem it does not take, and `SolverError` when it breaks.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from svmopt.records.binary import BinaryProblem
from svmopt.records.result import Progress
from svmopt.records.solution import Solution

DEFAULT_CACHE_MB = 512.0


@dataclass(frozen=True)
class Candidate:
    solution: Solution | None
    """Over the rows of the binary problem. Multipliers along an unbounded ray count too."""
    claim: str
    """The solver's own word: `optimal`, `stalled`, `time_limit`, `infeasible`, ..."""


@dataclass
class Job:
    """One binary problem to solve, with its budget and its running record."""

    problem: BinaryProblem
    formulation: str
    gap: float
    deadline: float = math.inf
    """On the `time.perf_counter` clock."""
    start: Solution | None = None
    cache_mb: float = DEFAULT_CACHE_MB
    listener: Callable[[Progress], None] | None = None
    interrupted: bool = False
    max_rounds: int | None = None
    """The job expires once it has made more reports than this."""
    delta: float = 0.0
    """The proof must hold for every matrix this close to K."""
    history: list[Progress] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter)
    parent: "Job | None" = None
    """A job that this one is a step of, and whose limits it shares."""

    def step(self, problem: BinaryProblem, gap: float, start: Solution | None = None) -> "Job":
        """An easier problem, solved for the start that it gives."""
        return Job(problem, self.formulation, gap, start=start, cache_mb=self.cache_mb, parent=self)

    def remaining(self) -> float:
        if self.parent:
            return self.parent.remaining()
        if self.interrupted or self.out_of_rounds():
            return 0.0
        return max(0.0, self.deadline - time.perf_counter())

    def out_of_rounds(self) -> bool:
        return self.max_rounds is not None and len(self.history) > self.max_rounds

    def expired(self) -> bool:
        return self.remaining() == 0

    def report(self, dual: float, primal: float) -> None:
        progress = Progress(time.perf_counter() - self.began, float(dual), float(primal))
        self.history.append(progress)
        if self.listener:
            self.listener(progress)


Solver: TypeAlias = Callable[[Job], Iterator[Candidate]]
