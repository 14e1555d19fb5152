"""The confidence strip: a track at a glance, from which to jump to the doubtful frames."""

from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np

from mtlab.contour import DOUBTFUL
from mtlab.explore.panels import raster
from mtlab.plot.chart import INK, write

WIDTH, HEIGHT = 1100, 54  # in pixels
_MARGIN = 7  # above and below the curves
_SNAP = 6  # a click so many pixels from a doubtful frame means that frame
_DUE, _DONE, _DOUBT = (205, 205, 210), (246, 246, 248), (250, 175, 150)


class Strip:
    """Each object's confidence in each of ``count`` frames, and the IoU where there is truth."""

    def __init__(self, count: int) -> None:
        self.done = np.zeros(count, bool)
        self.ious = np.full(count, np.nan)
        self.confidences: dict[int, np.ndarray] = {}
        self.version = 0  # rises with each change
        self._painted: tuple[int, np.ndarray] | None = None

    def add(self, index: int, rows: Iterable[Mapping[str, Any]], absent: set[int]) -> None:
        """Take in a frame's result. Objects that are known to be ``absent`` raise no doubt."""
        found = {row["object"]: row["confidence"] for row in rows if row["object"] not in absent}
        for label in found.keys() - self.confidences.keys():
            self.confidences[label] = np.full(len(self.done), np.nan)
        for label, values in self.confidences.items():
            values[index] = found.get(label, np.nan)
        self.done[index] = True
        self.version += 1

    def keep(self, frames: np.ndarray) -> None:
        """Forget all but the frames that are True, and the objects that are in none of those."""
        self.done &= frames
        known = {k: v for k, v in self.confidences.items() if not np.isnan(v[self.done]).all()}
        self.confidences, self.version = known, self.version + 1

    def doubtful(self) -> np.ndarray:
        """Whether any object's confidence is low, for each frame."""
        doubts = [values < DOUBTFUL for values in self.confidences.values()]
        return self.done & np.any(doubts, axis=0)

    def next_doubt(self, index: int) -> int | None:
        """The first frame of the next run of doubtful frames, going round at the end."""
        starts = np.flatnonzero(np.diff(self.doubtful().astype(int), prepend=0) > 0)
        return next((int(start) for start in (*starts[starts > index], *starts)), None)

    def frame_at(self, share: float) -> int:
        """The frame that a click at ``share`` of the width means."""
        count = len(self.done)
        index, doubts = int(np.clip(share * count, 0, count - 1)), np.flatnonzero(self.doubtful())
        near = doubts[np.abs(doubts - index) <= _SNAP * count / WIDTH]
        return int(near[np.abs(near - index).argmin()]) if len(near) else index

    def picture(self, drawn: Iterable[int], cursor: int) -> np.ndarray:
        """The strip, with a mark on each ``drawn`` frame and a line at the ``cursor``."""
        if self._painted is None or self._painted[0] != self.version:
            self._painted = self.version, self._curves()
        pixels, x = self._painted[1].copy(), self._x(cursor)
        for index in drawn:
            corners = np.add([(-7, HEIGHT), (7, HEIGHT), (0, HEIGHT - 13)], (self._x(index), 0))
            cv2.fillPoly(pixels, [corners.astype(np.int32)], raster.BLUE, cv2.LINE_AA)
        return cv2.line(pixels, (x, 0), (x, HEIGHT), INK, 2)

    def _curves(self) -> np.ndarray:
        count = len(self.done)
        # With more frames than pixels, a column shows the worst of its frames.
        firsts = np.arange(WIDTH) * count // WIDTH
        ground = np.where(np.minimum.reduceat(self.done, firsts)[:, None], _DONE, _DUE)
        ground[np.maximum.reduceat(self.doubtful(), firsts)] = _DOUBT
        pixels = np.tile(ground.astype(np.uint8), (HEIGHT, 1, 1))
        curves = [(self.ious, INK, 1)]
        curves += [(values, raster.label_colour(k), 2) for k, values in self.confidences.items()]
        if len(self.confidences) > len(raster.LABEL_COLOURS):  # too many to tell apart
            curves[1:] = [(np.fmin.reduce(list(self.confidences.values())), raster.BLUE, 2)]
        for values, colour, width in curves:
            lowest = np.fmin.reduceat(np.where(self.done, values, np.nan), firsts)
            known = np.flatnonzero(~np.isnan(lowest))
            y = _MARGIN + (1 - lowest[known]) * (HEIGHT - 2 * _MARGIN)
            points = np.column_stack([known, y]).astype(np.int32)
            if len(points):
                pieces = np.split(points, np.flatnonzero(np.diff(known) > 1) + 1)
                cv2.polylines(pixels, pieces, False, colour, width, cv2.LINE_AA)
        has_truth = np.isfinite(self.ious).any()
        legend = "confidence, and in black the IoU" if has_truth else "confidence"
        write(pixels, legend, (WIDTH - 6, HEIGHT - 3), 14, (100, 100, 105), anchor=(1, 1))
        return pixels

    def _x(self, index: int) -> int:
        return int((index + 0.5) * WIDTH / len(self.done))
