"""The steps that state an exercise, and those that show that it has no solution."""

from dataclasses import replace
from typing import Any

import sympy

from svmopt.course import plots
from svmopt.course.cases import positive
from svmopt.course.homework.exercise import Exercise
from svmopt.course.homework.optima import overlap
from svmopt.course.language.lines import Line, table, unshown
from svmopt.course.language.programs import Program, program, unknowns
from svmopt.course.language.syntax import combination, equals, is_short, polynomial
from svmopt.course.steps import Picture, Step, exactly, symbolically, with_bounds
from svmopt.course.textbook import (
    BALANCE,
    DUAL_FUNCTION,
    GRAM,
    Notation,
    box,
    dual,
    penalty,
)

MOST_ROWS_SPELLED_OUT = 12
IN_FRACTIONS = "in fractions"


def gram_step(exercise: Exercise) -> Step:
    scope, check = exercise.scope, exactly(IN_FRACTIONS, lambda: [exercise.scope])
    columns = ["i", *(["x[i]"] if exercise.kernel else []), "y[i]"]
    lines: list[str | Line] = [table(*columns, *(["C[i]"] if exercise.weighted else []))]
    text = "The Gram matrix holds the kernel's value for every two rows."
    if exercise.places:
        lines += [
            str(exercise.kernel),
            f"abs(K[i, j] - kappa(x[i], x[j])) <= 10**-{exercise.places}",
        ]
        text += (
            " These values are not rational. The steps below work exactly on the matrix rounded "
            f"to {exercise.places} decimals, and show six digits."
        )
        check = with_bounds("in ball arithmetic", lambda: [scope])
    elif exercise.kernel:
        lines += [exercise.kernel, GRAM]
    lines.append(f"K {equals(scope['K'])}")
    if exercise.witness is None:
        text += " It is positive semidefinite, so the problem is convex."
        lines += [unshown("v := y"), "inf(v.T * K * v, v) == 0"]
    return Step("The rows and their Gram matrix", text, lines, check)


def primal_step(exercise: Exercise, notation: Notation) -> Step:
    scope, soft = exercise.scope, exercise.cost is not None
    if exercise.linear:
        name, size, matrix = "w", "d", sympy.Matrix.hstack(*scope["x"]).T
        norm, value, form = "norm(w)**2", "w @ x[i]", sympy.eye(scope["d"])
        text = "Minimise half the squared length of $w$"
    else:
        name, size, matrix = "beta", "m", scope["K"]
        norm, value, form = "beta.T * K * beta", "sum(K[i, j] * beta[j], j)", scope["K"]
        text = (
            r"The best $w$ is a combination $\sum_j \beta_j \phi(x_j)$ of the mapped rows, so the "
            r"primal can be written in $\beta$. Minimise half its squared length"
        )
    variables = f"{name}[{size}], b" + (", xi[m]" if soft else "")
    slack = f" + {penalty(exercise.weighted)}" if soft else ""
    constraints = [f"y[i] * ({value} {notation.sign} b) >= 1" + (" - xi[i]" if soft else "")]
    signs = ["xi[i] >= 0"] if soft else []
    general = program("p_star", "min", variables, f"1/2 * ({norm}){slack}", *constraints, *signs)

    vector, b = unknowns(name, matrix.cols), sympy.Symbol("b", real=True)
    objective = f"1/2 * sum(beta[i] * beta[j] * K[i, j], i, j){slack}"
    if exercise.linear or _spelled_out(form):
        objective = polynomial((vector.T * form * vector)[0] / 2, vector) + _penalty(exercise)
    if is_short(matrix) and (exercise.linear or _spelled_out(matrix)):
        constraints = [
            polynomial(label * (matrix[row, :].dot(vector) + notation.b(b)), [*vector, b])
            + (f" >= 1 - xi[{row + 1}]" if soft else " >= 1")
            for row, label in enumerate(scope["y"])
        ]
    shown = program("p_star", "min", variables, objective, *constraints, *signs)
    text += " plus the cost of slack." if soft else "."
    return _instance(
        "The primal", f"{text} Each row gives one constraint.", [], shown, general, scope
    )


