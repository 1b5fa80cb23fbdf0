"""The textbook's objectives in plain Python, sharing no code with the checker.

Rational kernels are computed in fractions, and the others with mpmath at 1,500 bits.
"""

import math
from fractions import Fraction

import mpmath
import numpy as np
from scipy import sparse

import svmopt

_context = mpmath.mp.clone()
_context.prec = 1500


class Reference:
    """A two-class problem in exact numbers."""

    def __init__(self, problem: svmopt.Problem) -> None:
        self.problem, kernel = problem, problem.kernel
        self.rational = not isinstance(kernel, svmopt.RBF | svmopt.Sigmoid)
        X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
        self.X = np.array([self.vector(row) for row in X])
        self.K = self._gram()
        self.y = problem.signs.astype(int).astype(object)
        self.weight = self.vector(problem.sample_weight)
        self.part = problem.sample_weight > 0
        self.cost = None if problem.hard else self.weight * self.number(problem.C)
        self.squared = problem.loss == "squared_hinge" and not problem.hard
        self.offset = self.number(problem.intercept_scaling) ** 2 * (
            problem.intercept == "penalized"
        )

    def number(self, value):
        top, bottom = value.as_integer_ratio()
        return Fraction(top, bottom) if self.rational else _context.mpf(top) / bottom

    def vector(self, values):
        return np.array([self.number(value) for value in values], dtype=object)

    def at_most(self, a, b) -> bool:
        """a <= b, where either may be a float; mpmath's own rounding is allowed for."""
        if math.inf in (a, b):
            return b == math.inf
        a, b = (self.number(x) if isinstance(x, float) else x for x in (a, b))
        return bool(a <= b + (0 if self.rational else abs(b) * _context.mpf(2) ** -700))

    def primal(self, solution: svmopt.Solution):
        """The model's objective, and its least margin."""
        source = solution.exact or solution
        b = self.number(source.intercept) * (self.problem.intercept != "none")
        if source.w is not None:
            w = self.vector(source.w)
            g, norm = self.X @ w, w @ w
        else:
            beta = self.vector(source.alpha) * self.y
            g = self.K @ beta
            norm = beta @ g
        norm += b * b / self.offset if self.offset else 0
        margins = (self.y * (g + b))[self.part]
        least = min(margins)
        if self.cost is None:
            return (norm / (2 * least**2) if least > 0 else math.inf), least
        slack = np.array([max(1 - margin, 0) for margin in margins], dtype=object)
        return norm / 2 + self.cost[self.part] @ slack ** (1 + self.squared), least

    def dual(self, solution: svmopt.Solution):
        """The dual objective of the repaired multipliers, or 0 if that is more."""
        if solution.alpha is None:
            return 0
        alpha = np.maximum(self.vector((solution.exact or solution).alpha), 0) * self.part.astype(
            object
        )
        if self.cost is not None and not self.squared:
            alpha = np.minimum(alpha, self.cost)
        if self.problem.intercept == "free":
            totals = {sign: sum(alpha[self.y == sign]) for sign in (1, -1)}
            heavier = max(totals, key=totals.get)
            if totals[heavier]:
                alpha[self.y == heavier] *= totals[-heavier] / totals[heavier]
        beta = alpha * self.y
        value = sum(alpha) - (beta @ self.K @ beta + self.offset * sum(beta) ** 2) / self.number(2)
        if self.squared:
            value -= sum(alpha[self.part] ** 2 / (4 * self.cost[self.part]))
        return max(value, 0)

    def violation(self, solution: svmopt.Solution):
        """The largest relative amount by which a constraint is broken."""
        source, amounts = solution.exact or solution, [0]
        if self.problem.intercept == "none":
            amounts.append(abs(self.number(source.intercept)))
        if self.cost is None:
            amounts.append(1 - self.primal(solution)[1])
        if solution.alpha is not None and any(alpha := self.vector(source.alpha)):
            amounts += list(np.where(self.part, -alpha, abs(alpha)) / max(abs(alpha)))
            if self.cost is not None and not self.squared:
                amounts += list(alpha[self.part] / self.cost[self.part] - 1)
            if self.problem.intercept == "free":
                amounts.append(abs(alpha @ self.y) / sum(abs(alpha)))
        return max(amounts)

    def shows_overlap(self, witness) -> bool:
        v = self.vector(witness)
        sums = [
            sum(Fraction(x) for x, y in zip(witness, self.y, strict=True) if y == s)
            for s in (1, -1)
        ]
        normalised = sum(sums) == 1 if self.problem.intercept == "none" else sums == [1, 1]
        curvature = (v * self.y) @ self.K @ (v * self.y)
        return normalised and min(v) >= 0 and not any(v[~self.part]) and curvature == 0

    def shows_negative_curvature(self, witness, delta: float) -> bool:
        v = self.vector(witness)
        return bool(v @ self.K @ v < -self.number(delta) * (v @ v))

    def is_semidefinite(self, delta: float) -> bool:
        """Of K + delta I on the rows that take part, by symmetric elimination."""
        A = self.K[np.ix_(self.part, self.part)]
        A = A + np.diag(self.vector([delta] * len(A)))
        noise = 0 if self.rational else abs(A).max() * _context.mpf(2) ** -700
        while len(A):
            at = int(A.diagonal().argmax())
            if A[at, at] <= noise:
                return bool(abs(A).max() <= noise)
            rest = np.arange(len(A)) != at
            A = A[np.ix_(rest, rest)] - np.outer(A[rest, at], A[at, rest]) / A[at, at]
        return True

    def _gram(self):
        kernel, X = self.problem.kernel, self.X
        if isinstance(kernel, svmopt.Precomputed):
            return X
        if isinstance(kernel, svmopt.Linear):
            return X @ X.T
        gamma = self.number(kernel.gamma)
        if isinstance(kernel, svmopt.RBF):
            distances = ((X[:, None] - X[None]) ** 2).sum(axis=2)
            return np.frompyfunc(_context.exp, 1, 1)(distances * -gamma)
        base = X @ X.T * gamma + self.number(kernel.coef0)
        if isinstance(kernel, svmopt.Sigmoid):
            return np.frompyfunc(_context.tanh, 1, 1)(base)
        return base**kernel.degree
