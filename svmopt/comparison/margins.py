"""A two-class model on its training rows, in float64. This describes a model and proves nothing."""

from dataclasses import dataclass

import numpy as np

from svmopt.driver.prediction import training_values
from svmopt.kernels import RBF, Polynomial, Precomputed, Sigmoid
from svmopt.records.arrays import Floats
from svmopt.records.gram import FLOAT64_EPSILON
from svmopt.records.points import Points
from svmopt.records.problem import Problem
from svmopt.records.rows import squared_norms
from svmopt.records.solution import Solution


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One value for each row of positive weight."""

    f: Floats
    margins: Floats
    alpha: Floats
    diagonal: Floats
    """K(x, x)"""
    intercept: float
    features: int

    def noise(self, delta: float) -> Floats:
        """What rounding, and a Gram matrix uncertain by delta, may add to each value of f."""
        lengths = np.sqrt(self.diagonal)
        size = lengths * (np.abs(self.alpha) @ lengths) + abs(self.intercept) + np.abs(self.f)
        terms = len(self.f) + self.features + 100
        return np.asarray(terms * FLOAT64_EPSILON * size + delta * np.linalg.norm(self.alpha))


def binary_parts(problem: Problem) -> list[Problem]:
    return [problem] if len(problem.classes) == 2 else [part for _, part in problem.split()]


def evaluate(problem: Problem, solution: Solution) -> Evaluation:
    binary = problem.binary
    with np.errstate(all="ignore"):
        f = training_values(problem, solution)[binary.rows]
        diagonal = np.maximum(_diagonal(binary.points), 0)
    alpha = np.zeros(len(f)) if solution.alpha is None else solution.alpha[binary.rows]
    return Evaluation(f, binary.y * f, alpha, diagonal, solution.intercept, binary.X.shape[1])


def _diagonal(points: Points) -> Floats:
    match points.kernel:
        case Precomputed():
            return np.asarray(points.X.diagonal())
        case RBF():
            return np.ones(len(points))
        case Polynomial(degree, gamma, coef0):
            return (float(gamma) * squared_norms(points.X) + coef0) ** degree
        case Sigmoid(gamma, coef0):
            return np.tanh(float(gamma) * squared_norms(points.X) + coef0)
    return squared_norms(points.X)
