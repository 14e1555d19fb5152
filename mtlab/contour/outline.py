"""Outlines that follow the picture's edges: their cost, the best one, and the parts it holds."""

import cv2
import numpy as np

from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.compiled import kernel
from mtlab.numerics.gridcut import STEPS

EDGE_DISCOUNT = 0.1  # what an outline still costs along the sharpest edge


def edge_costs(picture: np.ndarray, smoothness: float) -> np.ndarray:
    """The (4, H, W) cost of parting each pair of neighbours, which falls with their contrast."""
    costs = np.zeros((4, *picture.shape[:2]), np.float32)
    for plane in cv2.split(picture):
        _add_squared_steps(plane, costs)
    costs *= np.float32(-0.5 / (costs.mean() + 1e-9))
    np.exp(np.maximum(costs, -20, out=costs), out=costs)
    costs += np.float32(EDGE_DISCOUNT)
    costs *= (smoothness / np.hypot(*np.transpose(STEPS))).astype(np.float32)[:, None, None]
    return costs


def best_region(gain: np.ndarray, costs: np.ndarray, decisive: float) -> np.ndarray:
    """The cut in which pixels whose ``gain`` is beyond ±``decisive`` stay out of the graph."""
    return recut(gain > 0, np.abs(gain) < decisive, gain, costs)


def recut(mask: np.ndarray, free: np.ndarray, gain: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """``mask`` with its ``free`` pixels chosen for the most ``gain`` less the outline's cost."""
    return coarse_to_fine_cut(np.stack([gain, np.zeros_like(gain)]), costs, mask, free) == 1


def grown(mask: np.ndarray, radius: float) -> np.ndarray:
    """``mask`` dilated by a square."""
    side = 2 * round(radius) + 1
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def depth(mask: np.ndarray) -> np.ndarray:
    """Pixels from each pixel of ``mask`` to the nearest outside it; the picture's edge is not."""
    return np.minimum(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3), sum(mask.shape))


def rim(mask: np.ndarray, radius: float) -> np.ndarray:
    """The pixels within ``radius`` of the outline, on either side."""
    return grown(mask, radius) & grown(~mask, radius)


def parts(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The connected parts of ``mask`` as labels from 1, and the area of each label (0 for 0)."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    stats[0] = 0
    return labels, stats[:, cv2.CC_STAT_AREA]


def clusters(mask: np.ndarray, gap: float) -> np.ndarray:
    """Labels from 1 for the pixels of ``mask``, alike where parts lie within ``gap``."""
    return cv2.connectedComponents(grown(mask, gap / 2).view(np.uint8))[1] * mask


def touched_parts(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of ``mask`` that overlap ``seeds``."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    touched = np.zeros(count, bool)
    touched[labels[seeds & mask]] = True
    return touched.take(np.asarray(labels, np.int32))


@kernel
def _add_squared_steps(plane: np.ndarray, squares: np.ndarray) -> None:
    height, width = plane.shape
    for step in range(4):
        down, right = STEPS[step]
        first, last = max(-right, 0), width - max(right, 0)
        for y in range(height - down):
            here, there = plane[y, first:last], plane[y + down, first + right : last + right]
            total = squares[step, y, first:last]
            for x in range(len(total)):
                total[x] += (there[x] - here[x]) * (there[x] - here[x])
