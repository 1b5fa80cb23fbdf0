"""Chapter 5."""

from collections.abc import Iterator
from dataclasses import replace

from svmopt.course import plots
from svmopt.course.cases import (
    AT_SIZES,
    OVERLAPPING,
    balanced,
    by_sign,
    combinations_of,
    positive,
    symbolic_rows,
)
from svmopt.course.language.evaluation import Scope
from svmopt.course.language.lines import suppose, table, unshown
from svmopt.course.steps import Chapter, Picture, Step, exactly, symbolically
from svmopt.course.textbook import (
    BALANCE,
    INNER_PRODUCT,
    WEIGHTS,
    Notation,
    dual,
    dual_objective,
    silently,
)

_OBJECTIVE = dual_objective(INNER_PRODUCT)


def chapter(notation: Notation) -> Chapter:
    return Chapter(
        "The dual of the SVM",
        "Now apply chapter 4 to the SVM. The dual has one variable for each row, and sees the "
        "rows only through their inner products.",
        [*_hard(notation), *_soft(notation), _gap(notation), _kkt_cases(), *_model(notation)],
    )


def _hard(notation: Notation) -> list[Step]:
    lagrangian = f"Lag() := 1/2 * norm(w)**2 - sum(alpha[i] * ({notation.margin} - 1), i)"

    def by_balance() -> Iterator[Scope]:
        return (balanced(scope, excess) for scope in symbolic_rows() for excess in by_sign("e"))

    return [
        Step(
            "Stationarity makes w a combination of the rows",
            r"Give the constraint of row $i$ a multiplier $\alpha_i \ge 0$. At a minimum over "
            "$w$ and $b$, both derivatives vanish.",
            [
                lagrangian,
                "grad(Lag(), w) == w - sum(alpha[i] * y[i] * x[i], i)",
                f"diff(Lag(), b) == {notation.opposite}sum(alpha[i] * y[i], i)",
            ],
            symbolically(AT_SIZES, symbolic_rows),
        ),
        Step(
            "The dual function is finite only where the classes balance",
            "The Lagrangian is linear in $b$. Unless that slope is $0$, moving $b$ lowers it "
            "without end. If it is $0$, then $b$ drops out, and the best $w$ leaves a function "
            r"of $\alpha$ alone.",
            [
                unshown(lagrangian),
                "D() := inf(Lag(), w, b)",
                "sum(alpha[i] * y[i], i) != 0 => D() == -oo",
                f"{BALANCE} => D() == {_OBJECTIVE}",
            ],
            symbolically(AT_SIZES, by_balance),
        ),
        Step(
            "The dual of the hard margin",
            "Maximise the dual function where it is finite. The check starts again from the QP "
            "of chapter 2: it builds the Lagrangian, minimises it, and compares the objective "
            "and each constraint with these.",
            [replace(dual(), source=notation.hard().dual)],
            symbolically(AT_SIZES, symbolic_rows),
        ),
    ]


def _soft(notation: Notation) -> list[Step]:
    return [
        Step(
            "Slack ties each multiplier to C",
            r"The constraint $\xi_i \ge 0$ gets its own multiplier $\mu_i \ge 0$. The derivatives "
            r"in $w$ and $b$ are as before. The Lagrangian is linear in $\xi_i$, so this slope "
            r"must vanish too, which leaves $\alpha_i = C - \mu_i \le C$.",
            [
                "Lag() := 1/2 * norm(w)**2 + C * sum(xi[i], i)"
                f" - sum(alpha[i] * ({notation.margin} - 1 + xi[i]), i) - sum(mu[i] * xi[i], i)",
                "diff(Lag(), xi[i]) == C - alpha[i] - mu[i]",
                unshown("grad(Lag(), w) == w - sum(alpha[i] * y[i] * x[i], i)"),
                unshown(f"diff(Lag(), b) == {notation.opposite}sum(alpha[i] * y[i], i)"),
            ],
            symbolically(AT_SIZES, symbolic_rows),
        ),
        Step(
            "The dual of the soft margin differs only by a box",
            r"All terms in $\xi$ cancel, and $\mu$ survives only as the upper bound. The check "
            "derives this problem from the QP of chapter 3 in the same way.",
            [replace(dual(cost="C"), source=notation.soft().dual)],
            symbolically(AT_SIZES, symbolic_rows),
        ),
    ]


