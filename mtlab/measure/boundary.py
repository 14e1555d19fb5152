"""The boundary F-measure of the DAVIS benchmark (Perazzi et al., 2016)."""

import math
from typing import Any

import cv2
import numpy as np

TOLERANCE = 0.008  # of the picture's diagonal


def boundary_f(found: np.ndarray, true: np.ndarray, shape: tuple[int, ...]) -> float:
    """The harmonic mean of the shares of each outline that lie near the other.

    The two boolean regions may be cut from pictures of ``shape``, with a margin of one pixel.
    """
    one, other = _outline(found), _outline(true)
    if not (one.any() and other.any()):
        return float(one.any() == other.any())
    radius = math.ceil(TOLERANCE * math.hypot(*shape))
    precision, recall = _share_near(one, other, radius), _share_near(other, one, radius)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _outline(region: np.ndarray) -> np.ndarray:
    """The pixels that differ from the one right of, below or diagonally below them."""
    edge = np.zeros(region.shape, bool)
    np.not_equal(region[:-1], region[1:], out=edge[:-1])
    edge[:, :-1] |= edge[:, 1:] | (region[:, :-1] != region[:, 1:])
    return edge


def _share_near(outline: np.ndarray, target: np.ndarray, radius: int) -> float:
    """The share of an outline within ``radius`` of the target.

    The target is widened along its rows, step by step, and looked up only at the outline. That is
    several times quicker than dilating it by a disc.
    """
    pitch, points = outline.shape[1], np.flatnonzero(outline)
    widened: Any = cv2.copyMakeBorder(
        target.view(np.uint8), radius, radius, 0, 0, cv2.BORDER_CONSTANT
    )
    near, width = np.zeros(len(points), np.uint8), 0
    for down in range(radius, -1, -1):
        if (reach := math.isqrt(radius**2 - down**2)) > width:
            widened = cv2.dilate(widened, np.ones((1, 2 * (reach - width) + 1), np.uint8))
            width = reach
        for row in {radius - down, radius + down}:
            near |= widened.ravel()[row * pitch :].take(points)
    return np.count_nonzero(near) / len(points)
