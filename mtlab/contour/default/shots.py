"""Notice cuts, after which a thing that looks like a tracked object is no longer that object."""

from collections import deque

import cv2
import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.window import Resampler, Window
from mtlab.numerics.images import channel_mean

_SHAPE = 36, 48  # of a thumbnail
_REMEMBERED = 26  # frames
_JUMP = 3.0  # times the usual change between frames
_SAME_LAYOUT = 0.5  # the least correlation of two views of a scene, at their best shift
_SAME_COLOURS = 0.6  # the least overlap of their histograms


class CutDetector:
    """Says whether each frame shows the scene of the one that the detector was made with."""

    def __init__(self, frame: np.ndarray) -> None:
        everything = np.ones(frame.shape[:2], bool)
        self._resampler = Resampler(ChannelScale.fit(frame[::4, ::4], everything[::4, ::4]), 0.0)
        self._window = Window.whole(frame.shape, _SHAPE)
        self._last = self._resampler.picture(frame, self._window)
        self._scene = deque([self._last], maxlen=_REMEMBERED)  # the frames before any cut
        self._usual = np.inf  # the running change between frames
        self._is_cut = self._colours_tell = False

    def is_elsewhere(self, frame: np.ndarray, gap: float) -> bool:
        """Take in the next frame, which comes ``gap`` usual intervals later."""
        last, now = self._last, self._resampler.picture(frame, self._window)
        differences = np.sort(channel_mean(cv2.absdiff(now, last)), axis=None)
        change = float(differences[len(differences) // 3])  # a cut changes most of the picture
        jumps = change > _JUMP * max(gap, 1) * self._usual + 0.02
        self._last, self._usual = now, min(change, self._usual) + 0.3 * max(change - self._usual, 0)
        if not self._is_cut:
            if change > 0.02 and not self._is_familiar(now):
                self._colours_tell = _colours(last, now) < _SAME_COLOURS
                self._is_cut = jumps or (self._colours_tell and change > 0.07)
        elif self._is_familiar(now):
            self._is_cut = False
        elif jumps or self._colours_tell:
            # Behind something that covered the lens, the camera may have moved on.
            self._is_cut = _colours(self._scene[0], now) < _SAME_COLOURS
        if not self._is_cut:
            self._scene.appendleft(now)
        return self._is_cut

    def _is_familiar(self, picture: np.ndarray) -> bool:
        return any(_layout(old, picture) > _SAME_LAYOUT for old in list(self._scene)[::5])


def _layout(first: np.ndarray, second: np.ndarray) -> float:
    first, second = channel_mean(first), channel_mean(second)
    down, across = (side // 5 for side in first.shape)
    middle = first[down : len(first) - down, across : first.shape[1] - across]
    return float(cv2.matchTemplate(second, middle, cv2.TM_CCOEFF_NORMED).max())


def _colours(first: np.ndarray, second: np.ndarray) -> float:
    """The least overlap in any channel's histogram."""
    overlaps = []
    for pair in zip(cv2.split(first), cv2.split(second), strict=True):
        counts = [np.histogram(plane.clip(0, 1), 10, (0, 1))[0] for plane in pair]
        overlaps.append(np.minimum(*counts).sum() / pair[0].size)
    return float(min(overlaps))
