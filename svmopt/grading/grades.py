"""The settings of a grading, and what it found."""

from dataclasses import dataclass

from svmopt.errors import require_choice, require_gap, require_positive, require_whole
from svmopt.grading.case import Case
from svmopt.grading.submissions import Submission
from svmopt.records.finding import Finding
from svmopt.records.solution import Solution

LEVELS = ("course", "research")
CONVENTIONS = {"plus": 1.0, "minus": -1.0}
"""The sign of b in the submission's f(x) = w.x + b or w.x - b."""


@dataclass(frozen=True)
class Rules:
    level: str = "course"
    convention: str = "plus"
    gap: float = 1e-2
    seed: int = 0
    time_limit: float = 20.0
    memory_limit: float = 2048.0
    """In MB."""

    def __post_init__(self) -> None:
        require_choice("level", self.level, LEVELS)
        require_choice("convention", self.convention, CONVENTIONS)
        require_gap(self.gap)
        require_whole("the seed", self.seed, 0)
        require_positive("the time limit", self.time_limit)
        require_positive("the memory limit", self.memory_limit)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One submission on one case."""

    case: Case
    status: str
    """`passed`, `failed`, or `skipped` after an earlier case had to be ended by force."""
    findings: tuple[Finding, ...] = ()
    gap: float | None = None
    solution: Solution | None = None
    """With its intercept in the sense of w.x + intercept."""
    attempts: int = 1
    steps: int = 0
    """How many were reported to the callback."""
    output: str = ""


@dataclass(frozen=True, eq=False)
class Grade:
    submission: Submission
    outcomes: tuple[Outcome, ...]
    findings: tuple[Finding, ...]
    """One of each kind, the likeliest cause first."""
    smallest: Outcome | None = None
    """The smallest input found that shows the first finding."""

    @property
    def passed(self) -> bool:
        return not self.findings

    def count(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)

    def cases_with(self, code: str) -> list[str]:
        return [o.case.name for o in self.outcomes if any(f.code == code for f in o.findings)]
