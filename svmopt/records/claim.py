"""A model from any source, together with the problem that it claims to solve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmopt.errors import InputError, require_number
from svmopt.kernels import Kernel, Linear
from svmopt.records.arrays import Floats, Indices, as_vector
from svmopt.records.dataset import label_text
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution


@dataclass(frozen=True, eq=False)
class Training:
    """The data and settings that the user says a model was fitted with; None means unsaid."""

    X: Any
    y: Any
    sample_weight: Any = None
    C: float | None = None
    kernel: Kernel | None = None
    class_weight: Mapping[Any, float] | None = None
    loss: str | None = None
    intercept: str | None = None
    intercept_scaling: float | None = None

    def filled(self, **defaults: Any) -> "Training":
        """With these values wherever the user gave none."""
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})

    def stated(self, source: str, **settings: Any) -> "Training":
        """With the settings that the model itself records, which the user may only repeat."""
        for name, value in settings.items():
            given = getattr(self, name)
            if given is not None and not _repeats(given, value):
                raise InputError(
                    f"the {source} records its own {name} ({value}), but {given} was given; "
                    "leave that option out"
                )
        return replace(self, **settings)

    def problem(self) -> Problem:
        """Without the class weights."""
        full = self.filled(
            C=1.0, kernel=Linear(), loss="hinge", intercept="free", intercept_scaling=1.0
        )
        settings = {name: value for name, value in vars(full).items() if name != "class_weight"}
        return Problem(**settings)

    def class_factors(self, y: Any) -> Floats:
        """Each row's class weight."""
        labels, position = np.unique(y, return_inverse=True)
        factors = dict.fromkeys(map(label_text, labels.tolist()), 1.0)
        if not isinstance(self.class_weight, Mapping | None):
            raise InputError("class_weight must map each label to a number")
        for label, factor in (self.class_weight or {}).items():
            if label_text(label) not in factors:
                raise InputError(f"class_weight names the label {label}, which the data lacks")
            if require_number("a class weight", factor) < 0:
                raise InputError(f"a class weight must not be negative, not {factor:g}")
            factors[label_text(label)] = factor
        return as_vector(list(factors.values()), "class_weight")[position]

    def weighted_problem(self) -> Problem:
        problem = self.problem()
        if self.class_weight is None:
            return problem
        weight = problem.sample_weight * self.class_factors(problem.y)
        return replace(self, sample_weight=weight).problem()


def _repeats(given: Any, value: Any) -> bool:
    if isinstance(getattr(given, "gamma", None), str) and type(given) is type(value):
        given = replace(given, gamma=value.gamma)
    return bool(given == value or given == getattr(value, "name", None))


@dataclass(frozen=True, eq=False)
class Part:
    """One two-class model, signed as its problem is."""

    name: str
    rows: Indices
    """Where its rows stand in the whole problem."""
    problem: Problem
    solution: Solution
    stored: tuple[Problem, Solution] | None = None
    """The model as it predicts, when its support vectors are rounded copies of the rows: the same
    problem with those copies added at weight 0, and the multipliers moved onto them."""

    def with_C(self, C: float) -> "Part":
        stored = self.stored and (self.stored[0].with_C(C), self.stored[1])
        return replace(self, problem=self.problem.with_C(C), stored=stored)


@dataclass(frozen=True, eq=False)
class Claim:
    source: str
    """What made the model, for messages."""
    problem: Problem
    parts: tuple[Part, ...]
    """In the order of `Problem.split`, or of the classes when `one_vs_rest`."""
    one_vs_rest: bool = False
    exhausted: bool = False
    """The model records that its solver reached the iteration limit."""
    tightening: str = "Tighten the solver's tolerance, or allow it more iterations."
    """How to make this solver go further."""
    notes: tuple[str, ...] = ()


def pair_name(problem: Problem) -> str:
    negative, positive = map(label_text, problem.classes.tolist())
    return f"{negative} vs {positive}"
