"""Graph cuts whose outline follows the picture's edges."""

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
