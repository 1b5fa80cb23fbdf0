"""Each cross-check passes on true runs and fails on a corrupted one."""

import math
from dataclasses import replace

import pytest

import svmopt
from svmopt.comparison import cross_checks
from svmopt.records.runs import Run
from tests.known import blobs


def run(lower, upper, formulation="soft-dual", verdict="optimal"):
    return Run(formulation, "smo", "ran", verdict, lower, upper)


def test_loose_runs_can_prove_the_optimum_together():
    answer = cross_checks.enclosure(
        [run(1, 2 + 1e-7), run(2, 3), run(9, 9, "hard-dual")], False, 1e-6
    )
    assert (answer.verdict, answer.lower, answer.upper) == ("optimal", 2, 2 + 1e-7)


@pytest.mark.parametrize(
    "runs",
    [
        [run(1, 2), run(math.nextafter(2, 3), 3, "soft-primal")],
        [run(1, 2, "hard-dual"), run(None, None, "hard-primal", "infeasible")],
    ],
)
def test_contradicting_runs_prove_nothing(runs):
    assert cross_checks.enclosures_intersect(runs).passed is False
    assert cross_checks.enclosure(runs, runs[0].hard, 1e-6).verdict == "undecided"


def test_the_two_margins_are_not_held_against_each_other():
    assert cross_checks.enclosures_intersect([run(1, 2), run(2, 3), run(8, 9, "hard-dual")]).passed


@pytest.mark.parametrize(
    ("hinge", "passed"),
    [((1, 1 + 1e-9), True), ((2, 2), False), ((0.5, 2), None), ((1, None), None)],
)
def test_hinge_against_slack(hinge, passed):
    runs = [run(1, 1, "soft-primal"), run(*hinge, "hinge-primal")]
    check = cross_checks.optima_equal("", runs, ["hinge-primal"], ["soft-primal"], 1e-6)
    assert check.passed is passed


@pytest.mark.parametrize("C", [1.0, math.inf])
def test_decision_values(C):
    problem = svmopt.Problem(*blobs(20), C, svmopt.RBF(1.0))
    tight, loose = (svmopt.solve(problem, "platt", gap=gap) for gap in (1e-9, 1e-2))
    assert cross_checks.decisions_agree(problem, [tight, loose]).passed
    alpha = tight.solution.alpha.copy()
    alpha[alpha.argmax()] *= 1.01
    wrong = replace(tight, solution=replace(tight.solution, alpha=alpha))
    assert cross_checks.decisions_agree(problem, [tight, wrong]).passed is False


def test_another_intercept_is_no_disagreement():
    problem = svmopt.Problem([[-1], [1]], [-1, 1], 0.25)
    result = svmopt.solve(problem)
    ends = [replace(result, solution=svmopt.Solution([0.25] * 2, b)) for b in (-0.5, 0.5)]
    assert cross_checks.decisions_agree(problem, ends).passed


def test_soft_against_hard():
    problem = svmopt.Problem(*blobs(20), 0.01, svmopt.RBF(1.0), [0.01, 1] * 10)
    hard = svmopt.solve(problem.with_C(math.inf))
    assert cross_checks.soft_reaches_hard(problem, hard, [], 1e-6, None).passed
    halved = replace(hard, solution=replace(hard.solution, alpha=hard.solution.alpha / 4))
    assert cross_checks.soft_reaches_hard(problem, halved, [], 1e-6, None).passed is False
