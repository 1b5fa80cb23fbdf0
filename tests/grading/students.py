"""Solvers as students write them. A test copies this file and appends the `fit` to be graded."""

import random

import numpy as np


class Smo:
    def __init__(self, K, y, C, flaw=None, callback=None, tol=1e-3):
        self.K, self.y, self.C, self.flaw, self.callback, self.tol = K, y, C, flaw, callback, tol
        self.alpha, self.b, self.steps = np.zeros(len(y)), 0.0, 0

    def errors(self):
        return self.K @ (self.alpha * self.y) + self.b - self.y

    def violates(self, i):
        r = self.y[i] * self.errors()[i]
        too_high = r > self.tol and self.alpha[i] > 0 and self.flaw != "one_sided"
        return (r < -self.tol and self.alpha[i] < self.C) or too_high

    def bounds(self, i, j):
        a, C = self.alpha, self.C
        if self.flaw in ("missing_bounds", "clipped_separately"):
            return (-np.inf, np.inf) if self.flaw == "clipped_separately" else (0, C)
        C = np.inf if self.flaw == "missing_upper_bound" else C
        if (self.y[i] != self.y[j]) != (self.flaw == "swapped_bounds"):
            return max(0, a[j] - a[i]), min(C, C + a[j] - a[i])
        return max(0, a[i] + a[j] - C), min(C, a[i] + a[j])

    def step(self, i, j, least):
        K, y, a, C, E = self.K, self.y, self.alpha, self.C, self.errors()
        (low, high), eta = self.bounds(i, j), K[i, i] + K[j, j] - 2 * K[i, j]
        if low == high or eta <= 0 or (self.flaw == "early_stop" and self.steps >= 20):
            return False
        new_j = min(high, max(low, a[j] + y[j] * (E[i] - E[j]) / eta))
        new_i = a[i] + y[i] * y[j] * (a[j] - new_j)
        if self.flaw == "clipped_separately":
            new_i, new_j = np.clip([new_i, new_j], 0, C)
        if abs(new_j - a[j]) < least(new_j + a[j]):
            return False
        new_i, new_j = (
            0 if abs(v) < 1e-8 else C if abs(v - C) < 1e-8 else v for v in (new_i, new_j)
        )
        move_i, move_j = y[i] * (new_i - a[i]), y[j] * (new_j - a[j])
        if self.flaw == "no_kernel_terms":
            move_i = move_j = 0
        b_i = self.b - E[i] - move_i * K[i, i] - move_j * K[i, j]
        b_j = self.b - E[j] - move_i * K[i, j] - move_j * K[j, j]
        a[i], a[j] = new_i, new_j
        if self.flaw != "frozen_intercept" and not (self.flaw == "stale_intercept" and self.steps):
            self.b = b_i if 0 < new_i < C else b_j if 0 < new_j < C else (b_i + b_j) / 2
        self.steps += 1
        if self.callback:
            self.callback(a, self.b)
        return True

    def answer(self):
        return self.alpha, -self.b if self.flaw == "negated_intercept" else self.b


def simplified(K, y, C, flaw=None, callback=None, max_passes=10, rows=slice(None)):
    """The SMO of lecture notes: a random partner, and a stop after some passes without change."""
    smo, quiet = Smo(K, y, C, flaw, callback), 0
    for _ in range(2000):
        changed = 0
        for i in range(len(y))[rows]:
            if smo.violates(i):
                j = random.choice([j for j in range(len(y)) if j != i])
                changed += smo.step(i, j, lambda _: 1e-5)
        quiet = 0 if changed else quiet + 1
        if quiet == max_passes:
            break
    return smo.answer()


def platt(K, y, C, flaw=None, callback=None, eps=1e-3):
    smo = Smo(K, y, C, flaw, callback)

    def free():
        return np.flatnonzero((smo.alpha > 0) & (smo.alpha < C))

    def examine(j):
        if not smo.violates(j):
            return False
        inside, E = free(), smo.errors()
        first = [inside[np.abs(E[inside] - E[j]).argmax()]] if len(inside) > 1 else []
        partners = [*first, *np.random.permutation(inside), *np.random.permutation(len(y))]  # noqa: NPY002
        return any(smo.step(i, j, lambda size: eps * (size + eps)) for i in partners if i != j)

    everything = True
    for _ in range(100):
        changed = sum(examine(j) for j in (range(len(y)) if everything else free()))
        if everything and not changed:
            break
        everything = not everything and not changed
    return smo.answer()


def averaged_intercept(K, y, C, alpha, dust=1e-5):
    free = (alpha > dust) & (alpha < C - dust)
    rows = free if free.any() else alpha > dust
    return np.mean((y - K @ (alpha * y))[rows])


def with_cvxpy(K, y, C, solver="CLARABEL"):
    import cvxpy as cp

    a = cp.Variable(len(y))
    objective = cp.sum(a) - cp.quad_form(a, cp.psd_wrap(K * np.outer(y, y))) / 2
    cp.Problem(cp.Maximize(objective), [a >= 0, a <= C, y @ a == 0]).solve(solver=solver)
    return a.value, averaged_intercept(K, y, C, a.value)


def with_scipy(K, y, C):
    from scipy.optimize import minimize

    Q = K * np.outer(y, y)
    alpha = minimize(
        lambda a: a @ Q @ a / 2 - a.sum(),
        np.zeros(len(y)),
        jac=lambda a: Q @ a - 1,
        bounds=[(0, C)] * len(y),
        constraints={"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y},
    ).x
    return alpha, averaged_intercept(K, y, C, alpha)
