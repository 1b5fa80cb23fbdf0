"""A fitted classifier that stands without its training data."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from svmopt.errors import InputError
from svmopt.kernels import Kernel
from svmopt.records.arrays import Array, Floats, Indices, Matrix
from svmopt.records.certificate import Certificate
from svmopt.records.preparation import Preparation
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution


@dataclass(frozen=True, eq=False)
class Part:
    """The decision function of one pair of classes, positive for the later one."""

    support: Indices
    """Ascending positions in `Model.support_rows`."""
    signs: Floats
    solution: Solution
    """With one multiplier for each entry of `support`."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    kernel: Kernel
    C: float
    loss: str
    intercept: str
    intercept_scaling: float
    classes: Array
    rows: int
    """The number of training rows."""
    support_rows: Indices
    """The training rows, ascending, that have a multiplier in some part."""
    support_vectors: Matrix | None
    """Those rows after preparation; None for a precomputed kernel."""
    parts: tuple[Part, ...]
    """In the order of `pairs`."""
    certificate: Certificate
    solver: str
    formulation: str
    preparation: Preparation = field(kw_only=True)
    data_name: str = ""
    digest: str = ""
    """`digest_of` the prepared training data."""

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    def solution_for(self, problem: Problem) -> Solution:
        """The model as a candidate for `verify`, given the problem that it was fitted to."""
        if len(problem.y) != self.rows or len(problem.classes) != len(self.classes):
            raise InputError(
                f"the model was fitted to {self.rows} rows in {len(self.classes)} classes, not to "
                f"{len(problem.y)} rows in {len(problem.classes)}"
            )
        if len(self.parts) == 1:
            return self._spread(self.parts[0], np.arange(self.rows))
        splits = zip(self.parts, problem.split(), strict=True)
        return Solution(parts=tuple(self._spread(part, rows) for part, (rows, _) in splits))

    def _spread(self, part: Part, rows: Indices) -> Solution:
        support = self.support_rows[part.support]
        if not np.isin(support, rows).all():
            raise InputError("the model's support vectors have other labels in this data")
        return part.solution.spread(np.searchsorted(rows, support), len(rows))

    def coefficients(self) -> tuple[Indices, Indices, Floats]:
        """LIBSVM's layout: the support vectors' order, their count by class, and the multipliers.

        Pair (i, j) has alpha y in row j - 1 of class i's columns and in row i of class j's, with
        y = +1 for the earlier class.
        """
        owner = np.zeros(len(self.support_rows), dtype=np.intp)
        table = np.zeros((len(self.classes) - 1, len(owner)))
        for (i, j), part in zip(self.pairs, self.parts, strict=True):
            if len(part.support):
                later = part.signs > 0
                owner[part.support] = np.where(later, j, i)
                table[np.where(later, i, j - 1), part.support] = -part.signs * part.solution.alpha
        order = np.argsort(owner, kind="stable")
        return order, np.bincount(owner, minlength=len(self.classes)), table[:, order]