def _gap(notation: Notation) -> Step:
    return Step(
        "The duality gap is a sum of terms that are never negative",
        r"Take any feasible $w$, $b$, $\xi$ and $\alpha$, with objectives $P$ and $D$. The gap "
        "is $0$ exactly when every term is, and those are the KKT conditions. This is how svmopt "
        "proves an answer, and how it names the rows at fault.",
        [
            unshown(notation.model),
            unshown("P := 1/2 * norm(w)**2 + C * sum(xi[i], i)"),
            unshown(f"D := {_OBJECTIVE}"),
            suppose(BALANCE),
            "P - D == 1/2 * norm(w - sum(alpha[i] * y[i] * x[i], i))**2"
            " + sum(alpha[i] * (y[i] * f(x[i]) - 1 + xi[i]), i) + sum((C - alpha[i]) * xi[i], i)",
        ],
        symbolically(AT_SIZES, lambda: map(balanced, symbolic_rows())),
    )


def _kkt_cases() -> Step:
    def cases() -> Iterator[Scope]:
        names = ("alpha", "mu", "xi", "room")
        for case in combinations_of(**{name: (0, positive(name)) for name in names}):
            if (C := case["alpha"] + case["mu"]) != 0:
                yield case | {"C": C, "u": 1 - case["xi"] + case["room"]}

    return Step(
        "A multiplier says where its row lies",
        "Write $u = y f(x)$ for one feasible row. Complementary slackness leaves three cases: "
        "on or outside the edge of the band, exactly on the edge, and on or inside it.",
        [
            suppose("alpha * (u - 1 + xi) == 0 and (C - alpha) * xi == 0"),
            "alpha == 0 => u >= 1",
            "0 < alpha < C => u == 1",
            "alpha == C => u <= 1",
        ],
        symbolically("for every feasible row, by cases", cases),
    )


def _model(notation: Notation) -> list[Step]:
    on_edge = "w @ x[i] - y[i]" if notation.sign == "-" else "y[i] - w @ x[i]"

    def cases() -> Iterator[Scope]:
        example = OVERLAPPING | {"C": 1}
        primal = notation.soft().solution(example)
        yield example | primal | {"w_primal": primal["w"]}

    return [
        Step(
            "The multipliers give w and b",
            r"Solve the dual. Stationarity gives $w$, and any row with $0 < \alpha_i < C$ lies "
            "on its edge, which gives $b$. If there is no such row, the other two cases confine "
            "$b$ to an interval. The result is the solution of the primal QP.",
            [
                silently(dual(cost="C")),
                f"{WEIGHTS} == w_primal",
                f"0 < alpha[i] < C => b == {on_edge}",
                "d_star == p_star",
                unshown(notation.model),
                table("i", "alpha[i]", "y[i] * f(x[i])", "xi[i]"),
            ],
            exactly(
                "on the ten rows of chapter 3 at C = 1, by solving both QPs in fractions",
                cases,
            ),
            Picture(
                "support-vectors",
                "The support vectors",
                f"{plots.BAND_KEY} Rows with a positive multiplier are ringed.",
                plots.model_of_first_case,
            ),
        ),
        Step(
            "Prediction needs only inner products with the support vectors",
            r"Rows with $\alpha_i = 0$ drop out of the sum, and $w$ itself is never needed.",
            [
                unshown(WEIGHTS),
                f"{notation.model} == sum(alpha[i] * y[i] * (x[i] @ z), i) {notation.sign} b",
            ],
            symbolically(AT_SIZES, symbolic_rows),
        ),
    ]
