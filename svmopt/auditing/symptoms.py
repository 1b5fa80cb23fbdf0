"""Faults that show in the model itself. Each function returns its finding, or None."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from svmopt.auditing.estimates import Estimate
from svmopt.kernels import RBF, Precomputed
from svmopt.records.arrays import dense
from svmopt.records.finding import Finding
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution
from svmopt.report.numbers import nearest

BAD_SPREAD = 300.0
"""Features whose sizes differ by more than this factor make the dual ill-conditioned."""
LOOSE_TOLERANCE = 0.02
"""Margins missed by less than this are put down to a stopping rule."""


@dataclass(frozen=True, eq=False)
class Evidence:
    problem: Problem
    solution: Solution
    optimum: float
    gap: float

    @cached_property
    def model(self) -> Estimate:
        return Estimate.of(self.problem, self.solution)

    def shortfall(self, model: Estimate) -> float:
        objective = model.primal
        return 1 - self.optimum / objective if 0 < objective < math.inf else 1.0

    @cached_property
    def enough(self) -> float:
        """An explanation must leave a relative gap no larger than this."""
        own = self.shortfall(self.model)
        return min(own / 2, max(self.gap, min(1e-2, own / 10)))

    def mended_by(self, model: Estimate) -> bool:
        return self.shortfall(model) <= self.enough

    def mended_by_stretching(self, model: Estimate) -> bool:
        """Forgives margins that a stopping rule left just short of 1."""
        return self.mended_by(model.times(model.best_stretch(LOOSE_TOLERANCE)))

    @cached_property
    def multipliers_right(self) -> bool:
        near = abs(1 - self.model.dual / self.optimum) <= self.gap
        return near and not broken_box(self) and not broken_balance(self)


def signed_multipliers(evidence: Evidence) -> Finding | None:
    alpha, y = evidence.model.alpha, evidence.model.y
    if alpha is None:
        return None
    clear = np.abs(alpha) > evidence.gap * np.abs(alpha).max()
    if len(set(y[clear])) < 2 or len(set(np.sign(alpha * y)[clear])) > 1:
        return None
    return Finding(
        "signed_multipliers",
        "alpha is negative on one class and positive on the other, so it holds alpha x y.",
        "Give the multipliers themselves, which are never negative.",
    )


def broken_box(evidence: Evidence) -> Finding | None:
    problem, alpha = evidence.problem, evidence.solution.alpha
    if alpha is None:
        return None
    unbounded = problem.hard or evidence.model.squared
    top = np.where(problem.sample_weight > 0, math.inf, 0.0)
    top = top if unbounded else problem.C * problem.sample_weight
    outside = np.maximum(-alpha, alpha - top)
    broken = outside > evidence.gap * np.abs(alpha).max()
    if not broken.any():
        return None
    row, others = int(outside.argmax()), int(broken.sum()) - 1
    bound = "below 0" if alpha[row] < 0 else f"above its bound C = {nearest(top[row])}"
    more = (
        f", and {others} more lie outside" if others > 1 else ", and 1 more lies outside" * others
    )
    return Finding(
        "box",
        f"The box 0 <= alpha <= C is broken: alpha[{row}] is {nearest(alpha[row])}, {bound}{more}.",
        "Check that C, the weights and the labels are those of the fit, and that the solver "
        "clips its multipliers.",
    )


def broken_balance(evidence: Evidence) -> Finding | None:
    alpha = evidence.solution.alpha
    if alpha is None or evidence.problem.intercept != "free":
        return None
    total, size = float(alpha @ evidence.problem.signs), float(np.abs(alpha).sum())
    if abs(total) <= evidence.gap * size:
        return None
    return Finding(
        "balance",
        f"The sum of alpha x y is {nearest(total, 4)}, not 0 (the multipliers sum to "
        f"{nearest(size, 4)}).",
        "A free intercept needs this equality, so multipliers must move in pairs. If the solver "
        "penalises its intercept or has none, audit it as such.",
    )


def broken_margin(evidence: Evidence) -> Finding | None:
    model = evidence.model
    wrong = int((model.margins <= 0).sum())
    if not (evidence.problem.hard and wrong):
        return None
    return Finding(
        "margin",
        f"A hard margin must separate the classes, and this model fails on {wrong} of the rows; "
        f"row {model.rows[model.margins.argmin()]} is the worst.",
        "Give the finite C of the fit, or let the solver run longer.",
    )


def stray_weights(evidence: Evidence) -> Finding | None:
    problem, alpha, w = evidence.problem, evidence.solution.alpha, evidence.solution.w
    if alpha is None or w is None:
        return None
    distance = float(np.linalg.norm(w - problem.X.T @ (alpha * problem.signs)))
    if distance**2 / 2 <= evidence.gap * evidence.optimum:
        return None
    return Finding(
        "stationarity",
        f"w is not the sum of alpha y x: the two are {nearest(distance, 3)} apart, and w has "
        f"length {nearest(float(np.linalg.norm(w)), 3)}. The verdict is on w.",
        "Recompute w from the final multipliers.",
    )


def flipped_labels(evidence: Evidence) -> Finding | None:
    model = evidence.model
    negated = model.times(-1)
    wrong = [(model.margins[model.y == sign] < 0).mean() for sign in (-1, 1)]
    backwards = min(wrong) > 0.5 and negated.primal < model.primal / 4
    if not (backwards or evidence.mended_by(negated)):
        return None
    return Finding(
        "flipped_labels",
        "The labels are flipped: the model is positive where it should be negative, and its "
        "negation fits.",
        f"The later class in sorted order ({evidence.problem.classes[1]}) must be +1. Swap the "
        "labels back, or negate w and the intercept.",
    )


def wrong_intercept(evidence: Evidence) -> Finding | None:
    model, b = evidence.model, evidence.model.intercept
    if evidence.problem.intercept == "none":
        if not b:
            return None
        cause = f"The problem has no intercept, but the model's is {nearest(b)}."
        return Finding("intercept_value", cause, "Set it to 0, or audit with a free intercept.")
    low, high = model.best_intercepts()
    best = model.at(low / 2 + high / 2)
    # A loose tolerance must not hide a wrong intercept, nor be taken for one.
    loose = evidence.mended_by_stretching(model)
    mends = evidence.mended_by if loose else evidence.mended_by_stretching
    if not mends(best):
        return None
    first, last = (nearest(round(end, 12)) for end in (low, high))
    valid = f"the valid interval is [{first}, {last}]"
    if first == last:
        valid = f"the best value is {first}"
        if evidence.shortfall(best) < evidence.gap:
            ends = model.intercepts_below(evidence.optimum / (1 - evidence.gap))
            valid += f", and the interval [{nearest(ends[0])}, {nearest(ends[1])}] meets the gap"
    if mends(model.at(-b)):
        return Finding(
            "intercept_sign",
            f"The intercept has the wrong sign: it is {nearest(b)}, but {valid}.",
            "Negate it: here f(x) = w.x + intercept, so the b of w.x - b and LIBSVM's rho are its "
            "negative. Multipliers fitted to flipped labels look the same.",
        )
    return Finding(
        "intercept_value",
        f"The intercept alone is wrong: it is {nearest(b)}, but {valid}.",
        "Compute it from the final multipliers, on rows strictly inside the box; with no such "
        "row, take the middle of the interval that the other rows allow. Weights of the "
        "fit that the audit was not given also move it.",
    )


def loose_tolerance(evidence: Evidence, remedy: str) -> Finding | None:
    model = evidence.model
    factor = model.best_stretch(LOOSE_TOLERANCE)
    if not evidence.mended_by(model.times(factor)):
        return None
    return Finding(
        "tolerance",
        f"The solver stopped early, with margins about {nearest(factor - 1, 1)} short of 1, and "
        f"C = {nearest(evidence.problem.C)} magnifies that. The boundary itself is nearly right.",
        remedy,
    )


def other_weights(evidence: Evidence) -> Finding | None:
    """The KKT conditions hold, except that rows inside the margin have costs of their own."""
    model, alpha = evidence.model, evidence.model.alpha
    if alpha is None or evidence.problem.hard or model.squared or evidence.multipliers_right:
        return None
    slack, support = 1 - model.margins, alpha > 1e-6 * alpha.max()
    inside = slack > LOOSE_TOLERANCE
    settled = (
        support[inside].all()
        and (slack[support] >= -LOOSE_TOLERANCE).all()
        and not inside.all()
        and not broken_balance(evidence)
    )
    ratios = alpha[inside] / (evidence.problem.C * model.weight[inside])
    if not settled or len(ratios) < 2 or ratios.max() <= (1 + LOOSE_TOLERANCE) * ratios.min():
        return None
    per_slack = ratios / slack[inside]  # the squared hinge has alpha = 2 C weight slack
    if per_slack.max() <= (1 + LOOSE_TOLERANCE) * per_slack.min():
        return Finding(
            "other_formulation",
            "The model fits another formulation: its multipliers grow with the slack, as those of "
            "the squared hinge do.",
            "Audit it with loss squared_hinge. A LIBSVM file cannot record that, so use svmopt's "
            "own model file or a plain one.",
        )
    return Finding(
        "other_weights",
        "The model fits other weights: rows inside the margin must have alpha = C x weight, and "
        f"theirs run from {nearest(ratios.min(), 3)} to {nearest(ratios.max(), 3)} times that.",
        "Give the sample_weight and the class weights of the fit (--weight, --class-weight).",
    )


def bad_scaling(problem: Problem) -> Finding | None:
    if isinstance(problem.kernel, Precomputed):
        return None
    X = problem.X
    high, low = dense(X.max(axis=0)).ravel(), dense(X.min(axis=0)).ravel()
    spread = (high - low)[high > low]
    if not len(spread):
        return None
    size = float(np.maximum(high, -low).max())
    # Rare words have small ranges in sparse text, which does no harm.
    uneven = spread.max() > BAD_SPREAD * spread.min() and (size > 10 or not sparse.issparse(X))
    if uneven:
        detail = f"their ranges run from {nearest(spread.min(), 2)} to {nearest(spread.max(), 2)}"
    elif size > BAD_SPREAD / 10 and not isinstance(problem.kernel, RBF):
        detail = f"their values reach {nearest(size, 2)}"
    else:
        return None
    return Finding(
        "scaling",
        f"The features are badly scaled: {detail}. That slows a solver down and fools its "
        "stopping test.",
        "Standardise them before fitting (StandardScaler, or --scale standard).",
    )
