"""Blocks of the polynomial, sigmoid and precomputed Gram matrices, with a bound on each error."""

import numpy as np
from scipy import sparse

from svmopt.kernels import Polynomial, Sigmoid
from svmopt.proofs.intervals import SAFETY, UNIT, OutOfRangeError, roundings
from svmopt.records.arrays import Floats, Indices, Matrix, dense
from svmopt.records.points import Points
from svmopt.records.rows import squared_norms

TANH_ERROR = 64 * UNIT
"""NumPy's tanh is assumed to be this accurate, relatively; it is documented to be far better."""


def dot_product_scale(kernel: Polynomial | Sigmoid, X: Matrix, power: int) -> tuple[Floats, float]:
    """r and e such that (gamma x_i.x_j + coef0)^power is at most r_i r_j, and off by e r_i r_j.

    The small constants make underflow count as one more rounding.
    """
    terms = np.diff(X.indptr).max() if sparse.issparse(X) else X.shape[1]
    size = float(kernel.gamma) * (squared_norms(X) + 2.0**-900) + (abs(kernel.coef0) + 2.0**-900)
    relative = roundings(power * (terms + 5))
    if not (relative < 2.0**-14 and size.max() < 1e300):
        raise OutOfRangeError
    root, scale = np.sqrt(size), np.ones(len(size))
    for _ in range(power):
        scale = scale * root
    return scale * SAFETY + 2.0**-480, relative


class Blocks:
    """Entries of K, of which entry (i, j) is off by at most r_i r_j + relative |K_ij|."""

    def __init__(self, points: Points) -> None:
        self.X, self.kernel = points.X, points.kernel
        self.r, self.relative = np.zeros(len(points)), 0.0
        if isinstance(self.kernel, Polynomial | Sigmoid):
            power = self.kernel.degree if isinstance(self.kernel, Polynomial) else 1
            scale, relative = dot_product_scale(self.kernel, self.X, power)
            self.r = scale * np.sqrt(relative + UNIT) * SAFETY
            self.relative = TANH_ERROR * SAFETY if isinstance(self.kernel, Sigmoid) else 0.0

    def block(self, rows: Indices, columns: Indices) -> Floats:
        kernel = self.kernel
        if not isinstance(kernel, Polynomial | Sigmoid):
            return np.asarray(self.X[np.ix_(rows, columns)])
        base = float(kernel.gamma) * dense(self.X[rows] @ self.X[columns].T) + kernel.coef0
        if isinstance(kernel, Sigmoid):
            return np.tanh(base)  # tanh's slope is at most 1, so it does not enlarge the error
        K = np.ones_like(base)
        for _ in range(kernel.degree):
            K *= base
        return K
