"""Figures of the problem and its model: the spectrum, the boundary and the margins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmopt.records.comparison import Boundary, Portrait, Spectrum
from svmopt.report.escaping import plot_label
from svmopt.report.figures import BAD, INK, MUTED, PALETTE, plain_powers

MAX_NAMED_CLASSES = len(PALETTE)


def spectrum(figure: Any, gram: Spectrum) -> None:
    """Magnitudes on a log scale, with the negative eigenvalues set apart."""
    axes = figure.subplots()
    position, value = np.array(gram.eigenvalues).T
    size = np.abs(value)
    noise = size.max() * gram.size * 2.0**-52
    groups = (
        ("positive", value > noise, PALETTE[0], "o"),
        ("negative", value < -noise, BAD, "v"),
        ("zero, to rounding", size <= noise, MUTED, "."),
    )
    for label, chosen, colour, marker in groups:
        if chosen.any():
            height = np.maximum(size[chosen], noise * 1e-4)
            axes.plot(position[chosen], height, marker, color=colour, ms=3.5, label=label)
    axes.set(yscale="log", xlabel="position, from the largest", ylabel="|eigenvalue|")
    if gram.size > 50 and not (value < -noise).any():
        axes.set_xscale("log")
        plain_powers(axes.xaxis)
    else:
        axes.locator_params(axis="x", integer=True)
    if size.max() < 3 * size.min():
        axes.set_ylim(size.min() / 3, size.max() * 3)
    plain_powers(axes.yaxis)
    axes.grid()
    figure.legend(loc="outside upper center", ncols=3)


def boundary(figure: Any, pair: Boundary, classes: Sequence[str], names: Sequence[str]) -> None:
    axes = figure.subplots()
    f, (left, right, bottom, top) = np.array(pair.values), pair.extent
    grid = np.linspace(left, right, f.shape[1]), np.linspace(bottom, top, f.shape[0])
    colours = [PALETTE[classes.index(label) % len(PALETTE)] for label in pair.classes]
    reach = 1 + 2 * np.abs(f).max()
    axes.contourf(*grid, f, [-reach, 0, reach], colors=colours, alpha=0.1)
    for level, style, width in ((-1, "--", 0.9), (0, "-", 1.6), (1, "--", 0.9)):
        if f.min() < level < f.max():
            axes.contour(*grid, f, [level], colors=INK, linestyles=style, linewidths=width)
    first, second, positive, support = np.array(pair.points, dtype=float).T
    size = 6 if len(first) < 40 else 4 if len(first) < 250 else 3
    for side, (label, colour, marker) in enumerate(zip(pair.classes, colours, "os", strict=True)):
        chosen = positive == side
        look = {"color": colour, "ms": size, "mew": 0, "label": plot_label(label, 18)}
        axes.plot(first[chosen], second[chosen], marker, **look)
    axes.plot(
        first[support > 0], second[support > 0], "o", mfc="none", mec=INK, mew=0.6, ms=2 * size,
        label="support vector",
    )  # fmt: skip
    axes.set_xlabel(plot_label(names[0] if len(names) == 2 else "feature 1"))
    axes.set_ylabel(plot_label(names[1] if len(names) == 2 else "feature 2"))
    figure.legend(loc="outside upper center", ncols=3, handletextpad=0.2, columnspacing=1)


def margins(figure: Any, portrait: Portrait, classes: Sequence[str]) -> None:
    """A stacked histogram of y f(x), with the boundary at 0 and the margin at 1."""
    axes = figure.subplots()
    counts, edges = np.array(portrait.margin_counts), portrait.margin_edges
    if len(classes) > MAX_NAMED_CLASSES:
        counts, classes = counts.sum(axis=0, keepdims=True), ["all classes"]
    base = np.zeros(counts.shape[1])
    for label, row in zip(classes, counts, strict=True):
        axes.stairs(base + row, edges, baseline=base, fill=True, label=plot_label(label, 18))
        base = base + row
    axes.axvline(0, color=INK, lw=1.2, label="boundary")
    axes.axvline(1, color=INK, lw=0.9, ls="--", label="margin")
    axes.set(xlabel="y f(x)", ylabel="rows")
    axes.locator_params(axis="y", integer=True)
    axes.grid(axis="y")
    wide = max(map(len, classes)) > 10
    figure.legend(loc="outside upper center", ncols=2 if wide else 4, handlelength=1.4)
