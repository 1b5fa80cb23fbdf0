"""The production SMO: Osuna's decomposition, with each working set solved by pair steps.

A round picks the worst rows, forms their block of K, improves them, and updates the gradient of
the active rows by one product with K. Rounds run in float32 where that is accurate enough. Where
pair steps crawl, and on small problems, Newton steps finish the working set.
"""

import math
from collections.abc import Iterator

import numpy as np

from svmopt.solvers.dual import ROUNDING, Dual
from svmopt.solvers.gradient import Gradient, Survey
from svmopt.solvers.kernel_operator import DOUBLE, SINGLE, operator_for
from svmopt.solvers.newton_steps import newton_steps
from svmopt.solvers.pair_steps import pair_steps, single_steps
from svmopt.solvers.protocol import Candidate, Job
from svmopt.solvers.working_sets import P, WorkingSets

SMALL = 700
"""Up to this many rows, the answer is always finished to rounding level."""
CHECKPOINTS = (P("G1", 1e-2), P("G2", 3e-4))
"""Gaps at which the rows that were set aside are looked at again."""
PATIENCE = 30
"""Rounds without progress before Newton steps take over."""
DEBUG = P("DEBUG", 0)


def smo(job: Job) -> Iterator[Candidate]:
    with np.errstate(all="ignore"):
        search = _Decomposition(job)
    gradient = search.gradient
    for attempt in range(4):
        with np.errstate(all="ignore"):
            if attempt:
                gradient.refresh()
            claim = search.run(0.8 * job.gap / 8**attempt)
            solution = search.dual.solution(gradient.beta, gradient.decision_values())
            # What float64's errors in the margins alone would cost, in gaps.
            rounding = search.noise() * search.free_mass() / (job.gap * np.float64(gradient.value))
        yield Candidate(solution, "inaccurate" if claim == "optimal" and rounding > 30 else claim)
        if claim != "optimal" or rounding > 1:
            return


