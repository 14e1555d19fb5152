"""Motion maps: the scalar normal flow of eq. 1-2."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby, islice, pairwise, starmap
from operator import length_hint
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_real, check_whole
from mtlab.numerics.images import noise_level
from mtlab.numerics.stack import Stack
from mtlab.texture.field.normal_flow import normal_flow
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.steadying import Pair, seen_from
from mtlab.texture.frames.stream import Frame

CALIBRATION_PAIRS = 4
_LONGEST_REPEAT = 6  # frames; a picture that is shown for longer has frozen


@dataclass(frozen=True)
class Measurement:
    """How a method derives what eq. 1-2 leave open, where the user has not given it.

    Attributes
    ----------
    floor_share : float
        η is at least this share of the root mean square gradient.
    noise_share : float
        The dead zone is at least this many times the speed that noise alone causes.
    knee : float
        Fields see asinh(x / (knee × median speed)). Raising it compresses fast motion less.
    floor_noise : float
        η is also at least this many times the noise.
    """

    floor_share: float = 1 / 8
    noise_share: float = 1.2
    knee: float = 1.0
    floor_noise: float = 1.5


@dataclass(frozen=True)
class MotionSettings:
    """How motion is measured in one clip.

    Attributes
    ----------
    window : int
        The side of W in eq. 1, in pixels.
    noise_floor : float
        η of eq. 1, as a gradient in the clip's grey levels per pixel.
    dead_zone : float
        Speeds up to this, in pixels per frame, are exactly 0.
    frame_gap : float
        The usual time between frames, which is the unit of time.
    knee : float
        As in `Measurement`.
    given : bool
        Whether the user has said what counts as still, by η or the dead zone.
    """

    window: int
    noise_floor: float
    dead_zone: float
    frame_gap: float = 1.0
    knee: float = 1.0
    given: bool = field(default=False, repr=False)

    def measure(self, before: np.ndarray, after: np.ndarray, steps: float = 1.0) -> np.ndarray:
        """The motion map between two grey float32 pictures that lie ``steps`` frames apart."""
        return normal_flow(before, after, self.window, self.noise_floor, steps, self.dead_zone)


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

    @cached_property
    def aligned(self) -> Pair:
        """Their pictures, as the first sees them."""
        before = self.first.grey
        return before, self.second.light.undo(before, seen_from(self.first.pose, self.second))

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
        self._pairs, self._sample = chain(iter(opening), pairs), opening[-1].aligned
        self._levels = _gradient_and_noise(self._reader, [pair.aligned for pair in opening])

    def settings(
        self, window: int, noise_floor: float | None, dead_zone: float | None
    ) -> MotionSettings:
        """The settings for `measure`, with those not given derived from the first frames."""
        return _derive(self._reader, self._sample, self._levels, window, noise_floor, dead_zone)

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
        speeds = settings.measure(*pair.aligned, reader.steps(pair.second))
        if (unseen := reader.unseen(pair.first.pose, (pair.second,))) is not None:
            speeds[unseen] = 0
        return reader.grid.enlarge(speeds, extend=False)


def calibrate(
    reader: FrameReader,
    pairs: Sequence[Pair],
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    measurement: Measurement = Measurement(),
) -> MotionSettings:
    """The settings on the reader's grid. Those not given, for the frames, follow from ``pairs``."""
    levels = _gradient_and_noise(reader, pairs)
    return _derive(reader, pairs[-1], levels, window, noise_floor, dead_zone, measurement)


def _gradient_and_noise(reader: FrameReader, pairs: Sequence[Pair]) -> tuple[float, float]:
    # From the last picture, since the first may be a black leader.
    gradient = usual_gradient(pairs[-1][1], reader.trusted) or 1.0
    noise = float(np.median([noise_level(after - before) for before, after in pairs])) / 2**0.5
    # Fine, fast texture looks like noise, so noise is never taken to hide the usual gradient.
    return gradient, min(noise, gradient / 4)


def _derive(
    reader: FrameReader,
    sample: Pair,
    levels: tuple[float, float],
    window: int,
    noise_floor: float | None,
    dead_zone: float | None,
    measurement: Measurement = Measurement(),
) -> MotionSettings:
    if check_whole(window, "window", 1, 99) % 2 == 0:
        raise InputError(f"window must be odd, not {window}")
    counted, reduction = reader.trusted.view(np.uint8), reader.grid.reduction
    gradient, noise = levels
    floor = max(measurement.floor_noise * noise, gradient * measurement.floor_share)
    least = max(floor, 1.5 * noise)  # noise is a gradient too
    if noise_floor is not None:
        floor = check_real(noise_floor, "noise_floor", 0) * reduction / reader.scale
    if dead_zone is None:
        speed = cv2.mean(np.abs(normal_flow(*sample, window, floor)), counted)[0]
        zone = max(measurement.noise_share * noise / window / max(floor, least), 0.2 * speed)
    else:
        zone = check_real(dead_zone, "dead_zone", 0) / reduction
    given = noise_floor is not None or dead_zone is not None
    return MotionSettings(int(window), floor, zone, reader.frame_gap, measurement.knee, given)


def usual_gradient(grey: np.ndarray, counted: np.ndarray) -> float:
    """The root mean square of the gradient's length, over the ``counted`` pixels."""
    parts = (
        cv2.Sobel(grey, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    total = sum(cv2.norm(part, cv2.NORM_L2SQR, counted.view(np.uint8)) for part in parts)
    return float(np.sqrt(total / np.count_nonzero(counted)))
