"""Solvers that misbehave, for a worker to run."""

import os
import time

import numpy as np

from svmopt.records.solution import Solution
from svmopt.solvers.protocol import Candidate


def answer(job):
    return Candidate(Solution(np.zeros(len(job.problem))), str(os.getpid()))


def chatter(job):
    os.write(1, b"noise" * 100_000)
    yield answer(job)
    yield answer(job)


def hang(job):
    yield answer(job)
    time.sleep(3600)


def crash(job):
    yield answer(job)
    os._exit(3)


def throw(job):
    yield answer(job)
    raise ZeroDivisionError("no\nluck")
