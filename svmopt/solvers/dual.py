"""The one dual that svmopt's own solvers work on, in beta_i = alpha_i y_i:

    maximise    y'beta - beta'(K + offset + diag(ridge)) beta / 2
    subject to  lo <= beta <= hi,  and sum beta = 0 if the intercept is free.

Its gradient is v = y - (K + offset) beta - ridge beta. At the optimum, v_i is the intercept
wherever beta_i is strictly inside its box.
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from svmopt.errors import SolverError
from svmopt.kernels import Linear
from svmopt.records.arrays import Floats, Matrix
from svmopt.records.binary import BinaryProblem
from svmopt.records.rows import without_empty_columns
from svmopt.records.solution import Solution
from svmopt.solvers.intercepts import best_intercept

ROUNDING = 2.0**-53


class Dual:
    """Rows that are identical and have one label become one variable, with the sum of the costs."""

    def __init__(self, problem: BinaryProblem) -> None:
        self.problem = problem
        keys = 2 * problem.points.first_copy + (problem.y > 0)
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        self.rows = np.sort(first)
        self.group = np.searchsorted(self.rows, first)[group]
        self.points, self.y = problem.points.take(self.rows), problem.y[self.rows]
        self.cost = np.bincount(self.group, problem.cost).astype(float)
        self.balanced, self.offset = problem.balanced, problem.kernel_offset
        self.linear = isinstance(problem.kernel, Linear)
        self.ridge = 0.5 / self.cost if problem.squared else np.zeros(len(self))
        self.cap = np.full(len(self), math.inf) if problem.squared else self.cost
        self.lo, self.hi = np.where(self.y > 0, 0, -self.cap), np.where(self.y > 0, self.cap, 0)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def features(self) -> "Features":
        return Features(self.points.X, centred=self.balanced)

    def starting_point(self, start: Solution | None) -> Floats:
        """Feasible multipliers close to a given solution, which may be for another C."""
        if start is None or start.alpha is None:
            return np.zeros(len(self))
        given = np.maximum(start.alpha, 0)
        shares = given / self.problem.weight
        bound = shares >= shares.max() * (1 - 1e-12)
        # Multipliers that share the largest value were at the bound of an earlier C, and most
        # will be at this one's. Scaling them all keeps that, and the balance too.
        if np.isfinite(self.cap).all() and shares.any():
            growth = self.problem.C / shares.max()
            if growth < 1 or (growth < 100 and bound.sum() > max(2, 0.5 * (given > 0).sum())):
                given = np.where(bound, self.problem.cost, given * growth)
        return self.feasible(np.bincount(self.group, given) * self.y)

    def feasible(self, beta: Floats) -> Floats:
        """Clips to the box, then takes any imbalance from the free multipliers first."""
        beta = np.clip(beta, self.lo, self.hi)
        excess = _total(beta) if self.balanced else 0.0
        heavier = np.flatnonzero(beta * excess > 0)
        if len(heavier):
            size = np.abs(beta[heavier])
            free = size < self.cap[heavier]
            if size[free].sum() > abs(excess):
                beta[heavier[free]] *= 1 - abs(excess) / size[free].sum()
            elif abs(excess) > 8 * ROUNDING * size.sum():
                beta[heavier] *= max(0.0, 1 - abs(excess) / size.sum())
        return beta

    def alpha(self, beta: Floats) -> Floats:
        """One multiplier for each row of the problem, shared among copies by their weight."""
        merged, problem = np.abs(beta), self.problem
        if len(self) == len(problem):
            return merged
        share = problem.weight / np.bincount(self.group, problem.weight)[self.group]
        alpha = merged[self.group] * share
        if problem.hard or problem.squared:
            return alpha
        return np.where(
            (merged >= self.cap)[self.group], problem.cost, np.minimum(alpha, problem.cost)
        )

    def intercept(self, beta: Floats, g: Floats) -> float:
        """For the values g_i = <w, phi(x_i)>."""
        if self.balanced:
            return best_intercept(g, self.y, self.cost, squared=self.problem.squared)
        return self.offset * _total(beta)

    def primal(self, norm: float, margins: Floats) -> float:
        """The objective of a model with |w|^2 = norm, the intercept's share included."""
        if self.problem.hard:
            least = margins.min()
            return float(norm / (2 * least * least)) if least > 0 else math.inf
        slack = np.maximum(0, 1 - margins)
        return float(norm / 2 + self.cost @ (slack * slack if self.problem.squared else slack))

    def solution(self, beta: Floats, g: Floats) -> Solution:
        if self.linear:
            return self.linear_solution(beta, self.features.X.T @ beta)
        _require_finite(beta, g)
        return Solution(self.alpha(beta), self.intercept(beta, g))

    def linear_solution(self, beta: Floats, w: Floats, intercept: float | None = None) -> Solution:
        """Stretches the model a little if that saves more loss than it adds norm.

        At a large C, a margin that rounding leaves just under 1 would cost more than the gap.
        """
        features = self.features
        g = features.X @ w
        _require_finite(beta, g)
        b = self.intercept(beta, g) if self.balanced or intercept is None else intercept
        margins = self.y * (g + b)
        norm = float(w @ w) + (b * b / self.offset if self.offset else 0)
        noise = 4 * ROUNDING * (features.reach @ np.abs(w) + abs(b) + 1)
        held = margins[np.abs(beta) < self.cap]
        least = held.min() - noise if len(held) else 1.0
        stretch = 1.0
        if 0.5 < least < 1 and (
            self.problem.hard
            or self.primal(norm / least**2, (margins - noise) / least)
            < self.primal(norm, margins - noise) * (1 - 1e-13)
        ):
            stretch = 1 / least if not self.problem.hard or least < 1 - 2 * noise else 1.0
        w, b = stretch * w, stretch * b
        return Solution(self.alpha(beta), b - float(features.centre @ w), features.widened(w))


class Features:
    """X for the linear kernel. With a free intercept a shift changes nothing, so it is centred."""

    def __init__(self, X: Matrix, *, centred: bool) -> None:
        self.width = X.shape[1]
        X, self.columns = without_empty_columns(X)
        if sparse.issparse(X) and X.nnz > 0.2 * X.shape[0] * X.shape[1]:
            X = X.toarray()
        ends = X.min(axis=0), X.max(axis=0)
        low, high = (end.toarray().ravel() if sparse.issparse(end) else end for end in ends)
        self.reach = np.maximum(-low, high)
        self.centre = np.zeros(X.shape[1])
        if centred and (self.reach > 1.5 * (high - low)).any() and not sparse.issparse(X):
            self.centre = np.where(low == high, low, X.mean(axis=0))
            X = X - self.centre
        self.X = X

    def widened(self, w: Floats) -> Floats:
        whole = np.zeros(self.width)
        whole[self.columns] = w
        return whole


def _total(beta: Floats) -> float:
    """The sum, whose terms cancel; in extended precision where the machine has it."""
    return float(beta.sum(dtype=np.longdouble))


def _require_finite(*vectors: Floats) -> None:
    if not all(np.isfinite(vector).all() for vector in vectors):
        raise SolverError("the values overflow float64")
