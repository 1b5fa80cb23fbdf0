"""Solves seeded problems, judges damaged candidates, and compares each claim with the reference."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

import svmopt
from experiments.soundness.generators import candidates, random_problem
from experiments.soundness.reference import Reference

FLOAT64_ONLY = 1e-12
"""A time limit that leaves the checker no time for its higher levels."""


def trial(seed: int, max_rows: int = 12) -> tuple[Counter, list[str]]:
    """The verdicts given on one problem, and every claim that was false."""
    random = np.random.default_rng(seed)
    problem, gap = random_problem(random, max_rows), float(random.choice([1e-2, 1e-6, 1e-6, 1e-12]))
    reference, result = Reference(problem), svmopt.solve(problem, gap=gap)
    solved = result.certificate
    counts = Counter({("solve", str(solved.verdict)): 1})
    if solved.verdict not in ("optimal", "infeasible", "not_psd"):
        counts["unproven", _cause(solved)] += 1
    faults = list(false_claims(reference, result.solution, solved, gap))
    if svmopt.verify(problem, result.solution, gap).verdict != solved.verdict:
        faults.append("verify does not reproduce the verdict")
    for candidate in candidates(random, problem, result.solution):
        for mode, limit in (("float64", FLOAT64_ONLY), ("any level", None)):
            certificate = svmopt.verify(problem, candidate, gap, time_limit=limit)
            counts[mode, str(certificate.verdict)] += 1
            faults += false_claims(reference, candidate, certificate, gap)
            if certificate.lower > solved.upper or solved.lower > certificate.upper:
                faults.append("two enclosures of one optimum are disjoint")
            if mode == "float64" and certificate.verdict != "undecided":
                counts["any level", str(certificate.verdict)] += 1
                break
    return counts, [f"seed {seed}: {fault}" for fault in faults]


def false_claims(reference, solution, certificate, gap: float) -> Iterator[str]:
    verdict, at_most = certificate.verdict, reference.at_most
    if verdict == "infeasible":
        if not reference.shows_overlap(certificate.witness):
            yield "the infeasibility witness is wrong"
        return
    if verdict == "not_psd":
        if not reference.shows_negative_curvature(certificate.witness, certificate.delta):
            yield "the negative direction is wrong"
        return
    if solution is None or not certificate.checks[-1].passed:
        if (verdict, certificate.lower, certificate.upper) != ("undecided", 0, math.inf):
            yield "there are bounds with nothing to rest on"
        return
    by_theorem = isinstance(reference.problem.kernel, svmopt.Linear | svmopt.RBF)
    if not by_theorem and not reference.is_semidefinite(certificate.delta):
        yield "K + delta I is not positive semidefinite"
    (primal, _), dual = reference.primal(solution), reference.dual(solution)
    if not at_most(certificate.lower, dual):
        yield f"lower {certificate.lower!r} is above the dual objective"
    if not at_most(primal, certificate.upper):
        yield f"upper {certificate.upper!r} is below the primal objective"
    if not (at_most(certificate.objective_lower, primal) or certificate.objective_lower == 0):
        yield "objective_lower is above the primal objective"
    within = primal != math.inf and at_most(primal * (1 - reference.number(gap)), dual)
    if verdict != "undecided" and within != (verdict == "optimal"):
        stray = reference.problem.intercept == "none" and solution.intercept != 0
        if verdict == "optimal" or not stray:
            yield f"{verdict} is false"
    if verdict == "invalid" and not reference.violation(solution) > gap:
        yield "invalid, though no constraint is broken"


def _cause(certificate) -> str:
    if certificate.delta:
        return "the matrix is PSD only within rounding"
    if not certificate.checks[-1].passed:
        return "Mercer's condition is undecided"
    if not 1e-300 < certificate.upper < 1e300 and not 1e-300 < certificate.lower < 1e300:
        return "the optimum is outside float64's range"
    return "other"
