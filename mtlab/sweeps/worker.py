"""A process that does runs, so that one that hangs or crashes takes nothing with it.

A new worker imports this module before it limits its threads, so NumPy is not imported here.
"""

import gc
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any

import pebble

from mtlab.runs.process import tune_process

_THREAD_LIMITS = (
    *("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)
_starting = threading.RLock()


@dataclass(frozen=True)
class Task:
    """A pickled function that returns fields of a `Report`, and folders that its imports need."""

    function: bytes
    import_path: tuple[str, ...] = ()

    def load(self) -> Any:
        """The function. Only a worker may call this, as it extends ``sys.path``."""
        sys.path += [folder for folder in self.import_path if folder not in sys.path]
        return pickle.loads(self.function)


@dataclass(frozen=True)
class Report:
    """How a run ended: ``status`` is "done", "failed" or "timed out".

    ``files`` are those that it made, and ``read`` names the user's files that it depends on.
    """

    status: str
    seconds: float
    scores: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)
    error: str = ""


class Worker:
    """Does one task at a time. The process is kept for the next, which saves its imports."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout, self._began = timeout, 0.0
        self._pool: pebble.ProcessPool | None = None
        self._future: Future[Report] = Future()

    def submit(self, task: Task) -> Future[Report]:
        """Start a task. The future only tells when `report` is ready."""
        self._began = time.perf_counter()
        if not (self._pool and self._pool.active):
            self.stop()
            self._pool = pebble.ProcessPool(1, 0, _prepare, [task], _Context())
            with _clean_start():
                self._pool.schedule(int)  # starts the process
        self._future = self._pool.schedule(_attempt, [task], timeout=self._timeout)
        return self._future

    def report(self) -> Report:
        """Wait for the task, and say how it ended."""
        try:
            return self._future.result()
        except TimeoutError:
            assert self._timeout
            return Report("timed out", self._timeout, error=f"it took over {self._timeout:g} s")
        except pebble.ProcessExpired as death:
            error = f"its process died with exit code {death.exitcode or 0}"
        except (RuntimeError, CancelledError):  # it died between tasks, or was stopped
            error = "its process died"
        return Report("failed", time.perf_counter() - self._began, error=error)

    def stop(self, wait: bool = True) -> None:
        """End the process, also in the middle of a run."""
        if self._pool:
            self._pool.stop()
            if wait:
                self._pool.join()
                self._future.cancel()  # releases whoever waits for the report


class _Process(SpawnProcess):
    def start(self) -> None:
        with _clean_start():
            super().start()

    @property
    def exitcode(self) -> int | None:
        return super().exitcode or None  # Pebble would wait for ever for a run that exits with 0


class _Context(SpawnContext):
    Process = _Process


@contextmanager
def _clean_start() -> Iterator[None]:
    """For the moment in which a process starts, hide what it must not inherit."""
    with _starting:
        owner, main = multiprocessing.current_process(), sys.modules["__main__"]
        daemon = owner.daemon
        saved = {k: os.environ.pop(k, None) for k in ("PYTHONSAFEPATH", "MALLOC_TRIM_THRESHOLD_")}
        try:  # Dask sets the second variable, which would undo `tune_process`
            os.environ["PYTHONSAFEPATH"] = "1"  # or a user's random.py would shadow Python's
            sys.modules["__main__"] = ModuleType("__main__")  # or the user's script would run again
            owner.daemon = False  # Dask's workers are daemons, which may not have children
            yield
        finally:
            sys.modules["__main__"], owner.daemon = main, daemon
            del os.environ["PYTHONSAFEPATH"]
            os.environ.update({name: value for name, value in saved.items() if value is not None})


def _prepare(first: Task) -> None:
    """Set a new process up. It loads a task, so that imports do not count towards the timeout."""
    tune_process()
    del os.environ["PYTHONSAFEPATH"]
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"), MPLBACKEND="agg")
    os.dup2(2, 1)  # standard output is for the command's own result
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    from mtlab.numerics.threads import set_threads

    set_threads(1)  # on macOS, OpenCV ignores its variable
    with suppress(Exception, SystemExit):  # the run will report it
        first.load()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _attempt(task: Task) -> Report:
    began = time.perf_counter()
    try:
        results = task.load()()
    except BaseException as failure:
        message = str(failure).strip().partition("\n")[0]
        error = f"{type(failure).__name__}: {message}"
        return Report("failed", time.perf_counter() - began, error=error)
    finally:
        sys.stdout.flush()
        gc.collect(0)  # `tune_process` makes collections rare, and a run's cycles can hold frames
    return Report("done", time.perf_counter() - began, **results)
