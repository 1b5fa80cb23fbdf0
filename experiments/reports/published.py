"""Figures from the literature, each beside its proven value."""

import numpy as np

import svmopt
from experiments.reports.bench import Bench, where
from experiments.reports.pages import Page, enclosure, listed, plan_link

PLAN = "published"
OBJECTIVES = (
    ("heart_scale", 1, "LIBSVM's FAQ", 100.877286),
    ("w8a", 16, "LIBSVM, in Wen et al.", 15885.845511),
    ("w8a", 16, "ThunderSVM, in Wen et al.", 15885.854492),
)
PRINTED = 5e-7
"""Half a unit in the last printed place of those objectives."""
HEART_COUNTS = (132, 107)
GUIDE = (
    ("svmguide1", False, 1, None, 66.925),
    ("svmguide1", True, 1, None, 96.15),
    ("svmguide1", True, 2, 2, 96.875),
    ("svmguide3", False, 1, None, 2.43902),
    ("svmguide3", True, 1, None, 12.1951),
    ("svmguide3", True, 128, 0.125, 87.8049),
)
PLATT = {
    ("a1a", "linear"): (42, 633), ("a1a", "rbf"): (106, 585),
    ("a2a", "linear"): (47, 930), ("a2a", "rbf"): (165, 845),
    ("a3a", "linear"): (57, 1210), ("a3a", "rbf"): (181, 1115),
    ("a9a", "linear"): (149, 11558), ("a9a", "rbf"): (1011, 10663),
    ("w1a", "linear"): (123, 47), ("w1a", "rbf"): (439, 43),
    ("w8a", "linear"): (315, 1408), ("w8a", "rbf"): (3720, 764),
}  # fmt: skip
"""Support vectors strictly inside the box, and at the bound."""
SETS = (
    "heart_scale", "svmguide1", "svmguide1.t", "svmguide3", "svmguide3.t",
    *{name for name, _ in PLATT},
)  # fmt: skip


def measure(bench: Bench) -> dict:
    runs = bench.run(PLAN, bench.sets, ("support_vectors", "at_bound"))
    for run in runs:
        data = svmopt.load(bench.sets / run["data"])
        X, y, copies = _merged(data.X, data.y)
        kernel = svmopt.RBF(run["gamma"]) if run["kernel"] == "rbf" else svmopt.Linear()
        alpha = svmopt.solve(
            svmopt.Problem(X, y, run["C"], kernel, copies), gap=1e-9
        ).solution.alpha
        # Copies of a row share its multiplier at will: packed into few at C, or spread over all.
        needed = np.ceil(alpha / run["C"] - 1e-6)
        run["fewest"], run["most"] = int(needed.sum()), int(copies[needed > 0].sum())
        run["distinct_rows"] = len(y)
        if any((run["data"], run["C"]) == row[:2] for row in OBJECTIVES):
            run["float32_dual"] = _dual_with_float32_kernel(X, y, alpha, run["gamma"])
    return {"runs": runs, "guide": [_guide(bench, *row) for row in GUIDE]}


def _merged(X, y):
    """The distinct labelled rows, and the copies of each."""
    X = X.tocsr() if hasattr(X, "tocsr") else X
    keys = [
        (label, row.indices.tobytes(), row.data.tobytes())
        if hasattr(row, "indices")
        else (label, row.tobytes())
        for label, row in zip(y.tolist(), X, strict=True)
    ]
    first: dict[tuple, int] = {}
    owners = [first.setdefault(key, at) for at, key in enumerate(keys)]
    rows, copies = np.unique(owners, return_counts=True)
    return X[rows], y[rows], copies


def _dual_with_float32_kernel(X, y, alpha, gamma: float) -> float:
    from sklearn.metrics.pairwise import rbf_kernel

    used = np.flatnonzero(alpha)
    signed = alpha[used] * np.where(y[used] == y.max(), 1, -1)
    K = rbf_kernel(X[used], gamma=gamma).astype(np.float32).astype(float)
    return float(alpha.sum() - signed @ K @ signed / 2)


