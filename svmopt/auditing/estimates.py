"""Plain float64 arithmetic on a binary model, for trying out explanations. It proves nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svmopt.driver.prediction import training_values
from svmopt.records.arrays import Floats, Indices
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution


@dataclass(frozen=True, eq=False)
class Estimate:
    """The model f = g + intercept on the rows that take part."""

    problem: Problem
    rows: Indices
    g: Floats
    intercept: float
    norm: float
    """|w|^2"""
    alpha: Floats | None

    @classmethod
    def of(cls, problem: Problem, solution: Solution) -> "Estimate":
        g = training_values(problem, solution) - solution.intercept
        w, alpha, rows = solution.w, solution.alpha, np.flatnonzero(problem.sample_weight)
        norm = float((alpha * problem.signs) @ g if w is None else w @ w)
        own = None if alpha is None else alpha[rows]
        return cls(problem, rows, g[rows], solution.intercept, norm, own)

    @property
    def y(self) -> Floats:
        return self.problem.signs[self.rows]

    @property
    def weight(self) -> Floats:
        return np.asarray(self.problem.sample_weight[self.rows])

    @property
    def squared(self) -> bool:
        return self.problem.loss == "squared_hinge" and not self.problem.hard

    @property
    def margins(self) -> Floats:
        return self.y * (self.g + self.intercept)

    @property
    def penalty(self) -> float:
        """|w|^2, with the intercept's share where it is penalised."""
        if self.problem.intercept != "penalized":
            return self.norm
        return self.norm + float(np.square(self.intercept / self.problem.intercept_scaling))

    @property
    def primal(self) -> float:
        if self.problem.hard:
            least = self.margins.min()
            return float(self.penalty / 2 / least**2) if least > 0 else math.inf
        slack = np.maximum(0, 1 - self.margins)
        loss = self.weight @ (slack**2 if self.squared else slack)
        return float(self.penalty / 2 + self.problem.C * loss)

    @property
    def dual(self) -> float:
        """Of the multipliers as they are, feasible or not."""
        if self.alpha is None:
            return 0.0
        value = self.alpha.sum() - self.penalty / 2
        if self.squared:
            value -= (self.alpha**2 / self.weight).sum() / (4 * self.problem.C)
        return float(value)

    def at(self, intercept: float) -> "Estimate":
        return replace(self, intercept=intercept)

    def at_C(self, C: float) -> "Estimate":
        return replace(self, problem=self.problem.with_C(C))

    def times(self, factor: float) -> "Estimate":
        """The model factor x f."""
        return replace(
            self, g=factor * self.g, intercept=factor * self.intercept, norm=factor**2 * self.norm
        )

    def best_stretch(self, most: float) -> float:
        """The factor from 1 to 1 + most with the least objective. It lifts rows off the hinge."""
        factors = 1 + most * np.concatenate([[0], np.geomspace(1e-4, 1, 25)])
        return float(min(factors, key=lambda factor: self.times(factor).primal))

    def best_intercepts(self) -> tuple[float, float]:
        """The ends of the interval of intercepts that minimise the objective for this w."""
        y, on_margin = self.y, self.y - self.g
        if self.problem.hard:
            middle = float(on_margin[y > 0].max() / 2 + on_margin[y < 0].min() / 2)
            return middle, middle
        cost, ridge = self.problem.C * self.weight, self.problem.intercept == "penalized"

        def slope(b: float) -> float:
            slack = np.maximum(0, y * (on_margin - b))
            pull = cost * (2 * slack if self.squared else slack > 0)
            value = ridge * b / self.problem.intercept_scaling**2 - pull @ y
            return float(value) if abs(value) > 1e-12 * pull.sum() else 0.0

        reach = float(np.abs(on_margin).max()) + 1
        return (
            _boundary(lambda b: slope(b) < 0, -reach, reach),
            _boundary(lambda b: slope(b) > 0, reach, -reach),
        )

    def intercepts_below(self, objective: float) -> tuple[float, float]:
        """The intercepts that keep the objective below this value, which the best one must do."""
        middle = sum(self.best_intercepts()) / 2
        reach = 1e3 * (float(np.abs(self.g).max()) + 1)
        low, high = (
            _boundary(lambda b: self.at(b).primal <= objective, middle, middle + side * reach)
            for side in (-1, 1)
        )
        return low, high


def _boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisects between a point where something holds and one where it does not."""
    for _ in range(70):
        middle = inside / 2 + outside / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
