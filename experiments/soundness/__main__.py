"""Runs the campaign and prints its report as Markdown. Exits 1 if any claim was false."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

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
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    counts, faults = Counter(), []
    with ProcessPoolExecutor() as pool:
        for counted, found in pool.map(
            partial(trial, max_rows=options.max_rows), seeds, chunksize=20
        ):
            counts += counted
            faults += found
    print("# Soundness campaign\n")
    print(
        f"{len(seeds):,} problems of up to {options.max_rows} rows, seeds {seeds[0]} to {seeds[-1]}. "
        f"**False claims: {len(faults)}.**\n"
        "[docs/certificates.md](../docs/certificates.md#how-this-is-tested) gives the method.\n"
    )
    print("| verdicts of |", " | ".join(VERDICTS), "|\n|---|" + "--:|" * len(VERDICTS))
    for key, title in ROWS.items():
        print(f"| {title} |", " | ".join(f"{counts[key, verdict]:,}" for verdict in VERDICTS), "|")
    print("\nWhy `solve` ended without `optimal` or a witness:\n")
    for (kind, cause), count in counts.most_common():
        if kind == "unproven":
            print(f"- {cause}: {count:,}")
    for fault in faults:
        print(f"- FALSE: {fault}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
