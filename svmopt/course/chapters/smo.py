"""Chapter 7."""

import random
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import sympy

from svmopt.course import pair_steps, plots
from svmopt.course.cases import combinations_of, positive, real, rows
from svmopt.course.language.evaluation import Scope
from svmopt.course.language.lines import Line, table, unshown
from svmopt.course.language.programs import program, unknowns
from svmopt.course.slider import PROGRESS, smo_slider
from svmopt.course.steps import Chapter, Picture, Step, exactly, symbolically
from svmopt.course.textbook import (
    BALANCE,
    DUAL_FUNCTION,
    LINEAR_KERNEL,
    Notation,
    dual,
    dual_objective,
    silently,
)
from svmopt.report.figures import INK, MUTED, PALETTE

_DIRECTION = "u := e[q] - y[p] * y[q] * e[p]"
_PAIRS = "for 2, 3 and 4 rows, symbolic K with positive curvature, and all labels of the pair"


def _with_gram(scope: Scope) -> Scope:
    x = sympy.Matrix.hstack(*scope["x"])
    return scope | {"K": x.T * x}


_EXAMPLE = _with_gram(
    rows([(3, 0), (1, 2), (2, 1), (3, 1), (4, 4), (2, 3)], [-1, -1, -1, 1, 1, 1], C=1)
)


def chapter(notation: Notation) -> Chapter:
    return Chapter(
        "Sequential minimal optimisation",
        "The Gram matrix of a large problem does not fit in memory. Sequential minimal "
        "optimisation (SMO) solves the dual through the smallest subproblems there are, each of "
        "them by a formula.",
        [*_coordinates(), *_derived_step(notation), *_platt(notation), *_osuna(notation)],
    )


def _coordinates() -> list[Step]:
    r, s = positive("r"), positive("s")
    return [
        Step(
            "Coordinate ascent maximises over one variable at a time",
            "Hold all variables but one, maximise, and move on to the next. On this smooth "
            "concave function each sweep cuts the distance of $v$ from the maximum at $(1, 1)$ "
            "to a quarter.",
            [
                "F(u, v) := 3 * u + 3 * v - u**2 - u * v - v**2",
                "u_new := argmax(F(u, v), u) == (3 - v) / 2",
                "v_new := argmax(F(u_new, v), v) == (3 - u_new) / 2",
                "v_new - 1 == (v - 1) / 4",
            ],
            symbolically("from every start", lambda: [{"u": real("u"), "v": real("v")}]),
            Picture("ascent", "Coordinate ascent", "Level curves of $F$, and the path.", _ascent),
        ),
        Step(
            "It can stall where the function has a kink",
            "This function is concave too. From the origin every move along one axis loses, "
            "yet moving both variables together gains.",
            [
                "F(u, v) := -2 * abs(u - v) - abs(u + v - 2)",
                "t != 0 => F(t, 0) == F(0, t) < F(0, 0)",
                "F(0, 0) == -2 < 0 == F(1, 1)",
            ],
            symbolically(
                "for every t, by cases", lambda: combinations_of(t=(-r, 2 * r / (r + s), 2, 2 + r))
            ),
            Picture("stall", "A stall", "Both axes lead downhill from the origin.", _stall),
        ),
        Step(
            "The equality constraint forces multipliers to move in pairs",
            r"A box would not hinder single moves. But $\sum_i \alpha_i y_i$ must stay $0$, and "
            "changing one multiplier by $t$ changes it. A second row can take up the change. "
            "Here $e_p$ is the vector with a $1$ in place $p$.",
            [
                "(alpha + t * e[q]) @ y == alpha @ y + t * y[q]",
                _DIRECTION,
                "(alpha + t * u) @ y == alpha @ y",
            ],
            symbolically("for 2, 3 and 4 rows and all labels of the pair", _symbolic_pairs),
        ),
    ]


def _symbolic_pairs() -> Iterator[Scope]:
    for m, first, second in product((2, 3, 4), (-1, 1), (-1, 1)):
        y = unknowns("y", m)
        y[0], y[1] = first, second
        K = sympy.Matrix(m, m, lambda *at: real(f"K{sorted(at)}"))
        K[0, 1] = K[1, 0] = (K[0, 0] + K[1, 1] - positive("eta")) / 2
        yield {
            "m": m, "p": 1, "q": 2, "y": y, "K": K, "alpha": unknowns("alpha", m), "b": real("b"),
            "t": real("t"), "e": tuple(sympy.eye(m).col(at) for at in range(m)),
        }  # fmt: skip


