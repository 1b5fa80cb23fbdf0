"""Chooses the rows that a round of the decomposition works on, and forms their block of K."""

import math
import os
from typing import NamedTuple

import numpy as np

from svmopt.records.arrays import Array, Indices
from svmopt.solvers.gradient import Gradient, Survey

P = lambda k, d: float(os.environ.get(k, d))
SIZE = int(P("Q", 1024))
KEPT = int(SIZE * P("KEEP", 0.25))
"""Free rows of the last round that stay, which damps zigzagging between rounds."""


class Block(NamedTuple):
    rows: Indices
    H: Array
    """The dual's Hessian on the rows, divided by `scale`."""
    scale: float
    """A power of two."""


class WorkingSets:
    def __init__(self, gradient: Gradient, cache_mb: float) -> None:
        self.gradient, self.cache_bytes = gradient, cache_mb * 2**20
        self.random = np.random.default_rng(0)
        self._last: Indices = np.empty(0, np.intp)
        self._block: Block | None = None

    def next_block(self, found: Survey, *, newton: bool) -> Block:
        rows, old = self._choose(found, newton), self._block
        if old is None or old.rows is not rows or old.H.dtype != self.gradient.dtype:
            self._block = old = None  # Frees the old block before the new one is formed.
            self._block = self._form(rows)
        assert self._block
        return self._block

    def _choose(self, found: Survey, newton: bool) -> Indices:
        gradient, active = self.gradient, self.gradient.active
        # Newton steps hold a factor and a copy beside the block.
        room = max(
            64, int(math.sqrt(self.cache_bytes / (24 if newton else gradient.dtype.itemsize)))
        )
        # Free rows only settle together, so once they are much of the active set, it is taken whole.
        if len(active) <= min(
            room, max(P("WHOLE", 2) * SIZE, min(P("WF", 2) * found.free, P("WMAX", 8000)))
        ):
            return active
        size = min(room, max(SIZE, found.free + SIZE // 2) if newton else SIZE)
        kept = active if newton else self._last
        kept = kept[gradient.is_free(kept)]
        if len(kept) > size - size // 8 and newton:
            kept = self.random.choice(kept, size // 2, replace=False)
        elif not newton:
            kept = kept[: min(KEPT, size // 2)]
        fresh = np.setdiff1d(self._violators(found, size - len(kept)), kept)
        self._last = np.concatenate([fresh, kept])
        return self._last

    def _violators(self, found: Survey, count: int) -> Indices:
        """The worst rows in each direction, by a score with some chance in it.

        The very worst rows tend to be neighbours, of which only a few need to move.
        """
        gradient, dual, rows = self.gradient, self.gradient.dual, self.gradient.active
        beta, slope = gradient.beta[rows], gradient.v[rows] - found.intercept
        chance, chosen = self.random.random(len(rows)) ** P("POW", 1), []
        for score, movable in ((slope, beta < dual.hi[rows]), (-slope, beta > dual.lo[rows])):
            score = np.where(movable, score, -np.inf)
            worst = score.argmax()
            score = np.where(score > 0, score * chance, score)
            score[worst] = np.inf
            chosen.append(np.argpartition(-score, count // 2)[: count // 2])
        return rows[np.concatenate(chosen)]

    def _form(self, rows: Indices) -> Block:
        gradient, dual = self.gradient, self.gradient.dual
        H = gradient.kernel.block(rows, gradient.dtype)
        if dual.offset:
            H += dual.offset
        H[np.diag_indices(len(rows))] += dual.ridge[rows]
        largest = float(np.nan_to_num(H.diagonal().max()))
        if not largest > 0 or 1e-3 < largest < 1e3:
            return Block(rows, H, 1.0)
        scale = 2.0 ** (math.frexp(largest)[1] - 1)
        H /= scale
        return Block(rows, H, scale)
