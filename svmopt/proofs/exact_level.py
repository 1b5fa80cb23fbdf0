"""The checker's higher levels: products with K and X in rationals, or in Arb's balls."""

import math
import time
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpz_mat
from scipy import sparse

from svmopt.kernels import RBF, Linear, Polynomial, Precomputed, Sigmoid
from svmopt.proofs.intervals import Intervals, OutOfRangeError, rational, rationals
from svmopt.records.arrays import Array, Floats, Indices, Matrix, dense
from svmopt.records.points import Points
from svmopt.runtime.precision import working_precision

_BLOCK_ENTRIES = 50_000


def is_rational(points: Points) -> bool:
    return not isinstance(points.kernel, RBF | Sigmoid)


class ExactLevel:
    """Exact for a rational kernel. Otherwise only K's entries and their sums are balls."""

    def __init__(self, points: Points, bits: int = 128, deadline: float = math.inf) -> None:
        self.points, self.bits, self.deadline = points, bits, deadline
        self.name = "rational" if is_rational(points) else "arb"

    def vector(self, nearest: Floats, exact: Sequence[Fraction] | None = None) -> Intervals:
        return Intervals.of(rationals(nearest if exact is None else exact))

    def weights(self, support: Indices, beta: Intervals) -> Intervals:
        return self._product(self.points.X[support].T, beta)

    def apply(self, w: Intervals) -> Intervals:
        return self._product(self.points.X, w)

    def expand(self, support: Indices, beta: Intervals, rows: Indices) -> Intervals:
        """The coefficients must be single numbers, as everything made from the input here is."""
        kernel = self.points.kernel
        if not len(support):
            return self.vector(np.zeros(len(rows)))
        if isinstance(kernel, Precomputed):
            return self._product(self.points.X[np.ix_(rows, support)], beta)
        if isinstance(kernel, Linear):
            return self._product(self.points.X[rows], self.weights(support, beta))
        numerators, denominator = _over_one_denominator(beta.lo)
        dots, sums = _Dots(self.points.X, support, distances=isinstance(kernel, RBF)), []
        for chunk in np.array_split(
            rows, min(len(rows), 1 + len(rows) * len(support) // _BLOCK_ENTRIES)
        ):
            self._mind_the_time()
            products, unit = dots.block(chunk)
            if isinstance(kernel, Polynomial):
                K, scale = _polynomial(kernel, products, unit)
                sums += [(value * scale,) * 2 for value in K @ numerators]
                continue
            with working_precision(self.bits):
                slope = arb(float(kernel.gamma)) * arb(unit)
                if isinstance(kernel, RBF):
                    entries = list(map(arb.exp, (arb_mat(products) * -slope).entries()))
                else:
                    entries = [
                        (s + kernel.coef0).tanh() for s in (arb_mat(products) * slope).entries()
                    ]
                balls = arb_mat(len(chunk), len(support), entries) * arb_mat(
                    [[n] for n in numerators]
                )
                floor = int(max(map(abs, numerators))).bit_length() - 4 * self.bits - 1200
                sums += [_ends(ball, floor) for ball in balls.entries()]
        lo, hi = np.array(sums, dtype=object).T
        return Intervals(lo / fmpq(denominator), hi / fmpq(denominator))

    def _product(self, X: Matrix, vector: Intervals) -> Intervals:
        numerators, denominator = _over_one_denominator(vector.lo)
        X, sums = sparse.csr_array(X), []
        for first in range(
            0, X.shape[0], step := max(1, _BLOCK_ENTRIES * X.shape[0] // (X.nnz + 1))
        ):
            self._mind_the_time()
            part = X[first : first + step]
            integers, unit = as_integers(part.data)
            running = np.append(
                np.array([0], dtype=object), integers * numerators[part.indices]
            ).cumsum()
            scale = unit / denominator
            sums += [scale * value for value in np.diff(running[part.indptr])]
        return Intervals.of(np.array(sums, dtype=object))

    def _mind_the_time(self) -> None:
        if time.perf_counter() > self.deadline:
            raise OutOfRangeError


def exact_gram(points: Points) -> tuple[Array, Any]:
    """Integers and a positive rational whose product is the Gram matrix of a rational kernel."""
    kernel = points.kernel
    if isinstance(kernel, Precomputed):
        return as_integers(points.X)
    rows = np.arange(len(points))
    products, unit = _Dots(points.X, rows, distances=False).block(rows)
    return _polynomial(
        kernel if isinstance(kernel, Polynomial) else Polynomial(1, 1.0), products, unit
    )


def as_integers(values: Floats) -> tuple[Array, Any]:
    """The smallest integers that are these floats over a common power of two, and that power."""
    mantissa, exponent = np.frexp(values)
    whole = np.ldexp(mantissa, 53).astype(np.int64)
    spare = np.frexp((whole & -whole).astype(float))[1].clip(1) - 1
    exponent = exponent + spare - 53
    lowest = int(exponent[whole != 0].min()) if whole.any() else 0
    shifts = np.where(whole != 0, exponent - lowest, 0)
    return (whole >> spare).astype(object) << shifts.astype(object), fmpq(2) ** lowest


class _Dots:
    """x.z or |x - z|^2 between any rows and fixed ones, as integers times a power of two."""

    def __init__(self, X: Matrix, support: Indices, *, distances: bool) -> None:
        self.X, self.support, self.distances = X, support, distances
        if not sparse.issparse(X) or X.shape[1] <= 200:
            self.integers, unit = as_integers(dense(X))
            self.norms = (self.integers * self.integers).sum(axis=1)
            self.fixed = self._right(self.integers[support])
        else:
            self.integers, unit = as_integers(X.data)
            running = np.append(np.array([0], dtype=object), self.integers**2).cumsum()
            self.norms, self.fixed = np.diff(running[X.indptr]), None
            self.places = sparse.csr_array((np.arange(X.nnz) + 1, X.indices, X.indptr), X.shape)
            self.integers = np.append(np.array([0], dtype=object), self.integers)
        self.unit = unit * unit

    def block(self, rows: Indices) -> tuple[Any, Any]:
        if self.fixed is not None:
            left, right = self.integers[rows], self.fixed
        else:  # Only the columns that both sides have count.
            sides = self.places[rows], self.places[self.support]
            shared = np.append(np.intersect1d(sides[0].indices, sides[1].indices), 0)
            left, right = (self.integers[side[:, np.unique(shared)].toarray()] for side in sides)
            right = self._right(right)
        if self.distances:
            left = np.column_stack([left, self.norms[rows], np.ones(len(rows), dtype=object)])
        return fmpz_mat(left.tolist()) * right, self.unit

    def _right(self, Z: Array) -> Any:
        if self.distances:
            Z = np.column_stack([-2 * Z, np.ones(len(Z), dtype=object), self.norms[self.support]])
        return fmpz_mat(Z.T.tolist())


def _polynomial(kernel: Polynomial, products: Any, unit: Any) -> tuple[Array, Any]:
    terms = np.array([rational(float(kernel.gamma)) * unit, rational(kernel.coef0)], dtype=object)
    (slope, constant), denominator = _over_one_denominator(terms)
    dots = np.array(list(map(int, products.entries())), dtype=object)
    K = (dots * slope + constant) ** kernel.degree
    return K.reshape(products.nrows(), products.ncols()), fmpq(1, denominator) ** kernel.degree


def _over_one_denominator(values: Array) -> tuple[Array, int]:
    denominator = math.lcm(*{int(value.q) for value in values})
    return np.array([int((v * denominator).p) for v in values], dtype=object), denominator


def _ends(ball: Any, floor: int) -> tuple[Any, Any]:
    """A ball's ends. Parts below 2^floor, which exp(-1e20) would give, are rounded up to it."""
    if not ball.is_finite():
        raise OutOfRangeError
    small, value = fmpq(2) ** floor, []
    for part in (ball.mid(), ball.rad()):
        mantissa, exponent = part.man_exp()
        negligible = exponent + mantissa.bit_length() < floor
        value.append(fmpq(0) if negligible else mantissa * fmpq(2) ** int(exponent))
    radius = value[1] + 2 * small
    return value[0] - radius, value[0] + radius
