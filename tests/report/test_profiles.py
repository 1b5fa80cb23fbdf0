from math import inf
from types import SimpleNamespace

from svmopt.records.runs import Offer, Run
from svmopt.report import profiles


def entry(verdict, *runs):
    stored = [SimpleNamespace(run=run) for run in runs]
    return SimpleNamespace(answer=SimpleNamespace(verdict=verdict), runs=stored)


def run(solver, verdict, seconds, formulation="soft-dual", **more):
    return Run(formulation, solver, "ran", verdict, seconds=seconds, **more)


def test_only_a_proven_optimum_has_a_time():
    entries = [
        entry(
            "optimal",
            run("a", "optimal", 2),
            run("b", "optimal", 6),
            run("b", "optimal", 1, "soft-primal"),
        ),
        entry("optimal", run("a", "suboptimal", 0.1), run("b", "optimal", 5)),
        entry("undecided", run("a", "undecided", 1), run("b", "undecided", 1)),
        entry("infeasible", run("a", "infeasible", 1), run("b", "infeasible", 9)),
    ]
    assert profiles.time_ratios(entries, "soft-dual") == {"a": [1, inf, inf], "b": [3, 1, inf]}
    assert profiles.time_ratios(entries) == {"a": [2, inf, inf], "b": [1, 1, inf]}


def test_claims_are_true_false_or_undecided():
    hasty = (Offer(0.1, "optimal", "suboptimal", None, None),)
    verdicts = ["suboptimal", "invalid", "infeasible", "undecided"]
    runs = [run("a", verdict, 1, claim="optimal") for verdict in verdicts]
    runs += [run("a", "optimal", 1, claim="optimal", offers=hasty)]
    runs += [run("a", "optimal", 1, claim="stalled")]
    tally = profiles.tally(runs)
    assert tally["claims"] == {"made": 5, "true": 1, "false": 3, "undecided": 1}
    assert tally["first_claims"] == {"made": 1, "true": 0, "false": 1, "undecided": 0}
    assert tally["optimal"] == 2
