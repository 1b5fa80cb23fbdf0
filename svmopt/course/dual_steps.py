"""The steps from a convex QP in matrices to its dual and its KKT point."""

from dataclasses import replace
from typing import Any, NamedTuple

import sympy

from svmopt.course.language.evaluation import Scope
from svmopt.course.language.lines import Line, suppose, unshown
from svmopt.course.language.pivoting import feasible_point, solve_qp
from svmopt.course.language.programs import Expanded, program, unknowns
from svmopt.course.language.quadratics import contradictory, minimum
from svmopt.course.language.syntax import equals, polynomial
from svmopt.course.steps import Step, exactly, symbolically


class QP(NamedTuple):
    P: Any
    q: Any
    G: Any
    h: Any
    A: Any
    b: Any


class DualSteps:
    def __init__(self, qp: QP) -> None:
        self.qp, self.point = qp, solve_qp(*qp)
        x = self.x = unknowns("x", qp.P.rows)
        alpha, beta = unknowns("alpha", qp.G.rows), unknowns("beta", qp.A.rows)
        self.symbols = {"x": x, "alpha": alpha, "beta": beta}
        self.multipliers = [*alpha, *beta]
        self.objective = sympy.expand(x.dot(qp.P * x) / 2 + qp.q.dot(x))
        self.g, self.h = list(qp.G * x - qp.h), list(qp.A * x - qp.b)
        priced = zip(self.multipliers, self.g + self.h, strict=True)
        self.lagrangian = self.objective + sum(price * value for price, value in priced)
        self.lowest = minimum(sympy.expand(self.lagrangian), list(x))
        self.inside = feasible_point(*qp[2:])
        self.verdict = "infeasible" if self.inside is None else "unbounded"
        if self.point is not None:
            self.verdict = "optimal"
            self.optimum = self.objective.xreplace(dict(zip(x, self.point.x, strict=True)))
        self.definitions = [f"F(x) := {polynomial(self.objective, x)}"] + [
            f"{name}_{at}(x) := {polynomial(value, x)}"
            for name, values in (("g", self.g), ("h", self.h))
            for at, value in enumerate(values, 1)
        ]
        self.inequalities = [f"g_{at + 1}(x)" for at in range(len(self.g))]
        self.equalities = [f"h_{at + 1}(x)" for at in range(len(self.h))]
        self.feasibility = [f"{g} <= 0" for g in self.inequalities]
        self.feasibility += [f"{h} == 0" for h in self.equalities]
        terms = zip(self.multipliers, self.inequalities + self.equalities, strict=True)
        self.lagrangian_line = " + ".join(["Lag() := F(x)", *(f"{m} * {c}" for m, c in terms)])
        self.dual_line = f"D() := {self._in_multipliers(self.lowest.value)}"
        self.domain = [f"{self._in_multipliers(slope)} == 0" for slope in self.lowest.conditions]
        self.signs = ["alpha >= 0"] if self.g else []

    def _in_multipliers(self, value: Any) -> str:
        return polynomial(value, self.multipliers or self.x)

    def _known(self) -> list[Line]:
        return [*map(unshown, (*self.definitions, self.lagrangian_line))]

    def steps(self) -> list[Step]:
        endings = {
            "optimal": self._kkt,
            "infeasible": self._infeasible,
            "unbounded": self._unbounded,
        }
        return [self._primal(), self._lagrangian(), *self._dual(), endings[self.verdict]()]

    def _primal(self) -> Step:
        shown = program("p_star", "min", f"x[{len(self.x)}]", "F(x)", *self.feasibility)
        given = Expanded(self.objective, self.g, self.h)
        return Step(
            "The primal problem",
            "A convex quadratic objective, with affine constraints.",
            [*self.definitions, replace(shown, source=lambda _: given)],
            symbolically("against the matrices given", lambda: [self.symbols]),
        )

    def _lagrangian(self) -> Step:
        slopes = [
            f"diff(Lag(), {x}) == "
            + polynomial(self.lagrangian.diff(x), [*self.x, *self.multipliers])
            for x in self.x
        ]
        return Step(
            "The Lagrangian and its slopes",
            r"Each inequality gets a multiplier $\alpha_k \ge 0$, and each equality a multiplier "
            r"$\beta_k$ of either sign. At a minimum over $x$ every slope is $0$.",
            [*map(unshown, self.definitions), self.lagrangian_line, *slopes, unshown("Lag() == L")],
            symbolically(
                "for all x and multipliers", lambda: [self.symbols | {"L": self.lagrangian}]
            ),
        )

    def _dual(self) -> list[Step]:
        conditions, text = self.lowest.conditions, "Put the minimising $x$ into the Lagrangian."
        if contradictory(conditions):
            return [
                Step(
                    "The dual function is minus infinity everywhere",
                    "In some direction the Lagrangian is linear, and no multipliers make it flat.",
                    [*self._known(), "inf(Lag(), x) == -oo"],
                    symbolically("for all multipliers", lambda: [self.symbols]),
                )
            ]
        solved = {}
        if conditions:
            (solved,) = sympy.solve(conditions, self.multipliers, dict=True)
            text += " Where it is linear in $x$, the slopes must be $0$, or it falls without end."
        domain: Scope = {name: vector.xreplace(solved) for name, vector in self.symbols.items()}
        steps = [
            Step(
                "The dual function",
                text,
                [*self._known(), *map(suppose, self.domain), f"{self.dual_line} == inf(Lag(), x)"],
                symbolically("for all multipliers at which it is finite", lambda: [domain]),
            )
        ]
        if self.multipliers:
            variables = ", ".join(
                f"{n}[{len(v)}]" for n, v in self.symbols.items() if len(v) and n != "x"
            )
            signs = [f"{alpha} >= 0" for alpha in self.symbols["alpha"]]
            shown = program("d_star", "max", variables, "D()", *signs, *self.domain)
            derived = Expanded(-self.lowest.value, list(-self.symbols["alpha"]), conditions)
            steps.append(
                Step(
                    "The dual problem",
                    r"Every feasible value of it is a lower bound on $p^*$ (weak duality).",
                    [unshown(self.dual_line), replace(shown, source=lambda _: derived)],
                    symbolically("against the minimised Lagrangian", lambda: [self.symbols]),
                )
            )
        return steps

    def _at(self, statement: str, text: str, values: Scope, claims: list[str | Line]) -> Step:
        stated = [f"{name} {equals(vector)}" for name, vector in values.items() if len(vector)]
        scope = self.symbols | {"t": sympy.Symbol("t", positive=True)} | values
        lines = [*self._known(), *stated, *claims]
        return Step(statement, text, lines, exactly("in fractions", lambda: [scope]))

    def _kkt(self) -> Step:
        assert self.point is not None
        slackness = [f"alpha[{at}] * {g} == 0" for at, g in enumerate(self.inequalities, 1)]
        groups = (self.feasibility, self.signs, slackness)
        return self._at(
            "A KKT point, and strong duality",
            "This point is stationary and feasible, and its multipliers are feasible and "
            "complementary. It is a saddle point, so the primal and the dual value meet, and both "
            "are optimal. There may be other optimal points.",
            self.point._asdict(),
            [
                "grad(Lag(), x) == 0",
                *(" and ".join(group) for group in groups if group),
                unshown(self.dual_line),
                f"F(x) == D() {equals(self.optimum)}",
            ],
        )

    def _infeasible(self) -> Step:
        _, _, G, h, A, b = self.qp
        count, system = len(self.multipliers), G.row_join(h).col_join(A.row_join(b)).T
        target = sympy.Matrix([0] * len(self.x) + [-1])
        found = feasible_point(
            -sympy.eye(count)[: G.rows, :], sympy.zeros(G.rows, 1), system, target
        )
        return self._at(
            "The problem is infeasible",
            "With these multipliers the constraints add up to $1$ for every $x$. At a feasible "
            "point that sum could not be positive.",
            {"alpha": found[: G.rows, :], "beta": found[G.rows :, :]},
            [*self.signs, "Lag() - F(x) == 1"],
        )

    def _unbounded(self) -> Step:
        P, q, G, _, A, _ = self.qp
        system = sympy.Matrix.vstack(P, A, q.T)
        target = sympy.Matrix([0] * (system.rows - 1) + [-1])
        direction = feasible_point(G, sympy.zeros(G.rows, 1), system, target)
        along = [claim.replace("(x)", "(u + t * v)") for claim in self.feasibility]
        return self._at(
            "The problem is unbounded",
            "For every $t > 0$ the point $u + t v$ is feasible, and the objective falls without "
            "end. By weak duality the dual has no feasible point.",
            {"u": self.inside, "v": direction},
            [*along, "F(u + t * v) == F(u) - t"],
        )
