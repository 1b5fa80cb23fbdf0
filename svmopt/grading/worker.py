"""The process in which one submission runs. It is started as a script and imports only NumPy.

It reads the name of a problem file from each line of its input, and answers with a line of JSON.
Whatever the submission prints goes to standard error.
"""

import ctypes
import inspect
import json
import os
import random
import signal
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

PR_SET_CHILD_SUBREAPER = 36
MAX_MESSAGE = 500


class MalformedError(Exception):
    """The submission does not follow the interface."""


class StepMonitor:
    """Passed as `callback`. Remembers the first step that leaves the feasible set or descends."""

    def __init__(self, K: Any, y: Any, C: float, tolerance: float, size: float) -> None:
        self.Q, self.y, self.C = K * np.outer(y, y), y, C
        self.tolerance, self.size = tolerance, size
        self.steps = 0
        self.previous: Any = None
        self.fault: dict[str, Any] | None = None

    def __call__(self, alpha: Any, *_: Any, **__: Any) -> None:
        alpha = _numbers(alpha, len(self.y), "the alpha given to callback")
        self.steps += 1
        if self.fault is None:
            with np.errstate(all="ignore"):
                fault = self._fault(alpha)
            self.fault = fault and fault | {"step": self.steps}
        self.previous = alpha

    def _fault(self, alpha: Any) -> dict[str, Any] | None:
        outside = np.maximum(-alpha, alpha - self.C)
        row, slack = int(outside.argmax()), self.tolerance * max(self.size, np.abs(alpha).max())
        if outside[row] > slack:
            return {"kind": "box", "row": row, "value": float(alpha[row])}
        if abs(alpha @ self.y) > slack * max(1, np.count_nonzero(alpha) / 2):
            return {"kind": "balance", "row": -1, "value": float(alpha @ self.y)}
        if self.previous is not None:
            # The change of the dual, sum alpha - alpha'Q alpha / 2, without cancellation.
            move, middle = alpha - self.previous, (alpha + self.previous) / 2
            gain = move @ (1 - self.Q @ middle)
            if gain < -slack - 1e-12 * np.abs(move) @ np.abs(self.Q) @ np.abs(middle):
                return {"kind": "descent", "row": -1, "value": float(gain)}
        return None


def _numbers(values: Any, count: int, name: str) -> Any:
    try:
        if values is None or np.iscomplexobj(values):
            raise TypeError
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise MalformedError(f"{name} is a {type(values).__name__}, not real numbers") from None
    if array.size != count or array.squeeze().ndim > 1:
        wanted = "one number" if count == 1 else f"one number for each of the {count} rows"
        raise MalformedError(f"{name} has shape {array.shape}, but must be {wanted}")
    if not np.isfinite(array).all():
        raise MalformedError(f"{name} {'is' if count == 1 else 'holds'} NaN or infinity")
    return array.ravel()


def _loaded(path: str, name: str) -> Callable[..., Any]:
    sys.argv[:] = [path]
    sys.path.append(os.path.dirname(path))  # last, so that a classmate's random.py hides nothing
    module = sys.modules["submission"] = types.ModuleType("submission")
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise MalformedError(f"the file defines no function named {name}")
    return function


def _interface(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        parameters = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        parameters = []
    return {"features": parameters[:1] in (["X"], ["x"]), "callback": "callback" in parameters}


def _answer(function: Callable[..., Any], request: str) -> dict[str, Any]:
    with np.load(request) as file:
        data, K, y, C = file["data"], file["K"], file["y"], float(file["C"])
        seed, tolerance, size = int(file["seed"]), float(file["tolerance"]), float(file["size"])
    monitor = StepMonitor(K, y.copy(), C, tolerance, size)
    options = {"callback": monitor} if _interface(function)["callback"] else {}
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (submissions use the global generator)
    returned = function(data, y, C, **options)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        length = f" of {len(returned)}" if isinstance(returned, tuple | list) else ""
        raise MalformedError(
            f"it returned a {type(returned).__name__}{length}, not the pair (alpha, intercept)"
        )
    return {
        "alpha": _numbers(returned[0], len(K), "alpha").tolist(),
        "intercept": float(_numbers(returned[1], 1, "the intercept")[0]),
        "steps": monitor.steps,
        "step_fault": monitor.fault,
    }


def _failure(error: BaseException, path: str) -> dict[str, Any]:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
    place = f" at line {lines[-1]}" if lines else ""
    if isinstance(error, MalformedError):
        code, detail = "malformed", str(error)
    elif isinstance(error, MemoryError):
        code, detail = "memory", f"it raised MemoryError{place}"
    elif isinstance(error, SystemExit):
        code, detail = "exit", f"it called exit({error.code!r}){place}"
    else:
        code, detail = "exception", f"it raised {type(error).__name__}{place}: {error}"
    return {"fault": code, "detail": detail[:MAX_MESSAGE]}


def _confine(memory_bytes: int) -> None:
    """Backs up the grader's own watch, where the system allows."""
    if sys.platform == "win32":
        return
    import resource

    # The grader measures the memory really used; this stops what grows faster than it looks.
    for limit, value in (
        (resource.RLIMIT_DATA, 2 * memory_bytes + 2**30),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError, OverflowError):
            resource.setrlimit(limit, (value, value))
    if sys.platform == "linux":  # Orphaned descendants stay ours, so the grader can find them.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def end_with_the_grader(grader: int) -> None:
        while os.getppid() == grader:
            time.sleep(0.5)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_the_grader, args=(os.getppid(),), daemon=True).start()


def main(path: str, name: str, memory_bytes: str) -> None:
    requests, replies = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _confine(int(memory_bytes))
    own = os.getpid()

    def reply(work: Callable[[], dict[str, Any]]) -> None:
        try:
            message = work()
        except BaseException as error:
            message = _failure(error, path)
        if os.getpid() != own:  # a copy that the submission forked
            os._exit(0)
        print(json.dumps(message), file=replies, flush=True)

    functions = []

    def load() -> dict[str, Any]:
        functions.append(_loaded(path, name))
        return _interface(functions[0])

    reply(dict)  # The interpreter is up: from here on, the time is the submission's.
    reply(load)
    for line in requests:
        reply(partial(_answer, functions[0], json.loads(line)))


if __name__ == "__main__":
    main(*sys.argv[1:])
