"""Time and peak memory against rows, on generated data, each size in a process of its own."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from sklearn.datasets import make_classification

import svmopt

SERIES = {
    "RBF, 10 features": (svmopt.RBF(0.1), 10, (3_000, 10_000, 30_000, 100_000, 300_000)),
    "linear, 20 features": (svmopt.Linear(), 20, (10_000, 30_000, 100_000, 300_000, 1_000_000)),
}


def measure(kernel: object, features: int, rows: int) -> tuple[float, float, str, int]:
    X, y = make_classification(rows, features, n_informative=8, flip_y=0.02, random_state=0)
    svmopt.solve(svmopt.Problem(X[:3000], y[:3000], kernel=kernel))
    began = time.perf_counter()
    result = svmopt.solve(svmopt.Problem(X, y, kernel=kernel))
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
    return seconds, gigabytes, str(result.certificate.verdict), len(result.solution.support)


def scaling_table(picture: Path) -> Iterator[str]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 3.4), layout="constrained")
    axes = figure.subplots()
    yield "| kernel | rows | support vectors | seconds | peak GB | verdict |"
    yield "|---|--:|--:|--:|--:|---|"
    # A child inherits its parent's peak on Linux, so the children come from a small server.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        for name, (kernel, features, sizes) in SERIES.items():
            runs = [pool.submit(measure, kernel, features, rows).result() for rows in sizes]
            axes.loglog(sizes, [run[0] for run in runs], marker="o", label=name)
            for rows, (seconds, peak, verdict, count) in zip(sizes[-2:], runs[-2:], strict=True):
                yield f"| {name} | {rows:,} | {count:,} | {seconds:.1f} | {peak:.2f} | {verdict} |"
    axes.set(xlabel="rows", ylabel="seconds, proof included")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(picture, dpi=110)
    yield f"\n![Time against rows]({picture.name})"
