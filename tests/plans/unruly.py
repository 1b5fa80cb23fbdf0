"""A plan's worker in which some solvers ignore their clock or crash. The rest is the real one."""

import os
import signal
import time

from svmopt.comparison import runner
from svmopt.plans import supervision

solve = runner.solve
supervision._warm_up = lambda *_: None


def misbehaving(problem, solver, *arguments):
    if solver == "smo":
        time.sleep(3600)
    if solver == "exact":
        os.kill(os.getpid(), signal.SIGKILL)
    return solve(problem, solver, *arguments)


runner.solve = misbehaving
steps = supervision.steps
