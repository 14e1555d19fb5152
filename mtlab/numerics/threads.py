"""Every thread that mtlab starts, and the one setting that caps them."""

import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from itertools import chain, pairwise, repeat, starmap
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

from mtlab.numerics.checks import check_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_BAND_PIXELS = 2**18  # less work does not repay the start of a thread
_WAITING = 3  # frames queued between two threads; more would cost memory and gain no time

_cap: int | None = None


def set_threads(count: int | None) -> None:
    """Cap the threads that mtlab computes with, and OpenCV's too. Results do not depend on it.

    Parameters
    ----------
    count : int or None
        None restores the default: one thread for each core that the process may use.

    Examples
    --------
    >>> set_threads(1)
    >>> set_threads(None)
    """
    global _cap
    _cap = None if count is None else check_whole(count, "the number of threads", 1)
    # On macOS OpenCV uses the system's pool, which only 0 limits. A negative count resets it.
    cv2.setNumThreads(-1 if _cap is None else 0 if sys.platform == "darwin" else _cap)


def thread_count() -> int:
    """How many threads, or worker processes, may compute at once."""
    return _cap or max(cv2.getNumThreads(), 1)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over items on all cores, in order. numba's own ``prange`` aborts forked workers.

    The caller takes the first item and its share of the rest. It waits for no helper that has not
    begun, so calls may nest.
    """
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)

    def work(*first: tuple[int, Item]) -> None:
        try:
            for index, item in chain(first, iter(lambda: _next_of(waiting), None)):
                results[index] = function(item)
        finally:
            waiting.clear()

    own, spare = [waiting.popleft()] if waiting else [], thread_count() - 1
    helpers = [_helpers(spare).submit(work) for _ in range(min(len(waiting), spare))]
    try:
        work(*own)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of ``jobs``, run at once. Give the longest first."""
    return in_threads(operator.call, jobs)


def in_bands(function: Callable[[slice], object], shape: tuple[int, ...]) -> None:
    """Call ``function`` on bands of a picture's rows, on all cores if the picture is large."""
    count = 1 + shape[0] * shape[1] // _BAND_PIXELS  # not by the cores: rounding would follow them
    if count == 1:
        function(slice(0, shape[0]))
        return
    in_threads(function, starmap(slice, pairwise(shape[0] * n // count for n in range(count + 1))))


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], most_threads: int = 4
) -> Generator[Result, None, None]:
    """Map over items in order, a few items ahead of the consumer."""
    if thread_count() == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads := min(thread_count(), most_threads))
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= threads + _WAITING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def as_finished(
    function: Callable[[Item], Result], items: Iterable[Item], interrupt: Callable[[], object]
) -> Generator[Result, None, None]:
    """Map over items in other threads, even on one core, and give each result once it is ready.

    ``interrupt`` is called at the end, also after an error, and must make running calls return.
    """
    with ThreadPoolExecutor(thread_count()) as pool:
        try:
            pending = {pool.submit(function, item) for item in items}
            while pending:
                # On Windows, Ctrl-C interrupts only a wait that has a time limit.
                done, pending = wait(pending, 0.2, FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            interrupt()


def read_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """The items of a generator, made in another thread. None of them may be None."""
    with closing(items), closing(map_ahead(lambda it: next(it, None), repeat(items), 1)) as ahead:
        for item in ahead:
            if item is None:
                return
            yield item


@contextmanager
def in_background(function: Callable[..., Any]) -> Iterator[Callable[..., None]]:
    """``function``, made to return at once and run in order in another thread.

    An error is raised by a later call or at the end of the block.
    """
    if thread_count() == 1:
        yield function
        return
    pending: deque[Future[Any]] = deque()

    def call(*arguments: Any) -> None:
        pending.append(pool.submit(function, *arguments))
        if len(pending) > _WAITING:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as pool:
        yield call
        for future in pending:
            future.result()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread. Its idle threads spin, which on a busy machine costs tenfold.

    The limit is the process's, so only the first of overlapping calls sets and restores it.
    """
    with ExitStack() as held:
        if _limiting.acquire(blocking=False):
            held.callback(_limiting.release)
            held.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        yield


def _next_of(waiting: deque[Item]) -> Item | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


_limiting = threading.Lock()
_thread_pools = cache(ThreadpoolController)
# Threads are kept, because a new one begins on its parent's core and holds the parent up.
# There is one for each spare core and no more, because each keeps the memory that it has freed.
_helpers = cache(ThreadPoolExecutor)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)
