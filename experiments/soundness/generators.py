"""Random and degenerate problems over many orders of magnitude, and damaged candidates."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

import svmopt


def random_problem(random: np.random.Generator, max_rows: int = 12) -> svmopt.Problem:
    rows, features = int(random.integers(2, max_rows + 1)), int(random.integers(1, 5))
    y = np.resize([1, -1], rows)
    if random.random() < 0.2:
        y[1:] = -1
    X = _points(random, y, features)
    X, kernel = _kernel(random, X)
    weight = None
    if random.random() < 0.3:
        weight = _magnitude(random, 4, rows) * np.append([1, 1], random.random(rows - 2) < 0.8)
    C = (
        math.inf
        if random.random() < 0.25
        else _magnitude(random, random.choice([2, 12, 40], p=[0.45, 0.5, 0.05]))
    )
    return svmopt.Problem(
        X, y, C, kernel, weight,
        random.choice(["hinge", "squared_hinge"], p=[0.8, 0.2]),
        random.choice(["free", "penalized", "none"], p=[0.7, 0.15, 0.15]),
        _magnitude(random, random.choice([0, 3])),
    )  # fmt: skip


def _magnitude(random: np.random.Generator, decades: float, size: int | None = None):
    return 10.0 ** random.uniform(-decades, decades, size)


def _points(random: np.random.Generator, y: np.ndarray, features: int) -> np.ndarray:
    rows = len(y)
    X = random.normal(size=(rows, features))
    match random.integers(8):
        case 0:  # ties, duplicates and rows on a line
            X = random.integers(-2, 3, X.shape).astype(float)
        case 1:  # copies, exact or nearly so, with either label
            X = X[random.integers(max(1, rows // 2), size=rows)]
            X += random.choice([0, 1e-15, 1e-8]) * random.normal(size=X.shape)
        case 2:  # a narrow margin, or as narrow an overlap
            X[:, 0] = y * np.abs(X[:, 0])
            X[:2, 0] = y[:2] * random.choice([-1, 1]) * 10.0 ** -random.uniform(0, 12)
            X[1, 1:] = X[0, 1:]
        case 3:  # rank one, up to rounding
            X = np.outer(X[:, 0], X[0])
        case 4:
            X[:, 0] += 3 * y
        case 5:
            X *= random.random(X.shape) < 0.4
    if random.random() < 0.3:
        X = X * _magnitude(random, 5, features)
    if random.random() < 0.25:
        X = X + 10.0 ** random.uniform(0, 12) * random.normal(size=features)
    if random.random() < 0.4:
        X = X * _magnitude(random, random.choice([8, 30, 170], p=[0.8, 0.15, 0.05]))
    return X


def _kernel(random: np.random.Generator, X: np.ndarray):
    size = float(np.clip(np.abs(X).max(), 1e-140, 1e140))
    spread = float(np.clip(np.ptp(X, axis=0).max(), 1e-140, 1e140))
    stored = sparse.csr_array(X) if random.random() < 0.2 else X
    match random.choice(5, p=[0.35, 0.25, 0.2, 0.15, 0.05]):
        case 0:
            return stored, svmopt.Linear()
        case 1:
            return stored, svmopt.RBF(_magnitude(random, random.choice([1, 8])) / spread**2)
        case 2:
            gamma = (
                1.0
                if random.random() < 0.3 and 1e-9 < size < 1e9
                else _magnitude(random, 2) / size**2
            )
            coef0 = random.choice([0, 1, 100, -1], p=[0.3, 0.5, 0.1, 0.1])
            return stored, svmopt.Polynomial(int(random.integers(1, 6)), gamma, coef0)
        case 3:
            Z = X / size if not 1e-15 < size < 1e15 else X
            ridge = random.choice([0, 0, 1e-3, -1e-3, -1e-14]) * np.abs(Z).max() ** 2
            K = Z @ Z.T + ridge * np.eye(len(Z))
            dtype = random.choice([np.float64, np.float32], p=[0.8, 0.2])
            fits = np.abs(K).max() <= np.finfo(dtype).max
            return K.astype(dtype) if fits else K, svmopt.Precomputed()
    return stored, svmopt.Sigmoid(_magnitude(random, 3) / size**2, random.choice([0, 1, -1]))


def candidates(
    random: np.random.Generator, problem: svmopt.Problem, good: svmopt.Solution | None
) -> Iterator[svmopt.Solution]:
    """The solver's answer in several forms, then with ever larger damage, then an arbitrary one."""
    rows = len(problem.y)
    if good is not None and np.abs(good.alpha).max() < 1e300:
        yield good
        yield svmopt.Solution(good.alpha, good.intercept)
        for size in np.sort(10.0 ** random.uniform(-16, 0, 3)):
            alpha, b, w = good.alpha.copy(), good.intercept, good.w
            match random.integers(5):
                case 0:
                    alpha *= 1 + size * random.normal(size=rows)
                case 1:
                    alpha[random.integers(rows)] += size * alpha.max() * random.normal()
                case 2:
                    b += size * random.normal() * (problem.intercept != "none" or size > 0.01)
                case 3:
                    alpha, b = alpha * (1 + size), b * (1 + size)
                case _:
                    w = None if w is None else w * (1 + size * random.normal(size=len(w)))
                    alpha = alpha if w is None or random.random() < 0.8 else None
            yield svmopt.Solution(alpha, b, w if alpha is None or random.random() < 0.7 else None)
    scale = min(problem.C, _magnitude(random, 6))
    yield svmopt.Solution(
        scale * random.random(rows), random.normal() * (problem.intercept != "none")
    )