def _guide(
    bench: Bench, name: str, scaled: bool, C: float, gamma: float | None, published: float
) -> dict:
    from sklearn.datasets import load_svmlight_files
    from sklearn.preprocessing import MinMaxScaler

    X, y, tests, answers = load_svmlight_files([bench.sets / name, bench.sets / f"{name}.t"])
    X, tests = X.toarray(), tests.toarray()
    if scaled:
        scaler = MinMaxScaler((-1, 1)).fit(X)
        X, tests = scaler.transform(X), scaler.transform(tests)
    gamma = gamma or 1 / X.shape[1]
    model = svmopt.SVC(C=C, gamma=gamma, gap=1e-9).fit(X, y)
    return {
        "data": name, "scaled": scaled, "C": C, "gamma": gamma, "published": published,
        "verdict": str(model.certificate_.verdict), "tested": len(answers),
        "right": int((model.predict(tests) == answers).sum()),
        "nearest": float(np.abs(model.decision_function(tests)).min()),
    }  # fmt: skip


def page(results: dict) -> Page:
    runs = results["runs"]
    (w8a,) = where(runs, data="w8a", C=16)
    values = [value for name, _, _, value in OBJECTIVES if name == "w8a"]
    possible = [w8a["lower"] - PRINTED <= value <= w8a["upper"] + PRINTED for value in values]
    above = sum(value - PRINTED > w8a["upper"] for value in values)
    answer = (
        "The proof is too loose to tell the two published w8a objectives apart"
        if all(possible)
        else "The two published w8a objectives cannot both be right"
        + (", and neither is" if not any(possible) else "")
    )
    page = Page(
        "Published figures",
        f"{answer}: the optimum is proven to lie in {enclosure(w8a)}, and the paper gives "
        f"{listed(map(str, values))}.",
    )
    page.add(
        f"{len(where(runs, verdict='optimal'))} of the {len(runs)} problems of {plan_link(PLAN)} "
        "are proven optimal to a gap of 1e-9."
    )
    _objectives(page, runs, above)
    _accuracies(page, results["guide"])
    _counts(page, runs)
    page.add(
        "## Sources",
        "The published figures are quoted at second hand.",
        "- Chang and Lin, the LIBSVM FAQ, whose example does not name its data set.\n"
        "- Wen et al., the full paper on ThunderSVM; its runs use a tolerance of 1e-5.\n"
        "- Hsu, Chang and Lin, the practical guide.\n"
        '- Platt, "Fast Training of Support Vector Machines using Sequential Minimal '
        'Optimization", tables 12.3 to 12.6.\n'
        "- The data are third-party copies of sets on the LIBSVM data page: Statlog Heart, "
        "scaled by Chang and Lin; UCI Adult, binarised by Platt; Platt's Web set; and the "
        "guide's sets.",
    )
    return page


def _objectives(page: Page, runs: list[dict], above: int) -> None:
    page.add(
        "## Objectives",
        "The solvers print minus the dual objective; the sign is dropped here. Both problems use "
        "the RBF kernel: `heart_scale` with C = 1 and gamma = 1/13, `w8a` with C = 16 and gamma "
        "= 1/32.",
    )
    rows = []
    for name, C, source, value in OBJECTIVES:
        (run,) = where(runs, data=name, C=C)
        excess = value - (run["lower"] + run["upper"]) / 2
        rows.append([f"`{name}`", source, value, enclosure(run, 11), f"{excess:+.1e}"])
    page.table(
        ["data", "source", "published", "proven optimum", "published minus optimum"], rows, 2
    )
    (heart,), (w8a,) = where(runs, data="heart_scale"), where(runs, data="w8a", C=16)
    counts = heart["support_vectors"], heart["at_bound"]
    if OBJECTIVES[0][3] <= heart["upper"]:
        page.add(
            "The FAQ's value is below the optimum, as the dual objective of a solver that stops "
            f"early should be. It has {HEART_COUNTS[0]} support vectors, {HEART_COUNTS[1]} of "
            f"them at the bound; the proven solution has {counts[0]} and {counts[1]}."
        )
    if not above:
        return
    libsvm, thunder = (value - w8a["float32_dual"] for *_, value in OBJECTIVES[1:])
    explained = abs(libsvm) < 0.1 * abs(OBJECTIVES[1][3] - w8a["upper"])
    page.add(
        f"Of the two `w8a` values, {'both lie' if above == 2 else 'one lies'} above the proven "
        "upper bound. By weak duality no feasible multipliers have such a dual objective, so "
        "stopping early cannot be the cause. LIBSVM keeps kernel values in single precision, and "
        "so solves a slightly different problem. The features are binary, so the kernel takes "
        "few distinct values and their rounding errors do not average out.",
        "With the kernel rounded to float32, the proven multipliers give "
        f"{w8a['float32_dual']:.6f} (a float64 estimate). LIBSVM's figure differs from that by "
        f"{libsvm:+.1e}, so the rounding {'accounts' if explained else 'does not account'} for "
        f"its excess. ThunderSVM's differs by {thunder:+.1e}, or "
        f"{abs(thunder) / np.spacing(np.float32(w8a['upper'])):.0f} units in the last place of a "
        "float32 of this size. Its figure is itself a float32 "
        f"({np.float32(OBJECTIVES[2][3]):.9f}), which suggests sums in single precision; "
        "ThunderSVM was not run here.",
    )


