"""What is known about whether a Gram matrix is positive semidefinite."""

from dataclasses import dataclass, field
from enum import StrEnum

from svmopt.records.arrays import Floats, Matrix


class MercerVerdict(StrEnum):
    PSD = "psd"
    PSD_WITHIN_ROUNDING = "psd_within_rounding"
    NOT_PSD = "not_psd"
    UNDECIDED = "undecided"


@dataclass(frozen=True, eq=False)
class MercerResult:
    verdict: MercerVerdict
    reason: str
    delta: float = 0.0
    """K + delta I is PSD; or, for `not_psd`, the witness v has v'Kv < -delta v'v."""
    witness: Floats | None = field(default=None, repr=False)
    """One value for each row of X."""
    eigenvalues: Floats | None = field(default=None, repr=False)
    """Descending float64 estimates; of a sample of the rows when they are fewer than the rows."""
    rank: int | None = None
    """How many eigenvalues are above rounding level in magnitude."""
    conditionally_psd: bool = False
    """Not PSD, yet PSD within rounding on the vectors that sum to zero."""
    refuting_points: Matrix | None = field(default=None, repr=False)
    """A few points, rows of X or made from them, whose Gram matrix is proven not PSD."""
    notes: tuple[str, ...] = ()
    deficit: float = field(default=0.0, repr=False)
    """How far below 0 the least eigenvalue may be (for `not_psd`: is), in rounding levels."""

    @property
    def usable(self) -> bool:
        """Whether the SVM on this matrix is proven convex."""
        return self.verdict in (MercerVerdict.PSD, MercerVerdict.PSD_WITHIN_ROUNDING)
