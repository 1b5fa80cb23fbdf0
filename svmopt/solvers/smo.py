"""The production SMO: Osuna's decomposition, with each working set solved by pair steps.

A round picks the worst rows, forms their block of K, improves them, and updates the gradient of
the active rows by one product with K. Early rounds run in float32. Where pair steps crawl, and on
small problems, Newton steps finish the working set.
"""

import math
import os
from collections.abc import Iterator

import numpy as np

from svmopt.records.arrays import Array, Floats, Indices
from svmopt.solvers.dual import ROUNDING, Dual
from svmopt.solvers.gradient import Gradient, Survey
from svmopt.solvers.kernel_operator import DOUBLE, SINGLE, operator_for
from svmopt.solvers.newton_steps import newton_steps
from svmopt.solvers.pair_steps import pair_steps, single_steps
from svmopt.solvers.protocol import Candidate, Job

P = lambda k, d: float(os.environ.get(k, d))
WORKING_SET = int(P("Q", 1024))
SMALL = 700
"""Up to this many rows, the answer is always finished to rounding level."""
WHOLE = int(P("WHOLE", 2500))
"""Active sets up to this size are one working set."""
PATIENCE = 30
DEBUG = P("DEBUG", 0)


def smo(job: Job) -> Iterator[Candidate]:
    search = Decomposition(job)
    for attempt in range(4):
        with np.errstate(all="ignore"):
            if attempt:
                search.distrust()
            claim = search.run(0.8 * job.gap / 8**attempt)
            gradient = search.gradient
            if claim == "optimal" and search.is_lost_in_rounding():
                claim = "inaccurate"
            solution = search.dual.solution(gradient.beta, gradient.decision_values())
        yield Candidate(solution, claim)
        if claim != "optimal":
            return


