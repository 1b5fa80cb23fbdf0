"""The problems on which other solvers are wrong or hang, and other sizes of the same kinds."""

import math
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import svmopt
from experiments.soundness.reference import Reference
from svmopt import RBF, Linear, Polynomial, Precomputed, Problem
from svmopt.driver.prediction import training_values
from tests.known import HARD, blobs, name_of, problem_of


@pytest.mark.parametrize("solver", ["auto", "exact"])
@pytest.mark.parametrize("case", HARD, ids=name_of)
def test_known_answers(case, solver):
    expected = case["expect"]
    if expected["verdict"] == "refuse":
        with pytest.raises(svmopt.InputError, match="one class|not symmetric"):
            problem_of(case)
        return
    result = svmopt.solve(problem_of(case), solver)
    certificate = result.certificate
    assert certificate.verdict == expected["verdict"]
    assert svmopt.verify(problem_of(case), result.solution).verdict == expected["verdict"]
    if "objective" in expected:
        optimum, digits = Fraction(expected["objective"]), Fraction(1, 10**28)
        assert certificate.lower <= optimum * (1 + digits)
        assert optimum * (1 - digits) <= certificate.upper
        assert certificate.gap <= 1e-6
        assert all(check.passed for check in certificate.checks)
    else:
        assert result.solution is None


def thin(rows, margin):
    """Two classes whose hulls are 2 margin apart, or overlap by that much, at a slant."""
    X, y = blobs(rows)
    X[:, 0] = y * (np.abs(X[:, 0]) + abs(margin))
    X[:2] = [[-margin, 0, 0], [margin, 0, 0]]
    return X @ np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0], y


def kinds(rows):
    X, y = blobs(rows)
    apart, _ = blobs(rows, separation=12)
    lonely = np.where(np.arange(rows), -1, 1)
    return {
        "huge C, linear": Problem(X, y, 1e14),
        "huge C, polynomial": Problem(X, y, 1e10, Polynomial(3, 1.0, 1.0)),
        "huge C, separable RBF": Problem(apart, y, 1e12, RBF(0.5)),
        "tiny C": Problem(X, y, 1e-30, RBF(0.5)),
        "offset, linear": Problem(X + 1e12, y),
        "offset, RBF": Problem(X + 1e9, y, kernel=RBF(0.5)),
        "unscaled polynomial": Problem(10 * X + 64, y, kernel=Polynomial(5, 1.0, 1.0)),
        "scales apart": Problem(X * [1e-6, 1, 1e8], y),
        "thin margin": Problem(*thin(rows, 1e-10), math.inf),
        "one against all": Problem(X * (lonely < 0)[:, None], lonely),
        "copies": Problem(np.round(X), y, 100, RBF(1.0)),
        "huge gamma": Problem(X, y, 10, RBF(1e8)),
    }


@pytest.mark.parametrize("rows", [90, 900])
@pytest.mark.parametrize("kind", kinds(4))
def test_other_sizes_and_magnitudes(kind, rows):
    problem = kinds(rows)[kind]
    solution = (result := svmopt.solve(problem)).solution
    assert result.certificate.verdict == "optimal"
    # The model that predicts is the one that was proven: its losses give the upper bound again.
    margins = problem.signs * training_values(problem, solution)
    if problem.hard:
        assert margins.min() == pytest.approx(1, abs=1e-5)
    else:
        loss = problem.C * np.maximum(0, 1 - margins - 1e-9).sum()
        assert loss <= result.certificate.upper * (1 + 1e-6)


def test_noisy_labels_have_a_hard_rbf_margin_far_beyond_float64():
    result = svmopt.solve(Problem(*blobs(70, 2), math.inf, RBF(0.01)))
    assert (result.certificate.verdict, result.certificate.arithmetic) == ("optimal", "arb")
    assert result.certificate.lower > 1e18


@pytest.mark.parametrize("limit", [1e10, math.inf])
def test_a_separable_precomputed_matrix_clears_its_delta(limit):
    X, y = blobs(80, separation=12)
    certificate = svmopt.solve(Problem(X @ X.T, y, limit, Precomputed())).certificate
    assert certificate.verdict == "optimal"
    assert certificate.delta > 0


@pytest.mark.parametrize("solver", ["auto", "smo", "platt", "exact"])
@pytest.mark.parametrize(
    "problem",
    [
        Problem(*thin(30, -1e-6), math.inf),
        Problem(*thin(30, -1e-12), math.inf, intercept="penalized"),
        Problem(*blobs(30, 2, 0), math.inf, Polynomial(2, 1.0, 1.0)),
        Problem([[0], [1], [0], [5]], [0, 1, 1, 0], math.inf, RBF(1.0), [1, 1, 1, 0]),
        Problem([[1], [2]], [0, 1], math.inf, intercept="none"),
        Problem([[0, 0, 0], [0, 1, 2], [0, 2, 4]], [0, 1, 0], math.inf, Precomputed()),
    ],
    ids=["overlap 1e-6", "overlap 1e-12", "polynomial", "copies", "no intercept", "precomputed"],
)
def test_an_overlap_has_an_exact_witness(problem, solver):
    result = svmopt.solve(problem, solver)
    assert (result.solution, result.certificate.verdict) == (None, "infeasible")
    assert Reference(problem).shows_overlap(result.certificate.witness)


@pytest.mark.parametrize(("C", "optimum", "places"), [(1, 48.875726, 6), (100, 2892.0885, 4)])
def test_unscaled_breast_cancer(C, optimum, places):
    certificate = svmopt.solve(Problem(*load_breast_cancer(return_X_y=True), C)).certificate
    assert certificate.verdict == "optimal"
    assert round(certificate.lower, places) <= optimum <= round(certificate.upper, places)


@pytest.mark.parametrize("kernel", [Linear(), RBF()], ids=str)
def test_a_gap_of_1e_minus_12(kernel):
    problem = Problem(*load_breast_cancer(return_X_y=True), kernel=kernel)
    assert svmopt.solve(problem, gap=1e-12).certificate.gap <= 1e-12
