"""Frames of a clip of any length, by number, in memory that does not grow with the clip."""

import os
import tempfile
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mtlab.explore import raster
from mtlab.numerics.checks import InputError

Reader = Callable[[int, int], Iterable[np.ndarray]]

_CACHE_BYTES = 64 << 20
_READ_THROUGH = 24  # frames; reading on through so many is quicker than seeking


class Frames:
    """A sequence of ``count`` frames, which ``read(start, stop)`` streams.

    A slice is a stream. Single frames are cached, and quick to step through either way.
    """

    def __init__(self, read: Reader, count: int) -> None:
        self._read, self._count = read, count
        self._cache: OrderedDict[int, np.ndarray] = OrderedDict()
        self._stream: Iterator[np.ndarray] = iter(())
        self._next = -_READ_THROUGH - 1  # the frame that the stream gives next

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self._read(0, self._count))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            start, stop, _ = index.indices(self._count)
            return iter(self._read(start, stop) if start < stop else ())
        index = range(self._count)[index]
        if index not in self._cache:
            self._fetch(index)
        self._cache.move_to_end(index)
        return self._cache[index]

    def with_length(self, count: int) -> "Frames":
        """The same frames, of which there have turned out to be ``count``."""
        return self if count == self._count else Frames(self._read, count)

    def _fetch(self, index: int) -> None:
        if not self._next <= index <= self._next + _READ_THROUGH:
            steps_back = index + 1 in self._cache
            self._next = (
                max(index - len(self._cache) // 2, index - _READ_THROUGH, 0)
                if steps_back
                else index
            )
            self._stream = self[self._next :]
        # If reading fails the stream has ended, so the next call must start another.
        first, self._next = self._next, -_READ_THROUGH - 1
        for number, frame in enumerate(self._stream, first):
            self._cache[number] = frame
            self._cache.move_to_end(number)
            if len(self._cache) > max(_CACHE_BYTES // frame.nbytes, 4):
                self._cache.popitem(last=False)
            if number == index:
                self._next = index + 1
                return
        raise InputError(f"the clip ends before frame {index}")


class Previews:
    """The ``frames`` of a file at a panel's size, kept as JPEG in a temporary file.

    A slider can then jump to any of them without a search through the video.
    """

    def __init__(self, frames: Frames, shrink: Callable[[np.ndarray], np.ndarray]) -> None:
        self._frames, self._shrink = frames, shrink
        self._places: dict[int, tuple[int, int]] = {}
        self._file = tempfile.TemporaryFile(prefix="mtlab-")  # noqa: SIM115
        self._filling: Iterator[np.ndarray] = iter(())
        weakref.finalize(self, self._file.close)

    def __getitem__(self, index: int) -> np.ndarray:
        if index not in self._places:
            self._add(index, self._frames[index])
        offset, size = self._places[index]
        self._file.seek(offset)
        return raster.decode(self._file.read(size))

    def read(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Stream whole frames, and keep the preview of each on the way."""
        for index, frame in enumerate(self._frames[start:stop], start):
            self._add(index, frame)
            yield frame

    def fill(self) -> bool:
        """Read one more frame towards a full set. False once there is one."""
        if len(self._places) == len(self._frames):
            self._filling = iter(())
            return False
        if next(self._filling, None) is None:
            start = next(index for index in range(len(self._frames)) if index not in self._places)
            self._filling = self.read(start, len(self._frames))
            return next(self._filling, None) is not None
        return True

    def _add(self, index: int, frame: np.ndarray) -> None:
        if index not in self._places:
            offset = self._file.seek(0, os.SEEK_END)
            size = self._file.write(raster.encode(self._shrink(frame), ".jpg"))
            self._places[index] = offset, size
