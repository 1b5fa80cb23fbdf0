"""Runs the campaign and prints its report as Markdown. Exits 1 if any claim was false."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from experiments.soundness.campaign import trial

VERDICTS = ("optimal", "suboptimal", "invalid", "infeasible", "not_psd", "undecided")
ROWS = {
    "solve": "`solve`, one for each problem",
    "float64": "`verify`, held to float64",
    "any level": "`verify`, free to climb",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--max-rows", type=int, default=12)
    parser.add_argument("--output", type=Path, help="a file for the report")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    counts, faults, run = Counter(), [], partial(trial, max_rows=options.max_rows)
    with ProcessPoolExecutor() as pool:
        for counted, found in pool.map(run, seeds, chunksize=20):
            counts += counted
            faults += found
    text = "\n".join(report(seeds, options.max_rows, counts, faults)) + "\n"
    print(text, end="")
    if options.output:
        options.output.write_text(text)
    return bool(faults)


def report(seeds: range, max_rows: int, counts: Counter, faults: list[str]) -> Iterator[str]:
    yield "# Soundness campaign\n"
    yield f"{len(seeds):,} problems of up to {max_rows} rows, seeds {seeds[0]} to {seeds[-1]}."
    yield f"**False claims: {len(faults)}.** `make soundness` repeats it, by the method in"
    yield "[the manual](../docs/certificates.md#how-this-is-tested).\n"
    yield f"| verdicts of | {' | '.join(VERDICTS)} |\n|---|" + "--:|" * len(VERDICTS)
    for key, title in ROWS.items():
        yield f"| {title} | " + " | ".join(f"{counts[key, v]:,}" for v in VERDICTS) + " |"
    yield "\nWhy `solve` ended without `optimal` or a witness:\n"
    for (kind, cause), count in counts.most_common():
        if kind == "unproven":
            yield f"- {cause}: {count:,}"
    yield from (f"- FALSE: {fault}" for fault in faults)


if __name__ == "__main__":
    sys.exit(main())
