"""The stored runs of a plan, and their summary."""

from dataclasses import dataclass

from svmopt.errors import require_choice
from svmopt.records.anatomy import Anatomy
from svmopt.records.certificate import Verdict
from svmopt.records.comparison import Enclosure
from svmopt.records.kernel_setting import KernelSetting
from svmopt.records.problem import FORMULATIONS
from svmopt.records.runs import Run


@dataclass(frozen=True)
class Statement:
    """What defines a problem. Names and paths play no part."""

    data_sha256: str
    """Of the features, labels and weights after preparation."""
    epsilon: float
    """The spacing of the type that a precomputed kernel came in."""
    kernel: KernelSetting
    C: float | None
    """None for the hard margin."""
    loss: str
    intercept: str
    intercept_scaling: float


@dataclass(frozen=True)
class Cell:
    """What defines a run, and so its key."""

    problem: Statement
    formulation: str
    solver: str
    gap: float
    time_limit: float
    threads: int
    versions: dict[str, str]


@dataclass(frozen=True)
class StoredRun:
    cell: Cell
    run: Run
    anatomy: Anatomy | None
    machine: str
    date: str

    def __post_init__(self) -> None:
        require_choice("formulation", self.run.formulation, FORMULATIONS)
        require_choice("status", self.run.status, ("ran", "skipped", "failed", "timeout"))
        require_choice("verdict", self.run.verdict or "undecided", list(Verdict))


@dataclass(frozen=True)
class Entry:
    """One problem of a plan, with its runs and what they prove together."""

    data: str
    rows: int
    features: int
    problem: Statement
    answer: Enclosure
    consistent: bool
    runs: tuple[StoredRun, ...]

    @property
    def settled(self) -> bool:
        return self.answer.verdict != "undecided"


@dataclass(frozen=True)
class GridRecord:
    name: str
    gap: float
    time_limit: float
    planned: int
    """The number of runs in the plan. Fewer are here after an interruption."""
    entries: tuple[Entry, ...]
    preparation: tuple[str, ...]
    command: str

    @property
    def runs(self) -> list[StoredRun]:
        return [stored for entry in self.entries for stored in entry.runs]

    @property
    def proven(self) -> bool:
        return len(self.runs) == self.planned and all(entry.settled for entry in self.entries)
