"""From a stream of frames to the grey pictures that differ, and the time between them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, checked_frames
from mtlab.numerics.compiled import kernel
from mtlab.numerics.threads import in_bands

CALIBRATION_FRAMES = 5
_LUMA = (np.float32(0.299), np.float32(0.587), np.float32(0.114))
_REPEAT_CHANGE = 0.15  # a codec leaves up to about a tenth of the usual change in a repeated frame
_REPEAT_REACH = 3  # frames on either side that show what the usual change is


@dataclass
class Frame:
    """One exposure: a frame and the repeats that follow it."""

    grey: np.ndarray
    gap: float  # since the frame before, in seconds or frames; 0 for the first
    change: float  # mean absolute difference from the frame before
    shown: int = 1


def to_grey(frame: np.ndarray) -> np.ndarray:
    """Luma as float32. Alpha is dropped."""
    if frame.ndim == 3 and frame.shape[2] > 4:
        raise InputError(f"frames must be grey, RGB or RGBA, not of {frame.shape[2]} channels")
    if frame.ndim == 2 or frame.shape[2] < 3:
        return np.array(np.atleast_3d(frame)[..., 0], np.float32, order="C")
    kind = np.uint8 if frame.dtype == np.uint8 else np.float32
    colours = np.require(frame[..., :3], kind, ["C", "W", "E"])
    grey = np.empty(frame.shape[:2], np.float32)
    in_bands(lambda rows: _fill_luma(colours[rows].ravel(), grey[rows].ravel()), grey.shape)
    return grey


def distinct_frames(frames: Iterable[ArrayLike]) -> Iterator[Frame]:
    """Fold repeated frames, which are not stillness, into the frame that they repeat."""
    stream = _every_frame(frames)
    held = next(stream)
    ahead = deque(islice(stream, _REPEAT_REACH))
    behind: deque[float] = deque(maxlen=_REPEAT_REACH)
    while ahead:
        ahead.extend(islice(stream, 1))
        shot = ahead.popleft()
        sides = [max(side) for side in (behind, [later.change for later in ahead]) if side]
        if shot.change <= _REPEAT_CHANGE * min([side for side in sides if side], default=0):
            held.shown += 1
        else:
            yield held
            held = shot
        behind.append(shot.change)
    yield held


def peek(shots: Iterator[Frame], count: int) -> tuple[list[Frame], Iterator[Frame]]:
    """The first ``count`` shots, and a stream that still begins with them."""
    first = list(islice(shots, count))
    return first, chain(iter(list(first)), shots)


def picture_area(greys: Iterable[np.ndarray]) -> tuple[slice, slice]:
    """The rows and columns inside any bars: flat, still and darker than the picture they frame.

    NaN marks pixels to ignore.
    """
    given = list(greys)
    first, *others = given[1:] if len(given) > 2 else given  # the first may be a black leader
    low, high = reduce(np.minimum, others, first), reduce(np.maximum, others, first)
    flicker = 0.03 * (np.fmax.reduce(high, None) - np.fmin.reduce(low, None))
    rows = _inside_bars(high, low, flicker)
    return rows, _inside_bars(high[rows].T, low[rows].T, flicker)


def _inside_bars(high: np.ndarray, low: np.ndarray, flicker: float) -> slice:
    first, last = (_bar(high[::way], low[::way], flicker) for way in (1, -1))
    return slice(first, len(high) - last) if len(high) - first - last >= 8 else slice(0, len(high))


def _bar(high: np.ndarray, low: np.ndarray, flicker: float) -> int:
    """How many of the first lines are a bar."""
    black = np.fmin.reduce(low[0]) + flicker
    # A codec smears a little of the picture into the bar, so a few lit pixels do not end it.
    lit = (line for line, levels in enumerate(high) if np.mean(levels > black) > 0.05)
    bar = next(lit, len(high))
    # A bar ends in a straight edge; the dark around a flame does not.
    return bar if bar + 2 < len(high) and np.mean(low[bar + 2] > black) > 0.5 else 0


def _every_frame(frames: Iterable[ArrayLike]) -> Iterator[Frame]:
    before, time = None, None
    for frame in checked_frames(frames):
        grey = to_grey(frame)
        if before is None:
            yield Frame(grey, 0.0, 0.0)
        else:
            gap = 1.0 if time is None or frame.time is None else frame.time - time
            yield Frame(grey, gap, cv2.norm(grey, before, cv2.NORM_L1) / grey.size)
        before, time = grey, frame.time


@kernel
def _fill_luma(colours: np.ndarray, grey: np.ndarray) -> None:
    for n in range(len(grey)):
        red, green, blue = colours[3 * n], colours[3 * n + 1], colours[3 * n + 2]
        grey[n] = _LUMA[0] * red + _LUMA[1] * green + _LUMA[2] * blue