def _accuracies(page: Page, guide: list[dict]) -> None:
    off = [abs(round(row["published"] * row["tested"] / 100) - row["right"]) for row in guide]
    page.add(
        "## The practical guide's test accuracies",
        f"The proven models give the published accuracy in {off.count(0)} of {len(guide)} "
        "settings. The kernel is RBF, and scaling is to [-1, 1] by the training ranges."
        + f" Elsewhere, the count of correct test rows is off by at most {max(off)}."
        * any(off)
        + " LIBSVM stops at a tolerance of 1e-3, so it can differ from the optimum on a test row "
        "whose decision value is about that small; the last column has the smallest.",
    )
    page.table(
        ["data", "scaled", "verdict", "C", "gamma", "published", "proven model", "least abs(f)"],
        (
            [f"`{r['data']}`", "yes" if r["scaled"] else "no", r["verdict"], r["C"],
             f"{r['gamma']:.4g}", f"{r['published']:g}%",
             f"{100 * r['right'] / r['tested']:.6g}%", f"{r['nearest']:.1e}"]
            for r in guide
        ),
        3,
    )  # fmt: skip


def _counts(page: Page, runs: list[dict]) -> None:
    rows, outside = [], []
    for (name, kernel), (free, bound) in PLATT.items():
        run = where(runs, data=name, kernel=kernel)[-1]
        total, ours = free + bound, run["support_vectors"]
        if miss := max(run["fewest"] - total, total - run["most"], 0):
            outside.append(f"`{name}` {kernel} by {miss} ({miss / total:.1%})")
        rows.append([
            f"`{name}`", kernel, f"{run['C']:g}", enclosure(run, 9), f"{free} / {bound}",
            f"{ours - run['at_bound']} / {run['at_bound']}", total,
            f"{run['fewest']} to {run['most']}",
        ])  # fmt: skip
    (w8a,) = where(runs, data="w8a", C=16)
    page.add(
        "## Platt's support vectors",
        "A pair of counts is the support vectors strictly inside the box, then those at the "
        "bound. The RBF kernel has gamma = 0.05. The optimum is unique, but these counts are "
        "not: copies of a row can share their multiplier in any way, and `w8a` has only "
        f"{w8a['distinct_rows']:,} distinct rows among its {w8a['rows']:,}. The last column is "
        "the range of totals that such sharing allows for one proven solution. Counts are read "
        "from float64 multipliers, and are not proven.",
    )
    page.table(
        [
            "data",
            "kernel",
            "C",
            "proven optimum",
            "Platt",
            "svmopt",
            "Platt's total",
            "range of totals",
        ],
        rows,
        2,
    )
    page.add(
        f"Platt's total lies in that range for {len(rows) - len(outside)} of {len(rows)} problems."
        + bool(outside)
        * (
            f" It lies outside for {listed(outside)}. Two causes remain: Platt stopped at a KKT "
            "tolerance of 1e-3, which leaves rows that near the margin undetermined; and with the "
            "linear kernel, distinct rows on the margin can be linearly dependent, which frees the "
            "multipliers further."
        )
    )
