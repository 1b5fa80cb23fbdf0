"""Judges one answer to one case, and says what in an SMO would go wrong in that way."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmopt.auditing import symptoms
from svmopt.auditing.symptoms import Evidence
from svmopt.driver.checking import verify
from svmopt.grading.case import Case
from svmopt.records.certificate import Verdict, relative_gap
from svmopt.records.finding import Finding
from svmopt.records.solution import Solution
from svmopt.report import numbers
from svmopt.report.numbers import nearest

KKT_MET, KKT_MISSED = 0.005, 0.03
"""A margin this near its target meets a textbook tolerance; one this far clearly misses it."""
LONG_STEP = 0.05
"""Of the largest multiplier: far above the steps that textbook solvers skip as too small."""

_CLIPPING = (
    "Clip only alpha_j, to [L, H]. For unequal labels L = max(0, a_j - a_i) and "
    "H = min(C, C + a_j - a_i); for equal labels L = max(0, a_i + a_j - C) and "
    "H = min(C, a_i + a_j). Then a_i += y_i y_j (old a_j - new a_j)."
)
REMEDIES = {
    "malformed": "Return (alpha, intercept): a finite number for each row, and one more. If it is "
    "NaN, look for a division by eta = 0, or a mean over no free support vectors.",
    "exception": "Run the saved input to see it happen. The arguments are float64 arrays and C.",
    "crash": "Look at compiled code and at very deep recursion.",
    "exit": "Return from the function instead, and put script code under "
    "if __name__ == '__main__'.",
    "timeout": "Count a pair as changed only if its multipliers moved, and cap the iterations.",
    "memory": "Look for a list that grows at every step.",
    "output": "Remove the printing from the inner loop.",
    "stray_process": "Wait for every process that the solver starts.",
    "signed_multipliers": "Return the multipliers themselves, which are never negative.",
    "box": _CLIPPING,
    "balance": "Clipping both multipliers separately breaks this equality. " + _CLIPPING,
    "step_box": _CLIPPING,
    "step_balance": "Call callback after both multipliers have moved. " + _CLIPPING,
    "step_descent": "Check the step a_j += y_j (E_i - E_j) / (K_ii + K_jj - 2 K_ij), and that the "
    "errors E are up to date.",
    "skipped_row": "Let every loop over the rows run from the first to the last: range(n).",
    "no_progress": "Check the KKT test and the sign of eta. With alpha = 0, swapped clipping "
    "bounds also give L = H for every pair of unequal labels.",
    "intercept_frozen": "Update the intercept after each step, and return the updated value.",
    "intercept_sign": "Negate it. If the code uses f(x) = w.x - b, as Platt's paper does, grade "
    "with --convention minus; otherwise with --convention plus.",
    "intercept_value": "For f = w.x + b, after a step b_i = b - E_i - y_i K_ii (change of a_i) - "
    "y_j K_ij (change of a_j), and b_j likewise; take the one whose multiplier is strictly inside "
    "the box. With no such row in the end, take the middle of the interval that the others allow.",
    "one_sided_kkt": "Test both: (y E < -tol and alpha < C) or (y E > tol and alpha > 0).",
    "stopped_early": "Go on until a pass over all rows finds no KKT violation above about 1e-3 "
    "(far less for a huge C); check the iteration limit, the tolerance, "
    "and that the errors E are up to date.",
    "undecided": "The answer is too near the edge of the gap to prove; make it more accurate.",
}
"""In the order in which findings are reported: a cause comes before its consequences."""


def finding(code: str, cause: str) -> Finding:
    return Finding(code, cause, REMEDIES[code])


def marked(
    case: Case, solution: Solution, gap: float, *, lenient: bool, explain: bool = True
) -> tuple[float, list[Finding]]:
    """The proven gap of the answer, and its faults; with none, it passes."""
    evidence = Evidence(case.problem, solution, case.reference.certificate.upper, gap)
    proof = verify(case.problem, solution, gap)
    measured = proof.gap
    with np.errstate(all="ignore"):
        if signed := symptoms.signed_multipliers(evidence):
            return measured, [_for_code(signed)]
        broken = symptoms.broken_box(evidence), symptoms.broken_balance(evidence)
        if any(broken):
            return measured, [_for_code(fault) for fault in broken if fault]
        if proof.verdict == Verdict.OPTIMAL:
            return measured, []
        if lenient and proof.lower >= (1 - gap) * case.reference.certificate.lower:
            # A KKT tolerance leaves margins just short of 1, which a large C magnifies.
            factor = evidence.model.best_stretch(gap / 2)
            stretched = Solution(factor * solution.alpha, factor * solution.intercept)
            measured = min(
                measured, relative_gap(proof.lower, verify(case.problem, stretched, gap).upper)
            )
            if measured <= gap:
                return measured, []
        if proof.verdict == Verdict.UNDECIDED:
            return measured, [finding("undecided", proof.reason)]
        if not explain:
            return measured, [finding("stopped_early", proof.reason)]
        return measured, _causes(case, evidence, measured)


def _for_code(fault: Finding) -> Finding:
    return replace(fault, remedy=REMEDIES[fault.code])


def _causes(case: Case, evidence: Evidence, measured: float) -> list[Finding]:
    model = evidence.model
    if not evidence.solution.alpha.any():
        return [finding("no_progress", "Every multiplier is still 0: no step was ever taken.")]
    if fault := symptoms.wrong_intercept(evidence):
        value = finding("intercept_value", fault.cause.replace("has the wrong sign", "is wrong"))
        return [_for_code(fault), value] if fault.code == "intercept_sign" else [_for_code(fault)]
    alpha, shortfall = evidence.solution.alpha, 1 - model.margins
    dust = 1e-4 * alpha.max()
    should_rise = np.where(alpha < case.problem.C - dust, shortfall, 0)
    should_fall = np.where(alpha > dust, -shortfall, 0)
    violation = np.maximum(should_rise, should_fall)
    row = int(violation.argmax())
    margin = nearest(round(1 - shortfall[row], 9), 4)
    state = f"row {row} has alpha = {nearest(alpha[row], 4)} and margin y f = {margin}"
    if np.delete(violation, row).max() <= KKT_MET and _any_partner_mends(case, evidence, row):
        place = {0: "The first row", len(case) - 1: "The last row"}.get(row, "One row")
        cause = (
            f"{place} is never examined: {state}. It alone breaks the KKT conditions, and a step "
            "with any other row would have moved it."
        )
        return [finding("skipped_row", cause)]
    gap, broken = numbers.gap(measured), f"{state}, which breaks the KKT conditions"
    if not evidence.multipliers_right:
        dual, optimum = nearest(model.dual), nearest(evidence.optimum)
        detail = f"the dual objective is {dual} where the optimum is {optimum}, "
        detail += f"the gap is {gap}, and {broken}"
    elif violation[row] > KKT_MET:
        detail = f"the multipliers are nearly optimal, but the gap is {gap}, and {broken}"
    else:
        detail = (
            f"its tolerance leaves margins off by {nearest(violation[row], 2)}, which with "
            f"C = {nearest(case.problem.C)} makes a gap of {gap}"
        )
    found = [finding("stopped_early", f"It stopped early: {detail}.")]
    # The mirror image is no sign: any solver leaves it while its multipliers are still rising,
    # and one that never tested alpha < C would not have left 0.
    if should_rise.max() <= KKT_MET and should_fall.max() >= KKT_MISSED:
        cause = "The KKT test looks one-sided: every violation left is alpha > 0 with y f > 1"
        found.insert(0, finding("one_sided_kkt", f"{cause}; {state}."))
    return found


def _any_partner_mends(case: Case, evidence: Evidence, row: int) -> bool:
    """Whether this row is still at 0 although every pair with it allows a long step.

    No choice of partners, however unlucky, leaves such a row behind.
    """
    model, alpha, K = evidence.model, evidence.solution.alpha, case.K
    y, shortfall = model.y, 1 - model.margins
    if alpha[row] != 0 or shortfall[row] < KKT_MISSED:
        return False
    slope = shortfall[row] - y[row] * y * shortfall
    curvature = K[row, row] + K.diagonal() - 2 * K[row]
    room = np.where(y == y[row], alpha, case.problem.C - alpha)
    step = np.where(curvature > 0, np.minimum(slope / curvature, room), 0)
    return bool(np.delete(step, row).min() >= LONG_STEP * alpha.max())


def step_finding(fault: dict[str, Any], C: float) -> Finding:
    value, step = nearest(fault["value"]), f"Step {fault['step']}"
    causes = {
        "box": f"{step} leaves the box [0, {nearest(C)}]: alpha[{fault['row']}] is {value}.",
        "balance": f"{step} breaks the equality: the sum of alpha x y is {value}, not 0.",
        "descent": f"{step} goes downhill: it changes the dual objective by {value}.",
    }
    return finding(f"step_{fault['kind']}", causes[fault["kind"]])
