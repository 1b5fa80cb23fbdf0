"""Figures of runs: their enclosures, their convergence, and time against accuracy."""

import math
from collections.abc import Sequence
from typing import Any

from svmopt.records.comparison import Enclosure
from svmopt.records.runs import Run
from svmopt.report import numbers
from svmopt.report.comparison_tables import outcome
from svmopt.report.escaping import plot_label
from svmopt.report.figures import BAD, GOOD, INK, MUTED, PALETTE, RULE, WARNING, plain_powers

_FLOOR = 1e-16
_MARKERS = {"soft-primal": "o", "hinge-primal": "^", "hard-primal": "o"}


def enclosures(figure: Any, runs: Sequence[Run], answer: Enclosure, gap: float) -> None:
    """Each run's bounds, as a relative distance from the middle of the common enclosure."""
    assert answer.upper is not None
    middle = (answer.lower or 0) / 2 + answer.upper / 2
    axes = figure.subplots()
    labels, heights, height = [], [], 0.0
    for index, run in enumerate(runs):
        if index == 0 or run.formulation != runs[index - 1].formulation:
            height += 1.25
            axes.annotate(
                plot_label(run.formulation), (0, height), xycoords=("axes fraction", "data"),
                xytext=(-4, 0), textcoords="offset points", ha="right", va="center",
                weight="bold", size=8.5,
            )  # fmt: skip
        height += 1
        low = (run.lower or 0) / middle - 1
        high = math.inf if run.upper is None else run.upper / middle - 1
        colour = {"optimal": GOOD, "invalid": BAD}.get(outcome(run), WARNING)
        axes.plot([low, min(high, 10)], [height] * 2, color=colour, lw=2, marker="|", ms=6)
        if high > 10:
            axes.plot(10, height, ">", color=colour, ms=5)
        labels.append(plot_label(run.solver))
        heights.append(height)
    exponent = 3 * min(5, max(3, math.ceil(-math.log10(max(answer.gap or 0, _FLOOR)) / 3)))
    axes.set_xscale("symlog", linthresh=10.0**-exponent, linscale=2)
    powers = range(0, exponent, 6 if exponent > 9 else 3)
    ticks = {10.0**-k: f"1e-{k}" if k else "1" for k in powers}
    ticks = {-x: f"\u2212{label}" for x, label in ticks.items()} | {0: "0"} | ticks
    axes.set_xticks(list(ticks), list(ticks.values()), size=8.5)
    axes.axvspan(-gap, gap, color=GOOD, alpha=0.08, lw=0)
    axes.axvline(0, color=MUTED, lw=0.8, zorder=1)
    axes.set_yticks(heights, labels, size=8.5)
    axes.set(xlim=(-10, 50), ylim=(height + 0.8, 0.6))
    axes.set_xlabel(f"relative distance from {numbers.nearest(middle, 9)}")
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def convergence(figure: Any, runs: Sequence[Run], colours: dict[str, str]) -> None:
    """Above, each solver's primal and dual estimates; below, the relative gap between them."""
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    last = 0.0
    for run in runs:
        steps = [(1e3 * max(t, 1e-6), d, p) for t, d, p in run.history if d is not None]
        both = [(t, d, p) for t, d, p in steps if p is not None and p > 0]
        look = {"color": colours[run.solver], "lw": 1.4, "marker": ".", "ms": 3}
        top.plot([s[0] for s in steps], [s[1] for s in steps], ls="--", **look)
        top.plot([s[0] for s in both], [s[2] for s in both], label=plot_label(run.solver), **look)
        bottom.plot([s[0] for s in both], [_on_scale(1 - d / p) for _, d, p in both], **look)
        last = max([last, *(step[1] for step in steps)])
    if 0 < last < 1e300:
        top.set_ylim(0, 3 * last)
    top.set(xscale="log", ylabel="objective")
    bottom.set(yscale="log", ylabel="relative gap", xlabel="milliseconds")
    handles = top.get_legend_handles_labels()[0]
    handles += top.plot([], [], color=MUTED, label="primal")
    handles += top.plot([], [], "--", color=MUTED, label="dual")
    figure.legend(handles=handles, loc="outside upper center", ncols=5, columnspacing=1)
    bottom.set_ylim(top=5)
    top.grid()
    bottom.grid()
    plain_powers(bottom.xaxis)
    plain_powers(bottom.yaxis)


def accuracy(figure: Any, runs: Sequence[Run], gap: float, colours: dict[str, str]) -> None:
    """A point for each run, and a trail through the looser answers that it gave first."""
    axes = figure.subplots()
    for run in runs:
        end = (max(run.seconds or 0, 1e-4), _on_scale(run.gap))
        trail = [(max(o.seconds, 1e-4), _on_scale(o.gap)) for o in run.offers[:-1]]
        colour = colours[run.solver]
        if trail:
            axes.plot(*zip(*trail, end, strict=True), ".-", color=colour, lw=0.7, ms=3, alpha=0.5)
        axes.plot(*end, _MARKERS.get(run.formulation, "s"), color=colour, mec="white", mew=0.5)
    handles = [
        axes.plot([], [], color=colours[solver], lw=4, label=plot_label(solver))[0]
        for solver in dict.fromkeys(run.solver for run in runs)
    ] + [
        axes.plot([], [], _MARKERS.get(name, "s"), color=INK, mfc=RULE, label=plot_label(name))[0]
        for name in dict.fromkeys(run.formulation for run in runs)
    ]
    axes.axhline(gap, color=MUTED, lw=0.9, ls="--")
    axes.set(xscale="log", yscale="log", xlabel="seconds, with the proof", ylabel="proven gap")
    axes.grid()
    plain_powers(axes.xaxis)
    plain_powers(axes.yaxis)
    figure.legend(
        handles=handles, loc="outside upper center", ncols=4, handlelength=0.8, columnspacing=1,
        handletextpad=0.5, fontsize=8,
    )  # fmt: skip


def solver_colours(runs: Sequence[Run]) -> dict[str, str]:
    palette = (*PALETTE, "#8c564b")
    solvers = dict.fromkeys(run.solver for run in runs)
    return {solver: palette[index % len(palette)] for index, solver in enumerate(solvers)}


def _on_scale(gap: float | None) -> float:
    return min(max(1 if gap is None else gap, _FLOOR), 1)