def _derived_step(notation: Notation) -> list[Step]:
    def moved() -> Iterator[Scope]:
        for scope in _symbolic_pairs():
            after = scope["alpha"].copy()
            after[0], after[1] = real("first"), real("second")
            yield scope | {"alpha_new": after}

    def grid() -> Iterator[Scope]:
        for label, first, second, new in product((-1, 1), range(4), range(4), range(-1, 5)):
            alpha, after = sympy.Matrix([first, second]) / 3, sympy.Matrix([0, new]) / 3
            yield {"p": 1, "q": 2, "C": 1, "y": sympy.Matrix([1, label])} | {
                "alpha": alpha, "alpha_new": after,
            }  # fmt: skip

    inside = "0 <= alpha_new[p] <= C and 0 <= alpha_new[q] <= C"
    after = "sum(alpha_new[j] * y[j] * K[{0}, j], j) " + notation.sign + " b_{0} == y[{0}]"
    return [
        Step(
            "Along the pair's line the dual is a parabola",
            "Its slope comes from the errors $E_i = f(x_i) - y_i$ of the two rows. Its curvature "
            r"$\eta$ is their squared distance in feature space. If $\eta > 0$, the peak is one "
            "Newton step away.",
            [
                *map(unshown, (DUAL_FUNCTION, _DIRECTION)),
                pair_steps.errors(notation),
                pair_steps.CURVATURE,
                f"D(alpha + t * u) == D(alpha) + t * {pair_steps.SLOPE} - 1/2 * eta * t**2",
                pair_steps.PEAK,
                "alpha_peak[q] == alpha[q] + argmax(D(alpha + t * u), t)",
            ],
            symbolically(_PAIRS, _symbolic_pairs),
        ),
        Step(
            "The box cuts the line to a segment from L to H",
            r"The new $\alpha_q$ fixes the new $\alpha_p$. Both stay between $0$ and $C$ exactly "
            r"when $\alpha_q$ stays between $L$ and $H$. A concave parabola is highest on that "
            "segment at the point nearest to its peak, so the step clips.",
            [
                pair_steps.PARTNER,
                *pair_steps.ends("C"),
                f"L <= alpha_new[q] <= H => {inside}",
                f"{inside} => L <= alpha_new[q] <= H",
                unshown("alpha_new @ y == alpha @ y"),
            ],
            exactly("for both kinds of pair and all multipliers in thirds of C", grid),
        ),
        Step(
            "The new b puts a free row on its edge",
            "A row whose new multiplier is strictly inside the box must have error $0$. These "
            "values of $b$ achieve that for row $p$ and for row $q$, from the old errors alone.",
            [
                unshown(pair_steps.errors(notation)),
                *pair_steps.intercepts(notation),
                after.format("p"),
                after.format("q"),
            ],
            symbolically(_PAIRS, moved),
        ),
    ]


def _random_states(notation: Notation) -> Iterator[Scope]:
    """Points from a small range, so that pairs of equal points occur."""
    draw = random.Random(7)
    for _ in range(120):
        points = [draw.randrange(-1, 3) for _ in range(3)]
        scope = _with_gram(rows(points, [draw.choice((-1, 1)) for _ in points], C=2))
        scope["alpha"] = sympy.Matrix([draw.randrange(7) for _ in points]) / 3
        scope |= {"b": sympy.Rational(draw.randrange(-4, 5), 3), "p": 1, "q": 2}
        if points[0] != points[1] or scope["y"][0] != scope["y"][1]:  # else the line is flat
            yield pair_steps.with_platt_step(scope, notation)


def _step_known(notation: Notation) -> list[Line]:
    return [*map(unshown, (DUAL_FUNCTION, *pair_steps.whole_step(notation, "C")))]


