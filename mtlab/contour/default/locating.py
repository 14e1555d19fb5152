"""Find how far an object has moved as a whole, which optical flow misses when it is far."""

import cv2
import numpy as np

from mtlab.contour.default.prediction import Memory
from mtlab.contour.default.window import Resampler, Window
from mtlab.contour.features import local_mean
from mtlab.numerics.compiled import kernel

THUMBNAIL_SIDE = 16  # pixels across the object
MISS_CAP = 0.15  # a larger difference counts no more, so that a hidden part does little harm
INERTIA = 0.15  # the cost of the farthest shift from the expected one; a total miss costs 1


def locate(
    frames: tuple[np.ndarray, np.ndarray],
    resampler: Resampler,
    memory: Memory,
    expected: np.ndarray,
) -> np.ndarray:
    """The shift in x and y that lays the object in the first of ``frames`` on the second."""
    reach = 1.2 * memory.side + 20
    zoom = min(THUMBNAIL_SIDE / memory.side, 0.5)
    before, after = (
        Window.around(box, reach, frames[0].shape, 10_000, zoom)
        for box in (memory.box, memory.box_moved(expected))
    )
    previous, picture = map(resampler.thumbnail, frames, (before, after))
    rows, columns = np.nonzero(before.take(local_mean(memory.mask, 3), memory.window) > 0.5)
    if not len(rows):
        return expected
    moved, steps = after.corner - before.corner, max(int(reach * before.zoom[0]), 1)
    offsets = np.stack(np.meshgrid(*[np.arange(-steps, steps + 1)] * 2), axis=2)
    shifts = offsets + np.round((expected - moved) * before.zoom).astype(int)

    def misses(target: np.ndarray, first: np.ndarray) -> np.ndarray:
        total = np.zeros(offsets.shape[:2], np.float32)
        planes = np.ascontiguousarray(np.moveaxis(target, 2, 0))
        _add_misses(planes, previous[rows, columns], rows + first[1], columns + first[0], total)
        return total / np.float32(len(rows) * len(planes) * MISS_CAP)

    now = misses(picture, shifts[0, 0])
    detours = np.hypot(*offsets.T)
    best = np.argmin(now + INERTIA * detours / steps)
    if detours.flat[best] > 0.4 * memory.side * before.zoom[0]:
        # A place that already looked like the object in the frame before is a twin's.
        others = previous.copy()
        others[rows, columns] = np.finfo(np.float32).max
        then = misses(others, shifts[0, 0] + np.round(moved * before.zoom).astype(int))
        now[cv2.erode(then, np.ones((5, 5))) < now + 0.05] = now.max()
        best = np.argmin(now + INERTIA * detours / steps)
    return moved + shifts.reshape(-1, 2)[best] / before.zoom


@kernel
def _add_misses(
    planes: np.ndarray,
    colours: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each colour's difference from the square of pixels that starts at its row and column."""
    channels, height, width = planes.shape
    cap = np.float32(MISS_CAP)
    unseen = np.float32(0.6 * MISS_CAP)  # what a pixel beyond the picture's edge counts as
    for n in range(len(rows)):
        first, last = max(-columns[n], 0), min(width - columns[n], len(total))
        for down in range(max(-rows[n], 0), min(height - rows[n], len(total))):
            for channel in range(channels):
                seen = planes[channel, rows[n] + down, columns[n] + first :]
                line, colour = total[down, first:], colours[n, channel]
                for across in range(last - first):
                    line[across] += min(abs(seen[across] - colour), cap) - unseen
