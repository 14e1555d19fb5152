"""Threads that decode and encode while the solver works, holding only a few frames."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import repeat
from typing import Any, TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAITING = 3  # frames; more would cost memory and gain no time


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], most_threads: int = 4
) -> Generator[Result, None, None]:
    """Map over items in order, a few items ahead of the consumer."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads := min(cv2.getNumThreads(), most_threads))
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= threads + _WAITING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
    pending: deque[Future[Any]] = deque()

    def call(*arguments: Any) -> None:
        pending.append(pool.submit(function, *arguments))
        if len(pending) > _WAITING:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as pool:
        yield call
        for future in pending:
            future.result()