def _platt(notation: Notation) -> list[Step]:
    earlier = (pair_steps.errors(notation), pair_steps.CURVATURE, *pair_steps.ends("C"))
    optimum = dual("K[i, j]", "C").solution

    def run() -> Iterator[Scope]:
        steps = list(pair_steps.exact_steps(_EXAMPLE, notation))
        known = {"d_star": optimum(_EXAMPLE)["d_star"], "last": len(steps)}
        return (case | known for case in steps)

    return [
        Step(
            "The derived step is the one that platt computes",
            r"Put the parts together. With $\eta = 0$ the two rows are one point: if their labels "
            "differ the dual rises along the whole line, and otherwise there is nothing to gain. "
            "The new $b$ is the mean of the two values, unless a row is free; of the rules that "
            "apply, the last counts. The final lines compare with svmopt's solver platt.",
            [
                *map(unshown, earlier),
                *pair_steps.new_multipliers(),
                *map(unshown, pair_steps.intercepts(notation)),
                *pair_steps.chosen_intercept("C"),
                *pair_steps.AGREEMENT,
            ],
            exactly(
                "on about 100 states that reach every branch", lambda: _random_states(notation)
            ),
        ),
        Step(
            "Each step raises the dual, until the gap closes",
            "Platt's heuristics pick a row $q$ that breaks its KKT case, and a partner $p$ whose "
            "error differs most from its own. SMO stops when no row breaks its case. This run "
            r"on six rows, at $C = 1$, starts from $\alpha = 0$ and ends exactly at the optimum; "
            "in general SMO only converges to it.",
            [
                unshown(LINEAR_KERNEL),
                *_step_known(notation),
                "D(alpha) < D(alpha_new) <= d_star",
                "step == last => D(alpha_new) == d_star",
                *pair_steps.step_tables(),
            ],
            exactly("at every step of the run", run),
            PROGRESS,
            smo_slider,
        ),
    ]


def _osuna(notation: Notation) -> list[Step]:
    subproblem = program(
        "d_B", "max", "alpha[m]", dual_objective(), "0 <= alpha[i] <= C", BALANCE,
        "i not in B => alpha[i] == alpha_old[i]",
    )  # fmt: skip

    def working_sets() -> Iterator[Scope]:
        scope = _EXAMPLE | {"alpha_old": sympy.zeros(_EXAMPLE["m"], 1)}
        scope["d_star"] = dual("K[i, j]", "C").solution(scope)["d_star"]
        for chosen in ((1, 2, 4), (3, 5, 6), (2, 3, 4, 5), (1, 2, 3, 4, 5, 6)):
            scope = scope | {"B": sympy.Matrix(chosen)}
            yield scope
            scope = scope | {"alpha_old": subproblem.solution(scope)["alpha"]}

    def pairs() -> Iterator[Scope]:
        for case in pair_steps.exact_steps(_EXAMPLE, notation):
            yield case | {"B": sympy.Matrix([case["p"], case["q"]]), "alpha_old": case["alpha"]}

    return [
        Step(
            "Osuna's decomposition solves the dual a few rows at a time",
            "Choose a working set $B$ of rows, freeze the other multipliers, and solve the small "
            "QP that is left. The old point is feasible for it, so the dual never falls. It "
            "rises if $B$ holds a pair that can gain.",
            [
                unshown(DUAL_FUNCTION),
                subproblem,
                "D(alpha_old) <= d_B <= d_star",
                table("B", "D(alpha_old)", "d_B", "d_star"),
            ],
            exactly("for four working sets in turn, on the six rows above", working_sets),
        ),
        Step(
            "SMO is that method with working sets of two",
            "For a pair, a general QP solver returns just what the SMO formulas give. SMO needs "
            "no such solver, and only two rows of $K$ at a time.",
            [
                *_step_known(notation),
                silently(subproblem),
                "B == vec(p, q)",
                "d_B == D(alpha_new)",
                unshown("alpha == alpha_new"),
            ],
            exactly("at every step of the run above", pairs),
        ),
    ]


def _level_curves(figure: Any, scope: Scope) -> Any:
    axes, line = figure.subplots(), np.linspace(-1.5, 2.5, 161)
    height = plots.numeric("F(z[1], z[2])", scope, 2)(*np.meshgrid(line, line))
    levels = height.max() - np.array([9, 7, 5, 3.3, 2, 1, 0.3])
    axes.contour(line, line, height, levels, colors=MUTED, linewidths=0.7, linestyles="-")
    axes.scatter([1], [1], marker="*", s=110, c=INK, zorder=4)
    axes.set(xlabel="u", ylabel="v", aspect="equal")
    return axes


def _ascent(figure: Any, cases: Sequence[Scope]) -> None:
    scope, path = cases[0], [(-1.0, -1.0)]
    for _ in range(3):
        u, v = (float(scope[name].subs(scope["v"], path[-1][1])) for name in ("u_new", "v_new"))
        path += [(u, path[-1][1]), (u, v)]
    _level_curves(figure, scope).plot(*zip(*path, strict=True), "o-", ms=3.5, color=PALETTE[1])


def _stall(figure: Any, cases: Sequence[Scope]) -> None:
    axes = _level_curves(figure, cases[0])
    axes.plot([-0.8, 0.8, np.nan, 0, 0], [0, 0, np.nan, -0.8, 0.8], color=PALETTE[1])
    axes.scatter([0], [0], color=PALETTE[1], zorder=4)
