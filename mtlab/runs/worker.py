"""Processes that do a sweep's runs, so that one that hangs or crashes takes nothing with it.

A worker is kept for the next run, which saves its imports, and ends when its owner does.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

_THREAD_LIMITS = (
    *("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)


@dataclass(frozen=True)
class Report:
    """How a run ended: ``status`` is "done", "failed" or "timed out"."""

    status: str
    seconds: float
    scores: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    error: str = ""


class Workers:
    """Gives each calling thread a process, whose libraries use one thread."""

    def __init__(self) -> None:
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._closed = False

    def run(self, task: bytes, timeout: float | None) -> Report:
        """Call a pickled function that returns scores and files. Loading it is not timed."""
        process = self._process()
        assert process.stdin and process.stdout
        expired, began = threading.Event(), time.perf_counter()

        def expire() -> None:
            expired.set()
            process.kill()

        alarm = threading.Timer(timeout or 0, expire)
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            pickle.load(process.stdout)  # the worker is ready
            began = time.perf_counter()
            if timeout:
                alarm.start()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            seconds, code = time.perf_counter() - began, process.wait()
            if expired.is_set():
                return Report("timed out", seconds, error=f"it took over {timeout:g} s")
            return Report("failed", seconds, error=f"its process died with exit code {code}")
        finally:
            alarm.cancel()
            if alarm.is_alive():
                alarm.join()
            if expired.is_set():
                process.wait()

    def close(self) -> None:
        """End the processes, also in the middle of a run."""
        self._closed = True
        for process in list(self._processes.values()):
            _end(process)

    def _process(self) -> subprocess.Popen[bytes]:
        caller = threading.get_ident()
        if (process := self._processes.get(caller)) and process.poll() is None:
            return process
        if process:
            _end(process)
        self._processes[caller] = process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(),
            start_new_session=True,  # Ctrl-C goes to the owner alone
        )
        if self._closed:
            process.kill()
        return process


def _environment() -> dict[str, str]:
    """The owner's environment and import path, for a process that keeps to one core."""
    changes = {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"}
    environment = os.environ | changes | dict.fromkeys(_THREAD_LIMITS, "1")
    # Dask sets this, and then each large array is fetched from the system anew: twice the time.
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)
    return environment


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:  # closes its pipes and waits
        pass


def serve() -> None:
    """A worker's life: take tasks from standard input and report on standard output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a run prints must not get among the reports
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()

    def reply(message: Report | None) -> None:
        sys.stdout.flush()
        pickle.dump(message, replies)
        replies.flush()

    while True:
        reply(_attempt(tasks.get(), on_ready=lambda: reply(None)))


def _listen(requests: IO[bytes], tasks: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(0)  # the owner is gone, so no one waits for the run


def _attempt(task: bytes, on_ready: Callable[[], None]) -> Report:
    began = time.perf_counter()
    try:
        try:
            function = pickle.loads(task)
        finally:
            on_ready()
        began = time.perf_counter()
        scores, files = function()
    except (Exception, SystemExit) as error:
        message = str(error).strip().partition("\n")[0]
        return Report(
            "failed", time.perf_counter() - began, error=f"{type(error).__name__}: {message}"
        )
    return Report("done", time.perf_counter() - began, scores, files)
