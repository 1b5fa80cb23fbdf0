import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_kernels

import svmopt
from experiments.soundness.reference import Reference
from svmopt import RBF, Linear, Polynomial, Precomputed, Problem, Sigmoid, Solution
from svmopt.driver.prediction import decision_values, training_values
from tests.known import HARD, blobs, problem_of

SUPPORT, SIGNS = blobs(50, 60)
NEW = blobs(70, 60, seed=1)[0]
MODEL = Solution(np.random.default_rng(0).random(50), 0.25)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "kernel", [Linear(), RBF(0.02), Polynomial(3, 0.1, 1.0), Sigmoid(0.1, -1.0)], ids=str
)
def test_values_match_the_textbook_expansion(kernel, stored):
    K = pairwise_kernels(NEW, SUPPORT, kernel.name, **vars(kernel))
    expected = K @ (MODEL.alpha * SIGNS) + 0.25
    assert decision_values(kernel, stored(SUPPORT), SIGNS, MODEL, NEW) == pytest.approx(expected)
    assert decision_values(Precomputed(), None, SIGNS, MODEL, stored(K)) == pytest.approx(expected)


def test_a_kernel_function():
    values = decision_values(lambda A, B: A @ B.T, SUPPORT, SIGNS, MODEL, NEW)
    assert values == pytest.approx(NEW @ SUPPORT.T @ (MODEL.alpha * SIGNS) + 0.25)


@pytest.mark.parametrize("name", ["hard_rbf_noisy", "poly5_unscaled"])
def test_extra_digits_reach_the_prediction(name):
    problem = problem_of(next(case for case in HARD if case["name"] == name))
    solution, reference = svmopt.solve(problem).solution, Reference(problem)
    g = reference.K @ (reference.vector(solution.exact.alpha) * reference.y)
    expected = (g + reference.number(solution.exact.intercept)).astype(float)
    assert training_values(problem, solution) == pytest.approx(expected, rel=1e-8)
    values = decision_values(problem.kernel, problem.X, problem.signs, solution, problem.X)
    assert values == pytest.approx(expected, rel=1e-8)


def test_linear_multipliers_without_w():
    values = training_values(Problem([[0], [1], [2]], [0, 1, 1]), Solution([2, 2, 0], -1))
    assert values == pytest.approx([-1, 1, 3])


def test_a_value_too_small_to_have_a_proven_sign_is_zero():
    support, signs = np.array([[0.0], [1.0]]), np.array([-1.0, 1.0])
    values = decision_values(RBF(1.0), support, signs, Solution([2, 1]), [[10], [20]])
    assert values == pytest.approx([np.exp(-81) - 2 * np.exp(-100), 0], rel=1e-12, abs=0)
