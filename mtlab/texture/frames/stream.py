"""From a stream of frames to the grey pictures that differ, and the time between them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import checked_frames
from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import resize, scaled_shape
from mtlab.numerics.threads import in_bands
from mtlab.texture.frames.light import Light

_LUMA = (np.float32(0.299), np.float32(0.587), np.float32(0.114))
_REPEAT_CHANGE = 0.15  # a codec leaves up to about a tenth of the usual change in a repeated frame
_REPEAT_REACH = 3  # frames on either side that show what the usual change is
_OUTLIER = 4.0  # how far a pixel may lie beyond the picture's range, in lengths of that range


@dataclass
class Frame:
    """One exposure: a picture and the repeats that follow it.

    Attributes
    ----------
    grey : (H, W) float32
    colours : (h, w, C)
        A thinned copy of the frame's own channels.
    index : int
        Its place in the clip.
    gap : float
        The time since the frame before, in seconds or frames; 0 for the first.
    change : float
        The root mean square difference from the frame before.
    shown : int
        How many frames of the clip it stands for.
    pose : (3, 3)
        Takes (x, y, 1) in the first frame to the same piece of ground in this one.
    fine : (2H, 2W) float32, optional
        The picture in more detail, which moves without aliasing.
    light : Light
        How the light has changed since the frame before.
    gain : float
        Its brightness against the first frame's.
    """

    grey: np.ndarray
    colours: np.ndarray
    index: int
    gap: float = 0.0
    change: float = 0.0
    shown: int = 1
    pose: np.ndarray = field(default_factory=lambda: np.eye(3))
    fine: np.ndarray | None = None
    light: Light = field(default_factory=Light)
    gain: float = 1.0


def distinct_frames(frames: Iterable[ArrayLike]) -> Iterator[Frame]:
    """Fold repeated frames, which are not stillness, into the frame that they repeat."""
    stream = _every_frame(frames)
    held = next(stream)
    ahead = deque(islice(stream, _REPEAT_REACH))
    behind: deque[float] = deque(maxlen=_REPEAT_REACH)
    while ahead:
        ahead.extend(islice(stream, 1))
        frame = ahead.popleft()
        sides = [max(side) for side in (behind, [later.change for later in ahead]) if side]
        if frame.change <= _REPEAT_CHANGE * min([side for side in sides if side], default=0):
            held.shown += 1
        else:
            yield held
            held = frame
        behind.append(frame.change)
    yield held


def peek(frames: Iterator[Frame], count: int) -> tuple[list[Frame], Iterator[Frame]]:
    """The first ``count`` frames, and a stream that still begins with them."""
    first = list(islice(frames, count))
    return first, chain(iter(list(first)), frames)


def grey_of(pixels: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The ``grey`` that `distinct_frames` gives a frame of the clip that begins with ``first``."""
    pixels, first = (np.atleast_3d(np.asarray(each)) for each in (pixels, first))
    return _without_outliers(_to_grey(pixels, _channel_mixing(first)))


def _every_frame(frames: Iterable[ArrayLike]) -> Iterator[Frame]:
    before, time, mixing = None, None, None
    for index, given in enumerate(checked_frames(frames)):
        pixels = np.atleast_3d(np.asarray(given))
        mixing = _channel_mixing(pixels) if mixing is None else mixing
        step = 1 + int(np.sqrt(pixels.shape[0] * pixels.shape[1]) / 256)
        frame = Frame(_without_outliers(_to_grey(pixels, mixing)), _thinned(pixels, step), index)
        if before is not None:
            frame.gap = 1.0 if time is None or given.time is None else abs(given.time - time)
            frame.change = cv2.norm(frame.grey, before, cv2.NORM_L2) / np.sqrt(before.size)
        before, time = frame.grey, given.time
        yield frame


def _thinned(pixels: np.ndarray, step: int) -> np.ndarray:
    usable = pixels if pixels.dtype in (np.uint8, np.uint16) else pixels.astype(np.float32)
    return resize(usable, scaled_shape(pixels.shape, 1 / step), nearest=True).copy()


def _channel_mixing(first: np.ndarray) -> np.ndarray:
    """Weights, and then an offset, that make one grey of channels other than grey or RGB.

    Each channel counts alike, whatever its units. A last channel that is even, as opaque alpha is,
    adds nothing until it changes.
    """
    count = first.shape[2]
    if count in (1, 3):
        return np.zeros(0, np.float32)
    spreads = first.std((0, 1), dtype=float)
    if count in (2, 4) and not spreads[-1]:
        weights = [*(_LUMA if count == 4 else [1]), 1 / 3]
        return np.array([*weights, -np.float32(1 / 3) * first[0, 0, -1]], np.float32)
    ratios = np.divide(spreads.max(), spreads, out=np.ones(count), where=spreads > 0)
    return np.array([*ratios / count, 0], np.float32)


def _to_grey(pixels: np.ndarray, mixing: np.ndarray) -> np.ndarray:
    if len(mixing):
        return pixels.astype(np.float32) @ mixing[:-1] + mixing[-1]
    if pixels.shape[2] == 1:
        return np.array(pixels[..., 0], np.float32, order="C")
    kind = np.uint8 if pixels.dtype == np.uint8 else np.float32
    colours = np.require(pixels, kind, ["C", "W", "E"])
    grey = np.empty(pixels.shape[:2], np.float32)
    in_bands(lambda rows: _fill_luma(colours[rows].ravel(), grey[rows].ravel()), grey.shape)
    return grey


def _without_outliers(grey: np.ndarray) -> np.ndarray:
    """Clip hot and dead pixels in place, since one could outweigh all the rest of a dim picture."""
    step = 1 + int(np.sqrt(grey.size) / 64)
    sample = np.sort(grey[::step, ::step], None)
    low, high = sample[len(sample) // 400], sample[-1 - len(sample) // 400]
    if (margin := _OUTLIER * (high - low)) > 0:
        np.clip(grey, low - margin, high + margin, out=grey)
    return grey


@kernel
def _fill_luma(colours: np.ndarray, grey: np.ndarray) -> None:
    for n in range(len(grey)):
        red, green, blue = colours[3 * n], colours[3 * n + 1], colours[3 * n + 2]
        grey[n] = _LUMA[0] * red + _LUMA[1] * green + _LUMA[2] * blue
