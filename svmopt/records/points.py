"""Points together with their kernel, validated and with gamma resolved."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InputError
from svmopt.kernels import RBF, Kernel, NamedKernel, Polynomial, Precomputed, Sigmoid, kernel_named
from svmopt.records.arrays import Indices, Matrix, as_matrix
from svmopt.records.gram import FLOAT64_EPSILON, epsilon_of, gram_of_function, symmetric_gram


@dataclass(frozen=True, eq=False)
class Points:
    """What defines a Gram matrix. A kernel function appears here as the matrix it returned."""

    X: Matrix
    kernel: NamedKernel
    epsilon: float = FLOAT64_EPSILON
    """The spacing of the type that a precomputed matrix came in."""
    proven: dict[str, Any] = field(default_factory=dict, repr=False)
    """The checker's memory of what it has shown about this matrix."""

    def __len__(self) -> int:
        return int(self.X.shape[0])

    def take(self, rows: Indices) -> "Points":
        """The points at these distinct, ascending rows."""
        if len(rows) == len(self):
            return self
        X = self.X[np.ix_(rows, rows)] if isinstance(self.kernel, Precomputed) else self.X[rows]
        return Points(X, self.kernel, self.epsilon)

    @cached_property
    def first_copy(self) -> Indices:
        """For each row, an identical row no later than it; nearly always the first such row."""
        X, rows = self.X, np.arange(len(self))
        with np.errstate(all="ignore"):
            if sparse.issparse(X):
                terms = sparse.csr_array(
                    (X.data * np.sin(X.indices + 1.0), X.indices, X.indptr), X.shape
                )
                fingerprint = terms.sum(axis=1)
            else:
                fingerprint = np.einsum("ij,j->i", X, np.sin(np.arange(X.shape[1]) + 1.0))
        _, first, group = np.unique(fingerprint, return_index=True, return_inverse=True)
        copy = first[group]
        # The fingerprint only proposes: each match is confirmed entry by entry.
        later = rows[copy != rows]
        for start in range(0, len(later), 16384):
            chunk = later[start : start + 16384]
            different = chunk[(X[chunk] != X[copy[chunk]]).sum(axis=1) > 0]
            copy[different] = different
        return copy


def checked_points(values: object, kernel: object) -> tuple[Matrix, Kernel, Points]:
    """The user's X and kernel in validated form, and the points that they define."""
    X = as_matrix(values)
    if isinstance(kernel, str):
        kernel = kernel_named(kernel)
    if isinstance(kernel, Precomputed):
        epsilon = epsilon_of(values)
        K = symmetric_gram(X, epsilon)
        return K, kernel, Points(K, kernel, epsilon)
    if isinstance(kernel, RBF | Polynomial | Sigmoid) and isinstance(kernel.gamma, str):
        kernel = replace(kernel, gamma=_resolved_gamma(kernel.gamma, X))
    if isinstance(kernel, NamedKernel):
        return X, kernel, Points(X, kernel)
    if isinstance(kernel, type) or not callable(kernel):
        raise InputError(
            "kernel must be Linear(), Polynomial(), RBF(), Sigmoid(), Precomputed() or a "
            f"function, not {kernel!r}"
        )
    K, epsilon = gram_of_function(kernel, X)
    return X, kernel, Points(K, Precomputed(), epsilon)


def _resolved_gamma(rule: str, X: Matrix) -> float:
    """As in scikit-learn: 1/d for "auto", and 1/(d var X) for "scale"."""
    rows, features = X.shape
    if rule == "auto":
        return float(1 / features)
    with np.errstate(all="ignore"):
        if sparse.issparse(X):
            size = rows * features
            mean = X.data.sum() / size
            variance = (((X.data - mean) ** 2).sum() + (size - X.nnz) * mean**2) / size
        else:
            variance = X.var()
        gamma = float(1 / (features * variance)) if variance != 0 else 1.0
    if not 0 < gamma < math.inf:
        raise InputError("gamma='scale' overflows on these features; rescale them or give gamma")
    return gamma
