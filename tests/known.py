"""Problems with known answers."""

import json
import math
from pathlib import Path

import numpy as np

import svmopt
from svmopt.kernels import kernel_named

CASES = Path(svmopt.__file__).parent / "grading" / "cases"
WORKED = json.loads((CASES / "worked_examples.json").read_text())
HARD = json.loads((CASES / "hard" / "cases.json").read_text())


def name_of(case):
    return case["name"]


def problem_of(case):
    weight = None
    if "file" in case:
        table = np.loadtxt(CASES / "hard" / case["file"], delimiter=",", skiprows=1)
        X, y = table[:, :-1], table[:, -1]
        if "weight_column" in case:
            X, weight = X[:, :-1], X[:, -1]
    else:
        X, y = case["X"], case["y"]
    C = math.inf if case["C"] is None else case["C"]
    return svmopt.Problem(X, y, C, kernel_named(**case["kernel"]), weight)


def blobs(rows=60, features=3, separation=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(rows) % 2, 1, -1)
    X = rng.normal(size=(rows, features))
    X[:, 0] += separation * y / 2
    return X, y
