"""Keeps one submission in a process of its own, under limits of time, memory and output.

This guards against accidents, not against malice: the submission has the user's own rights.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil

OUTPUT_LIMIT = 10_000_000
"""Bytes that one call may print."""
KEPT_OUTPUT = 2000
REPLY_LIMIT = 10_000_000
START_SECONDS = 60.0
IMPORT_SECONDS = 10.0
"""Added to the time limit for loading the file, since imports can be slow."""
POLL_SECONDS = 0.05
POOL_HELPERS = ("resource_tracker", "loky", "forkserver")
"""Processes that multiprocessing and joblib keep for later, and end by themselves."""
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class SubmissionError(Exception):
    """The submission gave no answer."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: float


class _Process:
    def __init__(self, arguments: list[str], folder: str, memory_mb: float) -> None:
        self.memory_mb = memory_mb
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.printed, self.tail = 0, b""
        self.descendants: set[psutil.Process] = set()
        worker = str(Path(__file__).with_name("worker.py"))
        settings = {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"}
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-B", "-u", worker, *arguments, str(int(memory_mb * 2**20))],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=folder,
            env=os.environ | settings | dict.fromkeys(_THREADS, "1"), start_new_session=True,
        )  # fmt: skip
        self.handle = psutil.Process(self.child.pid)
        self.readers = [
            threading.Thread(target=self._read_replies, args=(self.child.stdout,), daemon=True),
            threading.Thread(target=self._read_output, args=(self.child.stderr,), daemon=True),
        ]
        for reader in self.readers:
            reader.start()

    def _read_replies(self, pipe: IO[bytes]) -> None:
        with pipe:
            while (line := pipe.readline(REPLY_LIMIT)).endswith(b"\n") and self.replies.qsize() < 3:
                self.replies.put(line)

    def _read_output(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self.printed += len(chunk)
                self.tail = (self.tail + chunk)[-KEPT_OUTPUT:]

    def send(self, request: str) -> None:
        assert self.child.stdin
        self.printed, self.tail = 0, b""
        with suppress(OSError):  # `receive` reports a process that has ended.
            os.write(self.child.stdin.fileno(), json.dumps(request).encode() + b"\n")

    def receive(self, seconds: float, waiting: Callable[[], None]) -> dict[str, Any]:
        deadline = time.perf_counter() + seconds
        while True:
            waiting()
            ended = self.child.poll()
            line = None
            with suppress(queue.Empty):
                line = self.replies.get(timeout=POLL_SECONDS)
            self._enforce_limits()
            if line is not None:
                with suppress(ValueError):
                    if isinstance(reply := json.loads(line), dict):
                        return reply
                raise SubmissionError("crash", "it wrote to the grader's own channel")
            if ended is not None and ended < 0:
                raise SubmissionError("crash", f"its process crashed ({signal.strsignal(-ended)})")
            if ended is not None:
                raise SubmissionError("exit", f"its process exited with status {ended}")
            if time.perf_counter() > deadline:
                raise SubmissionError("timeout", f"it did not return within {seconds:g} s")

    def _enforce_limits(self) -> None:
        if self.printed > OUTPUT_LIMIT:
            raise SubmissionError("output", f"it printed more than {OUTPUT_LIMIT // 10**6} MB")
        used = 0
        for process in (self.handle, *self._living_descendants()):
            with suppress(psutil.Error):
                used += process.memory_info().rss
        if used > self.memory_mb * 2**20:
            raise SubmissionError("memory", f"it used more than {self.memory_mb:g} MB of memory")

    def _living_descendants(self) -> set[psutil.Process]:
        with suppress(psutil.Error):
            self.descendants.update(self.handle.children(recursive=True))
        self.descendants = {process for process in self.descendants if process.is_running()}
        return self.descendants

    def strays(self) -> list[psutil.Process]:
        found = []
        for process in self.descendants:
            with suppress(psutil.Error):
                helper = any(word in " ".join(process.cmdline()) for word in POOL_HELPERS)
                if not helper and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def stop(self) -> None:
        with suppress(psutil.Error):
            self.handle.suspend()  # so that it starts nothing between the listing and the killing
        descendants = self._living_descendants()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGKILL)
        for process in (self.handle, *descendants):
            with suppress(psutil.Error):
                process.kill()
        self.child.wait()
        for reader in self.readers:
            reader.join(timeout=0.5)
        if self.child.stdin:
            self.child.stdin.close()


class Runner:
    """Calls one function of one file, starting a new process whenever the last had to be ended."""

    def __init__(
        self, path: Path, function: str, limits: Limits, waiting: Callable[[], None] = lambda: None
    ) -> None:
        self.waiting = waiting
        """Called again and again while the submission works."""
        self.arguments, self.limits = [str(path.resolve()), function], limits
        self.folder = tempfile.TemporaryDirectory(prefix="svmopt-", ignore_cleanup_errors=True)
        self.process: _Process | None = None
        self.output = ""
        """The end of what the last call printed."""

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self.folder.cleanup()

    def load(self) -> dict[str, Any]:
        """Runs the file; tells whether its function takes `features`, and a `callback`."""
        self._stop()
        home = Path(self.folder.name) / "work"
        home.mkdir(parents=True, exist_ok=True)
        self.process = _Process(self.arguments, str(home), self.limits.memory_mb)
        self._reply(START_SECONDS)
        return self._reply(self.limits.seconds + IMPORT_SECONDS)

    def call(self, values: dict[str, Any], seconds: float | None = None) -> dict[str, Any]:
        if self.process is None:
            self.load()
        assert self.process
        request = Path(self.folder.name) / "problem.npz"
        np.savez(request, **values)
        self.process.send(str(request))
        return self._reply(seconds or self.limits.seconds)

    def _reply(self, seconds: float) -> dict[str, Any]:
        process = self.process
        assert process
        try:
            reply = process.receive(seconds, self.waiting)
            if process.strays():
                psutil.wait_procs(process.strays(), timeout=0.5)  # a pool may be closing down
                if process.strays():
                    raise SubmissionError("stray_process", "it left a child process running")
        except SubmissionError:
            self._stop()
            raise
        finally:
            self.output = process.tail.decode(errors="replace")
        if "fault" in reply:
            raise SubmissionError(reply["fault"], reply["detail"])
        return reply

    def _stop(self) -> None:
        if self.process:
            self.process.stop()
            self.process = None
