"""Reads a clip once, front to back, into bursts of frames on its working grid."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_real, check_whole
from mtlab.texture.footage import Footage, Units
from mtlab.texture.grid import Grid
from mtlab.texture.motion import CALIBRATION_SHOTS, MotionSettings, calibrate
from mtlab.texture.shots import Shot, distinct_shots, peek, picture_area

MAX_BURSTS = 12
_MOST_BLOCKS = 5000  # merging takes time and memory with the square of their number
_JUMP = 5.0  # times the change that five bursts reach, or half of them in a short clip
_REACH = 3  # how far a pixel's value spreads into the measurements around it
Burst = tuple[Shot, ...]  # three consecutive shots, or two where the clip has no more


class Camera:
    """A clip being read. Its first frames fix the grid and the motion settings."""

    def __init__(
        self,
        frames: Iterable[ArrayLike],
        mask: ArrayLike | None = None,
        window: int = 3,
        noise_floor: float | None = None,
        dead_zone: float | None = None,
        reduction: int | None = None,
    ) -> None:
        first, shots = peek(distinct_shots(frames), CALIBRATION_SHOTS)
        self.frame = first[0].grey
        self.left_out = np.zeros(self.frame.shape, bool)
        if mask is not None:
            self.left_out = check_mask(mask, self.frame.shape) != 0
        area = picture_area(np.where(self.left_out, np.nan, shot.grey) for shot in first)
        self.grid = Grid.choose(self.frame.shape, area, reduction)
        self._hidden = self.grid.shrink(self.left_out) > 0
        if self._hidden.all():
            raise InputError("the mask leaves out the whole picture")
        shown = (~self.left_out).view(np.uint8)
        # Grey levels of about 1 keep every later power of them within float32.
        self._brightest = max(cv2.norm(shot.grey, cv2.NORM_INF, shown) for shot in first) or 1.0
        first, self._shots = peek(map(self._reduced, shots), CALIBRATION_SHOTS)
        # The settings are given for the frame's pixels, as they are to `motion_maps`.
        if noise_floor is not None:
            noise_floor = (
                check_real(noise_floor, "noise_floor", 0) * self.grid.reduction / self._brightest
            )
        if dead_zone is not None:
            dead_zone = check_real(dead_zone, "dead_zone", 0) / self.grid.reduction
        reach = np.ones((2 * _REACH + 1,) * 2, np.uint8)
        clear = cv2.dilate(self._hidden.astype(np.uint8), reach) == 0
        self.trusted = clear if clear.any() else ~self._hidden
        self.settings: MotionSettings = calibrate(
            first, window, noise_floor, dead_zone, self.trusted
        )

    def bursts(self, length: int = 3) -> Iterator[Burst]:
        """Every run of ``length`` shots. A shorter or wholly still clip is one burst of two."""
        latest: deque[Shot] = deque(maxlen=length)
        for shot in self._shots:
            latest.append(shot)
            if len(latest) == length:
                yield tuple(latest)
        if len(latest) == 1:
            yield latest[0], Shot(latest[0].grey, self.settings.frame_gap, 0, shown=0)
        elif len(latest) < length:
            yield tuple(latest)

    def footage(self, bursts: Sequence[Burst], units: Units | None = None) -> Footage:
        """Measure ``bursts``. Pairs of frames that they share are measured once."""
        measured = {}
        for before, after in chain.from_iterable(map(pairwise, bursts)):
            if id(after) not in measured:
                steps = self.settings.steps(after)
                motion = self.settings.measure(before.grey, after.grey, steps)
                measured[id(after)] = (after.grey - before.grey) / np.float32(steps), motion
        changes, motion = (
            np.array([[measured[id(shot)][part] for shot in burst[1:]] for burst in bursts])
            for part in (0, 1)
        )
        greys = np.array([burst[1].grey for burst in bursts])
        return Footage(greys, changes, motion, self.trusted, units)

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

    def _reduced(self, shot: Shot) -> Shot:
        grey = self.grid.shrink(shot.grey) / np.float32(self._brightest)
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
