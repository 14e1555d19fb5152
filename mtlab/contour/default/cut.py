"""Graph cuts whose outline follows the picture's edges."""

import cv2
import numpy as np

from mtlab.contour.masks import grown
from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.compiled import kernel
from mtlab.numerics.gridcut import STEPS, binary_cut

EDGE_DISCOUNT = 0.1  # what an outline still costs along the sharpest edge


def edge_costs(picture: np.ndarray, smoothness: float) -> np.ndarray:
    """The (4, H, W) cost of parting each pair of neighbours, which falls with their contrast."""
    costs = np.zeros((4, *picture.shape[:2]), np.float32)
    for plane in cv2.split(picture):
        _add_squared_steps(plane, costs)
    _costs_of(costs, smoothness)
    return costs


def best_region(gain: np.ndarray, costs: np.ndarray, decisive: float) -> np.ndarray:
    """The cut in which pixels whose ``gain`` is beyond ±``decisive`` stay out of the graph."""
    return recut(gain > 0, np.abs(gain) < decisive, gain, costs)


def band_cut(
    gain: np.ndarray, costs: np.ndarray, expected: np.ndarray, decisive: float
) -> np.ndarray:
    """`best_region`, cut only along outlines and where ``gain`` disagrees with ``expected``."""
    likely = gain > 0
    band = grown(likely | expected, 1) & grown(~(likely & expected), 1)
    return binary_cut(gain, costs, free=band & (np.abs(gain) < decisive), fixed=likely)


def recut(mask: np.ndarray, free: np.ndarray, gain: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """``mask`` with its ``free`` pixels chosen for the most ``gain`` less the outline's cost."""
    return coarse_to_fine_cut(np.stack([gain, np.zeros_like(gain)]), costs, mask, free) == 1


@kernel
def _add_squared_steps(plane: np.ndarray, squares: np.ndarray) -> None:
    """Rows are taken end to end, which is quicker. `_costs_of` clears the pairs that this joins."""
    here = plane.ravel()
    for step in range(4):
        there = here[STEPS[step][0] * plane.shape[1] + STEPS[step][1] :]
        total = squares[step].ravel()
        for n in range(len(there)):
            total[n] += (there[n] - here[n]) * (there[n] - here[n])


@kernel
def _costs_of(squares: np.ndarray, smoothness: float) -> None:
    _clear_rim(squares)
    flat, total, one = squares.ravel(), np.float32(1e-9), np.float32(1)
    for n in range(len(flat)):
        total += flat[n]
    scale = np.float32(len(flat) / (12 * total))
    for step in range(4):
        costs, weight = squares[step].ravel(), np.float32(smoothness / (1 if step < 2 else 2**0.5))
        for n in range(len(costs)):
            # (1 - x/8)⁸ stands for exp(-x), which does not vectorise.
            root = max(one - scale * costs[n], np.float32(0))
            root *= root
            root *= root
            costs[n] = weight * (np.float32(EDGE_DISCOUNT) + root * root)
    _clear_rim(squares)


@kernel
def _clear_rim(pairs: np.ndarray) -> None:
    """Zero the entries whose neighbour lies outside the picture."""
    for y in range(pairs.shape[1]):
        pairs[0, y, -1] = pairs[2, y, -1] = pairs[3, y, 0] = 0
    for x in range(pairs.shape[2]):
        pairs[1, -1, x] = pairs[2, -1, x] = pairs[3, -1, x] = 0
