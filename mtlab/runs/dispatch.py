"""Spreading a sweep's runs over local processes or a Dask cluster."""

import functools
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any
from uuid import uuid4

import cv2

from mtlab.numerics.checks import InputError
from mtlab.runs.worker import Report, Workers

Tasks = Mapping[str, Callable[[], bytes]]  # by key; each is pickled only when it is needed
OnReport = Callable[[str, Report], None]


def run_locally(tasks: Tasks, count: int | None, timeout: float | None, done: OnReport) -> None:
    """Do the tasks in ``count`` processes, by default one for each core."""
    workers, stopped = Workers(), False

    def run(key: str) -> None:
        report = workers.run(tasks[key](), timeout)
        if report.status == "done" or not stopped:
            done(key, report)

    with ThreadPoolExecutor(count or cv2.getNumberOfCPUs()) as pool:
        try:
            for future in as_completed([pool.submit(run, key) for key in tasks]):
                future.result()
        finally:
            stopped = True
            pool.shutdown(wait=False, cancel_futures=True)
            workers.close()


def run_on_cluster(tasks: Tasks, client: Any, timeout: float | None, done: OnReport) -> None:
    """Do the tasks on a Dask cluster, given a client or its scheduler's address."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("a cluster needs Dask: install mtlab's extra 'cluster'") from error
    with ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = stack.enter_context(distributed.Client(client, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {client}") from error
        elif not isinstance(client, distributed.Client):
            raise InputError("client must be a Dask client or the address of a scheduler")
        sweep = uuid4().hex
        keys = {
            client.submit(_run_on_worker, task(), timeout, sweep, key=f"run-{key}{sweep}"): key
            for key, task in tasks.items()
        }
        stack.callback(client.cancel, list(keys))
        for future in distributed.as_completed(keys, loop=client.loop):
            try:
                report = future.result()
            except distributed.KilledWorker:
                report = Report("failed", 0.0, error="each worker that tried it died")
            except distributed.client.FutureCancelledError as error:
                raise ConnectionError("the cluster went away; run again to resume") from error
            done(keys[future], report)


def _run_on_worker(task: bytes, timeout: float | None, sweep: str) -> Report:
    return _workers_of(sweep).run(task, timeout)


@functools.lru_cache(maxsize=1)
def _workers_of(sweep: str) -> Workers:
    """A new sweep gets new processes, with today's code. The old ones end as their pipes close."""
    return Workers()