class _Decomposition:
    def __init__(self, job: Job) -> None:
        self.job, self.dual = job, Dual(job.problem)
        dual = self.dual
        kernel = operator_for(dual.features.X if dual.linear else dual.points.X, dual.points.kernel)
        self.largest = kernel.largest + dual.offset
        self.newton = len(dual) <= SMALL
        rough = kernel.single_error * self.largest * job.problem.cost.max()
        self.gradient = Gradient(
            dual, kernel, SINGLE if rough < 2e-3 and not self.newton else DOUBLE
        )
        self.gradient.move(np.arange(len(dual)), dual.starting_point(job.start))
        self.sets = WorkingSets(self.gradient, job.cache_mb)

    def run(self, target: float) -> str:
        """Improves the multipliers until the estimated gap is within the target."""
        gradient, claim = self.gradient, "optimal"
        if not self.newton:
            gradient.set_bias(0.15 * target)
        for goal in CHECKPOINTS if len(self.dual) > SMALL else ():
            if claim == "optimal" and goal > 10 * target:
                claim = self._reach(goal, everywhere=False)
                gradient.unpark()
        if claim == "optimal":
            claim = self._reach(target, everywhere=True)
            gradient.unpark()
        return claim

    def noise(self) -> float:
        """About the rounding error of v in float64."""
        return 2 * ROUNDING * (1 + self.largest * float(np.linalg.norm(self.gradient.beta)))

    def free_mass(self) -> float:
        alpha = np.abs(self.gradient.beta)
        return float(alpha[alpha < self.dual.cap].sum())

    def _reach(self, goal: float, *, everywhere: bool) -> str:
        """Works until the active rows' gap meets the goal; or, if asked, that of all rows."""
        gradient, job = self.gradient, self.job
        unchecked = everywhere and gradient.dtype == SINGLE
        best_gap, best_value, idle, rounds = math.inf, -math.inf, 0, 0
        while True:
            found, value, noise = gradient.survey(), gradient.value, self.noise()
            if DEBUG:
                print(
                    f"t={job.history[-1].seconds if job.history else 0:.3f} goal={goal:.1e} active={len(gradient.active)} free={found.free} sv={np.count_nonzero(gradient.beta)} viol={found.violation:.2e} gap={found.gap / max(value, 1e-300):.2e} newton={self.newton} {gradient.dtype}"
                )
            if not math.isfinite(value + found.violation):
                return "overflow"
            job.report(value, value + found.gap)
            if noise > 0.1:
                return "infeasible" if self.dual.problem.hard else "stalled"
            if unchecked:
                self._correct(found, goal)
                unchecked, found = False, gradient.survey()
            near = found.gap <= goal * value or found.violation <= noise
            if near and (rounds or not self.newton):
                if gradient.whole or not everywhere:
                    return "optimal"
                gradient.unpark()
                continue
            if job.expired():
                return "time_limit"
            idle += 1
            if found.gap < 0.7 * best_gap or value > best_value + 1e-2 * goal * abs(value):
                best_gap, best_value, idle = min(found.gap, best_gap), value, 0
            elif self.newton and idle > 3:
                return "stalled"
            elif idle > PATIENCE:
                self._turn_to_newton()
                idle = 0
            if len(gradient.active) > SMALL:
                gradient.park(found, P("REACH", 0.5) * found.violation)
            rounds += 1
            if not self._improve(found, goal * value / found.gap if found.gap else 1.0, noise):
                return "time_limit" if job.expired() else "stalled"

    def _correct(self, found: Survey, goal: float) -> None:
        """Recomputes v near the margin, if a sample shows that float32's errors would matter."""
        gradient, rows = self.gradient, self.gradient.active
        rows = rows[np.abs(gradient.v[rows] - found.intercept) <= found.violation + 1e-3]
        if len(rows):
            sample = self.sets.random.choice(rows, 64)
            error = (gradient.recomputed(sample) - gradient.v[sample]).std()
            if 4 * error * found.free * self.dual.cost[rows].mean() > goal * gradient.value:
                gradient.v[rows] = gradient.recomputed(rows)

    def _turn_to_newton(self) -> None:
        self.newton = True
        if self.gradient.dtype != DOUBLE:
            self.gradient.refresh()

    def _improve(self, found: Survey, shrinkage: float, noise: float) -> bool:
        """One round. The gap still has to fall to this share of itself."""
        gradient, dual = self.gradient, self.dual
        rows, H, scale = self.sets.next_block(found, newton=self.newton)
        whole, count = rows is gradient.active, len(rows)
        beta, lo, hi = (scale * part[rows] for part in (gradient.beta, dual.lo, dual.hi))
        v = np.zeros(H.shape[1], H.dtype)
        v[:count] = gradient.v[rows] - found.intercept
        share = max(P("WSHARE", 0.03) if whole else P("SHARE", 0.1), min(0.5, 0.5 * shrinkage))
        tolerance = found.violation * (1e-4 if self.newton and whole else share)
        # Pair steps get about the time that a Newton finish would take.
        budget = int((4 if self.newton else 10) * count + found.free**3 / 25 / count)
        steps = pair_steps if dual.balanced else single_steps
        taken, _ = steps(H, v, beta, lo, hi, tolerance, min(budget, int(1e9 / count)))
        finished = True
        if self.newton:
            floor = noise if whole else max(noise, 1e-2 * found.violation)
            finished = newton_steps(H, v, beta, lo, hi, dual.balanced, floor, self.job.expired)
        beta = np.clip(beta / scale, dual.lo[rows], dual.hi[rows])
        if DEBUG:
            print(
                "   q",
                count,
                "steps",
                taken,
                "changed",
                np.count_nonzero(beta != gradient.beta[rows]),
            )
        if not np.isfinite(beta).all():
            return False
        if whole:
            change = ((beta - gradient.beta[rows]) * scale).astype(H.dtype)
            gradient.adopt(beta, gradient.v[rows] - (change @ H)[:count])
        else:
            gradient.move(rows, beta)
        if self.newton:
            gradient.set_bias(self._needed_bias())
        elif taken >= budget:
            self._turn_to_newton()
        return finished

    def _needed_bias(self) -> float:
        """Rounding's level, where a margin that far below 1 would show in the gap."""
        gradient, job = self.gradient, self.job
        noise = 8 * self.noise() + 2 * job.delta * float(np.linalg.norm(gradient.beta))
        exposure = noise * float(self.dual.cost[gradient.beta != 0].sum())
        matters = exposure > 1e-3 * job.gap * gradient.value and not job.problem.hard
        return min(noise, 0.1 * job.gap) if matters else 0.0