class Decomposition:
    def __init__(self, job: Job) -> None:
        self.job, self.dual = job, Dual(job.problem)
        dual, count = self.dual, len(self.dual)
        with np.errstate(all="ignore"):
            X = dual.features.X if dual.linear else dual.points.X
            self.kernel = operator_for(X, dual.points.kernel)
            self.largest = self.kernel.largest + dual.offset
            rough = self.kernel.single_error * self.largest * dual.cost.max()
        self.newton = count <= SMALL
        dtype = SINGLE if rough < 2e-3 and not self.newton else DOUBLE
        self.gradient = Gradient(dual, self.kernel, dtype)
        self.previous: Indices = np.empty(0, np.intp)
        self.cached: tuple[Indices, Array, float] | None = None
        self.size = WORKING_SET
        with np.errstate(all="ignore"):
            self.gradient.move(np.arange(count), dual.starting_point(job.start))

    def distrust(self) -> None:
        """After a proof fell short: float64 from here on, with a fresh gradient."""
        gradient = self.gradient
        gradient.dtype, self.cached = DOUBLE, None
        gradient.v[gradient.active] = gradient.recomputed(gradient.active)

    def run(self, target: float) -> str:
        """Improves the multipliers until the estimated gap is within the target."""
        gradient = self.gradient
        claim = "optimal"
        goals = [
            goal
            for goal in (P("G1", 1e-2), P("G2", 3e-4))
            if goal > 10 * target and len(self.dual) > SMALL
        ]
        for goal in [*goals, target]:
            if not self.newton:
                gradient.set_bias(0.15 * target)
            claim = self._reach(goal, final=goal == target)
            if claim != "optimal":
                break
        gradient.unpark()
        return claim

    def _reach(self, goal: float, *, final: bool) -> str:
        gradient, job = self.gradient, self.job
        checked = not final or gradient.dtype == DOUBLE
        best_gap, best_value, idle, rounds = math.inf, -math.inf, 0, 0
        while True:
            found = gradient.survey()
            value = gradient.value
            if DEBUG:
                print(
                    f"t={job.history[-1].seconds if job.history else 0:.3f} goal={goal:.1e} active={len(gradient.active)} free={found.free} sv={np.count_nonzero(gradient.beta)} viol={found.violation:.2e} gap={found.gap / max(value, 1e-300):.2e} newton={self.newton} {gradient.dtype}"
                )
            if not math.isfinite(value + found.violation):
                return "overflow"
            job.report(value, value + found.gap)
            noise = self._noise()
            if noise > 0.1:
                return "infeasible" if self.dual.problem.hard else "stalled"
            near = found.gap <= goal * value or found.violation <= noise
            if near and (rounds or not self.newton):
                if gradient.whole or (not final and False):
                    if checked:
                        return "optimal"
                    self._correct(found, goal)
                    checked = True
                else:
                    gradient.unpark()
                    if not final:
                        return "optimal"
                continue
            if job.expired():
                return "time_limit"
            if found.gap < 0.7 * best_gap or value > best_value + 1e-2 * goal * abs(value):
                best_gap, best_value, idle = min(found.gap, best_gap), value, 0
            elif (idle := idle + 1) > (3 if self.newton else PATIENCE):
                if self.newton:
                    return "stalled"
                self._use_newton()
                idle = 0
            if len(gradient.active) > SMALL:
                gradient.park(found, P("REACH", 0.5) * found.violation)
            if not checked:
                self._correct(found, goal)
                checked = True
                found = gradient.survey()
            rounds += 1
            if not self._improve(found, goal * value / found.gap if found.gap else 1.0, noise):
                return "time_limit" if job.expired() else "stalled"

    def is_lost_in_rounding(self) -> bool:
        """Whether float64's errors in the margins alone would cost far more than the gap."""
        dual, beta = self.dual, self.gradient.beta
        free = (beta > dual.lo) & (beta < dual.hi)
        rate = np.abs(beta).sum() if dual.problem.hard else np.abs(beta[free]).sum()
        return bool(self._noise() * rate > 30 * self.job.gap * self.gradient.value)

    def _noise(self) -> float:
        """About the rounding error of v in float64."""
        return 2 * ROUNDING * (1 + self.largest * float(np.linalg.norm(self.gradient.beta)))

    def _correct(self, found: Survey, goal: float) -> None:
        """Recomputes v near the margin, if a sample shows that float32's errors would matter."""
        gradient = self.gradient
        rows = gradient.active
        rows = rows[np.abs(gradient.v[rows] - found.intercept) <= found.violation + 1e-3]
        if len(rows):
            sample = rows[:64]
            error = float((gradient.recomputed(sample) - gradient.v[sample]).std())
            if DEBUG:
                print(
                    "error",
                    error,
                    0.4 * error * found.free * self.dual.cost[rows].mean() / gradient.value,
                )
            if 0.4 * error * found.free * self.dual.cost[rows].mean() > 0.1 * goal * gradient.value:
                gradient.v[rows] = gradient.recomputed(rows)

    def _use_newton(self) -> None:
        self.newton = True
        if self.gradient.dtype != DOUBLE:
            self.distrust()

    def _working_set(self, found: Survey) -> Indices:
        """The worst rows in each direction, and the free ones of the last round."""
        gradient, dual = self.gradient, self.dual
        rows = gradient.active
        room = int(
            math.sqrt(self.job.cache_mb * 2**20 / (24 if self.newton else gradient.dtype.itemsize))
        )
        size = max(self.size, found.free + 512) if self.newton else self.size
        size = max(64, min(size, room))
        if len(rows) <= max(size, min(WHOLE, room)):
            return rows
        kept = rows if self.newton else self.previous
        beta = gradient.beta[kept]
        kept = kept[(beta > dual.lo[kept]) & (beta < dual.hi[kept])]
        if not self.newton:
            kept = kept[: int(size * P("KEEP", 0.25))]
        elif len(kept) > size - size // 8:
            kept = np.random.default_rng(len(self.job.history)).choice(kept, size // 2, False)
        beta, v = gradient.beta[rows], gradient.v[rows]
        half = (size - len(kept)) // 2
        rising = np.argpartition(np.where(beta < dual.hi[rows], -v, np.inf), half)[:half]
        falling = np.argpartition(np.where(beta > dual.lo[rows], v, np.inf), half)[:half]
        fresh = np.setdiff1d(rows[np.concatenate([rising, falling])], kept)
        self.previous = np.concatenate([fresh, kept])
        return self.previous

    def _block(self, rows: Indices) -> tuple[Array, float]:
        """The dual's Hessian on these rows, divided by a power of two, and that power."""
        if self.cached is None or self.cached[0] is not rows:
            self.cached = None
            K = self.kernel.block(rows, self.gradient.dtype)
            if self.dual.offset:
                K += self.dual.offset
            K[np.diag_indices(len(rows))] += self.dual.ridge[rows]
            scale = 2.0 ** round(math.log2(min(float(K.diagonal().max()), 1e307) or 1.0))
            if not 1e-3 < scale < 1e3:
                K /= scale
            else:
                scale = 1.0
            self.cached = rows, K, scale
        return self.cached[1:]

    def _improve(self, found: Survey, shrinkage: float, noise: float) -> bool:
        """One round. The gap still has to fall to this share of itself."""
        gradient, dual, job = self.gradient, self.dual, self.job
        rows = self._working_set(found)
        whole, count = rows is gradient.active, len(rows)
        K, scale = self._block(rows)
        beta, lo, hi = (scale * part[rows] for part in (gradient.beta, dual.lo, dual.hi))
        v = np.zeros(K.shape[1], K.dtype)
        v[:count] = before = gradient.v[rows] - found.intercept
        share = max(P("WSHARE", 0.03) if whole else P("SHARE", 0.1), min(0.5, 0.5 * shrinkage))
        tolerance = max(1e-4 if self.newton and whole else share, 1e-4) * found.violation
        # Pair steps get about the time that a Newton finish would take.
        budget = int((4 if self.newton else 10) * count + (found.free**3 / 25 / count))
        steps = pair_steps if dual.balanced else single_steps
        taken, _ = steps(K, v, beta, lo, hi, tolerance, min(budget, int(1e9 / count)))
        if DEBUG:
            print(
                "   q",
                count,
                "steps",
                taken,
                "changed",
                np.count_nonzero(beta / scale != gradient.beta[rows]),
            )
        finished = True
        if self.newton:
            floor = noise if whole else max(noise, 1e-2 * found.violation)
            finished = newton_steps(K, v, beta, lo, hi, dual.balanced, floor, job.expired)
        beta = np.clip(beta / scale, dual.lo[rows], dual.hi[rows])
        if not np.isfinite(beta).all():
            return False
        if whole:
            gradient.adopt(beta, gradient.v[rows] - _times(K, (beta - gradient.beta[rows]) * scale))
        else:
            gradient.move(rows, beta)
        if taken >= budget and not self.newton:
            self._use_newton()
        elif self.newton:
            gradient.set_bias(self._needed_bias())
        return finished

    def _needed_bias(self) -> float:
        """Rounding's level, where a margin that far below 1 would show in the gap."""
        gradient = self.gradient
        noise = 8 * self._noise() + 2 * self.job.delta * float(np.linalg.norm(gradient.beta))
        exposure = noise * float(self.dual.cost[gradient.beta != 0].sum())
        return (
            min(noise, 0.1 * self.job.gap)
            if exposure > 1e-3 * self.job.gap * gradient.value and not self.dual.problem.hard
            else 0.0
        )


def _times(K: Array, change: Floats) -> Floats:
    return np.asarray((change.astype(K.dtype) @ K)[: len(change)], dtype=float)
