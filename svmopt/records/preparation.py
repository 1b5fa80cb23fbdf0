"""How a user's columns became features, so that new rows can be treated the same way."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from svmopt.errors import InputError, require_choice
from svmopt.records.arrays import Floats, Matrix, dense

SCALES = ("none", "standard", "minmax")
MAX_DENSE_CELLS = 50_000_000
"""Sparse data with more rows x features than this (400 MB) is never made dense."""
MISSING_CATEGORY = ""


@dataclass(frozen=True, eq=False)
class Scaling:
    """x becomes (x - offset) / divisor, feature by feature."""

    method: str
    offset: Floats = field(repr=False)
    divisor: Floats = field(repr=False)

    def apply(self, X: Matrix) -> Matrix:
        """Features beyond the fitted ones were all 0 in training, and stay as they are."""
        extra = (0, X.shape[1] - len(self.offset))
        offset, divisor = np.pad(self.offset, extra), np.pad(self.divisor, extra, constant_values=1)
        with np.errstate(over="ignore"):
            if sparse.issparse(X) and not offset.any():
                return sparse.csr_array((X.data / divisor[X.indices], X.indices, X.indptr), X.shape)
            return (dense(X) - offset) / divisor


def fit_scaling(X: Matrix, method: str) -> Scaling | None:
    """`standard` gives mean 0 and variance 1, `minmax` the range [0, 1].

    Large sparse data is divided but not shifted, which keeps its zeros.
    """
    if require_choice("scale", method, SCALES) == "none":
        return None
    shifted = not stays_sparse(X)
    X = dense(X) if shifted else X
    low, high = dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()
    with np.errstate(over="ignore"):
        offset, divisor = low, high - low
    if not np.isfinite(divisor).all():
        raise InputError("the range of a feature is too wide for float64, so it cannot be scaled")
    if method == "standard":
        offset, divisor = _mean_and_deviation(X, np.maximum(-low, high))
    constant = (low == high) | (divisor == 0)
    offset = np.where(constant, low, offset) if shifted else np.zeros(len(low))
    return Scaling(method, offset, np.where(constant, 1.0, divisor))


def stays_sparse(X: Matrix) -> bool:
    return bool(sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_DENSE_CELLS)


def _mean_and_deviation(X: Matrix, largest: Floats) -> tuple[Floats, Floats]:
    # Dividing by a power of two is exact, and keeps the squares from overflow and underflow.
    unit = np.ldexp(0.5, np.frexp(largest)[1])
    if not sparse.issparse(X):
        X = X / unit
        return X.mean(axis=0) * unit, X.std(axis=0) * unit
    rows, features = X.shape
    values = X.data / unit[X.indices]
    mean = np.bincount(X.indices, values, features) / rows
    squares = np.bincount(X.indices, (values - mean[X.indices]) ** 2, features)
    zeros = rows - np.bincount(X.indices, minlength=features)
    return mean * unit, np.sqrt((squares + zeros * mean**2) / rows) * unit


@dataclass(frozen=True)
class Column:
    """A column of the training table. Its role is number, category, label, weight or unused."""

    name: str
    role: str
    categories: tuple[str, ...] = ()
    """One feature for each; the empty string stands for a missing value."""

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.role == "number":
            return (self.name,)
        return tuple(f"{self.name}={value or '(missing)'}" for value in self.categories)


ROLES = ("number", "category", "label", "weight", "unused")


@dataclass(frozen=True, eq=False)
class Preparation:
    features: int
    columns: tuple[Column, ...] = ()
    """Every column of the table, in order; none for sparse data."""
    named: bool = False
    """Whether the names are the user's own, and not positions."""
    first_index: int = 1
    """The index of the first feature in LIBSVM text."""
    scaling: Scaling | None = None

    @property
    def label(self) -> str | None:
        return next((column.name for column in self.columns if column.role == "label"), None)

    @property
    def scale(self) -> str:
        return self.scaling.method if self.scaling else "none"

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.columns:
            return tuple(name for column in self.columns for name in column.feature_names)
        return tuple(f"feature {j + self.first_index}" for j in range(self.features))
