"""Frames of a clip of any length, by number, in memory that does not grow with the clip."""

import os
import pickle
import tempfile
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mtlab.numerics.checks import InputError

Reader = Callable[[int, int], Iterable[np.ndarray]]

_CACHE_BYTES = 64 << 20
_STORE_BYTES = 512 << 20  # about 15,000 previews
_READ_THROUGH = 24  # frames; reading on through so many is quicker than seeking


class Frames:
    """A sequence of ``count`` frames, which ``read(start, stop)`` streams.

    A slice is a stream. Single frames are cached, and quick to step through either way.
    """

    def __init__(self, read: Reader, count: int) -> None:
        self.read, self._count = read, count
        self._cache: OrderedDict[int, np.ndarray] = OrderedDict()
        self._stream: Iterator[np.ndarray] = iter(())
        self._next: int | None = None  # the frame that the stream gives next

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self.read(0, self._count))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            start, stop, _ = index.indices(self._count)
            return iter(self.read(start, stop) if start < stop else ())
        index = range(self._count)[index]
        if index not in self._cache:
            self._fetch(index)
        self._cache.move_to_end(index)
        return self._cache[index]

    def _fetch(self, index: int) -> None:
        if self._next is None or not self._next <= index <= self._next + _READ_THROUGH:
            # A user who steps backwards will want the frames before this one too.
            lead = min(len(self._cache) // 2, _READ_THROUGH) if index + 1 in self._cache else 0
            self._next = max(index - lead, 0)
            self._stream = self[self._next :]
        # If reading fails the stream has ended, so the next call must start another.
        first, self._next = self._next, None
        for number, frame in enumerate(self._stream, first):
            self._cache[number] = frame
            self._cache.move_to_end(number)
            if len(self._cache) > max(_CACHE_BYTES // frame.nbytes, 4):
                self._cache.popitem(last=False)
            if number == index:
                self._next = index + 1
                return
        raise InputError(f"the clip ends before frame {index}")


class AlteredFrames(Frames):
    """Frames that are made from others: a stream by ``read``, and a single one by ``make``."""

    def __init__(self, read: Reader, count: int, make: Callable[[int], np.ndarray]) -> None:
        super().__init__(read, count)
        self._make = make

    def _fetch(self, index: int) -> None:
        self._cache = OrderedDict({index: self._make(index)})


class FileStore:
    """A value for each of ``count`` frames, kept in a temporary file until that is full."""

    def __init__(self, count: int) -> None:
        self._offsets = np.full(count, -1)
        self._file = tempfile.TemporaryFile(prefix="mtlab-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def get(self, index: int, make: Callable[[], Any]) -> Any:
        """The stored value, or else what ``make`` gives."""
        if self._offsets[index] < 0:
            self.add(index, value := make())
            return value
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

    def add(self, index: int, value: Any) -> None:
        """Store a value, if the store `wants` it."""
        if self.wants(index):
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file)
            self._offsets[index] = offset

    def wants(self, index: int) -> bool:
        """Whether a frame's value is missing, and there is room for it."""
        return self._offsets[index] < 0 and self._file.seek(0, os.SEEK_END) < _STORE_BYTES

    def next_wanted(self, start: int = 0) -> int | None:
        """The first frame that it `wants` from ``start`` on, going round at the end."""
        index = (start + int(np.roll(self._offsets, -start).argmin())) % len(self._offsets)
        return index if self.wants(index) else None
