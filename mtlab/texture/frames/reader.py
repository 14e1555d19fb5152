"""Reads a clip once, front to back, into bursts of frames on its working grid."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_whole
from mtlab.texture.frames.resampler import Resampler
from mtlab.texture.frames.stream import (
    CALIBRATION_FRAMES,
    Frame,
    distinct_frames,
    peek,
    picture_area,
)

MAX_BURSTS = 12
_MOST_BLOCKS = 5000  # merging takes time and memory with the square of their number
_JUMP = 5.0  # times the change that five bursts reach, or half of them in a short clip
_REACH = 3  # how far a pixel's value spreads into the measurements around it
Burst = tuple[Frame, ...]  # three consecutive shots, or two where the clip has no more


class FrameReader:
    """A clip being read. Its first frames fix the grid."""

    def __init__(
        self,
        frames: Iterable[ArrayLike],
        mask: ArrayLike | None = None,
        reduction: int | None = None,
    ) -> None:
        first, shots = peek(distinct_frames(frames), CALIBRATION_FRAMES)
        self.frame = first[0].grey
        self.left_out = np.zeros(self.frame.shape, bool)
        if mask is not None:
            self.left_out = check_mask(mask, self.frame.shape) != 0
        area = picture_area(np.where(self.left_out, np.nan, shot.grey) for shot in first)
        self.grid = Resampler.choose(self.frame.shape, area, reduction)
        self._hidden = self.grid.shrink(self.left_out) > 0
        if self._hidden.all():
            raise InputError("the mask leaves out the whole picture")
        shown = (~self.left_out).view(np.uint8)
        # Grey levels of about 1 keep every later power of them within float32.
        self.brightest = max(cv2.norm(shot.grey, cv2.NORM_INF, shown) for shot in first) or 1.0
        self.first, self._shots = peek(map(self._reduced, shots), CALIBRATION_FRAMES)
        reach = np.ones((2 * _REACH + 1,) * 2, np.uint8)
        clear = cv2.dilate(self._hidden.astype(np.uint8), reach) == 0
        self.trusted = clear if clear.any() else ~self._hidden

    def bursts(self, length: int = 3) -> Iterator[Burst]:
        """Every run of ``length`` shots. A shorter or wholly still clip is one burst of two."""
        latest: deque[Frame] = deque(maxlen=length)
        for shot in self._shots:
            latest.append(shot)
            if len(latest) == length:
                yield tuple(latest)
        if len(latest) == 1:
            yield latest[0], Frame(latest[0].grey, 1.0, 0, shown=0)
        elif len(latest) < length:
            yield tuple(latest)

    def block_side(self, block_size: int | None) -> int | None:
        """A ``block_size`` in the frame's pixels as one in the grid's."""
        if block_size is None:
            return None
        smallest = int(np.sqrt(self.frame.size / _MOST_BLOCKS)) + 1
        return max(1, round(check_whole(block_size, "block_size", smallest) / self.grid.reduction))

    def full_labels(self, labels: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """Labels of the grid at the frame's size, with the scribbled ``marks`` and the mask."""
        full = np.where(marks < 0, self.grid.enlarge_labels(labels), marks)
        full[self.left_out] = -1
        return full

    def full_confidence(self, confidence: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """Likewise for confidence, which is 1 under scribbles and 0 in bars and under the mask."""
        full = self.grid.enlarge(confidence, extend=False).clip(0, 1)
        full[marks >= 0], full[self.left_out] = 1, 0
        return full

    def _reduced(self, shot: Frame) -> Frame:
        grey = self.grid.shrink(shot.grey) / np.float32(self.brightest)
        grey[self._hidden] = 0
        return replace(shot, grey=grey)


def spread_out(bursts: Iterable[Burst]) -> list[Burst]:
    """At most `MAX_BURSTS`, spread evenly over a stream of unknown length, in bounded memory.

    Bursts across a cut or a flash are left out, as they would drown all the others.
    """
    kept: list[Burst] = []
    stride = 1
    for index, burst in enumerate(bursts):
        if index % stride == 0:
            kept.append(burst)
        if len(kept) > 2 * MAX_BURSTS:
            kept, stride = kept[::2], 2 * stride
    changes = [max(shot.change for shot in burst[1:]) for burst in kept]
    limit = _JUMP * sorted(changes)[max(len(changes) // 2, len(changes) - 5)]
    kept = [burst for burst, change in zip(kept, changes, strict=True) if change <= limit]
    picks = np.linspace(0, len(kept) - 1, min(len(kept), MAX_BURSTS))
    return [kept[round(pick)] for pick in picks]
