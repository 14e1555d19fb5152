"""Spreading runs over local processes or a Dask cluster."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from mtlab.io.files import progress_bar
from mtlab.numerics.checks import InputError, check_real, check_whole
from mtlab.numerics.threads import thread_count
from mtlab.sweeps.worker import Report, Task, Worker

MakeTask = Callable[[str], Task]  # called late, so that few tasks are in memory at once
OnReport = Callable[[str, Report], None]

_cluster_workers: dict[tuple[str, int], Worker] = {}  # on a Dask worker, by sweep and thread


@dataclass(frozen=True)
class Dispatcher:
    """Where runs are done and how long each may take; see `mtlab.sweep`."""

    workers: int | None = None
    client: Any = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.client is not None:
            raise InputError("give workers or a cluster, not both: a cluster has its own workers")
        if self.workers is not None:
            check_whole(self.workers, "workers", 1, 1024)
        if self.timeout is not None:
            check_real(self.timeout, "timeout", 0.001, 1e6)

    def run(self, keys: Collection[str], task: MakeTask, done: OnReport) -> None:
        """Do the task of each key, and pass each report to ``done`` as it arrives."""
        with progress_bar(None, len(keys), "run") as bar:

            def counted(key: str, report: Report) -> None:
                done(key, report)
                bar.update()

            if keys:
                (self._locally if self.client is None else self._on_cluster)(keys, task, counted)

    def _locally(self, keys: Collection[str], task: MakeTask, done: OnReport) -> None:
        workers = [Worker(self.timeout) for _ in range(self.workers or thread_count())]
        idle, waiting = workers.copy(), list(keys)[::-1]
        running: dict[Future[Report], tuple[Worker, str]] = {}
        try:
            while waiting or running:
                while waiting and idle:
                    worker, key = idle.pop(), waiting.pop()
                    running[worker.submit(task(key))] = worker, key
                # On Windows, Ctrl-C does not interrupt a wait that has no time limit.
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    worker, key = running.pop(future)
                    done(key, worker.report())
                    idle.append(worker)
        finally:
            for worker in workers:
                worker.stop(wait=False)
            for worker in workers:
                worker.stop()

    def _on_cluster(self, keys: Collection[str], task: MakeTask, done: OnReport) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError("a cluster needs Dask: install mtlab's extra 'cluster'") from error
        client, sweep = self.client, uuid4().hex
        with ExitStack() as stack:
            if isinstance(client, str):
                try:
                    client = stack.enter_context(distributed.Client(client, set_as_default=False))
                except (OSError, ValueError) as error:
                    raise InputError(f"no Dask scheduler answers at {client}") from error
            elif not isinstance(client, distributed.Client):
                raise InputError("client must be a Dask client or the address of a scheduler")
            futures = {
                client.submit(_run_here, task(k), self.timeout, sweep, key=f"run-{k}{sweep}"): k
                for k in keys
            }
            stack.callback(_end_sweep, client, list(futures), sweep)
            for future in distributed.as_completed(futures, loop=client.loop):
                try:
                    report = future.result()
                except distributed.KilledWorker:
                    report = Report("failed", 0.0, error="each worker that tried it died")
                except distributed.client.FutureCancelledError as error:
                    raise ConnectionError("the cluster went away; run again to resume") from error
                done(futures[future], report)


def _run_here(task: Task, timeout: float | None, sweep: str) -> Report:
    """Each sweep gets new processes, which import the code as it is now."""
    worker = _cluster_workers.setdefault((sweep, threading.get_ident()), Worker(timeout))
    worker.submit(task)
    return worker.report()


def _end_sweep(client: Any, futures: list[Any], sweep: str) -> None:
    with suppress(OSError):  # the cluster has gone
        client.cancel(futures)
        client.run(_stop_workers, sweep, on_error="ignore")


def _stop_workers(sweep: str) -> None:
    for key in [key for key in _cluster_workers if key[0] == sweep]:
        _cluster_workers.pop(key).stop()
