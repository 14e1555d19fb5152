"""Corners, spread over a picture and followed through the next few. Points are complex, x + iy."""

from collections.abc import Sequence

import cv2
import numpy as np

from mtlab.numerics.sampling import median
from mtlab.numerics.threads import in_threads

UNCHANGED = 0.3  # mean absolute change of a patch of ground, in standard deviations
_CORNERS = 100
_WINDOW = 9  # pixels, of each corner's patch
_CONTRAST = 48.0  # grey levels for one standard deviation of the normalised picture
_STOP = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 8, 0.02)


class Corners:
    """The ``points`` of a picture's best ``usable`` corners.

    Each tile gives one, so that no part of the picture outvotes the rest.
    """

    def __init__(self, grey: np.ndarray, usable: np.ndarray) -> None:
        self._key = _normalised(grey)
        patch = np.ones((_WINDOW + 2,) * 2, np.uint8)
        inner = cv2.erode(usable.view(np.uint8), patch, borderValue=0)
        strength = cv2.cornerMinEigenVal(self._key, 7) * inner
        side = max(int(np.sqrt(grey.size / _CORNERS)), 4)
        rows, columns = (length // side for length in grey.shape)
        split = strength[: rows * side, : columns * side].reshape(rows, side, columns, side)
        tiles = split.swapaxes(1, 2).reshape(rows, columns, side * side)
        row, column = np.nonzero(tiles.max(2) > 0.02 * strength.max())
        down, right = np.divmod(tiles.argmax(2)[row, column], side)
        self.points = column * side + right + 1j * (row * side + down)

    def follow(self, greys: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Where the corners are in each picture, and how much their patches have changed."""
        start = self.points.astype(np.complex64)
        tracks, changes, guess = [], [], start.copy()
        for picture in in_threads(_normalised, greys):
            pairs, status, change = cv2.calcOpticalFlowPyrLK(
                self._key,
                picture,
                start[:, None].view(np.float32),
                guess[:, None].view(np.float32),
                winSize=(_WINDOW, _WINDOW),
                maxLevel=2,
                criteria=_STOP,
                flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            )
            found = pairs.view(np.complex64).ravel()
            tracks.append(found)
            changes.append(np.where(status, change / _CONTRAST, np.inf).ravel())
            # A corner that was lost starts again from where the others say that it is.
            held = changes[-1] < 2 * UNCHANGED
            shift = median_point((found - start)[held]) if held.any() else 0
            guess = np.where(held, found, start + shift).astype(np.complex64)
        return np.array(tracks, complex), np.array(changes)


def median_point(points: np.ndarray) -> np.ndarray:
    """The median of each coordinate along the last axis, which is kept."""
    return (median(points.real) + 1j * median(points.imag))[..., None]


def _normalised(grey: np.ndarray) -> np.ndarray:
    """Detail at even contrast, as uint8, on which changing light has no effect."""
    detail = cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (_WINDOW, _WINDOW))
    power = cv2.blur(detail * detail, (_WINDOW, _WINDOW))
    spread = np.sqrt(np.abs(power) + np.float32(0.02 * power.mean() or 1))
    return cv2.addWeighted(detail / spread, _CONTRAST, spread, 0, 128, dtype=cv2.CV_8U)
