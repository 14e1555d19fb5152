"""Motion maps: the scalar normal flow of eq. 1-2."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice, pairwise, starmap
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.stack import Stack
from mtlab.texture.field.calibration import (
    CALIBRATION_PAIRS,
    MotionSettings,
    derived_settings,
    gradient_and_noise,
)
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.steadying import Pair, seen_from
from mtlab.texture.frames.stream import Frame

_LONGEST_REPEAT = 6  # frames; a picture that is shown for longer has frozen


def motion_maps(
    frames: Iterable[ArrayLike],
    *,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    steady: bool = True,
) -> np.ndarray:
    """Measure the speed along the brightness gradient between consecutive frames (eq. 1-2).

    Parameters
    ----------
    frames : array_like, (T, H, W[, C]), or a stream of frames
        The times of a `Clip` are allowed for. A repeated frame gets the motion of the next change,
        and a frozen picture has none.
    window : int
        The side of W, an odd number of pixels. Raising it smooths the map.
    noise_floor : float, optional
        η, in grey levels per pixel. Raising it damps motion where the picture is flat.
    dead_zone : float, optional
        In pixels per frame. Raising it turns more slow pixels into exact zeros.
    steady : bool
        Take out the camera's motion and changes of light. Each map is in its first frame's pixels.

    Returns
    -------
    (T - 1, H, W) float32
        Pixels per frame, positive towards the brighter side.

    See Also
    --------
    mtlab.texture.motion_settings : the values that the defaults take for a clip.

    Examples
    --------
    >>> ramp = np.arange(8.0) + np.zeros((6, 1))
    >>> round(float(motion_maps([ramp, ramp - 0.5])[0, 3, 4]), 3)
    0.5
    """
    maps, reader = Stack(length_hint(frames) - 1), MotionReader(frames, steady)
    settings = reader.settings(window, noise_floor, dead_zone)
    for pair, repeats in groupby(reader.pairs()):
        speeds = reader.measure(pair, settings)
        for _ in repeats:
            maps.append(speeds)
    return maps.finish()


def motion_settings(
    frames: Iterable[ArrayLike],
    *,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    steady: bool = True,
) -> MotionSettings:
    """The settings that `motion_maps` uses for a clip, with those not given derived from it.

    Parameters
    ----------
    frames, window, noise_floor, dead_zone, steady
        As for `motion_maps`. Only the first few frames are read.
    """
    reader = MotionReader(frames, steady)
    return reader.in_clip_units(reader.settings(window, noise_floor, dead_zone))


@dataclass(eq=False)
class FramePair:
    """Two consecutive frames that differ. A lone frame meets itself."""

    first: Frame
    second: Frame
    _after: np.ndarray | None = field(default=None, init=False)

    def aligned(self) -> Pair:
        """Their pictures, as the first sees them."""
        before, second = self.first.grey, self.second
        if self._after is None:
            self._after = second.light.undo(before, seen_from(self.first.pose, second))
        return before, self._after

    def without_pictures(self) -> "FramePair":
        """A small copy, from which `MotionReader.reread` makes the pair again."""
        empty, frames = np.empty(0), (self.first, self.second)
        return FramePair(*(replace(frame, grey=empty, colours=empty) for frame in frames))


class MotionReader:
    """The stages of `motion_maps`: a clip is steadied once, and measured with any settings."""

    def __init__(self, frames: Iterable[ArrayLike], steady: bool = True) -> None:
        self._reader = FrameReader(frames, reduction=1, steady=steady)
        steadied = self._reader.frames()
        first = next(steadied)
        pairs = starmap(FramePair, pairwise(chain([first, next(steadied, first)], steadied)))
        opening = list(islice(pairs, CALIBRATION_PAIRS))
        self._pairs, self._sample = chain(iter(opening), pairs), opening[-1].aligned()
        self._levels = gradient_and_noise(self._reader, [pair.aligned() for pair in opening])

    def settings(
        self, window: int, noise_floor: float | None, dead_zone: float | None
    ) -> MotionSettings:
        """The settings for `measure`, with those not given derived from the first frames."""
        return derived_settings(
            self._reader, self._sample, self._levels, window, noise_floor, dead_zone
        )

    def in_clip_units(self, settings: MotionSettings) -> MotionSettings:
        """``settings`` with η in the clip's own grey levels."""
        return replace(settings, noise_floor=settings.noise_floor * self._reader.scale)

    def pairs(self) -> Iterator[FramePair | None]:
        """For each map in turn, the pair that it measures, or None where the picture is frozen."""
        longest = 1
        for pair in self._pairs:
            first, second = pair.first, pair.second
            frozen = first.shown > _LONGEST_REPEAT
            longest = longest if frozen else max(longest, first.shown)
            for later in reversed(range(first.shown - (second is first))):
                yield None if frozen and later else pair
        for repeat in range(1, 0 if second is first else second.shown):
            yield pair if repeat < longest else None

    def reread(self, pair: FramePair, frames: Any, first: np.ndarray) -> FramePair:
        """A pair with its pictures again, from ``frames`` by number and the clip's ``first``."""
        both = (pair.first, pair.second)
        return FramePair(*(self._reader.reread(each, frames[each.index], first) for each in both))

    def measure(self, pair: FramePair | None, settings: MotionSettings) -> np.ndarray:
        """The map of one of the `pairs`, at the clip's size."""
        reader = self._reader
        if pair is None:
            return np.zeros(reader.frame.shape, np.float32)
        speeds = settings.measure(*pair.aligned(), reader.steps(pair.second))
        if (unseen := reader.unseen(pair.first.pose, (pair.second,))) is not None:
            speeds[unseen] = 0
        return reader.grid.enlarge(speeds, extend=False)
