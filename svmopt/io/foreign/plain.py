"""A model given as bare numbers: `alpha` and/or `w`, with `intercept`."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from svmopt.errors import InputError
from svmopt.io.sources import archive_members
from svmopt.kernels import Linear
from svmopt.records.claim import Claim, Part, Training, pair_name
from svmopt.records.problem import Problem
from svmopt.records.solution import Solution

SOURCE = "plain model"
KEYS = ("alpha", "w", "intercept")


def npz_values(content: bytes) -> dict[str, Any]:
    """Other keys are listed but not read. An array of objects is refused, never unpickled."""
    archive_members(content)  # refuses one that would unpack to a huge size
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return {key: archive[key] if key in KEYS else None for key in archive.files}
    except (ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"the .npz model must hold plain arrays of numbers: {error}") from None


def plain_claim(values: Mapping[str, Any], training: Training) -> Claim:
    found = ", ".join(map(str, list(values)[:8])) or "no keys"
    if values.get("alpha") is None and values.get("w") is None:
        raise InputError(f"a plain model needs the key 'alpha' or 'w', and this one has {found}")
    intercept = values.get("intercept", 0.0 if training.intercept == "none" else None)
    if intercept is None:
        raise InputError(
            f"a plain model needs the key 'intercept', as in f(x) = w.x + intercept, and this one "
            f"has {found}; the b of w.x - b, and LIBSVM's rho, are its negative"
        )
    if isinstance(intercept, list | tuple) and len(intercept) == 1:
        intercept = intercept[0]
    ignored = [str(key) for key in values if key not in KEYS]
    notes = [f"The model's other keys are not read: {', '.join(ignored[:8])}."] if ignored else []
    if training.C is None:
        notes.append("No C was given, so C = 1 is assumed.")
    solution = Solution(values.get("alpha"), intercept, values.get("w"))
    return solution_claim(SOURCE, training.weighted_problem(), solution, tuple(notes))


def solution_claim(
    source: str, problem: Problem, solution: Solution, notes: tuple[str, ...] = ()
) -> Claim:
    if len(problem.classes) == 2:
        pairs = [(np.arange(len(problem.y)), problem)]
    else:
        pairs = list(problem.split())
    solutions = solution.parts or (solution,)
    if len(solutions) != len(pairs):
        raise InputError(
            f"the data has {len(problem.classes)} classes, which take {len(pairs)} binary "
            f"models, but the {source} holds {len(solutions)}"
        )
    parts = tuple(
        Part(pair_name(pair), rows, pair, _fitting(source, pair, own))
        for (rows, pair), own in zip(pairs, solutions, strict=True)
    )
    return Claim(source, problem, parts, notes=notes)


def _fitting(source: str, problem: Problem, solution: Solution | None) -> Solution:
    rows, features = problem.X.shape
    if solution is None:
        raise InputError(f"the {source} has no answer for the classes {pair_name(problem)}")
    if solution.alpha is not None and len(solution.alpha) != rows:
        raise InputError(
            f"alpha has {len(solution.alpha)} values, but the data has {rows} rows; "
            "give one for each row, with 0 for those that are not support vectors"
        )
    if solution.w is not None and not isinstance(problem.kernel, Linear):
        raise InputError("w describes a model only with the linear kernel; give alpha alone")
    if solution.w is not None and len(solution.w) != features:
        raise InputError(f"w has {len(solution.w)} values, but the data has {features} features")
    return solution
