"""The matrices that a formulation is written with, for CVXPY and for the standard form alike."""

import numpy as np
from scipy import sparse

from svmopt.kernels import Linear
from svmopt.records.arrays import Floats, Matrix
from svmopt.records.binary import BinaryProblem
from svmopt.records.gram import FLOAT64_EPSILON
from svmopt.records.points import Points
from svmopt.solvers.dense_kernel import gram_matrix


def feature_matrix(points: Points) -> Matrix:
    """Row i is phi(x_i): X itself for the linear kernel, else a factor with phi phi' = K."""
    if isinstance(points.kernel, Linear):
        return points.X
    eigenvalues, vectors = np.linalg.eigh(gram_matrix(points))
    kept = eigenvalues > FLOAT64_EPSILON * eigenvalues[-1]
    kept[-1] = True  # K = 0 still needs one column.
    return vectors[:, kept] * np.sqrt(np.maximum(eigenvalues[kept], 0))


def q_matrix(problem: BinaryProblem) -> Floats:
    """Q_ij = y_i y_j K_ij, where a penalised intercept adds intercept_scaling^2 to K."""
    return np.outer(problem.y, problem.y) * (gram_matrix(problem.points) + problem.kernel_offset)


def is_tall(points: Points) -> bool:
    """Whether the kernel is linear and X has fewer entries than its Gram matrix."""
    return isinstance(points.kernel, Linear) and stored_entries(points.X) < len(points) ** 2


def stored_entries(X: Matrix) -> int:
    return int(X.nnz if sparse.issparse(X) else X.size)
