"""How hot loops are compiled and spread over cores."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise, starmap
from typing import Any, TypeVar, cast

import cv2
import numba
from threadpoolctl import ThreadpoolController

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_BAND_PIXELS = 2**18  # less work does not repay the start of a thread


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL and is cached on disk where that is possible."""
    compiled = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    with suppress(RuntimeError):  # no writable cache folder: compile in each process
        compiled.enable_caching()
    return cast(Function, compiled)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over items on all cores, in order. numba's own ``prange`` aborts forked workers.

    The caller takes its share and waits for no helper that has not begun, so calls may nest.
    """
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)

    def work() -> None:
        try:
            for index, item in iter(lambda: _next_of(waiting), None):
                results[index] = function(item)
        finally:
            waiting.clear()

    spare = cv2.getNumThreads() - 1
    helpers = [_helpers(spare).submit(work) for _ in range(min(len(waiting) - 1, spare))]
    try:
        work()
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
    in_threads(function, starmap(slice, pairwise(shape[0] * n // count for n in range(count + 1))))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread. Its idle threads spin, which on a busy machine costs tenfold."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def _next_of(waiting: deque[Item]) -> Item | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


_thread_pools = cache(ThreadpoolController)
# Threads are kept, because a new one begins on its parent's core and holds the parent up.
# There is one for each spare core and no more, because each keeps the memory that it has freed.
_helpers = cache(ThreadPoolExecutor)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)
