"""Arb's working precision is one global setting, so threads take turns with it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_turn = threading.RLock()


def _after_fork() -> None:
    global _turn
    _turn = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    with _turn:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before
