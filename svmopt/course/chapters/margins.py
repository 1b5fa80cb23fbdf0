"""Chapter 2."""

from collections.abc import Iterator

from svmopt.course import plots
from svmopt.course.cases import AT_DIMENSIONS, SEPARABLE, symbolic_rows, without_row
from svmopt.course.language.evaluation import Scope
from svmopt.course.language.lines import suppose, table, unshown
from svmopt.course.steps import Chapter, Picture, Step, exactly, symbolically
from svmopt.course.textbook import Notation, dual, silently


def chapter(notation: Notation) -> Chapter:
    return Chapter(
        "The maximum margin",
        "If some hyperplane separates the classes, many do. The SVM takes the one with the most "
        "room on both sides.",
        [*_geometry(notation), _hard_margin(notation), _removal(notation)],
    )


def _geometry(notation: Notation) -> list[Step]:
    def edges() -> Iterator[Scope]:
        for scope in symbolic_rows():
            w, u = scope["w"], scope["u"].copy()
            u[0] += (-1 - w.dot(u) - notation.b(scope["b"])) / w[0]
            yield scope | {"u": u}

    return [
        Step(
            "The distance from the hyperplane is |f| / |w|",
            "Walk from $z$ along the normal $w$ until $f$ is $0$. The point $u$ that you reach "
            "is the foot of the perpendicular.",
            [
                unshown(notation.model),
                "u := z - f(z) / norm(w)**2 * w",
                "f(u) == 0",
                "norm(z - u)**2 == f(z)**2 / norm(w)**2",
            ],
            symbolically(AT_DIMENSIONS, symbolic_rows),
        ),
        Step(
            "Rescaling changes the functional margin, but not the geometric one",
            "The functional margin of a row $(x, y)$ is positive when the row is on its own side. "
            "The geometric margin is the row's signed distance. Multiplying $w$ and $b$ by "
            "$t > 0$ leaves the hyperplane where it is, so only the second one measures anything.",
            [
                f"gamma_fun(w, b) := y * (w @ x {notation.sign} b)",
                "gamma_geo(w, b) := gamma_fun(w, b) / norm(w)",
                "gamma_fun(t * w, t * b) == t * gamma_fun(w, b)",
                "gamma_geo(t * w, t * b) == gamma_geo(w, b)",
                unshown(f"gamma_geo(w, b) * norm(w) == y * (w @ x {notation.sign} b)"),
            ],
            symbolically(
                AT_DIMENSIONS,
                lambda: (s | {"x": s["z"], "y": s["y"][0]} for s in symbolic_rows()),
            ),
        ),
        Step(
            "The band between f = -1 and f = 1 is 2 / |w| wide",
            "Use that freedom to give the nearest rows a functional margin of $1$. Then cross "
            "the band along the normal, from any point $u$ on one edge to $v$ on the other. The "
            r"margin is half of this width, $1 / \Vert w \Vert$.",
            [
                unshown(notation.model),
                suppose("f(u) == -1"),
                "v := u + 2 / norm(w)**2 * w",
                "f(v) == 1",
                "norm(v - u) == 2 / norm(w)",
            ],
            symbolically(AT_DIMENSIONS, edges),
        ),
    ]


def _hard_margin(notation: Notation) -> Step:
    return Step(
        "The widest band solves a quadratic programme",
        r"To widen the band is to shrink $\Vert w \Vert$. Half its square has the same "
        "minimiser and a simpler gradient. A convex quadratic under linear constraints is a "
        "quadratic programme (QP). For the rows of the figure it gives:",
        [
            notation.hard(),
            unshown(notation.model),
            f"w == vec(2/3, 2/3) and b == {notation.b(-3)} and p_star == 4/9",
            "least(y[i] * f(x[i]) / norm(w), i) == 1 / norm(w) == 3 * sqrt(2) / 4",
        ],
        exactly("by solving this QP in fractions", lambda: [SEPARABLE]),
        Picture("hard-margin", "The widest band", plots.BAND_KEY, plots.model_of_first_case),
    )


def _removal(notation: Notation) -> Step:
    def cases() -> Iterator[Scope]:
        whole = notation.hard().solution(SEPARABLE)
        alpha = dual().solution(SEPARABLE)["alpha"]
        known = {"w_all": whole["w"], "b_all": whole["b"], "p_all": whole["p_star"], "alpha": alpha}
        for row in range(SEPARABLE["m"]):
            yield without_row(SEPARABLE, row) | known | {"r": row + 1}

    return Step(
        "Removing a row that is not a support vector changes nothing",
        r"Each constraint has a multiplier $\alpha_r \ge 0$, its price (chapter 5). The rows "
        "with a positive one are the support vectors; they lie on the edges of the band. Remove "
        "row $r$, solve again, and compare with the solution for all rows. Here the multipliers "
        "are unique, so the band widens whenever a support vector goes.",
        [
            silently(notation.hard()),
            "alpha[r] == 0 => w == w_all and b == b_all",
            "alpha[r] > 0 => p_star < p_all",
            table("r", "alpha[r]", "w", "b", "p_star"),
        ],
        exactly("by removing each of the eight rows in turn", cases),
    )
