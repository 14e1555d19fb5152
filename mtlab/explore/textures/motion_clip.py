"""The maps of `mtlab.motion_maps`, one at a time and in any order."""

from functools import lru_cache
from typing import Any

import numpy as np

from mtlab.explore.clips.source import Source
from mtlab.texture import MotionSettings
from mtlab.texture.field.motion import FramePair, MotionReader


class MotionClip:
    """A clip that is steadied front to back, only as far as needed.

    Of each pair of frames it keeps the poses and the light, and reads the pictures again.
    """

    def __init__(self, source: Source, steady: bool) -> None:
        self._source, self._steady = source, steady
        self._start()
        self._settings = lru_cache(4)(self._reader.settings)

    def __len__(self) -> int:
        """How many maps can be measured so far."""
        return len(self._pairs)

    def advance(self) -> None:
        """Steady the frames of one more map."""
        try:
            self._latest = next(self._stream, None)
        except BaseException:  # an error or an interrupt ends the stream
            self._start()
            raise
        self._pairs.append(self._latest and self._latest.without_pictures())

    def pair(self, index: int) -> FramePair | None:
        """The frames of a map."""
        while len(self) <= index:
            self.advance()
        if index == len(self) - 1:
            return self._latest
        pair, source = self._pairs[index], self._source
        return pair and self._reader.reread(pair, source.frames, source.first)

    def measure(self, pair: FramePair | None, options: dict[str, Any]) -> np.ndarray:
        """A pair's map, with the window, noise floor and dead zone in ``options``."""
        return self._reader.measure(pair, self._settings(**options))

    def derived(self, options: dict[str, Any]) -> MotionSettings:
        """The values that those ``options`` take which are None."""
        return self._reader.in_clip_units(self._settings(**options))

    def _start(self) -> None:
        self._reader = MotionReader(self._source.read(0, len(self._source.frames)), self._steady)
        self._stream = self._reader.pairs()
        self._pairs: list[FramePair | None] = []
