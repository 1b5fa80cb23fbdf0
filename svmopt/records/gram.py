"""Accepts a Gram matrix that a user gives, or that a kernel function returns."""

import numpy as np

from svmopt.errors import InputError
from svmopt.kernels import KernelFunction
from svmopt.records.arrays import Floats, Matrix, as_matrix, dense, read_only

FLOAT64_EPSILON = 2.0**-52
MAX_DENSE_ROWS = 20_000
"""The most rows for which a whole Gram matrix (3.2 GB) is ever formed."""


def epsilon_of(values: object) -> float:
    """The spacing of the floating-point type that these values were computed in."""
    types = getattr(values, "dtypes", [getattr(values, "dtype", None)])
    narrow = [np.finfo(t).eps for t in types if isinstance(t, np.dtype) and t.kind == "f"]
    return float(max([FLOAT64_EPSILON, *map(float, narrow)]))


def rounding_level(K: Floats, epsilon: float) -> float:
    """The largest asymmetry or negative eigenvalue that rounding is taken to explain."""
    largest = float(max(K.max(), -K.min()))
    if largest == 0:
        return 0.0
    size = float(np.linalg.norm(K / largest))
    return largest * (size * rounding_factor(len(K), epsilon))


def rounding_factor(rows: int, epsilon: float) -> float:
    """The rounding level as a multiple of the Frobenius norm."""
    return 8 * epsilon + 4 * rows * FLOAT64_EPSILON


def symmetric_gram(values: Matrix, epsilon: float) -> Floats:
    """Averages an asymmetry that rounding explains, and refuses a larger one."""
    if values.shape[0] != values.shape[1]:
        raise InputError(
            f"a precomputed kernel must be a square matrix, not {values.shape[0]} x "
            f"{values.shape[1]}"
        )
    _require_dense_size(values.shape[0])
    K = dense(values)
    if np.array_equal(K, K.T):
        return K
    skew, size = np.abs(K / 2 - K.T / 2), np.sqrt(np.abs(K.diagonal()))
    i, j = divmod(int(skew.argmax()), len(K))
    worst = skew[i, j]
    too_large = worst > 0 and worst * np.linalg.norm(skew / worst) > rounding_level(K, epsilon)
    if not too_large:  # One huge row must not excuse a gross asymmetry among the others.
        with np.errstate(all="ignore"):
            relative = np.where(np.outer(size, size) > 0, skew / size / size[:, None], 0)
        i, j = divmod(int(relative.argmax()), len(K))
        too_large = relative[i, j] > 1e-3 and skew[i, j] > 1e-3 * abs(K[i, j])
    if too_large:
        raise InputError(
            f"the kernel matrix is not symmetric: K[{i}, {j}] is {float(K[i, j])!r} but "
            f"K[{j}, {i}] is {float(K[j, i])!r}"
        )
    return read_only(K / 2 + K.T / 2)


def call_kernel(function: KernelFunction, A: Matrix, B: Matrix) -> tuple[Floats, float]:
    """The matrix that a kernel function returns, and the spacing of its type."""
    expected = (A.shape[0], B.shape[0])
    usage = f"a kernel function takes two matrices of points and returns their {expected} matrix"
    try:
        values = function(A, B)
    except Exception as error:
        raise InputError(
            f"the kernel function raised {type(error).__name__}: {error} ({usage})"
        ) from error
    if np.shape(values) != expected:
        raise InputError(f"the kernel function returned shape {np.shape(values)}; {usage}")
    return dense(as_matrix(values, "the kernel function's matrix")), epsilon_of(values)


def gram_of_function(function: KernelFunction, X: Matrix) -> tuple[Floats, float]:
    _require_dense_size(X.shape[0])
    K, epsilon = call_kernel(function, X, X)
    return symmetric_gram(K, epsilon), epsilon


def _require_dense_size(rows: int) -> None:
    if rows > MAX_DENSE_ROWS:
        raise InputError(
            f"a precomputed kernel or a kernel function needs the whole Gram matrix, and "
            f"{rows:,} rows are above the limit of {MAX_DENSE_ROWS:,}"
        )
