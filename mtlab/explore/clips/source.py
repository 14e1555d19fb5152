"""The clip that an explorer works on, and the code that loads it again."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from mtlab import scenes
from mtlab.explore.clips.frames import AlteredFrames, FileStore, Frames
from mtlab.explore.code import call
from mtlab.explore.panels import raster
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Clip, Frame
from mtlab.plot import as_rgb
from mtlab.scenes.faults import add_scaled_noise, unit_noise


@dataclass(frozen=True)
class Source:
    """A clip's ``frames``, and the ``lines`` of code that call them ``frames`` again.

    A file is streamed, and ``scene`` then holds only its first frame. ``path`` is a file that has
    exactly these frames, from ``start`` on, when it is read with the arguments ``reading``.
    ``origin`` is the user's file, even if its frames have been shrunk.
    """

    scene: scenes.Scene
    frames: Frames
    lines: list[str]
    seed: int = 0
    origin: Path | None = None
    path: Path | None = None
    start: int = 0
    stop: int | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    value_range: np.ndarray | None = None  # for `as_rgb`

    @property
    def first(self) -> np.ndarray:
        """The first frame."""
        return self.scene.frames[0]

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows and columns of a frame."""
        return self.scene.frames.shape[1:3]

    @property
    def is_streamed(self) -> bool:
        """Whether the frames are read from a file as they are needed."""
        return len(self.scene.frames) < len(self.frames)

    def read(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Stream frames, and store the `preview` of each on the way."""
        for index, frame in enumerate(self.frames[start:stop], start):
            if self.is_streamed and self._previews.wants(index):
                self._previews.add(index, raster.encode(self._shrunk(frame)))
            yield frame

    def preview(self, index: int) -> np.ndarray:
        """A frame as `shown`, but never enlarged. A file's is stored, as seeking is slow."""
        if not self.is_streamed:
            return self._shrunk(self.frames[index])
        stored = self._previews.get(index, lambda: raster.encode(self._shrunk(self.frames[index])))
        return raster.decode(stored)

    def prefetch(self) -> bool:
        """Store one more `preview`. False once all are stored."""
        return self.is_streamed and next(self._prefetching, False)

    @cached_property
    def _previews(self) -> FileStore:
        return FileStore(len(self.frames))

    @cached_property
    def _prefetching(self) -> Iterator[bool]:
        if (start := self._previews.next_wanted()) is not None:
            stream = self.read(start, len(self.frames))
            while self._previews.next_wanted() is not None and next(stream, None) is not None:
                yield True

    def with_exact_length(self) -> Self:
        """This source with its last frames decoded and counted: a packet is not always a frame."""
        if not self.is_streamed:
            return self
        last = len(self.frames) - 1
        try:
            count = last + sum(1 for _ in self.frames[last:])
        except InputError:
            count = sum(1 for _ in self.frames)
        return replace(self, frames=Frames(self.frames.read, count))

    def with_noise(self, sigma: float) -> Self:
        """This source with noise. Each frame has its own seed, so any can be read alone."""

        def noisy(frame: np.ndarray, unit: np.ndarray) -> np.ndarray:
            pixels = add_scaled_noise(frame, unit, sigma)
            return Frame(pixels, getattr(frame, "time", None), self.scene.frames.calibration)

        def read(start: int, stop: int) -> Iterator[np.ndarray]:
            for index, frame in enumerate(self.frames[start:stop], start):
                yield noisy(frame, unit_noise(frame.shape, self.seed + index))

        def single(index: int) -> np.ndarray:
            return noisy(self.frames[index], self._shown_noise(self.first.shape, self.seed + index))

        each = call("mtlab.scenes.add_noise", "f", repr(sigma), f"seed={self.seed} + t")
        lines = [
            *self.array_lines(),
            f"noisy = [{each} for t, f in enumerate(frames)]",
            "frames = mtlab.Clip(noisy, frames.times, frames.calibration)",
        ]
        frames = AlteredFrames(read, len(self.frames), single)
        return replace(self, frames=frames, lines=lines, path=None)

    @cached_property
    def _shown_noise(self) -> Callable[..., np.ndarray]:
        """`unit_noise` for the frame on show, which a slider scales again and again."""
        return lru_cache(1)(unit_noise)

    def array(self) -> Clip:
        """The frames of a source that has no ``path``."""
        if not isinstance(self.frames, AlteredFrames):
            return self.scene.frames
        frames = list(self.frames)
        times: Any = [getattr(frame, "time", None) for frame in frames]
        return Clip(frames, None if None in times else times, self.scene.frames.calibration)

    def array_lines(self) -> list[str]:
        """The ``lines``, such that ``frames`` is an array and no stream."""
        return [
            re.sub(r"^frames = mtlab.iter_frames", "frames = mtlab.read_video", line)
            for line in self.lines
        ]

    def shown(self, frame: np.ndarray, side: int = raster.SIDE) -> np.ndarray:
        """A frame as a panel's picture, on one scale for the whole clip."""
        return raster.resized(as_rgb(frame, self.value_range), side)

    def _shrunk(self, frame: np.ndarray) -> np.ndarray:
        return self.shown(frame, min(raster.SIDE, max(self.shape)))
