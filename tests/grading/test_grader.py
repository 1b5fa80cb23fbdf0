from fractions import Fraction

import pytest

from svmopt import Solution
from svmopt.grading.marking import marked
from svmopt.grading.suite import suite
from tests.known import WORKED


def codes(grade):
    return [finding.code for finding in grade.findings]


@pytest.mark.parametrize("solver", ["platt", "simplified"])
def test_textbook_smos_pass_with_every_step_checked(graded, solver):
    grade = graded(f"def fit(K, y, C, callback): return {solver}(K, y, C, None, callback)")
    assert grade.findings == ()
    assert all(outcome.steps for outcome in grade.outcomes)


@pytest.mark.parametrize("solver", ["with_cvxpy", "with_scipy"])
def test_general_qp_solvers_pass(graded, solver):
    assert graded(f"fit = {solver}").findings == ()


@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        ("swapped_bounds", "no_progress"),
        ("missing_bounds", "box"),
        ("missing_upper_bound", "box"),
        ("clipped_separately", "balance"),
        ("stale_intercept", "intercept_value"),
        ("frozen_intercept", "intercept_frozen"),
        ("negated_intercept", "intercept_sign"),
        ("no_kernel_terms", "intercept_value"),
        ("one_sided", "one_sided_kkt"),
        ("early_stop", "stopped_early"),
    ],
)
def test_each_flaw_is_named_and_shrunk(graded, flaw, code):
    cases = None if flaw in ("one_sided", "early_stop") else 12  # the tiny ones show the others
    grade = graded(f"def fit(K, y, C): return platt(K, y, C, {flaw!r})", cases)
    assert codes(grade)[0] == code
    assert grade.smallest.status == "failed"
    assert len(grade.smallest.case) <= (12 if flaw == "early_stop" else 4)


def test_every_vertex_of_a_non_unique_answer_passes():
    cases = {case.name: case for case in suite("research", 0, 1e-2)}
    tried = 0
    for entry in WORKED:
        for alpha in entry.get("alpha_vertices") or [entry["alpha"]]:
            for b in entry.get("intercept_interval") or [entry["intercept"]]:
                answer = Solution([float(Fraction(a)) for a in alpha], float(Fraction(b)))
                assert marked(cases[entry["name"]], answer, 1e-9, lenient=False)[1] == []
                tried += 1
    assert tried > len(WORKED)


def test_a_linear_solver_gets_features_and_the_linear_cases(graded):
    grade = graded("def fit(X, y, C): return platt(X @ X.T, y, C)")
    assert grade.passed
    assert {outcome.case.problem.kernel.name for outcome in grade.outcomes} == {"linear"}


def test_the_minus_convention(graded):
    source = "def fit(K, y, C): return platt(K, y, C, 'negated_intercept')"
    assert graded(source, 12, convention="minus").passed
    assert codes(graded("fit = platt", 12, convention="minus")) == ["intercept_sign"]


@pytest.mark.parametrize(
    ("detour", "code"),
    [("-alpha", "step_box"), ("alpha * (y > 0)", "step_balance"), ("alpha / 2", "step_descent")],
)
def test_a_bad_step_fails_although_the_answer_is_right(graded, detour, code):
    source = f"""
    def fit(K, y, C, callback=None):
        alpha, b = platt(K, y, C)
        for step in (alpha, {detour}, alpha):
            callback(step)
        return alpha, b
    """
    grade = graded(source, 3)
    assert codes(grade) == [code]
    assert "Step 2" in grade.findings[0].cause


def test_a_tighter_gap_fails_a_textbook_tolerance(graded):
    assert not graded("fit = platt", 16, gap=1e-8).passed


def test_the_research_level_can_be_passed_but_not_by_a_textbook_solver(graded):
    course, research = (suite(level, 0, 1e-2) for level in ("course", "research"))
    added = research[len(course) :]
    assert {"all_rows_identical", "tiny_c_1e-9", "no_free_multiplier"} <= {c.name for c in added}
    assert any(case.problem.hard for case in added)
    for case in added:
        answer = Solution(case.alpha, case.reference.solution.intercept)
        assert marked(case, answer, 1e-2, lenient=False)[1] == []
    grade = graded("fit = platt", len(course) + 2, level="research")
    assert grade.outcomes[-1].case.name == "five_points_1d_poly2"
    assert grade.outcomes[-1].status == "failed"
    assert {outcome.attempts for outcome in grade.outcomes} == {1}


def test_the_seed_chooses_the_drawn_cases():
    def documents(seed):
        return [case.document() for case in suite.__wrapped__("course", seed, 1e-2)]

    assert documents(1) == documents(1) != documents(2)
