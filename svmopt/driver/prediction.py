"""Decision values of the model that was proven, with as many digits as they need."""

from fractions import Fraction

import numpy as np
from scipy import sparse

from svmopt.errors import InputError
from svmopt.kernels import Kernel, Linear, NamedKernel, Precomputed
from svmopt.proofs.float_level import FloatLevel
from svmopt.proofs.intervals import Intervals, OutOfRangeError, Range
from svmopt.records.arrays import Floats, Indices, Matrix, as_matrix
from svmopt.records.gram import call_kernel
from svmopt.records.points import Points
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution
from svmopt.runtime.threads import thread_limit

TOLERANCE = 1e-9
"""Of a decision value, relative to 1 + its size. Beyond this, finer arithmetic takes over."""
MAX_BITS = 8192


def decision_values(
    kernel: Kernel, support: Matrix, signs: Floats, solution: Solution, X: Matrix
) -> Floats:
    """f on the rows of X. `support` holds the training rows of `solution.alpha` and `signs`.

    For a precomputed kernel, X has one column for each of those rows, and `support` is unused.
    """
    X = as_matrix(X)
    if not isinstance(kernel, NamedKernel):
        X, kernel = call_kernel(kernel, X, support)[0], Precomputed()
    given = isinstance(kernel, Precomputed)
    width = len(solution.w) if solution.w is not None else len(signs) if given else support.shape[1]
    if X.shape[1] != width:
        raise InputError(f"X has {X.shape[1]} columns, but the model expects {width}")
    if solution.w is not None or given:
        return _values(
            Points(X, Linear()),
            np.arange(X.shape[0]),
            solution,
            None if solution.w is not None else signs,
            None,
        )
    either = sparse.issparse(X) or sparse.issparse(support)
    both = (
        sparse.vstack([sparse.csr_array(support), sparse.csr_array(X)], "csr")
        if either
        else np.vstack([support, X])
    )
    count = len(signs)
    return _values(
        Points(both, kernel), count + np.arange(X.shape[0]), solution, signs, np.arange(count)
    )


def training_values(problem: Problem, solution: Solution) -> Floats:
    """f on every row of a two-class problem."""
    points, rows = problem.points, np.arange(len(problem.y))
    if solution.w is not None:
        return _values(points, rows, solution, None, None)
    return _values(points, rows, solution, problem.signs, rows)


def _values(
    points: Points, rows: Indices, solution: Solution, signs: Floats | None, support: Indices | None
) -> Floats:
    """The checker's own tiles, whose error bounds say which rows need more digits.

    Without `support`, the rows' entries multiply w, or else the signed multipliers, directly.
    """
    exact = solution.exact
    intercept = Range.of(Fraction((exact or solution).intercept))

    def enclosed(level: "FloatLevel", rows: Indices) -> Intervals:
        if signs is None:
            vector = level.vector(solution.w, exact and exact.w)
        else:
            vector = level.vector(solution.alpha, exact and exact.alpha).signed(signs)
        if support is None:
            g = type(level)(Points(points.X[rows], Linear())).apply(vector)
        else:
            used = vector.nonzero()
            g = level.expand(support[used], vector[used], rows)
        return g + g.constant(intercept)

    values, open_rows, bits = np.full(len(rows), np.nan), np.arange(len(rows)), 0
    with thread_limit(), np.errstate(all="ignore"):
        while len(open_rows) and bits <= MAX_BITS:
            if bits:
                from svmopt.proofs.exact_level import ExactLevel
            try:
                f = enclosed(
                    ExactLevel(points, bits) if bits else FloatLevel(points), rows[open_rows]
                )
            except OutOfRangeError:
                bits = max(128, 2 * bits)
                continue
            values[open_rows] = found = f.estimate()
            width = Intervals.of(f.hi - f.lo).estimate()
            tolerance = TOLERANCE if exact or bits else 1e-6
            open_rows = open_rows[
                ~((width <= tolerance * (1 + np.abs(found))) & (np.isfinite(found) | bool(bits)))
            ]
            bits = max(128, 2 * bits)
    return values
