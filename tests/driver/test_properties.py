"""Seeded property tests: what must not change the optimum, and what the bounds must contain."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import svmopt
from experiments.soundness.reference import Reference
from svmopt import RBF, Linear, Polynomial, Problem, Solution

SHIFTABLE = [Linear(), RBF(0.5)]
RATIONAL = [Linear(), Polynomial(2, 0.5, 1.0), Polynomial(3, 0.25, 0.0)]


@st.composite
def problems(draw, kernels=(*SHIFTABLE, *RATIONAL[1:])):
    rows = draw(st.integers(2, 10))
    # Eighths, so that a shift by a whole number is exact.
    X = draw(arrays(int, (rows, draw(st.integers(1, 3))), elements=st.integers(-24, 24))) / 8
    y = np.append([-1, 1], draw(arrays(int, rows - 2, elements=st.sampled_from([-1, 1]))))
    return Problem(X, y, 10.0 ** draw(st.integers(-3, 4)), draw(st.sampled_from(kernels)))


def optimum(problem):
    certificate = svmopt.solve(problem, gap=1e-10).certificate
    assert certificate.verdict == "optimal"
    return certificate


def assert_same_optimum(first, second):
    a, b = optimum(first), optimum(second)
    assert max(a.lower, b.lower) <= min(a.upper, b.upper)


@given(problems(), st.integers(0, 99), st.floats(-5, 5))
def test_weak_duality_at_arbitrary_feasible_points(problem, seed, intercept):
    alpha = problem.C * np.random.default_rng(seed).random(len(problem.y))
    totals = {sign: alpha[problem.y == sign].sum() for sign in (-1, 1)}
    alpha *= [min(totals.values()) / totals[sign] for sign in problem.y]
    certificate, best = svmopt.verify(problem, Solution(alpha, intercept)), optimum(problem)
    assert certificate.lower <= best.upper
    assert best.lower <= certificate.upper
    assert certificate.checks[4].passed
    assert certificate.verdict != "invalid"


@given(problems(), st.randoms())
def test_row_order(problem, random):
    order = random.sample(range(len(problem.y)), len(problem.y))
    assert_same_optimum(problem, replace(problem, X=problem.X[order], y=problem.y[order]))


@given(problems())
def test_label_swap(problem):
    assert_same_optimum(problem, replace(problem, y=-problem.y))


@given(problems(SHIFTABLE), st.integers(-(10**9), 10**9))
def test_translation(problem, shift):
    assert_same_optimum(problem, replace(problem, X=problem.X + shift))


@given(problems(), st.sampled_from(["hinge", "squared_hinge"]))
def test_weight_two_is_a_repeated_row(problem, loss):
    rows = np.append(np.arange(len(problem.y)), 0)
    assert_same_optimum(
        replace(problem, sample_weight=np.bincount(rows), loss=loss),
        Problem(problem.X[rows], problem.y[rows], problem.C, problem.kernel, loss=loss),
    )


@given(problems(RATIONAL), st.sampled_from(["auto", "smo"]))
def test_the_bounds_contain_the_optimum_in_rationals(problem, solver):
    exact, reference = svmopt.solve(problem, "exact").solution, Reference(problem)
    assert reference.primal(exact)[0] == reference.dual(exact) == exact.exact.objective
    certificate = svmopt.solve(problem, solver).certificate
    assert certificate.lower <= exact.exact.objective <= certificate.upper
