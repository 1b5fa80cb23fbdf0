"""The intercept that goes with a given w. Here g_i = <w, phi(x_i)> is f(x_i) less the intercept."""

import numpy as np

from svmopt.records.arrays import Array, Floats


def best_intercept(g: Floats, y: Floats, cost: Floats, *, squared: bool = False) -> float:
    """The intercept of least loss, or of the widest margin when the costs are infinite."""
    on_margin = y - g  # the intercept that would put each row exactly on its margin
    if np.isinf(cost).any():
        return float(on_margin[y > 0].max() / 2 + on_margin[y < 0].min() / 2)
    order = np.argsort(on_margin)
    knots, positive, cost = on_margin[order], y[order] > 0, cost[order] / cost.max()
    if squared:
        return _least_squared_hinge(knots, positive, cost)
    # The hinge loss is piecewise linear in the intercept, and each knot raises its slope by C_i.
    slope = np.cumsum(cost) - cost[positive].sum()
    first = min(int(np.searchsorted(slope, 0, "left")), len(y) - 1)
    last = min(int(np.searchsorted(slope, 0, "right")), len(y) - 1)
    return float(knots[first] / 2 + knots[last] / 2)


def _least_squared_hinge(knots: Floats, positive: Array, cost: Floats) -> float:
    low, high = float(knots[0]), float(knots[-1])
    for _ in range(200):
        middle = low / 2 + high / 2
        if middle in (low, high):
            break
        losing = np.where(positive, knots > middle, knots < middle)
        low, high = (low, middle) if cost[losing] @ (middle - knots[losing]) > 0 else (middle, high)
    return low


def objectives(
    alpha: Floats, g: Floats, intercept: float, y: Floats, cost: Floats
) -> tuple[float, float]:
    """Estimates of the dual and the primal objective of the hinge SVM, for a progress record."""
    with np.errstate(all="ignore"):
        half_norm, margins = (alpha * y) @ g / 2, y * (g + intercept)
        if np.isinf(cost).any():
            primal = half_norm / margins.min() ** 2 if margins.min() > 0 else np.inf
        else:
            primal = half_norm + cost @ np.maximum(0, 1 - margins)
        return float(alpha.sum() - half_norm), float(primal)
