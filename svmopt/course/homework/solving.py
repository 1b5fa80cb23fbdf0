"""The steps from an exercise's multipliers to its model, with the proof that it is optimal."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

import sympy

from svmopt.course import pair_steps, plots
from svmopt.course.homework.exercise import Exercise
from svmopt.course.homework.optima import farthest_optima
from svmopt.course.homework.setting import IN_FRACTIONS
from svmopt.course.language.evaluation import Scope, value_of
from svmopt.course.language.lines import Evidence, Line, table, unshown
from svmopt.course.language.programs import unknowns
from svmopt.course.language.syntax import (
    by_degree,
    combination,
    decimal,
    equals,
    is_short,
    monomial,
    polynomial,
    tree,
)
from svmopt.course.slider import PROGRESS, smo_slider
from svmopt.course.steps import Picture, Step, exactly, with_bounds
from svmopt.course.textbook import BALANCE, DUAL_FUNCTION, WEIGHTS, Notation, box
from svmopt.records.solution import ExactValues

MOST_MONOMIALS = 20
_UNSHIFTED = "g[i] := sum(alpha[j] * y[j] * K[i, j], j)"
_SQUARED_NORM = "W := sum(alpha[i] * y[i] * g[i], i)"
_SLACK = "xi[i] := max(0, 1 - u[i])"


class Working:
    """Holds the exact answer, and writes the steps that check it."""

    def __init__(self, exercise: Exercise, notation: Notation, optimum: ExactValues) -> None:
        self.exercise, self.notation = exercise, notation
        self.margins = f"u[i] := y[i] * (g[i] {notation.sign} b)"
        self.scope = scope = exercise.scope | {
            "alpha": sympy.Matrix(optimum.alpha),
            "b": notation.b(sympy.Rational(optimum.intercept)),
            "d_star": sympy.Rational(optimum.objective),
        }
        for definition in (_UNSHIFTED, _SQUARED_NORM, self.margins, _SLACK, DUAL_FUNCTION):
            unshown(definition).run(scope, Evidence())
        if exercise.kernel:
            for definition in (notation.kernel_model, *([WEIGHTS] if exercise.linear else [])):
                unshown(definition).run(scope, Evidence())
        scope["f_values"] = scope["u"].multiply_elementwise(scope["y"])
        scope["alpha_A"], scope["alpha_B"] = farthest_optima(scope)
        self.unique = scope["alpha_A"] == scope["alpha_B"]
        self.costs = pair_steps.costs(scope)
        scope["case"] = tuple(map(self._case, range(scope["m"])))
        # A row's KKT case bounds b by the value that would put the row on its edge.
        self.edges = notation.b(scope["y"] - scope["g"])
        self.below, self.above = self._bounding_rows(1), self._bounding_rows(-1)
        self.b_range = max(self.edges[self.below, :]), min(self.edges[self.above, :])

    def _case(self, row: int) -> str:
        alpha, u = self.scope["alpha"][row], self.scope["u"][row]
        if alpha == 0:
            return "outside the band" if u > 1 else "on the edge, no weight"
        if alpha < self.costs[row]:
            return "on the edge, free"
        place = "on the edge" if u == 1 else "in the band" if u > 0 else "wrong side"
        return f"{'on the boundary' if u == 0 else place}, at C"

    def _bounding_rows(self, side: int) -> list[int]:
        """The rows that bound b from below (1) or above (-1)."""
        pairs = enumerate(zip(self.scope["alpha"], self.scope["y"], strict=True))
        return [
            row
            for row, (alpha, label) in pairs
            if (alpha < self.costs[row] if self.notation.b(label) == side else alpha > 0)
        ]

    def steps(self) -> list[Step]:
        steps = [self._multipliers(), *self._other_optima(), self._weights(), self._intercept()]
        steps += [self._kkt(), self._no_gap()]
        return [*steps, *([self._true_kernel()] if self.exercise.places else []), *self._smo()]

    def _step(
        self, statement: str, text: str, lines: list[str | Line], picture: Picture | None = None
    ) -> Step:
        check = exactly(IN_FRACTIONS, lambda: [self.scope | self._z()])
        return Step(statement, text, lines, check, picture, every_line_applies=False)

    def _z(self) -> Scope:
        return {"z": unknowns("z", self.scope["d"])} if self.exercise.kernel else {}

    def _has(self, name: str) -> str:
        return equals(self.scope[name])

    def _multipliers(self) -> Step:
        support = [str(row) for row, alpha in enumerate(self.scope["alpha"], 1) if alpha > 0]
        text = (
            f"These multipliers are feasible, and the steps below prove them optimal. The support "
            f"vectors are rows {', '.join(support[:-1])} and {support[-1]}."
        )
        lines: list[str | Line] = [f"alpha {self._has('alpha')}", box(self.exercise.cost), BALANCE]
        if self.unique:
            text += " No other multipliers are optimal."
            lines.append(unshown("alpha_A == alpha == alpha_B"))
        return self._step("The multipliers", text, lines)

    def _other_optima(self) -> list[Step]:
        if self.unique:
            return []
        lines: list[str | Line] = [f"{name} {self._has(name)}" for name in ("alpha_A", "alpha_B")]
        lines += [
            unshown(condition.replace("alpha", name))
            for name in ("alpha_A", "alpha_B")
            for condition in (box(self.exercise.cost), BALANCE)
        ]
        lines += [unshown("alpha_A != alpha_B"), "D(alpha_A) == D(alpha_B) == D(alpha)"]
        text = (
            "These two are feasible and have the same dual value $D$, as has every point between "
            "them. All optimal multipliers give the same $w$, so an answer may differ from this "
            "page in its multipliers and still be right."
        )
        return [self._step("The multipliers are not unique", text, lines)]

    def _weights(self) -> Step:
        scope, linear = self.scope, self.exercise.linear
        lines: list[str | Line] = [_UNSHIFTED, f"g {self._has('g')}"]
        text = r"Here $g_i$ is $w \cdot \phi(x_i)$, and $W$ is the squared length of $w$."
        if linear:
            lines = [f"{WEIGHTS} {self._has('w')}", "g[i] := w @ x[i]", f"g {self._has('g')}"]
            lines.append(f"W := norm(w)**2 {self._has('W')}")
            text = "Stationarity gives $w$."
        else:
            lines = [*self._explicit_weights(), *lines, f"{_SQUARED_NORM} {self._has('W')}"]
        if scope["W"] == 0:
            text += " As $w = 0$, the model is constant: there is no boundary and no margin."
        else:
            margin = self.margin()
            rounded = (
                f" ~= {decimal(margin)}" if not (margin.is_Rational or margin.is_Float) else ""
            )
            lines.append(f"margin := 1 / sqrt(W) {_equals_root(margin)}{rounded}")
            text += " The band is twice as wide as the margin."
        return self._step("The weights and the margin", text, lines)

    def margin(self) -> Any:
        """Exact where it is short enough to show so."""
        W = self.scope["W"]
        return 1 / sympy.sqrt(W if is_short(W, 14) else sympy.N(W, 30))

    def _polynomial_model(self) -> Any:
        """f expanded, if it is a polynomial of a few short terms."""
        degree, d = self.exercise.degree, self.scope.get("d", 0)
        if degree is None or (degree > 1 and math.comb(d + degree, d) > MOST_MONOMIALS):
            return None
        f = sympy.expand(value_of(tree("f(z)"), self.scope | self._z()))
        return f if is_short(f) else None

    def _explicit_weights(self) -> list[str]:
        """A polynomial kernel's own feature map, and w in it."""
        if self._polynomial_model() is None:
            return []
        scope, z = self.scope, self._z()["z"]
        # kappa(1, z) holds each monomial with the square of its factor in the map.
        ones = scope | {"z": z, "u": sympy.ones(len(z), 1)}
        squares = by_degree(value_of(tree("kappa(u, z)"), ones), z)
        if any(square <= 0 or not is_short(square, 8) for _, square in squares):
            return []
        parts = [combination([(sympy.sqrt(s), monomial(z, powers))]) for powers, s in squares]
        lines = [f"phi(z) := vec({', '.join(parts)})", "w := sum(alpha[i] * y[i] * phi(x[i]), i)"]
        local = dict(scope)
        for line in lines:
            unshown(line).run(local, Evidence())
        return [lines[0], "phi(x[i]) @ phi(x[j]) == K[i, j]", f"{lines[1]} {equals(local['w'])}"]

    def _intercept(self) -> Step:
        scope, (low, high) = self.scope, self.b_range
        edge = "g[{0}] - y[{0}]" if self.notation.sign == "-" else "y[{0}] - g[{0}]"
        free = [row + 1 for row, case in enumerate(scope["case"]) if case.endswith("free")]
        if free:
            text = f"Row {free[0]} has a free multiplier, so it lies on its edge, which fixes $b$."
            lines: list[str | Line] = [f"b == {edge.format(free[0])} {self._has('b')}"]
        else:
            text = (
                "No multiplier is strictly inside its box, so the KKT cases only bound $b$. Each "
                "row does so by the value $c_i$ that would put it on its edge. "
            ) + ("The bounds meet." if low == high else "Every $b$ between the bounds is optimal.")
            lines = [f"c[i] := {edge.format('i')}"]
            lines += [
                f"b_{name} := {kind}({', '.join(f'c[{row + 1}]' for row in rows)}) {equals(end)}"
                for name, kind, rows, end in (
                    ("low", "max", self.below, low), ("high", "min", self.above, high),
                )
            ]  # fmt: skip
            lines += ["b_low <= b <= b_high", f"b {self._has('b')}"]
        if self.exercise.kernel:
            model = self.notation.model if self.exercise.linear else self.notation.kernel_model
            f = self._polynomial_model()
            lines.append(model + ("" if f is None else f" == {polynomial(f, self._z()['z'])}"))
        text += f" Here {self.notation.reminder.replace('b is', '$b$ is')}."
        key = {1: plots.CURVE_KEY, 2: plots.BAND_KEY}.get(scope.get("d", 0), plots.KEY)
        return self._step(
            "The threshold b and the decision function" if low == high else "b is not unique",
            text,
            lines,
            Picture(
                "model",
                "The model",
                f"{key} Support vectors are ringed.",
                plots.model_of_first_case,
            ),
        )

    def _kkt(self) -> Step:
        cost = self.exercise.cost
        lines: list[str | Line] = [self.margins, "alpha[i] == 0 => u[i] >= 1"]
        if cost:
            lines += [f"0 < alpha[i] < {cost} => u[i] == 1", f"alpha[i] == {cost} => u[i] <= 1"]
        else:
            lines.append("alpha[i] > 0 => u[i] == 1")
        lines += [_SLACK] if cost else []
        lines.append(table("i", "alpha[i]", "u[i]", *(["xi[i]"] if cost else []), "Case: case[i]"))
        text = "Each row's functional margin $u_i$ must suit its multiplier."
        return self._step("Each row's KKT case", text, lines)

    def _primal_value(self) -> str:
        cost = self.exercise.cost
        return "1/2 * W" + (f" + sum({cost} * xi[i], i)" if cost else "")

    def _no_gap(self) -> Step:
        return self._step(
            "Primal equals dual",
            "The model is feasible for the primal, at value $P$, and the multipliers for the "
            "dual. No dual value exceeds a primal one, so equal values prove both optimal.",
            [
                unshown("u[i] >= 1 - xi[i]" if self.exercise.cost else "u[i] >= 1"),
                f"P := {self._primal_value()} {self._has('d_star')}",
                f"{DUAL_FUNCTION} {self._has('d_star')}",
                "P == D(alpha)",
            ],
        )

    def bounds(self) -> tuple[str, str]:
        """Decimals either side of the optimum, with room for the rounding of K."""
        optimum, room = self.scope["d_star"], sympy.Rational(1, 10**12)
        return (
            decimal(optimum * (1 - room), 10, ROUND_FLOOR),
            decimal(optimum * (1 + room), 10, ROUND_CEILING),
        )

    def _true_kernel(self) -> Step:
        cost, (lower, upper) = self.exercise.cost, self.bounds()
        hinge = f"1/2 * W + sum({cost} * max(0, 1 - u[i]), i)"
        return Step(
            "The answer holds for the kernel without rounding",
            "Evaluate the same multipliers and $b$ with the true kernel. The dual value and the "
            "primal value enclose the true optimum."
            + ("" if cost else " For the primal, first scale the model to a least margin of $1$."),
            [
                _UNSHIFTED.replace("K[i, j]", "kappa(x[i], x[j])"),
                *map(unshown, (_SQUARED_NORM, self.margins)),
                *([] if cost else [unshown("u[i] > 0")]),
                f"{lower} <= sum(alpha[i], i) - 1/2 * W",
                f"{hinge if cost else 'W / (2 * (least(u[i], i))**2)'} <= {upper}",
            ],
            with_bounds("in ball arithmetic", lambda: [self.scope]),
        )

    def _smo(self) -> list[Step]:
        start = self.exercise.scope | {"d_star": self.scope["d_star"]}
        cases = list(pair_steps.exact_steps(start, self.notation))
        if not cases:
            return []
        reached = value_of(tree("D(alpha_platt)"), self.scope | cases[-1]) == start["d_star"]
        lines: list[str | Line] = [
            unshown(DUAL_FUNCTION),
            *pair_steps.whole_step(self.notation, self.exercise.cost),
            *map(unshown, pair_steps.AGREEMENT),
            "D(alpha) < D(alpha_new) <= d_star",
        ]
        if reached:
            lines.append(unshown(f"step == {len(cases)} => D(alpha_new) == d_star"))
            ending = f"Step {len(cases)} reaches the optimum exactly."
        else:
            ending = "These first steps approach the optimum; SMO need not reach it exactly."
        text = (
            r"Start from $\alpha = 0$ and $b = 0$. Each step takes the rows $p$ and $q$ that "
            "svmopt's solver platt picks, and applies these rules; of those for the new $b$, the "
            "last that applies counts. The first table has what each step starts from, and the "
            f"second what it gives. {ending}"
        )
        check = exactly("at every step in the tables, also against platt", lambda: cases)
        lines += pair_steps.step_tables()
        return [Step("The SMO steps", text, lines, check, PROGRESS, smo_slider, False)]


def _equals_root(value: Any) -> str:
    return f"~= {decimal(value)}" if value.is_Float else f"== {value}"
