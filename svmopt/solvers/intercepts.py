"""The intercept that goes with a given w. Here g_i = <w, phi(x_i)> is f(x_i) less the intercept."""

import numpy as np

from svmopt.records.arrays import Array, Floats


def best_intercept(g: Floats, y: Floats, cost: Floats, *, squared: bool = False) -> float:
    """The intercept of least loss, or of the widest margin when the costs are infinite."""
    low, high = intercept_range(g, y, cost, squared=squared)
    return low / 2 + high / 2


def intercept_range(
    g: Floats, y: Floats, cost: Floats, *, squared: bool = False
) -> tuple[float, float]:
    """The least and the greatest of the best intercepts."""
    on_margin = y - g  # the intercept that would put each row exactly on its margin
    if np.isinf(cost).any():
        return (float(on_margin[y > 0].max() / 2 + on_margin[y < 0].min() / 2),) * 2
    order = np.argsort(on_margin)
    knots, positive, cost = on_margin[order], y[order] > 0, cost[order] / cost.max()
    if squared:
        return (_least_squared_hinge(knots, positive, cost),) * 2
    # The hinge loss is piecewise linear in the intercept, and each knot raises its slope by C_i.
    # Summing each class from its own end keeps the many rows that lose nothing out of the sums.
    below = np.cumsum(cost * ~positive)
    above = np.append(np.cumsum((cost * positive)[:0:-1])[::-1], 0)
    tie = 1e-13 * (below + above)
    first, last = (below - above >= -tie).argmax(), (below - above > tie).argmax()
    return float(knots[first]), float(knots[last])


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