def _penalty(exercise: Exercise) -> str:
    C = exercise.scope.get("C")
    if C is None:
        return ""
    if exercise.weighted:
        return " + " + combination((cost, f"xi[{row}]") for row, cost in enumerate(C, 1))
    return " + " + combination([(C, "sum(xi[i], i)")])


def dual_step(exercise: Exercise) -> Step:
    scope = exercise.scope
    alpha, y = unknowns("alpha", scope["m"]), scope["y"]
    Q = sympy.diag(*y) * scope["K"] * sympy.diag(*y)
    before = ["Q[i, j] := y[i] * y[j] * K[i, j]", f"Q {equals(Q)}"]
    objective = "sum(alpha[i], i) - 1/2 * alpha.T * Q * alpha"
    if _spelled_out(Q):
        quadratic = polynomial(-(alpha.T * Q * alpha)[0] / 2, alpha)
        objective = polynomial(sum(alpha), alpha) + ("" if quadratic == "0" else f" + {quadratic}")
        before, objective = [], objective.replace("+ -", "-")
    limit = exercise.cost if exercise.weighted or not exercise.cost else str(scope["C"])
    balance = f"{polynomial(alpha.dot(y), alpha)} == 0"
    return _instance(
        "The dual",
        r"Maximise $\sum_i \alpha_i - \frac{1}{2} \sum_{i,j} \alpha_i \alpha_j y_i y_j K_{ij}$ "
        "over multipliers that balance between the classes.",
        before,
        program("d_star", "max", "alpha[m]", objective, box(limit), balance),
        dual("K[i, j]", exercise.cost),
        scope,
    )


def _spelled_out(matrix: Any) -> bool:
    return is_short(matrix) and matrix.rows <= MOST_ROWS_SPELLED_OUT


def _instance(
    statement: str, text: str, before: list[str], shown: Program, general: Program, scope: Any
) -> Step:
    check = symbolically("against the general form, on these rows", lambda: [scope])
    return Step(statement, text, [*before, replace(shown, source=general.expanded)], check)


def _quadratic_form(exercise: Exercise, factors: str) -> str:
    """With the true kernel where K was rounded, so that the verdict is about that kernel."""
    return f"sum({factors} * {'kappa(x[i], x[j])' if exercise.places else 'K[i, j]'}, i, j)"


def indefinite_step(exercise: Exercise) -> Step:
    v = exercise.witness
    check = with_bounds if exercise.places else exactly
    return Step(
        "The kernel is not positive semidefinite on these rows",
        "For an inner product of features this sum would be a squared length, but it is "
        "negative. There is no feature space and no margin, and the dual need not be concave.",
        [f"v {equals(v)}", f"{_quadratic_form(exercise, 'v[i] * v[j]')} < 0"],
        check("on this vector", lambda: [exercise.scope | {"v": v}]),
    )


def overlap_step(exercise: Exercise) -> Step:
    scope = exercise.scope | {"t": positive("t")}
    scope["v"] = v = overlap(scope)
    lines: list[str | Line] = [
        f"v {equals(v)}",
        unshown("v >= 0"),
        f"{BALANCE.replace('alpha', 'v')} and sum(v[i], i) == 2",
        f"{_quadratic_form(exercise, 'v[i] * v[j] * y[i] * y[j]')} == 0",
    ]
    if exercise.linear:
        lines.append("sum(v[i] * y[i] * x[i], i) == 0")
    rows = Picture("rows", "The rows", plots.KEY, plots.model_of_first_case)
    return Step(
        "No hard margin exists",
        "These weights add up to $1$ in each class, and give both classes the same mean in "
        "feature space. No hyperplane has one point on both of its sides, so the primal is "
        "infeasible. Along these weights the dual grows without end. A soft margin, with a "
        "finite $C$, always has a solution.",
        [*lines, unshown(DUAL_FUNCTION), "D(t * v) == 2 * t"],
        exactly(IN_FRACTIONS, lambda: [scope]),
        rows if scope.get("d") in (1, 2) else None,
    )
