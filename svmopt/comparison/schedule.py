"""Which runs a comparison makes, and how long each may take."""

from collections.abc import Iterable, Sequence

from svmopt.driver.solving import solver_names
from svmopt.errors import InputError, require_choice
from svmopt.records.problem import FORMULATIONS, HARD_FORMULATIONS, SOFT_FORMULATIONS, Problem

REFERENCE = "auto"
REFERENCE_FACTOR = 10
"""Unless the user sets the limit, the reference may take this many times longer than a peer."""
SIDE_FACTOR = 1 / 3
"""The share of the default limit for the hard margin, when the soft margin is the one asked."""
DUAL_METHODS = ("auto", "smo", "platt", "coordinate", "exact", "libsvm")
"""These do the same work whichever formulation of a margin they are asked for."""
_ON_EVERY_FORMULATION = ("smo", "platt", "cvxpy")


def default_time_limit(problem: Problem) -> float:
    """A second for every 200 rows, from 3 to 20."""
    return float(min(20, max(3, len(problem.points) // 200)))


def pairs(
    problem: Problem, formulations: Iterable[str] | None, solvers: Iterable[str] | None
) -> list[tuple[str, str]]:
    """Each (formulation, solver), in the order of the table: the soft margin first."""
    order = SOFT_FORMULATIONS + HARD_FORMULATIONS
    if formulations is None:
        chosen = list(HARD_FORMULATIONS if problem.hard else order)
    else:
        chosen = sorted(_named("formulation", formulations, FORMULATIONS), key=order.index)
        for formulation in chosen:
            problem.for_formulation(formulation)
    if solvers is not None:
        names = _named("solver", solvers, solver_names())
        return [(formulation, solver) for formulation in chosen for solver in names]
    # Without the equality there are no pairs for SMO to move, and `coordinate` takes its place.
    unfit = ("coordinate",) if problem.intercept == "free" else ()
    names = sorted(
        (name for name in solver_names() if name not in unfit),
        key=lambda name: DUAL_METHODS.index(name) if name in DUAL_METHODS else len(DUAL_METHODS),
    )
    names.sort(key=lambda name: not name.startswith("cvxpy"))
    last_of_margin = {formulation in HARD_FORMULATIONS: formulation for formulation in chosen}
    return [
        (formulation, solver)
        for formulation in chosen
        for solver in names
        if solver.startswith(_ON_EVERY_FORMULATION) or formulation in last_of_margin.values()
    ]


def _named(what: str, values: Iterable[str], choices: Sequence[str]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    names = list(dict.fromkeys(require_choice(what, value, choices) for value in values))
    if not names:
        raise InputError(f"the list of {what}s is empty")
    return names
